//! `go build` and `go vet`, also where `go test` runs them.

use std::mem::take;

use crate::dispatch::{Cue, Line, Tool};
use crate::run::{Case, Kind, Run, Runs};
use crate::text;

#[derive(Default)]
pub struct GoBuild {
    run: Run,
}

impl Tool for GoBuild {
    fn cues(&self) -> &'static [Cue] {
        &[Cue::Place, Cue::Prefix("vet: "), Cue::Prefix("{\"ImportPath\":")]
    }

    fn is_awake(&self) -> bool {
        self.run.first != 0
    }

    fn read(&mut self, line: &Line, runs: &mut Runs) {
        let event =
            line.text.starts_with('{').then(|| serde_json::from_str::<serde_json::Value>(line.text).ok()).flatten();
        let text = event.as_ref().and_then(|event| event["Output"].as_str()).map_or(line.text, str::trim_end);
        if let Some(case) = error(text.strip_prefix("vet: ").unwrap_or(text)) {
            // The package's header shows that this is no test's output.
            self.run.ended |= line.previous.starts_with("# ") || event.is_some();
            self.run.partial |= self.run.ended;
            self.run.touch(line);
            if !case.message.starts_with("too many errors") {
                self.run.add(case);
            }
        } else if let Some(case) = self.run.failures.last_mut().filter(|_| text.starts_with('\t')) {
            case.say(text.trim_start());
        } else {
            self.close(runs);
        }
    }

    fn close(&mut self, runs: &mut Runs) {
        runs.add("go-build", Kind::Check, take(&mut self.run));
    }
}

/// Needs the column, which sets it apart from a line of Go's `log`.
fn error(text: &str) -> Option<Case> {
    let (path, number, rest) = text::place(text)?;
    let has_column = text[path.len()..text.len() - rest.len()].matches(':').count() == 2;
    let message =
        rest.strip_prefix(": ").filter(|_| has_column && path.ends_with(".go") && !path.contains([' ', '\t']))?;
    Some(Case::error(path, number, message))
}
