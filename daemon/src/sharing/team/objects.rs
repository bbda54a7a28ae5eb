//! Reads and writes the mirror's commits. The git program does it, since the mirror may use SHA-256.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write},
    time::Duration,
};

use hookctl_capture::{
    git::{Git, Running, text},
    team::Mirror,
};
use hookctl_wire::{Error, Result, limits};
use jiff::Timestamp;

use crate::tree::Tree;

/// At the root of every commit of ours. It tells a person what the ref is, and us that it is no branch of code.
pub const SIGN: &str = "HOOKCTL.md";
const SIGN_TEXT: &str = "This ref holds a team's hookctl memory. `hookctl sync` reads and writes it.\n";
/// Many hosts require a conventional subject, and a branch must not start a build.
const MESSAGE: &str = "chore: update hookctl memory [skip ci]\n";
/// Its reader stores what it reads as it goes.
const DEADLINE: Duration = Duration::from_secs(3600);
const PACKS: usize = 30;
const FILES: usize = 500_000;

pub struct Objects<'a> {
    tree: &'a Tree<'a>,
    mirror: Mirror,
    git: Git,
}

/// A path, and its blob unless it is gone.
pub type Change = (String, Option<String>);

impl<'a> Objects<'a> {
    pub fn of(tree: &'a Tree) -> Self {
        let mirror = Mirror::of(&tree.repo.folder);
        let git = Git::at(mirror.path()).cancelled_by(&tree.look.cancel).with_deadline(DEADLINE);
        let git = git.with("core.hooksPath", "/dev/null").with("fastimport.unpackLimit", "0");
        Self { tree, mirror, git }
    }

    fn start(&self, words: &[&str], input: Vec<u8>) -> Result<Running> {
        self.git.feed(["--git-dir=."].iter().chain(words), input)
    }

    /// A mirror that git can't use is discarded, and the client fetches it again.
    fn or_discard<T>(&self, result: Result<T>) -> Result<T> {
        result.or_else(|error| {
            self.tree.look.cancel.check().and_then(|()| self.mirror.discard())?;
            Err(Error::failed(format!("the team's ref can't be read: {}", error.message))
                .hint("Run `hookctl sync` again."))
        })
    }

    /// Visits the two fields of each item that `-z` gives as `FIRST<separator>SECOND\0`.
    fn each_pair(
        &self,
        words: &[&str],
        separator: u8,
        mut visit: impl FnMut(&str, String) -> Result<()>,
    ) -> Result<()> {
        let (mut listing, mut first, mut second) = (BufReader::new(self.start(words, Vec::new())?), vec![], vec![]);
        for _ in 0..=FILES {
            if listing.read_until(separator, &mut first)? == 0 || listing.read_until(0, &mut second)? == 0 {
                return listing.into_inner().finish();
            }
            visit(&text(&first[..first.len() - 1]), text(&second[..second.len() - 1]))?;
            first.clear();
            second.clear();
        }
        Err(Error::invalid(format!("it has over {FILES} files, which is the limit")))
    }

    pub fn each_file(&self, commit: &str, mut visit: impl FnMut(String, &str) -> Result<()>) -> Result<()> {
        self.or_discard(self.each_pair(&["ls-tree", "-r", "-z", commit], b'\t', |about, path| {
            about.split_once(" blob ").map_or(Ok(()), |(_, blob)| visit(path, blob))
        }))
    }

    /// `None` if the mirror no longer has the old commit.
    pub fn changes(&self, old: &str, new: &str) -> Option<Vec<Change>> {
        let mut changes = Vec::new();
        let listed = self.each_pair(&["diff-tree", "-r", "-z", "--no-renames", old, new, "--"], 0, |about, path| {
            let blob = match about.split(' ').collect::<Vec<_>>()[..] {
                [_, mode, _, blob, _] if !["000000", "160000"].contains(&mode) => Some(blob.to_owned()),
                _ => None,
            };
            changes.push((path, blob));
            Ok(())
        });
        listed.ok().map(|()| changes)
    }

