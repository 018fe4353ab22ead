//! Names and schemas. A valid schema survives being written as JSON.
#![no_main]

use loadbay_schema::{DatasetRef, Schema, TableRef};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = DatasetRef::parse(text, "p");
    let _ = TableRef::parse_decorated(text, "p");
    let schemas = [Schema::parse_inline(text), Schema::parse_json(text)];
    for schema in schemas.into_iter().flatten().filter(|it| it.validate().is_ok()) {
        let json = serde_json::to_string(&schema.fields).unwrap();
        assert_eq!(Schema::parse_json(&json).unwrap(), schema);
    }
});
