//! The list of formats, each with its reader.

mod chatgpt;
mod claude_ai;
pub(crate) mod claude_mem;
mod mcp_memory;
mod mem0;
mod shared;

use lorebook_api::{Code, Error};
use lorebook_hosts::Host;

use crate::csv;
use crate::reader::FormatReader;

macro_rules! formats {
    ($($(#[$doc:meta])* $variant:ident = $word:literal => $reader:expr),+ $(,)?) => {
        lorebook_core::word_enum! {
            /// A format that can be imported.
            pub enum Format as "format" { $($(#[$doc])* $variant = $word),+ }
        }

        impl Format {
            pub(crate) fn reader(self) -> FormatReader {
                match self { $(Self::$variant => $reader),+ }
            }
        }
    };
}

// Where two formats would take a file or a record, the earlier one gets it.
formats! {
    /// The native format: one JSON object a line.
    Jsonl = "jsonl" => FormatReader::Native,
    /// The same objects in a JSON array.
    Json = "json" => FormatReader::Native,
    Csv = "csv" => FormatReader::Text { extensions: &["csv"], read: |loader, text| csv::read(loader, text, false) },
    Tsv = "tsv" => FormatReader::Text {
        extensions: &["tsv", "tab"],
        read: |loader, text| csv::read(loader, text, loader.options.format == Some(Format::Tsv)),
    },
    /// A note a file, with optional front matter.
    Markdown = "markdown" => FormatReader::Markdown,
    /// `CLAUDE.md`, `AGENTS.md` and their like, a memory a rule.
    Instructions = "instructions" => FormatReader::Markdown,
    ClaudeCode = "claude-code" => FormatReader::Transcript(Host::ClaudeCode),
    /// Claude Code's memory folders.
    ClaudeMemory = "claude-memory" => FormatReader::Markdown,
    Codex = "codex" => FormatReader::Transcript(Host::Codex),
    Gemini = "gemini" => FormatReader::Transcript(Host::Gemini),
    OpenCode = "opencode" => FormatReader::Transcript(Host::OpenCode),
    ChatGpt = "chatgpt" => chatgpt::READER,
    ClaudeAi = "claude-ai" => claude_ai::READER,
    Mem0 = "mem0" => mem0::READER,
    /// The file of the MCP reference memory server.
    McpMemory = "mcp-memory" => mcp_memory::READER,
    ClaudeMem = "claude-mem" => claude_mem::READER,
}

impl Format {
    /// The first format whose reader is meant.
    pub(crate) fn find(is_meant: impl Fn(FormatReader) -> bool) -> Option<Self> {
        Self::ALL.iter().copied().find(|format| is_meant(format.reader()))
    }

    /// The text format whose files end in `extension`.
    pub(crate) fn of_extension(extension: &str) -> Option<Self> {
        Self::find(|reader| matches!(reader, FormatReader::Text { extensions, .. } if extensions.contains(&extension)))
    }

    pub(crate) fn unknown(problem: &str) -> Error {
        let hint = format!("The known formats are: {}. `--format` names one.", Self::WORDS.join(", "));
        Error::new(Code::UnknownFormat, problem, hint)
    }
}
