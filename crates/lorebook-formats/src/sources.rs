//! The files of an import, and the way from each one to its reader.

mod detect;
mod unpack;
mod walk;

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};

use lorebook_api::{Code, Error, Result};
use lorebook_core::text::count_of;

use crate::loader::Loader;
use crate::reader::FormatReader;
use crate::records::Records;
use crate::source::Source;
use crate::text::{decoded, io_failure};
use crate::{Format, json, jsonl, markdown, sessions, transcript};
use unpack::Opened;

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
            return Err(Format::unknown("No file there is in a format that can be imported."));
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
    if opened.start().starts_with(unpack::ZIP) {
        return read_archive(loader, source, unpack::spooled(&mut opened)?, nesting + 1);
    }
    let (format, encoding) = (detect::of(source, opened.start(), loader.options)?, loader.options.encoding);
    match format.reader() {
        FormatReader::Native | FormatReader::Records { .. } => read_records(loader, decoded(opened, encoding), format)?,
        FormatReader::Text { read, .. } => read(loader, &mut decoded(opened, encoding))?,
        FormatReader::Binary { read, .. } if source.stamp.is_some() => read(loader, &source.path)?,
        FormatReader::Binary { read, .. } => read(loader, unpack::spooled(&mut opened)?.path())?,
        FormatReader::Markdown => markdown::read(loader, source, decoded(opened, encoding), format)?,
        FormatReader::Transcript(_) if format == Format::OpenCode && detect::is_database(opened.start()) => {
            match source.stamp {
                Some(_) => sessions::read_database(loader, source, &source.path)?,
                None => sessions::read_database(loader, source, unpack::spooled(&mut opened)?.path())?,
            }
        }
        FormatReader::Transcript(_) if matches!(format, Format::Gemini | Format::OpenCode) => {
            sessions::read(loader, source, decoded(opened, encoding), format)?;
        }
        FormatReader::Transcript(_) => transcript::read(loader, source, decoded(opened, encoding), format)?,
    }
    // A JSON file's format is that of its records, which have said so.
    if !matches!(format.reader(), FormatReader::Native) {
        loader.met(format);
    }
    loader.report.files_read += 1;
    Ok(())
}

fn read_records(loader: &mut Loader<'_>, mut text: impl BufRead, layout: Format) -> Result<()> {
    let mut records = Records::new(loader, layout);
    if layout == Format::Jsonl {
        jsonl::read(text).try_for_each(|parsed| records.take(parsed?))?;
    } else {
        // The first read may give only a few bytes, and the scanner looks ahead as far as its buffer goes.
        let mut start = Vec::new();
        text.by_ref().take(1 << 20).read_to_end(&mut start).map_err(|cause| io_failure("read", &cause))?;
        if json::each_record(start.chain(text), &mut |parsed| records.take(parsed))? {
            records.warn_of_next_page();
        }
    }
    records.finish()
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
