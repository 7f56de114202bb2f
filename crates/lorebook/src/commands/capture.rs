use std::process::ExitCode;

use lorebook_api::{CaptureState, Code, Error, Result, ShowSession, SwitchCapture, build};
use lorebook_engine::config;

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
        config::change(&app.options, "capture.enabled", Some(&enabled.to_string()))?;
    }
    if let Some(session) = session.clone()
        && app
            .api()?
            .show_session(build!(ShowSession { session }))
            .is_err_and(|error| error.code == Code::SessionNotFound)
    {
        app.output.note("No such session is known yet; this holds if one starts. See `lorebook session list --all`.");
    }
    let state = app.api()?.switch_capture(build!(SwitchCapture { scope: app.one_scope()?, session, enabled }));
    let mut state = state.map_err(|error| match error.code {
        Code::MemoryScopeRequired => {
            Error::new(error.code, error.message, "Run it in a project, or pass --project, --session or --global.")
        }
        _ => error,
    })?;
    // Hooks obey this machine's setting, which a server knows nothing of.
    state.off_everywhere |= !config::load(&app.options)?.capture.enabled;
    state.enabled &= !state.off_everywhere;
    let to_turn_on = way_to_turn_on(&state);
    if let Some(hint) = to_turn_on.filter(|_| switch == Switch::On && state.off_everywhere) {
        return Err(Error::new(Code::InvalidSetting, "Capture is still off, because it is off everywhere.", hint));
    }
    app.output.show(&state, |text| {
        let project = format!("in {}", state.scope);
        let places = [
            (state.off_everywhere, "everywhere"),
            (state.off_for_project, &project),
            (state.off_for_session, "in that session"),
        ];
        let off: Vec<_> = places.into_iter().filter(|(is_off, _)| *is_off).map(|(_, place)| place).collect();
        if state.enabled {
            text.add(PLAIN, "Capture is ").add(GOOD, "on").line(PLAIN, ".");
        } else {
            text.add(PLAIN, "Capture is ").add(CAUTION, "off").line(PLAIN, format!(" {}.", off.join(" and ")));
            to_turn_on.into_iter().for_each(|hint| _ = text.line(QUIET, hint));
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
