//! Statements, and the procedural language around them.

use loadbay_schema::Result;

use super::Parser;
use crate::ast::{
    Definition, Ident, LoopKind, Scripting, SetTarget, Statement, StatementKind, TransactionControl,
};
use crate::error::error_at;

const LIST_ENDS: [&str; 6] = ["END", "ELSE", "ELSEIF", "WHEN", "UNTIL", "EXCEPTION"];

/// A construct around the current statement.
pub(super) enum Enclosure {
    Block(Option<Ident>),
    Loop(Option<Ident>),
    Handler,
}

impl Enclosure {
    fn is_labelled(&self, wanted: &Ident) -> bool {
        matches!(self, Self::Block(Some(label)) | Self::Loop(Some(label)) if label.is(&wanted.value))
    }
}

impl Parser {
    pub(crate) fn script(&mut self) -> Result<Vec<Statement>> {
        let mut statements = Vec::new();
        while statements.is_empty() || (self.eat(";") && !self.at_end()) {
            self.push_statement(&mut statements, true)?;
        }
        Ok(statements)
    }

    /// Statements inside a construct, each with its semicolon.
    fn statements(&mut self, may_declare: bool) -> Result<Vec<Statement>> {
        let mut statements = Vec::new();
        while !self.at_any(&LIST_ENDS) {
            self.push_statement(&mut statements, may_declare)?;
            self.expect(";")?;
        }
        Ok(statements)
    }

    fn branch_body(&mut self) -> Result<Vec<Statement>> {
        self.statements(false)
    }

    fn statements_in(&mut self, enclosure: Enclosure) -> Result<Vec<Statement>> {
        let may_declare = matches!(enclosure, Enclosure::Block(_));
        self.enclosing.push(enclosure);
        let statements = self.statements(may_declare)?;
        self.enclosing.pop();
        Ok(statements)
    }

    fn push_statement(&mut self, list: &mut Vec<Statement>, may_declare: bool) -> Result<()> {
        let declares = |statement: &Statement| matches!(&statement.kind, StatementKind::Script(it) if matches!(**it, Scripting::Declare { .. }));
        let statement = self.statement(Self::statement_kind)?;
        if declares(&statement) && !(may_declare && list.last().is_none_or(declares)) {
            let message =
                "Variable declarations are allowed only at the start of a block or script";
            return Err(error_at(statement.at, message));
        }
        list.push(statement);
        Ok(())
    }

    fn statement(&mut self, rule: fn(&mut Self) -> Result<StatementKind>) -> Result<Statement> {
        let at = self.here();
        let (kind, text) = self.nested(|parser| parser.with_source(rule))?;
        Ok(Statement { kind, text, at, end: self.previous().end })
    }

    pub(super) fn block_statement(&mut self) -> Result<Statement> {
        self.statement(|parser| Ok(StatementKind::Script(parser.block(None)?.into())))
    }

    fn statement_kind(&mut self) -> Result<StatementKind> {
        if self.sees(1, ":") {
            return Ok(StatementKind::Script(self.labelled()?.into()));
        }
        self.refuse_other_statements()?;
        Ok(if self.at("(") || self.sees_query_keyword(0) {
            StatementKind::Query(self.query()?.into())
        } else if let Some(dml) = self.dml()? {
            StatementKind::Dml(dml.into())
        } else if self.eat("CREATE") {
            StatementKind::Definition(self.create()?.into())
        } else if self.eat("ALTER") {
            StatementKind::Definition(Definition::Alter(self.alter()?).into())
        } else if self.eat("DROP") {
            StatementKind::Definition(Definition::Drop(self.drop_object()?).into())
        } else if self.eat("LOAD DATA") {
            StatementKind::LoadData(self.load_data()?.into())
        } else if self.eat("EXPORT DATA") {
            StatementKind::ExportData(self.export_data()?.into())
        } else if let Some(control) = self.transaction_control() {
            StatementKind::Transaction(control)
        } else {
            StatementKind::Script(self.scripting()?.into())
        })
    }

    fn transaction_control(&mut self) -> Option<TransactionControl> {
        let is_alone = self.sees(1, ";") || self.sees(1, "TRANSACTION");
        if self.at("BEGIN") && !is_alone {
            return None;
        }
        let control = self.choose(&[
            ("BEGIN", TransactionControl::Begin),
            ("COMMIT", TransactionControl::Commit),
            ("ROLLBACK", TransactionControl::Rollback),
        ])?;
        self.eat("TRANSACTION");
        Some(control)
    }

    fn scripting(&mut self) -> Result<Scripting> {
        if self.eat("DECLARE") {
            self.declare()
        } else if self.eat("SET") {
            self.set()
        } else if self.eat("IF") {
            let branches = self.branches("ELSEIF", Self::branch_body)?;
            Ok(Scripting::Branch { operand: None, branches, otherwise: self.otherwise("END IF")? })
        } else if self.eat("CASE") {
            let operand = (!self.at("WHEN")).then(|| self.expr()).transpose()?;
            let branches = self.when_branches(Self::branch_body)?;
            Ok(Scripting::Branch { operand, branches, otherwise: self.otherwise("END CASE")? })
        } else if self.at_any(&["BREAK", "LEAVE"]) {
            self.jump(true).map(Scripting::Break)
        } else if self.at_any(&["CONTINUE", "ITERATE"]) {
            self.jump(false).map(Scripting::Continue)
        } else if self.at("RAISE") {
            self.raise()
        } else if self.eat("RETURN") {
            Ok(Scripting::Return)
        } else if self.eat("CALL") {
            let procedure = self.path()?;
            self.expect("(")?;
            Ok(Scripting::Call { procedure, args: self.list_until(")", Self::expr)? })
        } else if self.eat("ASSERT") {
            let (condition, text) = self.with_source(Self::expr)?;
            Ok(Scripting::Assert { condition, text, description: self.after("AS", Self::string)? })
        } else if self.eat("EXECUTE IMMEDIATE") {
            Ok(Scripting::ExecuteImmediate {
                sql: self.expr()?,
                into: self.list_after("INTO", Self::ident)?,
                using: self.list_after("USING", Self::explicitly_aliased)?,
            })
        } else {
            self.block_or_loop(None)
        }
    }

