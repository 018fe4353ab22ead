//! A stored table as DataFusion reads it.

mod bound;
mod decimals;
mod folder;
mod layout;
mod partitions;
mod picked;
mod source;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use arrow::datatypes::{Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::stats::Precision;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::common::{Statistics, project_schema};
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::{FileScanConfigBuilder, ParquetSource};
use datafusion::datasource::source::DataSourceExec;
use datafusion::datasource::source_as_provider;
use datafusion::datasource::table_schema::TableSchema;
use datafusion::error::Result;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::logical_expr::{Expr, LogicalPlan, TableProviderFilterPushDown, TableType};
use datafusion::parquet::arrow::RowNumber;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::empty::EmptyExec;
use datafusion::physical_plan::union::UnionExec;
use loadbay_schema::{Bound, ColumnStatistics, Field, StoredFile, TableFile, TableRef, Type};

use crate::TableData;
use crate::run::Planned;
use folder::{FolderReaders, locate};
use layout::{Layout, Views};
use partitions::Partitions;
pub(crate) use source::SourcedTable;

/// No column has a `$` in its name.
const PLACE: [&str; 2] = ["$file", "$row"];

type Located<'a> = (&'a TableFile, PartitionedFile);

#[derive(Debug, Clone)]
pub(crate) struct StoredTable {
    /// The table's columns, and then its pseudo-columns.
    schema: TableSchema,
    files: Arc<[TableFile]>,
    readers: Arc<FolderReaders>,
    partitions: Option<Partitions>,
    is_sieved: bool,
    is_searched: bool,
    /// Only if a scan tells the place of each row.
    file_positions: Option<HashMap<PathBuf, i64>>,
    /// Gives the places of the only rows to read.
    places: Option<Planned>,
}

impl StoredTable {
    pub(crate) fn new(table: &TableRef, data: TableData) -> Self {
        let partitions = Partitions::of(table, &data);
        let pseudo = nullable(partitions.as_ref().map_or(&[], Partitions::pseudo_columns));
        let schema = TableSchema::builder(nullable(&data.schema.fields))
            .with_table_partition_cols(pseudo.fields().to_vec())
            .build();
        Self {
            schema,
            readers: FolderReaders::new(&data.files).into(),
            files: data.files.into(),
            partitions,
            file_positions: None,
            is_sieved: false,
            is_searched: false,
            places: None,
        }
    }

    /// With filters run inside the scan, which then decodes other columns only for rows that pass.
    pub(crate) fn sieved(&self) -> Self {
        Self { is_sieved: true, ..self.clone() }
    }

    /// Adds two last pseudo-columns: the position of each row's file, and its own in that file.
    pub(crate) fn with_places(self) -> Self {
        let [file, row] = PLACE.map(|name| Field::new(name, Type::Int64).arrow());
        let constants = self.schema.table_partition_cols().iter().cloned().chain([file.into()]);
        let schema = TableSchema::builder(Arc::clone(self.schema.file_schema()))
            .with_table_partition_cols(Vec::from_iter(constants))
            .with_virtual_columns(vec![row.with_nullable(false).with_extension_type(RowNumber)])
            .build();
        let positions = self.files.iter().map(|it| it.file.path.clone()).zip(0..).collect();
        Self { schema, file_positions: Some(positions), ..self }
    }

    /// For finding the [places](Self::with_places) of a sort's first rows. The bound that the rows
    /// so far set drops nearly all others, so it may run before a dearer filter, on large batches.
    pub(crate) fn searched(self) -> Self {
        Self { is_searched: true, ..self.with_places() }
    }

    pub(crate) fn tells_places(&self) -> bool {
        self.file_positions.is_some()
    }

    /// With only the rows whose [places](Self::with_places) a plan gives.
    pub(crate) fn only_at(self, places: Planned) -> Self {
        Self { places: Some(places), ..self }
    }

    /// The columns that a query can name, but that `*` leaves out.
    pub(crate) fn pseudo_columns(&self) -> Vec<Field> {
        let of_partitions = self.partitions.iter().flat_map(Partitions::pseudo_columns).cloned();
        let place = self.file_positions.iter().flat_map(|_| PLACE);
        of_partitions.chain(place.map(|name| Field::new(name, Type::Int64))).collect()
    }

    /// A FLOAT64 column has no range in a file where it holds a NaN.
    pub(crate) fn may_hold_nan(&self, column: usize) -> bool {
        let mut stored = self.files.iter().filter_map(|file| stored(file, column));
        stored.any(|(file, stats)| stats.range.is_none() && stats.nulls < file.rows)
    }

    pub(crate) fn rows(&self) -> u64 {
        self.files.iter().map(|file| file.file.rows).sum()
    }

