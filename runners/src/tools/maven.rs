//! Maven, with Surefire or Failsafe running the tests.

use std::collections::HashSet;
use std::mem::take;

use super::stack;
use crate::dispatch::{Cue, Line, Tool};
use crate::run::{Case, Counts, Kind, Outcome, Run, Runs};
use crate::suite::Suite;
use crate::text;

#[derive(Default)]
pub struct Maven {
    run: Run,
    detail: Option<Case>,
    /// What the entries under `Results:` are.
    listing: Option<Outcome>,
    has_tests: bool,
    /// The failures that those entries confirm, by index.
    listed: HashSet<usize>,
}

impl Tool for Maven {
    fn cues(&self) -> &'static [Cue] {
        use Cue::Prefix;
        &[
            Prefix("[INFO]  T E S T S"),
            Prefix("T E S T S"),
            Prefix("[INFO] BUILD "),
            Prefix("[ERROR] "),
            Prefix("[INFO] Tests run:"),
            Prefix("[WARNING] Tests run:"),
            Prefix("Tests run:"),
        ]
    }

    fn is_awake(&self) -> bool {
        self.run.first != 0
    }

    fn read(&mut self, line: &Line, runs: &mut Runs) {
        let logged = text::after_any(line.text, &["[INFO]", "[ERROR]", "[WARNING]"]);
        let body = logged.unwrap_or(line.text).trim_start();
        if logged.is_some() || body.starts_with("Results") {
            self.end_detail();
        }
        if body == "T E S T S" {
            // The next module's tests.
            if self.run.ended {
                self.close(runs);
            }
            self.run.open(line);
            self.has_tests = true;
        } else if body.starts_with("Tests run: ") && body.contains(", Failures: ") {
            self.has_tests = true;
            self.run.touch(line);
            if !body.contains("Time elapsed") {
                self.totals(line, body);
            }
        } else if let Some(id) = (body.ends_with("<<< FAILURE!") || body.ends_with("<<< ERROR!"))
            .then(|| text::before(body, " Time elapsed"))
        {
            self.end_detail();
            self.run.touch(line);
            self.detail = Some(test(id.trim_end_matches([' ', '-'])));
        } else if logged.is_some() && matches!(body, "BUILD SUCCESS" | "BUILD FAILURE") {
            let failed = body.ends_with("FAILURE") || self.run.verdict == Some(crate::Verdict::Fail);
            self.run.partial |= self.has_tests && !self.run.ended;
            self.run.end(line, failed);
            self.close(runs);
        } else if let Some(case) = &mut self.detail {
            if !stack::java(case, line.body) && case.frames.is_empty() {
                case.say(line.body);
            }
        } else if self.run.ended {
            // A line of the reactor's summary: a module was left out.
            self.run.partial |= body.ends_with(" SKIPPED");
        } else {
            self.results(line, body);
        }
    }

    fn close(&mut self, runs: &mut Runs) {
        self.end_detail();
        let Self { run, has_tests, .. } = take(self);
        runs.add("maven", if has_tests { Kind::Tests } else { Kind::Check }, run);
    }
}

impl Maven {
    fn totals(&mut self, line: &Line, body: &str) {
        let count = |label| text::labelled(body, label);
        let (failed, skipped) = (count("Failures:") + count("Errors:"), count("Skipped:"));
        self.run.counts = Some(Counts { passed: count("run:").saturating_sub(failed + skipped), failed, skipped });
        self.run.end(line, failed > 0);
        self.listing = None;
        // With -q the flakes aren't listed. They are the failures that the lists leave out.
        if count("Flakes:") > 0 && self.listed.len() as u64 >= failed {
            let unlisted = self.run.failures.iter_mut().enumerate().filter(|(index, _)| !self.listed.contains(index));
            unlisted.for_each(|(_, case)| case.outcome = Outcome::Retried);
        }
    }

    /// The closing lists say which failures passed on a rerun, and name those whose traces were cut off.
    fn results(&mut self, line: &Line, body: &str) {
        match (body, self.listing) {
            ("Failures:" | "Errors:", _) if line.text.starts_with('[') => {
                self.run.touch(line);
                self.has_tests = true;
                self.listing = Some(Outcome::Fail);
            }
            ("Flakes:", _) => self.listing = Some(Outcome::Retried),
            (_, Some(outcome)) if !body.is_empty() && !body.starts_with("Run ") && line.text.starts_with('[') => {
                let (id, message) = body.split_once(' ').unwrap_or((body, ""));
                let id = text::before(text::before(id, ":"), "(");
                let Some((class, method)) = id.rsplit_once('.') else { return };
                let is_it = |case: &Case| {
                    matches!(&case.suite, Suite::Named(suite) if suite.ends_with(class) || class.contains('>'))
                        && case.name.as_ref().is_some_and(|name| {
                            name == method || name.strip_prefix(method).is_some_and(|rest| rest.starts_with('('))
                        })
                };
                let is_tail = !self.run.is_open();
                match self.run.failures.iter().position(is_it) {
                    Some(index) => {
                        self.run.failures[index].outcome = outcome;
                        self.listed.insert(index);
                    }
                    None if is_tail => {
                        let mut case = Case { outcome, ..test(id) };
                        case.say(message);
                        case.at(
                            &format!("{}.java", class.replace('.', "/")),
                            text::labelled(body, ":").try_into().ok().filter(|line| *line > 0),
                        );
                        self.listed.insert(self.run.failures.len());
                        self.run.add(case);
                    }
                    None => {}
                }
            }
            _ => {}
        }
    }

    fn end_detail(&mut self) {
        let Some(mut case) = self.detail.take() else { return };
        stack::own_class_first(&mut case);
        // Each rerun reports the test again.
        if !self.run.failures.iter().any(|known| known.name == case.name && known.suite == case.suite) {
            self.run.add(case);
        }
    }
}

/// `method(pkg.Class)` before Surefire 3, `pkg.Class.method` since.
fn test(id: &str) -> Case {
    let old = id
        .strip_suffix(')')
        .and_then(|id| id.rsplit_once('('))
        .filter(|(method, class)| !text::before(method, "[").contains('.') && !class.is_empty());
    let (class, method) = match (old, id[..id.find(['(', '[']).unwrap_or(id.len())].rfind('.')) {
        (Some((method, class)), _) => (class, method),
        (None, Some(dot)) => (&id[..dot], &id[dot + 1..]),
        (None, None) => ("", id),
    };
    Case::new(Outcome::Fail, Suite::named(class), method.strip_suffix("()").unwrap_or(method))
}
