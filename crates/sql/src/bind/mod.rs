//! From a syntax tree to relational algebra, by GoogleSQL's rules for names and types.

mod call;
mod dml;
mod expr;
mod from;
mod grouping;
mod grouping_sets;
mod join;
mod lift;
mod literal;
mod names;
mod pivot;
mod query;
mod result;
mod routine;
mod scope;
mod select;
mod select_list;
mod set_operation;
mod subquery;
mod system_time;
mod table;
mod types;
mod window;
mod with;

use std::cell::Cell;

use datafusion::logical_expr::Expr;
use loadbay_functions::{Arguments, Environment, Fallible, Modifiers, SortKey, Typed, operators};
use loadbay_schema::{Error, Result};
use loadbay_syntax::ast::Location;
use loadbay_syntax::error_at;

use crate::plan::ids::{Id, Ids, walk};
use crate::plan::rel::{Computed, Rel};
use crate::stack::{COLUMN_BYTES, Stack};
use crate::{Catalog, QueryContext};
pub use dml::ChangeLayout;
use names::Outer;
pub(crate) use result::Bound;
use routine::Body;
use scope::Named;
pub use types::{plain_type, resolve_type};
use with::WithTables;

/// Aliases, functions' arguments, BETWEEN, NULLIF and COALESCE copy expressions, and nested they
/// would double a plan at each level. This many nodes may be copied in a statement.
const MAX_COPIED_NODES: usize = 200_000;

/// What all parts of a statement share.
pub(crate) struct Statement<'a> {
    context: &'a QueryContext,
    catalog: &'a dyn Catalog,
    ids: &'a Ids,
    environment: Environment,
    copied_nodes: Cell<usize>,
    stack: Stack,
    /// What its parts so far could take of that, besides their columns.
    stack_bytes: Cell<usize>,
}

impl<'a> Statement<'a> {
    pub(crate) fn new(
        ids: &'a Ids,
        context: &'a QueryContext,
        catalog: &'a dyn Catalog,
        stack: Stack,
    ) -> Self {
        let environment = Environment { now: context.now, user: context.user.clone() };
        let (copied_nodes, stack_bytes) = Default::default();
        Self { context, catalog, ids, environment, copied_nodes, stack, stack_bytes }
    }

    /// If not, what binding it gave is void, and it needs a larger one.
    pub(crate) fn fits_stack(&self) -> bool {
        self.stack.holds(self.stack_bytes.get() + COLUMN_BYTES * self.ids.count())
    }

    pub(crate) fn binder(&self) -> Binder<'_> {
        Binder { statement: self, ids: self.ids, with: None, outer: None, body: None }
    }
}

/// A place in a statement, which decides what its names refer to.
#[derive(Clone, Copy)]
pub(crate) struct Binder<'a> {
    statement: &'a Statement<'a>,
    ids: &'a Ids,
    with: Option<&'a WithTables<'a>>,
    /// The query around a subquery.
    outer: Option<&'a Outer<'a>>,
    /// The view or function whose text this is.
    body: Option<&'a Body<'a>>,
}

/// A query, bound.
#[derive(Clone)]
struct Relation {
    rel: Rel,
    /// Each is a plain column of `rel`.
    columns: Vec<Named>,
    /// Whether a row is the value of the one column, as after SELECT AS STRUCT.
    is_value_table: bool,
    /// The order of `rel`, by plain columns.
    order: Vec<SortKey>,
}

impl Relation {
    fn new(rel: Rel, columns: Vec<Named>) -> Self {
        Self { rel, columns, is_value_table: false, order: Vec::new() }
    }
}

impl Binder<'_> {
    /// Gives `value` a place among `computed`, and returns the column that will hold it.
    fn compute(&self, value: &Typed, computed: &mut Computed) -> Typed {
        let id = self.ids.fresh(value.ty.arrow());
        computed.push((id, value.expr.clone()));
        scope::moved(value, id)
    }

    /// Like [`Self::compute`], but a column of the rows at hand stays where it is.
    fn as_column(&self, value: &Typed, computed: &mut Computed) -> Typed {
        match Id::of(&value.expr) {
            Some(id) if !self.is_parameter(id) => value.clone(),
            _ => self.compute(value, computed),
        }
    }

    /// Counts a part against the stack, and stops the binding before it could overflow that.
    fn take_stack(&self, bytes: usize) -> Result<()> {
        self.statement.stack_bytes.update(|taken| taken + bytes);
        if self.statement.fits_stack() { Ok(()) } else { Err(Error::internal("a small stack")) }
    }

    /// Counts a copy of `expr` against [`MAX_COPIED_NODES`].
    fn allow_copy(&self, expr: &Expr, at: Location) -> Result<()> {
        walk(expr, |_| self.statement.copied_nodes.update(|nodes| nodes + 1));
        self.allow_nodes(0, at)
    }

    fn allow_nodes(&self, more: usize, at: Location) -> Result<()> {
        self.statement.copied_nodes.update(|nodes| nodes + more);
        match self.statement.copied_nodes.get() {
            ..=MAX_COPIED_NODES => Ok(()),
            _ => Err(error_at(at, "The query is too complex to plan")),
        }
    }

    fn operator(&self, name: &str, operands: Vec<Typed>, at: Location) -> Result<Typed> {
        let operator = operators::find(name);
        let operator = operator
            .ok_or_else(|| error_at(at, format_args!("Operator {name} is not supported")))?;
        if operator.copies_arguments() || operands.iter().any(|it| it.ty.members().is_some()) {
            operands.iter().try_for_each(|operand| self.allow_copy(&operand.expr, at))?;
        }
        operator.apply(operands).at(at)
    }
}

/// Gives a failure its place in the query.
trait Place<T> {
    fn at(self, at: Location) -> Result<T>;
}

impl<T> Place<T> for Fallible<T> {
    fn at(self, at: Location) -> Result<T> {
        self.map_err(|message| error_at(at, message))
    }
}

/// Calls one of GoogleSQL's functions, to spell some other construct.
fn builtin(name: &str, args: Vec<Typed>, modifiers: Modifiers) -> Fallible<Typed> {
    let function =
        loadbay_functions::find(name).ok_or_else(|| format!("Function not found: {name}"))?;
    let arguments = Arguments { positional: args, named: Vec::new(), modifiers };
    function.call(arguments, &Environment::default())
}

/// The column that `value` is.
fn id_of(value: &Typed) -> Id {
    Id::of(&value.expr).expect("a relation's columns are plain")
}
