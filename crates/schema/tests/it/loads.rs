use jiff::Timestamp;
use loadbay_schema::calendar::{MAX_TIMESTAMP, MICROS_PER_DAY, MIN_TIMESTAMP};
use loadbay_schema::text::{FormatOptions, LoadFormats, Value, cast_from_string};

use crate::{Column, assert_fails};

pub(crate) const TYPES: [&str; 12] = [
    "STRING",
    "BYTES",
    "INT64",
    "FLOAT64",
    "NUMERIC",
    "BIGNUMERIC",
    "BOOL",
    "DATE",
    "TIME",
    "DATETIME",
    "TIMESTAMP",
    "JSON",
];

fn in_zone(type_text: &str, zone: &str) -> Column {
    Column::with(type_text, FormatOptions { time_zone: Some(zone), ..FormatOptions::default() })
}

#[test]
fn booleans() {
    let column = Column::new("BOOL");
    column.reads(&["TRUE", "t", "Yes", "Y", "1"].map(|text| (text, "true")));
    column.reads(&["false", "F", "nO", "n", "0"].map(|text| (text, "false")));
    column.refuses("Unable to parse", &["maybe", "2", "tr", ""]);
}

#[test]
fn strings_are_limited_in_characters_and_never_cut() {
    Column::new("STRING").reads(&[(" a ", " a "), ("", "")]);
    let column = Column::new("STRING(2)");
    column.reads(&[("東京", "東京")]);
    column.refuses(
        "STRING(2) has maximum length 2 but got a value with length 3",
        &["abc", "東京都"],
    );
}

#[test]
fn bytes_are_base64() {
    let column = Column::new("BYTES(2)");
    assert_eq!(column.parser.parse("+/8="), Ok(Value::Bytes(vec![0xfb, 0xff].into())));
    column.reads(&[("-_8", "+/8="), ("YQ", "YQ=="), ("", "")]);
    column.refuses("Could not decode base64 string to bytes", &["a", "!!!!", "YR=="]);
    column.refuses("BYTES(2) has maximum length 2 but got a value with length 3", &["YWJj"]);
}

#[test]
fn dates() {
    let column = Column::new("DATE");
    assert_eq!(column.parser.parse("1969-12-31"), Ok(Value::Int(-1)));
    column.reads(&[
        ("2024-1-2", "2024-01-02"),
        ("0001-01-01", "0001-01-01"),
        ("2024-02-29", "2024-02-29"),
    ]);
    column.refuses(
        "Unable to parse",
        &[
            "2024/01/02",
            "2023-02-29",
            "2022-03-09 00:00:00",
            "0000-12-31",
            "10000-01-01",
            "24-01-02",
            "2024-00-01",
            "2024-01-00",
        ],
    );
}

#[test]
fn times() {
    let column = Column::new("TIME");
    assert_eq!(column.parser.parse("00:00:01.5"), Ok(Value::Int(1_500_000)));
    column.reads(&[("1:2:3", "01:02:03"), ("23:59:59.999999", "23:59:59.999999")]);
    column.refuses(
        "Invalid time string \"{}\"",
        &["08:15", "24:00:00", "00:60:00", "00:00:61", "01:02:03.", "01:02:03.1234567"],
    );
}

#[test]
fn datetimes() {
    let column = Column::new("DATETIME");
    column.reads(&[
        ("2024-01-02 03:04:05.12", "2024-01-02T03:04:05.120000"),
        ("2024-1-2T3:4:5", "2024-01-02T03:04:05"),
        ("2024-01-02", "2024-01-02T00:00:00"),
    ]);
    column.refuses(
        "Invalid datetime string \"{}\"",
        &[
            "2024-01-02 03:04",
            "2024-01-02 03:04:05.1234567",
            "2024/01/02 03:04:05",
            "2024-01-02 03:04:05Z",
            "2024-01-02 24:00:00",
            " 2024-01-02",
            "2024-01-02 ",
        ],
    );
}

#[test]
fn timestamps() {
    let column = Column::new("TIMESTAMP");
    column.reads(
        &[
            "2018-08-19 12:11:35",
            "2018/08/19 12:11:35",
            "2018-08-19T12:11:35Z",
            "2018-08-19 12:11:35 UTC",
            "2018-08-19 07:11:35 -05:00",
            "2018-08-19T17:41:35+0530",
            "2018-08-19 13:11:35+01",
            "1534680695",
            "1.534680695e9",
        ]
        .map(|text| (text, "2018-08-19 12:11:35")),
    );
    column.reads(&[
        ("2018-08-19 12:11", "2018-08-19 12:11:00"),
        ("-0.000001", "1969-12-31 23:59:59.999999"),
        ("9999-12-31 23:59:59.999999", "9999-12-31 23:59:59.999999"),
    ]);
    column.refuses(
        "Could not parse '{}' as a timestamp. Required format is YYYY-MM-DD HH:MM[:SS[.SSSSSS]] or YYYY/MM/DD HH:MM[:SS[.SSSSSS]]",
        &["08:15:00", "2022-03-09", "2022-03/09 08:15", "2022-03-09 08:15:00.1234567", "2022-03-09 08:15:00 AM"],
    );
    column.refuses(
        "Value {} is out of range of TIMESTAMP",
        &["0001-01-01 00:00:00+01", "9999-12-31 23:59:59-01"],
    );
    assert_fails(
        column.parser.parse("1.534680695e12"),
        "invalid timestamp value of 1534680695000000000 microseconds",
    );
}

