//! Turns a Rust function of values into a DataFusion function of columns.

use arrow::array::{Array, ArrayRef, NullBufferBuilder, new_empty_array};
use arrow::buffer::NullBuffer;
use arrow::datatypes::DataType;
use datafusion::error::Result;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};
use datafusion::scalar::ScalarValue;
use loadbay_schema::Type;

use super::values::{Input, Output};
use crate::error::{Fallible, to_datafusion};

/// One batch of arguments, all of the same length.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub(super) args: &'a [ArrayRef],
    returns: Type,
    /// Whether a row that fails gives NULL.
    safe: bool,
}

impl<'a> Call<'a> {
    pub(super) fn safe(self) -> Self {
        Self { safe: true, ..self }
    }

    /// Applies `f` to each row of arguments. A NULL among them gives NULL.
    pub(super) fn map<A: Input<'a>, R: Output>(
        self,
        mut f: impl FnMut(A) -> Fallible<R>,
    ) -> Fallible<ArrayRef> {
        let read = A::reader(self.args);
        self.map_rows(|row| f(read(row)))
    }

    /// Like [`Self::map`], for a function that reads the arguments itself.
    pub(super) fn map_rows<R: Output>(
        self,
        mut f: impl FnMut(usize) -> Fallible<R>,
    ) -> Fallible<ArrayRef> {
        let rows = self.args[0].len();
        let absent =
            self.args.iter().fold(None, |all, arg| NullBuffer::union(all.as_ref(), arg.nulls()));
        let mut values = Vec::with_capacity(rows);
        let mut nulls = NullBufferBuilder::new(rows);
        for row in 0..rows {
            let value = match &absent {
                Some(absent) if absent.is_null(row) => None,
                _ if self.safe => f(row).ok(),
                _ => Some(f(row)?),
            };
            nulls.append(value.is_some());
            values.push(value.unwrap_or_else(R::filler));
        }
        Ok(R::array(values, nulls.finish(), self.returns))
    }
}

/// Calls `body` on one or more `args`. DataFusion takes calls for the same when their names,
/// arguments and types are, so `name` must tell apart whatever `body` captures.
pub(super) fn kernel(
    name: impl Into<String>,
    args: Vec<Expr>,
    returns: Type,
    body: impl Fn(Call<'_>) -> Fallible<ArrayRef> + Send + Sync + 'static,
) -> Expr {
    let signature = Signature::variadic_any(Volatility::Immutable);
    ScalarUDF::from(Kernel { name: name.into(), signature, returns, body: Box::new(body) })
        .call(args)
}

type Body = dyn Fn(Call<'_>) -> Fallible<ArrayRef> + Send + Sync;

struct Kernel {
    name: String,
    signature: Signature,
    returns: Type,
    body: Box<Body>,
}

impl ScalarUDFImpl for Kernel {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.returns.arrow())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        // Constant arguments are there even when no row is, and must not fail for none.
        if call.number_rows == 0 {
            return Ok(ColumnarValue::Array(new_empty_array(&self.returns.arrow())));
        }
        let args = ColumnarValue::values_to_arrays(&call.args)?;
        let values = (self.body)(Call { args: &args, returns: self.returns, safe: false });
        let values = values.map_err(to_datafusion)?;
        Ok(if call.args.iter().all(|arg| matches!(arg, ColumnarValue::Scalar(_))) {
            ColumnarValue::Scalar(ScalarValue::try_from_array(&values, 0)?)
        } else {
            ColumnarValue::Array(values)
        })
    }
}

/// DataFusion compares, hashes and prints functions, which their closures cannot help with.
macro_rules! identified_by_name {
    ($function:ty) => {
        impl PartialEq for $function {
            fn eq(&self, other: &Self) -> bool {
                (&self.name, self.returns) == (&other.name, other.returns)
            }
        }

        impl Eq for $function {}

        impl std::hash::Hash for $function {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                (&self.name, self.returns).hash(state);
            }
        }

        impl std::fmt::Debug for $function {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&self.name)
            }
        }
    };
}
pub(super) use identified_by_name;

identified_by_name!(Kernel);
