use std::process::{Command, Stdio};

use crate::args::examples;
use crate::context::Context;
use crate::failure::Outcome;
use crate::output::print_lines;
use crate::terminal;

#[derive(clap::Args)]
#[command(after_help = examples(&[
    "loadbay login --credentials client_secret.json",
    "LOADBAY_CLIENT_ID=... LOADBAY_CLIENT_SECRET=... loadbay login",
]))]
pub(crate) struct Login {
    /// Only print the page's address
    #[arg(long)]
    nobrowser: bool,
}

impl Login {
    pub(super) fn run(self, context: &Context) -> Outcome {
        let network = context.remote.network()?;
        let login = loadbay_client::Login::start(&context.remote.credentials())?;
        terminal::note("sign in on this page, with a browser on this machine:");
        print_lines([login.page()])?;
        if !self.nobrowser {
            open_browser(&login.page());
        }
        let path = login.finish(&network)?;
        terminal::done("Saved", format_args!("the credentials in {}", path.display()));
        Ok(())
    }
}

fn open_browser(page: &str) {
    let opener = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
    // Where there is none, the user opens the printed address.
    let _ = Command::new(opener).arg(page).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
}
