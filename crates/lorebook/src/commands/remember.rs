use std::process::ExitCode;

use lorebook_api::{Kind, Load, Outcome, Remember, Result, Visibility, build};
use lorebook_core::time;

use crate::app::App;
use crate::cli::word;
use crate::input;
use crate::output::{CAUTION, NAME, PLAIN, QUIET, Table, memories};

/// Save a memory
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lorebook remember 'Run the tests with `just test`'
  lorebook remember --global --kind preference \"Answer briefly\"
  lorebook remember - --name deploy --description \"How we deploy\" < deploy.md
  lorebook remember \"We install with pnpm\" --supersedes installer
  lorebook remember \"The freeze is on\" --name freeze --upsert --expires 14d
  lorebook remember \"Retries live in net/retry.rs\" --cites net/retry.rs")]
pub struct Args {
    /// What to remember, or - to read it from standard input
    #[arg(allow_hyphen_values = true)]
    text: String,
    #[command(flatten)]
    fields: Fields,
    /// Replace the memory with this name or id
    #[arg(long, value_name = "REF")]
    supersedes: Option<String>,
    /// Replace the memory that has this --name, if there is one
    #[arg(long, requires = "name", conflicts_with = "supersedes")]
    upsert: bool,
    /// When it happened [default: now]
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
}

/// The flags that `remember` and `edit` share.
#[derive(clap::Args)]
pub struct Fields {
    /// A name to reach it by: a-z, 0-9, _ and -
    #[arg(long)]
    pub name: Option<String>,
    /// One line for the index
    #[arg(long, value_name = "TEXT")]
    pub description: Option<String>,
    /// How it reaches the model: its text always, its description in the index, or when recall finds it
    #[arg(long, ignore_case = true, value_parser = word::<Load>(Load::WORDS))]
    pub load: Option<Load>,
    /// What sort of thing it is
    #[arg(long, ignore_case = true, value_parser = word::<Kind>(Kind::WORDS))]
    pub kind: Option<Kind>,
    /// Its subject, such as style. A project's block hides the global one of the same name
    #[arg(long)]
    pub block: Option<String>,
    /// A label to filter by; repeat for several
    #[arg(long = "tag", value_name = "TAG")]
    pub tags: Option<Vec<String>>,
    /// From 0 to 1
    #[arg(long, value_name = "0..1", allow_negative_numbers = true)]
    pub importance: Option<f64>,
    /// Put it first, and never let it fade or expire
    #[arg(long)]
    pub pin: bool,
    /// Load it only for models that match this glob, or `small`; repeat for several
    #[arg(long = "model", value_name = "PATTERN")]
    pub models: Option<Vec<String>>,
    /// A file that it rests on. If that changes, the memory is marked as possibly stale
    #[arg(long, value_name = "PATH")]
    pub cites: Option<Vec<String>>,
    /// Deliver it when the agent first reads or edits a file that matches this glob; repeat for several
    #[arg(long = "path", value_name = "GLOB")]
    pub paths: Option<Vec<String>>,
    /// When it stops being true: a date, a time, or a span from now such as 30d
    #[arg(long, value_name = "TIME")]
    pub expires: Option<String>,
    /// How it turned out
    #[arg(long, ignore_case = true, value_parser = word::<Outcome>(Outcome::WORDS))]
    pub outcome: Option<Outcome>,
    /// Who may see it in a shared store
    #[arg(long, ignore_case = true, value_parser = word::<Visibility>(Visibility::WORDS))]
    pub visibility: Option<Visibility>,
    /// A JSON object to keep with it
    #[arg(long, value_name = "JSON")]
    pub metadata: Option<String>,
    /// The session that this is done in
    #[arg(long)]
    pub session: Option<String>,
    /// Accept text that looks like a secret
    #[arg(long)]
    pub allow_secret: bool,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let (api, scope, fields) = (app.api()?, app.scope_to_save_in()?, args.fields);
    let expires_at = fields.expires.map(|written| time::parse_future(&written, app.clock.now())).transpose();
    let replaces = args.supersedes.is_some();
    let saved = api.remember(build!(Remember {
        content: input::text(args.text, app)?,
        metadata: input::metadata(fields.metadata)?.unwrap_or_default(),
        cites: app.workspace()?.cite(api, scope.as_deref(), &fields.cites.unwrap_or_default())?,
        at: app.period("--at", args.at.as_deref())?.map(|period| period.start),
        scope,
        paths: fields.paths.unwrap_or_default(),
        branch: std::env::current_dir()
            .ok()
            .as_deref()
            .filter(|_| app.flags.project.is_none())
            .and_then(lorebook_workspace::branch_at),
        name: fields.name,
        description: fields.description,
        load: fields.load,
        kind: fields.kind.unwrap_or_default(),
        block: fields.block,
        tags: fields.tags.unwrap_or_default(),
        importance: fields.importance,
        pinned: fields.pin,
        models: fields.models.unwrap_or_default(),
        supersedes: args.supersedes,
        upsert: args.upsert,
        expires_at: expires_at.map_err(|error| error.within("--expires"))?,
        outcome: fields.outcome,
        visibility: fields.visibility,
        session: fields.session,
        allow_secret: fields.allow_secret,
    }))?;
    app.output.warn(&saved.warnings);
    app.output.show(&saved, |text| {
        let is_news = saved.created || replaces && saved.change.is_some();
        memories::headline(text, if is_news { "Saved" } else { "Already saved as" }, &saved.memory);
        memories::displaced(text, &saved.displaced);
        if !saved.similar.is_empty() {
            text.add(CAUTION, "Similar memories").line(QUIET, " (to replace one, save again with --supersedes REF):");
            let mut table = Table::default();
            for memory in &saved.similar {
                table.row([
                    (NAME, memory.label()),
                    (QUIET, &memory.scope),
                    (QUIET, &time::date(memory.at)),
                    (PLAIN, &memories::gist(memory)),
                ]);
            }
            table.write_to(text);
        }
    })
}
