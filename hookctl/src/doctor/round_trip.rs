//! Speaks MCP to `hookctl-mcp`, as a client would.

use std::{io, path::Path, process::Command};

use hookctl_capture::git::Layout;
use hookctl_wire::{Error, Home, Result, VERSION, text};
use serde_json::{Value, json};

use super::probe::Probe;

pub fn check(shim: &Path, home: &Home, layout: Option<&Layout>) -> Result<String> {
    converse(shim, home, layout)
        .map_err(|error| Error::failed(format!("a round trip through {} failed: {error}", shim.display())))
}

fn converse(shim: &Path, home: &Home, layout: Option<&Layout>) -> io::Result<String> {
    let mut command = Command::new(shim);
    // A pin would register a repository as a side effect.
    command.env_remove("GIT_REPO").env_remove("REPOMEMORY_PROJECT_ROOT").env(Home::VARIABLE, home.path());
    let mut server = Probe::start(command.current_dir(layout.map_or(Path::new("/"), |layout| &layout.root)))?;
    let us = json!({"name": "hookctl-doctor", "version": VERSION});
    request(&mut server, "initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": us}))?;
    server.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string())?;
    let tools = request(&mut server, "tools/list", json!({}))?["tools"].as_array().map_or(0, Vec::len);
    if tools == 0 {
        return Err(io::Error::other("it lists no tools"));
    }
    let listed = format!("{} listed", text::count(tools, "tool"));
    if layout.is_none() {
        return Ok(listed);
    }
    let answer = request(&mut server, "tools/call", json!({"name": "git_status", "arguments": {}}))?;
    if answer["isError"] == true {
        return Err(io::Error::other(answer["content"][0]["text"].as_str().unwrap_or("git_status failed")));
    }
    Ok(listed + ", and git_status answered")
}

/// Each method is asked once, so its name serves as the id.
fn request(server: &mut Probe, method: &str, params: Value) -> io::Result<Value> {
    server.send(&json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params}).to_string())?;
    loop {
        let mut reply: Value = serde_json::from_str(&server.receive()?)?;
        if let Some(message) = reply["error"]["message"].as_str() {
            return Err(io::Error::other(message));
        }
        if reply["id"] == method {
            return Ok(reply["result"].take());
        }
    }
}
