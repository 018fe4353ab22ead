use serde_json::json;

use crate::{Column, assert_fails};

#[test]
fn json_is_minified_with_sorted_keys() {
    Column::new("JSON").reads(&[
        (" null ", "null"),
        (
            "{ \"b\" : [1, {\"z\":true, \"y\":{}}],\r\n\t\"a\": [ ] }",
            r#"{"a":[],"b":[1,{"y":{},"z":true}]}"#,
        ),
        (r#"{"\u0062":"\u00e9\/\n\ud83d\ude00", "a":" \" "}"#, r#"{"a":" \" ","b":"é/\n😀"}"#),
        (
            "[18446744073709551615, -9223372036854775808]",
            "[18446744073709551615,-9223372036854775808]",
        ),
        ("[1.50, 1e2, 0.1, -0.0]", "[1.5,100.0,0.1,-0.0]"),
    ]);
}

#[test]
fn malformed_json_is_refused() {
    let column = Column::new("JSON");
    column.refuses("syntax error while parsing value - invalid literal; last read: 'a'", &["abc"]);
    for text in [
        "",
        "[1,]",
        "[1 2]",
        "{a:1}",
        r#"{"a" 1}"#,
        r#"{"a":1,}"#,
        "[",
        "1 1",
        "01",
        "1.",
        "-",
        "+1",
        "NaN",
        "\"a",
        "\"a\nb\"",
        r#""\ud800""#,
        r#""\x""#,
        "truex",
    ] {
        assert_fails(column.parser.parse(text), "syntax error while parsing");
    }
}

#[test]
fn only_exact_drops_duplicate_keys() {
    let text = r#"{"b":1,"a":2,"\u0062":3}"#;
    Column::new("JSON")
        .refuses("Duplicate key \"b\" in a JSON object", &[text, r#"[{"b":1,"b":1}]"#]);
    Column::exact("JSON").reads(&[(text, r#"{"a":2,"b":1}"#)]);
}

#[test]
fn only_exact_rounds_numbers() {
    Column::new("JSON").refuses(
        "Input number: {} cannot round-trip through string representation",
        &["18446744073709551617", "0.12345678901234567890123", "1e-400"],
    );
    Column::exact("JSON").reads(&[("0.100000000000000000001", "0.1")]);
    Column::exact("JSON").refuses("number overflow parsing '{}'", &["1e400"]);
}

#[test]
fn json_nests_500_deep() {
    let nested = |depth| format!("{}1{}", r#"{"a":"#.repeat(depth), "}".repeat(depth));
    let column = Column::new("JSON");
    column.reads(&[(&nested(500), &nested(500))]);
    assert_fails(column.parser.parse(&nested(501)), "Max nesting of 500");
    assert_fails(column.parser.parse(&"[".repeat(100_000)), "Max nesting of 500");
}

fn document(random: &mut fastrand::Rng, depth: u32) -> serde_json::Value {
    let word = |random: &mut fastrand::Rng| -> String {
        (0..random.usize(..3))
            .filter_map(|_| random.choice(['a', 'B', '"', '\\', '\u{1}', 'é']))
            .collect()
    };
    match random.u8(..if depth == 0 { 4 } else { 6 }) {
        0 => json!(random.choice([None, Some(true), Some(false)])),
        1 => json!(random.i64(..)),
        2 => json!(f64::from_bits(random.u64(..))),
        3 => json!(word(random)),
        4 => (0..random.usize(..4)).map(|_| document(random, depth - 1)).collect(),
        _ => (0..random.usize(..5)).map(|_| (word(random), document(random, depth - 1))).collect(),
    }
}

#[test]
fn json_agrees_with_serde_json() {
    let column = Column::new("JSON");
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..3000 {
        let mut document = document(&mut random, 4);
        let pretty = format!("{document:#}");
        document.sort_all_objects();
        column.reads(&[(&pretty, &document.to_string())]);
    }
}
