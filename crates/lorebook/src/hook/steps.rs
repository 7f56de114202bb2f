//! The steps of a hook that may block, each of which runs under its deadline.

use std::io::Read;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lorebook_api::{Api, Code, Error, Happening, HookAnswer, HookBegin, Result, SessionEvent, Surface, build};
use lorebook_core::capture::Origin;
use lorebook_core::context::Trigger;
use lorebook_core::outline::Outline;
use lorebook_core::settings::Settings;
use lorebook_engine::Clock;
use lorebook_hosts::Host;
use lorebook_hosts::hook::HookInput;
use lorebook_workspace::policy::Location;
use lorebook_workspace::{branch_at, checkout_at, instructions_at, machine, open_branches};

use super::cited;
use super::deadline::Task;
use super::spool::Spool;
use super::writes::{self, HookWrite};
use crate::background;
use crate::destination::Destination;
use crate::sharing::Checkout;

const LARGEST_INPUT: usize = 64 << 20;
/// How long a hook works on what earlier ones spooled.
const DRAINING: Duration = Duration::from_millis(150);

pub fn read_input(host: Host, wait: Duration) -> Result<HookInput> {
    let mut stdin = std::io::stdin().lock();
    let (mut input, mut chunk, mut outline) = (Vec::new(), vec![0; 64 << 10], Outline::default());
    // A host may leave stdin open, so the end of the JSON counts as the end of the input.
    while !outline.is_closed() {
        let count = stdin.read(&mut chunk).map_err(|cause| Error::file("read", "standard input".as_ref(), cause))?;
        if count == 0 {
            break;
        }
        input.extend_from_slice(&chunk[..count]);
        outline.feed(&chunk[..count]);
        if input.len() > LARGEST_INPUT {
            let hint = "Only this event was left out. Give the agent a long text as a file.";
            return Err(Error::new(Code::RequestTooLarge, "The hook's input is over 64 MiB.", hint));
        }
    }
    HookInput::read(host, &input, wait)
}

#[derive(Clone)]
pub struct Steps {
    pub input: HookInput,
    pub destination: Destination,
    pub settings: Settings,
    /// The project that the command line names.
    pub project: Option<String>,
    pub clock: Clock,
    pub location: Location,
    pub may_capture: bool,
}

pub struct Opened {
    api: Arc<dyn Api>,
    /// Whether the spool is empty. If not, this hook's writes must queue behind it.
    is_caught_up: bool,
}

