//! From a syntax tree to a logical plan, by GoogleSQL's rules for names and types.
//!
//! Every node of the tree is taken apart field by field, never with `..`. When sqlparser learns a
//! new clause, this module stops compiling instead of ignoring the clause.

mod call;
mod expr;
mod from;
mod grouping;
mod literal;
mod order;
mod parameter;
mod query;
mod scope;
mod select;
mod select_list;

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use datafusion::common::Column;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::{Expr, LogicalPlan, Projection};
use loadbay_schema::{Result, Schema, names};
use sqlparser::ast::{self, Spanned};
use sqlparser::tokenizer::Location;

use crate::error::{error_at, from_datafusion, syntax_error, unsupported};
use crate::syntax::{self, Source};
use crate::{Catalog, QueryContext};
use scope::Named;

/// Aliases, BETWEEN, NULLIF and COALESCE copy expressions, and nested they would double a plan at
/// each level. This many nodes may be copied in a query.
const MAX_COPIED_NODES: usize = 100_000;

pub(crate) fn bind(
    source: &Source,
    query: &ast::Query,
    context: &QueryContext,
    catalog: &dyn Catalog,
) -> Result<(LogicalPlan, Schema)> {
    let (names, depth, copied_nodes) = Default::default();
    let binder = Binder { source, context, catalog, names, depth, copied_nodes };
    let Relation { plan, columns } = binder.query(query)?;
    Ok((plan, result_schema(&columns)))
}

struct Binder<'a> {
    source: &'a Source,
    context: &'a QueryContext,
    catalog: &'a dyn Catalog,
    /// How many tables and computed columns have been given a name.
    names: Cell<usize>,
    depth: Cell<usize>,
    copied_nodes: Cell<usize>,
}

/// A plan, and its columns as a query refers to them.
struct Relation {
    plan: LogicalPlan,
    columns: Vec<Named>,
}

impl Binder<'_> {
    /// A name that nothing else in the plan has. No column of a table has a `$` in its name.
    fn fresh_name(&self) -> String {
        format!("${}", self.names.replace(self.names.get() + 1))
    }

    /// The name that `ident` spells. sqlparser also takes reserved words and strings for names.
    fn identifier<'i>(&self, ident: &'i ast::Ident) -> Result<&'i str> {
        let ast::Ident { value, quote_style, span } = ident;
        match quote_style {
            None if syntax::is_reserved(value) => {
                let keyword = value.to_ascii_uppercase();
                Err(syntax_error(span.start, format_args!("Unexpected keyword {keyword}")))
            }
            None | Some('`') => Ok(value),
            Some(_) => {
                let at = self.source.find(&ident.to_string(), span.start);
                Err(syntax_error(at, format_args!("Unexpected string literal {value:?}")))
            }
        }
    }

    /// The names that `path` joins with dots, and where it starts.
    fn path<'p>(&self, path: &'p ast::ObjectName) -> Result<(Vec<&'p str>, Location)> {
        let parts = path.0.iter().map(|part| match part {
            ast::ObjectNamePart::Identifier(ident) => self.identifier(ident),
            ast::ObjectNamePart::Function(_) => {
                Err(unsupported(part.span().start, "A computed name"))
            }
        });
        Ok((parts.collect::<Result<_>>()?, path.span().start))
    }

    /// Gives `expr` a place among `computed`, and returns the column that will hold it.
    fn compute(&self, expr: Expr, computed: &mut Vec<Expr>) -> Expr {
        let name = self.fresh_name();
        computed.push(expr.alias(&name));
        Expr::Column(Column::new_unqualified(name))
    }

    /// Counts a copy of `expr` against [`MAX_COPIED_NODES`].
    fn allow_copy(&self, expr: &Expr, at: impl FnOnce() -> Location) -> Result<()> {
        expr.apply(|_| {
            self.copied_nodes.update(|nodes| nodes + 1);
            Ok(TreeNodeRecursion::Continue)
        })
        .map_err(from_datafusion)?;
        if self.copied_nodes.get() > MAX_COPIED_NODES {
            return Err(error_at(at(), "The query is too complex to plan"));
        }
        Ok(())
    }
}

fn project(input: LogicalPlan, exprs: Vec<Expr>) -> Result<LogicalPlan> {
    let projection = Projection::try_new(exprs, Arc::new(input)).map_err(from_datafusion)?;
    Ok(LogicalPlan::Projection(projection))
}

/// Anonymous columns are `f0_`, `f1_` and so on, and a second `a` is `a_1`. Neither takes a name
/// that the query wrote.
fn result_schema(columns: &[Named]) -> Schema {
    let written: HashSet<_> = columns.iter().filter_map(Named::key).collect();
    let mut uses = HashMap::new();
    let fields = columns.iter().map(|column| {
        loop {
            let number = *uses.entry(column.key()).and_modify(|uses| *uses += 1).or_insert(0);
            let name = match (column.name(), number) {
                (Some(name), 0) => return column.value.field(name),
                (Some(name), _) => format!("{name}_{number}"),
                (None, _) => format!("f{number}_"),
            };
            if !written.contains(names::fold(&name).as_str()) {
                return column.value.field(name);
            }
        }
    });
    Schema { fields: fields.collect() }
}
