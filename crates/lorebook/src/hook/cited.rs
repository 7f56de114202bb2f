//! Telling the store which cited files have changed, without first asking it which files are cited.

use std::path::Path;

use lorebook_api::{Api, Cited, HookAnswer, HookBegin, Result};
use lorebook_core::digest;
use lorebook_workspace::Workspace;

use super::log::{read_json, write_json};
use crate::destination::Destination;

/// Asks what is due, having checked the files that the last answer in `folder` named.
///
/// Any others that the answer names are checked before it is used. Only if that finds news does it ask again.
pub fn begin(api: &dyn Api, mut request: HookBegin, folder: Option<&Path>, to: &Destination) -> Result<HookAnswer> {
    let Some(workspace) = folder.and_then(|folder| Workspace::at(folder).ok()) else { return api.hook_begin(request) };
    let checkout = workspace.repository().map_or(workspace.folder(), |repository| &repository.checkout);
    let key = digest::short(&format!("{:?}", (checkout, &request.site.scope, to.digest())));
    let file = to.options.home().join("cited").join(key);
    let known: Cited = read_json(&file).unwrap_or_default();
    request.outdated = workspace.outdated_among(&known);
    let mut answer = api.hook_begin(request.clone())?;
    // With nothing to plan, the store has not looked for what is cited.
    if answer.cited == known || answer.pending.is_none() {
        return Ok(answer);
    }
    // If it cannot be kept, the next hook only has more to do.
    if answer.cited.citations.is_empty() {
        let _ = std::fs::remove_file(file);
    } else {
        let _ = to.options.create_home().and_then(|()| write_json(&file, &answer.cited));
    }
    let outdated = workspace.outdated_among(&answer.cited);
    request.outdated.retain(|citation| answer.cited.citations.contains(citation));
    if outdated != request.outdated {
        request.outdated = outdated;
        let again = api.hook_begin(request)?;
        (answer.context, answer.pending) = (again.context, again.pending);
    }
    Ok(answer)
}
