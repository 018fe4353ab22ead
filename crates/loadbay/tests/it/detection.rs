//! A file as people really save it loads as its clean twin does, or says why not.

use crate::harness::{Run, Sandbox};

const CLEAN: &str = "id,name,price,day,ok\n1,Ada,1.5,2020-01-31,true\n2,\"O'Neil, Jo\",1234.25,2020-04-03,false\n3,Zoë,,2021-12-01,true\n";
const COLUMNS: &str = "id:INTEGER,name:STRING,price:FLOAT,day:DATE,ok:BOOLEAN";

fn columns(sandbox: &Sandbox, table: &str) -> String {
    let schema = sandbox.json(&format!("show --schema {table}"));
    let column = |field: &serde_json::Value| {
        format!("{}:{}", field["name"].as_str().unwrap(), field["type"].as_str().unwrap())
    };
    schema.as_array().unwrap().iter().map(column).collect::<Vec<_>>().join(",")
}

#[track_caller]
fn load(
    content: impl AsRef<[u8]>,
    flags: &str,
    expected_columns: &str,
    expected_rows: &str,
) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", content);
    let run = sandbox.ok(&format!("load d.t a.csv {flags}"));
    assert_eq!(
        (columns(&sandbox, "d.t").as_str(), sandbox.rows("d.t").as_str()),
        (expected_columns, expected_rows),
        "{}",
        run.stderr
    );
    run
}

fn clean_rows() -> &'static str {
    CLEAN.split_once('\n').unwrap().1
}

#[track_caller]
fn twin(content: impl AsRef<[u8]>) -> Run {
    load(content, "", COLUMNS, clean_rows())
}

fn delimited(delimiter: &str) -> String {
    CLEAN.replace(',', delimiter).replace(&format!("Neil{delimiter}"), "Neil,")
}

