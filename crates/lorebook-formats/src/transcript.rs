//! An agent's transcript. Its events go through the same rules as a hook's, and so get the same keys.

use std::collections::HashMap;
use std::io::BufRead;
use std::time::SystemTime;

use lorebook_api::{Bookmark, Code, GetBookmarks, Result, SwitchCapture, Timestamp, build};
use lorebook_core::capture::{Cleaner, Draft, Effect, Happening, Trail};
use lorebook_core::digest;
use lorebook_core::native::Line;
use lorebook_core::text::clip;
use lorebook_hosts::transcript::{Position, Reader, TranscriptEvent};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Format;
use crate::jsonl::parse_line;
use crate::loader::Loader;
use crate::reader;
use crate::routing::Otherwise;
use crate::source::Source;
use crate::text::{LARGEST_RECORD, Lines, io_failure};

/// How far a transcript has been read. The store keeps it, in the transaction that holds what was read.
#[derive(Serialize, Deserialize)]
pub struct Progress {
    format: Format,
    stamp: (u64, SystemTime),
    /// How many memories the file has given.
    pub memories: usize,
    last_prompt: Option<Checkpoint>,
}

/// The state just after a prompt. The turn that it starts may not be over, so a second run goes on from here.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Checkpoint {
    line: u64,
    /// Of that line, to notice a file that was rewritten rather than added to.
    digest: String,
    memories: usize,
    position: Position,
    trail: Trail,
    started_in: Option<String>,
}

impl Progress {
    pub fn is_at_end_of(&self, source: &Source) -> bool {
        Some(self.stamp) == source.stamp
    }
}

pub fn bookmark_of(loader: &Loader<'_>, source: &Source) -> Result<Option<Progress>> {
    if source.stamp.is_none() || source.extension() != "jsonl" {
        return Ok(None);
    }
    let found = loader.api.bookmarks(build!(GetBookmarks { sources: vec![key_of(loader, source)] }))?;
    Ok(found.bookmarks.into_iter().find_map(|bookmark| serde_json::from_value(bookmark.place).ok()))
}

/// The same file is another source when it is sent to another scope.
fn key_of(loader: &Loader<'_>, source: &Source) -> String {
    let here = loader.options.here.as_deref().filter(|_| source.is_named());
    digest::key(&[&source.path.to_string_lossy(), loader.options.chosen.as_deref().or(here).unwrap_or_default()])
}

pub fn read(loader: &mut Loader<'_>, source: &Source, text: impl BufRead, format: Format) -> Result<()> {
    Transcript::new(loader, source, format, None)?.read(Lines::new(text, LARGEST_RECORD))
}

/// Reads what has been added since `place`. Gives false, having loaded nothing, if the file must be read anew.
pub fn resume(loader: &mut Loader<'_>, source: &Source, text: impl BufRead, place: Progress) -> Result<bool> {
    let Some(turn) = place.last_prompt else { return Ok(false) };
    let mut lines = Lines::new(text, LARGEST_RECORD);
    let prompt = lines.by_ref().map_while(Result::ok).find(|(number, _)| *number == turn.line);
    if prompt.is_none_or(|(_, bytes)| digest_of(bytes.as_deref()) != turn.digest) {
        return Ok(false);
    }
    loader.met(place.format);
    loader.report.outcome.unchanged += turn.memories;
    Transcript::new(loader, source, place.format, Some(turn))?.read(lines).map(|()| true)
}

fn digest_of(line: Option<&[u8]>) -> String {
    digest::short(&String::from_utf8_lossy(line.unwrap_or_default()))
}

struct Transcript<'l, 'a> {
    loader: &'l mut Loader<'a>,
    source: &'l Source,
    format: Format,
    reader: Reader,
    trail: Trail,
    memories: usize,
    last_prompt: Option<Checkpoint>,
    /// The first folder that had a project. The session keeps that project wherever its agent goes, as in a hook.
    started_in: Option<String>,
    /// By scope and session, whether capture is on.
    switches: HashMap<(String, String), bool>,
    /// Whether anything was left out that a later run might take.
    has_gaps: bool,
    is_turn_off: bool,
    /// The scope and the session that the trail is of.
    owner: Option<(String, String)>,
    cleaner: Cleaner<'a>,
    created_at: Option<Timestamp>,
}

