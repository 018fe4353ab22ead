//! The views of tables, their columns and their partitions.

use std::iter::zip;

use loadbay_api::Table;
use loadbay_schema::{Field, Mode, Result, Schema, TableRef, Type, names};
use loadbay_store::{Catalog, Dataset, PartitionSize};
use serde_json::{Value, json};

use super::{Rows, View, columns, joined, option_rows, yes_no};
use crate::options::{self, iso_time};
use crate::sql_text;

pub(super) const TABLES: View = View {
    name: "TABLES",
    schema: || {
        of_tables(
            "table_type is_insertable_into is_typed creation_time:TIMESTAMP base_table_catalog
             base_table_schema base_table_name snapshot_time_ms:TIMESTAMP ddl
             default_collation_name",
        )
    },
    rows: Rows::Contents(|catalog, dataset| {
        each_table(catalog, dataset, |table| {
            let is_stored = table.kind() == "TABLE";
            vec![json!({
                "table_type": if is_stored { "BASE TABLE" } else { table.kind() },
                "is_insertable_into": yes_no(is_stored),
                "is_typed": "NO",
                "creation_time": table.creation_time.map(iso_time),
                "ddl": sql_text::table(table),
            })]
        })
    }),
};

pub(super) const TABLE_OPTIONS: View = View {
    name: "TABLE_OPTIONS",
    schema: || of_tables("option_name option_type option_value"),
    rows: Rows::Contents(|catalog, dataset| {
        each_table(catalog, dataset, |table| {
            option_rows(&Value::Null, options::stated(table, options::of_table(table)))
        })
    }),
};

pub(super) const COLUMNS: View = View {
    name: "COLUMNS",
    schema: || {
        of_tables(
            "column_name ordinal_position:INT64 is_nullable data_type is_generated
             generation_expression is_stored is_hidden is_updatable is_system_defined
             is_partitioning_column clustering_ordinal_position:INT64 collation_name
             column_default rounding_mode",
        )
    },
    rows: Rows::Contents(|catalog, dataset| each_table(catalog, dataset, column_rows)),
};

pub(super) const COLUMN_FIELD_PATHS: View = View {
    name: "COLUMN_FIELD_PATHS",
    schema: || {
        of_tables("column_name field_path data_type description collation_name rounding_mode")
    },
    rows: Rows::Contents(|catalog, dataset| {
        each_table(catalog, dataset, |table| {
            let mut rows = Vec::new();
            fields(table).for_each(|it| add_paths(&mut rows, &it.name, &it.name, it));
            rows
        })
    }),
};

pub(super) const VIEWS: View = View {
    name: "VIEWS",
    schema: || of_tables("view_definition check_option use_standard_sql"),
    rows: Rows::Contents(|catalog, dataset| {
        each_table(catalog, dataset, |table| {
            let queries = table.view.iter().map(|view| &view.query);
            queries.map(|it| json!({"view_definition": it, "use_standard_sql": "YES"})).collect()
        })
    }),
};

/// There are none, but tools look.
pub(super) const MATERIALIZED_VIEWS: View = View {
    name: "MATERIALIZED_VIEWS",
    schema: || of_tables("last_refresh_time:TIMESTAMP refresh_watermark:TIMESTAMP"),
    rows: Rows::Contents(|_, _| Ok(Vec::new())),
};

pub(super) const PARTITIONS: View = View {
    name: "PARTITIONS",
    schema: || {
        of_tables(
            "partition_id total_rows:INT64 total_logical_bytes:INT64 total_billable_bytes:INT64
             last_modified_time:TIMESTAMP storage_tier",
        )
    },
    rows: Rows::Contents(partition_rows),
};

