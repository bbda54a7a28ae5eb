//! PHPUnit, in its default and TestDox formats.

use std::mem::take;

use crate::dispatch::{Cue, Line, Tool};
use crate::run::{Case, Counts, Kind, Outcome, Run, Runs};
use crate::suite::Suite;
use crate::text;

#[derive(Default)]
pub struct Phpunit {
    run: Run,
    /// What the numbered entries being read are.
    listing: Option<Outcome>,
    detail: Option<Case>,
    /// TestDox's heading for a class.
    class: String,
    /// As the progress lines give it.
    total: u64,
}

impl Tool for Phpunit {
    fn cues(&self) -> &'static [Cue] {
        &[Cue::Prefix("PHPUnit "), Cue::Prefix("There w"), Cue::Prefix("Tests: "), Cue::Prefix("OK (")]
    }

    fn is_awake(&self) -> bool {
        self.run.first != 0
    }

    fn read(&mut self, line: &Line, runs: &mut Runs) {
        let text = line.text;
        if text.starts_with("PHPUnit ") && text.contains("Sebastian Bergmann") {
            self.close(runs);
            self.run.open(line);
        } else if text.starts_with("Tests: ") && text.contains(", Assertions: ")
            || text.starts_with("OK (") && text.contains(" assertion")
        {
            self.summary(line);
            self.close(runs);
        } else if let Some((_, what)) = text::after_any(text, &["There was ", "There were "]).and_then(text::number) {
            self.end_detail();
            self.listing = match what.trim_end_matches([':', 's']) {
                " error" | " failure" | " PHPUnit error" => Some(Outcome::Fail),
                " skipped test" | " incomplete test" => Some(Outcome::Skip),
                _ => None,
            };
            if self.listing.is_some() && text.ends_with(':') {
                self.run.touch(line);
            }
        } else if let Some((outcome, (_, id))) = self.listing.zip(text::numbered(text)) {
            self.end_detail();
            let (class, name) = id.split_once("::").unwrap_or(("", id));
            // The values of a data set change more often than its name.
            self.detail = Some(Case::new(outcome, Suite::named(class), text::before(name, " (")));
        } else if self.listing.is_none() && self.testdox(line) {
        } else if matches!(text, "--" | "FAILURES!" | "ERRORS!") || text.starts_with("OK, but") {
            self.end_detail();
        } else if let Some(message) =
            text::after_any(text, &["PHP Fatal error:", "PHP Parse error:"]).filter(|_| self.run.is_open())
        {
            self.run.add(fatal(message.trim_start()));
        } else if let Some(case) = &mut self.detail {
            let body = line.body.trim_start_matches(['│', ' ']);
            match text::place(body) {
                Some((path, number, "")) => case.at(path, number),
                _ => case.say(body),
            }
        } else if text.ends_with("%)") {
            self.total = text::labelled(text, " / ");
        }
    }

    fn close(&mut self, runs: &mut Runs) {
        self.end_detail();
        let run = take(self).run;
        if run.is_open() || run.ended {
            runs.add("phpunit", Kind::Tests, run);
        }
    }
}

impl Phpunit {
    /// Says whether the line was TestDox's. Its names are prose, and match only each other.
    fn testdox(&mut self, line: &Line) -> bool {
        if line.text.starts_with("Summary of non-successful") || line.text.starts_with("Time: ") {
            self.end_detail();
            return true;
        }
        let (outcome, title) = match line.text.strip_prefix(' ').and_then(|rest| rest.split_once(' ')) {
            Some(("✔", title)) => (Outcome::Pass, title),
            Some(("✘", title)) => (Outcome::Fail, title),
            Some(("↩" | "∅", title)) => (Outcome::Skip, title),
            _ if line.indent() == 0 && !line.text.is_empty() && !self.class.is_empty() => {
                self.end_detail();
                return false;
            }
            _ => return false,
        };
        self.end_detail();
        if !line.previous.is_empty() && !line.previous.starts_with(' ') {
            line.previous.clone_into(&mut self.class);
        }
        let case = Case::new(outcome, Suite::named(&self.class), title);
        if !self.run.failures.iter().any(|known| known.name == case.name && known.suite == case.suite) {
            self.detail = Some(case);
        }
        true
    }

    fn summary(&mut self, line: &Line) {
        let count = |label| text::labelled(line.text, label);
        let tests = count("Tests:") + count("OK (");
        let (failed, skipped) = (count(" Errors:") + count("Failures:"), count("Skipped:") + count("Incomplete:"));
        self.run.counts = Some(Counts { passed: tests.saturating_sub(failed + skipped), failed, skipped });
        self.run.partial |= tests < self.total;
        self.run.end(line, failed > 0);
    }

    fn end_detail(&mut self) {
        if let Some(mut case) = self.detail.take() {
            case.frames.sort_by_key(|frame| !frame.path.ends_with("Test.php"));
            self.run.add(case);
        }
    }
}

/// `message in FILE on line N`, or `in FILE:N`.
fn fatal(message: &str) -> Case {
    let mut case = Case::unnamed(message);
    let place = message.rsplit_once(" in ").map(|(_, place)| place.replace(" on line ", ":")).unwrap_or_default();
    if let Some((path, number, _)) = text::place(&place) {
        case.at(path, number);
    }
    case
}
