use loadbay_api::Dataset;
use serde_json::{Value, json};

use super::{Rows, View, columns, joined, option_rows};
use crate::options::{self, iso_time};
use crate::sql_text;

pub(super) const SCHEMATA: View = View {
    name: "SCHEMATA",
    schema: || {
        columns(
            "catalog_name schema_name schema_owner creation_time:TIMESTAMP
             last_modified_time:TIMESTAMP location ddl default_collation_name",
        )
    },
    rows: Rows::Datasets(|dataset| {
        let row = json!({
            "creation_time": dataset.creation_time.map(iso_time),
            "last_modified_time": dataset.last_modified_time.map(iso_time),
            "location": dataset.location,
            "ddl": sql_text::dataset(&dataset),
        });
        vec![joined(&identity(&dataset), row)]
    }),
};

pub(super) const SCHEMATA_OPTIONS: View = View {
    name: "SCHEMATA_OPTIONS",
    schema: || columns("catalog_name schema_name option_name option_type option_value"),
    rows: Rows::Datasets(|dataset| {
        option_rows(&identity(&dataset), options::stated(&dataset, &[("", options::DATASET)]))
    }),
};

fn identity(dataset: &Dataset) -> Value {
    let name = &dataset.dataset_reference;
    json!({"catalog_name": name.project_id, "schema_name": name.dataset_id})
}
