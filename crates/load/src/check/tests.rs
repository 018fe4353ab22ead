//! A check against the exact load that it predicts.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fastrand::Rng;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::{LoadPlan, Loaded};

struct Files {
    folder: TempDir,
    sources: Vec<Source>,
}

impl Files {
    fn new(contents: &[&[u8]]) -> Self {
        let folder = TempDir::new().unwrap();
        let write = |(index, content): (usize, &&[u8])| {
            let name = format!("{index}.csv");
            fs::write(folder.path().join(&name), content).unwrap();
            Source::file(&name, folder.path().join(&name))
        };
        Self { sources: contents.iter().enumerate().map(write).collect(), folder }
    }

    fn check(&self, config: &LoadConfig) -> Report {
        let check = Check::plan(config).unwrap();
        check.run(&self.sources, Details::default(), &Progress::default()).unwrap()
    }

    fn load(&self, config: &LoadConfig) -> Result<Loaded> {
        let config = LoadConfig { autodetect: Some(true), ..config.clone() };
        let made = AtomicUsize::new(0);
        let folder = TempDir::new_in(&self.folder).unwrap();
        let new_file = || folder.path().join(made.fetch_add(1, Relaxed).to_string());
        LoadPlan::new(&config, None, true)?
            .run(&self.sources, None, &new_file, &Progress::default())
            .result
    }
}

fn config(schema: &str, options: Value) -> LoadConfig {
    let schema = (!schema.is_empty()).then(|| Schema::parse_inline(schema).unwrap());
    LoadConfig { schema, ..serde_json::from_value(options).unwrap() }
}

#[test]
fn each_cause_is_named_with_its_line() {
    use Problem::*;
    use Verdict::{Damages, Fails, Loads};
    let late = format!("code\n{}K12\n", "7\n".repeat(600));
    let dated = "id:INT64,name,team,hired:DATE";
    let cases: &[(&[u8], &str, Verdict, Problem, u64)] = &[
        (b"id,s\n1,a\n2,a\0b\n", "", Fails, NulByte, 3),
        (b"id,s\n1,a\x01b\n", "", Damages, Lost(Loss::ControlCharacter), 2),
        (b"id,s\n1,caf\xE9\n", "", Damages, Lost(Loss::Undecodable), 2),
        ("id,s\n1,caf\u{FFFD}\n".as_bytes(), "", Loads, Lost(Loss::ReplacementCharacter), 2),
        (b"\xEF\xBB\xBFid,s\n1,a\n", "", Loads, ByteOrderMark, 1),
        (b"\xEF\xBB\xBF\"a\",1\n", "s,n:INT64", Damages, ByteOrderMark, 1),
        (b"1,\"a\"b\n", "n:INT64,s", Fails, StrayQuote, 1),
        (b"1,a\n2,\"b\n", "n:INT64,s", Fails, UnclosedQuote, 2),
        (b"1,\"5\\\" nail\"\n", "n:INT64,s", Fails, BackslashQuote, 1),
        (b"id,s\n1,a\n2,b\n3,Lee, Ann\n", "", Damages, LongRow, 4),
        (b"id,s\n1,a\n2\n3,c\n", "", Damages, ShortRow, 3),
        (b"7,Noor,2022-04-01\n", dated, Fails, MissingColumn, 1),
        (b"7,Noor,Sales\n", dated, Fails, ShortRow, 1),
        (b"1,a\nx,b\n", "n:INT64,s", Fails, BadValue, 2),
        (b"net.kg,n\n1,2\n", "", Fails, IllegalName, 1),
        (b"n,N\n1,2\n", "", Fails, DuplicateName, 1),
        (b"_FILE_x,n\n1,2\n", "", Fails, ReservedName, 1),
        (late.as_bytes(), "", Fails, TypeChange, 602),
        (b"zip\n10115\n01067\n", "", Damages, Lost(Loss::LeadingZeros), 3),
        (b"id\n20000000000000000001\n", "", Damages, Lost(Loss::Digits), 2),
        (b"1.5\n9007199254740993\n", "x:FLOAT64", Damages, Lost(Loss::Digits), 2),
        (b"1.005\n", "x:NUMERIC(9,2)", Damages, Lost(Loss::Rounding), 1),
        (b"at\n2022-03-09 08:15:00.111222999\n", "", Damages, Lost(Loss::TimePrecision), 2),
        (b"id,grade\n1,F\n2,F\n", "", Damages, DoubtfulType, 2),
        (b"label,colour\noak,brown\n", "", Damages, HeaderAsData, 1),
        (b"2022-03-09\n2022-03-10 08:15:00\n", "", Damages, DataAsHeader, 1),
        (b"bay;qty\n4;70\n", "", Damages, Delimiter, 1),
        (b"b,a\nx,y\n", "a,b", Damages, ColumnOrder, 1),
    ];
    for &(csv, schema, verdict, problem, line) in cases {
        let report = Files::new(&[csv]).check(&config(schema, json!({})));
        let group = report.groups.iter().find(|group| group.problem == problem);
        let found = group.and_then(|group| Some(group.examples[0].place.as_ref()?.line));
        assert_eq!(
            (report.verdict, found),
            (verdict, Some(line)),
            "{}\n{report:#?}",
            csv.escape_ascii()
        );
    }
}

