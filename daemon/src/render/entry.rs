//! Entries and commits as text.

use hookctl_wire::text::{clean, clip, count, head};

use super::writer::{Tone, Writer, ago, in_quotes, name, some_of};
use crate::{
    answer::{Amended, Change, CommitView, EntryView, FileView, Provenance},
    git::short,
    memory::anchor::State,
};

const LISTED_BYTES: usize = 1200;
const TASK_BYTES: usize = 300;

fn file(file: &FileView) -> String {
    let path = clip(if file.path.is_empty() { "." } else { &file.path }, 200);
    let (lines, symbol) = file.lines.as_ref().map_or((None, None), |it| (it.lines, it.symbol.as_deref()));
    let is_lost = file.lines.is_some() && lines.is_none();
    let lines = match (lines, symbol.map(|name| clip(name, 80))) {
        (Some((first, last)), Some(name)) => format!(":{first}-{last} in {name}"),
        (Some((first, last)), None) => format!(":{first}-{last}"),
        (None, Some(name)) => format!("::{name}"),
        (None, None) => String::new(),
    };
    let cause = match &file.changed_by[..] {
        [] => String::new(),
        commits => format!(" in {}", commits.iter().map(|commit| short(commit)).collect::<Vec<_>>().join(", ")),
    };
    match file.state {
        State::Current => format!("{path}{lines}"),
        State::Changed if is_lost => format!("{path}{lines} (changed since{cause}: the code is not there)"),
        State::Changed => format!("{path}{lines} (changed since{cause})"),
        State::Gone => format!("{path}{lines} (gone{cause})"),
    }
}

fn elsewhere(entry: &EntryView) -> Option<String> {
    entry.elsewhere.then(|| {
        format!("elsewhere: {}", entry.branch.as_deref().map_or("not in this branch".into(), |branch| name(branch, 60)))
    })
}

/// `Ada with codex`, with at most `bytes` for each name.
fn maker(entry: &EntryView, bytes: usize) -> String {
    match entry.author.as_ref().filter(|_| entry.provenance != Provenance::Own) {
        Some(author) if entry.agent == hookctl_capture::agent::USER => name(author, bytes),
        Some(author) => format!("{} with {}", name(author, bytes), name(&entry.agent, bytes)),
        None => name(&entry.agent, bytes),
    }
}

impl Writer {
    pub fn entry_header(&mut self, entry: &EntryView, files: usize) {
        let mut marks = Vec::from_iter(entry.pinned.then(|| "pinned".to_owned()));
        marks.extend(elsewhere(entry));
        marks.extend(entry.private.then(|| "private".into()));
        marks.extend(entry.hidden.then(|| "hidden".into()));
        marks.extend(entry.superseded_by.iter().take(3).map(|id| format!("superseded by {}", short(id))));
        marks.extend((entry.repeats > 0).then(|| count(u64::from(entry.repeats) + 1, "time")));
        let marks: String = marks.iter().map(|mark| format!(" [{mark}]")).collect();
        let tags: String = entry.tags.iter().map(|tag| format!(" #{}", name(tag, 60))).collect();
        let (id, facts) = (
            self.paint(Tone::Notable, short(&entry.id)),
            format!("{} by {}, {}", entry.kind, maker(entry, 60), ago(entry.created_at)),
        );
        self.line(format!("{id} {facts}{}{}", self.paint(Tone::Heading, &marks), self.paint(Tone::Quiet, &tags)));
        if !entry.files.is_empty() {
            self.line(format!("  on {}", some_of(entry.files.iter().map(file), files)));
        }
    }

    /// As one of several.
    pub fn listed_entry(&mut self, entry: &EntryView) {
        let is_commit = entry.provenance == Provenance::Git;
        self.entry_header(entry, if is_commit { 3 } else { 6 });
        let room = if entry.conversation.is_some() { TASK_BYTES } else { LISTED_BYTES };
        // A short note is shown whole; of anything longer, the start and the passage that matched.
        let is_short = !is_commit && entry.message.len() <= room;
        let start = if is_short || (!is_commit && entry.passage.is_none()) {
            &entry.message
        } else {
            head(entry.message.lines().next().unwrap_or_default(), 200)
        };
        let is_cut = self.quote(start, room);
        if let Some(passage) = entry.passage.as_ref().filter(|_| {
            !is_short
                || entry.results.is_some()
                || entry.conversation.is_some()
                || entry.kind == hookctl_capture::record::EntryKind::GitDiff
        }) {
            let beyond = passage.strip_prefix(&clip(start, usize::MAX / 4)).map_or(passage.as_str(), str::trim);
            if !clip(start, usize::MAX / 4).contains(beyond) {
                self.quote(beyond, LISTED_BYTES);
            }
        } else if is_cut {
            self.line(format!("  (cut; {} gives all of it)", self.way("get_memory", "show ID")));
        }
        entry.conversation.iter().for_each(|conversation| self.conversation_summary(conversation));
    }

