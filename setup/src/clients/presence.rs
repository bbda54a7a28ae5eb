//! Which clients this machine has.

use std::path::Path;

use super::{Client, Scope, is_runnable, locations};
use crate::Environment;

/// A client counts if its program is on `PATH`, or if it has been run and left its settings.
pub fn present(environment: &Environment) -> Vec<Client> {
    let is_on_path = |client| programs(client).iter().any(|name| is_runnable(Path::new(name), environment));
    Client::ALL.into_iter().filter(|&client| is_on_path(client) || has_settings(client, environment)).collect()
}

fn programs(client: Client) -> &'static [&'static str] {
    match client {
        Client::ClaudeCode => &["claude"],
        Client::Codex => &["codex"],
        Client::Cursor => &["cursor", "cursor-agent"],
        Client::Gemini => &["gemini"],
        Client::Vscode => &["code"],
        Client::Windsurf => &["windsurf"],
        // `zed` is also ZFS's event daemon.
        Client::Zed => &["zeditor"],
        Client::Opencode => &["opencode"],
        Client::ClaudeDesktop | Client::Continue => &[],
    }
}

fn has_settings(client: Client, environment: &Environment) -> bool {
    // Continue's file is in a subfolder that only `connect` may ever make.
    let depth = if client == Client::Continue { 2 } else { 1 };
    locations::of(client, Scope::User, environment).unwrap_or_default().iter().any(|location| {
        let folder = location.path.ancestors().nth(depth).filter(|&folder| folder != environment.home());
        location.path.exists() || folder.is_some_and(Path::is_dir)
    })
}
