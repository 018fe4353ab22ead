//! The names of all datasets and tables at one moment, cheap enough to ask for again and again.

use loadbay_schema::Result;
use loadbay_store::{Catalog, Dataset, Table};
use serde::Serialize;

use crate::Warehouse;

#[derive(Serialize)]
pub struct Outline {
    pub version: String,
    /// Absent if the caller has this version already.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub datasets: Option<Vec<DatasetOutline>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DatasetOutline {
    pub project_id: String,
    pub dataset_id: String,
    /// Each one's name and type.
    pub tables: Vec<(String, &'static str)>,
}

impl Warehouse {
    /// Leaves out hidden datasets.
    pub fn outline(&self, known_version: Option<&str>) -> Result<Outline> {
        self.store.read(|catalog| {
            let version = catalog.version()?;
            if known_version == Some(&version) {
                return Ok(Outline { version, datasets: None });
            }
            let mut datasets = Vec::new();
            for project in catalog.projects()? {
                datasets.extend(catalog.datasets(&project)?);
            }
            datasets.retain(|dataset| !dataset.reference.is_hidden());
            let datasets = datasets.into_iter().map(|dataset| describe(catalog, dataset));
            Ok(Outline { version, datasets: Some(datasets.collect::<Result<_>>()?) })
        })
    }
}

fn describe(catalog: &Catalog, dataset: Dataset) -> Result<DatasetOutline> {
    let entry = |table: Table| {
        let kind = crate::tables::kind(&table);
        (table.reference.table_id, kind)
    };
    Ok(DatasetOutline {
        tables: catalog.tables(&dataset)?.into_iter().map(entry).collect(),
        project_id: dataset.reference.project_id,
        dataset_id: dataset.reference.dataset_id,
    })
}
