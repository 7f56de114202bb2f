//! An opening block in which facts on one subject are dated, the newer first, and the older is not left alone.

use lorebook_api::{Budget, Load, Result, Section};
use lorebook_core::context::{Audience, Item, Plan};
use lorebook_core::facts::FactLink;
use lorebook_core::{MemoryId, Record};
use lorebook_store::Reader;

use super::links;
use crate::op_context::OpContext;
use crate::scope;
use crate::view::Viewer;

/// The `search` memories that older facts bring along get one part in so many of the block, at most.
const SHARES: usize = 5;

/// The plan for `records`. It is made twice if any that have room are linked, so that no other's links are read.
pub fn plan(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    viewer: &Viewer<'_>,
    records: &[Record],
    budget: Budget,
) -> Result<Plan> {
    let (overrides, audience) = (scope::overrides(cx, reader, viewer.scope, records)?, viewer.audience());
    let plan_for = |audience: &Audience<'_>, budget| {
        Plan::new(records, &overrides, audience, &viewer.frame(), budget, cx.settings, cx.now)
    };
    let plain = plan_for(&audience, budget);
    let section_of =
        |id: &MemoryId| plain.included.iter().find(|item| item.info.id == *id).map(|item| item.info.section);
    let placed: Vec<&Record> = records.iter().filter(|record| section_of(&record.id).is_some()).collect();
    let links = links::for_audience(cx, reader, &viewer.scope.chain(), &audience, &placed)?;
    if links.is_empty() {
        return Ok(plain);
    }

    let audience = Audience { links: &links, ..audience };
    let mut brought = Vec::<Item>::new();
    for FactLink { older, newer, .. } in links.iter().filter(|link| link.is_firm() && link.newer.load == Load::Search) {
        let is_needed = section_of(older).is_some_and(|section| section != Section::Index)
            && records.iter().all(|record| record.id != newer.id)
            && brought.iter().all(|item| item.info.id != newer.id);
        if is_needed && !scope::is_overridden(cx, reader, viewer.scope, newer)? {
            brought.push(Item::recalled(newer, &audience.content_of(newer), &audience));
        }
    }
    let (brought, _, taken) = Plan::share_out(brought, budget.limit / SHARES, budget);
    let mut plan = plan_for(&audience, Budget::new(budget.limit - taken, budget.unit));
    plan.included.splice(..0, brought);
    Ok(plan)
}
