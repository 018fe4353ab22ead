//! Queries, apart from what follows FROM.

use loadbay_schema::Result;

use super::Parser;
use crate::ast::{
    Aliased, ByName, ByNameMode, Expr, ExprKind, GroupBy, GroupItem, Ident, OrderItem, Query,
    QueryBody, Select, SelectAs, SelectItem, SetOperation, SetOperator, Star, With,
};
use crate::error::syntax_error;

const SET_OPERATORS: [(&str, SetOperator); 3] = [
    ("UNION", SetOperator::Union),
    ("INTERSECT", SetOperator::Intersect),
    ("EXCEPT", SetOperator::Except),
];

const SET_MODES: [(&str, ByNameMode); 6] = [
    ("INNER", ByNameMode::Inner),
    ("LEFT OUTER", ByNameMode::Left),
    ("LEFT", ByNameMode::Left),
    ("FULL OUTER", ByNameMode::Full),
    ("FULL", ByNameMode::Full),
    ("OUTER", ByNameMode::Full),
];

impl Parser {
    /// Tells `((SELECT 1) LIMIT 1)` from `((SELECT 1) + 1)` for all parentheses in one pass from
    /// the end, where trying both readings would take exponential time.
    pub(super) fn find_parenthesized_queries(&self) -> Vec<bool> {
        let mut opens_query = vec![false; self.tokens.len()];
        let mut closers = Vec::new();
        // Where the parenthesis seen last is closed.
        let mut inner_closer = None;
        for index in (0..self.tokens.len()).rev() {
            match self.text(index) {
                ")" => closers.push(index),
                "(" => {
                    let stays_query = |closer: usize| {
                        [")", "ORDER", "LIMIT", "|>"].iter().any(|it| self.sees(closer + 1, it))
                            || self.sees_set_operator(closer + 1)
                    };
                    opens_query[index] = self.sees_query_keyword(index + 1)
                        || (opens_query[index + 1] && inner_closer.is_none_or(stays_query));
                    inner_closer = closers.pop();
                }
                _ => {}
            }
        }
        opens_query
    }

    pub(super) fn sees_query_keyword(&self, ahead: usize) -> bool {
        ["SELECT", "FROM", "WITH"].iter().any(|word| self.sees(ahead, word))
            && !self.sees(ahead, "WITH (")
    }

    fn sees_set_operator(&self, ahead: usize) -> bool {
        let mode = SET_MODES.iter().find(|(phrase, _)| self.sees(ahead, phrase));
        let ahead = ahead + mode.map_or(0, |(phrase, _)| phrase.split(' ').count());
        SET_OPERATORS.iter().any(|(word, _)| self.sees(ahead, word))
    }

    pub(super) fn at_subquery(&self) -> bool {
        self.opens_query[self.position]
    }

    pub(super) fn subquery(&mut self) -> Result<Box<Query>> {
        self.parenthesized(Self::query).map(Box::new)
    }

    pub(crate) fn query(&mut self) -> Result<Query> {
        self.nested(|parser| {
            let at = parser.here();
            let with = parser.after("WITH", Self::with)?;
            let body = parser.query_body()?;
            let order_by = parser.order_by()?;
            parser.refuse(&[("LIMIT ALL", "LIMIT ALL")])?;
            let limit = parser.after("LIMIT", Self::expr)?;
            let offset = if limit.is_some() { parser.after("OFFSET", Self::expr)? } else { None };
            let is_bare = with.is_none() && order_by.is_empty() && limit.is_none();
            Ok(match body {
                QueryBody::Nested(inner) if is_bare => *inner,
                body => Query { with, body, order_by, limit, offset, at },
            })
        })
    }

    fn with(&mut self) -> Result<With> {
        let recursive = self.eat("RECURSIVE");
        let tables =
            self.list(|parser| parser.named(|parser| parser.parenthesized(Self::query)))?;
        Ok(With { recursive, tables })
    }

    /// `name AS rule`.
    fn named<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<(Ident, T)> {
        let name = self.ident()?;
        self.expect("AS")?;
        Ok((name, rule(self)?))
    }

    fn query_body(&mut self) -> Result<QueryBody> {
        let first = self.set_input()?;
        let Some(mut operation) = self.set_operator()? else { return Ok(first) };
        operation.inputs = vec![first, self.set_input()?];
        while let Some(next) = self.set_operator()? {
            if !is_same_operator(&operation, &next) {
                let message = "Different set operations cannot be used in the same query without \
                               using parentheses for grouping";
                return Err(syntax_error(next.at, message));
            }
            operation.inputs.push(self.set_input()?);
        }
        Ok(QueryBody::Set(operation))
    }

    fn set_input(&mut self) -> Result<QueryBody> {
        self.refuse(&[("FROM", "FROM before SELECT")])?;
        match self.at("(") {
            true => self.subquery().map(QueryBody::Nested),
            false => self.select().map(QueryBody::Select),
        }
    }

