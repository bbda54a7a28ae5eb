//! gcc, clang and their linkers.

use std::mem::take;

use crate::dispatch::{Cue, Line, Tool};
use crate::run::{Case, Kind, Run, Runs};
use crate::text;

const SOURCES: &[&str] =
    &["c", "h", "cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "m", "mm", "inc", "inl", "tcc", "cu", "S"];

#[derive(Default)]
pub struct Cc {
    run: Run,
    /// Where the template with the coming error was used.
    required_from: Option<(String, u32)>,
}

impl Tool for Cc {
    fn cues(&self) -> &'static [Cue] {
        use Cue::Prefix;
        &[
            Cue::Place,
            Cue::Count,
            Prefix("make"),
            Prefix("gmake"),
            Prefix("ninja: "),
            Prefix("collect2: "),
            Prefix("/usr/bin/ld"),
            Prefix("ld"),
            Prefix("clang"),
        ]
    }

    fn is_awake(&self) -> bool {
        false
    }

    fn read(&mut self, line: &Line, _: &mut Runs) {
        let text = line.text;
        let place = text::place(text).filter(|(path, ..)| line.indent() == 0 && text::has_any_extension(path, SOURCES));
        let mut case = if let Some((origin, symbol)) = text::split(text, ": undefined reference to ") {
            let mut case = Case::unnamed(&format!("undefined reference to {symbol}"));
            let origin = origin.rsplit(": ").next().unwrap_or(origin);
            case.at(text::before(origin, ":"), text::place(origin).map(|(_, number, _)| number));
            case
        } else if let Some((path, number, rest)) = place {
            if rest.ends_with("required from here") {
                self.required_from = Some((path.to_owned(), number));
            }
            let Some(message) = text::after_any(rest, &[": error: ", ": fatal error: "]) else { return };
            Case::error(path, number, message)
        } else {
            let link_failed = text.contains("error: ld returned") || text.contains("error: linker command failed");
            if link_failed && self.run.failures.is_empty() {
                self.run.add(Case::unnamed(&format!("{}\n{text}", line.previous)));
            }
            let gave_up =
                text.contains(": *** ") || text.starts_with("ninja: build stopped") || text.ends_with(" generated.");
            if link_failed || gave_up && self.run.first != 0 {
                self.run.end(line, true);
            }
            return;
        };
        if let Some((path, number)) = self.required_from.take() {
            case.at(&path, number);
        }
        self.run.touch(line);
        self.run.add(case);
    }

    fn close(&mut self, runs: &mut Runs) {
        // One file's errors keep the next from being compiled.
        runs.add("cc", Kind::Check, Run { partial: true, ..take(&mut self.run) });
    }
}
