//! Turns a Rust function of values into a DataFusion function of columns.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use arrow::array::{
    Array, ArrayRef, NullBufferBuilder, UInt32Array, new_empty_array, new_null_array,
};
use arrow::buffer::NullBuffer;
use arrow::compute::take;
use arrow::datatypes::DataType;
use datafusion::error::{DataFusionError, Result};
use datafusion::logical_expr::{
    ColumnarValue, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};
use datafusion::scalar::ScalarValue;
use loadbay_schema::Error;

use crate::values::{Input, Output};
use crate::{Fallible, Ty, Typed};

/// Wraps a function's failure so that the engine finds it again.
pub fn to_datafusion(message: String) -> DataFusionError {
    DataFusionError::External(Box::new(Error::invalid_query(message)))
}

/// A kernel's failure if its result for a whole batch is too large. Fewer rows at once may do.
pub(crate) const BATCH_TOO_LARGE: &str = "The values of a batch of rows are too large";

/// One batch of arguments.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    /// Each has a value for each row or, if it is a constant, one value for all.
    pub(crate) args: &'a [ArrayRef],
    pub(crate) types: &'a [Ty],
    pub(crate) returns: &'a Ty,
    /// At least 1.
    pub(crate) rows: usize,
    /// Whether a row that fails gives NULL.
    pub(crate) safe: bool,
}

impl<'a> Call<'a> {
    pub(crate) fn safe(self) -> Self {
        Self { safe: true, ..self }
    }

    /// The argument at `position`, with a value for each row even if it is a constant.
    pub(crate) fn column(self, position: usize) -> ArrayRef {
        match &self.args[position] {
            column if column.len() == self.rows => Arc::clone(column),
            constant => take(constant, &UInt32Array::from_value(0, self.rows), None)
                .expect("a constant has a first row"),
        }
    }

    /// Applies `f` to each row of arguments. A NULL among them gives NULL, unless it is read as a
    /// [`Nullable`](crate::values::Nullable).
    pub(crate) fn map<A: Input<'a>, R: Output>(
        self,
        mut f: impl FnMut(A) -> Fallible<R>,
    ) -> Fallible<ArrayRef> {
        let read = A::reader(self.args);
        self.map_unless_null(A::takes_null, |row| f(read(row)))
    }

    /// Like [`Self::map`], for a function that reads the arguments itself.
    pub(crate) fn map_rows<R: Output>(
        self,
        f: impl FnMut(usize) -> Fallible<R>,
    ) -> Fallible<ArrayRef> {
        self.map_unless_null(|_| false, f)
    }

    /// Applies `f` to each row, but for those with a NULL at a position that does not `take_null`.
    pub(crate) fn map_unless_null<R: Output>(
        self,
        takes_null: impl Fn(usize) -> bool,
        mut f: impl FnMut(usize) -> Fallible<R>,
    ) -> Fallible<ArrayRef> {
        let mut absent = None;
        for (position, arg) in self.args.iter().enumerate() {
            match arg.null_count() {
                0 => {}
                _ if takes_null(position) => {}
                all if all == arg.len() => {
                    return Ok(new_null_array(&self.returns.arrow(), self.rows));
                }
                _ => absent = NullBuffer::union(absent.as_ref(), arg.nulls()),
            }
        }
        let mut values = Vec::with_capacity(self.rows);
        let mut nulls = NullBufferBuilder::new(self.rows);
        let mut counted = 0;
        for row in 0..self.rows {
            if absent.as_ref().is_none_or(|absent| absent.is_valid(row)) {
                match f(row) {
                    Ok(value) => {
                        values.push(value);
                        continue;
                    }
                    Err(_) if self.safe => {}
                    Err(message) => return Err(message),
                }
            }
            nulls.append_n_non_nulls(row - counted);
            nulls.append_null();
            counted = row + 1;
            values.push(R::filler());
        }
        nulls.append_n_non_nulls(self.rows - counted);
        Ok(R::array(values, nulls.finish(), self.returns))
    }
}

