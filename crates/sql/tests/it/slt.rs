//! Runs the files in `tests/slt`. Blank lines separate records, and `#` starts a comment line.
//! `SLT=text` picks the files whose names hold it. A type may be just `ARRAY` or `STRUCT`.
//!
//! ```text
//! table NAME COLUMNS       adds a file to a table: see `Fixture::add`
//! ROW...
//!
//! query TYPE... [rowsort]  `names` in place of the types checks the column names as a first row
//! SQL
//! ----
//! ROW...
//!
//! query error MESSAGE      `...` in the message stands for anything
//! SQL
//! ```

use std::fs;
use std::path::Path;

use loadbay_schema::Reason;
use loadbay_sql::Ty;

use crate::fixture::{Fixture, lines};

#[test]
fn every_record_passes() {
    let only = std::env::var("SLT").unwrap_or_default();
    let (mut failures, mut queries) = (Vec::new(), 0);
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/slt")).unwrap() {
        let path = entry.unwrap().path();
        if !path.file_name().unwrap().to_str().unwrap().contains(&only) {
            continue;
        }
        let text = fs::read_to_string(&path).unwrap();
        let mut fixture = Fixture::new();
        for record in text.split("\n\n") {
            let record: Vec<_> = record.lines().skip_while(|line| line.starts_with('#')).collect();
            let Some((header, body)) = record.split_first() else { continue };
            let outcome = match header.split_once(' ').unwrap() {
                ("table", rest) => {
                    let (name, columns) = rest.split_once(' ').unwrap();
                    fixture.add(name, columns, body);
                    continue;
                }
                ("query", rest) => match rest.strip_prefix("error ") {
                    Some(message) => check_error(&fixture, &body.join("\n"), message),
                    None => check_rows(&fixture, rest, body),
                },
                _ => panic!("{}: unknown record {header}", path.display()),
            };
            queries += 1;
            if let Err(got) = outcome {
                failures.push(format!("{}:\n{}\ngot: {got}", path.display(), record.join("\n")));
            }
        }
    }
    assert!(queries > 0);
    assert!(failures.is_empty(), "{} failed\n\n{}", failures.len(), failures.join("\n\n"));
}

fn check_rows(fixture: &Fixture, header: &str, body: &[&str]) -> Result<(), String> {
    let (sql, expected) = body.split_at(body.iter().position(|line| *line == "----").unwrap());
    let answer = fixture.start(&sql.join("\n")).map_err(|error| error.message)?;
    let fields = answer.schema.fields.clone();
    let mut rows = lines(answer).map_err(|error| error.message)?;
    let types = header.trim_end_matches(" rowsort");
    if types != header {
        rows.sort();
    }
    let spelt = |spell: fn(Ty) -> String| {
        fields.iter().map(|field| spell(Ty::of(field))).collect::<Vec<_>>().join(" ")
    };
    let actual_types = spelt(|ty| ty.to_string());
    if types == "names" {
        let names: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
        rows.insert(0, names.join(" | "));
    } else if types != actual_types && types != spelt(|ty| ty.kind().into()) {
        return Err(actual_types);
    }
    if rows == expected[1..] { Ok(()) } else { Err(rows.join("\n")) }
}

fn check_error(fixture: &Fixture, sql: &str, pattern: &str) -> Result<(), String> {
    let error = fixture.rows(sql).map_or_else(Ok, |rows| Err(rows.join("\n")))?;
    let matches = match pattern.split_once("...") {
        Some((start, end)) => error.message.starts_with(start) && error.message.ends_with(end),
        None => error.message == pattern,
    };
    let reason =
        if pattern.starts_with("Not found") { Reason::NotFound } else { Reason::InvalidQuery };
    if matches && error.reason == reason { Ok(()) } else { Err(format!("{error:?}")) }
}
