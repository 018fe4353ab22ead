//! Rows as one Arrow record batch, in the types that BigQuery gives them.

use std::collections::HashMap;
use std::iter::{self, zip};
use std::mem;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, Int64Array, IntervalMonthDayNanoArray, ListArray, RecordBatch,
    StructArray, UInt32Array,
};
use arrow::buffer::OffsetBuffer;
use arrow::compute::{cast, concat_batches, take};
use arrow::datatypes::{self, DataType, Fields, IntervalMonthDayNano};
use arrow_ipc::CompressionType;
use arrow_ipc::writer::{IpcWriteOptions, StreamWriter};
use axum::body::Body;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures::stream;
use loadbay_api::Rows;
use loadbay_schema::text::{Interval, Range};
use loadbay_schema::{Error, Field, Mode, Reason, Result, Type};
use serde::Deserialize;
use serde_json::Value;

/// Clients fetch further pages over gRPC, which is not served, so the first is a large one.
const MAX_PAGE_BYTES: usize = 512 << 20;
/// With a full page before them, this keeps Arrow's 32-bit offsets from overflowing.
const MAX_TEXT_BYTES: usize = 1 << 30;
/// Three bytes make four digits, so such blocks need no padding.
const BASE64_BLOCK_BYTES: usize = 3 << 17;

