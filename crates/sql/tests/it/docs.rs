use loadbay_sql::FUNCTIONS;

#[test]
fn the_manual_lists_the_function_table() {
    let rows = FUNCTIONS.iter().map(|function| {
        let signatures: Vec<_> = function.signatures().map(|it| format!("`{it}`")).collect();
        format!("| {} | {} |\n", signatures.join("<br>"), function.summary)
    });
    let table = format!("| Function | Result |\n|---|---|\n{}\n", rows.collect::<String>());
    let manual = include_str!("../../../../docs/sql.md");
    assert!(manual.contains(&table), "docs/sql.md should hold this table:\n\n{table}");
}
