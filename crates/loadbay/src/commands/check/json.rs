//! The report for programs. Findings are written as they are made, so their number is no limit.

use std::io::{self, BufWriter, Stdout, Write};

use loadbay_load::check::{Advice, Finding, Group, Report};
use loadbay_schema::Schema;
use serde::Serialize;
use serde_json::{Value, json};

use super::advice::{Operands, command};

const START: &str = "{\n  \"findings\": [";

pub(super) struct Writer {
    out: BufWriter<Stdout>,
    has_started: bool,
    /// After a failed write the check goes on, since its exit status is still wanted.
    state: io::Result<()>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    cause: &'static str,
    effect: &'static str,
    message: &'a str,
    file: Option<&'a str>,
    line: Option<u64>,
    byte_offset: Option<u64>,
    column: Option<&'a str>,
    value: Option<&'a str>,
}

impl Writer {
    pub(super) fn new() -> Self {
        Self { out: BufWriter::new(io::stdout()), has_started: false, state: Ok(()) }
    }

    pub(super) fn add(&mut self, finding: &Finding, schema: Option<&Schema>) {
        let place = finding.place.as_ref();
        let entry = Entry {
            cause: finding.problem.code(),
            effect: finding.effect.code(),
            message: &finding.message,
            file: place.and_then(|place| place.file.as_deref()),
            line: place.map(|place| place.line),
            byte_offset: place.map(|place| place.byte_offset),
            column: finding.column.zip(schema).map(|(at, schema)| schema.fields[at].name.as_str()),
            value: place.and_then(|place| place.value.as_deref()),
        };
        if self.state.is_ok() {
            let lead = if std::mem::replace(&mut self.has_started, true) { "," } else { START };
            self.state = write!(self.out, "{lead}\n    ")
                .and_then(|()| Ok(serde_json::to_writer(&mut self.out, &entry)?));
        }
    }

    pub(super) fn finish(mut self, report: &Report, operands: &Operands) -> io::Result<()> {
        self.state?;
        let summary = json!({
            "groups": Vec::from_iter(report.groups.iter().map(group)),
            "verdict": report.verdict.code(),
            "rows": report.rows,
            "badRows": report.bad_rows,
            "schema": report.schema.as_ref().map(|schema| &schema.fields),
            "advice": report.advice.as_ref().map(|it| advice(it, operands)),
        });
        let summary = serde_json::to_string_pretty(&summary)?;
        let lead = if self.has_started { "\n  " } else { START };
        writeln!(self.out, "{lead}],{}", summary.trim_start_matches('{'))?;
        self.out.flush()
    }
}

fn group(group: &Group) -> Value {
    let places = group.examples.iter().filter_map(|example| example.place.as_ref());
    json!({
        "cause": group.problem.code(),
        "effect": group.effect.code(),
        "column": group.column.as_ref().map(|column| &column.name),
        "count": group.count,
        "firstLines": Vec::from_iter(places.map(|place| place.line)),
    })
}

fn advice(advice: &Advice, operands: &Operands) -> Value {
    let command = command(advice, operands);
    match advice {
        Advice::Load { config, .. } => {
            let schema = config.schema.as_ref().map(|schema| &schema.fields);
            json!({"action": "load", "command": command, "schema": schema})
        }
        Advice::Clean { .. } => json!({"action": "clean", "command": command}),
    }
}
