//! `git_show`.

use std::io::{BufRead, BufReader};

use hookctl_capture::{git::Git, paths};
use hookctl_wire::{Error, Result, op::Show, text::clean};

use super::{Request, conversations::with_requests, git_log::commit_line, git_patch::write_patch};
use crate::{
    answer::{Answer, GitAnswer},
    git::{
        log::{self, Summary},
        plumbing::{empty_tree, tree_entry},
        refs::split_outside_braces,
        short,
    },
    page::{Pager, Pieces},
    tree::{Tree, names},
};

pub fn show(request: &Request, show: &Show) -> Result<Answer> {
    let tree = request.tree;
    let typed = show.revision.as_deref().unwrap_or("HEAD").trim();
    let page = match split_off_path(typed) {
        Some((revision, path)) => {
            let source = if revision.starts_with(':') {
                revision.to_owned()
            } else {
                names::commit(tree, Some(revision))?.into()
            };
            let path = names::past_path(tree, path)?;
            request.paged(("file", &source, &path), None, |pager| write_file(tree, &source, &path, pager))?
        }
        None => {
            let (commit, path) =
                (names::commit(tree, Some(typed))?, names::past_narrowing(tree, show.path.as_deref())?);
            request.paged(("show", typed, &commit, &path), tree.look.unwatched_attributes().as_ref(), |pager| {
                write_commit(tree, &commit, &tag_message(tree, typed)?, path.as_deref(), pager)
            })?
        }
    };
    Ok(Answer::Git(with_requests(request, GitAnswer { page, ..GitAnswer::default() })))
}

/// Splits `REV:PATH`. In `:PATH` and `:2:PATH` a stage of the index stands for the revision; `:/text` is all revision.
fn split_off_path(typed: &str) -> Option<(&str, &str)> {
    let revision = split_outside_braces(typed, ':').next()?;
    let path = typed[revision.len()..].strip_prefix(':')?;
    match path.as_bytes() {
        _ if !revision.is_empty() => Some((revision, path)),
        [b'0'..=b'3', b':', ..] => Some((&typed[..2], &path[2..])),
        [b'/', ..] => None,
        _ => Some((":0", path)),
    }
}

/// Empty unless what was typed names an annotated tag.
fn tag_message(tree: &Tree, typed: &str) -> Result<String> {
    let name = typed.trim_start_matches("refs/").trim_start_matches("tags/");
    if !tree.look.refs()?.has_tag(name) {
        return Ok(String::new());
    }
    let format = "--format=%(if)%(*objectname)%(then)Tag %(refname:lstrip=2) by %(taggername) at \
                  %(taggerdate:iso-strict)%0a%(contents:subject)%0a%0a%(contents:body)%(end)";
    Ok(tree.look.git.answer(["for-each-ref", format, &format!("refs/tags/{name}")])?.unwrap_or_default())
}

fn write_commit(tree: &Tree, hash: &str, tag: &str, path: Option<&str>, pager: &mut Pager) -> Result<()> {
    let commit = log::commit(&tree.look.git, hash)?;
    let author = commit.author.rsplit_once(" <").map_or(&*commit.author, |(name, _)| name).to_owned();
    pager.line(commit_line(&Summary {
        hash: commit.hash.clone(),
        author,
        date: commit.date.clone(),
        subject: commit.subject,
    }));
    pager.mark_commit(hash);
    pager.line(clean(&format!("Commit {} by {} at {}", commit.hash, commit.author, commit.date)));
    if commit.parents.len() > 1 {
        let parents: Vec<_> = commit.parents.iter().map(|parent| short(parent)).collect();
        pager.line(format!("Merge of {}; the patch is against the first.", parents.join(" ")));
    }
    pager.line("");
    if let Some((_, body)) = commit.message.trim().replace("\r\n", "\n").split_once("\n\n") {
        body.lines().for_each(|line| pager.line(format!("    {}", clean(line))));
        pager.line("");
    }
    if let Some((heading, message)) = tag.split_once('\n') {
        pager.line(clean(heading));
        message.lines().for_each(|line| pager.line(format!("    {}", clean(line))));
        pager.line("");
    }
    let parent = commit.parents.first().cloned().map_or_else(|| empty_tree(&tree.look.git), Ok)?;
    write_patch(tree, &tree.shallow_guard()?.git, vec![parent, commit.hash], path, pager)
}

/// `source` is a commit, or a stage of the index.
fn write_file(tree: &Tree, source: &str, path: &str, pager: &mut Pager) -> Result<()> {
    let git = &tree.look.git;
    let object: std::ffi::OsString = [format!("{source}:").into(), tree.look.spelling(path)?].into_iter().collect();
    let kind = git.attempt(["cat-file".into(), "-t".into(), object.clone()])?;
    let output = match kind.stdout.trim_ascii() {
        b"blob" => git.start(["cat-file".into(), "blob".into(), object])?,
        b"tree" => git.start(["ls-tree".into(), "--name-only".into(), object])?,
        _ => return Err(why_not(git, source, path, &kind.stderr)?),
    };
    let mut output = BufReader::with_capacity(64 * 1024, output);
    if paths::is_binary(output.fill_buf()?) {
        pager.line(format!("{} is a binary file.", clean(path)));
        return Ok(());
    }
    for piece in Pieces::new(&mut output) {
        pager.write(&piece?.text);
        if pager.is_full() {
            return Ok(());
        }
    }
    output.into_inner().finish()
}

fn why_not(git: &Git, source: &str, path: &str, complaint: &[u8]) -> Result<Error> {
    if let Some(stage) = source.strip_prefix(':') {
        return Ok(Error::invalid(format!("{path:?} is not in the index at stage {stage}")).hint(
            "A file in conflict has `:1:PATH` (base), `:2:PATH` (ours) and `:3:PATH` (theirs); any other, `:PATH`.",
        ));
    }
    Ok(match &tree_entry(git, source, path)?[..] {
        [] => Error::invalid(format!("{path:?} is not in {}", short(source)))
            .hint("`REV:FOLDER` lists what a folder holds."),
        entry if entry.starts_with(b"160000") => {
            Error::invalid(format!("{path:?} is a submodule")).hint("Name it as `repo`, after `hookctl install` there.")
        }
        _ => Git::complaint(complaint),
    })
}
