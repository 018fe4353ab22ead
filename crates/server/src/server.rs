//! Listening, serving and stopping.

use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use axum::Router;
use axum_server::Handle;
use axum_server::accept::NoDelayAcceptor;
use axum_server::tls_rustls::{RustlsAcceptor, RustlsConfig};
use loadbay_schema::{Error, Result};
use loadbay_warehouse::{Event, Scheduler, Warehouse};
use tokio::runtime::Runtime;
#[cfg(unix)]
use tokio::signal::unix::{SignalKind, signal};

use crate::app::App;
use crate::auth::Authority;
use crate::guard::{self, Hosts};
use crate::router;

/// How long running requests get to finish once the server is told to stop.
const GRACE: Duration = Duration::from_secs(5);
const EXPIRY_INTERVAL: Duration = Duration::from_secs(60);

pub struct Config {
    pub host: IpAddr,
    /// 0 picks a free one.
    pub port: u16,
    /// Names that a request's `Host` may have, besides loopback's and the server's address.
    pub allowed_hosts: Vec<String>,
    /// The file that lists who may call. Without one, anyone who reaches the server may.
    pub credentials: Option<PathBuf>,
    /// Listen beyond loopback even without credentials.
    pub allow_unauthenticated: bool,
    pub tls: Option<Tls>,
}

impl Default for Config {
    /// A free port on loopback.
    fn default() -> Self {
        Self {
            host: Ipv4Addr::LOCALHOST.into(),
            port: 0,
            allowed_hosts: Vec::new(),
            credentials: None,
            allow_unauthenticated: false,
            tls: None,
        }
    }
}

impl Config {
    /// Refuses what is unsafe or malformed. [`Server::bind`] does so too.
    pub fn check(&self) -> Result<()> {
        guard::check_bind(self.host, self.credentials.is_some() || self.allow_unauthenticated)?;
        self.allowed_hosts.iter().try_for_each(|name| guard::check_host_name(name))
    }
}

/// PEM files.
pub struct Tls {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

/// A server that has its port. Connections wait until it [runs](Self::run).
pub struct Server {
    runtime: Runtime,
    listener: TcpListener,
    address: SocketAddr,
    tls: Option<RustlsConfig>,
    app: App,
    router: Router,
    handle: Handle<SocketAddr>,
    scheduler: Option<Scheduler>,
}

impl Server {
    pub fn bind(warehouse: Warehouse, config: &Config) -> Result<Self> {
        config.check()?;
        let hosts = Hosts { names: config.allowed_hosts.clone(), address: config.host };
        let authority = config.credentials.as_deref().map(Authority::read).transpose()?;
        let runtime = Runtime::new().map_err(|cause| Error::io("start the server", &cause))?;
        let tls = config.tls.as_ref().map(|tls| runtime.block_on(tls.load())).transpose()?;
        let app = App::new(warehouse, authority, if tls.is_some() { "https" } else { "http" });

        let wanted = SocketAddr::new(config.host, config.port);
        let cannot_listen = |cause| Error::io(format_args!("listen on {wanted}"), &cause);
        let listener = TcpListener::bind(wanted).map_err(cannot_listen)?;
        listener.set_nonblocking(true).map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;
        let router = router::build(app.clone(), hosts);
        Ok(Self {
            runtime,
            listener,
            address,
            tls,
            app,
            router,
            handle: Handle::new(),
            scheduler: None,
        })
    }

    /// Where a client on this machine finds the server, such as `http://127.0.0.1:9050`.
    pub fn origin(&self) -> String {
        match self.address {
            address if address.ip().is_unspecified() => {
                format!("{}://localhost:{}", self.app.scheme, address.port())
            }
            address => format!("{}://{address}", self.app.scheme),
        }
    }

    /// A function that any thread may call to make [`Self::run`] return.
    pub fn stopper(&self) -> impl Fn() + Send + Sync + use<> {
        let handle = self.handle.clone();
        move || handle.graceful_shutdown(Some(GRACE))
    }

    /// Makes Ctrl-C, and on Unix a request to terminate, stop the server.
    pub fn stop_on_signal(&self) -> Result<()> {
        let _context = self.runtime.enter();
        #[cfg(unix)]
        let signals = [SignalKind::interrupt(), SignalKind::terminate()].map(signal);
        #[cfg(windows)]
        let signals = [tokio::signal::windows::ctrl_c()];
        for signal in signals {
            let mut signal = signal.map_err(|cause| Error::io("listen for signals", &cause))?;
            let stop = self.stopper();
            self.runtime.spawn(async move {
                signal.recv().await;
                stop();
            });
        }
        Ok(())
    }

    /// Runs the schedules and compacts the tables from now until the server stops.
    pub fn run_schedules(&mut self, observe: impl Fn(Event) + Send + Sync + 'static) -> Result<()> {
        self.scheduler = Some(Scheduler::start(self.app.warehouse.clone(), observe)?);
        Ok(())
    }

    /// Serves until it is stopped.
    pub fn run(self) -> Result<()> {
        let Self { runtime, listener, tls, app, router, handle, scheduler, .. } = self;
        let uploads = app.uploads.clone();
        runtime.spawn(async move {
            loop {
                tokio::time::sleep(EXPIRY_INTERVAL).await;
                let uploads = uploads.clone();
                tokio::task::spawn_blocking(move || uploads.expire(Instant::now()));
            }
        });
        let served = runtime.block_on(async {
            let server = axum_server::from_tcp(listener)?.handle(handle).http1_only();
            let service = router.into_make_service();
            match tls {
                Some(tls) => {
                    let acceptor = RustlsAcceptor::new(tls).acceptor(NoDelayAcceptor::new());
                    server.acceptor(acceptor).serve(service).await
                }
                None => server.acceptor(NoDelayAcceptor::new()).serve(service).await,
            }
        });
        scheduler.into_iter().for_each(|scheduler| scheduler.stop(GRACE));
        runtime.shutdown_timeout(GRACE);
        app.uploads.clear();
        served.map_err(|cause| Error::io("serve", &cause))
    }
}

impl Tls {
    async fn load(&self) -> Result<RustlsConfig> {
        let loaded = RustlsConfig::from_pem_file(&self.certificate, &self.key).await;
        let loaded =
            loaded.map_err(|cause| Error::io("use the certificate and its key", &cause))?;
        let mut config = rustls::ServerConfig::clone(&loaded.get_inner());
        config.alpn_protocols = vec![b"http/1.1".into()];
        Ok(RustlsConfig::from_config(config.into()))
    }
}
