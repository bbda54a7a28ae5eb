//! Whether a run passes a test that it doesn't show as failing. A false "fixed" is the worst fault, so in doubt: no.

use std::cell::LazyCell;

use hookctl_capture::record::Status;
use hookctl_runners::{Candidate, Purpose, Question, Step, source};

use super::failure::Failure;
use crate::memory::{
    facts::{Facts, Sighting},
    repository::Repository,
    run::{Failed, Run, signature},
};

/// How far back a run of the same selection is looked for, to compare counts with.
const COMPARED_RUNS: usize = 200;
/// One runner's console and its kinds of report.
const DOTNET: [&str; 4] = ["dotnet", "trx", "nunit", "xunit"];

/// A later run, beside the one that failed.
struct Pair<'a> {
    run: &'a Run,
    step: &'a Step,
    failing: &'a Run,
    asked: &'a Step,
    test: &'a Failed,
    /// The failing run, and those before it in its worktree.
    earlier: &'a [std::sync::Arc<Run>],
    repository: &'a dyn Repository,
}

/// Which tool found an error says what was being checked, unless that tool does several jobs.
pub fn answers(question: &Question, asked: &Question, test: &Failed) -> bool {
    let has_several_jobs = matches!(&*test.tool, "rustc" | "go-build" | "");
    question.variant == asked.variant && (question.purpose == asked.purpose || !has_several_jobs)
}

pub fn passes(run: usize, failure: &Failure, asked: Sighting, facts: &Facts, repository: &dyn Repository) -> bool {
    let (run, failing, seen) = (&*facts.runs[run], &*facts.runs[asked.run], facts.failed(asked));
    let has_failing_namesake =
        || run.failed.iter().any(|it| it.name == seen.name && it.suite == seen.suite && it.project == seen.project);
    if failure.signatures.iter().any(|&it| run.names.skipped.has(it))
        || (seen.name.is_some() && !seen.has_unique_name() && has_failing_namesake())
    {
        return false;
    }
    let (earlier, asked) = (&facts.runs[..=asked.run], failing.step_of(seen));
    // A run from after a rename knows the test by its new name.
    let test = failure
        .moved
        .as_ref()
        .filter(|moved| moved.file.as_ref().is_some_and(|file| repository.file(&run.content, file).is_some()));
    run.steps().iter().any(|step| {
        let pair = Pair { run, step, failing, asked, test: test.unwrap_or(seen), earlier, repository };
        match (&seen.name, seen.tool.as_str()) {
            (Some(_), _) => pair.runs_such_tests() && (pair.names_it() || pair.includes_it()),
            (None, _) if run.names.ran.has(seen.signature()) => true,
            // Flags that only shape the output decide whether coverage is measured at all.
            (None, "coverage") => pair.is_repeat() && step.command() == asked.command() && pair.has_succeeded(),
            (None, "") => pair.repeats_unread_command(),
            (None, _) => pair.checks_it() || pair.compiles_it(),
        }
    })
}

