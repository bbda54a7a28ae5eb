//! Brings a cached status up to date with the paths that have been edited, asking git as little as is exact.

use std::{
    ffi::OsString,
    fs::Metadata,
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::Arc,
};

use hookctl_capture::{
    blob::{self, HASHED_BYTES},
    git::{Git, fields, literal},
    paths::{self, Content},
};
use hookctl_wire::{Result, platform};

use super::{
    Files, Look,
    attributes::Concern,
    events::Edits,
    staged::{Entry, Staged},
};
use crate::{
    cache::Version,
    git::status::{Change, Status, folders_above},
};

/// What an edit does to the status.
enum Effect {
    None,
    /// The file's letter in the work-tree column.
    Letter(u8),
    /// It differs from the index, unless git converts it.
    Differs,
    /// Git has to compare it.
    Doubt,
    /// It is untracked, unless it is ignored.
    Appears,
    Vanishes,
}

fn name(path: &Path) -> &[u8] {
    platform::bytes(path.as_os_str())
}

/// `None` where only a whole status can tell.
pub fn apply(look: &Look, mut files: Files, edits: &Edits) -> Result<Option<Files>> {
    let (guard, index, settings) = (look.guard()?, look.index()?, look.settings()?);
    // A file added with `git add -N` may be paired with any deleted one as a rename.
    if files.status.changes.values().any(|change| matches!(change.work, b'A' | b'R' | b'C') && !change.is_conflict()) {
        return Ok(None);
    }
    let (mut letters, mut differing, mut doubtful) = (Vec::new(), Vec::new(), Vec::new());
    let (mut appeared, mut vanished) = (Vec::new(), Vec::new());
    for (path, &came_or_went) in edits {
        let full = look.root().join(path);
        let entry = index.1.get(name(path));
        let is_beyond = files.status.untracked.contains(&[name(path), b"/"].concat())
            || files.status.changes.get(name(path)).is_some_and(Change::is_conflict)
            || guard.submodules.iter().any(|submodule| full.starts_with(&submodule.root))
            || (entry.is_none() && folders_above(name(path)).any(|folder| is_closed(look, &index.1, folder)))
            // Git would match it with a tracked name in another letter case.
            || (entry.is_none() && came_or_went && settings.is_on("core.ignorecase"));
        let file = match full.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound && !is_beyond => None,
            Ok(file) if !file.is_dir() && !platform::has_other_names(&file) && !is_beyond => Some(file),
            _ => return Ok(None),
        };
        let effect = match entry {
            Some(Entry::Folder) => None,
            Some(entry) => Some(of_tracked(look, path, entry, file.as_ref())?),
            None => of_untracked(&files.status, name(path), file.as_ref(), came_or_went),
        };
        match effect {
            None => return Ok(None),
            Some(Effect::None) => {}
            Some(Effect::Letter(letter)) => letters.push((name(path), letter)),
            Some(Effect::Differs) => differing.push(path),
            Some(Effect::Doubt) => doubtful.push(path),
            Some(Effect::Appears) => appeared.push(name(path)),
            Some(Effect::Vanishes) => vanished.push(name(path)),
        }
    }
    let attributes = look.attributes(&Vec::from_iter(differing.iter().map(|path| name(path))), Concern::Content)?;
    for (path, (attributes, _)) in differing.into_iter().zip(attributes) {
        if attributes.is_converted { doubtful.push(path) } else { letters.push((name(path), b'M')) }
    }
    let Some(asked) = ask_git(&guard.git, &doubtful)? else { return Ok(None) };
    letters.extend(doubtful.iter().map(|path| name(path)).zip(asked));
    let appeared = unignored(&guard.git, appeared)?;

    files.version = Version::fresh();
    if !appeared.is_empty() || !vanished.is_empty() {
        files.listing = Version::fresh();
    }
    let status = Arc::make_mut(&mut files.status);
    for (name, letter) in letters {
        let change =
            status.changes.entry(name.to_vec()).or_insert(Change { index: b' ', work: b' ', renamed_from: None });
        change.work = letter;
        if [change.index, change.work] == *b"  " {
            status.changes.remove(name);
        }
    }
    vanished.into_iter().for_each(|name| _ = status.untracked.remove(name));
    let lists_all = look.lists_all_untracked()?;
    status
        .untracked
        .extend(appeared.into_iter().map(|name| if lists_all { name } else { as_listed(name, &index.1) }.to_vec()));
    Ok(Some(files))
}

