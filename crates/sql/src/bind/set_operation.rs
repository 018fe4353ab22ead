//! UNION, INTERSECT and EXCEPT.

use std::iter::zip;

use datafusion::logical_expr::{Expr, lit};
use loadbay_functions::coerce::{supertype, try_coerce, type_names};
use loadbay_functions::{Modifiers, Ty, Typed, Window, keys};
use loadbay_schema::{Result, Type};
use loadbay_syntax::ast::{self, ByName, ByNameMode, Location, SetOperator};
use loadbay_syntax::unsupported;

use super::grouping::Grouping;
use super::scope::{Named, Scope};
use super::with::Recursive;
use super::{Binder, Place, Relation, builtin, id_of};
use crate::plan::rel::{Computed, Op, Rel};

/// A set operation's name, and its place.
type Site<'s> = (&'s str, Location);

impl Binder<'_> {
    pub(super) fn set_operation(
        &self,
        operation: &ast::SetOperation,
        recursive: Option<&Recursive>,
    ) -> Result<Relation> {
        let ast::SetOperation { op, distinct, by_name, inputs: written, at } = operation;
        let name = format!("{} {}", op.keyword(), if *distinct { "DISTINCT" } else { "ALL" });
        let site = (name.as_str(), *at);
        let (last, others) = written.split_last().expect("a set operation has inputs");
        let mut inputs =
            others.iter().map(|it| self.query_body(it, None)).collect::<Result<Vec<_>>>()?;
        let bind_last = || self.query_body(last, None);
        match recursive.filter(|_| *op == SetOperator::Union && by_name.is_none()) {
            Some(recursive) => {
                let base = self.union(inputs.clone(), site)?;
                match recursive.bind_term(&base, *at, bind_last)? {
                    (step, true) => return self.recursion(base, step, *distinct, site),
                    (term, false) => inputs.push(term),
                }
            }
            None => inputs.push(bind_last()?),
        }
        if let Some(by_name) = by_name {
            self.match_by_name(&mut inputs, by_name, site)?;
        }
        if *op == SetOperator::Union {
            let all = self.union(inputs, site)?;
            return if *distinct { self.distinct(all, &name, *at) } else { Ok(all) };
        }
        let types = common_types(&inputs, site)?;
        let mut inputs = inputs.into_iter().map(|input| self.coerced(input, &types, site));
        let first = inputs.next().expect("a set operation has inputs")?;
        inputs.try_fold(first, |left, right| self.compare_rows(left, right?, operation, site))
    }

    fn union(&self, inputs: Vec<Relation>, site: Site<'_>) -> Result<Relation> {
        let types = common_types(&inputs, site)?;
        let inputs = inputs.into_iter().map(|input| self.coerced(input, &types, site));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let (mut columns, mut merged) = (inputs[0].columns.clone(), Vec::new());
        for (position, column) in columns.iter_mut().enumerate() {
            let sources = inputs.iter().map(|input| &input.columns[position].value);
            let id = self.ids.fresh(column.value.ty.arrow());
            column.value = Typed::new(id.expr(), types[position].clone());
            merged.push((id, sources.map(id_of).collect()));
        }
        let is_value_table = inputs[0].is_value_table;
        let rel =
            Rel { op: Op::Union(merged), inputs: inputs.into_iter().map(|it| it.rel).collect() };
        Ok(Relation { is_value_table, ..Relation::new(rel, columns) })
    }

    fn coerced(&self, relation: Relation, types: &[Ty], (name, at): Site<'_>) -> Result<Relation> {
        self.coerce_columns(
            relation,
            types,
            |position, from, to| {
                format!(
                    "Column {} in {name} has type {from}, which does not coerce to {to}",
                    position + 1
                )
            },
            at,
        )
    }

    fn recursion(
        &self,
        base: Relation,
        step: Relation,
        distinct: bool,
        site: Site<'_>,
    ) -> Result<Relation> {
        check_widths(&[&base, &step], site)?;
        let types = Vec::from_iter(base.columns.iter().map(|column| column.value.ty.clone()));
        let mut terms = vec![base, self.coerced(step, &types, site)?];
        for term in terms.iter_mut().filter(|_| distinct) {
            let mut computed = Computed::new();
            for Named { value, .. } in &mut term.columns {
                if !value.ty.is_groupable() || !keys::is_own_key(&value.ty) {
                    return Err(unsupported(
                        site.1,
                        format_args!("Type {} in a recursive UNION DISTINCT", value.ty),
                    ));
                } else if !matches!(value.ty, Ty::Range(_)) {
                    *value =
                        self.as_column(&value.read_from(keys::exact(value.clone())), &mut computed);
                }
            }
            term.rel = std::mem::take(&mut term.rel).extend(computed);
        }
        let mut all = self.union(terms, site)?;
        if let Op::Union(columns) = std::mem::take(&mut all.rel.op) {
            all.rel.op = Op::Recursion { columns, distinct };
        }
        Ok(all)
    }

    /// INTERSECT and EXCEPT group the rows of both sides, and see on which sides each group is. For
    /// ALL, equal rows are numbered first, and so told apart.
    fn compare_rows(
        &self,
        left: Relation,
        right: Relation,
        operation: &ast::SetOperation,
        site: Site<'_>,
    ) -> Result<Relation> {
        let (width, (name, at)) = (left.columns.len(), site);
        let sides = zip([left, right], [true, false]).map(|(mut side, is_left)| {
            let mut marks = vec![Typed::new(lit(is_left), Type::Bool)];
            if !operation.distinct {
                let partition_by = side.columns.iter().map(|column| column.value.clone()).collect();
                let over = Some(Window { partition_by, ..Window::default() });
                marks.insert(
                    0,
                    builtin("ROW_NUMBER", Vec::new(), Modifiers { over, ..Modifiers::default() })
                        .at(at)?,
                );
            }
            let (rel, mut computed) =
                (self.lift_windows(side.rel, [&mut marks[0].expr])?, Computed::new());
            side.columns.extend(
                marks.iter().map(|mark| Named::new(None, self.as_column(mark, &mut computed))),
            );
            Ok(Relation { rel: rel.extend(computed), ..side })
        });
        let mut both = self.union(sides.collect::<Result<_>>()?, site)?;
        let is_left = both.columns.remove(both.columns.len() - 1).value;
        let scope = Scope::default();
        let mut grouping = Grouping::new(*self, &scope, at);
        for column in &mut both.columns {
            let key = grouping.add_key(&column.value, name).at(at)?;
            column.value = grouping.key(key);
        }
        let across = |name| {
            builtin(name, vec![is_left.clone()], Modifiers::default()).map(|it| it.expr).at(at)
        };
        let mut wanted = match operation.op {
            SetOperator::Except => across("LOGICAL_AND")?,
            _ => across("LOGICAL_OR")?.and(Expr::Not(across("LOGICAL_AND")?.into())),
        };
        grouping.regroup(&mut wanted, name, "not grouped")?;
        both.columns.truncate(width);
        Ok(Relation { rel: grouping.plan(both.rel)?.filter(vec![wanted]), ..both })
    }

    /// Puts the columns of all inputs in the same order, for BY NAME or CORRESPONDING.
    fn match_by_name(
        &self,
        inputs: &mut [Relation],
        by_name: &ByName,
        (operator, at): Site<'_>,
    ) -> Result<()> {
        for (input, nth) in zip(inputs.iter(), 1..) {
            for column in &input.columns {
                let is_unique = |name| input.columns.iter().filter(|it| it.is(name)).count() == 1;
                if !column.name().is_some_and(is_unique) {
                    return Err(format!(
                        "Query {nth} in {operator} BY NAME has an anonymous or a duplicate column"
                    ))
                    .at(at);
                }
            }
        }
        let has = |input: &Relation, name: &str| input.columns.iter().any(|column| column.is(name));
        let is_wanted = |name: &str| match by_name.mode {
            ByNameMode::Inner | ByNameMode::Strict => inputs.iter().all(|input| has(input, name)),
            ByNameMode::Left => has(&inputs[0], name),
            ByNameMode::Full => inputs.iter().any(|input| has(input, name)),
        };
        let all = inputs.iter().flat_map(|input| &input.columns).filter_map(Named::name);
        let listed = by_name.columns.iter().map(|name| name.value.as_str());
        let is_strict = by_name.mode == ByNameMode::Strict;
        let is_listed =
            |name: &str| by_name.columns.is_empty() || by_name.columns.iter().any(|it| it.is(name));
        let mut required = listed.clone().chain(all.clone().filter(|_| is_strict));
        if let Some(name) = required.find(|name| !is_wanted(name) || !is_listed(name)) {
            return Err(format!(
                "Column {name} is not in all the queries or lists of {operator} BY NAME"
            ))
            .at(at);
        }
        let mut names = Vec::<String>::new();
        for name in listed.chain(all).filter(|name| is_wanted(name) && is_listed(name)) {
            if !names.iter().any(|other| other.eq_ignore_ascii_case(name)) {
                names.push(name.to_owned());
            }
        }
        if names.is_empty() {
            return Err(format!("The queries of {operator} BY NAME have no column in common"))
                .at(at);
        }
        for input in inputs {
            let column = |name: &String| {
                let found = input.columns.iter().find(|column| column.is(name));
                Named::new(
                    Some(name),
                    found.map_or_else(Typed::null_literal, |it| it.value.clone()),
                )
            };
            input.columns = names.iter().map(column).collect();
        }
        Ok(())
    }

    /// Gives each column its type. `problem` words the error for one that cannot have it.
    pub(super) fn coerce_columns(
        &self,
        mut relation: Relation,
        types: &[Ty],
        problem: impl Fn(usize, &Ty, &Ty) -> String,
        at: Location,
    ) -> Result<Relation> {
        let mut computed = Computed::new();
        for (position, (Named { value, .. }, ty)) in zip(&mut relation.columns, types).enumerate() {
            let coerced = try_coerce(value.clone(), ty)
                .unwrap_or_else(|| Err(problem(position, &value.ty, ty)));
            *value = Typed { literal: None, ..self.as_column(&coerced.at(at)?, &mut computed) };
        }
        Ok(Relation { rel: relation.rel.extend(computed), ..relation })
    }
}

fn check_widths(inputs: &[&Relation], (name, at): Site<'_>) -> Result<()> {
    let first = inputs[0].columns.len();
    match zip(inputs, 1..).find(|(input, _)| input.columns.len() != first) {
        Some((input, nth)) => Err(format!(
            "Queries in {name} have mismatched column count; query 1 has {first} columns, query {nth} has {} columns",
            input.columns.len()
        ))
        .at(at),
        None => Ok(()),
    }
}

fn common_types(inputs: &[Relation], site: Site<'_>) -> Result<Vec<Ty>> {
    check_widths(&Vec::from_iter(inputs), site)?;
    let types = (0..inputs[0].columns.len()).map(|position| {
        let values = inputs.iter().map(|input| &input.columns[position].value);
        supertype(values.clone()).ok_or_else(|| {
            let types = type_names(&Vec::from_iter(values.cloned()));
            format!("Column {} in {} has incompatible types: {types}", position + 1, site.0)
        })
    });
    types.collect::<Result<_, _>>().at(site.1)
}
