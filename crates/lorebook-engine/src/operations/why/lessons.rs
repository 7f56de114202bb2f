//! Why a pitfall or a standing rule does or does not reach the model.

use lorebook_api::{Code, Error, Explanation, InsightStatus, Result, Standing, build};
use lorebook_core::context::{Item, Seen, handle_of};
use lorebook_core::insights::Insight;
use lorebook_core::time;
use lorebook_store::Reader;

use super::fixes::command_in;
use crate::op_context::OpContext;
use crate::scope::Situation;
use crate::{present, view};

/// The explanation's memory is the lesson's leading evidence.
pub fn explain(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    situation: &Situation,
    insight: Insight,
) -> Result<Explanation> {
    let gone = || {
        Error::new(
            Code::InsightNotFound,
            "Its evidence has been erased, so it is not sent.",
            "See `lorebook insights`.",
        )
    };
    let evidence =
        insight.pattern.evidence.first().map(|id| reader.memory(id)).transpose()?.flatten().ok_or_else(gone)?;
    let session = situation.session.clone().map_or_else(|| view::next_session(cx, reader, &situation.scope), Ok)?;
    let plan = view::load(cx, reader, &view::viewer(cx, &situation.scope, &session, &[]))?.plan;
    let (tally, is_among) =
        (&insight.pattern.tally, |items: &[Item]| items.iter().any(|item| item.info.id == insight.id));
    let (standing, reason) = match insight.status {
        _ if is_among(&plan.included) => (Standing::InBlock, "It is in the opening block."),
        _ if is_among(&plan.reserve) => {
            (Standing::OnRecall, "Others matter more, so it is sent when its subject comes up.")
        }
        InsightStatus::Dismissed => (Standing::Omitted, "It has been dismissed."),
        InsightStatus::Applied => {
            (Standing::Omitted, "It was applied, and so is left to an instruction file or a memory.")
        }
        InsightStatus::Retired if tally.is_reversed => (Standing::Omitted, "A later rule reversed it."),
        InsightStatus::Retired if tally.disproofs > 0 => {
            (Standing::Omitted, "The old form has kept working without the remedy.")
        }
        InsightStatus::Retired => {
            (Standing::Omitted, "It may have been chance, and must come up in another session too.")
        }
        _ => (
            Standing::Omitted,
            "It has expired, is muted or another machine's, or an instruction or a memory says it, even one that has since been forgotten or replaced.",
        ),
    };
    let fix =
        insight.is_settled().then(|| command_in(reader, &insight.scope, &format!("insights restore {}", insight.id)));
    let has_it = Seen::replay(&reader.deliveries(&session.id, session.epoch)?).has_text_of(&insight.id);
    let source = evidence.session.as_deref().map(|id| format!(" in the session {}", handle_of(id))).unwrap_or_default();
    Ok(build!(Explanation {
        explanation: format!("{reason} It was learnt on {}{source}.", time::date(evidence.at)),
        delivered: if situation.session.is_some() { has_it } else { standing == Standing::InBlock },
        standing,
        fix: fix.transpose()?,
        memory: present::memory(cx, reader, evidence, &[])?,
    }))
}
