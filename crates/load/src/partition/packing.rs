//! Rows as byte strings that can be sorted, spilled and merged whole.
//!
//! A row starts with its own length and that of its key, four bytes each. The key follows: the
//! clustering columns in Arrow's row format, which compares as the values do. The rest is the
//! [values](super::values) or, for a table with records or arrays, Arrow's row format again.

use std::iter::zip;

use arrow::array::{ArrayRef, AsArray, RecordBatch};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Int64Type};
use arrow::row::{RowConverter, Rows, SortField};
use loadbay_csv::{Batch, Heap, window};
use loadbay_schema::{Arrangement, Error, Field, Partition, Partitioning, Result, Schema, Type};

use super::values;
use crate::{BatchWriter, arrays};

pub(super) const HEADER_BYTES: usize = 8;
/// The rest of a key does not count, so that a merge needs only the start of each run's next row.
/// BigQuery clusters by the first 1,024 characters of a string.
pub(super) const MAX_KEY_BYTES: usize = 8 << 10;

/// The length of the row that `bytes` start with.
#[inline]
pub(super) fn row_len(bytes: &[u8]) -> usize {
    u32::from_le_bytes(*window(bytes, 0)) as usize
}

#[inline]
pub(super) fn key(row: &[u8]) -> &[u8] {
    &row[HEADER_BYTES..][..u32::from_le_bytes(*window(row, 4)) as usize]
}

/// The start of a key, which settles most comparisons without a visit to the row.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Prefix([u64; 2]);

impl Prefix {
    /// At least 16 bytes must follow the row's header.
    #[inline]
    pub(super) fn of(row: &[u8]) -> Self {
        let (bytes, len) = (u128::from_be_bytes(*window(row, HEADER_BYTES)), key(row).len());
        // The last bit says whether the key goes on.
        let number = match len {
            ..16 => bytes & !(u128::MAX >> (8 * len)),
            _ => bytes | 1,
        };
        Self([(number >> 64) as u64, number as u64])
    }

    /// Whether rows with this prefix all have the same key.
    pub(super) fn is_whole(self) -> bool {
        self.0[1] & 1 == 0
    }
}

pub(super) struct Packing<'a> {
    pub(super) schema: &'a Schema,
    /// Absent unless the table is clustered.
    key: Option<ArrowRows>,
    /// Absent unless the table has records or arrays.
    nested: Option<ArrowRows>,
    /// With its column's position and type.
    partitioning: Option<(&'a Partitioning, usize, Type)>,
}

/// Some columns in Arrow's row format.
struct ArrowRows {
    positions: Vec<usize>,
    converter: RowConverter,
}

impl ArrowRows {
    fn new(schema: &Schema, positions: Vec<usize>) -> Result<Self> {
        let field = |&at: &usize| SortField::new(schema.fields[at].arrow().data_type().clone());
        let converter = RowConverter::new(positions.iter().map(field).collect());
        Ok(Self { converter: converter.map_err(Error::internal)?, positions })
    }

    fn of(&self, rows: Unpacked<'_>, schema: &Schema) -> Result<Rows> {
        let columns = self.positions.iter().map(|&at| rows.array(at, schema.fields[at].ty));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        self.converter.convert_columns(&columns).map_err(Error::internal)
    }
}

/// Some rows, in either form that readers give them.
#[derive(Clone, Copy)]
pub(super) enum Unpacked<'a> {
    Arrow(&'a RecordBatch),
    /// With the heap that holds their text.
    Flat(&'a Batch, &'a Heap),
}

impl Unpacked<'_> {
    fn array(self, position: usize, ty: Type) -> Result<ArrayRef> {
        match self {
            Self::Arrow(batch) => Ok(batch.column(position).clone()),
            Self::Flat(batch, text) => {
                arrays::to_array(&batch.columns[position], ty, text).map_err(Error::internal)
            }
        }
    }
}

/// One thread's buffers.
pub(super) struct Scratch {
    batch: Batch,
    text: Heap,
}

