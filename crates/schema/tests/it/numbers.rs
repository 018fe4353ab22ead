use loadbay_schema::text::{FormatOptions, Value};
use loadbay_schema::{Field, RoundingMode, Type, i256};

use crate::Column;

const BIGNUMERIC_MAX: &str =
    "578960446186580977117854925043439539266.34992332820282019728792003956564819967";
const BIGNUMERIC_MIN: &str =
    "-578960446186580977117854925043439539266.34992332820282019728792003956564819968";

fn rounding(precision: u8, scale: u8, mode: RoundingMode) -> Column {
    let field = Field {
        precision: Some(precision),
        scale: Some(scale),
        rounding_mode: Some(mode),
        ..Field::new("c", Type::Numeric)
    };
    Column::of(field, FormatOptions { exact: true, ..FormatOptions::default() })
}

#[test]
fn integers() {
    let column = Column::new("INT64");
    column.reads(&[
        ("+10", "10"),
        (" 007 ", "7"),
        ("-9223372036854775808", "-9223372036854775808"),
    ]);
    column.refuses(
        "Unable to parse",
        &["100.00", "9223372036854775808", "1e3", "1,000", "0x10", "-", ""],
    );
}

#[test]
fn floats() {
    let column = Column::new("FLOAT64");
    column.reads(&[
        (".5", "0.5"),
        ("5.", "5.0"),
        (" +4E2 ", "400.0"),
        ("-0", "-0.0"),
        ("0e999", "0.0"),
        ("nan", "NaN"),
        ("-inf", "-Infinity"),
        ("INFINITY", "Infinity"),
        ("9007199254740993", "9007199254740992.0"),
    ]);
    column.refuses("Unable to parse", &["EUR 4,50", "1e", ".", "0x2A", "1_0", "1 0", ""]);
    assert!(matches!(column.parser.parse("-nan"), Ok(Value::Float(nan)) if nan.is_sign_positive()));
}

#[test]
fn only_exact_lets_a_float_overflow_or_underflow() {
    Column::new("FLOAT64")
        .refuses("Value {} is out of range of FLOAT64", &["1e309", "-1e309", "1e-400"]);
    Column::exact("FLOAT64").reads(&[("1e309", "Infinity"), ("1e-400", "0.0")]);
}

#[test]
fn floats_agree_with_the_standard_library() {
    let column = Column::exact("FLOAT64");
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..10_000 {
        let text = format!("{}.{}e{}", random.i32(..), random.u64(..), random.i32(-340..310));
        let expected: f64 = text.parse().unwrap();
        assert_eq!(column.parser.parse(&text), Ok(Value::Float(expected)));
        assert_eq!(column.print(&Value::Float(expected)).parse(), Ok(expected));
    }
}

#[test]
fn numerics() {
    let column = Column::new("NUMERIC");
    let least = "-99999999999999999999999999999.999999999";
    assert_eq!(column.parser.parse(least), Ok(Value::Numeric(1 - 10_i128.pow(38))));
    column.reads(&[
        (least, least),
        ("2e2", "200"),
        (" +.250 ", "0.25"),
        ("-0", "0"),
        ("1.5000000000000", "1.5"),
        ("-1e-9", "-0.000000001"),
        ("0e99999999999999999999", "0"),
        (&format!("{:0>200}", 1), "1"),
    ]);
    let refused = [
        "1.0000000001",
        "1e29",
        "-1e29",
        "1e-99999999999999999999",
        "1e99999999999",
        "NaN",
        ".",
        "1e",
        "1e+",
        "--1",
        "",
    ];
    column.refuses("Invalid NUMERIC value: {}", &refused);
    Column::exact("NUMERIC").refuses("Invalid NUMERIC value: {}", &refused);
}

#[test]
fn bignumerics() {
    let column = Column::new("BIGNUMERIC");
    assert_eq!(column.parser.parse(BIGNUMERIC_MAX), Ok(Value::BigNumeric(i256::MAX)));
    assert_eq!(column.parser.parse(BIGNUMERIC_MIN), Ok(Value::BigNumeric(i256::MIN)));
    column.reads(&[BIGNUMERIC_MAX, BIGNUMERIC_MIN, "-0.5", "100"].map(|text| (text, text)));
    column.refuses(
        "Invalid BIGNUMERIC value: {}",
        &[&BIGNUMERIC_MIN[1..], "6e38", "1e-39", "0x10", "1,000"],
    );
}

#[test]
fn only_exact_rounds_to_a_scale() {
    let column = Column::new("NUMERIC(5,2)");
    column.reads(&[("-999.990", "-999.99")]);
    column.refuses(
        "Value {} has extra fraction digits, which NUMERIC(5, 2) cannot store",
        &["1.125"],
    );
    column.refuses("Value {} is out of range of NUMERIC(5, 2)", &["1000", "-1e3"]);

    let column = Column::exact("NUMERIC(5,2)");
    column.reads(&[("1.125", "1.13"), ("-1.125", "-1.13"), ("0.005", "0.01"), ("5e-4", "0")]);
    column.refuses("Value {} is out of range of NUMERIC(5, 2)", &["999.995"]);
    Column::exact("BIGNUMERIC(3)").reads(&[("2.5", "3")]);
    rounding(5, 2, RoundingMode::RoundHalfEven).reads(&[
        ("1.025", "1.02"),
        ("-1.035", "-1.04"),
        ("1.0251", "1.03"),
    ]);
}

#[test]
fn rounding_agrees_with_integer_division() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..10_000 {
        let (scale, extra) = (random.u8(0..=9), random.u32(0..4));
        let (digits, divisor) =
            (random.i128(..) % 10_i128.pow(random.u32(1..29)), 10_i128.pow(extra));
        let (quotient, twice_remainder) = (digits / divisor, 2 * (digits % divisor).abs());
        let half_even = random.bool();
        let away = twice_remainder > divisor
            || (twice_remainder == divisor && !(half_even && quotient % 2 == 0));
        let units =
            (quotient + i128::from(away) * digits.signum()) * 10_i128.pow(9 - u32::from(scale));

        // The point goes anywhere, and the exponent makes up for it.
        let mut text = digits.to_string();
        let moved = random.usize(..=digits.unsigned_abs().to_string().len());
        text.insert(text.len() - moved, '.');
        let text = format!("{text}e{}", moved as i32 - i32::from(scale) - extra as i32);

        let mode = if half_even {
            RoundingMode::RoundHalfEven
        } else {
            RoundingMode::RoundHalfAwayFromZero
        };
        assert_eq!(
            rounding(29 + scale, scale, mode).parser.parse(&text),
            Ok(Value::Numeric(units)),
            "{text}"
        );
    }
}

#[test]
fn bignumerics_agree_with_arrow() {
    let column = Column::new("BIGNUMERIC");
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..2000 {
        let units = i256::from_parts(random.u128(..), random.i128(..)) >> random.u8(..);
        let value = Ok(Value::BigNumeric(units));
        assert_eq!(column.parser.parse(&format!("{units}e-38")), value);
        assert_eq!(column.parser.parse(&column.print(&Value::BigNumeric(units))), value);
    }
}
