//! A stored table as DataFusion reads it.

mod folder;
mod layout;

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::datatypes::{Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::stats::Precision;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{Statistics, project_schema};
use datafusion::datasource::physical_plan::{FileScanConfigBuilder, ParquetSource};
use datafusion::datasource::source::DataSourceExec;
use datafusion::datasource::source_as_provider;
use datafusion::error::Result;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::logical_expr::{Expr, LogicalPlan, TableType};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::empty::EmptyExec;
use datafusion::physical_plan::union::UnionExec;
use loadbay_schema::{ColumnStatistics, StoredFile, TableFile};

use crate::TableData;
use folder::{FolderReaders, locate};
use layout::{Layout, Views};

#[derive(Debug)]
pub(crate) struct StoredTable {
    schema: SchemaRef,
    files: Vec<TableFile>,
}

impl StoredTable {
    pub(crate) fn new(TableData { schema, files }: TableData) -> Self {
        let fields = schema.fields.iter().map(|it| it.arrow().with_nullable(true));
        Self { schema: Arc::new(Schema::new(fields.collect::<Vec<_>>())), files }
    }

    /// A FLOAT64 column has no range in a file where it holds a NaN.
    pub(crate) fn may_hold_nan(&self, column: usize) -> bool {
        self.stored(column).any(|(file, stats)| stats.range.is_none() && stats.nulls < file.rows)
    }

    /// The files that hold `column`, each with what is known of the column there.
    fn stored(&self, column: usize) -> impl Iterator<Item = (&StoredFile, &ColumnStatistics)> {
        self.files.iter().filter_map(move |TableFile { file, positions }| {
            Some((file, &file.columns[positions[column]?]))
        })
    }

    fn scan_layout(
        &self,
        positions: &[Option<usize>],
        files: &[&StoredFile],
        projection: Option<&[usize]>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let source = ParquetSource::new(Arc::clone(&self.schema))
            .with_schema_provider(Arc::new(Views))
            .with_parquet_file_reader_factory(Arc::new(FolderReaders));
        let rows = files.iter().map(|file| file.rows as usize).sum();
        let statistics =
            Statistics::new_unknown(&self.schema).with_num_rows(Precision::Exact(rows));
        let files = files.iter().map(|file| locate(file)).collect::<Result<Vec<_>>>()?;
        let config =
            FileScanConfigBuilder::new(ObjectStoreUrl::local_filesystem(), Arc::new(source))
                .with_file_group(files.into())
                .with_statistics(statistics)
                .with_expr_adapter(Some(Arc::new(Layout(positions.into()))))
                .with_projection_indices(projection.map(<[usize]>::to_vec))?
                .build();
        Ok(DataSourceExec::from_data_source(config))
    }
}

#[async_trait]
impl TableProvider for StoredTable {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    /// The physical optimizer hands filters and limits to each scan, and splits it among cores.
    async fn scan(
        &self,
        _session: &dyn Session,
        projection: Option<&[usize]>,
        _filters: &[Expr],
        _limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let mut layouts = BTreeMap::<_, Vec<_>>::new();
        for TableFile { file, positions } in &self.files {
            layouts.entry(positions).or_default().push(file);
        }
        if layouts.is_empty() {
            let schema = project_schema(&self.schema, projection.as_ref())?;
            return Ok(Arc::new(EmptyExec::new(schema)));
        }
        let scans = layouts
            .into_iter()
            .map(|(positions, files)| self.scan_layout(positions, &files, projection));
        UnionExec::try_new(scans.collect::<Result<_>>()?)
    }
}

/// The logical size of the columns that an optimized plan reads.
pub(crate) fn logical_bytes(plan: &LogicalPlan) -> Result<u64> {
    let mut total = 0;
    plan.apply_with_subqueries(|node| {
        if let LogicalPlan::TableScan(scan) = node
            && let Some(table) = source_as_provider(&scan.source)?.downcast_ref::<StoredTable>()
        {
            let all = || (0..table.schema.fields().len()).collect();
            let columns = scan.projection.clone().unwrap_or_else(all);
            let stored = columns.into_iter().flat_map(|column| table.stored(column));
            total += stored.map(|(_, stats)| stats.logical_bytes).sum::<u64>();
        }
        Ok(TreeNodeRecursion::Continue)
    })?;
    Ok(total)
}
