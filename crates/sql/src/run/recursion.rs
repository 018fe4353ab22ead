//! The rows of a recursive table of a WITH clause.

use std::collections::HashSet;
use std::mem;
use std::sync::Arc;

use arrow::array::{BooleanArray, RecordBatch};
use arrow::compute::filter_record_batch;
use arrow::datatypes::Schema;
use arrow::row::{RowConverter, SortField};
use datafusion::catalog::TableProvider;
use datafusion::error::Result;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use futures::{StreamExt, TryStreamExt, stream};
use loadbay_functions::to_datafusion;

use super::tables::{produced, size};
use super::{Batches, Planned};

/// BigQuery's limit.
const MAX_ITERATIONS: usize = 500;

/// The rows of `base`, and those that `step` makes of the last ones added until it makes none.
/// That runs at least once, since it may add rows of its own.
/// With `distinct`, equal rows must have equal bits.
pub(crate) fn recursion(
    schema: Schema,
    base: Planned,
    step: Planned,
    distinct: bool,
) -> Result<Arc<dyn TableProvider>> {
    let types =
        Vec::from_iter(schema.fields().iter().map(|it| SortField::new(it.data_type().clone())));
    produced(schema, move |context| {
        let start = || -> Result<Recursion> {
            let converter = distinct.then(|| RowConverter::new(types.clone())).transpose()?;
            let memory = MemoryConsumer::new("recursion").register(context.memory_pool());
            Ok(Recursion {
                step: step.clone(),
                running: base.run_on(Vec::new())?,
                iterations: 0,
                added: Vec::new(),
                added_memory: memory.new_empty(),
                seen: converter.map(|converter| (converter, HashSet::new())),
                seen_memory: memory,
            })
        };
        let batches = start().map(|recursion| stream::try_unfold(recursion, Recursion::next));
        stream::iter([batches]).try_flatten().boxed()
    })
}

struct Recursion {
    step: Planned,
    running: Batches,
    iterations: usize,
    added: Vec<RecordBatch>,
    added_memory: MemoryReservation,
    seen: Option<(RowConverter, HashSet<Box<[u8]>>)>,
    seen_memory: MemoryReservation,
}

impl Recursion {
    async fn next(mut self) -> Result<Option<(RecordBatch, Self)>> {
        loop {
            if let Some(batch) = self.running.try_next().await? {
                let batch = self.unseen(batch)?;
                if batch.num_rows() > 0 {
                    self.added_memory.try_grow(size(&batch)?)?;
                    self.added.push(batch.clone());
                    return Ok(Some((batch, self)));
                }
            } else if self.added.is_empty() && self.iterations > 0 {
                return Ok(None);
            } else if self.iterations == MAX_ITERATIONS {
                return Err(to_datafusion(format!(
                    "A recursive CTE has reached the maximum number of iterations: {MAX_ITERATIONS}"
                )));
            } else {
                self.iterations += 1;
                self.added_memory.free();
                self.running = self.step.run_on(mem::take(&mut self.added))?;
            }
        }
    }

    fn unseen(&mut self, batch: RecordBatch) -> Result<RecordBatch> {
        let Some((converter, seen)) = &mut self.seen else { return Ok(batch) };
        let rows = converter.convert_columns(batch.columns())?;
        let is_new =
            BooleanArray::from_iter(rows.iter().map(|row| Some(seen.insert(row.data().into()))));
        self.seen_memory.try_grow(rows.size() * is_new.true_count() / rows.num_rows().max(1))?;
        Ok(filter_record_batch(&batch, &is_new)?)
    }
}