impl Pair<'_> {
    fn has_run(&self, tool: &str) -> bool {
        let is_dotnet = |tool: &str| DOTNET.contains(&tool);
        self.run.tools.iter().any(|seen| seen == tool || (is_dotnet(seen) && is_dotnet(tool)))
    }

    fn is_repeat(&self) -> bool {
        self.run.cwd == self.failing.cwd && self.step.is_same_as(self.asked)
    }

    fn source(&self, run: &Run) -> Option<String> {
        self.repository.source(&run.content, &self.test.source_file()?)
    }

    fn markers(&self, run: &Run) -> Option<Vec<String>> {
        Some(source::markers(&self.source(run)?, self.test.name.as_ref()?))
    }

    fn is_selected(&self) -> Option<bool> {
        let (Failed { project, suite, name, .. }, file) = (self.test, self.test.source_file());
        let markers = LazyCell::new(|| self.markers(self.run));
        let markers = &|| markers.clone();
        let (name, file, folder) = (name.as_deref(), file.as_deref(), &self.run.cwd);
        self.step.selection.includes(Candidate { project, suite, name, file, folder, markers })
    }

    fn runs_such_tests(&self) -> bool {
        let Self { step, asked, test, .. } = self;
        // Where the output doesn't say which project a test is of, the command does.
        let has_project = step.selection.projects().next().is_none()
            || !test.project.is_empty()
            || step.selection.projects().eq(asked.selection.projects());
        (step.question.purpose == Purpose::Test || step.tool.is_none())
            && answers(&step.question, &asked.question, test)
            && has_project
    }

    fn names_it(&self) -> bool {
        self.run.names.ran.has(self.test.signature())
            && (self.test.has_unique_name() || (self.run.cwd == self.failing.cwd && self.is_selected() != Some(false)))
    }

    /// It ended normally, over a selection that includes the test.
    fn includes_it(&self) -> bool {
        let Self { run, step, failing, asked, test, .. } = self;
        // A summary hides skips, so its count has to show that there are none.
        let needed = if step.selection.covers(&asked.selection) { failing.ran() } else { 1 };
        let is_summed_up = step.is_condensed() && self.has_succeeded() && run.ran() >= needed;
        if !is_summed_up && (!run.complete || !self.has_run(&test.tool)) {
            return false;
        }
        let is_listed = run.names.suites.has(signature("", &test.suite, ""));
        let is_in_reach = run.cwd == failing.cwd
            || (test.has_unique_name()
                && test.source_file().is_some_and(|file| run.has_in_folder(&file))
                && (is_listed || failing.has_in_folder(&run.cwd) || !step.selection.is_whole()));
        let is_no_narrower = || run.ran() >= failing.ran() && (failing.filtered || !run.filtered);
        let is_selected = is_in_reach
            && match self.is_selected() {
                Some(true) if step.selection.is_of_last_failures() => {
                    run.comes_after(failing) && run.ran() == failing.counts.failed
                }
                Some(true) if step.selection.places().is_whole() && !is_listed => {
                    step.selection.reaches_as_far_as(&asked.selection)
                }
                Some(is_selected) => is_selected,
                // A log without its command stands for the same run only if nothing in it speaks of a narrower one.
                None if run.command.is_none() => (self.is_repeat() || is_listed) && is_no_narrower(),
                None => self.is_repeat(),
            };
        if !is_selected {
            return false;
        }
        // What a run lists is all that it ran. A test that is missing from the list has either gone or been left out.
        let lacks_suite = !run.names.suites.is_empty() && !test.suite.is_empty() && !is_listed;
        let has_shrunk = run.cwd == failing.cwd && step.selection.covers(&asked.selection) && run.ran() < failing.ran();
        let is_missing = run.lists_passes() || lacks_suite || has_shrunk;
        // After the same command it is taken to have a new name, unless its source shows that it was left out.
        let is_renamed =
            || self.is_repeat() && (run.command.is_some() || !lacks_suite) && !self.is_left_in_place(lacks_suite);
        (!is_missing || is_renamed() || self.is_gone()) && self.can_be_found() && !self.may_be_left_out()
    }

    /// Whether a test that a run doesn't list is still in the source, under the name that it had.
    fn is_left_in_place(&self, lacks_suite: bool) -> bool {
        let (Some(name), true) = (&self.test.name, lacks_suite || self.run.lists_passes()) else { return false };
        let is_as_it_was = |text: &String| {
            let has_no_parameters = name.ends_with(source::own_name(name));
            self.has_gained(source::SKIP) || (has_no_parameters && self.source(self.failing).as_ref() == Some(text))
        };
        self.source(self.run).is_some_and(|text| source::names(&text, name) && (lacks_suite || is_as_it_was(&text)))
    }

    /// Discovery by unittest enters only packages, and its output doesn't say what it found.
    fn can_be_found(&self) -> bool {
        let is_discovery = self.test.tool == "unittest" && self.step.selection.is_whole() && !self.is_repeat();
        let file = self.test.source_file().filter(|_| is_discovery);
        file.as_ref().and_then(|file| file.rsplit_once('/')).is_none_or(|(folder, _)| {
            folder == self.run.cwd
                || self.repository.file(&self.run.content, &format!("{folder}/__init__.py").into()).is_some()
        })
    }

    fn has_gained(&self, marker: &str) -> bool {
        let version = |run: &Run| self.repository.file(&run.content, &self.test.source_file()?);
        let has_it = |run| self.markers(run).is_some_and(|markers| markers.iter().any(|it| it == marker));
        version(self.run) != version(self.failing) && has_it(self.run) && !has_it(self.failing)
    }

    fn is_gone(&self) -> bool {
        is_defined(self.test, &self.run.content, self.failing, self.repository) == Some(false)
    }

    /// Whether a skip or deselection that the output doesn't name may be this test.
    fn may_be_left_out(&self) -> bool {
        let Self { run, step, failing, asked, .. } = self;
        let (counts, is_explained) = (run.counts, step.selection.filters_names());
        if run.filtered && counts.deselected == 0 && step.selection.is_whole() && !failing.filtered {
            return true;
        }
        let has_skips = run.may_skip_in(&self.test.suite);
        if !has_skips && counts.deselected == 0 {
            // Output that doesn't count passes doesn't count skips either.
            return (counts.passed == 0 && self.has_gained(source::SKIP))
                || (run.ran() < failing.ran() && self.has_gained(source::UNFOCUSED));
        }
        let same_worktree =
            self.earlier.iter().rev().take(COMPARED_RUNS).take_while(|it| it.order.worktree == failing.order.worktree);
        let usual = same_worktree
            .filter(|it| it.complete && it.cwd == run.cwd)
            .find(|it| it.steps().iter().any(|it| it.is_same_as(step)));
        // Some runners count what a filter leaves out among their skips.
        let are_skips_own = !is_explained || counts.deselected > 0;
        let wider = Some(*failing).filter(|it| it.complete && are_skips_own && asked.selection.covers(&step.selection));
        let skips_more = |before: &Run| {
            let both_place_them = run.names.skipping.is_some() && before.names.skipping.is_some();
            let is_new_in_its_file = both_place_them && !before.may_skip_in(&self.test.suite);
            has_skips && (counts.skipped > before.counts.skipped || is_new_in_its_file)
        };
        let has_changed = match usual {
            Some(usual) => {
                let has_more = skips_more(usual) || counts.deselected > usual.counts.deselected;
                has_more && (!is_explained || run.ran() < usual.ran())
            }
            None => wider.is_some_and(skips_more),
        };
        // It ran with the markers that it had then, so they matter only if they, or what is done with them, differ.
        let is_marked = |markers: Vec<String>| {
            let is_unchecked = has_skips && usual.is_none();
            !markers.is_empty()
                && (self.markers(failing).as_ref() != Some(&markers)
                    || (!step.selection.has_same_markers(&asked.selection) && counts.deselected > 0 && !is_explained)
                    || (is_unchecked && markers.iter().any(|it| it == source::SKIP)))
        };
        has_changed || self.markers(run).is_some_and(is_marked)
    }

    fn has_succeeded(&self) -> bool {
        self.run.status == Status::Pass && !self.run.cut_short
    }

    fn repeats_unread_command(&self) -> bool {
        let (ours, theirs) = (&self.run.files, &self.failing.files);
        let is_same_subject = ours.iter().any(|file| theirs.contains(file)) || (ours.is_empty() && theirs.is_empty());
        self.is_repeat() && (self.run.command.is_some() || is_same_subject) && self.has_succeeded()
    }

    /// For an error of a compiler, a linter or a loader.
    fn checks_it(&self) -> bool {
        let Self { run, step, failing, asked, test, .. } = self;
        let is_same_check = step.tool.is_some_and(|tool| tool == test.tool || Some(tool) == asked.tool)
            && answers(&step.question, &asked.question, test)
            && run.cwd == failing.cwd
            && (step.selection.covers(&asked.selection)
                || (!step.selection.is_whole() && self.is_selected() == Some(true)));
        let is_rerun = self.is_repeat() && (run.command.is_some() || self.has_run(&test.tool));
        // Of several runners on one line, a later one's output shows that this one let it start.
        let mut later = run.steps().iter().skip_while(|it| !std::ptr::eq(*it, *step)).skip(1);
        let is_sole = run.steps().iter().filter(|it| it.tool == step.tool).count() == 1;
        let has_ended = self.has_succeeded()
            || (run.complete
                && is_sole
                && [Some(&*test.tool), step.tool].into_iter().flatten().any(|it| self.has_run(it)))
            || (run.complete && later.any(|it| it.tool != step.tool && it.tool.is_some_and(|tool| self.has_run(tool))));
        (is_same_check || is_rerun) && has_ended
    }

    /// Cargo compiles everything before it runs anything.
    fn compiles_it(&self) -> bool {
        let Self { run, step, failing, asked, test, .. } = self;
        test.tool == "rustc"
            && asked.question.purpose != Purpose::Lint
            && step.tool.is_none_or(|tool| tool != "rustc")
            && step.question.variant == asked.question.variant
            && (self.has_run("cargo-test") || self.has_run("nextest"))
            && run.failed.iter().all(|it| it.name.is_some())
            && run.cwd == failing.cwd
            && step.selection.places().covers(&asked.selection.places())
    }
}

/// Whether some content has the test. `None` where its name can't be found even in the run that showed it failing.
pub fn is_defined(
    test: &Failed,
    content: &crate::memory::content::Content,
    failing: &Run,
    repository: &dyn Repository,
) -> Option<bool> {
    let file = test.source_file()?;
    let (then, now) = (repository.file(&failing.content, &file)?, repository.file(content, &file));
    match (now, &test.name) {
        (None, _) => content.commit.as_ref().is_none_or(|it| repository.height(it).is_some()).then_some(false),
        (Some(now), Some(name)) if now != then => {
            let has_name = |version| Some(source::names(&repository.text(&file, version)?, name));
            has_name(&then)?.then(|| has_name(&now))?
        }
        _ => Some(true),
    }
}
