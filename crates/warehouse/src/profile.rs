//! What each column of a table holds. NULLs and most ranges come from the files' statistics, and
//! so cover every row; the rest comes from a sample of bounded size.

use std::cmp::{Ordering, Reverse};
use std::collections::HashMap;
use std::iter::zip;

use arrow_array::RecordBatch;
use loadbay_load::cell_text;
use loadbay_schema::text::{Value, value_at};
use loadbay_schema::{Bound, Field, Result, TableFile, TableRef, Type};
use serde::Serialize;

use crate::{Warehouse, rows, tables};

const MAX_SAMPLE_ROWS: u64 = 100_000;
const MAX_SAMPLE_CELLS: u64 = 1_000_000;
const MAX_SAMPLE_BYTES: u64 = 32 << 20;
/// A sample is taken from this many places, evenly spread.
const STRETCHES: u64 = 8;
const BINS: usize = 16;
const COMMON_VALUES: usize = 8;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Profile {
    pub rows: u64,
    pub sampled_rows: u64,
    pub columns: Vec<ColumnProfile>,
}

/// A record or an array has only its name.
#[derive(Default, Serialize)]
pub struct ColumnProfile {
    pub name: String,
    pub nulls: Option<u64>,
    /// The least and the greatest value. For text, BIGNUMERIC and floats with a NaN, the sample's.
    pub range: Option<[String; 2]>,
    /// How many sampled numbers or times lie in each equal part of the range.
    pub histogram: Vec<u64>,
    /// For other types, the commonest values of the sample, with their counts.
    pub common: Vec<(String, u64)>,
}

impl Warehouse {
    pub fn profile(&self, reference: &TableRef) -> Result<Profile> {
        let _ticket = self.queue.enter(false)?;
        let (schema, files) = self.store.read(|catalog| {
            let table = catalog.table(reference)?;
            tables::require_stored(&table)?;
            catalog.table_files(&table).map(|files| (table.schema, files))
        })?;
        let total: u64 = files.iter().map(|it| it.file.rows).sum();
        let bytes: u64 =
            files.iter().flat_map(|it| &it.file.columns).map(|it| it.logical_bytes).sum();
        let affordable = MAX_SAMPLE_ROWS
            .min(MAX_SAMPLE_CELLS / schema.fields.len().max(1) as u64)
            .min(MAX_SAMPLE_BYTES / (bytes / total.max(1)).max(1));
        let stretches = if total <= affordable { 1 } else { STRETCHES };

        let (mut sample, arrow) = (Vec::new(), schema.arrow());
        for start in (0..stretches).map(|stretch| total / stretches * stretch) {
            let wanted = start..start + affordable / stretches;
            for (file, rows) in rows::overlapping(&files, |it| it.file.rows, wanted) {
                let batches = rows::read_file(file.clone(), rows, arrow.clone());
                sample.extend(batches.collect::<Result<Vec<_>>>()?);
            }
        }
        let columns =
            zip(0.., &schema.fields).map(|(at, field)| column(at, field, &files, &sample));
        Ok(Profile {
            rows: total,
            sampled_rows: sample.iter().map(|batch| batch.num_rows() as u64).sum(),
            columns: columns.collect(),
        })
    }
}

