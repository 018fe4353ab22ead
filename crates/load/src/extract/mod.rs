//! Writes a table's rows as CSV, JSON, Avro or Parquet.
//!
//! The caller's thread reads the rows and cuts them into chunks. Other threads encode and compress
//! a chunk each, and the results are written in the order of the rows.

mod avro;
mod cells;
mod json;
mod lines;
mod parquet;
mod records;
mod text;
mod typed;

use std::collections::VecDeque;
use std::iter::zip;
use std::path::Path;
use std::{panic, thread};

use arrow::array::RecordBatch;
use loadbay_api::{Compression, DestinationFormat, ExtractConfig, Progress, Rows};
use loadbay_schema::{Error, Result, Schema};

use self::avro::Avro;
pub use self::cells::push_text;
pub use self::lines::{JsonObjects, Style, write_lines};
use self::parquet::Parquet;
use self::text::Text;
use crate::pass;
use crate::staged::StagedFile;
use crate::writer::logical_bytes;

/// Bounds the memory that chunks take on a machine with very many cores.
const MAX_THREADS: usize = 16;

/// Where the files go.
pub trait Output {
    /// Ends the file before, if any.
    fn start_file(&mut self) -> Result<()> {
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()>;
}

/// How the rows are spread over files.
#[derive(Debug, Clone, Copy)]
pub struct Shards {
    /// How many files there are even if some have no rows.
    pub min_files: usize,
    /// The logical size of the rows that one file takes.
    pub max_bytes: u64,
}

impl Shards {
    pub const ONE_FILE: Self = Self { min_files: 1, max_bytes: u64::MAX };
}

/// One file format. A file is its start, some pieces and its end.
trait Format: Sync {
    /// The logical size of the rows that make one piece.
    const CHUNK_BYTES: u64 = 1 << 20;
    type Piece: Send;
    type File;

    fn encode(&self, chunk: &[RecordBatch]) -> Result<Self::Piece>;
    fn start(&self, out: &mut dyn Output) -> Result<Self::File>;
    fn append(&self, file: &mut Self::File, piece: Self::Piece, out: &mut dyn Output)
    -> Result<()>;
    fn end(&self, file: &mut Self::File, out: &mut dyn Output) -> Result<()>;
}

/// An extract whose options have been checked against its table.
pub struct Extract(Writer);

enum Writer {
    Text(Text),
    Avro(Avro),
    Parquet(Box<Parquet>),
}

impl Extract {
    /// It looks at neither the source nor the destination that `config` names.
    pub fn plan(config: &ExtractConfig, schema: &Schema) -> Result<Self> {
        let format = config.destination_format.unwrap_or_default();
        if schema.fields.is_empty() {
            return Err(Error::invalid(format!("Table {} has no schema.", config.source_table)));
        }
        let delimiter = config.field_delimiter.as_deref().unwrap_or(",");
        if delimiter != "," && format != DestinationFormat::Csv {
            return Err(Error::invalid("field_delimiter applies only to CSV."));
        }
        let logical_types = config.use_avro_logical_types == Some(true);
        if logical_types && format != DestinationFormat::Avro {
            return Err(Error::invalid("use_avro_logical_types applies only to Avro."));
        }
        let compression = config.compression.unwrap_or_default();
        Ok(Self(match format {
            DestinationFormat::Csv => {
                let has_header = config.print_header != Some(false);
                Writer::Text(Text::csv(schema, delimiter, has_header, compression)?)
            }
            DestinationFormat::NewlineDelimitedJson => {
                Writer::Text(Text::json(schema, compression)?)
            }
            DestinationFormat::Avro => Writer::Avro(Avro::new(schema, logical_types, compression)?),
            DestinationFormat::Parquet => {
                Writer::Parquet(Parquet::new(schema, compression)?.into())
            }
        }))
    }

    /// `progress` counts the logical size of the rows.
    pub fn run(
        &self,
        rows: Rows<'_>,
        shards: Shards,
        out: &mut dyn Output,
        progress: &Progress,
    ) -> Result<()> {
        match &self.0 {
            Writer::Text(format) => write(format, rows, shards, out, progress),
            Writer::Avro(format) => write(format, rows, shards, out, progress),
            Writer::Parquet(format) => write(&**format, rows, shards, out, progress),
        }
    }

    /// Writes one local file, which takes its name only when it is whole.
    pub fn run_to_path(&self, rows: Rows<'_>, path: &Path, progress: &Progress) -> Result<()> {
        let mut file = StagedFile::create(path, &[])?;
        self.run(rows, Shards::ONE_FILE, &mut file, progress)?;
        file.commit()
    }
}

impl Output for StagedFile {
    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        Self::write(self, bytes)
    }
}

fn refuse_compression(given: Compression, format: &str, known: &str) -> Error {
    let given = format!("{given:?}").to_uppercase();
    Error::invalid(format!(
        "{given} compression is not supported for {format}. Use {known} or NONE."
    ))
}

fn write<F: Format>(
    format: &F,
    mut rows: Rows<'_>,
    shards: Shards,
    out: &mut dyn Output,
    progress: &Progress,
) -> Result<()> {
    let cores = pass::cores().min(MAX_THREADS);
    let start = |out: &mut dyn Output| out.start_file().and_then(|()| format.start(out));
    let (mut file, mut files, mut file_bytes) = (start(out)?, 1, 0);
    thread::scope(|threads| {
        let mut encoding = VecDeque::new();
        loop {
            while encoding.len() <= cores
                && let Some((chunk, bytes)) = next_chunk(&mut rows, F::CHUNK_BYTES)?
            {
                encoding.push_back((threads.spawn(move || format.encode(&chunk)), bytes));
            }
            let Some((encoder, bytes)) = encoding.pop_front() else { return Ok(()) };
            let piece = encoder.join().unwrap_or_else(|cause| panic::resume_unwind(cause))?;
            progress.check()?;
            if file_bytes > 0 && file_bytes + bytes > shards.max_bytes {
                format.end(&mut file, out)?;
                (file, files, file_bytes) = (start(out)?, files + 1, 0);
            }
            format.append(&mut file, piece, out)?;
            file_bytes += bytes;
            progress.advance(bytes);
        }
    })?;
    format.end(&mut file, out)?;
    (files..shards.min_files).try_for_each(|_| format.end(&mut start(out)?, out))
}

/// The next rows, with their logical size.
fn next_chunk(rows: &mut Rows<'_>, wanted_bytes: u64) -> Result<Option<(Vec<RecordBatch>, u64)>> {
    let (mut chunk, mut bytes, mut cells) = (Vec::new(), 0, 0);
    // A NULL has no logical size, but it takes memory all the same.
    while bytes.max(8 * cells) < wanted_bytes
        && let Some(batch) = rows.batches.next().transpose()?
    {
        let columns = zip(batch.columns(), &rows.schema.fields);
        bytes += columns.map(|(array, field)| logical_bytes(array, field)).sum::<u64>();
        cells += (batch.num_rows() * batch.num_columns()) as u64;
        chunk.push(batch);
    }
    Ok((!chunk.is_empty()).then_some((chunk, bytes)))
}

#[cfg(test)]
mod tests;
