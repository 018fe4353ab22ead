//! Functions of a window.
//!
//! DataFusion sorts and partitions the rows. Frames are found here, because its RANGE arithmetic
//! is not GoogleSQL's at the ends of a type, and because it slides a sum by subtracting.

mod frame;
mod percentile;
mod table;

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::error::Result;
use datafusion::logical_expr::expr::WindowFunction;
use datafusion::logical_expr::function::{PartitionEvaluatorArgs, WindowUDFFieldArgs};
use datafusion::logical_expr::{
    Expr, PartitionEvaluator, Signature, Volatility, WindowFrame, WindowUDF, WindowUDFImpl,
};

use crate::aggregate::identified_by_name;
use crate::{Fallible, SortKey, Ty, Typed, Window, keys, to_datafusion};
pub(crate) use frame::{Framing, is_whole_partition};
pub(crate) use table::FUNCTIONS;

type Body = dyn Fn(&[ArrayRef]) -> Fallible<ArrayRef> + Send + Sync;

/// Calls `body` on the `args` of each partition, in order. There is at least one argument, and
/// `name` must tell apart whatever `body` captures.
pub(crate) fn call(
    name: String,
    args: Vec<Expr>,
    window: Window,
    returns: Ty,
    body: impl Fn(&[ArrayRef]) -> Fallible<ArrayRef> + Send + Sync + 'static,
) -> Typed {
    let signature = Signature::variadic_any(Volatility::Immutable);
    let function = OfPartition { name, signature, returns: returns.arrow(), body: Arc::new(body) };
    Typed::new(over(Arc::new(function.into()), args, window, WindowFrame::new(None)), returns)
}

fn over(function: Arc<WindowUDF>, args: Vec<Expr>, window: Window, frame: WindowFrame) -> Expr {
    let mut call = WindowFunction::new(function, args);
    call.params.partition_by = window.partition_by.into_iter().map(keys::exact).collect();
    call.params.order_by = window.order_by.into_iter().map(SortKey::sort_expr).collect();
    call.params.window_frame = frame;
    call.into()
}

#[derive(Clone)]
struct OfPartition {
    name: String,
    signature: Signature,
    returns: DataType,
    body: Arc<Body>,
}

identified_by_name!(OfPartition);

impl WindowUDFImpl for OfPartition {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn field(&self, args: WindowUDFFieldArgs<'_>) -> Result<FieldRef> {
        Ok(Arc::new(Field::new(args.name(), self.returns.clone(), true)))
    }

    fn partition_evaluator(
        &self,
        _: PartitionEvaluatorArgs<'_>,
    ) -> Result<Box<dyn PartitionEvaluator>> {
        Ok(Box::new(self.clone()))
    }
}

impl PartitionEvaluator for OfPartition {
    fn evaluate_all(&mut self, values: &[ArrayRef], _: usize) -> Result<ArrayRef> {
        (self.body)(values).map_err(to_datafusion)
    }
}
