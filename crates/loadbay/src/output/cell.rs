//! A fact about a dataset, table, job or object, rounded for people or exact for programs.

use std::fmt;

use indicatif::{DecimalBytes, HumanCount};
use jiff::Timestamp;

pub(crate) enum Cell {
    Absent,
    Text(String),
    Count(u64),
    Bytes(u64),
    /// Milliseconds since the Unix epoch.
    Time(i64),
    /// Milliseconds.
    Duration(i64),
}

impl Cell {
    pub(crate) fn text(text: &impl ToString) -> Self {
        Self::Text(text.to_string())
    }

    pub(crate) fn maybe<T>(value: Option<T>, cell: impl FnOnce(T) -> Self) -> Self {
        value.map_or(Self::Absent, cell)
    }

    pub(super) fn is_quantity(&self) -> bool {
        matches!(self, Self::Count(_) | Self::Bytes(_) | Self::Duration(_))
    }

    /// Sizes in bytes, durations in seconds and times in RFC 3339.
    pub(super) fn exact(self) -> Option<String> {
        match self {
            Self::Absent => None,
            Self::Text(text) => Some(text),
            Self::Count(number) | Self::Bytes(number) => Some(number.to_string()),
            Self::Time(ms) => Some(time_text(ms, "%FT%T%.3fZ")),
            Self::Duration(ms) => Some((ms as f64 / 1000.0).to_string()),
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Absent => Ok(()),
            Self::Text(ref text) => f.write_str(text),
            Self::Count(count) => HumanCount(count).fmt(f),
            Self::Bytes(bytes) => DecimalBytes(bytes).fmt(f),
            Self::Time(ms) => f.write_str(&time_text(ms, "%F %T UTC")),
            Self::Duration(ms) => f.write_str(&duration_text(ms)),
        }
    }
}

fn time_text(ms: i64, pattern: &str) -> String {
    Timestamp::from_millisecond(ms)
        .map_or_else(|_| format!("{ms} ms after 1970"), |time| time.strftime(pattern).to_string())
}

fn duration_text(ms: i64) -> String {
    match ms {
        ..1000 => format!("{ms}ms"),
        1000..60_000 => format!("{:.2}s", ms as f64 / 1000.0),
        _ => {
            let s = ms / 1000;
            let parts =
                [(s / 86_400, 'd'), (s / 3600 % 24, 'h'), (s / 60 % 60, 'm'), (s % 60, 's')];
            let parts = parts.iter().filter(|(n, _)| *n > 0).map(|(n, unit)| format!("{n}{unit}"));
            parts.collect::<Vec<_>>().join(" ")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_use_the_units_that_fit() {
        let texts = [7, 1250, 61_000, 86_400_000, 90_000_000].map(duration_text);
        assert_eq!(texts, ["7ms", "1.25s", "1m 1s", "1d", "1d 1h"]);
    }
}
