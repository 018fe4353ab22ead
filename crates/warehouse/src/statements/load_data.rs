//! LOAD DATA: a load that runs inside a query job.

use loadbay_api::{LoadConfig, Role, Table, TableProperties, WriteDisposition};
use loadbay_schema::text::{Value, cast_from_string};
use loadbay_schema::{Partition, Result, Type, calendar, names};
use loadbay_syntax::ast::{Ident, LoadData, LoadPartitions};
use loadbay_syntax::{error_at, unsupported};

use super::Step;
use super::definition::{layout, settings};
use crate::load::Request;
use crate::options::{self, Group, Kind, Known};
use crate::tables;

const OWN: &[Known] = &[
    ("column_name_character_map", Kind::Word, "/columnNameCharacterMap"),
    ("enable_logical_types", Kind::Flag, "/useAvroLogicalTypes"),
    // Each file's own content decides.
    ("compression", Kind::OneOf(&["GZIP", "NONE"]), ""),
];

/// Members of a load's configuration that BigQuery's statement has no options for.
const REST_ONLY: &[Known] = &[
    ("schema", Kind::Schema, "/schema"),
    ("autodetect", Kind::Flag, "/autodetect"),
    ("writeDisposition", Kind::Word, "/writeDisposition"),
    ("createDisposition", Kind::Word, "/createDisposition"),
    ("schemaUpdateOptions", Kind::Words, "/schemaUpdateOptions"),
];

const OPTIONS: [Group; 4] = [("", options::FILES), ("", options::CSV), ("", OWN), ("", REST_ONLY)];

pub(super) fn execute(step: &mut Step, statement: &LoadData) -> Result<()> {
    step.session.caller.require(Role::ObjectViewer)?;
    if let Some(key) = statement.layout.keys.first() {
        return Err(unsupported(key.at, "A PRIMARY KEY or FOREIGN KEY in LOAD DATA"));
    }
    let name = match statement.temporary {
        true => step.new_table_name(&statement.table, true)?,
        false => step.table_name(&statement.table)?,
    };
    step.enter(&name.dataset())?;
    if let Some(config) = &mut step.run.job.configuration.query {
        config.destination_table = Some(name.clone());
    }
    let mut config = files(step, statement)?;
    let table = Table { table_reference: name, schema: config.schema.clone(), ..Table::default() };
    // The keys of Hive's folders may partition the table, though the list of columns lacks them.
    let schema = table.schema.filter(|_| statement.layout.partition_columns.is_none());
    let table = layout::apply(step, Table { schema, ..table }, &statement.layout)?;
    config.destination_table = table.table_reference.clone();
    if let Some(partitions) = &statement.partitions {
        config.destination_table.table_id +=
            &format!("${}", partition_id(step, &table, partitions)?);
    }
    let arrangement = table.arrangement()?;
    let Table { description, friendly_name, labels, expiration_time, .. } = table;
    config.destination_table_properties =
        Some(TableProperties { description, friendly_name, labels });

    step.settle_location();
    let (warehouse, job) = (step.warehouse(), step.run.job.clone());
    let expires = crate::checks::expiration(expiration_time, warehouse.store.now())?;
    let request = Request::check_adjusted(warehouse, job, &config, Vec::new(), |destination| {
        (destination.arrangement, destination.expires) = (arrangement, expires);
        destination.takes_dots = !warehouse.exact;
    });
    request?.run_in(step.run)
}

