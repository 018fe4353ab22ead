//! The flags that say which server to use, and how to reach it.

use std::path::PathBuf;

const SERVERS: &str = "Servers and remote sources";

// Those that may hold a secret are plain text here, since a parser's errors quote their input.
#[derive(clap::Args)]
#[command(rename_all = "snake_case", next_help_heading = SERVERS, next_display_order = 200)]
pub(crate) struct RemoteFlags {
    /// Run the command on BigQuery or on a compatible server, instead of in the data folder
    #[arg(long, global = true, value_name = "google|URL")]
    pub(crate) api: Option<String>,
    /// Where gs:// sources and the buckets of `storage` are [default: as --api]
    #[arg(long, global = true, value_name = "google|URL")]
    pub(crate) storage_api: Option<String>,
    /// Send a load's files through this bucket, which lets them be split
    #[arg(long, global = true, value_name = "gs://BUCKET[/FOLDER]", requires = "api")]
    pub(crate) staging_bucket: Option<String>,
    /// One of Google's JSON files: a service account's key, or a client with a refresh token
    #[arg(long, global = true, value_name = "FILE")]
    pub(crate) credentials: Option<PathBuf>,
    /// Where to exchange a refresh token [default: at Google]
    #[arg(long, global = true, value_name = "URL")]
    pub(crate) token_uri: Option<String>,
    /// Use this cloud machine's own identity
    #[arg(long, global = true, value_name = "CLOUD,...", value_delimiter = ',')]
    pub(crate) metadata_server: Vec<Cloud>,
    /// How often to try again after a passing fault [default: 3]
    #[arg(long, global = true, value_name = "COUNT")]
    pub(crate) retries: Option<u32>,
    /// How long a server may take to answer one request [default: 120]
    #[arg(long, global = true, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) timeout: Option<u32>,
    /// An HTTP proxy [default: as HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY say]
    #[arg(long, global = true, value_name = "URL")]
    pub(crate) proxy: Option<String>,
    /// Also trust the certificates in this PEM file
    #[arg(long, global = true, value_name = "FILE")]
    pub(crate) cacert: Option<PathBuf>,
    /// Add this to every request to the API; repeatable
    #[arg(long, global = true, value_name = "'NAME: VALUE'")]
    pub(crate) header: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Cloud {
    Google,
    Aws,
    Azure,
}
