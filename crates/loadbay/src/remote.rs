//! Turns the flags into connections, once a command needs one.

use std::cell::OnceCell;
use std::time::Duration;

use loadbay_api::Stream;
use loadbay_client::{
    Api, Client, ClientSettings, CredentialSettings, Event, Network, NetworkSettings,
    SourceSettings,
};
use loadbay_schema::{Error, Result};

use crate::args::{Cloud, RemoteFlags, refuse_flags};
use crate::commands::Command;
use crate::context::DEFAULT_PROJECT;
use crate::failure::{Failure, Outcome};
use crate::terminal;

const DEFAULT_RETRIES: u32 = 3;
const DEFAULT_TIMEOUT_SECONDS: u32 = 120;

pub(crate) struct Remote {
    flags: RemoteFlags,
    /// Where the command runs, if not in the data folder.
    api: Option<Api>,
    /// Where its gs:// sources are, if not there.
    source_api: Option<Api>,
    exact: bool,
    network: OnceCell<Result<Network>>,
    server: OnceCell<Result<Client>>,
}

impl Remote {
    /// Refuses the flags that `command` would have no use for.
    pub(crate) fn new(flags: RemoteFlags, command: &Command, project_id: &str) -> Outcome<Self> {
        let parse = |text: &Option<String>| text.as_deref().map(str::parse).transpose();
        let mut api: Option<Api> = parse(&flags.api).map_err(Failure::usage)?;
        let mut source_api = parse(&flags.storage_api).map_err(Failure::usage)?;
        let (is_load, is_login) =
            (matches!(command, Command::Load(_)), matches!(command, Command::Login(_)));
        let only_reads = matches!(command, Command::Check(_) | Command::Clean(_));
        if only_reads || matches!(command, Command::Storage(_)) {
            api = source_api.take().or(api);
        } else if api == Some(Api::Google) && project_id == DEFAULT_PROJECT && !is_login {
            return Err(Failure::usage(
                "`--api google` needs the project that runs and pays for jobs",
            )
            .hint("name it with `--project_id`"));
        }
        let is_serve = matches!(command, Command::Serve(_));
        refuse_flags(
            "this command",
            &[
                ("--api", api.is_some() && command.is_local()),
                ("--storage_api", source_api.is_some() && !is_load),
                ("--staging_bucket", flags.staging_bucket.is_some() && !is_load),
            ],
        )?;
        if api.is_none() && source_api.is_none() {
            let reads_sources = is_load || only_reads;
            let is_offline = !reads_sources && !is_login;
            let given = [
                ("--header", !flags.header.is_empty()),
                ("--credentials", flags.credentials.is_some() && !is_login && !is_serve),
                ("--token_uri", flags.token_uri.is_some() && !is_login),
                ("--metadata_server", !flags.metadata_server.is_empty() && !reads_sources),
                ("--retries", flags.retries.is_some() && is_offline),
                ("--timeout", flags.timeout.is_some() && is_offline),
                ("--proxy", flags.proxy.is_some() && is_offline),
                ("--cacert", flags.cacert.is_some() && is_offline),
            ];
            refuse_flags("this command without `--api`", &given)?;
        }
        source_api.take_if(|source_api| Some(&*source_api) == api.as_ref());
        let (network, server) = Default::default();
        Ok(Self { flags, api, source_api, exact: command.is_exact(), network, server })
    }

    pub(crate) fn has_server(&self) -> bool {
        self.api.is_some()
    }

    /// Absent if the command runs in the data folder.
    pub(crate) fn server(&self) -> Result<Option<Client>> {
        self.api
            .as_ref()
            .map(|api| self.server.get_or_init(|| self.client(api)).clone())
            .transpose()
    }

    /// Fails unless Google, which admits nobody without them, would get credentials.
    pub(crate) fn check_credentials(&self, client: &Client) -> Result<()> {
        if self.is_google() && !client.has_credentials() {
            return Err(Error::invalid(
                "No Google credentials were found. Run `loadbay login` or `gcloud auth \
                 application-default login`, give --credentials, or allow --metadata_server=google.",
            ));
        }
        Ok(())
    }

    /// Absent if a load's gs:// sources are where it runs.
    pub(crate) fn source_server(&self) -> Result<Option<Client>> {
        self.source_api.as_ref().map(|api| self.client(api)).transpose()
    }

    pub(crate) fn open_url(&self, url: &str) -> Result<Vec<Stream>> {
        let settings = SourceSettings {
            uses_aws_metadata: self.flags.metadata_server.contains(&Cloud::Aws),
            uses_azure_metadata: self.flags.metadata_server.contains(&Cloud::Azure),
        };
        loadbay_client::open_url(&self.network()?, url, settings)
    }

    pub(crate) fn credentials(&self) -> CredentialSettings {
        CredentialSettings {
            file: self.flags.credentials.clone(),
            token_uri: self.flags.token_uri.clone(),
            uses_metadata_server: self.flags.metadata_server.contains(&Cloud::Google),
        }
    }

    pub(crate) fn network(&self) -> Result<Network> {
        self.network.get_or_init(|| Network::new(self.network_settings())).clone()
    }

    pub(crate) fn network_settings(&self) -> NetworkSettings {
        let RemoteFlags { retries, timeout, proxy, cacert, .. } = &self.flags;
        NetworkSettings {
            retries: retries.unwrap_or(DEFAULT_RETRIES),
            timeout: Duration::from_secs(timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS).into()),
            proxy: proxy.clone(),
            certificates: cacert.clone(),
            observer: |event| match event {
                Event::Note(message) => terminal::note(message),
                Event::Warning(message) => terminal::warning(message),
                Event::Detail(message) => terminal::detail(message),
            },
        }
    }

    pub(crate) fn is_google(&self) -> bool {
        self.api == Some(Api::Google)
    }

    fn client(&self, api: &Api) -> Result<Client> {
        // A header may be one server's secret, which is no business of the other.
        let gets_headers = self.api.as_ref().is_none_or(|main| main == api);
        let settings = ClientSettings {
            credentials: self.credentials(),
            headers: if gets_headers { self.flags.header.clone() } else { Vec::new() },
            staging: self.flags.staging_bucket.clone(),
            exact: self.exact,
        };
        Client::new(self.network()?, api.clone(), settings)
    }
}
