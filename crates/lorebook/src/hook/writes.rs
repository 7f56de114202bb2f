//! The writes that a hook has to make, in the form that the spool keeps.

use std::path::{Path, PathBuf};

use lorebook_api::{Api, HookCommit, HookSite, PendingDelivery, Result, SessionEvent, build};
use lorebook_workspace::Workspace;
use serde::{Deserialize, Serialize};

/// Spool files hold lists of these, so every form that a release has written must still be read.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HookWrite {
    /// Record a delivery.
    Acknowledge(Box<PendingDelivery>),
    /// Record that this session has lost its blocks, so that its next turn gets an opening one.
    Restart(String),
    /// The event has been cleaned. It names a folder, because finding that folder's project may itself be a write.
    Capture { project: Option<String>, folder: Option<PathBuf>, session: String, event: Box<SessionEvent> },
}

impl HookWrite {
    pub fn pending(&self) -> Option<&PendingDelivery> {
        if let Self::Acknowledge(pending) = self { Some(pending) } else { None }
    }
}

/// Makes the writes of one run of a hook in one call. Making them twice changes nothing.
pub fn commit(api: &dyn Api, writes: Vec<HookWrite>) -> Result<()> {
    let mut request = HookCommit::default();
    for write in writes {
        match write {
            HookWrite::Acknowledge(pending) => request.delivered = Some(*pending),
            HookWrite::Restart(session) => request.restart = Some(session),
            HookWrite::Capture { project, folder, session, event } => {
                request.site = site(project, folder.as_deref(), session);
                request.events.push(*event);
            }
        }
    }
    if request == HookCommit::default() { Ok(()) } else { api.hook_commit(request).map(drop) }
}

/// The named project, or else what finds the one that the session started in or that its folder belongs to.
pub fn site(project: Option<String>, folder: Option<&Path>, session: String) -> HookSite {
    let workspace = folder.filter(|_| project.is_none()).and_then(|folder| Workspace::at(folder).ok());
    let mut locate = workspace.as_ref().map(Workspace::locate_request).unwrap_or_default();
    locate.session = Some(session);
    build!(HookSite { scope: project, locate })
}
