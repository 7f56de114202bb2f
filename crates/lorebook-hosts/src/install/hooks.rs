//! Lorebook's handlers among the hooks of a settings file.

use jsonc_parser::cst::{CstArray, CstNode, CstObject};
use serde_json::{Value, json};

use super::json::{self, Edit};
use super::{Goal, Launch};
use crate::Host;

pub(super) fn edit(root: &CstObject, host: Host, goal: Goal, launch: &Launch) -> Edit<()> {
    let spec = &host.spec().hooks;
    let wanted = if goal == Goal::Installed { spec.subscriptions } else { &[] };
    let command = launch.hook_line(host);
    let mut missing: Vec<_> = wanted.iter().collect();

    // A handler that is already right stays as it is, with whatever the user has added to it.
    let mut is_wanted = |event: &str, handler: &Value, group: &Value| {
        let place =
            missing.iter().position(|wanted| wanted.event == event && wanted.tools == group["matcher"].as_str());
        place.filter(|_| handler["command"] == command).map(|place| missing.remove(place)).is_some()
    };
    let mut emptied = Vec::new();
    for event in root.object_value("hooks").map(|hooks| hooks.properties()).unwrap_or_default() {
        if let (Some(name), Some(groups)) = (event.decoded_name(), event.array_value())
            && remove_ours(&groups, launch, &mut |handler, group| is_wanted(&name, handler, group))
        {
            emptied.push(name);
        }
    }

    for subscription in missing {
        if spec.is_versioned && root.get("version").is_none() {
            root.insert(0, "version", json::input(&json!(1)));
        }
        let groups = json::array_at(&json::object_at(root, "hooks")?, subscription.event)?;
        let mut group = (spec.handler)(&command);
        if let (Some(group), Some(tools)) = (group.as_object_mut(), subscription.tools) {
            group.shift_insert(0, "matcher".into(), tools.into());
        }
        groups.append(json::input(&group));
    }
    if let Some(hooks) = root.object_value("hooks").filter(|_| !emptied.is_empty()) {
        emptied.iter().for_each(|event| json::remove_if_empty(&hooks, event));
        if !spec.is_versioned {
            json::remove_if_empty(root, "hooks");
        }
    }
    Ok(())
}

/// Removes our handlers, except those to `keep`, and any group that this empties. Says whether it removed one.
fn remove_ours(groups: &CstArray, launch: &Launch, keep: &mut impl FnMut(&Value, &Value) -> bool) -> bool {
    let value = |node: &CstNode| node.to_serde_value().unwrap_or_default();
    let mut removed = false;
    for group in groups.elements() {
        let settings = value(&group);
        // In some hosts a handler stands by itself, and is its own group.
        let nested = group.as_object().and_then(|group| group.array_value("hooks"));
        let handlers = nested.map_or_else(|| vec![group.clone()], |handlers| handlers.elements());
        let is_unwanted = |handler: &&CstNode| launch.is_our_hook(&value(handler)) && !keep(&value(handler), &settings);
        let unwanted: Vec<_> = handlers.iter().filter(is_unwanted).cloned().collect();
        removed |= !unwanted.is_empty();
        if !unwanted.is_empty() && unwanted.len() == handlers.len() {
            group.remove();
        } else {
            unwanted.into_iter().for_each(CstNode::remove);
        }
    }
    removed
}
