//! Streams a patch into pages: first its list of files, then the hunks of those worth reading.

use std::{
    collections::{HashMap, HashSet},
    ffi::{OsStr, OsString},
    io::{BufRead, BufReader},
};

use hookctl_capture::git::{Git, Running, literal, text};
use hookctl_wire::{Result, platform};

use super::{field, next_field, objects, plumbing, quote, untracked::Untracked};
use crate::{
    cache::Key,
    page::{Pager, Pieces},
};

const PLAIN: &[&str] = &[
    "diff",
    "--raw",
    "--numstat",
    "-z",
    "--patch",
    "-M",
    "-l1000",
    "-U3",
    "--inter-hunk-context=0",
    "--diff-algorithm=myers",
    "--indent-heuristic",
    "--src-prefix=a/",
    "--dst-prefix=b/",
    "--submodule=short",
    "--no-ext-diff",
    "--no-textconv",
    "--no-relative",
    "--no-color",
    "-O/dev/null",
];
const LOCK_FILES: &[&str] = &[
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "go.sum",
    "go.work.sum",
    "packages.lock.json",
    "Package.resolved",
    ".terraform.lock.hcl",
];
const GENERATED_ENDS: &[&str] =
    &[".min.js", ".min.css", ".js.map", ".css.map", ".pb.go", "_pb2.py", ".pb.cc", ".pb.h", ".g.dart", ".designer.cs"];
/// Files whose attributes are asked for at once.
const BATCH: usize = 4000;

pub struct Patch<'a> {
    pub git: &'a Git,
    /// What `git diff` compares.
    pub sides: Vec<String>,
    pub path: Option<&'a OsStr>,
    pub with_untracked: bool,
    /// What git needn't be asked.
    pub known: Known,
}

#[derive(Default)]
pub struct Known {
    /// The only tracked files that may differ.
    pub changed: Option<Vec<Vec<u8>>>,
    /// What `git diff` would print.
    pub output: Option<Vec<u8>>,
    pub untracked: Option<Vec<Vec<u8>>>,
    /// The files for which `linguist-generated` is set, either way.
    pub generated: Option<HashMap<Vec<u8>, bool>>,
}

struct Listed {
    letter: char,
    path: Vec<u8>,
    renamed_from: Option<Vec<u8>>,
    /// Lines added and removed; `None` for a binary file.
    counts: Option<(u64, u64)>,
}

/// The first line of a file's patch.
pub fn header(old: &[u8], new: &[u8]) -> String {
    let side = |prefix: &str, path: &[u8]| quote::path(&format!("{prefix}{}", text(path))).into_owned();
    format!("diff --git {} {}\n", side("a/", old), side("b/", new))
}

/// What the list has come to so far. Only digests of headers are kept, since a patch may have a million files.
#[derive(Default)]
struct List {
    waiting: Vec<Listed>,
    left_out: HashSet<Key>,
    files: u64,
    added: u64,
    removed: u64,
}

