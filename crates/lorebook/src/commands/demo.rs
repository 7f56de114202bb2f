//! A tour. Each step runs this same binary as a user would, so what it prints is real.

mod story;

use std::io::Write;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use lorebook_api::{Code, Error, Result};

use crate::app::App;
use crate::output::{GOOD, QUIET, STRONG, Text, print_json};

const HISTORY: &str = include_str!("../../assets/shop.jsonl");
/// A few days after the sample history ends.
const TODAY: &str = "2026-03-23T09:00:00Z";

/// What each step shows, and its commands.
const TOUR: &[(&str, &[&[&str]])] = &[
    ("The rest of the tour uses three weeks of the shop's history.", &[&["import", "shop.jsonl"]]),
    (
        "A preference that holds in every project is global.",
        &[&[
            "remember",
            "--global",
            "--kind",
            "preference",
            "--name",
            "answers",
            "Answer briefly, and show the diff first.",
        ]],
    ),
    ("A new session is given the opening block, once.", &[&["context", "--session", "monday"]]),
    ("Recall goes by meaning as well as by words.", &[&["recall", "how do we store prices?", "-k", "2"]]),
    (
        "A memory saved mid-session is appended as a difference, so the prompt cache survives.",
        &[
            &["remember", "--name", "freeze", "No deploys until the spring sale ends on 12 April."],
            &["context", "--session", "monday"],
        ],
    ),
    (
        "A prompt brings what is surely relevant, and otherwise nothing.",
        &[
            &["context", "--session", "monday", "--prompt", "Why would a customer get two confirmation emails?"],
            &["context", "--session", "monday", "--prompt", "ok thanks"],
        ],
    ),
    (
        "Other patterns across sessions become instructions that you can apply.",
        &[&["insights", "run"], &["insights", "suggest"]],
    ),
    ("Every memory can say whether it reached the model.", &[&["why", "freeze"]]),
    ("Every change is attributed, and can be undone.", &[&["undo"]]),
];

/// Take a tour of a sample project, in a throwaway home
#[derive(clap::Args)]
#[command(after_help = "\
Nothing is kept but the embedding model, which is fetched on first use.

Example:
  lorebook demo")]
pub struct Args {}

pub fn run(_: Args, app: &App) -> Result<ExitCode> {
    let folder = tempfile::tempdir().map_err(|cause| Error::file("create", &std::env::temp_dir(), cause))?;
    let shop = folder.path().join("shop");
    let set_up =
        std::fs::create_dir_all(shop.join(".git")).and_then(|()| std::fs::write(shop.join("shop.jsonl"), HISTORY));
    set_up.map_err(|cause| Error::file("create", &shop, cause))?;

    let mut steps = story::tell(app, folder.path())?;
    for (remark, commands) in TOUR {
        narrate(app, Text::default().line(QUIET, format!("# {remark}")));
        for arguments in *commands {
            narrate(app, Text::default().add(GOOD.bold(), "$ ").line(STRONG, as_typed(arguments)));
            let printed = run_step(app, folder.path(), TODAY, arguments, None)?;
            steps.push(serde_json::json!({ "command": as_typed(arguments), "result": serde_json::from_slice::<serde_json::Value>(&printed).ok() }));
        }
        narrate(app, Text::default().blank_line());
    }
    narrate(app, Text::default().line(QUIET, "# That home is gone now. `lorebook setup` connects your own agents."));
    if app.output.json {
        print_json(&serde_json::json!({ "steps": steps }), false);
    }
    Ok(ExitCode::SUCCESS)
}

fn narrate(app: &App, text: &Text) {
    if !app.output.json {
        text.print();
    }
}

/// Runs one command in the sample project. With `--json` or an `input` its output is returned; otherwise it goes
/// straight out.
fn run_step(app: &App, folder: &Path, now: &str, arguments: &[&str], input: Option<&str>) -> Result<Vec<u8>> {
    let failed = |cause: std::io::Error| Error::file("run", Path::new("lorebook"), cause);
    let mut command = Command::new(crate::wiring::program()?);
    // The caller's choice of model holds. Anything else could lead to their own store, or change the tour.
    let is_dropped = |name: &str| name.starts_with("LOREBOOK_") && !name.starts_with("LOREBOOK_EMBEDDING_");
    for (name, _) in std::env::vars_os().filter(|(name, _)| is_dropped(&name.to_string_lossy())) {
        command.env_remove(name);
    }
    let models = std::path::absolute(app.options.models_dir()).map_err(failed)?;
    command.env("LOREBOOK_HOME", folder.join("home")).env("LOREBOOK_MODELS", models).env("LOREBOOK_NOW", now);
    // No job may outlive the home, and a busy machine must not cut a hook short.
    command.env("LOREBOOK_JOBS_BACKGROUND", "false").env("LOREBOOK_HOOK_DEADLINE_MS", "60000");
    command.current_dir(folder.join("shop")).args(arguments).args(app.output.json.then_some("--json"));
    let stdout = if app.output.json || input.is_some() { Stdio::piped() } else { Stdio::inherit() };
    let mut child = command.stdin(Stdio::piped()).stdout(stdout).stderr(Stdio::inherit()).spawn().map_err(failed)?;
    if let Some((mut stdin, input)) = child.stdin.take().zip(input) {
        stdin.write_all(input.as_bytes()).map_err(failed)?;
    }
    let output = child.wait_with_output().map_err(failed)?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let reported = serde_json::from_slice(&output.stdout).ok();
    Err(reported
        .unwrap_or_else(|| Error::new(Code::StoreUnavailable, "A step of the demo failed.", "Its own error is above.")))
}

fn as_typed(arguments: &[&str]) -> String {
    let words =
        arguments.iter().map(|word| if word.contains(' ') { format!("\"{word}\"") } else { (*word).to_owned() });
    std::iter::once("lorebook".to_owned()).chain(words).collect::<Vec<_>>().join(" ")
}
