//! Keeping pitfalls and standing rules as insights, in the transaction that stores their evidence.

use lorebook_api::{InsightStatus, InsightType, Kind, Result, Section, Timestamp, Visibility};
use lorebook_core::capture::{Recurrence, add_fix};
use lorebook_core::insights::{Insight, Pattern};
use lorebook_core::learning::lesson::{self, Lesson};
use lorebook_core::learning::pitfall::CureKind;
use lorebook_core::learning::rules::{self, Relation};
use lorebook_core::learning::watch::Cure;
use lorebook_core::learning::{habits, safety, shell};
use lorebook_core::{MemoryId, Record, ScopeId, digest};
use lorebook_store::Reader;

use crate::journal::Journal;
use crate::op_context::OpContext;

/// More lessons than this are never in force at once. The lightest give way.
const MOST_LESSONS: usize = 80;
const PROMPTS_SEARCHED: usize = 1_500;
const SESSIONS_SEARCHED: usize = 30;

/// The user's lessons that are in force in a scope, weightiest first, of those that `is_wanted`.
pub fn lessons(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    scope: &ScopeId,
    is_wanted: impl Fn(&Insight) -> bool,
) -> Result<Vec<Lesson>> {
    let mut insights = reader.insights(Some(scope), Some(InsightStatus::Active))?;
    let expired_at = cx.settings.retention.cutoff(cx.now);
    insights.retain(|insight| {
        let pattern = &insight.pattern;
        pattern.insight_type.is_lesson()
            && pattern.owner == cx.identity.user
            && pattern.tally.last_at > expired_at
            && is_wanted(insight)
    });
    insights
        .sort_by(|one, other| other.weight(cx.now).total_cmp(&one.weight(cx.now)).then_with(|| one.id.cmp(&other.id)));
    insights.into_iter().take(MOST_LESSONS).filter_map(|insight| worded(reader, insight).transpose()).collect()
}

/// The pitfalls of the programs that `commands` run.
pub fn pitfalls_of(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    scope: &ScopeId,
    commands: &[shell::Command],
) -> Result<Vec<Lesson>> {
    let programs: Vec<String> = commands.iter().map(|command| digest::short(&command.call()[0])).collect();
    lessons(cx, reader, scope, |insight| insight.pattern.keys.get(1).is_some_and(|program| programs.contains(program)))
}

/// `None` once none of its evidence gives its words.
pub fn worded(reader: &Reader<'_>, insight: Insight) -> Result<Option<Lesson>> {
    for id in &insight.pattern.evidence {
        let Some(case) = reader.memory(id)?.filter(Record::is_live) else { continue };
        if let Some(line) = lesson::line_of(&insight.pattern, &case) {
            let pitfall = case.provenance.pitfall.map(|pitfall| *pitfall);
            return Ok(Some(Lesson {
                insight,
                line,
                case: case.id.into(),
                at: case.at,
                session: case.session,
                pitfall,
            }));
        }
    }
    Ok(None)
}

pub fn section_of(lesson: &Lesson) -> Section {
    if lesson.pitfall.is_some() { Section::Pitfall } else { Section::Rule }
}

/// Learns from a turn or an error that has just been captured.
pub fn from_event(cx: &OpContext<'_>, journal: &Journal<'_>, event: &Record) -> Result<()> {
    match (event.kind, event.role.as_deref()) {
        (Kind::Turn, Some("user")) => {
            rules::stated(&event.content).iter().try_for_each(|rule| from_rule(cx, journal, event, rule))?;
            from_requests(cx, journal, event)
        }
        (Kind::Error, _) => from_repeat(cx, journal, event),
        _ => Ok(()),
    }
}

fn from_rule(cx: &OpContext<'_>, journal: &Journal<'_>, turn: &Record, rule: &str) -> Result<()> {
    let key = lesson::key_of_rule(rule);
    let mut insight = insight_for(cx, journal, &turn.scope, InsightType::StandingRule, &key)?;
    let mut is_outdated = false;
    let mut known = journal.insights(Some(&turn.scope), None)?;
    known.retain(|other| {
        other.id != insight.id
            && other.pattern.insight_type == InsightType::StandingRule
            && other.pattern.owner == cx.identity.user
    });
    for mut other in
        known.into_iter().filter_map(|other| worded(journal, other).transpose()).collect::<Result<Vec<_>>>()?
    {
        match rules::relation(rule, other.words()) {
            // An import may bring the earlier of the two last.
            Relation::Reverses if other.insight.pattern.tally.last_at > turn.at => is_outdated = true,
            Relation::Reverses => {
                other.insight.pattern.tally.is_reversed = true;
                put(cx, journal, other.insight, true)?;
            }
            Relation::Repeats if insight.pattern.count == 0 => {
                insight = other.insight;
                insight.pattern.keys.extend(Some(key.clone()).filter(|key| !insight.pattern.keys.contains(key)));
            }
            Relation::Repeats | Relation::Unrelated => {}
        }
    }
    insight.add_case(turn, turn.at >= insight.pattern.tally.last_at);
    insight.pattern.tally.is_reversed |= is_outdated;
    put(cx, journal, insight, true)
}

