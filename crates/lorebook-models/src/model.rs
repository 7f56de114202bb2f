//! A prepared model file: how it is made, checked and mapped.
//!
//! It has three sections: a header, a body (vocabulary, encoder, classifier) that every text reads through and
//! that is checked on loading, and the word embeddings, which are checked as they are used.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use lorebook_core::{Error, Result};
use memmap2::Mmap;

use crate::encoder::{Checkpoint, Classifier, Encoder, Pass, State, Words};
use crate::kernels::Available;
use crate::sections::{Reader, Writer};
use crate::text::Vocabulary;
use crate::{ModelSpec, unavailable};

/// Changes with the format, so that two versions of Lorebook can share a cache.
pub const FILE_NAME: &str = "prepared-2.bin";

/// The file's size and the body's checksum. A section of this size is written first.
type Header = [u64; 2];
const HEADER_BYTES: usize = 128;

pub struct Model {
    pub spec: &'static ModelSpec,
    path: PathBuf,
    map: Mmap,
    file: File,
    /// The file's, when it was checked.
    stamp: Option<Stamp>,
    is_discarded: AtomicBool,
}

/// A file's size, and when it was last written.
type Stamp = (u64, SystemTime);

fn stamp(metadata: io::Result<fs::Metadata>) -> Option<Stamp> {
    metadata.and_then(|metadata| Ok((metadata.len(), metadata.modified()?))).ok()
}

/// A model that reads its weights straight from a file.
pub trait Mapped {
    /// False once the file has been found damaged, or has been written over. It must then be loaded again: reading
    /// past the end of a shortened file would end the process.
    fn is_usable(&self) -> bool;
}

impl Mapped for Model {
    fn is_usable(&self) -> bool {
        !self.is_discarded.load(Ordering::Relaxed) && stamp(self.file.metadata()) == self.stamp
    }
}

/// The pieces of a model, borrowed from its file.
pub struct Parts<'a> {
    pub vocabulary: Vocabulary<'a>,
    pub words: Words<'a>,
    pub classifier: Option<Classifier<'a>>,
    encoder: Encoder<'a>,
}

/// Maps a file of the model cache.
pub fn map(path: &Path) -> io::Result<Mmap> {
    map_file(&File::open(path)?)
}

#[allow(unsafe_code, reason = "mapping is what makes loading a model nearly free")]
fn map_file(file: &File) -> io::Result<Mmap> {
    // SAFETY: Lorebook replaces these files by renaming and never changes one in place.
    unsafe { Mmap::map(file) }
}

/// The bytes of the prepared file, or `None` if the published files are not of the expected shape.
pub fn prepare(spec: &ModelSpec, tokenizer: &[u8], weights: &[u8]) -> Option<Vec<u8>> {
    let checkpoint = Checkpoint::parse(weights)?;
    let mut body = Writer::default();
    Vocabulary::prepare(tokenizer, &mut body)?;
    Encoder::prepare(&checkpoint, spec.layers, spec.max_tokens, &mut body)?;
    Classifier::prepare(&checkpoint, &mut body);
    let body = body.into_bytes();

    let mut content = Writer::default();
    content.push(&body);
    Words::prepare(&checkpoint, &mut content)?;
    let content = content.into_bytes();

    let header: Header = [(HEADER_BYTES + content.len()) as u64, checksum(spec, &body)];
    let mut file = Writer::default();
    file.push(&header);
    Some([file.into_bytes(), content].concat())
}

/// Covers the source's digest too, so that another model's file is never taken for this one's.
fn checksum(spec: &ModelSpec, body: &[u8]) -> u64 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(spec.weights.sha256.as_bytes());
    hasher.update(body);
    hasher.finalize().into()
}

/// Whether the file is there and as long as its header says.
pub fn is_complete(path: &Path) -> bool {
    let check = || {
        let mut file = File::open(path).ok()?;
        let mut aligned = [0_u64; HEADER_BYTES / 8];
        file.read_exact(bytemuck::cast_slice_mut(&mut aligned)).ok()?;
        let [size, _]: &Header = Reader::new(bytemuck::cast_slice(&aligned)).array()?;
        Some(*size == file.metadata().ok()?.len())
    };
    check() == Some(true)
}

impl Model {
    pub fn open(spec: &'static ModelSpec, path: PathBuf) -> Result<Self> {
        let mapped = File::open(&path).and_then(|file| Ok((stamp(file.metadata()), map_file(&file)?, file)));
        let (stamp, map, file) = mapped.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => unavailable(
                format!("The model {} has not been downloaded.", spec.name),
                "Lorebook downloads it the next time that a command needs it, if embedding.download is on.",
            ),
            _ => unavailable(format!("Cannot read {}: {error}.", path.display()), "Check the file's permissions."),
        })?;
        let model = Self { spec, path, map, file, stamp, is_discarded: AtomicBool::new(false) };
        match model.sections() {
            Some((&[_, expected], body, _)) if checksum(spec, body) == expected => Ok(model),
            _ => Err(model.discard()),
        }
    }

    pub fn parts(&self) -> Result<Parts<'_>> {
        let read = || {
            let (_, body, words) = self.sections()?;
            let mut body = Reader::new(body);
            let vocabulary = Vocabulary::read(&mut body)?;
            let encoder = Encoder::read(&mut body, self.spec.layers)?;
            Some(Parts { vocabulary, words, classifier: Classifier::read(&mut body), encoder })
        };
        read().ok_or_else(|| self.discard())
    }

    /// Checks the word embeddings too, so that nothing about the file remains to be found out.
    pub fn fully_checked(self) -> Result<Self> {
        if self.parts()?.words.all_intact() { Ok(self) } else { Err(self.discard()) }
    }

    /// Reports damage and deletes the file, so that the next command fetches the model again unasked.
    pub fn discard(&self) -> Error {
        self.is_discarded.store(true, Ordering::Relaxed);
        // Another process may have put a sound file in its place.
        let is_ours = stamp(self.path.metadata()) == stamp(self.file.metadata());
        let hint = match if is_ours { fs::remove_file(&self.path) } else { Ok(()) } {
            Err(error) if error.kind() != io::ErrorKind::NotFound => "Delete it, and Lorebook will download it again.",
            _ => "It has been removed, and Lorebook will download it again.",
        };
        unavailable(format!("The model file {} is damaged.", self.path.display()), hint)
    }

    fn sections(&self) -> Option<(&Header, &[u8], Words<'_>)> {
        let mut file = Reader::new(&self.map);
        let header: &Header = file.array()?;
        let sections = (header, file.slice()?, Words::read(&mut file)?);
        (header[0] == self.map.len() as u64 && file.remaining().is_empty()).then_some(sections)
    }
}

impl Parts<'_> {
    /// Each token's final state. The first `first_segment` tokens are the first text of a pair.
    pub fn encode(&self, kernel: Available, ids: &[u32], first_segment: usize) -> Vec<State> {
        let states = ids.iter().map(|&id| self.words.embedding(id)).collect();
        kernel.run(Pass { encoder: &self.encoder, states, first_segment })
    }
}
