//! MCP's lines on a socket.
//!
//! rmcp finds a request's kind by trying each in turn, and a tool call is the fourteenth. With the processor's caches
//! cold, that takes longer than a cached answer does, so a plain tool call is read here.

use std::io;

use hookctl_wire::limits;
use rmcp::{
    ErrorData, RoleServer,
    model::{
        CallToolRequest, CallToolRequestMethod, CallToolRequestParams, ClientJsonRpcMessage, JsonObject,
        JsonRpcVersion2_0, RequestId, RequestMetaObject, ServerJsonRpcMessage,
    },
    transport::{
        Transport,
        async_rw::{AsyncRwTransport, JsonRpcMessageCodec, JsonRpcMessageCodecError},
    },
};
use serde::Deserialize;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, Empty};
use tokio_util::{bytes::BytesMut, codec::Decoder};

/// The shim refuses a request of half this size.
const LINE_BYTES: usize = limits::MCP_LINE_BYTES * 2;

pub struct Messages<R, W: AsyncWrite> {
    reader: R,
    /// Reading is cancelled whenever there is something to send, so a part of a line waits here.
    line: Vec<u8>,
    sender: AsyncRwTransport<RoleServer, Empty, W>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PlainCall {
    #[serde(rename = "jsonrpc")]
    _version: JsonRpcVersion2_0,
    id: RequestId,
    #[serde(rename = "method")]
    _method: CallToolRequestMethod,
    params: Params,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Params {
    name: String,
    #[serde(default)]
    arguments: JsonObject,
    #[serde(rename = "_meta")]
    meta: Option<JsonObject>,
}

fn plain_call(line: &[u8]) -> Option<ClientJsonRpcMessage> {
    let PlainCall { id, params: Params { name, arguments, meta }, .. } = serde_json::from_slice(line).ok()?;
    let mut request = CallToolRequest::new(CallToolRequestParams::new(name).with_arguments(arguments));
    meta.map(|meta| request.extensions.insert(RequestMetaObject::from(meta)));
    Some(ClientJsonRpcMessage::request(request.into(), id))
}

impl<R, W: AsyncWrite + Send + Unpin + 'static> Messages<R, W> {
    pub fn new(reader: R, writer: W) -> Self {
        Self { reader, line: Vec::new(), sender: AsyncRwTransport::new_server(tokio::io::empty(), writer) }
    }
}

impl<R: AsyncBufRead + Send + Unpin, W: AsyncWrite + Send + Unpin + 'static> Transport<RoleServer> for Messages<R, W> {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.sender.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            let room = LINE_BYTES - self.line.len();
            (&mut self.reader).take(room as u64).read_until(b'\n', &mut self.line).await.ok()?;
            let line = Some(std::mem::take(&mut self.line)).filter(|line| line.ends_with(b"\n"))?;
            let by_rmcp = || JsonRpcMessageCodec::new().decode(&mut BytesMut::from(&line[..]));
            match plain_call(&line).map_or_else(by_rmcp, |call| Ok(Some(call))) {
                Ok(Some(message)) => return Some(message),
                Err(JsonRpcMessageCodecError::Serde(error)) if error.is_data() => {
                    let refusal = ErrorData::invalid_request("Invalid request", None);
                    tokio::spawn(self.sender.send(ServerJsonRpcMessage::error(refusal, None)));
                }
                // What isn't JSON has no id to answer to.
                Ok(None) | Err(_) => {}
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.sender.close().await
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn call(params: Value) -> Vec<u8> {
        json!({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": params}).to_string().into_bytes()
    }

    #[test]
    fn a_plain_call_is_read_as_rmcp_reads_it() {
        let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "progressToken": 3});
        let line = call(json!({"name": "git_log", "arguments": {"max_count": 5}, "_meta": meta}));
        let by_rmcp: ClientJsonRpcMessage = serde_json::from_slice(&line).unwrap();
        assert_eq!(format!("{:?}", plain_call(&line).unwrap()), format!("{by_rmcp:?}"));
        assert_eq!(json!(plain_call(&line)), json!(by_rmcp));
    }

    #[test]
    fn anything_else_is_left_to_rmcp() {
        let prompt = br#"{"jsonrpc": "2.0", "id": 7, "method": "prompts/get", "params": {"name": "x"}}"#.to_vec();
        let odd = [json!({"name": "git_log", "task": {}}), json!({"name": "git_log", "arguments": []})].map(call);
        assert!(odd.iter().chain([&prompt]).all(|line| plain_call(line).is_none()));
    }
}