impl Patch<'_> {
    /// Tells whether anything differs.
    pub fn write(&self, pager: &mut Pager) -> Result<bool> {
        if let Some(output) = &self.known.output {
            return self.write_from(&output[..], pager, |_| Ok(()));
        }
        self.write_from(self.start()?, pager, |output| output.into_inner().finish())
    }

    fn start(&self) -> Result<BufReader<Running>> {
        let (mut git, mut arguments) =
            (self.git.clone().with("core.abbrev", "auto"), self.arguments(PLAIN, &self.sides));
        if let Some(changed) = &self.known.changed {
            arguments.truncate(PLAIN.len() + self.sides.len() + 1);
            arguments.extend(changed.iter().map(|path| literal(platform::os_string(path))));
            git = git.with("core.preloadIndex", "false");
        }
        Ok(BufReader::with_capacity(64 * 1024, git.start(arguments)?))
    }

    /// The patch of each of the `changed` files that has one, by its first line.
    pub fn pieces(&self) -> Result<HashMap<String, Vec<u8>>> {
        let (output, mut pieces, mut header) =
            (self.start()?.into_inner().output()?, HashMap::<_, Vec<_>>::new(), String::new());
        let patch = memchr::memmem::find(&output, b"\0\0").map_or(&[][..], |end| &output[end + 2..]);
        for line in patch.split_inclusive(|&byte| byte == b'\n') {
            if line.starts_with(b"diff --git ") {
                header = text(line);
            }
            pieces.entry(header.clone()).or_default().extend(line);
        }
        Ok(pieces)
    }

    fn write_from<R: BufRead>(
        &self,
        mut output: R,
        pager: &mut Pager,
        finish: impl FnOnce(R) -> Result<()>,
    ) -> Result<bool> {
        let mut list = List::default();
        self.list_tracked(&mut output, &mut list, pager)?;
        self.each_untracked(pager, |path, pager| {
            let counts = Untracked::open(self.git.dir(), &path)
                .and_then(|file| file.count_lines().ok()?)
                .map(|lines| (lines, 0));
            self.list(&mut list, Listed { letter: '?', path, renamed_from: None, counts }, pager)
        })?;
        self.flush(&mut list, pager)?;
        if list.files > 0 {
            let plural = if list.files == 1 { "" } else { "s" };
            let note =
                if list.left_out.is_empty() { "" } else { "; name a file as `path` to see one that is left out" };
            pager.line(format!("{} file{plural}, +{} -{}{note}\n", list.files, list.added, list.removed));
        }
        copy_hunks(&mut output, &list.left_out, pager)?;
        if !pager.is_full() {
            finish(output)?;
        }
        self.each_untracked(pager, |path, pager| {
            let header = header(&path, &path);
            let file = Untracked::open(self.git.dir(), &path).filter(|_| !list.left_out.contains(&Key::of(&header)));
            Ok(file.map_or(Ok(()), |file| file.write(&header, &text(&path), pager))?)
        })?;
        Ok(list.files > 0)
    }

    /// Reads what `git diff` printed, without starting git for the files in it.
    #[cfg(feature = "fuzzing")]
    pub fn parse(&self, mut output: &[u8], pager: &mut Pager) -> Result<()> {
        self.list_tracked(&mut output, &mut List::default(), pager)?;
        copy_hunks(&mut output, &HashSet::new(), pager)
    }

    fn arguments(&self, fixed: &[&str], sides: &[String]) -> Vec<OsString> {
        let words = fixed.iter().copied().chain(sides.iter().map(String::as_str)).chain(["--"]);
        words.map(OsString::from).chain(self.path.map(literal)).collect()
    }

    /// Reads the `--raw` records, then the `--numstat` records, up to the empty field before the patch.
    fn list_tracked(&self, output: &mut impl BufRead, list: &mut List, pager: &mut Pager) -> Result<()> {
        let (mut letters, mut unhashed) = (HashMap::new(), HashMap::new());
        while !pager.is_full()
            && let Some(record) = next_field(output)?.filter(|record| !record.is_empty())
        {
            if let Some(raw) = record.strip_prefix(b":") {
                let raw = text(raw);
                let [old_mode, new_mode, old, new, status] = raw.split(' ').collect::<Vec<_>>()[..] else { continue };
                if status.starts_with('R') {
                    field(output)?;
                }
                let path = Key::of(field(output)?);
                if status != "M" {
                    letters.insert(path, status.chars().next().unwrap_or('M'));
                } else if old_mode == new_mode && new.bytes().all(|digit| digit == b'0') {
                    unhashed.insert(path, old.to_owned());
                }
                continue;
            }
            let [added, removed, path] = record.splitn(3, |&byte| byte == b'\t').collect::<Vec<_>>()[..] else {
                continue;
            };
            let renamed_from = path.is_empty().then(|| field(output)).transpose()?;
            let path = if path.is_empty() { field(output)? } else { path.to_vec() };
            let counts = text(added).parse().ok().zip(text(removed).parse().ok());
            // Since we never refresh the index, git lists a binary file that was merely touched.
            let is_same = |blob: &String| objects::file_is_blob(&self.git.dir().join(platform::os_string(&path)), blob);
            if counts.is_some() || !unhashed.get(&Key::of(&path)).is_some_and(is_same) {
                let letter = letters.get(&Key::of(&path)).copied().unwrap_or('M');
                self.list(list, Listed { letter, path, renamed_from, counts }, pager)?;
            }
        }
        Ok(())
    }

    fn each_untracked(
        &self,
        pager: &mut Pager,
        mut visit: impl FnMut(Vec<u8>, &mut Pager) -> Result<()>,
    ) -> Result<()> {
        if !self.with_untracked || pager.is_full() {
            return Ok(());
        }
        if let Some(known) = &self.known.untracked {
            return known.iter().try_for_each(|path| if pager.is_full() { Ok(()) } else { visit(path.clone(), pager) });
        }
        let mut paths =
            BufReader::new(self.git.start(self.arguments(&["ls-files", "--others", "--exclude-standard", "-z"], &[]))?);
        while let Some(path) = next_field(&mut paths)? {
            visit(path, pager)?;
            if pager.is_full() {
                return Ok(());
            }
        }
        paths.into_inner().finish()
    }

    fn list(&self, list: &mut List, file: Listed, pager: &mut Pager) -> Result<()> {
        list.waiting.push(file);
        if list.waiting.len() == BATCH { self.flush(list, pager) } else { Ok(()) }
    }

    fn flush(&self, list: &mut List, pager: &mut Pager) -> Result<()> {
        let marked = self.marked_generated(&list.waiting)?;
        for file in std::mem::take(&mut list.waiting) {
            let path = text(&file.path);
            let name = path.rsplit('/').next().unwrap_or_default();
            let reason = match marked.get(&file.path) {
                _ if self.path.is_some_and(|asked| platform::bytes(asked) == file.path) => None,
                _ if path.ends_with('/') => Some("another repository"),
                _ if file.counts.is_none() => Some("binary"),
                Some(marked) => marked.then_some("generated"),
                None if name.ends_with(".lock") || name.ends_with(".lockfile") || LOCK_FILES.contains(&name) => {
                    Some("lock file")
                }
                None => GENERATED_ENDS.iter().any(|end| name.ends_with(end)).then_some("generated"),
            };
            let (added, removed) = file.counts.unwrap_or_default();
            (list.files, list.added, list.removed) = (list.files + 1, list.added + added, list.removed + removed);
            list.left_out
                .extend(reason.map(|_| Key::of(header(file.renamed_from.as_ref().unwrap_or(&file.path), &file.path))));
            let source = file.renamed_from.map_or(String::new(), |from| format!("{} -> ", quote::word(&text(&from))));
            let counts = file.counts.map_or(String::new(), |_| format!(" +{added} -{removed}"));
            let reason = reason.map_or(String::new(), |reason| format!(" ({reason}, left out)"));
            pager.line(format!("{} {source}{}{counts}{reason}", file.letter, quote::word(&path)));
        }
        Ok(())
    }

    fn marked_generated(&self, files: &[Listed]) -> Result<HashMap<Vec<u8>, bool>> {
        if files.is_empty() || self.known.generated.is_some() {
            return Ok(self.known.generated.clone().unwrap_or_default());
        }
        let values = plumbing::attributes(self.git, ["linguist-generated"], files.iter().map(|file| &file.path[..]))?;
        Ok(files.iter().zip(values).filter_map(|(file, [value])| Some((file.path.clone(), value?))).collect())
    }
}

