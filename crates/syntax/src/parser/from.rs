//! What follows FROM.

use loadbay_schema::Result;

use super::Parser;
use crate::ast::{
    Expr, FromItem, FromKind, Ident, Join, JoinCondition, JoinKind, Location, Pivot, Unpivot,
    UnpivotGroup, WithOffset,
};
use crate::error::{syntax_error, unsupported};

const JOINS: [(&str, JoinKind); 10] = [
    (",", JoinKind::Comma),
    ("CROSS JOIN", JoinKind::Cross),
    ("JOIN", JoinKind::Inner),
    ("INNER JOIN", JoinKind::Inner),
    ("LEFT JOIN", JoinKind::Left),
    ("LEFT OUTER JOIN", JoinKind::Left),
    ("RIGHT JOIN", JoinKind::Right),
    ("RIGHT OUTER JOIN", JoinKind::Right),
    ("FULL JOIN", JoinKind::Full),
    ("FULL OUTER JOIN", JoinKind::Full),
];

/// These start with a word that could otherwise be an alias.
const TABLE_OPERATORS: [&str; 5] =
    ["PIVOT (", "UNPIVOT (", "UNPIVOT INCLUDE", "UNPIVOT EXCLUDE", "MATCH_RECOGNIZE ("];

/// A join without its left side.
struct Step {
    kind: JoinKind,
    right: FromItem,
    condition: Option<JoinCondition>,
    at: Location,
}

impl Step {
    fn awaits_condition(&self) -> bool {
        self.condition.is_none() && !matches!(self.kind, JoinKind::Comma | JoinKind::Cross)
    }
}

fn join_all(first: FromItem, steps: Vec<Step>) -> FromItem {
    steps.into_iter().fold(first, |left, Step { kind, right, condition, at }| FromItem {
        at: left.at,
        kind: FromKind::Join(Box::new(Join { kind, left, right, condition, at })),
        alias: None,
    })
}

impl Parser {
    /// One item, or several joined.
    pub(super) fn joins(&mut self) -> Result<FromItem> {
        self.nested(|parser| {
            let first = parser.table_item()?;
            let mut steps: Vec<Step> = Vec::new();
            loop {
                let at = parser.here();
                if let Some(kind) = parser.choose(&JOINS) {
                    if matches!(kind, JoinKind::Right | JoinKind::Full)
                        && steps.iter().any(|step| step.kind == JoinKind::Comma)
                    {
                        let message = "RIGHT JOIN and FULL JOIN must be parenthesized when \
                                       following a comma join";
                        return Err(syntax_error(at, message));
                    }
                    parser.push_down()?;
                    steps.push(Step { kind, right: parser.table_item()?, condition: None, at });
                } else if !parser.join_condition(&mut steps)? {
                    return Ok(join_all(first, steps));
                }
            }
        })
    }

    /// Gives ON or USING to the last join that lacks one. The joins since then become its right
    /// side, as in `a JOIN b JOIN c ON x ON y`.
    fn join_condition(&mut self, steps: &mut Vec<Step>) -> Result<bool> {
        let mut since_comma = steps.iter().rev().take_while(|step| step.kind != JoinKind::Comma);
        let Some(later) = since_comma.position(Step::awaits_condition) else {
            return Ok(false);
        };
        let condition = if self.eat("ON") {
            JoinCondition::On(self.expr()?)
        } else if self.eat("USING") {
            JoinCondition::Using(self.ident_list()?)
        } else {
            return Ok(false);
        };
        let inner = steps.split_off(steps.len() - later);
        let step = steps.remove(steps.len() - 1);
        steps.push(Step { right: join_all(step.right, inner), condition: Some(condition), ..step });
        Ok(true)
    }

    /// An item that is a join only in parentheses.
    pub(super) fn table_item(&mut self) -> Result<FromItem> {
        let mut item = self.table_primary()?;
        loop {
            let (start, at) = (item.at, self.here());
            let (kind, alias) = if self.eat("PIVOT") {
                (self.parenthesized(|parser| parser.pivot(item, at))?, self.table_alias()?)
            } else if self.eat("UNPIVOT") {
                (self.unpivot(item, at)?, self.table_alias()?)
            } else if self.eat("TABLESAMPLE") {
                (self.sample(item)?, None)
            } else {
                return Ok(item);
            };
            self.push_down()?;
            item = FromItem { kind, alias, at: start };
        }
    }