#[test]
fn dialects() {
    twin(CLEAN).says("Detected commas, a header on line 1.").says("id INTEGER, name STRING");
    twin(delimited(";")).says("semicolons");
    twin(delimited("\t").replace('"', "")).says("tabs");
    twin(delimited("|")).says("pipes");
    twin(CLEAN.replace("\"O'Neil, Jo\"", "'O''Neil, Jo'").replace("Ada", "'Ada'"))
        .says("single quotes");
    twin(CLEAN.replace('\n', "\r\n"));
    twin(CLEAN.replace('\n', "\r"));
    twin(CLEAN.trim_end());
    twin(format!("\u{FEFF}{CLEAN}"));
    twin(format!("\u{FEFF}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>())
        .says("UTF-16LE");
    twin(format!("sep=;\r\n{}", delimited(";")));
    twin(CLEAN.replace('\n', ",\n")).says("a delimiter at the end of each line");
    twin(format!("id,name,price,day,ok\n{}", clean_rows().replace('\n', ",\n")));
    load("a,b\n'tis,1\n'90s,2\n", "", "a:STRING,b:INTEGER", "'90s,2\n'tis,1\n");
    load("a,b\n1,\"x\ny\"\n", "", "a:INTEGER,b:STRING", "1,\"x\ny\"\n").says("quoted line breaks");
}

#[test]
fn titles_and_empty_rows_are_skipped_and_counted() {
    twin(format!("Staff list\n\n{CLEAN}")).says("a header on line 3").says("Skipped 1 title row.");
    twin(format!("Staff list,,,,\nExported:,2024-01-01,,,\n,,,,\n{CLEAN}"))
        .says("Skipped 2 title rows.");
    twin(format!("Staff, by id\n{}", delimited(";")));
    twin(format!("\n\n{}\n,,,,\n , ,,,\n", CLEAN.replace("\n2,", "\n\n,,,,\n2,")))
        .says("Skipped 3 empty rows.");
    load("Report, 2024\n\nid,qty\n1,2\n", "", "id:INTEGER,qty:INTEGER", "1,2\n");
}

#[test]
fn headers() {
    load("1,Ada\n2,Jo\n", "", "int64_field_0:INTEGER,string_field_1:STRING", "1,Ada\n2,Jo\n")
        .says("no header");
    load("name,city\nAda,Rome\n", "", "name:STRING,city:STRING", "Ada,Rome\n")
        .says("the header is a guess");
    load(
        "Ada,Rome\nJo,Rome\n",
        "",
        "string_field_0:STRING,string_field_1:STRING",
        "Ada,Rome\nJo,Rome\n",
    );
    load("x,y\n1,2\n", "", "x:INTEGER,y:INTEGER", "1,2\n");
    load("land,2019,2020\nDE,5,7\n", "", "land:STRING,2019:INTEGER,2020:INTEGER", "DE,5,7\n");
    load("price\n1,5\n2,25\n", "", "price:FLOAT", "1.5\n2.25\n");
    load("tags\na|b\nc|d\n", "", "tags:STRING", "a|b\nc|d\n");

    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "net kg,net.kg\n1,2\n");
    sandbox.ok("load d.t a.csv").says("Renamed \"net kg\" to net_kg, \"net.kg\" to net_kg_2.");
    assert_eq!(sandbox.json("show --schema d.t")[1]["description"], "net.kg");
    sandbox.ok("load d.t a.csv");
    assert_eq!(sandbox.rows("d.t"), "1,2\n1,2\n");
}

#[test]
fn spellings() {
    let german = "id;name;price;day;ok\n1;Ada;1,5;31.01.2020;TRUE\n2;O'Neil, Jo;1.234,25;03.04.2020;False\n3;Zoë;N/A;01.12.2021;true\n";
    twin(german)
        .says("decimal comma")
        .says("with the day first: day")
        .says("Read 1 value such as NA or NULL as NULL: price (1).");
    twin(
        "id,name,price,day,ok\n 1,Ada, 1.50,1/31/2020,yes\n 2,\"O'Neil, Jo\",\"1,234.25\",4/3/2020,no\n 3,Zoë,  ,12/1/2021,yes\n",
    );

    let ambiguous = "day,n\n03/04/2020,1\n";
    load(ambiguous, "", "day:STRING,n:INTEGER", "03/04/2020,1\n").says("--date_order=DMY");
    load(ambiguous, "--date_order=MDY", "day:DATE,n:INTEGER", "2020-03-04,1\n");
    load(ambiguous, "--date_format=DD/MM/YYYY", "day:DATE,n:INTEGER", "2020-04-03,1\n");
    load("n;s\n1.234;a\n", "", "n:STRING,s:STRING", "1.234,a\n").says("--decimal_separator");
    load("n;s\n1.234;a\n", "--decimal_separator=,", "n:INTEGER,s:STRING", "1234,a\n");
}

#[test]
fn the_value_that_makes_a_column_text_is_named() {
    load("id,kg\n1,2\n2,3\nTotal,5\n", "", "id:STRING,kg:INTEGER", "1,2\n2,3\nTotal,5\n")
        .says("Kept as STRING: id because of \"Total\" on line 4 of a.csv.");
}

#[test]
fn the_value_that_is_spelled_unlike_the_others_is_named() {
    let days = "day\n31/01/2020\n01/31/2020\n";
    load(days, "", "day:STRING", "01/31/2020\n31/01/2020\n")
        .says("day because of \"01/31/2020\" on line 3 of a.csv (spelled unlike");
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "id;kg\n1;1.5\n2;2.25\n");
    sandbox.write("b.csv", "id;kg\n3;4\n4;0,75\n");
    sandbox.ok("load d.t a.csv,b.csv").says("kg because of \"0,75\" on line 3 of b.csv (spelled");
    assert_eq!(columns(&sandbox, "d.t"), "id:INTEGER,kg:STRING");
}

#[test]
fn another_encoding_is_named_with_its_line() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", b"id,name\n1,Ada\n2,Zo\xEB\n");
    sandbox.fails("load d.t a.csv").says("line 3").says("--encoding");
    sandbox.ok("load --encoding=cp1252 d.t a.csv");
    assert_eq!(sandbox.rows("d.t"), "1,Ada\n2,Zoë\n");
}

