//! `go test`, plain, verbose or as JSON. Each package is one run.

use std::collections::{HashMap, HashSet};
use std::mem::take;

use serde::Deserialize;

use crate::dispatch::{Cue, Line, Tool};
use crate::run::{Case, Kind, MAX_FAILURES, Outcome, Run, Runs};
use crate::suite::Suite;
use crate::text;

#[derive(Default)]
pub struct GoTest {
    package: Package,
    /// With -json, packages interleave.
    streams: HashMap<String, Package>,
    any_failed: bool,
    any_ended: bool,
}

#[derive(Default)]
struct Package {
    run: Run,
    /// The test that the next output belongs to.
    current: String,
    /// What tests that haven't passed have logged.
    logs: HashMap<String, Case>,
    panic: Option<Crash>,
}

#[derive(Default)]
struct Crash {
    case: Case,
    test: Option<String>,
    in_stack: bool,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "PascalCase", default)]
struct Event {
    action: String,
    package: String,
    output: String,
}

impl Tool for GoTest {
    fn cues(&self) -> &'static [Cue] {
        use Cue::Prefix;
        &[
            Prefix("=== RUN"),
            Prefix("--- FAIL"),
            Prefix("ok  "),
            Prefix("FAIL"),
            Prefix("panic: "),
            Prefix("fatal error: "),
            Prefix("{\"Time\":"),
        ]
    }

    fn is_awake(&self) -> bool {
        self.package.run.first != 0
    }

    fn read(&mut self, line: &Line, runs: &mut Runs) {
        if line.text.starts_with("{\"Time\":") {
            return self.event(line, runs);
        }
        if line.text == "FAIL" && self.package.run.first == 0 && self.any_ended && !self.any_failed {
            // The package that failed was cut from the output.
            self.package.run.end(line, true);
            take(&mut self.package).finish("", runs);
        } else if let Some(failed) = self.package.read(line, runs) {
            self.any_failed |= failed;
            self.any_ended = true;
        }
    }

    fn close(&mut self, runs: &mut Runs) {
        let this = take(self);
        let mut streams: Vec<_> = this.streams.into_iter().collect();
        streams.sort_by_key(|(_, package)| package.run.first);
        streams.into_iter().for_each(|(name, package)| package.finish(&name, runs));
        this.package.finish("", runs);
    }
}

impl GoTest {
    fn event(&mut self, line: &Line, runs: &mut Runs) {
        let Ok(event) = serde_json::from_str::<Event>(line.text) else { return };
        if event.action != "output" || self.streams.len() >= 64 && !self.streams.contains_key(&event.package) {
            return;
        }
        let text = event.output.trim_end();
        let package = self.streams.entry(event.package.clone()).or_default();
        package.read(&Line { text, body: text.trim_start(), raw: text, ..*line }, runs);
        if package.run.first == 0 {
            self.streams.remove(&event.package);
        }
    }
}

impl Package {
    /// At the package's last line, says whether it failed.
    fn read(&mut self, line: &Line, runs: &mut Runs) -> Option<bool> {
        if let Some((failed, name, rest)) = package_result(line.text) {
            self.run.end(line, failed);
            self.run.partial |= failed && rest.contains(" failed]");
            self.run.filtered = rest.contains("[no tests to run]");
            take(self).finish(name, runs);
            return Some(failed);
        }
        if let Some(rest) = text::after_any(line.text, &["=== RUN ", "=== CONT ", "=== NAME ", "=== PAUSE "]) {
            self.run.open(line);
            rest.trim_start().clone_into(&mut self.current);
        } else if let Some((outcome, name)) = test_result(line.body) {
            self.run.open(line);
            self.run.add(Case::new(outcome, Suite::Unknown, name));
            if outcome != Outcome::Fail {
                self.logs.remove(name);
            }
            name.clone_into(&mut self.current);
        } else if let Some(crash) = &mut self.panic {
            crash.read(line);
        } else if line.indent() == 0 && text::starts_with_any(line.text, &["panic: ", "fatal error: "]) {
            self.run.touch(line);
            let just_failed =
                test_result(line.previous.trim_start()).is_some() || self.run.failure(&self.current).is_some();
            let test = (just_failed && line.text.contains("[recovered")).then(|| self.current.clone());
            self.panic = Some(Crash { case: Case::unnamed(line.text), test, in_stack: false });
        } else if self.run.is_open() && !text::starts_with_any(line.text, &["FAIL", "PASS", "exit status", "coverage:"])
        {
            self.log(line);
        }
        None
    }

