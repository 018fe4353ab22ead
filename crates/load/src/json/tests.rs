use loadbay_schema::text::write_json;
use loadbay_schema::{Field, Schema, Type};
use serde_json::{Value, json};

use super::JsonDecoder;

fn people() -> Schema {
    let pets = json!([{"name": "kind", "type": "STRING", "mode": "REQUIRED"}, {"name": "born", "type": "DATE"}]);
    let fields = json!([
        {"name": "id", "type": "INTEGER", "mode": "REQUIRED"},
        {"name": "tags", "type": "STRING", "mode": "REPEATED"},
        {"name": "home", "type": "RECORD", "fields": [
            {"name": "city", "type": "STRING"},
            {"name": "pets", "type": "RECORD", "mode": "REPEATED", "fields": pets},
        ]},
    ]);
    fields.try_into().unwrap()
}

/// The rows as `bq` prints them.
fn take(decoder: &mut JsonDecoder, schema: &Schema) -> Vec<Value> {
    let records = arrow::array::StructArray::from(decoder.take_batch().unwrap());
    let row = Field { fields: schema.fields.clone(), ..Field::new("", Type::Struct) };
    let print = |index| {
        let mut text = String::new();
        write_json(&records, index, &row, &mut text);
        serde_json::from_str(&text).unwrap()
    };
    (0..arrow::array::Array::len(&records)).map(print).collect()
}

