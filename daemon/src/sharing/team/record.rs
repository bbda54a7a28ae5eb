//! The files of the team's ref, one for each note and run. This is a stored format: a field added later needs a default.

use hookctl_capture::{
    CommitId, EntryId, RunId,
    print::Print,
    record::{Anchor, EntryKind},
};
use hookctl_wire::{Error, Result, limits};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{
    memory::{
        entry::Entry,
        merge::{Held, Standing},
        run::{Run, Source},
    },
    sharing::{
        Landings,
        checks::{self, HASH, ID, decode},
        machine::Machine,
        portable::make_portable,
    },
};

const VERSION: u64 = 1;
pub const RUNS: &str = "runs";
/// How many notes one may supersede, and how many commits may hold its work.
const LINKS: usize = 500;
/// How far a teammate's clock may be ahead. A note dated later than that would lead every briefing.
const SKEW: SignedDuration = SignedDuration::from_mins(10);
/// The line hashes that a note has room for, at eight bytes each.
const HASHES: usize = limits::RECORD_BYTES / 16;

/// What a file's path says of it.
#[derive(Debug, Clone, PartialEq)]
pub enum Slot {
    Note(EntryId),
    /// Runs take turns in the order in which they are sent.
    Run(u64, RunId),
}

impl Slot {
    /// `None` for a file that isn't ours to read.
    pub fn of(path: &str) -> Option<Self> {
        let (folder, name) = path.strip_suffix(".json")?.rsplit_once('/')?;
        let (turn, id) = name.split_once('-').unwrap_or(("", name));
        let is_id = id.len() == ID[0] && id.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'));
        let slot = match folder {
            RUNS => Self::Run(turn.parse::<u32>().ok()?.into(), id.into()),
            _ => Self::Note(id.into()),
        };
        (is_id && slot.path() == path).then_some(slot)
    }

