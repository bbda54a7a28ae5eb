//! The server's entry, in each client's shape.

use std::path::{Path, PathBuf};

use hookctl_wire::Result;
use jsonc_parser::cst::CstObject;
use serde_json::{Value, json};

use super::{
    Client, Options, Scope,
    json::{self, Edit},
};
use crate::shell;

pub const NAME: &str = "hookctl";
pub const STATE_HOME: &str = "HOOKCTL_HOME";

pub struct Server {
    client: Client,
    pub program: String,
    /// The repository to pin, for a client that may start a project's server in another folder.
    pin: Option<String>,
    pub state_home: Option<String>,
}

impl Server {
    pub fn new(client: Client, options: &Options) -> Result<Self> {
        let text = |path: &Path| shell::text(path).map(str::to_owned);
        let pin = match (client, options.scope) {
            (Client::Cursor | Client::Windsurf, Scope::Project(root)) => Some(text(root)?),
            _ => None,
        };
        let state_home = options.environment.state_home().as_deref().map(text).transpose()?;
        Ok(Self { client, program: text(&options.programs.shim)?, pin, state_home })
    }

    /// Sets only what is ours: a timeout, a tool filter or a variable that the person added to the entry stays.
    pub fn add_to(&self, root: &CstObject) -> Edit {
        let entry = json::object(&json::object(root, servers_key(self.client))?, NAME)?;
        let old = command_line(&entry.to_serde_value().unwrap_or_default());
        let args = match (&self.pin, old.split_first()) {
            (Some(root), _) => vec!["--repo".to_owned(), root.clone()],
            (None, Some((program, args))) if is_shim(program) => args.to_vec(),
            _ => Vec::new(),
        };
        if self.client == Client::Opencode {
            json::set(&entry, "type", json!("local"));
            json::set(&entry, "command", json!([vec![self.program.clone()], args].concat()));
        } else {
            if matches!(self.client, Client::ClaudeCode | Client::Vscode) {
                json::set(&entry, "type", json!("stdio"));
            }
            json::set(&entry, "command", json!(self.program));
            json::set(&entry, "args", json!(args));
        }
        match &self.state_home {
            Some(home) => json::set(&json::object(&entry, variables_key(self.client))?, STATE_HOME, json!(home)),
            None => json::remove_within(&entry, variables_key(self.client), STATE_HOME),
        }
        Ok(())
    }

    pub fn remove_from(&self, root: &CstObject) {
        json::remove_within(root, servers_key(self.client), NAME);
    }
}

/// Arguments given to any other program would mean nothing to the shim.
pub fn is_shim(program: &str) -> bool {
    Path::new(program).ends_with("hookctl-mcp")
}

/// The program and the state folder that a client's settings name.
pub fn read(client: Client, settings: &Value) -> (Option<PathBuf>, Option<PathBuf>) {
    let entry = &settings[servers_key(client)][NAME];
    let state_home = entry[variables_key(client)][STATE_HOME].as_str();
    (command_line(entry).first().map(PathBuf::from), state_home.map(PathBuf::from))
}

fn command_line(entry: &Value) -> Vec<String> {
    let parts = [&entry["command"], &entry["args"]];
    let words = parts.into_iter().flat_map(|part| part.as_array().map_or(std::slice::from_ref(part), Vec::as_slice));
    words.filter_map(Value::as_str).map(str::to_owned).collect()
}

fn servers_key(client: Client) -> &'static str {
    match client {
        Client::Codex => "mcp_servers",
        Client::Vscode => "servers",
        Client::Zed => "context_servers",
        Client::Opencode => "mcp",
        _ => "mcpServers",
    }
}

fn variables_key(client: Client) -> &'static str {
    if client == Client::Opencode { "environment" } else { "env" }
}
