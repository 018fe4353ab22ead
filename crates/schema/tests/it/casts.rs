use loadbay_schema::Type;
use loadbay_schema::text::{Value, cast_from_string, cast_to_string};

fn to_string(value: &Value, ty: Type) -> String {
    // What is in the buffer already must not matter.
    let mut text = String::from("-1.0");
    cast_to_string(value, ty, &mut text);
    text.strip_prefix("-1.0").unwrap().to_owned()
}

#[test]
fn strings_cast_there_and_back() {
    for (ty, text, expected) in [
        (Type::Bool, "TRUE", "true"),
        (Type::Bool, "False", "false"),
        (Type::Int64, "0x123", "291"),
        (Type::Int64, "-0x123", "-291"),
        (Type::Int64, " +12 ", "12"),
        (Type::Int64, "-0x8000000000000000", "-9223372036854775808"),
        (Type::Numeric, "1.0000000005", "1.000000001"),
        (Type::Numeric, "-0.0000000004", "0"),
        (Type::Numeric, "-1.50e1", "-15"),
        (Type::BigNumeric, "-5e-39", "-0.00000000000000000000000000000000000001"),
        (Type::Date, "2014-9-7", "2014-09-07"),
        (Type::Time, "12:30:00.45", "12:30:00.450"),
        (Type::Time, "12:30:00.0004", "12:30:00.000400"),
        (Type::DateTime, "2016-11-06t00:30:00", "2016-11-06 00:30:00"),
        (Type::DateTime, "2015-11-06 12:59:60.123456", "2015-11-06 13:00:00"),
        (Type::Timestamp, "2014-09-27", "2014-09-27 00:00:00+00"),
        (Type::Timestamp, "2014-09-27 12:30:00.45z", "2014-09-27 12:30:00.450+00"),
        (Type::Timestamp, "2014-09-27 12:30:00.45-8:00", "2014-09-27 20:30:00.450+00"),
        (Type::Timestamp, "2014-09-27T12:30:00 Etc/UTC", "2014-09-27 12:30:00+00"),
        (Type::Timestamp, "2008-12-25 15:30:00 America/Los_Angeles", "2008-12-25 23:30:00+00"),
        (Type::Timestamp, "9999-12-31 23:59:59 Asia/Tokyo", "9999-12-31 14:59:59+00"),
        (Type::Json, r#"{"a": 1, "a": 2}"#, r#"{"a":1}"#),
        (Type::Bytes, "©", "©"),
    ] {
        let back = cast_from_string(text, ty).map(|value| to_string(&value, ty));
        assert_eq!(back.as_deref(), Ok(expected), "{text}");
    }
}

#[test]
fn failures_are_worded_as_in_googlesql() {
    let cases: [(Type, &str, &[&str]); 8] = [
        (Type::Bool, "Bad bool value: {}", &["abc", "1", "t"]),
        (
            Type::Int64,
            "Bad int64 value: {}",
            &["0xFFFFFFFFFFFFFFFF", "1.0", "0x", "0x-1", "-+1", ""],
        ),
        (Type::Float64, "Bad double value: {}", &["apple", ""]),
        (Type::Numeric, "Invalid NUMERIC value: {}", &["99999999999999999999999999999.9999999995"]),
        (Type::Date, "Invalid date: '{}'", &["xxx", "2014-09-27 00:00:00"]),
        (Type::Time, "Invalid time string \"{}\"", &["12:30"]),
        (
            Type::DateTime,
            "Invalid datetime string \"{}\"",
            &["2006-01-02 01:02:03.123456 UTC", "9999-12-31 23:59:60"],
        ),
        (
            Type::Timestamp,
            "Invalid timestamp: '{}'",
            &[
                "1534680695",
                "2014/09/27 12:30:00",
                "2014-09-27 12:30:00.1234567",
                "0001-01-01 00:00:00+1",
            ],
        ),
    ];
    for (ty, message, texts) in cases {
        for text in texts {
            assert_eq!(cast_from_string(text, ty), Err(message.replace("{}", text)));
        }
    }
    let error = cast_from_string("2022-03-09 8:15:00 AM", Type::Timestamp).unwrap_err();
    assert_eq!(error, "Invalid time zone: AM");
}

#[test]
fn floats_cast_as_printf_writes_them() {
    for (number, expected) in [
        (1.0, "1"),
        (-0.0, "0"),
        (100.0, "100"),
        (-2.5, "-2.5"),
        (0.1 + 0.2, "0.30000000000000004"),
        (1.0 / 3.0, "0.33333333333333331"),
        (0.0001, "0.0001"),
        (0.00001, "1e-05"),
        (1e14, "100000000000000"),
        (1e15, "1e+15"),
        (1_234_567_890_123_456.0, "1234567890123456"),
        (f64::MAX, "1.7976931348623157e+308"),
        (f64::INFINITY, "inf"),
        (f64::NEG_INFINITY, "-inf"),
        (-f64::NAN, "nan"),
    ] {
        assert_eq!(to_string(&Value::Float(number), Type::Float64), expected);
    }
}
