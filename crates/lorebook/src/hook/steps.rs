//! The steps of a hook that may block, each of which runs under its deadline.

use std::io::Read;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lorebook_api::{
    AnnounceInsights, Api, Code, Error, Event, Failure, GetContext, Happening, Located, Pending, Result, Surface, build,
};
use lorebook_core::context::Trigger;
use lorebook_core::outline::Outline;
use lorebook_core::settings::Settings;
use lorebook_engine::Clock;
use lorebook_hosts::Host;
use lorebook_hosts::hook::HookInput;
use lorebook_workspace::Workspace;
use lorebook_workspace::policy::Location;

use super::deadline::Task;
use super::job::{Job, locate};
use super::spool::Spool;
use crate::background;
use crate::destination::Destination;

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
    /// Whether the spool is empty. If not, this hook's jobs must queue behind it.
    is_caught_up: bool,
}

/// What a hook has to say.
#[derive(Default)]
pub struct Due {
    /// For the model.
    pub text: String,
    /// The record of `text`, to store once it is printed.
    pub pending: Option<Pending>,
    /// For the user.
    pub news: Vec<String>,
}

impl Steps {
    pub fn task<T, F: FnOnce(&Self) -> Result<T> + Send + 'static>(&self, step: F) -> impl Task<T> + use<T, F> {
        let steps = self.clone();
        move || step(&steps)
    }

    pub fn without_model(&self) -> Self {
        let mut steps = self.clone();
        steps.destination.options = steps.destination.options.with_variable("LOREBOOK_EMBEDDING_MODEL", "none");
        steps
    }

    /// Opens the store and asks what is due. If only the asking fails, the store is still there to write to.
    pub fn look_up(&self) -> Result<(Opened, Result<Due>)> {
        let opened = self.open()?;
        let context = if self.wants_context() { self.context(&*opened.api) } else { Ok(Due::default()) };
        Ok((opened, context))
    }

    fn open(&self) -> Result<Opened> {
        let api = self.destination.connect(Surface::Hook, self.clock)?;
        let is_caught_up = Spool::of(&self.destination).drain(&*api, Some(Instant::now() + DRAINING));
        Ok(Opened { api, is_caught_up })
    }

    pub fn wants_context(&self) -> bool {
        let is_heard = self.input.subagent.is_none() || self.settings.context.subagents;
        is_heard && (self.input.starts_turn() || self.failure().is_some())
    }

    /// A subagent has a conversation of its own.
    pub fn session(&self) -> String {
        let session = &self.input.session;
        self.input.subagent.as_ref().map_or_else(|| session.clone(), |subagent| format!("{session}/{subagent}"))
    }

    fn context(&self, api: &dyn Api) -> Result<Due> {
        let workspace = self.input.folder.as_ref().and_then(|folder| Workspace::at(folder).ok());
        let located = match self.project.is_none().then(|| locate(api, workspace.as_ref(), &self.input.session)) {
            // A repository that cannot be registered yet has no memories of its own.
            Some(Err(error)) if error.code == Code::StoreBusy => Located::default(),
            located => located.transpose()?.unwrap_or_default(),
        };
        let scope = self.project.clone().or(located.project.as_ref().map(|project| project.id.clone()));
        let turns = u32::try_from(self.settings.hook.reopen_turns).ok();
        let mut context = api.context(build!(GetContext {
            outdated: workspace.map_or(Ok(Vec::new()), |workspace| workspace.outdated(api, scope.as_deref()))?,
            scope: scope.clone(),
            session: Some(self.session()),
            event: Some(match self.input.trigger() {
                Some(Trigger::Compacted) => Event::Compact,
                _ if self.input.starts_turn() => Event::Turn,
                _ => Event::Step,
            }),
            prompt: self.prompt(),
            failure: self.failure(),
            model: self.input.model.clone(),
            cap: Some(self.input.cap()),
            subagent: self.input.subagent.is_some(),
            reopen_every: turns.filter(|_| !self.input.signals_compaction()),
            defer: true,
            unacknowledged: Spool::of(&self.destination).unacknowledged(&self.session()),
        }))?;
        if self.input.trigger() == Some(Trigger::Start) {
            context.warnings.extend(self.destination.link_offer(api, &self.location, &located));
        }
        let news = self.news(api, scope, &context.warnings);
        Ok(Due { text: context.text, pending: context.pending, news })
    }

    /// What the user should hear, which is said at a session's start and not on every prompt.
    fn news(&self, api: &dyn Api, scope: Option<String>, warnings: &[String]) -> Vec<String> {
        if self.input.trigger() != Some(Trigger::Start) || !self.input.shows_notices() {
            return Vec::new();
        }
        // An insight that cannot be marked as announced now is announced next time.
        let insight = api.announce_insights(build!(AnnounceInsights { scope })).ok().and_then(|told| told.text);
        warnings.iter().map(|warning| format!("Lorebook: {warning}")).chain(insight).collect()
    }

    pub fn capture_jobs(&self) -> Vec<Job> {
        let job = |mut event: lorebook_api::SessionEvent| {
            event.at = event.at.or(Some(self.clock.now()));
            let (folder, session) = (self.input.folder.clone(), self.input.session.clone());
            Job::Capture { project: self.project.clone(), folder, session, event }
        };
        self.input.events.iter().filter(|_| self.may_capture).cloned().map(job).collect()
    }

    /// Closing the store may write to it, so that too happens here, when `opened` is dropped.
    pub fn store(&self, opened: Opened, jobs: Vec<Job>) -> Result<()> {
        if !opened.is_caught_up {
            return Spool::of(&self.destination).add(&jobs);
        }
        let mut left = Vec::new();
        for job in jobs {
            match job.run(&*opened.api) {
                Err(error) if error.code == Code::StoreBusy => left.push(job),
                outcome => outcome?,
            }
        }
        if left.is_empty() && self.is_a_lull() {
            background::start_child_if_due(&*opened.api, &self.destination);
        }
        Spool::of(&self.destination).add(&left)
    }

    /// Whether the agent is about to wait for its user: a session has just started, or a turn has ended.
    fn is_a_lull(&self) -> bool {
        let is_reply = self.input.events.iter().any(|event| matches!(event.happening, Happening::Reply { .. }));
        self.input.subagent.is_none() && (self.input.trigger() == Some(Trigger::Start) || is_reply)
    }

    fn prompt(&self) -> Option<String> {
        if let Trigger::Prompt { text } = self.input.trigger()? { Some(text) } else { None }
    }

    fn failure(&self) -> Option<Failure> {
        let Trigger::CommandFailed { command, output } = self.input.trigger()? else { return None };
        Some(build!(Failure { command, output }))
    }
}
