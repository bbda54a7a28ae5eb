//! Adds hookctl to an MCP client's settings, and takes it out again.

mod client;
mod document;
mod handler;
mod json;
mod lifecycle;
mod locations;
mod plugin;
mod presence;
mod server;
mod toml;

use std::path::{Path, PathBuf};

pub use client::{Client, RECORDED, RESTART};
pub use handler::Handler;
use hookctl_wire::Result;
pub use presence::present;
use serde::Serialize;

use self::{
    document::{Document, Entries},
    plugin::Plugin,
};
use crate::{Environment, Programs, unix};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope<'a> {
    User,
    /// With the root of the work tree.
    Project(&'a Path),
}

#[derive(Debug, Clone, Copy)]
pub struct Options<'a> {
    pub programs: &'a Programs,
    pub environment: &'a Environment,
    pub scope: Scope<'a>,
    /// Only give the snippets: no file is parsed or written.
    pub print: bool,
    /// Leave the client's lifecycle hooks as they are.
    pub no_hooks: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Outcome {
    pub files: Vec<FileOutcome>,
    /// What will be recorded, and what the person still has to do in the client.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct FileOutcome {
    pub path: PathBuf,
    pub changed: bool,
    /// hookctl's settings for this file, as a whole document in its format.
    pub snippet: String,
}

/// What `doctor` needs to know about one client at one scope.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Inspection {
    pub connected: bool,
    /// The file that holds the server, or would.
    pub file: PathBuf,
    pub program: Option<PathBuf>,
    /// The `HOOKCTL_HOME` that the server is given.
    pub state_home: Option<PathBuf>,
    /// Whether every lifecycle event has a handler that calls hookctl; `None` for a client that has none.
    pub hooks: Option<bool>,
    /// The events that lack one.
    pub missing: Vec<&'static str>,
    /// The file that holds the lifecycle hooks, or would.
    pub hooks_file: PathBuf,
    pub handlers: Vec<Handler>,
}

/// Every file is parsed before any is written, so a broken one leaves the client as it was.
pub fn connect(client: Client, options: &Options) -> Result<Outcome> {
    let files = change(client, options, Document::add, Plugin::add)?;
    Ok(Outcome { files, notes: client.next_steps(options).into_iter().chain(own_handlers(client, options)).collect() })
}

pub fn disconnect(client: Client, options: &Options) -> Result<Outcome> {
    let files = change(client, options, Document::remove, Plugin::remove)?;
    Ok(Outcome { files, notes: own_handlers(client, options) })
}

/// A note on each handler that the person wrote: it goes on calling hookctl, beside ours or without them.
fn own_handlers(client: Client, options: &Options) -> Vec<String> {
    if options.print || options.no_hooks {
        return Vec::new();
    }
    let Ok(found) = inspect(client, options.scope, options.environment) else { return Vec::new() };
    let file = found.hooks_file.display();
    let own = found.handlers.iter().filter(|handler| !handler.is_ours);
    own.map(|handler| format!("Your own hook in {file} calls hookctl and was left as it is: {}", handler.command))
        .collect()
}

/// Fails if a file doesn't parse, or if the client has no such scope (see [`Client::has_project_scope`]).
pub fn inspect(client: Client, scope: Scope, environment: &Environment) -> Result<Inspection> {
    let mut found = Inspection {
        connected: false,
        file: PathBuf::new(),
        program: None,
        state_home: None,
        hooks: None,
        missing: Vec::new(),
        hooks_file: PathBuf::new(),
        handlers: Vec::new(),
    };
    // In reverse, so that the client's main file has the last word when none holds the server.
    for location in locations::of(client, scope, environment)?.iter().rev() {
        let settings = Document::read(&location.path)?.settings()?;
        if location.has_hooks {
            found.missing = lifecycle::missing(client, &settings);
            found.hooks = Some(found.missing.is_empty());
            found.hooks_file.clone_from(&location.path);
            found.handlers = lifecycle::handlers(client, &settings);
        }
        if location.has_server && !found.connected {
            found.file.clone_from(&location.path);
            (found.program, found.state_home) = server::read(client, &settings);
            found.connected = found.program.is_some();
        }
    }
    if let Some(path) = locations::plugin(client, scope, environment) {
        let installed = plugin::inspect(&path)?;
        found.hooks = Some(installed.as_ref().is_some_and(|(_, is_current)| *is_current));
        found.handlers.extend(installed.map(|(handler, _)| handler));
        found.hooks_file = path;
    }
    Ok(found)
}

/// Whether the client has all that `connect` gives it, with these programs and this memory.
pub fn is_current(client: Client, options: &Options) -> bool {
    let (programs, state_home) = (options.programs, options.environment.state_home());
    inspect(client, options.scope, options.environment).is_ok_and(|found| {
        let mut ours = found.handlers.iter().filter(|handler| handler.is_ours);
        (found.program.as_ref(), &found.state_home) == (Some(&programs.shim), &state_home)
            && found.hooks != Some(false)
            && ours.all(|it| (it.program.as_ref(), &it.state_home) == (Some(&programs.hookctl), &state_home))
    })
}

/// An entry written by hand may leave the search to `PATH`.
pub fn is_runnable(program: &Path, environment: &Environment) -> bool {
    let folders = environment.variable("PATH").into_iter().flat_map(std::env::split_paths);
    (program.components().count() > 1 && unix::is_executable(program))
        || folders.into_iter().any(|folder| unix::is_executable(&folder.join(program)))
}

fn change(
    client: Client,
    options: &Options,
    edit: fn(&mut Document, &Entries) -> Result<()>,
    edit_plugin: fn(&mut Plugin) -> Result<()>,
) -> Result<Vec<FileOutcome>> {
    let mut edits = Vec::new();
    for location in locations::of(client, options.scope, options.environment)? {
        let entries = Entries {
            server: location.has_server.then(|| server::Server::new(client, options)).transpose()?,
            hooks: (location.has_hooks && !options.no_hooks)
                .then(|| lifecycle::Hooks::new(client, options))
                .transpose()?,
        };
        if entries.server.is_none() && entries.hooks.is_none() {
            continue;
        }
        let mut document = if options.print { None } else { Some(Document::read(&location.path)?) };
        if let Some(document) = &mut document {
            edit(document, &entries)?;
        }
        edits.push((Document::snippet(&location.path, &entries), location.path, document));
    }
    let plugin = locations::plugin(client, options.scope, options.environment).filter(|_| !options.no_hooks);
    let mut plugin = plugin.map(|path| Plugin::new(path, options)).transpose()?;
    plugin.iter_mut().filter(|_| !options.print).try_for_each(edit_plugin)?;
    let save = |(snippet, path, document): (String, PathBuf, Option<Document>)| {
        let changed = document.map_or(Ok(false), |document| document.save(options.scope))?;
        Ok(FileOutcome { path, changed, snippet })
    };
    edits.into_iter().map(save).chain(plugin.into_iter().map(Plugin::save)).collect()
}
