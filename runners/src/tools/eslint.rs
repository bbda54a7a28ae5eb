//! ESLint in the stylish, unix and compact formats. Warnings are not failures.

use std::mem::take;

use crate::dispatch::{Cue, Line, Tool};
use crate::report::Verdict;
use crate::run::{Case, Kind, Run, Runs};
use crate::text;

#[derive(Default)]
pub struct Eslint {
    run: Run,
    /// The file whose problems are being listed.
    file: Option<String>,
}

impl Tool for Eslint {
    fn cues(&self) -> &'static [Cue] {
        &[Cue::Prefix("/"), Cue::Prefix("✖ "), Cue::Count, Cue::Prefix("ESLint found too many warnings")]
    }

    fn is_awake(&self) -> bool {
        self.file.is_some()
    }

    fn read(&mut self, line: &Line, runs: &mut Runs) {
        let text = line.text;
        if let Some((file, (number, severity, message))) = self.file.as_ref().zip(problem(line.body)) {
            let case = Case::error(
                file,
                number,
                &message.split("  ").map(str::trim).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("  "),
            );
            return self.add(line, (severity == "error").then_some(case), runs);
        }
        self.file = None;
        let summary = text::number(text.trim_start_matches("✖ ")).filter(|(_, rest)| rest.starts_with(" problem"));
        if summary.is_some() && (self.run.first != 0 || text.starts_with('✖')) {
            let errors = text::count(text, "error");
            self.run.partial |= errors > self.run.failures.len() as u64;
            self.run.end(line, errors > 0 || !self.run.failures.is_empty());
        } else if text.starts_with("ESLint found too many") {
            self.run.touch(line);
            if self.run.verdict != Some(Verdict::Fail) {
                self.run.add(Case::unnamed(text));
            }
            self.run.end(line, true);
        } else if let Some((path, number, rest)) = text::place(text).filter(|_| text.contains(" [Error")) {
            self.add(line, Some(Case::error(path, number, rest.trim_start_matches([':', ' ']))), runs);
        } else if let Some((path, rest)) = text.split_once(": line ").filter(|_| text.contains(", Error - ")) {
            let case = text::number(rest).zip(rest.split_once(" - "));
            self.add(line, case.map(|((number, _), (_, message))| Case::error(path, number as u32, message)), runs);
        } else if text.starts_with('/') && text::has_extension(text) {
            self.file = Some(text.to_owned());
        }
    }

    fn close(&mut self, runs: &mut Runs) {
        runs.add("eslint", Kind::Check, take(&mut self.run));
    }
}

impl Eslint {
    fn add(&mut self, line: &Line, case: Option<Case>, runs: &mut Runs) {
        if self.run.ended {
            self.close(runs);
        }
        self.run.touch(line);
        if let Some(case) = case {
            self.run.partial |= case.message.starts_with("Parsing error");
            self.run.add(case);
        }
    }
}

/// `3:16  error  message  rule`.
fn problem(body: &str) -> Option<(u32, &str, &str)> {
    let (number, rest) = text::number(body)?;
    let (severity, message) = text::number(rest.strip_prefix(':')?)?.1.trim_start().split_once(' ')?;
    matches!(severity, "error" | "warning").then_some((number as u32, severity, message))
}
