use std::io::{self, Write};
use std::net::{IpAddr, Ipv4Addr};
use std::path::PathBuf;

use loadbay_server::{Config, Server, Tls};
use loadbay_warehouse::Settings;

use super::schedule::WebhookFlag;
use crate::args::examples;
use crate::context::Context;
use crate::failure::{Failure, Outcome};
use crate::terminal;

#[derive(clap::Args)]
#[command(rename_all = "snake_case", after_help = examples(&[
    "loadbay serve",
    "loadbay serve --port 0 --exact --allowed_locations EU,europe-west1",
    "loadbay serve --host 0.0.0.0 --credentials callers.json --allowed_hosts warehouse",
]))]
pub(crate) struct Serve {
    /// The address to listen on; any but loopback needs --credentials or --allow_unauthenticated
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1", value_parser = address)]
    host: IpAddr,
    /// The port to listen on; 0 picks a free one
    #[arg(long, default_value_t = 9050)]
    port: u16,
    /// Behave as BigQuery does, even where it changes values
    #[arg(long)]
    exact: bool,
    /// Refuse to create buckets and datasets anywhere else
    #[arg(long, value_name = "LOCATION,...", value_delimiter = ',')]
    allowed_locations: Vec<String>,
    /// Names by which clients reach the server, besides localhost and its own address
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    allowed_hosts: Vec<String>,
    /// Admit only the callers that this JSON file lists, each with its roles
    #[arg(long, value_name = "FILE")]
    credentials: Option<PathBuf>,
    /// Listen beyond loopback without credentials: anyone who connects may change anything
    #[arg(long, conflicts_with = "credentials")]
    allow_unauthenticated: bool,
    /// Serve HTTPS with the certificate chain in this PEM file
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in a PEM file
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    #[command(flatten)]
    webhook: WebhookFlag,
}

impl Serve {
    pub(super) fn run(self, context: &Context) -> Outcome {
        let observer = self.webhook.observer(context)?;
        let Self { host, port, exact, allowed_locations, allowed_hosts, .. } = self;
        let Self { credentials, allow_unauthenticated, tls_cert, tls_key, .. } = self;
        let tls = tls_cert.zip(tls_key).map(|(certificate, key)| Tls { certificate, key });
        let config = Config { host, port, allowed_hosts, credentials, allow_unauthenticated, tls };
        config.check().map_err(Failure::usage)?;
        let warehouse =
            (context.open_folder)(Settings { exact, allowed_locations, ..Settings::default() })?;
        let mut server = Server::bind(warehouse, &config)?;
        server.run_schedules(observer)?;
        server.stop_on_signal()?;

        // A script may close the pipe once it has the first line, which is no reason to stop.
        let _ =
            io::stdout().write_all(directions(&server.origin(), &context.project_id).as_bytes());
        if !host.is_loopback() && config.credentials.is_none() {
            terminal::warning(format_args!("anyone who can reach {host} may change anything"));
        } else if !host.is_loopback() && config.tls.is_none() {
            terminal::warning("without --tls_cert, tokens cross the network in the clear");
        }
        server.run()?;
        terminal::done("Stopped", "the server");
        Ok(())
    }
}

fn address(text: &str) -> Result<IpAddr, &'static str> {
    if text == "localhost" {
        return Ok(Ipv4Addr::LOCALHOST.into());
    }
    text.parse().map_err(|_| "expected an IP address, such as 127.0.0.1")
}

fn directions(origin: &str, project: &str) -> String {
    format!(
        r#"Serving BigQuery and Cloud Storage at {origin}

  Console {origin}/ in a browser
  Python  bigquery.Client("{project}", AnonymousCredentials(),
                          client_options={{"api_endpoint": "{origin}"}})
          storage.Client takes the same arguments
  Node    new BigQuery({{projectId: "{project}", apiEndpoint: "{origin}", authClient}})
          new Storage({{projectId: "{project}", apiEndpoint: "{origin}"}})
  bq      bq --api={origin} --project_id={project} --oauth_access_token=any ls
  gcloud  export CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE={origin}/storage/v1/
          export CLOUDSDK_AUTH_ACCESS_TOKEN=any CLOUDSDK_CORE_PROJECT={project}

docs/clients.md has the details, and gsutil. Press Ctrl-C to stop.
"#
    )
}
