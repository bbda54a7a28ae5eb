//! A run, as a fact about the content that it saw. It is never changed, except to erase text.
//!
//! This is a stored format: a field added later needs a default, and none may be renamed.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
};

use hookctl_capture::{
    CommitId, EntryId, FailureId, RepoPath, RunId, digest,
    order::Order,
    paths::is_within,
    record::{self, Status},
};
use hookctl_runners::{Purpose, Report, Step, classify};
use hookctl_wire::text::head;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::content::Content;

/// Tools whose suites are named the same from every folder of a repository.
const GLOBAL_SUITES: [&str; 3] = ["go", "cargo-test", "nextest"];
/// A complete run of more tests than this keeps its selection and counts in place of their names.
const NAMED_PASSES: usize = 5000;
/// A run keeps the whole message of this many failures, and the start of the others'.
const WHOLE_MESSAGES: usize = 50;
const MESSAGE_START: usize = 400;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub id: RunId,
    /// The entry that holds its output.
    pub entry: EntryId,
    /// Shown, and never used to decide.
    pub at: Timestamp,
    pub order: Order,
    pub source: Source,
    /// Git's `user.name` where it was run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// It never leaves by sync.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub private: bool,
    pub content: Content,
    pub branch: Option<String>,
    pub stashes: u32,
    pub newest_stash: Option<CommitId>,
    /// As it was typed, with the work tree's own paths made relative.
    pub command: Option<String>,
    pub cwd: String,
    pub status: Status,
    pub tools: Vec<String>,
    /// It ended normally, and `failed` is all that failed.
    pub complete: bool,
    pub cut_short: bool,
    pub filtered: bool,
    pub counts: Counts,
    /// For output that no reader knows: the files that it was said to be about.
    pub files: Vec<RepoPath>,
    /// These two are stored apart, since most runs of a suite share them.
    #[serde(skip)]
    pub failed: Arc<Vec<Failed>>,
    #[serde(skip)]
    pub names: Arc<Names>,
    /// It was run on this machine, and not imported.
    #[serde(skip)]
    pub is_local: bool,
    #[serde(skip)]
    pub(super) steps: OnceLock<Arc<[Step]>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    #[default]
    Heard,
    /// A log from a clean checkout elsewhere. It has no place among its worktree's runs.
    Log,
    /// What a record of 0.1.0 implies.
    Upgrade,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Counts {
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
    pub deselected: u64,
}

/// A failing test, or an error outside any test.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Failed {
    pub id: FailureId,
    /// Empty for output that no reader knows.
    pub tool: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub project: String,
    pub suite: String,
    pub name: Option<String>,
    pub file: Option<RepoPath>,
    pub line: Option<u32>,
    pub message: String,
    /// It passed when the runner tried again.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub retried: bool,
    /// Changes of result on identical content, in runs that weren't kept.
    #[serde(skip_serializing_if = "is_zero")]
    pub earlier_flips: u32,
}

fn is_zero(number: &u32) -> bool {
    *number == 0
}

/// What the output names, as [`signature`]s.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Names {
    /// Tests that passed or failed. Empty where passes aren't named.
    pub ran: Signatures,
    /// Tests of which the run says nothing.
    pub skipped: Signatures,
    /// Empty unless the output lists all that ran.
    pub suites: Signatures,
    /// The suites with a skip that isn't named, where the output shows that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipping: Option<Signatures>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Signatures(Vec<u64>);

impl Signatures {
    pub fn has(&self, signature: u64) -> bool {
        self.0.binary_search(&signature).is_ok()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl FromIterator<u64> for Signatures {
    fn from_iter<T: IntoIterator<Item = u64>>(signatures: T) -> Self {
        let mut all = Vec::from_iter(signatures);
        all.sort_unstable();
        all.dedup();
        Self(all)
    }
}

/// Sixteen hex digits each: many readers of JSON would round such numbers.
impl From<Signatures> for String {
    fn from(signatures: Signatures) -> Self {
        signatures.0.iter().map(|signature| format!("{signature:016x}")).collect()
    }
}

impl TryFrom<String> for Signatures {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.as_bytes().chunks(16).map(|digits| u64::from_str_radix(&String::from_utf8_lossy(digits), 16)).collect()
    }
}

/// All that the output says of a passing test, or with an empty name, of a suite.
pub fn signature(project: &str, suite: &str, name: &str) -> u64 {
    let parts = [project, suite, name];
    xxhash_rust::xxh3::xxh3_64(parts[usize::from(project.is_empty())..].join("\0").as_bytes())
}

/// Numbers are mostly places, counts and times. Digits in a name, as in `u32` or `point2`, belong to it.
fn without_numbers(text: &str) -> String {
    let words = text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_');
    words.map(|word| word.trim_start_matches(|c: char| c.is_ascii_digit())).collect()
}

impl Failed {
    pub fn signature(&self) -> u64 {
        match &self.name {
            Some(name) => signature(&self.project, &self.suite, name),
            None => signature("", "", &self.id),
        }
    }

