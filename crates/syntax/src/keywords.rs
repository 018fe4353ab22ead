/// Words that are names only in backticks or after a dot. Sorted.
#[rustfmt::skip]
const RESERVED: [&str; 97] = [
    "ALL", "AND", "ANY", "ARRAY", "AS", "ASC", "ASSERT_ROWS_MODIFIED", "AT", "BETWEEN", "BY",
    "CASE", "CAST", "COLLATE", "CONTAINS", "CREATE", "CROSS", "CUBE", "CURRENT", "DEFAULT",
    "DEFINE", "DESC", "DISTINCT", "ELSE", "END", "ENUM", "ESCAPE", "EXCEPT", "EXCLUDE", "EXISTS",
    "EXTRACT", "FALSE", "FETCH", "FOLLOWING", "FOR", "FROM", "FULL", "GRAPH_TABLE", "GROUP",
    "GROUPING", "GROUPS", "HASH", "HAVING", "IF", "IGNORE", "IN", "INNER", "INTERSECT", "INTERVAL",
    "INTO", "IS", "JOIN", "LATERAL", "LEFT", "LIKE", "LIMIT", "LOOKUP", "MERGE", "NATURAL", "NEW",
    "NO", "NOT", "NULL", "NULLS", "OF", "ON", "OR", "ORDER", "OUTER", "OVER", "PARTITION",
    "PRECEDING", "PROTO", "QUALIFY", "RANGE", "RECURSIVE", "RESPECT", "RIGHT", "ROLLUP", "ROWS",
    "SELECT", "SET", "SOME", "STRUCT", "TABLESAMPLE", "THEN", "TO", "TREAT", "TRUE", "UNBOUNDED",
    "UNION", "UNNEST", "USING", "WHEN", "WHERE", "WINDOW", "WITH", "WITHIN",
];

/// Words of the grammar that are free to be names too.
#[rustfmt::skip]
const UNRESERVED: &[&str] = &[
    "ADD", "ALTER", "ASSERT", "BEGIN", "BREAK", "CALL", "CASCADE", "CLONE", "CLUSTER", "COLUMN",
    "COMMIT", "CONTINUE", "COPY", "CORRESPONDING", "DATA", "DECLARE", "DELETE", "DO", "DROP",
    "ELSEIF", "EXCEPTION", "EXECUTE", "EXPORT", "EXTERNAL", "FILES", "FIRST", "FORMAT", "FUNCTION",
    "IMMEDIATE", "INSERT", "ITERATE", "LAST", "LEAVE", "LOAD", "LOOP", "MATCHED", "OFFSET",
    "OPTIONS", "ORDINAL", "OVERWRITE", "PIVOT", "PROCEDURE", "RAISE", "RENAME", "REPEAT", "REPLACE",
    "RETURN", "RETURNS", "ROLLBACK", "ROW", "SAFE_CAST", "SAFE_OFFSET", "SAFE_ORDINAL", "SCHEMA",
    "SYSTEM_TIME", "TABLE", "TEMP", "TRANSACTION", "TRUNCATE", "UNPIVOT", "UNTIL", "UPDATE",
    "VALUES", "VIEW", "WHILE",
];

pub(crate) fn is_reserved(word: &str) -> bool {
    let upper = word.bytes().map(|byte| byte.to_ascii_uppercase());
    RESERVED.binary_search_by(|other| other.bytes().cmp(upper.clone())).is_ok()
}

/// `name` as SQL must spell it: in backticks, unless it can do without.
pub fn identifier(name: &str) -> String {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !name.starts_with(|c: char| c.is_ascii_digit())
        && !is_reserved(name);
    if is_plain {
        name.into()
    } else {
        format!("`{}`", name.replace('\\', r"\\").replace('`', r"\`"))
    }
}

/// Every word worth completing, in upper case.
pub fn keywords() -> impl Iterator<Item = &'static str> {
    RESERVED.iter().chain(UNRESERVED).copied()
}
