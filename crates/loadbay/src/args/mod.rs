//! The grammar of the command line. Each command declares its own flags.

mod dialect;
mod external;
mod partitioning;
mod path;
mod read_flags;
mod remote;
mod schema;
mod sources;
mod spelling;

use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::builder::styling::{AnsiColor, Styles};
use clap::error::{ContextKind, ContextValue};
use clap::parser::ValueSource;
use clap::{ArgAction, ArgMatches, CommandFactory, FromArgMatches, Parser};
use loadbay_schema::names::{check_job, check_project};

pub(crate) use self::dialect::DialectFlag;
pub(crate) use self::external::{ExternalFlags, HiveFlags};
pub(crate) use self::partitioning::PartitionFlags;
pub(crate) use self::path::{expand_path, refuse_url};
pub(crate) use self::read_flags::{ReadFlags, one_of};
pub(crate) use self::remote::{Cloud, RemoteFlags};
pub(crate) use self::schema::{SchemaTableFlags, read_schema};
pub(crate) use self::sources::{SourceArgs, Sources};
use crate::commands::Command;
use crate::context::DEFAULT_PROJECT;
use crate::failure::{Failure, Outcome};
use crate::output::Format;
use crate::terminal::escape;

const STYLES: Styles = Styles::styled()
    .header(AnsiColor::Green.on_default().bold())
    .usage(AnsiColor::Green.on_default().bold())
    .literal(AnsiColor::Cyan.on_default().bold())
    .placeholder(AnsiColor::Cyan.on_default());

/// Formats the examples at the end of a command's help.
pub(crate) fn examples(lines: &[&str]) -> String {
    let header = STYLES.get_header();
    format!("{header}Examples:{header:#}\n  {}", lines.join("\n  "))
}

/// Load CSV files into a BigQuery-compatible warehouse, and query them
#[derive(Parser)]
#[command(name = "loadbay", version, styles = STYLES, args_override_self = true, max_term_width = 100)]
#[command(
    rename_all = "snake_case",
    next_help_heading = "Global options",
    next_display_order = 100
)]
#[command(after_help = examples(&[
    "loadbay demo",
    "loadbay load hr.staff staff.csv",
    "loadbay query 'SELECT COUNT(*) FROM hr.staff'",
    "loadbay help load",
]))]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// Where the warehouse lives; by default in your user's data folder
    #[arg(
        long,
        global = true,
        value_name = "DIR",
        env = "LOADBAY_DATA_DIR",
        hide_env_values = true
    )]
    pub(crate) data_dir: Option<PathBuf>,
    /// The project of names that give none
    #[arg(long, global = true, value_name = "ID", default_value = DEFAULT_PROJECT)]
    #[arg(value_parser = project_id)]
    pub(crate) project_id: String,
    /// How to print results
    #[arg(long, global = true, value_enum, default_value_t)]
    pub(crate) format: Format,
    /// The id for a load, an extract or a query; running the command again then repeats nothing
    #[arg(long, global = true, value_name = "ID", value_parser = job_id)]
    pub(crate) job_id: Option<String>,
    /// The memory that queries share before they spill to disk, such as 500MB; by default half of
    /// the machine's
    #[arg(long, global = true, value_name = "SIZE", env = "LOADBAY_QUERY_MEMORY")]
    #[arg(hide_env_values = true, value_parser = memory_size)]
    pub(crate) query_memory: Option<u64>,
    /// Print only results, warnings and errors
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub(crate) quiet: bool,
    /// Also print each request to a server
    #[arg(short, long, global = true)]
    pub(crate) verbose: bool,
    #[command(flatten)]
    pub(crate) remote: RemoteFlags,
    #[arg(skip)]
    pub(crate) typed: Typed,
}

/// Which flags stand on the command line itself. Where they do not apply they are refused, whereas
/// a variable is set for all commands.
#[derive(Default)]
pub(crate) struct Typed {
    pub(crate) data_dir: bool,
    pub(crate) query_memory: bool,
}

impl Typed {
    fn of(matches: &ArgMatches) -> Self {
        let is_typed = |id| matches.value_source(id) == Some(ValueSource::CommandLine);
        Self { data_dir: is_typed("data_dir"), query_memory: is_typed("query_memory") }
    }
}

fn memory_size(text: &str) -> Result<u64, &'static str> {
    let text = text.to_ascii_uppercase();
    let sizes = [("MB", 20), ("GB", 30)].map(|(unit, shift)| {
        text.strip_suffix(unit)?.trim_end().parse::<u64>().ok()?.checked_mul(1 << shift)
    });
    let size = sizes.into_iter().flatten().find(|bytes| *bytes >= 64 << 20);
    size.ok_or("expected a whole number of MB or GB, and at least 64MB")
}

fn job_id(text: &str) -> Result<String, String> {
    check_job(text).map(|()| text.into()).map_err(|error| escape(&error.message).into_owned())
}

fn project_id(text: &str) -> Result<String, String> {
    check_project(text).map(|()| text.into()).map_err(|error| escape(&error.message).into_owned())
}

/// Reads the process's arguments. Asking for help, or a mistake, ends the process.
pub(crate) fn parse() -> Cli {
    let mut grammar = Cli::command();
    let line = spelling::respell(&grammar, &std::env::args_os().skip(1).collect::<Vec<_>>());
    if line.sets_a_switch {
        grammar = let_switches_take_values(grammar);
    }
    grammar
        .try_get_matches_from(std::iter::once("loadbay".into()).chain(line.args))
        .and_then(|matches| {
            Ok(Cli { typed: Typed::of(&matches), ..Cli::from_arg_matches(&matches)? })
        })
        .unwrap_or_else(|error| escape_quoted_arguments(error).exit())
}

/// Admits `--switch=false`. It is done on demand, to keep `[=VALUE]` out of the help.
fn let_switches_take_values(command: clap::Command) -> clap::Command {
    command.mut_subcommands(let_switches_take_values).mut_args(|arg| {
        if !spelling::is_switch(&arg) {
            return arg;
        }
        let default = matches!(arg.get_action(), ArgAction::SetTrue).then_some("false");
        arg.action(ArgAction::Set)
            .num_args(0..=1)
            .require_equals(true)
            .value_name("true|false")
            .value_parser(BoolishValueParser::new())
            .default_missing_value("true")
            .default_value(default)
    })
}

/// An argument may be a file name that the shell put there, so it is not safe to print as it is.
fn escape_quoted_arguments(mut error: clap::Error) -> clap::Error {
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidValue, ContextKind::InvalidSubcommand]
    {
        if let Some(ContextValue::String(text)) = error.get(kind) {
            error.insert(kind, ContextValue::String(escape(text).into_owned()));
        }
    }
    error.remove(ContextKind::Suggested);
    error
}

/// Refuses the first of `flags` that was given, since it means nothing for `subject`.
pub(crate) fn refuse_flags(subject: &str, flags: &[(&str, bool)]) -> Outcome {
    match flags.iter().find(|(_, given)| *given) {
        Some((flag, _)) => Err(Failure::usage(format!("`{flag}` does not apply to {subject}"))),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_grammar_is_consistent() {
        Cli::command().debug_assert();
        let_switches_take_values(Cli::command()).debug_assert();
    }
}
