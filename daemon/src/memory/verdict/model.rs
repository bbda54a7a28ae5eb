//! A small model of git and of a test suite, for testing the rules without either.
//!
//! Test `N` is in `test_parts.py`, and fails while the first line of `partN.py` gives any number but 0.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use hookctl_capture::{
    CommitId, ObjectId, RepoPath, WorktreeId,
    blob::{Mode, Version},
    digest,
    order::Order,
    print::Print,
    record::{self, Status},
};
use hookctl_runners::Report;

use super::{Failure, Here, Verdict, Work};
use crate::memory::{
    content::{Content, Uncommitted},
    edit::{Edit, Lines},
    facts::Facts,
    repository::{Apart, Repository, SUSPECTS},
    run::Run,
};

pub const PARTS: usize = 3;
pub const SUITE: &str = "test_parts.py";

pub type Files = BTreeMap<RepoPath, String>;

#[derive(Default)]
pub struct Model {
    /// Each with its parents. A commit's id is its place.
    commits: Vec<(Vec<usize>, Files)>,
    /// For each commit, itself and its ancestors.
    histories: Vec<BTreeSet<usize>>,
    pub branches: BTreeMap<String, usize>,
    /// Those that a hook has reported.
    pub rewrites: BTreeMap<CommitId, CommitId>,
    blobs: RefCell<HashMap<ObjectId, (String, Arc<Lines>)>>,
    pub worktrees: Vec<Worktree>,
    /// The one that commands act on.
    pub current: usize,
    stashes: Vec<(usize, Files)>,
    pub runs: Vec<Arc<Run>>,
}

pub struct Worktree {
    pub branch: String,
    pub files: Files,
}

fn id(commit: usize) -> CommitId {
    commit.to_string().into()
}

fn place(commit: &CommitId) -> usize {
    commit.parse().unwrap()
}

/// `None` where both sides changed a file.
fn merged(base: &Files, ours: &Files, theirs: &Files) -> Option<Files> {
    let mut files = Files::new();
    for path in BTreeSet::from_iter(ours.keys().chain(theirs.keys())) {
        let [base, ours, theirs] = [base, ours, theirs].map(|side| side.get(path));
        let text = if ours == base || ours == theirs { theirs } else { Some(ours).filter(|_| theirs == base)? };
        files.extend(text.map(|text| (path.clone(), text.clone())));
    }
    Some(files)
}

pub fn value(files: &Files, part: usize) -> u32 {
    files[&*format!("part{part}.py")].lines().next().unwrap().rsplit(' ').next().unwrap().parse().unwrap()
}

impl Model {
    /// On `main`, with every test passing, and a second worktree on `side`.
    pub fn new() -> Self {
        let mut files = Files::from_iter((0..PARTS).map(|n| (format!("part{n}.py").into(), "return 0\n".to_owned())));
        files.insert(SUITE.into(), (0..PARTS).map(|n| format!("def test_part{n}(): pass\n")).collect());
        let names = ["main", "side"].map(str::to_owned);
        Self {
            branches: names.iter().map(|name| (name.clone(), 0)).collect(),
            worktrees: names.into_iter().map(|branch| Worktree { branch, files: files.clone() }).collect(),
            commits: vec![(Vec::new(), files)],
            histories: vec![BTreeSet::from([0])],
            ..Self::default()
        }
    }

    pub fn blob(&self, text: &str) -> Version {
        let blob = ObjectId::from(digest(text));
        let read = || (text.to_owned(), Arc::new(Lines::of(&Print::of(text.as_bytes()))));
        self.blobs.borrow_mut().entry(blob.clone()).or_insert_with(read);
        Version { blob, mode: Mode::Plain }
    }

    pub fn tree(&self) -> &Worktree {
        &self.worktrees[self.current]
    }

    pub fn head(&self) -> usize {
        self.branches[&self.tree().branch]
    }

    pub fn files_at(&self, commit: usize) -> &Files {
        &self.commits[commit].1
    }

    fn ancestors(&self, tip: usize) -> &BTreeSet<usize> {
        &self.histories[tip]
    }

    pub fn fork_from(&self, branch: &str) -> usize {
        place(&self.fork(&id(self.branches[branch]), &id(self.head())).unwrap())
    }

    pub fn write(&mut self, path: &str, text: &str) -> &mut Self {
        self.worktrees[self.current].files.insert(path.into(), text.to_owned());
        self
    }

    pub fn remove(&mut self, path: &str) -> &mut Self {
        self.worktrees[self.current].files.remove(path);
        self
    }

    pub fn set(&mut self, part: usize, value: u32) -> &mut Self {
        self.write(&format!("part{part}.py"), &format!("return {value}\n"))
    }

    fn check_out(&mut self, files: Files) -> &mut Self {
        self.worktrees[self.current].files = files;
        self
    }

