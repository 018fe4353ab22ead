//! What CREATE TABLE and LOAD DATA say about their table.

use loadbay_api::{
    ColumnReference, ForeignKey, HiveMode, HiveOptions, PrimaryKey, Role, Table, TableConstraints,
};
use loadbay_schema::text::Value;
use loadbay_schema::{Error, Partitioning, Period, Result, Schema, Type};
use loadbay_syntax::ast::{Expr, ExprKind, Key, Setting, TableLayout};
use loadbay_syntax::{error_at, unsupported};

use super::{columns, settings};
use crate::options::{self, Group};
use crate::statements::Step;

const PARTITION_FORMS: &str = "PARTITION BY expression must be _PARTITIONDATE, \
    DATE(_PARTITIONTIME), DATE(<timestamp_column>), DATE(<datetime_column>), \
    DATETIME_TRUNC(<datetime_column>, DAY/HOUR/MONTH/YEAR), a DATE column, \
    TIMESTAMP_TRUNC(<timestamp_column>, DAY/HOUR/MONTH/YEAR), DATE_TRUNC(<date_column>, \
    MONTH/YEAR), or RANGE_BUCKET(<int64_column>, GENERATE_ARRAY(<int64_value>, <int64_value>[, \
    <int64_value>]))";

/// The list of columns, if there is one.
pub(in crate::statements) fn schema(
    step: &mut Step,
    layout: &TableLayout,
) -> Result<Option<Schema>> {
    let fields = layout.columns.iter().map(|column| columns::column(step, column));
    let schema = Schema { fields: fields.collect::<Result<_>>()? };
    Ok((!schema.fields.is_empty()).then_some(schema))
}

/// Gives `table` the partitioning, clustering and options that `layout` states.
pub(in crate::statements) fn apply(
    step: &mut Step,
    mut table: Table,
    layout: &TableLayout,
) -> Result<Table> {
    let mut arrangement = table.arrangement()?;
    if let Some(expr) = &layout.partition_by {
        arrangement.partitioning = Some(partitioning(step, expr, table.schema.as_ref())?);
    }
    if !layout.cluster_by.is_empty() {
        arrangement.clustering = layout.cluster_by.iter().map(|it| it.value.clone()).collect();
    }
    let Table { time_partitioning, range_partitioning, clustering, .. } =
        Table::arranged(arrangement);
    table = Table { time_partitioning, range_partitioning, clustering, ..table };
    for key in &layout.keys {
        add_key(step, &mut table.table_constraints, key)?;
    }
    let groups = options::of_table(&table);
    with_options(step, table, &layout.options, groups)
}

pub(super) fn with_options(
    step: &mut Step,
    table: Table,
    settings: &[Setting],
    groups: &[Group],
) -> Result<Table> {
    let is_by_time = table.time_partitioning.is_some();
    let table = settings::apply(step, table, settings, groups)?;
    if table.time_partitioning.is_some() && !is_by_time {
        let message = "partition_expiration_days needs a table that is partitioned by time";
        return Err(error_at(settings[0].name.at, message));
    }
    Ok(table)
}

pub(super) fn add_key(step: &Step, keys: &mut TableConstraints, key: &Key) -> Result<()> {
    let columns = key.columns.iter().map(|column| column.value.clone());
    let Some((table, referenced)) = &key.references else {
        return match (
            &key.name,
            keys.primary_key.replace(PrimaryKey { columns: columns.collect() }),
        ) {
            (Some(name), _) => Err(unsupported(name.at, "A name for a primary key")),
            (_, Some(_)) => Err(error_at(key.at, "A table can have only one primary key")),
            _ => Ok(()),
        };
    };
    if referenced.len() != columns.len() {
        return Err(error_at(key.at, "A foreign key must refer to as many columns as it has"));
    }
    let references = columns.zip(referenced).map(|(referencing_column, other)| ColumnReference {
        referencing_column,
        referenced_column: other.value.clone(),
    });
    let is_free = |name: &String| keys.foreign_keys.iter().all(|it| it.name.as_ref() != Some(name));
    let numbered = || (1..).map(|number| format!("fk${number}")).find(is_free);
    // Whether the key is taken tells of the other table's columns.
    let referenced_table = step.table_name(table)?;
    step.session.require_in(&referenced_table.dataset(), Role::DataViewer)?;
    keys.foreign_keys.push(ForeignKey {
        name: key.name.as_ref().map(|name| name.value.clone()).or_else(numbered),
        referenced_table,
        column_references: references.collect(),
    });
    Ok(())
}