    /// The file that holds the test. Where the suite is a file, `file` may be a frame in the code under test.
    pub fn source_file(&self) -> Option<RepoPath> {
        if self.has_file_as_suite() { Some(self.suite.as_str().into()) } else { self.file.clone() }
    }

    fn has_file_as_suite(&self) -> bool {
        let is_own =
            |file: &RepoPath| self.suite == file.as_str() || file.rsplit('.').next() == self.suite.rsplit('.').next();
        self.file.as_ref().map_or(self.suite.contains('/') && !GLOBAL_SUITES.contains(&&*self.tool), is_own)
    }

    /// Whether no test of another package can have the same suite and name.
    pub fn has_unique_name(&self) -> bool {
        self.has_file_as_suite() || (!self.suite.is_empty() && GLOBAL_SUITES.contains(&&*self.tool))
    }

    /// Its file has been renamed, and with it a suite that is named after the file.
    #[must_use]
    pub fn moved(&self, path: &RepoPath, cwd: &str) -> Self {
        let suite = if self.has_file_as_suite() { path.to_string() } else { self.suite.clone() };
        let mut moved = Self { suite, file: Some(path.clone()), ..self.clone() };
        moved.id = moved.identity(cwd, "", 0);
        moved
    }

    /// What stays the same when it is seen again, though its line moves. Errors that read alike in one file are told
    /// apart by how many `later` ones there are.
    fn identity(&self, cwd: &str, command: &str, later: usize) -> FailureId {
        let (file, later) = (self.file.as_deref(), later.to_string());
        let gist = without_numbers(self.message.lines().next().unwrap_or_default());
        let stem = file.and_then(|file| file.rsplit('/').next()?.split('.').next());
        let is_own_file = self.suite.is_empty() || stem.is_some_and(|stem| self.suite.contains(stem));
        let place = file.filter(|_| is_own_file).unwrap_or(cwd);
        let parts = match &self.name {
            Some(name) => [&*self.project, &self.suite, name, if self.has_unique_name() { "" } else { place }],
            // What a known command prints may differ each time that it fails; the command itself is what is failing.
            None if self.tool.is_empty() && !command.is_empty() => ["", "", command, cwd],
            None => [&*self.project, file.unwrap_or(cwd), &gist, later.as_str()],
        };
        digest(parts.join("\0")).into()
    }
}

/// Gives each its id, and keeps one of a test that is listed twice.
pub fn identified(mut failed: Vec<Failed>, cwd: &str, command: Option<&str>) -> Vec<Failed> {
    let normalized = command.and_then(classify).map(|line| line.normalized);
    let command = normalized.as_deref().or(command).unwrap_or_default();
    let mut seen = HashMap::new();
    for it in failed.iter_mut().rev() {
        let later = seen.entry(it.identity(cwd, command, 0)).or_insert(0);
        it.id = it.identity(cwd, command, *later);
        *later += 1;
    }
    failed.retain({
        let mut taken = std::collections::HashSet::new();
        move |it| taken.insert(it.id.clone())
    });
    failed
}

impl Names {
    fn of(report: &Report) -> Self {
        let named = |test: &hookctl_runners::Test| signature(&test.project, &test.suite, &test.name);
        let failed = report.failures.iter().chain(&report.retried);
        let failing = failed.clone().filter_map(|it| Some(signature(&it.project, &it.suite, it.name.as_ref()?)));
        let keeps_passes = !report.passes.is_empty() && (report.passes.len() <= NAMED_PASSES || !report.complete);
        // A quiet log names only the suites that failed, which says nothing of what else ran.
        let lists_all = !report.suites.is_empty() || (report.passed > 0 && report.passes.len() as u64 >= report.passed);
        let tests = report.passes.iter().chain(&report.skips).map(|test| &test.suite);
        let suites = report.suites.iter().chain(tests).chain(failed.map(|it| &it.suite));
        Self {
            ran: report.passes.iter().map(named).chain(failing).filter(|_| keeps_passes).collect(),
            skipped: report.skips.iter().map(named).collect(),
            suites: suites.filter(|suite| lists_all && !suite.is_empty()).map(|it| signature("", it, "")).collect(),
            skipping: report.skipping.as_ref().map(|all| all.iter().map(|it| signature("", it, "")).collect()),
        }
    }
}

impl Run {
    /// What the output says. `unread` is the failure of a test run that no reader knows.
    pub fn of(heard: &record::Run, unread: Option<Failed>) -> Self {
        let report = &heard.report;
        let read = |(at, (failure, retried)): (usize, (&hookctl_runners::Failure, bool))| Failed {
            tool: failure.tool.clone(),
            project: failure.project.clone(),
            suite: failure.suite.clone(),
            name: failure.name.clone(),
            file: failure.file.clone().map(Into::into),
            line: failure.line,
            message: head(&failure.message, if at < WHOLE_MESSAGES { usize::MAX } else { MESSAGE_START }).to_owned(),
            retried,
            ..Failed::default()
        };
        let listed = report.failures.iter().map(|it| (it, false)).chain(report.retried.iter().map(|it| (it, true)));
        let failed = listed.enumerate().map(read).chain(unread).collect();
        let has_stopped = heard.status == Status::Fail
            && heard.command.as_deref().and_then(classify).is_some_and(|line| line.stops_early);
        let Report { passed, failed: failures, skipped, deselected, .. } = *report;
        Self {
            source: if heard.from_commit { Source::Log } else { Source::Heard },
            command: heard.command.clone(),
            cwd: heard.cwd.clone(),
            status: heard.status,
            tools: report.tools.clone(),
            // A failing status that the output doesn't own up to is a crash, or a step that we know nothing of.
            complete: report.complete
                && !has_stopped
                && (heard.status == Status::Pass || report.verdict == Some(hookctl_runners::Verdict::Fail)),
            cut_short: heard.cut_short,
            filtered: report.filtered,
            counts: Counts { passed, failed: failures, skipped, deselected },
            failed: Arc::new(identified(failed, &heard.cwd, heard.command.as_deref())),
            names: Arc::new(Names::of(report)),
            is_local: true,
            ..Self::default()
        }
    }

