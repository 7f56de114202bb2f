//! What is due to a model now. Working it out only reads; `acknowledge` records it.

pub(super) mod files;
mod known_fix;
mod lessons;
mod session;
mod standing;
mod unprompted;
mod work;

use lorebook_api::{
    Code, Context, Delivery, DeliveryKind, Error, Event, Failure, GetContext, PendingDelivery, Reason, Result, Section,
    Surface, build,
};
use lorebook_core::context::{Conversation, Seen, Session, Trigger, Update, message_for};
use lorebook_core::record::GLOBAL;
use lorebook_core::{Remedy, digest, text};

use super::acknowledge::acknowledge;
use crate::op_context::OpContext;
use crate::query::{self, Prepared};
use crate::scope::{self, Situation};
use crate::view::{self, View, Viewer};
use known_fix::add_known_fix;
use session::{note_occasion, session_for};
use standing::{deliveries_present, standing_due};
use unprompted::{Prompt, add_matches};

/// What context is asked for, besides the scope and the session's settings.
#[derive(Default)]
pub struct Occasion<'a> {
    /// With none, no block may be added to the conversation now.
    pub triggers: Vec<Trigger>,
    pub conversation: Option<Conversation<'a>>,
    pub reopen_every: Option<u32>,
    pub uncommitted: &'a [PendingDelivery],
    pub origin: Option<lorebook_core::capture::Origin>,
    pub instructions: Option<String>,
    pub open_branches: Option<Vec<String>>,
    pub lacks_file_hooks: Option<bool>,
}

pub fn context(cx: &OpContext<'_>, request: GetContext) -> Result<Context> {
    let conversation = request.messages.as_deref().map(Conversation::read).transpose()?;
    if conversation.is_some() && (request.session.is_none() || request.event.is_some()) {
        return Err(Error::with_remedy(
            Code::InvalidInput,
            "A message list needs a session, and takes no event.",
            Remedy::GiveSessionOnly,
        ));
    }
    let triggers = triggers_of(&request, conversation.as_ref());
    let (context, pending) = what_is_due(cx, &request, Occasion { triggers, conversation, ..Occasion::default() })?;
    pending.map(|pending| acknowledge(cx, pending)).transpose()?;
    Ok(context)
}

/// Unlike a hook, an application may report several things at once, such as a compaction and a prompt.
fn triggers_of(request: &GetContext, conversation: Option<&Conversation<'_>>) -> Vec<Trigger> {
    let moment = match (conversation, request.event.unwrap_or_default()) {
        (Some(conversation), _) => conversation.trigger.clone(),
        (None, Event::Step) => Some(Trigger::Step),
        (None, Event::Compact) => Some(Trigger::Compacted),
        (None, _) => Some(Trigger::Turn),
    };
    let Some(moment) = moment else { return Vec::new() };
    let prompt = request.prompt.clone().or_else(|| conversation?.prompt.clone());
    let prompt = prompt.filter(|_| moment.starts_turn()).map(|text| Trigger::Prompt { text });
    let failure =
        request.failure.clone().map(|Failure { command, output, .. }| Trigger::CommandFailed { command, output });
    [moment].into_iter().chain(prompt).chain(failure).collect()
}

/// What is due, and in a session, what to record once it has been delivered.
pub fn what_is_due(
    cx: &OpContext<'_>,
    request: &GetContext,
    occasion: Occasion<'_>,
) -> Result<(Context, Option<PendingDelivery>)> {
    let reader = cx.read()?;
    let situation = scope::for_read(cx, &reader, request.scope.as_deref(), request.session.as_deref())?;
    let mut session = session_for(cx, &reader, &situation, request)?;
    note_occasion(cx, &reader, &situation, &occasion, &mut session)?;
    let prompt = occasion.triggers.iter().find_map(Trigger::prompt).filter(|_| !gets_only_pitfalls(cx, request));
    // Only a saved note can match a coding agent's prompt by its meaning alone.
    let is_deferred =
        prompt.is_some() && cx.surface == Surface::Hook && !reader.has_notes_to_find(&situation.scope.chain())?;
    drop(reader);
    let plan = |query: Option<&Prepared<'_>>| plan(cx, request, &occasion, &situation, session, query);
    match prompt {
        Some(text) => query::with_query(cx, Some(&situation.scope), text, is_deferred, |query| plan(Some(query))),
        None => plan(None),
    }
}

fn gets_only_pitfalls(cx: &OpContext<'_>, request: &GetContext) -> bool {
    request.subagent && !cx.settings.context.subagents
}