#[test]
fn a_bad_row_is_named_and_leaves_nothing_behind() {
    let schema = people();
    let mut decoder = JsonDecoder::new(&schema, false, false, None).unwrap();
    let start = r#"{"tags":["x"],"home":{"city":"Oslo","pets":[{"kind":"cat"}"#;
    let cases = [
        (r#",{"born":null}]},"id":1}"#, "Missing required field: home.pets.kind."),
        (
            r#",{"kind":null}]}}"#,
            "Only optional fields can be set to NULL. Field: home.pets.kind; Value: NULL",
        ),
        (
            r#",{"born":5}]}}"#,
            "Could not convert non-string JSON value to DATE type. Field: home.pets.born; Value: 5",
        ),
        (r#",[]]}}"#, "Nested arrays not allowed."),
        (r#","dog"]}}"#, "Flat value specified for record field. Field: home.pets; Value: dog"),
        (r#"],"zip":1}}"#, "No such field: home.zip."),
        (r#"],"CITY":"Lima"}}"#, "Multiple definitions of field. Field: home.city"),
        (r#"]},"id":{}}"#, "JSON object specified for non-record field: id"),
        (r#"]},"id":1.5}"#, "Could not convert value to integer. Field: id; Value: 1.5"),
        (r#"]},"id":1,}"#, "Expected key"),
        (r#"]},"id":01}"#, "Expected , or } after key:value pair"),
        (r#"]},"id":1"#, "Parser terminated before end of string"),
        (r#"]},"id":1}{}"#, "Parsing terminated before end of input."),
    ];
    let good = r#" { "ID" : 7.0, "home" : { "pets" : [ {"kind": 12, "born": "2020-1-2"} ] } } "#;
    for (end, message) in cases {
        assert_eq!(decoder.push(&format!("{start}{end}")).unwrap_err().message, message);
        decoder.push(good).unwrap();
    }
    let home = json!({"city": null, "pets": [{"kind": "12", "born": "2020-01-02"}]});
    let expected = json!({"id": "7", "tags": [], "home": home});
    assert_eq!(take(&mut decoder, &schema), vec![expected; cases.len()]);

    let fault = decoder.push(r#"{"id":1,"tags":"x"}"#).unwrap_err();
    assert_eq!(fault.message, "Repeated field must be imported as a JSON array. Field: tags.");
    assert_eq!(fault.field.as_deref(), Some("tags"));
}

#[test]
fn streamed_rows_give_json_as_text() {
    let schema = Schema::parse_inline("j:JSON,r:RANGE<DATE>").unwrap();
    let mut decoder = JsonDecoder::new(&schema, false, false, None).unwrap();
    decoder.push(r#"{"j":"{\"b\": 1, \"a\": 2}","r":{"end":"2020-01-02"}}"#).unwrap();
    decoder.push(r#"{"j":null}"#).unwrap();
    let first = json!({"j": r#"{"a":2,"b":1}"#, "r": "[UNBOUNDED, 2020-01-02)"});
    assert_eq!(take(&mut decoder, &schema), [first, json!({"j": null, "r": null})]);
}

#[test]
fn numerics_keep_their_digits() {
    let schema = Schema::parse_inline("n:NUMERIC").unwrap();
    let mut decoder = JsonDecoder::new(&schema, false, false, None).unwrap();
    for text in ["0", "-12.5", "0.000000001", "999999999999999999", "-1234567890123456789.25"] {
        decoder.push(&format!(r#"{{"n":{text}}}"#)).unwrap();
        assert_eq!(take(&mut decoder, &schema), [json!({"n": text})]);
    }
    for text in ["", "-", ".", "1.2.3", "--1", "0.0000000001"] {
        assert!(decoder.push(&format!(r#"{{"n":"{text}"}}"#)).is_err(), "{text}");
    }
}

#[test]
fn floats_are_those_of_the_standard_library() {
    let schema = Schema::parse_inline("f:FLOAT").unwrap();
    let mut decoder = JsonDecoder::new(&schema, false, false, None).unwrap();
    let mut rng = fastrand::Rng::with_seed(9);
    for _ in 0..2000 {
        let (whole, width) = (rng.i64(..) >> rng.u32(20..64), rng.usize(1..12));
        let text = format!("{whole}.{:0width$}", rng.u64(..10_u64.pow(width as u32)));
        decoder.push(&format!(r#"{{"f":{text}}}"#)).unwrap();
        let printed = take(&mut decoder, &schema)[0]["f"].take();
        assert_eq!(printed.as_str().unwrap().parse::<f64>(), text.parse());
    }
}

#[test]
fn deep_nesting_is_a_bad_row() {
    let mut decoder = JsonDecoder::new(&people(), true, false, None).unwrap();
    let fault = decoder.push(&format!(r#"{{"x":{}"#, "[".repeat(1_000_000))).unwrap_err();
    assert_eq!(fault.message, "Max nesting of 500 has been exceeded.");
}

#[test]
fn the_elements_of_arrays_count_toward_the_size_of_a_row() {
    let members = (0..1000).map(|at| json!({"name": format!("c{at}"), "type": "BIGNUMERIC"}));
    let fields = json!([
        {"name": "wide", "type": "RECORD", "mode": "REPEATED", "fields": Value::from_iter(members)},
        {"name": "list", "type": "INTEGER", "mode": "REPEATED"},
    ]);
    let mut decoder = JsonDecoder::new(&fields.try_into().unwrap(), false, false, None).unwrap();
    // Their NULLs leave less than 80 KB of the 100 MB.
    let wide = vec![json!({}); 3274];
    let mut push = |count| decoder.push(&json!({"wide": wide, "list": vec![1; count]}).to_string());
    assert!(push(10_000).unwrap_err().message.contains("more than 100 MB"));
    assert_eq!(push(1000), Ok(()));
}

#[test]
fn rows_are_read_as_serde_json_reads_them() {
    let schema = Schema::parse_inline("s").unwrap();
    let mut decoder = JsonDecoder::new(&schema, true, false, None).unwrap();
    let in_text = [
        "a", "é", "😀", "12345678", "\"", "\\", "\\n", "\\\"", "\\u00e9", "\\ud83d", "\\ude00",
        "\\u12", "\t", "\x7f",
    ];
    let in_value = [
        "[", "]", "{", "}", ",", " ", "\"k\":", "\"\"", "0", "12", "-", ".", "e", "+", "true",
        "null", "nul",
    ];
    let (mut rng, mut accepted) = (fastrand::Rng::with_seed(4), 0);
    for _ in 0..20_000 {
        let mut join = |pieces: &[&str]| -> String {
            (0..rng.usize(..5)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
        };
        let rows =
            [format!(r#"{{"s":"{}"}}"#, join(&in_text)), format!(r#"{{"x":{}}}"#, join(&in_value))];
        for row in rows {
            match serde_json::from_str::<Value>(&row) {
                Err(cause) if cause.to_string().starts_with("number out of range") => {}
                Err(_) => assert!(decoder.push(&row).is_err(), "{row}"),
                Ok(expected) => {
                    assert_eq!(decoder.push(&row), Ok(()), "{row}");
                    assert_eq!(take(&mut decoder, &schema), [json!({"s": expected["s"]})]);
                    accepted += 1;
                }
            }
        }
    }
    assert!(accepted > 5_000);
}

#[test]
fn deferring_conversions_changes_no_value_and_admits_no_bad_row() {
    let schema = Schema::parse_inline("i:INT64,f:FLOAT64,n:NUMERIC,d:DATE,t:TIMESTAMP,s").unwrap();
    let values = [
        "1",
        "-0",
        "007",
        "1.",
        "1.50",
        "5.0",
        "1e3",
        "1e-30",
        "12345678901234567890",
        "1x",
        "-",
        "1 2",
        "null",
        "true",
        "[]",
        "{}",
        r#""12""#,
        r#""007""#,
        r#""""#,
        r#""\u0031""#,
        "2020-01-31",
        r#""2020-01-31""#,
        r#""2020-1-2""#,
        r#""2020-01-31T08:15:00.5Z""#,
        "1\"",
        "1é",
    ];
    let mut accepted = 0;
    for (key, value) in
        ["i", "f", "n", "d", "t"].iter().flat_map(|key| values.map(|value| (key, value)))
    {
        let row = format!(r#"{{"s":"é","{key}":{value}}}"#);
        let decoder = || JsonDecoder::new(&schema, false, false, None).unwrap();
        let (mut one_by_one, mut together) = (decoder(), decoder());
        let is_good = (0..5).all(|_| one_by_one.push(&row).is_ok());
        if together.push_all(&[&*row; 5].join("\r\n"), usize::MAX) {
            assert!(is_good, "{row}");
            assert_eq!(take(&mut together, &schema), take(&mut one_by_one, &schema), "{row}");
            accepted += 1;
        }
        assert_eq!(together.rows(), 0, "{row}");
    }
    assert!(accepted > 30, "only {accepted} rows were taken");
}
