//! Whether a memory reaches the model, and what would make it.

mod fixes;
mod lessons;

use lorebook_api::{Explanation, Memory, Omitted, Reason, Result, Section, Sighting, Standing, State, Why, build};
use lorebook_core::context::{Seen, Session};
use lorebook_core::{Record, model, text, time};
use lorebook_store::Reader;

use super::sessions::no_session;
use crate::facts::past::{Fate, Past};
use crate::op_context::OpContext;
use crate::present;
use crate::scope::{self, Reach, Scope, may_mention, name_of, successor_of};
use crate::view::{self, Viewer};
use fixes::{change_setting, command, make_room, quoted};

const SIGHTINGS: usize = 10;

struct Verdict {
    standing: Standing,
    reason: Option<Reason>,
    explanation: String,
    fix: Option<String>,
}

fn verdict(standing: Standing, explanation: impl Into<String>, fix: Option<String>) -> Verdict {
    Verdict { standing, reason: None, explanation: explanation.into(), fix }
}

pub fn why(cx: &OpContext<'_>, request: Why) -> Result<Explanation> {
    let reader = cx.read()?;
    let situation = scope::for_read(cx, &reader, request.scope.as_deref(), request.session.as_deref())?;
    if let Some(unknown) = request.session.as_deref().filter(|_| situation.session.is_none()) {
        return Err(no_session(cx, unknown));
    }
    if let Some(insight) =
        reader.insight(request.reference.trim())?.filter(|insight| insight.pattern.insight_type.is_lesson())
    {
        return lessons::explain(cx, &reader, &situation, insight);
    }
    let record = match scope::find_memory(cx, &reader, &situation.scope, &request.reference, Reach::Inherited) {
        Ok(record) => record,
        Err(not_here) => return elsewhere(cx, &reader, &situation.scope, &request.reference)?.ok_or(not_here),
    };
    let mut session =
        situation.session.clone().map_or_else(|| view::next_session(cx, &reader, &situation.scope), Ok)?;
    session.model = request.model.or(session.model);
    session.cap = request.cap.or(session.cap);
    let viewer = view::viewer(cx, &situation.scope, &session, &request.outdated);
    let mut verdict = judge(cx, &reader, &viewer, &session, &record)?;

    let mut delivered = matches!(verdict.standing, Standing::InBlock | Standing::InIndex);
    if situation.session.is_some() {
        let deliveries = reader.deliveries(&session.id, session.epoch)?;
        let seen = Seen::replay(&deliveries);
        let has_it = seen.standing.iter().chain(&seen.recalled).any(|item| item.id == record.id);
        // An update may have had no room for what an opening block would take, and only the receipt knows.
        let recorded =
            deliveries.iter().rev().flat_map(|delivery| &delivery.omitted).find(|omitted| omitted.id == record.id);
        match recorded.filter(|omitted| omitted.reason.is_lack_of_room()) {
            Some(omitted) if delivered && !has_it => {
                verdict = omission(cx, &reader, &viewer, &session, &record, omitted)?
            }
            _ if delivered && !has_it => verdict.explanation += " This session gets it when its next turn starts.",
            _ if has_it => verdict.explanation += " This session has been given it.",
            _ => {}
        }
        delivered = has_it;
    }

    let mut deliveries = Vec::new();
    for (session, delivery) in reader.deliveries_of(&record.id, situation.session_id.as_deref(), SIGHTINGS)? {
        let is_in_reach = scope::for_read(cx, &reader, None, Some(&session)).is_ok();
        let item = delivery.included.into_iter().find(|item| is_in_reach && item.id == record.id);
        deliveries.extend(
            item.map(|item| build!(Sighting { session, delivery: delivery.id, at: delivery.at, digest: item.digest })),
        );
    }
    let Verdict { standing, reason, mut explanation, mut fix } = verdict;
    let confirm = command(&reader, &record, "confirm", "")?;
    let memory = present::memory(cx, &reader, record, &request.outdated)?;
    if memory.stale {
        explanation += " It is marked as possibly stale, because a file that it cites has changed.";
        fix.get_or_insert(confirm);
    }
    Ok(build!(Explanation { memory, delivered, standing, reason, explanation, fix, deliveries }))
}

/// Says which other project has a memory, and nothing of what it holds.
fn elsewhere(cx: &OpContext<'_>, reader: &Reader<'_>, scope: &Scope, reference: &str) -> Result<Option<Explanation>> {
    let Some(record) = scope::look_up(cx, reader, scope, reference, Reach::Anywhere)? else { return Ok(None) };
    let (own, here) = (name_of(reader, &record.scope)?, &scope.name);
    Ok(may_mention(reader, scope, &record.scope)?.then(|| {
        build!(Explanation {
            standing: Standing::OtherProject,
            explanation: format!("It belongs to the project {own}, which {here} does not read."),
            fix: Some(format!("lorebook why {} --project {}", record.id, quoted(&own))),
            memory: build!(Memory { id: record.id.into(), scope: own }),
        })
    }))
}

