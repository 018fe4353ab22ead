//! Runs the files in a crate's `tests/slt`, or with `SLT=text` those whose names hold that. The
//! warehouse's tests use this module too.
//!
//! Blank lines separate records, and `#` starts a comment line. Each crate adds kinds to these:
//!
//! ```text
//! query TYPE... [rowsort]  `names` in place of the types checks the column names as a first row
//! SQL                      a type may be just `ARRAY` or `STRUCT`
//! ----
//! VALUE | VALUE...         arrays read `[1, 2]`, structs `(1, a)`, an empty string `(empty)`
//!
//! query error MESSAGE      `...` in the message stands for anything
//! SQL
//! ```

use std::iter::zip;
use std::path::Path;
use std::{env, fs};

use arrow::array::RecordBatch;
use loadbay_schema::text::write_value;
use loadbay_schema::{Reason, Result, Schema, Type};
use loadbay_sql::{Constant, Ty};

/// What a record gave, if that is not what it expects.
pub(crate) type Outcome = Result<(), String>;

/// What one file's records run on.
pub(crate) trait Subject {
    /// The result's columns, and its rows as [`lines`].
    fn result(&self, sql: &str) -> Result<(Schema, Vec<String>)>;
    /// Whether an error whose message is like `pattern` may have `reason`.
    fn allows(reason: Reason, pattern: &str) -> bool;
    /// Runs a record of another kind than `query`.
    fn other(&mut self, kind: &str, rest: &str, body: &[&str]) -> Outcome;
}

pub(crate) fn check_files<S: Subject>(new_subject: impl Fn() -> S) {
    let wanted = env::var("SLT").unwrap_or_default();
    let (mut failures, mut records) = (Vec::new(), 0);
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/slt")).unwrap() {
        let entry = entry.unwrap();
        let name = entry.file_name().into_string().unwrap();
        if !name.contains(&wanted) {
            continue;
        }
        let mut subject = new_subject();
        for record in fs::read_to_string(entry.path()).unwrap().split("\n\n") {
            let record = Vec::from_iter(record.lines().skip_while(|line| line.starts_with('#')));
            let Some((header, body)) = record.split_first() else { continue };
            let (kind, rest) = header.split_once(' ').unwrap_or((header, ""));
            let outcome = match (kind, rest.strip_prefix("error ")) {
                ("query", Some(pattern)) => check_error(&subject, pattern, body),
                ("query", None) => check_rows(&subject, rest, body),
                _ => subject.other(kind, rest, body),
            };
            records += 1;
            if let Err(got) = outcome {
                failures.push(format!("{name}:\n{}\ngot: {got}", record.join("\n")));
            }
        }
    }
    assert!(records > 0);
    assert!(failures.is_empty(), "{} failed\n\n{}", failures.len(), failures.join("\n\n"));
}

pub(crate) fn expect(is_met: bool, got: String) -> Outcome {
    if is_met { Ok(()) } else { Err(got) }
}

fn check_rows(subject: &impl Subject, header: &str, body: &[&str]) -> Outcome {
    let (sql, expected) = body.split_at(body.iter().position(|line| *line == "----").unwrap());
    let (schema, mut rows) = subject.result(&sql.join("\n")).map_err(|error| error.message)?;
    let types = header.trim_end_matches(" rowsort");
    if types != header {
        rows.sort();
    }
    if types == "names" {
        rows.insert(0, Vec::from_iter(schema.fields.iter().map(|it| it.name.as_str())).join(" | "));
    } else {
        let actual = Vec::from_iter(schema.fields.iter().map(Ty::of));
        let unread = actual.iter().try_fold(types, |text, ty| {
            let rest =
                text.strip_prefix(&ty.to_string()).or_else(|| text.strip_prefix(ty.kind()))?;
            if rest.is_empty() { Some(rest) } else { rest.strip_prefix(' ') }
        });
        expect(unread == Some(""), Vec::from_iter(actual.iter().map(Ty::to_string)).join(" "))?;
    }
    expect(rows == expected[1..], rows.join("\n"))
}

pub(crate) fn check_error<S: Subject>(subject: &S, pattern: &str, sql: &[&str]) -> Outcome {
    let result = subject.result(&sql.join("\n"));
    let error = result.map_or_else(Ok, |(_, rows)| Err(format!("success {rows:?}")))?;
    let is_met = matches(&error.message, pattern) && S::allows(error.reason, pattern);
    expect(is_met, format!("{error:?}"))
}

fn matches(text: &str, pattern: &str) -> bool {
    let Some((start, rest)) = pattern.split_once("...") else { return text == pattern };
    text.strip_prefix(start).is_some_and(|text| {
        (0..=text.len()).filter_map(|at| text.get(at..)).any(|tail| matches(tail, rest))
    })
}

/// Each row as its values joined by ` | `.
pub(crate) fn lines(
    schema: &Schema,
    batches: impl Iterator<Item = Result<RecordBatch>>,
) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for batch in batches {
        let batch = batch?;
        assert_eq!(batch.schema(), schema.arrow());
        for row in 0..batch.num_rows() {
            let columns = zip(batch.columns(), &schema.fields);
            let cells = columns.map(|(column, it)| cell(&Constant::from_stored(column, row, it)));
            lines.push(Vec::from_iter(cells).join(" | "));
        }
    }
    Ok(lines)
}

fn cell(constant: &Constant) -> String {
    let joined = |parts: Vec<Constant>| parts.iter().map(cell).collect::<Vec<_>>().join(", ");
    match (constant.elements(), constant.members(), constant.as_value()) {
        (Some(elements), ..) => format!("[{}]", joined(elements)),
        (_, Some(members), _) => format!("({})", joined(members)),
        (.., Some(value)) => {
            let mut text = String::new();
            write_value(&value, constant.ty.scalar().unwrap_or(Type::Range), &mut text);
            if text.is_empty() { "(empty)".to_owned() } else { text }
        }
        _ => "NULL".to_owned(),
    }
}
