//! A file of code that is Lorebook's from first to last.

use serde_json::json;

use super::json::Edit;
use super::{Goal, Launch};
use crate::Host;

/// The file as it should be, unless it is so already. One that starts with another first line is someone else's.
pub(super) fn edit(before: &str, script: &str, host: Host, goal: Goal, launch: &Launch) -> Edit<Option<String>> {
    let is_ours = before.lines().next() == script.lines().next();
    let wanted = script.replace("COMMAND", &json!(launch.words(&["hook", host.as_str()])).to_string());
    match goal {
        Goal::Removed => Ok(is_ours.then(String::new)),
        Goal::Installed if is_ours || before.is_empty() => Ok((wanted != before).then_some(wanted)),
        Goal::Installed => Err("Lorebook did not write it".into()),
    }
}
