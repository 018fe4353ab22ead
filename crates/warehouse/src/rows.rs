//! A table's rows, read straight from its files and written to them.

use std::ffi::OsStr;
use std::fs::File;
use std::iter;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::{RecordBatch, new_null_array};
use arrow_schema::SchemaRef;
use loadbay_api::Rows;
use loadbay_load::BatchWriter;
use loadbay_schema::{
    Error, Reason, Result, Schema, StoredFile, TableFile, TableRef, arrange_members,
};
use loadbay_store::{Store, Work};
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use parquet::errors::ParquetError;

use crate::{Warehouse, results};

pub(crate) type Batches = Box<dyn Iterator<Item = Result<RecordBatch>>>;

/// Where all of a table's rows lay when some of them were read.
pub struct RowLayout {
    pub total_rows: u64,
    /// The one that has these files.
    pub snapshot: i64,
    /// Each file with its number of rows. A query's result lists none: it may move into files,
    /// but its rows never change.
    files: Vec<(PathBuf, u64)>,
}

impl RowLayout {
    /// The names of the files that hold the rows before `row`, in order.
    pub fn files_before(&self, row: u64) -> impl Iterator<Item = &OsStr> {
        overlapping(&self.files, |file| file.1, 0..row).filter_map(|(file, _)| file.0.file_name())
    }
}

impl Warehouse {
    /// Some rows of a table, and its layout at the same moment. That is the one of the `earlier`
    /// snapshot, as long as the table has only been appended to and compacted since.
    pub fn page_of_rows(
        &self,
        table: &TableRef,
        start_row: u64,
        max_rows: u64,
        earlier: Option<i64>,
    ) -> Result<(Rows<'static>, RowLayout)> {
        list_as_of(&self.store, table, start_row, max_rows, earlier)
    }
}

/// This starts no work, and so writes nothing: a table's files outlive it by days.
pub(crate) fn list(
    store: &Store,
    reference: &TableRef,
    start_row: u64,
    max_rows: u64,
) -> Result<(Rows<'static>, RowLayout)> {
    list_as_of(store, reference, start_row, max_rows, None)
}

fn list_as_of(
    store: &Store,
    reference: &TableRef,
    start_row: u64,
    max_rows: u64,
    earlier: Option<i64>,
) -> Result<(Rows<'static>, RowLayout)> {
    let wanted = start_row..start_row.saturating_add(max_rows);
    store.read(|catalog| {
        if let Some(result) = results::find_small(catalog, reference)? {
            let layout = RowLayout { total_rows: result.rows, snapshot: 0, files: Vec::new() };
            return Ok((results::read_small(result, wanted)?, layout));
        }
        let table = catalog.table(reference)?;
        crate::tables::require_stored(&table)?;
        let arrow = table.schema.arrow();
        let (files, snapshot) = catalog.files_to_list(&table, earlier)?;
        let listed = if results::holds_results(&reference.dataset()) { &[] } else { &files[..] };
        let layout = RowLayout {
            total_rows: files.iter().map(|it| it.file.rows).sum(),
            snapshot,
            files: listed.iter().map(|it| (it.file.path.clone(), it.file.rows)).collect(),
        };
        let batches = overlapping(files, |file| file.file.rows, wanted)
            .flat_map(move |(file, rows)| read_file(file, rows, Arc::clone(&arrow)));
        Ok((Rows { schema: table.schema, batches: Box::new(batches) }, layout))
    })
}

/// Writes and flushes files that `work` can commit.
pub(crate) fn write(
    work: &Work,
    schema: &Schema,
    batches: impl Iterator<Item = Result<RecordBatch>>,
) -> Result<Vec<StoredFile>> {
    let new_file = || work.new_table_file();
    let mut writer = BatchWriter::new(schema, &new_file)?;
    for batch in batches {
        writer.write(&batch?)?;
    }
    writer.finish()
}

/// The parts, laid end to end, that hold some of the wanted rows, each with its own range of them.
pub(crate) fn overlapping<T>(
    parts: impl IntoIterator<Item = T>,
    count_rows: impl Fn(&T) -> u64,
    wanted: Range<u64>,
) -> impl Iterator<Item = (T, Range<u64>)> {
    let mut end = 0;
    parts.into_iter().filter_map(move |part| {
        let start = end;
        end += count_rows(&part);
        let (from, to) = (wanted.start.max(start), wanted.end.min(end));
        (from < to).then(|| (part, from - start..to - start))
    })
}

pub(crate) fn read_whole(file: &TableFile, schema: SchemaRef) -> Batches {
    read_file(file.clone(), 0..file.file.rows, schema)
}

pub(crate) fn read_file(file: TableFile, rows: Range<u64>, schema: SchemaRef) -> Batches {
    let reader = match open(&file, rows, &schema) {
        Ok(reader) => reader,
        Err(cause) => return Box::new(iter::once(Err(unreadable(&file.file.path, &cause)))),
    };
    Box::new(reader.map(move |batch| {
        let arrange = |batch: RecordBatch| {
            let columns = iter::zip(&file.positions, schema.fields()).map(|pair| match pair {
                (Some(position), field) => {
                    arrange_members(batch.column(*position), field.data_type())
                }
                (None, field) => Ok(new_null_array(field.data_type(), batch.num_rows())),
            });
            RecordBatch::try_new(Arc::clone(&schema), columns.collect::<Result<_, _>>()?)
        };
        batch.and_then(arrange).map_err(|cause| unreadable(&file.file.path, &cause))
    }))
}

fn open(
    file: &TableFile,
    rows: Range<u64>,
    schema: &SchemaRef,
) -> Result<ParquetRecordBatchReader, ParquetError> {
    let input = File::open(&file.file.path)?;
    let found = ArrowReaderMetadata::load(&input, ArrowReaderOptions::new())?;
    let parquet = found.metadata();
    let mut fields = found.schema().fields().to_vec();
    if fields.len() != file.file.columns.len()
        || u64::try_from(parquet.file_metadata().num_rows()) != Ok(file.file.rows)
    {
        return Err(ParquetError::General("it is not the file that was committed".into()));
    }
    for (position, column) in iter::zip(&file.positions, schema.fields()) {
        // A file with nested columns records their Arrow types, whose members may be fewer.
        if let Some(field) = position.map(|position| &mut fields[position])
            && !column.data_type().is_nested()
        {
            Arc::make_mut(field).set_data_type(column.data_type().clone());
        }
    }
    let options = ArrowReaderOptions::new().with_schema(arrow_schema::Schema::new(fields).into());
    let metadata = ArrowReaderMetadata::try_new(Arc::clone(parquet), options)?;

    let group_rows = |&group: &usize| parquet.row_group(group).num_rows() as u64;
    let (groups, ranges): (Vec<_>, Vec<_>) =
        overlapping(0..parquet.num_row_groups(), group_rows, rows.clone()).unzip();
    ParquetRecordBatchReaderBuilder::new_with_metadata(input, metadata)
        .with_row_groups(groups)
        .with_offset(ranges.first().map_or(0, |range| range.start as usize))
        .with_limit((rows.end - rows.start) as usize)
        .build()
}

fn unreadable(path: &Path, cause: &dyn std::error::Error) -> Error {
    Error::new(Reason::BackendError, format!("Cannot read {}: {cause}", path.display()))
}
