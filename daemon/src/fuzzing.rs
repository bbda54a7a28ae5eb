//! The ways in for the `fuzz` crate.

use std::path::Path;

use hookctl_capture::{conversation::Written, git::Git};
use hookctl_transcripts::Event;
use hookctl_wire::{
    Home, Result,
    message::{Call, Output},
};
use jiff::Timestamp;

use crate::{
    git::{blame::Blame, log::Commits, patch::Patch, status::Status},
    memory::{
        conversation::{Digest, Source},
        entry::Entry,
    },
    ops::{self, Caller},
    page::Pager,
    serve::connection,
    sharing::team::{Record, Slot},
};

/// A daemon without its socket.
pub struct Daemon(ops::Daemon);

impl Daemon {
    pub fn new(home: Home) -> Self {
        Self(ops::Daemon::new(home))
    }

    pub fn answer(&self, call: Call) -> Result<Output> {
        connection::answer(&self.0, Caller::at(call.repo.clone()), call)
    }
}

/// Takes the bytes as a file of a team's ref, in the place of a note and of a run with this id. Gives the texts of a
/// note that is accepted: its message, then its paths.
pub fn read_synced_record(bytes: &[u8], id: &str) -> Vec<String> {
    let _ = Record::read(&Slot::Run(1, id.into()), bytes);
    let Ok(Record::Note(note)) = Record::read(&Slot::Note(id.into()), bytes) else { return Vec::new() };
    let texts = |entry: Entry| [entry.message].into_iter().chain(entry.files.into_iter().map(|file| file.path.into()));
    note.held.entry.into_iter().flat_map(texts).collect()
}

/// Gives a transcript's digest as it is stored, and the texts that answers show of it.
pub fn digest(events: &[(Timestamp, Event<Written>)]) -> (String, Vec<String>) {
    let digest = Digest::new("session").fold(Source::Transcript, events);
    let said = digest.requests().chain(digest.reply()).map(str::to_owned);
    let shown = said.chain(digest.todos().into_iter().map(|todo| todo.text)).collect();
    (serde_json::to_string(&digest).unwrap_or_default(), shown)
}

/// Takes the bytes as the output of `git log`, `status`, `blame` and `diff` in turn, and gives the pages made of them.
pub fn read_git_output(bytes: &[u8], root: &Path) -> Vec<String> {
    let mut pager = Pager::new(1);
    Commits(bytes).map_while(Result::ok).for_each(|commit| pager.line(commit.subject));
    if let Ok(status) = Status::parse(&mut &*bytes) {
        status.change_lines().chain(status.untracked_lines()).chain(status.paths()).for_each(|line| pager.line(line));
    }
    if let Ok(blame) = Blame::parse(&mut &*bytes) {
        pager.line(blame.lines().to_string());
    }
    let _ =
        Patch { git: &Git::at(root), sides: Vec::new(), path: None, with_untracked: false, known: Default::default() }
            .parse(bytes, &mut pager);
    pager.finish().into_iter().flatten().map(|page| page.text).collect()
}