    pub fn whole_entry(&mut self, entry: &EntryView) {
        self.entry_header(entry, usize::MAX);
        let commit = entry.commit.as_ref().map_or(String::new(), |commit| format!(", commit {}", short(commit)));
        let branch = entry.branch.as_ref().map_or(String::new(), |branch| format!(" on {}", clean(branch)));
        self.line(format!("  at {:.0}{commit}{branch}", entry.created_at));
        self.quote(&entry.message, usize::MAX);
        entry.conversation.iter().for_each(|conversation| self.whole_conversation(conversation));
        if let Some(results) = &entry.results {
            let exit = results.exit_code.map_or(String::new(), |code| format!(", exit status {code}"));
            self.heading(&format!(
                "{:?} in {}: {} passed, {} failed{exit}",
                results.status,
                clean(&results.cwd),
                results.passed,
                results.failed
            ));
            for failure in &results.failures {
                self.line(super::failure::title(failure.name.as_deref(), failure.file.as_deref(), failure.line));
                self.quote(&failure.message, usize::MAX);
            }
        }
        let output = entry
            .results
            .as_ref()
            .map(|results| ("Output", &results.excerpt))
            .or(entry.patch.as_ref().map(|patch| ("Patch", patch)));
        if let Some((title, text)) = output.filter(|(_, text)| !text.is_empty()) {
            self.heading(title);
            self.quote(text, usize::MAX);
        }
    }

    /// On one line, with at most `bytes` of its message.
    pub fn brief_entry(&mut self, entry: &EntryView, bytes: usize) {
        let mut facts =
            Vec::from_iter((!entry.files.is_empty()).then(|| clip(&some_of(entry.files.iter().map(file), 2), 150)));
        facts.extend(elsewhere(entry));
        facts.push(format!("{}, {}", maker(entry, 30), ago(entry.created_at)));
        let mut quoted = in_quotes(&entry.message, bytes);
        if quoted.ends_with("…\"") {
            let rest = format!("cut, see {}", self.way("get_memory", "show ID"));
            quoted = in_quotes(&entry.message, bytes.saturating_sub(rest.len()).max(bytes.min(80)));
            facts.push(rest);
        }
        self.line(format!("- {} {} ({})", self.paint(Tone::Notable, short(&entry.id)), quoted, facts.join("; ")));
    }

    /// On one line of at most `bytes`, without its place, agent and date if those leave its message too little.
    pub fn entry_in(&mut self, entry: &EntryView, bytes: usize) {
        let end = self.text.len() + bytes;
        let mut lengths = (80..=400).rev().step_by(20);
        if !lengths.any(|length| self.within(end, |writer| writer.brief_entry(entry, length))) {
            let has_changed = entry.files.iter().any(|file| file.state != State::Current);
            let mut facts = Vec::from_iter(has_changed.then(|| "changed since".to_owned()));
            facts.extend(
                entry.author.iter().filter(|_| entry.provenance == Provenance::Teammate).map(|it| name(it, 20)),
            );
            let mark = if facts.is_empty() { String::new() } else { format!(" ({})", facts.join("; ")) };
            let message = in_quotes(&entry.message, bytes.saturating_sub(24 + mark.len()));
            self.line(format!("- {} {message}{mark}", short(&entry.id)));
        }
    }

    pub fn amended(&mut self, Amended { id, how, quoted_in, for_team, superseded_by }: &Amended) {
        let id = short(id);
        let done = match (how, quoted_in.as_deref().map(short)) {
            (_, Some(run)) => {
                format!("Erased {id}. Its run still holds the output; `hookctl forget {run}` erases that too.")
            }
            (Change::Hidden, _) => format!("Hid {id} from recall and search. Only `hookctl forget` erases it."),
            (Change::Resolved, _) => format!("Marked {id} as fixed. It opens again if it fails again."),
            (Change::Erased, _) => format!("Erased {id} from the store and its backups."),
            (Change::Restored, _) => format!("Restored {id}."),
            (Change::Pinned, _) => {
                format!("Pinned {id}: it leads every briefing, and no agent can hide or replace it.")
            }
            (Change::Unpinned, _) => format!("Unpinned {id}."),
        };
        let team = match for_team {
            Some(Change::Erased) => " The next `hookctl sync` erases it for the team.",
            Some(_) => " The next `hookctl sync` hides it for the team; only its author can erase it there.",
            None => "",
        };
        self.line(done + team);
        if let Some(successor) = superseded_by.first().map(|it| short(it)) {
            self.line(format!(
                "  Agents get {successor} instead, which supersedes it; `hookctl forget {successor}` ends that."
            ));
        }
    }

    pub fn commit(&mut self, commit: &CommitView, subject_bytes: usize) {
        let agent = if commit.agent == hookctl_capture::agent::USER {
            String::new()
        } else {
            format!(" with {}", clip(&commit.agent, 30))
        };
        let (hash, author) = (self.paint(Tone::Notable, short(&commit.hash)), clip(&commit.author, 40));
        self.line(format!(
            "{hash}|{author}{agent}|{}|{}",
            head(&commit.date, 10),
            clip(&commit.subject, subject_bytes)
        ));
    }
}
