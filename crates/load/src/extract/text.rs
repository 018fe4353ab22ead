//! CSV and newline-delimited JSON, plain or as one gzip member.

use std::sync::{Mutex, PoisonError};

use arrow::array::RecordBatch;
use flate2::Crc;
use loadbay_api::Compression;
use loadbay_csv::repair::CsvWriter;
use loadbay_schema::{Error, Result, Schema};

use super::cells::{Cells, Syntax};
use super::records::Records;
use super::{Format, Output, Style, refuse_compression};
use crate::gzip::{self, Deflated};

pub(super) struct Text {
    records: Records,
    header: Vec<u8>,
    compresses: bool,
    /// Each chunk borrows one, and gains from the values that earlier chunks spelled.
    spare: Mutex<Vec<Cells>>,
}

impl Text {
    pub(super) fn json(schema: &Schema, compression: Compression) -> Result<Self> {
        let compresses = match compression {
            Compression::None => false,
            Compression::Gzip => true,
            other => return Err(refuse_compression(other, "CSV and JSON", "GZIP")),
        };
        let records = Records::new(schema, Syntax::Json);
        Ok(Self { records, header: Vec::new(), compresses, spare: Mutex::default() })
    }

    pub(super) fn styled(schema: &Schema, style: &'static dyn Style) -> Self {
        let records = Records::new(schema, Syntax::Styled(style));
        Self { records, header: Vec::new(), compresses: false, spare: Mutex::default() }
    }

    pub(super) fn csv(
        schema: &Schema,
        delimiter: &str,
        has_header: bool,
        compression: Compression,
    ) -> Result<Self> {
        if let Some(field) = schema.fields.iter().find(|field| field.is_nested()) {
            let name = &field.name;
            return Err(Error::invalid(format!(
                "Operation cannot be performed on a nested schema. Field: {name}"
            )));
        }
        let delimiter = match delimiter.as_bytes() {
            br"\t" | b"tab" => b'\t',
            &[byte] if !b"\0\r\n\"".contains(&byte) => byte,
            _ => {
                return Err(Error::unsupported(format_args!(
                    "{delimiter:?} as the field delimiter of an extract"
                )));
            }
        };
        let writer = CsvWriter::new(schema, delimiter);
        let names = Vec::from_iter(schema.fields.iter().map(|field| field.name.clone()));
        let header = if has_header { writer.header(&names).text } else { Vec::new() };
        let records = Records::new(schema, Syntax::Csv(writer.dialect()));
        Ok(Self { records, header, ..Self::json(schema, compression)? })
    }

    fn piece(&self, text: Vec<u8>) -> Result<Deflated> {
        if self.compresses {
            Deflated::new(&text)
        } else {
            Ok(Deflated { bytes: text, checksum: Crc::new() })
        }
    }
}

impl Format for Text {
    /// Plain text has no use for the checksum.
    type Piece = Deflated;
    type File = Crc;

    fn encode(&self, chunk: &[RecordBatch]) -> Result<Deflated> {
        let spare = || self.spare.lock().unwrap_or_else(PoisonError::into_inner);
        let mut cells = spare().pop().unwrap_or_default();
        let mut text = Vec::with_capacity(2 << 20);
        for batch in chunk {
            self.records.write(batch, &mut cells, &mut text);
        }
        spare().push(cells);
        self.piece(text)
    }

    fn start(&self, out: &mut dyn Output) -> Result<Crc> {
        if self.compresses {
            out.write(&gzip::HEADER)?;
        }
        let mut checksum = Crc::new();
        self.append(&mut checksum, self.piece(self.header.clone())?, out)?;
        Ok(checksum)
    }

    fn append(&self, checksum: &mut Crc, piece: Deflated, out: &mut dyn Output) -> Result<()> {
        checksum.combine(&piece.checksum);
        out.write(&piece.bytes)
    }

    fn end(&self, checksum: &mut Crc, out: &mut dyn Output) -> Result<()> {
        if self.compresses { out.write(&gzip::trailer(checksum)) } else { Ok(()) }
    }
}
