//! The life of a failure: open, fixed, back again, flaky.
//!
//! This is a stored format: a field added later needs a default, and none may be renamed.

use hookctl_capture::snapshot::{Position, Snapshot};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

const FLIPS_TO_FLAKY: u32 = 2;
const PASSES_TO_CLEAR: u32 = 10;
const SIGHTINGS: usize = 8;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    #[default]
    Open,
    Flaky,
    Fixed,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Flaky => "flaky",
            Self::Fixed => "fixed",
        }
    }
}

/// A stored work tree, with as much of it as it takes to tell which other trees contain its work.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TreeRef {
    pub snapshot: String,
    pub position: Position,
    pub worktree: String,
    pub is_dirty: bool,
    pub stashes: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub newest_stashes: Vec<String>,
}

impl TreeRef {
    pub fn of(snapshot: &Snapshot, digest: String) -> Self {
        Self {
            snapshot: digest,
            position: snapshot.position.clone(),
            worktree: snapshot.worktree.clone(),
            is_dirty: !snapshot.dirty.is_empty(),
            stashes: snapshot.stashes,
            newest_stashes: snapshot.newest_stashes.clone(),
        }
    }

    pub fn stashes_since<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = &'a String> {
        // An older record has only the count.
        let most = match earlier.newest_stashes.is_empty() {
            true => self.stashes.saturating_sub(earlier.stashes),
            false => self.stashes,
        };
        self.newest_stashes.iter().take_while(|stash| !earlier.newest_stashes.contains(stash)).take(most as usize)
    }
}

/// How the run that last showed a failure was started, and how much it ran.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scope {
    /// Without what doesn't change which tests run, such as a pipe to `tail`.
    pub command: Option<String>,
    pub runner: Option<String>,
    pub cwd: String,
    pub tests: u64,
    pub skipped: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Failure {
    pub id: String,
    /// Empty for output that no reader knows.
    pub tool: String,
    pub suite: String,
    pub name: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// For output that no reader knows: all the files that it was said to be about.
    pub files: Vec<String>,
    pub message: String,
    pub state: State,
    /// As it was typed.
    pub command: Option<String>,
    pub scope: Scope,
    pub count: u32,
    pub first_seen: Timestamp,
    pub last_seen: Timestamp,
    /// The entry of the run that last showed it.
    pub run: String,
    /// The trees where it failed and that no passing run has contained since, the latest last. Never empty.
    pub sightings: Vec<TreeRef>,
    pub last_pass: Option<LastPass>,
    pub fix: Option<Difference>,
    /// Set when it was marked fixed by hand.
    pub resolution: Option<String>,
    pub last: Option<Outcome>,
    /// Changes of result on identical content.
    pub flips: u32,
    pub passes_in_a_row: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LastPass {
    pub commit: Option<String>,
    pub files_since: Vec<String>,
}

/// What leads from one work tree to another.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Difference {
    pub commits: Vec<String>,
    pub files: Vec<String>,
    pub patch: String,
}

/// The latest result.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    pub passed: bool,
    pub at: Timestamp,
    pub snapshot: String,
}

impl Failure {
    pub fn has_passed(&self) -> bool {
        self.last.as_ref().is_some_and(|last| last.passed)
    }

    /// A run from the spool may be older than what is known already; it then says nothing of the present.
    pub fn is_news(&self, at: Timestamp) -> bool {
        self.last.as_ref().is_none_or(|last| last.at <= at)
    }

    /// `same_content` is whether the tree is identical to that of the latest result. Tells whether a fixed failure is back.
    pub fn fail(&mut self, at: Timestamp, tree: &TreeRef, same_content: bool) -> bool {
        let was_fixed = self.state == State::Fixed;
        if self.has_passed() || was_fixed {
            self.sightings.clear();
        }
        self.sightings
            .retain(|seen| (&seen.worktree, &seen.position.branch) != (&tree.worktree, &tree.position.branch));
        self.sightings.drain(..(self.sightings.len() + 1).saturating_sub(SIGHTINGS));
        self.sightings.push(tree.clone());
        (self.count, self.last_seen, self.passes_in_a_row, self.resolution) =
            (self.count.saturating_add(1), at, 0, None);
        self.record(false, at, tree, same_content, State::Open);
        was_fixed
    }

    /// It failed, and passed when the runner tried again.
    pub fn fail_and_pass(&mut self, at: Timestamp, tree: &TreeRef) {
        self.fail(at, tree, false);
        self.flips = self.flips.max(FLIPS_TO_FLAKY);
        self.record(true, at, tree, false, State::Flaky);
    }

