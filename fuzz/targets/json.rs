//! Newline-delimited JSON is read as `serde_json` reads it, and detection finds columns that hold it.
#![no_main]

mod rows;

use std::collections::HashSet;

use loadbay_api::LoadConfig;
use loadbay_load::{JsonDecoder, PreviewRow};
use loadbay_schema::{Field, Mode, Schema, Type, names};
use serde_json::{Map, Value};

const EVERY_TYPE: &str = "a:BYTES,b:BOOL,c:BIGNUMERIC,d:DATE,f:FLOAT64,g:GEOGRAPHY,i:INT64,j:JSON,\
                          l:INT64:REPEATED,n:NUMERIC,r:RANGE<DATE>,s:STRING,t:TIMESTAMP,v:INTERVAL";

/// Tells whether `line` is an object, unless it is beyond what `serde_json` can judge.
fn is_object(line: &str) -> Option<bool> {
    match serde_json::from_str::<Value>(line).map_err(|cause| cause.to_string()) {
        Err(cause) if cause.starts_with("number out of") || cause.starts_with("recursion") => None,
        parsed => Some(parsed.is_ok_and(|value| value.is_object())),
    }
}

fn check_grammar(line: &str) {
    let unnamed = Schema { fields: vec![Field::new("never_in_an_input", Type::String)] };
    let mut decoder = JsonDecoder::new(&unnamed, true, false, None).unwrap();
    if let Some(expected) = is_object(line) {
        assert_eq!(decoder.push(line).is_ok(), expected, "{line}");
    }
}

/// `cell` is the text of what was loaded for `written`.
fn check_value(cell: Option<&str>, written: &Value, field: &Field) {
    let Some(cell) = cell else { return assert!(written.is_null(), "{written} became NULL") };
    match (field.ty, written) {
        _ if field.mode == Mode::Repeated || cell.ends_with("...") => {}
        (Type::String, Value::String(text)) => assert_eq!(cell, text),
        (Type::Bool, Value::Bool(truth)) => assert_eq!(cell, truth.to_string()),
        (Type::Int64, Value::Number(number)) if let Some(whole) = number.as_i64() => {
            assert_eq!(cell, whole.to_string());
        }
        (ty, Value::Number(number)) if ty.is_number() || ty == Type::String => {
            assert_eq!(cell.parse().ok(), number.as_f64(), "{cell}");
        }
        _ => {}
    }
}

fn check_row(line: &str, row: &PreviewRow, schema: &Schema) {
    assert_ne!(is_object(line), Some(false), "{line}");
    let Ok(object) = serde_json::from_str::<Map<_, _>>(line) else { return };
    // A key that had to be renamed may have taken another's name.
    if object.keys().all(|key| schema.fields.iter().any(|field| field.name == *key)) {
        for (field, cell) in schema.fields.iter().zip(&row.cells) {
            object.get(&field.name).inspect(|value| check_value(cell.as_deref(), value, field));
        }
    }
}

/// Whether no rule stands in the way of loading `line` into the columns detected for it.
fn is_plain(line: &str) -> bool {
    let Ok(object) = serde_json::from_str::<Map<_, _>>(line) else { return false };
    let keys = HashSet::<_>::from_iter(object.keys().map(|key| names::fold(key)));
    // Written any other way, it may have a key twice, or a number that a JSON column cannot hold.
    serde_json::to_string(&object).unwrap() == line
        && keys.len() == object.len()
        && object.keys().all(|key| !key.is_empty() && key.bytes().all(|it| it.is_ascii_lowercase()))
        && !line[1..].contains('{')
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let &[switches, ref bytes @ ..] = input else { return };
    let switch = |bit: u8| switches >> bit & 1 == 1;
    let (detects, exact) = (switch(0), switch(1));
    let config = LoadConfig {
        source_format: Some("NEWLINE_DELIMITED_JSON".into()),
        autodetect: detects.then_some(true),
        schema: (!detects).then(|| Schema::parse_inline(EVERY_TYPE).unwrap()),
        ignore_unknown_values: Some(switch(2)),
        ..LoadConfig::default()
    };
    let loaded = rows::read(&config, exact, bytes);

    // Other bytes are taken for another encoding, or start with a byte order mark.
    let text = str::from_utf8(bytes).ok().filter(|it| it.starts_with('{') && !it.contains('\0'));
    let lines = text.unwrap_or_default().split(['\n', '\r']);
    let lines = Vec::from_iter(lines.filter(|line| !line.trim_matches([' ', '\t']).is_empty()));
    lines.iter().for_each(|line| check_grammar(line));
    let Some(loaded) = loaded.filter(|it| text.is_some() && it.rows.len() < rows::MAX) else {
        return;
    };
    assert_eq!(loaded.rows.len(), lines.len());
    let starts = loaded.rows.iter().filter_map(|row| Some(row.error.as_ref()?.byte_offset));
    let bad = HashSet::<_>::from_iter(starts.map(|start| bytes[start as usize..].as_ptr()));
    let mut good = loaded.rows.iter().filter(|row| row.error.is_none());
    for line in lines {
        if bad.contains(&line.as_ptr()) {
            assert!(!detects || exact || !is_plain(line), "{line} was refused: {loaded:?}");
        } else if !exact {
            check_row(line, good.next().unwrap(), &loaded.schema);
        }
    }
});
