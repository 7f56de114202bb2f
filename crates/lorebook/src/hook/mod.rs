//! One run of `lorebook hook`: ask what is due, print it, then commit the delivery and the capture.
//!
//! Asking and committing run under the [`Deadline`]. What could not be written in time goes to the [`Spool`].

mod admission;
mod cited;
mod clean;
mod deadline;
mod lock;
pub mod log;
pub mod spool;
mod steps;
mod timers;
mod writes;

use std::io::Write;
use std::time::Duration;

use lorebook_api::{Code, Error, HookAnswer, Result};
use lorebook_core::context::Trigger;
use lorebook_core::settings::Settings;
use lorebook_engine::{Latency, config};
use lorebook_hosts::Host;
use lorebook_hosts::hook::HookInput;
use lorebook_hosts::install::{Integration, Registration};

use crate::app::App;
use crate::background;
use crate::wiring::user_dirs;
use admission::Admission;
use deadline::Deadline;
use lock::ConversationLock;
use log::Log;
use spool::Spool;
use steps::Steps;
use writes::HookWrite;

/// The share of the deadline that the embedding model gets, before keywords alone are tried as well.
const MODEL_SHARE: f32 = 0.5;
/// The share that may go on waiting for a host to write down how a command ended.
const HOST_SHARE: f32 = 0.2;
/// The share that may go on waiting for another hook of the same conversation.
const LOCK_SHARE: f32 = 0.3;

/// Runs the hook that is registered with `host`. Nothing that goes wrong leaves this function.
pub fn run(host: Host, is_plugins: bool, app: &App) {
    let settings = config::load(&app.options);
    let milliseconds = settings.as_ref().unwrap_or(&Settings::default()).hook.deadline_ms;
    let allowed = Duration::from_millis(milliseconds as u64);
    let deadline = Deadline::after(allowed);
    let input = deadline.run(move || steps::read_input(host, allowed.mul_f32(HOST_SHARE)));

    // The host may run its own hook as well as the one that it borrows, or a plugin's.
    let is_borrowed = |input: &HookInput| {
        (is_plugins || input.host != host)
            && user_dirs().is_ok_and(|dirs| Registration::exists(input.host, Integration::Hooks, &dirs))
    };
    if input.as_ref().is_ok_and(is_borrowed) {
        return;
    }
    let mut log = Log::open(&app.options, input.as_ref().map_or(host, |input| input.host), app.clock.now());
    let outcome = input.and_then(|mut input| {
        log.note_input(&mut input, settings.as_ref().is_ok_and(|settings| settings.context.model.is_none()));
        let mut destination = app.destination()?;
        destination.options = destination.options.with_latency(Latency::Low).mid_turn(!steps::is_a_lull(&input));
        let (project, clock) = (app.flags.project.clone(), app.clock);
        match settings {
            Ok(settings) => {
                let silence = input.answer("", "");
                match deadline.run(move || admission::admit(input, destination, settings, project, clock))? {
                    Admission::Off => print(silence),
                    Admission::On(steps, unmigrated) => {
                        unmigrated.into_iter().for_each(|error| log.note_failure(error));
                        Hook { steps: *steps, deadline, log: &mut log }.run()
                    }
                }
            }
            Err(error) => {
                log.note_failure(error);
                print(input.answer("", &log.take_notice(&input).unwrap_or_default()))
            }
        }
    });
    if let Err(error) = outcome {
        log.note_failure(error);
    }
    log.save();
}

/// Records a failure of a hook that could not even be started, such as one with an unknown flag.
pub fn report_misuse(host: Host, app: &App, error: Error) {
    let mut log = Log::open(&app.options, host, app.clock.now());
    log.note_failure(error);
    log.save();
}

struct Hook<'a> {
    steps: Steps,
    deadline: Deadline,
    log: &'a mut Log,
}

impl Hook<'_> {
    fn run(self) -> Result<()> {
        let steps = &self.steps;
        let (trigger, captures) = (steps.trigger(), steps.captures());
        if trigger.is_none() && captures.is_empty() && !steps.input.precedes_compaction() {
            return print(steps.input.answer("", ""));
        }
        let wait = self.deadline.left_of(LOCK_SHARE);
        let _lock =
            trigger.as_ref().map(|_| ConversationLock::take(&steps.destination.options, &steps.conversation(), wait));
        // Whichever answers goes on to do the writing, so a slow model holds up neither.
        let on_keywords = steps.without_model().task(Steps::begin);
        let (opened, answer) = match self.deadline.run_either(steps.task(Steps::begin), MODEL_SHARE, on_keywords) {
            Ok((opened, answer)) => (Ok(opened), answer),
            Err(error) => (Err(error.clone()), if trigger.is_some() { Err(error) } else { Ok(HookAnswer::default()) }),
        };

        // A failure after a compaction must not leave the session thinking that it still has its block.
        let has_lost_block =
            answer.is_err() && trigger == Some(Trigger::Compacted) || steps.input.precedes_compaction();
        let restart = has_lost_block.then(|| HookWrite::Restart(steps.conversation()));
        let spool = Spool::of(&steps.destination);
        let failure = spool.check_room().err().or(answer.as_ref().err().cloned());
        failure.into_iter().for_each(|error| self.log.note_failure(error));
        let answer = answer.unwrap_or_default();
        let notices: Vec<_> = self.log.take_notice(&steps.input).into_iter().chain(answer.notices).collect();

        // Printed first and recorded after: better a block twice than never.
        let printed = print(steps.input.answer(&answer.context.text, &notices.join("\n")));
        let delivered = answer.pending.filter(|_| printed.is_ok()).map(Box::new).map(HookWrite::Acknowledge);
        let writes: Vec<_> = restart.into_iter().chain(delivered).chain(captures).collect();
        let stored = opened.and_then(|opened| {
            let writes = writes.clone();
            self.deadline.run(steps.task(move |steps| steps.commit(opened, writes)))
        });
        if spool.asks_for_help() {
            background::start_child(&steps.destination);
        }
        if let Err(error) = stored {
            // Some of the writes may be done already. Doing one twice changes nothing.
            spool.add(&writes)?;
            // A write that is only late is no failure: it has been kept.
            if error.code != Code::StoreBusy && !self.deadline.has_passed() {
                return Err(error);
            }
        }
        printed
    }
}

fn print(answer: Option<String>) -> Result<()> {
    let Some(answer) = answer else { return Ok(()) };
    let mut stdout = std::io::stdout().lock();
    writeln!(stdout, "{answer}").and_then(|()| stdout.flush()).map_err(|cause| {
        Error::new(
            Code::FileError,
            format!("The host did not read the hook's answer: {cause}."),
            "It is sent again next time.",
        )
    })
}