#[test]
fn appends_match_by_name_and_use_the_tables_types() {
    let sandbox = Sandbox::new();
    sandbox.ok("mk d");
    sandbox.ok("mk d.t id:INTEGER,code:STRING,price:NUMERIC,day:DATE");
    sandbox.write("a.csv", "Export\nDAY;Price;Code;ID\n31.01.2020;1,50;007;1\n");
    sandbox.ok("load d.t a.csv");
    sandbox.write("b.csv", "code,id\n8,2\n");
    sandbox.ok("load d.t b.csv").says("b.csv lacks price, day; loaded as NULL.");
    sandbox.fails("load --on_missing_column=abort d.t b.csv").says("lacks the column \"price\"");
    sandbox.write("c.csv", "id,day\n3,03/04/2020\n");
    sandbox.fails("load d.t c.csv").says("--date_order");
    sandbox.write("d.csv", "id,extra\n4,5\n");
    sandbox.fails("load d.t d.csv").says("Cannot add fields (field: extra)");
    assert_eq!(sandbox.rows("d.t"), "1,007,1.5,2020-01-31\n2,8,,\n");
    sandbox.ok("load --schema_update_option=ALLOW_FIELD_ADDITION d.t d.csv");
    assert!(columns(&sandbox, "d.t").ends_with("day:DATE,extra:INTEGER"));
}

#[test]
fn the_files_of_one_load_match_by_name() {
    let sandbox = Sandbox::new();
    sandbox.write("p0.csv", "");
    sandbox.write("p1.csv", "id,v\n1,2\n");
    sandbox.write("p2.csv", "V;ID\n1.50;2\nx;3\n");
    sandbox.write("p3.csv", "4,5\n");
    sandbox.ok("load d.t p*.csv");
    assert_eq!(sandbox.rows("d.t"), "1,2\n2,1.50\n3,x\n4,5\n");
    sandbox.write("p4.csv", "other,names\n6,7\n");
    sandbox.fails("load d.u p*.csv").says("names none of the first file's columns");
}

#[test]
fn a_later_file_that_starts_like_the_first_is_still_read_in_its_own_way() {
    let sandbox = Sandbox::new();
    let plain = "1,a\n".repeat(30);
    sandbox.write("p1.csv", "id,v\n1,a\n");
    sandbox.write("p2.csv", format!("id,v\n{plain}2,'b,c'\n3,'d,e'\n"));
    sandbox.write("p3.csv", format!("Sales report,\n,\nid,v\n{plain}"));
    sandbox.write("p4.csv", format!("id,v\n{}", "1,a,\n".repeat(30)));
    sandbox.write("p5.csv", &plain);
    sandbox.write("p6.csv", format!("id,v\n{}{}", "1,a\n".repeat(9), "1,a,\n".repeat(20)));
    sandbox.ok("load d.t p*.csv");
    let query = "query --format=csv 'SELECT id, v, COUNT(*) FROM d.t GROUP BY ALL ORDER BY 1'";
    sandbox.ok(query).prints("1,a,150\n2,\"b,c\",1\n3,\"d,e\",1\n");
}

#[test]
fn a_later_file_with_decimal_commas_keeps_its_own_delimiter() {
    let sandbox = Sandbox::new();
    sandbox.write("p1.csv", "1.5,a\n2.5,b\n");
    sandbox.write("p2.csv", "3,5;c\n4,25;d\n");
    sandbox.write("p3.csv", "5,5\te\n6,25\tf\n");
    sandbox.ok("load d.t p*.csv x:STRING,s:STRING");
    let query = "query --format=csv 'SELECT s FROM d.t ORDER BY x'";
    sandbox.ok(query).prints("s\na\nb\nc\nd\ne\nf\n");
}

#[test]
fn with_a_schema_row_one_is_a_header_only_if_it_matches() {
    load("Title\nA,B\nx,y\n", "a,b", "a:STRING,b:STRING", "x,y\n");
    load("c,d\nx,y\n", "a,b", "a:STRING,b:STRING", "c,d\nx,y\n");
    load("a,b\n1,2\n,\n", "a:INT64,b:INT64", "a:INTEGER,b:INTEGER", ",\n1,2\n");
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "b,a\nx,y\n");
    sandbox.fails("load d.t a.csv a,b").says("--source_column_match");
    sandbox.ok("load --source_column_match=NAME d.t a.csv a,b");
    sandbox.ok("load --source_column_match=POSITION d.t a.csv a,b");
    assert_eq!(sandbox.rows("d.t"), "x,y\ny,x\n");
}

