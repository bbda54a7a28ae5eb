//! The daemon's life: one thread that listens, blocking threads for the work, one for chores and one that works ahead.

mod call;
pub mod connection;
mod instance;
mod log;
mod mcp;
mod scope;
mod shortcut;
mod tools;
mod transport;
mod work;

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use hookctl_wire::{Error, Home, Result, VERSION, platform};
use interprocess::local_socket::{ListenerOptions, traits::tokio::Listener as _};
use tokio::{
    signal::unix::{SignalKind, signal},
    sync::Notify,
};

use self::instance::Instance;
use crate::ops::{
    Daemon, ahead,
    chores::{self, TICK},
};

/// Chores are done this often even if requests never pause.
const OVERDUE_TICKS: u64 = 120;
/// How long requests that are under way get to finish when the daemon stops.
const GRACE: Duration = Duration::from_secs(2);
/// How long those that are then cancelled get to end their git.
const WIND_UP: Duration = Duration::from_millis(500);

/// Serves until told to stop. `on_ready` is called once clients can connect.
pub fn run(home: Home, on_ready: impl FnOnce()) -> Result<()> {
    platform::keep_files_private();
    platform::keep_heap_small();
    platform::allow_more_files();
    home.create()?;
    let Some(instance) = Instance::claim(&home)? else { return Ok(()) };
    log::start(&home);
    let daemon = Arc::new(Daemon::new(home));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(64).build()?;
    let outcome = runtime.block_on(accept(&daemon, &instance, on_ready));
    let deadline = Instant::now() + GRACE;
    // This drops the tasks, and so cancels their work, only after it has waited.
    runtime.shutdown_timeout(GRACE);
    work::wait_for_all(deadline.max(Instant::now() + WIND_UP));
    daemon.repos.close_all();
    instance.retire();
    match &outcome {
        Ok(why) => tracing::info!("stopped: {why}"),
        Err(error) => tracing::error!("stopped: {}", error.message),
    }
    outcome.map(drop)
}

/// Gives the reason for stopping.
async fn accept(daemon: &Arc<Daemon>, instance: &Instance, on_ready: impl FnOnce()) -> Result<&'static str> {
    let socket = daemon.home.socket();
    let listener = platform::with_socket_name(&socket, |name| {
        ListenerOptions::new().name(name).reclaim_name(false).create_tokio()
    });
    let listener = listener.map_err(|error| Error::file("listen on", &socket, error))?;
    let identity = platform::identity(&socket);
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let (stop, mut tick, mut heartbeat) =
        (Arc::new(Notify::new()), tokio::time::interval(TICK), tokio::time::interval(instance::HEARTBEAT));
    let tended = Arc::clone(daemon);
    thread::Builder::new().name("chores".into()).spawn(move || {
        for ticks in 1u64.. {
            let _ = catch_unwind(AssertUnwindSafe(|| chores::run(&tended, ticks.is_multiple_of(OVERDUE_TICKS))));
            thread::sleep(TICK);
        }
    })?;
    let eager = Arc::clone(daemon);
    thread::Builder::new().name("ahead".into()).spawn(move || {
        loop {
            let _ = catch_unwind(AssertUnwindSafe(|| ahead::turn(&eager)));
        }
    })?;
    tracing::info!(pid = std::process::id(), "hookctld {VERSION} is listening");
    on_ready();
    let reason = loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok(stream) => drop(tokio::spawn(connection::serve(stream, Arc::clone(daemon), Arc::clone(&stop)))),
                // Out of descriptors, most likely; some client will leave.
                Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
            },
            _ = tick.tick() => if platform::identity(&socket) != identity {
                return Ok("its socket is gone");
            },
            _ = heartbeat.tick() => instance.touch(),
            () = stop.notified() => break "asked to",
            _ = terminate.recv() => break "SIGTERM",
            _ = interrupt.recv() => break "SIGINT",
        }
    };
    if platform::identity(&socket) == identity {
        let _ = std::fs::remove_file(&socket);
    }
    Ok(reason)
}
