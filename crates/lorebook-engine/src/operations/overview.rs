//! Counts and curves, for looking at a store rather than reading from it.

use lorebook_api::{CountMemories, Fading, GetFading, ImportanceAt, MemoryCounts, Result, State, build};
use lorebook_core::fading::fades;

use crate::op_context::OpContext;
use crate::scope::{self, Reach};

const CURVE_STEPS: i32 = 96;

pub fn count_memories(cx: &OpContext<'_>, request: CountMemories) -> Result<MemoryCounts> {
    let reader = cx.read()?;
    let scope = scope::for_read(cx, &reader, request.scope.as_deref(), None)?.scope;
    let scopes = if request.state == State::Live { scope.chain() } else { vec![&scope.id] };
    let mut counts = MemoryCounts::default();
    for counted in scopes {
        let groups = reader.groups(counted, request.state)?;
        let overrides = scope::overrides(cx, &reader, &scope, groups.iter().map(|(sample, _)| sample))?;
        for (sample, count) in groups.into_iter().filter(|(sample, _)| overrides.hider_of(sample).is_none()) {
            counts.total += count;
            counts.inherited += if *counted == scope.id { 0 } else { count };
            *counts.loads.entry(sample.load).or_default() += count;
            *counts.kinds.entry(sample.kind).or_default() += count;
            *counts.blocks.entry(sample.block).or_default() += count;
        }
    }
    Ok(counts)
}

pub fn fading(cx: &OpContext<'_>, request: GetFading) -> Result<Fading> {
    let reader = cx.read()?;
    let scope = scope::for_read(cx, &reader, request.scope.as_deref(), None)?.scope;
    let record = scope::find_memory(cx, &reader, &scope, &request.reference, Reach::Inherited)?;
    if !fades(&record) {
        return Ok(build!(Fading { expires_at: cx.settings.retention.expiry(&record) }));
    }
    let decay = &cx.settings.decay;
    let (start, fades_at) = (record.usage.importance_at, decay.falls_to(&record, decay.faded_below));
    let step = fades_at.unwrap_or(start).max(cx.now).duration_since(start) / CURVE_STEPS;
    let times = (0..=CURVE_STEPS).filter_map(|number| start.checked_add(step * number).ok());
    Ok(build!(Fading {
        curve: times.map(|at| build!(ImportanceAt { at, importance: decay.importance(&record, at) })).collect(),
        half_life_hours: Some(decay.half_life(record.kind, record.usage.uses)),
        fades_at,
    }))
}
