//! Writes Arrow batches as a table's files.

use std::iter::zip;
use std::path::PathBuf;

use arrow::array::{Array, AsArray, RecordBatch};
use loadbay_csv::{Batch, Heap};
use loadbay_schema::{Error, Field, Mode, Result, Schema, StoredFile, Type};

use super::TableWriter;
use super::column::geography_bytes;
use super::nested::NestedWriter;
use crate::arrays;

/// Batches are cut into pieces of about this size, which stay in the cache.
const PIECE_BYTES: u64 = 512 << 10;

/// Turns batches into flushed Parquet files, in the order of their rows.
pub struct BatchWriter<'a> {
    schema: Schema,
    output: Output<'a>,
}

enum Output<'a> {
    Flat { writer: Box<TableWriter<'a>>, piece: Batch, heap: Heap },
    Nested(Box<NestedWriter<'a>>),
}

impl<'a> BatchWriter<'a> {
    /// `new_file` hands out the paths. The caller flushes their folder, and deletes the files
    /// that it does not commit.
    pub fn new(schema: &Schema, new_file: &'a (dyn Fn() -> PathBuf + Sync)) -> Result<Self> {
        let output = if schema.fields.iter().any(Field::is_nested) {
            Output::Nested(Box::new(NestedWriter::new(schema, new_file)))
        } else {
            Output::Flat {
                writer: Box::new(TableWriter::new(schema, new_file)?),
                piece: arrays::empty_batch(schema),
                heap: Heap::default(),
            }
        };
        Ok(Self { schema: schema.clone(), output })
    }

    /// The columns must have the types of [`Schema::arrow`]. Values are not checked against modes
    /// or parameters.
    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        for batch in pieces(batch, &self.schema)? {
            match &mut self.output {
                Output::Nested(writer) => writer.write(&batch)?,
                Output::Flat { writer, piece, heap } => {
                    arrays::fill_batch(piece, &batch, heap);
                    writer.write(piece, heap)?;
                }
            }
        }
        Ok(())
    }

    /// The writer that takes a reader's columns as they are, unless the schema is nested.
    pub(crate) fn flat(&mut self) -> Option<&mut TableWriter<'a>> {
        if let Output::Flat { writer, .. } = &mut self.output { Some(writer) } else { None }
    }

    /// Without rows there are no files.
    pub fn finish(self) -> Result<Vec<StoredFile>> {
        match self.output {
            Output::Flat { mut writer, .. } => writer.finish_file().map(|()| writer.into_files()),
            Output::Nested(writer) => writer.finish(),
        }
    }
}

/// Cuts a batch, whose columns must have the types of [`Schema::arrow`], to fit the cache.
pub(crate) fn pieces(batch: &RecordBatch, schema: &Schema) -> Result<Vec<RecordBatch>> {
    let columns = || zip(batch.columns(), &schema.fields);
    if batch.num_columns() != schema.fields.len()
        || columns().any(|(array, field)| array.data_type() != field.arrow().data_type())
    {
        return Err(Error::internal("a batch does not fit its table's schema"));
    }
    let rows = batch.num_rows();
    let bytes: u64 = columns().map(|(array, field)| logical_bytes(array, field)).sum();
    // A wide table needs more for a visit to each column to be worth while.
    let piece_bytes = PIECE_BYTES.max((batch.num_columns() as u64) << 13);
    let piece_rows = rows.div_ceil((1 + bytes / piece_bytes) as usize).clamp(1, 8192);
    let piece = |start| batch.slice(start, piece_rows.min(rows - start));
    Ok((0..rows).step_by(piece_rows).map(piece).collect())
}

/// The size that BigQuery would report and bill.
pub(crate) fn logical_bytes(array: &dyn Array, field: &Field) -> u64 {
    let elements = (field.mode == Mode::Repeated).then(|| arrays::elements(array));
    let array = elements.as_deref().unwrap_or(array);
    let values = (array.len() - array.null_count()) as u64;
    let text_bytes = || arrays::as_bytes(array).lengths().map(u64::from).sum::<u64>();
    let present_text_bytes = |size: fn(&[u8]) -> usize| {
        arrays::as_bytes(array).iter().flatten().map(|text| size(text) as u64).sum()
    };
    match field.ty {
        Type::Struct => zip(array.as_struct().columns(), &field.fields)
            .map(|(array, member)| logical_bytes(array, member))
            .sum(),
        Type::String | Type::Bytes if array.null_count() == 0 => 2 * values + text_bytes(),
        Type::String | Type::Bytes => present_text_bytes(|text| 2 + text.len()),
        Type::Json => present_text_bytes(<[u8]>::len),
        Type::Geography => present_text_bytes(geography_bytes),
        Type::Bool => values,
        Type::Numeric | Type::Interval | Type::Range => 16 * values,
        Type::BigNumeric => 32 * values,
        Type::Int64 | Type::Float64 => 8 * values,
        Type::Date | Type::Time | Type::DateTime | Type::Timestamp => 8 * values,
    }
}

#[cfg(test)]
mod tests {
    use std::fs::File;

    use loadbay_schema::Bound;
    use parquet::arrow::arrow_reader::ParquetRecordBatchReader;

    use super::*;
    use crate::JsonDecoder;

    #[test]
    fn flat_and_nested_files_have_the_same_statistics() {
        let flat = "n:INTEGER,s:STRING,g:GEOGRAPHY";
        for columns in [flat, &format!("{flat},list:DATE:REPEATED")] {
            let schema = Schema::parse_inline(columns).unwrap();
            let mut decoder = JsonDecoder::new(&schema, true, false, None).unwrap();
            decoder.push(r#"{"n":99,"s":"sliced away","list":["2000-01-01"]}"#).unwrap();
            decoder.push(r#"{"n":7,"s":"abc","g":"LINESTRING(0 0, 1 1)"}"#).unwrap();
            decoder.push(r#"{"n":-2,"list":["2020-01-01","2020-01-02"]}"#).unwrap();

            let folder = tempfile::tempdir().unwrap();
            let new_file = || folder.path().join("file");
            let mut writer = BatchWriter::new(&schema, &new_file).unwrap();
            writer.write(&decoder.take_batch().unwrap().slice(1, 2)).unwrap();
            let [file] = writer.finish().unwrap().try_into().unwrap();

            let sizes = Vec::from_iter(file.columns.iter().map(|it| (it.nulls, it.logical_bytes)));
            assert_eq!(sizes, [(0, 16), (1, 5), (1, 64), (0, 16)][..schema.fields.len()]);
            assert_eq!(file.columns[0].range, Some((Bound::Integer(-2), Bound::Integer(7))));
            assert_eq!((file.rows, file.file_bytes), (2, file.path.metadata().unwrap().len()));
            let mut read =
                ParquetRecordBatchReader::try_new(File::open(file.path).unwrap(), 9).unwrap();
            let numbers = read.next().unwrap().unwrap().column(0).clone();
            assert_eq!(numbers.as_ref(), &arrow::array::Int64Array::from(vec![7, -2]));
        }
    }
}