fn column(at: usize, field: &Field, files: &[TableFile], sample: &[RecordBatch]) -> ColumnProfile {
    let mut profile = ColumnProfile { name: field.name.clone(), ..ColumnProfile::default() };
    if field.is_nested() {
        return profile;
    }
    let values = sample
        .iter()
        .flat_map(|batch| (0..batch.num_rows()).filter_map(|row| value_at(batch.column(at), row)));
    let (nulls, bounds) = statistics(at, files);
    let exact =
        bounds.and_then(|[low, high]| Some([value_of(low, field.ty)?, value_of(high, field.ty)?]));
    // These are stored as texts whose order means nothing.
    let has_order =
        !matches!(field.ty, Type::Json | Type::Interval | Type::Range | Type::Geography);
    let range = exact.or_else(|| {
        let is_nan = |value: &Value<'_>| matches!(value, Value::Float(it) if it.is_nan());
        let ordered = values.clone().filter(|it| has_order && !is_nan(it));
        Some([ordered.clone().min_by(compare)?, ordered.max_by(compare)?])
    });
    match range.as_ref().map(|range| range.each_ref().map(magnitude)) {
        Some([Some(low), Some(high)]) if (high - low).is_normal() => {
            // Few enough integers get a bin each.
            let is_counted = matches!(field.ty, Type::Int64 | Type::Date);
            let bins =
                if is_counted { BINS.min(((high - low) as usize).saturating_add(1)) } else { BINS };
            profile.histogram = vec![0; bins];
            for number in values.filter_map(|value| magnitude(&value)) {
                let bin = ((number - low) / (high - low) * bins as f64) as usize;
                profile.histogram[bin.min(bins - 1)] += 1;
            }
        }
        _ => profile.common = commonest(values.map(|value| cell_text(&value, field.ty))),
    }
    profile.nulls = Some(nulls);
    profile.range = range.map(|range| range.map(|value| cell_text(&value, field.ty)));
    profile
}

/// The number of NULLs, and the range unless a file with values has none.
fn statistics(at: usize, files: &[TableFile]) -> (u64, Option<[&Bound; 2]>) {
    let (mut nulls, mut range, mut is_known) = (0, None::<[&Bound; 2]>, true);
    for TableFile { file, positions, .. } in files {
        let stored = positions[at].map(|position| &file.columns[position]);
        nulls += stored.map_or(file.rows, |it| it.nulls);
        let Some(stored) = stored.filter(|it| it.nulls < file.rows) else { continue };
        is_known &= stored.range.is_some();
        if let Some((low, high)) = &stored.range {
            let [least, greatest] = range.unwrap_or([low, high]);
            range = Some([
                if low < least { low } else { least },
                if high > greatest { high } else { greatest },
            ]);
        }
    }
    (nulls, range.filter(|_| is_known))
}

/// A bound of text may have been shortened, and so need not be a value of the column.
fn value_of(bound: &Bound, ty: Type) -> Option<Value<'static>> {
    Some(match (bound, ty) {
        (Bound::Integer(number), Type::Bool) => Value::Bool(*number != 0),
        (Bound::Integer(units), Type::Numeric) => Value::Numeric(*units),
        (Bound::Integer(number), _) => Value::Int(*number as i64),
        (Bound::Float(number), _) => Value::Float(*number),
        (Bound::Bytes(_), _) => return None,
    })
}

fn compare(left: &Value<'_>, right: &Value<'_>) -> Ordering {
    match (left, right) {
        (Value::Bytes(left), Value::Bytes(right)) => left.cmp(right),
        (Value::BigNumeric(left), Value::BigNumeric(right)) => left.cmp(right),
        _ => magnitude(left).partial_cmp(&magnitude(right)).unwrap_or(Ordering::Equal),
    }
}

/// In the unit in which the value is stored.
fn magnitude(value: &Value<'_>) -> Option<f64> {
    match *value {
        Value::Int(number) => Some(number as f64),
        Value::Float(number) => Some(number).filter(|it| !it.is_nan()),
        Value::Numeric(units) => Some(units as f64),
        Value::BigNumeric(units) => units.to_string().parse().ok(),
        _ => None,
    }
}

fn commonest(values: impl Iterator<Item = String>) -> Vec<(String, u64)> {
    let mut counts = HashMap::<String, u64>::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    let mut counts = Vec::from_iter(counts.into_iter().map(|(text, count)| (Reverse(count), text)));
    counts.sort_unstable();
    counts.into_iter().take(COMMON_VALUES).map(|(Reverse(count), text)| (text, count)).collect()
}
