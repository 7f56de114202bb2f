//! What is due to a model now. Working it out only reads; `acknowledge` records it.

mod known_fix;
mod session;
mod standing;
mod unprompted;

use lorebook_api::{
    Context, Delivery, DeliveryKind, Error, Event, GetContext, Pending, Reason, Result, Section, build,
};
use lorebook_core::context::{Conversation, Moment, Seen, Session, Update, message_for};
use lorebook_core::record::GLOBAL;
use lorebook_core::{digest, text};

use super::acknowledge::acknowledge;
use crate::op_context::OpContext;
use crate::scope;
use crate::view::{self, View, Viewer};
use known_fix::add_known_fix;
use session::session_for;
use standing::{deliveries_present, standing_due};
use unprompted::{add_matches, embed_prompt};

pub fn context(cx: &OpContext<'_>, request: GetContext) -> Result<Context> {
    let conversation = request.messages.as_deref().map(Conversation::read).transpose()?;
    if conversation.is_some() && (request.session.is_none() || request.event.is_some()) {
        let hint = "Pass `--session`, and leave out `--event`: the messages say what the moment is.";
        return Err(Error::invalid("A message list needs a session, and takes no event.", hint));
    }
    let moment = match (&conversation, request.event) {
        (Some(conversation), _) => conversation.moment,
        (None, Some(Event::Step)) => Moment::Step,
        (None, _) => Moment::Turn,
    };
    let reader = cx.read()?;
    let situation = scope::for_read(cx, &reader, request.scope.as_deref(), request.session.as_deref())?;
    let scope = &situation.scope;
    let mut session = session_for(cx, &reader, &situation, &request)?;
    let unacknowledged = || request.unacknowledged.iter().filter(|pending| pending.session.id == session.id);
    let epoch = unacknowledged().map(|pending| pending.session.epoch).fold(session.epoch, Ord::max);
    let in_flight: Vec<_> = unacknowledged()
        .filter(|pending| pending.session.epoch == epoch && request.event != Some(Event::Compact))
        .filter_map(|pending| pending.delivery.clone())
        .collect();
    session.epoch = epoch;
    drop(reader);
    let viewer = Viewer { cap: request.cap, ..view::viewer(cx, scope, &session, &request.outdated) };
    let mut context = build!(Context {
        scope: scope.name.clone(),
        handle: viewer.handle.clone(),
        model: viewer.model.clone(),
        settings: viewer.settings.clone(),
    });
    if request.subagent && !cx.settings.context.subagents {
        return Ok(context);
    }
    let prompt =
        request.prompt.as_deref().or(conversation.as_ref().and_then(|conversation| conversation.prompt.as_deref()));
    let said = conversation.as_ref().map_or(&[][..], |conversation| &conversation.said);
    let prompt =
        prompt.filter(|_| moment == Moment::Turn).map(|prompt| embed_prompt(cx, scope, prompt, said)).transpose()?;

    let reader = cx.read()?;
    let view = view::load(cx, &reader, &viewer)?;
    let opening = view.plan.opening(&viewer.frame());
    let is_overdue = request.reopen_every.is_some_and(|turns| session.turns >= turns) && moment == Moment::Turn;
    if request.event == Some(Event::Compact) || (is_overdue && !opening.is_empty()) {
        session.compact(cx.now);
    }
    let mut present = deliveries_present(&reader, &situation, &session, conversation.as_ref())?;
    for delivery in in_flight.into_iter().filter(|_| session.epoch == epoch) {
        if present.iter().all(|stored| stored.id != delivery.id) {
            present.push(delivery);
        }
    }
    let seen = Seen::replay(&present);
    let mut due = standing_due(&reader, &viewer, &view, opening, &seen, moment)?;
    if let Some(prompt) = &prompt {
        add_matches(cx, &reader, &viewer, &session, prompt, &seen, &mut due)?;
    }

    if let Some(failure) = request.failure.as_ref().filter(|_| moment != Moment::Closed) {
        add_known_fix(&reader, &viewer, failure, &seen, &mut due)?;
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

    if situation.session_id.is_some() {
        session.turns += u32::from(moment == Moment::Turn && request.event != Some(Event::Compact));
        let pending = build!(Pending { session, delivery });
        if request.defer {
            context.pending = Some(pending);
        } else {
            acknowledge(cx, pending)?;
        }
    }
    Ok(context)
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
