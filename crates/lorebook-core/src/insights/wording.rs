//! An insight in words, made from its evidence as that reads now.

use super::{InsightType, Pattern};
use crate::learning::lesson;
use crate::text::{clip, one_line};
use crate::{Kind, Record, failures, secrets};

const TITLE_CHARS: usize = 120;
const QUOTE_CHARS: usize = 400;
const SAMPLES: usize = 3;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Wording {
    /// What it is about, in one line.
    pub title: String,
    /// One line that an agent can follow. It holds no counts, which would go stale once it is applied.
    pub instruction: String,
    /// The newest fix that was seen, for an error.
    pub fix: Option<String>,
    /// A few different pieces of its evidence.
    pub samples: Vec<String>,
}

/// Words `pattern` from its `evidence`, newest first. `None` if there is none left.
pub fn wording(pattern: &Pattern, evidence: &[Record]) -> Option<Wording> {
    let (leading, instruction) = match pattern.insight_type {
        InsightType::Pitfall | InsightType::StandingRule => {
            evidence.iter().find_map(|case| Some((case, line(&lesson::line_of(pattern, case)?))))?
        }
        InsightType::RecurringError => {
            let error = evidence.iter().find(|error| error.provenance.fix.is_some()).or(evidence.first())?;
            (error, about_error(error))
        }
        InsightType::DecisionPattern => {
            let mostly_failed = pattern.success_rate.is_some_and(|rate| rate < 0.5);
            let advice =
                if mostly_failed { "Avoid this approach, which mostly failed" } else { "Keep to this decision" };
            (evidence.first()?, format!("{advice}: {}", quote(evidence.first()?)))
        }
        InsightType::CorrectionPattern => match evidence.iter().find(|event| event.kind == Kind::Correction) {
            Some(correction) => (correction, format!("Heed this repeated correction: {}", quote(correction))),
            None => (evidence.first()?, format!("Avoid this, which failed before: {}", quote(evidence.first()?))),
        },
        InsightType::HighValueMemory => (evidence.first()?, about_memory(evidence.first()?)),
    };
    let mut samples = Vec::new();
    for sample in evidence.iter().map(quote) {
        if !samples.contains(&sample) {
            samples.push(sample);
        }
        if samples.len() == SAMPLES {
            break;
        }
    }
    let about = if pattern.insight_type.is_lesson() { instruction.clone() } else { quote(leading) };
    let title = clip(&about, TITLE_CHARS).into_owned();
    Some(Wording { title, instruction, fix: leading.provenance.fix.as_deref().map(line), samples })
}

fn about_error(error: &Record) -> String {
    let command = error.provenance.command.as_deref().map(|command| format!("`{}`", clip(&line(command), TITLE_CHARS)));
    let (what, message) = (command.as_deref().unwrap_or("something"), quote(error));
    match error.provenance.fix.as_deref() {
        Some(fix) => format!("If {what} fails with \"{message}\", repeat what fixed it before: {}", line(fix)),
        None => format!("If {what} fails with \"{message}\", fix the cause rather than retry: it keeps coming back."),
    }
}

fn about_memory(memory: &Record) -> String {
    match &memory.description {
        _ if memory.kind == Kind::Error => about_error(memory),
        _ if memory.content.chars().nth(QUOTE_CHARS).is_none() => quote(memory),
        Some(description) => format!("{}: read `lorebook show {}`.", line(description), memory.label()),
        None => format!("{} (the rest: `lorebook show {}`)", quote(memory), memory.label()),
    }
}

fn quote(record: &Record) -> String {
    let telling = super::patterns::gist_of(record, failures::headline).unwrap_or_default();
    line(if telling.is_empty() { &record.content } else { &telling })
}

/// An instruction may be committed to a repository, so even a secret that was allowed into the store is masked.
fn line(text: &str) -> String {
    one_line(&clip(&secrets::mask(text).0, QUOTE_CHARS))
}
