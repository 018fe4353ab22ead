//! Runs the cases of `data/loads.jsonl`, which a model wrote from BigQuery's documentation and from
//! public reports of its behaviour.

use std::collections::BTreeMap;
use std::io::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use loadbay_api::{Backend, Job};
use loadbay_schema::{Error, Schema, Type};
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use crate::fixture::{Fixture, cells, config, dataset, schema, table};

#[derive(Deserialize)]
struct Case {
    name: String,
    existing: Option<Existing>,
    input: Option<String>,
    input_base64: Option<String>,
    #[serde(default)]
    inputs: BTreeMap<String, String>,
    #[serde(default)]
    gzip: bool,
    uri: Option<String>,
    #[serde(default)]
    schema: String,
    load: Value,
    /// What BigQuery does, if that is known.
    bigquery: Option<Expected>,
    /// What Loadbay does without `exact`, where that differs. `null` leaves it open.
    #[serde(default, deserialize_with = "present")]
    default: Option<Option<Expected>>,
}

#[derive(Deserialize)]
struct Existing {
    schema: String,
    rows: Vec<Vec<Value>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Expected {
    /// Texts that the job's errors must hold.
    error: Option<Vec<String>>,
    schema: Option<String>,
    bad_records: Option<u64>,
    row_count: Option<usize>,
    #[serde(default)]
    rows: Vec<Vec<Value>>,
}

/// Tells a `null` from an absent key.
fn present<'de, D: Deserializer<'de>>(json: D) -> Result<Option<Option<Expected>>, D::Error> {
    Option::deserialize(json).map(Some)
}

#[test]
fn loads_meet_the_default_expectations() {
    run_cases(false);
}

#[test]
fn exact_loads_do_as_bigquery_does() {
    run_cases(true);
}

fn run_cases(exact: bool) {
    let cases =
        include_str!("../data/loads.jsonl").lines().map(|line| serde_json::from_str(line).unwrap());
    let (mut run, mut failures) = (0, Vec::new());
    for case in cases {
        let Case { default, bigquery, .. } = &case;
        let expected = default.as_ref().filter(|_| !exact).unwrap_or(bigquery);
        let Some(expected) = expected else { continue };
        run += 1;
        if let Err(fault) = check(&Fixture::with_exact(exact), &case, expected) {
            failures.push(format!("{}: {fault}", case.name));
        }
    }
    assert!(run > 0 && failures.is_empty(), "of {run} cases:\n{}", failures.join("\n"));
}

fn check(fixture: &Fixture, case: &Case, expected: &Expected) -> Result<(), String> {
    if let Some(existing) = &case.existing {
        let line = |row: &Vec<Value>| Vec::from_iter(row.iter().map(plain)).join(",") + "\n";
        fixture.load_ok(
            &String::from_iter(existing.rows.iter().map(line)),
            &existing.schema,
            json!({}),
        );
    }
    let before = fixture.warehouse.list_tables(&dataset());
    let job = match (load(fixture, case), &expected.error) {
        (Ok(job), None) => job,
        (Ok(_), Some(_)) => return Err("loaded, but should have failed".into()),
        (Err(errors), parts) => {
            let text = Vec::from_iter(errors.into_iter().map(|error| error.message)).join("\n");
            if !parts.as_ref().is_some_and(|parts| parts.iter().all(|part| text.contains(part))) {
                return Err(format!("refused: {text}"));
            }
            return same("tables", fixture.warehouse.list_tables(&dataset()), before);
        }
    };

    let rows = fixture.warehouse.list_rows(&table(), 0, u64::MAX).unwrap();
    let columns = rows.schema.clone();
    if let Some(wanted) = &expected.schema {
        let outline =
            |schema: Schema| Vec::from_iter(schema.fields.into_iter().map(|f| (f.name, f.ty)));
        same("schema", outline(columns.clone()), outline(schema(wanted)))?;
    }
    if let Some(wanted) = expected.bad_records {
        same("bad records", job.statistics.load.unwrap().bad_records, wanted)?;
    }
    let found = cells(rows);
    if let Some(wanted) = expected.row_count {
        return same("row count", found.len(), wanted);
    }
    let text = |value: &Value| (!value.is_null()).then(|| plain(value));
    let wanted = expected.rows.iter().map(|row| row.iter().map(text).collect()).collect();
    same("rows", comparable(found, &columns), comparable(wanted, &columns))
}

/// Fails with the refusal, or with the job's errors.
fn load(fixture: &Fixture, case: &Case) -> Result<Job, Vec<Error>> {
    let decoded = case.input_base64.as_ref().map(|text| BASE64_STANDARD.decode(text).unwrap());
    if let Some(mut content) = decoded.or(case.input.clone().map(String::into_bytes)) {
        if case.gzip {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
            encoder.write_all(&content).unwrap();
            content = encoder.finish().unwrap();
        }
        fixture.put("f.csv", content);
    }
    case.inputs.iter().for_each(|(name, text)| fixture.put(name, text));

    let mut config = config(&case.schema, case.load.clone());
    if let Some(pattern) = &case.uri {
        config.source_uris = vec![format!("gs://box/{pattern}")];
    }
    let job = fixture.submit(&config).map_err(|refusal| vec![refusal])?;
    if job.status.error_result.is_some() { Err(job.status.errors) } else { Ok(job) }
}

/// Sorts rows, and spells their values one way where the cases and Loadbay's output differ.
fn comparable(mut rows: Vec<Vec<Option<String>>>, columns: &Schema) -> Vec<Vec<Option<String>>> {
    for (cell, field) in rows.iter_mut().flat_map(|row| row.iter_mut().zip(&columns.fields)) {
        let Some(text) = cell else { continue };
        match field.ty {
            Type::Float64 => {
                *text = text.parse().map_or(text.clone(), |value: f64| value.to_string())
            }
            Type::Timestamp | Type::DateTime | Type::Time | Type::Numeric | Type::BigNumeric => {
                *text = text.trim_end_matches(" UTC").trim_end_matches('Z').replace('T', " ");
                if text.contains('.') {
                    *text = text.trim_end_matches('0').trim_end_matches('.').into();
                }
            }
            _ => {}
        }
    }
    rows.sort();
    rows
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn same<T: PartialEq + std::fmt::Debug>(what: &str, found: T, wanted: T) -> Result<(), String> {
    if found == wanted { Ok(()) } else { Err(format!("{what}: {found:?}, not {wanted:?}")) }
}
