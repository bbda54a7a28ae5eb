//! rustc and clippy, alone or under cargo, in the human and short formats.

use std::mem::take;

use crate::dispatch::{Cue, Line, Tool};
use crate::run::{Case, Kind, Run, Runs};
use crate::text;

#[derive(Default)]
pub struct Rustc {
    run: Run,
    /// An `error:` line, which is only rustc's if a place follows.
    headline: Option<String>,
    /// The last error's explanation is being read.
    explaining: bool,
    /// Only lints leave the rest of the checking to go ahead.
    lints: usize,
    /// The last error with no place, such as the linker's.
    placeless: Option<String>,
    /// Tests were built, and nothing has followed yet.
    built_tests: bool,
}

impl Tool for Rustc {
    fn cues(&self) -> &'static [Cue] {
        &[Cue::Prefix("error"), Cue::Prefix("Finished "), Cue::Place]
    }

    fn is_awake(&self) -> bool {
        self.headline.is_some() || self.explaining || self.built_tests
    }

    fn read(&mut self, line: &Line, runs: &mut Runs) {
        if self.built_tests && announces_tests(line.body) {
            self.run.end(line, false);
            self.run.last = self.run.first;
            return self.close(runs);
        }
        let headline = self.headline.take();
        let place = line.body.strip_prefix("--> ").and_then(text::place);
        if let Some((headline, (path, number, _))) = headline.as_ref().zip(place) {
            if path.ends_with(".rs") || path.ends_with(".toml") {
                self.error(line, Case::error(path, number, headline), runs);
                self.explaining = true;
            }
            return;
        }
        self.placeless = headline.or(self.placeless.take());
        if let Some(message) = line.text.strip_prefix("error").filter(|rest| rest.starts_with([':', '['])) {
            self.explaining = false;
            self.headline(line, message.trim_start_matches([':', ' ']), runs);
        } else if line.body.starts_with("Finished ") && line.body.contains(" target(s) in ") {
            self.close(runs);
            self.run.touch(line);
            self.built_tests = line.body.contains("`test`") || line.body.starts_with("Finished test");
            if !self.built_tests {
                self.run.end(line, false);
                self.close(runs);
            }
        } else if let Some((path, number, rest)) = text::place(line.text).filter(|(path, ..)| path.ends_with(".rs")) {
            if let Some(message) = rest.strip_prefix(": error") {
                self.error(line, Case::error(path, number, message.trim_start_matches([':', ' '])), runs);
            }
        } else if self.explaining {
            self.explain(line);
        }
    }

    fn close(&mut self, runs: &mut Runs) {
        let Self { mut run, lints, .. } = take(self);
        run.partial |= lints < run.failures.len();
        runs.add("rustc", Kind::Check, run);
    }
}

impl Rustc {
    fn error(&mut self, line: &Line, case: Case, runs: &mut Runs) {
        if self.run.ended || self.built_tests {
            self.close(runs);
        }
        self.run.touch(line);
        self.run.add(case);
    }

    fn headline(&mut self, line: &Line, message: &str, runs: &mut Runs) {
        let fatal = ["failed to run custom build command", "failed to parse manifest", "failed to load manifest"];
        if text::starts_with_any(message, &["could not compile `", "aborting due to "]) {
            if let Some(cause) = self.placeless.take().filter(|_| self.run.failures.is_empty()) {
                self.run.add(Case::unnamed(&cause));
            }
            // Under `cargo test` the tests never ran.
            self.run.partial |= message.contains(" test)");
            self.run.end(line, true);
        } else if text::starts_with_any(message, &fatal) {
            self.error(line, Case::unnamed(message), runs);
            self.run.end(line, true);
        } else {
            self.headline = Some(message.to_owned());
        }
    }

    fn explain(&mut self, line: &Line) {
        let Some(case) = self.run.failures.last_mut() else { return };
        if line.body.is_empty() {
            self.explaining = false;
        } else if line.body.contains("rust-clippy/") || line.body.contains("`#[deny(") || line.body.contains("`-D ") {
            self.lints += 1;
            self.explaining = false;
        } else if let Some((_, label)) = line.body.rsplit_once("^ ").filter(|_| line.body.starts_with('|')) {
            case.say(label);
        } else if let Some((path, number, _)) = text::after_any(line.body, &["::: ", "--> "]).and_then(text::place) {
            case.at(path, number);
        }
    }
}

/// Only a whole line counts, since output cut within it shows no test.
fn announces_tests(body: &str) -> bool {
    text::starts_with_any(body, &["Running ", "Executable "]) && body.ends_with([')', '`'])
        || body.starts_with("Doc-tests ")
        || body.starts_with("Starting ") && body.contains(" binar")
}