    pub fn blobs<'b>(&self, ids: impl Iterator<Item = &'b String>) -> Result<Blobs<'_>> {
        let input = String::from_iter(ids.flat_map(|id| [id, "\n"]));
        let start = || self.start(&["cat-file", "--batch", "--buffer"], input.clone().into_bytes()).map(BufReader::new);
        Ok(Blobs { objects: self, output: (!input.is_empty()).then(start).transpose()? })
    }

    /// Leaves nothing but what the tip reaches.
    pub fn prune(&self) -> Result<()> {
        self.repack(&["-a"])?;
        self.or_discard(self.start(&["prune", "--expire=now"], Vec::new())?.finish())
    }

    /// Each sync adds one. Rolling up only the small ones costs little however large the ref is.
    pub fn keep_few_packs(&self) -> Result<()> {
        if self.mirror.packs().len() > PACKS { self.repack(&["--geometric=2"]) } else { Ok(()) }
    }

    fn repack(&self, how: &[&str]) -> Result<()> {
        let words = [&["repack", "-d", "-q", "-n", "--no-write-bitmap-index"], how].concat();
        self.or_discard(self.start(&words, Vec::new())?.finish())
    }

    pub fn draft(&self) -> Result<Draft<'_>> {
        let folder = &self.tree.repo.folder;
        let file = || tempfile::tempfile_in(folder).map_err(|error| Error::file("write in", folder, error));
        Ok(Draft { objects: self, files: BufWriter::new(file()?), stream: file()? })
    }
}

pub struct Blobs<'a> {
    objects: &'a Objects<'a>,
    output: Option<BufReader<Running>>,
}

impl Blobs<'_> {
    /// The next one. The inner error is that blob's own.
    pub fn next(&mut self) -> Result<Result<Vec<u8>>> {
        let mut read = || {
            let (mut header, mut bytes) = (String::new(), Vec::new());
            let output = self.output.as_mut().ok_or_else(|| Error::failed("no blob was asked for"))?;
            output.read_line(&mut header)?;
            let size = header.trim_end().rsplit(' ').next().and_then(|size| size.parse::<u64>().ok());
            let size = size.ok_or_else(|| Error::failed("an object is missing"))?;
            let kept = if size > limits::RECORD_BYTES as u64 { 0 } else { size };
            output.take(kept).read_to_end(&mut bytes)?;
            if io::copy(&mut output.take(size - kept + 1), &mut io::sink())? <= size - kept {
                return Err(Error::failed("an object is cut short"));
            }
            let over = || Error::invalid(format!("it is {size} bytes, over the limit of 2 MB"));
            Ok(if kept == size { Ok(bytes) } else { Err(over()) })
        };
        let blob = read();
        self.objects.or_discard(blob)
    }
}

/// The changes of one commit. They wait in files without a name, since a first sync may have a great many.
pub struct Draft<'a> {
    objects: &'a Objects<'a>,
    files: BufWriter<File>,
    stream: File,
}

impl Draft<'_> {
    /// Without content, it removes the file.
    pub fn put(&mut self, path: &str, content: Option<&[u8]>) -> Result<()> {
        let Some(content) = content else { return Ok(writeln!(self.files, "D {path}")?) };
        writeln!(self.files, "M 100644 inline {path}\ndata {}", content.len())?;
        Ok(self.files.write_all(content)?)
    }

    /// Commits as the user, whom a host's rules may ask for. Files of `tip` that weren't put stay as they are.
    pub fn commit(mut self, tip: Option<&str>, keeps_history: bool) -> Result<String> {
        self.put(SIGN, Some(SIGN_TEXT.as_bytes()))?;
        let (objects, mut stream) = (self.objects, self.stream);
        let email = objects.tree.look.settings()?.get("user.email").unwrap_or_default();
        let [name, email] =
            [super::signature(objects.tree), email].map(|part| part.replace(['<', '>', '\n', '\0'], ""));
        let start = match tip {
            None => String::new(),
            Some(tip) if keeps_history => format!("from {tip}\n"),
            Some(tip) => {
                let root = objects.start(&["rev-parse", &format!("{tip}^{{tree}}")], Vec::new())?.output();
                format!("M 040000 {} \"\"\n", text(&objects.or_discard(root)?).trim())
            }
        };
        let (time, length) = (Timestamp::now().as_second().max(0), MESSAGE.len());
        write!(
            stream,
            "commit refs/draft\nmark :1\ncommitter {name} <{email}> {time} +0000\ndata {length}\n{MESSAGE}{start}"
        )?;
        let mut files = self.files.into_inner().map_err(io::Error::from)?;
        files.rewind().and_then(|()| io::copy(&mut files, &mut stream))?;
        // The branch is reset to nothing, so that no ref is written or locked.
        stream.write_all(b"\nget-mark :1\nreset refs/draft\n\ndone\n").and_then(|()| stream.rewind())?;
        let printed = objects.git.feed_file(["--git-dir=.", "fast-import", "--quiet", "--done"], stream)?.output();
        Ok(text(&objects.or_discard(printed)?).trim().to_owned())
    }
}
