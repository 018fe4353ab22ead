//! Syntax that BigQuery has and Loadbay lacks. It is refused by name rather than as a mistake.

use loadbay_schema::{Error, Result};

use super::Parser;
use crate::error::unsupported;

/// Phrases that no rule takes, so that the parser stops at them wherever they stand.
const ANYWHERE: &[(&str, &str)] = &[
    ("|>", "|> (pipe syntax)"),
    ("->", "A lambda"),
    ("@{", "A hint"),
    ("ASSERT_ROWS_MODIFIED", "ASSERT_ROWS_MODIFIED"),
    ("COLLATE", "COLLATE"),
    ("DEFAULT COLLATE", "DEFAULT COLLATE"),
    ("GRAPH_TABLE", "GRAPH_TABLE"),
    ("HASH JOIN", "A hint"),
    ("LATERAL", "LATERAL"),
    ("LOOKUP JOIN", "A hint"),
    ("MATCH_RECOGNIZE (", "MATCH_RECOGNIZE"),
    ("NATURAL", "NATURAL JOIN"),
    ("THEN RETURN", "THEN RETURN"),
    ("WITH CONNECTION", "WITH CONNECTION"),
];

const STATEMENTS: &[&str] = &[
    "DROP ALL ROW ACCESS POLICIES",
    "EXPORT MODEL",
    "EXPORT TABLE METADATA",
    "GRANT",
    "GRAPH",
    "REVOKE",
    "UNDROP SCHEMA",
];

/// What follows CREATE, ALTER or DROP.
const OBJECTS: &[&str] = &[
    "AGGREGATE FUNCTION",
    "ASSIGNMENT",
    "BI_CAPACITY",
    "CAPACITY",
    "CONNECTION",
    "DATA_POLICY",
    "EXTERNAL SCHEMA",
    "MATERIALIZED VIEW",
    "MODEL",
    "ORGANIZATION",
    "PROJECT",
    "PROPERTY GRAPH",
    "RESERVATION",
    "ROW ACCESS POLICY",
    "SEARCH INDEX",
    "SNAPSHOT TABLE",
    "TABLE FUNCTION",
    "VECTOR INDEX",
];

impl Parser {
    pub(super) fn refusal(&self) -> Option<Error> {
        self.refuse(ANYWHERE).err()
    }

    /// Fails if one of the phrases comes next, with the name beside it.
    pub(super) fn refuse(&self, phrases: &[(&str, &str)]) -> Result<()> {
        match phrases.iter().find(|(phrase, _)| self.at(phrase)) {
            Some((_, name)) => Err(unsupported(self.here(), name)),
            None => Ok(()),
        }
    }

    pub(super) fn refuse_other_statements(&self) -> Result<()> {
        self.refuse_after("Statement", STATEMENTS)
    }

    pub(super) fn refuse_other_objects(&self, verb: &str) -> Result<()> {
        self.refuse_after(verb, OBJECTS)
    }

    fn refuse_after(&self, prefix: &str, phrases: &[&str]) -> Result<()> {
        match phrases.iter().find(|phrase| self.at(phrase)) {
            Some(phrase) => Err(unsupported(self.here(), format_args!("{prefix} {phrase}"))),
            None => Ok(()),
        }
    }
}
