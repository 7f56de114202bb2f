use std::process::ExitCode;

use lorebook_api::{Api, Error, RememberInsight, Result, ShowInsight, Surface, build};
use lorebook_core::digest;
use lorebook_formats::markdown::repository;
use serde_json::json;

use crate::app::App;
use crate::output::{GOOD, PLAIN, QUIET};
use crate::sharing::{self, folder::NAME};

/// Put memories in this repository's .lorebook folder, for the team to get through git
#[derive(clap::Args)]
#[command(after_help = "\
Each becomes one Markdown file, for you to commit. You keep your own copy. Sharing from a repository trusts it.

Examples:
  lorebook share deploy test-database
  lorebook share i.3f9kq2x7ab0c          something learnt, from `lorebook insights`")]
pub struct Args {
    /// The name or id of a memory, or the id of an insight
    #[arg(value_name = "REF", required = true)]
    references: Vec<String>,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let checkout = app.checkout()?;
    if checkout.is_linked() {
        return Err(sharing::on_a_server());
    }
    let scope = app.one_scope()?;
    let own = checkout.own_store(Surface::Cli, app.clock)?;
    // Every file is made before any is written, so that one refusal shares nothing.
    let mut files = Vec::new();
    for mut reference in args.references {
        if digest::is_id('i', &reference) {
            let insight = own.show_insight(build!(ShowInsight { scope: scope.clone(), id: reference.clone() }))?;
            own.check_holds_elsewhere(&insight.evidence)?;
            let request = build!(RememberInsight { scope: scope.clone(), id: reference });
            reference = own.remember_insight(request)?.remembered.memory.id;
        }
        let memory = own.record(scope.as_deref(), None, &reference)?;
        own.check_holds_elsewhere(&memory.provenance.quotes)?;
        if !memory.is_live() {
            let hint = format!("Bring it back with `lorebook restore {}`.", memory.id);
            return Err(Error::invalid(format!("The memory {} is {}.", memory.label(), memory.state), hint));
        }
        files.push(match memory.provenance.file {
            Some(path) => (path, None),
            None => (format!("{NAME}/{}", repository::file_name(&memory)), Some(repository::document(&memory)?)),
        });
    }
    for (path, text) in &files {
        text.iter().try_for_each(|text| checkout.folder.write(path, text))?;
    }
    let mut trust = checkout.trust();
    trust.is_trusted = true;
    checkout.set_trust(&trust)?;
    checkout.refresh(&own)?;
    app.output.warn(&checkout.take_notices());

    let paths: Vec<&String> = files.iter().map(|(path, _)| path).collect();
    app.output.show(&json!({ "files": paths }), |text| {
        for path in &paths {
            text.add(GOOD.bold(), "Shared ").line(PLAIN, path);
        }
        text.line(QUIET, format!("Commit {NAME} to pass it on."));
    })
}
