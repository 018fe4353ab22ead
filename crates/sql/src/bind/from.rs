//! The items of a FROM clause.

use arrow::datatypes::DataType;
use datafusion::logical_expr::lit;
use datafusion::scalar::ScalarValue;
use loadbay_functions::coerce::coerce;
use loadbay_functions::{Modifiers, Ty, Typed, nested};
use loadbay_schema::{Result, Type};
use loadbay_syntax::ast::{self, FromItem, FromKind, Ident, Location, WithOffset};
use loadbay_syntax::error_at;

use super::scope::{Named, Scope};
use super::{Binder, Place, builtin};
use crate::plan::rel::{Op, Rel};
use crate::stack::RELATION_BYTES;

/// An array in a FROM clause.
pub(super) struct Unnested<'q> {
    pub(super) array: Typed,
    pub(super) alias: Option<&'q Ident>,
    pub(super) with_offset: Option<&'q WithOffset>,
    pub(super) at: Location,
}

impl Unnested<'_> {
    pub(super) fn scope(&self, element: &Typed, offset: Option<Typed>) -> Scope {
        let mut scope = Scope::of_values(self.alias, element);
        let alias = self.with_offset.and_then(|it| it.alias.as_ref());
        let name = alias.map_or("offset", |alias| &alias.value);
        scope.columns.extend(offset.map(|offset| Named::new(Some(name), offset)));
        scope
    }
}

impl Binder<'_> {
    pub(super) fn from(&self, item: &FromItem) -> Result<(Rel, Scope)> {
        self.take_stack(RELATION_BYTES)?;
        if let Some(unnested) = self.array_in(item, &Scope::default())? {
            return self.unnest_item(Rel::default(), &unnested, false);
        }
        let alias = item.alias.as_ref();
        match &item.kind {
            FromKind::Path { with_offset: Some(offset), .. } => {
                Err(error_at(offset.at, "WITH OFFSET can only be used with array scans"))
            }
            FromKind::Path { path, as_of, .. } => self.table(path, as_of.as_deref(), alias),
            FromKind::Subquery(query) => {
                let relation = self.query(query)?;
                let scope = relation.scope(alias);
                Ok((relation.rel, scope))
            }
            FromKind::Unnest { .. } => unreachable!("UNNEST is always of an array"),
            FromKind::Join(join) => self.join(join),
            FromKind::Pivot(pivot) => self.pivot(pivot, alias),
            FromKind::Unpivot(unpivot) => self.unpivot(unpivot, alias),
            FromKind::Sample { input, percent } => {
                let (rel, scope) = self.from(input)?;
                Ok((self.sample(rel, percent)?, scope))
            }
        }
    }

    /// The array that `item` reads, if it reads one. It may come from the items `before`.
    pub(super) fn array_in<'q>(
        &self,
        item: &'q FromItem,
        before: &Scope,
    ) -> Result<Option<Unnested<'q>>> {
        let clause = self.clause("UNNEST", before);
        let (array, name, with_offset) = match &item.kind {
            FromKind::Unnest { array, with_offset } => (clause.expr(array)?, None, with_offset),
            FromKind::Path { path, as_of: None, with_offset }
                if path.parts.len() > 1 && !path.has_quoted_dot =>
            {
                // `dataset.table` is still a table where something else has the dataset's name.
                match clause.find(&Vec::from_iter(&path.parts)) {
                    Ok(Some(array)) if array.ty.element().is_some() => {
                        (array, Some(path.last()), with_offset)
                    }
                    _ => return Ok(None),
                }
            }
            _ => return Ok(None),
        };
        let (alias, with_offset) = (item.alias.as_ref().or(name), with_offset.as_ref());
        Ok(Some(Unnested { array, alias, with_offset, at: item.at }))
    }

    pub(super) fn unnest_item(
        &self,
        rel: Rel,
        item: &Unnested<'_>,
        outer: bool,
    ) -> Result<(Rel, Scope)> {
        let (array, with_offset) = (item.array.clone(), item.with_offset.is_some());
        let (rel, element, offset) = self.unnest(rel, array, with_offset, outer, item.at)?;
        Ok((rel, item.scope(&element, offset)))
    }

    /// Repeats each row for each element of `array`. Gives the element, and its offset if asked.
    pub(super) fn unnest(
        &self,
        rel: Rel,
        mut array: Typed,
        with_offset: bool,
        outer: bool,
        at: Location,
    ) -> Result<(Rel, Typed, Option<Typed>)> {
        if array.is_null_literal() {
            array = coerce(array, &Ty::from(Type::Int64).array()).at(at)?;
        }
        let Some(ty) = array.ty.element().cloned() else {
            let problem = format!(
                "Values referenced in UNNEST must be arrays. UNNEST contains expression of type {}",
                array.ty
            );
            return Err(problem).at(at);
        };
        let (mut computed, element) = (Vec::new(), self.ids.fresh(ty.arrow()));
        let mut arrays = Vec::new();
        let offset = with_offset.then(|| {
            array = self.as_column(&array, &mut computed);
            let offset = self.ids.fresh(DataType::Int64);
            arrays.push((offset, nested::offsets(array.clone()).expr));
            Typed::new(offset.expr(), Type::Int64)
        });
        arrays.insert(0, (element, array.expr));
        let rel = rel.extend(computed).then(Op::Unnest { arrays, outer });
        Ok((rel, Typed::new(element.expr(), ty), offset))
    }

    /// BigQuery samples blocks of rows. Here a block is one row.
    fn sample(&self, rel: Rel, percent: &ast::Expr) -> Result<Rel> {
        let value = self.clause("TABLESAMPLE", &Scope::default()).expr(percent)?;
        let share = match value.expr.as_literal() {
            Some(&ScalarValue::Int64(Some(percent @ 0..=100))) => percent as f64 / 100.0,
            Some(&ScalarValue::Float64(Some(percent @ 0.0..=100.0))) => percent / 100.0,
            _ => {
                return Err(error_at(
                    percent.at,
                    "PERCENT value must be a constant in the range [0, 100]",
                ));
            }
        };
        let draw = builtin("RAND", Vec::new(), Modifiers::default()).at(percent.at)?;
        self.filter(rel, vec![draw.expr.lt(lit(share))])
    }
}
