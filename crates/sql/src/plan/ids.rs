//! The columns of a plan. Each has a number that no other in the statement has, so operators can
//! move without renaming anything.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use arrow::datatypes::{DataType, Field, Schema};
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, DFSchema};
use datafusion::logical_expr::{Expr, ExprSchemable};
use loadbay_schema::Result;

use crate::error::from_datafusion;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id(usize);

impl Id {
    /// No column of a table has a `$` in its name.
    pub(crate) fn name(self) -> String {
        format!("${}", self.0)
    }

    pub(crate) fn expr(self) -> Expr {
        Expr::Column(Column::new_unqualified(self.name()))
    }

    /// The column that `expr` is, if it is no more than that.
    pub(crate) fn of(expr: &Expr) -> Option<Self> {
        expr.try_as_col()?.name.strip_prefix('$')?.parse().ok().map(Self)
    }
}

/// Hands out ids, and knows their types.
#[derive(Default)]
pub(crate) struct Ids(RefCell<Vec<DataType>>);

impl Ids {
    pub(crate) fn fresh(&self, ty: DataType) -> Id {
        let mut types = self.0.borrow_mut();
        types.push(ty);
        Id(types.len() - 1)
    }

    pub(crate) fn like(&self, id: Id) -> Id {
        self.fresh(self.ty(id))
    }

    /// An id for the values of `expr`.
    pub(crate) fn holding(&self, expr: &Expr) -> Result<Id> {
        let ty = expr.get_type(&self.schema_for(expr)?).map_err(from_datafusion)?;
        Ok(self.fresh(ty))
    }

    pub(crate) fn count(&self) -> usize {
        self.0.borrow().len()
    }

    pub(crate) fn ty(&self, id: Id) -> DataType {
        self.0.borrow()[id.0].clone()
    }

    pub(crate) fn schema(&self, ids: impl IntoIterator<Item = Id>) -> Schema {
        let fields = ids.into_iter().map(|id| Field::new(id.name(), self.ty(id), true));
        Schema::new(Vec::from_iter(fields))
    }

    /// The schema of the columns that `expr` reads.
    pub(crate) fn schema_for(&self, expr: &Expr) -> Result<DFSchema> {
        DFSchema::try_from(self.schema(reads(expr))).map_err(from_datafusion)
    }
}

/// Calls `visit` on each node of `expr`, parents first.
pub(crate) fn walk<'e>(expr: &'e Expr, mut visit: impl FnMut(&'e Expr)) {
    let walked = expr.apply(|node| {
        visit(node);
        Ok(TreeNodeRecursion::Continue)
    });
    walked.expect("the visitor does not fail");
}

pub(crate) fn has(expr: &Expr, test: impl Fn(&Expr) -> bool) -> bool {
    matches!(expr.exists(|node| Ok(test(node))), Ok(true))
}

pub(crate) fn reads(expr: &Expr) -> BTreeSet<Id> {
    let mut ids = BTreeSet::new();
    walk(expr, |node| ids.extend(Id::of(node)));
    ids
}

/// Puts what `replacement` gives in the place of each outermost node for which it gives something.
pub(crate) fn replace(
    expr: &mut Expr,
    mut replacement: impl FnMut(&Expr) -> Result<Option<Expr>>,
) -> Result<()> {
    let mut outcome = Ok(());
    let replaced = std::mem::take(expr).transform_down(|node| {
        Ok(match replacement(&node) {
            Ok(Some(new)) => Transformed::new(new, true, TreeNodeRecursion::Jump),
            Ok(None) => Transformed::no(node),
            Err(error) => {
                outcome = Err(error);
                Transformed::new(node, false, TreeNodeRecursion::Stop)
            }
        })
    });
    *expr = replaced.map_err(from_datafusion)?.data;
    outcome
}

pub(crate) fn substitute(expr: &mut Expr, values: &HashMap<Id, Expr>) -> Result<()> {
    replace(expr, |node| Ok(Id::of(node).and_then(|id| values.get(&id)).cloned()))
}
