//! The ways in which a format can be recognised and read.

use std::io::BufRead;
use std::path::Path;

use lorebook_api::Result;
use lorebook_hosts::Host;
use serde_json::Value;

use crate::loader::Loader;

#[derive(Clone, Copy)]
pub enum FormatReader {
    /// JSON records that need no conversion.
    Native,
    /// Another program's JSON records, each of which becomes some native ones.
    Records {
        claims: fn(&Value) -> bool,
        convert: fn(Value) -> Result<Vec<Value>>,
    },
    /// Text that is known by the ending of its name.
    Text {
        extensions: &'static [&'static str],
        read: fn(&mut Loader<'_>, &mut dyn BufRead) -> Result<()>,
    },
    /// A file that is known by its first bytes, and must be on the disk to be read.
    Binary {
        magic: &'static [u8],
        read: fn(&mut Loader<'_>, &Path) -> Result<()>,
    },
    Markdown,
    Transcript(Host),
}