/// `query` is the prompt's, if one is to be searched for.
fn plan(
    cx: &OpContext<'_>,
    request: &GetContext,
    occasion: &Occasion<'_>,
    situation: &Situation,
    mut session: Session,
    query: Option<&Prepared<'_>>,
) -> Result<(Context, Option<PendingDelivery>)> {
    let Occasion { triggers, conversation, reopen_every, uncommitted, .. } = occasion;
    let (starts_turn, is_compacted) =
        (triggers.iter().any(Trigger::starts_turn), triggers.contains(&Trigger::Compacted));
    let (scope, only_pitfalls) = (&situation.scope, gets_only_pitfalls(cx, request));
    let viewer = Viewer { cap: request.cap, only_pitfalls, ..view::viewer(cx, scope, &session, &request.outdated) };
    let mut context = build!(Context {
        scope: scope.name.clone(),
        handle: viewer.handle.clone(),
        model: viewer.model.clone(),
        settings: viewer.settings.clone(),
    });
    let said = conversation.as_ref().map_or(&[][..], |conversation| &conversation.said);

    let reader = cx.read()?;
    let view = view::load(cx, &reader, &viewer)?;
    let opening = view.plan.opening(&viewer.frame());
    let is_overdue = reopen_every.is_some_and(|turns| session.turns >= turns) && starts_turn;
    if is_overdue && !is_compacted && !opening.is_empty() {
        session.compact(cx.now);
    }
    let mut present = deliveries_present(&reader, situation, &session, conversation.as_ref())?;
    let is_in_flight =
        |pending: &&PendingDelivery| pending.session.id == session.id && pending.session.epoch == session.epoch;
    for delivery in uncommitted.iter().filter(is_in_flight).filter_map(|pending| pending.delivery.as_ref()) {
        if present.iter().all(|stored| stored.id != delivery.id) {
            present.push(delivery.clone());
        }
    }
    let seen = Seen::replay(&present);
    let mut due = standing_due(cx, &reader, &viewer, &view, opening, &seen, triggers)?;
    for trigger in triggers {
        match trigger {
            Trigger::Prompt { text } => {
                work::add_for_prompt(cx, &reader, &viewer, text, &mut due)?;
                lessons::add_for_prompt(&viewer, &view, text, &seen, &mut due);
                if matches!(cx.surface, Surface::Hook | Surface::Web) && !request.subagent {
                    lessons::nudge(&viewer, &mut session, text, &mut due);
                }
                if let Some(query) = query {
                    let prompt = Prompt { text, query, said, has_omissions: !view.plan.omitted.is_empty() };
                    add_matches(cx, &reader, &viewer, &session, &prompt, &seen, &mut due)?;
                }
            }
            Trigger::CommandFailed { command, output } => {
                add_known_fix(&reader, &viewer, command, output, &seen, &mut due)?
            }
            Trigger::CommandRan { command } => lessons::add_for_command(&viewer, &view, command, &seen, &mut due),
            Trigger::Files { paths } => files::add(cx, &reader, &viewer, paths, &seen, &mut due)?,
            Trigger::Start | Trigger::Compacted if request.subagent => {}
            Trigger::Start => work::add_brief(cx, &reader, &viewer, &seen, &mut due)?,
            // To a host, a cleared conversation is a new session.
            Trigger::Compacted if situation.session.is_none() => {
                work::add_brief(cx, &reader, &viewer, &seen, &mut due)?
            }
            Trigger::Compacted => work::add_working_state(&reader, &viewer, &mut due)?,
            Trigger::Turn | Trigger::Step => {}
        }
    }

    let mut delivery = None;
    if !due.block.is_empty() {
        let place = format!(
            "{} {} {:?}",
            session.id,
            place_in(&session, request.messages.as_ref().map(Vec::len)),
            present.last().map(|last| &last.id)
        );
        let made = delivery_of(cx, &mut context, &view, due, &place);
        let has_lost_opening = made.kind == DeliveryKind::Opening && conversation.is_some() && !seen.has_opening;
        if has_lost_opening
            && reader.count_deliveries(&session.id)? > 0
            && reader.delivery(&session.id, &made.id)?.is_none()
        {
            session.compact(cx.now);
        }
        context.message = conversation.is_some().then(|| message_for(&context.text));
        delivery = Some(made);
    }
    drop(reader);
    context.overridden_count = view.plan.omitted.iter().filter(|omitted| omitted.reason == Reason::Overridden).count();
    if !seen.has_opening {
        context.warnings = view::notices(cx, &view);
    }
    context.omitted = view.plan.omitted;

    session.turns += u32::from(starts_turn && !is_compacted);
    Ok((context, situation.session_id.is_some().then(|| build!(PendingDelivery { session, delivery }))))
}

/// Puts the block in `context`, and gives its receipt.
fn delivery_of(cx: &OpContext<'_>, context: &mut Context, view: &View, due: Update, place: &str) -> Delivery {
    let (id, text) = due.block.seal(place);
    let delivery = build!(Delivery {
        id,
        kind: due.block.kind,
        at: cx.now,
        model: context.model.clone(),
        chars: text::chars(&text),
        digest: digest::key(&[&text]),
        index_chars: view.plan.chars_in(Section::Index),
        included: due.included.clone(),
        removed: due.removed.clone(),
        omitted: if due.block.kind == DeliveryKind::Recall { Vec::new() } else { view.plan.omitted.clone() },
    });
    context.text = text;
    context.kind = Some(delivery.kind);
    context.delivery = context.handle.as_ref().map(|_| delivery.id.clone());
    context.included_count = due.included.len();
    context.inherited_count =
        due.included.iter().filter(|item| item.scope == GLOBAL && context.scope != GLOBAL).count();
    context.included = due.included;
    context.removed = due.removed;
    delivery
}

/// Where in a session a block goes. A retry is at the same place, and so gets the same id.
fn place_in(session: &Session, messages: Option<usize>) -> String {
    messages.map_or_else(|| format!("epoch {}", session.epoch), |count| format!("message {count}"))
}
