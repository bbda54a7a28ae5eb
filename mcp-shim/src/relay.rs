//! The relay's loop. One thread owns all state; two more only turn lines into events.

use std::{
    io::{self, BufRead, BufReader, Write},
    sync::{
        Arc,
        mpsc::{self, RecvTimeoutError, SyncSender},
    },
    thread,
    time::Duration,
};

use hookctl_wire::{
    Error, Home, Result,
    client::{Absence, Connection, PATIENCE},
    message::Session,
};
use interprocess::local_socket::{Stream, traits::Stream as _};
use serde_json::Value;

use crate::envelope::{Envelope, Incoming};

/// The id under which `initialize` is replayed, so that its second answer can be kept from the client.
const REPLAY_ID: &str = "hookctl-replay";
/// A request that has seen this many daemons die may be what kills them.
const ATTEMPTS: u32 = 3;
/// How long answers that are still owed may take once stdin has closed.
const LAST_ANSWERS: Duration = Duration::from_secs(2);

enum Event {
    FromClient(Incoming),
    ClientLeft,
    FromDaemon(Vec<u8>),
    DaemonLeft(Arc<Stream>),
}

struct Pending {
    envelope: Envelope,
    line: Vec<u8>,
    attempts: u32,
}

struct Relay {
    home: Home,
    session: Session,
    events: SyncSender<Event>,
    daemon: Option<Arc<Stream>>,
    /// Requests without an answer yet. Every tool can be repeated safely, so a new daemon gets them again.
    pending: Vec<Pending>,
    /// The older protocol's opening, once it has been answered.
    initialize: Option<Value>,
}

pub fn run(home: Home, session: Session) -> Result<()> {
    let (events, inbox) = mpsc::sync_channel(16);
    let from_client = events.clone();
    thread::spawn(move || {
        let mut stdin = io::stdin().lock();
        while let Some(incoming) = Envelope::read(&mut stdin) {
            let _ = from_client.send(Event::FromClient(incoming));
        }
        let _ = from_client.send(Event::ClientLeft);
    });
    let mut relay = Relay { home, session, events, daemon: None, pending: Vec::new(), initialize: None };
    let mut closing = false;
    while !(closing && relay.pending.is_empty()) {
        let event = match (relay.pending.is_empty(), closing) {
            (true, _) => inbox.recv().map_err(RecvTimeoutError::from),
            (false, true) => inbox.recv_timeout(LAST_ANSWERS),
            (false, false) => inbox.recv_timeout(PATIENCE),
        };
        let written = match event {
            Ok(Event::FromClient(incoming)) => relay.forward(incoming),
            Ok(Event::FromDaemon(line)) => relay.answer(&line),
            Ok(Event::DaemonLeft(stream)) => relay.recover(&stream),
            Ok(Event::ClientLeft) => {
                closing = true;
                Ok(())
            }
            Err(_) if closing => break,
            Err(_) => relay.check_pulse(),
        };
        if written.is_err() {
            break;
        }
    }
    Ok(())
}

fn tell_client(line: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(line)?;
    stdout.flush()
}

impl Relay {
    fn forward(&mut self, incoming: Incoming) -> io::Result<()> {
        let (envelope, line) = match incoming {
            Incoming::Message(envelope, line) => (envelope, line),
            Incoming::Refused(envelope, error) => return tell_client(&envelope.refusal(&error)),
        };
        if envelope.is("notifications/cancelled") {
            let cancelled = envelope.params.as_ref().and_then(|params| params.request_id.as_ref());
            self.pending.retain(|request| request.envelope.id.as_ref() != cancelled);
        }
        let connected = self.daemon.clone();
        let sent = connected.as_deref().map(|mut daemon| daemon.write_all(&line));
        if envelope.is_request() {
            self.pending.push(Pending { envelope, line, attempts: u32::from(connected.is_some()) });
        }
        if matches!(sent, Some(Ok(()))) { Ok(()) } else { self.reconnect() }
    }

    fn answer(&mut self, line: &[u8]) -> io::Result<()> {
        let envelope = Envelope::of(line);
        if envelope.method.is_none() && envelope.id.is_some() {
            // The replayed opening's answer, or one to a request that was cancelled or already answered, ends here.
            let Some(at) = self.pending.iter().position(|request| request.envelope.id == envelope.id) else {
                return Ok(());
            };
            let request = self.pending.remove(at);
            if request.envelope.is("initialize") {
                self.initialize = serde_json::from_slice(&request.line).ok();
            }
        }
        tell_client(line)
    }

    fn recover(&mut self, closed: &Arc<Stream>) -> io::Result<()> {
        if self.daemon.as_ref().is_some_and(|current| Arc::ptr_eq(current, closed)) { self.reconnect() } else { Ok(()) }
    }

    /// Tells slow work from a frozen daemon.
    fn check_pulse(&mut self) -> io::Result<()> {
        match Connection::existing(&self.home, None, PATIENCE) {
            Err(Absence::Silent) => self.give_up(&Absence::Silent.into()),
            _ => Ok(()),
        }
    }

    /// With nothing to ask, this starts no daemon: one that was stopped on purpose stays stopped.
    fn reconnect(&mut self) -> io::Result<()> {
        self.daemon = None;
        for request in self.pending.extract_if(.., |request| request.attempts >= ATTEMPTS) {
            tell_client(&request.envelope.refusal(&Absence::NotRunning.into()))?;
        }
        if self.pending.is_empty() {
            return Ok(());
        }
        match self.connect() {
            Ok(()) => Ok(()),
            Err(error) => self.give_up(&error),
        }
    }

    fn connect(&mut self) -> Result<()> {
        let stream = Arc::new(Connection::open(&self.home, Some(&self.session))?.stream.into_inner());
        stream.set_recv_timeout(None)?;
        let (source, events) = (Arc::clone(&stream), self.events.clone());
        thread::spawn(move || {
            let mut reader = BufReader::new(&*source);
            let mut line = Vec::new();
            while reader.read_until(b'\n', &mut line).is_ok() && line.ends_with(b"\n") {
                let _ = events.send(Event::FromDaemon(std::mem::take(&mut line)));
            }
            let _ = events.send(Event::DaemonLeft(source));
        });
        let mut lines = Vec::new();
        if let Some(initialize) = &mut self.initialize {
            initialize["id"] = REPLAY_ID.into();
            let initialized = serde_json::json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
            writeln!(lines, "{initialize}\n{initialized}")?;
        }
        for request in &mut self.pending {
            request.attempts += 1;
            lines.extend_from_slice(&request.line);
        }
        // If this daemon has died too, the reading thread reports it.
        let _ = (&*stream).write_all(&lines);
        self.daemon = Some(stream);
        Ok(())
    }

    fn give_up(&mut self, error: &Error) -> io::Result<()> {
        self.pending.drain(..).try_for_each(|request| tell_client(&request.envelope.refusal(error)))
    }
}