    fn log(&mut self, line: &Line) {
        if !self.logs.contains_key(&self.current) && self.logs.len() < 2 * MAX_FAILURES {
            self.logs.insert(self.current.clone(), Case::default());
        }
        let Some(log) = self.logs.get_mut(&self.current) else { return };
        match text::place(line.body).filter(|(path, ..)| path.ends_with(".go")) {
            Some((path, number, message)) => {
                // Logs and errors look alike, and a test tends to log before it fails.
                log.frames.clear();
                log.at(path, number);
                log.say(message.trim_start_matches([':', ' ']));
            }
            None => log.say(line.body),
        }
    }

    fn finish(mut self, name: &str, runs: &mut Runs) {
        let run = &mut self.run;
        let crash = self.panic.filter(|crash| crash.in_stack);
        if !run.is_open() && !run.ended && crash.is_none() {
            return;
        }
        for case in &mut run.failures {
            case.explain(case.name.as_ref().and_then(|name| self.logs.get(name).cloned()).unwrap_or_default());
        }
        if let Some(Crash { mut case, test, .. }) = crash.filter(|_| run.verdict != Some(crate::Verdict::Pass)) {
            run.partial = true;
            case.frames.sort_by_key(|frame| !frame.path.ends_with("_test.go"));
            match test.as_deref().and_then(|test| run.failure(test)) {
                Some(failure) => failure.explain(case),
                None => run.add(Case { name: test, ..case }),
            }
        }
        // A parent fails with its subtests. It is only a failure of its own if it reported something itself.
        let names = run.failures.iter().filter_map(|case| case.name.as_deref());
        let parents: HashSet<_> =
            names.flat_map(|name| name.match_indices('/').map(|(at, _)| name[..at].to_owned())).collect();
        run.failures.retain(|case| !case.frames.is_empty() || !case.name.as_ref().is_some_and(|n| parents.contains(n)));
        let suite = Suite::go_package(name);
        run.failures.iter_mut().chain(&mut run.others).for_each(|case| case.suite = suite.clone());
        run.add_suite(suite);
        let kind = if run.is_open() || run.ended { Kind::Tests } else { Kind::Crash };
        runs.add("go", kind, self.run);
    }
}

impl Crash {
    fn read(&mut self, line: &Line) {
        if line.text.starts_with("goroutine ") {
            self.in_stack = true;
        } else if !self.in_stack {
            // A timeout lists the tests that were running.
            if line.previous.trim() == "running tests:" {
                self.test = Some(text::before(line.body, " (").to_owned());
            }
            self.case.say(line.body);
        } else if let Some((path, number, _)) = text::place(line.body) {
            if !path.contains("/src/runtime/") && !path.contains("/src/testing/") && !path.contains("_testmain") {
                self.case.at(path, number);
            }
        } else if self.test.is_none() {
            let function = text::before(line.body.rsplit('/').next().unwrap_or(""), "(");
            self.test = function.split('.').nth(1).filter(|name| name.starts_with("Test")).map(str::to_owned);
        }
    }
}

/// `ok  <tab>package<tab>0.1s` or `FAIL<tab>package [build failed]`. Some terminals turn tabs into spaces.
fn package_result(text: &str) -> Option<(bool, &str, &str)> {
    let rest = text::after_any(text, &["ok  ", "FAIL\t", "FAIL  "])?.trim_start();
    let (name, rest) = rest.split_once(['\t', ' '])?;
    let detail = rest.split_whitespace().next()?;
    (text::is_duration(detail) || matches!(detail, "(cached)" | "[build" | "[setup")).then_some((
        text.starts_with('F'),
        name,
        rest,
    ))
}

fn test_result(body: &str) -> Option<(Outcome, &str)> {
    let (word, rest) = body.strip_prefix("--- ")?.split_once(": ")?;
    let outcome = match word {
        "PASS" => Outcome::Pass,
        "FAIL" => Outcome::Fail,
        "SKIP" => Outcome::Skip,
        _ => return None,
    };
    Some((outcome, text::before(rest, " (")))
}
