//! How tables are read.

use std::fs::{self, File};
use std::io::{Seek, SeekFrom, Write};

use datafusion::parquet::file::metadata::ParquetMetaDataReader;
use loadbay_schema::Reason;

use crate::fixture::{Fixture, lines};

/// Ten row groups of rising values, in each of which `spoil` picks columns to make unreadable.
fn spoiled(columns: &str, spoil: impl Fn(usize, usize) -> bool) -> Fixture {
    let mut fixture = Fixture::new();
    fixture.rows_per_group = 100;
    let row = |n| format!("{n} | {n}.5 | s{n:03} | {n}.25 | {}-01-01 00:00:00", 2000 + n);
    fixture.add("t", columns, &(0..1000).map(row).collect::<Vec<_>>());
    spoil_chunks(&fixture, spoil);
    fixture
}

fn spoil_chunks(fixture: &Fixture, spoil: impl Fn(usize, usize) -> bool) {
    let path = &fixture.tables["t"].files[0].file.path;
    let mut file = File::options().read(true).write(true).open(path).unwrap();
    let metadata = ParquetMetaDataReader::new().parse_and_finish(&file).unwrap();
    for (group, chunks) in metadata.row_groups().iter().enumerate() {
        for (_, chunk) in chunks.columns().iter().enumerate().filter(|(at, _)| spoil(group, *at)) {
            let (start, length) = chunk.byte_range();
            file.seek(SeekFrom::Start(start)).unwrap();
            file.write_all(&vec![0xff; length as usize]).unwrap();
        }
    }
}

const COLUMNS: &str = "i:INT64,f:FLOAT64,s:STRING,n:NUMERIC,ts:TIMESTAMP";

#[test]
fn row_groups_that_cannot_match_are_not_read() {
    for columns in [COLUMNS.to_owned(), COLUMNS.replace(',', ":REQUIRED,") + ":REQUIRED"] {
        let fixture = spoiled(&columns, |group, _| group != 9);
        for query in [
            "WHERE i = 999",
            "WHERE i IN (999, 1234)",
            "WHERE f > 999",
            "WHERE f BETWEEN 999.25 AND 1e6",
            "WHERE s >= 's999'",
            "WHERE s LIKE 's999%'",
            "WHERE n = 999.25",
            "WHERE ts > '2998-06-01'",
            "ORDER BY f DESC LIMIT 1",
        ] {
            let rows = fixture.rows(&format!("SELECT i FROM t {query}"));
            assert_eq!(rows, Ok(vec!["999".to_owned()]), "{query} on {columns}");
        }
        let error = fixture.rows("SELECT SUM(i) FROM t").unwrap_err();
        assert_eq!(error.reason, Reason::BackendError, "{error}");
    }
}

#[test]
fn the_first_rows_of_a_large_table_are_found_before_their_other_columns_are_read() {
    const ROWS: usize = 200_003;
    let key = |n: usize| n * 7919 % ROWS;
    let row = |n: usize| format!("{} | {} | {n} | {n}.5", key(n), n % 3);
    let mut fixture = Fixture::new();
    fixture.rows_per_group = 10_000;
    fixture.add("t", "k:INT64,m:INT64,n:INT64,f:FLOAT64", &Vec::from_iter((0..ROWS).map(row)));
    let mut first = Vec::from_iter((0..ROWS).filter(|n| n % 3 == 1));
    first.sort_by_key(|&n| ROWS - key(n));
    first.truncate(3);
    spoil_chunks(&fixture, |group, column| column > 1 && first.iter().all(|n| n / 10_000 != group));

    let answer = fixture.start("SELECT * FROM t WHERE m = 1 ORDER BY k DESC LIMIT 2 OFFSET 1");
    let answer = answer.unwrap();
    assert_eq!(answer.bytes_processed as usize, 4 * 8 * ROWS);
    assert_eq!(lines(answer).unwrap(), [row(first[1]), row(first[2])]);
    assert_eq!(fixture.rows("SELECT * FROM t WHERE m * m = 2 ORDER BY k LIMIT 1"), Ok(Vec::new()));
}

