//! Applying an insight: to a file, which only this side can reach, or as a memory.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use lorebook_api::{Error, Insight, InsightStatus, MarkInsight, RememberInsight, Result, ShowInsight, build};
use lorebook_core::insights::section::{self, Edit};
use lorebook_hosts::install::{read_file, replace_unchanged};

use crate::app::App;
use crate::input;
use crate::output::{BAD, GOOD, NAME, PLAIN, QUIET, STRONG, Text, memories};

const CLAUDE: &str = "CLAUDE.md";
const AGENTS: &str = "AGENTS.md";

#[derive(clap::Args)]
pub struct Args {
    /// The insight's id
    id: String,
    /// A file, `memory` for an `always` memory, or `global` for one in every project [default: CLAUDE.md or AGENTS.md]
    #[arg(long, value_name = "FILE|memory|global")]
    to: Option<PathBuf>,
    /// Show the diff, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask, even on a terminal
    #[arg(long, short)]
    yes: bool,
}

#[derive(serde::Serialize)]
struct Applied {
    insight: Insight,
    /// The file, or `memory` or `global`.
    to: String,
    diff: String,
    written: bool,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let (api, scope) = (app.api()?, Some(app.one_scope()?.ok_or_else(no_scope)?));
    let insight = api.show_insight(build!(ShowInsight { scope: scope.clone(), id: args.id.clone() }))?;
    let id = insight.id.clone();

    let word = args.to.as_ref().and_then(|to| to.to_str()).map(str::to_lowercase);
    if let Some(to) = word.filter(|word| word == "memory" || word == "global") {
        let global = to == "global";
        let proposal = Applied { diff: format!("+{}\n", insight.instruction), insight, to, written: false };
        if !is_agreed(app, &args, &proposal) {
            return not_written(app, &proposal);
        }
        let saved = api.remember_insight(build!(RememberInsight { scope, id, global }))?;
        app.output.warn(&saved.remembered.warnings);
        return app.output.show(&saved, |text| {
            memories::headline(text, "Saved", &saved.remembered.memory);
            memories::displaced(text, &saved.remembered.displaced);
        });
    }

    let path = args.to.clone().map_or_else(|| instructions_file(app, scope.as_deref()), Ok)?;
    let (before, to) = (read_file(&path)?, path.display().to_string());
    let edit = section::with_instruction(&before, &insight.section, &id, &insight.instruction);
    let edit = edit.map_err(|error| error.within(&to))?;
    let is_there = edit.removed == edit.added;
    let diff = if is_there { String::new() } else { diff(&to, &edit) };
    let mut proposal = Applied { insight, diff, to, written: false };
    if (args.dry_run || !is_there) && !is_agreed(app, &args, &proposal) {
        return not_written(app, &proposal);
    }
    if !is_there {
        replace_unchanged(&path, &before, &edit.text)?;
    }
    proposal.insight = api.mark_insight(build!(MarkInsight { scope, id, status: InsightStatus::Applied }))?;
    proposal.written = !is_there;
    let verb = if is_there { "Already in " } else { "Wrote " };
    app.output.show(&proposal, |text| _ = text.add(GOOD.bold(), verb).line(NAME, &proposal.to))
}

/// Shows the diff. The command itself is the request, so it asks again only where someone can answer.
fn is_agreed(app: &App, args: &Args, proposal: &Applied) -> bool {
    let mut text = Text::default();
    for line in proposal.diff.lines().filter(|_| !app.output.json) {
        let styles = [("--- ", STRONG), ("+++ ", STRONG), ("@@", QUIET), ("+", GOOD), ("-", BAD)];
        text.line(styles.iter().find(|(start, _)| line.starts_with(start)).map_or(PLAIN, |&(_, style)| style), line);
    }
    text.print();
    !args.dry_run && (args.yes || !input::can_ask(app) || input::choose("Apply it? [y/n]", "yn") == Some('y'))
}

fn not_written(app: &App, proposal: &Applied) -> Result<ExitCode> {
    app.output.show(proposal, |text| _ = text.line(QUIET, "Nothing has changed."))
}

/// In the unified format.
fn diff(path: &str, edit: &Edit) -> String {
    let (line, removed, added) = (edit.line, edit.removed.len(), edit.added.len());
    let from = if removed == 0 { line - 1 } else { line };
    let signed = |sign, lines: &[String]| lines.iter().map(|line| format!("{sign}{line}\n")).collect::<String>();
    let body = signed('-', &edit.removed) + &signed('+', &edit.added);
    format!("--- {path}\n+++ {path}\n@@ -{from},{removed} +{line},{added} @@\n{body}")
}

/// The file that the project's agents already read.
fn instructions_file(app: &App, scope: Option<&str>) -> Result<PathBuf> {
    let hint = "Name the file with --to FILE, or use --to memory.";
    let root = app.workspace()?.root_of(app.api()?, scope)?;
    let root = root.ok_or_else(|| Error::invalid("This scope has no folder to keep an AGENTS.md in.", hint))?;
    let (claude, agents) = (root.join(CLAUDE), root.join(AGENTS));
    let holds = |file: &Path, text: &str| read_file(file).is_ok_and(|content| content.contains(text));
    // A CLAUDE.md that imports AGENTS.md leaves the shared instructions to it.
    let is_for_agents = holds(&agents, section::BEGIN) || (agents.exists() && holds(&claude, "@AGENTS.md"));
    let path = if holds(&claude, section::BEGIN) || (claude.exists() && !is_for_agents) { claude } else { agents };
    // A repository can ship a link to any file of the user's.
    if path.is_symlink() && !dunce::canonicalize(&path).is_ok_and(|target| target.starts_with(&root)) {
        return Err(Error::invalid(format!("{} is a link that leads out of the project.", path.display()), hint));
    }
    Ok(path)
}

fn no_scope() -> Error {
    let hint = "Run it inside the project's repository, or pass --project NAME or --global.";
    Error::new(lorebook_api::Code::MemoryScopeRequired, "No scope was given, and there is no default one.", hint)
}