    fn commit_on(&mut self, parents: Vec<usize>) -> &mut Self {
        let history = parents.iter().flat_map(|&parent| self.ancestors(parent)).copied().chain([self.commits.len()]);
        self.histories.push(history.collect());
        self.commits.push((parents, self.tree().files.clone()));
        self.branches.insert(self.tree().branch.clone(), self.commits.len() - 1);
        self
    }

    pub fn commit(&mut self) -> &mut Self {
        self.commit_on(vec![self.head()])
    }

    pub fn amend(&mut self) -> &mut Self {
        self.commit_on(self.commits[self.head()].0.clone())
    }

    pub fn discard(&mut self) -> &mut Self {
        self.check_out(self.files_at(self.head()).clone())
    }

    /// Of the last commit.
    pub fn revert(&mut self) -> &mut Self {
        let before = self.commits[self.head()].0.first().copied().unwrap_or(0);
        self.check_out(self.files_at(before).clone()).commit()
    }

    pub fn stash(&mut self) -> &mut Self {
        self.stashes.push((self.runs.len(), self.tree().files.clone()));
        self.discard()
    }

    pub fn pop(&mut self) -> &mut Self {
        let (_, files) = self.stashes.pop().unwrap();
        self.check_out(files)
    }

    /// A new branch starts here, and takes the uncommitted edits along.
    pub fn switch(&mut self, branch: &str) -> &mut Self {
        let is_new = !self.branches.contains_key(branch);
        let head = self.head();
        self.branches.entry(branch.to_owned()).or_insert(head);
        branch.clone_into(&mut self.worktrees[self.current].branch);
        if is_new { self } else { self.discard() }
    }

    pub fn enter(&mut self, worktree: usize) -> &mut Self {
        self.current = worktree;
        self
    }

    /// Each of these three does nothing where there is a conflict.
    pub fn merge(&mut self, branch: &str) -> &mut Self {
        self.join(branch, vec![self.head(), self.branches[branch]])
    }

    pub fn squash(&mut self, branch: &str) -> &mut Self {
        self.join(branch, vec![self.head()])
    }

    /// As one commit, and with no hook to report it.
    pub fn rebase(&mut self, branch: &str) -> &mut Self {
        self.join(branch, vec![self.branches[branch]])
    }

    fn join(&mut self, branch: &str, parents: Vec<usize>) -> &mut Self {
        match merged(self.files_at(self.fork_from(branch)), &self.tree().files, self.files_at(self.branches[branch])) {
            Some(files) => self.check_out(files).commit_on(parents),
            None => self,
        }
    }

    pub fn content(&self, commit: usize, files: &Files) -> Content {
        let committed = self.files_at(commit);
        let paths = BTreeSet::from_iter(files.keys().chain(committed.keys()));
        let edits = paths.into_iter().filter(|&path| files.get(path) != committed.get(path)).map(|path| Uncommitted {
            path: path.clone(),
            version: files.get(path).map(|text| self.blob(text)),
            untracked: !committed.contains_key(path),
        });
        Content {
            tree: Some(digest(format!("{files:?}")).into()),
            ..Content::new(Some(id(commit)), edits.collect(), true)
        }
    }

    pub fn here(&self) -> Here {
        let Worktree { branch, files } = self.tree();
        Here {
            content: self.content(self.head(), files),
            branch: Some(branch.clone()),
            worktree: self.current.to_string().into(),
        }
    }

    pub fn test(&mut self) -> &mut Self {
        self.run("pytest -q", &Vec::from_iter(0..PARTS), |_| ())
    }

    /// Runs these tests, quietly. `change` may make the report say something else.
    pub fn run(&mut self, command: &str, parts: &[usize], change: impl FnOnce(&mut Report)) -> &mut Self {
        let failure = |&part: &usize| {
            Some(value(&self.tree().files, part)).filter(|&value| value > 0).map(|value| hookctl_runners::Failure {
                tool: "pytest".into(),
                suite: SUITE.into(),
                name: Some(format!("test_part{part}")),
                file: Some(SUITE.into()),
                message: format!("assert {value} == 0"),
                ..Default::default()
            })
        };
        let mut report = Report { tools: vec!["pytest".into()], complete: true, ..Report::default() };
        report.failures = parts.iter().filter_map(failure).collect();
        (report.failed, report.passed) = (report.failures.len() as u64, (parts.len() - report.failures.len()) as u64);
        change(&mut report);
        let status = if report.failures.is_empty() { Status::Pass } else { Status::Fail };
        report.verdict =
            Some(if status == Status::Pass { hookctl_runners::Verdict::Pass } else { hookctl_runners::Verdict::Fail });
        let heard =
            record::Run { command: Some(command.into()), cwd: ".".into(), status, report, ..Default::default() };
        let Here { content, branch, worktree } = self.here();
        let mut run = Run::of(&heard, None);
        (run.id, run.content, run.branch) = (digest(self.runs.len().to_string()).into(), content, branch);
        run.order = Order { worktree, number: self.runs.len() as u64 };
        (run.stashes, run.newest_stash) = (self.stashes.len() as u32, self.stashes.last().map(|stash| id(stash.0)));
        self.runs.push(Arc::new(run));
        self
    }

