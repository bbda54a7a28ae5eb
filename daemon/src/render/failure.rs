//! Failures as text.

use hookctl_wire::text::{clean, clip, count};

use super::writer::{Reader, Tone, Writer, ago, for_teammate, in_quotes, some_of};
use crate::{
    answer::{Elsewhere, FailureView},
    git::short,
    memory::{
        facts::Difference,
        verdict::{
            State,
            evidence::{FixElsewhere, Origin},
        },
    },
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

/// `on repair by 1a2b3c4d5e`
pub fn where_fixed(fix: &FixElsewhere) -> String {
    match &fix.commits[..] {
        [] => format!("on {}, not yet committed", clip(&fix.branch, 60)),
        commits => {
            format!("on {} by {}", clip(&fix.branch, 60), some_of(commits.iter().map(|it| short(it).to_owned()), 3))
        }
    }
}

/// "Is it mine?"
fn whose(failure: &FailureView) -> Option<String> {
    let base = failure.base.as_ref()?;
    let (trunk, commit) = (clip(&base.trunk, 60), base.commit.as_deref().map_or("", short));
    Some(match (failure.origin, &base.older) {
        (Origin::Inherited, _) => format!("Inherited: it fails on {trunk} at {commit}, where this work began."),
        (Origin::New, _) if base.has_test => format!("New: it passes on {trunk} at {commit}, where this work began."),
        (Origin::New, _) => format!("New: {trunk} doesn't have it at {commit}, where this work began."),
        (Origin::Unknown, older) => {
            let older = older.as_ref().map_or(String::new(), |older| {
                format!(
                    " It {} at an older commit, {}.",
                    older.status.verb(),
                    older.commit.as_deref().map_or("", short)
                )
            });
            format!("Whether it is new is unknown: it hasn't been run on {trunk} at {commit}.{older}")
        }
    })
}

impl Writer {
    pub fn failures<'a>(&mut self, failures: impl IntoIterator<Item = &'a FailureView>) {
        for (at, failure) in failures.into_iter().enumerate() {
            if failure.is_like_the_last {
                let name = failure.name.as_deref().map_or("error".into(), |name| clip(name, 160));
                self.line(format!("  Likewise {} {name}", self.paint(Tone::Notable, short(&failure.id))));
                continue;
            }
            if at > 0 {
                self.gap();
            }
            self.failure(failure, false);
        }
    }

    /// With `whole`, its full message and the patch that fixed it.
    pub fn failure(&mut self, failure: &FailureView, whole: bool) {
        let is_fixed = failure.state == State::Fixed;
        let state = self.paint(if is_fixed { Tone::Good } else { Tone::Bad }, failure.state.name());
        let id = self.paint(Tone::Notable, short(&failure.id));
        self.line(format!("{id} {state} {}{}", title_of(failure), elsewhere(failure)));
        self.quote(&failure.message, if whole { usize::MAX } else { 400 });
        let folder = if failure.cwd == "." { String::new() } else { format!(" in {}", clean(&failure.cwd)) };
        let command = failure
            .command
            .as_ref()
            .map_or(String::new(), |command| format!(", running `{}`", clip(command, if whole { 4096 } else { 120 })));
        let content = match (failure.exact, failure.elsewhere || is_fixed) {
            (_, true) => "",
            (true, _) => " It has been run on exactly this content.",
            (false, _) => " It hasn't been run on exactly this content.",
        };
        let (times, last) =
            (count(failure.count, "time"), ago(failure.last_seen) + &for_teammate(failure.author.as_ref()));
        self.line(format!("  Failed {times}, last {last}{command}{folder}.{content}"));
        whose(failure).into_iter().for_each(|whose| self.line(format!("  {whose}")));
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
        if let Some(fix) =
            failure.fix.as_ref().filter(|_| whole || !failure.elsewhere || failure.fix_elsewhere.is_none())
        {
            let verb = if is_fixed && failure.resolution.is_none() { "Fixed" } else { "Fixed before" };
            let pointer = match whole || fix.patch.is_empty() {
                true => String::new(),
                false => format!("; {} has the patch", self.way("get_memory", &format!("show {}", short(&failure.id)))),
            };
            self.line(format!("  {verb} {}{pointer}.", how_fixed(fix)));
            if whole {
                self.quote(&fix.patch, usize::MAX);
            }
        }
        failure
            .fix_elsewhere
            .iter()
            .for_each(|fix| self.line(format!("  Fixed {}; this tree lacks that.", where_fixed(fix))));
        failure.rerun.iter().for_each(|command| self.line(format!("  Rerun: {}", clean(command))));
        if whole {
            // A teammate's output stays with them.
            let run = failure.author.is_none().then(|| format!(" Its last run is entry {}.", short(&failure.run)));
            self.line(format!("  First seen {}.{}", ago(failure.first_seen), run.unwrap_or_default()));
        }
    }

    /// On one line, with at most `bytes` of its message.
    pub fn brief_failure(&mut self, failure: &FailureView, bytes: usize) {
        let others = if failure.alike == 0 { String::new() } else { format!(" and {} more alike", failure.alike) };
        let flaky = if failure.state == State::Flaky { "flaky: " } else { "" };
        let mut facts = Vec::from_iter(match failure.origin {
            Origin::New => Some("new".to_owned()),
            Origin::Inherited => Some("inherited".to_owned()),
            Origin::Unknown => None,
        });
        facts.extend((failure.fix.is_some() && failure.state == State::Open).then(|| "fixed once before".to_owned()));
        facts.extend(failure.fix_elsewhere.as_ref().map(|fix| format!("fixed on {}", clip(&fix.branch, 40))));
        facts.extend(failure.author.as_ref().map(|author| format!("failed{}", for_teammate(Some(author)))));
        facts.extend((!failure.exact).then(|| "not rerun since".to_owned()));
        let facts = if facts.is_empty() { String::new() } else { format!(" ({})", facts.join("; ")) };
        let id = self.paint(Tone::Notable, short(&failure.id));
        self.line(format!("- {id} {flaky}{} {}{others}{facts}", title_of(failure), in_quotes(&failure.message, bytes)));
    }

    pub fn elsewhere(&mut self, Elsewhere { failures, branches }: &Elsewhere) {
        if *failures > 0 {
            let branches = some_of(branches.iter().map(|branch| clip(branch, 30)), 3);
            let branches = if branches.is_empty() { branches } else { format!(" ({branches})") };
            let way =
                if self.reader == Reader::Agent { "`test_failures` with `all`" } else { "`hookctl failures --all`" };
            self.line(format!(
                "Elsewhere: {} in work that this tree lacks{branches}; see {way}.",
                count(*failures, "failure")
            ));
        }
    }
}
