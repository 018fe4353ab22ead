//! What the store keeps for the warehouse without reading it: JSON, and times in milliseconds.

use jiff::Timestamp;
use loadbay_schema::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) fn write(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(Error::internal)
}

pub(crate) fn read<T: DeserializeOwned>(record: &str) -> Result<T> {
    serde_json::from_str(record).map_err(Error::internal)
}

pub(crate) fn timestamp(milliseconds: i64) -> Result<Timestamp> {
    Timestamp::from_millisecond(milliseconds).map_err(Error::internal)
}
