use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};

use super::format::Format;
use super::parse_time_zone;
use crate::{Error, Result, Type, calendar};

/// A load's options for reading values, as they were given.
#[derive(Debug, Clone, Copy, Default)]
pub struct FormatOptions<'a> {
    /// The zone of TIMESTAMP values that carry none.
    pub time_zone: Option<&'a str>,
    pub date: Option<&'a str>,
    pub datetime: Option<&'a str>,
    pub time: Option<&'a str>,
    pub timestamp: Option<&'a str>,
    /// Round and drop silently where BigQuery does. Otherwise such a value is refused.
    pub exact: bool,
}

/// [`FormatOptions`], checked and compiled.
#[derive(Debug, Clone, Default)]
pub struct LoadFormats {
    /// Absent for UTC.
    pub(super) zone: Option<TimeZone>,
    pub(super) formats: Vec<(Type, Arc<Format>)>,
    pub(super) exact: bool,
}

impl LoadFormats {
    pub fn new(options: FormatOptions<'_>) -> Result<Self> {
        let zone = match options.time_zone {
            Some(name) => parse_time_zone(name)
                .ok_or_else(|| Error::invalid(format!("Cannot set desired timezone: {name}.")))?,
            None => TimeZone::UTC,
        };
        let now = calendar::instant_to_civil(Timestamp::now().as_microsecond(), &zone);
        let (today, _) = calendar::split_days(now);
        let mut formats = Vec::new();
        for (option, ty, source) in [
            ("date_format", Type::Date, options.date),
            ("datetime_format", Type::DateTime, options.datetime),
            ("time_format", Type::Time, options.time),
            ("timestamp_format", Type::Timestamp, options.timestamp),
        ] {
            let Some(source) = source else { continue };
            let invalid =
                |why: &str| Error::invalid(format!("Invalid format for option '{option}': {why}"));
            let format = Format::new(source, ty, today).map_err(|why| invalid(&why))?;
            if !format.has_element() {
                return Err(invalid("The format has no date or time element"));
            }
            formats.push((ty, Arc::new(format)));
        }
        Ok(Self { zone: Some(zone).filter(|zone| !is_utc(zone)), formats, exact: options.exact })
    }

    /// The types that were given a format.
    pub fn formatted_types(&self) -> impl Iterator<Item = Type> {
        self.formats.iter().map(|(ty, _)| *ty)
    }
}

fn is_utc(zone: &TimeZone) -> bool {
    zone.to_offset(Timestamp::MIN) == Offset::UTC && zone.following(Timestamp::MIN).next().is_none()
}
