//! Shows a page in the user's browser.

use std::process::{Command, Stdio};

#[derive(clap::Args)]
pub(crate) struct BrowserFlag {
    /// Only print the page's address
    #[arg(long)]
    nobrowser: bool,
}

impl BrowserFlag {
    /// Where there is no browser, the user opens the address, which the caller has printed.
    pub(crate) fn open(&self, page: &str) {
        if self.nobrowser {
            return;
        }
        let (opener, flags): (_, &[&str]) = match std::env::consts::OS {
            "macos" => ("open", &[]),
            // `start` would need a shell, which cuts an address at its first `&`.
            "windows" => ("rundll32", &["url.dll,FileProtocolHandler"]),
            _ => ("xdg-open", &[]),
        };
        let mut command = Command::new(opener);
        command.args(flags).arg(page);
        let _ = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    }
}
