use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::{Command, CommandFactory};
use clap_mangen::Man;
use loadbay_schema::Error;

use crate::args::{Cli, examples};
use crate::failure::Outcome;
use crate::terminal;

const SOURCE: &str = concat!("Loadbay ", env!("CARGO_PKG_VERSION"));

#[derive(clap::Args)]
#[command(after_help = examples(&["loadbay manual ~/.local/share/man/man1"]))]
pub(crate) struct Manual {
    /// Gets loadbay.1, loadbay-load.1 and so on; it is created if it is missing
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Manual {
    pub(super) fn run(self) -> Outcome {
        let mut grammar = Cli::command().disable_help_subcommand(true);
        grammar.build();
        let folder = self.folder.display();
        fs::create_dir_all(&self.folder)
            .and_then(|()| write_pages(&grammar, &self.folder))
            .map_err(|cause| Error::io(format_args!("write to {folder}"), &cause))?;
        terminal::done("Wrote", format_args!("the man pages to {folder}"));
        Ok(())
    }
}

fn write_pages(command: &Command, folder: &Path) -> io::Result<()> {
    let page = Man::new(command.clone()).source(SOURCE);
    let mut roff = Vec::new();
    page.render(&mut roff)?;
    // The examples come as a section of running text with their own heading as its first words.
    let roff = String::from_utf8_lossy(&roff).replace(".SH EXTRA\nExamples:", ".SH EXAMPLES\n.nf");
    fs::write(folder.join(page.get_filename()), roff)?;
    command.get_subcommands().try_for_each(|command| write_pages(command, folder))
}
