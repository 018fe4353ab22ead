//! What every remote call shares: connections, retries, Ctrl-C and the keeping of secrets.

mod advice;
mod fault;
pub(crate) mod interrupt;
mod proxy;
mod retry;
mod secrets;

use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures::future::{Either, select};
use loadbay_schema::{Error, Result};
use reqwest::redirect::Policy;
use reqwest::{Certificate, Request, Response};
use tokio::runtime::{self, Runtime};

pub(crate) use self::advice::advise;
pub(crate) use self::fault::Fault;
pub(crate) use self::retry::Attempts;
pub(crate) use self::secrets::{Secrets, check_private, is_loopback, public_part};

const MAX_CONNECT_TIME: Duration = Duration::from_secs(30);

/// What the user may want to be told while a call runs. It never holds a secret.
pub enum Event {
    Note(String),
    /// Something failed, and the call goes on.
    Warning(String),
    /// One request and its answer.
    Detail(String),
}

#[derive(Clone)]
pub struct NetworkSettings {
    /// How many times a request or a job is tried again.
    pub retries: u32,
    /// How long a server may take to answer, or stay silent within an answer.
    pub timeout: Duration,
    /// Takes the place of `HTTPS_PROXY` and its siblings.
    pub proxy: Option<String>,
    /// A PEM file of certificates to trust, besides the system's.
    pub certificates: Option<PathBuf>,
    pub observer: fn(Event),
}

/// Clones share their connections.
#[derive(Clone)]
pub struct Network {
    /// It follows no redirect.
    pub(crate) http: reqwest::Client,
    pub(crate) retries: u32,
    pub(crate) timeout: Duration,
    pub(crate) secrets: Secrets,
    runtime: Arc<Runtime>,
    observer: fn(Event),
}

impl Network {
    pub fn new(settings: NetworkSettings) -> Result<Self> {
        let NetworkSettings { retries, timeout, proxy, certificates, observer } = settings;
        // It fails only if there is a provider already.
        #[expect(deprecated, reason = "the other provider takes minutes to build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut http = reqwest::Client::builder()
            .user_agent(concat!("loadbay/", env!("CARGO_PKG_VERSION")))
            .redirect(Policy::none())
            .connect_timeout(timeout.min(MAX_CONNECT_TIME))
            .read_timeout(timeout)
            .no_proxy();
        for proxy in proxy::proxies(proxy.as_deref())? {
            http = http.proxy(proxy);
        }
        if let Some(path) = certificates {
            let shown = path.display();
            let pem = std::fs::read(&path).map_err(|it| Error::io(format!("read {shown}"), &it))?;
            let found = Certificate::from_pem_bundle(&pem).ok().filter(|all| !all.is_empty());
            let none = || Error::invalid(format!("{shown} holds no certificate in PEM form"));
            http = http.tls_certs_merge(found.ok_or_else(none)?);
        }
        let http = http.build().map_err(|cause| {
            Error::invalid(format!("Cannot set up HTTPS: {}", fault::root_cause(&cause)))
        })?;
        let runtime = runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.map_err(|cause| Error::io("start a thread", &cause))?.into();
        Ok(Self { http, retries, timeout, secrets: Secrets::default(), runtime, observer })
    }

    pub(crate) fn tell(&self, kind: fn(String) -> Event, message: &str) {
        (self.observer)(kind(self.secrets.hide(message)));
    }

    /// Waits for `work`, unless Ctrl-C comes first.
    pub(crate) fn block_on<T>(&self, work: impl Future<Output = T>) -> Result<T, Fault> {
        self.runtime.block_on(async {
            match select(pin!(interrupt::raised()), pin!(work)).await {
                Either::Left(_) => Err(Fault::interrupted()),
                Either::Right((done, _)) => Ok(done),
            }
        })
    }

    pub(crate) fn sleep(&self, time: Duration) -> Result<(), Fault> {
        self.block_on(async { tokio::time::sleep(time).await })
    }

    /// Sends a request once. Any answer is a success here.
    pub(crate) fn send(&self, request: Request) -> Result<Response, Fault> {
        let (method, url) = (request.method().clone(), request.url().clone());
        let started = Instant::now();
        let sent = self.block_on(async { self.http.execute(request).await })?;
        let outcome = sent
            .as_ref()
            .map_or("no answer", |it| it.status().canonical_reason().unwrap_or("answered"));
        let (place, time) = (public_part(&url), started.elapsed().as_millis());
        self.tell(Event::Detail, &format!("{method} {place}: {outcome} in {time} ms"));
        sent.map_err(|cause| Fault::of_connection(&url, &cause))
    }

    pub(crate) fn read_body(&self, response: Response) -> Result<Bytes, Fault> {
        let url = response.url().clone();
        self.block_on(response.bytes())?.map_err(|cause| Fault::of_connection(&url, &cause))
    }

    /// What an answer that is no success says.
    pub(crate) fn refusal(&self, response: Response) -> Fault {
        let (url, status) = (response.url().clone(), response.status());
        let headers = response.headers().clone();
        let body = self.read_body(response).unwrap_or_default();
        let mut fault = Fault::of_answer(&url, status, &headers, &body);
        fault.error.message = self.secrets.hide(&fault.error.message);
        fault
    }
}
