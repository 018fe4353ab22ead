//! Queries in `tests/slt`, in the format of [`crate::records`] and with one more kind of record:
//!
//! ```text
//! table NAME COLUMNS       adds a file to a table: see `Fixture::add`
//! ROW...
//! ```

use loadbay_schema::{Reason, Result, Schema};

use crate::fixture::{Fixture, lines};
use crate::records::{Outcome, Subject, check_files};

#[test]
fn every_record_passes() {
    check_files(Fixture::new);
}

impl Subject for Fixture {
    fn result(&self, sql: &str) -> Result<(Schema, Vec<String>)> {
        let answer = self.start(sql)?;
        Ok((answer.schema.clone(), lines(answer)?))
    }

    fn allows(reason: Reason, pattern: &str) -> bool {
        reason
            == if pattern.starts_with("Not found") {
                Reason::NotFound
            } else {
                Reason::InvalidQuery
            }
    }

    fn other(&mut self, kind: &str, rest: &str, body: &[&str]) -> Outcome {
        let ("table", Some((name, columns))) = (kind, rest.split_once(' ')) else {
            return Err("an unknown record".into());
        };
        self.add(name, columns, body);
        Ok(())
    }
}
