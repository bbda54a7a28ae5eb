//! mypy.

use std::mem::take;

use crate::dispatch::{Cue, Line, Tool};
use crate::run::{Case, Kind, Run, Runs};
use crate::text;

#[derive(Default)]
pub struct Mypy {
    run: Run,
    /// With --pretty a message wraps, until the quoted source.
    wrapping: bool,
}

impl Tool for Mypy {
    fn cues(&self) -> &'static [Cue] {
        &[Cue::Place, Cue::Prefix("Found "), Cue::Prefix("Success: no issues found")]
    }

    fn is_awake(&self) -> bool {
        self.wrapping
    }

    fn read(&mut self, line: &Line, runs: &mut Runs) {
        let text = line.text;
        let wrapping = take(&mut self.wrapping);
        if let Some((origin, message)) = text::split(text, ": error:").filter(|_| line.indent() == 0) {
            let path = text::before(origin, ":");
            if text::has_any_extension(path, &["py", "pyi"]) {
                let mut case = Case::unnamed(message.trim_start());
                case.at(path, text::place(origin).map(|(_, number, _)| number));
                self.run.touch(line);
                self.run.add(case);
                self.wrapping = !text.ends_with(']');
            }
        } else if text.starts_with("Success: no issues found")
            || text.starts_with("Found ") && (text.contains(" (checked ") || text.ends_with("further checking)"))
        {
            self.run.partial =
                text.ends_with("further checking)") || text::labelled(text, "Found") > self.run.failures.len() as u64;
            self.run.end(line, text.starts_with("Found"));
            self.close(runs);
        } else if let Some(case) = self.run.failures.last_mut()
            && wrapping
            && line.indent() == 0
            && !text.is_empty()
            && !text.contains(": note:")
        {
            let start = take(&mut case.message);
            case.say(format!("{} {text}", start.trim_end()).trim_start());
            self.wrapping = !text.ends_with(']');
        }
    }

    fn close(&mut self, runs: &mut Runs) {
        runs.add("mypy", Kind::Check, take(self).run);
    }
}