impl Steps {
    pub fn task<T, F: FnOnce(&Self) -> Result<T> + Send + 'static>(&self, step: F) -> impl Task<T> + use<T, F> {
        let steps = self.clone();
        move || step(&steps)
    }

    pub fn without_model(&self) -> Self {
        let mut steps = self.clone();
        steps.destination.options = steps.destination.options.without_model();
        steps
    }

    /// Opens the store and asks what is due. If only the asking fails, the store is still there to write to.
    pub fn begin(&self) -> Result<(Opened, Result<HookAnswer>)> {
        // Only a hook that may deliver looks at the repository's files.
        let folder = self.input.folder.as_deref().filter(|_| self.trigger().is_some());
        let checkout = folder.and_then(|folder| Checkout::in_use(&self.destination, folder));
        let api = match checkout.clone() {
            Some(checkout) => checkout.connect(Surface::Hook, self.clock)?,
            None => self.destination.connect(Surface::Hook, self.clock)?,
        };
        let is_caught_up = Spool::of(&self.destination).drain(&*api, Some(Instant::now() + DRAINING));
        let mut answer = self.trigger().map_or_else(|| Ok(HookAnswer::default()), |trigger| self.ask(&*api, trigger));
        if let (Ok(answer), Some(checkout)) = (&mut answer, checkout.filter(|_| self.input.shows_notices())) {
            answer.notices.extend(checkout.take_notices().iter().map(|notice| format!("Lorebook: {notice}")));
        }
        Ok((Opened { api, is_caught_up }, answer))
    }

    /// Why to ask what is due, if there is a reason. A step by itself brings nothing new.
    pub fn trigger(&self) -> Option<Trigger> {
        self.input.trigger().filter(|trigger| *trigger != Trigger::Step)
    }

    /// A subagent has a conversation of its own.
    pub fn conversation(&self) -> String {
        let session = &self.input.session;
        self.input.subagent.as_ref().map_or_else(|| session.clone(), |subagent| format!("{session}/{subagent}"))
    }

    fn ask(&self, api: &dyn Api, trigger: Trigger) -> Result<HookAnswer> {
        let Self { input, destination, .. } = self;
        let may_offer_link = trigger == Trigger::Start && input.shows_notices();
        let request = build!(HookBegin {
            site: writes::site(self.project.clone(), input.folder.as_deref(), input.session.clone()),
            session: self.conversation(),
            instructions: input.folder.as_deref().filter(|_| trigger.starts_conversation()).map(instructions_at),
            open_branches: input
                .folder
                .as_deref()
                .filter(|_| trigger.starts_conversation() && input.subagent.is_none())
                .and_then(open_branches),
            lacks_file_hooks: !input.host.reports_reads(),
            origin: self.origin(),
            trigger,
            model: input.model.clone(),
            cap: Some(input.cap()),
            subagent: input.subagent.is_some(),
            reopen_every: u32::try_from(self.settings.hook.reopen_turns).ok().filter(|_| !input.signals_compaction()),
            shows_notices: input.shows_notices(),
            uncommitted: Spool::of(destination).uncommitted(&self.conversation()),
        });
        let mut answer = cited::begin(api, request, input.folder.as_deref(), destination)?;
        if may_offer_link {
            // Looking for a project whose folder has moved takes more requests, so a server is spared that.
            answer.located.unused &= !destination.is_on_server();
            let offer = destination.link_offer(api, &self.location, &answer.located);
            let notices = offer.into_iter().chain(crate::sync::take_failure(&destination.options));
            answer.notices.extend(notices.map(|notice| format!("Lorebook: {notice}")));
        }
        Ok(answer)
    }

    fn origin(&self) -> Origin {
        let folder = self.input.folder.as_deref();
        let (branch, checkout) = (folder.and_then(branch_at), folder.and_then(checkout_at));
        build!(Origin { host: Some(self.input.host.to_string()), branch, machine: Some(machine()), checkout })
    }

    pub fn captures(&self) -> Vec<HookWrite> {
        let capture = |mut event: SessionEvent| {
            event.at = event.at.or(Some(self.clock.now()));
            event.origin = self.origin();
            let (folder, session) = (self.input.folder.clone(), self.input.session.clone());
            HookWrite::Capture { project: self.project.clone(), folder, session, event: Box::new(event) }
        };
        let is_kept = |event: &&SessionEvent| self.may_capture && !matches!(event.happening, Happening::Read { .. });
        self.input.events.iter().filter(is_kept).cloned().map(capture).collect()
    }

    /// Closing the store may write to it, so that too happens here, when `opened` is dropped.
    pub fn commit(&self, opened: Opened, writes: Vec<HookWrite>) -> Result<()> {
        if !opened.is_caught_up {
            return Spool::of(&self.destination).add(&writes);
        }
        writes::commit(&*opened.api, writes)?;
        if is_a_lull(&self.input) {
            background::start_child_if_due(&*opened.api, &self.destination);
        }
        Ok(())
    }
}

/// Whether the agent is about to wait for its user: a session has just started, or a turn has ended.
pub fn is_a_lull(input: &HookInput) -> bool {
    let is_reply = input.events.iter().any(|event| matches!(event.happening, Happening::Reply { .. }));
    input.subagent.is_none() && (input.trigger() == Some(Trigger::Start) || is_reply)
}
