//! The flags that partition and cluster a table.

use loadbay_api::{Clustering, PartitionRange, RangePartitioning, Table, TimePartitioning};
use loadbay_schema::Period;

use super::one_of;

const HEADING: &str = "Partitioning and clustering";

#[derive(Default, PartialEq, clap::Args)]
#[command(rename_all = "snake_case")]
pub(crate) struct PartitionFlags {
    /// Partition by time, a partition for each period [default: DAY]
    #[arg(long, help_heading = HEADING, value_name = "PERIOD", ignore_case = true)]
    #[arg(value_parser = one_of::<Period>(&["HOUR", "DAY", "MONTH", "YEAR"]))]
    time_partitioning_type: Option<Period>,
    /// The DATE, DATETIME or TIMESTAMP column to partition by [default: the time of loading]
    #[arg(long, help_heading = HEADING, value_name = "COLUMN")]
    time_partitioning_field: Option<String>,
    /// How long a partition lives after its end; 0 or less for ever
    #[arg(long, help_heading = HEADING, value_name = "SECONDS", allow_negative_numbers = true)]
    time_partitioning_expiration: Option<i64>,
    /// Partition by ranges of an INTEGER column; END is exclusive
    #[arg(long, help_heading = HEADING, value_name = "COLUMN,START,END,INTERVAL")]
    #[arg(value_parser = parse_ranges)]
    range_partitioning: Option<RangePartitioning>,
    /// Order the rows by up to four columns; '' for none
    #[arg(long, help_heading = HEADING, value_name = "COLUMN,...")]
    clustering_fields: Option<String>,
    /// Refuse queries that have no filter on the partitioning column
    #[arg(long, help_heading = HEADING, num_args = 0, default_missing_value = "true")]
    require_partition_filter: Option<bool>,
}

impl PartitionFlags {
    pub(crate) fn is_given(&self) -> bool {
        *self != Self::default()
    }

    /// A table that states what the flags do. They change `current`, an existing table's.
    pub(crate) fn to_table(&self, current: Option<TimePartitioning>) -> Table {
        let (period, field) = (self.time_partitioning_type, self.time_partitioning_field.clone());
        let seconds = self.time_partitioning_expiration;
        let is_by_time = period.is_some() || field.is_some() || seconds.is_some();
        let current = current.unwrap_or_default();
        let time_partitioning = is_by_time.then(|| TimePartitioning {
            period: period.unwrap_or(current.period),
            field: field.or(current.field),
            expiration_ms: seconds
                .map_or(current.expiration_ms, |it| (it > 0).then(|| it.saturating_mul(1000))),
            require_partition_filter: None,
        });
        let clustering = self.clustering_fields.as_ref().map(|names| Clustering {
            fields: names.split_terminator(',').map(|name| name.trim().to_owned()).collect(),
        });
        Table {
            time_partitioning,
            range_partitioning: self.range_partitioning.clone(),
            clustering,
            require_partition_filter: self.require_partition_filter,
            ..Table::default()
        }
    }
}

fn parse_ranges(text: &str) -> Result<RangePartitioning, String> {
    let [field, start, end, interval] = Vec::from_iter(text.split(',').map(str::trim))[..] else {
        return Err("expected COLUMN,START,END,INTERVAL".into());
    };
    let number = |text: &str| text.parse().map_err(|_| format!("{text:?} is not an INTEGER"));
    let range =
        PartitionRange { start: number(start)?, end: number(end)?, interval: number(interval)? };
    Ok(RangePartitioning { field: field.into(), range })
}
