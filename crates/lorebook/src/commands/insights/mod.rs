mod apply;

use std::process::ExitCode;

use lorebook_api::{
    Error, Insight, InsightStatus, InsightType, Insights, ListInsights, MarkInsight, RateInsight, Rating, Result,
    RunInsights, ShowInsight, SuggestInsights, build,
};
use lorebook_core::text::count_of;

use crate::app::App;
use crate::cli::{Page, word};
use crate::output::{CAUTION, GOOD, NAME, PLAIN, QUIET, STRONG, Table, Text};

/// See the patterns found across sessions, and turn them into instructions
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lorebook insights
  lorebook insights suggest
  lorebook insights apply i.7c1m9dd4r2vx
  lorebook insights feedback i.7c1m9dd4r2vx unhelpful --comment \"That was an outage\"")]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    filter: Filter,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Look for patterns now, rather than when the job is next due
    Run,
    /// List insights by impact, then confidence (the default)
    List(Filter),
    /// Show an insight with its evidence
    Show(Which),
    /// Give the insights that are worth applying, each as one instruction
    Suggest,
    /// Write an insight's instruction to CLAUDE.md or AGENTS.md, or save it as a memory
    Apply(apply::Args),
    /// Say whether an insight helped, which moves its confidence
    Feedback {
        #[command(flatten)]
        which: Which,
        /// What you thought of it
        #[arg(ignore_case = true, value_parser = word::<Rating>(Rating::WORDS))]
        rating: Rating,
        /// Why
        #[arg(long, value_name = "TEXT")]
        comment: Option<String>,
    },
    /// Turn an insight down, so that no run brings it back
    Dismiss(Which),
    /// Make a dismissed or applied insight active again
    Restore(Which),
}

#[derive(clap::Args)]
struct Which {
    /// The insight's id
    id: String,
}

#[derive(clap::Args)]
struct Filter {
    /// Only those of this type
    #[arg(long = "type", value_name = "TYPE", ignore_case = true, value_parser = word::<InsightType>(InsightType::WORDS))]
    insight_type: Option<InsightType>,
    /// Only those at this confidence or above
    #[arg(long, value_name = "0..1", allow_negative_numbers = true)]
    min_confidence: Option<f64>,
    /// Only those in this status [default: active]
    #[arg(long, ignore_case = true, value_parser = word::<InsightStatus>(InsightStatus::WORDS))]
    status: Option<InsightStatus>,
    #[command(flatten)]
    page: Page,
}

impl Filter {
    fn request(self) -> ListInsights {
        let Self { insight_type, min_confidence, status, page: Page { limit, cursor } } = self;
        build!(ListInsights { insight_type, min_confidence, status: status.unwrap_or_default(), limit, cursor })
    }
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let (api, all) = (app.api()?, app.flags.all);
    let bare = args.filter.request();
    if args.action.is_some() && bare != ListInsights::default() {
        return Err(Error::invalid("A filter stands before a subcommand.", "Put it after `list`, or leave it out."));
    }
    match args.action {
        None => list(app, bare),
        Some(Action::List(filter)) => list(app, filter.request()),
        Some(Action::Run) => {
            let scope = app.scope()?;
            // Outside any project there is little to find in `global` alone.
            let found = api.run_insights(build!(RunInsights { all: scope.is_none(), scope }))?;
            app.output.warn(&found.warnings);
            app.output.show(&found, |text| {
                let mut table = Table::default();
                found
                    .counts
                    .iter()
                    .for_each(|(insight_type, count)| _ = table.field(insight_type.as_str(), count.to_string()));
                table.field("new", found.new.to_string()).write_to(text);
            })
        }
        Some(Action::Show(Which { id })) => {
            let insight = api.show_insight(build!(ShowInsight { scope: app.one_scope()?, id }))?;
            app.output.show(&insight, |text| in_full(text, &insight))
        }
        Some(Action::Suggest) => {
            let suggested = api.suggest_insights(build!(SuggestInsights { scope: app.scope()?, all }))?;
            app.output.show(&suggested, |text| suggestions(text, &suggested))
        }
        Some(Action::Apply(args)) => apply::run(args, app),
        Some(Action::Feedback { which: Which { id }, rating, comment }) => {
            let rated = api.rate_insight(build!(RateInsight { scope: app.one_scope()?, id, rating, comment }))?;
            app.output.show(&rated, |text| headline(text, "Rated", &rated))
        }
        Some(Action::Dismiss(Which { id })) => mark(app, id, InsightStatus::Dismissed, "Dismissed"),
        Some(Action::Restore(Which { id })) => mark(app, id, InsightStatus::Active, "Restored"),
    }
}

