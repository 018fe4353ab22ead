use std::sync::Arc;

use arrow_array::*;
use loadbay_schema::text::{Value, value_at};
use loadbay_schema::{Schema, Type, i256};

use crate::loads::TYPES;

#[test]
fn values_are_read_from_the_array_of_each_type() {
    let text = || Value::Bytes(b"a".into());
    let numeric = Decimal128Array::from(vec![7]).with_precision_and_scale(38, 9).unwrap();
    let big = Decimal256Array::from(vec![i256::MAX]).with_precision_and_scale(76, 38).unwrap();
    let micros = TimestampMicrosecondArray::from(vec![7]);
    let cases: [(ArrayRef, Value); 12] = [
        (Arc::new(StringViewArray::from(vec!["a"])), text()),
        (Arc::new(BinaryViewArray::from_iter_values([b"a"])), text()),
        (Arc::new(Int64Array::from(vec![7])), Value::Int(7)),
        (Arc::new(Float64Array::from(vec![0.5])), Value::Float(0.5)),
        (Arc::new(numeric), Value::Numeric(7)),
        (Arc::new(big), Value::BigNumeric(i256::MAX)),
        (Arc::new(BooleanArray::from(vec![true])), Value::Bool(true)),
        (Arc::new(Date32Array::from(vec![-7])), Value::Int(-7)),
        (Arc::new(Time64MicrosecondArray::from(vec![7])), Value::Int(7)),
        (Arc::new(micros.clone()), Value::Int(7)),
        (Arc::new(micros.with_timezone("UTC")), Value::Int(7)),
        (Arc::new(StringViewArray::from(vec!["a"])), text()),
    ];
    for (name, (array, value)) in TYPES.into_iter().zip(cases) {
        assert_eq!(&Type::from_name(name).unwrap().arrow(), array.data_type());
        assert_eq!(value_at(&array, 0), Some(value));
        assert_eq!(value_at(&new_null_array(array.data_type(), 1), 0), None);
    }
    assert_eq!(value_at(&StringArray::from(vec!["b", "a"]), 1), Some(text()));
    assert_eq!(value_at(&LargeStringArray::from(vec!["a"]), 0), Some(text()));
    assert_eq!(value_at(&BinaryArray::from_vec(vec![b"a"]), 0), Some(text()));
    assert_eq!(value_at(&NullArray::new(1), 0), None);
}

#[test]
fn required_columns_are_not_nullable() {
    let schema = Schema::parse_inline("a,b:DATE:REQUIRED").unwrap().arrow();
    let fields: Vec<_> =
        schema.fields().iter().map(|field| (field.name().as_str(), field.is_nullable())).collect();
    assert_eq!(fields, [("a", true), ("b", false)]);
}