    /// Small folders keep a push small, however many notes there are.
    pub fn path(&self) -> String {
        match self {
            Self::Note(id) => format!("notes/{}/{}/{id}.json", &id[..1], &id[1..3]),
            Self::Run(turn, id) => format!("{RUNS}/{turn:08}-{id}.json"),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Fields {
    version: u64,
    id: EntryId,
    #[serde(rename = "type")]
    kind: EntryKind,
    message: String,
    author: String,
    agent: String,
    #[serde(default)]
    tags: Vec<String>,
    created_at: Timestamp,
    commit: Option<CommitId>,
    branch: Option<String>,
    #[serde(default)]
    files: Vec<Anchor>,
    #[serde(flatten)]
    standing: Standing,
    #[serde(flatten)]
    landings: Landings,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

/// A note, or the erasure of a note or run.
#[derive(Default)]
pub struct Note {
    pub held: Held,
    pub landings: Landings,
    /// A later version's fields, which are written back as they came.
    pub unknown: Map<String, Value>,
}

pub enum Record {
    Note(Box<Note>),
    /// As an export has it.
    Run(Value),
    Newer,
}

impl Record {
    /// Checked and redacted.
    pub fn read(slot: &Slot, bytes: &[u8]) -> Result<Self> {
        let mut value: Value = serde_json::from_reader(crate::sharing::source::decoded(bytes))?;
        match value["version"].as_u64() {
            Some(VERSION) => {}
            Some(VERSION..) => return Ok(Self::Newer),
            _ => return Err(Error::invalid("its version is missing, or not a whole number")),
        }
        checks::tidy(&mut value);
        let id = match slot {
            Slot::Note(id) => id.as_str(),
            Slot::Run(_, id) => id,
        };
        if value["id"] != id {
            return Err(Error::invalid("its id is not the one in its name"));
        }
        Ok(match slot {
            Slot::Run(..) => Self::Run(check_run(value)?),
            Slot::Note(_) if value["erased"] == true => {
                Self::Note(Note { held: Held { entry: None, standing: Standing::erased() }, ..Note::default() }.into())
            }
            Slot::Note(_) => Self::Note(read_note(decode(value)?)?.into()),
        })
    }
}

fn read_note(fields: Fields) -> Result<Note> {
    let Fields {
        id, kind, message, author, agent, tags, commit, branch, files, standing, mut landings, unknown, ..
    } = fields;
    let now = Timestamp::now();
    let created_at = if fields.created_at.duration_since(now) > SKEW { now } else { fields.created_at };
    let entry = Entry {
        id,
        kind,
        message,
        agent,
        author: Some(author).filter(|name| !name.trim().is_empty()),
        private: false,
        arrived: true,
        tags,
        created_at: Timestamp::from_microsecond(created_at.as_microsecond()).unwrap_or(now),
        commit,
        branch,
        pinned: false,
        hidden: false,
        repeats: 0,
        files,
        supersedes: standing.supersedes.keys().cloned().collect(),
        detail: None,
    };
    // These would move our own entries to another commit.
    landings.rewritten_from.clear();
    checks::entry(&entry, &landings)?;
    limits::check_count("links", entry.supersedes.len().max(landings.landed_in.len()), LINKS)?;
    if !entry.is_shareable() || entry.author.is_none() || entry.message.trim().is_empty() {
        return Err(Error::invalid("it is not a decision or message with a text and an author"));
    }
    let fits = |anchor: &Anchor| {
        let length = anchor.print.as_ref().map_or(0, |print| print.0.len());
        let ranges = anchor.lines.into_iter().chain(anchor.symbol.as_ref().map(|symbol| symbol.lines));
        length == 0 || ranges.map(|(first, _)| first as usize).all(|first| first <= length)
    };
    if !entry.files.iter().all(fits) {
        return Err(Error::invalid("it cites lines that its file didn't have"));
    }
    Ok(Note { held: Held { entry: Some(entry), standing }, landings, unknown })
}

/// The rest is checked as an import's runs are.
fn check_run(mut value: Value) -> Result<Value> {
    let run: Run = decode(&value)?;
    let is_clean = run.content.is_clean() && run.content.commit.is_some() && run.source != Source::Upgrade;
    if !is_clean || run.author.as_ref().is_none_or(String::is_empty) || *run.entry != *run.id {
        return Err(Error::invalid("it is not a run on a clean commit with an author"));
    }
    checks::hex(&run.content.tree, HASH).and(checks::paths([&run.cwd.into()]))?;
    run.author.iter().chain(&run.branch).try_for_each(|name| checks::size("name", name, limits::NAME_BYTES))?;
    let messages = value["failed"].as_array().into_iter().flatten().filter_map(|failed| failed["message"].as_str());
    messages.chain(run.command.as_deref()).try_for_each(|text| checks::size("message", text, limits::MESSAGE_BYTES))?;
    // Where work has landed is for git to say.
    value.as_object_mut().into_iter().for_each(|fields| _ = fields.remove("landed_in"));
    Ok(value)
}

fn file(value: &Value) -> Result<Vec<u8>> {
    Ok((serde_json::to_string_pretty(value)? + "\n").into_bytes())
}

pub fn write_erasure(id: &str) -> Result<Vec<u8>> {
    file(&json!({"version": VERSION, "id": id, "erased": true}))
}

/// Gives the file, and the message as it is there. `name` is for an entry that has no author.
pub fn write_note(entry: Entry, note: Note, name: &str, machine: &Machine) -> Result<(Vec<u8>, String)> {
    let Entry { id, kind, message, agent, author, tags, created_at, commit, branch, mut files, .. } = entry;
    // Shapes go first, since git can mostly give them back. A file without a print is followed by its name.
    let mut room = HASHES;
    let mut fits = |print: &Print| room.checked_sub(print.0.len()).map(|left| room = left).is_some();
    files.iter_mut().flat_map(|file| &mut file.print).filter(|print| !fits(print)).for_each(|print| print.0.clear());
    for file in &mut files {
        file.shape = file.shape.take().filter(|shape| file.print != Some(Print::default()) && fits(shape));
    }
    let (Note { held: Held { standing, .. }, landings, unknown }, author) = (note, author.unwrap_or(name.into()));
    let version = VERSION;
    let fields = Fields {
        version,
        id,
        kind,
        message,
        author,
        agent,
        tags,
        created_at,
        commit,
        branch,
        files,
        standing,
        landings,
        unknown,
    };
    let mut value = serde_json::to_value(fields)?;
    make_portable(&mut value, machine);
    Ok((file(&value)?, value["message"].as_str().unwrap_or_default().to_owned()))
}

/// Gives the file, and the command as it is there.
pub fn write_run(run: &Run, name: &str, machine: &Machine) -> Result<(Vec<u8>, String)> {
    let mut run = run.clone();
    (run.entry, run.stashes, run.newest_stash) = (run.id.as_str().into(), 0, None);
    run.author.get_or_insert(name.into());
    let tools = run.tools.join(", ");
    let mut value = crate::sharing::runs::whole(run)?;
    value["version"] = VERSION.into();
    make_portable(&mut value, machine);
    Ok((file(&value)?, value["command"].as_str().map_or(tools, str::to_owned)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const ID: &str = "0123456789abcdef0123456789abcdef";

    fn read(change: Value) -> Result<Record> {
        let mut note = json!({
            "version": 1, "id": ID, "type": "decision", "message": "Prices are in cents", "author": "Ada",
            "agent": "user", "created_at": "2026-06-01T12:00:00Z",
        });
        note.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
        Record::read(&Slot::Note(ID.into()), format!("\u{feff}{note}\r\n").as_bytes())
    }

    #[test]
    fn only_a_records_own_path_is_a_slot() {
        for slot in [Slot::Note(ID.into()), Slot::Run(7, ID.into())] {
            assert_eq!(Slot::of(&slot.path()), Some(slot));
        }
        let others =
            [format!("notes/{ID}.json"), format!("runs/7-{ID}.json"), "notes/é/é.json".into(), "a/.json".into()];
        assert_eq!(others.map(|path| Slot::of(&path)), [None, None, None, None]);
    }

    #[test]
    fn a_note_can_neither_pin_itself_nor_date_itself_ahead() {
        let change =
            json!({"pinned": true, "created_at": "2999-01-01T00:00:00Z", "message": "password=hunter2hunter2"});
        let Ok(Record::Note(note)) = read(change) else { panic!("it is read") };
        let entry = note.held.entry.unwrap();
        assert_eq!((entry.pinned, entry.message.as_str()), (false, "password=[REDACTED]"));
        assert!(entry.created_at <= Timestamp::now());
    }

    #[test]
    fn what_breaks_a_rule_is_refused_and_a_newer_version_is_left_alone() {
        for change in [
            json!({"files": [{"path": "../outside"}]}),
            json!({"files": [{"path": ".GIT/config"}]}),
            json!({"files": [{"path": "a", "lines": [3, 4], "print": "00000001"}]}),
            json!({"commit": "--output=x"}),
            json!({"id": "f".repeat(32)}),
            json!({"type": "conversation"}),
            json!({"author": " "}),
            json!({"message": "x".repeat(70_000)}),
            json!({"supersedes": {"not an id": 1}}),
            json!({"version": null}),
        ] {
            assert!(read(change.clone()).is_err(), "{change}");
        }
        assert!(matches!(read(json!({"version": 2, "message": []})), Ok(Record::Newer)));
    }
}