#[test]
fn timestamps_agree_with_jiff() {
    let column = Column::new("TIMESTAMP");
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..5000 {
        let micros = random.i64(MIN_TIMESTAMP..MAX_TIMESTAMP - 2 * MICROS_PER_DAY);
        let instant = Timestamp::from_microsecond(micros).unwrap();
        assert_eq!(column.parser.parse(&instant.to_string()), Ok(Value::Int(micros)));
        let printed = column.print(&Value::Int(micros));
        assert_eq!(format!("{printed}Z").parse::<Timestamp>().unwrap(), instant);
    }
}

#[test]
fn only_exact_drops_leap_seconds_and_nanoseconds() {
    Column::new("TIME")
        .refuses("Value {} has a leap second, which TIME cannot store", &["23:59:60"]);
    Column::exact("TIME").reads(&[("23:59:60.5", "00:00:00")]);
    Column::new("TIMESTAMP").refuses(
        "Value {} has digits beyond microseconds, which TIMESTAMP cannot store",
        &["1.0000001"],
    );
    Column::exact("TIMESTAMP").reads(&[
        ("1.0000001", "1970-01-01 00:00:01"),
        ("2016-12-31 23:59:60", "2017-01-01 00:00:00"),
    ]);
}

#[test]
fn the_time_zone_applies_only_to_timestamps_without_one() {
    in_zone("TIMESTAMP", "Asia/Tokyo").reads(&[
        ("2022-01-20 08:15:00", "2022-01-19 23:15:00"),
        ("2022-01-20 08:15:00Z", "2022-01-20 08:15:00"),
        ("0", "1970-01-01 00:00:00"),
    ]);
    in_zone("DATETIME", "Asia/Tokyo").reads(&[("2022-01-20 08:15:00", "2022-01-20T08:15:00")]);
    let unknown = FormatOptions { time_zone: Some("Mars"), ..FormatOptions::default() };
    assert_fails(LoadFormats::new(unknown), "Cannot set desired timezone: Mars.");
}

#[test]
fn options_and_parameters_leave_the_standard_form() {
    let standard = |column: Column| column.parser.reads_standard_form();
    for ty in TYPES {
        assert_eq!(standard(Column::new(ty)), !matches!(ty, "BYTES" | "JSON"), "{ty}");
    }
    assert!(!standard(Column::new("STRING(5)")) && !standard(Column::new("NUMERIC(5)")));
    for zone in ["UTC", "Etc/UTC", "+00:00"] {
        assert!(standard(in_zone("TIMESTAMP", zone)), "{zone}");
    }
    for zone in ["Europe/London", "+1"] {
        assert!(!standard(in_zone("TIMESTAMP", zone)) && standard(in_zone("DATETIME", zone)));
    }
    let options = FormatOptions { date: Some("DD.MM.YYYY"), ..FormatOptions::default() };
    assert!(!standard(Column::with("DATE", options)) && standard(Column::with("TIME", options)));
}

#[test]
fn an_error_does_not_repeat_a_huge_field() {
    let detail = Column::new("TIME").parser.parse(&"東".repeat(10_000)).unwrap_err();
    assert!(detail.len() < 1100 && detail.ends_with("東...\""));
}

#[test]
fn whatever_loads_prints_as_text_that_loads_the_same() {
    let pieces = [
        "2024-02-29",
        "23:59:59",
        "0",
        "1",
        "99999999999999999999",
        "-",
        "+",
        ".",
        ":",
        "e",
        " ",
        "T",
        "Z",
        "UTC",
        "é",
        "\"",
        "\\",
        "[",
        "]",
        "{",
        "}",
        ",",
        "=",
        "true",
        "inf",
        "0x",
    ];
    let mut random = fastrand::Rng::with_seed(3);
    for column in TYPES.map(Column::new) {
        let mut loaded = 0;
        for _ in 0..20_000 {
            let text: String =
                (0..random.usize(1..5)).filter_map(|_| random.choice(pieces)).collect();
            let cast = cast_from_string(&text, column.field.ty);
            let Ok(value) = column.parser.parse(&text) else { continue };
            assert_eq!(column.parser.parse(&column.print(&value)).as_ref(), Ok(&value), "{text:?}");
            if column.parser.reads_standard_form() {
                assert!(cast.is_err() || cast == Ok(value), "{text:?}");
            }
            loaded += 1;
        }
        assert!(loaded > 100, "{:?}", column.field.ty);
    }
}