impl<'a> Packing<'a> {
    pub(super) fn new(schema: &'a Schema, arrangement: &'a Arrangement) -> Result<Self> {
        let key =
            Vec::from_iter(arrangement.clustering.iter().filter_map(|it| schema.position(it)));
        let key = (!key.is_empty()).then(|| ArrowRows::new(schema, key)).transpose()?;
        let is_nested = schema.fields.iter().any(Field::is_nested);
        let nested = is_nested.then(|| ArrowRows::new(schema, (0..schema.fields.len()).collect()));
        let partitioning = arrangement.partitioning.as_ref().and_then(|partitioning| {
            let position = schema.position(partitioning.field()?)?;
            Some((partitioning, position, schema.fields[position].ty))
        });
        Ok(Self { schema, key, nested: nested.transpose()?, partitioning })
    }

    pub(super) fn is_ordered(&self) -> bool {
        self.key.is_some()
    }

    pub(super) fn scratch(&self) -> Scratch {
        Scratch { batch: arrays::empty_batch(self.schema), text: Heap::default() }
    }

    pub(super) fn partitions(&self, rows: Unpacked<'_>, count: usize) -> Result<Vec<Partition>> {
        let Some((partitioning, position, ty)) = self.partitioning else {
            return Ok(vec![Partition::Null; count]);
        };
        let keys = cast(&rows.array(position, ty)?, &DataType::Int64).map_err(Error::internal)?;
        let of_key =
            |key: Option<i64>| key.map_or(Partition::Null, |it| partitioning.of_key(it, ty));
        Ok(keys.as_primitive::<Int64Type>().iter().map(of_key).collect())
    }

    /// Appends the rows to `out`, and returns where they start.
    pub(super) fn pack(
        &self,
        rows: Unpacked<'_>,
        scratch: &mut Scratch,
        out: &mut Heap,
    ) -> Result<Vec<usize>> {
        let keys = self.key.as_ref().map(|key| key.of(rows, self.schema)).transpose()?;
        let nested = self.nested.as_ref().map(|nested| nested.of(rows, self.schema)).transpose()?;
        let (flat, text) = match rows {
            Unpacked::Flat(batch, text) => (batch, text),
            Unpacked::Arrow(batch) => {
                if nested.is_none() {
                    arrays::fill_batch(&mut scratch.batch, batch, &mut scratch.text);
                }
                (&scratch.batch, &scratch.text)
            }
        };
        let value_lens =
            nested.as_ref().map_or_else(|| values::lengths(flat), |rows| rows.lengths().collect());
        let mut starts = Vec::with_capacity(value_lens.len());
        let mut cursors = Vec::with_capacity(value_lens.len());
        for (row, value_len) in value_lens.into_iter().enumerate() {
            let key = keys.as_ref().map_or(&[][..], |keys| keys.row(row).data());
            let key = &key[..key.len().min(MAX_KEY_BYTES)];
            let len = HEADER_BYTES + key.len() + value_len;
            let header = u64::from(u32::try_from(len).map_err(Error::internal)?);
            starts.push(out.len());
            cursors.push(out.len() + len - value_len);
            let bytes = out.spare(len);
            bytes[..HEADER_BYTES]
                .copy_from_slice(&(header | (key.len() as u64) << 32).to_le_bytes());
            bytes[HEADER_BYTES..][..key.len()].copy_from_slice(key);
            out.advance(len);
        }
        let out = out.as_mut_slice();
        match &nested {
            Some(rows) => zip(rows, cursors).for_each(|(row, at)| {
                out[at..][..row.data().len()].copy_from_slice(row.data());
            }),
            None => values::write(flat, text, cursors, out),
        }
        Ok(starts)
    }

    /// Gives `writer` the rows that lie end to end in `rows`.
    pub(super) fn unpack(
        &self,
        rows: &Heap,
        scratch: &mut Scratch,
        writer: &mut BatchWriter<'_>,
    ) -> Result<()> {
        let mut at = 0;
        let places = std::iter::from_fn(|| {
            let row = Some(&rows.as_slice()[at..]).filter(|rest| !rest.is_empty())?;
            let values = at + HEADER_BYTES + key(row).len()..at + row_len(row);
            at = values.end;
            Some(values)
        });
        let Some(ArrowRows { converter, .. }) = &self.nested else {
            values::read(rows, places.map(|it| it.start).collect(), &mut scratch.batch);
            return writer.flat().expect("nothing is nested").write(&scratch.batch, rows);
        };
        let parser = converter.parser();
        let columns = converter.convert_rows(places.map(|it| parser.parse(&rows.as_slice()[it])));
        let batch = columns.and_then(|columns| RecordBatch::try_new(self.schema.arrow(), columns));
        writer.write(&batch.map_err(Error::internal)?)
    }
}
