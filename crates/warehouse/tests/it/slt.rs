//! Statements in `tests/slt`, in the format of [`crate::records`] and with more kinds of record.
//!
//! Each file has a warehouse of its own, with the default dataset `p.d` and the bucket `gs://box`.
//! The SQL of a record is one job, and may be a script.
//!
//! ```text
//! statement ok             also: `statement count ROWS_AFFECTED`, `statement error MESSAGE`
//! SQL
//!
//! put NAME                 makes an object of the lines; `object NAME` checks that it has them
//! LINE...
//!
//! advance SECONDS          moves the clock, which starts at 2023-11-14 22:13:20 UTC
//! ```

use std::io;

use loadbay_api::{Backend, Rows, StorageUri};
use loadbay_schema::{Reason, Result, Schema};

use crate::fixture::Fixture;
use crate::records::{Outcome, Subject, check_error, check_files, expect, lines};

#[test]
fn every_record_passes() {
    check_files(Fixture::ticking);
}

impl Subject for Fixture {
    fn result(&self, sql: &str) -> Result<(Schema, Vec<String>)> {
        let output = self.query(sql)?;
        output.job.status.error_result.map_or(Ok(()), Err)?;
        let Some(Rows { schema, batches }) = output.rows else { return Ok(Default::default()) };
        lines(&schema, batches).map(|lines| (schema, lines))
    }

    fn allows(reason: Reason, _: &str) -> bool {
        !matches!(reason, Reason::InternalError | Reason::BackendError)
    }

    fn other(&mut self, kind: &str, rest: &str, body: &[&str]) -> Outcome {
        let text = body.join("\n");
        match (kind, rest.split_once(' ').unwrap_or((rest, ""))) {
            ("statement", ("error", pattern)) => return check_error(self, pattern, body),
            ("statement", ("ok", "")) => drop(self.result(&text).map_err(|error| error.message)?),
            ("statement", ("count", count)) => {
                let job = self.run(&text);
                job.status.error_result.map_or(Ok(()), |error| Err(error.message))?;
                let affected = job.statistics.query.and_then(|it| it.num_dml_affected_rows);
                return expect(affected == count.parse().ok(), format!("{affected:?}"));
            }
            ("put", _) => self.put(rest, text + "\n"),
            ("object", _) => {
                let object = self.warehouse.read_object(&StorageUri::new("box", rest));
                let content = io::read_to_string(object.map_err(|error| error.message)?.1).unwrap();
                return expect(content.lines().eq(body.iter().copied()), content);
            }
            ("advance", _) => self.advance(1000 * rest.parse::<i64>().unwrap()),
            _ => return Err("an unknown record".into()),
        }
        Ok(())
    }
}
