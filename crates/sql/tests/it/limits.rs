//! Large queries are answered or refused, from a thread with an ordinary stack.

use crate::fixture::Fixture;

fn fixture() -> Fixture {
    let mut fixture = Fixture::new();
    fixture.add("t", "x:INT64", &["1", "NULL", "3"]);
    fixture
}

fn joined(count: usize, separator: &str, term: impl Fn(usize) -> String) -> String {
    (0..count).map(term).collect::<Vec<_>>().join(separator)
}

fn nested(depth: usize, open: &str, close: &str) -> String {
    format!("SELECT {}x{} FROM t WHERE x = 3", open.repeat(depth), close.repeat(depth))
}

fn doubling_tables(count: usize) -> String {
    let table = |n| format!("t{} AS (SELECT * FROM t{n} UNION ALL SELECT * FROM t{n})", n + 1);
    format!("WITH t0 AS (SELECT 1), {} SELECT * FROM t{count}", joined(count, ", ", table))
}

#[test]
fn deep_expressions_are_answered() {
    let fixture = fixture();
    assert_eq!(fixture.rows(&nested(450, "(", ")")).unwrap(), ["3"]);
    assert_eq!(fixture.rows(&nested(100, "", " + x")).unwrap(), ["303"]);
    assert_eq!(fixture.rows(&nested(100, "IF(x = 0, 0, ", ")")).unwrap(), ["3"]);
    assert_eq!(fixture.rows(&nested(100, "CASE WHEN x > 0 THEN ", " END")).unwrap(), ["3"]);
    assert_eq!(fixture.rows(&nested(100, "IFNULL(", ", x + 1)")).unwrap(), ["3"]);
}

/// The sizes lie on both sides of the one at which a statement outgrows a small stack.
#[test]
fn the_costliest_parts_never_overflow_a_stack() {
    let fixture = fixture();
    for depth in [150, 175, 490] {
        assert_eq!(fixture.rows(&nested(depth, "ABS(", ")")).unwrap(), ["3"]);
    }
    for terms in [350, 1400] {
        let patterns = joined(terms, ", ", |n| format!("'{n}%'"));
        let sql =
            format!("SELECT x FROM t WHERE x = 3 AND CAST(x AS STRING) LIKE ANY ({patterns})");
        assert_eq!(fixture.rows(&sql).unwrap(), ["3"]);
    }
    for links in [25, 45] {
        let sql = joined(links, " EXCEPT DISTINCT ", |n| format!("SELECT {n}"));
        assert_eq!(fixture.rows(&sql).unwrap(), ["0"]);
    }
}

#[test]
fn a_filter_does_not_multiply_over_a_chain_of_tables() {
    let table = |n| format!("t{} AS (SELECT IF(x > 0, x + 1, x - 1) AS x FROM t{n})", n + 1);
    let tables = joined(40, ", ", table);
    let sql = format!("WITH t0 AS (SELECT x FROM t), {tables} SELECT x FROM t40 WHERE x > 41");
    assert_eq!(fixture().rows(&sql).unwrap(), ["43"]);
}

#[test]
fn work_above_a_sort_keeps_its_order() {
    let sql = "SELECT AS STRUCT -(a * 200 + b) AS n FROM UNNEST(GENERATE_ARRAY(0, 199)) AS a, \
               UNNEST(GENERATE_ARRAY(0, 199)) AS b CROSS JOIN t WHERE x = 1 ORDER BY n";
    let expected = Vec::from_iter((-39_999..=0).map(|n| n.to_string()));
    assert!(fixture().rows(sql).unwrap() == expected);
}

#[test]
fn long_lists_are_answered() {
    let fixture = fixture();
    for condition in [
        joined(2000, " OR ", |n| format!("x = {}", n + 2)),
        joined(600, " AND ", |n| format!("x + {n} > {}", n + 1)),
        format!("x IN ({})", joined(20_000, ", ", |n| (n + 2).to_string())),
    ] {
        assert_eq!(fixture.rows(&format!("SELECT x FROM t WHERE {condition}")).unwrap(), ["3"]);
    }
}

#[test]
fn queries_past_a_limit_are_refused() {
    let fixture = fixture();
    let too_deep = "Nesting more than 500 levels deep is not supported";
    for (sql, message) in [
        (nested(100_000, "(", ")"), too_deep),
        (nested(10_000, "ABS(", ")"), too_deep),
        (nested(10_000, "NOT ", ""), too_deep),
        (nested(10_000, "- ", ""), too_deep),
        (nested(10_000, "(SELECT ", ")"), too_deep),
        (nested(19_000, "", " + 1"), too_deep),
        (nested(400_000, "", "+1"), too_deep),
        (doubling_tables(40), "The query is too complex to plan"),
        (
            format!("SELECT 1 FROM (SELECT x > 1 AS b FROM t) WHERE b{}", " AND b".repeat(10_000)),
            "The query is too complex to plan: its conditions have more than 10000 terms",
        ),
        (nested(100, "NULLIF(", ", 0)"), "The query is too complex to plan"),
        (format!("SELECT {} FROM t", "*, ".repeat(10_001)), "A result with more than 10000"),
        (format!("SELECT '{}'", "é".repeat(1 << 20)), "The query is too large"),
    ] {
        let error = fixture.rows(&sql).unwrap_err();
        assert!(error.message.starts_with(message), "{}: {error}", &sql[..30]);
    }
}
