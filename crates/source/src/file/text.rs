//! Bytes in, numbered lines out: decompression, encodings, line ends and their limits.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::Error;
use super::limits::{MAX_BLANK_LINES, MAX_BYTES, MAX_JSON_BYTES, MAX_LINE_BYTES, MIB};

const GZIP: &[u8] = b"\x1f\x8b";
const BINARY_FORMATS: [(&[u8], &str); 7] = [
    (b"PK\x03\x04", "a zip archive or a spreadsheet"),
    (b"\xd0\xcf\x11\xe0", "a spreadsheet"),
    (b"PAR1\x15", "a Parquet file"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd"),
    (b"\xfd7zXZ", "compressed with xz"),
    (b"BZh91AY", "compressed with bzip2"),
    (GZIP, "gzipped twice"),
];
const HEAD_LINES: usize = 200;

#[derive(Default)]
pub struct Line {
    pub number: u64,
    pub text: String,
}

pub struct Text<'a> {
    reader: BufReader<Box<dyn Read + 'a>>,
    encoding: &'static Encoding,
    /// Lines that were looked at ahead of their turn.
    head: VecDeque<Line>,
    raw: Vec<u8>,
    after_carriage_return: bool,
    lines: u64,
    /// Line ends since the last line with something on it.
    blank_run: u64,
    bytes: u64,
}

impl<'a> Text<'a> {
    pub fn open(bytes: impl Read + 'a) -> Result<Self, Error> {
        let (mut start, mut bytes) = peek(bytes)?;
        if start.starts_with(GZIP) {
            (start, bytes) = peek(MultiGzDecoder::new(bytes))?;
        }
        if let Some((_, name)) = BINARY_FORMATS.iter().find(|(magic, _)| start.starts_with(magic)) {
            return Err(Error::Binary(name));
        }
        let decoded =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        Ok(Self {
            reader: BufReader::with_capacity(64 << 10, peek(decoded)?.1),
            encoding: Encoding::for_bom(&start).map_or(UTF_8, |(encoding, _)| encoding),
            head: VecDeque::new(),
            raw: Vec::new(),
            after_carriage_return: false,
            lines: 0,
            blank_run: 0,
            bytes: 0,
        })
    }

    pub(crate) fn unusual_encoding(&self) -> Option<&'static str> {
        (self.encoding != UTF_8).then(|| self.encoding.name())
    }

    pub(crate) fn is_json(&mut self) -> Result<bool, Error> {
        let mut marks = self.reader.fill_buf()?.iter().filter(|byte| !byte.is_ascii_whitespace());
        Ok(matches!((marks.next(), marks.next()), (Some(b'{'), _) | (Some(b'['), Some(b'{'))))
    }

    /// The whole text, for a format that is not read by lines.
    pub(crate) fn remainder(&mut self) -> Result<String, Error> {
        let mut bytes = Vec::new();
        self.reader.by_ref().take(MAX_JSON_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() > MAX_JSON_BYTES {
            return Err(Error::JsonTooLarge);
        }
        Ok(String::from_utf8(bytes).unwrap_or_else(|not_utf8| {
            self.encoding = WINDOWS_1252;
            WINDOWS_1252.decode(not_utf8.as_bytes()).0.into_owned()
        }))
    }

    /// The first lines, of which there is at least one. [`Self::next`] still returns them.
    pub fn head(&mut self) -> Result<&[Line], Error> {
        while self.head.len() < HEAD_LINES && self.bytes < 2 * MIB as u64 {
            let mut line = Line::default();
            if !self.read(&mut line)? {
                break;
            }
            self.head.push_back(line);
        }
        if self.head.is_empty() { Err(Error::Empty) } else { Ok(self.head.make_contiguous()) }
    }

    /// Fills `line` with the next one that holds more than spaces and separators, if any does.
    pub fn next(&mut self, line: &mut Line) -> Result<bool, Error> {
        match self.head.pop_front() {
            Some(seen) => *line = seen,
            None => return self.read(line),
        }
        Ok(true)
    }

    fn read(&mut self, line: &mut Line) -> Result<bool, Error> {
        while self.read_raw()? {
            if self.raw.iter().all(|byte| b" \t,;|".contains(byte)) {
                continue;
            }
            line.number = self.lines;
            line.text.clear();
            if let Ok(text) = str::from_utf8(&self.raw) {
                line.text.push_str(text);
            } else {
                self.encoding = WINDOWS_1252;
                line.text.push_str(&WINDOWS_1252.decode(&self.raw).0);
            }
            self.blank_run = 0;
            return Ok(true);
        }
        Ok(false)
    }

    /// Reads as far as the next CR or LF.
    fn read_raw(&mut self) -> Result<bool, Error> {
        self.raw.clear();
        let end = loop {
            let buffer = self.reader.fill_buf()?;
            let found = memchr::memchr2(b'\n', b'\r', buffer);
            let end = found.map(|at| buffer[at]);
            let used = found.map_or(buffer.len(), |at| at + 1);
            self.raw.extend_from_slice(&buffer[..found.unwrap_or(used)]);
            self.reader.consume(used);
            self.bytes += used as u64;
            if self.raw.len() > MAX_LINE_BYTES {
                return Err(Error::LineTooLong { line: self.lines + 1 });
            }
            if end.is_some() || used == 0 {
                break end;
            }
        };
        // CR LF is one line end, and so is the CR CR LF that Python writes on Windows.
        if !(self.after_carriage_return && self.raw.is_empty()) {
            self.lines += 1;
        }
        self.after_carriage_return = end == Some(b'\r');
        self.blank_run += 1;
        if self.blank_run > MAX_BLANK_LINES {
            return Err(Error::TooManyBlankLines);
        }
        if self.bytes > MAX_BYTES {
            return Err(Error::TooLarge);
        }
        Ok(end.is_some() || !self.raw.is_empty())
    }
}

/// The first bytes, and a reader that still begins with them.
fn peek<'a>(mut bytes: impl Read + 'a) -> io::Result<(Vec<u8>, Box<dyn Read + 'a>)> {
    let mut start = Vec::new();
    bytes.by_ref().take(256).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(bytes))))
}
