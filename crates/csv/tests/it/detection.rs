//! Which type a column's values get, and that kernels never hide a value from the evidence.

use std::io::Cursor;

use fastrand::Rng;
use loadbay_csv::detect::{Decision, Doubt, Habits};
use loadbay_csv::{ColumnPlan, Dialect, Evidence, Input, Layout, Options, Reader, Strategy};
use loadbay_schema::text::write_value;
use loadbay_schema::{Field, Type};

use crate::generate::{pick, value};
use crate::harness::vector_strategies;

fn options() -> Options {
    let dialect = Dialect { delimiter: b'|', quote: None, quoted_newlines: false };
    Options { dialect, null_words: true, ..Options::default() }
}

/// Reads one value a line under the guess that `evidence` leads to.
fn read(lines: &[String], evidence: Evidence, strategy: Strategy) -> (Evidence, Vec<String>) {
    let Decision { ty, spelling, .. } = decide(&evidence);
    let plan = ColumnPlan {
        spelling: Some(spelling),
        evidence: Some(evidence),
        ..ColumnPlan::declared(&Field::new("c", ty))
    };
    let layout = Layout::new([(plan, Some(0))], 1, options());
    let mut input = Input::open(None, Box::new(Cursor::new(lines.join("\n"))), None).unwrap();
    let mut block = input.peek_block(1024, options().dialect).unwrap();
    let mut reader = Reader::new(strategy);
    let values = reader.read(&layout, &mut block).columns[0].iter(block.heap()).map(|value| {
        let mut text = String::new();
        value.inspect(|value| write_value(value, ty, &mut text));
        text
    });
    let values = values.collect();
    (reader.evidence()[0].unwrap(), values)
}

fn decide(evidence: &Evidence) -> Decision {
    evidence.decide(Habits::of([evidence], b','))
}

/// `values` and `expected` are separated by `;`. An empty `expected` means unchanged.
#[track_caller]
fn check(values: &str, ty: Type, expected: &str) -> Option<Doubt> {
    let lines: Vec<_> = values.split(';').map(String::from).collect();
    let (evidence, _) = read(&lines, Evidence::new(None, &options()), Strategy::default());
    assert_eq!(decide(&evidence).ty, ty, "{values}");
    let stored = read(&lines, evidence, Strategy::default()).1.join(";");
    assert_eq!(stored, if expected.is_empty() { values } else { expected });
    decide(&evidence).doubt
}

#[test]
fn what_a_type_would_damage_stays_text() {
    for values in [
        "00420;9050",
        "0x2A",
        "+4930123456;-1",
        "+49;+1",
        "F;F",
        "F;Y",
        "no",
        "NA;NA",
        "NA;DE",
        "12E3;4E56",
        "Nan",
        "08:15",
        "2022-03-09 08:15:00.111222999",
        "2016-12-31 23:59:60",
        "2022-02-30",
        "1e400",
        "192.168.100.200",
        "2020.1.3",
        "2022-03-09;2022-03-10 08:15:00",
        "2022-03-09 08:15 EST",
        "1,5;2.5",
        "13/01/2020;01/13/2020",
        "true;1",
        "1.50;x",
    ] {
        assert_eq!(check(values, Type::String, ""), None, "{values}");
    }
}

#[test]
fn numbers_take_the_first_type_that_holds_them() {
    check("-9223372036854775808;0;9223372036854775807", Type::Int64, "");
    check("9223372036854775808;1", Type::Numeric, "");
    check("0.1;0.30000000000000004;1e+300;NaN", Type::Float64, "");
    check("1234567890123456.78;1", Type::Numeric, "");
    check("1234567890123456789;0.5", Type::Numeric, "");
    check("0.12345678901234567890123", Type::BigNumeric, "");
    check(&"9".repeat(39), Type::String, "");
}

