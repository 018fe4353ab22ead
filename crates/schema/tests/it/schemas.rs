use loadbay_schema::{Field, Mode, Schema, Type};
use serde_json::json;

use crate::assert_fails;

fn inline(text: &str) -> Schema {
    Schema::parse_inline(text).unwrap()
}

#[test]
fn type_names_have_aliases() {
    for (name, ty) in [
        ("integer", Type::Int64),
        ("TinyInt", Type::Int64),
        ("float", Type::Float64),
        ("Boolean", Type::Bool),
        ("decimal", Type::Numeric),
        ("BIGDECIMAL", Type::BigNumeric),
    ] {
        assert_eq!(Type::from_name(name), Ok(ty));
        assert_eq!(serde_json::from_value::<Type>(json!(name)).unwrap(), ty);
    }
    assert_fails(Type::from_name("array<int64>"), "ARRAY<...> is not supported");
}

#[test]
fn inline_schemas() {
    let schema = inline("a:INTEGER, b ,c:numeric( 10, 2 ),d:STRING(5):required,e:BIGNUMERIC(40)");
    let columns: Vec<_> =
        schema.fields.iter().map(|field| format!("{} {}", field.name, field.type_text())).collect();
    assert_eq!(
        columns,
        ["a INT64", "b STRING", "c NUMERIC(10, 2)", "d STRING(5)", "e BIGNUMERIC(40)"]
    );
    assert_eq!((schema.fields[2].mode, schema.fields[3].mode), (Mode::Nullable, Mode::Required));

    for text in [
        "",
        "a,",
        ":STRING",
        "a:INT64(5)",
        "a:STRING(1,2)",
        "a:NUMERIC(10,2",
        "a:NUMERIC(300)",
        "a:STRING()",
    ] {
        assert_fails(Schema::parse_inline(text), "Invalid schema entry");
    }
    assert_fails(Schema::parse_inline("a:VARCHAR(5)"), "VARCHAR is not a valid value");
    assert_eq!(inline("a:range<date>").fields[0].type_text(), "RANGE<DATE>");
    assert_eq!(inline("a:STRING:REPEATED").fields[0].mode, Mode::Repeated);
    assert_fails(Schema::parse_inline("a:STRING:REQUIRED:x"), "Invalid value for mode");
}

#[test]
fn json_schemas_take_what_clients_write() {
    let fields = json!([
        {"name": "a", "type": "int64", "mode": "required", "description": null, "fields": []},
        {"name": "b", "type": "STRING", "mode": "", "maxLength": 5, "policyTags": {"names": []}, "collation": ""},
        {"name": "c", "type": "NUMERIC", "precision": "10", "scale": 0, "roundingMode": "ROUNDING_MODE_UNSPECIFIED"},
    ]);
    let expected = inline("a:INTEGER:REQUIRED,b:STRING(5),c:NUMERIC(10,0)");
    assert_eq!(Schema::parse_json(&fields.to_string()).unwrap(), expected);
    assert_eq!(Schema::parse_json(&json!({"fields": fields}).to_string()).unwrap(), expected);
}

#[test]
fn schemas_serialize_as_the_rest_api_does() {
    let rest = json!({"fields": [
        {"name": "a", "type": "INTEGER", "mode": "REQUIRED", "description": "An id"},
        {"name": "b", "type": "BYTES", "mode": "NULLABLE", "maxLength": "5"},
        {"name": "c", "type": "NUMERIC", "mode": "NULLABLE", "precision": "10", "scale": "2", "roundingMode": "ROUND_HALF_EVEN"},
        {"name": "d", "type": "RECORD", "mode": "REPEATED", "fields": [
            {"name": "e", "type": "RANGE", "mode": "NULLABLE", "rangeElementType": {"type": "DATE"}},
        ]},
    ]});
    let schema: Schema = serde_json::from_value(rest.clone()).unwrap();
    assert_eq!(serde_json::to_value(schema).unwrap(), rest);
}

#[test]
fn json_schemas_refuse_by_name() {
    for (key, value, why) in [
        ("type", json!(null), "\"type\" must be given"),
        ("name", json!(1), "with a \"name\""),
        ("fields", json!([{"name": "b", "type": "TEXT"}]), "Field a: Field b: Invalid value"),
        ("defaultValueExpression", json!(1), "must be given as a string"),
        ("collation", json!("und:ci"), "collation is not supported"),
        ("policyTags", json!({"names": ["x"]}), "policyTags is not supported"),
        ("nullable", json!(null), "Unknown key \"nullable\""),
        ("maxLength", json!(-1), "Invalid value for maxLength"),
        ("precision", json!("ten"), "Invalid value for precision"),
        ("roundingMode", json!("UP"), "Invalid value for roundingMode"),
    ] {
        let mut field = json!({"name": "a", "type": "STRING"});
        field[key] = value;
        assert_fails(Schema::parse_json(&format!("[{field}]")), why);
        assert_fails(serde_json::from_value::<Field>(field), why);
    }
    for (text, why) in [
        ("[", "not valid JSON"),
        ("7", "array of fields"),
        ("[7]", "an object"),
        (r#"{"schema": []}"#, "\"schema\""),
    ] {
        assert_fails(Schema::parse_json(text), why);
    }
}

#[test]
fn validation_checks_names_and_parameters() {
    assert_eq!(
        inline("a:NUMERIC(38,9),b:NUMERIC(2,2),c:BIGNUMERIC(76,38),d:BYTES(1)").validate(),
        Ok(())
    );
    for (text, why) in [
        ("Été,éTÉ", "Field éTÉ already exists in schema"),
        ("net.kg", "Invalid field name \"net.kg\". Fields must contain the allowed characters"),
        ("_table_x", "not allowed to start with"),
        ("a:STRING(0)", "L must be a positive"),
        ("a:NUMERIC(0)", "P must be between 1 and 29"),
        ("a:NUMERIC(32,2)", "P must be between 2 and 31"),
        ("a:NUMERIC(20,10)", "S must be between 0 and 9"),
        ("a:BIGNUMERIC(39)", "P must be between 1 and 38"),
        ("a:BIGNUMERIC(255,255)", "S must be between 0 and 38"),
    ] {
        assert_fails(inline(text).validate(), why);
    }
    let numeric = || Field::new("a", Type::Numeric);
    for (field, why) in [
        (Field { max_length: Some(5), ..numeric() }, "maxLength cannot be set for type NUMERIC"),
        (Field { scale: Some(2), ..numeric() }, "without precision"),
        (Field { precision: Some(5), ty: Type::Float64, ..numeric() }, "precision cannot be set"),
        (Field { description: Some("é".repeat(1025)), ..numeric() }, "too long"),
    ] {
        assert_fails(Schema { fields: vec![field] }.validate(), why);
    }
}

#[test]
fn a_table_has_1_to_10000_columns() {
    let wide = |count| Schema {
        fields: (0..count).map(|n| Field::new(format!("c{n}"), Type::Bool)).collect(),
    };
    assert_eq!(wide(10_000).validate(), Ok(()));
    assert_fails(wide(10_001).validate(), "max allowed field count: 10000");
    assert_fails(wide(0).validate(), "no fields");
}

#[test]
fn columns_are_found_in_any_case() {
    let schema = inline("id,Été");
    assert_eq!(["ID", "éTÉ", "i"].map(|name| schema.position(name)), [Some(0), Some(1), None]);
}
