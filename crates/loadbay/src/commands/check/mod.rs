use loadbay_schema::Error;

use crate::args::{ReadFlags, SourceArgs};
use crate::context::Context;
use crate::failure::Outcome;

#[derive(clap::Args)]
pub(crate) struct Check {
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    flags: ReadFlags,
}

impl Check {
    pub(super) fn run(self, _: &Context) -> Outcome {
        Err(Error::unsupported("`check`").into())
    }
}
