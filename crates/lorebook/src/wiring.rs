//! Where this user's agents keep their settings, and how they should start this program.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use lorebook_api::{Error, Result};
use lorebook_engine::Options;
use lorebook_hosts::install::{Launch, UserDirs};

/// What starts this command, if that is not the running executable.
pub static LAUNCHER: OnceLock<PathBuf> = OnceLock::new();

#[expect(clippy::disallowed_methods)]
pub fn program() -> Result<PathBuf> {
    let found = LAUNCHER.get().cloned().map_or_else(std::env::current_exe, Ok);
    found.map_err(|cause| Error::file("find", "this program".as_ref(), cause))
}

pub fn user_dirs() -> Result<UserDirs> {
    let home = std::env::home_dir().filter(|home| home.is_absolute());
    let home = home.ok_or_else(|| Error::invalid("Your home folder is not known.", "Set HOME."))?;
    Ok(UserDirs { home, variables: std::env::vars_os().collect() })
}

pub fn launch(options: &Options) -> Result<Launch> {
    let program = program()?;
    let (home, models) = (spelled_out(options.home())?, spelled_out(&options.models_dir())?);
    Ok(Launch {
        program: spelled_out(&on_path(&program).unwrap_or(program))?,
        options: vec!["--home".into(), home, "--models-dir".into(), models],
    })
}

/// A package manager's link on the `PATH` outlives an upgrade, and the versioned file behind it does not.
fn on_path(program: &Path) -> Option<PathBuf> {
    let (name, target) = (program.file_name()?, dunce::canonicalize(program).ok()?);
    let path = std::env::var_os("PATH")?;
    let mut candidates = std::env::split_paths(&path).map(|folder| folder.join(name));
    candidates
        .find(|candidate| candidate.is_absolute() && dunce::canonicalize(candidate).is_ok_and(|path| path == target))
}

fn spelled_out(path: &Path) -> Result<String> {
    let absolute = std::path::absolute(path).map_err(|cause| Error::file("find", path, cause))?;
    // Collecting the components drops a trailing slash, so one folder has one spelling.
    let text = absolute.components().collect::<PathBuf>().into_os_string().into_string();
    text.map_err(|_| Error::file("register", path, "a settings file cannot hold a path that is not UTF-8"))
}
