mod report;

use std::io::IsTerminal;
use std::process::ExitCode;

use lorebook_api::{Error, Insight, ListInsights, Load, Result, build};
use lorebook_engine::{Engine, config};
use lorebook_formats::Sources;
use lorebook_hosts::Host;
use lorebook_hosts::install::{Goal, Integration, Launch, Registration, UserDirs, Wiring, notes};

use super::import;
use crate::app::App;
use crate::cli::word;
use crate::destination::{Destination, Login};
use crate::output::{QUIET, STRONG, Text};
use crate::wiring::{launch, user_dirs};
use report::{Action, Change, Report, describe_outcome, describe_plan};

const MOST_INSIGHTS: usize = 500;

/// Connect your coding agents: register the hooks and the MCP server
#[derive(clap::Args)]
#[command(after_help = "\
It shows what it will change and asks first. Your own entries and comments are kept, and running it again changes nothing.

Examples:
  lorebook setup                        every agent that is installed
  lorebook setup claude-code --yes
  lorebook setup --dry-run
  lorebook setup --uninstall")]
pub struct Args {
    /// The agents to connect [default: those that are installed]
    #[arg(value_name = "HOST", ignore_case = true, value_parser = word::<Host>(Host::WORDS))]
    hosts: Vec<Host>,
    /// Agree to the changes, to capture and to importing past sessions, without being asked
    #[arg(long, short)]
    yes: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Take Lorebook out of the agents' settings. Your memories stay
    #[arg(long)]
    uninstall: bool,
    /// Deliver memory, but capture nothing
    #[arg(long, conflicts_with = "uninstall")]
    no_capture: bool,
    /// Do not fetch the embedding model now
    #[arg(long, conflicts_with = "uninstall")]
    no_model: bool,
    /// Do not import the sessions that the agents have kept
    #[arg(long, conflicts_with = "uninstall")]
    no_import: bool,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let (dirs, launch) = (user_dirs()?, launch(&app.options)?);
    let goal = if args.uninstall { Goal::Removed } else { Goal::Installed };
    let hosts = chosen_hosts(&args, &dirs)?;
    let entries = hosts.iter().flat_map(|&host| Registration::all_of(host, &dirs));
    let changes: Vec<_> = entries.filter_map(|entry| plan(entry, goal, &launch)).collect();
    let has_hooks = !args.uninstall && changes.iter().any(|change| change.entry.part == Integration::Hooks);
    let gets_hooks = |host| {
        let mut of_host =
            changes.iter().filter(|change| (change.entry.host, change.entry.part) == (host, Integration::Hooks));
        of_host.any(|change| matches!(change.action, Action::Add | Action::Update))
    };
    let notes = hosts.iter().filter(|_| !args.uninstall).flat_map(|&host| notes(host, &dirs, gets_hooks(host)));
    let notes = notes.collect();
    let login = if args.uninstall { Login::read(&app.options).unwrap_or_default() } else { Login::read(&app.options)? };
    let (server, user) = login.map(|login| (login.url, login.member.1)).unzip();
    let mut report = Report {
        applied: false,
        home: app.options.home().to_owned(),
        in_postgres: app.options.database_url().is_some(),
        server,
        user,
        capture: has_hooks && !args.no_capture && config::load(&app.options)?.capture.enabled,
        distil: if args.uninstall { None } else { config::disclosure(&config::load(&app.options)?) },
        changes,
        history: Vec::new(),
        imported: None,
        learnt: Vec::new(),
        notes,
        warnings: Vec::new(),
    };
    let has_work = report.changes.iter().any(|change| !matches!(change.action, Action::Keep | Action::Refuse));
    if report.capture && !args.no_import && (has_work || args.yes) {
        report.history = hosts.iter().flat_map(|&host| dirs.histories(host)).collect();
    }
    let history = Sources::of_agents(&report.history).ok().filter(|sources| sources.count() > 0);
    if !app.output.json {
        describe_plan(&report, history.as_ref(), args.yes && !args.dry_run).print();
    }
    // This bears on the answer, so it comes before the question.
    let cautions = Vec::from_iter(other_server(&report, app)?.filter(|_| !args.uninstall));
    app.output.warn(&cautions);

