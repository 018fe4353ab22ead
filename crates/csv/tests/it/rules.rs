//! BigQuery's documented and reported rules for splitting a file.

use std::io::{self, Read, Write};

use flate2::write::GzEncoder;
use loadbay_csv::{Block, Dialect, Encoding, Input, MAX_RECORD_BYTES, NullMarkers, Options};
use loadbay_schema::Cause;

use crate::harness::{Case, Event};

/// Renders rows as `a|b`, NULL as `~` and bad records as `line@offset cause`.
#[track_caller]
fn check(text: impl AsRef<[u8]>, schema: &str, options: Options, expected: &[&str]) {
    let sizes = [1, 2, 63, 64, 65, 4096].map(|size| (size, 2));
    let render = |event: &Event| match event {
        Event::Row(cells) => {
            cells.iter().map(|cell| cell.as_deref().unwrap_or("~")).collect::<Vec<_>>().join("|")
        }
        Event::Bad(error) => format!("{}@{} {}", error.line, error.byte_offset, error.detail()),
    };
    let events = Case::new(text, schema, options).assert_agreement(&sizes);
    assert_eq!(events.iter().map(render).collect::<Vec<_>>(), expected);
}

fn multiline() -> Options {
    Options {
        dialect: Dialect { quoted_newlines: true, ..Dialect::default() },
        ..Options::default()
    }
}

fn encoded(label: &str) -> Options {
    Options { encoding: Encoding::from_label(label).unwrap(), ..Options::default() }
}

#[test]
fn any_line_end_ends_a_record_and_blank_lines_only_count() {
    let short = "6@13 CSV table references column position 1, but line contains only 1 columns.";
    check(
        "a,1\r\nb,2\r\r\n\n\ne\nf,3",
        "s,n:INT64",
        Options::default(),
        &["a|1", "b|2", short, "f|3"],
    );
}

#[test]
fn quotes_only_count_at_the_start_of_a_field() {
    let text = "hose 5\" long,\"a \"\"b\"\", c\"\n \"x\",\"\"\n";
    check(text, "a,b", multiline(), &["hose 5\" long|a \"b\", c", " \"x\"|"]);
    let after = "1@0 Data between close quote character (\") and field separator.";
    check("1,\"a\"b\n2,c\n", "a,b", multiline(), &[after, "2|c"]);
}

#[test]
fn a_line_end_wins_over_a_quote_unless_quoted_newlines_are_allowed() {
    let text = "1,\"a\r\nb\"\n2,c,d\n";
    let long = "3@9 Too many values in line. Found 3 column(s) when expecting 2.";
    let short = "2@6 CSV table references column position 1, but line contains only 1 columns.";
    check(
        text,
        "a,b",
        Options::default(),
        &["1@0 Missing close quote character (\").", short, long],
    );
    check(text, "a,b", multiline(), &["1|a\r\nb", long]);
    check(text, "a,b", Options { exact: true, ..multiline() }, &["1|a\nb", long]);
}

#[test]
fn a_blank_line_between_the_rows_of_one_column_is_null() {
    check("1\r\n\r\n\r\n2\r\n\r\n", "n:INT64", Options::default(), &["1", "~", "~", "2"]);
    check("1\n\n2\n", "n:INT64", Options { exact: true, ..Options::default() }, &["1", "2"]);
}

#[test]
fn a_null_marker_takes_the_place_of_the_empty_field() {
    check(",\n\"\",\"\"\n", "s,n:INT64", Options::default(), &["~|~", "|~"]);
    let marked = Options { null_markers: NullMarkers::new(&[r"\N".into()]), ..Options::default() };
    let empty = r"3@11 Null marker is set to '\N' but empty value found for field n that is of type different than STRING or BYTES.";
    check("\"\\N\",\\N\n,1\na,\n", "s,n:INT64", marked, &["~|~", "|1", empty]);
}

#[test]
fn short_and_long_rows_load_when_allowed() {
    let lenient =
        Options { allow_jagged_rows: true, ignore_unknown_values: true, ..Options::default() };
    check("a\nb,1,x\n", "s,n:INT64", lenient.clone(), &["a|~", "b|1"]);
    check("a\n", "s,n:INT64:REQUIRED", lenient, &["1@0 Required column value is missing."]);
}

#[test]
fn control_characters_are_kept_except_for_nul() {
    let text = "a\u{1}b\nc\0d\n";
    let nul = "2@4 Bad character (ASCII 0) encountered.";
    check(text, "s", Options::default(), &["a\u{1}b", nul]);
    check(text, "s", Options { exact: true, ..Options::default() }, &["a b", nul]);
    check(
        text,
        "s",
        Options { preserve_control_characters: true, ..Options::default() },
        &["a\u{1}b", "c\0d"],
    );
}

