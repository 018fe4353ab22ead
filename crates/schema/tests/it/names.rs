use loadbay_schema::names::*;
use loadbay_schema::{DatasetRef, Result, TableRef};

use crate::assert_fails;

#[track_caller]
fn sorts(check: fn(&str) -> Result<()>, good: &[&str], bad: &[&str]) {
    for name in good {
        assert_eq!(check(name), Ok(()));
    }
    for name in bad.iter().chain(&[""]) {
        assert_fails(check(name), name);
    }
}

#[test]
fn identifiers() {
    let (longest, too_long) = (&*"a".repeat(1024), &*"a".repeat(1025));
    sorts(check_project, &["p", "my-project", "example.com:p"], &["a b", "a.b", "a:b:c", "a/b"]);
    sorts(check_dataset, &["_lab_1", "1", longest], &["a-b", "a b", "é", too_long]);
    sorts(
        check_table,
        &["table 01", "ग्राहक", "étudiant-01", longest],
        &["a.b", "t$2024", "a/b", "a\n", &"é".repeat(513)],
    );
    sorts(check_job, &["job_1-a", longest], &["a.b", too_long]);
}

#[test]
fn columns() {
    sorts(
        check_column,
        &["1st", "net kg", "a&%=+:'<>#|-", "_FILE", &"é".repeat(300)],
        &["a\tb", "€", &"a".repeat(301)],
    );
    assert!(!"!\"$()*,./;?@[\\]^`{}~\n".chars().any(is_column_char));
    assert_eq!(reserved_prefix("_partitionTime"), Some("_PARTITION"));
    assert_eq!(reserved_prefix("x東京都東京都"), None);
    assert_fails(check_column("_change_type"), "_CHANGE_TYPE");
    assert_fails(
        check_column("_FILE_no"),
        "Invalid field name \"_FILE_no\". Field names are not allowed to start with the (case-insensitive) prefixes _PARTITION, _TABLE_, _FILE_, _ROW_TIMESTAMP, __ROOT__, _COLIDENTIFIER, and __DREMEL_PK_MERGED_STRUCT_",
    );
}

#[test]
fn buckets_and_objects() {
    let part = "a".repeat(63);
    sorts(
        check_bucket,
        &["my-travel-maps", "0f75d593_8e7b", "test.example.com", &[&*part; 3].join(".")],
        &[
            "My-Maps",
            "ab",
            "-ab",
            "ab_",
            "a..b",
            "192.168.5.4",
            "goog-a",
            "my_g00gle",
            &"a".repeat(64),
            &[&*part; 4].join("."),
        ],
    );
    sorts(
        check_object,
        &["a/b c.csv", "../é", "..."],
        &[".", "..", "a\rb", ".well-known/acme-challenge/x", &"a".repeat(1025)],
    );
}

#[test]
fn references() {
    for (text, project) in [
        ("d.t", "local"),
        ("p:d.t", "p"),
        ("p.d.t", "p"),
        ("a.com:p:d.t", "a.com:p"),
        ("a.com:p.d.t", "a.com:p"),
    ] {
        assert_eq!(TableRef::parse(text, "local"), Ok(DatasetRef::new(project, "d").table("t")));
    }
    for (text, why) in [
        ("t", "qualified with a dataset"),
        ("d.", "table ID"),
        (".t", "dataset ID"),
        (":d.t", "project ID"),
        ("a.b.c.d", "project ID"),
    ] {
        assert_fails(TableRef::parse(text, "local"), why);
    }
    assert_eq!(DatasetRef::parse("d", "local"), Ok(DatasetRef::new("local", "d")));
    assert_eq!(DatasetRef::parse("p:d", "local"), Ok(DatasetRef::new("p", "d")));
    assert_fails(DatasetRef::parse("d.t", "local"), "Invalid dataset ID \"d.t\"");
}
