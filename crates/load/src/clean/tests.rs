use std::fs::{self, File};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use fastrand::Rng;
use loadbay_schema::text::{DecimalMark, Value, value_at};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use tempfile::TempDir;

use super::*;
use crate::LoadPlan;

struct Fixture {
    folder: TempDir,
    config: LoadConfig,
}

impl Fixture {
    fn new(input: impl AsRef<[u8]>) -> Self {
        let fixture = Self { folder: TempDir::new().unwrap(), config: LoadConfig::default() };
        fs::write(fixture.path("in.csv"), input).unwrap();
        fixture
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn clean(&self, name: &str, all_strings: bool, max_bytes: Option<u64>) -> Result<Cleaned> {
        let path = self.path(name);
        let (output, delimiter, rejects, schema_file) = (Output::File(&path), None, None, None);
        let cleaning = Cleaning { output, delimiter, max_bytes, all_strings, rejects, schema_file };
        cleaning.run(&self.config, &[Source::file("in", self.path("in.csv"))], &Progress::default())
    }

    /// The rows that a load stores, and how many it refuses.
    fn load(&self, config: &LoadConfig, files: &[PathBuf], exact: bool) -> (Vec<Row>, u64) {
        let (folder, count) = (TempDir::new().unwrap(), AtomicU32::new(0));
        let new_file = || folder.path().join(count.fetch_add(1, Relaxed).to_string());
        let sources: Vec<_> = files.iter().map(|path| Source::file("in", path.clone())).collect();
        let load = LoadPlan::new(config, None, exact).unwrap();
        let outcome = load.run(&sources, None, &new_file, &Progress::default());
        let loaded = outcome.result.unwrap_or_else(|error| panic!("{error}\n{:?}", outcome.report));
        let rows = loaded.files.iter().flat_map(|file| read_parquet(&file.path)).collect();
        (rows, outcome.report.bad_records)
    }
}

type Row = Vec<Option<Value<'static>>>;

fn read_parquet(path: &Path) -> Vec<Row> {
    let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(path).unwrap()).unwrap();
    let mut rows = Vec::new();
    for batch in reader.build().unwrap().map(Result::unwrap) {
        for row in 0..batch.num_rows() {
            let values = batch.columns().iter().map(|column| value_at(column, row));
            rows.push(values.map(|value| value.map(Value::into_owned)).collect());
        }
    }
    rows
}

/// Cleans `lines` between good rows. `expected` is what they become, or the lines rejected.
#[track_caller]
fn check(lines: &str, expected: Result<&str, &[u64]>) {
    let row = |id| format!("{id},A{id}-{id},Name {id},2024-01-{id},note\n");
    let above = format!(
        "id,code,name,day,note\n{}19,B19-19,\"b, c\",2024-02-01,\n",
        (10..19).map(row).collect::<String>()
    );
    let below: String = (20..23).map(row).collect();
    let fixture = Fixture::new(format!("{above}{lines}\n{below}"));
    let cleaned = fixture.clean("out.csv", false, None).unwrap();
    let output = fs::read_to_string(fixture.path("out.csv")).unwrap();
    let middle = output.strip_prefix(&above).and_then(|rest| rest.strip_suffix(&below));
    let rejected: Vec<_> = cleaned.report.row_errors.iter().map(|error| error.line).collect();
    let expected = (Some(expected.unwrap_or_default()), expected.err().unwrap_or_default());
    assert_eq!((middle.map(str::trim_end), &rejected[..]), expected, "{output}");
}

