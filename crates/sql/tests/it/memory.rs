//! Queries over 80 MB of text in 48 MB of memory.

use loadbay_schema::Reason;

use crate::fixture::Fixture;

/// 80,000 numbers, each with a distinct text of 1,000 characters.
const WIDE: &str = "WITH wide AS (
    SELECT a * 400 + b AS n, RPAD(CAST(a * 400 + b AS STRING), 1000, '.') AS s
    FROM UNNEST(GENERATE_ARRAY(0, 199)) AS a, UNNEST(GENERATE_ARRAY(0, 399)) AS b)";

fn fixture() -> Fixture {
    Fixture::with_memory(Some(48 << 20))
}

#[test]
fn sorts_groups_and_joins_spill() {
    let fixture = fixture();
    let rows = |query| fixture.rows(&format!("{WIDE} {query}")).unwrap();
    let sorted = rows("SELECT n FROM wide ORDER BY s DESC");
    let mut expected = Vec::from_iter((0..80_000).map(|n| n.to_string()));
    expected.sort_by(|a, b| b.cmp(a));
    assert!(sorted == expected);
    let total = (80_000_u64 * 79_999 / 2).to_string();
    assert_eq!(rows("SELECT SUM(m) FROM (SELECT MAX(n) AS m FROM wide GROUP BY s)"), [&*total]);
    assert_eq!(rows("SELECT COUNT(DISTINCT s) FROM wide"), ["80000"]);
    assert_eq!(rows("SELECT SUM(a.n) FROM wide AS a JOIN wide AS b USING (s)"), [&*total]);
}

#[test]
fn what_cannot_spill_names_the_limit() {
    let query = format!("{WIDE} SELECT ARRAY_LENGTH(ARRAY_AGG(s)) FROM wide");
    let error = fixture().rows(&query).unwrap_err();
    assert_eq!(error.reason, Reason::ResourcesExceeded);
    assert!(error.message.contains("48 MiB"), "{error}");
}
