//! Turns what a person or an agent gave into a capture: checked, anchored and redacted.

use std::path::Path;

use hookctl_runners::Report;
use hookctl_wire::{Error, Result, limits};
use jiff::Timestamp;

use crate::{
    CommitId, RepoPath, anchoring,
    git::{self, Git, Guard, Layout, Settings},
    new_id,
    outcome::Outcome,
    paths,
    place::{self, Part},
    record::{Body, Capture, Draft, EntryKind, FORMAT, Run, Status},
    redact::{MARK, redact, tidy},
    snapshot::{Position, Snapshot},
};

/// A run's files are a convenience for recall, and its failures name their own.
const LINKED_FILES: usize = 20;

pub struct Input {
    pub kind: EntryKind,
    pub agent: String,
    pub message: Option<String>,
    pub files: Vec<String>,
    pub tags: Vec<String>,
    pub supersedes: Option<String>,
    pub pinned: bool,
    pub private: bool,
    pub outcome: Option<Outcome>,
}

pub struct Prepared {
    pub capture: Capture,
    pub warnings: Vec<String>,
}

impl Input {
    pub fn new(kind: EntryKind, agent: String) -> Self {
        let (files, tags) = (Vec::new(), Vec::new());
        Self { kind, agent, message: None, files, tags, supersedes: None, pinned: false, private: false, outcome: None }
    }

    fn check(&self) -> Result<()> {
        limits::check_size("message", self.message.as_deref().unwrap_or_default(), limits::MESSAGE_BYTES)?;
        limits::check_count("files", self.files.len(), limits::FILES)?;
        limits::check_count("tags", self.tags.len(), limits::TAGS)?;
        limits::check_size("agent's name", &self.agent, limits::NAME_BYTES)?;
        self.tags.iter().try_for_each(|tag| limits::check_size("tag", tag, limits::NAME_BYTES))
    }
}

pub fn envelope(layout: &Layout, agent: &str, body: Body) -> Capture {
    let (root, agent) = (layout.root.clone(), redact(agent.trim()).into_owned());
    Capture { format: FORMAT, id: new_id().into(), at: Timestamp::now(), root, repo: None, agent, body }
}

pub fn guard(layout: &Layout) -> Result<Guard> {
    let git = Git::at(&layout.root);
    let settings = Settings::read(&git)?;
    Guard::new(git, &settings).with_submodules()
}

/// `cwd` is what relative paths start from, and where a run took place.
pub fn prepare(layout: &Layout, cwd: &Path, mut input: Input) -> Result<Prepared> {
    input.check()?;
    let kind = input.kind;
    let message = input.message.as_deref().map(tidy).filter(|message| !message.is_empty());
    if message.is_none() && matches!(kind, EntryKind::Decision | EntryKind::Message) {
        return Err(Error::invalid(format!("a {kind} needs a message")).hint("Say what should be remembered, and why."));
    }
    let mut cited = Vec::new();
    for typed in input.files.iter().filter(|typed| !typed.is_empty()) {
        let (path, part) = place::split(cwd, typed)?;
        cited.push((paths::resolve(&layout.root, cwd, path)?, part));
    }

    if let Some(Outcome { commit: Some(revision), snapshot, .. }) = &mut input.outcome {
        let position = position_of(layout, revision)?;
        *revision = position.commit.clone().unwrap_or_default().into();
        *snapshot = Some(Snapshot { worktree: layout.worktree_name(), ..Snapshot::clean(position) });
    }
    let doubt = input.outcome.as_ref().and_then(|outcome| outcome.doubt(layout, cwd));
    let snapshot = match input.outcome.as_mut().and_then(|outcome| outcome.snapshot.take()) {
        _ if doubt.is_some() => None,
        None if !kind.is_note() => Some(Snapshot::take(layout, &guard(layout)?)?),
        taken => taken,
    };
    let position = snapshot.as_ref().map_or_else(|| position(layout), |snapshot| Ok(snapshot.position.clone()))?;
    let is_test_log = kind == EntryKind::Test && input.outcome.as_ref().is_some_and(|run| run.output.is_some());
    let run = kind.is_run().then(|| input.outcome.unwrap_or_default().read(layout, cwd));
    let mut warnings: Vec<_> = run.iter().filter_map(|run| run.report.problem.clone()).collect();
    if is_test_log && warnings.is_empty() && run.as_ref().is_some_and(says_nothing) {
        warnings
            .push("no test results were recognised in the output; give --status or --exit-code for a verdict".into());
    }
    warnings.extend(doubt.map(|doubt| format!("{doubt}, so the run is kept but opens and fixes no failure")));
    if message.as_ref().is_some_and(|text| text.contains(MARK)) && !input.message.unwrap_or_default().contains(MARK) {
        warnings
            .push(format!("what looked like a secret was replaced with {MARK}; if it wasn't one, say it another way"));
    }

    let implied = match (kind, &snapshot, &run) {
        (_, _, Some(run)) => linked_files(&run.report),
        (EntryKind::GitDiff, Some(snapshot), _) => changed_files(snapshot, &cited)?,
        (EntryKind::GitCommit, ..) => committed_files(layout, &position)?,
        _ => Vec::new(),
    };
    let named = cited.len();
    if cited.is_empty() {
        cited.extend(implied.into_iter().take(limits::FILES).map(|path| (path, Part::Whole)));
    }
    let files = anchoring::anchors(&layout.root, cited, named > 0 && kind.is_note())?;
    let missing = files.iter().take(named).filter(|file| file.print.is_none());
    warnings.extend(
        missing.map(|file| format!("{:?} doesn't exist yet; the entry will apply to it once it does", file.path)),
    );

    let (tags, supersedes, pinned, private) = (tidy_tags(&input.tags), input.supersedes, input.pinned, input.private);
    let draft = Draft { kind, message, position, tags, files, supersedes, pinned, private, snapshot, run };
    Ok(Prepared { capture: envelope(layout, &input.agent, Body::Entry(Box::new(draft))), warnings })
}

