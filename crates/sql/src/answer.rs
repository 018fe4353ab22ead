//! A query's rows, handed from the engine's threads to the caller's.

use std::sync::Arc;
use std::time::Duration;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion::execution::TaskContext;
use datafusion::physical_plan::{ExecutionPlan, execute_stream};
use futures::StreamExt;
use futures::executor::block_on;
use loadbay_schema::{Error, Result, Schema};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use crate::engine::Workers;
use crate::error::from_datafusion;

/// The rows of a query, computed as they are read. An error is the last item, and voids the rows
/// before it. Dropping the answer stops the query.
pub struct Answer {
    pub schema: Schema,
    /// The logical size of the columns that the query reads, as BigQuery would bill it.
    pub bytes_processed: u64,
    batches: mpsc::Receiver<RecordBatch>,
    /// Taken by the first read.
    unstarted: Option<(Planned, mpsc::Sender<RecordBatch>)>,
    /// Tells, once the batches end, whether they were all of them.
    producer: Option<JoinHandle<Result<()>>>,
    workers: Arc<Workers>,
}

pub(crate) struct Planned {
    pub(crate) plan: Arc<dyn ExecutionPlan>,
    pub(crate) context: Arc<TaskContext>,
}

impl Answer {
    pub(crate) fn new(
        schema: Schema,
        bytes_processed: u64,
        planned: Planned,
        workers: Arc<Workers>,
    ) -> Self {
        let (sender, batches) = mpsc::channel(1);
        let unstarted = Some((planned, sender));
        Self { schema, bytes_processed, batches, unstarted, producer: None, workers }
    }

    /// Like `next`, but runs `check` first and after each `interval` of waiting, and gives up with
    /// its error.
    pub fn next_checking(
        &mut self,
        interval: Duration,
        check: impl Fn() -> Result<()>,
    ) -> Option<Result<RecordBatch>> {
        if let Some((planned, sender)) = self.unstarted.take() {
            let producer = produce(planned, self.schema.arrow(), sender);
            self.producer = Some(self.workers.handle.spawn(producer));
        }
        let _timers = self.workers.handle.enter();
        loop {
            if let Err(error) = check() {
                return Some(Err(error));
            }
            match block_on(timeout(interval, self.batches.recv())) {
                Ok(Some(batch)) => return Some(Ok(batch)),
                Ok(None) => break,
                Err(_) => {}
            }
        }
        let outcome = block_on(self.producer.take()?);
        outcome.map_err(Error::internal).flatten().err().map(Err)
    }
}

async fn produce(
    Planned { plan, context }: Planned,
    schema: SchemaRef,
    sender: mpsc::Sender<RecordBatch>,
) -> Result<()> {
    let mut stream = execute_stream(plan, context).map_err(from_datafusion)?;
    while let Some(batch) = stream.next().await {
        let (_, columns, _) = batch.map_err(from_datafusion)?.into_parts();
        let batch = RecordBatch::try_new(Arc::clone(&schema), columns).map_err(Error::internal)?;
        sender.send(batch).await.map_err(|_| Error::cancelled())?;
    }
    Ok(())
}

impl Iterator for Answer {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_checking(Duration::MAX, || Ok(()))
    }
}

impl Drop for Answer {
    fn drop(&mut self) {
        if let Some(producer) = &self.producer {
            producer.abort();
        }
    }
}