/// The rows are wide so that few of them outrun the sample.
#[test]
fn the_last_row_can_change_a_type_even_in_a_stream() {
    let row = format!("1.50,7,,03/04/2020,{}\n", "x".repeat(1000));
    let text = format!("a,b,c,d,pad\n{}late,0.5,true,31/01/2020,x\n", row.repeat(4500));
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", &text);
    sandbox.ok("load d.file a.csv").says("a because of \"late\" on line 4502 of a.csv");
    sandbox.piped(&text, "load d.stream -");
    for table in ["d.file", "d.stream"] {
        assert_eq!(columns(&sandbox, table), "a:STRING,b:FLOAT,c:BOOLEAN,d:DATE,pad:STRING");
        let query = format!(
            "query --format=csv 'SELECT a, b, d, COUNT(*) FROM {table} GROUP BY ALL ORDER BY 1'"
        );
        sandbox.ok(&query).prints("1.50,7.0,2020-04-03,4500\nlate,0.5,2020-01-31,1\n");
    }
}

#[test]
fn rows_that_could_be_data_are_never_titles() {
    load("id,item\nx1,a\n\nx2,b\n1,c\n", "", "id:STRING,item:STRING", "1,c\nx1,a\nx2,b\n");
    load(",city\nAda,Rome\n", "", "string_field_0:STRING,city:STRING", "Ada,Rome\n");
    load("Ada,NA\nBob,3\n", "", "string_field_0:STRING,int64_field_1:INTEGER", "Ada,\nBob,3\n");
    load(
        "Al,-\nBo,3\n",
        "--null_marker=-",
        "string_field_0:STRING,int64_field_1:INTEGER",
        "Al,\nBo,3\n",
    );
    load(
        "1,a|b|c\n2,d|e|f\n",
        "",
        "int64_field_0:INTEGER,string_field_1:STRING",
        "1,a|b|c\n2,d|e|f\n",
    );
    let sandbox = Sandbox::new();
    sandbox.write("two.csv", "id,name\n1,Ada\n\nsku,qty,price\nA,1,2\nB,3,4\nC,5,6\n");
    sandbox.fails("load d.t two.csv").says("has 3 fields");
}

#[test]
fn spreadsheet_titles_and_year_columns() {
    let columns = "name:STRING,qty:INTEGER,price:INTEGER";
    load("Sales,,,,,,\nname,qty,price,,,,\nAda,1,2,,,,\n", "", columns, "Ada,1,2\n");
    load("Printed on:,2020-01-01,\nname,qty,price\nAda,1,2\n", "", columns, "Ada,1,2\n");
    load("name,Q1,2020\nAda,1,2\n", "", "name:STRING,Q1:INTEGER,2020:INTEGER", "Ada,1,2\n");
    load(",2019,2020\nDE,1,5\n", "", "string_field_0:STRING,2019:INTEGER,2020:INTEGER", "DE,1,5\n");
}

#[test]
fn a_number_is_never_guessed_a_thousand_times_too_large() {
    load("w,rooms\n1.250,\"1,2\"\n", "", "w:FLOAT,rooms:FLOAT", "1.25,1.2\n");
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "id;x\n1;1,5\n");
    sandbox.write("b.csv", "id;x\n2;1,250\n");
    sandbox.write("c.csv", "id,x\n3,1.250\n");
    sandbox.ok("load d.t a.csv");
    sandbox.fails("load d.t b.csv").says("--decimal_separator");
    sandbox.ok("load d.u a.csv,c.csv");
    assert_eq!(sandbox.rows("d.u"), "1,\"1,5\"\n3,1.250\n");
}

#[test]
fn headers_that_share_a_legal_name_are_told_apart() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "Price ($),Price (€)\n1,2\n");
    sandbox.write("b.csv", "Price (€),Price ($)\n40,30\n");
    sandbox.ok("load d.t a.csv");
    sandbox.ok("load d.t b.csv");
    assert_eq!(sandbox.rows("d.t"), "1,2\n30,40\n");
    sandbox.write("c.csv", "city,name,note\nRome,Bob,x\n");
    sandbox.fails("load d.u c.csv name,city,notes").says("--source_column_match");
}

#[test]
fn replacing_keeps_the_tables_types_only_for_its_own_columns() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "id,n\n1,2\n");
    sandbox.write("b.csv", "id,z\n2,3\n");
    sandbox.ok("load d.t a.csv id:STRING,n:NUMERIC");
    sandbox.ok("load --replace d.t a.csv");
    assert_eq!(columns(&sandbox, "d.t"), "id:STRING,n:NUMERIC");
    sandbox.ok("load --replace d.t b.csv");
    assert_eq!(columns(&sandbox, "d.t"), "id:INTEGER,z:INTEGER");
}
