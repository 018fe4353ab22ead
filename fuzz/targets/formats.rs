//! The first line is a date format and the rest is a value. What a load takes, it can write out
//! and take again.
#![no_main]

use loadbay_schema::Schema;
use loadbay_schema::text::{
    FieldParser, FormatOptions, LoadFormats, cast_from_string, write_value,
};
use std::sync::LazyLock;

static COLUMNS: LazyLock<Schema> = LazyLock::new(|| {
    let columns = "a:BYTES,b:INT64,c:FLOAT64,d:NUMERIC,e:NUMERIC(6,2),f:BIGNUMERIC,g:BOOL,h:DATE,\
                   i:TIME,j:DATETIME,k:TIMESTAMP,l:INTERVAL,m:JSON,n:GEOGRAPHY,o:RANGE<DATE>";
    Schema::parse_inline(columns).unwrap()
});

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (format, text) = input.split_once('\n').map_or((None, input), |it| (Some(it.0), it.1));
    let plain = FormatOptions::default();
    let options = [
        FormatOptions { exact: true, time_zone: format, ..plain },
        FormatOptions { date: format, ..plain },
        FormatOptions { time: format, ..plain },
        FormatOptions { datetime: format, timestamp: format, ..plain },
    ];
    let formats = Vec::from_iter(options.into_iter().flat_map(LoadFormats::new));
    for field in &COLUMNS.fields {
        let _ = cast_from_string(text, field.ty);
        for value in formats.iter().flat_map(|it| FieldParser::new(field, it).parse(text)) {
            let (mut written, mut again) = (String::new(), String::new());
            write_value(&value, field.ty, &mut written);
            let read = FieldParser::new(field, &LoadFormats::default()).parse(&written);
            write_value(&read.expect(&written), field.ty, &mut again);
            assert_eq!(written, again);
        }
    }
});
