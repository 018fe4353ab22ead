//! INSERT, UPDATE, DELETE, MERGE and TRUNCATE.

use loadbay_schema::Result;

use super::Parser;
use crate::ast::{
    Assignment, Dml, DmlKind, Expr, ExprKind, Ident, InsertRows, MergeAction, MergeClause,
    MergeWhen, ValuesRow,
};
use crate::error::error_at;

type Rule = fn(&mut Parser) -> Result<DmlKind>;

impl Parser {
    pub(super) fn dml(&mut self) -> Result<Option<Dml>> {
        let at = self.here();
        let (rule, takes_alias): (Rule, bool) = if self.eat_any(&["INSERT INTO", "INSERT"]) {
            (Self::insert, false)
        } else if self.eat("UPDATE") {
            (Self::update, true)
        } else if self.eat_any(&["DELETE FROM", "DELETE"]) {
            (|parser| Ok(DmlKind::Delete { filter: parser.required_filter("DELETE")? }), true)
        } else if self.eat_any(&["MERGE INTO", "MERGE"]) {
            (Self::merge, true)
        } else if self.eat("TRUNCATE") {
            self.expect("TABLE")?;
            (|_| Ok(DmlKind::Truncate), false)
        } else {
            return Ok(None);
        };
        let table = self.path()?;
        let alias = if takes_alias { self.alias()? } else { None };
        Ok(Some(Dml { table, alias, kind: rule(self)?, at }))
    }

    fn insert(&mut self) -> Result<DmlKind> {
        let columns = self.insert_columns()?;
        let rows = match self.eat("VALUES") {
            true => InsertRows::Values(self.list(Self::values_row)?),
            false => InsertRows::Query(self.query()?.into()),
        };
        Ok(DmlKind::Insert { columns, rows })
    }

    fn insert_columns(&mut self) -> Result<Vec<Ident>> {
        if self.at("(") && !self.at_subquery() { self.ident_list() } else { Ok(Vec::new()) }
    }

    fn values_row(&mut self) -> Result<ValuesRow> {
        Ok(ValuesRow { at: self.here(), values: self.parenthesized_list(Self::value_or_default)? })
    }

    fn value_or_default(&mut self) -> Result<Expr> {
        let at = self.here();
        if self.eat("DEFAULT") { Ok(Expr { kind: ExprKind::Default, at }) } else { self.expr() }
    }

    fn update(&mut self) -> Result<DmlKind> {
        Ok(DmlKind::Update {
            assignments: self.assignments()?,
            from: self.after("FROM", Self::joins)?.map(Box::new),
            filter: self.required_filter("UPDATE")?,
        })
    }

    fn assignments(&mut self) -> Result<Vec<Assignment>> {
        self.expect("SET")?;
        self.list(|parser| {
            parser.refuse(&[("(", "Nested DML")])?;
            let first = parser.ident()?;
            let target = parser.dotted(first)?;
            parser.refuse(&[("[", "Assigning to an element")])?;
            parser.expect("=")?;
            Ok(Assignment { target, value: parser.value_or_default()? })
        })
    }

    fn required_filter(&mut self, statement: &str) -> Result<Expr> {
        if self.at_end() || self.at(";") {
            let message = format_args!("{statement} must have a WHERE clause");
            return Err(error_at(self.here(), message));
        }
        self.expect("WHERE")?;
        self.expr()
    }

    fn merge(&mut self) -> Result<DmlKind> {
        self.expect("USING")?;
        let source = Box::new(self.table_item()?);
        self.expect("ON")?;
        let on = self.expr()?;
        let mut clauses = vec![self.merge_clause()?];
        while self.at("WHEN") {
            clauses.push(self.merge_clause()?);
        }
        Ok(DmlKind::Merge { source, on, clauses })
    }

    fn merge_clause(&mut self) -> Result<MergeClause> {
        let at = self.here();
        self.expect("WHEN")?;
        let when = self.choose(&[
            ("MATCHED", MergeWhen::Matched),
            ("NOT MATCHED BY SOURCE", MergeWhen::NotMatchedBySource),
            ("NOT MATCHED BY TARGET", MergeWhen::NotMatchedByTarget),
            ("NOT MATCHED", MergeWhen::NotMatchedByTarget),
        ]);
        let when = when.ok_or_else(|| self.expected("MATCHED or NOT MATCHED"))?;
        let condition = self.after("AND", Self::expr)?;
        self.expect("THEN")?;
        let action = if when == MergeWhen::NotMatchedByTarget {
            self.merge_insert()?
        } else if self.eat("UPDATE") {
            MergeAction::Update(self.assignments()?)
        } else if self.eat("DELETE") {
            MergeAction::Delete
        } else {
            return Err(self.expected("keyword UPDATE or keyword DELETE"));
        };
        Ok(MergeClause { when, condition, action, at })
    }

    fn merge_insert(&mut self) -> Result<MergeAction> {
        self.expect("INSERT")?;
        let columns = self.insert_columns()?;
        if self.eat("ROW") {
            return Ok(MergeAction::Insert { columns, row: None });
        }
        self.expect("VALUES")?;
        Ok(MergeAction::Insert { columns, row: Some(self.values_row()?) })
    }
}
