//! A closure as a DataFusion function.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::array::{ArrayRef, new_empty_array};
use arrow::datatypes::DataType;
use datafusion::common::plan_err;
use datafusion::error::Result;
use datafusion::logical_expr::{
    ColumnarValue, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};

type Body = dyn Fn(Vec<ArrayRef>, usize) -> Result<ColumnarValue> + Send + Sync;

/// `body` takes the arguments and the number of their rows, which is not 0. The optimizer never
/// calls or moves a function that `is_volatile`.
pub(crate) fn function(
    name: String,
    returns: DataType,
    is_volatile: bool,
    body: impl Fn(Vec<ArrayRef>, usize) -> Result<ColumnarValue> + Send + Sync + 'static,
) -> ScalarUDF {
    let volatility = if is_volatile { Volatility::Volatile } else { Volatility::Immutable };
    let signature = Signature::user_defined(volatility);
    Closure { name, signature, returns, body: Arc::new(body) }.into()
}

struct Closure {
    name: String,
    signature: Signature,
    returns: DataType,
    body: Arc<Body>,
}

impl ScalarUDFImpl for Closure {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    /// The optimizer tries conditions on NULLs that have no type, and gives up on an error.
    fn coerce_types(&self, types: &[DataType]) -> Result<Vec<DataType>> {
        if types.iter().any(DataType::is_null) {
            plan_err!("a NULL without a type")
        } else {
            Ok(types.to_vec())
        }
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.returns.clone())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        if call.number_rows == 0 {
            return Ok(ColumnarValue::Array(new_empty_array(&self.returns)));
        }
        let args = call.args.into_iter().map(|arg| arg.into_array(call.number_rows));
        (self.body)(args.collect::<Result<_>>()?, call.number_rows)
    }
}

impl PartialEq for Closure {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.body, &other.body)
    }
}

impl Eq for Closure {}

impl Hash for Closure {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl fmt::Debug for Closure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
