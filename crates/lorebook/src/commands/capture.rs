use std::process::ExitCode;

use lorebook_api::{Code, Error, Result, SwitchCapture, build};
use lorebook_engine::config;

use crate::app::App;
use crate::output::{CAUTION, GOOD, PLAIN};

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
        }
    })
}
