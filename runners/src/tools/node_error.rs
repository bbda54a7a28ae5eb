//! The uncaught error that ended a Node program.

use std::mem::take;

use super::stack;
use crate::dispatch::{Cue, Line, Tool};
use crate::run::{Case, Kind, Run, Runs};
use crate::text;

/// The most lines between the caret and Node's version.
const LONGEST: u64 = 300;

#[derive(Default)]
pub struct NodeError {
    /// The last line that held only a place, and its number.
    origin: Option<(String, u64)>,
    report: Option<(u64, Case)>,
    thrown_at: Option<String>,
}

impl Tool for NodeError {
    fn cues(&self) -> &'static [Cue] {
        &[Cue::Prefix("/"), Cue::Prefix("file://"), Cue::Prefix("node:"), Cue::Prefix("[eval]")]
    }

    fn is_awake(&self) -> bool {
        self.origin.is_some() || self.report.is_some()
    }

    fn read(&mut self, line: &Line, runs: &mut Runs) {
        let is_origin = line.text.rsplit_once(':').is_some_and(|(_, number)| number.parse::<u32>().is_ok());
        if is_origin && text::starts_with_any(line.text, &["/", "file://", "node:", "[eval]"]) {
            self.origin = Some((line.text.to_owned(), line.number));
        } else if let Some((origin, at)) = self.origin.take_if(|(_, at)| line.number == *at + 2) {
            if line.body.chars().all(|c| c == '^') {
                (self.report, self.thrown_at) = (Some((at, Case::default())), Some(origin));
            }
        } else if line.text.starts_with("Node.js v") {
            let Some((first, mut case)) = self.report.take() else { return };
            let origin = self.thrown_at.take().unwrap_or_default();
            if let Some((path, number, _)) = text::place(origin.trim_start_matches("file://")) {
                let stack = take(&mut case.frames);
                case.at(path, number);
                case.frames.extend(stack);
            }
            let mut run = Run { first, last: line.number, ..Run::default() };
            run.add(case);
            runs.add("node", Kind::Crash, run);
        } else if let Some((first, case)) = &mut self.report {
            stack::javascript_error(case, line.body);
            if line.number > *first + LONGEST {
                self.report = None;
            }
        }
    }

    fn close(&mut self, _: &mut Runs) {
        *self = Self::default();
    }
}
