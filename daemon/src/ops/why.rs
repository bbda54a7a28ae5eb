//! Why some lines are as they are: the commits that wrote them, the requests behind those, and what they fixed.

use std::cmp::Reverse;

use foldhash::HashMap;
use hookctl_capture::{
    CommitId, RepoPath,
    conversation::{LineHash, hash_lines},
    git::text,
    paths::{self, Content, Lines},
    redact::tidy,
};
use hookctl_wire::{Error, Result, op, text::count};

use super::{Request, recall};
use crate::{
    answer::{Answer, CommitView, FailureView, Recall, Writing},
    conversations::commits::Authors,
    finding::commits,
    git::log::{self, Summary},
    tree::{Tree, names},
    verdicts::{self, Detail, Verdicts},
};

pub const FILE_BYTES: u64 = 8 * 1024 * 1024;
/// Of the failures that the commits may have fixed, how many of the latest are looked into.
const FIXED: usize = 300;

/// Unlike `recall`, this takes a whole file as its lines, and refuses a place that has none.
pub fn why(request: &Request, place: &str, depth: Option<usize>) -> Result<Answer> {
    let tree = request.tree;
    let (path, lines) = names::place(tree, place)?;
    names::check_known(tree, &path)?;
    if tree.look.root().join(&path).is_dir() {
        return Err(Error::invalid(format!("{place:?} is a folder"))
            .hint("Name a file, PATH:A-B or PATH::NAME; `hookctl recall` takes folders."));
    }
    let (first, last) = lines.unwrap_or((1, u32::MAX));
    let asked = op::Recall { depth, ..op::Recall::default() };
    let mut answer = recall::of_place(request, path, vec![(first, last)], &asked)?;
    explain(request, &mut answer, (first, last), &asked)?;
    Ok(Answer::Recall(answer))
}

/// Puts the commits that wrote these lines in place of the file's, and adds the failures that they fixed.
pub fn explain(request: &Request, answer: &mut Recall, lines: Lines, asked: &op::Recall) -> Result<()> {
    let (tree, depth) = (request.tree, asked.depth.unwrap_or(recall::DEPTH));
    let content = paths::read(tree.look.root(), &answer.path, FILE_BYTES);
    let source = if let Content::Bytes(bytes) = &content { text(bytes) } else { String::new() };
    let source: Vec<_> = source.lines().collect();
    if lines.0 as usize > source.len().max(1) && matches!(content, Content::Bytes(_)) {
        let (path, length) = (&answer.path, count(source.len(), "line"));
        return Err(Error::invalid(format!("{path} has {length}, so there is no line {}", lines.0))
            .hint("Name lines that exist, or the whole file."));
    }
    let mut authors = Authors::open(tree, &request.daemon.additions)?;
    let (mut found, mut uncommitted) = (Vec::<CommitView>::new(), None);
    for (commit, lines) in writers(request, &answer.path, lines, source.len() as u32, content != Content::Missing)? {
        let hashes = hashes(&answer.path, &source, &lines);
        let Some(commit) = commit else {
            let requests = authors.as_ref().map(|it| it.behind_uncommitted(hashes)).transpose()?.unwrap_or_default();
            uncommitted = Some(Writing { message: None, lines, requests });
            continue;
        };
        let commit = commits::describe(tree, commit)?;
        if !asked.agent.as_deref().is_none_or(|agent| crate::store::agent_matches(&commit.agent, agent)) {
            continue;
        } else if found.len() == depth {
            answer.more = true;
            break;
        }
        let requests = authors.as_mut().map(|it| it.behind(&commit.hash, &hashes)).transpose()?.unwrap_or_default();
        let writing = Writing { message: Some(message(tree, &commit.hash)?), lines, requests };
        found.push(CommitView { writing: Some(writing), ..commit });
    }
    let mut fixed = fixed_by(request, &found, depth)?;
    fixed.retain(|failure| answer.failures.iter().all(|known| known.id != failure.id));
    answer.failures.extend(fixed);
    (answer.commits, answer.uncommitted_lines) = (found, uncommitted);
    Ok(())
}

/// Each commit with its lines among these, the uncommitted (`None`) and then the newest first.
fn writers(
    Request { tree, daemon, .. }: &Request,
    path: &RepoPath,
    (first, last): Lines,
    length: u32,
    exists: bool,
) -> Result<Vec<(Option<Summary>, Vec<Lines>)>> {
    let is_listed = |listed: &Vec<u8>| paths::is_within(path, text(listed).trim_end_matches('/'));
    let is_untracked = tree.files()?.status.untracked.iter().any(is_listed);
    let Some(head) = tree.look.head()?.commit.clone().filter(|_| !is_untracked) else {
        return Ok(Vec::from_iter((length > 0).then(|| (None, vec![(first, last.min(length))]))));
    };
    let range = Some((first, last)).filter(|&range| range != (1, u32::MAX));
    let blame = daemon.blamer.blame(&tree.look, &tree.look.spelling(path)?, &head, exists, range)?;
    let (mut writers, mut places) = (Vec::<(Option<Summary>, Vec<Lines>)>::new(), HashMap::default());
    for run in blame.runs.iter().filter(|run| run.first <= last && first < run.first + run.count) {
        let place = *places.entry(&run.commit.hash).or_insert(writers.len());
        if place == writers.len() {
            writers
                .push((run.commit.hash.bytes().any(|digit| digit != b'0').then(|| (*run.commit).clone()), Vec::new()));
        }
        let (lines, (from, to)) =
            (&mut writers[place].1, (run.first.max(first), (run.first + run.count - 1).min(last)));
        match lines.last_mut().filter(|before| before.1 + 1 == from) {
            Some(before) => before.1 = to,
            None => lines.push((from, to)),
        }
    }
    writers.sort_by_key(|(commit, _)| commit.as_ref().map(|it| Reverse(it.date.parse::<jiff::Timestamp>().ok())));
    Ok(writers)
}

fn hashes(path: &str, source: &[&str], lines: &[Lines]) -> HashMap<LineHash, usize> {
    let texts = lines.iter().flat_map(|&(first, last)| source.iter().take(last as usize).skip(first as usize - 1));
    hash_lines(path, &texts.copied().collect::<Vec<_>>().join("\n")).into_iter().collect()
}

fn message(tree: &Tree, commit: &CommitId) -> Result<String> {
    let indexed = tree.past().map(|past| past.read(|index| index.id(commit)?.map(|id| index.message(id)).transpose()));
    let message =
        indexed.transpose()?.flatten().map_or_else(|| log::commit(&tree.look.git, commit).map(|it| it.message), Ok)?;
    Ok(tidy(&message))
}

fn fixed_by(Request { tree, daemon, .. }: &Request, commits: &[CommitView], depth: usize) -> Result<Vec<FailureView>> {
    if commits.is_empty() || tree.repo.facts()?.sightings.is_empty() {
        return Ok(Vec::new());
    }
    let find = |verdicts: &Verdicts| {
        let (mut found, hashes) = (Vec::new(), Vec::from_iter(commits.iter().map(|commit| &commit.hash)));
        for case in verdicts.perhaps_fixed_by(&hashes).into_iter().take(FIXED) {
            if found.len() == depth {
                break;
            }
            let fix = verdicts.fixing_commits(case)?;
            if commits.iter().any(|commit| fix.contains(&commit.hash)) {
                found.push(verdicts.describe(case, Detail::Whole)?);
            }
        }
        Ok(found)
    };
    verdicts::ask(tree, &daemon.verdicts, find)
}
