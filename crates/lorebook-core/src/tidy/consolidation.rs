//! Folding several unimportant memories on one subject into one, without losing a word.

use std::collections::{BTreeMap, BTreeSet};

use super::duplicates::pooled_usage;
use crate::settings::Settings;
use crate::{Kind, Load, Provenance, Record, Timestamp, digest, fading, text};

/// A memory's pairs of tags grow with the square of its tags, so only this many are paired.
const MAX_TAGS: usize = 12;

/// Whether the memory could be consolidated once it is old and unimportant enough.
fn is_candidate(record: &Record) -> bool {
    record.is_live()
        && fading::fades(record)
        && record.tags.len() >= 2
        && record.kind.traits().is_lasting
        && record.provenance.consolidated_from.is_empty()
        // Each of these says something about one text, which the whole could not carry.
        && record.expires_at.is_none()
        && (record.name.is_none() && record.cites.is_empty() && record.models.is_empty() && record.overlays.is_empty())
}

/// Whether it may be consolidated at `now`.
pub fn is_ready(record: &Record, settings: &Settings, now: Timestamp) -> bool {
    is_candidate(record)
        && settings.decay.importance(record, now) < settings.jobs.consolidate_below
        && settings.insights.evidence_until(record).is_none_or(|end| end < now)
}

/// When the memory, left unused, will be ready. `None` if it never will.
pub fn ready_at(record: &Record, settings: &Settings) -> Option<Timestamp> {
    let unimportant_at =
        settings.decay.falls_to(record, settings.jobs.consolidate_below).filter(|_| is_candidate(record))?;
    let last_needed_at = settings.insights.evidence_until(record).unwrap_or(Timestamp::MIN);
    unimportant_at.max(last_needed_at).checked_add(jiff::SignedDuration::from_micros(1)).ok()
}

/// A digest for each pair of the memory's tags. Only memories that share one may be consolidated, so none changes its
/// owner or its readers.
///
/// The tags alone name the subject. Short notes on one subject are often no closer, by cosine, than unrelated ones.
pub fn subjects(record: &Record) -> Vec<String> {
    let tags: Vec<&String> = BTreeSet::from_iter(&record.tags).into_iter().take(MAX_TAGS).collect();
    let pairs =
        tags.iter().enumerate().flat_map(|(rank, first)| tags[rank + 1..].iter().map(move |next| (first, next)));
    let (owner, visibility) = (&record.owner, record.visibility.as_str());
    pairs.map(|(first, second)| digest::key(&[first, second, owner, visibility, &record.block])).collect()
}

/// Disjoint groups of `ready` memories that share a subject, as places in `ready`, oldest first.
pub fn groups(ready: &[Record], settings: &Settings) -> Vec<Vec<usize>> {
    let mut by_age: Vec<usize> = (0..ready.len()).collect();
    by_age.sort_by_key(|&place| (ready[place].at, &ready[place].content));
    let mut sharing = BTreeMap::<_, Vec<usize>>::new();
    for place in by_age {
        subjects(&ready[place]).into_iter().for_each(|subject| sharing.entry(subject).or_default().push(place));
    }
    let mut lists: Vec<Vec<usize>> = sharing.into_values().collect();
    lists.sort_by_key(|list| std::cmp::Reverse(list.len()));

    let (fewest, most) = (settings.jobs.consolidate_min.max(2), settings.jobs.consolidate_max);
    let mut is_taken = vec![false; ready.len()];
    let mut groups = Vec::new();
    for mut list in lists {
        list.retain(|&place| !is_taken[place]);
        let mut rest = &list[..];
        while !rest.is_empty() {
            let mut size = 0;
            let fits = |&&place: &&usize| {
                size += text::chars(&part(&ready[place])) + 2;
                size <= settings.limits.search_chars
            };
            let (group, after) = rest.split_at(rest.iter().take(most).take_while(fits).count().max(1));
            if group.len() >= fewest {
                group.iter().for_each(|&place| is_taken[place] = true);
                groups.push(group.to_vec());
            }
            rest = after;
        }
    }
    groups
}

