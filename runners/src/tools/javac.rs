//! javac and kotlinc, alone or as Maven and Gradle relay them.

use std::mem::take;

use crate::dispatch::{Cue, Line, Tool};
use crate::run::{Case, Kind, Run, Runs};
use crate::text;

#[derive(Default)]
pub struct Javac {
    run: Run,
    /// The last error's symbol may still follow.
    explaining: bool,
}

impl Tool for Javac {
    fn cues(&self) -> &'static [Cue] {
        &[Cue::Place, Cue::Count, Cue::Prefix("e: "), Cue::Prefix("[ERROR] "), Cue::Prefix("symbol:")]
    }

    fn is_awake(&self) -> bool {
        false
    }

    fn read(&mut self, line: &Line, _: &mut Runs) {
        if let Some(case) = error(line.body) {
            // Maven and Gradle list every error twice.
            let repeats = |known: &Case| known.frames == case.frames && known.message.starts_with(&case.message);
            self.explaining = !self.run.failures.iter().any(repeats);
            self.run.touch(line);
            if self.explaining {
                self.run.add(case);
            }
            if line.body.starts_with(['[', 'e']) {
                self.run.end(line, true);
            }
        } else if let Some(case) = self.run.failures.last_mut() {
            if self.explaining && line.body.starts_with("symbol:") {
                case.say(line.body);
            } else if matches!(text::number(line.body), Some((_, " error" | " errors"))) {
                self.run.end(line, true);
            }
        }
    }

    fn close(&mut self, runs: &mut Runs) {
        runs.add("javac", Kind::Check, Run { partial: true, ..take(&mut self.run) });
    }
}

fn error(body: &str) -> Option<Case> {
    if let Some((path, rest)) = body.strip_prefix("[ERROR] ").and_then(|rest| rest.split_once(":[")) {
        let (number, rest) = text::number(rest)?;
        return Some(Case::error(path, number as u32, rest.split_once("] ")?.1));
    }
    if let Some(rest) = body.strip_prefix("e: ") {
        let (path, number, message) = text::place(rest.strip_prefix("file://").unwrap_or(rest))?;
        return Some(Case::error(path, number, message.trim_start()));
    }
    let (path, number, rest) = text::place(body).filter(|(path, ..)| path.ends_with(".java"))?;
    Some(Case::error(path, number, rest.strip_prefix(": error: ")?))
}