    fn declare(&mut self) -> Result<Scripting> {
        let names = self.list(Self::ident)?;
        let ty = (!self.at("DEFAULT")).then(|| self.type_name()).transpose()?;
        Ok(Scripting::Declare { names, ty, default: self.after("DEFAULT", Self::expr)? })
    }

    fn set(&mut self) -> Result<Scripting> {
        let at = self.here();
        let target = if self.eat("@@") {
            SetTarget::SystemVariable(Ident::new(self.system_variable()?, at))
        } else if self.at("(") {
            SetTarget::Variables(self.ident_list()?)
        } else {
            SetTarget::Variable(self.ident()?)
        };
        self.expect("=")?;
        Ok(Scripting::Set { target, value: self.expr()? })
    }

    fn otherwise(&mut self, end: &str) -> Result<Vec<Statement>> {
        let statements = self.after("ELSE", Self::branch_body)?.unwrap_or_default();
        self.expect(end)?;
        Ok(statements)
    }

    /// BREAK or CONTINUE, and its label. Only BREAK may name a block.
    fn jump(&mut self, leaves: bool) -> Result<Option<Ident>> {
        let word = self.word()?;
        let keyword = word.value.to_ascii_uppercase();
        let label = self.optional_ident()?;
        let target = self.enclosing.iter().rfind(|enclosure| match &label {
            Some(label) => enclosure.is_labelled(label),
            None => matches!(enclosure, Enclosure::Loop(_)),
        });
        let message = match (target, &label) {
            (Some(Enclosure::Loop(_)), _) => return Ok(label),
            (Some(_), _) if leaves => return Ok(label),
            (None, Some(label)) => format!("Invalid label: {}", label.value),
            _ => format!("{keyword} is only allowed inside of a loop body"),
        };
        Err(error_at(word.at, message))
    }

    fn raise(&mut self) -> Result<Scripting> {
        let at = self.here();
        self.advance();
        if self.eat("USING") {
            self.expect("MESSAGE =")?;
            return Ok(Scripting::Raise(Some(self.expr()?)));
        }
        if !self.enclosing.iter().any(|enclosure| matches!(enclosure, Enclosure::Handler)) {
            let message = "Cannot re-raise an existing exception outside of an exception handler";
            return Err(error_at(at, message));
        }
        Ok(Scripting::Raise(None))
    }

    fn labelled(&mut self) -> Result<Scripting> {
        let label = self.ident()?;
        self.expect(":")?;
        if self.enclosing.iter().any(|enclosure| enclosure.is_labelled(&label)) {
            return Err(error_at(label.at, format_args!("Label {} already exists", label.value)));
        }
        let statement = self.block_or_loop(Some(label.clone()))?;
        match self.optional_ident()? {
            Some(end) if !end.is(&label.value) => {
                let (expected, got) = (label.value, end.value);
                let message = format_args!("Mismatched end label; expected {expected}, got {got}");
                Err(error_at(end.at, message))
            }
            _ => Ok(statement),
        }
    }

    fn block(&mut self, label: Option<Ident>) -> Result<Scripting> {
        self.expect("BEGIN")?;
        let body = self.statements_in(Enclosure::Block(label.clone()))?;
        let handler = self.after("EXCEPTION", |parser| {
            parser.expect("WHEN ERROR THEN")?;
            parser.enclosing.push(Enclosure::Block(label.clone()));
            let handler = parser.statements_in(Enclosure::Handler);
            parser.enclosing.pop();
            handler
        })?;
        self.expect("END")?;
        Ok(Scripting::Block { label, body, handler })
    }

    fn block_or_loop(&mut self, label: Option<Ident>) -> Result<Scripting> {
        if self.at("BEGIN") {
            return self.block(label);
        }
        let enclosure = Enclosure::Loop(label.clone());
        let (kind, body, end) = if self.eat("LOOP") {
            (LoopKind::Forever, self.statements_in(enclosure)?, "END LOOP")
        } else if self.eat("WHILE") {
            let condition = self.expr()?;
            self.expect("DO")?;
            (LoopKind::While(condition), self.statements_in(enclosure)?, "END WHILE")
        } else if self.eat("REPEAT") {
            let body = self.statements_in(enclosure)?;
            self.expect("UNTIL")?;
            (LoopKind::Until(self.expr()?), body, "END REPEAT")
        } else if self.eat("FOR") {
            let variable = self.ident()?;
            self.expect("IN")?;
            let rows = self.subquery()?;
            self.expect("DO")?;
            (LoopKind::For { variable, rows }, self.statements_in(enclosure)?, "END FOR")
        } else {
            return Err(self.expected(if label.is_some() {
                "a block or a loop"
            } else {
                "a statement"
            }));
        };
        self.expect(end)?;
        Ok(Scripting::Loop { label, kind, body })
    }
}
