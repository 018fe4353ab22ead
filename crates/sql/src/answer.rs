//! A query's rows, handed from the engine's threads to the caller's.

use std::iter::zip;
use std::mem;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::Duration;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion::error::DataFusionError;
use futures::TryStreamExt;
use futures::executor::block_on;
use loadbay_functions::stored::{null_element, relabel};
use loadbay_schema::{Error, Reason, Result, Schema};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use crate::bind::Bound;
use crate::engine::Workers;
use crate::error::{from_datafusion, is_out_of_memory};
use crate::plan::Planner;
use crate::plan::ids::{Id, Ids};
use crate::plan::rel::Rel;
use crate::run::{Planned, Resources};
use crate::stack::Stack;

/// The rows of a query, computed as they are read. An error is the last item, and voids the rows
/// before it. Dropping the answer stops the query.
pub struct Answer {
    pub schema: Schema,
    /// The columns' names in the query, which may lack one or repeat it.
    pub written_names: Vec<Option<String>>,
    /// The logical size of the columns that the query reads, as BigQuery would bill it.
    pub bytes_processed: u64,
    arrow: SchemaRef,
    /// Taken by the first read.
    unstarted: Option<Planned>,
    running: Option<Running>,
    /// Until a row is given, a query that runs out of memory can start again on a frugal plan.
    fallback: Option<(Ids, Rel, Vec<Id>)>,
    resources: Resources,
    workers: Arc<Workers>,
    stack: Stack,
    /// Of the workers that have such stacks.
    handle: Handle,
}

struct Running {
    batches: mpsc::Receiver<RecordBatch>,
    /// Tells, once the batches end, whether they were all of them.
    producer: JoinHandle<Result<(), DataFusionError>>,
}

impl Running {
    /// The runtime's timers would not do, since they stand still while a worker computes.
    fn next_within(&mut self, interval: Duration) -> Poll<Option<RecordBatch>> {
        let waker = Waker::from(Arc::new(Unpark(thread::current())));
        let mut poll = || self.batches.poll_recv(&mut Context::from_waker(&waker));
        match poll() {
            Poll::Pending => thread::park_timeout(interval),
            ready => return ready,
        }
        poll()
    }
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

impl Answer {
    pub(crate) fn new(
        ids: Ids,
        bound: Bound,
        workers: &Arc<Workers>,
        stack: Stack,
    ) -> Result<Self> {
        let Bound { rel, columns, schema, written_names } = bound;
        let environment = Arc::clone(&workers.memory.environment);
        let resources = Resources { environment, control: Arc::default() };
        let planner = Planner::new(&ids, &resources, false);
        let unstarted = Some(planner.plan(rel.clone(), &columns)?);
        Ok(Self {
            bytes_processed: planner.into_bytes_processed(),
            arrow: schema.arrow(),
            schema,
            written_names,
            unstarted,
            running: None,
            fallback: Some((ids, rel, columns)),
            resources,
            workers: Arc::clone(workers),
            stack,
            handle: workers.handle(stack)?,
        })
    }

    /// Like `next`, but runs `check` first and after each `interval` of waiting, and gives up with
    /// its error.
    pub fn next_checking(
        &mut self,
        interval: Duration,
        check: impl Fn() -> Result<()>,
    ) -> Option<Result<RecordBatch>> {
        Some(self.next_unlabelled(interval, &check)?.and_then(|batch| self.label(&batch)))
    }

    /// The next rows, in the types of expressions and not yet in those of columns.
    pub(crate) fn next_unlabelled(
        &mut self,
        interval: Duration,
        check: &dyn Fn() -> Result<()>,
    ) -> Option<Result<RecordBatch>> {
        let handle = self.handle.clone();
        let _runtime = handle.enter();
        loop {
            if let Err(error) = check() {
                return Some(Err(error));
            }
            if let Some(planned) = self.unstarted.take() {
                self.resources.control.is_started.store(true, Relaxed);
                let (sender, batches) = mpsc::channel(1);
                self.running =
                    Some(Running { batches, producer: handle.spawn(produce(planned, sender)) });
            }
            match self.running.as_mut()?.next_within(interval) {
                Poll::Ready(Some(batch)) => {
                    self.forget_fallback();
                    return Some(Ok(batch));
                }
                Poll::Ready(None) => {
                    let outcome = block_on(self.running.take()?.producer).map_err(Error::internal);
                    match outcome
                        .map(Result::err)
                        .transpose()?
                        .and_then(|error| self.recover(error))
                    {
                        Ok(planned) => self.unstarted = Some(planned),
                        Err(error) => return Some(Err(error)),
                    }
                }
                Poll::Pending => {}
            }
        }
    }

    fn recover(&mut self, error: DataFusionError) -> Result<Planned> {
        if !is_out_of_memory(&error) {
            return Err(from_datafusion(error));
        }
        let Some((ids, rel, columns)) = self.fallback.take() else {
            let limit = self.workers.memory.limit >> 20;
            return Err(Error::new(
                Reason::ResourcesExceeded,
                format!(
                    "Resources exceeded during query execution: The query could not be executed in \
                     the {limit} MiB that queries share. --query_memory sets that limit."
                ),
            ));
        };
        mem::take(&mut self.resources.control).stop.cancel();
        self.stack.run(|| Planner::new(&ids, &self.resources, true).plan(rel, &columns))
    }

    fn forget_fallback(&mut self) {
        if let Some(fallback) = self.fallback.take() {
            self.stack.run(|| drop(fallback));
        }
    }

    fn label(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let columns = zip(batch.columns(), self.arrow.fields()).map(|(column, field)| {
            let column = relabel(column, field.data_type());
            match null_element(&column, field.name()) {
                Some(name) => Err(Error::invalid_query(format!(
                    "Array cannot have a null element; error in writing field {name}"
                ))),
                None => Ok(column),
            }
        });
        let columns = columns.collect::<Result<_>>()?;
        RecordBatch::try_new(Arc::clone(&self.arrow), columns).map_err(Error::internal)
    }
}

async fn produce(
    planned: Planned,
    sender: mpsc::Sender<RecordBatch>,
) -> Result<(), DataFusionError> {
    let mut batches = planned.run()?;
    while let Some(batch) = batches.try_next().await? {
        if batch.num_rows() > 0 && sender.send(batch).await.is_err() {
            break;
        }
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
        self.resources.control.stop.cancel();
        if let Some(running) = &self.running {
            running.producer.abort();
        }
        self.forget_fallback();
        if let Some(unstarted) = self.unstarted.take() {
            self.stack.run(|| drop(unstarted));
        }
    }
}
