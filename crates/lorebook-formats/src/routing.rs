//! Which project a source belongs to, when it names a folder or a project of its own.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::RangeInclusive;
use std::path::Path;

use lorebook_api::{Api, Code, CreateProject, Folder, GetProject, Locate, Project, Result, Timestamp, build};
use lorebook_core::context::handle_of;
use lorebook_core::text::{clip, count_of, one_line};
use lorebook_workspace::Workspace;
use lorebook_workspace::policy::{Location, is_unrecorded};

use crate::Options;

const FOLDERS_SHOWN: usize = 3;

/// What becomes of a folder that belongs to no project.
#[derive(Clone, Copy, PartialEq)]
pub enum Otherwise {
    /// One that has gone, perhaps with another machine, gets a project of its own.
    Register,
    /// The project that the user is in stands for it. Outside a project, as [`Self::Register`].
    Here,
}

pub struct Routes<'a> {
    api: &'a dyn Api,
    options: &'a Options,
    /// Each folder's scope, and whether it would have been registered if it had gone.
    by_folder: HashMap<String, (Option<String>, bool)>,
    /// By scope.
    names: HashMap<String, String>,
    /// The scopes that got something new.
    pub reached: HashSet<String>,
    /// Folders whose sessions or notes were left out.
    left_out: BTreeSet<String>,
    locations: HashMap<String, Location>,
    /// By folder and session.
    off_periods: HashMap<(String, Option<String>), Vec<RangeInclusive<Timestamp>>>,
    has_met_off: bool,
}

impl<'a> Routes<'a> {
    pub fn new(api: &'a dyn Api, options: &'a Options) -> Self {
        let (by_folder, names, reached, left_out, locations, off_periods) = Default::default();
        Self { api, options, by_folder, names, reached, left_out, locations, off_periods, has_met_off: false }
    }

    fn location(&mut self, folder: &str) -> &Location {
        let of = || if Path::new(folder).is_absolute() { Location::of(folder.as_ref()) } else { Location::default() };
        self.locations.entry(folder.to_owned()).or_insert_with(of)
    }

    pub fn leave_out(&mut self, folder: &str) {
        self.left_out.insert(one_line(&clip(folder, 200)));
    }

    pub fn warnings(&self) -> Vec<String> {
        let shown: Vec<&str> = self.left_out.iter().take(FOLDERS_SHOWN).map(String::as_str).collect();
        let more = if self.left_out.len() > shown.len() { ", …" } else { "" };
        let left_out = (!shown.is_empty()).then(|| {
            format!(
                "What came from {} outside every project was left out ({}{more}). Pass --project NAME, or tie the \
                 folder to a project with `lorebook project link`.",
                count_of(self.left_out.len(), "folder", "folders"),
                shown.join(", ")
            )
        });
        let off = self.has_met_off.then(|| "What happened while Lorebook or capture was off has been left out.".into());
        off.into_iter().chain(left_out).collect()
    }

    pub fn into_names(self) -> Vec<String> {
        let reached = self.names.into_iter().filter(|(scope, _)| self.reached.contains(scope));
        reached.map(|(_, name)| name).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Whether something that happened in `folder` must be left out. Without a time, it may be from any.
    pub fn was_off(&mut self, folder: &str, session: Option<&str>, at: Option<Timestamp>) -> bool {
        let (options, key) = (self.options, (folder.to_owned(), session.map(str::to_owned)));
        if !self.off_periods.contains_key(&key) {
            let handle = session.map(handle_of);
            let periods = if handle.as_ref().is_some_and(|handle| is_unrecorded(&options.home, handle)) {
                vec![Timestamp::MIN..=Timestamp::MAX]
            } else {
                let location = self.location(folder).clone().in_project(options.chosen.as_deref());
                options.policy.off_periods(&location.in_session(handle), Some(folder.as_ref()))
            };
            self.off_periods.insert(key.clone(), periods);
        }
        let was_off = self.off_periods[&key].iter().any(|period| at.is_none_or(|at| period.contains(&at)));
        self.has_met_off |= was_off;
        was_off
    }

    /// Whether two folders' memory goes to the same teams, or to none.
    pub fn are_linked_alike(&mut self, one: &str, other: &str) -> bool {
        let policy = &self.options.policy;
        one == other || policy.projects_at(self.location(one)) == policy.projects_at(self.location(other))
    }

    /// The scope for what happened in `folder`. It is the one that a hook would use there, if there is one.
    pub fn scope_of_folder(&mut self, folder: &str, otherwise: Otherwise) -> Result<Option<String>> {
        if let Some(chosen) = &self.options.chosen {
            return Ok(Some(chosen.clone()));
        }
        let here = self.options.here.clone().filter(|_| otherwise == Otherwise::Here);
        let registers_gone = here.is_none() && !folder.is_empty();
        match self.by_folder.get(folder) {
            Some((scope, was_tried)) if scope.is_some() || *was_tried || !registers_gone => {
                return Ok(scope.clone().or(here));
            }
            _ => {}
        }
        let project = project_of(self.api, Path::new(folder), registers_gone, self.options.dry_run)?;
        self.names.extend(project.iter().map(|project| (project.id.clone(), project.name.clone())));
        let scope = project.map(|project| project.id);
        self.by_folder.insert(folder.to_owned(), (scope.clone(), registers_gone));
        Ok(scope.or(here))
    }

    /// The scope for what another program filed under `name`. The project is created if there is none.
    pub fn scope_named(&mut self, name: &str) -> Result<String> {
        if let Some(chosen) = &self.options.chosen {
            return Ok(chosen.clone());
        }
        if !self.names.contains_key(name) && !self.options.dry_run {
            match self.api.get_project(build!(GetProject { scope: Some(name.to_owned()) })) {
                Err(error) if error.code == Code::MemoryScopeUnknown => {
                    self.api.create_project(build!(CreateProject { name: Some(name.to_owned()) }))?;
                }
                found => drop(found?),
            }
        }
        self.names.insert(name.to_owned(), name.to_owned());
        Ok(name.to_owned())
    }
}

fn project_of(api: &dyn Api, folder: &Path, registers_gone: bool, dry_run: bool) -> Result<Option<Project>> {
    // A deleted worktree or subfolder still belongs to the repository that was around it.
    let (mut request, mut gone) = (Locate::default(), Vec::new());
    for ancestor in folder.ancestors().take(256) {
        match Workspace::at(ancestor).ok().filter(|_| ancestor.is_absolute()) {
            Some(workspace) => {
                request = workspace.locate_request();
                break;
            }
            None => gone.push(ancestor.to_string_lossy().into_owned()),
        }
    }
    if request.repository.is_none() && registers_gone {
        request.repository = gone.first().map(|path| build!(Folder { path: path.clone() }));
    }
    request.paths.splice(..0, gone);
    request.look_only = dry_run;
    let unregistered = request.repository.clone().filter(|_| dry_run).map(|Folder { path, .. }| {
        let name = path.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
        build!(Project { id: path.clone(), name })
    });
    Ok(api.locate(request)?.project.or(unregistered))
}
