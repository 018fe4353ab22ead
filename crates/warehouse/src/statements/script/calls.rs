//! CALL and EXECUTE IMMEDIATE, which run other text with other variables.

use std::iter::zip;
use std::mem;

use loadbay_api::{Argument, ArgumentMode, Routine, RoutineRef};
use loadbay_schema::{Error, Reason, Result, Type};
use loadbay_sql::{Constant, Parameter, Ty};
use loadbay_syntax::ast::{
    Aliased, Expr, ExprKind, Ident, Path, Scripting, SetTarget, Statement, StatementKind,
};
use loadbay_syntax::{error_at, parse_script, unsupported};

use super::system::text_of;
use super::{Flow, Jump, Script};
use crate::routines;

const MAX_CALL_DEPTH: usize = 50;

type Variables = Vec<(String, Constant)>;

impl Script<'_, '_> {
    pub(super) fn call(&mut self, path: &Path, args: &[Expr]) -> Flow {
        let procedure = self.procedure(path)?;
        let (inner, outputs) = self.bind_arguments(&procedure, path, args)?;
        if self.is_dry_run() {
            return Err(Jump::EndDryRun);
        }
        if self.callers.len() == MAX_CALL_DEPTH {
            let message = format!("Procedure calls are nested more than {MAX_CALL_DEPTH} deep");
            return Err(Error::new(Reason::ResourcesExceeded, message).into());
        }
        let body = parse_script(&procedure.definition_body)?;

        let RoutineRef { project_id, dataset_id, routine_id } = &procedure.routine_reference;
        let caller = self.place.clone();
        self.callers.push(caller.clone());
        self.place.procedure = Some(format!("{project_id}.{dataset_id}.{routine_id}").into());
        let (flow, inner) = self.apart(inner, Vec::new(), |script| script.statements(&body));
        self.callers.pop();
        self.place = caller;

        if let Ok(()) | Err(Jump::Return) = flow {
            let values = zip(inner, &procedure.arguments).filter(|(_, it)| is_output(it));
            let values = values.map(|((_, value), _)| value).collect();
            return Ok(self.assign_all(&outputs, Some(values))?);
        }
        flow
    }

    fn procedure(&self, path: &Path) -> Result<Routine> {
        if matches!(&path.parts[..], [first, ..] if first.value == "BQ") {
            return Err(unsupported(path.at, format_args!("The system procedure {path}")));
        }
        let (dataset, name) = self.session.qualify("Procedure", &path.names(), None)?;
        let name = RoutineRef::new(dataset, name);
        let found = self.session.routine(&name)?.filter(Routine::is_procedure);
        found.ok_or_else(|| Error::not_found(format_args!("Procedure {name}")))
    }

    /// The procedure's variables, and those of the caller that take its outputs.
    fn bind_arguments(
        &mut self,
        procedure: &Routine,
        path: &Path,
        args: &[Expr],
    ) -> Result<(Variables, Vec<usize>)> {
        let (expected, given) = (procedure.arguments.len(), args.len());
        if expected != given {
            let message = format!("Procedure {path} takes {expected} arguments, but has {given}");
            return Err(error_at(path.at, message));
        }
        let (mut inner, mut outputs) = (Vec::new(), Vec::new());
        for (argument, expr) in zip(&procedure.arguments, args) {
            let ty = argument.data_type.as_ref().map(routines::ty).transpose()?;
            if is_output(argument) {
                outputs.push(self.output(argument, ty.as_ref(), expr)?.clone());
            }
            let mut value = self.evaluate(expr, ty.as_ref())?;
            if argument.mode == Some(ArgumentMode::Out) {
                value = Constant::null(value.ty);
            }
            self.check_size(&argument.name, &value)?;
            inner.push((argument.name.clone(), value));
        }
        Ok((inner, self.find_all(&outputs)?))
    }