#[test]
fn every_encoding_gives_the_same_text() {
    let text = "\u{FEFF}crème,𝄞\n";
    let expected = &["crème|𝄞"];
    let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let utf32 =
        |bytes: fn(u32) -> [u8; 4]| text.chars().map(u32::from).flat_map(bytes).collect::<Vec<_>>();
    check(text, "a,b", Options::default(), expected);
    check(utf16(u16::to_le_bytes), "a,b", encoded("UTF-16LE"), expected);
    check(utf16(u16::to_be_bytes), "a,b", encoded("UTF-16BE"), expected);
    check(utf32(u32::to_le_bytes), "a,b", encoded("UTF-32LE"), expected);
    check(utf32(u32::to_be_bytes), "a,b", encoded("UTF-32BE"), expected);
    check(b"cr\xE8me,\x80\n", "a,b", encoded("ISO-8859-1"), &["crème|\u{80}"]);
    check(b"cr\xE8me,\x80\n", "a,b", encoded("windows-1252"), &["crème|€"]);
}

#[test]
fn undecodable_bytes_make_a_bad_record() {
    let refusal = |line: &str, encoding: &str| {
        format!(
            "{line} The text is not valid {encoding}. Give the file's encoding with --encoding."
        )
    };
    check(b"a\ncr\xE8me\n", "s", Options::default(), &["a", &refusal("2@2", "UTF-8")]);
    check(b"\x00\xD8\n\0a\0", "s", encoded("UTF-16LE"), &[&refusal("1@0", "UTF-16LE"), "a"]);
    check(b"a\0\0\0\n\0\0\0b\0", "s", encoded("UTF-32LE"), &["a", &refusal("2@2", "UTF-32LE")]);
    check(b"cr\xE8me\n", "s", Options { exact: true, ..Options::default() }, &["cr\u{FFFD}me"]);
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn gzip_members_are_joined_and_a_cut_file_fails() {
    check(
        [gzip("a,1\nb"), gzip(",2\n")].concat(),
        "s,n:INT64",
        Options::default(),
        &["a|1", "b|2"],
    );
    let whole = gzip("a,1\nb,2\n");
    let error =
        Case::new(&whole[..whole.len() - 3], "s,n", Options::default()).specified().unwrap_err();
    assert!(error.message.contains("Decompression failed"), "{error}");
}

#[test]
fn an_error_points_at_the_fault_in_a_long_record() {
    let text = format!("\"{}\n{}\",oops,{}\n", "é".repeat(200), "é".repeat(200), "x".repeat(300));
    let events = Case::new(text, "a,n:INT64,b", multiline()).specified().unwrap();
    let [Event::Bad(error)] = &events[..] else { panic!("{events:?}") };
    assert_eq!(error.cause, Cause::BadValue { detail: "Unable to parse".into() });
    assert_eq!((error.line, error.excerpt.line), (1, 2));
    assert_eq!(&error.excerpt.text[error.excerpt.fault.clone()], "oops");
    assert!(error.excerpt.text.starts_with("...é") && error.excerpt.text.ends_with("x..."));
}

#[test]
fn an_unclosed_quote_stops_at_the_row_limit() {
    let endless =
        io::Cursor::new("a\nb\n\"c\n").chain(io::repeat(b'x').take(2 * MAX_RECORD_BYTES as u64));
    let mut input = Input::open(None, Box::new(endless), None).unwrap();
    let mut next = || input.next_block(&mut Block::default(), 4096, multiline().dialect);
    next().unwrap();
    let error = next().unwrap_err();
    assert!(
        error.message.contains("Missing close quote") && error.message.contains("line_number: 3 "),
        "{error}"
    );
}

#[test]
fn a_block_of_short_lines_ends_early_even_after_a_long_record() {
    let text = format!("{}\n{}", "x".repeat(5000), "1\n".repeat(5000));
    let mut input = Input::open(None, Box::new(io::Cursor::new(text)), None).unwrap();
    input.limit_lines(100);
    let (mut block, mut records) = (Block::default(), 0);
    while !input.is_finished() {
        input.next_block(&mut block, 4096, Dialect::default()).unwrap();
        let found = Dialect::default().records(block.text()).count();
        assert!(found <= 101, "{found} records");
        records += found;
    }
    assert_eq!(records, 5001);
}
