//! A subquery in an expression, as a function of the values that it takes from the query around it.
//!
//! Grouping and renaming thus need not look inside it. Planning turns it into a join or into a
//! function that runs a plan of its own.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, LazyLock};

use arrow::datatypes::DataType;
use datafusion::common::internal_err;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};
use loadbay_schema::Result;

use super::ids::{Id, Ids, has, reads};
use super::rel::{Rel, rename};

#[derive(Debug, Clone)]
pub(crate) struct Subquery {
    /// The same in all copies of a call. It has the type of the result.
    pub(crate) id: Id,
    pub(crate) parameters: Vec<Id>,
    /// An aggregation without keys.
    pub(crate) rel: Rel,
    /// Of that one row and of the parameters.
    pub(crate) result: Expr,
    /// Whether the result only tells if the aggregation had any rows.
    pub(crate) is_exists: bool,
}

impl Subquery {
    /// `captured` has the value of some parameters. Any other is a column of the caller's.
    pub(crate) fn call(
        ids: &Ids,
        (rel, result): (Rel, Expr),
        is_exists: bool,
        captured: &HashMap<Id, Expr>,
    ) -> Result<Expr> {
        let mut parameters = rel.parameters();
        parameters.extend(&reads(&result) - &rel.outputs());
        let parameters = Vec::from_iter(parameters);
        let args =
            parameters.iter().map(|id| captured.get(id).cloned().unwrap_or_else(|| id.expr()));
        let (args, id) = (args.collect(), ids.holding(&result)?);
        let subquery = Arc::new(Self { id, parameters, rel, result, is_exists });
        Ok(ScalarUDF::from(Pending { returns: ids.ty(id), subquery }).call(args))
    }

    /// The subquery that `expr` calls, and its arguments.
    pub(crate) fn of(expr: &Expr) -> Option<(&Self, &[Expr])> {
        let Expr::ScalarFunction(call) = expr else { return None };
        Some((&call.func.inner().downcast_ref::<Pending>()?.subquery, &call.args))
    }

    pub(crate) fn is_in(expr: &Expr) -> bool {
        has(expr, |node| Self::of(node).is_some())
    }

    /// A copy that has these parameters and shares no other column with this.
    pub(crate) fn refreshed(&self, ids: &Ids, parameters: Vec<Id>) -> Result<Self> {
        let mut renamed = self.parameters.iter().copied().zip(parameters.clone()).collect();
        let mut copy = Self { parameters, ..self.clone() };
        copy.rel.refresh(ids, &mut renamed)?;
        rename(&mut copy.result, &renamed)?;
        Ok(copy)
    }
}

#[derive(Debug)]
struct Pending {
    subquery: Arc<Subquery>,
    returns: DataType,
}

impl ScalarUDFImpl for Pending {
    fn name(&self) -> &str {
        "pending_subquery"
    }

    fn signature(&self) -> &Signature {
        static ANY: LazyLock<Signature> =
            LazyLock::new(|| Signature::user_defined(Volatility::Immutable));
        &ANY
    }

    fn coerce_types(&self, types: &[DataType]) -> datafusion::error::Result<Vec<DataType>> {
        Ok(types.to_vec())
    }

    fn return_type(&self, _: &[DataType]) -> datafusion::error::Result<DataType> {
        Ok(self.returns.clone())
    }

    fn invoke_with_args(&self, _: ScalarFunctionArgs) -> datafusion::error::Result<ColumnarValue> {
        internal_err!("a subquery was not planned")
    }
}

impl PartialEq for Pending {
    fn eq(&self, other: &Self) -> bool {
        self.subquery.id == other.subquery.id
    }
}

impl Eq for Pending {}

impl Hash for Pending {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.subquery.id.hash(state);
    }
}
