//! Rows in the API's encoding, `{"f":[{"v":"1"}]}`, as Arrow arrays.

use std::sync::Arc;

use arrow_array::{
    Array, ArrayRef, BinaryViewArray, BooleanArray, Date32Array, Decimal128Array, Decimal256Array,
    Float64Array, Int64Array, ListArray, RecordBatch, StringViewArray, StructArray, make_array,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::DataType;
use loadbay_schema::text::{FieldParser, LoadFormats, Value, cast_from_string, shown, write_value};
use loadbay_schema::{Error, Field, Mode, Result, Schema, Type};
use serde_json::Value as Json;

type Decoded<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub(crate) fn decode(schema: &Schema, rows: &[Json]) -> Result<RecordBatch> {
    let batch = members(&schema.fields, &Vec::from_iter(rows))
        .and_then(|columns| Ok(RecordBatch::try_new(schema.arrow(), columns)?));
    batch.map_err(|cause| Error::invalid(format!("Cannot read the server's rows: {cause}")))
}

fn members(fields: &[Field], records: &[&Json]) -> Decoded<Vec<ArrayRef>> {
    let fits = |it: &&Json| it.is_null() || it["f"].as_array().map(Vec::len) == Some(fields.len());
    if !records.iter().all(fits) {
        return Err("a row does not have a value for each column".into());
    }
    let member = |(index, field)| {
        column(field, &Vec::from_iter(records.iter().map(|record| &record["f"][index]["v"])))
    };
    fields.iter().enumerate().map(member).collect()
}

fn column(field: &Field, cells: &[&Json]) -> Decoded<ArrayRef> {
    let DataType::List(element) = field.arrow().data_type().clone() else {
        return elements(field, cells);
    };
    if cells.iter().any(|cell| !cell.is_array() && !cell.is_null()) {
        return Err(format!("column {} has a value that is no array", field.name).into());
    }
    let lists = cells.iter().map(|cell| cell.as_array().map_or(&[][..], Vec::as_slice));
    let offsets = OffsetBuffer::from_lengths(lists.clone().map(<[_]>::len));
    let values = elements(field, &Vec::from_iter(lists.flatten().map(|item| &item["v"])))?;
    Ok(Arc::new(ListArray::try_new(element, offsets, values, None)?))
}

fn elements(field: &Field, cells: &[&Json]) -> Decoded<ArrayRef> {
    let arrow = Field { mode: Mode::Nullable, ..field.clone() }.arrow().data_type().clone();
    if let DataType::Struct(layout) = arrow {
        let nulls = NullBuffer::from_iter(cells.iter().map(|cell| !cell.is_null()));
        let columns = members(&field.fields, cells)?;
        return Ok(Arc::new(StructArray::try_new_with_length(
            layout,
            columns,
            Some(nulls),
            cells.len(),
        )?));
    }
    let parser = FieldParser::new(&Field::new("", field.ty), &LoadFormats::default());
    let values = cells.iter().map(|cell| match cell {
        Json::Null => Ok(None),
        Json::String(text) => leaf(field, &parser, text).map(Some),
        other => leaf(field, &parser, &other.to_string()).map(|it| Some(it.into_owned())),
    });
    let values = values.collect::<Decoded<Vec<_>>>()?;
    macro_rules! gather {
        ($array:ty, $variant:ident, $value:ident => $native:expr) => {
            <$array>::from_iter(values.iter().map(|value| match value {
                Some(Value::$variant($value)) => Some($native),
                _ => None,
            }))
        };
    }
    let data = match arrow {
        DataType::Boolean => gather!(BooleanArray, Bool, it => *it).into_data(),
        DataType::Float64 => gather!(Float64Array, Float, it => *it).into_data(),
        DataType::Decimal128(..) => gather!(Decimal128Array, Numeric, it => *it).into_data(),
        DataType::Decimal256(..) => gather!(Decimal256Array, BigNumeric, it => *it).into_data(),
        DataType::Date32 => gather!(Date32Array, Int, it => *it as i32).into_data(),
        DataType::BinaryView => gather!(BinaryViewArray, Bytes, it => it).into_data(),
        DataType::Utf8View => {
            gather!(StringViewArray, Bytes, it => String::from_utf8_lossy(it)).into_data()
        }
        _ => gather!(Int64Array, Int, it => *it).into_data(),
    };
    Ok(make_array(data.into_builder().data_type(arrow).build()?))
}

fn leaf<'a>(field: &Field, parser: &FieldParser, text: &'a str) -> Decoded<Value<'a>> {
    let value = match field.ty {
        Type::Timestamp => microseconds(text).map(Value::Int),
        Type::Range if field.range_element_type == Some(Type::Timestamp) => timestamp_range(text),
        // The server's own text is the value, whether or not Loadbay would write it so.
        ty if ty.arrow() == DataType::Utf8View => Some(Value::Bytes(text.as_bytes().into())),
        _ => parser.parse(text).ok(),
    };
    let invalid =
        || format!("{:?} is no {} in column {}", shown(text), field.ty.sql_name(), field.name);
    Ok(value.ok_or_else(invalid)?)
}

/// A server that ignores the request for microseconds writes seconds, with a point.
fn microseconds(text: &str) -> Option<i64> {
    text.parse().ok().or_else(|| match cast_from_string(text, Type::Numeric) {
        Ok(Value::Numeric(nanoseconds)) => (nanoseconds + 500).div_euclid(1000).try_into().ok(),
        _ => None,
    })
}

fn timestamp_range(text: &str) -> Option<Value<'static>> {
    let (start, end) = text.strip_prefix('[')?.strip_suffix(')')?.split_once(", ")?;
    let mut range = String::new();
    for (before, bound) in [("[", start), (", ", end)] {
        range.push_str(before);
        match microseconds(bound) {
            Some(micros) => write_value(&Value::Int(micros), Type::Timestamp, &mut range),
            None => range.push_str(bound),
        }
    }
    range.push(')');
    Some(Value::Bytes(range.into_bytes().into()))
}
