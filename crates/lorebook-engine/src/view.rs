//! What a model would be given in a scope. Previews, sessions, `why`, `status` and the advice on a save all ask here.

mod advice;

use lorebook_api::{Budget, Citation, Load, Omitted, Reason, Result, SessionSettings};
use lorebook_core::context::{Audience, Frame, Plan, Session};
use lorebook_core::{Record, text, time};
use lorebook_store::Reader;

use lorebook_core::context::Item;
use lorebook_core::insights::{Insight, InsightType};
use lorebook_core::learning::lesson::{self, Lesson};

use crate::facts::opening;
use crate::facts::past::Past;
use crate::learning;
use crate::op_context::OpContext;
use crate::scope::{self, Reach, Scope};
pub use advice::{advise, before_write, crowding, notices};

/// Who is looking, and through what.
pub struct Viewer<'a> {
    pub scope: &'a Scope,
    pub model: Option<String>,
    pub settings: SessionSettings,
    pub handle: Option<String>,
    pub cap: Option<Budget>,
    pub outdated: &'a [Citation],
    pub session: Session,
    /// Whether it gets only the pitfalls, as a subagent does.
    pub only_pitfalls: bool,
}

impl Viewer<'_> {
    pub fn audience(&self) -> Audience<'_> {
        let (mute, preload) = (&self.settings.mute.value, &self.settings.preload.value);
        Audience {
            session: Some(&self.session),
            scope: &self.scope.name,
            model: self.model.as_deref(),
            mute,
            preload,
            outdated: self.outdated,
            links: &[],
        }
    }

    pub fn frame(&self) -> Frame<'_> {
        Frame { scope: &self.scope.name, handle: self.handle.as_deref() }
    }

    /// The host's cap, if that and not the budget is what limits the block.
    pub fn binding_cap(&self) -> Option<Budget> {
        self.cap.filter(|cap| cap.limit <= self.settings.budget.value)
    }
}

pub struct View {
    pub plan: Plan,
    /// What the plan chose from.
    pub records: Vec<Record>,
    /// What has been learnt and applies to the viewer, weightiest first.
    pub lessons: Vec<Lesson>,
    /// See [`Viewer::binding_cap`].
    pub cap: Option<Budget>,
}

impl View {
    /// What to say if the host's cap leaves anything out.
    pub fn cap_notice(&self) -> Option<String> {
        let is_crowded_out = |omitted: &Omitted| matches!(omitted.reason, Reason::BudgetExhausted | Reason::TooLong);
        let cap = self.cap.filter(|_| self.plan.omitted.iter().any(is_crowded_out))?;
        Some(format!("Your agent accepts at most {cap} at once, whatever the budget, and not everything fits."))
    }
}

pub fn viewer<'v>(cx: &OpContext<'_>, scope: &'v Scope, session: &Session, outdated: &'v [Citation]) -> Viewer<'v> {
    let model = session.model_in(cx.settings).map(str::to_owned);
    let handle = (!session.id.is_empty()).then(|| lorebook_core::context::handle_of(&session.id));
    Viewer {
        scope,
        model,
        settings: session.settings_in(cx.settings),
        handle,
        cap: session.cap,
        outdated,
        session: session.clone(),
        only_pitfalls: false,
    }
}

/// The user's latest session that reads `scope`. Every session reads `global`.
pub fn latest_session(cx: &OpContext<'_>, reader: &Reader<'_>, scope: &Scope) -> Result<Option<Session>> {
    let since = cx.settings.retention.receipts_since(cx.now);
    if scope.is_global() {
        Ok(reader.sessions(None, since, 0, 1)?.pop())
    } else {
        reader.latest_session(&scope.id, since)
    }
}

/// A new session in `scope`, with the cap of the host that the user last worked in there.
pub fn next_session(cx: &OpContext<'_>, reader: &Reader<'_>, scope: &Scope) -> Result<Session> {
    let capped = latest_session(cx, reader, scope)?.filter(|latest| latest.cap.is_some());
    // With an id, the block's frame takes the room that it takes in a hook.
    Ok(capped.map(|Session { id, cap, .. }| Session { id, cap, ..Session::default() }).unwrap_or_default())
}

