use std::process::ExitCode;

use lorebook_api::{Error, Forget, ForgetMany, Forgotten, GetStatus, Result, build};
use lorebook_core::text::count_of;

use crate::app::App;
use crate::output::{CAUTION, GOOD, NAME, PLAIN, QUIET, Text};
use crate::{input, several};

/// Move memories to the trash, or erase them for good
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lorebook forget deploy style
  lorebook forget m.3f9kq2x7ab0c --erase
  lorebook forget --from-session s.8d1k2m4n6p0q --erase
  lorebook forget --since 2h --all
  lorebook forget --trash --erase                         empty the trash")]
pub struct Args {
    /// Their names or ids
    #[arg(value_name = "REF", required_unless_present_any = ["Span", "trash"], conflicts_with_all = ["Span", "trash"])]
    refs: Vec<String>,
    #[command(flatten)]
    span: Span,
    /// Those in the trash. With --erase, this empties it
    #[arg(long)]
    trash: bool,
    /// Forget many without being asked first
    #[arg(long, short)]
    yes: bool,
    /// Destroy every version of them, in the store's files too. This cannot be undone
    #[arg(long)]
    erase: bool,
    /// Refuse unless it is still at this version
    #[arg(long, value_name = "N")]
    if_version: Option<u32>,
    /// The session that this is done in
    #[arg(long)]
    session: Option<String>,
}

/// Memories chosen by where and when they came from.
#[derive(clap::Args)]
pub struct Span {
    /// Only those from this session, by its id or handle
    #[arg(long, value_name = "SESSION")]
    pub from_session: Option<String>,
    /// Only those from this time on: a date, a time, or a span such as 2h or 7d
    #[arg(long, value_name = "TIME")]
    pub since: Option<String>,
    /// Only those up to this time
    #[arg(long, value_name = "TIME")]
    pub until: Option<String>,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let Args { refs, span: Span { from_session, since, until }, trash, yes, erase, if_version, session } = args;
    let (since, until) = app.in_own_days(since, until);
    if refs.is_empty() {
        let (scope, all) = (app.scope()?, app.flags.all);
        return forget_many(build!(ForgetMany { scope, all, from_session, since, until, trash, erase }), yes, app);
    }
    if if_version.is_some() && refs.len() > 1 {
        return Err(Error::invalid(
            "--if-version is for one memory.",
            "Use `lorebook consolidate --delete REF@VERSION`.",
        ));
    }
    forget(refs, &build!(Forget { scope: app.one_scope()?, erase, if_version, session }), app)
}

fn forget_many(request: ForgetMany, yes: bool, app: &App) -> Result<ExitCode> {
    let mut counting = request.clone();
    counting.dry_run = true;
    let mut result = app.api()?.forget_many(counting)?;
    if result.count > 0 {
        let what = if request.erase { "erased for good" } else { "moved to the trash" };
        let plan = format!("{} will be {what}.", count_of(result.count, "memory", "memories"));
        if yes {
            app.output.note(&plan);
        } else if !input::can_ask(app) || input::choose(&format!("{plan} Go ahead? [y/n]"), "yn") != Some('y') {
            return Err(Error::invalid(format!("{plan} Nothing has been changed yet."), "Pass --yes to agree."));
        }
    }
    // A session that has no memories may still have a receipt to erase.
    if result.count > 0 || yes {
        result = app.api()?.forget_many(request)?;
    }
    app.output.show(&result, |text| {
        text.add(GOOD.bold(), if result.erased { "Erased " } else { "Forgot " });
        text.line(PLAIN, count_of(result.count, "memory", "memories"));
        caution(text, &result.warnings);
    })
}

/// Makes `request` for each of `refs`.
pub fn forget(refs: Vec<String>, request: &Forget, app: &App) -> Result<ExitCode> {
    let is_alone = refs.len() == 1;
    let last = refs.last().cloned();
    let change = |reference: String| {
        let mut request = request.clone();
        // Each erasure would rewrite the store and every backup.
        let is_last = last.as_ref() == Some(&reference);
        (request.reference, request.defer) = (reference, request.erase && !is_last);
        let forgotten = app.api()?.forget(request.clone());
        if forgotten.is_err() && request.erase && is_last && !is_alone {
            app.api()?.status(GetStatus::default())?;
        }
        forgotten
    };
    several::for_each(app, refs, change, |text, forgotten| describe(text, forgotten, is_alone))
}

fn describe(text: &mut Text, forgotten: &Forgotten, is_alone: bool) {
    let back = if is_alone { "undo".to_owned() } else { format!("restore {}", forgotten.id) };
    match &forgotten.memory {
        // It was only a file, and the warning names it.
        Some(memory) if forgotten.change.is_none() => text.add(GOOD.bold(), "Forgot ").line(NAME, memory.label()),
        Some(memory) => text
            .add(GOOD.bold(), "Forgot ")
            .add(NAME, memory.label())
            .line(QUIET, format!(" (`lorebook {back}` brings it back)")),
        None => text.add(GOOD.bold(), "Erased ").line(NAME, &forgotten.id),
    };
    caution(text, &forgotten.warnings);
    for other in &forgotten.quoted_by {
        text.add(CAUTION, "Still quoted by ").add(NAME, &other.id).line(PLAIN, format!(" in {}", other.scope));
    }
    if !forgotten.quoted_by.is_empty() {
        text.line(QUIET, "`lorebook show REF` reads one, and `lorebook forget --erase REF...` erases them too.");
    }
}

pub fn caution(text: &mut Text, warnings: &[String]) {
    warnings.iter().for_each(|warning| _ = text.line(CAUTION, warning));
}