fn copy_hunks(output: &mut impl BufRead, left_out: &HashSet<Key>, pager: &mut Pager) -> Result<()> {
    let (mut shown, mut in_header, mut path, mut line) = (true, false, String::new(), 0u32);
    for piece in Pieces::new(output) {
        let piece = piece?;
        let start = if piece.starts_line { piece.text.as_str() } else { "" };
        if start.starts_with("diff --git ") {
            (shown, in_header) = (!left_out.contains(&Key::of(&piece.text)), true);
        }
        if !shown {
            continue;
        }
        pager.write(&piece.text);
        if let Some(ranges) = start.strip_prefix("@@ ") {
            let first = ranges.split_once('+').and_then(|(_, new)| new.split([',', ' ']).next()?.parse().ok());
            (in_header, line) = (false, first.unwrap_or(1));
        } else if in_header {
            if let Some(name) = start.strip_prefix("+++ b/").or_else(|| start.strip_prefix("--- a/")) {
                name.trim_end_matches(['\n', '\t']).clone_into(&mut path);
            }
        } else {
            if start.starts_with(['+', '-']) {
                // Removed lines lie between two that remain.
                pager.mark(&path, (line.saturating_sub(start.starts_with('-').into()), line));
            }
            line = line.saturating_add(start.starts_with(['+', ' ']).into());
        }
        if pager.is_full() {
            break;
        }
    }
    Ok(())
}
