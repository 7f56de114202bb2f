//! Opening a file that may be compressed, within limits.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};

use lorebook_api::{Error, Result};
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
use tempfile::NamedTempFile;
use zip::ZipArchive;

use crate::text::io_failure;

pub const ZIP: &[u8] = b"PK\x03\x04";
const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";
const GZIP: &[u8] = b"\x1f\x8b";
/// How much of a file is looked at to find its format.
const START_BYTES: u64 = 256 << 10;
const LARGEST_UNPACKED: u64 = 4 << 30;
const TOO_LARGE: &str = "it unpacks to over 4 GiB";
/// A download may wrap an export's archive in another.
const DEEPEST_ARCHIVE: usize = 2;

/// A file's content, unpacked, whose start can be looked at first.
pub struct Opened<'a> {
    start: Cursor<Vec<u8>>,
    /// A fault that came while the start was read. What came before it is still worth having.
    fault: Option<io::Error>,
    rest: Box<dyn Read + 'a>,
}

impl<'a> Opened<'a> {
    pub fn new(mut stream: impl Read + 'a) -> Result<Self> {
        let mut magic = Vec::new();
        stream.by_ref().take(4).read_to_end(&mut magic).map_err(|cause| io_failure("read", &cause))?;
        let (is_zstd, is_gzip) = (magic == ZSTD, magic.starts_with(GZIP));
        let whole = Cursor::new(magic).chain(stream);
        let mut rest: Box<dyn Read + 'a> = if is_zstd {
            Box::new(Limited::new(Zstd { source: BufReader::new(whole), frame: FrameDecoder::new() }))
        } else if is_gzip {
            Box::new(Limited::new(flate2::read::MultiGzDecoder::new(whole)))
        } else {
            Box::new(whole)
        };
        let mut start = Vec::new();
        let fault = rest.by_ref().take(START_BYTES).read_to_end(&mut start).err();
        if let Some(cause) = fault.as_ref().filter(|_| start.is_empty()) {
            return Err(io_failure("read", cause));
        }
        // UTF-16 that lacks its mark shows itself by the zero beside each plain letter.
        let mark: &[u8] = match start[..] {
            [1..=0x7f, 0, 1..=0x7f, 0, ..] => b"\xff\xfe",
            [0, 1..=0x7f, 0, 1..=0x7f, ..] => b"\xfe\xff",
            _ => b"",
        };
        start.splice(..0, mark.iter().copied());
        Ok(Self { start: Cursor::new(start), fault, rest })
    }

    pub fn start(&self) -> &[u8] {
        self.start.get_ref()
    }
}

impl Read for Opened<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.start.read(buffer)? {
            0 => self.fault.take().map_or_else(|| self.rest.read(buffer), Err),
            count => Ok(count),
        }
    }
}

pub fn is_zip(file: &mut File) -> Result<bool> {
    let mut magic = Vec::new();
    let looked = file.by_ref().take(4).read_to_end(&mut magic).and_then(|_| file.rewind());
    looked.map(|()| magic == ZIP).map_err(|cause| io_failure("read", &cause))
}

pub fn archive<R: Read + Seek>(file: R, depth: usize) -> Result<ZipArchive<R>> {
    let refusal = |problem: &str| io_failure("unpack", &io::Error::other(problem));
    if depth > DEEPEST_ARCHIVE {
        return Err(refusal("it is an archive in an archive in an archive"));
    }
    let mut archive = ZipArchive::new(file).map_err(|cause| refusal(&cause.to_string()))?;
    let sizes = (0..archive.len()).filter_map(|place| archive.by_index_raw(place).map(|entry| entry.size()).ok());
    if sizes.fold(0, u64::saturating_add) > LARGEST_UNPACKED {
        return Err(Error::invalid(
            format!("The archive is refused: {TOO_LARGE}."),
            "Unpack it, and import the folder.",
        ));
    }
    Ok(archive)
}

/// A stream as a file, for the formats that are not read from start to end.
pub fn spooled(stream: &mut dyn Read) -> Result<NamedTempFile> {
    let copied = NamedTempFile::new().and_then(|mut file| io::copy(&mut Limited::new(stream), &mut file).map(|_| file));
    copied.map_err(|cause| io_failure("unpack", &cause))
}

/// A file that says how much of it has been read.
pub struct Counted<'a> {
    pub file: File,
    pub advance: &'a dyn Fn(u64),
}

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer).inspect(|count| (self.advance)(*count as u64))
    }
}

impl Seek for Counted<'_> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.file.seek(position)
    }
}

struct Limited<R>(io::Take<R>);

impl<R: Read> Limited<R> {
    fn new(source: R) -> Self {
        Self(source.take(LARGEST_UNPACKED + 1))
    }
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.0.limit() == 0 { Err(io::Error::other(TOO_LARGE)) } else { self.0.read(buffer) }
    }
}

/// ruzstd's own reader stops after one frame, and a file that was appended to has several.
struct Zstd<R> {
    source: R,
    frame: FrameDecoder,
}

impl<R: BufRead> Read for Zstd<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            let step = if !self.frame.is_finished() {
                self.frame.decode_blocks(&mut self.source, BlockDecodingStrategy::UptoBlocks(1)).map(drop)
            } else if self.source.fill_buf()?.is_empty() {
                return Ok(0);
            } else {
                self.frame.reset(&mut self.source)
            };
            match step {
                Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame { length, .. })) => {
                    io::copy(&mut self.source.by_ref().take(length.into()), &mut io::sink())?;
                }
                step => step.map_err(|_| io::Error::other("its zstd data is damaged or cut short"))?,
            }
        }
        self.frame.read(buffer)
    }
}
