//! The files of an import, and the way from each one to its reader.

mod detect;
mod unpack;
mod walk;

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use lorebook_api::{Code, Error, Result, Timestamp};
use lorebook_core::text::count_of;

use crate::loader::Loader;
use crate::records::Records;
use crate::text::{decoded, io_failure};
use crate::{Format, csv, json, jsonl, markdown, programs, transcript};
use detect::Container;
use unpack::Opened;

pub(crate) fn unknown_format(problem: &str) -> Error {
    let hint = format!("The known formats are: {}. `--format` names one.", Format::WORDS.join(", "));
    Error::new(Code::UnknownFormat, problem, hint)
}

/// What an import will read.
#[derive(Default)]
pub struct Sources {
    files: Vec<Source>,
    /// Whether it is one file, which the user named. Then what is wrong with that file is wrong with the import.
    is_single: bool,
    /// Folders and files that could not be listed.
    unlisted: Vec<(PathBuf, Error)>,
    skipped: usize,
    /// How many files and folders git ignores.
    ignored: usize,
}

/// A file, standard input, or a file in an archive.
#[derive(Debug, Clone)]
pub(crate) struct Source {
    /// Absolute and without links. In an archive, the archive's path and then the name there.
    pub path: PathBuf,
    /// What a message calls it. Standard input has no name.
    pub name: Option<String>,
    /// Its size and the time of its last change, if it is a file on the disk.
    pub stamp: Option<(u64, SystemTime)>,
    /// How far it is below the path that the user gave.
    pub depth: usize,
}

impl Source {
    pub fn is_named(&self) -> bool {
        self.depth == 0
    }

    fn size(&self) -> u64 {
        self.stamp.map_or(0, |(size, _)| size)
    }

    /// When the file was made, if its disk says.
    pub fn created_at(&self) -> Option<Timestamp> {
        self.path.metadata().ok()?.created().ok()?.try_into().ok()
    }

    /// In lower case, without the ending that a compressor added.
    pub fn file_name(&self) -> String {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        [".zst", ".gz"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name).to_owned()
    }

    pub fn extension(&self) -> String {
        self.file_name().rsplit_once('.').map(|(_, extension)| extension.to_owned()).unwrap_or_default()
    }
}

impl Sources {
    /// The files at `paths` and under them, with transcripts newest first. `-` is standard input.
    pub fn at(paths: &[PathBuf]) -> Result<Self> {
        Self::gather(paths, true)
    }

    /// As [`Self::at`], for the agents' own folders, which people keep in git with their history ignored.
    pub fn of_agents(paths: &[PathBuf]) -> Result<Self> {
        Self::gather(paths, false)
    }

    fn gather(paths: &[PathBuf], obeys_git: bool) -> Result<Self> {
        let mut sources = Self::default();
        for path in paths {
            match sources.add(path, obeys_git) {
                Err(error) if paths.len() > 1 => sources.unlisted.push((path.clone(), error)),
                added => added?,
            }
        }
        sources.is_single = matches!(paths, [path] if !path.is_dir());
        Ok(sources)
    }

    pub fn bytes(&self) -> u64 {
        self.files.iter().map(Source::size).sum()
    }

    pub fn count(&self) -> usize {
        self.files.len()
    }

    pub(crate) fn read(&self, loader: &mut Loader<'_>, progress: &dyn Fn(u64)) -> Result<()> {
        for (path, error) in &self.unlisted {
            loader.start_file(Some(&path.to_string_lossy()))?;
            loader.refuse(0, error.clone());
        }
        loader.report.files_skipped += self.skipped + self.ignored;
        if self.ignored > 0 {
            let ignored = count_of(self.ignored, "file or folder", "files or folders");
            loader.warn(format!("Passed over {ignored} that git ignores. To import one, name it."));
        }
        let mut done = 0;
        for source in &self.files {
            let position = Cell::new(done);
            let advance = |bytes: u64| progress(position.replace(position.get() + bytes) + bytes);
            loader.start_file(source.name.as_deref())?;
            let outcome = read_file(loader, source, &advance);
            settle(loader, outcome, self.is_single)?;
            done += source.size();
            progress(done);
        }
        let report = &loader.report;
        if report.files_read + report.files_unchanged + self.ignored == 0 && report.outcome.refused.is_empty() {
            return Err(unknown_format("No file there is in a format that can be imported."));
        }
        Ok(())
    }
}