fn list(app: &App, mut request: ListInsights) -> Result<ExitCode> {
    (request.scope, request.all) = (app.scope()?, app.flags.all);
    let listed = app.api()?.list_insights(request)?;
    app.output.show(&listed, |text| {
        if listed.insights.is_empty() {
            text.line(QUIET, "No insights here. A pattern needs two sessions; `lorebook insights run` looks now.");
            return;
        }
        let mut table = Table::with_headings(&["id", "scope", "type", "impact", "confidence", "seen", "about"]);
        for insight in &listed.insights {
            table.row([
                (NAME, &insight.id),
                (QUIET, &insight.scope),
                (PLAIN, insight.insight_type.as_str()),
                (PLAIN, &format!("{:.1}", insight.impact)),
                (PLAIN, &format!("{:.2}", insight.confidence)),
                (PLAIN, &insight.count.to_string()),
                (PLAIN, &insight.title),
            ]);
        }
        table.write_to(text);
        text.more(listed.next.as_deref());
    })
}

fn mark(app: &App, id: String, status: InsightStatus, verb: &str) -> Result<ExitCode> {
    let marked = app.api()?.mark_insight(build!(MarkInsight { scope: app.one_scope()?, id, status }))?;
    app.output.show(&marked, |text| headline(text, verb, &marked))
}

fn headline(text: &mut Text, verb: &str, insight: &Insight) {
    text.add(GOOD.bold(), verb).add(NAME, format!(" {}", insight.id));
    text.line(QUIET, format!(" (confidence {:.2}) {}", insight.confidence, insight.title));
}

fn suggestions(text: &mut Text, suggested: &Insights) {
    if suggested.insights.is_empty() {
        text.line(QUIET, "Nothing to suggest yet. `lorebook insights` lists those of lower confidence too.");
        return;
    }
    for insight in &suggested.insights {
        text.add(NAME, &insight.id)
            .add(STRONG, format!("  {}", insight.section))
            .line(QUIET, format!("  {}", seen(insight)));
        text.line(PLAIN, format!("  {}", insight.instruction));
        offer_globally(text, insight);
    }
    text.blank_line().line(QUIET, "`lorebook insights apply ID` adds one to the project's CLAUDE.md or AGENTS.md.");
}

fn in_full(text: &mut Text, insight: &Insight) {
    text.add(NAME.bold(), &insight.id).line(STRONG, format!("  {}", insight.title));
    let mut table = Table::default();
    table
        .field("type", format!("{}, {}, in {}", insight.insight_type, insight.status, insight.scope))
        .field("scores", format!("impact {:.1}, confidence {:.2}", insight.impact, insight.confidence))
        .field("seen", seen(insight))
        .field("succeeded", insight.success_rate.map(|rate| format!("{:.0}%", 100.0 * rate)).unwrap_or_default())
        .field("sessions", insight.sessions.join(", "))
        .field("evidence", insight.evidence.join(", "))
        .field("tags", insight.tags.join(", "))
        .field("fix", insight.fix.as_deref().unwrap_or_default());
    insight.samples.iter().for_each(|sample| _ = table.field("sample", sample));
    for feedback in &insight.feedback {
        table.field("feedback", format!("{} {}", feedback.rating, feedback.comment.as_deref().unwrap_or_default()));
    }
    table.write_to(text);
    offer_globally(text.blank_line().line(PLAIN, &insight.instruction), insight);
}

fn seen(insight: &Insight) -> String {
    format!(
        "{} in {}",
        count_of(insight.count, "time", "times"),
        count_of(insight.session_count, "session", "sessions")
    )
}

fn offer_globally(text: &mut Text, insight: &Insight) {
    if !insight.also_in.is_empty() {
        let (others, id) = (insight.also_in.join(", "), &insight.id);
        text.line(
            CAUTION,
            format!("  Also found in {others}. `lorebook insights apply {id} --to global` tells every project."),
        );
    }
}
