use loadbay_api::{Dataset, Table, ViewDefinition};
use loadbay_schema::{DatasetRef, Reason, Result, TableRef};

use super::{expiration_time, milliseconds};
use crate::args::{
    DialectFlag, ExternalFlags, PartitionFlags, SchemaTableFlags, examples, read_schema,
    refuse_flags,
};
use crate::context::{Context, Resource, ResourceArgs};
use crate::failure::{Failure, Outcome};
use crate::output::Describe;
use crate::terminal;

#[derive(clap::Args)]
#[command(rename_all = "snake_case", after_help = examples(&[
    "loadbay mk hr",
    "loadbay mk --location=us-central1 --default_table_expiration=86400 scratch",
    "loadbay mk hr.staff id:INTEGER,name:STRING,hired:DATE",
    "loadbay mk --view='SELECT name FROM hr.staff' hr.names",
    "loadbay mk --external_table_definition='CSV=gs://hr-files/staff-*.csv' hr.live",
]))]
pub(crate) struct Mk {
    #[command(flatten)]
    resource: ResourceArgs,
    /// A table's columns: name:TYPE,... or a JSON schema file
    #[arg(value_name = "SCHEMA", conflicts_with = "schema")]
    columns: Option<String>,
    /// Succeed, changing nothing, if it exists already
    #[arg(short, long)]
    force: bool,
    /// What it is for
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,

    /// Where the dataset lives [default: US]
    #[arg(long, alias = "data_location", help_heading = "Datasets")]
    location: Option<String>,
    /// How long new tables live; at least 3600
    #[arg(long, value_name = "SECONDS", help_heading = "Datasets")]
    default_table_expiration: Option<u32>,
    /// How long the partitions of new tables live
    #[arg(long, value_name = "SECONDS", help_heading = "Datasets")]
    default_partition_expiration: Option<u32>,

    /// The same as the SCHEMA argument
    #[arg(long, help_heading = "Tables")]
    schema: Option<String>,
    #[command(flatten)]
    schema_table: SchemaTableFlags,
    /// How long the table lives [default: as its dataset says]
    #[arg(long, value_name = "SECONDS", help_heading = "Tables", value_parser = clap::value_parser!(u32).range(1..))]
    expiration: Option<u32>,
    /// Make a view of this query
    #[arg(long, value_name = "SQL", help_heading = "Tables")]
    view: Option<String>,
    #[command(flatten)]
    dialect: DialectFlag,
    #[command(flatten)]
    external: ExternalFlags,
    #[command(flatten)]
    partitions: PartitionFlags,
}

impl Mk {
    pub(super) fn run(mut self, context: &Context) -> Outcome {
        self.dialect.check()?;
        self.schema = self.schema.or(self.columns.take());
        match context.resource(&self.resource)? {
            Resource::Dataset(dataset) => self.make_dataset(context, dataset),
            Resource::Table(table) => self.make_table(context, table),
        }
    }

    fn make_dataset(&self, context: &Context, dataset_reference: DatasetRef) -> Outcome {
        refuse_flags(
            "a dataset",
            &[
                ("--schema", self.schema.is_some()),
                ("--expiration", self.expiration.is_some()),
                ("--view", self.view.is_some()),
                ("partitioning or clustering", self.partitions.is_given()),
            ],
        )?;
        let is_external = self.external.config(&self.schema_table)?.is_some();
        refuse_flags("a dataset", &[("--external_table_definition", is_external)])?;
        let what = format!("dataset {}", context.short(&dataset_reference));
        let made = context.backend()?.insert_dataset(&Dataset {
            dataset_reference,
            description: self.description.clone(),
            location: self.location.clone(),
            default_table_expiration_ms: self.default_table_expiration.map(milliseconds),
            default_partition_expiration_ms: self.default_partition_expiration.map(milliseconds),
            ..Dataset::default()
        });
        self.report(context, &what, made)
    }

    fn make_table(&self, context: &Context, table_reference: TableRef) -> Outcome {
        refuse_flags(
            "a table",
            &[
                ("--location", self.location.is_some()),
                ("--default_table_expiration", self.default_table_expiration.is_some()),
                ("--default_partition_expiration", self.default_partition_expiration.is_some()),
            ],
        )?;
        let noun = if self.view.is_some() { "view" } else { "table" };
        let what = format!("{noun} {}", context.short(&table_reference));
        let dataset = context.short(&table_reference.dataset());
        let made = context.backend()?.insert_table(&Table {
            table_reference,
            description: self.description.clone(),
            schema: self
                .schema
                .as_deref()
                .map(|text| read_schema(text, &self.schema_table))
                .transpose()?,
            expiration_time: self.expiration.and_then(expiration_time),
            external_data_configuration: self.external.config(&self.schema_table)?,
            view: self.view.as_deref().map(ViewDefinition::new),
            ..self.partitions.to_table(None)
        });
        match made {
            Err(error) if error.message.starts_with("Not found: Dataset") => {
                Err(Failure::new(error).hint(format!("`loadbay mk {dataset}` creates it")))
            }
            made => self.report(context, &what, made),
        }
    }

    fn report(&self, context: &Context, what: &str, made: Result<impl Describe>) -> Outcome {
        match made {
            Err(error) if self.force && error.reason == Reason::Duplicate => {
                terminal::note(format_args!("{what} exists already and is unchanged"));
                Ok(())
            }
            made => {
                let made = made?;
                terminal::done("Created", what);
                context.format.echo(&made)
            }
        }
    }
}
