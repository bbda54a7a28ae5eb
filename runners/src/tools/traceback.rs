//! The exception that ended a Python program. One that the output carries on from was only logged.

use std::mem::take;

use super::stack;
use crate::dispatch::{Cue, Line, Tool};
use crate::run::{Kind, Run, Runs};
use crate::text;

/// Room for a message of several lines, for stdout flushed at exit, and for a wrapper's last words.
const TRAILING_LINES: u64 = 12;

#[derive(Default)]
pub struct Traceback {
    run: Run,
    traceback: stack::Python,
    reading: bool,
    /// A logger announced it.
    logged: bool,
}

impl Tool for Traceback {
    fn cues(&self) -> &'static [Cue] {
        &[
            Cue::Prefix("Traceback (most recent call last)"),
            Cue::Prefix("File \""),
            Cue::Prefix("+ Exception Group Traceback"),
        ]
    }

    fn is_awake(&self) -> bool {
        self.reading
    }

    fn read(&mut self, line: &Line, _: &mut Runs) {
        // A syntax error in the main script has no heading.
        let starts = line.text.starts_with("Traceback (most") || line.text.starts_with("  + Exception Group");
        if starts || !self.reading && line.text.starts_with("  File \"") {
            let chained = self.run.first != 0 && line.number <= self.run.last + 4 && line.previous.is_empty();
            let logged = ["ERROR", "WARNING", "Exception ignored", "Exception in thread"]
                .iter()
                .any(|word| line.previous.contains(word));
            *self = Self { reading: true, logged: logged || chained && self.logged, ..Self::default() };
        }
        if self.reading {
            self.run.touch(line);
            self.traceback.read(text::after_any(line.text, &["  | ", "  + Exception Group "]).unwrap_or(line.text));
            self.reading = !self.traceback.has_message();
        }
    }

    fn close(&mut self, runs: &mut Runs) {
        let Self { mut run, traceback, logged, .. } = take(self);
        let case = traceback.finish();
        let exception = text::before(case.message.trim_end(), ":");
        if !logged && run.last + TRAILING_LINES >= runs.lines && !exception.is_empty() && !exception.contains(' ') {
            run.add(case);
            runs.add("python", Kind::Crash, run);
        }
    }
}
