//! CREATE and DROP, of functions and procedures.

use loadbay_api::{Argument, ArgumentMode, Routine, RoutineRef, SqlType};
use loadbay_schema::{Error, Result, names};
use loadbay_sql::{FUNCTIONS, QueryContext};
use loadbay_syntax::ast::{
    CreateFunction, CreateProcedure, DropObject, IfExists, Location, ObjectKind, ParameterMode,
    Path, RoutineParameter, TypeName,
};
use loadbay_syntax::{error_at, split_location};

use super::{Operation, settings, skip};
use crate::statements::Step;
use crate::{options, routines};

pub(super) fn create_function(step: &mut Step, statement: &CreateFunction) -> Result<()> {
    let name = &statement.name;
    let routine_reference = match &name.parts[..] {
        _ if !statement.temporary => target(step, name)?,
        [only] if FUNCTIONS.iter().any(|builtin| only.is(builtin.name)) => {
            let message = format!("The function name {name} conflicts with a built-in function");
            return Err(error_at(name.at, message));
        }
        [only] => RoutineRef { routine_id: only.value.clone(), ..RoutineRef::default() },
        _ => return Err(error_at(name.at, "Temporary functions may not be qualified")),
    };
    let routine = Routine {
        routine_reference,
        routine_type: Routine::FUNCTION.into(),
        arguments: arguments(&statement.parameters, false)?,
        return_type: statement.returns.as_ref().map(sql_type).transpose()?,
        definition_body: statement.body.text.as_str().into(),
        ..Routine::default()
    };
    let routine =
        settings::apply(step, routine, &statement.options, &[("", &[options::DESCRIPTION])])?;
    if !statement.temporary {
        step.enter(&routine.routine_reference.dataset())?;
    }
    let function = routines::function(&routine)?;
    // A body sees no variable or parameter of the job that defines it.
    let context = QueryContext::default();
    step.bind(|engine, _, catalog| engine.check_function(&function, &context, catalog)).map_err(
        |error| match split_location(&error.message) {
            Some((message, Location { line: 1, column: 1 })) => {
                error_at(statement.body.expr.at, message)
            }
            _ => error,
        },
    )?;
    if !statement.temporary {
        return create(step, routine, statement.if_exists);
    }
    let key = names::fold(&name.last().value);
    let exists = step.session.functions.contains_key(&key);
    let operation =
        Operation::of_create(exists, statement.if_exists, format_args!("Function {name}"))?;
    if operation != Operation::Skip {
        step.session.functions.insert(key, routine);
    }
    operation.record(&mut step.run.job);
    Ok(())
}

pub(super) fn create_procedure(step: &mut Step, statement: &CreateProcedure) -> Result<()> {
    let routine = Routine {
        routine_reference: target(step, &statement.name)?,
        routine_type: Routine::PROCEDURE.into(),
        arguments: arguments(&statement.parameters, true)?,
        definition_body: statement.body.text.as_str().into(),
        ..Routine::default()
    };
    let routine = settings::apply(step, routine, &statement.options, &[("", options::PROCEDURE)])?;
    step.enter(&routine.routine_reference.dataset())?;
    create(step, routine, statement.if_exists)
}

fn create(step: &mut Step, routine: Routine, if_exists: IfExists) -> Result<()> {
    let name = &routine.routine_reference;
    step.commit(|commit, job| {
        let old = routines::find(commit, name)?;
        let operation =
            Operation::of_create(old.is_some(), if_exists, format_args!("Routine {name}"))?;
        operation.record(job);
        if operation == Operation::Skip {
            return Ok(());
        }
        old.map(|old| check_kind(&old, routine.is_procedure())).transpose()?;
        routines::put(commit, &routine)
    })
}

pub(super) fn drop(step: &mut Step, statement: &DropObject) -> Result<()> {
    let is_procedure = statement.kind == ObjectKind::Procedure;
    if let ([only], false) = (&statement.name.parts[..], is_procedure)
        && step.session.functions.remove(&names::fold(&only.value)).is_some()
    {
        Operation::Drop.record(&mut step.run.job);
        return Ok(());
    }
    let name = target(step, &statement.name)?;
    if statement.if_exists && step.run.work.read(|it| routines::find(it, &name))?.is_none() {
        return skip(step);
    }
    step.enter(&name.dataset())?;
    step.commit(|commit, job| {
        check_kind(&routines::get(commit, &name)?, is_procedure)?;
        Operation::Drop.record(job);
        routines::delete(commit, &name)
    })
}

fn target(step: &mut Step, path: &Path) -> Result<RoutineRef> {
    let name = step.routine_name(path)?;
    step.statistics().ddl_target_routine = Some(name.clone());
    step.admit_change(&name.dataset()).map(|()| name)
}

fn check_kind(routine: &Routine, is_procedure: bool) -> Result<()> {
    if routine.is_procedure() == is_procedure {
        return Ok(());
    }
    let (name, kind) = (&routine.routine_reference, routines::keyword(routine));
    Err(Error::invalid(format!("{name} is not allowed for this operation because it is a {kind}.")))
}

fn arguments(parameters: &[RoutineParameter], of_procedure: bool) -> Result<Vec<Argument>> {
    let mut seen = std::collections::HashSet::new();
    let arguments = parameters.iter().map(|RoutineParameter { name, ty, mode }| {
        if !seen.insert(names::fold(&name.value)) {
            return Err(error_at(name.at, format_args!("Duplicate argument name {}", name.value)));
        }
        Ok(Argument {
            name: name.value.clone(),
            argument_kind: ty.is_none().then(|| Argument::ANY_TYPE.into()),
            mode: of_procedure.then_some(match mode {
                ParameterMode::In => ArgumentMode::In,
                ParameterMode::Out => ArgumentMode::Out,
                ParameterMode::InOut => ArgumentMode::InOut,
            }),
            data_type: ty.as_ref().map(sql_type).transpose()?,
        })
    });
    arguments.collect()
}

fn sql_type(written: &TypeName) -> Result<SqlType> {
    loadbay_sql::plain_type(written).map(|ty| routines::describe_type(&ty))
}