/// Whether status stays out of a folder: another repository, or one in the place of a tracked file or a submodule.
fn is_closed(look: &Look, staged: &Staged, folder: &[u8]) -> bool {
    staged.get(&folder[..folder.len() - 1]).is_some_and(|entry| entry != Entry::Folder)
        || look.root().join(platform::os_string(folder)).join(".git").exists()
}

/// Git changes no line end in a text without a carriage return. A file that is the same again is left to git, which
/// also goes by the size that it has noted.
fn of_tracked(look: &Look, path: &Path, entry: Entry, file: Option<&Metadata>) -> Result<Effect> {
    Ok(match (entry, file) {
        // In a sparse checkout, git looks at an excluded file only while it is there.
        (Entry::File(_), None) if !look.settings()?.is_on("core.sparsecheckout") => Effect::Letter(b'D'),
        (Entry::File(_), Some(file)) if file.is_file() => match paths::read(look.root(), path, HASHED_BYTES) {
            Content::Bytes(bytes) if memchr::memchr(b'\r', &bytes).is_none() => {
                let is_sha256 = look.settings()?.object_format() == "sha256";
                if Entry::of_blob(&blob::hash("blob", &bytes, is_sha256)) == entry {
                    Effect::Doubt
                } else {
                    Effect::Differs
                }
            }
            _ => Effect::Doubt,
        },
        _ => Effect::Doubt,
    })
}

fn of_untracked(status: &Status, name: &[u8], file: Option<&Metadata>, came_or_went: bool) -> Option<Effect> {
    let is_listable = file.is_some_and(|file| file.is_file() || file.is_symlink());
    Some(match (came_or_went, is_listable) {
        (false, _) => Effect::None,
        (true, true) => Effect::Appears,
        (true, false) if status.untracked.contains(name) => Effect::Vanishes,
        // It may have been the last file of an untracked folder.
        (true, false) if status.is_untracked(name) => return None,
        (true, false) => Effect::None,
    })
}

/// An untracked file shows as the highest folder above it that holds no tracked one.
fn as_listed<'a>(name: &'a [u8], staged: &Staged) -> &'a [u8] {
    folders_above(name).find(|folder| staged.get(&folder[..folder.len() - 1]) != Some(Entry::Folder)).unwrap_or(name)
}

/// Without the index, which git would take longer to read than to answer.
fn unignored<'a>(git: &Git, mut names: Vec<&'a [u8]>) -> Result<Vec<&'a [u8]>> {
    if names.is_empty() {
        return Ok(names);
    }
    // A name that starts with a colon would be read as magic.
    let input = names.iter().flat_map(|name| [b"./", *name, b"\0"].concat()).collect();
    let output = git.feed(["check-ignore", "--no-index", "-z", "--stdin"], input)?.collect()?;
    if !matches!(output.status.code(), Some(0 | 1)) {
        return Err(Git::complaint(&output.stderr));
    }
    names.retain(|name| !fields(&output.stdout).any(|ignored| ignored.strip_prefix(b"./") == Some(name)));
    Ok(names)
}

/// A status limited to some paths reports renames and untracked folders differently from a whole one, so only its
/// work-tree column for tracked files is believed.
fn ask_git(git: &Git, paths: &[&PathBuf]) -> Result<Option<Vec<u8>>> {
    if paths.is_empty() {
        return Ok(Some(Vec::new()));
    }
    // Threads cost more than a few paths do.
    let git = git.clone().with("core.preloadIndex", "false");
    let arguments = ["--no-branch", "--no-renames", "-uno", "--"].map(OsString::from);
    let changes = Status::read(&git, arguments.into_iter().chain(paths.iter().map(literal)))?.changes;
    let is_expected = |(changed, change): (&Vec<u8>, &Change)| {
        paths.iter().any(|path| name(path) == changed) && b" MDT".contains(&change.work)
    };
    let letters = paths.iter().map(|path| changes.get(name(path)).map_or(b' ', |change| change.work));
    Ok(changes.iter().all(is_expected).then(|| letters.collect()))
}
