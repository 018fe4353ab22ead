//! Reads a file's columns as the table's. DataFusion would match them by name, which a change of
//! schema can make wrong.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::common::{ScalarValue, internal_datafusion_err};
use datafusion::datasource::physical_plan::parquet::ParquetFileSchemaProvider;
use datafusion::error::Result;
use datafusion::parquet::arrow::parquet_to_arrow_schema;
use datafusion::parquet::schema::types::SchemaDescriptor;
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_expr::expressions::{Column, cast, lit};
use datafusion::physical_expr_adapter::{PhysicalExprAdapter, PhysicalExprAdapterFactory};

use super::decimals;

/// Decodes text and bytes straight into view arrays.
#[derive(Debug)]
pub(super) struct Views;

impl ParquetFileSchemaProvider for Views {
    fn schema(&self, parquet: &SchemaDescriptor) -> Result<SchemaRef> {
        let stored = parquet_to_arrow_schema(parquet, None)?;
        let fields = stored.fields().iter().map(|field| {
            let data_type = match field.data_type() {
                DataType::Utf8 => DataType::Utf8View,
                DataType::Binary => DataType::BinaryView,
                other => other.clone(),
            };
            Field::new(field.name(), data_type, field.is_nullable())
        });
        Ok(Arc::new(Schema::new(fields.collect::<Vec<_>>())))
    }
}

/// For each column of the table, its position in a file.
#[derive(Debug, Clone)]
pub(super) struct Layout(pub(super) Arc<[Option<usize>]>);

impl PhysicalExprAdapterFactory for Layout {
    fn create(&self, table: SchemaRef, file: SchemaRef) -> Result<Arc<dyn PhysicalExprAdapter>> {
        Ok(Arc::new(ByPosition { layout: self.clone(), table, file }))
    }
}

#[derive(Debug)]
struct ByPosition {
    layout: Layout,
    table: SchemaRef,
    file: SchemaRef,
}

impl ByPosition {
    fn read(&self, column: &Column) -> Result<Arc<dyn PhysicalExpr>> {
        let index = self.table.index_of(column.name())?;
        let data_type = self.table.field(index).data_type();
        // The reader adds a row's number after the columns of both schemas.
        let added = || self.file.index_of(column.name()).ok();
        let Some(position) = self.layout.0.get(index).copied().unwrap_or_else(added) else {
            return Ok(lit(ScalarValue::try_new_null(data_type)?));
        };
        let stored = self.file.fields().get(position);
        let stored = stored.ok_or_else(|| internal_datafusion_err!("a file lacks {column}"))?;
        let mut values: Arc<dyn PhysicalExpr> = Arc::new(Column::new(stored.name(), position));
        if *stored.data_type() == DataType::BinaryView && data_type.is_numeric() {
            values = decimals::from_bytes(values);
        }
        // This adds nothing unless the file declares another type, such as a narrower decimal.
        cast(values, &self.file, data_type.clone())
    }
}

impl PhysicalExprAdapter for ByPosition {
    fn rewrite(&self, expr: Arc<dyn PhysicalExpr>) -> Result<Arc<dyn PhysicalExpr>> {
        let rewritten = expr.transform_up(|node| match node.downcast_ref::<Column>() {
            Some(column) => self.read(column).map(Transformed::yes),
            None => Ok(Transformed::no(node)),
        });
        rewritten.data()
    }
}
