//! `ruff check` in the full, concise and grouped formats. flake8's lines read the same.

use std::mem::take;

use crate::dispatch::{Cue, Line, Tool};
use crate::run::{Case, Kind, Run, Runs};
use crate::text;

const SOURCES: &[&str] = &["py", "pyi", "ipynb"];

#[derive(Default)]
pub struct Ruff {
    run: Run,
    /// The file that heads a group.
    group: Option<String>,
}

impl Tool for Ruff {
    fn cues(&self) -> &'static [Cue] {
        &[Cue::Place, Cue::Prefix("--> "), Cue::Prefix("Found "), Cue::Prefix("All checks passed!")]
    }

    fn is_awake(&self) -> bool {
        self.group.is_some()
    }

    fn read(&mut self, line: &Line, runs: &mut Runs) {
        let is_source = |path: &str| text::has_any_extension(path, SOURCES);
        let group = self.group.take();
        let case = if let Some((path, number, _)) = line.body.strip_prefix("--> ").and_then(text::place) {
            let headline = text::after_any(line.previous, &["error[", "error: "]).unwrap_or(line.previous);
            (is_source(path) && is_rule(headline)).then(|| Case::error(path, number, headline))
        } else if let Some((path, number, rest)) = text::place(line.text) {
            let message = rest.strip_prefix(": ").filter(|message| is_source(path) && is_rule(message));
            message.map(|message| Case::error(path, number, message))
        } else if let Some(path) = line.text.strip_suffix(':').filter(|path| is_source(path)) {
            return self.group = Some(path.to_owned());
        } else if let Some((path, (number, rest))) = group.zip(text::number(line.body)) {
            let message =
                rest.split_once(' ').map(|(_, message)| message.trim_start()).filter(|message| is_rule(message));
            let case = message.map(|message| Case::error(&path, number as u32, message));
            self.group = Some(path);
            case
        } else {
            return self.summary(line, runs);
        };
        if let Some(case) = case {
            // A file that doesn't parse is not checked.
            self.run.partial |= text::starts_with_any(&case.message, &["invalid-syntax", "SyntaxError", "E999"]);
            self.run.touch(line);
            self.run.add(Case { message: case.message.replacen("[*] ", "", 1), ..case });
        }
    }

    fn close(&mut self, runs: &mut Runs) {
        runs.add("ruff", Kind::Check, take(self).run);
    }
}

impl Ruff {
    fn summary(&mut self, line: &Line, runs: &mut Runs) {
        let remaining = match line.text.strip_prefix("Found ").and_then(text::number) {
            Some((_, rest)) if rest.ends_with(" remaining).") => text::count(rest, "remaining"),
            Some((found, " error." | " errors."))
                if self.run.first != 0 || line.number < 20 && line.previous.is_empty() =>
            {
                found
            }
            None if line.text == "All checks passed!" => 0,
            _ => return,
        };
        self.run.partial |= remaining > self.run.failures.len() as u64;
        self.run.end(line, remaining > 0);
        self.close(runs);
    }
}

/// Begins with a rule's code, such as `F401`, or its name, such as `unused-import:`.
fn is_rule(message: &str) -> bool {
    let word = message.split([' ', ']']).next().unwrap_or("");
    let digits = word.trim_start_matches(|c: char| c.is_ascii_uppercase());
    let is_code = digits.len() < word.len() && matches!(text::number(digits), Some((_, "" | ":")));
    let is_name = word.ends_with(':') && word.contains('-') && word.starts_with(|c: char| c.is_ascii_lowercase());
    is_code || is_name || word == "SyntaxError:"
}