    if !args.dry_run && (args.yes || !has_work || ask("Go ahead?", app)?) {
        let declines_capture = has_work && report.capture && !args.yes && !ask("Capture sessions?", app)?;
        // Before any hook exists, so that not one event is captured against the user's wish.
        if args.no_capture || declines_capture {
            super::config::change(app, "capture.enabled", Some("false"))?;
            report.capture = false;
        }
        apply(&mut report, &args, goal, &launch, app)?;
        if let Some(history) = history.filter(|_| report.capture)
            && (args.yes || ask("Import past sessions?", app)?)
        {
            match import_history(&history, app) {
                Ok((imported, learnt)) => (report.imported, report.learnt) = (Some(imported), learnt),
                Err(error) => report.warnings.push(format!("The past sessions were not all imported. {error}")),
            }
            report.warnings.extend(report.imported.iter().flat_map(|imported| imported.outcome.warnings.clone()));
        }
    }
    app.output.warn(&report.warnings);
    report.warnings.splice(..0, cautions);
    app.output.show(&report, |text| describe_outcome(&report, has_work, args.uninstall, text))?;
    Ok(if report.changes.iter().any(|change| change.error.is_some()) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Past sessions go where the hooks will send new ones, whatever server this shell names. Gives their lessons too.
fn import_history(history: &Sources, app: &App) -> Result<(lorebook_formats::Report, Vec<Insight>)> {
    let mut options = app.options.clone();
    options.access.server = None;
    let destination = Destination::of(options).for_links_only();
    let api = app.connect(&destination)?;
    // Claude Code sends its own notes already, so they need only be found.
    let options = lorebook_formats::Options { load: Some(Load::Search), ..import::options_for(&destination, app)? };
    let mut imported = import::read(&*api, history, &options)?;
    import::find_patterns(&mut imported, &*api);
    let mut learnt = api.list_insights(build!(ListInsights { all: true, limit: Some(MOST_INSIGHTS) }))?.insights;
    learnt.retain(|insight| insight.insight_type.is_lesson());
    Ok((imported, learnt))
}

/// A warning of a server that this shell uses and the agents will not, since no token goes into their settings.
fn other_server(report: &Report, app: &App) -> Result<Option<String>> {
    let destination = report.destination();
    Ok(app.destination()?.server_url().filter(|url| Some(url) != report.server.as_ref()).map(|url| {
        format!("Agents use {url} only after `lorebook login {url}`. Until then their memory is {destination}.")
    }))
}

fn chosen_hosts(args: &Args, dirs: &UserDirs) -> Result<Vec<Host>> {
    let is_chosen = |host: &Host| {
        if args.hosts.is_empty() { args.uninstall || dirs.has(*host) } else { args.hosts.contains(host) }
    };
    let hosts: Vec<_> = Host::ALL.iter().copied().filter(is_chosen).collect();
    if hosts.is_empty() {
        let hint = format!("Install one, or name it: {}.", Host::WORDS.join(", "));
        return Err(Error::invalid("No coding agent was found.", hint));
    }
    Ok(hosts)
}

fn plan(entry: Registration, goal: Goal, launch: &Launch) -> Option<Change> {
    let action = entry.differs_from(goal, launch).and_then(|differs| match goal {
        Goal::Removed => Ok(differs.then_some(Action::Remove)),
        Goal::Installed => entry.wiring(launch).map(|wiring| match wiring {
            Wiring::Absent => Some(Action::Add),
            Wiring::Outdated => Some(Action::Update),
            Wiring::Current => Some(Action::Keep),
        }),
    });
    let (action, error) = match action {
        Ok(action) => (action?, None),
        Err(error) => (Action::Refuse, Some(error)),
    };
    Some(Change { what: entry.describe(launch), entry, action, error })
}

fn apply(report: &mut Report, args: &Args, goal: Goal, launch: &Launch, app: &App) -> Result<()> {
    // A hook never upgrades a store, so that is done here, and no host is pointed at a store that does not open.
    let engine = (!args.uninstall).then(|| Engine::open(app.options.clone())).transpose()?;
    if engine.is_some() {
        app.options.save_database()?;
    }
    for change in report.changes.iter_mut().filter(|change| change.error.is_none()) {
        if let Err(error) = change.entry.apply(goal, launch) {
            (change.action, change.error) = (Action::Refuse, Some(error));
        }
    }
    report.applied = true;
    let fetching = engine.filter(|engine| !args.no_model && engine.settings().embedding.download);
    if let Some(Err(error)) = fetching.map(|engine| engine.fetch_model()) {
        report.warnings.push(format!("Recall works on keywords until the model is fetched. {error} {}", error.hint));
    }
    Ok(())
}

/// Enter means yes. The end of the input does not.
fn ask(question: &str, app: &App) -> Result<bool> {
    if app.output.json || !std::io::stdin().is_terminal() {
        return Err(Error::invalid(
            "Nothing was changed, because there is no terminal to ask on.",
            "Pass --yes to agree.",
        ));
    }
    Text::default().add(STRONG, question).add(QUIET, " [Y/n] ").print_aside();
    let mut answer = String::new();
    let count = std::io::stdin().read_line(&mut answer).unwrap_or(0);
    Ok(count > 0 && matches!(answer.trim().to_lowercase().as_str(), "" | "y" | "yes"))
}
