//! What every command is given, and how it reads the names of datasets and tables.

use std::cell::LazyCell;

use loadbay_api::{Backend, JobReference, RoutineRef, StorageUri};
use loadbay_schema::{DatasetRef, Result, TableRef};
use loadbay_warehouse::{Settings, Warehouse};

use crate::failure::{Failure, Outcome};
use crate::output::Format;
use crate::remote::Remote;

pub(crate) const DEFAULT_PROJECT: &str = "local";

type Open<'a> = dyn FnOnce() -> Result<Box<dyn Backend>> + 'a;

pub(crate) struct Context<'a> {
    /// Opened on first use, since commands on local files need none.
    pub(crate) backend: LazyCell<Result<Box<dyn Backend>>, Box<Open<'a>>>,
    /// The data folder itself, for serving it.
    pub(crate) open_folder: &'a dyn Fn(Settings) -> Result<Warehouse>,
    pub(crate) remote: &'a Remote,
    pub(crate) project_id: String,
    pub(crate) job_id: Option<String>,
    pub(crate) format: Format,
}

pub(crate) enum Resource {
    Dataset(DatasetRef),
    Table(TableRef),
}

// A name that may be a dataset's or a table's. A doc comment here would replace the command's.
#[derive(clap::Args)]
pub(crate) struct ResourceArgs {
    /// A dataset or a table, with PROJECT: in front if it is in another project
    #[arg(value_name = "DATASET[.TABLE]")]
    pub(crate) name: String,
    /// Insist that the name is a dataset's
    #[arg(short, long, conflicts_with = "table")]
    dataset: bool,
    /// Insist that the name is a table's
    #[arg(short, long)]
    table: bool,
}

impl Context<'_> {
    pub(crate) fn backend(&self) -> Result<&dyn Backend> {
        self.backend.as_deref().map_err(Clone::clone)
    }

    pub(crate) fn resource(&self, args: &ResourceArgs) -> Outcome<Resource> {
        if args.table || (!args.dataset && names_table(&args.name)) {
            self.table(&args.name).map(Resource::Table)
        } else {
            self.dataset(&args.name).map(Resource::Dataset)
        }
    }

    pub(crate) fn dataset(&self, name: &str) -> Outcome<DatasetRef> {
        refuse_uri(name)?;
        // `a.b` could be read as a project and a dataset, but far more often it is a table.
        if names_table(name) {
            return Err(Failure::usage(format!("`{name}` names a table, not a dataset"))
                .hint("a dataset is named as DATASET or PROJECT:DATASET"));
        }
        DatasetRef::parse(name, &self.project_id).map_err(Failure::usage)
    }

    pub(crate) fn table(&self, name: &str) -> Outcome<TableRef> {
        refuse_uri(name)?;
        // LOAD DATA can make a table whose name has dots. They follow its project and its dataset.
        if let Some((project, rest)) = name.split_once([':', '.'])
            && let Some((dataset, table)) = rest.split_once('.')
            && table.contains('.')
            && !rest.contains(':')
        {
            return Ok(DatasetRef::parse(dataset, project).map_err(Failure::usage)?.table(table));
        }
        TableRef::parse_decorated(name, &self.project_id).map_err(Failure::usage)
    }

    pub(crate) fn routine(&self, name: &str) -> Outcome<RoutineRef> {
        let name = self.table(name)?;
        Ok(RoutineRef::new(name.dataset(), name.table_id))
    }

    /// Reads `[PROJECT:][LOCATION.]JOB_ID`.
    pub(crate) fn job(&self, name: &str, location: Option<String>) -> JobReference {
        let (project_id, rest) = name.rsplit_once(':').unwrap_or((&self.project_id, name));
        let (location, job_id) = match rest.split_once('.') {
            Some((location, job_id)) => (Some(location.to_owned()), job_id),
            None => (location, rest),
        };
        JobReference { project_id: project_id.into(), job_id: job_id.into(), location }
    }

    /// A dataset's or table's name as the user would type it.
    pub(crate) fn short(&self, name: &impl ToString) -> String {
        let name = name.to_string();
        name.strip_prefix(&format!("{}:", self.project_id)).unwrap_or(&name).to_owned()
    }
}

fn names_table(name: &str) -> bool {
    name.rsplit(':').next().is_some_and(|rest| rest.contains('.'))
}

fn refuse_uri(name: &str) -> Outcome {
    if name.starts_with(StorageUri::SCHEME) {
        return Err(Failure::usage(format!("Expected a dataset or a table, but found {name}"))
            .hint("`loadbay storage` works on buckets and objects"));
    }
    Ok(())
}