/// `arrowSerializationOptions`.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Options {
    buffer_compression: Option<Compression>,
    /// Reading it refuses the precisions that no column has.
    picos_timestamp_precision: Option<Precision>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Compression {
    Lz4Frame,
    Zstd,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Precision {
    TimestampPrecisionMicros,
}

/// Two messages of Arrow's IPC format.
pub(super) struct Encoded {
    pub(super) rows: u64,
    schema: Vec<u8>,
    batch: Vec<u8>,
}

impl Encoded {
    /// Takes as many of `rows` as fit a page.
    pub(super) fn new(mut rows: Rows<'_>, options: Options) -> Result<Self> {
        let fields = &rows.schema.fields;
        let convert = |batch: RecordBatch| {
            record(fields, batch.columns()).and_then(|(members, columns)| {
                let schema = Arc::new(datatypes::Schema::new(members));
                RecordBatch::try_new(schema, columns).map_err(Error::internal)
            })
        };
        let schema = convert(RecordBatch::new_empty(rows.schema.arrow()))?.schema();
        let (mut batches, mut bytes) = (Vec::new(), 0);
        while bytes < MAX_PAGE_BYTES
            && let Some(batch) = rows.batches.next()
        {
            let batch = convert(batch?)?;
            bytes += batch.get_array_memory_size();
            batches.push(batch);
        }

        let codec = options.buffer_compression.map(|codec| match codec {
            Compression::Lz4Frame => CompressionType::LZ4_FRAME,
            Compression::Zstd => CompressionType::ZSTD,
        });
        let encode = || {
            let batch = concat_batches(&schema, &batches)?;
            drop(batches);
            let options = IpcWriteOptions::default().try_with_compression(codec)?;
            let mut writer = StreamWriter::try_new_with_options(Vec::new(), &schema, options)?;
            let schema = mem::replace(writer.get_mut(), Vec::with_capacity(bytes));
            writer.write(&batch)?;
            Ok(Self { rows: batch.num_rows() as u64, schema, batch: mem::take(writer.get_mut()) })
        };
        encode().map_err(|cause: arrow::error::ArrowError| Error::internal(cause))
    }

    /// The members of `head`, and the rows. Their Base64 is made as it is sent.
    pub(super) fn into_body(self, mut head: Value) -> Body {
        let Self { rows, schema, batch } = self;
        head["pageRowCount"] = rows.to_string().into();
        head["arrowSchema"]["serializedSchema"] = BASE64_STANDARD.encode(schema).into();
        let mut start = head.to_string();
        start.pop();
        start.push_str(r#","arrowRecordBatch":{"serializedRecordBatch":""#);
        let blocks = (0..batch.len()).step_by(BASE64_BLOCK_BYTES).map(move |at| {
            BASE64_STANDARD.encode(&batch[at..batch.len().min(at + BASE64_BLOCK_BYTES)])
        });
        let pieces = iter::once(start).chain(blocks).chain([r#""}}"#.into()]);
        Body::from_stream(stream::iter(pieces.map(Ok::<_, Error>)))
    }
}

fn record(fields: &[Field], columns: &[ArrayRef]) -> Result<(Fields, Vec<ArrayRef>)> {
    let columns = zip(fields, columns).map(|(field, array)| column(field, array));
    let columns: Vec<_> = columns.collect::<Result<_>>()?;
    let members = zip(fields, &columns).map(|(field, array)| match field.mode {
        Mode::Repeated => datatypes::Field::new(&field.name, array.data_type().clone(), false),
        _ => describe(&field.name, field.ty, array),
    });
    Ok((members.collect(), columns))
}

/// Types that share an Arrow type are told apart by an extension's name.
fn describe(name: &str, ty: Type, array: &ArrayRef) -> datatypes::Field {
    let extension = match ty {
        Type::DateTime => Some("google:sqlType:datetime"),
        Type::Geography => Some("google:sqlType:geography"),
        Type::Interval => Some("google:sqlType:interval"),
        Type::Json => Some("google:sqlType:json"),
        Type::Range => Some("google:sqlType:range"),
        _ => None,
    };
    let details = (ty == Type::Geography).then_some(r#"{"encoding": "WKT"}"#);
    let metadata: HashMap<String, String> =
        [("ARROW:extension:name", extension), ("ARROW:extension:metadata", details)]
            .into_iter()
            .filter_map(|(key, value)| Some((key.into(), value?.into())))
            .collect();
    datatypes::Field::new(name, array.data_type().clone(), true).with_metadata(metadata)
}

fn column(field: &Field, array: &ArrayRef) -> Result<ArrayRef> {
    if field.mode != Mode::Repeated {
        return elements(field, array);
    }
    // A NULL array is an empty one.
    let lists = array.as_list::<i32>();
    let offset = |row: usize| lists.value_offsets()[row] as u32;
    let spans = (0..lists.len())
        .map(|row| if lists.is_valid(row) { offset(row)..offset(row + 1) } else { 0..0 });
    let offsets = OffsetBuffer::from_lengths(spans.clone().map(|span| span.len()));
    let values = take(lists.values(), &UInt32Array::from_iter_values(spans.flatten()), None);
    let values = elements(field, &values.map_err(Error::internal)?)?;
    Ok(Arc::new(ListArray::new(describe("item", field.ty, &values).into(), offsets, values, None)))
}

fn elements(field: &Field, array: &ArrayRef) -> Result<ArrayRef> {
    let plain = |lengths: &mut dyn Iterator<Item = u32>, ty| {
        if lengths.map(|length| length as usize).sum::<usize>() > MAX_TEXT_BYTES {
            return Err(too_large(field));
        }
        cast(array, &ty).map_err(Error::internal)
    };
    match field.ty {
        Type::String | Type::Json | Type::Geography => {
            plain(&mut array.as_string_view().lengths(), DataType::Utf8)
        }
        Type::Bytes => plain(&mut array.as_binary_view().lengths(), DataType::Binary),
        Type::Interval => {
            let texts = array.as_string_view().iter();
            let values = texts.map(|text| text.map(|text| interval(field, text)).transpose());
            Ok(Arc::new(values.collect::<Result<IntervalMonthDayNanoArray>>()?))
        }
        Type::Range => ranges(field, array),
        Type::Struct => {
            let (members, columns) = record(&field.fields, array.as_struct().columns())?;
            let records = StructArray::try_new_with_length(
                members,
                columns,
                array.nulls().cloned(),
                array.len(),
            );
            Ok(Arc::new(records.map_err(Error::internal)?))
        }
        _ => Ok(Arc::clone(array)),
    }
}

fn interval(field: &Field, text: &str) -> Result<IntervalMonthDayNano> {
    let Interval { months, days, micros } = Interval::parse(text).map_err(Error::internal)?;
    let nanos = micros.checked_mul(1000).ok_or_else(|| too_large(field))?;
    Ok(IntervalMonthDayNano::new(months as i32, days as i32, nanos))
}

/// A NULL bound is unbounded.
fn ranges(field: &Field, array: &ArrayRef) -> Result<ArrayRef> {
    let element = field.range_element_type.ok_or_else(|| Error::internal("a range has no type"))?;
    let read =
        |text: Option<&str>| text.map_or(Ok(Range::default()), |it| Range::cast(it, element));
    let ranges = array.as_string_view().iter().map(read).collect::<Result<Vec<_>, _>>();
    let ranges = ranges.map_err(Error::internal)?;
    let bounds = |name, bound: fn(&Range) -> Option<i64>| {
        let bounds = Int64Array::from_iter(ranges.iter().map(bound));
        let bounds = cast(&bounds, &element.arrow()).map_err(Error::internal)?;
        Ok::<_, Error>((describe(name, element, &bounds), bounds))
    };
    let (members, columns): (Vec<_>, _) =
        [bounds("start", |it| it.start)?, bounds("end", |it| it.end)?].into_iter().unzip();
    Ok(Arc::new(StructArray::new(members.into(), columns, array.nulls().cloned())))
}

fn too_large(field: &Field) -> Error {
    let message = format!(
        "The values of {} are too large for Arrow. Ask for the rows without queryResultsFormat.",
        field.name
    );
    Error::new(Reason::ResourcesExceeded, message)
}
