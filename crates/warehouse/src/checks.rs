//! The rules for what datasets, tables and buckets may state, apart from names and schemas.

use loadbay_schema::{Error, Result};

pub(crate) const DEFAULT_LOCATION: &str = "US";

const MAX_DESCRIPTION_CHARS: usize = 16_384;
const MAX_LOCATION_BYTES: usize = 63;
const MIN_DEFAULT_EXPIRATION_MS: i64 = 3_600_000;
/// The end of 9999-12-31.
const LAST_TIME: i64 = 253_402_300_799_999;

/// Returns BigQuery's spelling: multi-regions in capitals, and regions in small letters.
pub(crate) fn location(given: Option<&str>) -> Result<String> {
    let name = given.unwrap_or(DEFAULT_LOCATION);
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
    if !(1..=MAX_LOCATION_BYTES).contains(&name.len()) || !name.bytes().all(is_allowed) {
        return Err(Error::invalid(format!(
            "Invalid location \"{name}\". A location is a name such as US, EU or us-central1."
        )));
    }
    Ok(if name.contains('-') { name.to_ascii_lowercase() } else { name.to_ascii_uppercase() })
}

/// An empty description is none.
pub(crate) fn description(given: Option<&str>) -> Result<Option<String>> {
    if given.is_some_and(|text| text.chars().count() > MAX_DESCRIPTION_CHARS) {
        return Err(Error::invalid(format!(
            "The description is too long. The maximum length is {MAX_DESCRIPTION_CHARS} characters."
        )));
    }
    Ok(given.filter(|text| !text.is_empty()).map(str::to_owned))
}

/// 0 is none.
pub(crate) fn default_expiration(given: Option<i64>, now: i64) -> Result<Option<i64>> {
    match given {
        None | Some(0) => Ok(None),
        Some(span) if (MIN_DEFAULT_EXPIRATION_MS..=LAST_TIME - now).contains(&span) => Ok(given),
        Some(span) => Err(Error::invalid(format!(
            "Invalid default table expiration of {span} ms. It must be at least \
             {MIN_DEFAULT_EXPIRATION_MS} ms (one hour) and end before the year 10000."
        ))),
    }
}

/// A time in the past is refused: it would delete the table, and is most likely in seconds.
pub(crate) fn expiration(given: Option<i64>, now: i64) -> Result<Option<i64>> {
    match given {
        Some(time) if time <= now || time > LAST_TIME => Err(Error::invalid(format!(
            "Invalid expiration time {time}. In milliseconds since 1970, it must lie in the \
             future and before the year 10000."
        ))),
        _ => Ok(given),
    }
}