    /// The least and greatest value of a column that is stored as an integer.
    pub(crate) fn range(&self, column: usize) -> Option<(i128, i128)> {
        let ranges = self.files.iter().filter_map(|file| match stored(file, column)?.1.range {
            Some((Bound::Integer(least), Bound::Integer(greatest))) => Some((least, greatest)),
            _ => None,
        });
        ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    /// The files of the partitions that `filters` do not rule out.
    fn files_for(&self, filters: &[Expr]) -> Result<Vec<&TableFile>> {
        let Some(partitions) = &self.partitions else { return Ok(self.files.iter().collect()) };
        let needed = self.files.iter().zip(partitions.needed(&self.files, filters)?);
        Ok(needed.filter_map(|(file, needed)| needed.then_some(file)).collect())
    }

    fn locate(&self, file: &TableFile) -> Result<PartitionedFile> {
        let mut located = locate(&file.file);
        if let Some(partitions) = &self.partitions {
            located.partition_values = partitions.pseudo_values(file)?;
        }
        let position = self.file_positions.as_ref().map(|positions| positions[&file.file.path]);
        located.partition_values.extend(position.map(Into::into));
        Ok(located)
    }

    fn scan_files(
        &self,
        files: Vec<Located<'_>>,
        projection: Option<&[usize]>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let mut layouts = BTreeMap::<_, Vec<_>>::new();
        for (file, located) in files {
            layouts.entry(&file.positions).or_default().push((file, located));
        }
        let scans = layouts
            .into_iter()
            .map(|(positions, files)| self.scan_layout(positions, files, projection));
        self.union(scans.collect::<Result<_>>()?, projection)
    }

    fn union(
        &self,
        scans: Vec<Arc<dyn ExecutionPlan>>,
        projection: Option<&[usize]>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        if scans.is_empty() {
            let schema = project_schema(&self.schema(), projection.as_ref())?;
            return Ok(Arc::new(EmptyExec::new(schema)));
        }
        UnionExec::try_new(scans)
    }

    fn scan_layout(
        &self,
        positions: &[Option<usize>],
        files: Vec<Located<'_>>,
        projection: Option<&[usize]>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let source = ParquetSource::new(self.schema.clone())
            .with_pushdown_filters(self.is_sieved)
            .with_reorder_filters(self.is_searched)
            .with_schema_provider(Arc::new(Views))
            .with_parquet_file_reader_factory(self.readers.clone());
        let rows = files.iter().map(|(file, _)| file.file.rows as usize).sum();
        let statistics =
            Statistics::new_unknown(&self.schema()).with_num_rows(Precision::Exact(rows));
        let files = Vec::from_iter(files.into_iter().map(|(_, located)| located));
        let config =
            FileScanConfigBuilder::new(ObjectStoreUrl::local_filesystem(), Arc::new(source))
                .with_file_group(files.into())
                .with_statistics(statistics)
                .with_batch_size(self.is_searched.then_some(32 << 10))
                .with_expr_adapter(Some(Arc::new(Layout(positions.into()))))
                .with_projection_indices(projection.map(<[usize]>::to_vec))?
                .build();
        Ok(DataSourceExec::from_data_source(config))
    }
}

#[async_trait]
impl TableProvider for StoredTable {
    fn schema(&self) -> SchemaRef {
        Arc::clone(self.schema.table_schema())
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(
        &self,
        filters: &[&Expr],
    ) -> Result<Vec<TableProviderFilterPushDown>> {
        let support =
            |filter: &&Expr| match self.partitions.as_ref().and_then(|it| it.may_hold(filter)) {
                Some(_) => TableProviderFilterPushDown::Inexact,
                None => TableProviderFilterPushDown::Unsupported,
            };
        Ok(filters.iter().map(support).collect())
    }

    /// The physical optimizer hands filters and limits to each scan, and splits it among cores.
    async fn scan(
        &self,
        session: &dyn Session,
        projection: Option<&[usize]>,
        filters: &[Expr],
        _limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        if let Some(places) = &self.places {
            let picked = self.picked(places, projection, session.config().target_partitions())?;
            return picked.scan(session, None, &[], None).await;
        }
        let files = self.files_for(filters)?.into_iter().map(|file| Ok((file, self.locate(file)?)));
        self.scan_files(files.collect::<Result<_>>()?, projection)
    }
}

fn nullable(fields: &[Field]) -> SchemaRef {
    let fields = fields.iter().map(|field| field.arrow().with_nullable(true));
    Arc::new(Schema::new(Vec::from_iter(fields)))
}

/// What is known of a table's `column` in `file`, if that holds it.
fn stored(file: &TableFile, column: usize) -> Option<(&StoredFile, &ColumnStatistics)> {
    Some((&file.file, &file.file.columns[(*file.positions.get(column)?)?]))
}

/// The logical size of the columns that a statement's plans read. Each counts once.
#[derive(Default)]
pub(crate) struct Bill {
    pub(crate) bytes: u64,
    counted: HashSet<(PathBuf, usize)>,
}

impl Bill {
    /// `plan` is optimized, and its physical plan has been made.
    pub(crate) fn add(&mut self, plan: &LogicalPlan) -> Result<()> {
        plan.apply(|node| {
            let LogicalPlan::TableScan(scan) = node else { return Ok(TreeNodeRecursion::Continue) };
            let provider = source_as_provider(&scan.source)?;
            if let Some(table) = provider.downcast_ref::<StoredTable>() {
                let all = || (0..table.schema().fields().len()).collect();
                let columns = scan.projection.clone().unwrap_or_else(all);
                for file in table.files_for(&scan.filters)? {
                    let is_new =
                        |&column: &usize| self.counted.insert((file.file.path.clone(), column));
                    let stored =
                        columns.iter().copied().filter(is_new).filter_map(|it| stored(file, it));
                    self.bytes += stored.map(|(_, stats)| stats.logical_bytes).sum::<u64>();
                }
            }
            self.bytes += provider.downcast_ref::<SourcedTable>().map_or(0, SourcedTable::bytes);
            Ok(TreeNodeRecursion::Continue)
        })?;
        Ok(())
    }
}
