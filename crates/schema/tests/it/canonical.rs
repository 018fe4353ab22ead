//! INTERVAL, RANGE and GEOGRAPHY.

use crate::{Column, assert_fails};

#[test]
fn intervals() {
    let column = Column::new("INTERVAL");
    column.reads(&[
        ("10-6 0 0:0:0", "10-6 0 0:0:0"),
        ("0-0 -5 00:90:00.5", "0-0 -5 1:30:0.500"),
        ("-0-14 +3 -0:0:1.000001", "-1-2 3 -0:0:1.000001"),
        ("P0Y0M0DT0H0M0.000001S", "0-0 0 0:0:0.000001"),
        ("P1Y-2M1WT-0.5S", "0-10 7 -0:0:0.500"),
        ("P-10000Y0M-3660000DT-87840000H0M0S", "-10000-0 -3660000 -87840000:0:0"),
    ]);
    column.refuses("Invalid INTERVAL value '{}'", &["1", "P", "P1H", "P1.5D", "PT0.0000001S"]);
    column.refuses("Value {} is out of range of INTERVAL", &["10000-1 0 0:0:0", "P3660001D"]);
}

#[test]
fn ranges() {
    let column = Column::new("RANGE<DATETIME>");
    column.reads(&[
        ("[2020-1-2 3:04:05,null)", "[2020-01-02T03:04:05, UNBOUNDED)"),
        ("[Unbounded, 2020-01-01)", "[UNBOUNDED, 2020-01-01T00:00:00)"),
    ]);
    assert_fails(column.parser.parse("[2020-01-01, 2020-01-01)"), "must be smaller");
    assert_fails(column.parser.parse("[2020-01-01, 2020-01-02]"), "Required format");
    assert_fails(column.parser.parse("[2020-13-01, NULL)"), "Invalid datetime");
}

#[test]
fn geographies() {
    let column = Column::new("GEOGRAPHY");
    column.reads(&[
        ("point (1.0 2.50)", "POINT(1 2.5)"),
        ("MULTIPOINT ((1 2),(3 4))", "MULTIPOINT(1 2, 3 4)"),
        ("POLYGON EMPTY", "GEOMETRYCOLLECTION EMPTY"),
        (
            r#"{"type":"GeometryCollection","geometries":[{"type":"Point","coordinates":[1,2]},
                {"type":"MultiPolygon","coordinates":[[[[0,0],[1,0],[1,1],[0,0]]]]}]}"#,
            "GEOMETRYCOLLECTION(POINT(1 2), MULTIPOLYGON(((0 0, 1 0, 1 1, 0 0))))",
        ),
        ("0101000000000000000000f03f0000000000000040", "POINT(1 2)"),
        ("000000000400000001000000000140000000000000004010000000000000", "MULTIPOINT(2 4)"),
    ]);
    for (text, why) in [
        ("INVALID", "Unexpected 'INVALID' at position 0."),
        ("POINT(1 91)", "Latitude must be between -90 and 90 degrees. Actual value was 91"),
        ("POINT(1 2) POINT(3 4)", "at position 10."),
        ("POINT Z (1 2 3)", "Unexpected 'Z'"),
        ("POINT(1 2", "Invalid WKT"),
        ("POLYGON((0 0, 1 0, 1 1, 0 1))", "first and last vertex"),
        (r#"{"type":"Point","coordinates":[1,2,3]}"#, "Invalid GeoJSON"),
        ("0102000000ffffffff", "WKB"),
        (&"GEOMETRYCOLLECTION(".repeat(100_000), "nested more than 32 deep"),
    ] {
        assert_fails(column.parser.parse(text), why);
    }
    assert!(column.parser.parse("POINT(1 2 3)").is_err());
}