fn from_requests(cx: &OpContext<'_>, journal: &Journal<'_>, turn: &Record) -> Result<()> {
    let requests = habits::requests(&turn.content);
    if requests.is_empty() || !rules::stated(&turn.content).is_empty() {
        return Ok(());
    }
    let prompts = journal.typed_prompts(&turn.scope, PROMPTS_SEARCHED)?;
    let history: Vec<_> = prompts
        .iter()
        .map(|said| habits::Said { session: said.session.as_deref().unwrap_or_default(), prompt: &said.content })
        .collect();
    for request in requests {
        let Some(places) = request.asked_in(&history) else { continue };
        let mut insight =
            insight_for(cx, journal, &turn.scope, InsightType::StandingRule, &lesson::key_of_habit(&request))?;
        let cases: Vec<&Record> = places.into_iter().rev().map(|place| &prompts[place]).collect();
        insight.pattern = Pattern {
            tally: insight.pattern.tally,
            ..new_pattern(cx, InsightType::StandingRule, &insight.pattern.keys[0])
        };
        insight.pattern.tally.sessions.clear();
        let was_reversed = insight.pattern.tally.is_reversed && turn.at <= insight.pattern.tally.last_at;
        cases.iter().for_each(|case| _ = insight.add_case(case, false));
        let worded = cases.iter().filter_map(|case| Some((case, lesson::line_of(&insight.pattern, case)?)));
        let clearest = worded.min_by_key(|(_, line)| habits::vagueness(line));
        clearest.into_iter().for_each(|(case, _)| _ = insight.add_case(case, true));
        insight.pattern.tally.is_reversed = was_reversed;
        put(cx, journal, insight, true)?;
    }
    Ok(())
}

/// Stores the cure of an error, and gives the error's id.
pub fn from_cure(
    cx: &OpContext<'_>,
    journal: &mut Journal<'_>,
    scope: &ScopeId,
    cure: Cure,
) -> Result<Option<MemoryId>> {
    let Cure { key, fix, pitfall } = cure;
    let needs_one = |error: &Record| error.is_live() && error.kind == Kind::Error && error.provenance.fix.is_none();
    let Some(before) = journal.from_source(scope, &key)?.filter(needs_one).filter(|_| safety::is_safe(&fix)) else {
        return Ok(None);
    };
    let mut insight = insight_for(cx, journal, scope, InsightType::Pitfall, &lesson::key_of_pitfall(&pitfall))?;
    insight.pattern.keys.splice(1.., pitfall.wrong.first().map(|program| digest::short(program)));
    insight.pattern.tally.is_intermittent = pitfall.remedy == CureKind::StepFirst;
    let mut error = before.clone();
    add_fix(&mut error, &fix);
    error.provenance.pitfall = Some(Box::new(pitfall));
    cx.touch(&mut error);
    let error = journal.update(&before, error)?;

    count_case(journal, &mut insight, &error)?;
    let cases =
        insight.pattern.evidence.iter().filter_map(|id| journal.memory(id).transpose()).collect::<Result<Vec<_>>>()?;
    lesson::leading_case(&cases).into_iter().for_each(|case| _ = insight.add_case(case, true));
    let is_clear = cases.iter().any(|case| case.provenance.pitfall.as_ref().is_some_and(|pitfall| pitfall.is_clear));
    let is_borne_out = is_clear || insight.pattern.session_count > 1;
    put(cx, journal, insight, is_borne_out).map(|()| Some(error.id))
}

