use std::collections::BTreeMap;

use lorebook_api::{
    DistilStats, GetStats, InsightStatus, InsightType, Mistakes, Result, Stats, Timestamp, Week, build,
};
use lorebook_core::{ScopeId, text, time};
use lorebook_store::Reader;

use crate::op_context::OpContext;
use crate::{learning, scope};

const MOST_COUNTED: usize = 100_000;

pub fn stats(cx: &OpContext<'_>, request: GetStats) -> Result<Stats> {
    let reader = cx.read()?;
    let scope = scope::for_read(cx, &reader, request.scope.as_deref(), None)?.scope;
    let since = cx.settings.retention.receipts_since(cx.now);
    let sessions = reader.sessions(Some(&scope.id), since, 0, cx.settings.retention.sessions)?;
    let mut weeks = BTreeMap::<String, (usize, usize)>::new();
    for (at, characters) in reader.sizes_sent(&scope.id, since)? {
        weeks.entry(time::monday_of(at)).or_default().0 += characters;
    }
    let characters = weeks.values().map(|(characters, _)| characters).sum();
    repeats(cx, &reader, &scope.id)?.into_iter().for_each(|at| weeks.entry(time::monday_of(at)).or_default().1 += 1);

    let (pitfalls, rules): (Vec<_>, Vec<_>) =
        learning::lessons(cx, &reader, &scope.id, |_| true)?.into_iter().partition(|lesson| lesson.pitfall.is_some());
    let pitfalls = pitfalls.into_iter().map(|lesson| {
        let (count, after) = (lesson.insight.pattern.count, lesson.insight.pattern.tally.after_told);
        build!(Mistakes { id: lesson.insight.id, title: lesson.line, before: count.saturating_sub(after), after })
    });
    let week =
        |(start, (characters, repeats))| build!(Week { start, tokens: text::estimated_tokens(characters), repeats });
    let known = reader.standing_or_distilled(&scope.id, MOST_COUNTED)?;
    // It is the whole organisation's, and so no business of a token for some projects.
    let spending = if cx.identity.projects().is_none() { reader.spending()? } else { Default::default() };
    let distil = build!(DistilStats {
        is_on: cx.settings.distil.is_on(),
        memories: known.iter().filter(|memory| memory.provenance.distilled_by.is_some()).count(),
        tokens_today: spending.today(cx.now),
        daily_tokens: cx.settings.distil.daily_tokens,
        tokens: spending.in_all,
    });
    Ok(build!(Stats {
        distil,
        sessions: sessions.len(),
        characters,
        tokens: text::estimated_tokens(characters),
        rules: rules.len(),
        pitfalls: pitfalls.collect(),
        since,
        weeks: weeks.into_iter().map(week).collect(),
    }))
}

/// When mistakes were made again. A pitfall that has since been retired or saved as a memory still counts.
fn repeats(cx: &OpContext<'_>, reader: &Reader<'_>, scope: &ScopeId) -> Result<Vec<Timestamp>> {
    let mut repeats = Vec::new();
    for insight in reader.insights(Some(scope), None)? {
        let pattern = insight.pattern;
        let is_own_pitfall = pattern.insight_type == InsightType::Pitfall && pattern.owner == cx.identity.user;
        if is_own_pitfall && pattern.count > 1 && insight.status != InsightStatus::Dismissed {
            let cases = pattern.evidence.iter().filter_map(|id| reader.memory(id).transpose());
            let mut times = cases.map(|case| Ok(case?.at)).collect::<Result<Vec<Timestamp>>>()?;
            times.sort();
            // The first case is no repeat, unless still earlier ones have gone from the evidence.
            repeats.extend(times.iter().skip(usize::from(times.len() >= pattern.count)));
        }
    }
    Ok(repeats)
}
