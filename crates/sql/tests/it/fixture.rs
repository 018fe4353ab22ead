//! Tables in a temporary folder, and queries over them as lines of text.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use arrow::array::RecordBatch;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::arrow::arrow_writer::ArrowWriterOptions;
use datafusion::parquet::basic::Compression;
use datafusion::parquet::file::properties::{EnabledStatistics, WriterProperties, WriterVersion};
use datafusion::scalar::ScalarValue;
use loadbay_schema::text::{Value, cast_from_string, value_at};
use loadbay_schema::{
    Bound, ColumnStatistics, DatasetRef, Error, Field, Mode, Result, Schema, StoredFile, TableFile,
    TableRef, Type,
};
use loadbay_sql::{Answer, Catalog, Engine, QueryContext, Relation, TableData};
use loadbay_syntax::parse_query;
use tempfile::TempDir;

use crate::records;

/// 2024-03-10 06:30:00.5 UTC.
const NOW: i64 = 1_710_052_200_500_000;

/// Its tables are in `local.d`, which is the default dataset.
pub(crate) struct Fixture {
    engine: Engine,
    pub(crate) tables: HashMap<String, TableData>,
    pub(crate) folder: PathBuf,
    pub(crate) rows_per_group: usize,
    _root: TempDir,
}

impl Catalog for Fixture {
    fn relation(&self, path: &[&str], _: Option<&DatasetRef>, _: Option<i64>) -> Result<Relation> {
        let table = match path {
            [table] => dataset().table(*table),
            _ => TableRef::parse(&path.join("."), "local")?,
        };
        let found = self.tables.get(&table.table_id).filter(|_| table.dataset() == dataset());
        let data = found.ok_or_else(|| Error::not_found(format_args!("Table {table}")))?;
        Ok(Relation::Table(table, data.clone()))
    }
}

fn dataset() -> DatasetRef {
    DatasetRef::new("local", "d")
}

impl Fixture {
    pub(crate) fn new() -> Self {
        Self::with_memory(None)
    }

    pub(crate) fn with_memory(limit: Option<u64>) -> Self {
        let root = TempDir::new().unwrap();
        let (engine, folder) =
            (Engine::new(limit, &root.path().join("spill")).unwrap(), root.path().to_owned());
        Self { engine, tables: HashMap::new(), folder, rows_per_group: 2, _root: root }
    }

    /// Adds a file to a table. The first file's `name:TYPE[:REQUIRED],...` are the table's
    /// columns; a later file may have others, in any order. Values are separated by `|`.
    pub(crate) fn add(&mut self, table: &str, columns: &str, rows: &[impl AsRef<str>]) {
        let schema = Schema { fields: columns.split(',').map(field).collect() };
        let data = self.tables.entry(table.to_owned());
        let data = data.or_insert_with(|| TableData {
            schema: schema.clone(),
            files: Vec::new(),
            source: None,
            arrangement: Default::default(),
        });
        if rows.is_empty() {
            return;
        }
        let path = self.folder.join(format!("{table}-{}.parquet", data.files.len()));
        let position = |of: &Field| schema.fields.iter().position(|field| field.name == of.name);
        data.files.push(TableFile {
            partition: None,
            file: write(&path, &batch(&schema, rows), self.rows_per_group),
            positions: data.schema.fields.iter().map(position).collect(),
        });
    }

    pub(crate) fn start(&self, sql: &str) -> Result<Answer> {
        let context =
            QueryContext { now: NOW, user: "ada@example.com".into(), ..Default::default() };
        self.engine.query(&parse_query(sql)?, &context, self)
    }

    pub(crate) fn rows(&self, sql: &str) -> Result<Vec<String>> {
        lines(self.start(sql)?)
    }
}

pub(crate) fn lines(answer: Answer) -> Result<Vec<String>> {
    records::lines(&answer.schema.clone(), answer)
}

fn field(text: &str) -> Field {
    let parts: Vec<_> = text.trim().split(':').collect();
    let mode = if parts.get(2) == Some(&"REQUIRED") { Mode::Required } else { Mode::Nullable };
    Field { mode, ..Field::new(parts[0], Type::from_name(parts[1]).unwrap()) }
}

fn batch(schema: &Schema, rows: &[impl AsRef<str>]) -> RecordBatch {
    let rows: Vec<Vec<_>> = rows.iter().map(|row| row.as_ref().split('|').collect()).collect();
    let columns = schema.fields.iter().enumerate().map(|(at, field)| {
        ScalarValue::iter_to_array(rows.iter().map(|row| scalar(row[at].trim(), field.ty))).unwrap()
    });
    RecordBatch::try_new(schema.arrow(), columns.collect()).unwrap()
}

fn scalar(text: &str, ty: Type) -> ScalarValue {
    if text == "NULL" {
        return ScalarValue::try_new_null(&ty.arrow()).unwrap();
    }
    match (cast_from_string(text, ty).unwrap(), ty) {
        // A NaN can be stored with either sign.
        (Value::Float(_), _) if text == "-NaN" => f64::NAN.copysign(-1.0).into(),
        (Value::Float(value), _) => value.into(),
        (Value::Bool(value), _) => value.into(),
        (Value::Int(days), Type::Date) => ScalarValue::Date32(Some(days as i32)),
        (Value::Int(value), _) => ScalarValue::from(value).cast_to(&ty.arrow()).unwrap(),
        (Value::Numeric(units), _) => ScalarValue::Decimal128(Some(units), 38, 9),
        (Value::BigNumeric(units), _) => ScalarValue::Decimal256(Some(units), 76, 38),
        (Value::Bytes(bytes), Type::Bytes) => ScalarValue::BinaryView(Some(bytes.into())),
        (Value::Bytes(_), _) => ScalarValue::Utf8View(Some(text.to_owned())),
    }
}

/// Every value counts as eight logical bytes.
fn write(path: &Path, batch: &RecordBatch, rows_per_group: usize) -> StoredFile {
    let properties = WriterProperties::builder()
        .set_writer_version(WriterVersion::PARQUET_2_0)
        .set_compression(Compression::LZ4_RAW)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true)
        .set_max_row_group_row_count(Some(rows_per_group));
    let options = ArrowWriterOptions::new()
        .with_properties(properties.build())
        .with_skip_arrow_metadata(true);
    let file = File::create(path).unwrap();
    let mut writer = ArrowWriter::try_new_with_options(file, batch.schema(), options).unwrap();
    writer.write(batch).unwrap();
    writer.close().unwrap();

    let columns = batch.columns().iter().map(|column| {
        let values = (0..column.len()).filter_map(|row| value_at(column, row));
        let has_nan = values.clone().any(|value| matches!(value, Value::Float(x) if x.is_nan()));
        let every_number = (Bound::Float(f64::NEG_INFINITY), Bound::Float(f64::INFINITY));
        let is_float = *column.data_type() == Type::Float64.arrow();
        ColumnStatistics {
            nulls: column.null_count() as u64,
            logical_bytes: 8 * values.count() as u64,
            range: (is_float && !has_nan).then_some(every_number),
        }
    });
    StoredFile {
        path: path.to_owned(),
        rows: batch.num_rows() as u64,
        file_bytes: fs::metadata(path).unwrap().len(),
        columns: columns.collect(),
    }
}
