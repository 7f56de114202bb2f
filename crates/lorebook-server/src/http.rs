//! `lorebook serve`: the API, MCP and the web page on one socket, with the jobs beside them.
//!
//! A request passes [`origin`], gets a place from [`load`], shows its token in [`exchange`], and is then answered by
//! the module that [`routes`] names.

mod exchange;
mod jobs;
mod listener;
mod load;
mod log;
mod metrics;
mod once;
mod openapi;
mod origin;
mod page;
mod rate;
mod reply;
mod routes;
mod tools;

use std::net::{SocketAddr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use lorebook_api::{Api, Code, CreateLogin, Error, Result, Surface};
use lorebook_engine::{Clock, Engine, Local};
use lorebook_workspace::Workspace;

pub use lorebook_web::Checkouts;
pub use openapi::document as openapi;
pub use origin::PublicUrl;

/// A server that is listening, and answers once it [runs](Self::run).
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    shared: Arc<Shared>,
}

/// What every request uses. None of it is state that another replica would need.
struct Shared {
    engine: Engine,
    operator: Local,
    clock: Clock,
    public_urls: Vec<PublicUrl>,
    /// The working folder, on a server that is only for the person at this machine.
    workspace: Option<Workspace>,
    checkouts: Arc<dyn Checkouts>,
    time_limit: Duration,
    load: load::Load,
    rates: rate::Rates,
    metrics: metrics::Metrics,
    log: log::Log,
}

impl Server {
    /// `public_urls` are the addresses by which others reach it, beside this machine's own.
    pub fn bind(
        engine: Engine,
        clock: Clock,
        address: SocketAddr,
        public_urls: Vec<PublicUrl>,
        checkouts: Arc<dyn Checkouts>,
    ) -> Result<Self> {
        let bind = || {
            let listener = TcpListener::bind(address)?;
            listener.set_nonblocking(true)?;
            Ok((listener.local_addr()?, listener))
        };
        let (address, listener) = bind().map_err(|cause: std::io::Error| {
            let hint = "Stop the program that has the port, or choose another with --port.";
            Error::new(Code::InvalidSetting, format!("Cannot listen on {address}: {cause}."), hint)
        })?;
        let settings = engine.settings().server.clone();
        let shared = Arc::new(Shared {
            operator: engine.local().through(Surface::Http).with_clock(clock),
            engine,
            clock,
            workspace: is_personal(address, &public_urls).then(|| Workspace::at(Path::new(".")).ok()).flatten(),
            public_urls,
            checkouts,
            time_limit: Duration::from_secs(settings.request_seconds.min(86_400) as u64),
            load: load::Load::new(settings.requests, settings.workers),
            rates: rate::Rates::default(),
            metrics: metrics::Metrics::default(),
            log: log::Log::start(),
        });
        Ok(Self { listener, address, shared })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// A link that logs the operator in. A server for others makes none, since its output goes to a log.
    pub fn login_url(&self) -> Result<Option<String>> {
        if !is_personal(self.address, &self.shared.public_urls) {
            return Ok(None);
        }
        Ok(Some(self.url() + &self.shared.operator.create_login(CreateLogin::default())?.path))
    }

    /// Serves until SIGINT or SIGTERM, then finishes the requests in hand. `announce` is called once those are heard.
    pub fn run(self, announce: impl FnOnce()) -> Result<()> {
        let failed = |cause: std::io::Error| {
            Error::new(Code::InternalError, format!("The server cannot run: {cause}."), "Check the system's limits.")
        };
        // One thread only parses headers and copies bytes. The work is done on blocking ones.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
        jobs::start(self.shared.clone()).map_err(failed)?;
        let served = runtime.block_on(listener::serve(self.listener, &self.shared, announce));
        // What is still running is cut short as by a crash, which every operation survives.
        runtime.shutdown_background();
        self.shared.log.flush();
        served.map_err(failed)
    }
}

fn is_personal(address: SocketAddr, public_urls: &[PublicUrl]) -> bool {
    address.ip().is_loopback() && public_urls.is_empty()
}
