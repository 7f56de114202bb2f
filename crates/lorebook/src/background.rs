//! Running the jobs that are due, without a daemon: in a short child of a hook, or beside an MCP server.
//! A server runs its own.

use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use lorebook_api::{Api, GetDueJobs, Maintain, build};
use lorebook_engine::{Clock, Options, config};

use crate::destination::Destination;
use crate::hook::spool::Spool;
use crate::sync;
use crate::wiring::launch;

/// The time limit of one run. With the grace that `maintain` allows itself, a child is gone within 30 seconds,
/// unless it is waiting for a language model.
const RUN_SECONDS: u32 = 20;
const PAUSE: Duration = Duration::from_secs(60);

/// Starts `lorebook maintain` if a job is due, and does not wait for it. If that fails, a later hook tries again.
pub fn start_child_if_due(api: &dyn Api, destination: &Destination) {
    if !destination.is_named_server() && (sync::is_due(destination) || has_due_jobs(api)) {
        start_child(destination);
    }
}

fn has_due_jobs(api: &dyn Api) -> bool {
    api.due_jobs(GetDueJobs::default()).is_ok_and(|due| !due.jobs.is_empty())
}

/// As any command does, the child first stores what hooks have spooled.
pub fn start_child(destination: &Destination) {
    let options = &destination.options;
    let Ok(launch) = options.create_home().and_then(|()| launch(options)) else { return };
    let mut child = Command::new(launch.program);
    match destination.server_url().filter(|_| destination.is_named_server()) {
        Some(url) => child.args(["whoami", "--server", &url]),
        None if config::load(options).is_ok_and(|settings| !settings.jobs.background) => child.arg("whoami"),
        None => child.args(["maintain", "--due-only", "--seconds", &RUN_SECONDS.to_string()]),
    };
    child.args(launch.options);
    child.envs(options.database_url().map(|url| ("LOREBOOK_DATABASE", url)));
    // A host waits for a hook's pipes to close, and may end its whole process group.
    child.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).current_dir(options.home());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut child, 0);
    #[cfg(windows)]
    keep_own_pipes();
    let _ = child.spawn();
}

/// On Windows a child inherits every handle that it can, whatever its own streams are.
#[cfg(windows)]
#[allow(unsafe_code, reason = "the standard library has no stable way to say this")]
fn keep_own_pipes() {
    use std::os::windows::io::{AsRawHandle, RawHandle};

    const HANDLE_FLAG_INHERIT: u32 = 1;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn SetHandleInformation(handle: RawHandle, mask: u32, flags: u32) -> i32;
    }
    for handle in
        [std::io::stdin().as_raw_handle(), std::io::stdout().as_raw_handle(), std::io::stderr().as_raw_handle()]
    {
        // SAFETY: It touches no memory of ours, and fails harmlessly for a stream that is not open.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}

/// Stores what hooks have spooled and, given an API, runs the jobs that are due. The process may end at any moment.
pub fn start_thread(jobs: Option<Arc<dyn Api>>, options: Options, clock: Clock) {
    std::thread::spawn(move || {
        loop {
            // The user may have logged in or out meanwhile.
            let destination = Destination::of(options.clone());
            Spool::catch_up_all(&destination, clock);
            sync::run_if_due(&destination, clock);
            if let Some(api) = jobs.as_deref().filter(|api| has_due_jobs(*api)) {
                // A job's failure is kept for `lorebook activity`.
                let _ = api.maintain(build!(Maintain { due_only: true, seconds: Some(RUN_SECONDS) }));
            }
            std::thread::sleep(PAUSE);
        }
    });
}
