//! Failures as text.

use hookctl_wire::text::{clean, clip, count};

use super::writer::{Tone, Writer, ago, in_quotes, some_of};
use crate::{
    git::short,
    memory::failure::{Difference, State},
    ops::answer::FailureView,
};

pub fn title(name: Option<&str>, file: Option<&str>, line: Option<u32>) -> String {
    let place = file.map(|file| clip(file, 120) + &line.map_or(String::new(), |line| format!(":{line}")));
    match (name.map(|name| clip(name, 160)), place) {
        (Some(name), Some(place)) => format!("{name} at {place}"),
        (Some(name), None) => name,
        (None, Some(place)) => format!("error at {place}"),
        (None, None) => "error".into(),
    }
}

pub fn title_of(failure: &FailureView) -> String {
    title(failure.name.as_deref(), failure.file.as_deref(), failure.line)
}

/// `by commit 1a2b3c4d5e in cart.py`
pub fn how_fixed(fix: &Difference) -> String {
    let files = some_of(fix.files.iter().map(|file| clip(file, 80)), 4);
    match (fix.commits.len(), fix.files.len()) {
        (_, 0) if !fix.patch.is_empty() => "by a change that is not known here".into(),
        (_, 0) => "with no change to any file".into(),
        (0, _) => format!("by an uncommitted edit to {files}"),
        _ => format!("by {} in {files}", some_of(fix.commits.iter().map(|commit| short(commit).to_owned()), 3)),
    }
}

fn elsewhere(failure: &FailureView) -> String {
    if failure.elsewhere {
        format!(
            " [elsewhere: {}]",
            failure.branch.as_deref().map_or("another commit".into(), |branch| clip(branch, 60))
        )
    } else {
        String::new()
    }
}

/// One broken fixture fails a whole suite in the same way, which is worth telling only once.
pub fn by_cause(failures: &[FailureView]) -> Vec<Vec<&FailureView>> {
    let mut groups: Vec<Vec<&FailureView>> = Vec::new();
    let is_alike = |a: &FailureView, b: &FailureView| {
        (a.state, a.elsewhere, a.line, &a.file, &a.message, &a.run, &a.last_pass, &a.fix, &a.resolution)
            == (b.state, b.elsewhere, b.line, &b.file, &b.message, &b.run, &b.last_pass, &b.fix, &b.resolution)
    };
    for failure in failures {
        match groups.iter_mut().find(|group| is_alike(group[0], failure)) {
            Some(group) => group.push(failure),
            None => groups.push(vec![failure]),
        }
    }
    groups
}

impl Writer {
    pub fn failures(&mut self, failures: &[FailureView]) {
        for (at, alike) in by_cause(failures).iter().enumerate() {
            if at > 0 {
                self.gap();
            }
            self.failure(alike[0], false);
            for other in &alike[1..] {
                let name = other.name.as_deref().map_or("error".into(), |name| clip(name, 160));
                self.line(format!("  Likewise {} {name}", self.paint(Tone::Notable, short(&other.id))));
            }
        }
    }

    /// With `whole`, its full message and the patch that fixed it.
    pub fn failure(&mut self, failure: &FailureView, whole: bool) {
        let state =
            self.paint(if failure.state == State::Fixed { Tone::Good } else { Tone::Bad }, failure.state.name());
        self.line(format!(
            "{} {state} {}{}",
            self.paint(Tone::Notable, short(&failure.id)),
            title_of(failure),
            elsewhere(failure)
        ));
        self.quote(&failure.message, if whole { usize::MAX } else { 400 });
        let folder = if failure.cwd == "." { String::new() } else { format!(" in {}", clean(&failure.cwd)) };
        let command = failure
            .command
            .as_ref()
            .map_or(String::new(), |command| format!(", running `{}`", clip(command, if whole { 4096 } else { 120 })));
        self.line(format!(
            "  Failed {}, last {}{command}{folder}.",
            count(failure.count, "time"),
            ago(failure.last_seen)
        ));
        if let Some(pass) = &failure.last_pass {
            let files = some_of(pass.files_since.iter().map(|file| clean(file)), if whole { 100 } else { 6 });
            let since =
                if files.is_empty() { "no file has changed since".into() } else { format!("changed since: {files}") };
            self.line(format!("  Last passed at {}; {since}.", pass.commit.as_deref().map_or("the start", short)));
        }
        if let Some(resolution) = &failure.resolution {
            self.line("  Resolved by hand.");
            self.quote(resolution, if whole { usize::MAX } else { 400 });
        }
        if let Some(fix) = &failure.fix {
            let verb =
                if failure.state == State::Fixed && failure.resolution.is_none() { "Fixed" } else { "Fixed before" };
            let pointer = if whole || fix.patch.is_empty() {
                String::new()
            } else {
                format!("; {} has the patch", self.way("get_memory", "show ID"))
            };
            self.line(format!("  {verb} {}{pointer}.", how_fixed(fix)));
            if whole {
                self.quote(&fix.patch, usize::MAX);
            }
        }
        if whole {
            self.line(format!(
                "  First seen {}. Its last run is entry {}.",
                ago(failure.first_seen),
                short(&failure.run)
            ));
        }
    }

    /// On one line, with at most `bytes` of its message.
    pub fn brief_failure(&mut self, alike: &[&FailureView], bytes: usize) {
        let Some((failure, others)) = alike.split_first() else { return };
        let others = if others.is_empty() { String::new() } else { format!(" and {} more alike", others.len()) };
        let flaky = if failure.state == State::Flaky { "flaky: " } else { "" };
        let earlier = if failure.fix.is_some() && failure.state == State::Open { " (fixed once before)" } else { "" };
        let id = self.paint(Tone::Notable, short(&failure.id));
        self.line(format!(
            "- {id} {flaky}{} {}{others}{earlier}{}",
            title_of(failure),
            in_quotes(&failure.message, bytes),
            elsewhere(failure)
        ));
    }
}