/// A bad file costs only itself, and what came before a fault in it stays. A fault of the store ends the import.
fn settle(loader: &mut Loader<'_>, outcome: Result<()>, is_single: bool) -> Result<()> {
    let Err(error) = outcome else { return Ok(()) };
    match error.code {
        Code::UnknownFormat if !is_single => loader.report.files_skipped += 1,
        Code::FileError => loader.refuse(0, error),
        Code::InvalidInput | Code::MemoryTooLong if !is_single => loader.refuse(0, error),
        _ => return Err(error),
    }
    Ok(())
}

fn read_file(loader: &mut Loader<'_>, source: &Source, advance: &dyn Fn(u64)) -> Result<()> {
    let Some(name) = &source.name else { return read_stream(loader, source, &mut io::stdin().lock(), 0) };
    let mut resumed = transcript::bookmark_of(loader, source)?;
    if resumed.as_ref().is_some_and(|place| place.is_at_end_of(source)) {
        loader.report.files_unchanged += 1;
        loader.report.outcome.unchanged += resumed.map_or(0, |place| place.memories);
        return Ok(());
    }
    let open = || {
        let file = File::open(&source.path).map_err(|cause| Error::file("read", Path::new(name), cause))?;
        Ok(unpack::Counted { file, advance })
    };
    if let Some(place) = resumed.take()
        && transcript::resume(loader, source, decoded(Opened::new(open()?)?, loader.options.encoding), place)?
    {
        loader.report.files_read += 1;
        return Ok(());
    }
    let mut file = open()?;
    if source.stamp.is_some() && unpack::is_zip(&mut file.file)? {
        return read_archive(loader, source, file, 1);
    }
    read_stream(loader, source, &mut file, 0)
}

/// `nesting` counts the archives that it is in.
fn read_stream(loader: &mut Loader<'_>, source: &Source, stream: &mut dyn Read, nesting: usize) -> Result<()> {
    let mut opened = Opened::new(stream)?;
    let (format, container) = detect::of(source, opened.start(), loader.options)?;
    let encoding = loader.options.encoding;
    match container {
        Container::Zip => return read_archive(loader, source, unpack::spooled(&mut opened)?, nesting + 1),
        Container::Sqlite if source.stamp.is_some() => programs::claude_mem::read(loader, &source.path)?,
        Container::Sqlite => programs::claude_mem::read(loader, unpack::spooled(&mut opened)?.path())?,
        Container::Transcript => transcript::read(loader, source, decoded(opened, encoding), format)?,
        Container::Table => csv::read(loader, decoded(opened, encoding), loader.options.format == Some(Format::Tsv))?,
        Container::Markdown => markdown::read(loader, source, decoded(opened, encoding), format)?,
        Container::Lines => {
            let mut records = Records::new(loader, Format::Jsonl);
            jsonl::read(decoded(opened, encoding)).try_for_each(|parsed| records.take(parsed?))?;
            records.finish()?;
        }
        Container::Document => {
            let mut records = Records::new(loader, Format::Json);
            // The first read may give only a few bytes, and the scanner looks ahead as far as its buffer goes.
            let (mut text, mut start) = (decoded(opened, encoding), Vec::new());
            text.by_ref().take(1 << 20).read_to_end(&mut start).map_err(|cause| io_failure("read", &cause))?;
            json::each_record(start.chain(text), &mut |parsed| records.take(parsed))?;
            records.finish()?;
        }
    }
    // A JSON file's format is that of its records, which have said so.
    if !matches!(container, Container::Lines | Container::Document) {
        loader.met(format);
    }
    loader.report.files_read += 1;
    Ok(())
}

fn read_archive(loader: &mut Loader<'_>, source: &Source, file: impl Read + io::Seek, nesting: usize) -> Result<()> {
    let damaged = |cause: zip::result::ZipError| io_failure("unpack", &cause.into());
    let mut archive = unpack::archive(file, nesting)?;
    let names: Vec<String> = archive.file_names().map(str::to_owned).collect();
    let wanted = walk::wanted_in_archive(&names);
    loader.report.files_skipped += names.iter().filter(|name| !name.ends_with('/')).count() - wanted.len();
    for place in wanted {
        let name = format!("{}/{}", source.name.as_deref().unwrap_or("-"), names[place]);
        loader.start_file(Some(&name))?;
        let path = source.path.join(names[place].trim_start_matches('/'));
        let entry = Source { path, name: Some(name), stamp: None, depth: source.depth + 1 };
        let outcome = archive.by_index(place).map_err(damaged).and_then(|file| {
            // The limit was checked against the sizes that entries state, so none may pass its own.
            let stated = file.size();
            read_stream(loader, &entry, &mut file.take(stated.saturating_add(1)), nesting)
        });
        settle(loader, outcome, false)?;
    }
    Ok(())
}
