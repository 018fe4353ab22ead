use crate::args::examples;
use crate::browser::BrowserFlag;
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
    #[command(flatten)]
    browser: BrowserFlag,
}

impl Login {
    pub(super) fn run(self, context: &Context) -> Outcome {
        let network = context.remote.network()?;
        let login = loadbay_client::Login::start(&context.remote.credentials())?;
        terminal::note("sign in on this page, with a browser on this machine:");
        print_lines([login.page()])?;
        self.browser.open(&login.page());
        let path = login.finish(&network)?;
        terminal::done("Saved", format_args!("the credentials in {}", path.display()));
        Ok(())
    }
}