#[test]
fn quoting_is_mended() {
    let name = |written: &str, mended: &str| {
        let row = |name| format!("7,C77-77,{name},2024-03-01,x");
        check(&row(written), Ok(&row(mended)));
    };
    name(r#""say \"hi\", \\o""#, r#""say ""hi"", \o""#);
    name(r#""say "hi", then go""#, r#""say ""hi"", then go""#);
    name(r#""{"a":"","b":"c"}""#, r#""{""a"":"""",""b"":""c""}""#);
    name(r#""Big" Al"#, r#""""Big"" Al""#);
    name(r#""open"#, r#""""open""#);
    name(r#""open, too"#, r#""open, too""#);
    name(r#" "a, b" "#, r#""a, b""#);
    name("\"one\nand \"two\"\"", "\"one\nand \"\"two\"\"\"");
    check(r#""7,C77-77,n,2024-03-01,x"#, Ok("7,C77-77,n,2024-03-01,x"));
}

#[test]
fn delimiters_are_mended() {
    check("7,C77-77,Doe, Jo,2024-03-01,x", Ok("7,C77-77,\"Doe, Jo\",2024-03-01,x"));
    check("7,C77-77,n,2024-03-01,x, y", Ok("7,C77-77,n,2024-03-01,\"x, y\""));
    check("7,,C77-77,n,2024-03-01,x", Ok("7,C77-77,n,2024-03-01,x"));
    check("7,C77-77,n,2024-03-01", Ok("7,C77-77,n,2024-03-01,"));
    check("7C77-77,n,2024-03-01,x", Ok("7,C77-77,n,2024-03-01,x"));
    check("7,C77-77,one\ntwo,2024-03-01,x", Ok("7,C77-77,\"one\ntwo\",2024-03-01,x"));
    check("\u{FEFF}7,C77-77,n\0n,2024-03-01,x", Ok("7,C77-77,nn,2024-03-01,x"));
}

#[test]
fn what_has_no_single_reading_is_rejected() {
    check("7,C77-77,2024-03-01,x", Err(&[12]));
    check("7,C77-77,2024-03-01,", Err(&[12]));
    check("7,C77-77 n,x,2024-03-01", Err(&[12]));
    check("Total,7\n\nnot a row", Err(&[12, 14]));
    check("7,\"one\ntwo\",x", Err(&[12]));
    for input in ["id,a,b\n1,x,y\n2,p,q,r\n", "id,a,n\n1,x,5\n2,y,6,7\n", "id,a,b\n1,x,\n2,7\n"] {
        let fixture = Fixture::new(format!("{input}3,u,4\n"));
        let cleaned = fixture.clean("out.csv", true, None).unwrap();
        assert_eq!((cleaned.rows, cleaned.report.bad_records), (2, 1), "{input}");
    }
}

#[test]
fn two_stray_quotes_do_not_swallow_the_rows_between() {
    let row = |name: &str| format!("7,C77-77,{name},2024-03-01,x");
    let lines = |names: [&str; 3]| names.map(row).join("\n");
    check(&lines(["\"a", "b", "12\""]), Ok(&lines(["\"\"\"a\"", "b", "12\""])));
}

#[test]
fn a_stray_quote_costs_one_line_of_a_large_file() {
    let mut input = String::from("id,name,n\n");
    for id in 2..400_000 {
        input += &if id == 30_000 { "\"oops\n".into() } else { format!("{id},name,{id}\n") };
    }
    let cleaned = Fixture::new(input).clean("out.csv", false, None).unwrap();
    let lines: Vec<_> = cleaned.report.row_errors.iter().map(|error| error.line).collect();
    assert_eq!((cleaned.rows, lines), (399_997, vec![30_000]));
}

#[test]
fn a_broken_header_does_not_break_the_rows() {
    for (header, mended) in [("a,\"b,c", "a,\"\"\"b\",c"), ("a,,b,c", "a,b,c"), ("ab,c", "ab,c,")] {
        let fixture = Fixture::new(format!("{header}\n1,2,3\n4,5,6\n"));
        fixture.clean("out.csv", true, None).unwrap();
        let output = fs::read_to_string(fixture.path("out.csv")).unwrap();
        assert_eq!(output, format!("{mended}\n1,2,3\n4,5,6\n"));
    }
}

#[test]
fn a_blank_that_is_null_is_written_as_nothing() {
    let fixture = Fixture::new("n,day\n1,2024-01-31\n2, \n");
    fixture.clean("out.csv", false, None).unwrap();
    assert_eq!(fs::read_to_string(fixture.path("out.csv")).unwrap(), "n,day\n1,2024-01-31\n2,\n");
}

#[test]
fn rejects_keep_their_bytes() {
    let fixture = Fixture::new(b"a,b\r\n1,2\r\n=x\0\xFF\r\n3,4\r\n5,6,\"7\"\r\n");
    let cleaned = fixture.clean("out.csv.gz", false, None).unwrap();
    assert_eq!(cleaned.rejects, Some(fixture.path("out.rejects.csv")));
    let rejects = fs::read_to_string(fixture.path("out.rejects.csv")).unwrap();
    let lines: Vec<_> = rejects.lines().collect();
    assert!(lines[1].starts_with("\"in\",3,"), "{rejects}");
    assert!(lines[1].ends_with(",\"'=x\u{FFFD}\u{FFFD}\",PXgA/w=="), "{rejects}");
    assert!(lines[2].ends_with(r#","5,6,""7""","#), "{rejects}");
}

/// The values of one column, each as a file might have it.
const COLUMNS: [&[&str]; 9] = [
    &["1", "-25", " 7 ", "NA", "", "\"1,234,567\""],
    &["1.50", "2e3", "0.25", "NULL", " ", "\"\""],
    &["\"1,5\"", "\"1.234,75\"", "3", ""],
    &["31.01.2020", "01.02.2021", "2020-05-06", "N/A"],
    &["1/31/2020 3:04 PM", "2020-01-02 03:04", "2020-01-02T03:04:05+02:00", "2020-01-02"],
    &["TRUE", "false", " True", "\\N"],
    &["plain", "\"a,b\"", "\"x\ny\"", "\"q\"\"q\"", "", "\"\"", "NA", "é", "c\x01d", "5\" nail"],
    &["007", "12", "00420"],
    &["12345678901234567890.5", "1", "0.000000001"],
];

/// Returns a file, how many rows it has, and whether a broken one may count as several.
fn dirty_file(rng: &mut Rng) -> (Vec<u8>, u64, bool) {
    let columns: Vec<_> = (0..rng.usize(1..6)).map(|_| COLUMNS[rng.usize(..9)]).collect();
    let (delimiter, line_end) = (*rng.choice(b",,;\t").unwrap(), ["\n", "\r\n"][rng.usize(..2)]);
    let mut file = b"id".to_vec();
    (0..columns.len()).for_each(|at| file.extend([delimiter, b'a' + at as u8]));
    let (rows, mut may_split) = (if rng.u8(..60) == 0 { 10_000 } else { rng.u64(12..60) }, false);
    for id in 0..rows {
        let mut row = format!("{}", 100 + id).into_bytes();
        for values in &columns {
            row.push(delimiter);
            row.extend(values[rng.usize(..values.len())].bytes());
        }
        if id > 8 && rng.u64(..rows.min(2000)) < 5 {
            may_split |= row.contains(&b'\n');
            let at = rng.usize(..=row.len());
            let slips: [&[u8]; 7] =
                [b"\"", b"\\\"", b"\0", b"\xFF", "\u{FEFF}".as_bytes(), &[delimiter], b"x"];
            match rng.usize(..9) {
                slip @ ..7 => drop(row.splice(at..at, slips[slip].iter().copied())),
                _ => drop(row.remove(at.min(row.len() - 1))),
            }
        }
        file.extend(line_end.bytes().chain(row));
    }
    (file, rows, may_split)
}

#[test]
fn what_is_written_loads_in_bigquery_as_a_repairing_load_would() {
    for seed in 0..120 {
        let rng = &mut Rng::with_seed(seed);
        let (input, rows, may_split) = dirty_file(rng);
        let mut fixture = Fixture::new(&input);
        fixture.config.time_zone = (rng.u8(..5) == 0).then(|| "Asia/Tokyo".into());
        let name = ["out.csv", "out.csv", "out.csv.gz", "out.parquet"][rng.usize(..4)];
        let max_bytes = (name != "out.parquet" && rng.bool()).then_some(20 * rows);
        let cleaned = fixture.clean(name, false, max_bytes).unwrap();

        let mut config = LoadConfig { max_bad_records: Some(rows), ..fixture.config.clone() };
        (config.loadbay.detect, config.loadbay.repair) = (Some(true), Some(true));
        let repaired = fixture.load(&config, &[fixture.path("in.csv")], false);
        let written = match name {
            "out.parquet" => read_parquet(&cleaned.files[0]),
            _ => fixture.load(&cleaned.load, &cleaned.files, true).0,
        };
        let context = format!("seed {seed}: {}", input[..input.len().min(4000)].escape_ascii());
        assert_eq!(written.len() as u64, cleaned.rows, "{context}");
        assert!((written, cleaned.report.bad_records) == repaired, "{context}");
        let counted = cleaned.rows + cleaned.report.bad_records;
        assert!(counted == rows || may_split && counted > rows, "{counted} of {rows}, {context}");
        let sizes = cleaned.files.iter().map(|file| file.metadata().unwrap().len());
        assert!(sizes.max() <= max_bytes.or(Some(u64::MAX)), "{context}");
    }
}

#[test]
fn a_lone_column_keeps_null_and_the_empty_string_apart() {
    let fixture = Fixture::new("name\na\n\n\"\"\nb\n");
    let cleaned = fixture.clean("out.csv", true, None).unwrap();
    let text = |text: &'static str| vec![Some(Value::Bytes(text.as_bytes().into()))];
    let expected = vec![text("a"), vec![None], text(""), text("b")];
    assert_eq!(fixture.load(&cleaned.load, &cleaned.files, true), (expected, 0));
}

/// A stream is written by a second pass, which knows more of a column's spelling than the first.
#[test]
fn a_stream_gets_the_same_repairs_as_a_file() {
    let mut fixture = Fixture::new("1,Ada,2024-01-31\n2,\"Bo,2/1/2024\n3,Cy\n");
    fixture.config.schema = Some(Schema::parse_inline("id:INTEGER,name,day:DATE").unwrap());
    fixture.config.allow_jagged_rows = Some(true);
    fixture.clean("out.csv", false, None).unwrap();
    let mut stream = Vec::new();
    let (output, delimiter, max_bytes) = (Output::Stream(&mut stream), None, None);
    let (all_strings, rejects, schema_file) = (false, None, None);
    let cleaning = Cleaning { output, delimiter, max_bytes, all_strings, rejects, schema_file };
    let sources = [Source::file("in", fixture.path("in.csv"))];
    cleaning.run(&fixture.config, &sources, &Progress::default()).unwrap();
    let text = String::from_utf8(stream).unwrap();
    assert_eq!(text, fs::read_to_string(fixture.path("out.csv")).unwrap());
    assert!(!text.contains("Bo,2/1/2024"), "the date became part of the name: {text}");
}

#[test]
fn a_stated_decimal_comma_joins_the_fields_that_it_split() {
    let whole: String = (1..10).map(|id| format!("{id},{id}0,Ada\n")).collect();
    let mut fixture = Fixture::new(format!("{whole}10,40,69,Bo\n"));
    fixture.config.schema = Some(Schema::parse_inline("id:INTEGER,sum:NUMERIC,name").unwrap());
    fixture.config.skip_leading_rows = Some(0);
    fixture.config.loadbay.decimal_separator = Some(DecimalMark::Comma);
    fixture.clean("out.csv", false, None).unwrap();
    let output = fs::read_to_string(fixture.path("out.csv")).unwrap();
    assert_eq!(output, format!("{whole}10,40.69,Bo\n"));
}
