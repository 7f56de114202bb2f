//! The tools as an application offers them to its own model.

use lorebook_api::{Api, Error};

use super::arguments::Arguments;
use super::{Caller, Remote, Tool, render};

/// Tools that act in one scope and one session, whatever the model asks for.
///
/// An application often keeps a project for each of its users, and a write to `global` would reach them all.
#[derive(Clone)]
pub struct Confined {
    pub scope: Option<String>,
    pub session: String,
}

impl Confined {
    pub fn definitions() -> Vec<rmcp::model::Tool> {
        offered().map(Tool::confined_definition).collect()
    }

    /// The text of the tool's result, or else of its refusal.
    pub fn call(&self, api: &dyn Api, name: &str, mut arguments: Arguments) -> Result<String, String> {
        let unknown = || Error::invalid("There is no such tool.", "Call one of the tools that you were given.");
        // Every block shows the session's handle, so a model may well pass it.
        arguments.remove("session");
        let caller = Caller::new(api, &Remote { project: None }, self.scope.clone(), self.session.clone());
        let tool = offered().find(|tool| tool.as_str() == name).ok_or_else(unknown);
        tool.and_then(|tool| caller.call(tool, arguments)).map_err(render::refusal)
    }
}

/// The application appends the blocks itself, so the model need not ask for them.
fn offered() -> impl Iterator<Item = Tool> {
    Tool::ALL.iter().copied().filter(|&tool| tool != Tool::Context)
}
