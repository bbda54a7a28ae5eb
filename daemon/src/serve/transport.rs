//! MCP's lines on a socket. Two threads take turns to read it, so one can listen while the other answers a plain call.

use std::{
    io::{self, BufRead, BufReader, Cursor, Read, Write},
    sync::Arc,
    thread,
};

use hookctl_wire::{
    limits, message,
    platform::{self, Polled},
};
use interprocess::local_socket::{Stream, tokio::Stream as AsyncStream};
use parking_lot::Mutex;
use rmcp::{
    ErrorData, RoleServer,
    model::{ClientJsonRpcMessage, ClientNotification, RequestId, ServerJsonRpcMessage},
    transport::{
        Transport,
        async_rw::{JsonRpcMessageCodec, JsonRpcMessageCodecError},
    },
};
use tokio::sync::mpsc;
use tokio_util::{bytes::BytesMut, codec::Decoder};

use super::shortcut::{Admitted, Shortcut};

/// The shim refuses a request of half this size.
const LINE_BYTES: usize = limits::MCP_LINE_BYTES * 2;

/// Dropping it ends the session.
pub struct Messages {
    stream: Arc<Stream>,
    /// A client that doesn't read holds up one thread at most.
    output: Arc<tokio::sync::Mutex<Arc<Stream>>>,
    lines: mpsc::Receiver<Vec<u8>>,
    shortcut: Arc<Shortcut>,
}

struct Input {
    reader: Box<dyn BufRead + Send>,
    to_rmcp: mpsc::Sender<Vec<u8>>,
}

impl Messages {
    pub fn start(greeted: tokio::io::BufReader<AsyncStream>, shortcut: Arc<Shortcut>) -> io::Result<Self> {
        let (unread, AsyncStream::UdSocket(socket)) = (greeted.buffer().to_vec(), greeted.into_inner());
        let (stream, (to_rmcp, lines)) = (Arc::new(platform::blocking(socket.try_into()?)?), mpsc::channel(1));
        let reader = Box::new(Cursor::new(unread).chain(BufReader::new(Polled(Arc::clone(&stream)))));
        let input = Arc::new(Mutex::new(Some(Input { reader, to_rmcp })));
        let messages = Self { output: Arc::new(Arc::clone(&stream).into()), stream, lines, shortcut };
        for input in [Arc::clone(&input), input] {
            let (output, shortcut) = (Arc::clone(&messages.output), Arc::clone(&messages.shortcut));
            thread::Builder::new().name("mcp".into()).spawn(move || {
                while let Some(call) = next_plain_call(&input, &shortcut) {
                    // If the client has left, the thread that is reading finds that out.
                    shortcut.answer(call, |reply| drop(write(&output.blocking_lock(), &reply)));
                }
            })?;
        }
        Ok(messages)
    }
}

/// Waits for its turn, and passes all other lines on. At their end it leaves no input for the other thread.
fn next_plain_call(input: &Mutex<Option<Input>>, shortcut: &Shortcut) -> Option<Admitted> {
    let mut turn = input.lock();
    let mut input = turn.take()?;
    loop {
        let mut line = Vec::new();
        (&mut input.reader).take(LINE_BYTES as u64).read_until(b'\n', &mut line).ok()?;
        let line = Some(line).filter(|line| line.ends_with(b"\n"))?;
        if let Some(call) = shortcut.admit(&line) {
            *turn = Some(input);
            return Some(call);
        }
        input.to_rmcp.blocking_send(line).ok()?;
    }
}

fn write(mut stream: &Stream, message: &ServerJsonRpcMessage) -> io::Result<()> {
    stream.write_all(&message::encode(message)?)
}

fn cancelled_by(message: &ClientJsonRpcMessage) -> Option<&RequestId> {
    let ClientJsonRpcMessage::Notification(message) = message else { return None };
    let ClientNotification::CancelledNotification(cancelled) = &message.notification else { return None };
    cancelled.params.request_id.as_ref()
}

impl Transport<RoleServer> for Messages {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let turn = Arc::clone(&self.output).lock_owned();
        async move {
            let stream = turn.await;
            tokio::task::spawn_blocking(move || write(&stream, &message)).await?
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            match JsonRpcMessageCodec::new().decode(&mut BytesMut::from(&self.lines.recv().await?[..])) {
                Ok(Some(message)) => {
                    self.shortcut.cancel(|id| cancelled_by(&message) == Some(id));
                    return Some(message);
                }
                Err(JsonRpcMessageCodecError::Serde(error)) if error.is_data() => {
                    let refusal = ErrorData::invalid_request("Invalid request", None);
                    tokio::spawn(self.send(ServerJsonRpcMessage::error(refusal, None)));
                }
                // What isn't JSON has no id to answer to.
                Ok(None) | Err(_) => {}
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.shortcut.finish().await;
        Ok(())
    }
}

impl Drop for Messages {
    fn drop(&mut self) {
        self.shortcut.cancel(|_| true);
        let _ = platform::hang_up(&self.stream);
    }
}
