use std::process::ExitCode;

use lorebook_api::{Concern, Difference, Forget, Resolve, Result, Review, ReviewItem, ReviewQueue, Verdict, build};
use lorebook_core::text::{clip, one_line};

use crate::app::App;
use crate::cli::{Page, word};
use crate::input;
use crate::output::{CAUTION, GOOD, NAME, PLAIN, QUIET, Text, memories};

const TEXT_CHARS: usize = 600;

/// Decide about possible duplicates and conflicts, and stale or expired memories
#[derive(clap::Args)]
#[command(after_help = "\
On a terminal it asks about each item. Otherwise it lists them, and a flag decides one.

Examples:
  lorebook review
  lorebook review --keep r.8w2k5hq0cd3n
  lorebook review --supersede r.8w2k5hq0cd3n --winner m.3f9kq2x7ab0c
  lorebook review --merge r.8w2k5hq0cd3n --content \"Tabs in Go, spaces elsewhere\"")]
pub struct Args {
    /// Let all the memories of this group stand
    #[arg(long, value_name = "ID", group = "decision")]
    keep: Option<String>,
    /// Make one memory of this group, with the tags and uses of all
    #[arg(long, value_name = "ID", groups = ["decision", "choice"])]
    merge: Option<String>,
    /// Let one memory of this group replace the others
    #[arg(long, value_name = "ID", groups = ["decision", "choice"])]
    supersede: Option<String>,
    /// Say that this stale or expired memory still holds
    #[arg(long, value_name = "REF", group = "decision")]
    confirm: Option<String>,
    /// The memory that stays [default: the newest]
    #[arg(long, value_name = "REF", requires = "choice")]
    winner: Option<String>,
    /// The merged text [default: the winner's for a duplicate, all the texts for a conflict]
    #[arg(long, value_name = "TEXT", requires = "merge")]
    content: Option<String>,
    /// List the queue without asking
    #[arg(long, group = "decision")]
    list: bool,
    /// Only items of this type
    #[arg(long = "type", value_name = "TYPE", ignore_case = true, value_parser = word::<Concern>(Concern::WORDS))]
    concern: Option<Concern>,
    #[command(flatten)]
    page: Page,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    if let Some(reference) = args.confirm {
        return super::confirm::confirm(vec![reference], app);
    }
    let decisions = [(Verdict::Keep, args.keep), (Verdict::Merge, args.merge), (Verdict::Supersede, args.supersede)];
    if let Some((verdict, id)) = decisions.into_iter().find_map(|(verdict, id)| Some((verdict, id?))) {
        let (scope, winner, content) = (app.one_scope()?, args.winner, args.content);
        return resolve(app, build!(Resolve { scope, id, verdict, winner, content }));
    }

    let (scope, Page { limit, cursor }) = (app.scope()?, args.page);
    let (all, outdated) = (app.flags.all, app.outdated(scope.as_deref())?);
    let request = build!(Review { scope, all, concern: args.concern, outdated, limit, cursor });
    let queue = app.api()?.review(request.clone())?;
    // Changes need a scope, which the read-only view and a folder outside any project do not have.
    if !args.list && request.scope.is_some() && !queue.items.is_empty() && input::can_ask(app) {
        return go_through(app, request);
    }
    app.output.show(&queue, |text| list(text, &queue))
}

fn resolve(app: &App, request: Resolve) -> Result<ExitCode> {
    let verb = if request.verdict == Verdict::Merge { "Merged into" } else { "Kept" };
    let resolved = app.api()?.resolve(request)?;
    app.output.show(&resolved, |text| {
        resolved.memories.iter().for_each(|memory| memories::headline(text, verb, memory));
    })
}

fn list(text: &mut Text, queue: &ReviewQueue) {
    if queue.items.is_empty() {
        text.line(QUIET, "Nothing to review.");
        return;
    }
    queue.items.iter().for_each(|item| _ = describe(text, item).blank_line());
    text.line(QUIET, "Decide with --keep, --merge, --supersede or --confirm and an item's id.")
        .more(queue.next.as_deref());
}

fn describe<'t>(text: &'t mut Text, item: &ReviewItem) -> &'t mut Text {
    let reason = match (item.concern, item.difference) {
        (Concern::Stale, _) => "a file that it cites has changed or gone",
        (Concern::Expired, _) => "it has gone untouched for so long that it is no longer sent",
        (_, Some(Difference::Negation)) => "one denies what the other says",
        (_, Some(Difference::Number)) => "a number differs",
        (_, Some(Difference::Name)) => "a name differs",
        (_, Some(_)) => "the wording differs",
        (_, None) => "they say the same",
    };
    text.add(NAME, &item.id).add(CAUTION.bold(), format!("  {}", item.concern)).line(QUIET, format!("  {reason}"));
    for (number, memory) in (1..).zip(&item.memories) {
        text.line(PLAIN, format!("  {number}. {}", one_line(&clip(&memory.content, TEXT_CHARS))));
        let (label, date) = (memory.label(), lorebook_core::time::date(memory.at));
        text.line(QUIET, format!("     {label} in {}, {}, {date}", memory.scope, memory.load));
    }
    text
}

/// Each item is fetched anew, since a decision may have settled later ones too.
fn go_through(app: &App, mut request: Review) -> Result<ExitCode> {
    request.limit = Some(1);
    while let Some(item) = app.api()?.review(request.clone())?.items.pop() {
        describe(&mut Text::default(), &item).print();
        let (scope, id) = (request.scope.clone(), item.id.clone());
        let answer = match item.memories.len() {
            1 => input::choose("[c]onfirm, [f]orget, [s]kip or [q]uit?", "cfsq"),
            2 => input::choose("[k]eep both, [m]erge, keep only [1] or [2], [s]kip or [q]uit?", "km12sq"),
            count => {
                let choices: String = (1..=count).map(|number| number.to_string()).chain(["kmsq".into()]).collect();
                input::choose(
                    &format!("[k]eep all, [m]erge, keep only one of [1] to [{count}], [s]kip or [q]uit?"),
                    &choices,
                )
            }
        };
        let outcome = match answer {
            None | Some('q') => return Ok(ExitCode::SUCCESS),
            Some('s') => Ok(ExitCode::SUCCESS),
            Some('c') => super::confirm::confirm(vec![id], app),
            Some('f') => super::forget::forget(vec![id], &build!(Forget { scope }), app),
            Some('k') => resolve(app, build!(Resolve { scope, id, verdict: Verdict::Keep })),
            Some('m') => resolve(app, build!(Resolve { scope, id, verdict: Verdict::Merge })),
            Some(number) => {
                let winner =
                    ('1'..).zip(&item.memories).find(|(own, _)| *own == number).map(|(_, memory)| memory.id.clone());
                resolve(app, build!(Resolve { scope, id, verdict: Verdict::Supersede, winner }))
            }
        };
        // After a refusal the same item comes again, to be decided another way.
        match outcome {
            Ok(_) => request.cursor = Some(item.id),
            Err(error) => _ = app.output.fail(&error),
        }
        Text::default().blank_line().print();
    }
    Text::default().line(GOOD, "That was the last one.").print();
    Ok(ExitCode::SUCCESS)
}
