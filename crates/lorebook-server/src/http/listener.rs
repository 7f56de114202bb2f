//! Accepting connections, until it is time to stop.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use serde_json::json;
use tokio::net::{TcpListener, TcpStream};

use super::{Shared, exchange};

/// The longest wait for a request's headers. It also closes a connection that has been idle so long.
const HEADER_TIME: Duration = Duration::from_secs(75);
const HEADER_BYTES: usize = 64 << 10;

pub async fn serve(listener: std::net::TcpListener, shared: &Arc<Shared>, announce: impl FnOnce()) -> io::Result<()> {
    let listener = TcpListener::from_std(listener)?;
    let (mut signals, connections) = (Signals::listen()?, GracefulShutdown::new());
    announce();
    shared.log.event("started", json!({ "address": listener.local_addr()?, "version": env!("CARGO_PKG_VERSION") }));
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => converse(stream, shared.clone(), &connections),
                // Most likely out of file descriptors, which closing connections will give back.
                Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
            },
            () = signals.next() => break,
        }
    }
    drop(listener);
    shared.log.event("stopping", json!({ "connections": connections.count() }));
    let finish = async {
        connections.shutdown().await;
        // Work can outlive its request.
        while shared.load.permits_taken() > 0 {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::select! {
        _ = tokio::time::timeout(shared.time_limit, finish) => {}
        () = signals.next() => {}
    }
    Ok(())
}

fn converse(stream: TcpStream, shared: Arc<Shared>, connections: &GracefulShutdown) {
    let Ok(local) = stream.set_nodelay(true).and_then(|()| stream.local_addr()) else { return };
    let service = service_fn(move |request| {
        let shared = shared.clone();
        async move { Ok::<_, Infallible>(exchange::answer(shared, local, request).await) }
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEADER_TIME)
        .max_buf_size(HEADER_BYTES)
        .serve_connection(TokioIo::new(stream), service);
    tokio::spawn(connections.watch(connection));
}

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    fn listen() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn listen() -> io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}
