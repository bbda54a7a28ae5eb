//! Reaching the daemon, and calling it.

use std::{
    io::{self, BufReader},
    time::Duration,
};

use interprocess::{
    ConnectWaitMode,
    local_socket::{ConnectOptions, Stream, traits::Stream as _},
};

use crate::{
    Error, Home, Kind, Result, VERSION, lifecycle,
    message::{self, Call, Hello, Output, Progress, Reply, Session, Welcome},
    platform,
};

/// How long a healthy daemon may stay silent, even on a loaded machine.
pub const PATIENCE: Duration = Duration::from_secs(4);

pub struct Connection {
    pub stream: BufReader<Stream>,
    pub daemon: Welcome,
}

/// Why there is no connection.
#[derive(Debug)]
pub enum Absence {
    NotRunning,
    /// A sandbox forbids the socket. The daemon may be perfectly well.
    Denied(io::Error),
    Silent,
}

impl From<io::Error> for Absence {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::{PermissionDenied, TimedOut, WouldBlock};
        match error.kind() {
            PermissionDenied => Self::Denied(error),
            TimedOut | WouldBlock => Self::Silent,
            _ => Self::NotRunning,
        }
    }
}

impl From<Absence> for Error {
    fn from(absence: Absence) -> Self {
        let unreachable = |message: String| Error::new(Kind::Unreachable, message);
        match absence {
            Absence::NotRunning => unreachable("the daemon stopped before it answered".into())
                .hint("Try again; `hookctl daemon logs` may say why."),
            Absence::Denied(error) => unreachable(format!("this process may not connect to the daemon: {error}"))
                .hint("If it runs in a sandbox, allow Unix sockets there or use the MCP tools instead."),
            Absence::Silent => unreachable("the daemon is not answering".into()).hint("Run `hookctl daemon restart`."),
        }
    }
}

fn connect(home: &Home, patience: Duration) -> io::Result<Stream> {
    let stream = platform::with_socket_name(&home.socket(), |name| {
        ConnectOptions::new().name(name).wait_mode(ConnectWaitMode::Timeout(patience)).connect_sync()
    })?;
    stream.set_recv_timeout(Some(patience))?;
    stream.set_send_timeout(Some(patience))?;
    Ok(stream)
}

/// Leaves a call for a running daemon, and waits neither for its greeting nor for its answer.
pub fn post(home: &Home, call: &Call, patience: Duration) -> io::Result<()> {
    let lines = [message::encode(&Hello { version: VERSION.into(), mcp: None })?, message::encode(call)?];
    io::Write::write_all(&mut connect(home, patience)?, &lines.concat())
}

impl Connection {
    /// Connects to a running daemon of any version.
    pub fn existing(home: &Home, mcp: Option<&Session>, patience: Duration) -> Result<Self, Absence> {
        let stream = connect(home, patience)?;
        message::send(&stream, &Hello { version: VERSION.into(), mcp: mcp.cloned() })?;
        let mut stream = BufReader::new(stream);
        let daemon = message::receive(&mut stream)?;
        Ok(Self { stream, daemon })
    }

    /// Connects, after starting the daemon or replacing an older one.
    pub fn open(home: &Home, mcp: Option<&Session>) -> Result<Self> {
        let current = || match Self::existing(home, mcp, PATIENCE) {
            Ok(connection) => Ok(Some(connection).filter(|connection| !connection.is_outdated())),
            Err(Absence::NotRunning) => Ok(None),
            Err(absence) => Err(Error::from(absence)),
        };
        if let Some(connection) = current()? {
            return Ok(connection);
        }
        let _turn = lifecycle::wait_for_turn(home)?;
        // Whoever had the turn before us has probably started it; and it can die between starting and answering.
        for _ in 0..3 {
            if let Some(connection) = current()? {
                return Ok(connection);
            }
            if Self::existing(home, None, PATIENCE).is_ok_and(|connection| connection.is_outdated()) {
                lifecycle::stop(home)?;
            }
            lifecycle::spawn(home)?;
        }
        current()?.ok_or_else(|| {
            Error::new(Kind::Unreachable, format!("no daemon of version {VERSION} stays running"))
                .hint("Reinstall hookctl so that its three programs match, and see `hookctl daemon logs`.")
        })
    }

    pub fn is_outdated(&self) -> bool {
        match (semver::Version::parse(&self.daemon.version), semver::Version::parse(VERSION)) {
            (Ok(daemon), Ok(ours)) => daemon < ours,
            _ => false,
        }
    }

    pub fn call(self, call: &Call, mut on_progress: impl FnMut(Progress)) -> Result<Output> {
        self.call_while(call, |progress| {
            progress.into_iter().for_each(&mut on_progress);
            Ok(())
        })
    }

    /// `go_on` hears each sign of life, and cancels the request with an error.
    pub fn call_while(mut self, call: &Call, mut go_on: impl FnMut(Option<Progress>) -> Result<()>) -> Result<Output> {
        let line = message::encode(call).map_err(|error| {
            Error::invalid(format!("the request can't be sent: {error}"))
                .hint("Use a folder whose name is valid UTF-8.")
        })?;
        io::Write::write_all(self.stream.get_mut(), &line).map_err(Absence::from)?;
        loop {
            match message::receive(&mut self.stream).map_err(Absence::from)? {
                Reply::Working(progress) => go_on(progress)?,
                Reply::Done(output) => return Ok(output),
                Reply::Failed(error) => return Err(error),
            }
        }
    }
}
