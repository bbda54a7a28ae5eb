//! What is known of the uncommitted change without a whole `git diff`. Status says which files differ, and each file's
//! patch is kept until that file changes.

use std::{collections::HashMap, sync::Arc};

use hookctl_capture::{
    CommitId,
    blob::{self, Mode},
    git::text,
    paths::{self, Content, is_within},
    snapshot::FILES,
};
use hookctl_wire::{Result, platform};

use super::{NAMED, Tree, content};
use crate::{
    cache::Key,
    git::{
        objects,
        odb::Odb,
        patch::{self, Known, Patch},
    },
    worktree::attributes::{Attributes, Concern},
};

/// Of all the changed files together. More is streamed from git.
const BYTES: usize = 2 << 20;

struct File<'a> {
    path: &'a [u8],
    bytes: Vec<u8>,
    is_executable: bool,
    attributes: Attributes,
    /// Of all that its patch depends on.
    key: Key,
}

/// Of the work tree against `head`, in `folder` or everywhere.
pub fn known(tree: &Tree, head: &CommitId, folder: Option<&str>) -> Result<Known> {
    let (status, untracked) = (&tree.files()?.status, content::untracked(tree)?);
    let is_asked = |path: &&Vec<u8>| folder.is_none_or(|folder| is_within(text(path).trim_end_matches('/'), folder));
    let names = status.changes.iter().flat_map(|(path, change)| [path].into_iter().chain(&change.renamed_from));
    let changed = Vec::from_iter(names.filter(is_asked).cloned());
    let is_in_submodule = folder.is_some() && !tree.look.guard()?.submodules.is_empty();
    if changed.len() > NAMED || untracked.len() > FILES || is_in_submodule || tree.look.refs()?.has_replacements {
        return Ok(Known::default());
    }
    let untracked = Vec::from_iter(untracked.iter().filter(is_asked).cloned());
    let paths = Vec::from_iter(changed.iter().chain(&untracked).map(Vec::as_slice));
    let attributes = tree.look.attributes(&paths, Concern::Patch)?;
    let generated = paths.iter().zip(&attributes).filter_map(|(path, (it, _))| Some((path.to_vec(), it.is_generated?)));
    let is_edited = |path: &Vec<u8>| {
        status.changes.get(path).is_some_and(|it| b" M".contains(&it.index) && b" M".contains(&it.work))
    };
    let output = match changed.iter().all(is_edited) {
        true => read(tree, head, &changed, &attributes).map(|files| output(tree, head, &files)).transpose()?.flatten(),
        false => None,
    };
    Ok(Known { generated: Some(generated.collect()), output, changed: Some(changed), untracked: Some(untracked) })
}

/// `None` unless they are small, regular text files.
fn read<'a>(
    tree: &Tree,
    head: &CommitId,
    paths: &'a [Vec<u8>],
    attributes: &[(Attributes, Key)],
) -> Option<Vec<File<'a>>> {
    let mut room = BYTES;
    let read = |(path, &(attributes, rules)): (&'a Vec<u8>, &(Attributes, Key))| {
        let name = platform::os_string(path);
        let metadata = tree.look.root().join(&name).symlink_metadata().ok().filter(|it| it.is_file())?;
        let Content::Bytes(bytes) = paths::read(tree.look.root(), &name, room as u64) else { return None };
        room -= bytes.len();
        let is_executable = platform::is_executable(&metadata);
        let key = Key::of((tree.look.root(), &tree.look.version, head, rules, &bytes, is_executable));
        (!paths::is_binary(&bytes)).then_some(File { path, bytes, is_executable, attributes, key })
    };
    paths.iter().zip(attributes).map(read).collect()
}

