//! Printing: coloured on a terminal, plain in a pipe, or JSON.
//!
//! Outside text reaches the terminal only through [`Text`], which leaves out anything that a terminal would obey.

pub mod memories;
pub mod progress;
mod table;

use std::io::{IsTerminal, Write};
use std::process::ExitCode;
use std::sync::OnceLock;

use anstyle::{AnsiColor, Style};
use lorebook_api::{Code, Error, Result};
use lorebook_core::text::visible;
pub use table::Table;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const QUIET: Style = Style::new().dimmed();
pub const NAME: Style = AnsiColor::Cyan.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const CAUTION: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

/// Styled text being put together.
#[derive(Default)]
pub struct Text(String);

impl Text {
    pub fn add(&mut self, style: Style, text: impl AsRef<str>) -> &mut Self {
        self.0 += &format!("{style}{}{style:#}", visible(text.as_ref()));
        self
    }

    /// Adds `text` and ends the line.
    pub fn line(&mut self, style: Style, text: impl AsRef<str>) -> &mut Self {
        self.add(style, text).0.push('\n');
        self
    }

    pub fn blank_line(&mut self) -> &mut Self {
        self.line(PLAIN, "")
    }

    /// Says how to get the next page, if there is one.
    pub fn more(&mut self, next: Option<&str>) {
        if let Some(cursor) = next {
            self.line(QUIET, format!("There are more: add --cursor '{cursor}'"));
        }
    }

    pub fn print(&self) {
        print_to(anstream::stdout().lock(), &self.0);
    }

    pub fn print_aside(&self) {
        let _ = anstream::stderr().lock().write_all(self.0.as_bytes());
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// Prints a command's result, as JSON or as `describe` puts it.
    pub fn show<T: serde::Serialize>(self, result: &T, describe: impl FnOnce(&mut Text)) -> Result<ExitCode> {
        if self.json {
            print_json(result, std::io::stdout().is_terminal());
        } else {
            let mut text = Text::default();
            describe(&mut text);
            text.print();
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Prints warnings aside. JSON already holds them.
    pub fn warn(self, warnings: &[String]) {
        for warning in warnings.iter().filter(|_| !self.json) {
            Text::default().add(CAUTION.bold(), "warning: ").line(PLAIN, warning).print_aside();
        }
    }

    /// Tells the user something that is no part of the result.
    pub fn note(self, note: &str) {
        Text::default().add(NAME.bold(), "note: ").line(PLAIN, note).print_aside();
    }

    pub fn fail(self, error: &Error) -> ExitCode {
        if self.json {
            print_json(error, false);
        } else {
            let mut text = Text::default();
            text.add(BAD.bold(), format!("error[{}]: ", error.code)).line(STRONG, &error.message);
            text.add(NAME.bold(), "hint: ").line(PLAIN, &error.hint).print_aside();
        }
        ExitCode::FAILURE
    }
}

pub fn print_json(value: &impl serde::Serialize, pretty: bool) {
    let json = if pretty { serde_json::to_string_pretty(value) } else { serde_json::to_string(value) };
    print_to(std::io::stdout().lock(), &(json.unwrap_or_default() + "\n"));
}

/// Why some of the command's output was lost, such as a full disk.
static LOSS: OnceLock<String> = OnceLock::new();

fn print_to(mut stdout: impl Write, text: &str) {
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        // A reader that has closed the pipe, as `head` does, has all that it wants.
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => _ = LOSS.set(cause.to_string()),
        _ => {}
    }
}

/// The error to end with, if the output is incomplete.
pub fn loss() -> Option<Error> {
    let hint = "Check the free disk space. The command itself has run.";
    LOSS.get().map(|cause| Error::new(Code::FileError, format!("Cannot write the output: {cause}."), hint))
}