#[test]
fn a_shifted_row_is_damage_even_where_short_rows_are_allowed() {
    let config = config("id:INT64,name,team,hired:DATE", json!({"allowJaggedRows": true}));
    assert_eq!(Files::new(&[b"7,Noor,Sales\n"]).check(&config).verdict, Verdict::Loads);
    assert_eq!(Files::new(&[b"7,Noor,2022-04-01\n"]).check(&config).verdict, Verdict::Damages);
}

#[test]
fn every_bad_row_of_a_large_file_is_counted_and_the_first_are_kept() {
    let row = |row: u32| {
        if row % 1000 == 999 { "x,some text\n".into() } else { format!("{row},some text\n") }
    };
    let csv = String::from_iter((0..300_000).map(row));
    let report = Files::new(&[csv.as_bytes()]).check(&config("n:INT64,s", json!({})));
    let [group] = &report.groups[..] else { panic!("{report:#?}") };
    let lines = Vec::from_iter(group.examples.iter().map(|it| it.place.as_ref().unwrap().line));
    assert_eq!((report.rows, group.count, lines), (299_700, 300, vec![1000, 2000, 3000]));
}

#[test]
fn a_gzip_file_beyond_four_gigabytes_fails_both() {
    let gzip_of_nothing = [0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 3, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0];
    let files = || Files {
        sources: vec![Source::stream(
            "gs://b/o",
            5 << 30,
            Box::new(std::io::Cursor::new(gzip_of_nothing)),
        )],
        ..Files::new(&[])
    };
    let config = config("n:INT64", json!({}));
    let report = files().check(&config);
    assert_eq!((report.verdict, report.groups[0].problem), (Verdict::Fails, Problem::SizeLimit));
    assert!(matches!(report.advice, Some(Advice::Clean { split: true, .. })));
    assert!(files().load(&config).unwrap_err().message.contains("not splittable"));
}

const TYPES: [&str; 9] = [
    "INT64",
    "FLOAT64",
    "NUMERIC(9,2)",
    "BOOL",
    "DATE",
    "TIMESTAMP",
    "STRING",
    "STRING(3)",
    "INT64:REQUIRED",
];
/// For each of the types, values that fit it and then values that are awkward in it.
const VALUES: [[&[&str]; 2]; 9] = [
    [
        &["1", "-20", "300"],
        &["007", "\"1,000\"", " 5", "+4917012345", "0x2A", "99999999999999999999"],
    ],
    [&["1.5", "-2.25", "3"], &["1e3", "NaN", "\"1,5\"", ".5", "0.12345678901234567891", "1e999"]],
    [&["1.25", "10"], &["1.005", "+1.5", "12345678901.5", " 2.50 "]],
    [&["true", "false"], &["F", "y", " no", "1"]],
    [&["2024-01-31", "1999-12-01"], &["2024/01/02", "31.01.2020", "2024-02-30", "2024-1-2"]],
    [
        &["2024-01-31 08:15:00", "2024-02-01T09:00:00Z"],
        &["2024-01-31 08:15:00.123456789", "3/19/2022 8:15:00 AM", "2024-01-31 08:15 Asia/Tokyo"],
    ],
    [
        &["oak", "\"elm, red\"", "café"],
        &["\"a\nb\"", "\"a\r\nb\"", "a\u{1}b", "\"a\"\"b\"", "5\" nail"],
    ],
    [&["ab", "x"], &["abcd", "\"\""]],
    [&["4", "5"], &["\"\"", "4.5"]],
];
const ANYWHERE: [&str; 9] = ["", "", "NA", "text", "\"open", "\"a\"b", "a,b", "\0", "\"\""];
const NAMES: [&str; 8] = ["id", "name", "\"qty\"", "day", "net kg", "net.kg", "", "_FILE_x"];