fn judge(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    viewer: &Viewer<'_>,
    session: &Session,
    record: &Record,
) -> Result<Verdict> {
    let restore = Some(command(reader, record, "restore", "")?);
    if record.state == State::Trashed {
        return Ok(verdict(Standing::Trashed, "It is in the trash.", restore));
    }
    if !record.is_live() {
        let (by, fix) = match successor_of(reader, record)? {
            Some(successor) => (successor.label().to_owned(), Some(command(reader, &successor, "why", "")?)),
            None => ("a memory that has since gone".to_owned(), restore),
        };
        return Ok(verdict(Standing::Superseded, format!("It has been superseded by {by}."), fix));
    }
    if let Some(expiry) = record.expires_at.filter(|_| record.has_lapsed(cx.now)) {
        let explanation = format!("It was saved to expire on {}.", time::date(expiry));
        let fix = Some(command(reader, record, "confirm", "")?);
        return Ok(Verdict { reason: Some(Reason::Expired), ..verdict(Standing::Omitted, explanation, fix) });
    }
    if let Some(fate) = Past::new(cx, reader).fate_of(record)? {
        let (how, fix) = match fate {
            Fate::Forgotten => ("has been forgotten or has expired".to_owned(), None),
            Fate::Replaced(by) => (format!("{} has replaced", by.label()), Some(command(reader, &by, "why", "")?)),
        };
        let explanation = format!("It states a fact that {how}, so it is not sent unprompted. Recall still finds it.");
        return Ok(verdict(Standing::OnRecall, explanation, fix));
    }
    let plan = view::load(cx, reader, viewer)?.plan;
    if let Some(item) = plan.included.iter().find(|item| item.info.id == record.id) {
        return Ok(match item.info.section {
            Section::Index => verdict(
                Standing::InIndex,
                "Its name and description are in the opening block; the agent can read the rest.",
                None,
            ),
            _ => verdict(Standing::InBlock, "Its text is in the opening block.", None),
        });
    }
    let audience = viewer.audience();
    let hider = scope::overrides(cx, reader, viewer.scope, [record])?.hider_of(record).map(str::to_owned);
    let omitted = match plan.omitted.into_iter().find(|omitted| omitted.id == record.id) {
        Some(omitted) => omitted,
        None if hider.is_some() => build!(Omitted { reason: Reason::Overridden, by: hider }),
        None if audience.mutes(record) => audience.omit(record, Reason::Muted),
        None if !model::admits(&record.models, audience.model) => audience.omit(record, Reason::OtherModel),
        None => return on_recall(cx, reader, record),
    };
    omission(cx, reader, viewer, session, record, &omitted)
}

fn on_recall(cx: &OpContext<'_>, reader: &Reader<'_>, record: &Record) -> Result<Verdict> {
    let mut explanation =
        "It is a `search` memory: it is sent when recall finds it, and is not in the opening block.".to_owned();
    if cx.settings.decay.is_faded(record, cx.now) {
        explanation += " It has faded, so it needs a stronger match to be sent unprompted.";
    }
    let fits_always = text::chars(&record.content) <= cx.settings.limits.always_chars;
    let flags = if fits_always { " --load always" } else { " --pin" };
    Ok(verdict(Standing::OnRecall, explanation, Some(command(reader, record, "edit", flags)?)))
}

fn omission(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    viewer: &Viewer<'_>,
    session: &Session,
    record: &Record,
    omitted: &Omitted,
) -> Result<Verdict> {
    let over_budget = |cause: &str| {
        let cap =
            viewer.binding_cap().map(|cap| format!(" Your agent accepts at most {cap} at once, whatever the budget."));
        make_room(cx, reader, viewer, session, record).map(|fix| (cause.to_owned() + &cap.unwrap_or_default(), fix))
    };
    let (explanation, fix) = match omitted.reason {
        Reason::Overridden => {
            let hider = omitted.by.as_deref().unwrap_or_default();
            let explanation = format!("The project's own memory {hider} has the same name or block, and overrides it.");
            (explanation, format!("lorebook forget {hider} --project {}", quoted(&viewer.scope.name)))
        }
        Reason::Muted => {
            let mute = &viewer.settings.mute;
            let others = mute.value.iter().filter(|name| **name != record.id && Some(*name) != record.name.as_ref());
            let others = others.cloned().collect::<Vec<_>>().join(",");
            (
                format!("It is muted, by the {} settings.", mute.source),
                change_setting(cx, session, "mute", mute.source, &others),
            )
        }
        Reason::OtherModel => {
            let (patterns, model) = (record.models.join(", "), viewer.model.as_deref().unwrap_or("not known"));
            let fix = command(reader, record, "why", " --model MODEL")?;
            (format!("It loads only for {patterns}, and the model is {model}."), fix)
        }
        Reason::Expired => {
            let since = time::date(record.usage.touched_at);
            (
                format!("It has expired: nobody has edited, confirmed or read it since {since}."),
                command(reader, record, "confirm", "")?,
            )
        }
        Reason::TooMany => {
            let items = cx.settings.context.items;
            (
                format!("The block takes {items} `always` memories, and others come first."),
                make_room(cx, reader, viewer, session, record)?,
            )
        }
        Reason::TooLong => over_budget("It is too long for the block, even alone.")?,
        Reason::BudgetExhausted => over_budget("The memories that come before it use up the block's room.")?,
    };
    Ok(Verdict { standing: Standing::Omitted, reason: Some(omitted.reason), explanation, fix: Some(fix) })
}
