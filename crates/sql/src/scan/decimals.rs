//! Reads NUMERIC columns as bytes, and converts those more quickly than the Parquet reader.
//!
//! DataFusion cannot skip row groups by a column that is converted, so this is done only where
//! their ranges are too much alike for that.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Decimal128Array};
use arrow::datatypes::Field;
use datafusion::common::exec_datafusion_err;
use datafusion::error::Result;
use datafusion::logical_expr::ColumnarValue;
use datafusion::parquet::basic::{ConvertedType, Type as Physical};
use datafusion::parquet::errors::Result as ParquetResult;
use datafusion::parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use datafusion::parquet::schema::types::{SchemaDescPtr, SchemaDescriptor, Type as Node};
use datafusion::physical_expr::{PhysicalExpr, ScalarFunctionExpr};
use loadbay_schema::Type;

use crate::run;

/// The most bytes that a view holds itself.
const INLINE_BYTES: u32 = 12;

/// The file's schema with such columns as plain bytes, if it has any.
pub(super) fn as_bytes(file: &ParquetMetaData) -> ParquetResult<Option<SchemaDescPtr>> {
    let root = file.file_metadata().schema();
    let mut fields = root.get_fields().to_vec();
    if file.num_row_groups() < 2 || fields.iter().any(|field| field.is_group()) {
        return Ok(None);
    }
    for (column, field) in fields.iter_mut().enumerate() {
        let is_numeric = field.get_physical_type() == Physical::BYTE_ARRAY
            && field.get_basic_info().converted_type() == ConvertedType::DECIMAL
            && (field.get_precision(), field.get_scale()) == (38, 9);
        if is_numeric && have_like_ranges(file.row_groups(), column) {
            let bytes = Node::primitive_type_builder(field.name(), Physical::BYTE_ARRAY);
            *field = bytes.with_repetition(field.get_basic_info().repetition()).build()?.into();
        }
    }
    if fields == root.get_fields() {
        return Ok(None);
    }
    let root = Node::group_type_builder(root.name()).with_fields(fields).build()?;
    Ok(Some(Arc::new(SchemaDescriptor::new(root.into()))))
}

/// Whether the part that all ranges share is at least half of the whole.
fn have_like_ranges(groups: &[RowGroupMetaData], column: usize) -> bool {
    let range = |group: &RowGroupMetaData| {
        let statistics = group.column(column).statistics()?;
        Some([decode(statistics.min_bytes_opt()?)?, decode(statistics.max_bytes_opt()?)?])
    };
    let mut ranges = groups.iter().filter_map(range).map(|range| range.map(|it| it as f64));
    let Some(first) = ranges.next() else { return false };
    let (shared, whole) = ranges.fold((first, first), |(shared, whole), [low, high]| {
        ([shared[0].max(low), shared[1].min(high)], [whole[0].min(low), whole[1].max(high)])
    });
    2.0 * (shared[1] - shared[0]) >= whole[1] - whole[0]
}

/// The NUMERIC values of a column that was read as bytes.
pub(super) fn from_bytes(column: Arc<dyn PhysicalExpr>) -> Arc<dyn PhysicalExpr> {
    let (name, ty) = ("stored numeric", Type::Numeric.arrow());
    let body = |args: Vec<ArrayRef>, _| convert(&args[0]).map(ColumnarValue::Array);
    let function = Arc::new(run::function(name.into(), ty.clone(), false, body));
    let field = Arc::new(Field::new(name, ty, true));
    Arc::new(ScalarFunctionExpr::new(name, function, vec![column], field, Arc::default()))
}

fn convert(bytes: &ArrayRef) -> Result<ArrayRef> {
    let (bytes, mut is_damaged) = (bytes.as_binary_view(), false);
    let values = bytes.views().iter().enumerate().map(|(row, &view)| match view as u32 {
        len @ 1..=INLINE_BYTES => (view >> 32).swap_bytes().cast_signed() >> (128 - 8 * len),
        _ if bytes.is_null(row) => 0,
        _ => decode(bytes.value(row)).unwrap_or_else(|| {
            is_damaged = true;
            0
        }),
    });
    let values = Decimal128Array::new(Vec::from_iter(values).into(), bytes.nulls().cloned());
    if is_damaged {
        return Err(exec_datafusion_err!("a data file has a damaged NUMERIC value"));
    }
    Ok(Arc::new(values.with_data_type(Type::Numeric.arrow())))
}

/// Big-endian two's complement, in 1 to 16 bytes.
fn decode(bytes: &[u8]) -> Option<i128> {
    let mut padded = [0; 16];
    padded.get_mut(..bytes.len())?.copy_from_slice(bytes);
    i128::from_be_bytes(padded).checked_shr(128 - 8 * bytes.len() as u32)
}
