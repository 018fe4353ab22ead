use loadbay_api::{Bucket, JobReference, Progress, QueryConfig, StorageUri};
use loadbay_schema::{Error, Result};
use loadbay_server::{Config, Server};
use loadbay_warehouse::Settings;
use tempfile::TempDir;

use super::schedule::WebhookFlag;
use crate::args::{examples, refuse_flags};
use crate::browser::BrowserFlag;
use crate::context::{Context, DEFAULT_PROJECT};
use crate::failure::Outcome;
use crate::output::print_lines;
use crate::terminal;

const BUCKET: &str = "demo";
const FILES: [(&str, &str); 2] = [
    ("employees.csv", include_str!("../../../../examples/employees.csv")),
    ("export.csv", include_str!("../../../../examples/export.csv")),
];

#[derive(clap::Args)]
#[command(after_help = examples(&["loadbay demo", "loadbay demo --port 9050 --nobrowser"]))]
pub(crate) struct Demo {
    /// The loopback port to listen on; 0 picks a free one
    #[arg(long, default_value_t = 0)]
    port: u16,
    #[command(flatten)]
    browser: BrowserFlag,
}

impl Demo {
    /// The data folder that takes the place of the user's own, until it is dropped.
    pub(crate) fn folder(names_another: bool) -> Outcome<TempDir> {
        refuse_flags("the demo, which has a temporary folder", &[("--data_dir", names_another)])?;
        Ok(TempDir::with_prefix("loadbay-demo-")
            .map_err(|cause| Error::io("create a temporary folder", &cause))?)
    }

    pub(super) fn run(self, context: &Context) -> Outcome {
        refuse_flags("the demo", &[("--project_id", context.project_id != DEFAULT_PROJECT)])?;
        let warehouse = (context.open_folder)(Settings::default())?;
        let mut server = Server::bind(warehouse, &Config { port: self.port, ..Config::default() })?;
        // From here on, Ctrl-C leaves no folder behind.
        server.stop_on_signal()?;
        load_samples(context)?;
        server.run_schedules(WebhookFlag::default().observer(context)?)?;

        let origin = server.origin();
        // As in `serve`, a closed pipe is no reason to stop.
        let _ = print_lines([
            &format!("Serving the demo at {origin}"),
            "",
            "  Tables  shop.orders, shop.monthly_sales and hr.staff",
            "  Files   gs://demo, where export.csv needs repairs",
            &format!("  Query   loadbay --api {origin} query 'SELECT * FROM shop.monthly_sales'"),
            "",
            "Press Ctrl-C to stop. That removes all of it, and whatever you have added.",
        ]);
        self.browser.open(&format!("{origin}/#/table/{DEFAULT_PROJECT}/shop/orders/preview"));
        server.run()?;
        terminal::done("Stopped", "the demo");
        Ok(())
    }
}

fn load_samples(context: &Context) -> Result<()> {
    let backend = context.backend()?;
    backend.insert_bucket(DEFAULT_PROJECT, &Bucket { name: BUCKET.into(), ..Bucket::default() })?;
    for (name, content) in FILES {
        let uri = StorageUri { bucket: BUCKET.into(), object: name.into() };
        backend.insert_object(&uri, &mut content.as_bytes())?;
    }
    let script = QueryConfig { query: include_str!("demo.sql").into(), ..QueryConfig::default() };
    let (reference, progress) = (JobReference::in_project(DEFAULT_PROJECT), Progress::default());
    let job = backend.query(&reference, &script, &progress)?.job;
    job.status.error_result.map_or(Ok(()), Err)
}
