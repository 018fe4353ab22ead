use loadbay_schema::{Field, Schema, Type};

use crate::assert_fails;

fn record(fields: Vec<Field>) -> Field {
    Field { fields, ..Field::new("r", Type::Struct) }
}

fn validate(field: Field) -> loadbay_schema::Result<()> {
    Schema { fields: vec![field] }.validate()
}

#[test]
fn records_nest_fifteen_deep() {
    let nested = |depth| (0..depth).fold(Field::new("a", Type::Bool), |it, _| record(vec![it]));
    assert_eq!(validate(nested(15)), Ok(()));
    assert_fails(validate(nested(16)), "nested too deeply");
}

#[test]
fn members_are_checked_and_counted() {
    let members = |count| (0..count).map(|n| Field::new(format!("m{n}"), Type::Bool)).collect();
    assert_eq!(validate(record(members(9_999))), Ok(()));
    assert_fails(validate(record(members(10_000))), "Too many total leaf fields: 10001");
    assert_fails(validate(record(Vec::new())), "Field r is type RECORD but has no schema");
    let twice = vec![Field::new("a", Type::Bool), Field::new("A", Type::Date)];
    assert_fails(validate(record(twice)), "Field r.A already exists");
    assert_fails(validate(Field { ty: Type::Json, ..record(members(1)) }), "fields cannot be set");
    assert_fails(validate(Field::new("a", Type::Range)), "T must be DATE, DATETIME or TIMESTAMP");
}
