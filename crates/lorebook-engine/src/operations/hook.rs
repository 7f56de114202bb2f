//! The two calls of a hook, each made of other operations so that a hook needs no further request.

use lorebook_api::{
    Capture, Citations, Code, GetContext, HookAnswer, HookBegin, HookCommit, HookCommitted, HookSite, Located,
    PendingDelivery, Result, SessionEvent, State, build,
};
use lorebook_core::context::Trigger;

use super::acknowledge::acknowledge;
use super::context::{Occasion, what_is_due};
use super::{capture, citations, insights, locate};
use crate::op_context::OpContext;
use crate::scope;

const CHANGES_TOLD_AT_ONCE: usize = 5;

pub fn hook_begin(cx: &OpContext<'_>, request: HookBegin) -> Result<HookAnswer> {
    let HookBegin { site, session, trigger, model, mute, cap, subagent, reopen_every, outdated, .. } = request;
    let (scope, located) = match find_scope(cx, site) {
        // A repository that cannot be registered yet has no memories of its own.
        Err(error) if error.code == Code::StoreBusy => Default::default(),
        found => found?,
    };
    if !may_bring_something(cx, scope.as_deref(), &trigger)? {
        return Ok(build!(HookAnswer { located }));
    }
    let cited = citations(cx, build!(Citations { scope: scope.clone() }))?;
    let is_start = trigger == Trigger::Start;
    let asked = build!(GetContext { scope, session: Some(session), model, mute, cap, subagent, outdated });
    let occasion = Occasion {
        triggers: vec![trigger],
        conversation: None,
        reopen_every,
        uncommitted: &request.uncommitted,
        origin: Some(request.origin),
        instructions: request.instructions,
        open_branches: request.open_branches,
        lacks_file_hooks: Some(request.lacks_file_hooks),
    };
    let (context, mut pending) = what_is_due(cx, &asked, occasion)?;

    let mut notices = Vec::new();
    if let Some(pending) = pending.as_mut().filter(|_| request.shows_notices) {
        notices = agents_changes(cx, pending)?;
        if is_start {
            notices.extend(context.warnings.iter().map(|warning| format!("Lorebook: {warning}")));
            // An insight that cannot be marked as announced now is announced next time.
            notices.extend(insights::announce(cx, asked.scope.as_deref()).ok().flatten());
        }
    }
    Ok(build!(HookAnswer { context, notices, pending, located, cited }))
}

/// A part that fails does not keep the others from being done.
pub fn hook_commit(cx: &OpContext<'_>, request: HookCommit) -> Result<HookCommitted> {
    let restarted = request.restart.map_or(Ok(()), |session| restart(cx, &session));
    let recorded = request.delivered.map_or(Ok(()), |pending| acknowledge(cx, pending));
    capture_at(cx, request.site, request.events).and(recorded).and(restarted).map(|()| HookCommitted::default())
}

/// Most tool calls have nothing to be said about them, and must not pay for a plan.
fn may_bring_something(cx: &OpContext<'_>, scope: Option<&str>, trigger: &Trigger) -> Result<bool> {
    let reader = cx.read()?;
    Ok(match trigger {
        Trigger::CommandRan { command } => {
            let (scope, commands) =
                (scope::for_read(cx, &reader, scope, None)?.scope, lorebook_core::learning::shell::commands(command));
            let pitfalls = crate::learning::pitfalls_of(cx, &reader, &scope.id, &commands)?;
            pitfalls.iter().any(|pitfall| commands.iter().any(|command| pitfall.bears_on_command(command)))
        }
        Trigger::Files { paths } => {
            !super::context::files::memories_about(&reader, &scope::for_read(cx, &reader, scope, None)?.scope, paths)?
                .is_empty()
        }
        _ => true,
    })
}

fn find_scope(cx: &OpContext<'_>, site: HookSite) -> Result<(Option<String>, Located)> {
    let located = if site.scope.is_none() { locate(cx, site.locate)? } else { Located::default() };
    Ok((site.scope.or(located.project.as_ref().map(|project| project.id.clone())).or(site.linked), located))
}

/// What agents have done to the user's own memories since the user last heard. It is noted in `pending` as told.
fn agents_changes(cx: &OpContext<'_>, pending: &mut PendingDelivery) -> Result<Vec<String>> {
    let (reader, mut lines) = (cx.read()?, Vec::new());
    let notices = Vec::from_iter(reader.notices()?.into_iter().take(CHANGES_TOLD_AT_ONCE));
    pending.told = notices.iter().map(|(id, change)| (id.to_string(), change.clone())).collect();
    for (id, change) in &notices {
        let stands = reader.change(change)?.is_some_and(|entry| entry.change.undone_by.is_none());
        let Some(memory) = reader.memory(id)?.filter(|_| stands) else { continue };
        let what = match memory.state {
            State::Trashed => "forgot",
            State::Superseded => "replaced",
            lorebook_api::State::Live => "changed",
        };
        let scope = scope::name_of(&reader, &memory.scope)?;
        let flag = if memory.is_global() { "--global".to_owned() } else { format!("--project {scope:?}") };
        let label = memory.label();
        lines.push(format!(
            "Lorebook: an agent {what} your memory {label}. `lorebook undo {change} {flag}` reverses that."
        ));
    }
    Ok(lines)
}

/// Records that a session has lost its blocks, so that its next turn gets an opening one.
fn restart(cx: &OpContext<'_>, session: &str) -> Result<()> {
    let Some(mut session) = scope::for_read(cx, &cx.read()?, None, Some(session))?.session else { return Ok(()) };
    session.active_at = cx.now;
    session.compact(cx.now);
    acknowledge(cx, build!(PendingDelivery { session }))
}

fn capture_at(cx: &OpContext<'_>, site: HookSite, events: Vec<SessionEvent>) -> Result<()> {
    let Some(session) = site.locate.session.clone().filter(|_| !events.is_empty()) else { return Ok(()) };
    let (scope, _) = find_scope(cx, site)?;
    match capture(cx, build!(Capture { scope, session, events })) {
        // There is no default scope, so a session outside every project is not captured.
        // Nor is that of a token which may only read.
        Err(error) if matches!(error.code, Code::MemoryScopeRequired | Code::Forbidden) => Ok(()),
        outcome => outcome.map(drop),
    }
}
