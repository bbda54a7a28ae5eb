//! JUnit XML. Where the producer can be told, tests get the identity that its console output gives them.

use std::mem::take;

use super::{pytest, stack};
use crate::dispatch::{Cue, Line, Tool};
use crate::report::Verdict;
use crate::run::{Case, Counts, Kind, Outcome, Run, Runs};
use crate::suite::Suite;
use crate::text;
use crate::xml::{Event, Tag, Xml};

#[derive(Default)]
pub struct Junit {
    xml: Option<Xml>,
    document: Document,
}

#[derive(Default)]
struct Document {
    run: Run,
    counts: Counts,
    /// The names of the enclosing `testsuites` and `testsuite` elements.
    suites: Vec<String>,
    producer: Producer,
    case: Option<Case>,
    /// The `message` attribute and the text of the failure being read.
    failure: Option<(String, String)>,
    /// The most failures that any suite's attributes claim.
    claimed: u64,
    /// The root is not a JUnit element.
    foreign: bool,
    /// A JUnit element began, even if its tag never ended.
    began: bool,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Producer {
    #[default]
    Other,
    Pytest,
    Nextest,
    Mocha,
    GoogleTest,
}

impl Tool for Junit {
    fn cues(&self) -> &'static [Cue] {
        &[Cue::Prefix("<?xml"), Cue::Prefix("<testsuite")]
    }

    fn is_awake(&self) -> bool {
        self.xml.is_some()
    }

    fn read(&mut self, line: &Line, runs: &mut Runs) {
        self.xml.get_or_insert_default();
        self.document.run.open(line);
        self.document.began |= line.text.contains("<testsuite");
        self.read_more("\n", runs);
        self.read_more(line.raw, runs);
    }

    fn read_more(&mut self, text: &str, runs: &mut Runs) {
        let Some(xml) = &mut self.xml else { return };
        let document = &mut self.document;
        if let Err(fault) = xml.feed(text, &mut |event| document.take(event)) {
            document.run.problem = Some(format!("the JUnit XML is broken at line {}: {fault}", document.run.last));
        }
        let stray = !xml.is_inside() && !text.trim().is_empty() && !text.contains('>');
        if document.run.problem.is_some() || document.foreign || stray || document.run.ended && !xml.is_inside() {
            self.close(runs);
        }
    }

    fn close(&mut self, runs: &mut Runs) {
        let mut document = take(self).document;
        if document.foreign || !document.began && !document.run.ended && document.suites.is_empty() {
            return;
        }
        document.end_failure();
        document.case.take_if(|case| case.outcome == Outcome::Pass);
        document.end_case();
        let Document { mut run, mut counts, claimed, .. } = document;
        if !run.ended && run.problem.is_none() {
            run.problem = Some(format!("the JUnit XML is broken at line {}: it ends inside an element", run.last));
        }
        // What follows a break must not pass for another tool's output.
        run.ended = true;
        counts.failed = counts.failed.max(if counts.failed == 0 { claimed } else { 0 });
        run.verdict = match counts {
            Counts { failed: 1.., .. } => Some(Verdict::Fail),
            Counts { passed: 0, skipped: 0, .. } => None,
            _ => run.problem.is_none().then_some(Verdict::Pass),
        };
        run.counts = Some(counts);
        runs.add("junit", Kind::Tests, run);
    }
}

impl Document {
    fn take(&mut self, event: Event) {
        match event {
            Event::Start(tag) => self.start(&tag),
            Event::Text(more) => {
                if let Some((_, body)) = &mut self.failure {
                    body.push_str(text::clip(more, 64_000usize.saturating_sub(body.len())));
                }
            }
            Event::End("testsuites" | "testsuite") => {
                self.suites.pop();
                self.run.ended = self.suites.is_empty();
            }
            Event::End("testcase") => self.end_case(),
            Event::End(_) => self.end_failure(),
        }
    }

    fn start(&mut self, tag: &Tag) {
        let outcome = match tag.name {
            "testsuites" | "testsuite" => return self.start_suite(tag),
            _ if self.suites.is_empty() => return self.foreign = true,
            "testcase" => return self.case = Some(self.identify(tag)),
            "failure" | "error" => Outcome::Fail,
            "flakyFailure" | "flakyError" => Outcome::Retried,
            "skipped" => Outcome::Skip,
            _ => return,
        };
        // An error directly under a suite belongs to no test.
        if self.case.is_none() && outcome == Outcome::Fail {
            self.claimed += 1;
        }
        if let Some(case) = self.case.as_mut().filter(|case| case.outcome != Outcome::Fail) {
            case.outcome = outcome;
            if outcome != Outcome::Skip && case.message.is_empty() {
                self.failure = Some((tag.get("message").unwrap_or_default(), String::new()));
            }
        }
    }

