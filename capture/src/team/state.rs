//! What the user has agreed to, and how the last sync went. `status` reads both without the daemon.

use std::{collections::BTreeMap, env, fs, path::Path};

use hookctl_wire::{
    Error, Result,
    sync::{Destination, Health},
    write_atomically,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::redact::redact;

/// What git needs to reach a remote, and the daemon doesn't inherit. Names are compared in any letter case.
const VARIABLES: [&str; 15] = [
    "ALL_PROXY",
    "DBUS_SESSION_BUS_ADDRESS",
    "GIT_SSH",
    "GIT_SSH_COMMAND",
    "GIT_SSH_VARIANT",
    "GIT_SSL_CAINFO",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
    "PATH",
    "SSH_AUTH_SOCK",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "XDG_CACHE_HOME",
    "XDG_RUNTIME_DIR",
];

/// A file that can't be read counts as absent: then nothing leaves until the user agrees again.
fn read<T: DeserializeOwned>(file: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Agreement {
    /// It holds for this address only.
    pub destination: Destination,
    pub auto: bool,
    /// For a sync in the background.
    pub environment: BTreeMap<String, String>,
}

impl Agreement {
    const FILE: &str = "sync.json";

    /// `folder` is the repository's, in the state folder.
    pub fn read(folder: &Path) -> Option<Self> {
        read(&folder.join(Self::FILE))
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        if Self::read(folder).as_ref() == Some(self) {
            return Ok(());
        }
        write_atomically(&folder.join(Self::FILE), &serde_json::to_vec_pretty(self)?)
    }

    /// This process's way to the remote, without any variable that holds a secret.
    pub fn environment() -> BTreeMap<String, String> {
        let text = env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        text.filter(|(name, value)| VARIABLES.contains(&&*name.to_uppercase()) && redact(value) == *value).collect()
    }

    /// An ssh agent gets a new socket at each login, which only the user's own processes know.
    pub fn note_ssh_agent(folder: &Path) -> Option<()> {
        const SOCKET: &str = "SSH_AUTH_SOCK";
        let mut agreement = Self::read(folder).filter(|it| it.auto)?;
        agreement.environment.get(SOCKET).filter(|old| !Path::new(old).exists())?;
        agreement.environment.insert(SOCKET.into(), env::var(SOCKET).ok()?);
        agreement.save(folder).ok()
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Attempt {
    pub at: Option<Timestamp>,
    pub error: Option<Error>,
    pub last_success: Option<Timestamp>,
    /// The [`Destination::place`] of that success.
    pub place: Option<String>,
    /// The repository's [`traffic`](super::traffic) when it began.
    pub traffic: String,
}

impl Attempt {
    const FILE: &str = "sync-last.json";

    pub fn read(folder: &Path) -> Self {
        read(&folder.join(Self::FILE)).unwrap_or_default()
    }

    /// Not flushed: it isn't worth the wait. The caller holds the repository's sync lock.
    pub fn record(folder: &Path, traffic: String, reached: Result<&str, &Error>) -> Result<()> {
        let at = Some(Timestamp::now());
        let attempt = match reached {
            Ok(place) => Self { at, traffic, error: None, last_success: at, place: Some(place.to_owned()) },
            Err(error) => Self { at, traffic, error: Some(error.clone()), ..Self::read(folder) },
        };
        let (file, json) = (folder.join(Self::FILE), serde_json::to_vec(&attempt)?);
        let new = file.with_extension("new");
        fs::write(&new, json).and_then(|()| fs::rename(new, &file)).map_err(|error| Error::file("write", &file, error))
    }
}

pub fn health(folder: &Path) -> Option<Health> {
    let Agreement { destination, auto, .. } = Agreement::read(folder)?;
    let Attempt { at, error, last_success, .. } = Attempt::read(folder);
    let [last_attempt, last_success] = [at, last_success].map(|time| time.map(|time| format!("{time:.0}")));
    Some(Health { destination, auto, last_success, last_attempt, error })
}
