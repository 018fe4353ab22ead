//! Puts CSV text into a stream, a file, or numbered files that each start with the header.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

use flate2::Crc;
use loadbay_csv::Dialect;
use loadbay_schema::{Error, Result};

use super::Output;
use crate::Source;
use crate::gzip::{self, Deflated};
use crate::staged::StagedFile;

pub(super) struct Parts<'a> {
    target: Target<'a>,
    sources: &'a [Source],
    max_bytes: Option<u64>,
    header: Vec<u8>,
    files: Vec<StagedFile>,
    /// These three are of the current part. It has a checksum if it is compressed.
    checksum: Option<Crc>,
    len: u64,
    has_rows: bool,
}

enum Target<'a> {
    File(&'a Path),
    Stream(&'a mut (dyn Write + Send)),
}

impl<'a> Parts<'a> {
    pub(super) fn new(
        output: &'a mut Output<'_>,
        sources: &'a [Source],
        compresses: bool,
        max_bytes: Option<u64>,
    ) -> Self {
        let target = match output {
            Output::File(path) => Target::File(path),
            Output::Stream(stream) => Target::Stream(*stream),
        };
        let (header, files, checksum) = (Vec::new(), Vec::new(), compresses.then(Crc::new));
        Self { target, sources, max_bytes, header, files, checksum, len: 0, has_rows: false }
    }

    pub(super) fn compresses(&self) -> bool {
        self.checksum.is_some()
    }

    pub(super) fn start(&mut self, header: Vec<u8>) -> Result<()> {
        (self.len, self.has_rows) = (0, false);
        if let Target::File(path) = self.target {
            let path = match self.max_bytes {
                Some(_) => numbered(path, self.files.len() + 1),
                None => path.to_owned(),
            };
            self.files.push(StagedFile::create(&path, self.sources)?);
        }
        if let Some(checksum) = &mut self.checksum {
            checksum.reset();
            self.put(&gzip::HEADER)?;
        }
        let deflated = self.deflate(&header)?;
        self.append(&header, deflated)?;
        self.header = header;
        Ok(())
    }

    /// `text` is whole records, and comes `deflated` if the output is compressed.
    pub(super) fn write(
        &mut self,
        text: &[u8],
        deflated: Option<Deflated>,
        dialect: Dialect,
    ) -> Result<()> {
        let size = match &deflated {
            _ if text.is_empty() => return Ok(()),
            Some(deflated) => deflated.bytes.len() as u64 + gzip::TRAILER_BYTES,
            None => text.len() as u64,
        };
        let Some(max_bytes) = self.max_bytes.filter(|&max_bytes| self.len + size > max_bytes)
        else {
            self.has_rows = true;
            return self.append(text, deflated);
        };
        let starts = dialect.records(text).map(|record| record.bytes.start).skip(1);
        if let Some(middle) = starts.min_by_key(|start| start.abs_diff(text.len() / 2)) {
            let halves = <[_; 2]>::from(text.split_at(middle));
            return { halves }
                .into_iter()
                .try_for_each(|half| self.write(half, self.deflate(half)?, dialect));
        }
        if !self.has_rows {
            return Err(Error::invalid(format!(
                "A row needs a file of {} bytes, but the maximum size is {max_bytes}.",
                self.len + size
            )));
        }
        self.end_part()?;
        self.start(self.header.clone())?;
        self.write(text, deflated, dialect)
    }

    pub(super) fn finish(mut self) -> Result<Vec<StagedFile>> {
        self.end_part()?;
        Ok(self.files)
    }

    fn end_part(&mut self) -> Result<()> {
        self.put(&self.checksum.as_ref().map(gzip::trailer).unwrap_or_default())?;
        self.files.last_mut().into_iter().try_for_each(StagedFile::close)?;
        Ok(())
    }

    fn deflate(&self, text: &[u8]) -> Result<Option<Deflated>> {
        self.compresses().then(|| Deflated::new(text)).transpose()
    }

    fn append(&mut self, text: &[u8], deflated: Option<Deflated>) -> Result<()> {
        let Some((checksum, deflated)) = self.checksum.as_mut().zip(deflated) else {
            return self.put(text);
        };
        checksum.combine(&deflated.checksum);
        self.put(&deflated.bytes)
    }

    fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.len += bytes.len() as u64;
        match &mut self.target {
            Target::File(_) => self.files.last_mut().expect("a part has been started").write(bytes),
            Target::Stream(stream) => {
                stream.write_all(bytes).map_err(|cause| Error::io("write the output", &cause))
            }
        }
    }
}

/// A file's name before and from its extension, which may be double, as in `.csv.gz`.
pub(super) fn split_name(path: &Path) -> (OsString, OsString) {
    let is_gzip = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
    let stem = path.file_stem().unwrap_or_default();
    let (stem, mut ending) =
        if is_gzip { split_name(stem.as_ref()) } else { (stem.into(), OsString::new()) };
    ending.extend(path.extension().into_iter().flat_map(|extension| [".".as_ref(), extension]));
    (stem, ending)
}

/// `out.csv.gz` becomes `out-00001.csv.gz`.
pub(super) fn numbered(path: &Path, number: usize) -> PathBuf {
    let (mut name, ending) = split_name(path);
    name.extend([format!("-{number:05}").into(), ending]);
    path.with_file_name(name)
}
