//! BigQuery takes rows for a partition that has expired, and drops them without a word.

use loadbay_schema::{Arrangement, Error, Partition, Result};

/// Fails if rows written to `partition` at the time `now` would vanish.
pub fn refuse_expired(arrangement: &Arrangement, partition: Partition, now: i64) -> Result<()> {
    match &arrangement.partitioning {
        Some(partitioning) if arrangement.has_expired(partition, now) => {
            Err(Error::invalid(format!(
                "Partition {} has already expired, so its rows would be lost.",
                partitioning.id(partition)
            )))
        }
        _ => Ok(()),
    }
}
