use clap::CommandFactory;
use clap_complete::Shell;

use crate::args::{Cli, examples};
use crate::failure::Outcome;
use crate::output::print_bytes;

#[derive(clap::Args)]
#[command(after_help = examples(&[
    "loadbay completions bash > ~/.local/share/bash-completion/completions/loadbay",
    "loadbay completions fish > ~/.config/fish/completions/loadbay.fish",
]))]
pub(crate) struct Completions {
    /// The shell that is to read the script
    shell: Shell,
}

impl Completions {
    pub(super) fn run(self) -> Outcome {
        // The generator panics if a write fails, as one to a closed pipe does.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "loadbay", &mut script);
        print_bytes(&script)
    }
}
