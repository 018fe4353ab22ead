use std::iter::zip;

use loadbay_api::{Routine, RoutineRef};
use serde_json::{Value, json};

use super::{Rows, View, columns, joined};
use crate::options::iso_time;
use crate::sql_text;

pub(super) const ROUTINES: View = View {
    name: "ROUTINES",
    schema: || {
        columns(
            "specific_catalog specific_schema specific_name routine_catalog routine_schema
             routine_name routine_type data_type routine_body routine_definition external_language
             is_deterministic security_type created:TIMESTAMP last_altered:TIMESTAMP ddl connection",
        )
    },
    rows: Rows::Contents(|catalog, dataset| {
        Ok(crate::routines::list(catalog, dataset)?.iter().map(routine_row).collect())
    }),
};

pub(super) const PARAMETERS: View = View {
    name: "PARAMETERS",
    schema: || {
        columns(
            "specific_catalog specific_schema specific_name ordinal_position:INT64 parameter_mode
             is_result parameter_name data_type parameter_default is_aggregate",
        )
    },
    rows: Rows::Contents(|catalog, dataset| {
        Ok(crate::routines::list(catalog, dataset)?.iter().flat_map(parameter_rows).collect())
    }),
};

fn identity(RoutineRef { project_id, dataset_id, routine_id }: &RoutineRef) -> Value {
    json!({"specific_catalog": project_id, "specific_schema": dataset_id, "specific_name": routine_id})
}

fn routine_row(routine: &Routine) -> Value {
    let name = &routine.routine_reference;
    let row = json!({
        "routine_catalog": name.project_id,
        "routine_schema": name.dataset_id,
        "routine_name": name.routine_id,
        "routine_type": crate::routines::keyword(routine),
        "data_type": routine.return_type.as_ref().map(sql_text::sql_type),
        "routine_body": "SQL",
        "routine_definition": routine.definition_body,
        "created": routine.creation_time.map(iso_time),
        "last_altered": routine.last_modified_time.map(iso_time),
        "ddl": sql_text::routine(routine),
    });
    joined(&identity(name), row)
}

fn parameter_rows(routine: &Routine) -> Vec<Value> {
    let result = routine.return_type.iter().map(|ty| {
        json!({"ordinal_position": 0, "is_result": "YES", "data_type": sql_text::sql_type(ty)})
    });
    let arguments = zip(&routine.arguments, 1..).map(|(argument, position)| {
        json!({
            "ordinal_position": position,
            "parameter_mode": routine.is_procedure().then(|| argument.mode.unwrap_or_default()),
            "is_result": "NO",
            "parameter_name": argument.name,
            "data_type": sql_text::argument_type(argument),
        })
    });
    let identity = identity(&routine.routine_reference);
    result.chain(arguments).map(|row| joined(&identity, row)).collect()
}
