//! What is due to a model now. Working it out only reads; recording it is a step of its own.

use lorebook_api::{
    Acknowledged, Code, Context, Delivery, DeliveryKind, Error, Event, GetContext, Included, Pending, Reason, Result,
    Section, build,
};
use lorebook_core::context::{Block, Conversation, Moment, Seen, Session, Update, message_for};
use lorebook_core::record::GLOBAL;
use lorebook_core::{Record, digest, names, text};
use lorebook_store::{Durability, Part, Reader};

use super::usage::Contact;
use crate::call::Call;
use crate::scope::{Reach, Scope, Situation};
use crate::view::{View, Viewer};

const LARGEST_BUDGET: i64 = 10_000_000;
const MOST_NAMES: usize = 1_000;
/// Expired memories are omissions too, and there may be any number of them.
const MOST_OMISSIONS: usize = 2_000;
const LARGEST_RECEIPT: usize = 2 << 20;
/// Sessions past their retention that one new session clears away.
const PRUNED_PER_SESSION: usize = 20;

impl Call<'_> {
    pub fn context(&self, request: GetContext) -> Result<Context> {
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
        let reader = self.read()?;
        let situation = self.reading(&reader, request.scope.as_deref(), request.session.as_deref())?;
        let scope = &situation.scope;
        let mut session = self.session_for(&reader, &situation, &request)?;
        drop(reader);
        let viewer = Viewer { cap: request.cap, ..self.viewer(scope, &session, &request.outdated) };
        let mut context = build!(Context {
            scope: scope.name.clone(),
            handle: viewer.handle.clone(),
            model: viewer.model.clone(),
            settings: viewer.settings.clone(),
        });
        if request.subagent && !self.settings.context.subagents {
            return Ok(context);
        }
        let prompt =
            request.prompt.as_deref().or(conversation.as_ref().and_then(|conversation| conversation.prompt.as_deref()));
        let said = conversation.as_ref().map_or(&[][..], |conversation| &conversation.said);
        let prompt =
            prompt.filter(|_| moment == Moment::Turn).map(|prompt| self.prompt(scope, prompt, said)).transpose()?;

        let reader = self.read()?;
        let view = self.view(&reader, &viewer)?;
        let opening = view.plan.opening(&viewer.frame());
        let is_overdue = request.reopen_every.is_some_and(|turns| session.turns >= turns) && moment == Moment::Turn;
        if request.event == Some(Event::Compact) || (is_overdue && !opening.is_empty()) {
            session.compact(self.now);
        }
        let present = deliveries_present(&reader, &situation, &session, conversation.as_ref())?;
        let seen = Seen::replay(&present);
        let mut due = self.standing_due(&reader, &viewer, &view, opening, &seen, moment)?;
        if let Some(prompt) = &prompt {
            self.add_matches(&reader, &viewer, &session, prompt, &seen, &mut due)?;
        }

        if let Some(failure) = request.failure.as_ref().filter(|_| moment != Moment::Closed) {
            self.add_known_fix(&reader, &viewer, failure, &seen, &mut due)?;
        }

        let mut delivery = None;
        if !due.block.is_empty() {
            let place = format!(
                "{} {} {:?}",
                session.id,
                place_in(&session, request.messages.as_ref().map(Vec::len)),
                present.last().map(|last| &last.id)
            );
            let made = self.delivery_of(&mut context, &view, due, &place);
            let has_lost_opening = made.kind == DeliveryKind::Opening && conversation.is_some() && !seen.has_opening;
            if has_lost_opening
                && reader.count_deliveries(&session.id)? > 0
                && reader.delivery(&session.id, &made.id)?.is_none()
            {
                session.compact(self.now);
            }
            context.message = conversation.is_some().then(|| message_for(&context.text));
            delivery = Some(made);
        }
        drop(reader);
        context.overridden_count =
            view.plan.omitted.iter().filter(|omitted| omitted.reason == Reason::Overridden).count();
        if !seen.has_opening {
            context.warnings = self.notices(&view);
        }
        context.omitted = view.plan.omitted;

        if situation.session_id.is_some() {
            session.turns += u32::from(moment == Moment::Turn && request.event != Some(Event::Compact));
            let pending = build!(Pending { session, delivery });
            if request.defer {
                context.pending = Some(pending);
            } else {
                self.acknowledge(pending)?;
            }
        }
        Ok(context)
    }

    pub fn acknowledge(&self, mut pending: Pending) -> Result<Acknowledged> {
        pending.delivery.iter_mut().for_each(|delivery| delivery.omitted.truncate(MOST_OMISSIONS));
        if serde_json::to_vec(&pending).unwrap_or_default().len() > LARGEST_RECEIPT {
            let hint = "Send `pending` back as `context` gave it.";
            return Err(Error::new(Code::RequestTooLarge, "The receipt is over 2 MiB.", hint));
        }
        let Pending { mut session, delivery, .. } = pending;
        session.active_at = session.active_at.min(self.now);
        let durability = if delivery.is_some() { Durability::Full } else { Durability::Relaxed };
        let writer = self.write_part(durability, Part::Session(&session.id))?;
        // It has been in the caller's hands, so it gets the checks of any request.
        self.reading(&writer, Some(&session.scope), Some(&session.id))?;
        let since = self.settings.retention.receipts_since(self.now);
        match writer.session(&session.id, since)? {
            // A hook's acknowledgement can be spooled, and arrive after a later one.
            Some(later) if (later.epoch, later.active_at) > (session.epoch, session.active_at) => {}
            Some(_) => writer.put_session(&session)?,
            None => {
                writer.prune_sessions(since, &session.id, PRUNED_PER_SESSION)?;
                writer.trim_sessions(self.settings.retention.sessions - 1, PRUNED_PER_SESSION)?;
                writer.put_session(&session)?;
            }
        }
        if let Some(mut delivery) = delivery {
            // An erasure may have come since the block was made.
            let erased = writer.erased_ids(&session.scope)?;
            let named =
                delivery.included.iter().map(|item| &item.id).chain(delivery.omitted.iter().map(|item| &item.id));
            for id in named.filter(|id| erased.contains(id)).cloned().collect::<Vec<_>>() {
                delivery.erase(&id);
            }
            writer.put_delivery(&session.id, session.epoch, &delivery)?;
            writer.trim_deliveries(&session.id, self.settings.retention.receipts)?;
            let matches = delivery.included.into_iter().filter(|item| item.section == Section::Recall);
            self.note(&writer, &matches.map(|item| item.id).collect::<Vec<_>>(), Some(&session.id), Contact::Match)?;
        }
        writer.commit().map(|()| Acknowledged::default())
    }

    /// The stored session, or a new one, with the request's settings checked and applied.
    fn session_for(&self, reader: &Reader<'_>, situation: &Situation, request: &GetContext) -> Result<Session> {
        let new = || Session {
            id: situation.session_id.clone().unwrap_or_default(),
            started_at: self.now,
            ..Session::default()
        };
        let mut session = situation.session.clone().unwrap_or_else(new);
        session.scope.clone_from(&situation.scope.id);
        session.active_at = session.active_at.max(self.now);
        session.cap = request.cap.or(session.cap);
        if let Some(model) = request.model.as_deref().map(str::trim).filter(|model| !model.is_empty()) {
            session.model = Some(text::clip(model, 200).into_owned());
        }
        if let Some(budget) = request.budget {
            let usable = usize::try_from(budget).ok().filter(|_| (1..=LARGEST_BUDGET).contains(&budget));
            let refusal = || bad_setting(format!("The budget cannot be {budget}."), "Use 1 to 10,000,000 characters.");
            session.budget = Some(usable.ok_or_else(refusal)?);
        }
        if let Some(mute) = &request.mute {
            session.mute = Some(references("mute", mute)?);
        }
        if let Some(preload) = &request.preload {
            let preload = references("preload", preload)?;
            // One that was accepted earlier may have been forgotten since, which must not end the session.
            let is_new = |reference: &&String| !session.preload.iter().flatten().any(|earlier| earlier == *reference);
            preload
                .iter()
                .filter(is_new)
                .try_for_each(|reference| self.check_preload(reader, &situation.scope, reference))?;
            session.preload = Some(preload);
        }
        Ok(session)
    }

    fn check_preload(&self, reader: &Reader<'_>, scope: &Scope, reference: &str) -> Result<()> {
        let refusal = |hint: String| {
            bad_setting(format!("Cannot preload {reference:?}: {} has no such live memory.", scope.name), hint)
        };
        match self.find(reader, scope, reference, Reach::Inherited) {
            Ok(record) if record.is_live() => Ok(()),
            Ok(record) => Err(refusal(format!("Bring it back with `lorebook restore {}`.", record.id))),
            Err(error) if error.code == Code::MemoryNotFound => Err(refusal(error.hint)),
            Err(error) => Err(error),
        }
    }

    /// The opening block if the model has none, else at the start of a turn the differences, else nothing.
    fn standing_due(
        &self,
        reader: &Reader<'_>,
        viewer: &Viewer<'_>,
        view: &View,
        opening: Block,
        seen: &Seen,
        moment: Moment,
    ) -> Result<Update> {
        let needs_opening = !seen.has_opening || (seen.holds_erased() && moment == Moment::Turn);
        if moment != Moment::Closed && needs_opening && !opening.is_empty() {
            let included = view.plan.included.iter().map(|item| item.info.clone()).collect();
            return Ok(Update { block: opening, included, removed: Vec::new() });
        }
        if moment == Moment::Turn {
            let withdrawn = self.withdrawn_matches(reader, viewer, seen)?;
            let update = Update::new(seen, &view.plan, &withdrawn, &viewer.frame(), viewer.cap);
            if !update.block.is_empty() {
                return Ok(update);
            }
        }
        Ok(Update {
            block: Block::new(DeliveryKind::Recall, &viewer.frame()),
            included: Vec::new(),
            removed: Vec::new(),
        })
    }

    /// Earlier matches that have since been changed, removed or muted.
    fn withdrawn_matches<'s>(
        &self,
        reader: &Reader<'_>,
        viewer: &Viewer<'_>,
        seen: &'s Seen,
    ) -> Result<Vec<&'s Included>> {
        let audience = viewer.audience();
        let mut withdrawn = Vec::new();
        for item in seen.recalled.iter().filter(|item| seen.standing.iter().all(|standing| standing.id != item.id)) {
            let holds = |record: &Record| {
                record.is_live()
                    && !audience.mutes(record)
                    && digest::short(&audience.content_of(record)) == item.digest
            };
            if !reader.memory(&item.id)?.as_ref().is_some_and(holds) {
                withdrawn.push(item);
            }
        }
        Ok(withdrawn)
    }

    /// Puts the block in `context`, and gives its receipt.
    fn delivery_of(&self, context: &mut Context, view: &View, due: Update, place: &str) -> Delivery {
        let (id, text) = due.block.seal(place);
        let delivery = build!(Delivery {
            id,
            kind: due.block.kind,
            at: self.now,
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
}

/// The deliveries that the model still has: those found in its messages, or else all since the last compaction.
fn deliveries_present(
    reader: &Reader<'_>,
    situation: &Situation,
    session: &Session,
    conversation: Option<&Conversation<'_>>,
) -> Result<Vec<Delivery>> {
    let mut present = Vec::new();
    match conversation {
        _ if situation.session.is_none() => {}
        None => present = reader.deliveries(&session.id, session.epoch)?,
        Some(conversation) => {
            for (id, text) in &conversation.blocks {
                present.extend(
                    reader.delivery(&session.id, id)?.filter(|delivery| delivery.digest == digest::key(&[text])),
                );
            }
        }
    }
    Ok(present)
}

/// Where in a session a block goes. A retry is at the same place, and so gets the same id.
fn place_in(session: &Session, messages: Option<usize>) -> String {
    messages.map_or_else(|| format!("epoch {}", session.epoch), |count| format!("message {count}"))
}

fn references(setting: &str, typed: &[String]) -> Result<Vec<String>> {
    if typed.len() > MOST_NAMES {
        return Err(bad_setting(format!("The {setting} list has over 1,000 names."), "Name fewer."));
    }
    let checked = typed.iter().filter(|name| !name.is_empty()).map(|name| names::reference(name));
    checked.collect::<Result<_>>().map_err(|error| bad_setting(format!("In {setting}: {error}"), error.hint))
}

fn bad_setting(message: String, hint: impl Into<String>) -> Error {
    Error::new(Code::InvalidContextSettings, message, hint)
}