fn says_nothing(run: &Run) -> bool {
    run.status == Status::Unknown && run.exit_code.is_none() && run.report.tools.is_empty()
}

pub fn tidy_tags(tags: &[String]) -> Vec<String> {
    let mut tidied: Vec<String> = Vec::new();
    for tag in tags.iter().map(|tag| tidy(tag)) {
        if !tag.is_empty() && !tidied.contains(&tag) {
            tidied.push(tag);
        }
    }
    tidied
}

fn position(layout: &Layout) -> Result<Position> {
    let git = Git::at(&layout.root);
    let branch =
        |name: &str| name.strip_prefix("refs/heads/").map(str::to_owned).or_else(|| layout.branch_being_rebased());
    if let Some(answer) = git.answer(["rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--"])? {
        let mut lines = answer.lines();
        return Ok(Position { commit: lines.next().map(CommitId::from), branch: lines.next().and_then(branch) });
    }
    let unborn = git.output(["symbolic-ref", "HEAD"])?;
    Ok(Position { commit: None, branch: branch(git::text(&unborn).trim_end()) })
}

/// The branch is the one named, or else the one that has the commit and ended longest ago.
fn position_of(layout: &Layout, revision: &str) -> Result<Position> {
    let git = Git::at(&layout.root);
    let verify = |flags: &[&str], name: &str| {
        git.answer([&["rev-parse", "--verify", "--quiet"], flags, &["--end-of-options", name]].concat())
    };
    let commit = verify(&[], &format!("{revision}^{{commit}}"))?.ok_or_else(|| {
        Error::invalid(format!("{revision:?} names no commit in this repository"))
            .hint("Nothing was stored. Fetch it, then give --commit a branch, a tag or a hash.")
    })?;
    let branch = |name: String| match name.splitn(4, '/').collect::<Vec<_>>()[..] {
        [_, "heads", ..] => name.strip_prefix("refs/heads/").map(str::to_owned),
        [_, "remotes", _, branch] if branch != "HEAD" => Some(branch.to_owned()),
        _ => None,
    };
    let branch = match verify(&["--symbolic-full-name"], revision)?.and_then(branch) {
        Some(named) => Some(named),
        None => {
            let holders =
                git.output(["for-each-ref", "--sort=committerdate", "--format=%(refname)", "--contains", &commit])?;
            git::text(&holders).lines().find_map(|name| branch(name.to_owned()))
        }
    };
    Ok(Position { commit: Some(commit.into()), branch })
}

fn changed_files(snapshot: &Snapshot, cited: &[(RepoPath, Part)]) -> Result<Vec<RepoPath>> {
    let is_cited =
        |path: &&RepoPath| cited.is_empty() || cited.iter().any(|(folder, _)| paths::is_within(path, folder));
    let changed: Vec<_> = snapshot.dirty.iter().map(|file| &file.path).filter(is_cited).cloned().collect();
    if changed.is_empty() {
        return Err(Error::invalid("there is no uncommitted change to capture")
            .hint("To say something about the last commit, use `hookctl capture git-commit --message TEXT`."));
    }
    Ok(changed)
}

fn committed_files(layout: &Layout, position: &Position) -> Result<Vec<RepoPath>> {
    let commit =
        position.commit.as_ref().ok_or_else(|| Error::invalid("there is no commit yet").hint("Commit first."))?;
    let arguments = ["diff-tree", "-r", "--root", "--no-commit-id", "--name-only", "--diff-filter=d", "-z", commit];
    Ok(git::fields(&Git::at(&layout.root).output(arguments)?).map(|path| git::text(path).into()).collect())
}

fn linked_files(report: &Report) -> Vec<RepoPath> {
    let mut files = Vec::new();
    let mentioned = report.mentions.iter().map(|place| &place.file).filter(|_| report.tools.is_empty());
    for file in report.failures.iter().filter_map(|failure| failure.file.as_ref()).chain(mentioned) {
        let file = RepoPath::from(file.as_str());
        if !files.contains(&file) && files.len() < LINKED_FILES {
            files.push(file);
        }
    }
    files
}
