mod command;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use loadbay_api::LoadConfig;
use loadbay_load::clean::{Cleaned, Cleaning, Output};

use super::load::print_row_errors;
use crate::args::{ReadFlags, SourceArgs, examples};
use crate::context::Context;
use crate::failure::{Failure, Outcome};
use crate::interrupt;
use crate::output::counted;
use crate::terminal::{self, Severity, with_progress};

const OUTPUT: &str = "Writing the output";

#[derive(clap::Args)]
#[command(rename_all = "snake_case", after_help = examples(&[
    "loadbay clean export.csv -o orders.csv",
    "loadbay clean export.csv id:INTEGER,placed:DATE,note -o orders.parquet",
    "loadbay clean 'logs-*.csv' -o logs.csv.gz --max_size=4GB --schema_out=logs.json",
    "loadbay clean --all_strings --encoding=windows-1252 - -o - < export.csv",
]))]
pub(crate) struct Clean {
    #[command(flatten)]
    source: SourceArgs,
    /// Where to write: UTF-8 CSV, gzip for .gz, Parquet for .parquet, or - for standard output
    #[arg(short, long, help_heading = OUTPUT, value_name = "OUT")]
    output: PathBuf,
    /// Where to keep the rows that cannot be mended [default: beside OUT, as NAME.rejects.csv]
    #[arg(long, help_heading = OUTPUT, value_name = "FILE")]
    rejects: Option<PathBuf>,
    /// Write the output's schema here, as JSON
    #[arg(long, help_heading = OUTPUT, value_name = "FILE")]
    schema_out: Option<PathBuf>,
    /// Make every column a STRING, and leave each value's text alone
    #[arg(long, help_heading = OUTPUT)]
    all_strings: bool,
    /// What separates the output's fields; `tab` or `\t` for a tab [default: ,]
    #[arg(long, help_heading = OUTPUT, value_name = "CHAR", value_parser = parse_delimiter)]
    out_delimiter: Option<u8>,
    /// Split the output into numbered files of at most this size, such as 500MB or 2GiB
    #[arg(long, help_heading = OUTPUT, value_name = "SIZE", value_parser = parse_size)]
    max_size: Option<u64>,
    /// Put this in place of each U+FFFD; '' removes them
    #[arg(long, help_heading = OUTPUT, value_name = "TEXT")]
    replace_fffd: Option<String>,
    #[command(flatten)]
    flags: ReadFlags,
}

impl Clean {
    pub(super) fn run(self, context: &Context) -> Outcome {
        let (sources, schema) = self.source.resolve(context)?;
        let mut config = LoadConfig { schema, ..self.flags.into_config() };
        config.loadbay.replace_fffd = self.replace_fffd;
        let sources = sources.open(context)?;

        let mut stdout = Stdout { is_closed: false };
        let is_stream = self.output == Path::new("-");
        let cleaning = Cleaning {
            output: if is_stream {
                Output::Stream(&mut stdout)
            } else {
                Output::File(&self.output)
            },
            delimiter: self.out_delimiter,
            max_bytes: self.max_size,
            all_strings: self.all_strings,
            rejects: self.rejects.as_deref(),
            schema_file: self.schema_out.as_deref(),
        };
        let cleaned = with_progress("Cleaning", |progress| {
            interrupt::watch(progress);
            cleaning.run(&config, &sources, progress)
        });
        let undone = if is_stream { "The output is incomplete" } else { "No file was written" };
        interrupt::conclude_either(cleaned.as_ref().err(), "the output is written", undone);
        if stdout.is_closed {
            return Err(Failure::output(io::ErrorKind::BrokenPipe.into()));
        }
        let cleaned = cleaned?;

        let allowed = config.max_bad_records.unwrap_or(0);
        let has_failed = cleaned.report.bad_records > allowed;
        cleaned.report.notices.iter().for_each(terminal::note);
        let severity = if has_failed { Severity::Error } else { Severity::Warning };
        print_row_errors(&cleaned.report, Some(&config), severity);
        print_summary(&cleaned);

        let command = command::bq_load(&cleaned, self.schema_out.as_deref());
        if is_stream {
            terminal::hint(format_args!("once saved, the output loads with: {command}"));
        } else {
            writeln!(io::stdout(), "{}", terminal::escape(&command)).map_err(Failure::output)?;
        }
        if has_failed { Err(rejection(&cleaned)) } else { Ok(()) }
    }
}

fn print_summary(cleaned: &Cleaned) {
    let place = match &cleaned.files[..] {
        [] => "standard output".into(),
        [file] => file.display().to_string(),
        [first, .., last] => format!("{} ... {}", first.display(), last.display()),
    };
    let (written, rejected) = (cleaned.rows, cleaned.report.bad_records);
    let kept = cleaned.rejects.as_ref().filter(|_| rejected > 0);
    let kept = kept.map(|path| format!(" to {}", path.display())).unwrap_or_default();
    let read = counted(written + rejected, "row");
    terminal::done(
        "Cleaned",
        format_args!("{read}: {written} written to {place}, {rejected} rejected{kept}"),
    );
}

fn rejection(cleaned: &Cleaned) -> Failure {
    let rows = counted(cleaned.report.bad_records, "row");
    let failure = Failure::new(format!("The output lacks {rows} that could not be mended"))
        .hint("`--max_bad_records=N` allows up to N");
    if cleaned.rejects.is_some() { failure } else { failure.hint("`--rejects FILE` keeps them") }
}

/// Notes that its reader has left, which is no failure.
struct Stdout {
    is_closed: bool,
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let closes = |cause: &io::Error| cause.kind() == io::ErrorKind::BrokenPipe;
        io::stdout().write(bytes).inspect_err(|cause| self.is_closed |= closes(cause))
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

fn parse_delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | br"\t" => Ok(b'\t'),
        &[byte] => Ok(byte),
        _ => Err("expected one ASCII character"),
    }
}

fn parse_size(text: &str) -> Result<u64, &'static str> {
    let text = text.to_ascii_uppercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = unit.strip_suffix('B').unwrap_or(unit);
    let (prefix, base) = unit.strip_suffix('I').map_or((unit, 1000_f64), |prefix| (prefix, 1024.0));
    let power = ["", "K", "M", "G", "T"].iter().position(|&known| known == prefix);
    let bytes = number.trim().parse::<f64>().ok().zip(power);
    let bytes = bytes.map(|(number, power)| (number * base.powi(power as i32)) as u64);
    bytes.filter(|&bytes| bytes > 0).ok_or("expected a size such as 500MB or 2GiB")
}
