use serde_json::json;

use crate::external::with_objects;
use crate::harness::{EMPLOYEES, Sandbox};

const EVERY_TYPE: &str = "id:INTEGER,s:STRING,y:BYTES,f:FLOAT,n:NUMERIC,bn:BIGNUMERIC,b:BOOLEAN,\
    d:DATE,t:TIME,dt:DATETIME,ts:TIMESTAMP,j:JSON,i:INTERVAL,g:GEOGRAPHY,r:RANGE<DATE>";
const ROWS: &str = concat!(
    "-9223372036854775808,\"\",\"\",-0.0,-99999999999999999999999999999.999999999,",
    "-0.00000000000000000000000000000000000001,false,0001-01-01,00:00:00,0001-01-01T00:00:00,",
    "0001-01-01 00:00:00 UTC,null,0-0 0 0:0:0,POINT(1 2),\"[UNBOUNDED, 2020-01-02)\"\n",
    "0,,,,,,,,,,,,,,\n",
    "1,\"a,\"\"b\"\"\r\n<é>\\\u{1}\",AP8=,NaN,1.5,",
    "578960446186580977117854925043439539266.34992332820282019728792003956564819967,true,",
    "9999-12-31,23:59:59.999999,9999-12-31T23:59:59.999999,9999-12-31 23:59:59.999999 UTC,",
    "\"{\"\"a\"\":[1,\"\"&\"\"]}\",1-2 3 4:5:6,,\n",
    "2, NA ,,5e-324,,,,,,,,,,,\n",
    "3,,,-Infinity,,,,,,,,,,,\n",
);

#[test]
fn every_type_loads_back_from_every_format() {
    let sandbox = Sandbox::new();
    let keep = "--preserve_ascii_control_characters";
    sandbox.piped(ROWS, &format!("load {keep} d.t - {EVERY_TYPE}"));
    assert_eq!(sandbox.ok("extract --noprint_header d.t -").stdout, ROWS);
    let logical = "--use_avro_logical_types";
    for (file, writing, reading) in [
        ("t.csv.gz", "-F tab", keep),
        ("t.json", "", ""),
        ("t.json.gz", "", ""),
        ("t.avro", "--compression=DEFLATE", logical),
        ("t.avro", "--compression=SNAPPY --use_avro_logical_types", logical),
        ("t.parquet", "", ""),
        ("t.parquet", "--compression=ZSTD", ""),
    ] {
        sandbox.ok(&format!("extract {writing} d.t {file}"));
        sandbox.ok(&format!("load --replace {reading} d.back {file} {EVERY_TYPE}"));
        assert_eq!(sandbox.ok("extract --noprint_header d.back -").stdout, ROWS, "{file}");
    }
}

#[test]
fn nested_rows_go_to_every_format_but_csv() {
    let sandbox = Sandbox::new();
    let pet = json!([{"name": "kind", "type": "STRING", "mode": "REQUIRED"}, {"name": "born", "type": "DATE"}]);
    let schema = json!([
        {"name": "id", "type": "INTEGER", "mode": "REQUIRED"},
        {"name": "pets", "type": "RECORD", "mode": "REPEATED", "fields": pet},
        {"name": "first", "type": "RECORD", "fields": pet},
    ]);
    sandbox.write("schema.json", schema.to_string());
    let rows = concat!(
        r#"{"id":"1","pets":[{"kind":"\u003ccat\u003e","born":"2020-01-02"},{"kind":"dog"}],"first":{"kind":"eel"}}"#,
        "\n",
        r#"{"id":"2","pets":[]}"#,
        "\n"
    );
    sandbox.write("in.json", rows);
    sandbox.ok("load d.t in.json schema.json");
    for (file, reading) in
        [("t.json", ""), ("t.avro", ""), ("t.parquet", "--parquet_enable_list_inference")]
    {
        sandbox.ok(&format!("extract d.t {file}"));
        sandbox.ok(&format!("load --replace {reading} d.back {file} schema.json"));
        sandbox.ok("extract d.back back.json");
        assert_eq!(sandbox.read("back.json"), rows, "{file}");
    }
    sandbox
        .fails("extract d.t t.csv")
        .says("Operation cannot be performed on a nested schema. Field: pets");
    assert!(!sandbox.path("t.csv").exists());
}

#[test]
fn a_job_numbers_its_objects() {
    let sandbox = with_objects(&[]);
    sandbox.ok("load d.t employees.csv");
    let job = sandbox.json("extract d.t gs://box/a-*.csv,gs://box/b-*.csv");
    assert_eq!(job["configuration"]["jobType"], "EXTRACT");
    assert_eq!(job["statistics"]["extract"]["destinationUriFileCounts"], json!(["1", "1"]));
    let object = |name: &str| sandbox.ok(&format!("storage cat gs://box/{name}")).stdout;
    assert_eq!(object("a-000000000000.csv"), EMPLOYEES);
    assert_eq!(object("b-000000000000.csv"), "employee_id,name,department,start_date\n");
}

#[test]
fn what_cannot_be_done_is_refused() {
    let sandbox = with_objects(&[]);
    sandbox.piped("a b\n1\n", "load d.t - 'a b:INTEGER'");
    for (line, message) in [
        ("d.t gs://none/t.csv", "Not found"),
        ("d.none gs://box/t.csv", "Not found: Table"),
        ("d.t gs://box/a*,gs://box/b", "each must hold a *"),
        ("--location=EU d.t gs://box/t.csv", "was not found in location EU"),
        ("--compression=SNAPPY d.t t.csv", "SNAPPY compression is not supported for CSV"),
        ("-F ; d.t t.json", "applies only to CSV"),
        ("-F ;; d.t t.csv", "is not supported"),
        ("d.t t.avro", r#"The column name "a b" in an Avro file is not supported"#),
    ] {
        sandbox.fails(&format!("extract {line}")).says(message);
    }
    sandbox.misused("extract d.t s3://box/t.csv").says("s3:// is not supported");
    assert_eq!(sandbox.ok("storage ls gs://box").stdout, "");
}