/// As `git diff --numstat -z --patch` prints it. `None` if git takes one of them for binary.
fn output(tree: &Tree, head: &CommitId, files: &[File]) -> Result<Option<Vec<u8>>> {
    let (cache, slot) = (&tree.caches.pieces, |file: &File| Key::of((tree.look.root(), file.path)));
    let keep = |file: &File, piece: Arc<[u8]>| {
        cache.put_for(Some(&tree.look.version), slot(file), (file.key, Arc::clone(&piece)), piece.len())
    };
    let mut pieces = HashMap::new();
    for file in files {
        let made =
            || Ok::<_, hookctl_wire::Error>(compare(tree, head, file)?.inspect(|piece| keep(file, Arc::clone(piece))));
        let kept = cache.get(slot(file)).filter(|(key, _)| *key == file.key);
        pieces.extend(kept.map_or_else(made, |(_, piece)| Ok(Some(piece)))?.map(|piece| (file.path, piece)));
    }
    let missing = Vec::from_iter(files.iter().filter(|file| !pieces.contains_key(file.path)));
    if !missing.is_empty() {
        let known =
            Known { changed: Some(missing.iter().map(|file| file.path.to_vec()).collect()), ..Known::default() };
        let (git, sides) = (&tree.look.guard()?.git, vec![head.to_string()]);
        let mut printed = Patch { git, sides, path: None, with_untracked: false, known }.pieces()?;
        for file in missing {
            let piece = Arc::<[u8]>::from(printed.remove(&patch::header(file.path, file.path)).unwrap_or_default());
            // Git may have read a later text than we did.
            if paths::read(tree.look.root(), platform::os_string(file.path), BYTES as u64)
                == Content::Bytes(file.bytes.clone())
            {
                keep(file, Arc::clone(&piece));
            }
            pieces.insert(file.path, piece);
        }
    }
    let (mut counts, mut patches) = (Vec::new(), Vec::new());
    for (path, piece) in files.iter().map(|file| (file.path, &pieces[file.path])).filter(|(_, piece)| !piece.is_empty())
    {
        let lines = piece.split(|&byte| byte == b'\n');
        if lines.clone().any(|line| line.starts_with(b"Binary files ")) {
            return Ok(None);
        }
        let hunks = lines.skip_while(|line| !line.starts_with(b"@@ "));
        let [added, removed] = [b"+", b"-"].map(|sign| hunks.clone().filter(|line| line.starts_with(sign)).count());
        counts.extend([format!("{added}\t{removed}\t").as_bytes(), path, b"\0"].concat());
        patches.extend_from_slice(piece);
    }
    Ok(Some([counts, patches].join(&0)))
}

/// The patch of a file that git would neither convert nor give to a driver, and whose name needs no quotes.
fn compare(tree: &Tree, head: &CommitId, file: &File) -> Result<Option<Arc<[u8]>>> {
    let settings = tree.look.settings()?;
    let is_staged = tree.files()?.status.changes.get(file.path).is_some_and(|change| change.index != b' ');
    let is_plain = tree.look.is_compared(file.path)?
        && (settings.believes_executable_bit() || !is_staged)
        && !file.attributes.is_converted
        && !file.attributes.has_driver
        && !file.bytes.contains(&b'\r')
        && file.path.iter().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(byte))
        && !["diff.default.", "core.bigfilethreshold"].iter().any(|key| settings.has_any_of(key));
    let Some(old) = is_plain.then(|| committed(tree, head, file)).transpose()?.flatten() else { return Ok(None) };
    let (Ok(before), Ok(after)) = (str::from_utf8(&old), str::from_utf8(&file.bytes)) else { return Ok(None) };
    let hunks = objects::hunks(before, after)?;
    // Git and libgit2 differ in where they cut a function's name that isn't ASCII, or that ends in an odd space.
    if hunks.is_empty()
        || before.contains(['\x0b', '\x0c'])
        || paths::is_binary(&old)
        || hunks.lines().any(|line| line.starts_with("@@ ") && !line.is_ascii())
    {
        return Ok(None);
    }
    let (digits, path) = (abbreviation(tree, head)?, text(file.path));
    let [old, new] =
        [&old[..], &file.bytes].map(|bytes| blob::object_id("blob", bytes, Some(head))[..digits].to_owned());
    let (header, mode) = (patch::header(file.path, file.path), if file.is_executable { 100755 } else { 100644 });
    Ok(Some(format!("{header}index {old}..{new} {mode}\n--- a/{path}\n+++ b/{path}\n{hunks}").into_bytes().into()))
}

/// Its text in `head`, if its mode is the same there.
fn committed(tree: &Tree, head: &CommitId, file: &File) -> Result<Option<Arc<[u8]>>> {
    let key = Key::of((head, file.path, file.is_executable));
    if let Some(text) = tree.caches.committed.get(key) {
        return Ok(Some(text));
    }
    let (odb, mode) =
        (Odb::open(tree.look.layout(), Some(head))?, if file.is_executable { Mode::Executable } else { Mode::Plain });
    let version = odb.commit(head)?.map(|commit| odb.file(commit.tree, &text(file.path))).transpose()?.flatten();
    let text = version.filter(|it| it.mode == mode).map(|it| odb.blob(&it.blob, BYTES as u64)).transpose()?.flatten();
    Ok(text.map(Arc::<[u8]>::from).inspect(|text| tree.caches.committed.put(key, Arc::clone(text), text.len())))
}

/// How many digits git shows of a hash here. That goes by the number of packed objects, and so changes with the packs.
fn abbreviation(tree: &Tree, head: &CommitId) -> Result<usize> {
    let packs = tree.look.layout().common_dir.join("objects/pack");
    let key = Key::of((&packs, packs.metadata().and_then(|it| it.modified()).ok()));
    let ask =
        || tree.look.git.clone().with("core.abbrev", "auto").output(["rev-parse", "--short", &"f".repeat(head.len())]);
    let sample = tree.caches.committed.get(key).map_or_else(|| ask().map(Arc::from), Ok)?;
    tree.caches.committed.put(key, Arc::clone(&sample), sample.len());
    Ok(sample.trim_ascii().len().min(head.len()))
}
