//! The tour's opening: two sessions of an agent, sent through the real hook as Claude Code would send them.

use std::path::Path;

use lorebook_api::Result;
use serde_json::{Value, json};

use super::{narrate, run_step};
use crate::app::App;
use crate::output::{BAD, GOOD, NAME, PLAIN, QUIET, Text};

const FRIDAY: &str = "2026-03-20T15:00:00Z";
const PROMPT: &str = "Add coupon codes to the checkout. From now on, put each test beside the file that it tests.";
const EDITED: &str = "src/coupons.ts";
const WRONG: (&str, &str) = ("npm test", "npm error Missing script: \"test\"");
const RIGHT: (&str, &str) = ("npm run check", "14 passed");
const REPLY: &str = "Coupons are checked in `applyCoupon` and taken off before tax. Expiry dates are not handled yet.";

/// Gives the last step, as `--json` reports it.
pub fn tell(app: &App, folder: &Path) -> Result<Vec<Value>> {
    let hook = |now: &str, session: &str, event: &str, mut payload: Value| -> Result<Value> {
        payload["hook_event_name"] = event.into();
        payload["session_id"] = session.into();
        let printed = run_step(app, folder, now, &["hook", "claude-code"], Some(&payload.to_string()))?;
        Ok(serde_json::from_slice(&printed).unwrap_or_default())
    };
    let friday = |event: &str, payload: Value| hook(FRIDAY, "friday", event, payload).map(drop);
    let shell = |command: &str| json!({"tool_name": "Bash", "tool_input": {"command": command}});
    let with = |mut payload: Value, key: &str, value: Value| {
        payload[key] = value;
        payload
    };

    friday("UserPromptSubmit", json!({"prompt": PROMPT}))?;
    friday("PostToolUse", json!({"tool_name": "Edit", "tool_input": {"file_path": EDITED}}))?;
    friday("PostToolUseFailure", with(shell(WRONG.0), "error", format!("Exit code 1\n{}", WRONG.1).into()))?;
    friday("PostToolUse", with(shell(RIGHT.0), "tool_response", json!({"stdout": RIGHT.1})))?;
    friday("Stop", json!({"last_assistant_message": REPLY}))?;
    let mut text = Text::default();
    text.line(QUIET, "# On Friday an agent works in a small web shop. Its hooks watch, and nobody saves anything.");
    text.add(NAME, "you    ").line(PLAIN, PROMPT);
    text.add(NAME, "agent  ").line(PLAIN, format!("edits {EDITED}"));
    text.add(NAME, "agent  ").add(PLAIN, format!("$ {}  ", WRONG.0)).line(BAD, WRONG.1);
    text.add(NAME, "agent  ").add(PLAIN, format!("$ {}  ", RIGHT.0)).line(GOOD, RIGHT.1);
    text.add(NAME, "agent  ").line(PLAIN, REPLY).blank_line();

    let answer = hook(super::TODAY, "after-the-weekend", "SessionStart", json!({"source": "startup"}))?;
    text.line(QUIET, "# On Monday a new session starts. Before its first prompt, the agent is told this.");
    let block = answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default();
    block.lines().for_each(|line| _ = text.line(PLAIN, line));
    narrate(app, text.blank_line());
    Ok(vec![json!({"command": "lorebook hook claude-code", "result": answer})])
}
