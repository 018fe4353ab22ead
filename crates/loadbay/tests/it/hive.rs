use crate::external::{answer, with_objects};
use crate::harness::Sandbox;

const FILES: [(&str, &str); 2] = [
    ("t/day=2024-01-02/shop=007/n=1/a.csv", "id,item\n1,tea\n"),
    ("t/day=2024-01-03/shop=12/n=__HIVE_DEFAULT_PARTITION__/a.csv", "id,item\n2,jam\n"),
];
const PREFIX: &str = "--hive_partitioning_source_uri_prefix=gs://box/t";

fn types(sandbox: &Sandbox, table: &str) -> String {
    let fields = sandbox.json(&format!("show --schema {table}"));
    let types = fields.as_array().unwrap().iter().map(|field| field["type"].as_str().unwrap());
    Vec::from_iter(types).join(",")
}

#[test]
fn each_mode_types_the_keys() {
    let sandbox = with_objects(&FILES);
    let custom = "/{day:STRING}/{shop:INTEGER}/{n:NUMERIC} --hive_partitioning_mode=CUSTOM";
    for (table, flags, key_types, shop) in [
        ("d.auto", "", "DATE,STRING,INTEGER", "007"),
        ("d.exact", " --exact --autodetect", "DATE,INTEGER,INTEGER", "7"),
        ("d.strings", "/ --hive_partitioning_mode=STRINGS", "STRING,STRING,STRING", "007"),
        ("d.custom", custom, "STRING,INTEGER,NUMERIC", "7"),
    ] {
        sandbox.ok(&format!("load {PREFIX}{flags} {table} gs://box/t/*"));
        assert_eq!(types(&sandbox, table), format!("INTEGER,STRING,{key_types}"));
        assert_eq!(
            sandbox.rows(table),
            format!("1,tea,2024-01-02,{shop},1\n2,jam,2024-01-03,12,\n")
        );
    }
    // Alone, this file's shop would be a number.
    sandbox.ok(&format!("load {PREFIX} d.auto gs://box/t/day=2024-01-03/*"));
    assert_eq!(answer(&sandbox, r#"SELECT COUNT(*) FROM d.auto WHERE shop = "12""#), "2\n");
}

#[test]
fn local_folders_and_other_formats_have_keys_too() {
    let sandbox = Sandbox::new();
    sandbox.write("t/city=S%C3%A3o%2FPaulo/a.json", r#"{"id": 1}"#);
    sandbox.ok("load --hive_partitioning_source_uri_prefix=t d.t t/*/a.json");
    assert_eq!(sandbox.rows("d.t"), "1,São/Paulo\n");
}

#[test]
fn layouts_that_do_not_fit_are_refused() {
    let sandbox = with_objects(&[FILES[0], ("t/id=3/a.csv", "id,item\n3,egg\n"), ("t/b.csv", "")]);
    let load = |flags: &str, path: &str| {
        sandbox.fails(&format!("load {PREFIX}{flags} d.t gs://box/t/{path}"))
    };
    load("", "*/a.csv").says("Incompatible partition schemas");
    load("", "id=3/a.csv").says("The partition key id is also a column");
    load("", "b.csv").says("has no key=value folder");
    load("/{id:DATE} --hive_partitioning_mode=CUSTOM", "id=3/*").says(r#"Cannot read "3""#);
    load(" --hive_partitioning_mode=CUSTOM", "id=3/*").says("must end in keys");
    load("x", "id=3/*").says("does not start with");
}

#[test]
fn filters_on_an_external_tables_keys_skip_files() {
    let sandbox = with_objects(&[FILES[0], (FILES[1].0, "id,item\nshort\n")]);
    sandbox.ok(&format!(
        "mk {PREFIX} --require_hive_partition_filter --external_table_definition=id:INTEGER,item@CSV=gs://box/t/* d.t"
    ));
    assert_eq!(
        answer(&sandbox, r#"SELECT * FROM d.t WHERE day < "2024-01-03""#),
        "1,tea,2024-01-02,007,1\n"
    );
    sandbox.fails("query 'SELECT * FROM d.t WHERE n IS NULL'").says("contains only 1 columns");
    sandbox
        .fails("query 'SELECT * FROM d.t WHERE id = 1'")
        .says("without a filter over column(s) 'day', 'shop', 'n'");
}
