//! GoogleTest.

use std::mem::take;

use crate::dispatch::{Cue, Line, Tool};
use crate::run::{Case, Counts, Kind, Outcome, Run, Runs};
use crate::suite::Suite;
use crate::text;

#[derive(Default)]
pub struct GoogleTest {
    run: Run,
    running: Option<String>,
    /// The failures reported since the last result.
    detail: Case,
    filtered: bool,
}

impl Tool for GoogleTest {
    fn cues(&self) -> &'static [Cue] {
        &[
            Cue::Prefix("[=="),
            Cue::Prefix("[ "),
            Cue::Prefix("Note: Google Test filter"),
            Cue::Prefix("Running main() from"),
        ]
    }

    fn is_awake(&self) -> bool {
        self.run.first != 0
    }

    fn read(&mut self, line: &Line, runs: &mut Runs) {
        let text = line.text;
        // A test's own output may lack its last line feed.
        let tags =
            ["[       OK ] ", "[  FAILED  ] ", "[  SKIPPED ] ", "[ RUN      ] ", "[  PASSED  ] ", "[==========] "];
        let tags = if text.contains('[') { &tags[..] } else { &[] };
        let tagged = tags.iter().find_map(|tag| Some((tag.trim_matches(['[', ']', ' ']), text.split_once(tag)?.1)));
        let starts = text.starts_with("Running main() from") || text.starts_with("[==========] Running");
        if self.run.ended && (starts || tagged.is_none() && !text.is_empty()) {
            self.close(runs);
        }
        let Some((tag, rest)) = tagged else {
            self.filtered |= text.starts_with("Note: Google Test filter");
            return if starts { self.run.open(line) } else { self.explain(text) };
        };
        self.run.touch(line);
        let name = text::before(text::without_duration(rest), ", where ");
        match (tag, text::number(rest)) {
            ("RUN", _) => (self.running, self.detail) = (Some(name.to_owned()), Case::default()),
            ("PASSED", Some((passed, _))) => {
                let failed = self.run.named(Outcome::Fail);
                self.run.counts = Some(Counts { passed, failed, skipped: self.run.named(Outcome::Skip) });
                self.run.end(line, failed > 0);
            }
            ("FAILED", Some((failed, _))) => {
                self.run.counts.get_or_insert_default().failed = failed;
                self.run.end(line, true);
            }
            ("FAILED", None) => {
                if self.run.failure(name).is_none() {
                    self.run.add(Case {
                        name: Case::new(Outcome::Fail, Suite::Unknown, name).name,
                        ..take(&mut self.detail)
                    });
                }
                (self.running, self.detail) = Default::default();
            }
            ("OK" | "SKIPPED", None) if self.running.take().is_some() => {
                self.run.add(Case::new(if tag == "OK" { Outcome::Pass } else { Outcome::Skip }, Suite::Unknown, name));
            }
            _ if starts => self.run.open(line),
            _ => {}
        }
    }

    fn close(&mut self, runs: &mut Runs) {
        let Self { mut run, running, detail, filtered } = take(self);
        if let Some(name) = running.filter(|_| !detail.message.is_empty()) {
            run.add(Case { name: Case::new(Outcome::Fail, Suite::Unknown, &name).name, ..detail });
        }
        runs.add("gtest", Kind::Tests, Run { filtered, ..run });
    }
}

impl GoogleTest {
    fn explain(&mut self, text: &str) {
        let crashed = ["Segmentation fault", "Aborted", "terminate called", "Assertion `", "ERROR: AddressSanitizer"];
        match text::place(text) {
            Some((path, number, ": Failure")) => self.detail.at(path, number),
            _ if text == "unknown file: Failure" => self.detail.at("", None),
            _ if !self.detail.frames.is_empty() || !self.detail.message.is_empty() => self.detail.say(text),
            _ if self.running.is_some() && crashed.iter().any(|sign| text.contains(sign)) => self.detail.say(text),
            _ => {}
        }
    }
}
