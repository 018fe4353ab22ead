//! The report for people: each cause once, then the verdict, then what to run.

use std::collections::HashSet;
use std::io::{self, Write};

use clap::builder::styling::AnsiColor;
use loadbay_api::LoadConfig;
use loadbay_load::check::{Advice, Effect, Finding, Group, Problem, Report, Verdict};
use loadbay_schema::{Field, Mode, RowError, Schema};

use super::advice::{Operands, command};
use super::wording;
use crate::output::counted;
use crate::terminal::{BOLD, Severity, Snippet, escape, labelled};

/// For how many columns one cause is shown in full, and for how many more it is listed.
const SHOWN_COLUMNS: usize = 3;
const LISTED_COLUMNS: usize = 20;
/// How much of a further example is quoted.
const QUOTED_CHARS: usize = 60;
/// A label that would end beyond this column gets a line of its own.
const LINE_CHARS: usize = 90;

pub(super) fn print(report: &Report, config: &LoadConfig, operands: &Operands) -> io::Result<()> {
    let mut page = Page { text: String::new(), hints: HashSet::new() };
    let is_tolerated = report.bad_rows <= config.max_bad_records.unwrap_or(0);
    for groups in report.groups.chunk_by(|a, b| (a.problem, a.effect) == (b.problem, b.effect)) {
        let severity = match groups[0].effect {
            Effect::RefusesRow | Effect::Damages if is_tolerated => Severity::Warning,
            Effect::FailsJob | Effect::RefusesRow => Severity::Error,
            Effect::Damages => Severity::Warning,
            Effect::Harmless => Severity::Note,
        };
        let (shown, others) = groups.split_at(groups.len().min(SHOWN_COLUMNS));
        for (index, group) in shown.iter().enumerate() {
            page.group(group, severity, config);
            if index + 1 == shown.len() && !others.is_empty() {
                page.other_columns(others);
            }
            page.text.push('\n');
        }
    }
    page.verdict(report, config);
    if let Some(advice) = &report.advice {
        page.advice(advice, report, operands);
    }
    anstream::stdout().write_all(page.text.as_bytes())
}

struct Page {
    text: String,
    /// Those that have been given.
    hints: HashSet<String>,
}

impl Page {
    fn say(&mut self, color: AnsiColor, label: &str, message: &str) {
        self.text += &labelled(color, label, message);
    }

    fn heading(&mut self, text: &str) {
        self.text += &format!("\n{BOLD}{text}{BOLD:#}\n");
    }

    fn indented(&mut self, text: &str) {
        self.text += &format!("  {}\n", escape(text));
    }

    fn group(&mut self, group: &Group, severity: Severity, config: &LoadConfig) {
        let Some((first, others)) = group.examples.split_first() else { return };
        let title = group.title();
        if let Some(place) = &first.place {
            let label = first.label();
            let fits = place.excerpt.fault.end + label.len() <= LINE_CHARS;
            let snippet = Snippet {
                severity,
                title: &title,
                origin: &origin(place),
                text: &place.excerpt.text,
                first_line: place.excerpt.line,
                fault: place.excerpt.fault.clone(),
                label: fits.then_some(&label),
            };
            self.text += &snippet.render();
            if !fits {
                self.say(AnsiColor::BrightBlue, "why:", &label);
            }
        } else {
            let (color, label) = match severity {
                Severity::Error => (AnsiColor::BrightRed, "error:"),
                Severity::Warning => (AnsiColor::Yellow, "warning:"),
                Severity::Note => (AnsiColor::Cyan, "note:"),
            };
            self.say(color, label, &title);
            self.indented(&first.message);
        }
        others
            .iter()
            .for_each(|other| self.say(AnsiColor::BrightBlue, "also:", &brief(other, first)));
        let more = group.count - group.examples.len() as u64;
        if more > 0 {
            self.say(AnsiColor::BrightBlue, "also:", &counted(more, "other"));
        }
        if let Some(hint) = wording::hint(group, config).filter(|it| self.hints.insert(it.clone()))
        {
            self.say(AnsiColor::Cyan, "hint:", &hint);
        }
    }

    fn other_columns(&mut self, groups: &[Group]) {
        let entry = |group: &Group| {
            let name = group.column.as_ref().map_or("", |column| &column.name);
            match group.problem {
                Problem::DoubtfulType => format!("`{name}`"),
                _ => format!("`{name}` ({})", counted(group.count, "row")),
            }
        };
        let list = listed(groups.iter().map(entry));
        self.say(AnsiColor::Cyan, "note:", &format!("the same in {list}"));
    }

