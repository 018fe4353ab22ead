//! A file goes into a bucket and from there into a table, with the two usual mistakes on the way.

use serde_json::json;

use crate::harness::{SCHEMA, Sandbox, number};

#[test]
fn employees() {
    let sandbox = Sandbox::new();
    sandbox.ok("storage mb --location=us-central1 gs://lab-files");
    sandbox.ok("--location=us-central1 mk --dataset --default_table_expiration 86400 lab_ingest");
    sandbox.ok("storage cp employees.csv gs://lab-files/");
    let dataset = sandbox.json("show lab_ingest");
    assert_eq!(dataset["location"], "us-central1");
    assert_eq!(dataset["defaultTableExpirationMs"], "86400000");

    let uri = "gs://lab-files/employees.csv";
    let load = |table: &str, schema: &str, flags: &str| {
        format!("load --source_format=CSV {flags} lab_ingest.{table} {uri} {schema}")
    };
    sandbox.ok(&load("employees", SCHEMA, "--skip_leading_rows=1")).says("Loaded 3 rows");
    assert_eq!(
        sandbox.rows("lab_ingest.employees"),
        "1,Ada,Engineering,2020-01-15\n2,Grace,Research,2019-06-01\n3,Alan,Engineering,2021-03-22\n"
    );
    let table = sandbox.json("show lab_ingest.employees");
    assert_eq!(number(&table["expirationTime"]) - number(&table["creationTime"]), 86_400_000);

    sandbox
        .fails(&load("with_header", SCHEMA, "--skip_leading_rows=0"))
        .says("`employee_id` (INT64)")
        .says("`--skip_leading_rows=1`");

    let wider = format!("{SCHEMA},contract_end_date:DATE");
    let summary = "Rows: 0; errors: 3; max bad: 0; error percent: 0";
    let failed = sandbox.fails(&load("contracts", &wider, "--skip_leading_rows=1")).says(summary);
    let (_, hint) = failed.stderr.split_once("`loadbay ").unwrap();
    let show_job = hint.split('`').next().unwrap();
    let first_error = format!(
        "Error while reading data, error message: CSV table references column position 4, but line \
         contains only 4 columns.; line_number: 2 byte_offset_to_start_of_line: 39 column_index: 4 \
         column_name: \"contract_end_date\" column_type: DATE File: {uri}"
    );
    sandbox
        .ok(show_job)
        .prints("FAILURE")
        .prints(summary)
        .prints(&first_error)
        .prints("line_number: 4");
    let errors = &sandbox.json(show_job)["status"]["errors"];
    assert_eq!(errors.as_array().unwrap().len(), 1 + 3);
    assert_eq!(errors[1], json!({"reason": "invalid", "location": uri, "message": first_error}));
    assert_eq!(sandbox.json("ls lab_ingest").as_array().unwrap().len(), 1);

    sandbox.ok(&load("contracts", &wider, "--skip_leading_rows=1 --allow_jagged_rows"));
    assert_eq!(
        sandbox
            .json("query 'SELECT name, contract_end_date FROM lab_ingest.contracts ORDER BY name'"),
        json!([
            {"name": "Ada", "contract_end_date": null},
            {"name": "Alan", "contract_end_date": null},
            {"name": "Grace", "contract_end_date": null},
        ])
    );
}
