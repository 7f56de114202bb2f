//! What a user or an author should know about a view.

use lorebook_api::{Load, Omitted, Reason, Result, Section};
use lorebook_core::text::{self, count_of, grouped};
use lorebook_core::{Record, model, time};
use lorebook_store::Reader;

use super::{View, for_new_session};
use crate::op_context::OpContext;
use crate::scope::Scope;

/// What a change did to the opening block, for its author.
#[derive(Default)]
pub struct Advice {
    pub displaced: Vec<Omitted>,
    pub warnings: Vec<String>,
}

/// The view to compare with once `written` is stored, unless that cannot affect the opening block.
pub fn before_write(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    scope: &Scope,
    written: &[&Record],
) -> Result<Option<View>> {
    let matters = |record: &&Record| {
        record.load != Load::Search || record.name.is_some() || record.block != lorebook_core::record::GENERAL
    };
    written.iter().any(matters).then(|| for_new_session(cx, reader, scope)).transpose()
}

pub fn advise(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    scope: &Scope,
    before: Option<View>,
    written: &[&Record],
) -> Result<Advice> {
    let Some(before) = before else { return Ok(Advice::default()) };
    let after = for_new_session(cx, reader, scope)?;
    let newly = |applies: fn(Reason) -> bool| {
        let was = |id: &str| before.plan.omitted.iter().any(|omitted| omitted.id == id && applies(omitted.reason));
        after
            .plan
            .omitted
            .iter()
            .filter(|omitted| applies(omitted.reason) && !was(&omitted.id))
            .cloned()
            .collect::<Vec<_>>()
    };
    let mut warnings = Vec::new();
    for hidden in newly(|reason| reason == Reason::Overridden) {
        warnings.push(format!("It overrides the global memory {} in {}.", hidden.label(), scope.name));
    }
    let tiers = Load::ALL.iter().copied().filter(|&load| written.iter().any(|record| record.load == load));
    warnings.extend(tiers.flat_map(|load| crowding(cx, scope, &after, load)));
    for note in written.iter().filter(|record| !record.models.is_empty()) {
        let overlaps = |a: &String| note.models.iter().any(|b| a == b || model::matches(a, b) || model::matches(b, a));
        let stack =
            after.records.iter().filter(|record| record.load == Load::Always && record.models.iter().any(overlaps));
        warnings.extend(note_warnings(cx, stack.map(|record| (record.label(), text::chars(&record.content)))));
    }
    let mut displaced = newly(Reason::is_lack_of_room);
    // Its author must hear of it even if it was left out before, as a repeat may have been.
    let is_written = |omitted: &&Omitted| written.iter().any(|record| omitted.id == record.id);
    let still_out = after.plan.omitted.iter().filter(|omitted| omitted.reason.is_lack_of_room()).filter(is_written);
    displaced.extend(still_out.filter(|omitted| !displaced.contains(omitted)).cloned().collect::<Vec<_>>());
    warnings.extend(after.cap_notice().filter(|_| !displaced.is_empty()));
    Ok(Advice { displaced, warnings })
}

/// What a user should know about a view: notes that are too large, and memories that are about to expire.
pub fn notices(cx: &OpContext<'_>, view: &View) -> Vec<String> {
    let notes = view.plan.included.iter().map(|item| &item.info).filter(|info| info.section == Section::Note);
    let mut notices = note_warnings(cx, notes.map(|note| (note.label(), note.chars)));
    let retention = &cx.settings.retention;
    let expiring: Vec<&Record> = view.records.iter().filter(|record| retention.is_expiring(record, cx.now)).collect();
    if let Some(first) = expiring.iter().filter_map(|record| retention.expiry(record)).min() {
        let labels = expiring.iter().take(5).map(|record| record.label()).collect::<Vec<_>>().join(", ");
        let (count, date) = (count_of(expiring.len(), "memory", "memories"), time::date(first));
        notices.push(format!("{count} will expire from {date} ({labels}). `lorebook confirm REF...` keeps them."));
    }
    // With no block, there is no footer to count them.
    let expired = view.plan.omitted.iter().filter(|omitted| omitted.reason == Reason::Expired).count();
    if expired > 0 && view.plan.included.is_empty() {
        let count = count_of(expired, "memory has", "memories have");
        notices.push(format!("Nothing is sent, as {count} expired. `lorebook review` offers each to confirm."));
    }
    notices
}

/// Advice to consolidate, once a tier nears its cap or the index grows costly.
pub fn crowding(cx: &OpContext<'_>, scope: &Scope, view: &View, load: Load) -> Vec<String> {
    let limits = &cx.settings.limits;
    let mut advice = Vec::new();
    let count = view
        .records
        .iter()
        .filter(|record| record.scope == scope.id && record.load == load && !cx.is_expired(record))
        .count();
    if let Some(limit) = limits.count(load).filter(|&limit| count as f64 >= limit as f64 * limits.advise_share) {
        advice
            .push(format!("The `{load}` tier holds {count} of {limit} memories. Consolidate some before it is full."));
    }
    let tokens = text::estimated_tokens(view.plan.chars_wanted(Section::Index));
    if load == Load::Index && tokens > limits.index_tokens {
        advice.push(format!("The index is about {} tokens. Consolidate some of its memories.", grouped(tokens)));
    }
    advice
}

fn note_warnings<'n>(cx: &OpContext<'_>, notes: impl Iterator<Item = (&'n str, usize)>) -> Vec<String> {
    let limits = &cx.settings.limits;
    let mut warnings = Vec::new();
    let mut total = 0;
    for (label, chars) in notes {
        total += chars;
        if chars > limits.note_chars {
            let (chars, limit) = (grouped(chars), grouped(limits.note_chars));
            warnings.push(format!(
                "The model note {label} has {chars} characters; over {limit}, a note is better shortened."
            ));
        }
    }
    if total > limits.notes_chars {
        let (total, limit) = (grouped(total), grouped(limits.notes_chars));
        warnings.push(format!(
            "The model's notes have {total} characters together; over {limit}, they are better shortened."
        ));
    }
    warnings
}