pub(super) const SIZES: View = View {
    name: "__TABLES__",
    schema: || {
        columns(
            "project_id dataset_id table_id creation_time:INT64 last_modified_time:INT64
             row_count:INT64 size_bytes:INT64 type:INT64",
        )
    },
    rows: Rows::Contents(|catalog, dataset| {
        let rows = crate::tables::list(catalog, dataset)?.into_iter().map(|table| {
            let TableRef { project_id, dataset_id, table_id } = &table.table_reference;
            json!({
                "project_id": project_id,
                "dataset_id": dataset_id,
                "table_id": table_id,
                "creation_time": table.creation_time,
                "last_modified_time": table.last_modified_time,
                "row_count": table.num_rows.unwrap_or(0),
                "size_bytes": table.num_bytes.unwrap_or(0),
                "type": match table.kind() { "TABLE" => 1, "VIEW" => 2, _ => 3 },
            })
        });
        Ok(rows.collect())
    }),
};

fn of_tables(rest: &str) -> Result<Schema> {
    columns(&format!("table_catalog table_schema table_name {rest}"))
}

fn identity(TableRef { project_id, dataset_id, table_id }: &TableRef) -> Value {
    json!({"table_catalog": project_id, "table_schema": dataset_id, "table_name": table_id})
}

fn each_table(
    catalog: &Catalog,
    dataset: &Dataset,
    rows: impl Fn(&Table) -> Vec<Value>,
) -> Result<Vec<Value>> {
    let rows = crate::tables::list(catalog, dataset)?.into_iter().flat_map(|table| {
        let identity = identity(&table.table_reference);
        rows(&table).into_iter().map(move |row| joined(&identity, row))
    });
    Ok(rows.collect())
}

fn fields(table: &Table) -> impl Iterator<Item = &Field> {
    table.schema.iter().flat_map(|schema| &schema.fields)
}

fn column_rows(table: &Table) -> Vec<Value> {
    let arrangement = table.arrangement().unwrap_or_default();
    let ingestion =
        arrangement.is_by_ingestion().then(|| Field::new("_PARTITIONTIME", Type::Timestamp));
    let key = arrangement.partitioning.as_ref().and_then(|it| it.field()).map(names::fold);
    let clustering = Vec::from_iter(arrangement.clustering.iter().map(|name| names::fold(name)));
    let positioned = zip(fields(table), (1..).map(Some));
    let rows = positioned.chain(ingestion.iter().map(|it| (it, None))).map(|(field, position)| {
        let (name, is_pseudo) = (names::fold(&field.name), position.is_none());
        json!({
            "column_name": field.name,
            "ordinal_position": position,
            "is_nullable": yes_no(field.mode == Mode::Nullable),
            "data_type": sql_text::data_type(field),
            "is_generated": "NEVER",
            "is_hidden": yes_no(is_pseudo),
            "is_system_defined": yes_no(is_pseudo),
            "is_partitioning_column": yes_no(is_pseudo || key.as_ref() == Some(&name)),
            "clustering_ordinal_position":
                clustering.iter().position(|it| *it == name).map(|index| index + 1),
            "column_default": field.default,
            "rounding_mode": field.rounding_mode,
        })
    });
    rows.collect()
}

fn add_paths(rows: &mut Vec<Value>, column: &str, path: &str, field: &Field) {
    rows.push(json!({
        "column_name": column,
        "field_path": path,
        "data_type": sql_text::data_type(field),
        "description": field.description,
        "rounding_mode": field.rounding_mode,
    }));
    for member in &field.fields {
        add_paths(rows, column, &format!("{path}.{}", member.name), member);
    }
}

fn partition_rows(catalog: &Catalog, dataset: &Dataset) -> Result<Vec<Value>> {
    let mut rows = Vec::new();
    for table in catalog.tables(dataset)? {
        let mut sizes = catalog.partition_sizes(&table)?;
        let is_whole = table.partitioning().is_none();
        if sizes.is_empty() && is_whole && crate::tables::require_stored(&table).is_ok() {
            sizes.push(PartitionSize::default());
        }
        rows.extend(sizes.into_iter().map(|size| {
            let modified = if is_whole { Some(table.modified) } else { size.modified };
            let row = json!({
                "partition_id": size.id,
                "total_rows": size.rows,
                "total_logical_bytes": size.logical_bytes,
                "total_billable_bytes": size.logical_bytes,
                "last_modified_time": modified.map(iso_time),
                "storage_tier": "ACTIVE",
            });
            joined(&identity(&table.reference), row)
        }));
    }
    Ok(rows)
}