    /// An operation that has no inputs yet.
    fn set_operator(&mut self) -> Result<Option<SetOperation>> {
        let at = self.here();
        let mode = if self.sees_set_operator(0) { self.choose(&SET_MODES) } else { None };
        let Some(op) = self.choose(&SET_OPERATORS) else { return Ok(None) };
        let Some(distinct) = self.choose(&[("ALL", false), ("DISTINCT", true)]) else {
            return Err(self.expected("keyword ALL or keyword DISTINCT"));
        };
        let (default_mode, before_list) = if self.eat("BY NAME") {
            (ByNameMode::Strict, "ON")
        } else if self.eat("CORRESPONDING") {
            (ByNameMode::Inner, "BY")
        } else if mode.is_some() {
            return Err(self.expected("BY NAME or CORRESPONDING"));
        } else if self.eat("STRICT CORRESPONDING") {
            (ByNameMode::Strict, "BY")
        } else {
            return Ok(Some(SetOperation { op, distinct, by_name: None, inputs: Vec::new(), at }));
        };
        let columns = self.after(before_list, Self::ident_list)?.unwrap_or_default();
        let by_name = Some(ByName { mode: mode.unwrap_or(default_mode), columns });
        Ok(Some(SetOperation { op, distinct, by_name, inputs: Vec::new(), at }))
    }

    fn select(&mut self) -> Result<Box<Select>> {
        let at = self.here();
        self.expect("SELECT")?;
        self.refuse(&[
            ("WITH AGGREGATION_THRESHOLD", "WITH AGGREGATION_THRESHOLD"),
            ("WITH ANONYMIZATION", "WITH ANONYMIZATION"),
            ("WITH DIFFERENTIAL_PRIVACY", "WITH DIFFERENTIAL_PRIVACY"),
        ])?;
        let mut select = Box::new(Select {
            distinct: !self.eat("ALL") && self.eat("DISTINCT"),
            select_as: self
                .choose(&[("AS STRUCT", SelectAs::Struct), ("AS VALUE", SelectAs::Value)]),
            items: self.select_items()?,
            from: self.after("FROM", Self::joins)?,
            filter: self.after("WHERE", Self::expr)?,
            group_by: self.after("GROUP", Self::group_by)?,
            having: self.after("HAVING", Self::expr)?,
            qualify: self.after("QUALIFY", Self::expr)?,
            windows: self.list_after("WINDOW", |parser| parser.named(Self::window))?,
            at,
        });
        // The documentation has QUALIFY on either side of WINDOW.
        if select.qualify.is_none() {
            select.qualify = self.after("QUALIFY", Self::expr)?;
        }
        Ok(select)
    }

    fn select_items(&mut self) -> Result<Vec<SelectItem>> {
        let mut items = vec![self.select_item()?];
        while self.eat(",") {
            let followers = ["FROM", "WHERE", "GROUP", "ORDER", "LIMIT", ")", ";"];
            if self.at_end() || self.at_any(&followers) || self.sees_set_operator(0) {
                break;
            }
            items.push(self.select_item()?);
        }
        Ok(items)
    }

    fn select_item(&mut self) -> Result<SelectItem> {
        let mut star = Star { at: self.here(), ..Star::default() };
        if !self.eat("*") {
            let expr = self.expr()?;
            if !self.eat(". *") {
                return Ok(SelectItem::Expr(Aliased { expr, alias: self.alias()? }));
            }
            star.of = Some(expr);
        }
        if self.sees(1, "(") && self.eat("EXCEPT") {
            star.except = self.ident_list()?;
        }
        if self.eat("REPLACE") {
            star.replace = self.parenthesized_list(|parser| {
                let value = parser.expr()?;
                parser.expect("AS")?;
                Ok((value, parser.ident()?))
            })?;
        }
        Ok(SelectItem::Star(star))
    }

    fn group_by(&mut self) -> Result<GroupBy> {
        self.expect("BY")?;
        let at = self.here();
        if self.eat("ALL") {
            return Ok(GroupBy::All(at));
        }
        let items = self.list(|parser| {
            let at = parser.here();
            if !parser.eat("GROUPING SETS") {
                return parser.group_item();
            }
            Ok(GroupItem::GroupingSets(parser.parenthesized_list(Self::grouping_set)?, at))
        })?;
        Ok(GroupBy::Items(items))
    }

    fn group_item(&mut self) -> Result<GroupItem> {
        let at = self.here();
        let element = |parser: &mut Self| {
            Ok(match parser.expr()? {
                Expr { kind: ExprKind::Tuple(members), .. } => members,
                single => vec![single],
            })
        };
        Ok(if self.eat("( )") {
            GroupItem::Set(Vec::new(), at)
        } else if self.eat("ROLLUP") {
            GroupItem::Rollup(self.parenthesized_list(element)?, at)
        } else if self.eat("CUBE") {
            GroupItem::Cube(self.parenthesized_list(element)?, at)
        } else {
            GroupItem::Expr(self.expr()?)
        })
    }

    fn grouping_set(&mut self) -> Result<GroupItem> {
        Ok(match self.group_item()? {
            GroupItem::Expr(Expr { kind: ExprKind::Tuple(members), at }) => {
                GroupItem::Set(members, at)
            }
            other => other,
        })
    }

    pub(super) fn order_by(&mut self) -> Result<Vec<OrderItem>> {
        if !self.eat("ORDER") {
            return Ok(Vec::new());
        }
        self.expect("BY")?;
        self.list(|parser| {
            Ok(OrderItem {
                expr: parser.expr()?,
                descending: !parser.eat("ASC") && parser.eat("DESC"),
                nulls_first: parser.choose(&[("NULLS FIRST", true), ("NULLS LAST", false)]),
            })
        })
    }
}

fn is_same_operator(a: &SetOperation, b: &SetOperation) -> bool {
    let matching = |operation: &SetOperation| {
        let ByName { mode, columns } = operation.by_name.as_ref()?;
        Some((*mode, columns.iter().map(|name| name.value.to_lowercase()).collect::<Vec<_>>()))
    };
    (a.op, a.distinct) == (b.op, b.distinct) && matching(a) == matching(b)
}
