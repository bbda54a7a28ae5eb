//! The short way of a tool call that has nothing unusual in it.
//!
//! With the processor's caches cold, rmcp's service loop takes longer than a cached answer does: it finds a request's
//! kind by trying each in turn, and passes request and reply through three tasks and two threads. So the thread that
//! has read such a call runs rmcp's handler, and the work, itself.

use std::{sync::OnceLock, time::Duration};

use hookctl_capture::git::Cancel;
use parking_lot::Mutex;
use rmcp::{
    Peer, RoleServer, Service,
    model::{
        CallToolRequest, CallToolRequestMethod, CallToolRequestParams, JsonObject, JsonRpcVersion2_0, RequestId,
        ServerJsonRpcMessage,
    },
    service::RequestContext,
};
use serde::Deserialize;
use tokio::runtime::Handle;

use super::mcp::Server;

/// How long a call may go on after its client has left, as in rmcp. It may be storing a note.
const GRACE: Duration = Duration::from_secs(5);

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
    #[serde(default, rename = "_meta")]
    meta: JsonObject,
}

/// A session's way for one such call at a time.
pub struct Shortcut {
    server: Server,
    runtime: Handle,
    /// Set once rmcp has opened the session.
    pub peer: OnceLock<Peer<RoleServer>>,
    running: Mutex<Option<(RequestId, Cancel)>>,
}

pub struct Admitted {
    request: CallToolRequest,
    context: RequestContext<RoleServer>,
    cancel: Cancel,
}

impl Shortcut {
    pub fn new(server: Server) -> Self {
        Self { server, runtime: Handle::current(), peer: OnceLock::new(), running: Mutex::default() }
    }

    /// `None` for a line that is left to rmcp. The way is taken until the call has had its [`Self::answer`].
    pub fn admit(&self, line: &[u8]) -> Option<Admitted> {
        let mut running = Some(self.running.lock()).filter(|running| running.is_none())?;
        let (peer, PlainCall { id, params, .. }) = (self.peer.get()?, serde_json::from_slice(line).ok()?);
        let (mut context, cancel) = (RequestContext::new(id.clone(), peer.clone()), Cancel::default());
        context.meta = params.meta.into();
        context.extensions.insert(cancel.clone());
        *running = Some((id, cancel.clone()));
        let request = CallToolRequest::new(CallToolRequestParams::new(params.name).with_arguments(params.arguments));
        Some(Admitted { request, context, cancel })
    }

    /// A cancelled call gets no reply. If the daemon is stopping, the shim asks the next one.
    pub fn answer(&self, Admitted { request, context, cancel }: Admitted, send: impl FnOnce(ServerJsonRpcMessage)) {
        let id = context.id.clone();
        let reply = match self.runtime.block_on(self.server.handle_request(request.into(), context)) {
            Ok(result) => ServerJsonRpcMessage::response(result, id),
            Err(error) => ServerJsonRpcMessage::error(error, Some(id)),
        };
        if cancel.check().is_ok() {
            send(reply);
        }
        // Not before: sending may wait for a client that is waiting for its next line to be read.
        *self.running.lock() = None;
    }

    pub fn cancel(&self, is_meant: impl Fn(&RequestId) -> bool) {
        self.running.lock().iter().filter(|(id, _)| is_meant(id)).for_each(|(_, cancel)| cancel.set());
    }

    /// For when the client has left.
    pub async fn finish(&self) {
        if self.running.lock().is_some() {
            tokio::time::sleep(GRACE).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn is_plain(method: &str, params: Value) -> bool {
        let line = json!({"jsonrpc": "2.0", "id": 7, "method": method, "params": params}).to_string();
        serde_json::from_str::<PlainCall>(&line).is_ok()
    }

    #[test]
    fn anything_unusual_is_left_to_rmcp() {
        assert!(is_plain("tools/call", json!({"name": "git_log", "arguments": {"max_count": 5}, "_meta": {"a": 3}})));
        assert!(!is_plain("prompts/get", json!({"name": "git_log"})));
        assert!(!is_plain("tools/call", json!({"name": "git_log", "task": {}})));
        assert!(!is_plain("tools/call", json!({"name": "git_log", "arguments": []})));
    }
}
