//! The little of JSON-RPC that a relay must understand.

use std::io::{BufRead, Read};

use hookctl_wire::{Error, Result, limits, message};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Debug, Default, Deserialize)]
pub struct Envelope {
    pub id: Option<Value>,
    pub method: Option<String>,
    #[serde(default)]
    pub params: Option<Params>,
}

#[derive(Debug, Default, Deserialize)]
pub struct Params {
    /// The request that a `notifications/cancelled` is about.
    #[serde(rename = "requestId")]
    pub request_id: Option<Value>,
}

pub enum Incoming {
    Message(Envelope, Vec<u8>),
    Refused(Envelope, Error),
}

impl Envelope {
    /// A line that isn't a message has an empty envelope; the daemon decides what to say to it.
    pub fn of(line: &[u8]) -> Self {
        serde_json::from_slice(line).unwrap_or_default()
    }

    /// The next line, or `None` at the end. An oversized one is skimmed for its id, and never held whole.
    pub fn read(input: &mut impl BufRead) -> Option<Incoming> {
        let mut line = Vec::new();
        if input.take(limits::MCP_LINE_BYTES as u64).read_until(b'\n', &mut line).ok()? == 0 {
            return None;
        }
        if !line.ends_with(b"\n") {
            if line.len() == limits::MCP_LINE_BYTES {
                let mut whole = serde_json::Deserializer::from_reader(line.as_slice().chain(&mut *input));
                let envelope = Self::deserialize(&mut whole).unwrap_or_default();
                input.skip_until(b'\n').ok()?;
                let error = Error::invalid("the request is over the limit of 1 MB")
                    .hint("A message may hold 64 KB and a query 4 KB; send less.");
                return Some(Incoming::Refused(envelope, error));
            }
            line.push(b'\n');
        }
        let envelope = Self::of(&line);
        Some(match envelope.is_request().then(|| checked(&line)).transpose() {
            Ok(checked) => Incoming::Message(envelope, checked.unwrap_or(line)),
            Err(error) => Incoming::Refused(envelope, error),
        })
    }

    pub fn is(&self, method: &str) -> bool {
        self.method.as_deref() == Some(method)
    }

    pub fn is_request(&self) -> bool {
        self.id.is_some() && self.method.is_some()
    }

    /// The reply that tells the client of `error`. A tool's failure is a result, so that the model gets to read it.
    pub fn refusal(&self, error: &Error) -> Vec<u8> {
        let text = format!("hookctl: {error}");
        let reply = if self.is("tools/call") {
            let result =
                json!({"resultType": "complete", "isError": true, "content": [{"type": "text", "text": text}]});
            json!({"jsonrpc": "2.0", "id": self.id, "result": result})
        } else {
            json!({"jsonrpc": "2.0", "id": self.id, "error": {"code": -32603, "message": text}})
        };
        format!("{reply}\n").into_bytes()
    }
}

/// The daemon would leave a request that it can't read unanswered, and its client waiting for ever.
fn checked(line: &[u8]) -> Result<Vec<u8>> {
    let mut request: Value = serde_json::from_slice(line).map_err(|error| {
        Error::invalid(format!("the request can't be read: {error}")).hint("Look for half an emoji or a huge number.")
    })?;
    if request["jsonrpc"] != "2.0" || !(request["id"].is_string() || request["id"].is_i64()) {
        return Err(Error::invalid("the request is not JSON-RPC 2.0 with a string or a whole number for its id"));
    }
    // Some clients write "no arguments" as null.
    if let Some(params) = request.get_mut("params").and_then(Value::as_object_mut) {
        params.retain(|_, value| !value.is_null());
    }
    Ok(message::encode(&request)?)
}
