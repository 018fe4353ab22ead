//! Deep and long text is read or refused, on a thread with an ordinary stack.

use loadbay_syntax::parse_script;

/// The text before, what repeats on the way in, the core, and what repeats on the way out.
const SHAPES: [[&str; 4]; 15] = [
    ["SELECT ", "(", "x", ")"],
    ["SELECT ", "f(", "x", ")"],
    ["SELECT ", "NOT ", "x", ""],
    ["SELECT ", "", "x", "+1"],
    ["SELECT ", "", "x", ".y"],
    ["SELECT ", "", "x", "[0]"],
    ["SELECT ", "(SELECT ", "x", ")"],
    ["SELECT ", "(", "SELECT 1", ")+1"],
    ["", "(", "SELECT 1", ")"],
    ["SELECT 1 FROM ", "", "t", ", t"],
    ["SELECT 1 FROM ", "(", "t", " JOIN t)"],
    ["SELECT 1 FROM ", "", "t", " UNPIVOT(a FOR b IN (c))"],
    ["DECLARE x ", "ARRAY<", "BOOL", ">"],
    ["", "BEGIN ", "RETURN", "; END"],
    ["", "IF x THEN ", "RETURN", "; END IF"],
];

fn nest([before, open, core, close]: [&str; 4], depth: usize) -> String {
    format!("{before}{}{core}{}", open.repeat(depth), close.repeat(depth))
}

#[track_caller]
fn check_too_deep(sql: &str) {
    let message = parse_script(sql).unwrap_err().message;
    assert!(message.starts_with("Nesting more than 500 levels"), "{}: {message}", &sql[..40]);
}

#[test]
fn nesting_is_bounded() {
    for shape in SHAPES {
        assert_eq!(parse_script(&nest(shape, 240)).unwrap().len(), 1, "{shape:?}");
        check_too_deep(&nest(shape, 501));
        check_too_deep(&nest(shape, 20_000));
    }
}

#[test]
fn chains_within_chains_add_up() {
    check_too_deep(&nest(["SELECT ", "(", "x", &format!("{})", "+1".repeat(200))], 3));
}

#[test]
fn lists_are_not_levels() {
    for link in [", x", " OR x", " AND x", " UNION ALL SELECT x", "; SELECT x"] {
        assert!(parse_script(&nest(["SELECT ", "", "x", link], 5000)).is_ok(), "{link}");
    }
}

#[test]
fn length_is_bounded() {
    let error = parse_script(&format!("SELECT '{}'", "é".repeat(1 << 20))).unwrap_err();
    assert!(error.message.starts_with("The query is too large"));
}