pub fn load(cx: &OpContext<'_>, reader: &Reader<'_>, viewer: &Viewer<'_>) -> Result<View> {
    let mut records = Vec::new();
    if viewer.only_pitfalls {
        return of_records(cx, reader, viewer, records);
    }
    for scope in viewer.scope.chain() {
        records.extend(reader.standing(scope)?);
    }
    if viewer.session.lacks_file_hooks {
        let tied = reader.tied_to_files(&viewer.scope.chain())?.into_iter().filter(|record| !record.paths.is_empty());
        records.extend(tied.filter(|record| record.load == Load::Search).map(|record| {
            let about = record
                .description
                .clone()
                .unwrap_or_else(|| text::clip(&text::one_line(&record.content), 80).into_owned());
            Record {
                load: Load::Index,
                description: Some(format!("For {}: {about}", record.paths.join(", "))),
                ..record
            }
        }));
    }
    for reference in &viewer.settings.preload.value {
        let preload = scope::look_up(cx, reader, viewer.scope, reference, Reach::Inherited)?.filter(Record::is_live);
        records.extend(preload.filter(|preload| records.iter().all(|record| record.id != preload.id)));
    }
    of_records(cx, reader, viewer, records)
}

/// The view that `records` would give, whether or not they are stored as they are.
pub fn of_records(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    viewer: &Viewer<'_>,
    mut records: Vec<Record>,
) -> Result<View> {
    // Its author meant it to go, so nobody is asked to confirm it or told how to find it.
    records.retain(|record| !record.has_lapsed(cx.now));
    let budget = Budget::within(viewer.settings.budget.value, viewer.cap);
    let (audience, session) = (viewer.audience(), &viewer.session);
    let lessons = lessons_for(cx, reader, viewer, &records)?;
    // A session has its own words and mistakes before it, until they are compacted away.
    let is_own =
        |lesson: &&Lesson| lesson.session.as_ref() == Some(&session.id) && session.compacted_at <= Some(lesson.at);
    let item = |lesson: &Lesson| {
        Item::other(&lesson.insight.id, learning::section_of(lesson), &[time::date(lesson.at)], &lesson.line, &audience)
    };
    let (own, others): (Vec<_>, Vec<_>) = lessons.iter().partition(is_own);
    let (learnt, reserve, taken) =
        Plan::share_out(others.into_iter().map(item).collect(), lesson::ROOM.min(budget.limit / 4), budget);
    let rest = Budget::new(budget.limit - taken, budget.unit);
    let mut plan = opening::plan(cx, reader, viewer, &records, rest)?;
    plan.included.extend(learnt);
    (plan.budget, plan.reserve) = (budget, reserve.into_iter().chain(own.into_iter().map(item)).collect());
    Ok(View { plan, records, lessons, cap: viewer.binding_cap() })
}

/// The lessons that hold for the viewer, without those that a memory, an instruction or another lesson says already.
fn lessons_for(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    viewer: &Viewer<'_>,
    records: &[Record],
) -> Result<Vec<Lesson>> {
    let session = &viewer.session;
    let is_wanted = |insight: &Insight| {
        let is_for_them = !viewer.only_pitfalls || insight.pattern.insight_type == InsightType::Pitfall;
        is_for_them && !session.instructed.contains(&insight.id) && !viewer.settings.mute.value.contains(&insight.id)
    };
    let always = records.iter().filter(|record| record.load == Load::Always);
    let said: String = always.map(|record| text::one_line(&record.content) + "\n").collect();
    let mut lessons = learning::lessons(cx, reader, &viewer.scope.id, is_wanted)?;
    let machine = session.origin.machine.as_deref();
    let mut lines = std::collections::HashSet::new();
    lessons.retain(|lesson| {
        (machine.is_none() || lesson.holds_on(machine))
            && !lesson.is_stated_in(&said)
            && lines.insert(lesson.line.clone())
    });
    let mut past = Past::new(cx, reader);
    let current =
        |lesson: Lesson| past.outdates(&lesson).map(|is_outdated| (!is_outdated).then_some(lesson)).transpose();
    lessons.into_iter().filter_map(current).collect()
}

/// The view that a new session would get.
pub fn for_new_session(cx: &OpContext<'_>, reader: &Reader<'_>, scope: &Scope) -> Result<View> {
    load(cx, reader, &viewer(cx, scope, &next_session(cx, reader, scope)?, &[]))
}
