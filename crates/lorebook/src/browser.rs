//! Opening a link in the user's browser.

use std::process::{Command, Stdio};

use crate::output::Output;

pub fn open(url: &str, output: Output) {
    let system = match std::env::consts::OS {
        "macos" => "open",
        "windows" => "explorer",
        _ => "xdg-open",
    };
    let mut browser =
        Command::new(std::env::var_os("BROWSER").filter(|name| !name.is_empty()).unwrap_or(system.into()));
    let started = browser.arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    match started {
        Ok(mut child) => drop(std::thread::spawn(move || child.wait())),
        Err(_) => output.note("No browser could be started. Open the link yourself."),
    }
}