/// How the files are read, and what becomes of the rows that the table has.
fn files(step: &mut Step, statement: &LoadData) -> Result<LoadConfig> {
    let LoadData { table, overwrite, partitions, files, layout, .. } = statement;
    let evaluated = match step.warehouse().exact {
        true => settings::evaluate(step, files, &OPTIONS[..3])?,
        false => settings::evaluate_matching(step, files, &OPTIONS, is_either_spelling)?,
    };
    let mut config = evaluated.apply(LoadConfig::default())?;
    let refuse = |message: &str| Err(error_at(table.at, message));
    if config.source_format.is_none() || config.source_uris.is_empty() {
        return refuse("LOAD DATA needs the options format and uris in FROM FILES");
    }
    if *overwrite && partitions.is_some() {
        return refuse("PARTITIONS needs LOAD DATA INTO; OVERWRITE PARTITIONS replaces one");
    }

    let replaces = *overwrite || partitions.as_ref().is_some_and(|it| it.overwrite);
    let stated =
        if replaces { WriteDisposition::WriteTruncate } else { WriteDisposition::WriteAppend };
    let write = *config.write_disposition.get_or_insert(stated);
    if replaces
        != matches!(write, WriteDisposition::WriteTruncate | WriteDisposition::WriteTruncateData)
    {
        return refuse("The option writeDisposition contradicts the statement's INTO or OVERWRITE");
    }
    config.schema = match (layout::schema(step, layout)?, config.schema) {
        (Some(listed), Some(option)) if listed != option => {
            return refuse("The option schema contradicts the statement's list of columns");
        }
        (listed, option) => listed.or(option),
    };
    config.autodetect = config.autodetect.or(config.schema.is_none().then_some(true));
    layout::hive(step, layout, &mut config.hive_partitioning_options)?;
    Ok(config)
}

/// Whether `name` is the option's in SQL, or its member's in the REST API.
fn is_either_spelling(name: &Ident, (option, _, member): &Known) -> bool {
    let rest_name = member.rsplit('/').next().unwrap_or_default();
    name.is(option) || name.value.replace('_', "").eq_ignore_ascii_case(rest_name)
}

/// The value is a partition's id, or the first key that it holds.
fn partition_id(step: &mut Step, stated: &Table, partitions: &LoadPartitions) -> Result<String> {
    let LoadPartitions { column, value, .. } = partitions;
    let existing = step.run.work.read(|catalog| tables::find(catalog, &stated.table_reference))?;
    let existing = existing.and_then(|table| table.options.arrangement.partitioning);
    let partitioning = stated.arrangement()?.partitioning.or(existing);
    let partitioning = partitioning.filter(|it| match it.field() {
        Some(field) => names::fold(field) == names::fold(&column.value),
        None => column.is("_PARTITIONTIME") || column.is("_PARTITIONDATE"),
    });
    let partitioning = partitioning.ok_or_else(|| {
        error_at(column.at, format_args!("The table is not partitioned by {}", column.value))
    })?;

    let is_by_time = matches!(partitioning, loadbay_schema::Partitioning::Time { .. });
    let starting_at =
        |key| Some(Partition::From(key)).filter(|it| *it == partitioning.of_key(key, Type::Int64));
    let constant = step.evaluate(value, None)?;
    let partition = match (constant.ty.scalar(), constant.as_value()) {
        (Some(Type::Int64), Some(Value::Int(id))) if is_by_time => {
            partitioning.parse_id(&id.to_string()).ok()
        }
        (Some(Type::Int64), Some(Value::Int(key))) => starting_at(key),
        (Some(Type::Date), Some(Value::Int(days))) if is_by_time => {
            starting_at(days * calendar::MICROS_PER_DAY)
        }
        (Some(Type::DateTime | Type::Timestamp), Some(Value::Int(time))) if is_by_time => {
            starting_at(time)
        }
        (Some(Type::String), Some(Value::Bytes(text))) => {
            let text = String::from_utf8_lossy(&text);
            match cast_from_string(&text, Type::Timestamp) {
                Ok(Value::Int(time)) if is_by_time => starting_at(time),
                _ => partitioning.parse_id(&text).ok(),
            }
        }
        _ => None,
    };
    match partition {
        Some(partition @ Partition::From(_)) => Ok(partitioning.id(partition)),
        _ => {
            Err(error_at(value.at, "PARTITIONS takes a partition's id, or the value at its start"))
        }
    }
}
