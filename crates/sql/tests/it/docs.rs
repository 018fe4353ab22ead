use std::path::Path;
use std::{env, fs};

use loadbay_sql::FUNCTIONS;

const HEADER: &str = "| Function | Result |\n|---|---|\n";

#[test]
fn the_manual_lists_the_function_table() {
    let rows = FUNCTIONS.iter().map(|function| {
        let signatures: Vec<_> = function.signatures().map(|it| format!("`{it}`")).collect();
        format!("| {} | {} |\n", signatures.join("<br>"), function.summary.replace('|', "\\|"))
    });
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/functions.md");
    let manual = fs::read_to_string(&path).unwrap();
    let wanted =
        format!("{}{HEADER}{}", manual.split(HEADER).next().unwrap(), String::from_iter(rows));
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &wanted).unwrap();
    } else {
        assert!(manual == wanted, "docs/functions.md is stale: run this test with UPDATE_DOCS=1");
    }
}

#[test]
fn no_two_functions_have_one_name() {
    assert!(FUNCTIONS.is_sorted_by(|a, b| a.name < b.name));
}
