//! Projects and their folders.

use lorebook_core::project::{Folder, Project};
use lorebook_core::{Result, build};

use crate::sql::{Value, json, params};
use crate::{Reader, Writer};

impl Reader<'_> {
    fn projects_where(&self, condition: &str, params: &[Value<'_>]) -> Result<Vec<Project>> {
        let sql =
            format!("SELECT id, name, key, created_at FROM projects WHERE org = ?1 /* id in reach */ AND {condition}");
        self.all(&sql, params, |row| {
            let id: String = row.take()?;
            let folders = self.folders_of(&id)?;
            Ok(build!(Project { id, name: row.take()?, key: row.take()?, created_at: row.take()?, folders }))
        })
    }

    fn folders_of(&self, project: &str) -> Result<Vec<Folder>> {
        let sql = "SELECT path, remote, marker FROM folders
                   WHERE org = ?1 AND project = ?3 AND owner = ?2 AND path <> coalesce(marker, '') ORDER BY path";
        self.all(sql, params![project], |row| {
            Ok(build!(Folder { path: row.take()?, remote: row.take()?, marker: row.take()? }))
        })
    }

    pub fn project(&self, id: &str) -> Result<Option<Project>> {
        Ok(self.projects_where("id = ?3", params![id])?.pop())
    }

    pub fn project_name(&self, id: &str) -> Result<Option<String>> {
        self.one("SELECT name FROM projects WHERE org = ?1 AND id = ?3 /* id in reach */", params![id], |row| {
            row.take()
        })
    }

    pub fn project_named(&self, name: &str) -> Result<Option<Project>> {
        Ok(self.projects_where("folded_name = ?3", params![name.trim().to_lowercase()])?.pop())
    }

    pub fn project_keyed(&self, key: &str) -> Result<Option<Project>> {
        Ok(self.projects_where("key = ?3", params![key])?.pop())
    }

    /// The project that the user has linked this folder to: by its marker, wherever it was, or else by its path.
    pub fn project_of(&self, folder: &Folder) -> Result<Option<Project>> {
        let marked = "id IN (SELECT project FROM folders WHERE org = ?1 AND owner = ?2 AND marker = ?3)";
        if let Some(marker) = &folder.marker
            && let Some(project) = self.projects_where(marked, params![marker])?.pop()
        {
            return Ok(Some(project));
        }
        Ok(self.project_at(&folder.path)?.filter(|project| {
            project
                .folders
                .iter()
                .any(|linked| linked.path == folder.path && folder.continues(linked, project.created_at))
        }))
    }

    /// The project that the user has linked this path to, whatever is there now.
    pub fn project_at(&self, path: &str) -> Result<Option<Project>> {
        let condition = "id = (SELECT project FROM folders WHERE org = ?1 AND owner = ?2 AND path = ?3)";
        Ok(self.projects_where(condition, params![path])?.pop())
    }

    /// The oldest project that anyone has linked a folder with this remote to.
    pub fn project_with_remote(&self, remote: &str) -> Result<Option<Project>> {
        let condition = "id IN (SELECT project FROM folders WHERE org = ?1 AND remote = ?3)
                         ORDER BY created_at, folded_name LIMIT 1";
        Ok(self.projects_where(condition, params![remote])?.pop())
    }

    /// Projects by name, starting after the one called `after`.
    pub fn projects(&self, after: &str, limit: usize) -> Result<Vec<Project>> {
        self.projects_where("folded_name > ?3 ORDER BY folded_name LIMIT ?4", params![after.to_lowercase(), limit])
    }

    /// The names that a hint may suggest. A keyed project's name is its end user's business.
    pub fn unkeyed_project_names(&self) -> Result<Vec<String>> {
        self.all(
            "SELECT name FROM projects WHERE org = ?1 AND key IS NULL /* id in reach */ LIMIT 5000",
            params![],
            |row| row.take(),
        )
    }

    /// The project, with the one folder, that [`Writer::note_earlier_link`] kept for a change of the user's.
    pub fn earlier_link(&self, change: &str) -> Result<Option<Project>> {
        self.one(
            "SELECT project FROM earlier_ties WHERE org = ?1 AND owner = ?2 AND change = ?3",
            params![change],
            |row| row.json(),
        )
    }

    /// How many memories a scope holds in any state, whoever may see them.
    pub fn count_in_scope(&self, scope: &str) -> Result<usize> {
        self.count("SELECT count(*) FROM memories WHERE org = ?1 AND scope = ?3", params![scope])
    }
}

impl Writer<'_> {
    /// Creates or renames a project, and links its folders to it.
    pub fn put_project(&self, project: &Project) -> Result<()> {
        let sql = "INSERT INTO projects VALUES (?1, ?3, ?4, ?5, ?6, ?7)
                   ON CONFLICT (org, id) DO UPDATE SET name = excluded.name, folded_name = excluded.folded_name";
        self.execute(
            sql,
            params![&project.id, &project.name, project.name.to_lowercase(), &project.key, project.created_at],
        )?;
        project.folders.iter().try_for_each(|folder| self.link_folder(folder, &project.id))
    }

    pub fn link_folder(&self, folder: &Folder, project: &str) -> Result<()> {
        if let Some(marker) = &folder.marker {
            self.execute("DELETE FROM folders WHERE org = ?1 AND owner = ?2 AND marker = ?3", params![marker])?;
            // The repository that was here may only have moved, and is known again by its marker.
            let displace = "UPDATE folders SET path = marker
                            WHERE org = ?1 AND owner = ?2 AND path = ?3 AND marker IS NOT NULL";
            self.execute(displace, params![&folder.path])?;
        }
        let sql = "INSERT INTO folders (org, owner, path, project, remote, marker) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
                   ON CONFLICT (org, owner, path)
                   DO UPDATE SET project = excluded.project, remote = excluded.remote, marker = excluded.marker";
        self.execute(sql, params![&folder.path, project, &folder.remote, &folder.marker]).map(drop)
    }

    /// Keeps which project a folder had before `change`, for undoing that.
    pub fn note_earlier_link(&self, change: &str, project: &Project) -> Result<()> {
        self.execute("INSERT INTO earlier_ties VALUES (?1, ?2, ?3, ?4)", params![change, json(project)]).map(drop)
    }

    /// Gives the user's sessions and insights in one scope, and its erasure marks and verdicts, to another.
    pub fn carry_over(&self, from: &str, to: &str) -> Result<()> {
        let marks = "INSERT INTO erased SELECT org, ?4, key, audience FROM erased WHERE org = ?1 AND scope = ?3 ON CONFLICT DO NOTHING";
        self.execute(marks, params![from, to])?;
        self.execute("UPDATE verdicts SET scope = ?4 WHERE org = ?1 AND scope = ?3", params![from, to])?;
        self.execute("UPDATE insights SET scope = ?4 WHERE org = ?1 AND owner = ?2 AND scope = ?3", params![from, to])?;
        if self.is_capture_off(from)? {
            self.set_capture_off(to, true)?;
        }
        self.execute("UPDATE sessions SET scope = ?4 WHERE org = ?1 AND owner = ?2 AND scope = ?3", params![from, to])
            .map(drop)
    }
}