    /// The variable that `expr` names, which must have the argument's very type.
    fn output<'e>(
        &self,
        argument: &Argument,
        ty: Option<&Ty>,
        expr: &'e Expr,
    ) -> Result<&'e Ident> {
        let needed = match (&expr.kind, ty) {
            (ExprKind::Name(name), Some(ty)) if !self.type_of(self.find(name)?).is_like(ty) => {
                format!("a variable of type {ty}")
            }
            (ExprKind::Name(name), _) => return Ok(name),
            _ => "a variable".into(),
        };
        Err(error_at(expr.at, format_args!("The output argument {} needs {needed}", argument.name)))
    }

    pub(super) fn execute_immediate(
        &mut self,
        sql: &Expr,
        into: &[Ident],
        using: &[Aliased],
    ) -> Flow {
        let text = text_of(&self.evaluate(sql, Some(&Type::String.into()))?);
        let (targets, parameters) = (self.find_all(into)?, self.parameters(using)?);
        if self.is_dry_run() {
            return Err(Jump::EndDryRun);
        }
        let text =
            text.ok_or_else(|| error_at(sql.at, "EXECUTE IMMEDIATE sql string cannot be NULL"))?;
        // An error's own line and column count within the string.
        let at = self.place.at;
        let in_string = |mut error: Error| {
            if error.reason != Reason::Stopped {
                error.message += &format!(", in EXECUTE IMMEDIATE at {at}");
            }
            error
        };
        let statement = dynamic_statement(&text, !into.is_empty()).map_err(in_string)?;
        let (job, _) = self.apart(Vec::new(), parameters, |script| match &statement.kind {
            StatementKind::Script(scripting) => script.scripting(scripting).map(|()| None),
            _ => Ok(Some(script.job(&statement)?)),
        });
        let job = job.map_err(|jump| match jump {
            Jump::Fail(error) => in_string(error).into(),
            jump => jump,
        })?;
        let Some(job) = job.filter(|_| !into.is_empty()) else { return Ok(()) };

        let (columns, mut rows) = self.rows_of(&job)?;
        let row = rows.next().transpose()?;
        let refusal = if columns != into.len() {
            format!("INTO names {} variables, but the query has {columns} columns", into.len())
        } else if rows.next().is_some() {
            "The query of EXECUTE IMMEDIATE ... INTO returned more than one row".into()
        } else {
            let ty = self.tuple_type(&targets);
            let coerce =
                |row| self.with_value(row, into[0].at, |it, row| it.evaluate(&row, Some(&ty)));
            let values = row.map(coerce).transpose()?.and_then(|row| row.members());
            return Ok(self.assign_all(&targets, values)?);
        };
        Err(error_at(into[0].at, refusal).into())
    }

    fn parameters(&mut self, using: &[Aliased]) -> Result<Vec<Parameter>> {
        let parameters = using.iter().map(|Aliased { expr, alias }| {
            let name = alias.as_ref().map(|alias| alias.value.clone());
            Ok(Parameter { name, value: self.evaluate(expr, None)? })
        });
        let parameters: Vec<_> = parameters.collect::<Result<_>>()?;
        crate::parameters::check_names(&parameters, None).map(|()| parameters)
    }

    /// Runs `body` with no other variables and parameters than these, and returns the variables.
    fn apart<T>(
        &mut self,
        variables: Variables,
        parameters: Vec<Parameter>,
        body: impl FnOnce(&mut Self) -> T,
    ) -> (T, Variables) {
        let variables = mem::replace(&mut self.session.context.variables, variables);
        let parameters = mem::replace(&mut self.session.context.parameters, parameters);
        let value = body(self);
        self.session.context.parameters = parameters;
        (value, mem::replace(&mut self.session.context.variables, variables))
    }
}

fn is_output(argument: &Argument) -> bool {
    argument.mode.unwrap_or_default() != ArgumentMode::In
}

/// The one statement that the string of an EXECUTE IMMEDIATE may hold.
fn dynamic_statement(text: &str, needs_rows: bool) -> Result<Statement> {
    let mut statements = parse_script(text)?;
    if let Some(second) = statements.get(1) {
        return Err(error_at(second.at, "Only one statement can be run dynamically"));
    }
    let statement = statements.remove(0);
    let refusal = match &statement.kind {
        StatementKind::Query(_) => return Ok(statement),
        _ if needs_rows => "INTO needs a query",
        StatementKind::Script(scripting) => match **scripting {
            Scripting::Assert { .. }
            | Scripting::Set { target: SetTarget::SystemVariable(_), .. } => return Ok(statement),
            _ => "A procedural statement cannot be run dynamically",
        },
        _ => return Ok(statement),
    };
    Err(error_at(statement.at, refusal))
}
