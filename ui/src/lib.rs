//! The server behind `hookctl ui`. It hands out the page's files and forwards some of the daemon's operations, and knows
//! neither the store nor any rule. The page's source is in `web/`, which builds it into `dist/`.

mod access;
mod assets;
mod forward;
mod routes;

use std::{convert::Infallible, net::Ipv4Addr, path::PathBuf, sync::Arc, time::Duration};

use hookctl_wire::{Error, Home, Result};
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;

use self::{access::Door, forward::Daemon, routes::Site};

/// How long to wait after a failed `accept`, which mostly means that the process is out of descriptors.
const BACK_OFF: Duration = Duration::from_millis(100);

pub struct Addresses {
    /// Works for as long as the server runs.
    pub lasting: String,
    /// Works once. It is for a browser's command line, which other users of the machine can read.
    pub single_use: String,
}

/// Serves until the process is interrupted. `folder` is where the page begins, and port 0 is any free one.
pub fn serve(home: Home, folder: PathBuf, port: u16, on_listening: impl FnOnce(Addresses) -> Result<()>) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(async {
        tokio::select! {
            // The handler is in place before anyone has the address.
            biased;
            interrupted = tokio::signal::ctrl_c() => Ok(interrupted?),
            failed = listen(Daemon { home, folder }, port, on_listening) => failed,
        }
    });
    runtime.shutdown_background();
    outcome
}

async fn listen(daemon: Daemon, port: u16, on_listening: impl FnOnce(Addresses) -> Result<()>) -> Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(|error| {
        let place = if port == 0 { "127.0.0.1".into() } else { format!("127.0.0.1:{port}") };
        Error::failed(format!("can't listen on {place}: {error}"))
            .hint("Name a free port with --port, or leave it out. In a sandbox, allow loopback sockets.")
    })?;
    let site = Arc::new(Site { door: Door::new(listener.local_addr()?.port())?, daemon });
    on_listening(site.door.addresses())?;
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(BACK_OFF).await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        let site = Arc::clone(&site);
        let service = service_fn(move |request| {
            let site = Arc::clone(&site);
            async move { Ok::<_, Infallible>(site.respond(request).await) }
        });
        tokio::spawn(http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service));
    }
}
