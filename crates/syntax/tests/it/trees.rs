//! What binds to what. Precedence is that of the table in BigQuery's reference of operators.

use loadbay_syntax::ast::{ExprKind, Literal, Location, TypeKind};
use loadbay_syntax::{parse_expression, parse_query, parse_type};

use crate::outline;

#[track_caller]
fn check_expressions(cases: &[(&str, &str)]) {
    for (sql, expected) in cases {
        assert_eq!(outline::expr(&parse_expression(sql).unwrap()), *expected, "{sql}");
    }
}

#[track_caller]
fn check_from(cases: &[(&str, &str)]) {
    for (sql, expected) in cases {
        let query = parse_query(&format!("SELECT * FROM {sql}")).unwrap();
        assert_eq!(outline::query(&query), format!("{{{expected}}}"), "{sql}");
    }
}

#[test]
fn operators_bind_by_precedence() {
    check_expressions(&[
        ("a | b ^ c & d << e + f * g", "(a | (b ^ (c & (d << (e + (f * g))))))"),
        ("a * b + c >> d & e ^ f | g", "((((((a * b) + c) >> d) & e) ^ f) | g)"),
        ("a - b - c / d / e", "((a - b) - ((c / d) / e))"),
        ("a + b || c * d", "(a + ((b || c) * d))"),
        ("-a.b * ~c[0]", "((- (a.b)) * (~ c[Plain 0]))"),
        ("a -1 - -2 - - - 3.5", "(((a - 1) - -2) - (- -3.5))"),
        ("NOT a = b AND c AND d OR e", "(((NOT (a = b)) AND c AND d) OR e)"),
        ("NOT a | b IS NULL", "(NOT ((a | b) IS Null))"),
        ("a BETWEEN b + 1 AND c AND d", "((a BETWEEN (b + 1), c) AND d)"),
        ("d + INTERVAL n + 1 DAY", "(d + <(n + 1) DAY>)"),
    ]);
}

#[test]
fn names_are_told_from_calls() {
    check_expressions(&[
        ("a.select.from", "((a.select).from)"),
        ("date + offset", "(date + offset)"),
        ("a[offset] + a[OFFSET(1)]", "(a[Plain offset] + a[Offset 1])"),
        ("SAFE.NET.HOST(u).x", "(safe NET.HOST(u).x)"),
        ("SAFE.LEFT(IF(a, b, c), 1)", "safe LEFT(IF(a, b, c), 1)"),
        ("(a).f(1).(SAFE.g)()", "safe g(f(a, 1))"),
        ("@@error.stack_trace[0].line", "(@@error.stack_trace[Plain 0].line)"),
        ("f(?, ?) + ?", "(f(?0, ?1) + ?2)"),
    ]);
}

#[test]
fn parentheses_hold_a_query_or_an_expression() {
    check_expressions(&[
        ("(((SELECT 1)))", "scalar{1}"),
        ("((SELECT 1) + 2)", "(scalar{1} + 2)"),
        ("((SELECT 1), 2)", "tuple(scalar{1}, 2)"),
        ("(((SELECT 1)) LIMIT 2)", "scalar{{1} LIMIT 2}"),
        ("((SELECT 1) FULL OUTER UNION ALL BY NAME SELECT 2)", "scalar{{1} UNION Full 2}"),
        ("(SELECT 1 EXCEPT DISTINCT CORRESPONDING SELECT 2)", "scalar{1 EXCEPT Inner 2}"),
        ("(SELECT 1, UNION ALL SELECT 2 UNION ALL SELECT 3)", "scalar{1 UNION 2 UNION 3}"),
        ("x IN ((SELECT 1))", "(x IN {1})"),
        ("x IN ((SELECT 1), 2)", "(x IN scalar{1}, 2)"),
    ]);
}

#[test]
fn joins_nest_to_the_left_unless_their_conditions_do_not() {
    check_from(&[
        ("a, b JOIN c ON x", "((a Comma b) Inner c ON x)"),
        ("a LEFT JOIN UNNEST(u) JOIN c ON x", "((a Left unnest u) Inner c ON x)"),
        ("a JOIN b LEFT JOIN c ON x ON y", "(a Inner (b Left c ON x) ON y)"),
        ("((SELECT 1) s CROSS JOIN b)", "({1} AS s Cross b)"),
        ("((SELECT 1) LEFT JOIN b ON x)", "({1} Left b ON x)"),
        ("a LEFT UNION ALL BY NAME SELECT 1", "a UNION Left 1"),
        ("a PIVOT (SUM(x) s FOR y IN (1 one)) pivot", "pivot(a) AS pivot"),
        ("a t UNPIVOT ((x, y) FOR n IN ((a, b) 'ab'))", "unpivot(a AS t)"),
        ("a t TABLESAMPLE SYSTEM (5 PERCENT)", "sample(a AS t)"),
    ]);
}

#[test]
fn table_paths_take_dashes_digits_and_decorators() {
    check_from(&[
        ("my-all-project-12.d.2024_t t", "my-all-project-12/d/2024_t AS t"),
        ("p-1.`d`.t", "p-1/d/t"),
        ("`p.d`.events_*", "p/d/events_*"),
        ("d.*", "d/*"),
        ("d.t$20240131", "d/t$20240131"),
        ("p.region-us.INFORMATION_SCHEMA.TABLES", "p/region-us/INFORMATION_SCHEMA/TABLES"),
    ]);
}

#[test]
fn literals_are_decoded() {
    let text = |text: &str| Literal::String(text.into());
    for (sql, expected) in [
        (r"'a\x41\101\u00e9\n'", text("aAAé\n")),
        (r#"r'\n' /* joined */ "'" '''b'c'''"#, text(r"\n'b'c")),
        (r"b'\xff' RB'\x'", Literal::Bytes(b"\xff\\x".to_vec())),
        ("-9223372036854775808", Literal::Integer("-9223372036854775808".into())),
        ("0x1E", Literal::Integer("0x1E".into())),
        ("1E3", Literal::Float("1E3".into())),
        (".5", Literal::Float(".5".into())),
    ] {
        let ExprKind::Literal(literal) = parse_expression(sql).unwrap().kind else { panic!() };
        assert_eq!(literal, expected, "{sql}");
    }
}

#[test]
fn one_symbol_closes_two_types() {
    let ty = parse_type("ARRAY<STRUCT<date DATE, interval, NUMERIC(5, 2), r RANGE<DATE>>>");
    let TypeKind::Array(element) = ty.unwrap().kind else { panic!() };
    let TypeKind::Struct(members) = element.ty.kind else { panic!() };
    let names = Vec::from_iter(members.iter().map(|it| Some(it.name.as_ref()?.value.as_str())));
    assert_eq!(names, [Some("date"), None, None, Some("r")]);
    assert_eq!(members[2].ty.parameters, [5, 2]);
}

#[test]
fn columns_count_characters() {
    let ExprKind::Binary { right, .. } = parse_expression("\n'éé' || x").unwrap().kind else {
        panic!()
    };
    assert_eq!(right.at, Location { line: 2, column: 9 });
}
