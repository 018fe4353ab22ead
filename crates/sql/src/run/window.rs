//! Runs window functions on each partition as soon as it is complete.
//!
//! DataFusion's operator holds all of its input at once, and outside the memory limit.

use std::fmt;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, make_comparator};
use arrow::compute::{SortOptions, concat, concat_batches, partition};
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::utils::memory::RecordBatchMemoryCounter;
use datafusion::error::Result;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::windows::WindowAggExec;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties};
use futures::{StreamExt, TryStreamExt, stream};

use super::batch;

/// So many batches of a partition are in flight, like those between any two operators. Asking for
/// their memory would fail while the sort below has it all.
const UNCOUNTED_BATCHES: usize = 2;

pub(crate) fn stream_windows(plan: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
    let replaced = plan.transform_up(|node| {
        Ok(match node.downcast_ref::<WindowAggExec>() {
            Some(window) => Transformed::yes(Arc::new(Windows(window.clone())) as _),
            None => Transformed::no(node),
        })
    });
    Ok(replaced?.data)
}

#[derive(Debug)]
struct Windows(WindowAggExec);

impl DisplayAs for Windows {
    fn fmt_as(&self, format: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt_as(format, f)
    }
}

impl ExecutionPlan for Windows {
    fn name(&self) -> &str {
        "Windows"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.0.properties()
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        self.0.children()
    }

    fn apply_expressions(
        &self,
        visit: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        self.0.apply_expressions(visit)
    }

    fn with_new_children(
        self: Arc<Self>,
        mut children: Vec<Arc<dyn ExecutionPlan>>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let window =
            WindowAggExec::try_new(self.0.window_expr().to_vec(), children.remove(0), true);
        Ok(Arc::new(Self(window?)))
    }

    fn execute(&self, part: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let mut partitions = Partitions {
            window: self.0.clone(),
            open: Vec::new(),
            counter: RecordBatchMemoryCounter::default(),
            memory: MemoryConsumer::new("a window's partition").register(context.memory_pool()),
        };
        let size = context.session_config().batch_size();
        let input = self.0.input().execute(part, context)?;
        let input = input.map_ok(Some).chain(stream::iter([Ok(None)]));
        let output = input.map(move |rows| {
            let done = match rows? {
                Some(rows) => partitions.push(rows)?,
                None => partitions.finish()?,
            };
            let slices = done.into_iter().flat_map(move |rows| {
                let starts = (0..rows.num_rows()).step_by(size);
                starts.map(move |start| Ok(rows.slice(start, size.min(rows.num_rows() - start))))
            });
            Result::<_>::Ok(stream::iter(slices))
        });
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), output.try_flatten())))
    }
}

/// Finds the partitions in rows that are sorted by them.
struct Partitions {
    window: WindowAggExec,
    /// The rows of the last partition so far. No batch is empty.
    open: Vec<RecordBatch>,
    counter: RecordBatchMemoryCounter,
    memory: MemoryReservation,
}

impl Partitions {
    fn keys(&self, rows: &RecordBatch) -> Result<Vec<ArrayRef>> {
        let keys = self.window.window_expr()[0].partition_by().iter();
        keys.map(|key| key.evaluate(rows)?.into_array(rows.num_rows())).collect()
    }

    /// Whether the first row of `keys` belongs to the open partition.
    fn continues(&self, keys: &[ArrayRef]) -> Result<bool> {
        let Some(open) = self.open.last() else { return Ok(true) };
        for (open, next) in self.keys(&open.slice(0, 1))?.iter().zip(keys) {
            if make_comparator(open, next, SortOptions::default())?(0, 0).is_ne() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Gives the partitions that `rows` complete, with the functions' results.
    fn push(&mut self, rows: RecordBatch) -> Result<Vec<RecordBatch>> {
        if rows.num_rows() == 0 {
            return Ok(Vec::new());
        }
        let keys = self.keys(&rows)?;
        let mut runs = match keys.is_empty() {
            true => vec![rows.clone()],
            false => {
                partition(&keys)?.ranges().iter().map(|it| rows.slice(it.start, it.len())).collect()
            }
        };
        let mut done = Vec::new();
        if self.continues(&keys)? {
            self.hold(runs.remove(0))?;
        }
        if let Some(last) = runs.pop() {
            done = self.finish()?;
            let count = runs.iter().map(RecordBatch::num_rows).sum();
            if count > 0 {
                let middle = rows.slice(rows.num_rows() - last.num_rows() - count, count);
                done.push(self.evaluate(middle, &runs)?);
            }
            self.hold(last)?;
        }
        Ok(done)
    }

    fn hold(&mut self, rows: RecordBatch) -> Result<()> {
        if self.open.len() >= UNCOUNTED_BATCHES {
            self.memory.try_grow(self.counter.count_batch(&rows))?;
        }
        self.open.push(rows);
        Ok(())
    }

    /// Closes the open partition, if there is one.
    fn finish(&mut self) -> Result<Vec<RecordBatch>> {
        if self.open.is_empty() {
            return Ok(Vec::new());
        }
        let rows = concat_batches(&self.window.input().schema(), &self.open)?;
        (self.open, self.counter) = Default::default();
        let done = self.evaluate(rows.clone(), &[rows])?;
        self.memory.free();
        Ok(vec![done])
    }

    /// `rows`, which `partitions` make up, with a column for each function.
    fn evaluate(&self, rows: RecordBatch, partitions: &[RecordBatch]) -> Result<RecordBatch> {
        let (_, mut columns, count) = rows.into_parts();
        for function in self.window.window_expr() {
            let results = partitions.iter().map(|rows| function.evaluate(rows));
            let results = results.collect::<Result<Vec<_>>>()?;
            columns.push(concat(&Vec::from_iter(results.iter().map(AsRef::as_ref)))?);
        }
        batch(&self.window.schema(), columns, count)
    }
}