/// Where `schema` is known, the column must have a type that the expression takes.
fn partitioning(step: &mut Step, expr: &Expr, schema: Option<&Schema>) -> Result<Partitioning> {
    let refusal = || error_at(expr.at, PARTITION_FORMS);
    let (function, args) = call(expr).unwrap_or((String::new(), std::slice::from_ref(expr)));
    let Some((Expr { kind: ExprKind::Name(column), .. }, rest)) = args.split_first() else {
        return Err(refusal());
    };
    let is_ingestion = column.is("_PARTITIONTIME") || column.is("_PARTITIONDATE");
    let (name, ty) = match schema {
        _ if column.is("_PARTITIONTIME") => (&column.value, Some(Type::Timestamp)),
        _ if is_ingestion => (&column.value, Some(Type::Date)),
        None => (&column.value, None),
        Some(schema) => {
            let unknown =
                || error_at(column.at, format_args!("Unrecognized name: {}", column.value));
            let field = &schema.fields[schema.position(&column.value).ok_or_else(unknown)?];
            (&field.name, Some(field.ty))
        }
    };
    let takes = |types: &[Type]| ty.is_none_or(|ty| types.contains(&ty));
    let period = match (function.as_str(), rest) {
        ("", []) if takes(&[Type::Date]) => Some(Period::Day),
        ("DATE", []) if takes(&[Type::Timestamp, Type::DateTime]) => Some(Period::Day),
        ("DATE_TRUNC" | "DATETIME_TRUNC" | "TIMESTAMP_TRUNC", [part])
            if takes(&[Type::Date, Type::DateTime, Type::Timestamp]) =>
        {
            let periods = [Period::Hour, Period::Day, Period::Month, Period::Year];
            let ExprKind::Name(part) = &part.kind else { return Err(refusal()) };
            periods.into_iter().find(|period| part.is(period.name()))
        }
        ("RANGE_BUCKET", [bounds]) if takes(&[Type::Int64]) => {
            let (_, bounds) =
                call(bounds).filter(|it| it.0 == "GENERATE_ARRAY").ok_or_else(refusal)?;
            let bounds = bounds.iter().map(|bound| {
                match step.evaluate(bound, Some(&Type::Int64.into()))?.as_value() {
                    Some(Value::Int(number)) => Ok(number),
                    _ => Err(refusal()),
                }
            });
            let (start, end, interval) = match bounds.collect::<Result<Vec<_>>>()?[..] {
                [start, end] => (start, end, 1),
                [start, end, interval] => (start, end, interval),
                _ => return Err(refusal()),
            };
            return Ok(Partitioning::Range { field: name.clone(), start, end, interval });
        }
        _ => None,
    };
    let field = (!is_ingestion).then(|| name.clone());
    Ok(Partitioning::Time { period: period.ok_or_else(refusal)?, field })
}

/// The name, in upper case, and the arguments of a plain call.
fn call(expr: &Expr) -> Option<(String, &[Expr])> {
    let ExprKind::Call(call) = &expr.kind else { return None };
    let is_plain =
        !call.safe && !call.distinct && call.named_args.is_empty() && call.over.is_none();
    is_plain.then(|| (call.name.to_string().to_ascii_uppercase(), &call.args[..]))
}

/// Completes the Hive options that the statement's own have begun, by WITH PARTITION COLUMNS.
pub(in crate::statements) fn hive(
    step: &mut Step,
    layout: &TableLayout,
    options: &mut Option<HiveOptions>,
) -> Result<()> {
    let (keys, mode, prefix) = match (&layout.partition_columns, options) {
        (None, None) => return Ok(()),
        (Some(keys), Some(HiveOptions { mode, source_uri_prefix: Some(prefix), .. })) => {
            (keys, mode, prefix)
        }
        _ => {
            return Err(Error::invalid_query(
                "WITH PARTITION COLUMNS and the option hive_partition_uri_prefix need each other",
            ));
        }
    };
    *mode = Some(if keys.is_empty() { HiveMode::Auto } else { HiveMode::Custom });
    for key in keys {
        let field = columns::column(step, key)?;
        if field != loadbay_schema::Field::new(&field.name, field.ty) {
            return Err(unsupported(key.name.at, "A partition column with more than a plain type"));
        }
        *prefix =
            format!("{}/{{{}:{}}}", prefix.trim_end_matches('/'), field.name, field.ty.api_name());
    }
    Ok(())
}
