//! Whole rows as byte strings, in Arrow's row format. The clustering columns lead, so the strings
//! sort as the rows should.

use arrow::array::{AsArray, RecordBatch};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Int64Type, SchemaRef};
use arrow::row::{RowConverter, Rows, SortField};
use loadbay_schema::{Arrangement, Error, Partition, Partitioning, Result, Schema, Type};

pub(super) struct Packing<'a> {
    schema: SchemaRef,
    converter: RowConverter,
    /// The columns' positions in the schema, in the order in which they are packed.
    order: Vec<usize>,
    is_ordered: bool,
    /// The partitioning column's position and type.
    key: Option<(&'a Partitioning, usize, Type)>,
}

impl<'a> Packing<'a> {
    pub(super) fn new(schema: &Schema, arrangement: &'a Arrangement) -> Result<Self> {
        let leading =
            Vec::from_iter(arrangement.clustering.iter().filter_map(|it| schema.position(it)));
        let others = (0..schema.fields.len()).filter(|position| !leading.contains(position));
        let order = Vec::from_iter(leading.iter().copied().chain(others));
        let key = arrangement.partitioning.as_ref().and_then(|partitioning| {
            let position = schema.position(partitioning.field()?)?;
            Some((partitioning, position, schema.fields[position].ty))
        });
        let schema = schema.arrow();
        let fields = order.iter().map(|&at| SortField::new(schema.field(at).data_type().clone()));
        let converter = RowConverter::new(fields.collect()).map_err(Error::internal)?;
        Ok(Self { schema, converter, order, is_ordered: !leading.is_empty(), key })
    }

    pub(super) fn is_ordered(&self) -> bool {
        self.is_ordered
    }

    pub(super) fn pack(&self, batch: &RecordBatch) -> Result<Rows> {
        let batch = batch.project(&self.order).map_err(Error::internal)?;
        self.converter.convert_columns(batch.columns()).map_err(Error::internal)
    }

    pub(super) fn partitions(&self, batch: &RecordBatch) -> Result<Vec<Partition>> {
        let Some((partitioning, position, ty)) = self.key else {
            return Ok(vec![Partition::Null; batch.num_rows()]);
        };
        let keys = cast(batch.column(position), &DataType::Int64).map_err(Error::internal)?;
        let of_key =
            |key: Option<i64>| key.map_or(Partition::Null, |it| partitioning.of_key(it, ty));
        Ok(keys.as_primitive::<Int64Type>().iter().map(of_key).collect())
    }

    pub(super) fn unpack<'r>(&self, rows: impl Iterator<Item = &'r [u8]>) -> Result<RecordBatch> {
        let parser = self.converter.parser();
        let packed = self.converter.convert_rows(rows.map(|row| parser.parse(row)));
        let mut columns = Vec::from_iter(self.order.iter().zip(packed.map_err(Error::internal)?));
        columns.sort_by_key(|&(position, _)| position);
        let columns = columns.into_iter().map(|(_, column)| column).collect();
        RecordBatch::try_new(self.schema.clone(), columns).map_err(Error::internal)
    }
}
