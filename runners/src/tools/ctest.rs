//! CTest. Where a failed program shows GoogleTest's output, those failures stand in for it.

use std::mem::take;

use super::gtest::GoogleTest;
use crate::dispatch::{Cue, Line, Tool};
use crate::run::{Case, Counts, Kind, Outcome, Run, Runs};
use crate::suite::Suite;
use crate::text;

#[derive(Default)]
pub struct Ctest {
    run: Run,
    /// The failed test whose output follows, as with --output-on-failure.
    failed: Option<Case>,
    output: Output,
    /// Every test that failed, including those that others stand in for.
    failed_names: Vec<String>,
    total: u64,
}

#[derive(Default)]
struct Output {
    text: Case,
    reader: GoogleTest,
    runs: Runs,
}

impl Tool for Ctest {
    fn cues(&self) -> &'static [Cue] {
        &[Cue::Prefix("Test project "), Cue::Count]
    }

    fn is_awake(&self) -> bool {
        self.run.first != 0
    }

    fn read(&mut self, line: &Line, runs: &mut Runs) {
        let body = line.body;
        if line.text.starts_with("Test project ") {
            self.close(runs);
            self.run.open(line);
        } else if let Some((total, name, status)) = result(body) {
            self.end_failure();
            self.run.touch(line);
            self.total = total;
            self.result(name, status);
        } else if text::number(body).is_some_and(|(_, rest)| rest.starts_with("% tests passed")) {
            self.end_failure();
            let (failed, ran) = (text::count(body, "tests failed"), text::labelled(body, "out of"));
            let skipped = self.run.named(Outcome::Skip);
            self.run.counts = Some(Counts { passed: ran.saturating_sub(failed), failed, skipped });
            self.run.partial |= ran + skipped < self.total;
            self.run.end(line, failed > 0);
        } else if self.run.ended {
            self.epilogue(line, runs);
        } else if body.starts_with("Start ") && body.contains(": ") {
            self.end_failure();
        } else if self.run.first != 0 {
            // With -V, output comes first, each line after its test's number.
            let verbose =
                text::number(line.text).and_then(|(_, rest)| rest.strip_prefix(':')).filter(|_| self.failed.is_none());
            let text = verbose.map_or(line.text, |rest| rest.strip_prefix(' ').unwrap_or(rest));
            self.output.read(&Line { text, body: text.trim_start(), ..*line });
        }
    }

    fn close(&mut self, runs: &mut Runs) {
        self.end_failure();
        runs.add("ctest", Kind::Tests, take(self).run);
    }
}

impl Ctest {
    fn result(&mut self, name: &str, status: &str) {
        let skipped = status.contains("Skipped") || status.contains("Disabled");
        if !skipped && !status.starts_with("Passed") {
            let mut case = Case::new(Outcome::Fail, Suite::Unknown, name);
            case.say(text::before(status, "  ").trim_start_matches('*'));
            self.failed = Some(case);
            if self.failed_names.len() < crate::run::MAX_FAILURES {
                self.failed_names.push(name.to_owned());
            }
            return;
        }
        self.output = Output::default();
        match self.run.failure(name) {
            Some(case) => case.outcome = Outcome::Retried,
            None => self.run.add(Case::new(if skipped { Outcome::Skip } else { Outcome::Pass }, Suite::Unknown, name)),
        }
    }

    /// The list of failed tests matters when the output's head is missing.
    fn epilogue(&mut self, line: &Line, runs: &mut Runs) {
        let entry = text::number(line.body).and_then(|(_, rest)| rest.strip_prefix(" - ")?.rsplit_once(" ("));
        if let Some((name, status)) =
            entry.filter(|(_, status)| !text::starts_with_any(status, &["Skipped", "Disabled"]))
        {
            if !self.failed_names.iter().any(|known| known == name) {
                let message = text::before(status, ")").to_owned();
                self.run.add(Case { message, ..Case::new(Outcome::Fail, Suite::Unknown, name) });
            }
        } else if line.text.starts_with("Errors while running") || self.failed_names.is_empty() && self.run.is_open() {
            self.close(runs);
        }
    }

    fn end_failure(&mut self) {
        let Some(mut case) = self.failed.take() else { return };
        let Output { text, mut reader, mut runs } = take(&mut self.output);
        reader.close(&mut runs);
        let mut inner = Vec::new();
        for run in runs.into_vec() {
            self.run.partial |= !run.ended;
            inner.extend(run.failures);
        }
        if inner.is_empty() {
            text.message.lines().for_each(|line| case.say(line));
            inner.push(Case { frames: text.frames, ..case });
        }
        inner.into_iter().for_each(|case| self.run.add(case));
    }
}

impl Output {
    fn read(&mut self, line: &Line) {
        self.reader.read(line, &mut self.runs);
        if text::starts_with_any(line.text, &["Test command:", "Working Directory:", "Test timeout"]) {
            self.text = Case::default();
            return;
        }
        let placed = if line.text.contains(':') { line.text } else { "" };
        if let Some((path, number, _)) = placed.split(' ').find_map(text::place) {
            self.text.at(path, number);
        }
        self.text.say(line.text);
    }
}

/// `2/3 Test #2: name ......***Failed    0.01 sec`. A repeat leaves out the fraction.
fn result(body: &str) -> Option<(u64, &str, &str)> {
    let (fraction, rest) = body.strip_suffix(" sec")?.split_once("Test ")?;
    let (name, status) = rest.trim_start().strip_prefix('#')?.split_once(": ")?.1.rsplit_once(" ..")?;
    Some((text::labelled(fraction, "/"), name, status.trim_start_matches(['.', ' '])))
}
