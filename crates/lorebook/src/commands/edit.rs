use std::process::ExitCode;

use lorebook_api::{Edit, Result, build};

use super::remember::Fields;
use crate::app::App;
use crate::input;
use crate::output::memories::show_changed;

/// Change a memory
#[derive(clap::Args)]
#[command(after_help = "\
A list (--tag, --model, --cites) replaces the one that the memory has. An empty value clears a field.

Examples:
  lorebook edit deploy --content - < deploy.md
  lorebook edit deploy --pin --if-version 3
  lorebook edit deploy --tag ''
  lorebook edit style --overlay gpt-5 --content \"Leave out the closing summary\"")]
pub struct Args {
    /// Its name or id
    #[arg(value_name = "REF")]
    reference: String,
    /// Its new text, or - to read it from standard input
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    content: Option<String>,
    /// Add --content to the memory for this model alone
    #[arg(long, value_name = "MODEL")]
    overlay: Option<String>,
    /// Refuse unless it is still at this version
    #[arg(long, value_name = "N")]
    if_version: Option<u32>,
    /// Take its pin away
    #[arg(long, conflicts_with = "pin")]
    unpin: bool,
    #[command(flatten)]
    fields: Fields,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let (api, scope, fields) = (app.api()?, app.one_scope()?, args.fields);
    let metadata = input::metadata(fields.metadata)?;
    let cite = |paths: Vec<String>| app.workspace()?.cite(api, scope.as_deref(), &paths);
    let changed = api.edit(build!(Edit {
        content: args.content.map(|content| input::text(content, app)).transpose()?,
        paths: fields.paths,
        cites: fields.cites.map(cite).transpose()?,
        scope,
        metadata,
        reference: args.reference,
        if_version: args.if_version,
        overlay: args.overlay,
        name: fields.name,
        description: fields.description,
        load: fields.load,
        kind: fields.kind,
        block: fields.block,
        tags: fields.tags,
        importance: fields.importance,
        pinned: (fields.pin || args.unpin).then_some(fields.pin),
        models: fields.models,
        expires_at: fields.expires,
        outcome: fields.outcome,
        visibility: fields.visibility,
        session: fields.session,
        allow_secret: fields.allow_secret,
    }))?;
    show_changed(app.output, "Edited", &changed)
}
