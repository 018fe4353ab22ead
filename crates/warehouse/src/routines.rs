//! SQL functions and procedures, which the store keeps as JSON.

use loadbay_api::{Argument, ArgumentMode, Routine, RoutineRef, SqlField, SqlStruct, SqlType};
use loadbay_schema::{Error, Result};
use loadbay_sql::{SqlFunction, Ty};
use loadbay_store::{Catalog, Commit, Dataset};

use crate::{Warehouse, checks, query, records, results, sql_text, statements};

const MAX_NAME_CHARS: usize = 256;

impl Warehouse {
    pub fn insert_routine(&self, routine: &Routine) -> Result<Routine> {
        let (routine, name) = (self.checked(routine)?, &routine.routine_reference);
        self.store.write(|commit| match find(commit, name)? {
            Some(_) => Err(Error::duplicate(format_args!("Routine {name}"))),
            None => put(commit, &routine).and_then(|()| get(commit, name)),
        })
    }

    /// Replaces a routine, unless `admit` refuses the old one.
    pub fn update_routine(
        &self,
        routine: &Routine,
        admit: impl FnOnce(&Routine) -> Result<()>,
    ) -> Result<Routine> {
        let (routine, name) = (self.checked(routine)?, &routine.routine_reference);
        self.store.write(|commit| {
            admit(&get(commit, name)?)?;
            put(commit, &routine).and_then(|()| get(commit, name))
        })
    }

    /// Checks a routine by a dry run of the statement that would create it.
    fn checked(&self, routine: &Routine) -> Result<Routine> {
        let mut routine = routine.clone();
        check_name(&routine.routine_reference)?;
        if let Some(language) = routine.language.as_ref().filter(|it| *it != "SQL") {
            return Err(Error::unsupported(format_args!("A routine in the language {language}")));
        }
        match routine.routine_type.as_str() {
            Routine::FUNCTION => drop(loadbay_syntax::parse_expression(&routine.definition_body)?),
            Routine::PROCEDURE if routine.return_type.is_some() => {
                return Err(Error::invalid("A procedure has no returnType"));
            }
            Routine::PROCEDURE => drop(loadbay_syntax::parse_script(&routine.definition_body)?),
            other => return Err(Error::unsupported(format_args!("The routineType \"{other}\""))),
        }
        let is_procedure = routine.is_procedure();
        for Argument { name, argument_kind, mode, data_type } in &mut routine.arguments {
            let fits = match argument_kind.as_deref().unwrap_or("FIXED_TYPE") {
                "FIXED_TYPE" => data_type.is_some(),
                kind => kind == Argument::ANY_TYPE && data_type.is_none(),
            };
            if !fits || (!is_procedure && mode.is_some_and(|mode| mode != ArgumentMode::In)) {
                return Err(Error::invalid(format!(
                    "The argument {name} needs either a dataType or the kind ANY_TYPE, and only a \
                     procedure's may have a mode"
                )));
            }
        }
        let arguments = routine.arguments.iter_mut().map(|argument| &mut argument.data_type);
        for written in arguments.chain([&mut routine.return_type]).flatten() {
            *written = describe_type(&ty(written)?);
        }
        let statement = sql_text::routine(&routine).replacen("CREATE", "CREATE OR REPLACE", 1);
        let [statement] = &loadbay_syntax::parse_script(&statement)?[..] else {
            return Err(Error::invalid("The routine is not a single definition"));
        };
        let dataset = routine.routine_reference.dataset();
        query::rehearse(self, &dataset, |step| statements::execute(step, statement))
            .map(|()| routine)
    }
}

fn check_name(name: &RoutineRef) -> Result<()> {
    results::refuse_change(&name.dataset())?;
    let (id, is_allowed) = (&name.routine_id, |c: char| c.is_ascii_alphanumeric() || c == '_');
    if !(1..=MAX_NAME_CHARS).contains(&id.len()) || !id.chars().all(is_allowed) {
        return Err(Error::invalid(format!(
            "Invalid routine ID \"{id}\". Routine IDs must be alphanumeric (plus underscores) and \
             must be at most {MAX_NAME_CHARS} characters long."
        )));
    }
    Ok(())
}

/// Creates or replaces a routine whose body has been checked.
pub(crate) fn put(commit: &Commit, routine: &Routine) -> Result<()> {
    let name = &routine.routine_reference;
    check_name(name)?;
    let routine = Routine {
        language: Some("SQL".into()),
        description: checks::description(routine.description.as_deref())?,
        ..routine.clone()
    };
    let definition = records::write(&routine)?;
    commit.put_routine(&commit.dataset(&name.dataset())?, &name.routine_id, &definition)
}

/// A routine of a dataset that does not exist is not found either.
pub(crate) fn find(catalog: &Catalog, name: &RoutineRef) -> Result<Option<Routine>> {
    let Some(dataset) = catalog.find_dataset(&name.dataset())? else { return Ok(None) };
    catalog.find_routine(&dataset, &name.routine_id)?.map(describe).transpose()
}

pub(crate) fn get(catalog: &Catalog, name: &RoutineRef) -> Result<Routine> {
    find(catalog, name)?.ok_or_else(|| Error::not_found(format_args!("Routine {name}")))
}

pub(crate) fn list(catalog: &Catalog, dataset: &Dataset) -> Result<Vec<Routine>> {
    catalog.routines(dataset)?.into_iter().map(describe).collect()
}

pub(crate) fn delete(commit: &Commit, name: &RoutineRef) -> Result<()> {
    get(commit, name)?;
    commit.drop_routine(&commit.dataset(&name.dataset())?, &name.routine_id)
}

fn describe(stored: loadbay_store::Routine) -> Result<Routine> {
    Ok(Routine {
        creation_time: Some(stored.created),
        last_modified_time: Some(stored.modified),
        ..records::read(&stored.definition)?
    })
}

/// What SQL calls its kind.
pub(crate) fn keyword(routine: &Routine) -> &'static str {
    if routine.is_procedure() { "PROCEDURE" } else { "FUNCTION" }
}

/// A function as the engine takes it. A temporary one has no dataset.
pub(crate) fn function(routine: &Routine) -> Result<SqlFunction> {
    let name = &routine.routine_reference;
    let parameters = routine.arguments.iter().map(|argument| {
        Ok((argument.name.clone(), argument.data_type.as_ref().map(ty).transpose()?))
    });
    let dataset = (!name.dataset_id.is_empty()).then(|| name.dataset());
    Ok(SqlFunction {
        name: if dataset.is_some() { name.to_string() } else { name.routine_id.clone() },
        dataset,
        parameters: parameters.collect::<Result<_>>()?,
        returns: routine.return_type.as_ref().map(ty).transpose()?,
        body: routine.definition_body.clone(),
    })
}

pub(crate) fn ty(written: &SqlType) -> Result<Ty> {
    loadbay_sql::plain_type(&loadbay_syntax::parse_type(&sql_text::sql_type(written))?)
}

pub(crate) fn describe_type(ty: &Ty) -> SqlType {
    let mut described = SqlType { type_kind: ty.kind().into(), ..SqlType::default() };
    let inner = |ty: &Ty| Some(Box::new(describe_type(ty)));
    match ty {
        Ty::Scalar(_) => {}
        Ty::Range(element) => described.range_element_type = inner(&Ty::Scalar(*element)),
        Ty::Array(element) => described.array_element_type = inner(element),
        Ty::Struct(members) => {
            let fields = members
                .iter()
                .map(|it| SqlField { name: it.name.clone(), ty: describe_type(&it.ty) });
            described.struct_type = Some(SqlStruct { fields: fields.collect() });
        }
    }
    described
}
