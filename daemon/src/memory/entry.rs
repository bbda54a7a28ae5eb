//! An entry as it is stored and exported. A field added later needs a default, and none may be renamed.

use hookctl_capture::{
    CommitId, EntryId, digest,
    record::{Anchor, EntryKind, Run, Status},
    snapshot::Position,
};
use hookctl_wire::text::{count, head, tail};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::conversation::Digest;

/// A run keeps the whole message of this many failures, and the start of the others'.
const WHOLE_MESSAGES: usize = 20;
const SUMMARY_BYTES: usize = 300;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub id: EntryId,
    #[serde(rename = "type")]
    pub kind: EntryKind,
    pub message: String,
    pub agent: String,
    /// Git's `user.name` where it was made. 0.1.0 recorded none.
    #[serde(default)]
    pub author: Option<String>,
    /// It never leaves by sync.
    #[serde(default)]
    pub private: bool,
    /// It came by sync, and so from whoever can push.
    #[serde(skip)]
    pub arrived: bool,
    #[serde(default)]
    pub tags: Vec<String>,
    pub created_at: Timestamp,
    pub commit: Option<CommitId>,
    pub branch: Option<String>,
    #[serde(default)]
    pub pinned: bool,
    #[serde(default)]
    pub hidden: bool,
    /// How many further runs ended the same way and were folded into this one.
    #[serde(default)]
    pub repeats: u32,
    #[serde(default)]
    pub files: Vec<Anchor>,
    #[serde(default)]
    pub supersedes: Vec<EntryId>,
    pub detail: Option<Detail>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Detail {
    Run(Results),
    Patch(String),
    Conversation(Box<Digest>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Results {
    pub command: Option<String>,
    pub cwd: String,
    pub status: Status,
    pub exit_code: Option<i32>,
    /// The tools whose output was recognised.
    pub tools: Vec<String>,
    pub passed: u64,
    pub failed: u64,
    pub failures: Vec<Failed>,
    pub excerpt: String,
    /// Whether the entry's message is someone's own words, and not our summary.
    pub commented: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Failed {
    pub name: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub message: String,
}

/// Times, counters and addresses differ between runs that are otherwise the same.
fn without_digits(text: &str) -> String {
    text.split(|c: char| c.is_ascii_digit()).collect()
}

/// The end of a command's output, where it says what went wrong.
pub fn last_words(excerpt: &str) -> &str {
    let end = tail(excerpt.trim_end(), SUMMARY_BYTES);
    end.split_once('\n')
        .filter(|_| end.len() < excerpt.trim_end().len())
        .map_or(end, |(_, whole_lines)| whole_lines)
        .trim()
}

impl Results {
    pub fn of(run: &Run, commented: bool) -> Self {
        let failed = |(at, failure): (usize, &hookctl_runners::Failure)| Failed {
            name: failure.name.clone(),
            file: failure.file.clone(),
            line: failure.line,
            message: head(&failure.message, if at < WHOLE_MESSAGES { usize::MAX } else { 120 }).to_owned(),
        };
        Self {
            command: run.command.clone(),
            cwd: run.cwd.clone(),
            status: run.status,
            exit_code: run.exit_code,
            tools: run.report.tools.clone(),
            passed: run.report.passed,
            failed: run.report.failed,
            failures: run.report.failures.iter().enumerate().map(failed).collect(),
            excerpt: run.report.excerpt.clone(),
            commented,
        }
    }

    /// A message for a run that came without one.
    pub fn summary(&self) -> String {
        let names: Vec<_> = self
            .failures
            .iter()
            .map(|failure| failure.name.as_deref().or(failure.message.lines().next()).unwrap_or_default())
            .collect();
        let gist = match names.len() {
            0 if self.status == Status::Pass && self.passed > 0 => count(self.passed, "test"),
            0 => last_words(&self.excerpt).to_owned(),
            1..=3 => names.join(", "),
            count => format!("{} and {} more", names[..3].join(", "), count - 3),
        };
        let verb = match self.status {
            Status::Pass => "passed",
            Status::Fail => "failed",
            Status::Unknown => "ran",
        };
        match (
            self.command.as_ref().or(self.tools.first()).map(|what| head(what, SUMMARY_BYTES)),
            head(&gist, SUMMARY_BYTES),
        ) {
            (None, "") => format!("A run {verb}"),
            (None, gist) => gist.to_owned(),
            (Some(what), "") => format!("{what} {verb}"),
            (Some(what), gist) => format!("{what} {verb}: {gist}"),
        }
    }

    /// What two runs must share to fold into one entry.
    fn outcome(&self) -> String {
        let failures: Vec<_> = self.failures.iter().map(|failure| (&failure.name, &failure.file)).collect();
        let output = match (&self.command, self.tools.is_empty()) {
            (None, true) => self.excerpt.clone(),
            (Some(_), true) if self.status != Status::Pass => without_digits(last_words(&self.excerpt)),
            _ => String::new(),
        };
        serde_json::json!([self.command, self.cwd, self.status, self.tools, failures, output]).to_string()
    }
}

impl Entry {
    pub fn position(&self) -> Position {
        Position { commit: self.commit.clone(), branch: self.branch.clone() }
    }

    pub fn is_shareable(&self) -> bool {
        matches!(self.kind, EntryKind::Decision | EntryKind::Message) && !self.private
    }

    pub fn results(&self) -> Option<&Results> {
        match &self.detail {
            Some(Detail::Run(results)) => Some(results),
            _ => None,
        }
    }

    pub fn conversation(&self) -> Option<&Digest> {
        match &self.detail {
            Some(Detail::Conversation(digest)) => Some(digest),
            _ => None,
        }
    }

    /// Equal for the same note, whoever stores it, and for runs that fold together.
    pub fn digest(&self) -> String {
        let mut files: Vec<_> = self.files.iter().map(|file| (&file.path, file.name().ok_or(file.lines))).collect();
        let mut tags: Vec<_> = self.tags.iter().collect();
        files.sort();
        tags.sort();
        // A definition that is cited by name is the same place on any lines.
        let files = Vec::from_iter(files.into_iter().map(|(path, part)| match part {
            Ok(name) => serde_json::json!([path, name]),
            Err(lines) => serde_json::json!([path, lines]),
        }));
        let (message, particulars) = match &self.detail {
            Some(Detail::Run(results)) => (
                results.commented.then_some(&self.message),
                serde_json::json!([results.outcome(), self.branch, self.agent]),
            ),
            Some(Detail::Patch(patch)) => (Some(&self.message), patch.as_str().into()),
            Some(Detail::Conversation(_)) => (None, self.id.as_str().into()),
            None => (Some(&self.message), self.commit.as_deref().filter(|_| self.kind == EntryKind::GitCommit).into()),
        };
        digest(serde_json::json!([self.kind, message, files, tags, particulars]).to_string())
    }

    /// Set for the runs that may be capped: those that nobody commented on. Empty where the command isn't known.
    pub fn series(&self) -> Option<String> {
        let results = self.results().filter(|results| !results.commented)?;
        Some(results.command.as_ref().map_or(String::new(), |command| digest(format!("{}\0{command}", results.cwd))))
    }

    /// The text that search looks through.
    pub fn searchable(&self) -> String {
        let mut parts = vec![self.message.as_str()];
        parts.extend(self.tags.iter().map(String::as_str).chain(self.files.iter().map(|file| file.path.as_str())));
        parts.extend(self.files.iter().filter_map(|file| Some(file.symbol.as_ref()?.name.as_str())));
        let long = match &self.detail {
            Some(Detail::Run(results)) => {
                parts.extend(results.failures.iter().filter_map(|failure| failure.name.as_deref()));
                parts.extend(results.failures.iter().take(WHOLE_MESSAGES).map(|failure| failure.message.as_str()));
                // A passing suite's list of test names would match every query about the project.
                if results.status == Status::Pass && !results.tools.is_empty() { "" } else { &results.excerpt }
            }
            Some(Detail::Patch(patch)) => patch,
            Some(Detail::Conversation(digest)) => &digest.searchable(),
            None => "",
        };
        parts.push(long);
        parts.join("\n").trim_end().to_owned()
    }
}
