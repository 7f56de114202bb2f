//! What the user's policy lets a hook do, which is settled before anything is written.

use lorebook_api::{Error, Result};
use lorebook_core::context::handle_of;
use lorebook_core::settings::Settings;
use lorebook_engine::Clock;
use lorebook_hosts::hook::HookInput;
use lorebook_workspace::policy::{self, Location, Policy, Switch};

use super::clean;
use super::steps::Steps;
use crate::destination::Destination;

pub enum Admission {
    Off,
    /// With the reason, if the policy lacks a store's switches, so that nothing may be captured yet.
    On(Box<Steps>, Option<Error>),
}

pub fn admit(
    mut input: HookInput,
    destination: Destination,
    settings: Settings,
    project: Option<String>,
    clock: Clock,
) -> Result<Admission> {
    let options = destination.options.clone();
    input.folder = input.folder.or_else(|| std::env::current_dir().ok());
    let handle = handle_of(&input.session);
    let location = input.folder.as_deref().map(Location::of).unwrap_or_default();
    let location = location.in_project(project.as_deref()).in_session(Some(handle.clone()));

    let mut policy = Policy::read(options.home())?;
    let is_on = policy.allows(Switch::Lorebook, &location);
    let mut unmigrated = None;
    if is_on && !destination.is_migrated_into(&policy) {
        match destination.migrated_policy(clock) {
            Ok(migrated) => policy = migrated,
            Err(error) => unmigrated = Some(error),
        }
    }
    let is_allowed = settings.capture.enabled && policy.allows(Switch::Capture, &location);
    if !is_allowed && !input.events.is_empty() {
        options.create_home()?;
        policy::mark_unrecorded(options.home(), &handle)?;
    }
    if !is_on {
        return Ok(Admission::Off);
    }
    if let Some(folder) = &input.folder {
        input.events.iter_mut().for_each(|event| lorebook_workspace::in_checkout(folder, &mut event.happening));
    }
    // A summary would retell what was not captured.
    if policy::is_unrecorded(options.home(), &handle) {
        input.events.retain(|event| !matches!(event.happening, lorebook_api::Happening::Summarised { .. }));
    }
    let may_capture = is_allowed && unmigrated.is_none();
    let destination = destination.for_agent(&policy, &location, project.as_deref())?;
    let input = clean::cleaned(input, &options, &settings, clock.now())?;
    Ok(Admission::On(
        Box::new(Steps { input, destination, settings, project, clock, location, may_capture }),
        unmigrated,
    ))
}
