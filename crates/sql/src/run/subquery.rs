//! Subqueries as functions. One that stands in a branch of a CASE runs only if that is taken.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use arrow::array::{ArrayRef, AsArray, RecordBatch, UInt32Array};
use arrow::compute::interleave;
use arrow::datatypes::{DataType, UInt32Type};
use datafusion::common::{internal_datafusion_err, plan_datafusion_err};
use datafusion::error::{DataFusionError, Result};
use datafusion::logical_expr::{ColumnarValue, ScalarUDF};
use datafusion::scalar::ScalarValue;
use futures::TryStreamExt;
use loadbay_schema::Error;
use tokio::runtime::Handle;
use tokio::task::block_in_place;

use super::{Batches, Control, Planned, function};
use crate::error::wrap;

/// `planned` gives one row of one column. It runs when that is first needed.
pub(crate) fn constant_subquery(name: String, returns: DataType, planned: Planned) -> ScalarUDF {
    let value = OnceLock::new();
    let compute = |planned: &Planned, control: &Control| {
        let batches = collect(control, planned.run()?)?;
        let batch = batches.iter().find(|batch| batch.num_rows() > 0);
        let batch = batch.ok_or_else(|| internal_datafusion_err!("a subquery has no row"))?;
        ScalarValue::try_from_array(batch.column(0), 0)
    };
    function(name, returns, true, move |_, _| {
        let control = control(&planned)?;
        let wait = || {
            block_in_place(|| value.get_or_init(|| compute(&planned, &control).map_err(Arc::new)))
        };
        let value = value.get().unwrap_or_else(wait).clone();
        value.map(ColumnarValue::Scalar).map_err(DataFusionError::Shared)
    })
}

/// `planned` is given numbered rows of arguments, and gives each number with its result.
pub(crate) fn correlated_subquery(name: String, returns: DataType, planned: Planned) -> ScalarUDF {
    function(name, returns, true, move |args, rows| {
        let control = control(&planned)?;
        let numbers: ArrayRef = Arc::new(UInt32Array::from_iter_values(0..rows as u32));
        let calls =
            RecordBatch::try_from_iter([numbers].into_iter().chain(args).map(|it| ("", it)))?;
        let batches = block_in_place(|| collect(&control, planned.run_on(vec![calls])?))?;
        let mut places = vec![(0, 0); rows];
        for (nth, batch) in batches.iter().enumerate() {
            let numbers = batch.column(0).as_primitive::<UInt32Type>().values();
            numbers.iter().zip(0..).for_each(|(&number, row)| places[number as usize] = (nth, row));
        }
        let results = Vec::from_iter(batches.iter().map(|batch| batch.column(1).as_ref()));
        Ok(ColumnarValue::Array(interleave(&results, &places)?))
    })
}

fn control(planned: &Planned) -> Result<Arc<Control>> {
    let control = planned.context.session_config().get_extension::<Control>();
    control
        .filter(|it| it.is_started.load(Relaxed))
        .ok_or_else(|| plan_datafusion_err!("not started"))
}

fn collect(control: &Control, batches: Batches) -> Result<Vec<RecordBatch>> {
    let batches =
        Handle::current().block_on(control.stop.run_until_cancelled(batches.try_collect()));
    batches.unwrap_or_else(|| Err(wrap(Error::cancelled())))
}
