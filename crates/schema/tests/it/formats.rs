use jiff::Timestamp;
use jiff::tz::Offset;
use loadbay_schema::text::{FormatOptions, LoadFormats};

use crate::{Column, assert_fails};

fn options<'a>(ty: &str, format: &'a str) -> FormatOptions<'a> {
    let only = |wanted| (ty == wanted).then_some(format);
    FormatOptions {
        date: only("DATE"),
        datetime: only("DATETIME"),
        time: only("TIME"),
        timestamp: only("TIMESTAMP"),
        ..FormatOptions::default()
    }
}

#[test]
fn elements_read_what_the_documentation_says() {
    for (ty, format, text, expected) in [
        ("DATE", "MM/DD/YYYY", "03/09/2022", "2022-03-09"),
        ("DATE", "dd.mm.rrrr", "9.3.2022", "2022-03-09"),
        ("DATE", "YYYYMMDD", "20220309", "2022-03-09"),
        ("DATE", "MON DD, YYYY", "Dec \t03, 2018", "2018-12-03"),
        ("DATE", "DDMONTHYYYY", "3december2018", "2018-12-03"),
        ("DATE", "Y,YYY-MM", "2,018-12", "2018-12-01"),
        ("DATE", "YYY-MM-DD", "038-12-03", "2038-12-03"),
        ("DATE", "YY-MM-DD", "99-12-03", "2099-12-03"),
        ("DATE", "YYYY DDD", "2024 366", "2024-12-31"),
        ("DATE", r#"YYYY"年\"\\"MM"#, "2024年\"\\05", "2024-05-01"),
        ("TIME", "HH:MI A.M.", "03:30 P.M.", "15:30:00"),
        ("TIME", "HH12:MI PM", "12:30 am", "00:30:00"),
        ("TIME", "AM HH", "PM 12", "12:00:00"),
        ("TIME", "SSSSS", "03723", "01:02:03"),
        ("TIME", "HH24:MI:SS.FF3", "01:05:07.16", "01:05:07.160000"),
        ("DATETIME", r#"YYYY-MM-DD"T"HH24MI"#, "2024-01-02T0304", "2024-01-02T03:04:00"),
        ("TIMESTAMP", "YYYY-MM-DD HH24:MI:SSTZH", "2008-12-25 05:30:00-08", "2008-12-25 13:30:00"),
        ("TIMESTAMP", "YYYY-MM-DD TZH:TZM", "2008-12-25 -00:30", "2008-12-25 00:30:00"),
    ] {
        Column::with(ty, options(ty, format)).reads(&[(text, expected)]);
    }
}

#[test]
fn the_current_date_fills_in() {
    let today = Offset::UTC.to_datetime(Timestamp::now());
    Column::with("DATE", options("DATE", "DD"))
        .reads(&[("7", &today.strftime("%Y-%m-07").to_string())]);
    let (low, high) = if today.year() < 2050 {
        ("2049-01-01", "1950-01-01")
    } else {
        ("2149-01-01", "2050-01-01")
    };
    Column::with("DATE", options("DATE", "RR-MM")).reads(&[("49-01", low), ("50-01", high)]);
}

#[test]
fn a_format_replaces_the_standard_spellings() {
    for (ty, format, text) in [
        ("DATE", "MM/DD/YYYY", "2022-03-09"),
        ("DATE", "MM/DD/YYYY", "02/30/2022"),
        ("DATE", "MM/DD/YYYY", "03/09/2022x"),
        ("DATE", "MM/DD/YYYY", "03/09/10000"),
        ("DATE", "YYYYMMDD", "2022111"),
        ("DATE", "YYYY DDD", "2023 366"),
        ("DATE", "MON YYYY", "東京 2023"),
        ("TIME", "HH AM", "13 PM"),
        ("TIME", "SSSSS", "86400"),
        ("TIME", "SS.FF2", "01.123"),
        ("TIMESTAMP", "YYYY TZH", "2022 +15"),
        ("TIMESTAMP", "YYYY-MM-DD", "1534680695"),
    ] {
        Column::with(ty, options(ty, format))
            .refuses(&format!("Unable to parse '{{}}' with format '{format}'"), &[text]);
    }
}

#[test]
fn the_time_zone_applies_unless_the_format_reads_one() {
    let in_tokyo = |format| {
        Column::with(
            "TIMESTAMP",
            FormatOptions { time_zone: Some("Asia/Tokyo"), ..options("TIMESTAMP", format) },
        )
    };
    in_tokyo("YYYY-MM HH24").reads(&[("2022-01 10", "2022-01-01 01:00:00")]);
    in_tokyo("YYYY-MM HH24TZH").reads(&[("2022-01 10+00", "2022-01-01 10:00:00")]);
}

#[test]
fn only_exact_drops_nanoseconds() {
    let options = options("TIME", "SS.FF9");
    let column = Column::with("TIME", options);
    column.reads(&[("01.111222000", "00:00:01.111222")]);
    column.refuses(
        "Value {} has digits beyond microseconds, which TIME cannot store",
        &["01.111222999"],
    );
    Column::with("TIME", FormatOptions { exact: true, ..options })
        .reads(&[("01.111222999", "00:00:01.111222")]);
}

#[test]
fn senseless_formats_are_refused() {
    for (ty, format, why) in [
        (
            "DATE",
            "%Y-%m-%d",
            "Invalid format for option 'date_format': Cannot find matched format element at 0",
        ),
        (
            "DATE",
            "yyyymi",
            "Format element in category MINUTE ('MI') is not allowed for output type DATE",
        ),
        (
            "DATETIME",
            "yyyymitzh",
            "category TIME_ZONE ('TZH') is not allowed for output type DATETIME",
        ),
        ("TIME", "DD", "'time_format': Format element in category DAY"),
        ("DATE", "YYYY RR", "category YEAR"),
        ("DATE", "MM DDD", "category MONTH"),
        ("TIMESTAMP", "YYYY-MM-DD HH24:MM", "'MM' and 'MM'"),
        ("TIME", "HH24 AM", "category MERIDIAN_INDICATOR"),
        ("TIME", "HH:MI", "MERIDIAN_INDICATOR is required"),
        ("TIME", "MI PM", "'HH12' is required"),
        ("TIME", "SSSSS MI", "category MINUTE"),
        ("DATE", "YYYY\tMM", "at 4"),
        ("DATE", "YYYY\"x", "Cannot find matching"),
        ("DATE", r#"YYYY"\n""#, "escape sequence"),
        ("DATE", "", "no date or time element"),
    ] {
        assert_fails(LoadFormats::new(options(ty, format)), why);
    }
}