#[test]
fn spellings_are_read_when_the_values_settle_them() {
    check(" 12 ;+3;NA;\\N;n/a;null;-4", Type::Int64, "12;3;;;;;-4");
    check("1,5;1.234,25;1.000", Type::Float64, "1.5;1234.25;1000.0");
    check("1,234,567;4,250;12,34,567;1 000;1'000", Type::Int64, "1234567;4250;1234567;1000;1000");
    check("1.234;2.500", Type::Float64, "1.234;2.5");
    check("TRUE;false; True", Type::Bool, "true;false;true");
    check("Y;n;yes", Type::Bool, "true;false;true");
    check("31.01.2020;03.04.2020", Type::Date, "2020-01-31;2020-04-03");
    check("1/31/2020;3/4/2020", Type::Date, "2020-01-31;2020-03-04");
    let same_day = "31 Jan 2020;31-JAN-2020;January 31, 2020;2020/1/31";
    check(same_day, Type::Date, &["2020-01-31"; 4].join(";"));
    check("12:05 AM;12:05:01 pm;1:00:00.5 PM", Type::Time, "00:05:00;12:05:01;13:00:00.500000");
    let instants = "1/31/2020 8:15 PM;2020-01-31T21:15:00+01:00;2020-02-01 05:15:00 Asia/Tokyo";
    check(instants, Type::Timestamp, &["2020-01-31 20:15:00"; 3].join(";"));
}

#[test]
fn what_stays_ambiguous_stays_text_with_a_reason() {
    assert_eq!(check("03/04/2020;05/06/2020", Type::String, ""), Some(Doubt::DateOrder));
    assert_eq!(check("4,250;8", Type::String, ""), Some(Doubt::DecimalMark));
    assert_eq!(check("31/01/20", Type::String, ""), Some(Doubt::ShortYear));
}

#[test]
fn other_columns_settle_a_spelling() {
    let evidence =
        |text: &str| read(&[text.into()], Evidence::new(None, &options()), Strategy::Scalar).0;
    let (ambiguous, comma) = (evidence("1.234"), evidence("1,5"));
    assert_eq!(ambiguous.decide(Habits::of([&ambiguous, &comma], b';')).ty, Type::Int64);
    assert_eq!(ambiguous.decide(Habits::of([&ambiguous], b';')).doubt, Some(Doubt::DecimalMark));
}

/// One value that differs from the sample must leave the same mark, whichever reader meets it.
#[test]
fn kernels_take_only_values_that_could_not_narrow_the_evidence() {
    let samples = [
        "1",
        "1234567890123456",
        "0.5",
        "1.234",
        "0,5",
        "0.1234567891",
        "1e-40",
        "12345678901234567890",
        "1234567890123456.78",
        "0.12345678901234567890123",
        "true",
        "t\nf",
        "yes\nN",
        "2020-01-31",
        "31.01.2020",
        "08:15:00",
        "2020-01-31 08:15:00",
    ];
    let rng = &mut Rng::with_seed(5);
    let mut narrowed = 0;
    for sample in samples {
        let open = read(&[sample.into()], Evidence::new(None, &options()), Strategy::Scalar).0;
        let Decision { ty, spelling, .. } = decide(&open);
        let fixed = read(&[sample.into()], Evidence::new(Some(ty), &options()), Strategy::Scalar).0;
        for _ in 0..200 {
            let float = (rng.f64() + 0.1) * 10f64.powi(rng.i32(-9..17));
            let size = pick(rng, &[4, 12, 16, 19]);
            let text = match rng.u8(..if ty.is_number() { 6 } else { 1 }) {
                0..3 => value(rng, ty, size),
                3 => float.to_string(),
                4 => format!("{float:e}"),
                _ => format!("{float:.*e}", rng.usize(14..18)),
            };
            // Enough of them for every kernel to think it worth its while.
            let lines = vec![text.replace('.', &char::from(spelling.mark.byte()).to_string()); 5];
            for before in [open, fixed] {
                let expected = read(&lines, before, Strategy::Scalar);
                narrowed += usize::from(decide(&expected.0) != decide(&before));
                for strategy in vector_strategies() {
                    let found = read(&lines, before, strategy);
                    assert_eq!(found.1, expected.1, "{text} after {sample}");
                    // What may follow must not tell the two apart either.
                    for next in samples.iter().take(10).step_by(3) {
                        let then = |evidence| {
                            decide(&read(&[(*next).into()], evidence, Strategy::Scalar).0)
                        };
                        assert!(
                            found.0 == expected.0 || then(found.0) == then(expected.0),
                            "{text} after {sample}"
                        );
                    }
                    assert_eq!(decide(&found.0), decide(&expected.0), "{text} after {sample}");
                }
            }
        }
    }
    assert!(narrowed > 250, "only {narrowed} values changed a decision");
}
