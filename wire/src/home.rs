//! The state folder, and the name of everything in it.

use std::{
    env, fs,
    io::Write,
    path::{Path, PathBuf},
};

use crate::{Error, Result, platform};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Home(PathBuf);

impl Home {
    pub const VARIABLE: &str = "HOOKCTL_HOME";

    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// `$HOOKCTL_HOME`, else `~/.hookctl`. `XDG_*` plays no part, because some editors strip it from a server's
    /// environment and the shim would then look in another place than the command line.
    pub fn from_env() -> Result<Self> {
        let path = match env::var_os(Self::VARIABLE).filter(|value| !value.is_empty()) {
            Some(path) => PathBuf::from(path),
            None => Self::user_folder()?.join(".hookctl"),
        };
        Self::absolute(&path).map(Self)
    }

    pub fn user_folder() -> Result<PathBuf> {
        directories::BaseDirs::new()
            .map(|dirs| dirs.home_dir().to_owned())
            .ok_or_else(|| Error::failed("this user has no home folder").hint("Set HOME or HOOKCTL_HOME."))
    }

    /// Expands a leading `~`, which no shell has done for a path from a client's config file.
    pub fn absolute(path: &Path) -> Result<PathBuf> {
        match path.strip_prefix("~") {
            Ok(rest) => Ok(Self::user_folder()?.join(rest)),
            Err(_) => std::path::absolute(path).map_err(|error| Error::file("find", path, error)),
        }
    }

    /// Creates the folder if need be, and makes sure that only its owner can enter it.
    pub fn create(&self) -> Result<()> {
        let is_new = !self.0.exists();
        // A home folder may be a repository, and git must never offer what is here to be read or committed.
        let hide = |()| if is_new { fs::write(self.0.join(".gitignore"), "*\n") } else { Ok(()) };
        platform::create_private_dir(&self.0).and_then(hide).map_err(|error| {
            Error::file("use the state folder", &self.0, error).hint("Set HOOKCTL_HOME to a folder that you own.")
        })
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn socket(&self) -> PathBuf {
        self.0.join("daemon.sock")
    }

    pub fn daemon_lock(&self) -> PathBuf {
        self.0.join("daemon.lock")
    }

    pub fn start_lock(&self) -> PathBuf {
        self.0.join("start.lock")
    }

    pub fn log(&self) -> PathBuf {
        self.0.join("daemon.log")
    }

    pub fn registry(&self) -> PathBuf {
        self.0.join("repos.json")
    }

    pub fn repo(&self, id: &str) -> PathBuf {
        self.0.join("repos").join(id)
    }

    pub fn spool(&self) -> PathBuf {
        self.0.join("spool")
    }

    pub fn owed_briefings(&self) -> PathBuf {
        self.0.join("owed")
    }

    pub fn models(&self) -> PathBuf {
        self.0.join("models")
    }

    /// See [`kept`](crate::kept).
    pub fn programs(&self) -> PathBuf {
        self.0.join("bin")
    }

    /// Watcher markers and exports on their way out. Emptied whenever the daemon starts.
    pub fn scratch(&self) -> PathBuf {
        self.0.join("scratch")
    }
}

/// Replaces `path` with an owner-only file, so that a crash or power loss leaves the old content or the new.
pub fn write_atomically(path: &Path, content: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(content)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        fs::File::open(folder)?.sync_all()
    };
    write().map_err(|error| Error::file("write", path, error))
}
