//! Function calls and their windows.

use loadbay_schema::Result;

use super::Parser;
use super::names::split_at_dots;
use crate::ast::{
    Call, Expr, ExprKind, Frame, FrameBound, FrameUnit, HavingExtreme, Ident, NullHandling, Window,
};
use crate::error::{syntax_error, unsupported};

const RESERVED_FUNCTIONS: [&str; 6] =
    ["COLLATE (", "GROUPING (", "IF (", "LEFT (", "RANGE (", "RIGHT ("];

impl Parser {
    pub(super) fn at_call(&self) -> bool {
        if !self.sees_ident(0) {
            return self.at_any(&RESERVED_FUNCTIONS);
        }
        let mut ahead = 1;
        while self.sees(ahead, ".") && self.sees_word(ahead + 1) {
            ahead += 2;
        }
        self.sees(ahead, "(")
    }

    pub(super) fn call(&mut self) -> Result<ExprKind> {
        let name = self.function_name()?;
        self.call_of(name, Vec::new())
    }

    /// `f(...)` or `(dataset.f)(...)`, after `first` and a dot.
    pub(super) fn chained_call(&mut self, first: Expr) -> Result<ExprKind> {
        let name = match self.at("(") {
            true => self.parenthesized(Self::function_name)?,
            false => vec![self.word()?],
        };
        self.call_of(name, vec![first])
    }

    fn function_name(&mut self) -> Result<Vec<Ident>> {
        let first = self.word()?;
        self.dotted(first)
    }

    fn call_of(&mut self, mut name: Vec<Ident>, args: Vec<Expr>) -> Result<ExprKind> {
        let safe = name.len() > 1 && name[0].is("SAFE");
        if safe {
            name.remove(0);
        }
        let mut call = Box::new(Call { safe, ..Call::plain(split_at_dots(name), args) });
        self.expect("(")?;
        call.distinct = self.eat("DISTINCT");
        call.star = call.args.is_empty() && self.eat("*");
        let has_none = ["IGNORE", "RESPECT", "HAVING", "ORDER", "LIMIT", ")"];
        if !call.star && !self.at_any(&has_none) {
            self.list(|parser| parser.argument(&mut call))?;
        }
        self.modifiers(&mut call)?;
        self.expect(")")?;
        call.over = self.after("OVER", Self::window)?;
        Ok(ExprKind::Call(call))
    }

    fn argument(&mut self, call: &mut Call) -> Result<()> {
        if self.at_any(&["TABLE", "MODEL"]) && self.sees_ident(1) {
            let what = format_args!("A {} argument", self.text(0).to_ascii_uppercase());
            return Err(unsupported(self.here(), what));
        }
        if self.sees(1, "=>") {
            let name = self.word()?;
            self.advance();
            call.named_args.push((name, self.expr()?));
        } else if call.named_args.is_empty() {
            call.args.push(self.expr()?);
        } else {
            let message = "Positional arguments cannot follow named arguments";
            return Err(syntax_error(self.here(), message));
        }
        Ok(())
    }

    fn modifiers(&mut self, call: &mut Call) -> Result<()> {
        call.nulls = self.choose(&[
            ("IGNORE NULLS", NullHandling::Ignore),
            ("RESPECT NULLS", NullHandling::Respect),
        ]);
        if let Some(max) = self.choose(&[("HAVING MAX", true), ("HAVING MIN", false)]) {
            call.having = Some(HavingExtreme { max, expr: self.expr()? });
        }
        self.refuse(&[
            ("WHERE", "WHERE in a call"),
            ("GROUP BY", "GROUP BY in a call"),
            ("CLAMPED BETWEEN", "CLAMPED BETWEEN"),
        ])?;
        call.order_by = self.order_by()?;
        call.limit = self.after("LIMIT", Self::expr)?;
        Ok(())
    }

    /// A window's name, or its specification in parentheses.
    pub(super) fn window(&mut self) -> Result<Window> {
        let at = self.here();
        if !self.at("(") {
            let base = Some(self.ident()?);
            return Ok(Window { base, partition_by: vec![], order_by: vec![], frame: None, at });
        }
        self.parenthesized(|parser| {
            Ok(Window {
                base: parser.optional_ident()?,
                partition_by: parser.list_after("PARTITION BY", Self::expr)?,
                order_by: parser.order_by()?,
                frame: parser.frame()?,
                at,
            })
        })
    }

    fn frame(&mut self) -> Result<Option<Frame>> {
        self.refuse(&[("GROUPS", "A GROUPS frame")])?;
        let at = self.here();
        let Some(unit) = self.choose(&[("ROWS", FrameUnit::Rows), ("RANGE", FrameUnit::Range)])
        else {
            return Ok(None);
        };
        let between = self.eat("BETWEEN");
        let (start, mut end) = (self.frame_bound()?, FrameBound::CurrentRow);
        if between {
            self.expect("AND")?;
            end = self.frame_bound()?;
        }
        Ok(Some(Frame { unit, start, end, at }))
    }

    fn frame_bound(&mut self) -> Result<FrameBound> {
        if self.eat("CURRENT ROW") {
            return Ok(FrameBound::CurrentRow);
        }
        let distance = (!self.eat("UNBOUNDED")).then(|| self.expr()).transpose()?;
        if self.eat("PRECEDING") {
            Ok(distance.map_or(FrameBound::UnboundedPreceding, FrameBound::Preceding))
        } else if self.eat("FOLLOWING") {
            Ok(distance.map_or(FrameBound::UnboundedFollowing, FrameBound::Following))
        } else {
            Err(self.expected("keyword PRECEDING or keyword FOLLOWING"))
        }
    }
}