    pub fn facts(&self) -> Facts {
        Facts::default().with_runs(self.runs.clone())
    }

    /// Gives `ask` one test's failure and verdict in the current worktree, if it has ever failed.
    pub fn judge<T>(&self, facts: &Facts, part: usize, ask: impl FnOnce(&Failure, &Verdict, &Work) -> T) -> Option<T> {
        let (here, name) = (self.here(), Some(format!("test_part{part}")));
        let failure =
            super::failures(facts, |_, _| None).into_iter().find(|it| facts.failed(it.sightings[0]).name == name)?;
        let work = Work::new(facts, self, &here);
        Some(ask(&failure, &super::verdict(&failure, &work), &work))
    }
}

impl Repository for Model {
    fn is_ancestor(&self, earlier: &CommitId, later: &CommitId) -> bool {
        self.ancestors(place(later)).contains(&place(earlier))
    }

    fn height(&self, commit: &CommitId) -> Option<u32> {
        Some(place(commit) as u32)
    }

    fn parent(&self, commit: &CommitId) -> Option<CommitId> {
        self.commits[place(commit)].0.first().copied().map(id)
    }

    fn successors(&self, commit: &CommitId) -> Vec<CommitId> {
        std::iter::successors(self.rewrites.get(commit), |it| self.rewrites.get(*it)).cloned().collect()
    }

    fn fork(&self, commit: &CommitId, tip: &CommitId) -> Option<CommitId> {
        (self.ancestors(place(commit)) & self.ancestors(place(tip))).pop_last().map(id)
    }

    fn between(&self, old: &[&CommitId], new: &CommitId) -> Vec<CommitId> {
        let commits = self.ancestors(place(new)).iter().rev().copied().map(id);
        commits.filter(|commit| !old.iter().any(|old| self.is_ancestor(commit, old))).collect()
    }

    fn commit_with(&self, edit: &Edit, base: Option<&CommitId>, tip: &CommitId) -> Option<CommitId> {
        let path = &edit.path;
        let changes = |commit: &CommitId| {
            let (parents, files) = &self.commits[place(commit)];
            parents.len() < 2 && parents.first().and_then(|&parent| self.files_at(parent).get(path)) != files.get(path)
        };
        let mut suspects = self.between(&Vec::from_iter(base), tip).into_iter().rev().filter(changes).take(SUSPECTS);
        suspects.find(|commit| edit.is_in(self.committed(commit, path).as_ref(), self))
    }

    fn apart(&self, one: &CommitId, other: &CommitId) -> Option<Arc<Apart>> {
        let (this, commits) = (self as &dyn Repository, self.ancestors(place(one)) ^ self.ancestors(place(other)));
        let clean = |commit: &CommitId| Content::clean(Some(commit.clone()));
        let plain = commits.iter().filter(|&&commit| self.commits[commit].0.len() < 2);
        let steps = plain.filter_map(|&commit| this.last_step(&clean(&id(commit))));
        let edits = steps.chain(self.differences(&clean(one), &clean(other))).flat_map(|edits| edits.to_vec());
        let files = edits.map(|edit| edit.path).collect();
        Some(Arc::new(Apart { floor: commits.into_iter().chain([one, other].map(place)).min()? as u32, files }))
    }

    fn differences(&self, old: &Content, new: &Content) -> Option<Arc<Vec<Edit>>> {
        let paths = [old, new].into_iter().flat_map(|content| {
            let committed = content.commit.iter().flat_map(|commit| self.files_at(place(commit)).keys());
            committed.chain(content.edits.iter().map(|edit| &edit.path))
        });
        let this: &dyn Repository = self;
        let edits = BTreeSet::from_iter(paths)
            .into_iter()
            .map(|path| Edit::new(path.clone(), this.file(old, path), this.file(new, path)));
        Some(Arc::new(edits.filter(|edit| edit.before != edit.after).collect()))
    }

    fn committed(&self, commit: &CommitId, path: &RepoPath) -> Option<Version> {
        self.files_at(place(commit)).get(path).map(|text| self.blob(text))
    }

    fn lines(&self, _: &RepoPath, version: &Version) -> Option<Arc<Lines>> {
        Some(Arc::clone(&self.blobs.borrow().get(&version.blob)?.1))
    }

    fn text(&self, _: &RepoPath, version: &Version) -> Option<String> {
        Some(self.blobs.borrow().get(&version.blob)?.0.clone())
    }

    fn tip(&self, branch: &str) -> Option<CommitId> {
        self.branches.get(branch).copied().map(id)
    }

    fn renamed(&self, _: &RepoPath, _: Option<&CommitId>) -> Option<RepoPath> {
        None
    }

    fn has_changed_in(&self, _: &WorktreeId, _: &RepoPath, _: Option<&Version>) -> bool {
        true
    }

    fn branches(&self) -> Vec<(String, CommitId)> {
        self.branches.iter().map(|(name, &tip)| (name.clone(), id(tip))).collect()
    }
}
