//! Jest.

use std::mem::take;

use super::stack;
use crate::dispatch::{Cue, Line, Tool};
use crate::run::{Case, Counts, Kind, Outcome, Run, Runs};
use crate::suite::Suite;
use crate::text::{self, Outline};

#[derive(Default)]
pub struct Jest {
    run: Run,
    suite: Suite,
    /// The tree of tests that directly follows a file's header in verbose mode.
    tree: Option<Outline>,
    detail: Option<Case>,
    /// Failures are being repeated at the end.
    in_recap: bool,
    suite_failed: bool,
}

impl Tool for Jest {
    fn cues(&self) -> &'static [Cue] {
        &[
            Cue::Prefix("PASS "),
            Cue::Prefix("FAIL "),
            Cue::Prefix("● "),
            Cue::Prefix("Test Suites: "),
            Cue::Prefix("Tests: "),
        ]
    }

    fn is_awake(&self) -> bool {
        self.run.first != 0
    }

    fn read(&mut self, line: &Line, runs: &mut Runs) {
        if self.run.ended {
            if line.text.starts_with("Ran all test suites") {
                self.run.filtered |= line.text != "Ran all test suites." && !line.text.ends_with("projects.");
            }
            if text::starts_with_any(line.text, &["Snapshots:", "Time:", "Seed:"]) {
                return;
            }
            self.close(runs);
        }
        if let Some(file) = header(line) {
            self.end_detail();
            self.run.open(line);
            (self.suite, self.tree) = (Suite::file(file), Some(Outline::default()));
            if line.body.starts_with("PASS") {
                self.run.add_suite(self.suite.clone());
            }
        } else if let Some(suites) = line.text.strip_prefix("Test Suites: ") {
            self.end_detail();
            self.run.touch(line);
            self.suite_failed = text::count(suites, "failed") > 0;
            // `1 of 3 total` means that it bailed out, unless the others were skipped.
            self.run.partial |= suites.contains(" of ") && text::count(suites, "skipped") == 0;
        } else if let Some(tests) = line.text.strip_prefix("Tests: ").filter(|tests| tests.ends_with(" total")) {
            let count = |label| text::count(tests, label);
            let (failed, skipped) = (count("failed"), count("skipped") + count("todo"));
            self.run.counts = Some(Counts { passed: count("passed"), failed, skipped });
            self.run.end(line, failed > 0 || self.suite_failed);
        } else if line.text == "Summary of all failing tests" {
            self.end_detail();
            self.in_recap = true;
        } else if let Some(title) = line.text.strip_prefix("  ● ") {
            self.run.touch(line);
            self.start_detail(title);
        } else if line.indent() < 4 && !line.body.is_empty() && self.tree.is_none() {
            self.end_detail();
        } else if let Some(case) = &mut self.detail {
            stack::javascript_error(case, line.body);
        } else {
            self.tree_line(line);
        }
    }

    fn close(&mut self, runs: &mut Runs) {
        self.end_detail();
        let Self { mut run, suite_failed, .. } = take(self);
        if suite_failed {
            run.verdict = Some(crate::Verdict::Fail);
        }
        if run.is_open() || run.ended || suite_failed {
            runs.add("jest", Kind::Tests, run);
        }
    }
}

impl Jest {
    fn tree_line(&mut self, line: &Line) {
        let Some(tree) = self.tree.as_mut().filter(|_| line.indent() > 0) else { return self.tree = None };
        let (outcome, title) = if let Some(title) = text::after_any(line.body, &["✓ ", "√ "]) {
            (Outcome::Pass, text::without_duration(title))
        } else if let Some(title) = text::after_any(line.body, &["○ skipped ", "✎ todo "]) {
            (Outcome::Skip, title)
        } else if let Some(title) = text::after_any(line.body, &["✕ ", "× "]) {
            (Outcome::Fail, text::without_duration(title))
        } else {
            return tree.enter(line.indent(), line.body, " › ");
        };
        self.run.add(Case::new(outcome, self.suite.clone(), &tree.name(line.indent(), title)));
    }

    fn start_detail(&mut self, title: &str) {
        self.end_detail();
        self.tree = None;
        self.detail = match title {
            "Test suite failed to run" => Some(Case { suite: self.suite.clone(), ..Case::default() }),
            _ if title == "Console" || text::starts_with_any(title, &["Cannot log after", "process.exit called"]) => {
                None
            }
            _ => Some(Case::new(Outcome::Fail, self.suite.clone(), title)),
        };
    }

    fn end_detail(&mut self) {
        let Some(mut case) = self.detail.take() else { return };
        if case.name.is_none() {
            locate_load_error(&mut case);
        }
        let same =
            |known: &&mut Case| known.name == case.name && (known.suite == case.suite || known.suite == Suite::Unknown);
        match self.run.failures.iter_mut().find(same) {
            Some(known) if known.message.is_empty() || self.in_recap => *known = case,
            Some(_) => {}
            None => self.run.add(case),
        }
    }
}

/// Babel and ts-jest put the place in the message, and Jest puts pages of advice before it.
fn locate_load_error(case: &mut Case) {
    let message = take(&mut case.message);
    let details = message.split_once("Details:\n").map_or(&*message, |(_, details)| details);
    for line in details.lines() {
        let babel = || {
            let (path, rest) = line.strip_prefix("SyntaxError: ")?.split_once(": ")?;
            Some((path, text::number(rest.rsplit_once('(')?.1)?.0 as u32, ""))
        };
        if let Some((path, number, _)) = babel().or_else(|| text::place(line)) {
            case.at(path, number);
        }
        case.say(line);
    }
}

/// The file in `FAIL [project] path (1.2 s)`.
fn header<'a>(line: &Line<'a>) -> Option<&'a str> {
    let rest = text::after_any(line.body, &["PASS ", "FAIL "]).filter(|_| line.indent() < 2)?.trim_start();
    let rest = text::before(rest, " (");
    let file =
        rest.split_once(' ').filter(|(project, _)| !project.contains('/')).map_or(rest, |(_, file)| file.trim_start());
    (text::has_extension(file) && !rest.contains(" > ") && !rest.contains('[')
        || file.contains("/[") && text::has_extension(file))
    .then_some(file)
}
