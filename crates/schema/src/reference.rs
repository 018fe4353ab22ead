use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Error, Result, names};

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DatasetRef {
    pub project_id: String,
    pub dataset_id: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TableRef {
    pub project_id: String,
    pub dataset_id: String,
    pub table_id: String,
}

impl DatasetRef {
    pub fn new(project_id: impl Into<String>, dataset_id: impl Into<String>) -> Self {
        Self { project_id: project_id.into(), dataset_id: dataset_id.into() }
    }

    /// Reads and checks `[project:]dataset`.
    pub fn parse(text: &str, default_project: &str) -> Result<Self> {
        let (project, dataset) = text.rsplit_once(':').unwrap_or((default_project, text));
        Self::checked(project, dataset)
    }

    fn checked(project: &str, dataset: &str) -> Result<Self> {
        names::check_project(project)?;
        names::check_dataset(dataset)?;
        Ok(Self::new(project, dataset))
    }

    /// Whether lists leave it out unless they are asked for all.
    pub fn is_hidden(&self) -> bool {
        self.dataset_id.starts_with('_')
    }

    pub fn table(&self, table_id: impl Into<String>) -> TableRef {
        let Self { project_id, dataset_id } = self.clone();
        TableRef { project_id, dataset_id, table_id: table_id.into() }
    }
}

impl TableRef {
    /// Reads and checks `[project:]dataset.table` or `project.dataset.table`.
    pub fn parse(text: &str, default_project: &str) -> Result<Self> {
        let Some((parent, table)) = text.rsplit_once('.') else {
            return Err(Error::invalid(format!(
                "Table \"{text}\" must be qualified with a dataset (e.g. dataset.table)."
            )));
        };
        let (project, dataset) =
            parent.rsplit_once([':', '.']).unwrap_or((default_project, parent));
        let dataset = DatasetRef::checked(project, dataset)?;
        names::check_table(table)?;
        Ok(dataset.table(table))
    }

    /// Like [`Self::parse`], but a partition may follow, as in `d.t$20240101`.
    pub fn parse_decorated(text: &str, default_project: &str) -> Result<Self> {
        let (name, decorator) = text.split_at(text.find('$').unwrap_or(text.len()));
        let mut table = Self::parse(name, default_project)?;
        table.table_id += decorator;
        Ok(table)
    }

    /// The whole table, and the id of the partition that follows a `$`.
    pub fn split_decorator(&self) -> (Self, Option<&str>) {
        match self.table_id.split_once('$') {
            Some((name, partition)) => (self.dataset().table(name), Some(partition)),
            None => (self.clone(), None),
        }
    }

    pub fn dataset(&self) -> DatasetRef {
        DatasetRef::new(&self.project_id, &self.dataset_id)
    }
}

impl fmt::Display for DatasetRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.project_id, self.dataset_id)
    }
}

impl fmt::Display for TableRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}.{}", self.project_id, self.dataset_id, self.table_id)
    }
}
