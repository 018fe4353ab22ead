//! The flags that say what a load does to its table.

use loadbay_api::{CreateDisposition, LoadConfig, SchemaUpdateOption, WriteDisposition};

use crate::args::{HiveFlags, PartitionFlags, ReadFlags, one_of};
use crate::failure::{Failure, Outcome};

const TABLE: &str = "Writing the table";

#[derive(clap::Args)]
#[command(rename_all = "snake_case")]
pub(crate) struct Flags {
    /// Replace the table's rows and schema, instead of appending
    #[arg(long, help_heading = TABLE)]
    replace: bool,
    /// Replace the table's rows and keep its schema
    #[arg(long, help_heading = TABLE)]
    replace_data: bool,
    /// What to do with the table's rows; WRITE_EMPTY fails if there are any
    #[arg(long, help_heading = TABLE, value_name = "HOW", ignore_case = true)]
    #[arg(value_parser = one_of::<WriteDisposition>(&["WRITE_APPEND", "WRITE_TRUNCATE", "WRITE_TRUNCATE_DATA", "WRITE_EMPTY"]))]
    write_disposition: Option<WriteDisposition>,
    /// Whether to create a missing table
    #[arg(long, help_heading = TABLE, value_name = "WHEN", ignore_case = true)]
    #[arg(value_parser = one_of::<CreateDisposition>(&["CREATE_IF_NEEDED", "CREATE_NEVER"]))]
    create_disposition: Option<CreateDisposition>,
    /// Let the load add columns or relax REQUIRED ones; repeatable
    #[arg(long, help_heading = TABLE, value_name = "OPTION", ignore_case = true, value_delimiter = ',')]
    #[arg(value_parser = one_of::<SchemaUpdateOption>(&["ALLOW_FIELD_ADDITION", "ALLOW_FIELD_RELAXATION"]))]
    schema_update_option: Vec<SchemaUpdateOption>,
    #[command(flatten)]
    partitions: PartitionFlags,
    #[command(flatten)]
    read: ReadFlags,
    #[command(flatten)]
    hive: HiveFlags,
}

impl Flags {
    pub(crate) fn into_config(self) -> Outcome<LoadConfig> {
        let mut stated = self.partitions.to_table(None);
        match (&mut stated.time_partitioning, stated.require_partition_filter) {
            (Some(by_time), required) => by_time.require_partition_filter = required,
            (None, Some(true)) => {
                let message = "In a load, `--require_partition_filter` needs time partitioning";
                return Err(Failure::usage(message).hint("`mk` and `update` set it on any table"));
            }
            (None, _) => {}
        }
        Ok(LoadConfig {
            time_partitioning: stated.time_partitioning,
            range_partitioning: stated.range_partitioning,
            clustering: stated.clustering,
            write_disposition: self.write_disposition()?,
            create_disposition: self.create_disposition,
            schema_update_options: self.schema_update_option,
            hive_partitioning_options: self.hive.options(),
            ..self.read.into_config()
        })
    }

    fn write_disposition(&self) -> Outcome<Option<WriteDisposition>> {
        let replace = self.replace.then_some(WriteDisposition::WriteTruncate);
        let replace_data = self.replace_data.then_some(WriteDisposition::WriteTruncateData);
        let mut given = [replace, replace_data, self.write_disposition].into_iter().flatten();
        let first = given.next();
        if given.any(|other| Some(other) != first) {
            return Err(Failure::usage(
                "Give only one of `--replace`, `--replace_data` and `--write_disposition`",
            ));
        }
        Ok(first)
    }
}
