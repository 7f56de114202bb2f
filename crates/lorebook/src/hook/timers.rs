//! Telling a timer's turn from the user's. Claude Code submits both alike, but lists the timers when a turn ends.

use lorebook_api::Happening;
use lorebook_core::digest;
use lorebook_hosts::hook::HookInput;
use serde::{Deserialize, Serialize};

const MOST_SESSIONS: usize = 32;
const MOST_TIMERS: usize = 64;
/// The host cuts a long prompt in its list.
const CHARS_COMPARED: usize = 400;

/// The sessions that have timers, the latest last. It holds only digests.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Timers(Vec<Session>);

#[derive(Debug, Default, Serialize, Deserialize)]
struct Session {
    id: String,
    prompts: Vec<String>,
    is_in_timed_turn: bool,
}

impl Timers {
    /// Takes the prompt and the reply out of a turn that a timer started. What its commands do is still captured.
    pub fn sift(&mut self, input: &mut HookInput) {
        if input.subagent.is_some() {
            return;
        }
        let id = digest::short(&input.session);
        let known = self.0.iter().position(|session| session.id == id).map(|place| self.0.remove(place));
        let mut session = known.unwrap_or_else(|| Session { id, ..Session::default() });
        let is_prompt = input.starts_turn() && !input.starts_conversation();
        if is_prompt {
            let is_listed = |text: &str| session.prompts.contains(&digest_of(text));
            session.is_in_timed_turn =
                input.is_timed || input.trigger().is_some_and(|trigger| trigger.prompt().is_some_and(is_listed));
        }
        if session.is_in_timed_turn {
            input.events.retain(|event| !is_prompt && !matches!(event.happening, Happening::Reply { .. }));
        }
        if let Some(prompts) = input.timers.take() {
            session.prompts = prompts.iter().take(MOST_TIMERS).map(|prompt| digest_of(prompt)).collect();
        }
        if session.is_in_timed_turn || !session.prompts.is_empty() {
            self.0.drain(..self.0.len().saturating_sub(MOST_SESSIONS - 1));
            self.0.push(session);
        }
    }
}

fn digest_of(prompt: &str) -> String {
    digest::short(&prompt.trim().chars().take(CHARS_COMPARED).collect::<String>())
}