fn random_file(
    rng: &mut Rng,
    columns: &[usize],
    delimiter: &str,
    header: Option<&[&str]>,
) -> Vec<u8> {
    let (awkward, broken) = (rng.choice([0, 0, 5, 30]).unwrap(), rng.choice([0, 0, 0, 4]).unwrap());
    let mut lines = Vec::from_iter((rng.u8(..20) == 0).then(|| "Stock report\n".to_owned()));
    lines.extend(header.map(|names| names.join(delimiter)));
    let calm = if rng.u8(..12) == 0 { 510 } else { 0 };
    for row in 0..calm + rng.usize(..12) {
        let mut cells = Vec::from_iter(columns.iter().map(|&ty| {
            let pool = match rng.u8(..100) {
                _ if row < calm => VALUES[ty][0],
                dice if dice < broken => &ANYWHERE,
                dice => VALUES[ty][usize::from(dice < awkward)],
            };
            pool[rng.usize(..pool.len())]
        }));
        if row >= calm && rng.u8(..100) < broken {
            cells.remove(rng.usize(..cells.len()));
        }
        lines.push(cells.join(delimiter));
    }
    let mark = if rng.u8(..12) == 0 { "\u{FEFF}" } else { "" };
    let mut bytes =
        (mark.to_owned() + &lines.join(if rng.bool() { "\n" } else { "\r\n" })).into_bytes();
    bytes.extend(rng.choice([&b"\n"[..], b"\n", b"\n", b"", b"\n\n", b"\xE9\n"]).unwrap());
    bytes
}

fn random_config(rng: &mut Rng, columns: &[usize]) -> LoadConfig {
    let flags = [
        ("skipLeadingRows", json!(rng.choice([0, 1, 1, 1, 2]))),
        ("fieldDelimiter", json!(rng.choice([",", ";"]))),
        ("allowQuotedNewlines", json!(true)),
        ("allowJaggedRows", json!(true)),
        ("ignoreUnknownValues", json!(true)),
        ("maxBadRecords", json!(rng.u8(..3))),
        ("nullMarker", json!("NA")),
        ("preserveAsciiControlCharacters", json!(true)),
        ("encoding", json!("ISO-8859-1")),
        ("columnNameCharacterMap", json!("V2")),
    ];
    let options = Value::from_iter(flags.into_iter().filter(|_| rng.u8(..6) == 0));
    let entry = |(position, &ty): (usize, &usize)| {
        format!("{}:{}", ["id", "name", "qty", "day"][position], TYPES[ty])
    };
    let schema = Vec::from_iter(columns.iter().enumerate().map(entry)).join(",");
    config(if rng.bool() { &schema } else { "" }, options)
}

#[test]
fn the_verdict_is_the_exact_loads_and_the_advice_works() {
    let (mut verdicts, mut advised) = ([0; 3], 0);
    for seed in 0..500 {
        let rng = &mut Rng::with_seed(seed);
        let columns = Vec::from_iter((0..rng.usize(1..5)).map(|_| rng.usize(..TYPES.len())));
        let delimiter = rng.choice([",", ",", ",", ";", "\t", "|"]).unwrap();
        let mut header = NAMES[..columns.len()].to_vec();
        if rng.u8(..6) == 0 {
            header[0] = NAMES[rng.usize(..NAMES.len())];
        }
        let header = (rng.u8(..3) > 0).then_some(&header[..]);
        let count = rng.choice([1, 1, 1, 2]).unwrap();
        let contents =
            Vec::from_iter((0..count).map(|_| random_file(rng, &columns, delimiter, header)));
        let files = Files::new(&Vec::from_iter(contents.iter().map(Vec::as_slice)));
        let config = random_config(rng, &columns);

        let (report, loaded) = (files.check(&config), files.load(&config));
        let texts =
            Vec::from_iter(contents.iter().map(|content| content.escape_ascii().to_string()));
        let case = format!("seed {seed}: {texts:?}\n{}\n{report:?}", json!(config));
        assert_eq!(report.verdict == Verdict::Fails, loaded.is_err(), "{case}\n{loaded:?}");
        verdicts[report.verdict as usize] += 1;
        if let Ok(Loaded { schema, statistics, .. }) = loaded {
            let counts = (statistics.output_rows, statistics.bad_records);
            assert_eq!(
                (report.schema, (report.rows, report.bad_rows)),
                (Some(schema), counts),
                "{case}"
            );
        }

        let Some(Advice::Load { config, changes_crlf, .. }) = report.advice else { continue };
        advised += 1;
        files.load(&config).unwrap_or_else(|error| panic!("{case}\n{error}"));
        let is_unavoidable = |problem| changes_crlf && problem == Problem::Lost(Loss::QuotedCrlf);
        let lost = files.check(&config).groups.into_iter().find(|group| {
            group.effect == Effect::Damages
                && group.problem > Problem::GeneratedNames
                && !is_unavoidable(group.problem)
        });
        assert_eq!(lost, None, "{case}");
    }
    assert!(verdicts.iter().all(|&count| count > 50) && advised > 200, "{verdicts:?}, {advised}");
}
