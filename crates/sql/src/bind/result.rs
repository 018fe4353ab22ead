//! What a statement gives back.

use std::collections::{HashMap, HashSet};

use loadbay_functions::coerce::try_coerce;
use loadbay_functions::{Ty, Typed};
use loadbay_schema::{Field, Result, Schema, names};
use loadbay_syntax::{ast, unsupported};

use super::scope::{self, Named, Scope};
use super::{Binder, Place, Relation, id_of};
use crate::plan::ids::Id;
use crate::plan::rel::{Computed, Rel};

/// Rows, and those of their columns that are the result.
pub(crate) struct Bound {
    pub(crate) rel: Rel,
    pub(crate) columns: Vec<Id>,
    pub(crate) schema: Schema,
    pub(crate) written_names: Vec<Option<String>>,
}

impl Binder<'_> {
    /// With `fields`, each column takes the type of the one at its position.
    pub(crate) fn result(&self, query: &ast::Query, fields: Option<&[Field]>) -> Result<Bound> {
        let mut relation = self.flattened(self.query(query)?);
        if let Some(fields) = fields {
            let (given, wanted) = (relation.columns.len(), fields.len());
            if given != wanted {
                return Err(format!("The query has {given} columns, but {wanted} are expected"))
                    .at(query.at);
            }
            let problem = |position: usize, from: &Ty, to: &Ty| {
                let (nth, name) = (position + 1, &fields[position].name);
                format!(
                    "Query column {nth} has type {from} which cannot be inserted into column {name}, which has type {to}"
                )
            };
            relation = self.coerce_columns(
                relation,
                &Vec::from_iter(fields.iter().map(Ty::of)),
                problem,
                query.at,
            )?;
        }
        let is_empty = |ty: &Ty| ty.members().is_some_and(<[_]>::is_empty);
        if relation.columns.iter().any(|column| column.value.ty.contains(&is_empty)) {
            return Err(unsupported(query.at, "A STRUCT without fields in a result"));
        }
        let columns = relation.columns.iter().map(|column| id_of(&column.value)).collect();
        let written_names = relation.columns.iter().map(|it| it.name().map(Into::into)).collect();
        Ok(Bound {
            schema: result_schema(&relation.columns),
            written_names,
            rel: relation.rel,
            columns,
        })
    }

    /// An expression outside any query.
    pub(crate) fn value(&self, expr: &ast::Expr, to: Option<&Ty>) -> Result<(Rel, Typed)> {
        let mut value = self.clause("this", &Scope::default()).expr(expr)?;
        if let Some(to) = to {
            let problem = format!("Cannot coerce expression of type {} to type {to}", value.ty);
            value = try_coerce(value, to).unwrap_or(Err(problem)).at(expr.at)?;
        }
        Ok((self.lift_volatile(Rel::default(), [&mut value.expr])?, value))
    }

    /// A table of structs, as a table of their members.
    pub(super) fn flattened(&self, relation: Relation) -> Relation {
        let members = scope::members(&relation.columns[0].value).filter(|it| !it.is_empty());
        let Some(mut columns) = members.filter(|_| relation.is_value_table) else {
            return Relation { is_value_table: false, ..relation };
        };
        let mut computed = Computed::new();
        columns.iter_mut().for_each(|it| it.value = self.as_column(&it.value, &mut computed));
        Relation::new(relation.rel.extend(computed), columns)
    }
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
                (Some(name), 0) => return column.value.ty.field(name),
                (Some(name), _) => format!("{name}_{number}"),
                (None, _) => format!("f{number}_"),
            };
            if !written.contains(names::fold(&name).as_str()) {
                return column.value.ty.field(name);
            }
        }
    });
    Schema { fields: fields.collect() }
}
