//! Insights between machines. What the user has said of one is a value, and a lesson's tally is another, so that no
//! amount of new evidence outvotes a dismissal.

use lorebook_api::{InsightStatus, InsightType, Result};
use lorebook_core::insights::identity::are_alike;
use lorebook_core::insights::{Insight, Pattern};
use lorebook_core::learning::lesson::{Lesson, key_of_rule};
use lorebook_core::learning::rules::{self, Relation};
use lorebook_core::sync::Entry;
use lorebook_core::{MemoryId, ScopeId, digest};
use lorebook_store::Reader;
use serde::Deserialize;
use serde_json::json;

use super::fragments::Quoted;
use super::values::{Heard, Held};
use crate::journal::Journal;
use crate::learning;
use crate::op_context::OpContext;

pub const INSIGHT: &str = "insight";
pub const TALLY: &str = "tally";

pub fn changed(reader: &Reader<'_>, is_resending: bool, quoted: &mut Quoted) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for insight in reader.insights(None, None)? {
        if insight.pattern.insight_type.is_lesson() {
            let stays = |lesson: &Lesson| lesson.pitfall.as_ref().is_some_and(|pitfall| pitfall.is_of_machine);
            let Some(lesson) = learning::worded(reader, insight.clone())?.filter(|lesson| !stays(lesson)) else {
                continue;
            };
            // A rule that is out of force needs no words, as nobody is told it.
            if lesson.pitfall.is_none() && insight.status != InsightStatus::Retired {
                quoted.entry(MemoryId::new(&lesson.case)).or_default().push(lesson.words().to_owned());
            }
            let key = format!("{TALLY} {}", name_of(reader, &insight)?);
            let (scope, digest) = (insight.scope.clone(), tally_of(&insight));
            let tally = Held { key, scope, digest, value: json!(insight), ..Held::default() };
            entries.extend(tally.unsent(reader, is_resending)?);
        } else if insight.status == InsightStatus::Retired {
            continue;
        }
        entries.extend(said_of(reader, &insight)?.unsent(reader, is_resending)?);
    }
    Ok(entries)
}

pub fn take(cx: &OpContext<'_>, journal: &Journal<'_>, scope: &ScopeId, heard: &Heard<'_>) -> Result<()> {
    let Some((ours, theirs)) = meet(cx, journal, scope, heard)? else { return Ok(()) };
    let said = said_of(journal, &ours)?;
    // Both machines may have found the pattern, and given it names of their own.
    let wins = match said.key == heard.key {
        true => (heard.count, heard.digest) > (said.count(&heard.mark), &said.digest),
        false => heard.count > 0,
    };
    let status = if ours.is_settled() || theirs.is_settled() { theirs.status } else { ours.status };
    if wins { journal.put_insight(&Insight { status, feedback: theirs.feedback, ..ours }) } else { Ok(()) }
}

/// Says whether it was news.
pub fn take_tally(cx: &OpContext<'_>, journal: &Journal<'_>, scope: &ScopeId, heard: &Heard<'_>) -> Result<bool> {
    let Some((mut ours, theirs)) = meet(cx, journal, scope, heard)? else { return Ok(true) };
    if tally_of(&ours) == heard.digest {
        return Ok(false);
    }
    ours.join(theirs);
    journal.put_insight(&Insight { updated_at: cx.now, ..ours }).map(|()| true)
}

/// Two machines may each have been told a rule before they heard of the other's. The later stands, as on one machine.
pub fn retire_reversed(cx: &OpContext<'_>, journal: &Journal<'_>, scope: &ScopeId) -> Result<()> {
    let known = learning::lessons(cx, journal, scope, |one| one.pattern.insight_type == InsightType::StandingRule)?;
    let is_stated = |rule: &&Lesson| rule.insight.pattern.keys.contains(&key_of_rule(rule.words()));
    let stated: Vec<&Lesson> = known.iter().filter(is_stated).collect();
    for rule in &known {
        let reverses = |later: &&Lesson| {
            later.insight.pattern.tally.last_at > rule.insight.pattern.tally.last_at
                && rules::relation(later.words(), rule.words()) == Relation::Reverses
        };
        if stated.iter().any(reverses) {
            let mut reversed = Insight { updated_at: cx.now, ..rule.insight.clone() };
            reversed.pattern.tally.is_reversed = true;
            reversed.settle(true);
            journal.put_insight(&reversed)?;
        }
    }
    Ok(())
}

/// This machine's insight and the one that was heard. If this machine has none, it stores that one instead.
fn meet(
    cx: &OpContext<'_>,
    journal: &Journal<'_>,
    scope: &ScopeId,
    heard: &Heard<'_>,
) -> Result<Option<(Insight, Insight)>> {
    let Ok(mut theirs) = Insight::deserialize(heard.value) else { return Ok(None) };
    theirs.pattern.owner.clone_from(&cx.identity.user);
    if let Some(key) = key_of_lesson(&theirs.pattern) {
        theirs.id = learning::id_of(cx, scope, key);
    }
    let alike =
        || Ok(journal.insights(Some(scope), None)?.into_iter().find(|ours| are_one(&ours.pattern, &theirs.pattern)));
    match journal.insight(&theirs.id)?.map_or_else(alike, |ours| Result::Ok(Some(ours)))? {
        Some(ours) => Ok(Some((ours, theirs))),
        None => journal.put_insight(&Insight { scope: scope.to_owned(), announced: true, ..theirs }).map(|()| None),
    }
}

fn are_one(ours: &Pattern, theirs: &Pattern) -> bool {
    // A pitfall's other key is its program's, which many have.
    are_alike(ours, theirs) && (ours.insight_type != InsightType::Pitfall || ours.keys.first() == theirs.keys.first())
}

fn key_of_lesson(pattern: &Pattern) -> Option<&String> {
    pattern.keys.first().filter(|_| pattern.insight_type.is_lesson())
}

/// A lesson's id is made from its project's, which differs between machines.
fn name_of(reader: &Reader<'_>, insight: &Insight) -> Result<String> {
    let Some(key) = key_of_lesson(&insight.pattern) else { return Ok(insight.id.clone()) };
    Ok(digest::key(&[reader.remotes_of(&insight.scope)?.first().map_or(&*insight.scope, String::as_str), key]))
}

/// Each machine works out a pattern's numbers for itself, so only what the user has said of it counts.
fn said_of(reader: &Reader<'_>, insight: &Insight) -> Result<Held> {
    let said = json!([insight.is_settled().then_some(insight.status), insight.feedback]);
    Ok(Held {
        key: format!("{INSIGHT} {}", name_of(reader, insight)?),
        scope: insight.scope.clone(),
        value: json!(insight),
        digest: format!("{}{}", u8::from(insight.is_settled()), digest::short(&said.to_string())),
        is_changed: insight.is_settled() || !insight.feedback.is_empty(),
        ..Held::default()
    })
}

/// Equal on two machines once each has joined the other's.
fn tally_of(Insight { pattern, status, .. }: &Insight) -> String {
    let (tally, is_retired) = (&pattern.tally, *status == InsightStatus::Retired);
    digest::short(&json!([tally.last_at, tally.is_reversed, tally.disproofs, pattern.count, is_retired]).to_string())
}
