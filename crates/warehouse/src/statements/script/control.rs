//! Blocks, branches and loops.

use loadbay_api::{EvaluationKind, QueryStatistics};
use loadbay_schema::text::Value;
use loadbay_schema::{Error, Result, Type};
use loadbay_syntax::ast::{BinaryOp, Expr, ExprKind, Ident, LoopKind, Query, Statement};

use super::{Flow, Jump, Script};
use crate::statements::{Step, select};

impl Script<'_, '_> {
    pub(super) fn block(
        &mut self,
        label: Option<&Ident>,
        body: &[Statement],
        handler: Option<&[Statement]>,
    ) -> Flow {
        let flow = match (self.statements(body), handler) {
            (Err(Jump::Raise(exception)), Some(handler)) if !self.is_dry_run() => {
                self.handle(exception, handler)
            }
            (flow, _) => flow,
        };
        match flow {
            Err(Jump::Break(Some(name))) if label.is_some_and(|label| label.is(&name)) => Ok(()),
            flow => flow,
        }
    }

    pub(super) fn branch(
        &mut self,
        operand: Option<&Expr>,
        branches: &[(Expr, Vec<Statement>)],
        otherwise: &[Statement],
    ) -> Flow {
        let operand = operand.map(|expr| self.evaluate(expr, None)).transpose()?;
        for (test, body) in branches {
            let is_taken = match &operand {
                Some(operand) => self.with_value(operand.clone(), test.at, |script, left| {
                    let (left, right) = (left.into(), test.clone().into());
                    let kind = ExprKind::Binary { op: BinaryOp::Eq, left, right };
                    script.holds(&Expr { kind, at: test.at })
                })?,
                None => self.holds(test)?,
            };
            if is_taken {
                return self.statements(body);
            }
        }
        self.statements(otherwise)
    }

    pub(super) fn repeat(
        &mut self,
        label: Option<&Ident>,
        kind: &LoopKind,
        body: &[Statement],
    ) -> Flow {
        match kind {
            LoopKind::Forever => while self.pass(label, body)? {},
            LoopKind::While(test) => while self.holds(test)? && self.pass(label, body)? {},
            LoopKind::Until(test) => while self.pass(label, body)? && !self.holds(test)? {},
            LoopKind::For { variable, rows } => return self.for_each(label, variable, rows, body),
        }
        Ok(())
    }

    fn for_each(
        &mut self,
        label: Option<&Ident>,
        variable: &Ident,
        query: &Query,
        body: &[Statement],
    ) -> Flow {
        self.check_undeclared(variable)?;
        let (kind, text) = (EvaluationKind::Expression, self.place.text.clone());
        let run = |step: &mut Step| select::execute(step, query);
        let ((), job) = self.child(kind, QueryStatistics::SELECT, text.as_str(), run)?;
        for row in self.rows_of(&job)?.1 {
            self.session.context.variables.push((variable.value.clone(), row?));
            let goes_on = self.pass(label, body);
            self.session.context.variables.pop();
            if !goes_on? {
                break;
            }
        }
        Ok(())
    }

    /// Runs a loop's body once, and tells whether the loop goes on.
    fn pass(&mut self, label: Option<&Ident>, body: &[Statement]) -> Flow<bool> {
        let is_ours = |name: &Option<String>| {
            name.as_ref().is_none_or(|name| label.is_some_and(|label| label.is(name)))
        };
        match self.statements(body) {
            Err(Jump::Break(name)) if is_ours(&name) => Ok(false),
            Err(Jump::Continue(name)) if is_ours(&name) => Ok(true),
            flow => flow.map(|()| true),
        }
    }

    pub(super) fn assert(
        &mut self,
        condition: &Expr,
        written: &str,
        description: Option<&str>,
    ) -> Result<()> {
        if self.holds(condition)? || self.is_dry_run() {
            return Ok(());
        }
        let unnamed = || format!("Assertion failed: {written}");
        Err(Error::invalid_query(description.map_or_else(unnamed, Into::into)))
    }

    /// NULL does not hold.
    fn holds(&mut self, condition: &Expr) -> Result<bool> {
        let value = self.evaluate(condition, Some(&Type::Bool.into()))?;
        Ok(matches!(value.as_value(), Some(Value::Bool(true))))
    }
}
