//! The relay. The thread that reads a line also passes it on, since waking another costs more than most answers do.
//! The main thread only keeps time.

use std::{
    io::{self, BufRead, BufReader, Write},
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak},
    thread,
    time::{Duration, Instant},
};

use hookctl_wire::{
    Error, Home, Result,
    client::{Absence, Connection, PATIENCE},
    message::Session,
    platform::{self, Polled},
};
use interprocess::local_socket::{Stream, traits::Stream as _};
use serde_json::Value;

use crate::{
    batch::Batches,
    bearing::Bearing,
    envelope::{Envelope, Incoming, Message},
};

/// The id under which `initialize` is replayed, so that its second answer can be kept from the client.
const REPLAY_ID: &str = "hookctl-replay";
/// A request that has seen this many daemons die may be what kills them.
const ATTEMPTS: u32 = 3;
/// How long answers that are still owed may take once stdin has closed.
const LAST_ANSWERS: Duration = Duration::from_secs(2);

struct Shared {
    relay: Mutex<Relay>,
    /// Wakes the main thread once the client has begun to leave.
    ending: Condvar,
}

#[derive(Clone, Copy, PartialEq)]
enum Client {
    Present,
    /// It has closed our stdin, and may still want answers.
    Leaving,
    Gone,
}

struct Pending {
    envelope: Envelope,
    line: Vec<u8>,
    attempts: u32,
}

struct Relay {
    home: Home,
    bearing: Bearing,
    shared: Weak<Shared>,
    client: Client,
    last_event: Instant,
    daemon: Option<Arc<Stream>>,
    /// Requests without an answer yet. Every tool can be repeated safely, so a new daemon gets them again.
    pending: Vec<Pending>,
    batches: Batches,
    /// The older protocol's opening, once it has been answered.
    initialize: Option<Value>,
}

pub fn run(home: Home, session: Session) -> Result<()> {
    let shared = Arc::new_cyclic(|shared| Shared {
        relay: Mutex::new(Relay {
            home,
            bearing: Bearing::new(session),
            shared: shared.clone(),
            client: Client::Present,
            last_event: Instant::now(),
            daemon: None,
            pending: Vec::new(),
            batches: Batches::default(),
            initialize: None,
        }),
        ending: Condvar::new(),
    });
    let for_client = Arc::clone(&shared);
    thread::spawn(move || {
        let mut stdin = io::stdin().lock();
        while let Some(incoming) = Envelope::read(&mut stdin) {
            for_client.handle(|relay| relay.forward(incoming));
        }
        for_client.handle(Relay::begin_to_leave);
    });
    shared.keep_time();
    Ok(())
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Relay> {
        self.relay.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn handle(&self, event: impl FnOnce(&mut Relay) -> io::Result<()>) {
        let mut relay = self.lock();
        relay.handle(event);
        if relay.client != Client::Present {
            self.ending.notify_one();
        }
    }

    /// Returns when there is nobody left to answer.
    fn keep_time(&self) {
        let mut relay = self.lock();
        loop {
            let silence = if relay.pending.is_empty() { Duration::ZERO } else { relay.last_event.elapsed() };
            let wait = match relay.client {
                Client::Present if silence >= PATIENCE => {
                    relay.handle(Relay::check_pulse);
                    continue;
                }
                Client::Present => PATIENCE - silence,
                Client::Leaving if !relay.pending.is_empty() && silence < LAST_ANSWERS => LAST_ANSWERS - silence,
                Client::Leaving | Client::Gone => return,
            };
            relay = self.ending.wait_timeout(relay, wait).unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}

fn tell_client(line: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(line)?;
    stdout.flush()
}

impl Relay {
    /// An event fails only if the client can't be written to.
    fn handle(&mut self, event: impl FnOnce(&mut Self) -> io::Result<()>) {
        if self.client != Client::Gone && event(self).is_err() {
            self.client = Client::Gone;
        }
        self.last_event = Instant::now();
    }

    fn begin_to_leave(&mut self) -> io::Result<()> {
        self.client = Client::Leaving;
        Ok(())
    }

    fn forward(&mut self, incoming: Incoming) -> io::Result<()> {
        // A daemon learns the folder when we connect. One that has died meanwhile needs no hanging up on.
        if self.bearing.refresh()
            && let Some(daemon) = self.daemon.take()
        {
            let _ = platform::hang_up(&daemon);
        }
        let messages = match incoming {
            Incoming::One(Message::Sound(envelope, line)) => return self.send(envelope, line),
            Incoming::One(Message::Refused(reply)) => return tell_client(&reply),
            Incoming::Batch(messages) => messages,
        };
        let (mut sound, mut refusals) = (Vec::new(), Vec::new());
        for message in messages {
            match message {
                Message::Sound(envelope, line) => sound.push((envelope, line)),
                Message::Refused(reply) => refusals.push(reply),
            }
        }
        let requests = sound.iter().map(|(envelope, _)| envelope).filter(|envelope| envelope.is_request());
        let awaited = requests.filter_map(|request| request.id.clone()).collect();
        self.batches.open(awaited, refusals).map_or(Ok(()), |line| tell_client(&line))?;
        sound.into_iter().try_for_each(|(envelope, line)| self.send(envelope, line))
    }

    /// Ends a request, with no reply if it was cancelled.
    fn settle(&mut self, id: Option<&Value>, reply: Option<Vec<u8>>) -> io::Result<()> {
        self.batches.settle(id, reply).map_or(Ok(()), |line| tell_client(&line))
    }

    fn refuse(&mut self, requests: Vec<Pending>, error: &Error) -> io::Result<()> {
        requests.iter().try_for_each(|it| self.settle(it.envelope.id.as_ref(), Some(it.envelope.refusal(error))))
    }

    fn send(&mut self, envelope: Envelope, line: Vec<u8>) -> io::Result<()> {
        if envelope.is("notifications/cancelled") {
            let cancelled = envelope.params.as_ref().and_then(|params| params.request_id.as_ref());
            self.pending.retain(|request| request.envelope.id.as_ref() != cancelled);
            self.settle(cancelled, None)?;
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
            return self.settle(envelope.id.as_ref(), Some(line.to_vec()));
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
        let hopeless = self.pending.extract_if(.., |request| request.attempts >= ATTEMPTS).collect();
        self.refuse(hopeless, &Absence::NotRunning.into())?;
        if self.pending.is_empty() {
            return Ok(());
        }
        match self.connect() {
            Ok(()) => Ok(()),
            Err(error) => self.give_up(&error),
        }
    }

    fn connect(&mut self) -> Result<()> {
        let stream = Arc::new(Connection::open(&self.home, Some(&self.bearing.session))?.stream.into_inner());
        stream.set_recv_timeout(None)?;
        let (source, shared) = (Arc::clone(&stream), self.shared.clone());
        thread::spawn(move || {
            let Some(shared) = shared.upgrade() else { return };
            let mut reader = BufReader::with_capacity(64 * 1024, Polled(Arc::clone(&source)));
            let mut line = Vec::new();
            while reader.read_until(b'\n', &mut line).is_ok() && line.ends_with(b"\n") {
                shared.handle(|relay| relay.answer(&line));
                line.clear();
            }
            shared.handle(|relay| relay.recover(&source));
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
        let all = std::mem::take(&mut self.pending);
        self.refuse(all, error)
    }
}
