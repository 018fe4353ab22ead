//! Runs the files in `tests/slt`, or with `SLT=name` those whose names contain that.
//!
//! Each file has a warehouse of its own, with the default dataset `p.d` and the bucket `gs://box`.
//! Blank lines separate records, and `#` starts a comment line. The SQL of a record is one job, and
//! may be a script. In a message, `...` stands for anything.
//!
//! ```text
//! statement ok             also: `statement count ROWS_AFFECTED`, `statement error MESSAGE`
//! SQL
//!
//! query TYPE... [rowsort]  `names` in place of the types checks the column names as a first row
//! SQL
//! ----
//! VALUE | VALUE...         arrays read `[1, 2]`, structs `(1, a)`, an empty string `(empty)`
//!
//! query error MESSAGE
//! SQL
//!
//! put NAME                 makes an object of the lines; `object NAME` checks that it has them
//! LINE...
//!
//! advance SECONDS          moves the clock, which starts at 2023-11-14 22:13:20 UTC
//! ```

use std::path::Path;
use std::{env, fs, io, iter};

use arrow_array::Array;
use arrow_array::cast::AsArray;
use loadbay_api::{Backend, Rows, StorageUri};
use loadbay_schema::text::{value_at, write_value};
use loadbay_schema::{Field, Mode, Reason, Result, Type};

use crate::fixture::Fixture;

/// What a record gave, if that is not what it expects.
type Outcome = Result<(), String>;

#[test]
fn every_record_passes() {
    let wanted = env::var("SLT").unwrap_or_default();
    let (mut failures, mut records) = (Vec::new(), 0);
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/slt")).unwrap() {
        let entry = entry.unwrap();
        let name = entry.file_name().into_string().unwrap();
        if !name.contains(&wanted) {
            continue;
        }
        let fixture = Fixture::ticking();
        for record in fs::read_to_string(entry.path()).unwrap().split("\n\n") {
            let record = Vec::from_iter(record.lines().skip_while(|line| line.starts_with('#')));
            let Some((header, body)) = record.split_first() else { continue };
            records += 1;
            if let Err(got) = check(&fixture, header, body) {
                failures.push(format!("{name}:\n{}\ngot: {got}", record.join("\n")));
            }
        }
    }
    assert!(records > 0);
    assert!(failures.is_empty(), "{} failed\n\n{}", failures.len(), failures.join("\n\n"));
}

fn check(fixture: &Fixture, header: &str, body: &[&str]) -> Outcome {
    let text = body.join("\n");
    let (kind, rest) = header.split_once(' ').ok_or("an unknown record")?;
    match (kind, rest.split_once(' ').unwrap_or((rest, ""))) {
        ("statement" | "query", ("error", message)) => return check_error(fixture, &text, message),
        ("statement", ("ok", "")) => drop(run(fixture, &text).map_err(|error| error.message)?),
        ("statement", ("count", count)) => {
            let job = fixture.run(&text);
            job.status.error_result.map_or(Ok(()), |error| Err(error.message))?;
            let affected = job.statistics.query.and_then(|it| it.num_dml_affected_rows);
            return expect(affected == count.parse().ok(), format!("{affected:?}"));
        }
        ("query", _) => return check_rows(fixture, rest, body),
        ("put", _) => fixture.put(rest, text + "\n"),
        ("object", _) => {
            let object = fixture.warehouse.read_object(&StorageUri::new("box", rest));
            let content = io::read_to_string(object.map_err(|error| error.message)?.1).unwrap();
            return expect(content.lines().eq(body.iter().copied()), content);
        }
        ("advance", _) => fixture.advance(1000 * rest.parse::<i64>().unwrap()),
        _ => return Err("an unknown record".into()),
    }
    Ok(())
}

fn expect(is_met: bool, got: String) -> Outcome {
    if is_met { Ok(()) } else { Err(got) }
}

/// The columns and the rows of the job's result.
fn run(fixture: &Fixture, sql: &str) -> Result<(Vec<Field>, Vec<String>)> {
    let output = fixture.query(sql)?;
    output.job.status.error_result.map_or(Ok(()), Err)?;
    let Some(Rows { schema, batches }) = output.rows else { return Ok(Default::default()) };
    let mut lines = Vec::new();
    for batch in batches {
        let batch = batch?;
        lines.extend((0..batch.num_rows()).map(|row| {
            let cells = iter::zip(batch.columns(), &schema.fields);
            Vec::from_iter(cells.map(|(column, field)| cell(column, row, field))).join(" | ")
        }));
    }
    Ok((schema.fields, lines))
}

fn cell(column: &dyn Array, row: usize, field: &Field) -> String {
    if column.is_null(row) {
        return "NULL".into();
    }
    if let Some(lists) = column.as_list_opt::<i32>() {
        let list = lists.value(row);
        let elements = Vec::from_iter((0..list.len()).map(|at| cell(&list, at, field)));
        return format!("[{}]", elements.join(", "));
    }
    if field.ty == Type::Struct {
        let members = iter::zip(column.as_struct().columns(), &field.fields);
        let members = Vec::from_iter(members.map(|(member, field)| cell(member, row, field)));
        return format!("({})", members.join(", "));
    }
    let mut text = String::new();
    write_value(&value_at(column, row).unwrap(), field.ty, &mut text);
    if text.is_empty() { "(empty)".into() } else { text }
}

fn type_name(field: &Field) -> String {
    match field.mode {
        Mode::Repeated => format!("ARRAY<{}>", field.ty.sql_name()),
        _ => field.ty.sql_name().into(),
    }
}

fn check_rows(fixture: &Fixture, header: &str, body: &[&str]) -> Outcome {
    let (sql, expected) = body.split_at(body.iter().position(|line| *line == "----").unwrap());
    let (fields, mut rows) = run(fixture, &sql.join("\n")).map_err(|error| error.message)?;
    let types = header.trim_end_matches(" rowsort");
    if types != header {
        rows.sort();
    }
    if types == "names" {
        rows.insert(0, Vec::from_iter(fields.iter().map(|it| it.name.as_str())).join(" | "));
    } else {
        let actual = Vec::from_iter(fields.iter().map(type_name)).join(" ");
        expect(actual == types, actual)?;
    }
    expect(rows == expected[1..], rows.join("\n"))
}

fn check_error(fixture: &Fixture, sql: &str, pattern: &str) -> Outcome {
    let error = run(fixture, sql).map_or_else(Ok, |(_, rows)| Err(format!("success {rows:?}")))?;
    let is_ours = !matches!(error.reason, Reason::InternalError | Reason::BackendError);
    expect(is_ours && matches(&error.message, pattern), format!("{error:?}"))
}

fn matches(text: &str, pattern: &str) -> bool {
    let Some((start, rest)) = pattern.split_once("...") else { return text == pattern };
    text.strip_prefix(start).is_some_and(|text| {
        (0..=text.len()).filter_map(|at| text.get(at..)).any(|tail| matches(tail, rest))
    })
}
