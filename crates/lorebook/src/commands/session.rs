use std::process::ExitCode;

use lorebook_api::{Delivery, ListSessions, Receipt, Result, SessionSummary, ShowSession, Sourced, build};
use lorebook_core::text::{clip, grouped};

use crate::app::App;
use crate::cli::Page;
use crate::output::memories::minute;
use crate::output::{BAD, CAUTION, GOOD, NAME, PLAIN, QUIET, STRONG, Table, Text};

/// See what each session did, what it was given, and what its agent read
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lorebook session list
  lorebook session show s.k81vd4n0zq6e")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List sessions, the most recently active first
    List(Filter),
    /// Tell what a session did, and print its receipt
    Show {
        /// Its id or handle
        session: String,
    },
}

#[derive(clap::Args)]
struct Filter {
    /// Only those active from this time on: a date, a time, or a span such as 7d
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Only those that had started by this time
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    /// Only those on this git branch
    #[arg(long)]
    branch: Option<String>,
    /// Only those that edited this file, or one in this folder
    #[arg(long, value_name = "PATH")]
    file: Option<String>,
    #[command(flatten)]
    page: Page,
}

/// A path as it is typed in the working folder, from the repository's root.
pub fn in_checkout(path: String) -> String {
    std::path::absolute(&path).ok().as_deref().and_then(lorebook_workspace::way_to).unwrap_or(path)
}

pub fn tell(text: &mut Text, session: &SessionSummary) {
    let Some(title) = &session.title else { return };
    let marks =
        [Some(&session.handle), Some(&minute(session.active_at)), session.host.as_ref(), session.branch.as_ref()]
            .map(|mark| mark.cloned());
    text.line(STRONG, title).line(QUIET, marks.into_iter().flatten().collect::<Vec<_>>().join("  "));
    Table::default()
        .field("outcome", session.outcome.as_deref().unwrap_or_default())
        .field("left open", session.open.join(" "))
        .field("files", session.files.join(", "))
        .field("commits", session.commits.join("; "))
        .write_to(text);
    text.blank_line();
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    match args.action {
        Action::List(page) => list(page, app),
        Action::Show { session } => {
            let receipt = app.api()?.show_session(build!(ShowSession { session }))?;
            app.output.show(&receipt, |text| describe(text, &receipt))
        }
    }
}

fn list(Filter { since, until, branch, file, page: Page { limit, cursor } }: Filter, app: &App) -> Result<ExitCode> {
    let listed = app.api()?.list_sessions(build!(ListSessions {
        scope: app.scope()?,
        all: app.flags.all,
        since,
        until,
        branch,
        file: file.map(in_checkout),
        limit,
        cursor
    }))?;
    app.output.show(&listed, |text| {
        if listed.sessions.is_empty() {
            text.line(QUIET, "No sessions here. Add --all to see every project's.");
            return;
        }
        let mut table = Table::with_headings(&["handle", "active", "scope", "branch", "files", "title"]);
        for session in &listed.sessions {
            table.row([
                (NAME, &session.handle),
                (PLAIN, &minute(session.active_at)),
                (PLAIN, &session.scope),
                (PLAIN, session.branch.as_deref().unwrap_or("-")),
                (PLAIN, &session.files.len().to_string()),
                (PLAIN, &clip(session.title.as_ref().unwrap_or(&session.id), 80)),
            ]);
        }
        table.write_to(text);
        text.more(listed.next.as_deref());
    })
}

fn describe(text: &mut Text, receipt: &Receipt) {
    let (session, settings) = (&receipt.session, &receipt.settings);
    tell(text, session);
    let names = |names: &Sourced<Vec<String>>| {
        format!(
            "{} ({})",
            if names.value.is_empty() { "none".to_owned() } else { names.value.join(", ") },
            names.source
        )
    };
    Table::default()
        .field("session", format!("{} ({})", session.id, session.handle))
        .field("scope", &session.scope)
        .field("model", session.model.as_deref().unwrap_or("not known"))
        .field("budget", format!("{} ({})", grouped(settings.budget.value), settings.budget.source))
        .field(
            "cap",
            receipt.cap.map(|cap| format!("{cap} (the host's; it wins over a higher budget)")).unwrap_or_default(),
        )
        .field("mute", names(&settings.mute))
        .field("preload", names(&settings.preload))
        .field("index", format!("{} characters", grouped(receipt.index_chars)))
        .write_to(text);
    receipt.deliveries.iter().for_each(|delivery| describe_delivery(text, delivery));
    if !receipt.reads.is_empty() {
        text.blank_line().line(STRONG, "Read by the agent");
        let mut table = Table::default();
        for read in &receipt.reads {
            let (label, how) = (
                read.memory.name.as_ref().unwrap_or(&read.memory.id),
                if read.by_name { "by name" } else { "by recall" },
            );
            table.row([(NAME, label), (QUIET, &read.memory.scope), (PLAIN, &minute(read.at)), (QUIET, how)]);
        }
        table.write_to(text);
    }
}

fn describe_delivery(text: &mut Text, delivery: &Delivery) {
    let model = delivery.model.as_ref().map(|model| format!(", for {model}")).unwrap_or_default();
    text.blank_line().add(STRONG, format!("{} {}", minute(delivery.at), delivery.kind));
    text.line(QUIET, format!("  {}, {} characters{model}", delivery.id, grouped(delivery.chars)));
    let mut table = Table::default();
    for item in &delivery.included {
        let detail = if item.digest.is_empty() {
            "erased".to_owned()
        } else {
            format!("{}, {} characters", item.digest, grouped(item.chars))
        };
        table.row([(GOOD, item.section.as_str()), (NAME, item.label()), (QUIET, &item.scope), (QUIET, &detail)]);
    }
    for id in &delivery.removed {
        table.row([(BAD, "removed"), (NAME, id)]);
    }
    for omitted in &delivery.omitted {
        table.row([
            (CAUTION, "withheld"),
            (NAME, omitted.label()),
            (QUIET, &omitted.scope),
            (QUIET, omitted.reason.as_str()),
        ]);
    }
    table.write_to(text);
}
