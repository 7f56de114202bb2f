//! A write that a hook has to make.

use std::path::PathBuf;

use lorebook_api::{Api, Capture, Code, Event, GetContext, Located, Pending, Result, SessionEvent, build};
use lorebook_workspace::Workspace;
use serde::{Deserialize, Serialize};

/// One write. Doing it twice changes nothing.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Job {
    /// Record a delivery.
    Acknowledge(Box<Pending>),
    /// Record that this session has lost its blocks, so that its next turn gets an opening one.
    Restart(String),
    /// The event has been cleaned. It names a folder, because finding that folder's project may itself be a write.
    Capture { project: Option<String>, folder: Option<PathBuf>, session: String, event: SessionEvent },
}

impl Job {
    pub fn run(&self, api: &dyn Api) -> Result<()> {
        match self {
            Self::Acknowledge(pending) => api.acknowledge((**pending).clone()).map(drop),
            Self::Restart(session) => {
                let request =
                    build!(GetContext { session: Some(session.clone()), event: Some(Event::Compact), defer: true });
                let mut pending = api.context(request)?.pending.unwrap_or_default();
                pending.delivery = None;
                api.acknowledge(pending).map(drop)
            }
            Self::Capture { session, event, .. } => {
                let (scope, session, events) = (self.scope(api)?, session.clone(), vec![event.clone()]);
                match api.capture(build!(Capture { scope, session, events })) {
                    // There is no default scope, so a session outside every project is not captured.
                    // Nor is that of a token which may only read.
                    Err(error) if matches!(error.code, Code::MemoryScopeRequired | Code::Forbidden) => Ok(()),
                    outcome => outcome.map(drop),
                }
            }
        }
    }

    pub fn pending(&self) -> Option<&Pending> {
        if let Self::Acknowledge(pending) = self { Some(pending) } else { None }
    }

    fn scope(&self, api: &dyn Api) -> Result<Option<String>> {
        match self {
            Self::Capture { project: Some(project), .. } => Ok(Some(project.clone())),
            Self::Capture { folder, session, .. } => {
                let workspace = folder.as_ref().and_then(|folder| Workspace::at(folder).ok());
                Ok(locate(api, workspace.as_ref(), session)?.project.map(|project| project.id))
            }
            _ => Ok(None),
        }
    }
}

/// The project that the session started in, or else that of its working folder.
pub fn locate(api: &dyn Api, workspace: Option<&Workspace>, session: &str) -> Result<Located> {
    let mut request = workspace.map(Workspace::locate_request).unwrap_or_default();
    request.session = Some(session.to_owned());
    api.locate(request)
}