    fn start_suite(&mut self, tag: &Tag) {
        let name = tag.get("name").unwrap_or_default();
        self.producer = match &*name {
            "pytest" | "pytest tests" => Producer::Pytest,
            "nextest-run" => Producer::Nextest,
            "Mocha Tests" => Producer::Mocha,
            "AllTests" => Producer::GoogleTest,
            _ => self.producer,
        };
        let count = |key| tag.get(key).and_then(|count| text::number(&count).map(|(count, _)| count)).unwrap_or(0);
        self.claimed = self.claimed.max(count("failures") + count("errors"));
        self.suites.push(text::clip(&name, 500).to_owned());
    }

    fn identify(&self, tag: &Tag) -> Case {
        let name = tag.get("name").unwrap_or_default();
        let class = tag.get("classname").unwrap_or_default();
        let file = tag.get("file");
        let is_script =
            |path: &str| [".js", ".ts", ".jsx", ".tsx", ".mjs", ".cjs", ".mts"].iter().any(|e| path.ends_with(e));
        let named = |suite, name: &str| Case::new(Outcome::Pass, suite, name);
        let mut case = match self.producer {
            // A module that couldn't be collected.
            Producer::Pytest if class.is_empty() => Case { name: None, ..named(Suite::module(&name), "") },
            Producer::Pytest => named(Suite::module(&class), &name),
            Producer::Nextest => named(Suite::nextest(&class), &name),
            Producer::Mocha => named(Suite::Unknown, format!("{class} {name}").trim_start()),
            Producer::GoogleTest => named(Suite::Unknown, &format!("{class}.{name}")),
            _ if is_script(&class) && class == name => Case { name: None, ..named(Suite::file(&class), "") },
            _ if is_script(&class) => named(Suite::file(&class), &name),
            // node:test, whose suites are `describe` blocks.
            _ if class == "test" => {
                let titles = self.suites.iter().skip(1).chain([&name]).map(String::as_str);
                named(Suite::Unknown, &titles.collect::<Vec<_>>().join(" > "))
            }
            _ if class.contains('/') => named(Suite::go_package(&class), &name),
            _ if class == name => named(Suite::Unknown, &name),
            _ => match file.as_deref().filter(|file| file.ends_with(".rb")) {
                Some(file) => named(Suite::file(file), &name),
                None => {
                    let class = tag.get("class").unwrap_or(class);
                    let suite = if class.is_empty() { self.suites.last().unwrap_or(&class) } else { &class };
                    named(Suite::named(suite), name.strip_suffix("()").unwrap_or(&name))
                }
            },
        };
        if let Some(file) = file {
            case.at(&file, tag.get("line").and_then(|line| line.parse().ok()));
        }
        if tag.get("status").is_some_and(|status| matches!(&*status, "notrun" | "disabled" | "skipped")) {
            case.outcome = Outcome::Skip;
        }
        case
    }

    fn end_failure(&mut self) {
        let Some(((message, body), case)) = self.failure.take().zip(self.case.as_mut()) else { return };
        let plain = |text: &str| anstream::adapter::strip_str(text).to_string();
        let (message, body) = (plain(&message), plain(&body));
        let mut detail = match self.producer {
            Producer::Pytest => {
                let mut traceback = pytest::Traceback::default();
                body.lines().for_each(|line| traceback.read(line));
                traceback.finish()
            }
            Producer::Nextest => {
                let mut panic = stack::Panic::default();
                body.lines().for_each(|line| panic.read(line));
                panic.finish()
            }
            _ => any_trace(&body),
        };
        let headline = message.lines().next().unwrap_or("");
        // Node runs the lines of its message together.
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        let redundant = self.producer == Producer::Nextest || squeezed(&detail.message).contains(&squeezed(headline));
        if detail.message.is_empty() || !redundant {
            let rest = take(&mut detail.message);
            message.lines().chain(rest.lines()).for_each(|line| detail.say(line));
        }
        case.explain(detail);
    }

    fn end_case(&mut self) {
        let Some(mut case) = self.case.take() else { return };
        match case.outcome {
            Outcome::Pass | Outcome::Retried => self.counts.passed += 1,
            Outcome::Fail => self.counts.failed += 1,
            Outcome::Skip => self.counts.skipped += 1,
        }
        if matches!(case.outcome, Outcome::Pass | Outcome::Skip) {
            case.frames = Vec::new();
        }
        stack::own_class_first(&mut case);
        self.run.add(case);
    }
}

/// Reads a failure's text in whichever language it is.
fn any_trace(body: &str) -> Case {
    if body.contains("Traceback (most recent call last)") {
        let mut traceback = stack::Python::default();
        body.lines().for_each(|line| traceback.read(line));
        return traceback.finish();
    }
    let mut case = Case::default();
    for line in body.lines().map(str::trim) {
        let is_java =
            [".java:", ".kt:", ".scala:", ".groovy:", "(Native Method)"].iter().any(|mark| line.contains(mark));
        if is_java && stack::java(&mut case, line) || stack::javascript(&mut case, line) {
            continue;
        }
        match text::place(line.trim_start_matches("# ")).filter(|(path, ..)| !path.contains(' ')) {
            Some((path, number, rest)) => {
                case.at(path, number);
                case.say(rest.strip_prefix(": ").unwrap_or(""));
            }
            None => case.say(line),
        }
    }
    case
}
