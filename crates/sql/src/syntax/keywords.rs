//! Which words are keywords. sqlparser has one list for all of its dialects.

use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, Word};

/// Words that are names only in backticks or after a dot.
const RESERVED: &str = "ALL AND ANY ARRAY AS ASC ASSERT_ROWS_MODIFIED AT BETWEEN BY CASE CAST \
    COLLATE CONTAINS CREATE CROSS CUBE CURRENT DEFAULT DEFINE DESC DISTINCT ELSE END ENUM ESCAPE \
    EXCEPT EXCLUDE EXISTS EXTRACT FALSE FETCH FOLLOWING FOR FROM FULL GRAPH_TABLE GROUP GROUPING \
    GROUPS HASH HAVING IF IGNORE IN INNER INTERSECT INTERVAL INTO IS JOIN LATERAL LEFT LIKE LIMIT \
    LOOKUP MERGE NATURAL NEW NO NOT NULL NULLS OF ON OR ORDER OUTER OVER PARTITION PRECEDING PROTO \
    QUALIFY RANGE RECURSIVE RESPECT RIGHT ROLLUP ROWS SELECT SET SOME STRUCT TABLESAMPLE THEN TO \
    TREAT TRUE UNBOUNDED UNION UNNEST USING WHEN WHERE WINDOW WITH WITHIN";

/// Plain names in GoogleSQL, of columns or of functions, to which sqlparser would give the grammar
/// of some other dialect.
const FOREIGN: &str = "ANALYZE ANTI ASOF BEFORE CEIL CHANGES CONNECT CONVERT DISTRIBUTE DIV \
    EXPLAIN FLOOR GLOB ILIKE LOCALTIME LOCALTIMESTAMP MATCH MEMBER MINUS OPEN OPERATOR OUTPUT \
    OVERLAPS OVERLAY POSITION PREWHERE REGEXP RETURNING RLIKE SAMPLE SEMI SETTINGS SIMILAR SORT \
    START SUBSTR SUBSTRING TOP TRIM TRY_CAST XOR";

const OTHER_STATEMENTS: &str = "ALTER ASSERT BEGIN CALL COMMIT CREATE DECLARE DELETE DROP EXECUTE \
    EXPORT FOR GRANT IF INSERT LOAD LOOP MERGE RAISE REPEAT RETURN REVOKE ROLLBACK SET TRUNCATE \
    UNDROP UPDATE WHILE";

/// Keywords that make what stands before them part of something larger.
pub(super) const INFIX: [Keyword; 14] = {
    use Keyword::*;
    [AND, AT, BETWEEN, COLLATE, EXCEPT, IN, INTERSECT, IS, LIKE, NOT, OR, PIVOT, UNION, UNPIVOT]
};

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|other| other.eq_ignore_ascii_case(word))
}

pub(crate) fn is_reserved(word: &str) -> bool {
    is_among(word, RESERVED)
}

/// The token for an unquoted word.
pub(super) fn word(text: &str, after_dot: bool) -> Token {
    match Token::make_word(text, None) {
        _ if after_dot && is_reserved(text) => Token::make_word(text, Some('`')),
        Token::Word(word) if word.keyword != Keyword::NoKeyword && is_among(text, FOREIGN) => {
            Token::Word(Word { keyword: Keyword::NoKeyword, ..word })
        }
        token => token,
    }
}

pub(super) fn starts_query(first: &Token) -> bool {
    let starters = [Keyword::SELECT, Keyword::WITH, Keyword::FROM];
    matches!(first, Token::Word(word) if starters.contains(&word.keyword))
}

/// Names the statement that starts with `first`, if it is GoogleSQL but not a query.
pub(super) fn other_statement(first: &Token) -> Option<String> {
    match first {
        Token::Word(Word { value, quote_style: None, .. }) if is_among(value, OTHER_STATEMENTS) => {
            Some(format!("Statement {}", value.to_ascii_uppercase()))
        }
        _ => None,
    }
}
