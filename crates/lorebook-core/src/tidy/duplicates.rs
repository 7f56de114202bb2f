//! What to do about two memories that are close.

use super::{Claim, Difference};
use crate::fading::Decay;
use crate::{Kind, Record, Timestamp, Usage, digest};

/// The cosines from which a pair is treated as each thing.
#[derive(Debug, Clone, Copy)]
pub struct Bars {
    /// Merged, if it says the same.
    pub merge: f32,
    /// Sent to review.
    pub review: f32,
    /// Sent to review if one denies the other or varies one word of it: one word moves a short text a long way.
    pub similar: f32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Finding {
    Merge,
    /// A person should look. With no difference, they say the same but may not be merged unasked.
    Review(Option<Difference>),
    /// They are only similar, but differ in one word: a conflict, unless they are two of a series.
    Variant,
}

/// Whether dedup looks at the memory at all. A repeated event is evidence.
pub fn is_candidate(record: &Record) -> bool {
    record.is_live() && !record.kind.is_event()
}

/// What to do about two memories whose vectors have this `cosine`.
pub fn judge(first: &Record, second: &Record, cosine: f32, bars: Bars) -> Option<Finding> {
    let are_comparable = first.id != second.id
        && first.scope == second.scope
        && first.models == second.models
        && share_readers(first, second);
    if !(are_comparable && is_candidate(first) && is_candidate(second)) {
        return None;
    }
    let (one, other) = (Claim::of(&first.content), Claim::of(&second.content));
    let difference = one.difference(&other);
    if difference.is_none() && cosine >= bars.merge && may_merge(first, second) {
        return Some(Finding::Merge);
    }
    let is_close = cosine >= bars.review || (cosine >= bars.similar && (difference.is_none() || one.denies(&other)));
    let is_variant = cosine >= bars.similar && one.varies_one_word_of(&other);
    let finding = if is_close { Some(Finding::Review(difference)) } else { is_variant.then_some(Finding::Variant) };
    // Scratch will be gone before anyone has looked.
    finding.filter(|_| first.kind != Kind::Scratch && second.kind != Kind::Scratch)
}

pub(crate) fn share_readers(first: &Record, second: &Record) -> bool {
    first.owner == second.owner || [first, second].iter().any(|record| record.visibility == crate::Visibility::Shared)
}

fn may_merge(first: &Record, second: &Record) -> bool {
    first.has_settings_of(second)
        && !first.pinned
        && first.name.is_none()
        && first.expires_at == second.expires_at
        && (&first.owner, &first.overlays, first.outcome) == (&second.owner, &second.overlays, second.outcome)
        // "I am vegetarian" from two people is two facts.
        && first.author == second.author
        && (&first.metadata, &first.provenance) == (&second.metadata, &second.provenance)
}

/// `kept` with the tags, uses and importance that `dropped` would otherwise take with it.
pub fn merged(kept: &Record, dropped: &Record, decay: &Decay, now: Timestamp) -> Record {
    let mut merged = kept.clone();
    merged.tags.extend(dropped.tags.iter().filter(|tag| !kept.tags.contains(tag)).cloned());
    merged.tags.sort();
    merged.usage = pooled_usage(&[kept, dropped], decay, now);
    // It was last said when the later of the two was, which decides its place in the block and against a conflict.
    (merged.at, merged.updated_at) = (kept.at.max(dropped.at), kept.updated_at.max(dropped.updated_at));
    merged
}

/// The top importance and all the uses.
pub(super) fn pooled_usage(records: &[&Record], decay: &Decay, now: Timestamp) -> Usage {
    let start = Usage { importance_at: now, ..Usage::default() };
    records.iter().fold(start, |pooled, record| Usage {
        importance: pooled.importance.max(decay.importance(record, now)),
        uses: pooled.uses.saturating_add(record.usage.uses),
        // Never moved back, as in `Decay::settled`.
        importance_at: pooled.importance_at.max(record.usage.importance_at),
        touched_at: pooled.touched_at.max(record.usage.touched_at),
    })
}

/// The id of a pair as it reads now, so that a decision about it holds until either text changes.
pub fn pair_id(first: &Record, second: &Record) -> String {
    let mut sides = [first, second];
    sides.sort_by_key(|record| &record.id);
    digest::derived_id('r', sides.map(|record| [record.id.as_str(), &record.content]).as_flattened())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Load, Visibility};

    const BARS: Bars = Bars { merge: 0.93, review: 0.88, similar: 0.75 };

    fn note(content: &str) -> Record {
        Record { id: crate::MemoryId::new(content), content: content.into(), ..Record::default() }
    }

    #[test]
    fn only_plain_memories_of_equal_settings_merge() {
        let judged = |change: fn(&mut Record), of_both: bool| {
            let (mut first, mut second) = (note("The port is 80."), note("Our port is 80"));
            change(&mut second);
            if of_both {
                change(&mut first);
            }
            judge(&first, &second, 0.97, BARS)
        };
        let review = Some(Finding::Review(None));
        assert_eq!(judged(|record| record.tags.push("net".into()), false), Some(Finding::Merge));
        assert_eq!(judged(|record| record.pinned = true, true), review);
        assert_eq!(judged(|record| record.name = Some("port".into()), true), review);
        assert_eq!(judged(|record| record.load = Load::Always, false), review);
        assert_eq!(judged(|record| record.author = Some("ops".into()), false), review);
        assert_eq!(judged(|record| record.kind = Kind::Decision, true), None);
        assert_eq!(judged(|record| record.scope = crate::ScopeId::new("other"), false), None);
    }

    #[test]
    fn two_users_private_memories_never_meet() {
        let private = |owner: &str| Record {
            id: crate::MemoryId::new(owner),
            owner: owner.into(),
            visibility: Visibility::Private,
            ..note("Use tabs")
        };
        assert_eq!(judge(&private("a"), &private("b"), 1.0, BARS), None);
    }

    #[test]
    fn a_denial_goes_to_review_from_further_away() {
        let tabs = note("Use tabs");
        assert_eq!(judge(&tabs, &note("Don't use tabs"), 0.8, BARS), Some(Finding::Review(Some(Difference::Negation))));
        assert_eq!(judge(&tabs, &note("Use tabs in Go"), 0.8, BARS), None);
    }
}
