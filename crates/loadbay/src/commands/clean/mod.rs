use loadbay_schema::Error;

use crate::args::{ReadFlags, SourceArgs};
use crate::context::Context;
use crate::failure::Outcome;

#[derive(clap::Args)]
pub(crate) struct Clean {
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    flags: ReadFlags,
}

impl Clean {
    pub(super) fn run(self, _: &Context) -> Outcome {
        Err(Error::unsupported("`clean`").into())
    }
}