/// A known mistake counts when it is made again, whether or not it is put right.
fn from_repeat(cx: &OpContext<'_>, journal: &Journal<'_>, error: &Record) -> Result<()> {
    let Some(recurrence) = Recurrence::of(error) else { return Ok(()) };
    let commands = shell::commands(error.provenance.command.as_deref().unwrap_or_default());
    for Lesson { mut insight, pitfall, .. } in pitfalls_of(cx, journal, &error.scope, &commands)? {
        let is_made = pitfall.is_some_and(|pitfall| commands.iter().any(|command| pitfall.is_made_by(command)));
        let leading = insight.pattern.evidence.first().map(|id| journal.memory(id)).transpose()?.flatten();
        if is_made && leading.is_some_and(|case| recurrence.repeats(&case)) {
            count_case(journal, &mut insight, error)?;
            put(cx, journal, insight, true)?;
        }
    }
    Ok(())
}

fn count_case(reader: &Reader<'_>, insight: &mut Insight, error: &Record) -> Result<()> {
    if insight.add_case(error, false)
        && let Some(session) = error.session.as_deref()
    {
        let epoch = reader.session(session, Timestamp::MIN)?.map_or(0, |session| session.epoch);
        // What is sent in answer to the failure itself came too late.
        let earlier = reader.deliveries(session, epoch)?.into_iter().filter(|delivery| delivery.at < error.at);
        let was_told = earlier.flat_map(|delivery| delivery.included).any(|item| item.id == insight.id);
        insight.pattern.tally.after_told += usize::from(was_told);
    }
    Ok(())
}

/// The pitfalls that a success of `line` speaks against.
pub fn disproved_by(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    scope: &ScopeId,
    line: &str,
    machine: Option<&str>,
) -> Result<Vec<Lesson>> {
    let commands = shell::commands(line);
    let mut pitfalls = pitfalls_of(cx, reader, scope, &commands)?;
    pitfalls.retain(|lesson| lesson.holds_on(machine) && lesson.is_disproved_by(&commands));
    Ok(pitfalls)
}

/// `worked` are the commands that the session has run lately. With the remedy among them, a success proves nothing.
pub fn count_disproof(cx: &OpContext<'_>, journal: &Journal<'_>, mut lesson: Lesson, worked: &[String]) -> Result<()> {
    if lesson.is_remedied_in(worked) {
        return Ok(());
    }
    lesson.insight.pattern.tally.disproofs += 1;
    put(cx, journal, lesson.insight, true)
}

/// An import brings sessions in any order, so disproofs are counted from their records.
pub fn recount_disproofs(cx: &OpContext<'_>, journal: &Journal<'_>, scope: &ScopeId) -> Result<()> {
    let pitfalls = lessons(cx, journal, scope, |insight| insight.pattern.insight_type == InsightType::Pitfall)?;
    let trails = if pitfalls.is_empty() {
        Vec::new()
    } else {
        journal.trails(Some(scope), Timestamp::MIN, None, SESSIONS_SEARCHED)?
    };
    for mut lesson in pitfalls {
        let later = trails
            .iter()
            .map(|stored| &stored.trail.work)
            .filter(|work| work.started_at > Some(lesson.insight.pattern.tally.last_at));
        let disproves = |worked: &[String]| {
            !lesson.is_remedied_in(worked) && lesson.is_disproved_by(&shell::commands(&worked.join("\n")))
        };
        let disproofs = later.filter(|work| disproves(&work.worked)).count() as u32;
        if disproofs > lesson.insight.pattern.tally.disproofs {
            lesson.insight.pattern.tally.disproofs = disproofs;
            put(cx, journal, lesson.insight, true)?;
        }
    }
    Ok(())
}

pub fn id_of(cx: &OpContext<'_>, scope: &ScopeId, key: &str) -> String {
    digest::derived_id('i', &[scope, &cx.identity.user, key])
}

fn insight_for(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    scope: &ScopeId,
    of: InsightType,
    key: &str,
) -> Result<Insight> {
    let id = id_of(cx, scope, key);
    let new = || Insight {
        id: id.clone(),
        scope: scope.clone(),
        pattern: new_pattern(cx, of, key),
        created_at: cx.now,
        ..Insight::default()
    };
    Ok(reader.insight(&id)?.unwrap_or_else(new))
}

fn new_pattern(cx: &OpContext<'_>, insight_type: InsightType, key: &str) -> Pattern {
    let (owner, keys) = (cx.identity.user.clone(), vec![key.to_owned()]);
    Pattern { insight_type, owner, visibility: Visibility::Private, keys, ..Pattern::default() }
}

fn put(cx: &OpContext<'_>, journal: &Journal<'_>, mut insight: Insight, is_borne_out: bool) -> Result<()> {
    insight.settle(is_borne_out);
    journal.put_insight(&Insight { updated_at: cx.now, ..insight })
}
