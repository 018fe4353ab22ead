//! Statements and the text that they keep.

use loadbay_syntax::ast::{Definition, Location, StatementKind};
use loadbay_syntax::parse_script;

const SCRIPT: &[&str] = &[
    "DECLARE a, b ARRAY<INT64> DEFAULT []",
    "SET (a, b) = (SELECT AS STRUCT 1, 2)",
    "SET @@time_zone = 'UTC'",
    "BEGIN TRANSACTION",
    "INSERT t (a, b) VALUES (1, DEFAULT), (2, 3)",
    "INSERT INTO t (SELECT 1)",
    "UPDATE t u SET u.a.b = 1, c = DEFAULT FROM s JOIN r USING (k) WHERE TRUE",
    "MERGE t USING (SELECT 1 k) s ON FALSE WHEN NOT MATCHED THEN INSERT ROW \
     WHEN NOT MATCHED BY SOURCE AND k > 1 THEN DELETE",
    "COMMIT",
    "outer_loop: FOR r IN (SELECT 1) DO REPEAT CONTINUE outer_loop; UNTIL a END REPEAT; END FOR",
    "CASE a WHEN 1 THEN RETURN; ELSE IF b THEN ELSEIF c THEN CALL d.p(); END IF; END CASE",
    "done: BEGIN DECLARE x BOOL; EXCEPTION WHEN ERROR THEN LEAVE done; RAISE; END done",
    "EXECUTE IMMEDIATE 'SELECT @x' INTO a USING 1 AS x",
    "ASSERT a > 0 AS 'positive'",
    "CREATE TEMP TABLE t (a INT64 DEFAULT 1 NOT NULL PRIMARY KEY NOT ENFORCED, \
     b STRUCT<c STRING(3) NOT NULL OPTIONS (description = 'c')>,) CLUSTER BY a AS SELECT 1",
    "ALTER TABLE t ADD COLUMN IF NOT EXISTS c DATE, ALTER COLUMN a DROP NOT NULL",
    "LOAD DATA INTO t OVERWRITE PARTITIONS (d = '2024-01-31') FROM FILES (uris = ['gs://b/o'])",
    "SELECT WITH(a AS 1, a), SUM(x) OVER (w ROWS 1 PRECEDING) FROM t WINDOW w AS (ORDER BY x)",
];

#[test]
fn statements_keep_their_text() {
    let statements = parse_script(&SCRIPT.join(" ; -- between\n")).unwrap();
    assert_eq!(Vec::from_iter(statements.iter().map(|it| it.text.as_str())), SCRIPT);
    let (at, end) = (statements[3].at, statements[3].end);
    assert_eq!((at, end), (Location { line: 4, column: 1 }, Location { line: 4, column: 18 }));
}

#[test]
fn bodies_keep_their_text() {
    for (sql, expected) in [
        ("CREATE VIEW v AS SELECT /* one */ 1 ;", "SELECT /* one */ 1"),
        ("CREATE FUNCTION f(x ANY TYPE) AS ( (x) + 1 ) OPTIONS ()", "(x) + 1"),
        ("CREATE PROCEDURE p(OUT x DATE) BEGIN RETURN; END;", "BEGIN RETURN; END"),
    ] {
        let StatementKind::Definition(definition) = parse_script(sql).unwrap().remove(0).kind
        else {
            panic!("{sql}")
        };
        let text = match *definition {
            Definition::CreateView(view) => view.text,
            Definition::CreateFunction(function) => function.body.text,
            Definition::CreateProcedure(procedure) => procedure.body.text,
            other => panic!("{other:?}"),
        };
        assert_eq!(text.as_str(), expected);
    }
}

#[test]
fn text_that_is_cut_anywhere_parses_or_is_placed() {
    for sql in SCRIPT {
        for (head, tail) in (0..sql.len()).map(|at| sql.split_at(at)) {
            for text in [head, tail, &format!("{head}{}", &tail[1..])] {
                let error = parse_script(text).err();
                assert!(error.is_none_or(|it| it.message.contains(" at [1:")), "{text}");
            }
        }
    }
}
