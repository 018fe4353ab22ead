use loadbay_schema::Error;

use crate::failure::{Failure, Outcome};

// Scripts written for `bq` turn this flag off.
#[derive(clap::Args)]
#[command(rename_all = "snake_case")]
pub(crate) struct DialectFlag {
    #[arg(long, hide = true)]
    use_legacy_sql: bool,
}

impl DialectFlag {
    pub(crate) fn check(&self) -> Outcome {
        if self.use_legacy_sql {
            return Err(Failure::usage(Error::unsupported("Legacy SQL"))
                .hint("without `--use_legacy_sql`, the query is read as GoogleSQL"));
        }
        Ok(())
    }
}
