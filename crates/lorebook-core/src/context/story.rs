//! The record of a session in words: for the next session, and for itself after a compaction.

use crate::Timestamp;
use crate::capture::Work;
use crate::learning::{conclusions, titles};
use crate::text::{chars, clip, one_line};

/// The most characters in the brief at a session's start, with its heading and marks.
pub const BRIEF_CHARS: usize = 900;
const CONTINUING: [&str; 14] = [
    "left off",
    "pick up where",
    "pick it up",
    "pick this up",
    "where were we",
    "where did we",
    "continue where",
    "what were we",
    "last session",
    "previous session",
    "earlier session",
    "resume the work",
    "what's left",
    "catch me up",
];
const LOOKING_BACK: [&str; 9] = [
    "did we do",
    "did i do",
    "did you do",
    "have we done",
    "we work on",
    "i work on",
    "working on",
    "we did",
    "we get done",
];

/// A session's record, with the text of the turns that it names. One that has been forgotten is absent.
#[derive(Debug, Clone, Default)]
pub struct Story {
    pub session: String,
    pub work: Work,
    pub title: Option<String>,
    pub last_task: Option<String>,
    pub last_prompt: Option<String>,
    pub outcome: Option<String>,
    /// A language model's summary of all its turns.
    pub distilled: Option<String>,
    pub prohibitions: Vec<String>,
}

/// What a prompt asks to hear about earlier work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wish {
    Continue,
    /// About the time that it names.
    LookBack,
}

impl Wish {
    /// A bare "continue" means earlier work only as a session's first words.
    pub fn in_prompt(prompt: &str, is_first: bool) -> Option<Self> {
        let prompt = Some(prompt).filter(|prompt| prompt.len() <= 300)?.to_lowercase().replace('’', "'");
        let is_bare = is_first
            && prompt.len() < 60
            && ["continue", "resume", "carry on", "keep going"].iter().any(|word| prompt.contains(word));
        if LOOKING_BACK.iter().any(|phrase| prompt.contains(phrase)) && prompt.contains("what") {
            Some(Self::LookBack)
        } else {
            (is_bare || CONTINUING.iter().any(|phrase| prompt.contains(phrase))).then_some(Self::Continue)
        }
    }
}

impl Story {
    pub fn active_at(&self) -> Timestamp {
        self.work.active_at.unwrap_or_default()
    }

    /// Its summary, or else the conclusions of its last reply, in `room` characters.
    pub fn outcome_in(&self, room: usize) -> Option<String> {
        if let Some(summary) = &self.distilled {
            return Some(clip(summary, room).into_owned());
        }
        let reply = self.outcome.as_deref()?;
        let concluded = Vec::from_iter(conclusions::of_agent(reply).into_iter().map(with_full_stop)).join(" ");
        let said = if chars(&concluded) < 80 {
            let stated = self.question().and_then(|asked| reply.trim_end().strip_suffix(asked)).unwrap_or(reply);
            one_line(&stated.replace("**", ""))
        } else {
            concluded
        };
        (!said.is_empty()).then(|| clip(&said, room).into_owned())
    }

    /// The sentence with which the agent left the user a question.
    fn question(&self) -> Option<&str> {
        let reply = self.outcome.as_deref().filter(|_| !self.work.is_unanswered)?;
        let line = reply.trim_end().lines().last().filter(|line| line.ends_with('?'))?;
        line.rsplit(". ").next()
    }

    /// What was left open.
    pub fn open(&self) -> Vec<String> {
        self.open_after(None)
    }

    /// The same, for a reader who has just been told of `task`.
    fn open_after(&self, task: Option<&String>) -> Vec<String> {
        let unanswered = self.last_prompt.as_deref().filter(|_| self.work.is_unanswered).map(titles::of);
        let unanswered = unanswered.into_iter().map(|prompt| match task {
            Some(task) if *task == prompt => "It ended before answering that request.".to_owned(),
            _ => format!("It ended before answering \"{}\".", clip(&prompt, 100)),
        });
        let question = self.question().map(|asked| format!("It ended by asking \"{}\"", clip(&one_line(asked), 140)));
        let failing = self.work.failing.iter().rev().take(2).map(|(command, _)| format!("`{command}` was failing."));
        unanswered.chain(question).chain(failing).collect()
    }

    /// What was being done and where it stopped, in `room` characters.
    pub fn told_in(&self, room: usize) -> String {
        let title = self.title.as_deref().map(titles::of);
        let later = self.last_task.as_deref().map(titles::of).filter(|later| Some(later) != title.as_ref());
        let open = self.open_after(later.as_ref().or(title.as_ref()));
        let start = [
            title.map(|title| format!("The task was \"{}\".", title.trim_end_matches('.'))),
            later.map(|later| format!("Later: \"{}\".", clip(later.trim_end_matches('.'), room / 6))),
        ];
        let commit = self.work.commits.last().map(|commit| format!("Last commit: {}.", clip(commit, room / 9)));
        let end =
            [listed("Changed", &self.work.files, room / 8), commit, Some(clip(&open.join(" "), room / 5).into_owned())];
        let [start, end] =
            [&start[..], &end[..]].map(|parts| parts.iter().flatten().cloned().collect::<Vec<_>>().join(" "));
        let left = room.saturating_sub(chars(&start) + chars(&end) + 24);
        let source = if self.distilled.is_some() { "A model's summary" } else { "The agent last said" };
        let outcome =
            self.outcome_in(left).filter(|_| left >= 40).map(|said| format!(" {source}: {said}")).unwrap_or_default();
        clip(format!("{start}{outcome} {end}").trim(), room).into_owned()
    }

    /// What a summary of the conversation tends to lose.
    pub fn working_state(&self) -> String {
        let quoted =
            |commands: Vec<&String>| commands.into_iter().map(|command| format!("`{command}`")).collect::<Vec<_>>();
        let forbidden = self.prohibitions.iter().flat_map(|prompt| titles::prohibitions(prompt));
        let parts = [
            listed(
                "The user said",
                &forbidden.map(|words| format!("\"{}\"", clip(words, 160))).collect::<Vec<_>>(),
                500,
            ),
            listed("Changed", &self.work.files, 450),
            listed("Worked", &quoted(self.work.worked.iter().collect()), 300),
            listed("Still failing", &quoted(self.work.failing.iter().map(|(command, _)| command).collect()), 250),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}

/// The items of a list would otherwise run together.
fn with_full_stop(statement: String) -> String {
    let is_open = statement.ends_with(|last: char| last.is_alphanumeric() || "`)]".contains(last));
    if is_open { statement + "." } else { statement }
}

/// As many of the newest `items` as fit in `room` characters, and a count of the rest.
fn listed(label: &str, items: &[String], room: usize) -> Option<String> {
    let mut used = 0;
    let fits = |item: &&String| {
        used += chars(item) + 2;
        used == chars(item) + 2 || used <= room
    };
    let shown: Vec<&str> = items.iter().rev().take_while(fits).map(String::as_str).collect();
    let more =
        if shown.len() < items.len() { format!(" and {} more", items.len() - shown.len()) } else { String::new() };
    (!shown.is_empty()).then(|| format!("{label}: {}{more}.", shown.join(", ")))
}
