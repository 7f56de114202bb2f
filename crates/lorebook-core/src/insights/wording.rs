//! An insight in words, made from its evidence as that reads now.

use super::{InsightType, Pattern};
use crate::text::{clip, one_line};
use crate::{Kind, Record, capture, corrections, failures, secrets};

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
        InsightType::RecurringError => {
            let error = evidence.iter().find(|error| failures::fix_of(error).is_some()).or(evidence.first())?;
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
    let title = clip(&quote(leading), TITLE_CHARS).into_owned();
    Some(Wording { title, instruction, fix: failures::fix_of(leading).map(line), samples })
}

fn about_error(error: &Record) -> String {
    let command = failures::command_of(error).map(|command| format!("`{}`", clip(&line(command), TITLE_CHARS)));
    let (what, message) = (command.as_deref().unwrap_or("something"), quote(error));
    match failures::fix_of(error) {
        Some(fix) => format!("If {what} fails with \"{message}\", try what fixed it before: {}", steps(fix)),
        None => format!("If {what} fails with \"{message}\", fix the cause rather than retry: it keeps coming back."),
    }
}

/// A captured fix tells what was done, and an instruction what to do.
fn steps(fix: &str) -> String {
    let to_do = |step: &str| {
        let mut verbs = [("ran `", "run `"), ("edited ", "edit ")].into_iter();
        verbs.find_map(|(done, verb)| Some([verb, step.strip_prefix(done)?].concat())).unwrap_or(step.to_owned())
    };
    line(fix).split("; ").map(to_do).collect::<Vec<_>>().join("; ")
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
    let telling = match record.kind {
        Kind::Error => failures::headline(capture::failure_output(record)),
        Kind::Correction => corrections::lesson(&record.content).to_owned(),
        _ => String::new(),
    };
    line(if telling.is_empty() { &record.content } else { &telling })
}

/// An instruction may be committed to a repository, so even a secret that was allowed into the store is masked.
fn line(text: &str) -> String {
    one_line(&clip(&secrets::mask(text).0, QUOTE_CHARS))
}
