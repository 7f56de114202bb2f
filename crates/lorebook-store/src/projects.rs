//! Projects and their folders.

use lorebook_core::project::{Folder, Project};
use lorebook_core::{Result, ScopeId, build};

use crate::query::Query;
use crate::sql::{Value, json, params};
use crate::{Reader, Writer};

impl Reader<'_> {
    fn projects_where<'a>(&'a self, condition: &str, params: &[Value<'a>]) -> Query<'a> {
        self.in_reach("projects", "id").and(condition, params)
    }

    fn read_projects(&self, query: Query<'_>) -> Result<Vec<Project>> {
        query.all("id, name, key, created_at", |row| {
            let id: ScopeId = row.take()?;
            let folders = self.folders_of(&id)?;
            Ok(build!(Project { id: id.into(), name: row.take()?, key: row.take()?, created_at: row.take()?, folders }))
        })
    }

    fn folders_of(&self, project: &ScopeId) -> Result<Vec<Folder>> {
        self.own("folders")
            .and("project = ? AND path <> coalesce(marker, '')", params![project])
            .order_by("path")
            .all("path, remote, marker", |row| {
                Ok(build!(Folder { path: row.take()?, remote: row.take()?, marker: row.take()? }))
            })
    }

    pub fn project(&self, id: &ScopeId) -> Result<Option<Project>> {
        Ok(self.read_projects(self.projects_where("id = ?", params![id]))?.pop())
    }

    pub fn project_name(&self, id: &ScopeId) -> Result<Option<String>> {
        self.projects_where("id = ?", params![id]).one("name", |row| row.take())
    }

    pub fn project_named(&self, name: &str) -> Result<Option<Project>> {
        Ok(self.read_projects(self.projects_where("folded_name = ?", params![name.trim().to_lowercase()]))?.pop())
    }

    pub fn project_keyed(&self, key: &str) -> Result<Option<Project>> {
        Ok(self.read_projects(self.projects_where("key = ?", params![key]))?.pop())
    }

    /// The project that the user has linked this folder to: by its marker, wherever it was, or else by its path.
    pub fn project_of(&self, folder: &Folder) -> Result<Option<Project>> {
        let marked = "id IN (SELECT project FROM folders WHERE org = ?1 AND owner = ?2 AND marker = ?)";
        if let Some(marker) = &folder.marker
            && let Some(project) = self.read_projects(self.projects_where(marked, params![marker]))?.pop()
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
        let condition = "id = (SELECT project FROM folders WHERE org = ?1 AND owner = ?2 AND path = ?)";
        Ok(self.read_projects(self.projects_where(condition, params![path]))?.pop())
    }

    /// The oldest project that anyone has linked a folder with this remote to.
    pub fn project_with_remote(&self, remote: &str) -> Result<Option<Project>> {
        let linked =
            self.projects_where("id IN (SELECT project FROM folders WHERE org = ?1 AND remote = ?)", params![remote]);
        Ok(self.read_projects(linked.order_by("created_at, folded_name").limit(1))?.pop())
    }

    /// Projects by name, starting after the one called `after`.
    pub fn projects(&self, after: &str, limit: usize) -> Result<Vec<Project>> {
        let later = self.projects_where("folded_name > ?", params![after.to_lowercase()]);
        self.read_projects(later.order_by("folded_name").limit(limit))
    }

    /// The names that a hint may suggest. A keyed project's name is its end user's business.
    pub fn unkeyed_project_names(&self) -> Result<Vec<String>> {
        self.projects_where("key IS NULL", &[]).limit(5_000).all("name", |row| row.take())
    }

    /// The project, with the one folder, that [`Writer::note_earlier_link`] kept for a change of the user's.
    pub fn earlier_link(&self, change: &str) -> Result<Option<Project>> {
        self.own("earlier_ties").and("change = ?", params![change]).one("project", |row| row.json())
    }

    /// All that [`Self::earlier_link`] can give.
    pub fn earlier_links(&self) -> Result<Vec<Project>> {
        self.own("earlier_ties").all("project", |row| row.json())
    }

    /// How many memories a scope holds in any state, whoever may see them.
    pub fn count_in_scope(&self, scope: &ScopeId) -> Result<usize> {
        self.org_wide("memories").and("scope = ?", params![scope]).count()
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
        project.folders.iter().try_for_each(|folder| self.link_folder(folder, &project.scope()))
    }

    pub fn link_folder(&self, folder: &Folder, project: &ScopeId) -> Result<()> {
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

    pub fn move_folders(&self, from: &ScopeId, to: &ScopeId) -> Result<()> {
        self.execute(
            "UPDATE folders SET project = ?4 WHERE org = ?1 AND owner = ?2 AND project = ?3",
            params![from, to],
        )
        .map(drop)
    }

    /// Keeps which project a folder had before `change`, for undoing that.
    pub fn note_earlier_link(&self, change: &str, project: &Project) -> Result<()> {
        self.execute("INSERT INTO earlier_ties VALUES (?1, ?2, ?3, ?4)", params![change, json(project)]).map(drop)
    }

    /// Gives the user's sessions and insights in one scope, and its erasure marks and verdicts, to another.
    pub fn carry_over(&self, from: &ScopeId, to: &ScopeId) -> Result<()> {
        let marks = "INSERT INTO erased SELECT org, ?4, key, audience FROM erased WHERE org = ?1 AND scope = ?3 ON CONFLICT DO NOTHING";
        self.execute(marks, params![from, to])?;
        self.execute("UPDATE verdicts SET scope = ?4 WHERE org = ?1 AND scope = ?3", params![from, to])?;
        self.execute("UPDATE insights SET scope = ?4 WHERE org = ?1 AND owner = ?2 AND scope = ?3", params![from, to])?;
        let trails = "UPDATE trails SET scope = ?4 WHERE org = ?1 AND owner = ?2 AND scope = ?3
                      AND session NOT IN (SELECT session FROM trails WHERE org = ?1 AND owner = ?2 AND scope = ?4)";
        self.execute(trails, params![from, to])?;
        if self.is_capture_off(from)? {
            self.set_capture_off(to, true)?;
        }
        self.execute("UPDATE sessions SET scope = ?4 WHERE org = ?1 AND owner = ?2 AND scope = ?3", params![from, to])
            .map(drop)
    }
}
