//! The one error type: what went wrong, and what to do next.

use std::{fmt, path::Path};

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// The request can't succeed as it stands; sending it again won't help.
    Invalid,
    /// The folder is in no registered repository.
    Unregistered,
    /// The daemon couldn't be started or reached, or didn't answer in time.
    Unreachable,
    /// A database file is corrupt.
    Damaged,
    /// The work failed for a reason that may pass. Kinds from newer versions read as this one.
    #[serde(other)]
    Failed,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error {
    pub kind: Kind,
    pub message: String,
    /// The next step, as a sentence.
    pub hint: Option<String>,
}

impl Error {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Kind::Invalid, message)
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(Kind::Failed, message)
    }

    /// A failed file operation, such as `Error::file("write", &path, error)`.
    pub fn file(verb: &str, path: &Path, cause: impl fmt::Display) -> Self {
        Self::failed(format!("can't {verb} {}: {cause}", path.display()))
            .hint("Check the path, its permissions and the free space on its disk.")
    }

    /// A folder that is there, but that this process is kept out of.
    pub fn denied(path: &Path, cause: impl fmt::Display) -> Self {
        Self::failed(format!("access to {} is denied: {cause}", path.display())).hint(crate::platform::DENIAL_REMEDY)
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        match &self.hint {
            Some(hint) => write!(f, "\n{hint}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::failed(error.to_string())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::failed(format!("malformed JSON: {error}"))
    }
}