    fn table_primary(&mut self) -> Result<FromItem> {
        let at = self.here();
        if self.at_subquery() {
            let kind = FromKind::Subquery(self.subquery()?);
            return Ok(FromItem { kind, alias: self.table_alias()?, at });
        }
        if self.at("(") {
            return self.parenthesized(|parser| {
                let item = parser.joins()?;
                match &item.kind {
                    FromKind::Join(join) if join.kind != JoinKind::Comma => Ok(item),
                    _ => Err(parser.expected("keyword JOIN")),
                }
            });
        }
        if self.eat("UNNEST") {
            let array = self.parenthesized(Self::boxed_expr)?;
            let alias = self.table_alias()?;
            let kind = FromKind::Unnest { array, with_offset: self.offset_column()? };
            return Ok(FromItem { kind, alias, at });
        }
        let path = self.path()?;
        if self.at("(") {
            return Err(unsupported(at, format_args!("Table function {path}")));
        }
        let alias = self.table_alias()?;
        let kind =
            FromKind::Path { path, with_offset: self.offset_column()?, as_of: self.as_of()? };
        Ok(FromItem { kind, alias, at })
    }

    fn table_alias(&mut self) -> Result<Option<Ident>> {
        if self.at_any(&TABLE_OPERATORS) { Ok(None) } else { self.alias() }
    }

    fn offset_column(&mut self) -> Result<Option<WithOffset>> {
        let at = self.here();
        self.after("WITH OFFSET", |parser| Ok(WithOffset { alias: parser.table_alias()?, at }))
    }

    pub(super) fn as_of(&mut self) -> Result<Option<Box<Expr>>> {
        if !self.eat_any(&["FOR SYSTEM_TIME", "FOR SYSTEM TIME"]) {
            return Ok(None);
        }
        self.expect("AS OF")?;
        self.boxed_expr().map(Some)
    }

    fn pivot(&mut self, input: FromItem, at: Location) -> Result<FromKind> {
        let aggregates = self.list(Self::aliased)?;
        self.expect("FOR")?;
        let column = self.comparand()?;
        self.expect("IN")?;
        let values = self.parenthesized_list(Self::aliased)?;
        Ok(FromKind::Pivot(Box::new(Pivot { input, aggregates, column, values, at })))
    }

    fn unpivot(&mut self, input: FromItem, at: Location) -> Result<FromKind> {
        let include_nulls = !self.eat("EXCLUDE NULLS") && self.eat("INCLUDE NULLS");
        self.expect("(")?;
        let value_columns = self.unpivot_columns()?;
        self.expect("FOR")?;
        let name_column = self.ident()?;
        self.expect("IN")?;
        let groups = self.parenthesized_list(|parser| {
            let columns = parser.unpivot_columns()?;
            let has_label = parser.eat("AS") || !parser.at_any(&[",", ")"]);
            Ok(UnpivotGroup { columns, label: has_label.then(|| parser.expr()).transpose()? })
        })?;
        self.expect(")")?;
        let unpivot = Unpivot { input, include_nulls, value_columns, name_column, groups, at };
        Ok(FromKind::Unpivot(Box::new(unpivot)))
    }

    fn unpivot_columns(&mut self) -> Result<Vec<Ident>> {
        if self.at("(") { self.ident_list() } else { Ok(vec![self.ident()?]) }
    }

    fn sample(&mut self, input: FromItem) -> Result<FromKind> {
        self.refuse(&[
            ("BERNOULLI", "TABLESAMPLE BERNOULLI"),
            ("RESERVOIR", "TABLESAMPLE RESERVOIR"),
        ])?;
        self.expect("SYSTEM (")?;
        let percent = self.boxed_expr()?;
        self.expect("PERCENT )")?;
        self.refuse(&[("REPEATABLE", "REPEATABLE")])?;
        Ok(FromKind::Sample { input: Box::new(input), percent })
    }
}
