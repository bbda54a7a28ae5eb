//! The list of repositories. Only the daemon writes it; clients read it to spool and to report without a daemon.

use std::{cell::LazyCell, fs, io, path::PathBuf};

use hookctl_wire::{Error, Home, Kind, Result, platform, write_atomically};
use serde::{Deserialize, Serialize};

use crate::git::Layout;

const FORMAT: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Registry {
    format: u32,
    pub repos: Vec<Record>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// Names the repository's folder in the state folder.
    pub id: String,
    /// Its main work tree.
    pub path: PathBuf,
    pub common_dir: PathBuf,
    /// Of `common_dir`; it stays the same when the folder moves.
    pub identity: String,
    /// The identities of the last folders that this one took the memory from. They may only have been moved.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub predecessors: Vec<String>,
    pub root_commit: Option<String>,
    /// Without scheme or credentials.
    pub origin: Option<String>,
    /// False after `uninstall`, while the memory waits for another `install`.
    pub registered: bool,
}

impl Record {
    /// Whether the folder is still where it was last seen. One that we are kept out of hasn't gone, and keeps its memory.
    pub fn is_in_place(&self) -> bool {
        match platform::identity(&self.common_dir) {
            Some(identity) => identity == self.identity,
            None => fs::metadata(&self.common_dir).is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied),
        }
    }
}

impl Registry {
    pub fn load(home: &Home) -> Result<Self> {
        let path = home.registry();
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Ok(Self { format: FORMAT, repos: Vec::new() });
            }
            read => read.map_err(|error| Error::file("read", &path, error))?,
        };
        let damaged = |error| {
            Error::new(Kind::Damaged, format!("{} is damaged: {error}", path.display()))
                .hint("It was left as it is. Copy repos.json.previous over it, then run `hookctl daemon restart`.")
        };
        let value: serde_json::Value =
            serde_json::from_str(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}')).map_err(damaged)?;
        if value["format"].as_u64() > Some(FORMAT.into()) {
            return Err(
                Error::failed(format!("{} was written by a newer hookctl", path.display())).hint("Upgrade hookctl.")
            );
        }
        serde_json::from_value(value).map_err(damaged)
    }

    /// Writes a spare copy too: without this list, nothing says which memory belongs to which folder.
    pub fn save(&self, home: &Home) -> Result<()> {
        let content = serde_json::to_vec_pretty(self)?;
        write_atomically(&home.registry(), &content)?;
        write_atomically(&home.registry().with_extension("json.previous"), &content)
    }

    /// Adds the record, or replaces the one with its id.
    pub fn put(&mut self, record: Record) {
        match self.repos.iter_mut().find(|other| other.id == record.id) {
            Some(earlier) => *earlier = record,
            None => self.repos.push(record),
        }
    }

    /// The record of this very folder, wherever it is now.
    pub fn of_folder(&self, layout: &Layout) -> Option<&Record> {
        let identity = platform::identity(&layout.common_dir)?;
        let same = || self.repos.iter().filter(|record| record.identity == identity);
        same()
            .find(|record| record.common_dir == layout.common_dir)
            .or_else(|| same().find(|record| !record.is_in_place()))
    }

    /// The record that took this folder's memory while the folder couldn't be found.
    pub fn successor_of(&self, layout: &Layout) -> Option<&Record> {
        let identity = LazyCell::new(|| platform::identity(&layout.common_dir));
        self.repos.iter().find(|record| record.predecessors.iter().any(|it| Some(it) == identity.as_ref()))
    }

    /// The id that a capture from this work tree belongs to.
    pub fn id_of(&self, layout: &Layout) -> Result<&str> {
        let record = self.of_folder(layout).filter(|record| record.registered);
        record.map(|record| record.id.as_str()).ok_or_else(|| unregistered(layout))
    }
}

pub fn unregistered(layout: &Layout) -> Error {
    Error::new(Kind::Unregistered, format!("{} is not registered with hookctl", layout.root.display()))
        .hint("Run `hookctl install` there.")
}