    fn verdict(&mut self, report: &Report, config: &LoadConfig) {
        let (rows, bad_rows) = (counted(report.rows, "row"), counted(report.bad_rows, "bad row"));
        let allowed = config.max_bad_records.unwrap_or(0);
        let skipping =
            if report.bad_rows > 0 { format!(" and skip {bad_rows}") } else { String::new() };
        match report.verdict {
            Verdict::Loads => {
                self.say(
                    AnsiColor::Green,
                    "OK:",
                    &format!("BigQuery would load {rows}{skipping}."),
                );
            }
            Verdict::Damages => {
                let message =
                    format!("BigQuery would load {rows}{skipping}, but not as the file has them.");
                self.say(AnsiColor::Yellow, "Damaged:", &message);
            }
            Verdict::Fails => {
                let mut message = "BigQuery would load nothing".to_owned();
                if report.bad_rows > allowed {
                    let all = counted(report.rows + report.bad_rows, "row");
                    message += &format!(": {bad_rows} in {all}, with {allowed} allowed");
                }
                self.say(AnsiColor::BrightRed, "Fails:", &(message + "."));
            }
        }
        if report.groups.iter().any(|group| group.count > group.examples.len() as u64) {
            let message =
                "`--format=json` lists every finding, and `--rejects FILE` keeps every bad row";
            self.say(AnsiColor::Cyan, "hint:", message);
        }
    }

    fn advice(&mut self, advice: &Advice, report: &Report, operands: &Operands) {
        match advice {
            Advice::Load { config, typed_by_cleaning, changes_crlf } => {
                self.heading("This schema holds for every row:");
                config.schema.iter().for_each(|schema| self.schema(schema, report.schema.as_ref()));
                if !typed_by_cleaning.is_empty() {
                    let typed = |field: &Field| format!("`{}` {}", field.name, field.ty.sql_name());
                    let typed = listed(typed_by_cleaning.iter().map(typed));
                    let message =
                        format!("`loadbay clean` rewrites values so that BigQuery takes {typed}");
                    self.say(AnsiColor::Cyan, "hint:", &message);
                }
                if *changes_crlf {
                    self.say(
                        AnsiColor::Cyan,
                        "note:",
                        "no flag keeps a quoted CRLF from becoming LF; Parquet does",
                    );
                }
                self.heading("Load it with:");
            }
            Advice::Clean { guesses_encoding: true, .. } => {
                self.heading("Clean it first, with the right encoding if this guess is wrong:");
            }
            Advice::Clean { .. } => self.heading("Clean it first:"),
        }
        self.indented(&command(advice, operands));
    }

    /// Points out where `schema` departs from the one that was `checked`.
    fn schema(&mut self, schema: &Schema, checked: Option<&Schema>) {
        let checked = checked.filter(|checked| checked.fields.len() == schema.fields.len());
        let width = schema.fields.iter().map(|field| field.name.chars().count()).max().unwrap_or(0);
        let described = |field: &Field| {
            field.type_text() + if field.mode == Mode::Required { " NOT NULL" } else { "" }
        };
        for (index, field) in schema.fields.iter().enumerate() {
            let mut line = format!("{:width$}  {}", field.name, described(field));
            let before = checked.map(|checked| described(&checked.fields[index]));
            if let Some(before) = before.filter(|before| *before != described(field)) {
                line += &format!("  (not {before})");
            }
            self.indented(&line);
        }
    }
}

fn origin(place: &RowError) -> String {
    format!("{}:{}", place.file.as_deref().unwrap_or("<stdin>"), place.line)
}

/// An example in one line: where it is, and its value or else the start of its row.
fn brief(finding: &Finding, first: &Finding) -> String {
    let Some(place) = &finding.place else { return finding.message.clone() };
    let is_about_row = matches!(
        finding.problem,
        Problem::LongRow | Problem::MissingColumn | Problem::StrayQuote | Problem::BackslashQuote
    );
    let value = place.value.as_ref().filter(|value| !value.is_empty() && !is_about_row);
    let text = value.unwrap_or(&place.excerpt.text);
    let cut = text.char_indices().nth(QUOTED_CHARS).map(|(at, _)| format!("{}...", &text[..at]));
    let is_same_file = first.place.as_ref().is_some_and(|first| first.file == place.file);
    let origin = if is_same_file { format!("line {}", place.line) } else { origin(place) };
    format!("{origin}: {}", cut.as_ref().unwrap_or(text))
}

fn listed(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().saturating_sub(LISTED_COLUMNS);
    let list = Vec::from_iter(items.take(LISTED_COLUMNS)).join(", ");
    if more > 0 { format!("{list} and {more} more") } else { list }
}