#[test]
fn the_ranges_of_row_groups_bound_the_first_rows_but_keep_their_nulls() {
    let row = |n: usize| match n {
        77 => "NULL | 77 | 77".to_owned(),
        _ => format!("{} | {n} | {n}", n * 7919 % 200_003),
    };
    let mut fixture = Fixture::new();
    fixture.rows_per_group = 10_000;
    fixture.add("t", "k:INT64,a:INT64,b:INT64", &Vec::from_iter((0..200_003).map(row)));
    let keys = |order: &str| {
        let rows = fixture.rows(&format!("SELECT * FROM t ORDER BY k {order} LIMIT 3")).unwrap();
        Vec::from_iter(rows.iter().map(|row| row.split(" | ").next().unwrap().to_owned()))
    };
    assert_eq!(keys("ASC"), ["NULL", "0", "1"]);
    assert_eq!(keys("DESC"), ["200002", "200001", "200000"]);
    assert_eq!(keys("DESC NULLS FIRST"), ["NULL", "200002", "200001"]);
}

#[test]
fn only_the_columns_that_a_query_names_are_read_and_counted() {
    let fixture = spoiled(COLUMNS, |_, column| column > 1);
    let answer = fixture.start("SELECT SUM(i) FROM t WHERE f > i").unwrap();
    assert_eq!(answer.bytes_processed, 2 * 8 * 1000);
    assert_eq!(lines(answer).unwrap(), ["499500"]);

    let answer = fixture.start("SELECT COUNT(*) FROM t").unwrap();
    assert_eq!(answer.bytes_processed, 0);
    assert_eq!(lines(answer).unwrap(), ["1000"]);
}

#[cfg(unix)]
#[test]
fn a_folder_may_have_any_name() {
    use std::os::unix::ffi::OsStrExt;

    let mut names: Vec<&[u8]> = vec![b"a b%20#1?*[x]", b"tab\tline\n\\", "дані".as_bytes()];
    if cfg!(target_os = "linux") {
        names.push(b"not \xff UTF-8");
    }
    let mut fixture = Fixture::new();
    for name in &names {
        fixture.folder.push(std::ffi::OsStr::from_bytes(name));
        fs::create_dir(&fixture.folder).unwrap();
        fixture.add("t", "x:INT64", &["1"]);
    }
    assert_eq!(fixture.rows("SELECT SUM(x) FROM t").unwrap(), [names.len().to_string()]);
}

#[test]
fn columns_are_found_by_position_whatever_the_file_calls_them() {
    let mut fixture = Fixture::new();
    fixture.add("t", "a:INT64,b:INT64,c:STRING", &["1 | 30 | x", "2 | 20 | y", "3 | 10 | z"]);
    let table = fixture.tables.get_mut("t").unwrap();
    table.files[0].positions = vec![Some(1), Some(0), None];
    assert_eq!(fixture.rows("SELECT * FROM t WHERE b = 3").unwrap(), ["10 | 3 | NULL"]);
    assert_eq!(fixture.rows("SELECT b FROM t ORDER BY a DESC LIMIT 1").unwrap(), ["1"]);
}

#[test]
fn a_missing_file_is_an_error() {
    let mut fixture = Fixture::new();
    fixture.add("t", "x:INT64", &["1"]);
    fs::remove_file(&fixture.tables["t"].files[0].file.path).unwrap();
    let error = fixture.rows("SELECT x FROM t").unwrap_err();
    assert_eq!(error.reason, Reason::BackendError);
    assert!(error.message.contains(".parquet: "), "{error}");
}

#[test]
fn an_answer_streams_on_another_thread_and_ends_with_its_error() {
    let mut fixture = Fixture::new();
    fixture.rows_per_group = 10_000;
    fixture.add("t", "x:INT64", &(0..30_000).rev().map(|x| x.to_string()).collect::<Vec<_>>());
    let mut answer = fixture.start("SELECT 1 / x FROM t").unwrap();
    let last = std::thread::spawn(move || answer.by_ref().last()).join().unwrap();
    assert_eq!(last.unwrap().unwrap_err().message, "division by zero: 1 / 0");

    let mut answer = fixture.start("SELECT x FROM t").unwrap();
    assert!(answer.next().unwrap().unwrap().num_rows() < 30_000);
}

#[test]
fn an_answer_outlives_its_engine() {
    let answer = Fixture::new().start("SELECT 1").unwrap();
    assert_eq!(lines(answer).unwrap(), ["1"]);
}
