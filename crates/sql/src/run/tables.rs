//! Tables whose rows come from another plan.

use std::fmt;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{Schema, SchemaRef};
use datafusion::catalog::TableProvider;
use datafusion::catalog::streaming::StreamingTable;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::memory_pool::MemoryConsumer;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::PartitionStream;
use futures::{FutureExt, StreamExt, TryFutureExt, TryStreamExt, stream};

use super::{Batches, Given, Planned, batch};

/// The rows that [`Planned::run_on`] is given.
pub(crate) fn given(schema: Schema) -> Result<Arc<dyn TableProvider>> {
    produced(schema, |context| {
        let given = context.session_config().get_extension::<Given>();
        stream::iter(given.map(|it| it.0.clone()).unwrap_or_default()).map(Ok).boxed()
    })
}

/// The rows of `planned`, which runs once, when they are first read.
pub(crate) fn kept(schema: Schema, planned: Planned) -> Result<Arc<dyn TableProvider>> {
    let rows = async move {
        let memory = MemoryConsumer::new("kept rows").register(planned.context.memory_pool());
        let (mut batches, mut kept) = (planned.run()?, Vec::new());
        while let Some(batch) = batches.try_next().await? {
            memory.try_grow(size(&batch)?)?;
            kept.push(batch);
        }
        Ok(Arc::new((kept, memory)))
    };
    let rows = rows.map_err(Arc::new).boxed().shared();
    produced(schema, move |_| {
        let batches = rows.clone().map_ok(|rows| stream::iter(rows.0.clone()).map(Ok));
        batches.map_err(DataFusionError::Shared).try_flatten_stream().boxed()
    })
}

/// Without the parts of buffers that other batches use.
pub(super) fn size(batch: &RecordBatch) -> Result<usize> {
    batch.columns().iter().map(|column| Ok(column.to_data().get_slice_memory_size()?)).sum()
}

/// A table of what `produce` gives each time it is read, whatever the columns are called there.
pub(crate) fn produced(
    schema: Schema,
    produce: impl Fn(&TaskContext) -> Batches + Send + Sync + 'static,
) -> Result<Arc<dyn TableProvider>> {
    let schema = Arc::new(schema);
    let rows = Produced { schema: Arc::clone(&schema), produce: Box::new(produce) };
    Ok(Arc::new(StreamingTable::try_new(schema, vec![Arc::new(rows)])?))
}

struct Produced {
    schema: SchemaRef,
    produce: Box<dyn Fn(&TaskContext) -> Batches + Send + Sync>,
}

impl PartitionStream for Produced {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, context: Arc<TaskContext>) -> SendableRecordBatchStream {
        let schema = Arc::clone(&self.schema);
        let renamed = (self.produce)(&context).map(move |rows| {
            let (_, columns, rows) = rows?.into_parts();
            batch(&schema, columns, rows)
        });
        Box::pin(RecordBatchStreamAdapter::new(Arc::clone(&self.schema), renamed))
    }
}

impl fmt::Debug for Produced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("produced rows")
    }
}
