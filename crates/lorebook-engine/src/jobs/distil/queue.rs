//! Which sessions may be sent, and in which batches.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use lorebook_api::{Project, Result, Timestamp, build};
use lorebook_core::context::handle_of;
use lorebook_core::distil::{BATCH_CHARS, DistilSettings, Extract, Progress, Request, Subject};
use lorebook_core::record::GLOBAL;
use lorebook_core::{Record, ScopeId, time};
use lorebook_store::Reader;
use lorebook_workspace::policy::{Policy, Switch};

use crate::jobs::Run;
use crate::op_context::OpContext;

/// One run takes on no more. The next carries on.
const MOST_WAITING: usize = 50_000;
/// The sessions looked at for one request, which bounds both its answer and how long a snapshot is held.
const MOST_AT_ONCE: usize = 12;
const MOST_KNOWN: usize = 1_000;

/// The scope and the id of each idle session with unread turns, the oldest first, so that the latest word stands.
pub fn waiting(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    settings: &DistilSettings,
    only: Option<&ScopeId>,
    limit: usize,
) -> Result<Vec<(ScopeId, String)>> {
    let idle = Duration::from_secs(60 * settings.idle_minutes as u64);
    let until = cx.now.checked_sub(idle).unwrap_or(Timestamp::MIN);
    reader.unread_sessions(only, time::days_before(cx.now, settings.days)..=until, limit)
}

/// One scope's waiting sessions. No request mixes scopes, so nothing passes from one end user to another.
pub struct Queue {
    pub scope: ScopeId,
    /// One that is too long for a request comes back. In a dry run, which stores no progress, it brings that along.
    sessions: VecDeque<(String, Option<Progress>)>,
    is_dry_run: bool,
    /// Whether failed sessions get their rest. A user who runs the job wants them tried now.
    is_background: bool,
    /// How many were left out because something is off.
    pub withheld: usize,
}

impl Queue {
    pub fn all(run: &Run<'_>, settings: &DistilSettings) -> Result<Vec<Self>> {
        let (cx, is_dry_run, is_background) = (run.cx, run.lease.is_dry_run(), run.is_background);
        let (mut queues, mut places) = (Vec::new(), HashMap::new());
        for (scope, session) in waiting(cx, &cx.read()?, settings, run.only, MOST_WAITING)? {
            let place = *places.entry(scope.clone()).or_insert(queues.len());
            if place == queues.len() {
                queues.push(Self { scope, sessions: VecDeque::new(), is_dry_run, is_background, withheld: 0 });
            }
            queues[place].sessions.push_back((session, None));
        }
        Ok(queues)
    }

    pub fn is_empty(&self) -> bool {
        self.sessions.is_empty()
    }

    /// The next request, and the extracts before it that are not worth one.
    pub fn next(&mut self, cx: &OpContext<'_>) -> Result<(Vec<Extract>, Option<Request>)> {
        let (policy, reader) = (Policy::read(cx.options.home())?, cx.read()?);
        let project = reader.project(&self.scope)?.unwrap_or_else(|| build!(Project { name: GLOBAL.to_owned() }));
        if !policy.allows_project(Switch::Capture, &project) || reader.is_capture_off(&self.scope)? {
            self.withheld += std::mem::take(&mut self.sessions).len();
        }
        let subject = if project.key.is_some() { Subject::Person } else { Subject::Project };
        let (mut passed_over, mut batch) = (Vec::new(), Vec::<Extract>::new());
        for _ in 0..MOST_AT_ONCE {
            let Some((session, ahead)) = self.sessions.pop_front() else { break };
            let handle = handle_of(&session);
            if policy.is_session_off(&handle) || reader.is_capture_off(&handle)? {
                self.withheld += 1;
                continue;
            }
            let Some(extract) = self.extract(cx, &reader, &session, subject, ahead.as_ref())? else { continue };
            let is_alone = |extract: &Extract| extract.before.failures.is_some();
            let size = batch.iter().chain([&extract]).map(Extract::chars).sum::<usize>();
            if extract.is_worth_asking && !batch.is_empty() && (size > BATCH_CHARS || is_alone(&extract)) {
                self.sessions.push_front((session, ahead));
                break;
            }
            let ends_batch = !extract.is_last || extract.is_worth_asking && is_alone(&extract);
            if !extract.is_last {
                self.sessions.push_front((session, self.is_dry_run.then(|| extract.after.clone())));
            }
            if extract.is_worth_asking { &mut batch } else { &mut passed_over }.push(extract);
            if ends_batch {
                break;
            }
        }
        if batch.is_empty() {
            return Ok((passed_over, None));
        }
        let mut known = reader.standing_or_distilled(&self.scope, MOST_KNOWN)?;
        known.retain(|memory| !cx.is_expired(memory));
        Ok((passed_over, Some(Request::new(subject, batch, known))))
    }

    /// Leaves the rest of a failed request's sessions to a later run.
    pub fn give_up(&mut self, request: &Request) {
        self.sessions.retain(|(session, _)| request.extracts.iter().all(|extract| extract.session != *session));
    }

    fn extract(
        &self,
        cx: &OpContext<'_>,
        reader: &Reader<'_>,
        session: &str,
        subject: Subject,
        ahead: Option<&Progress>,
    ) -> Result<Option<Extract>> {
        let (trail, turns) = (reader.trail(&self.scope, session)?, reader.captured_turns(&self.scope, session)?);
        let progress = ahead.unwrap_or(&trail.distilled);
        // A sync can bring a session's record without its turns. It is then the other machine's to read.
        if turns.is_empty() || self.is_background && progress.is_resting(cx.now) {
            return Ok(None);
        }
        let earlier = progress.summary.as_ref().map(|key| reader.from_source(&self.scope, key)).transpose()?.flatten();
        let mut extract = Extract::of(session, subject, &turns, progress, earlier.filter(Record::is_live));
        extract.after.finished = extract.is_last.then(|| trail.place());
        Ok(Some(extract))
    }
}
