//! `INFORMATION_SCHEMA` and `__TABLES__`: the catalog as rows.
//!
//! A view is its columns and a function that gives each row as a JSON object, in which a column
//! that is left out is NULL.

mod datasets;
mod jobs;
mod routines;
mod tables;

use arrow_array::RecordBatch;
use loadbay_load::JsonDecoder;
use loadbay_schema::{DatasetRef, Error, Result, Schema, TableRef};
use loadbay_store::{Catalog, Dataset, Work};
use serde_json::Value;

use crate::{Warehouse, locations};
use loadbay_api::Caller;

const PREFIX: &str = "INFORMATION_SCHEMA";
const BATCH_ROWS: usize = 8192;

struct View {
    name: &'static str,
    schema: fn() -> Result<Schema>,
    rows: Rows,
}

#[derive(Clone, Copy)]
enum Rows {
    /// Of each dataset in a region.
    Datasets(fn(loadbay_api::Dataset) -> Vec<Value>),
    /// Of what one dataset holds, or each in a region.
    Contents(fn(&Catalog, &Dataset) -> Result<Vec<Value>>),
    Jobs,
}

const VIEWS: [View; 13] = [
    datasets::SCHEMATA,
    datasets::SCHEMATA_OPTIONS,
    tables::TABLES,
    tables::TABLE_OPTIONS,
    tables::COLUMNS,
    tables::COLUMN_FIELD_PATHS,
    tables::VIEWS,
    tables::MATERIALIZED_VIEWS,
    tables::PARTITIONS,
    routines::ROUTINES,
    routines::PARAMETERS,
    jobs::JOBS,
    View { name: "JOBS_BY_PROJECT", ..jobs::JOBS },
];

/// A view as a query names it.
pub(crate) struct Name {
    view: &'static View,
    project: String,
    scope: Scope,
}

enum Scope {
    Dataset(String),
    /// Without a name, the one in which the job runs.
    Region(Option<String>),
}

pub(crate) struct Found {
    pub(crate) reference: TableRef,
    pub(crate) location: String,
    pub(crate) schema: Schema,
    pub(crate) batches: Vec<RecordBatch>,
}

impl Name {
    /// Any other table's `path` gives nothing.
    pub(crate) fn parse(
        path: &[&str],
        project: &str,
        default_dataset: Option<&DatasetRef>,
    ) -> Result<Option<Self>> {
        let (view, qualifiers) = match path {
            [qualifiers @ .., "__TABLES__"] => (&tables::SIZES, qualifiers),
            [qualifiers @ .., PREFIX, name] => {
                let view = VIEWS.iter().find(|view| view.name == *name);
                let refusal = || Error::invalid_query(format!("{PREFIX}.{name} is not supported"));
                (view.ok_or_else(refusal)?, qualifiers)
            }
            _ => return Ok(None),
        };
        // A project's id may hold dots.
        let in_project = |parts: &[&str], scope| {
            let project = if parts.is_empty() { project.into() } else { parts.join(".") };
            Ok(Some(Self { view, project, scope }))
        };
        let region = qualifiers
            .last()
            .and_then(|last| last.to_ascii_lowercase().strip_prefix("region-").map(str::to_owned));
        match (view.rows, qualifiers, default_dataset) {
            (_, [project @ .., _], _) if region.is_some() => {
                in_project(project, Scope::Region(region))
            }
            (Rows::Datasets(_), project, _) => in_project(project, Scope::Region(None)),
            (Rows::Contents(_), [project @ .., dataset], _) => {
                in_project(project, Scope::Dataset((*dataset).into()))
            }
            (Rows::Contents(_), [], Some(default)) => {
                in_project(&[&default.project_id], Scope::Dataset(default.dataset_id.clone()))
            }
            (rows, ..) => {
                let (name, region) = (path.join("."), "a region (e.g. `region-us`)");
                let dataset = if matches!(rows, Rows::Jobs) { "" } else { "a dataset or " };
                Err(Error::invalid_query(format!(
                    "{name} must be qualified with {dataset}{region}"
                )))
            }
        }
    }

    /// `location` is the job's, if it has one yet.
    pub(crate) fn read(
        &self,
        warehouse: &Warehouse,
        work: &Work,
        caller: &Caller,
        location: Option<&str>,
    ) -> Result<Found> {
        let (qualifier, place, datasets) = match &self.scope {
            Scope::Dataset(name) => {
                let dataset = work.read(|it| it.dataset(&DatasetRef::new(&self.project, name)))?;
                (name.clone(), dataset.location.clone(), vec![dataset])
            }
            Scope::Region(name) => {
                let place = match name.as_deref().or(location) {
                    Some(name) => warehouse.allowed_location(Some(name))?,
                    None => warehouse.any_location(),
                };
                let mut datasets = work.read(|catalog| catalog.datasets(&self.project))?;
                datasets.retain(|it| it.location == place && !it.reference.is_hidden());
                (format!("region-{}", place.to_ascii_lowercase()), place, datasets)
            }
        };
        let parent = DatasetRef::new(&self.project, qualifier);
        locations::check_visible(&parent, &place, location)?;
        let rows = match self.view.rows {
            Rows::Datasets(rows) => {
                datasets.into_iter().map(crate::datasets::describe).flat_map(rows).collect()
            }
            Rows::Contents(rows) => {
                let each = datasets.iter().map(|it| work.read(|catalog| rows(catalog, it)));
                each.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect()
            }
            Rows::Jobs => jobs::rows(warehouse, caller, &self.project, &place)?,
        };
        let schema = (self.view.schema)()?;
        let batches = decode(&schema, &rows)?;
        let reference = parent.table(format!("{PREFIX}.{}", self.view.name));
        Ok(Found { reference, location: place, schema, batches })
    }
}

fn decode(schema: &Schema, rows: &[Value]) -> Result<Vec<RecordBatch>> {
    let mut decoder = JsonDecoder::new(schema, false, false, None)?;
    let batches = rows.chunks(BATCH_ROWS).map(|rows| {
        for row in rows {
            decoder.push(&row.to_string()).map_err(|bad| Error::internal(bad.message))?;
        }
        decoder.take_batch()
    });
    batches.collect()
}

/// Reads `name:TYPE`, or `name` for a STRING, with white space in between.
fn columns(text: &str) -> Result<Schema> {
    Schema::parse_inline(&Vec::from_iter(text.split_whitespace()).join(","))
}

/// A row with the members of both objects.
fn joined(shared: &Value, mut row: Value) -> Value {
    for (name, value) in shared.as_object().into_iter().flatten() {
        row[name] = value.clone();
    }
    row
}

fn option_rows(owner: &Value, options: Vec<crate::options::Stated>) -> Vec<Value> {
    let rows = options.into_iter().map(|it| {
        serde_json::json!({"option_name": it.name, "option_type": it.ty, "option_value": it.literal})
    });
    rows.map(|row| joined(owner, row)).collect()
}

fn yes_no(is_so: bool) -> &'static str {
    if is_so { "YES" } else { "NO" }
}
