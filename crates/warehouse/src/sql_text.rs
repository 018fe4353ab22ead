//! The statements that would make a dataset, a table or a routine again.

use loadbay_api::{
    Argument, ArgumentMode, Dataset, HiveMode, Routine, SqlType, Table, TableConstraints,
};
use loadbay_schema::{DatasetRef, Field, Mode, Partitioning, Period, Type};
use loadbay_syntax::ast::{Scripting, Statement, StatementKind};
use loadbay_syntax::identifier;

use crate::options::{self, Stated};

pub(crate) fn dataset(dataset: &Dataset) -> String {
    let DatasetRef { project_id, dataset_id } = &dataset.dataset_reference;
    let options = option_lines(&options::stated(dataset, &[("", options::DATASET)]));
    format!("CREATE SCHEMA `{project_id}.{dataset_id}`{options};")
}

pub(crate) fn table(table: &Table) -> String {
    let name = path(&table.table_reference.dataset(), &table.table_reference.table_id);
    let fields = table.schema.as_ref().map_or(&[][..], |schema| &schema.fields);
    if let Some(view) = &table.view {
        let is_listed = view.use_explicit_column_names == Some(true)
            || fields.iter().any(|field| field.description.is_some());
        let listed = fields.iter().filter(|_| is_listed);
        let columns = lines("\n", listed.map(|it| identifier(&it.name) + &column_options(it)));
        return format!("CREATE VIEW {name}{columns}{}\nAS {};", table_options(table), view.query);
    }
    if table.external_data_configuration.is_some() {
        return external_table(table.clone(), &name, fields);
    }
    let elements = fields.iter().map(column).chain(keys(&table.table_constraints));
    let mut text = format!("CREATE TABLE {name}{}", lines("\n", elements));
    let arrangement = table.arrangement().unwrap_or_default();
    if let Some(partitioning) = &arrangement.partitioning {
        text += &format!("\nPARTITION BY {}", partition_expression(partitioning, table));
    }
    if !arrangement.clustering.is_empty() {
        let names = arrangement.clustering.iter().map(|name| identifier(name));
        text += &format!("\nCLUSTER BY {}", list(names));
    }
    format!("{text}{};", table_options(table))
}

fn keys(keys: &TableConstraints) -> impl Iterator<Item = String> {
    let primary = keys.primary_key.iter().map(|key| {
        format!("PRIMARY KEY ({})", list(key.columns.iter().map(|name| identifier(name))))
    });
    let foreign = keys.foreign_keys.iter().map(|key| {
        let (table, pairs) = (&key.referenced_table, &key.column_references);
        format!(
            "{}FOREIGN KEY ({}) REFERENCES {}({})",
            String::from_iter(key.name.iter().map(|it| format!("CONSTRAINT {} ", identifier(it)))),
            list(pairs.iter().map(|it| identifier(&it.referencing_column))),
            path(&table.dataset(), &table.table_id),
            list(pairs.iter().map(|it| identifier(&it.referenced_column))),
        )
    });
    primary.chain(foreign).map(|key| key + " NOT ENFORCED")
}

fn external_table(mut table: Table, name: &str, fields: &[Field]) -> String {
    let config = table.external_data_configuration.get_or_insert_default();
    // A column list would switch off the detection of headers and spellings.
    let is_detected = config.loadbay.is_some();
    let mut key_count = 0;
    if let Some(hive) = &mut config.hive_partitioning_options {
        key_count = hive.fields.len();
        if let (Some(HiveMode::Custom), Some(prefix)) = (hive.mode, &mut hive.source_uri_prefix) {
            prefix.truncate(prefix.find("/{").unwrap_or(prefix.len()));
        }
    }
    let (own, keys) = fields.split_at(fields.len().saturating_sub(key_count));
    let own = lines("\n", own.iter().filter(|_| !is_detected).map(column));
    let keys = lines("\nWITH PARTITION COLUMNS ", keys.iter().map(column));
    format!("CREATE EXTERNAL TABLE {name}{own}{keys}{};", table_options(&table))
}

fn partition_expression(partitioning: &Partitioning, table: &Table) -> String {
    let (period, field) = match partitioning {
        Partitioning::Time { period, field } => (*period, field.as_deref()),
        Partitioning::Range { field, start, end, interval } => {
            let field = identifier(field);
            return format!("RANGE_BUCKET({field}, GENERATE_ARRAY({start}, {end}, {interval}))");
        }
    };
    let column = table.schema.as_ref().and_then(|it| it.fields.get(it.position(field?)?));
    let name = identifier(field.unwrap_or("_PARTITIONTIME"));
    match (period, column.map_or(Type::Timestamp, |column| column.ty)) {
        (Period::Day, Type::Date) => name,
        (Period::Day, _) => format!("DATE({name})"),
        (_, ty) => format!("{}_TRUNC({name}, {})", ty.sql_name(), period.name()),
    }
}

