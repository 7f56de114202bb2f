//! The distil job, which has a language model read idle sessions. The rules are in `lorebook_core::distil`.
//!
//! An answer's memories and its sessions' progress are one transaction, so a failure loses nothing and doubles nothing.

mod asking;
mod queue;
mod storing;

use lorebook_api::{Code, Error, Result, Tally};
use lorebook_core::ScopeId;
use lorebook_core::distil::{Answer, DistilSettings, Request};
use lorebook_core::text::{count_of, grouped};
use lorebook_models::{Failure, LanguageModel};
use lorebook_store::Reader;

use super::{Run, Step, Stop};
use crate::config;
use crate::op_context::OpContext;
use queue::Queue;

/// After this many answers of no use, the fault is more likely the model's than the sessions'.
const MOST_UNUSABLE: usize = 3;

/// Whether an idle session is waiting. It is cheap enough for a hook.
pub fn has_work(cx: &OpContext<'_>, reader: &Reader<'_>) -> Result<bool> {
    Ok(!queue::waiting(cx, reader, &cx.settings.distil, None, 1)?.is_empty())
}

impl Run<'_> {
    pub(super) fn distil(&mut self) -> Step {
        let cx = self.cx;
        let Some(settings) = settings_now(cx)? else { return Ok(()) };
        let model = cx.options.language_model(&settings)?;
        let (mut unusable, mut withheld) = (Vec::new(), 0);
        'scopes: for mut queue in Queue::all(self, &settings)? {
            loop {
                self.checkpoint()?;
                if settings_now(cx)?.as_ref() != Some(&settings) {
                    break 'scopes;
                }
                let (passed_over, request) = queue.next(cx)?;
                if !self.lease.is_dry_run() {
                    storing::pass_over(cx, &queue.scope, &passed_over)?;
                }
                self.count(Tally::Skipped, passed_over.iter().filter(|extract| extract.is_last).count());
                let Some(request) = request else { if queue.is_empty() { break } else { continue } };
                match self.distil_one(&model, &settings, &queue.scope, &request)? {
                    Outcome::Done => {}
                    Outcome::OverCap => break 'scopes,
                    Outcome::Unusable(error) => {
                        queue.give_up(&request);
                        unusable.push(error);
                    }
                }
                if unusable.len() == MOST_UNUSABLE {
                    break 'scopes;
                }
            }
            withheld += queue.withheld;
        }
        if withheld > 0 {
            let sessions = count_of(withheld, "session was", "sessions were");
            self.report.note.get_or_insert(format!("{sessions} not sent, because Lorebook or capture is off there."));
        }
        unusable.pop().map_or(Ok(()), |error| Err(Stop::Failed(error)))
    }

    fn distil_one(
        &mut self,
        model: &LanguageModel,
        settings: &DistilSettings,
        scope: &ScopeId,
        request: &Request,
    ) -> Step<Outcome> {
        let sessions = request.extracts.iter().filter(|extract| extract.is_last).count();
        if self.lease.is_dry_run() {
            self.count(Tally::Read, sessions);
            self.count(Tally::Tokens, asking::estimate(request, ""));
            return Ok(Outcome::Done);
        }
        let Some(reply) = self.ask(model, settings, request)? else {
            let cap = grouped(settings.daily_tokens);
            self.report.note =
                Some(format!("Another request could pass the {cap} tokens of distil.daily_tokens, so the rest waits."));
            return Ok(Outcome::OverCap);
        };
        let malformed = || {
            let message = format!("{} did not answer with the JSON that it was asked for.", model.name);
            Failure::Unusable(Error::new(Code::ModelUnavailable, message, "If it goes on, choose a stronger model."))
        };
        match reply.and_then(|text| Answer::read(request, &text).ok_or_else(malformed)) {
            Ok(answer) => {
                let done = storing::store(self.cx, &model.name, settings, scope, request, answer)?;
                self.count(Tally::Read, sessions);
                self.report_on(done);
                Ok(Outcome::Done)
            }
            Err(Failure::Unusable(error)) => {
                storing::note_failure(self.cx, scope, &request.extracts)?;
                Ok(Outcome::Unusable(error))
            }
            Err(Failure::TimedOut(error)) => {
                storing::note_failure(self.cx, scope, &request.extracts)?;
                Err(error.into())
            }
            Err(Failure::Unavailable(error)) => Err(error.into()),
        }
    }
}

enum Outcome {
    Done,
    OverCap,
    Unusable(Error),
}

/// Read afresh, so that a process that has run for days stops sending as soon as the user turns it off.
fn settings_now(cx: &OpContext<'_>) -> Result<Option<DistilSettings>> {
    let settings = config::load(cx.options)?;
    Ok(Some(settings.distil).filter(|distil| distil.is_on() && settings.capture.enabled))
}
