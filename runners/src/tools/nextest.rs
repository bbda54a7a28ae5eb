//! cargo-nextest.

use std::mem::take;

use super::stack::Panic;
use crate::dispatch::{Cue, Line, Tool};
use crate::run::{Case, Counts, Kind, Outcome, Run, Runs};
use crate::suite::Suite;
use crate::text;

#[derive(Default)]
pub struct Nextest {
    run: Run,
    /// The index of the failure whose output is being read.
    detail: Option<(usize, Panic)>,
    /// With --no-capture, a test's output comes between its START and its result.
    live: Option<Panic>,
}

impl Tool for Nextest {
    fn cues(&self) -> &'static [Cue] {
        use Cue::Prefix;
        &[Prefix("Starting "), Prefix("Summary ["), Prefix("PASS ["), Prefix("FAIL ["), Prefix("TRY ")]
    }

    fn is_awake(&self) -> bool {
        self.run.first != 0
    }

    fn read(&mut self, line: &Line, runs: &mut Runs) {
        let body = line.body;
        if body.starts_with("Starting ") && body.contains(" across ") && body.contains(" binar") {
            self.close(runs);
            self.run.open(line);
            self.run.filtered = body.contains("skipped") && (body.contains(" and ") || body.contains(" via "));
        } else if let Some((status, rest)) = status(line) {
            self.end_detail();
            self.run.touch(line);
            if status == "Summary" { self.summary(line, rest) } else { self.result(status, rest) }
        } else if self.run.ended
            && line.indent() == 0
            && !text::starts_with_any(body, &["---", "──"])
            && !body.is_empty()
        {
            self.close(runs);
        } else if text::starts_with_any(body, &["Cancelling ", "Canceling ", "────────────"]) {
            self.run.partial |= body.contains("interrupt") || body.contains("signal");
        } else if let Some(panic) = self.detail.as_mut().map(|(_, panic)| panic).or(self.live.as_mut()) {
            let noise =
                ["running 1 test", "test ", "failures:", "stdout ─", "stderr ─", "output ─", "--- STD", "──── STD"];
            if !text::starts_with_any(body, &noise) {
                panic.read(line.text.strip_prefix("    ").unwrap_or(line.text));
            }
            self.run.touch(line);
        }
    }

    fn close(&mut self, runs: &mut Runs) {
        self.end_detail();
        runs.add("nextest", Kind::Tests, take(&mut self.run));
    }
}

impl Nextest {
    fn summary(&mut self, line: &Line, summary: &str) {
        let count = |label| text::count(summary, label);
        let failed = count("failed") + count("timed out") + count("exec failed");
        self.run.counts = Some(Counts { passed: count("passed"), failed, skipped: count("skipped") });
        self.run.partial |= text::before(summary, " ").contains('/');
        self.run.end(line, failed > 0);
        if failed == 0 && (self.run.partial || count("passed") == 0) {
            self.run.verdict = None;
        }
    }

    fn result(&mut self, status: &str, rest: &str) {
        let rest = if rest.starts_with('(') { rest.split_once(") ").map_or(rest, |(_, rest)| rest) } else { rest };
        let Some((binary, name)) = rest.trim_start().split_once(' ') else { return };
        let word = status.rsplit(' ').next().unwrap_or(status);
        let live = std::mem::replace(&mut self.live, (word == "START").then(Panic::default));
        let outcome = match word {
            _ if status.starts_with("FLAKY") => Outcome::Retried,
            "PASS" | "LEAK" if status.starts_with("TRY") => Outcome::Retried,
            "PASS" | "LEAK" => Outcome::Pass,
            "SKIP" => Outcome::Skip,
            "FAIL" | "TIMEOUT" | "TMT" | "ABORT" | "ABRT" | "SEGV" | "XFAIL" | "LEAK-FAIL" | "LKFAIL" => Outcome::Fail,
            _ if word.starts_with("SIG") => Outcome::Fail,
            _ => return,
        };
        let mut case = Case::new(outcome, Suite::nextest(binary), name.trim_start());
        if matches!(outcome, Outcome::Pass | Outcome::Skip) {
            if !self.run.ended || outcome == Outcome::Skip {
                self.run.add(case);
            }
            return;
        }
        let known = self.run.failures.iter().position(|known| known.name == case.name && known.suite == case.suite);
        let index = known.unwrap_or(self.run.failures.len());
        match self.run.failures.get_mut(index) {
            Some(known) => known.outcome = outcome,
            None => {
                case.say(word);
                self.run.add(case);
            }
        }
        self.detail = (outcome == Outcome::Fail).then(|| (index, live.unwrap_or_default()));
    }

    fn end_detail(&mut self) {
        let Some((index, panic)) = self.detail.take() else { return };
        let detail = panic.finish();
        if let Some(case) = self.run.failures.get_mut(index).filter(|_| !detail.message.is_empty()) {
            case.explain(detail);
        }
    }
}

/// Splits `STATUS [ time] rest`. Statuses are aligned right, to column 12.
fn status<'a>(line: &Line<'a>) -> Option<(&'a str, &'a str)> {
    let (status, rest) = line.text.split_at_checked(12)?;
    let (time, rest) = rest.strip_prefix(" [")?.split_once("] ")?;
    (time.ends_with('s') || time.trim().is_empty()).then_some((status.trim_start(), rest))
}
