//! A hook's JSON, read leniently: hosts add fields and change their types often.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use lorebook_core::capture::{Happening, SessionEvent};
use lorebook_core::outline::check_values;
use lorebook_core::text::without_lone_surrogates;
use lorebook_core::{Code, Error, Result};
use serde_json::Value;

use crate::typed::typed;
use crate::{Host, Platform};

/// What a shell exits with after Ctrl-C.
const INTERRUPTED: i64 = 130;

pub struct Payload(Value);

impl From<Value> for Payload {
    fn from(object: Value) -> Self {
        Self(object)
    }
}

impl Payload {
    pub fn parse(input: &[u8]) -> Result<Self> {
        check_values(input, Code::InvalidInput, "The hook's input")?;
        let text = String::from_utf8_lossy(input);
        let text = text.trim_start_matches('\u{feff}');
        // Only the place is reported: the input may hold secrets, and this goes to a log.
        let refuse = |place| {
            Error::invalid(format!("The hook's input is not a JSON object{place}."), "Run `lorebook setup` again.")
        };
        match serde_json::from_str(text).or_else(|_| serde_json::from_str(&without_lone_surrogates(text))) {
            Ok(object @ Value::Object(_)) => Ok(Self(object)),
            Ok(_) => Err(refuse(String::new())),
            Err(error) => Err(refuse(format!(" (line {}, column {})", error.line(), error.column()))),
        }
    }

    pub fn get(&self, pointer: &str) -> Option<&Value> {
        self.0.pointer(pointer).filter(|value| !value.is_null())
    }

    pub fn text(&self, pointer: &str) -> Option<&str> {
        self.get(pointer)?.as_str().filter(|text| !text.is_empty())
    }

    pub fn owned(&self, pointer: &str) -> Option<String> {
        self.text(pointer).map(str::to_owned)
    }

    pub fn first_of(&self, pointers: &[&str]) -> Option<&str> {
        pointers.iter().find_map(|pointer| self.text(pointer))
    }

    /// The texts that are there, a line each.
    pub fn joined(&self, pointers: &[&str]) -> String {
        pointers.iter().filter_map(|pointer| self.text(pointer)).collect::<Vec<_>>().join("\n")
    }

    pub fn is_true(&self, pointer: &str) -> bool {
        self.get(pointer) == Some(&Value::Bool(true))
    }

    pub fn event_name(&self) -> &str {
        self.first_of(&["/hook_event_name", "/hookEventName"]).unwrap_or_default()
    }

    pub fn folder(&self) -> Option<&str> {
        self.first_of(&["/workspace_roots/0", "/cwd"]).map(|folder| Platform::HERE.native(folder))
    }

    /// With forward slashes, and empty if there is none.
    pub fn transcript_path(&self) -> String {
        self.text("/transcript_path").unwrap_or_default().replace('\\', "/")
    }

    /// The last `bytes` of the session's transcript.
    pub fn transcript_tail(&self, bytes: u64) -> Option<String> {
        let mut file = File::open(self.text("/transcript_path").filter(|path| Path::new(path).is_file())?).ok()?;
        file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(bytes))).ok()?;
        let mut tail = Vec::new();
        file.take(bytes).read_to_end(&mut tail).ok()?;
        Some(String::from_utf8_lossy(&tail).into_owned())
    }

    /// `happening` as an event whose id is at `pointer`.
    pub fn event(&self, pointer: &str, happening: Option<Happening>) -> Vec<SessionEvent> {
        happening.into_iter().map(|happening| SessionEvent::new(self.owned(pointer), happening)).collect()
    }

    /// What the user typed. Timers, finished background tasks and parent agents also submit prompts.
    pub fn prompt(&self, host: Host) -> Option<Happening> {
        let is_users = matches!(self.text("/source"), None | Some("user" | "sdk")) && self.get("/agent_id").is_none();
        typed(host, self.text("/prompt").filter(|_| is_users))
    }

    pub fn reply(&self, pointer: &str) -> Option<Happening> {
        self.owned(pointer).map(|text| Happening::Reply { text })
    }

    /// The end of the shell command that this tool call ran.
    pub fn command_exited(&self, status: i64, output: &str) -> Option<Happening> {
        let command = self.owned("/tool_input/command")?;
        match status {
            0 => Some(Happening::CommandSucceeded { command, output: output.to_owned() }),
            INTERRUPTED => None,
            _ => Some(Happening::CommandFailed { command, output: output.to_owned() }),
        }
    }

    /// The edit of the file that this tool call names.
    pub fn file_edited(&self) -> Option<Happening> {
        self.edited(self.first_of(&[
            "/tool_input/file_path",
            "/tool_input/filePath",
            "/tool_input/path",
            "/tool_input/notebook_path",
            "/file_path",
        ]))
    }

    pub fn file_read(&self) -> Option<Happening> {
        let Happening::Edited { paths } = self.file_edited()? else { return None };
        Some(Happening::Read { paths })
    }

    pub fn edited<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> Option<Happening> {
        let relative = |path: &str| {
            let inside = self.folder().and_then(|folder| Path::new(path).strip_prefix(folder).ok());
            inside.map_or(path.to_owned(), |inside| inside.display().to_string())
        };
        let paths: Vec<_> = paths.into_iter().map(relative).collect();
        (!paths.is_empty()).then_some(Happening::Edited { paths })
    }
}
