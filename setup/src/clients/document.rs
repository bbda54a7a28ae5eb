//! One settings file: read, changed in memory, and written back in the encoding that it came in.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use hookctl_wire::{Error, Result};
use serde_json::Value;

use super::{
    Scope,
    json::{self, Edit},
    lifecycle::Hooks,
    server::Server,
    toml,
};
use crate::files;

const BOM: &str = "\u{feff}";

/// What hookctl keeps in one file.
pub struct Entries {
    pub server: Option<Server>,
    pub hooks: Option<Hooks>,
}

#[derive(Default)]
pub struct Document {
    path: PathBuf,
    /// With no byte order mark, and with LF if every line ended in CRLF. Empty for a file that doesn't exist.
    text: String,
    has_bom: bool,
    has_crlf: bool,
    is_utf8: bool,
    changed: bool,
}

impl Document {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            other => other.map_err(|cause| Error::file("read", path, cause))?,
        };
        let Ok(raw) = String::from_utf8(bytes) else { return Ok(Self { path: path.into(), ..Self::default() }) };
        let text = raw.strip_prefix(BOM).unwrap_or(&raw);
        let has_crlf = text.contains('\n') && text.matches("\r\n").count() == text.matches('\n').count();
        let text = if has_crlf { text.replace("\r\n", "\n") } else { text.to_owned() };
        Ok(Self { path: path.into(), text, has_bom: raw.starts_with(BOM), has_crlf, is_utf8: true, changed: false })
    }

    /// The file as it would be if it held nothing but `entries`.
    pub fn snippet(path: &Path, entries: &Entries) -> String {
        // Only existing content can make an edit fail.
        Self { path: path.into(), is_utf8: true, ..Self::default() }.with(entries).unwrap_or_default()
    }

    pub fn add(&mut self, entries: &Entries) -> Result<()> {
        let text = self.with(entries).map_err(|cause| {
            let snippet = Self::snippet(&self.path, entries);
            self.refusal(&cause).hint(format!("Fix the file and try again, or add this to it:\n{}", snippet.trim_end()))
        })?;
        self.replace(text);
        Ok(())
    }

    pub fn remove(&mut self, entries: &Entries) -> Result<()> {
        let text = self.without(entries).map_err(|cause| {
            self.refusal(&cause).hint("Fix the file and try again, or delete hookctl's entries from it by hand.")
        })?;
        self.replace(text);
        Ok(())
    }

    pub fn settings(&self) -> Result<Value> {
        let parse = if self.is_toml() { toml::settings } else { json::settings };
        self.text().and_then(parse).map_err(|cause| {
            Error::invalid(format!("can't read {}: {cause}", self.path.display()))
                .hint("Fix the file; the client can't read it either.")
        })
    }

    /// Returns whether anything changed.
    pub fn save(self, scope: Scope) -> Result<bool> {
        if !self.changed {
            return Ok(false);
        }
        // An emptied file would linger in `git status`, or as an invalid file in a folder that Continue scans.
        let is_disposable = scope != Scope::User || self.path.ends_with("mcpServers/hookctl.json");
        if is_disposable && json::is_blank(&self.text) && !self.path.is_symlink() {
            files::remove(&self.path)?;
        } else {
            let text = if self.has_crlf { self.text.replace('\n', "\r\n") } else { self.text };
            let bom = if self.has_bom { BOM } else { "" };
            // Clients go on to keep tokens in a person's own settings.
            files::write(&self.path, &format!("{bom}{text}"), if scope == Scope::User { 0o600 } else { 0o666 })?;
        }
        Ok(true)
    }

    fn with(&self, entries: &Entries) -> Edit<String> {
        match &entries.server {
            Some(server) if self.is_toml() => toml::add(self.text()?, server),
            server => json::edit(self.text()?, |root| {
                server.iter().try_for_each(|server| server.add_to(root))?;
                entries.hooks.iter().try_for_each(|hooks| hooks.add_to(root))
            }),
        }
    }

    fn without(&self, entries: &Entries) -> Edit<String> {
        if self.is_toml() {
            return toml::remove(self.text()?);
        }
        json::edit(self.text()?, |root| {
            entries.server.iter().for_each(|server| server.remove_from(root));
            entries.hooks.iter().for_each(|hooks| hooks.remove_from(root));
            Ok(())
        })
    }

    fn text(&self) -> Edit<&str> {
        if self.is_utf8 { Ok(&self.text) } else { Err("it isn't UTF-8".into()) }
    }

    fn is_toml(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "toml")
    }

    fn replace(&mut self, text: String) {
        self.changed |= text != self.text;
        self.text = text;
    }

    fn refusal(&self, cause: &str) -> Error {
        Error::invalid(format!("left {} untouched: {cause}", self.path.display()))
    }
}
