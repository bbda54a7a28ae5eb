//! Gradle's console log.

use std::mem::take;

use super::stack;
use crate::dispatch::{Cue, Line, Tool};
use crate::run::{Case, Counts, Kind, Outcome, Run, Runs};
use crate::suite::Suite;
use crate::text;

#[derive(Default)]
pub struct Gradle {
    run: Run,
    detail: Option<Case>,
    has_tests: bool,
}

impl Tool for Gradle {
    fn cues(&self) -> &'static [Cue] {
        &[Cue::Result, Cue::Count, Cue::Prefix("BUILD ")]
    }

    fn is_awake(&self) -> bool {
        self.detail.is_some()
    }

    fn read(&mut self, line: &Line, runs: &mut Runs) {
        let text = line.text;
        if let Some(case) = self.detail.as_mut().filter(|_| line.indent() > 0) {
            return explain(case, line.body);
        }
        self.end_detail();
        if let Some(case) = result(text) {
            self.run.touch(line);
            self.has_tests = true;
            self.detail = Some(case);
        } else if let Some((total, rest)) =
            text::number(text).filter(|(_, rest)| text::starts_with_any(rest, &[" tests completed", " test completed"]))
        {
            let (failed, skipped) = (text::count(rest, "failed"), text::count(rest, "skipped"));
            let counts = self.run.counts.get_or_insert_default();
            let passed = counts.passed + total.saturating_sub(failed + skipped);
            *counts = Counts { passed, failed: counts.failed + failed, skipped: counts.skipped + skipped };
            self.run.touch(line);
            self.has_tests = true;
        } else if text::starts_with_any(text, &["BUILD SUCCESSFUL in ", "BUILD FAILED in "]) {
            let failed = text.starts_with("BUILD FAILED");
            // Gradle stops at the first task that fails, and doesn't say what was left.
            self.run.partial = failed;
            self.run.end(line, failed);
            self.close(runs);
        }
    }

    fn close(&mut self, runs: &mut Runs) {
        self.end_detail();
        let Self { run, has_tests, .. } = take(self);
        runs.add("gradle", if has_tests { Kind::Tests } else { Kind::Check }, run);
    }
}

impl Gradle {
    fn end_detail(&mut self) {
        let Some(mut case) = self.detail.take() else { return };
        stack::own_class_first(&mut case);
        let earlier = self.run.failures.iter_mut().find(|known| known.name == case.name && known.suite == case.suite);
        match (earlier, case.outcome) {
            (Some(earlier), Outcome::Pass) => earlier.outcome = Outcome::Retried,
            (Some(_), _) => {}
            (None, _) => self.run.add(case),
        }
    }
}

/// `Class > method() FAILED`.
fn result(text: &str) -> Option<Case> {
    let (id, word) = text.rsplit_once(' ')?;
    let outcome = match word {
        "PASSED" => Outcome::Pass,
        "FAILED" => Outcome::Fail,
        "SKIPPED" => Outcome::Skip,
        _ => return None,
    };
    let (class, method) = id.split_once(" > ").filter(|(class, _)| !class.contains("::") && !class.starts_with(' '))?;
    Some(Case::new(outcome, Suite::named(class), method.strip_suffix("()").unwrap_or(method)))
}

/// The short format has one line, `Exception at File.java:12`, and the full one a stack.
fn explain(case: &mut Case, body: &str) {
    if stack::java(case, body) {
        return;
    }
    if let Some((file, number, _)) = body.rsplit_once(" at ").and_then(|(_, place)| text::place(place)) {
        if let Suite::Named(class) = &case.suite
            && let Some((package, _)) = class.rsplit_once('.')
        {
            case.at(&format!("{}/{file}", package.replace('.', "/")), number);
        }
        case.at(file, number);
    }
    case.say(body);
}
