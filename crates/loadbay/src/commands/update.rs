use loadbay_api::{DatasetPatch, TablePatch, ViewDefinition};

use super::{expiration_time, milliseconds};
use crate::args::{
    DialectFlag, PartitionFlags, SchemaTableFlags, examples, read_schema, refuse_flags,
};
use crate::context::{Context, Resource, ResourceArgs};
use crate::failure::{Failure, Outcome};
use crate::terminal;

#[derive(clap::Args)]
#[command(rename_all = "snake_case", after_help = examples(&[
    "loadbay update --default_table_expiration=86400 scratch",
    "loadbay update --expiration=0 scratch.keep_this",
    "loadbay update hr.staff id:INTEGER,name:STRING,hired:DATE,left:DATE",
]))]
pub(crate) struct Update {
    #[command(flatten)]
    resource: ResourceArgs,
    /// A table's whole new schema, which may add NULLABLE columns and relax REQUIRED ones
    #[arg(value_name = "SCHEMA", conflicts_with = "schema")]
    columns: Option<String>,
    /// What it is for
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,

    /// How long new tables live; at least 3600, or 0 for ever
    #[arg(long, value_name = "SECONDS", help_heading = "Datasets")]
    default_table_expiration: Option<u32>,
    /// How long the partitions of new tables live, or 0 for ever
    #[arg(long, value_name = "SECONDS", help_heading = "Datasets")]
    default_partition_expiration: Option<u32>,

    /// The same as the SCHEMA argument
    #[arg(long, help_heading = "Tables")]
    schema: Option<String>,
    #[command(flatten)]
    schema_table: SchemaTableFlags,
    /// How long the table lives from now, or 0 for ever
    #[arg(long, value_name = "SECONDS", help_heading = "Tables")]
    expiration: Option<u32>,
    /// A view's new query
    #[arg(long, value_name = "SQL", help_heading = "Tables")]
    view: Option<String>,
    #[command(flatten)]
    dialect: DialectFlag,
    #[command(flatten)]
    partitions: PartitionFlags,
}

impl Update {
    pub(super) fn run(self, context: &Context) -> Outcome {
        let Self {
            resource,
            columns,
            description,
            default_table_expiration,
            schema,
            schema_table,
            expiration,
            default_partition_expiration,
            view,
            dialect,
            partitions,
        } = self;
        dialect.check()?;
        let schema = schema.or(columns);
        match context.resource(&resource)? {
            Resource::Dataset(dataset) => {
                let flags = [
                    ("--schema", schema.is_some()),
                    ("--expiration", expiration.is_some()),
                    ("--view", view.is_some()),
                    ("partitioning or clustering", partitions.is_given()),
                ];
                refuse_flags("a dataset", &flags)?;
                let default_table_expiration_ms = default_table_expiration.map(milliseconds);
                let patch = DatasetPatch {
                    description,
                    default_table_expiration_ms,
                    default_partition_expiration_ms: default_partition_expiration.map(milliseconds),
                };
                refuse_empty(&patch, "`--description` or `--default_table_expiration`")?;
                let updated = context.backend()?.patch_dataset(&dataset, &patch)?;
                terminal::done("Updated", format_args!("dataset {}", context.short(&dataset)));
                context.format.echo(&updated)
            }
            Resource::Table(table) => {
                let flags = [
                    ("--default_table_expiration", default_table_expiration.is_some()),
                    ("--default_partition_expiration", default_partition_expiration.is_some()),
                ];
                refuse_flags("a table", &flags)?;
                let mut stated = partitions.to_table(None);
                refuse_flags(
                    "an existing table",
                    &[("--range_partitioning", stated.range_partitioning.is_some())],
                )?;
                if stated.time_partitioning.is_some() {
                    stated = partitions
                        .to_table(context.backend()?.get_table(&table)?.time_partitioning);
                }
                let patch = TablePatch {
                    description,
                    schema: schema
                        .as_deref()
                        .map(|text| read_schema(text, &schema_table))
                        .transpose()?,
                    expiration_time: expiration.map(expiration_time),
                    time_partitioning: stated.time_partitioning,
                    clustering: stated.clustering,
                    require_partition_filter: stated.require_partition_filter,
                    view: view.map(ViewDefinition::new),
                };
                refuse_empty(&patch, "a schema, `--description` or `--expiration`")?;
                let updated = context.backend()?.patch_table(&table, &patch)?;
                terminal::done("Updated", format_args!("table {}", context.short(&table)));
                context.format.echo(&updated)
            }
        }
    }
}

fn refuse_empty<P: Default + PartialEq>(patch: &P, choices: &str) -> Outcome {
    if *patch == P::default() {
        return Err(Failure::usage("There is nothing to change").hint(format!("give {choices}")));
    }
    Ok(())
}
