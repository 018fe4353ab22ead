//! The tables that hold the results of queries for a day.
//!
//! They live in a hidden dataset for each location. A small result is a row of the catalog, in
//! Arrow's stream format, until a query or a copy needs it as a file.

use std::io::Cursor;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, RecordBatch};
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use loadbay_api::Rows;
use loadbay_schema::{DatasetRef, Error, Reason, Result, Schema, TableFile, TableRef};
use loadbay_store::{Catalog, DatasetOptions, SmallResult, Store, Table, TableOptions, Work};
use uuid::Uuid;

use crate::{Warehouse, rows};

const DATASET_PREFIX: &str = "_results_";
const LIFETIME_MS: i64 = 24 * 60 * 60 * 1000;
const MAX_SMALL_BYTES: usize = 256 << 10;

/// Whether `dataset` is one of those that hold results.
pub(crate) fn holds_results(dataset: &DatasetRef) -> bool {
    dataset.dataset_id.starts_with(DATASET_PREFIX)
}

pub(crate) fn refuse_change(dataset: &DatasetRef) -> Result<()> {
    if holds_results(dataset) {
        return Err(Error::invalid(format!(
            "Datasets whose names start with {DATASET_PREFIX} hold query results, and cannot be written to"
        )));
    }
    Ok(())
}

pub(crate) fn new_table(project_id: &str, location: &str) -> TableRef {
    let dataset = format!("{DATASET_PREFIX}{}", location.replace('-', "_"));
    DatasetRef::new(project_id, dataset).table(format!("anon{}", Uuid::new_v4().simple()))
}

/// Reads all of `batches` into the table `name`.
pub(crate) fn keep(
    store: &Store,
    name: &TableRef,
    location: &str,
    schema: &Schema,
    mut batches: impl Iterator<Item = Result<RecordBatch>>,
) -> Result<()> {
    let mut stream = StreamWriter::try_new(Vec::new(), &schema.arrow()).map_err(Error::internal)?;
    let (mut seen, mut row_count) = (Vec::new(), 0);
    while let Some(batch) = batches.next().transpose()? {
        let batch = compact(&batch)?;
        row_count += batch.num_rows() as u64;
        stream.write(&batch).map_err(Error::internal)?;
        seen.push(Ok(batch));
        if stream.get_ref().len() > MAX_SMALL_BYTES {
            return keep_in_files(
                store,
                name,
                location,
                schema,
                seen.into_iter().chain(batches),
                None,
            );
        }
    }
    let (content, created) = (stream.into_inner().map_err(Error::internal)?, store.now());
    let result = SmallResult {
        location: location.into(),
        schema: schema.clone(),
        rows: row_count,
        created,
        expires: created + LIFETIME_MS,
        content,
    };
    store.keep_small_result(name, &result)
}

/// Strings point into the pages that they were read from, which the stream would hold whole.
fn compact(batch: &RecordBatch) -> Result<RecordBatch> {
    let columns = batch.columns().iter().map(|column| -> ArrayRef {
        match (column.as_string_view_opt(), column.as_binary_view_opt()) {
            (Some(strings), _) => Arc::new(strings.gc()),
            (_, Some(bytes)) => Arc::new(bytes.gc()),
            _ => Arc::clone(column),
        }
    });
    RecordBatch::try_new(batch.schema(), columns.collect()).map_err(Error::internal)
}

/// Makes an ordinary table, which takes the place of any small result of the same name.
fn keep_in_files(
    store: &Store,
    name: &TableRef,
    location: &str,
    schema: &Schema,
    batches: impl Iterator<Item = Result<RecordBatch>>,
    expires: Option<i64>,
) -> Result<()> {
    let work = store.start_writing(None)?;
    let files = rows::write(&work, schema, batches)?;
    work.commit(|commit| {
        let dataset = match commit.find_dataset(&name.dataset())? {
            Some(dataset) => dataset,
            None => commit.create_dataset(&name.dataset(), location, &DatasetOptions::default())?,
        };
        let expires = expires.or(Some(commit.now() + LIFETIME_MS));
        let options = TableOptions { expires, ..TableOptions::default() };
        let mut table = commit.create_table(&dataset, &name.table_id, schema, &options)?;
        commit.mark_transient(&table)?;
        commit.drop_small_result(name)?;
        commit.append(&mut table, schema, &files)
    })
}

pub(crate) fn find_small(catalog: &Catalog, name: &TableRef) -> Result<Option<SmallResult>> {
    if holds_results(&name.dataset()) { catalog.find_small_result(name) } else { Ok(None) }
}

pub(crate) fn describe_small(name: &TableRef, result: SmallResult) -> loadbay_api::Table {
    loadbay_api::Table {
        table_reference: name.clone(),
        schema: Some(result.schema),
        num_rows: Some(result.rows),
        num_total_physical_bytes: Some(result.content.len() as u64),
        creation_time: Some(result.created),
        last_modified_time: Some(result.created),
        expiration_time: Some(result.expires),
        location: Some(result.location),
        ..loadbay_api::Table::default()
    }
}

pub(crate) fn read_small(result: SmallResult, wanted: Range<u64>) -> Result<Rows<'static>> {
    let batches: Vec<_> = StreamReader::try_new(Cursor::new(result.content), None)
        .and_then(Iterator::collect)
        .map_err(Error::internal)?;
    let parts = rows::overlapping(batches, |batch: &RecordBatch| batch.num_rows() as u64, wanted);
    let batches = parts.map(|(batch, rows)| {
        Ok(batch.slice(rows.start as usize, (rows.end - rows.start) as usize))
    });
    Ok(Rows { schema: result.schema, batches: Box::new(batches) })
}

/// A table as `work` sees it, with its files. A small result is given one first.
pub(crate) fn table_with_files(
    Warehouse { store, .. }: &Warehouse,
    work: &Work,
    name: &TableRef,
) -> Result<(Table, Vec<TableFile>)> {
    let look = |catalog: &Catalog| {
        let table = catalog.table(name)?;
        catalog.table_files(&table).map(|files| (table, files))
    };
    if !holds_results(&name.dataset()) {
        return work.read(look);
    }
    if let Some(small) = store.read(|catalog| catalog.find_small_result(name))? {
        let (location, expires) = (small.location.clone(), Some(small.expires));
        let Rows { schema, batches } = read_small(small, 0..u64::MAX)?;
        match keep_in_files(store, name, &location, &schema, batches, expires) {
            // Another job was first.
            Err(error) if error.reason == Reason::Duplicate => {}
            kept => kept?,
        }
    }
    // Results never change, so a later snapshot shows the same rows.
    store.read(look)
}