/// The fact that stands for `parts`, still without an id.
pub fn consolidated(parts: &[&Record], settings: &Settings, now: Timestamp) -> Record {
    let first = parts[0];
    let consolidated_from = parts.iter().map(|part| part.id.to_string()).collect();
    Record {
        scope: first.scope.clone(),
        owner: first.owner.clone(),
        block: first.block.clone(),
        visibility: first.visibility,
        kind: Kind::Fact,
        load: Load::Search,
        content: parts.iter().map(|record| part(record)).collect::<Vec<_>>().join("\n\n"),
        tags: parts.iter().flat_map(|part| part.tags.clone()).collect::<BTreeSet<_>>().into_iter().collect(),
        provenance: Provenance { consolidated_from, ..Provenance::default() },
        at: parts.iter().map(|part| part.at).max().unwrap_or(now),
        version: 1,
        created_at: now,
        updated_at: now,
        usage: pooled_usage(parts, &settings.decay, now),
        ..Record::default()
    }
}

/// `whole` without the text that it took from a memory, which has had these `versions`.
pub fn without_part(whole: &Record, versions: &[Record]) -> Record {
    let mut content = format!("\n\n{}\n\n", whole.content);
    // A whole paragraph is preferred, so that a short part is not cut out of a longer one. An edit may have left none.
    let is_intact = versions.iter().any(|version| content.contains(&format!("\n\n{}\n\n", part(version))));
    let edge = if is_intact { "\n\n" } else { "" };
    for version in versions {
        let copy = format!("{edge}{}{edge}", part(version));
        // Neighbouring copies share an edge, so one pass leaves every other one.
        content = content.replace(&copy, edge).replace(&copy, edge);
    }
    let content = Some(content.trim()).filter(|content| !content.is_empty()).unwrap_or("(erased)");
    Record { content: content.to_owned(), ..whole.clone() }
}

/// A decision that failed must not come to read as a plain fact, nor an error lose its fix.
fn part(record: &Record) -> String {
    let mut text = record.description.as_ref().map(|description| format!("{description}: ")).unwrap_or_default();
    text.push_str(crate::capture::failure_text(record).trim());
    if record.outcome == Some(crate::Outcome::Failed) {
        text.push_str(" (This failed.)");
    }
    if let Some(fix) = record.provenance.fix.as_deref() {
        text.extend(["\nFix: ", fix]);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn notes(count: usize, tags: &[&str]) -> Vec<Record> {
        let tags: Vec<String> = tags.iter().map(|&tag| tag.into()).collect();
        (0..count)
            .map(|n| Record { content: format!("{tags:?} {n:02}"), tags: tags.clone(), ..Record::default() })
            .collect()
    }

    fn sizes(ready: &[Record]) -> Vec<usize> {
        groups(ready, &Settings::default()).iter().map(Vec::len).collect()
    }

    #[test]
    fn groups_have_three_to_ten_members_that_share_two_tags() {
        assert_eq!(sizes(&notes(22, &["db", "ops", "eu"])), [10, 10]);
        assert!(sizes(&[notes(2, &["db", "ops"]), notes(2, &["db", "web"])].concat()).is_empty());
    }

    #[test]
    fn a_shared_note_is_never_folded_into_a_private_one() {
        let mut ready = notes(4, &["db", "ops"]);
        ready[..2].iter_mut().for_each(|note| note.visibility = crate::Visibility::Private);
        assert!(sizes(&ready).is_empty());
    }

    #[test]
    fn an_event_waits_until_no_insight_can_need_it() {
        let decision = Record { kind: Kind::Decision, ..notes(1, &["db", "ops"]).remove(0) };
        let on_day = |day| is_ready(&decision, &Settings::default(), crate::time::days_after(decision.at, day));
        assert!(!on_day(59) && on_day(61));
    }
}
