//! The TypeScript compiler, plain or pretty.

use std::mem::take;

use crate::dispatch::{Cue, Line, Tool};
use crate::run::{Case, Kind, Run, Runs};
use crate::text;

#[derive(Default)]
pub struct Tsc {
    run: Run,
    /// Indented lines right after an error explain it.
    explaining: bool,
}

impl Tool for Tsc {
    fn cues(&self) -> &'static [Cue] {
        &[Cue::Place, Cue::Prefix("error TS"), Cue::Prefix("Found ")]
    }

    fn is_awake(&self) -> bool {
        self.explaining
    }

    fn read(&mut self, line: &Line, runs: &mut Runs) {
        if line.indent() > 0 {
            return self.run.failures.last_mut().filter(|_| self.explaining).map_or((), |case| case.say(line.body));
        }
        self.explaining = false;
        if let Some((origin, code, message)) = error(line.text) {
            let mut case = Case::unnamed(&format!("TS{message}"));
            let plain = || origin.rsplit_once('(').and_then(|(path, at)| Some((path, text::number(at)?.0 as u32, "")));
            if let Some((path, number, _)) = text::place(origin).or_else(plain) {
                case.at(path, number);
            }
            // Errors of syntax or configuration keep types from being checked.
            self.run.partial |= code < 2000 || case.frames.is_empty() || origin.contains(".json");
            self.run.add(case);
            // The plain format has no closing line.
            self.run.end(line, true);
            self.explaining = true;
        } else if line.text.starts_with("Found ") && line.text.contains(" error") && !line.text.contains("checked") {
            let found = text::labelled(line.text, "Found");
            if self.run.first != 0 || line.text.contains(" in ") && !line.text.ends_with(')') {
                self.run.partial |= found > self.run.failures.len() as u64;
                self.run.end(line, found > 0);
                self.close(runs);
            }
        }
    }

    fn close(&mut self, runs: &mut Runs) {
        runs.add("tsc", Kind::Check, take(self).run);
    }
}

fn error(text: &str) -> Option<(&str, u64, &str)> {
    let (origin, message) = text::split(text, "error TS")?;
    let (code, rest) = text::number(message)?;
    (rest.starts_with(':') && (origin.is_empty() || origin.ends_with("): ") || origin.ends_with(" - ")))
        .then_some((origin, code, message))
}
