//! Everything that is written to standard output.

mod cell;
mod describe;
mod pretty;
mod rows;

use std::io::{self, BufWriter, StdoutLock, Write};

use serde::Serialize;

pub(crate) use loadbay_load::counted;

pub(crate) use self::cell::Cell;
pub(crate) use self::describe::{Describe, Property, text};
pub(crate) use self::rows::{print_rows, start_rows};
use crate::failure::{Failure, Outcome};
use crate::terminal::escape;

/// A limit that nothing reaches and that every back end can hold.
pub(crate) const NO_LIMIT: u64 = i64::MAX as u64;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    #[default]
    Pretty,
    #[value(alias = "prettyjson")]
    Json,
    Csv,
}

impl Format {
    /// How many rows to print. Only output for people has a limit that nobody asked for.
    pub(crate) fn limit(self, given: Option<u64>, pretty_default: u64) -> u64 {
        given.unwrap_or(if self == Self::Pretty { pretty_default } else { NO_LIMIT }).min(NO_LIMIT)
    }

    /// Prints a row for each item.
    pub(crate) fn list<T: Describe>(self, items: &[T]) -> Outcome {
        match self {
            Self::Pretty if items.is_empty() => Ok(()),
            Self::Pretty => {
                let properties = T::properties();
                print_lines(pretty::list(properties.iter().filter(|p| p.is_listed), items))
            }
            Self::Json => print_json(&items),
            Self::Csv => print_csv(items),
        }
    }

    /// Prints all that is known of one item.
    pub(crate) fn show<T: Describe>(self, item: &T) -> Outcome {
        match self {
            Self::Pretty => print_lines(pretty::properties(item)),
            Self::Json => print_json(item),
            Self::Csv => print_csv(std::slice::from_ref(item)),
        }
    }

    /// Gives programs what a command made. People have been told on standard error.
    pub(crate) fn echo<T: Describe>(self, item: &T) -> Outcome {
        if self == Self::Pretty { Ok(()) } else { self.show(item) }
    }
}

/// Prints lines for people to read.
pub(crate) fn print_lines(lines: impl IntoIterator<Item: AsRef<str>>) -> Outcome {
    print(|out| lines.into_iter().try_for_each(|line| writeln!(out, "{}", escape(line.as_ref()))))
}

fn print_json(value: &impl Serialize) -> Outcome {
    print(|out| {
        serde_json::to_writer_pretty(&mut *out, value)?;
        writeln!(out)
    })
}

fn print_csv<T: Describe>(items: &[T]) -> Outcome {
    let properties = T::properties();
    let mut text = Vec::new();
    let names = properties.iter().map(|p| Some(p.name.to_lowercase().replace(' ', "_")));
    rows::push_csv_record(&mut text, names);
    for item in items {
        rows::push_csv_record(&mut text, properties.iter().map(|p| (p.cell)(item).exact()));
    }
    print_bytes(&text)
}

pub(crate) fn print_bytes(bytes: &[u8]) -> Outcome {
    print(|out| out.write_all(bytes))
}

fn print(write: impl FnOnce(&mut BufWriter<StdoutLock>) -> io::Result<()>) -> Outcome {
    let mut out = BufWriter::new(io::stdout().lock());
    write(&mut out).and_then(|()| out.flush()).map_err(Failure::output)
}
