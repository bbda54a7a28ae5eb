//! Which hooks are heard, and what to do about the rest.

use std::fmt;

use serde::Serialize;

use super::HOOKS;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Installed,
    Partial,
    Missing,
    /// The hooks folder isn't ours to change. This is no fault: the index catches up from git.
    Skipped,
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Installed => "installed",
            Self::Partial => "partial",
            Self::Missing => "missing",
            Self::Skipped => "skipped",
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct HookReport {
    pub name: &'static str,
    pub heard: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Report {
    pub state: State,
    pub hooks: Vec<HookReport>,
    /// A clause that names the unheard hooks and why. `None` when installed.
    pub reason: Option<String>,
    /// The next step, as a sentence. `None` when installed.
    pub remedy: Option<String>,
}

/// Why one hook isn't heard.
#[derive(PartialEq)]
pub(super) struct Fault {
    pub reason: String,
    pub remedy: String,
}

pub(super) type Verdict = Result<(), Fault>;

impl Fault {
    pub fn repairable(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), remedy: "Run `hookctl install` in this repository.".into() }
    }

    pub fn absent() -> Self {
        Self::repairable("not installed")
    }
}

impl Report {
    pub(super) fn new(verdicts: [(&'static str, Verdict); HOOKS.len()]) -> Self {
        let hooks = verdicts.iter().map(|(name, verdict)| HookReport { name, heard: verdict.is_ok() }).collect();
        let faults: Vec<_> =
            verdicts.iter().filter_map(|(name, verdict)| Some((*name, verdict.as_ref().err()?))).collect();
        let state = match faults.len() {
            0 => State::Installed,
            count if count == HOOKS.len() => State::Missing,
            _ => State::Partial,
        };
        let reasons: Vec<_> = faults
            .chunk_by(|a, b| a.1 == b.1)
            .map(|alike| {
                let names: Vec<_> = alike.iter().map(|(name, _)| *name).collect();
                format!("{}: {}", names.join(", "), alike[0].1.reason)
            })
            .collect();
        let remedy = faults.first().map(|(_, fault)| fault.remedy.clone());
        Self { state, hooks, reason: remedy.is_some().then(|| reasons.join("; ")), remedy }
    }

    pub(super) fn skipped(reason: &str) -> Self {
        Self {
            state: State::Skipped,
            hooks: HOOKS.map(|name| HookReport { name, heard: false }).into(),
            reason: Some(reason.to_owned()),
            remedy: Some(
                "Commits are still indexed; to have them heard as they happen, run `hookctl install` with git 2.54 or \
                 newer."
                    .into(),
            ),
        }
    }
}
