//! What the command line and the daemon say to each other during a sync.

use std::{ops::AddAssign, path::PathBuf};

use serde::{Deserialize, Serialize};

use crate::Error;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// Gives a [`Survey`].
    Survey,
    /// Gives an [`Outbox`], and changes nothing. `afresh` is for another ref than the last sync's, which may be empty.
    List { afresh: bool },
    /// Merges this commit of the mirror, or the lack of a ref. With `send`, it then commits our news on top. Gives an
    /// [`Exchange`].
    Exchange { tip: Option<String>, send: bool },
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Destination {
    /// A remote's name, or an address.
    pub remote: String,
    #[serde(rename = "ref")]
    pub reference: String,
    /// Where a push goes, without credentials.
    pub url: String,
}

impl Destination {
    /// Tells one ref from any other.
    pub fn place(&self) -> String {
        format!("{} {}", self.url, self.reference)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Survey {
    pub destination: Destination,
    /// What git is to read the ref from. It may hold credentials.
    pub source: String,
    /// The repository's, in the state folder.
    pub folder: PathBuf,
    pub object_format: String,
    /// The commit that was last merged.
    pub tip: Option<String>,
    /// False only if there is certainly nothing to send.
    pub has_news: bool,
    /// Our latest run can't leave, since it saw uncommitted or unpushed work.
    pub is_last_run_held_back: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum News {
    Note,
    /// A note was hidden, restored or stated again, or its work has moved.
    Change,
    Erasure,
    Run,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub notes: u64,
    pub changes: u64,
    pub erasures: u64,
    pub runs: u64,
}

impl Tally {
    pub fn count(&mut self, news: News) {
        *match news {
            News::Note => &mut self.notes,
            News::Change => &mut self.changes,
            News::Erasure => &mut self.erasures,
            News::Run => &mut self.runs,
        } += 1;
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, more: Self) {
        self.notes += more.notes;
        self.changes += more.changes;
        self.erasures += more.erasures;
        self.runs += more.runs;
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Outbox {
    pub sent: Tally,
    pub outgoing: Vec<Outgoing>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Outgoing {
    pub id: String,
    pub kind: News,
    /// As it would leave.
    pub message: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Exchange {
    #[serde(flatten)]
    pub intake: Intake,
    pub sent: Tally,
    /// The notes that stay here, being past the limits of the ref.
    pub oversized: Vec<String>,
    /// To be pushed.
    pub commit: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Intake {
    pub received: Tally,
    /// Broken or oversized records.
    pub skipped: u64,
    /// What was wrong with the first few.
    pub problems: Vec<String>,
    /// Records from a newer hookctl, which stay on the ref as they are.
    pub newer: u64,
}

/// How syncing a repository has gone. Times are RFC 3339.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Health {
    #[serde(flatten)]
    pub destination: Destination,
    pub auto: bool,
    pub last_success: Option<String>,
    pub last_attempt: Option<String>,
    /// Why the last attempt failed.
    pub error: Option<Error>,
}
