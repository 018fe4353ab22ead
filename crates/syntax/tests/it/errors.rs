//! Mistakes, and syntax that is refused by name.

use loadbay_syntax::{is_incomplete, parse_script};

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (sql, expected) in cases {
        let message = parse_script(sql).unwrap_err().message;
        assert!(message.contains(expected), "{sql}: {message}");
    }
}

#[test]
fn mistakes_are_placed() {
    check(&[
        ("SELEC 1", "Syntax error: Expected a statement but got identifier \"SELEC\" at [1:1]"),
        ("SELECT\n1 +", "Expected an expression but got end of script at [2:4]"),
        ("SELECT 1 AS rows", "Expected an identifier but got keyword ROWS at [1:13]"),
        ("SELECT 7 % 2", "Illegal input character \"%\" at [1:10]"),
        ("SELECT 'it''s'", "must be separated by whitespace or comments at [1:12]"),
        ("SELECT 12ab", "Missing whitespace between literal and alias at [1:8]"),
        ("SELECT 1 /* open", "Unclosed comment at [1:10]"),
        ("SELECT a < b IS TRUE", "must be parenthesized at [1:14]"),
        ("SELECT f(a => 1, 2)", "cannot follow named arguments at [1:18]"),
        ("SELECT 1 UNION SELECT 2", "Expected keyword ALL or keyword DISTINCT"),
        ("SELECT 1 UNION ALL SELECT 2 UNION DISTINCT SELECT 3", "for grouping at [1:29]"),
        ("SELECT 1 FROM a, b FULL JOIN c ON TRUE", "following a comma join at [1:20]"),
        ("SELECT 1 FROM a CROSS JOIN b ON TRUE", "but got keyword ON at [1:30]"),
        ("SELECT 1 FROM (a, b)", "Expected keyword JOIN"),
        ("DELETE t", "DELETE must have a WHERE clause"),
        ("MERGE t USING s ON x WHEN NOT MATCHED THEN DELETE", "Expected keyword INSERT"),
        ("CREATE OR REPLACE TABLE IF NOT EXISTS t (x INT64)", "cannot appear with"),
    ]);
}

#[test]
fn scripts_are_checked_before_they_run() {
    check(&[
        ("SELECT 1; DECLARE x INT64", "only at the start of a block or script at [1:11]"),
        ("IF a THEN DECLARE x INT64; END IF", "only at the start of a block"),
        ("BEGIN BREAK; END", "BREAK is only allowed inside of a loop body at [1:7]"),
        ("a: BEGIN ITERATE a; END", "ITERATE is only allowed inside of a loop body"),
        ("a: LOOP LEAVE b; END LOOP", "Invalid label: b"),
        ("a: LOOP a: BEGIN END; END LOOP", "Label a already exists"),
        ("a: BEGIN END b", "Mismatched end label; expected a, got b"),
        ("LOOP CREATE PROCEDURE p() BEGIN BREAK; END; END LOOP", "inside of a loop body"),
        ("BEGIN RAISE; END", "outside of an exception handler"),
    ]);
}

#[test]
fn what_is_missing_is_named() {
    for (sql, what, column) in [
        ("SELECT x FROM t |> WHERE x", "|> (pipe syntax)", 17),
        ("FROM t", "FROM before SELECT", 1),
        ("SELECT * FROM ML.PREDICT(MODEL m, TABLE t)", "Table function ML.PREDICT", 15),
        ("SELECT * FROM t MATCH_RECOGNIZE (PATTERN (a{2}))", "MATCH_RECOGNIZE", 17),
        ("SELECT * FROM GRAPH_TABLE(g MATCH (n {id: 1}))", "GRAPH_TABLE", 15),
        ("SELECT @{a = 1} x", "A hint", 8),
        ("SELECT f(a, (e, i) -> e)", "A lambda", 20),
        ("SELECT s FROM t ORDER BY s COLLATE 'und:ci'", "COLLATE", 28),
        ("CREATE FUNCTION f() RETURNS BOOL LANGUAGE js AS ''", "A JavaScript function", 34),
        ("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT 1", "CREATE MATERIALIZED VIEW", 19),
        ("DROP SEARCH INDEX i ON t", "DROP SEARCH INDEX", 6),
        ("GRANT r ON TABLE t TO 'u'", "Statement GRANT", 1),
        ("EXPORT DATA WITH CONNECTION c OPTIONS () AS SELECT 1", "WITH CONNECTION", 13),
    ] {
        let expected = format!("{what} is not supported at [1:{column}]");
        assert_eq!(parse_script(sql).unwrap_err().message, expected);
    }
}

#[test]
fn a_prompt_can_tell_unfinished_from_wrong() {
    for sql in ["SELECT (1", "BEGIN SELECT 1;", "SELECT '''a;", "SELECT 1; /* a;", "IF a THEN"] {
        assert!(is_incomplete(sql), "{sql}");
    }
    for sql in ["SELECT 1;", "BEGIN;", "SELECT (1;", "SELECT 'a;", r"SELECT '''\d''';"] {
        assert!(!is_incomplete(sql), "{sql}");
    }
}
