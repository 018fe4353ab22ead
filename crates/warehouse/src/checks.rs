//! The rules for what datasets, tables, buckets and jobs may state, apart from names and schemas.

use loadbay_api::Labels;
use loadbay_schema::calendar::MAX_TIMESTAMP;
use loadbay_schema::{Error, Result};

pub(crate) const DEFAULT_LOCATION: &str = "US";

const MAX_DESCRIPTION_CHARS: usize = 16_384;
const MAX_LOCATION_BYTES: usize = 63;
const MAX_FRIENDLY_NAME_CHARS: usize = 1024;
const MAX_LABELS: usize = 64;
const MAX_LABEL_CHARS: usize = 63;
const MIN_DEFAULT_EXPIRATION_MS: i64 = 3_600_000;
const LAST_TIME: i64 = MAX_TIMESTAMP / 1000;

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

pub(crate) fn description(given: Option<&str>) -> Result<Option<String>> {
    text("description", given, MAX_DESCRIPTION_CHARS)
}

pub(crate) fn friendly_name(given: Option<&str>) -> Result<Option<String>> {
    text("friendly name", given, MAX_FRIENDLY_NAME_CHARS)
}

/// An empty text is none.
fn text(what: &str, given: Option<&str>, max_chars: usize) -> Result<Option<String>> {
    if given.is_some_and(|text| text.chars().count() > max_chars) {
        return Err(Error::invalid(format!(
            "The {what} is too long. The maximum length is {max_chars} characters."
        )));
    }
    Ok(given.filter(|text| !text.is_empty()).map(str::to_owned))
}

pub(crate) fn labels(given: &Labels) -> Result<Labels> {
    if given.len() > MAX_LABELS {
        return Err(Error::invalid(format!("Too many labels. The maximum is {MAX_LABELS}.")));
    }
    let is_letter = |c: char| c.is_alphabetic() && !c.is_uppercase();
    let is_valid = |text: &str| {
        text.chars().count() <= MAX_LABEL_CHARS
            && text.chars().all(|c| is_letter(c) || c.is_numeric() || "_-".contains(c))
    };
    match given
        .iter()
        .find(|(key, value)| !(key.starts_with(is_letter) && is_valid(key) && is_valid(value)))
    {
        Some((key, value)) => Err(Error::invalid(format!(
            "Invalid label \"{key}:{value}\". Keys and values hold at most {MAX_LABEL_CHARS} \
             lowercase letters, digits, underscores and dashes, and a key starts with a letter."
        ))),
        None => Ok(given.clone()),
    }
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

/// The entries of a list that may also be given as one, in the member `name`.
pub(crate) fn one_or_many<'a, T: PartialEq>(
    name: &str,
    one: &'a Option<T>,
    many: &'a [T],
) -> Result<&'a [T]> {
    match (one.as_slice(), many) {
        (entries, []) | ([], entries) => Ok(entries),
        (one, many) if one == many => Ok(one),
        _ => Err(Error::invalid(format!("Give either {name} or {name}s, not both"))),
    }
}
