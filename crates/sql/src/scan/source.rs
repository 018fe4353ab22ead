//! A table whose rows come from a [`BatchSource`].

use std::mem;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::{AsArray, RecordBatch};
use arrow::compute::concat_batches;
use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::{DFSchema, project_schema};
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::stream::RecordBatchReceiverStream;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use loadbay_schema::{Error, Field};

use super::nullable;
use crate::BatchSource;
use crate::error::wrap;
use crate::run;

#[derive(Debug)]
pub(crate) struct SourcedTable {
    /// The table's columns, and then the source's pseudo-columns.
    pub(crate) fields: Vec<Field>,
    schema: SchemaRef,
    source: Arc<dyn BatchSource>,
    /// The source's constants, with a row for each part.
    parts: RecordBatch,
    /// The size of the parts that the plan reads.
    bytes: AtomicU64,
}

impl SourcedTable {
    pub(crate) fn new(mut fields: Vec<Field>, source: Arc<dyn BatchSource>) -> Result<Self> {
        let (constants, values): (Vec<_>, Vec<_>) = source.constants().into_iter().unzip();
        let parts = RecordBatch::try_new(nullable(&constants), values)?;
        for constant in constants {
            if fields.iter().all(|field| field.name != constant.name) {
                fields.push(constant);
            }
        }
        Ok(Self { schema: nullable(&fields), fields, source, parts, bytes: AtomicU64::new(0) })
    }

    pub(super) fn bytes(&self) -> u64 {
        self.bytes.load(Relaxed)
    }

    /// The parts whose rows may pass all of `filters`.
    fn prune(&self, session: &dyn Session, filters: &[Expr]) -> Result<Vec<usize>> {
        let schema = DFSchema::try_from(self.parts.schema())?;
        let mut kept = Vec::from_iter(0..self.parts.num_rows());
        for filter in filters {
            let filter = session.create_physical_expr(filter.clone(), &schema)?;
            // A filter that fails here may never meet the failing value in a row.
            let Ok(passes) = filter.evaluate(&self.parts) else { continue };
            let passes = passes.into_array(self.parts.num_rows())?;
            let passes = Vec::from_iter(passes.as_boolean());
            kept.retain(|&part| passes[part] == Some(true));
        }
        Ok(kept)
    }
}

#[async_trait]
impl TableProvider for SourcedTable {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(
        &self,
        filters: &[&Expr],
    ) -> Result<Vec<TableProviderFilterPushDown>> {
        let support = |filter: &&Expr| {
            let mut columns = filter.column_refs().into_iter();
            if !filter.is_volatile()
                && columns.all(|it| self.parts.column_by_name(&it.name).is_some())
            {
                TableProviderFilterPushDown::Inexact
            } else {
                TableProviderFilterPushDown::Unsupported
            }
        };
        Ok(filters.iter().map(support).collect())
    }

    async fn scan(
        &self,
        session: &dyn Session,
        projection: Option<&[usize]>,
        filters: &[Expr],
        _limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let filtered = filters.iter().flat_map(Expr::column_refs).map(|column| &*column.name);
        let filtered = Vec::from_iter(filtered);
        let parts = self.prune(session, filters)?;
        self.bytes.store(self.source.admit(&parts, &filtered).map_err(wrap)?, Relaxed);
        let fields = match projection {
            Some(columns) => columns.iter().map(|&column| self.fields[column].clone()).collect(),
            None => self.fields.clone(),
        };
        let schema = project_schema(&self.schema, projection.as_ref())?;
        let scan =
            Scan { source: Arc::clone(&self.source), parts, fields, schema: Arc::clone(&schema) };
        Ok(Arc::new(StreamingTableExec::try_new(
            schema,
            vec![Arc::new(scan)],
            None,
            [],
            false,
            None,
        )?))
    }
}

/// Batches that wait to be sent as one, since each hand-over costs a switch of threads.
#[derive(Default)]
struct Bundle {
    batches: Vec<RecordBatch>,
    bytes: usize,
    /// It starts at none and grows, so that a LIMIT is soon met.
    wanted_bytes: usize,
}

impl Bundle {
    const MAX_BYTES: usize = 1 << 20;

    /// Returns the batches if there are enough of them.
    fn add(&mut self, batch: RecordBatch) -> Vec<RecordBatch> {
        // Rows without columns count too.
        self.bytes += batch.get_array_memory_size().max(8 * batch.num_rows());
        self.batches.push(batch);
        if self.bytes < self.wanted_bytes { Vec::new() } else { self.take() }
    }

    fn take(&mut self) -> Vec<RecordBatch> {
        self.wanted_bytes = (2 * mem::take(&mut self.bytes)).min(Self::MAX_BYTES);
        mem::take(&mut self.batches)
    }
}

/// The source has threads of its own, so one stream keeps every core busy.
#[derive(Debug, Clone)]
struct Scan {
    source: Arc<dyn BatchSource>,
    parts: Vec<usize>,
    fields: Vec<Field>,
    schema: SchemaRef,
}

impl PartitionStream for Scan {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let Self { source, parts, fields, schema } = self.clone();
        let mut stream = RecordBatchReceiverStream::builder(Arc::clone(&schema), 4);
        let sender = stream.tx();
        stream.spawn_blocking(move || {
            let bundle = Mutex::new(Bundle::default());
            let bundle = || bundle.lock().unwrap_or_else(PoisonError::into_inner);
            let send = |batches: Vec<RecordBatch>| {
                if batches.is_empty() {
                    return Ok(());
                }
                let batch = concat_batches(&schema, &batches).map_err(Error::internal)?;
                sender.blocking_send(Ok(batch)).map_err(|_| Error::cancelled())
            };
            let emit = |columns, rows| {
                let batch = run::batch(&schema, columns, rows).map_err(Error::internal)?;
                let ready = bundle().add(batch);
                send(ready)
            };
            let read = source.read(&parts, &fields, &emit);
            read.and_then(|()| send(bundle().take())).map_err(wrap)
        });
        stream.build()
    }
}