    /// It passed in a tree that contains the sightings for which `contained` is true. Gives the sighting that this
    /// fixes, if the failure is now fixed and wasn't before.
    pub fn pass(&mut self, at: Timestamp, tree: &TreeRef, same_content: bool, contained: &[bool]) -> Option<TreeRef> {
        let latest = self.sightings.iter().zip(contained).rfind(|(_, contained)| **contained)?.0.clone();
        if contained.contains(&false) && self.state == State::Open {
            let mut contained = contained.iter();
            self.sightings.retain(|_| contained.next() == Some(&false));
            return None;
        }
        let was_open = self.state == State::Open;
        self.passes_in_a_row = self.passes_in_a_row.saturating_add(1);
        self.record(true, at, tree, same_content, State::Fixed);
        (was_open && self.state == State::Fixed).then_some(latest)
    }

    pub fn resolve(&mut self, at: Timestamp, message: String) {
        (self.state, self.flips, self.resolution) = (State::Fixed, 0, Some(message));
        // No tree is known to pass, so none can count as a flip.
        self.last = Some(Outcome { passed: true, at, snapshot: String::new() });
    }

    fn record(&mut self, passed: bool, at: Timestamp, tree: &TreeRef, same_content: bool, unless_flaky: State) {
        let flipped = same_content && self.last.as_ref().is_some_and(|last| last.passed != passed);
        self.flips =
            if self.passes_in_a_row >= PASSES_TO_CLEAR { 0 } else { self.flips.saturating_add(flipped.into()) };
        self.state = if self.flips >= FLIPS_TO_FLAKY { State::Flaky } else { unless_flaky };
        self.last = Some(Outcome { passed, at, snapshot: tree.snapshot.clone() });
    }

    /// Its file has been renamed, and with it a suite that is named after the file.
    pub fn move_to(&mut self, path: String) {
        if let Some(rest) = self.file.as_ref().and_then(|old| self.suite.strip_prefix(old)) {
            self.suite = format!("{path}{rest}");
        }
        self.file = Some(path);
    }

    /// The test's own name, as its source would have it.
    pub fn short_name(&self) -> Option<&str> {
        let name = self.name.as_deref()?.split('[').next()?;
        name.rsplit(['.', ':', '/', '>', '›']).next().map(str::trim)
    }

    /// Every file that it is about.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.file.iter().chain(&self.files)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on(branch: &str) -> TreeRef {
        TreeRef { position: Position { commit: None, branch: Some(branch.into()) }, ..TreeRef::default() }
    }

    /// `F` fails and `P` passes on new content; `f` and `p` on the same content as before; `R` passes on retry.
    fn after(results: &str) -> State {
        let (mut failure, at, tree) = (Failure::default(), Timestamp::UNIX_EPOCH, on("main"));
        for result in results.chars() {
            match result {
                'R' => failure.fail_and_pass(at, &tree),
                'F' | 'f' => drop(failure.fail(at, &tree, result == 'f')),
                _ => drop(failure.pass(at, &tree, result == 'p', &[true])),
            }
        }
        failure.state
    }

    #[test]
    fn results_lead_to_states() {
        assert_eq!(
            ["Ff", "FP", "Fp", "FPF", "FPFPF"].map(after),
            [State::Open, State::Fixed, State::Fixed, State::Open, State::Open]
        );
        assert_eq!(["Fpf", "FPfp", "R", "Fpfppppppppp"].map(after), [State::Flaky; 4]);
        assert_eq!(["Fpfpppppppppp", "FpfppppppppppF"].map(after), [State::Fixed, State::Open]);
    }

    #[test]
    fn it_is_fixed_only_once_every_failing_branch_has_been_covered() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..300 {
            let (mut failure, at, mut failing) =
                (Failure::default(), Timestamp::UNIX_EPOCH, std::collections::BTreeSet::new());
            for step in 0..12 {
                let branch = ["a", "b", "c"][random.usize(..3)];
                if step == 0 || random.bool() {
                    assert_eq!(failure.fail(at, &on(branch), false), step > 0 && failing.is_empty());
                    failing.insert(branch);
                } else {
                    let contained: Vec<_> = failure.sightings.iter().map(|seen| *seen == on(branch)).collect();
                    let closes = failing.remove(branch) && failing.is_empty();
                    assert_eq!(failure.pass(at, &on(branch), false, &contained).is_some(), closes);
                }
                assert_eq!(failure.state, if failing.is_empty() { State::Fixed } else { State::Open });
                assert!(!failure.sightings.is_empty());
            }
        }
    }
}
