use std::path::Path;
use std::process::ExitCode;

use lorebook_api::{CaptureState, Code, Error, Folder, GetSession, Result, SwitchCapture, build};
use lorebook_core::context::as_handle;
use lorebook_core::record::GLOBAL;
use lorebook_engine::config;
use lorebook_workspace::policy::{self, Location, Target};

use crate::app::App;
use crate::output::{CAUTION, GOOD, PLAIN, QUIET};

/// Turn the capture of sessions off or on
#[derive(clap::Args)]
#[command(after_help = "\
Memory is still delivered while capture is off, and what was captured before stays.

Examples:
  lorebook capture off                  in this project
  lorebook capture off --session s1     in one session
  lorebook capture off --global         everywhere
  lorebook capture                      say how it stands")]
pub struct Args {
    /// What to do
    #[arg(value_enum, default_value_t, ignore_case = true)]
    switch: Switch,
    /// Only this session, by its id or the handle that its blocks show
    #[arg(long)]
    session: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Switch {
    Off,
    On,
    #[default]
    Status,
}

pub fn run(Args { switch, session }: Args, app: &App) -> Result<ExitCode> {
    let mut enabled = (switch != Switch::Status).then_some(switch == Switch::On);
    if let Some(enabled) = enabled.take_if(|_| app.flags.global && session.is_none()) {
        super::config::change(app, "capture.enabled", Some(&enabled.to_string()))?;
    }
    let handle = session.as_deref().map(as_handle);
    let location = app.location().in_session(handle.clone());
    let target = match (&handle, &app.flags.project) {
        (Some(handle), _) => Some(Target::session(handle)),
        (None, Some(_)) => None,
        (None, None) => Some(Target::around(&app.workspace()?)),
    };
    // The policy comes first, so that a store which cannot be reached keeps nothing on.
    if enabled == Some(false) && !app.flags.all {
        set(false, target.as_slice(), app)?;
    }
    if let Some(session) = session.clone()
        && app
            .api()?
            .get_session(build!(GetSession { session }))
            .is_err_and(|error| error.code == Code::SessionNotFound)
    {
        app.output.note("No such session is known yet; this holds if one starts. See `lorebook session list --all`.");
    }
    let scope = app.one_scope()?;
    let in_store = enabled.filter(|_| scope.is_some() || session.is_some());
    let mut state =
        app.api()?.switch_capture(build!(SwitchCapture { scope: scope.clone(), session, enabled: in_store }))?;
    if let Some(enabled) = enabled {
        let mut targets = Vec::from_iter(target);
        if handle.is_none() && scope.is_some() {
            let folders = lorebook_workspace::folders_of(app.api()?, scope.as_deref())?;
            let is_here = |folder: &&Folder| Path::new(&folder.path).is_dir();
            targets.extend(folders.iter().filter(is_here).map(|folder| Target::folder(folder.path.as_ref())));
            targets.push(Target::project(&state.scope));
        }
        set(enabled, &targets, app)?;
    }
    // Hooks obey this machine's setting and policy, which a store knows nothing of.
    state.off_everywhere |= !config::load(&app.options)?.capture.enabled;
    let (policy, is_about_here) = (app.policy()?, app.flags.project.is_none() && !app.flags.global);
    let location =
        if is_about_here { location } else { Location::default().in_project(Some(&state.scope)).in_session(handle) };
    let is_lorebook_on = policy.allows(policy::Switch::Lorebook, &location);
    for rule in policy.rules_against(policy::Switch::Capture, &location) {
        match rule.switch {
            policy::Switch::Lorebook => {
                app.output.note(&format!("{rule}. `lorebook on` turns it on."));
                state.off_for_project = true;
            }
            _ if rule.target.is_session() => state.off_for_session = true,
            _ if rule.target == Target::Everywhere => state.off_everywhere = true,
            _ => state.off_for_project = true,
        }
    }
    state.enabled &= !(state.off_everywhere || state.off_for_project || state.off_for_session);
    let to_turn_on = way_to_turn_on(&state).filter(|_| is_lorebook_on || state.off_everywhere);
    if let Some(hint) = to_turn_on.filter(|_| switch == Switch::On && state.off_everywhere) {
        return Err(Error::new(Code::InvalidSetting, "Capture is still off, because it is off everywhere.", hint));
    }
    app.output.show(&state, |text| {
        let project = if state.scope == GLOBAL { "in this folder".to_owned() } else { format!("in {}", state.scope) };
        let locations = [
            (state.off_everywhere, "everywhere"),
            (state.off_for_project, &project),
            (state.off_for_session, "in that session"),
        ];
        let off: Vec<_> = locations.into_iter().filter(|(is_off, _)| *is_off).map(|(_, location)| location).collect();
        if state.enabled {
            text.add(PLAIN, "Capture is ").add(GOOD, "on").line(PLAIN, ".");
        } else {
            text.add(PLAIN, "Capture is ").add(CAUTION, "off").line(PLAIN, format!(" {}.", off.join(" and ")));
            to_turn_on.into_iter().for_each(|hint| _ = text.line(QUIET, hint));
        }
    })
}

fn set(is_on: bool, targets: &[Target], app: &App) -> Result<()> {
    let now = app.clock.now();
    app.change_policy(|policy| {
        for target in targets {
            if is_on {
                let location = target.path().map(|path| Location::of(path.as_ref())).unwrap_or_default();
                policy.turn_on(policy::Switch::Capture, target, &location, now);
            } else {
                policy.turn_off(policy::Switch::Capture, target.clone(), now);
            }
        }
    })
}

/// What turns on the widest of the switches that are off.
fn way_to_turn_on(state: &CaptureState) -> Option<&'static str> {
    let ways = [
        (state.off_everywhere, "`lorebook capture on --global` turns on the setting capture.enabled."),
        (state.off_for_project, "`lorebook capture on` turns it on in the project."),
        (state.off_for_session, "`lorebook capture on --session S` turns it on in the session."),
    ];
    ways.into_iter().find_map(|(is_off, way)| is_off.then_some(way))
}