/// Calls `body` on `args`. See [`Kernel::new`] for the name.
pub(crate) fn kernel(
    name: impl Into<String>,
    args: Vec<Typed>,
    returns: impl Into<Ty>,
    body: impl Fn(Call<'_>) -> Fallible<ArrayRef> + Send + Sync + 'static,
) -> Typed {
    Kernel::new(name, returns.into(), body).call(args)
}

type Body = dyn Fn(Call<'_>) -> Fallible<ArrayRef> + Send + Sync;

pub(crate) struct Kernel {
    name: String,
    signature: Signature,
    types: Vec<Ty>,
    returns: Ty,
    safe: bool,
    body: Box<Body>,
}

impl Kernel {
    /// DataFusion takes calls for the same when their names, arguments and types are, so `name`
    /// must tell apart whatever else `body` captures.
    pub(crate) fn new(
        name: impl Into<String>,
        returns: Ty,
        body: impl Fn(Call<'_>) -> Fallible<ArrayRef> + Send + Sync + 'static,
    ) -> Self {
        let (signature, body) = (Signature::user_defined(Volatility::Immutable), Box::new(body));
        Self { name: name.into(), signature, types: Vec::new(), returns, safe: false, body }
    }

    pub(crate) fn safe(self, safe: bool) -> Self {
        Self { safe, ..self }
    }

    pub(crate) fn is_safe(&self) -> bool {
        self.safe
    }

    /// For a function whose every call gives another value in each row.
    pub(crate) fn volatile(self) -> Self {
        static CALLS: AtomicU64 = AtomicU64::new(0);
        let name = format!("{}_{}", self.name, CALLS.fetch_add(1, Relaxed));
        Self { name, signature: Signature::user_defined(Volatility::Volatile), ..self }
    }

    pub(crate) fn call(mut self, args: Vec<Typed>) -> Typed {
        let (exprs, types) = args.into_iter().map(|arg| (arg.expr, arg.ty)).unzip();
        self.types = types;
        let returns = self.returns.clone();
        Typed::new(ScalarUDF::from(self).call(exprs), returns)
    }

    fn identity(&self) -> (&str, &[Ty], &Ty, bool) {
        (&self.name, &self.types, &self.returns, self.safe)
    }
}

impl ScalarUDFImpl for Kernel {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    /// The optimizer tries conditions on NULLs that have no type.
    fn coerce_types(&self, types: &[DataType]) -> Result<Vec<DataType>> {
        let typed = |(given, own): (&DataType, &Ty)| {
            if given.is_null() { own.arrow() } else { given.clone() }
        };
        Ok(types.iter().zip(&self.types).map(typed).collect())
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.returns.arrow())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        // Constant arguments are there even when no row is, and must not fail for none.
        if call.number_rows == 0 {
            return Ok(ColumnarValue::Array(new_empty_array(&self.returns.arrow())));
        }
        let is_constant = self.signature.volatility == Volatility::Immutable
            && call.args.iter().all(|arg| matches!(arg, ColumnarValue::Scalar(_)));
        let rows = if is_constant { 1 } else { call.number_rows };
        let args = call.args.into_iter().map(|arg| arg.into_array(1));
        let args = args.collect::<Result<Vec<_>>>()?;
        let Self { types, returns, safe, .. } = self;
        let values = (self.body)(Call { args: &args, types, returns, rows, safe: *safe });
        let values = values.map_err(|message| match message == BATCH_TOO_LARGE {
            true => DataFusionError::ResourcesExhausted(message),
            false => to_datafusion(message),
        })?;
        Ok(match is_constant {
            true => ColumnarValue::Scalar(ScalarValue::try_from_array(&values, 0)?),
            false => ColumnarValue::Array(values),
        })
    }
}

impl PartialEq for Kernel {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Kernel {}

impl Hash for Kernel {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