    /// Each runner of its command. Never empty.
    pub fn steps(&self) -> &Arc<[Step]> {
        self.steps
            .get_or_init(|| steps_of(self.command.as_deref(), &self.tools, self.complete && !self.failed.is_empty()))
    }

    /// The runner that reported a failure. Where several could have, the last.
    pub fn step_of(&self, failed: &Failed) -> &Step {
        let steps = self.steps();
        let is_own = |step: &&Step| step.tool == Some(&failed.tool);
        let could_be = |step: &&Step| (step.question.purpose == Purpose::Test) == failed.name.is_some();
        let last = |is_it: &dyn Fn(&&Step) -> bool| steps.iter().rfind(is_it);
        let is_compiling = failed.tool == "rustc" && !self.complete;
        last(&is_own).filter(|_| !is_compiling).or_else(|| last(&could_be)).unwrap_or(&steps[steps.len() - 1])
    }

    /// Whether it tests, builds or lints, as opposed to any other command that someone had recorded.
    pub fn is_check(&self) -> bool {
        !self.tools.is_empty() || self.steps()[0].command().is_some()
    }

    pub fn is_of_tests(&self) -> bool {
        let runs_tests =
            |step: &Step| step.question.purpose == Purpose::Test && (step.command().is_some() || self.ran() > 0);
        self.steps().iter().any(runs_tests)
    }

    /// Who ran it, unless that was on this machine.
    pub fn teammate(&self) -> Option<String> {
        self.author.clone().filter(|_| !self.is_local)
    }

    pub fn ran(&self) -> u64 {
        self.counts.passed + self.counts.failed
    }

    /// Whether it names every test that ran.
    pub fn lists_passes(&self) -> bool {
        !self.names.ran.is_empty() && self.names.ran.len() as u64 >= self.counts.passed
    }

    /// Whether a skip that it doesn't name may be in this suite.
    pub fn may_skip_in(&self, suite: &str) -> bool {
        let suite = signature("", suite, "");
        let placed = self.names.skipping.as_ref().filter(|_| self.names.suites.has(suite));
        placed.map_or(self.counts.skipped > self.names.skipped.len() as u64, |skipping| skipping.has(suite))
    }

    pub fn has_in_folder(&self, path: &str) -> bool {
        self.cwd == "." || is_within(path, &self.cwd)
    }

    pub fn comes_after(&self, other: &Self) -> bool {
        self.order.worktree == other.order.worktree
            && self.order.number > other.order.number
            && self.source != Source::Log
            && other.source != Source::Log
    }

    /// Whether something was stashed between `earlier` and this run.
    pub fn has_stashed_since(&self, earlier: &Self) -> bool {
        self.newest_stash.is_some() && self.newest_stash != earlier.newest_stash && self.stashes >= earlier.stashes
    }

    /// The run without these failures' text. It then says nothing of them.
    #[must_use]
    pub fn without(&self, is_withdrawn: impl Fn(&Failed) -> bool) -> Self {
        let (withdrawn, kept): (Vec<_>, _) = self.failed.iter().cloned().partition(is_withdrawn);
        let skipped = self.names.skipped.0.iter().copied().chain(withdrawn.iter().map(Failed::signature)).collect();
        Self { failed: Arc::new(kept), names: Arc::new(Names { skipped, ..Names::clone(&self.names) }), ..self.clone() }
    }
}

/// `has_only_lints` is what tells a linter's log from a compiler's, where both are rustc's.
pub fn steps_of(command: Option<&str>, tools: &[String], has_only_lints: bool) -> Arc<[Step]> {
    if let Some(line) = command.and_then(classify) {
        return line.steps.into_iter().map(|step| step.started(tools)).collect();
    }
    let purpose = match tools {
        [tool] if tool == "rustc" && has_only_lints => Purpose::Lint,
        [tool] if tool == "rustc" || tool == "go-build" => Purpose::Build,
        _ => Purpose::Test,
    };
    Arc::new([Step::unknown(purpose, command)])
}