pub(crate) fn routine(routine: &Routine) -> String {
    let reference = &routine.routine_reference;
    let arguments = list(routine.arguments.iter().map(|argument| {
        let mode = match argument.mode.unwrap_or_default() {
            ArgumentMode::In => "",
            ArgumentMode::Out => "OUT ",
            ArgumentMode::InOut => "INOUT ",
        };
        format!("{mode}{} {}", identifier(&argument.name), argument_type(argument))
    }));
    let (kind, name) = (crate::routines::keyword(routine), &reference.routine_id);
    let head = format!("CREATE {kind} {}({arguments})", path(&reference.dataset(), name));
    let options = option_lines(&options::stated(routine, &[("", options::PROCEDURE)]));
    let body = &routine.definition_body;
    if routine.is_procedure() {
        // Through the API, a body may come without its block.
        let statements = loadbay_syntax::parse_script(body).unwrap_or_default();
        return match &statements[..] {
            [Statement { kind: StatementKind::Script(only), text, .. }]
                if matches!(**only, Scripting::Block { label: None, .. }) =>
            {
                format!("{head}{options}\n{};", text.as_str())
            }
            _ => {
                let lines = statements.iter().map(|it| format!("{};\n", it.text.as_str()));
                format!("{head}{options}\nBEGIN\n{}END;", String::from_iter(lines))
            }
        };
    }
    let returns = routine.return_type.as_ref().map(|ty| format!(" RETURNS {}", sql_type(ty)));
    format!("{head}{}\nAS (\n{body}\n){options};", returns.unwrap_or_default())
}

pub(crate) fn argument_type(argument: &Argument) -> String {
    argument.data_type.as_ref().map_or_else(|| "ANY TYPE".into(), sql_type)
}

pub(crate) fn sql_type(ty: &SqlType) -> String {
    if let Some(record) = &ty.struct_type {
        let members = record.fields.iter().map(|member| match &member.name {
            Some(name) => format!("{} {}", identifier(name), sql_type(&member.ty)),
            None => sql_type(&member.ty),
        });
        return format!("STRUCT<{}>", list(members));
    }
    match ty.array_element_type.as_ref().or(ty.range_element_type.as_ref()) {
        Some(element) => format!("{}<{}>", ty.type_kind, sql_type(element)),
        None => ty.type_kind.clone(),
    }
}

pub(crate) fn data_type(field: &Field) -> String {
    type_with(field, |member| format!("{} {}", identifier(&member.name), data_type(member)))
}

fn column(field: &Field) -> String {
    let not_null = if field.mode == Mode::Required { " NOT NULL" } else { "" };
    let (name, ty) = (identifier(&field.name), type_with(field, column));
    let default = String::from_iter(field.default.iter().map(|text| format!(" DEFAULT {text}")));
    format!("{name} {ty}{default}{not_null}{}", column_options(field))
}

fn type_with(field: &Field, member: fn(&Field) -> String) -> String {
    let element = match field.ty {
        Type::Struct => format!("STRUCT<{}>", list(field.fields.iter().map(member))),
        _ => field.type_text(),
    };
    if field.mode == Mode::Repeated { format!("ARRAY<{element}>") } else { element }
}

fn column_options(field: &Field) -> String {
    match &options::stated(field, &[("", options::COLUMN)])[..] {
        [] => String::new(),
        stated => format!(" OPTIONS({})", list(stated.iter().map(setting))),
    }
}

fn table_options(table: &Table) -> String {
    option_lines(&options::stated(table, options::of_table(table)))
}

fn option_lines(stated: &[Stated]) -> String {
    lines("\nOPTIONS", stated.iter().map(setting))
}

fn setting(option: &Stated) -> String {
    format!("{}={}", option.name, option.literal)
}

/// `head`, and the items in parentheses, one to a line. Without items it is nothing.
fn lines(head: &str, items: impl Iterator<Item = String>) -> String {
    match &Vec::from_iter(items)[..] {
        [] => String::new(),
        items => format!("{head}(\n  {}\n)", items.join(",\n  ")),
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

fn path(dataset: &DatasetRef, name: &str) -> String {
    format!("`{}.{}.{name}`", dataset.project_id, dataset.dataset_id)
}
