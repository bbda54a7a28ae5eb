//! What `doctor` found, and how it is shown.

use hookctl_wire::{Error, Result, text};
use serde::Serialize;

use crate::console::{self, BAD, GOOD, NOTABLE};

/// For a fault that brings no remedy of its own.
const LAST_RESORT: &str = "Run `hookctl daemon restart`; if that doesn't help, `hookctl daemon logs` may say why.";

#[derive(Default, Serialize)]
pub struct Findings(Vec<Finding>);

#[derive(Serialize)]
struct Finding {
    name: &'static str,
    status: Level,
    detail: String,
    remedy: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Ok,
    /// Worth knowing, but possibly meant.
    Note,
    Fault,
}

impl Findings {
    /// Tells whether it passed.
    pub fn check(&mut self, name: &'static str, result: Result<String>) -> bool {
        result.map(|detail| self.ok(name, detail)).map_err(|error| self.fault(name, error)).is_ok()
    }

    pub fn ok(&mut self, name: &'static str, detail: String) {
        self.0.push(Finding { name, status: Level::Ok, detail, remedy: None });
    }

    pub fn note(&mut self, name: &'static str, detail: String, remedy: Option<String>) {
        self.0.push(Finding { name, status: Level::Note, detail, remedy });
    }

    pub fn fault(&mut self, name: &'static str, error: Error) {
        let remedy = error.hint.or_else(|| Some(LAST_RESORT.into()));
        self.0.push(Finding { name, status: Level::Fault, detail: error.message, remedy });
    }

    pub fn faults(&self) -> usize {
        self.0.iter().filter(|finding| finding.status == Level::Fault).count()
    }

    pub fn describe(&self) -> String {
        let describe = |Finding { name, status, detail, remedy }: &Finding| {
            let (style, label) = match status {
                Level::Ok => (GOOD, "ok"),
                Level::Note => (NOTABLE, "note"),
                Level::Fault => (BAD, "FAULT"),
            };
            let lines: Vec<_> = [detail].into_iter().chain(remedy).map(|text| console::clean_lines(text)).collect();
            format!("{style}{label:6}{style:#}{name:10}{}\n", lines.join("\n").replace('\n', &format!("\n{:16}", "")))
        };
        let verdict = match self.faults() {
            0 => "No faults".into(),
            faults => text::count(faults, "fault"),
        };
        format!("{}\n{verdict} found.", self.0.iter().map(describe).collect::<String>())
    }
}