impl<'l, 'a> Transcript<'l, 'a> {
    fn new(
        loader: &'l mut Loader<'a>,
        source: &'l Source,
        format: Format,
        last_prompt: Option<Checkpoint>,
    ) -> Result<Self> {
        let Checkpoint { memories, position, trail, started_in, .. } = last_prompt.clone().unwrap_or_default();
        let reader::FormatReader::Transcript(host) = format.reader() else {
            return Err(Format::unknown("The file is no transcript."));
        };
        let reader = Reader::new(host, position).of_file(&source.path, &mut loader.forks);
        let cleaner = Cleaner { sensitive_files: &loader.options.sensitive_files, ..Cleaner::default() };
        let (switches, created_at) = (HashMap::new(), source.created_at());
        Ok(Self {
            loader,
            source,
            format,
            reader,
            trail,
            memories,
            last_prompt,
            started_in,
            switches,
            has_gaps: false,
            is_turn_off: false,
            owner: None,
            cleaner,
            created_at,
        })
    }

    fn read(mut self, lines: Lines<impl BufRead>) -> Result<()> {
        let mut last_line = 0;
        for line in lines {
            let (line, bytes) = line.map_err(|cause| io_failure("read", &cause))?;
            last_line = line;
            match parse_line(bytes.as_deref()) {
                Some(Ok(record)) => self.take_record(line, &record, bytes.as_deref())?,
                Some(Err(error)) => self.loader.refuse(line, error),
                None => {}
            }
        }
        self.reader.finish().into_iter().try_for_each(|event| self.take_event(last_line, event))?;
        self.add_trail(last_line)?;

        let Some(stamp) = self.source.stamp.filter(|_| !self.has_gaps) else { return Ok(()) };
        let place = Progress { format: self.format, stamp, memories: self.memories, last_prompt: self.last_prompt };
        let (source, session) = (key_of(self.loader, self.source), self.reader.position().session.clone());
        self.loader.bookmark(build!(Bookmark { source, session, place: json!(place) }))
    }

    fn take_record(&mut self, line: u64, record: &Value, bytes: Option<&[u8]>) -> Result<()> {
        let Some(events) = self.reader.read(record) else {
            // Hosts add kinds of bookkeeping all the time, so one is not a failure, and is told once.
            let kind =
                format!("Records of the unknown type {:?}", clip(record["type"].as_str().unwrap_or_default(), 40));
            if !self.loader.report.outcome.warnings.iter().any(|warning| warning.starts_with(&kind)) {
                self.loader.warn(format!("{kind} were passed over, the first at {}:{line}.", self.loader.file_name()));
            }
            return Ok(());
        };
        let is_prompt = events.last().is_some_and(|event| matches!(event.event.happening, Happening::Prompt { .. }));
        events.into_iter().try_for_each(|event| self.take_event(line, event))?;
        // A later run must read what was hidden again, to know its echoes.
        if is_prompt && self.cleaner.echoes.is_empty() {
            let (position, trail) = (self.reader.position().clone(), self.trail.clone());
            let (memories, started_in) = (self.memories, self.started_in.clone());
            self.last_prompt =
                Some(Checkpoint { line, digest: digest_of(bytes), memories, position, trail, started_in });
        }
        Ok(())
    }

