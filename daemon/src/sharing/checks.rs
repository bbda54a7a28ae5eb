//! What must be true of a record from elsewhere before it is stored.

use hookctl_capture::{RepoPath, redact::MARK};
use hookctl_wire::{Error, Result, limits, text::head};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::Landings;
use crate::memory::{entry::Entry, trace};

/// The lengths of ids, and of git's hashes.
pub const ID: &[usize] = &[32];
pub const HASH: &[usize] = &[40, 64];
/// A file that wasn't hashed as git would has a digest of ours.
pub const BLOB: &[usize] = &[40, 64, 32];

/// Fields that hold ids and hashes, which a person's tools may have put in capitals.
const HEX_FIELDS: [&str; 11] = [
    "id",
    "supersedes",
    "commit",
    "commits",
    "hash",
    "next_commit",
    "landed_in",
    "rewritten_from",
    "base",
    "print",
    "shape",
];

pub fn decode<'a, T: Deserialize<'a>>(record: impl Deserializer<'a>) -> Result<T> {
    serde_path_to_error::deserialize(record).map_err(|error| Error::invalid(error.to_string()))
}

/// Changes every string in a record, given the name of the field that holds it.
pub fn each_string(value: &mut Value, field: &str, change: &impl Fn(&str, &mut String)) {
    match value {
        Value::String(text) => change(field, text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_string(item, field, change)),
        Value::Object(fields) => fields.iter_mut().for_each(|(name, value)| each_string(value, name, change)),
        _ => {}
    }
}

pub fn tidy(record: &mut Value) {
    each_string(record, "", &|field, text| match HEX_FIELDS.contains(&field)
        && text.bytes().all(|it| it.is_ascii_hexdigit())
    {
        true => text.make_ascii_lowercase(),
        false => hookctl_capture::redact::redact_in_place(text),
    });
}

/// Ids and hashes become git's arguments and the store's keys.
pub fn hex<'a, T: std::ops::Deref<Target = str> + 'a>(
    texts: impl IntoIterator<Item = &'a T>,
    lengths: &[usize],
) -> Result<()> {
    let is_hex = |text: &str| lengths.contains(&text.len()) && text.bytes().all(|digit| digit.is_ascii_hexdigit());
    match texts.into_iter().find(|text| !is_hex(text)) {
        Some(text) => Err(Error::invalid(format!("{:?} is not {} hex digits", head(text, 80), lengths[0]))),
        None => Ok(()),
    }
}

pub fn paths<'a>(paths: impl IntoIterator<Item = &'a RepoPath>) -> Result<()> {
    let leaves = |path: &&RepoPath| {
        path.starts_with('/')
            || path.contains('\0')
            || path.split('/').any(|part| part == ".." || part.eq_ignore_ascii_case(".git"))
    };
    match paths.into_iter().find(leaves) {
        Some(path) => Err(Error::invalid(format!("the path {path:?} is not inside the work tree"))),
        None => Ok(()),
    }
}

/// Redaction's marks can be longer than what they replace.
pub fn size(what: &str, text: &str, limit: usize) -> Result<()> {
    if text.len() <= limit { Ok(()) } else { limits::check_size(what, &text.replace(MARK, ""), limit) }
}

pub fn entry(entry: &Entry, landings: &Landings) -> Result<()> {
    hex([&entry.id].into_iter().chain(&entry.supersedes), ID)?;
    hex(entry.commit.iter().chain(landings.hashes()), HASH)?;
    let traced = Vec::from_iter(landings.trace.iter().flat_map(|trace| &trace.added));
    paths(entry.files.iter().map(|file| &file.path).chain(traced.iter().map(|(path, _)| *path)))?;
    if traced.len() > trace::FILES || traced.iter().any(|(_, lines)| lines.0.len() > trace::LINES) {
        return Err(Error::invalid("its trace is too long"));
    }
    let mut ranges =
        entry.files.iter().flat_map(|it| it.lines.into_iter().chain(it.symbol.as_ref().map(|it| it.lines)));
    ranges.try_for_each(|(first, last)| hookctl_capture::paths::lines(Some(first), Some(last)).map(drop))?;
    size("message", &entry.message, limits::MESSAGE_BYTES)?;
    let names = entry.tags.iter().chain(&entry.author).chain([&entry.agent]).chain(&entry.branch).map(String::as_str);
    names.chain(entry.files.iter().map(|it| &*it.path)).try_for_each(|name| size("name", name, limits::NAME_BYTES))?;
    limits::check_count("files", entry.files.len(), limits::FILES)?;
    limits::check_count("tags", entry.tags.len(), limits::TAGS)
}