    fn take_event(&mut self, line: u64, TranscriptEvent { session, folder, mut event }: TranscriptEvent) -> Result<()> {
        let masked = self.cleaner.clean(&mut event);
        // A file that was made later than it says may have been written at either time.
        let times = [event.at, self.created_at.max(event.at)];
        let folders = [Some(&folder), self.started_in.as_ref()];
        let cases = folders.into_iter().flatten().flat_map(|folder| times.map(|at| (folder, at)));
        // The rest of a turn may repeat what its start said.
        self.is_turn_off &= !matches!(event.happening, Happening::Prompt { .. });
        self.is_turn_off |=
            cases.into_iter().any(|(folder, at)| self.loader.routes.was_off(folder, Some(&session), at));
        let scope = if self.is_turn_off { None } else { self.destination(&session, &folder)? };
        let Some(scope) = scope else {
            self.has_gaps = true;
            self.trail.withhold();
            return Ok(());
        };

        if self.owner.as_ref().is_some_and(|(_, own)| *own != session) {
            self.add_trail(line)?;
            self.trail.work = Default::default();
        }
        self.owner = Some((scope.clone(), session.clone()));
        event.origin.machine = Some(lorebook_workspace::machine());
        event.origin.checkout = lorebook_workspace::checkout_at(folder.as_ref());
        lorebook_workspace::in_checkout(folder.as_ref(), &mut event.happening);
        let effects = self.trail.observe(&session, &event);
        self.loader.report.outcome.redacted += if effects.is_empty() { 0 } else { masked };
        for effect in effects {
            let record = match effect {
                Effect::Store(draft) => {
                    self.memories += 1;
                    record_of(draft, &session)
                }
                Effect::Fix(cure) => json!(Line::Fix { scope: Default::default(), cure: Box::new(cure) }),
                Effect::Worked(_) => continue,
            };
            self.loader.add(Some(&scope), line, record)?;
        }
        Ok(())
    }

    fn add_trail(&mut self, line: u64) -> Result<()> {
        let Some((scope, session)) = self.owner.take() else { return Ok(()) };
        let mut trail = Box::new(self.trail.clone());
        trail.end_turn();
        self.loader.add(Some(&scope), line, json!(Line::Trail { scope: Default::default(), session, trail }))
    }

    /// The scope for an event, unless it has none or the user turned capture off there.
    fn destination(&mut self, session: &str, folder: &str) -> Result<Option<String>> {
        let otherwise = if self.source.is_named() { Otherwise::Here } else { Otherwise::Register };
        let started_in = self.started_in.as_deref().filter(|first| self.loader.routes.are_linked_alike(first, folder));
        let Some(scope) = self.loader.routes.scope_of_folder(started_in.unwrap_or(folder), otherwise)? else {
            self.loader.routes.leave_out(folder);
            return Ok(None);
        };
        self.started_in.get_or_insert_with(|| folder.to_owned());
        let subject = (scope.clone(), session.to_owned());
        if !self.switches.contains_key(&subject) {
            let request = build!(SwitchCapture { scope: Some(scope.clone()), session: Some(session.to_owned()) });
            let is_on = match self.loader.api.switch_capture(request) {
                Err(error) if error.code == Code::MemoryScopeUnknown && self.loader.options.dry_run => true,
                // Storing it again would double its turns, and bring back those that were erased.
                Ok(state) if state.is_from_format_1 && self.reader.had_other_ids() => {
                    self.loader.warn("Sessions were left out that an earlier release has captured.".into());
                    self.switches.insert(subject, false);
                    return Ok(None);
                }
                state => state.map(|state| !state.off_for_project && !state.off_for_session)?,
            };
            if !is_on {
                self.loader
                    .warn("Sessions were left out where capture is off. `lorebook capture on` allows them.".into());
            }
            self.switches.insert(subject.clone(), is_on);
        }
        Ok(self.switches[&subject].then_some(scope))
    }
}

fn record_of(mut draft: Draft, session: &str) -> Value {
    // The engine puts the reply's id in the place of its key.
    draft.provenance.corrects = draft.corrects;
    json!({"content": draft.content, "kind": draft.kind, "role": draft.role, "session": session, "at": draft.at,
           "load": "search", "visibility": "private", "provenance": draft.provenance, "source_key": draft.key})
}
