//! One property for each parser, beyond ending without a panic.

use hookctl_capture::redact::{MARK, redact};
use hookctl_ranking::words::{Analyzer, Query};
use hookctl_runners::{Folder, Reader, Report, Verdict, classify};
use hookctl_shim::envelope::Envelope;
use hookctl_wire::{Kind, limits, message::Format, op::Op};
use serde_json::{Value, json};

use crate::Site;

/// Where a chunk ends changes nothing, and a report with a failure never passes.
fn report(site: &Site, bytes: &[u8]) -> Report {
    let read = |chunk: usize| {
        let mut reader = Reader::new();
        bytes.chunks(chunk).for_each(|chunk| reader.feed(chunk));
        reader.finish(&Folder { root: &site.root, cwd: &site.root, tracked: &|| vec!["shop.py".into()] })
    };
    let report = read(usize::MAX);
    assert_eq!(read(bytes.len() % 61 + 1), report);
    assert!(report.failures.is_empty() || report.verdict == Some(Verdict::Fail));
    assert!(report.problem.is_none() || report.verdict != Some(Verdict::Pass));
    report
}

pub fn runners(site: &Site, bytes: &[u8]) {
    report(site, bytes);
    String::from_utf8_lossy(bytes).lines().take(3).for_each(|line| drop(classify(line)));
}

/// As for any runner. No test both fails and passes, and no failure is placed outside the work tree.
pub fn dotnet(site: &Site, bytes: &[u8]) {
    let Report { failures, passes, .. } = report(site, bytes);
    for failure in &failures {
        let id = (&failure.project, &failure.suite, failure.name.as_ref());
        assert!(!passes.iter().any(|it| (&it.project, &it.suite, Some(&it.name)) == id), "{failure:?}");
        let is_outside = |file: &String| file.starts_with('/') || file.split('/').any(|part| part == "..");
        assert!(!failure.file.as_ref().is_some_and(is_outside), "{failure:?}");
    }
}

/// No page is too long.
pub fn git(site: &Site, bytes: &[u8]) {
    let pages = hookctl_daemon::fuzzing::read_git_output(bytes, &site.root);
    assert!(pages.iter().all(|page| page.len() <= limits::ANSWER_BYTES));
}

/// Lines keep their numbers, and no text around a token saves it.
pub fn redaction(_: &Site, bytes: &[u8]) {
    const SECRET: &str = "x7Kq2mZ9vB4nR8tY1wLp";
    let text = String::from_utf8_lossy(bytes).replace(SECRET, "_");
    assert_eq!(redact(&text).matches('\n').count(), text.matches('\n').count());
    let (before, after) = text.split_at(text.floor_char_boundary(text.len() / 2));
    assert!(!redact(&format!("{before} {}-{SECRET} {after}", "glpat")).contains(SECRET));
}

/// The first line is a query and a date, the rest a text to look in. No query is a syntax error.
pub fn queries(site: &Site, bytes: &[u8]) {
    let input = String::from_utf8_lossy(bytes);
    let (typed, text) = input.split_once('\n').unwrap_or((&input, &input));
    let query = Query::new(typed);
    assert!((0.0..=1.0).contains(&query.closeness(text)));
    assert!(query.passage(text, 60).len() <= 60);
    assert!(!Analyzer::new().terms(text).contains(['"', '\0']));
    for search in [json!({"query": typed}), json!({"since": typed}), json!({"agent": typed, "tags": [typed]})] {
        let error = site.ask(json!({"search": search}), Format::Text).err();
        assert!(error.as_ref().is_none_or(|error| error.kind == Kind::Invalid), "{error:?}");
    }
}

/// A file is refused as bad input and leaves nothing, or all that it brought can be shown.
pub fn import(site: &Site, bytes: &[u8]) {
    let stats = || site.run(Op::Stats, Format::Json).unwrap();
    let before = stats();
    if let Err(error) = site.import(bytes) {
        assert_eq!((error.kind, stats()), (Kind::Invalid, before), "{error}");
        return;
    }
    let mut questions = vec![
        json!({"recall": {}}),
        json!({"recall": {"file": "shop.py", "start": 1, "end": 3}}),
        json!({"search": {}}),
        json!({"failures": {"all": true}}),
    ];
    for question in questions.clone() {
        let answer: Value = serde_json::from_str(&site.ask(question, Format::Json).unwrap()).unwrap();
        let found = ["results", "failures"].iter().filter_map(|list| answer[list].as_array()).flatten();
        questions.extend(found.map(|item| json!({"show": {"id": item["id"]}})));
    }
    for question in questions {
        let text = site.ask(question, Format::Text).unwrap();
        assert!(!text.contains(['\x1b', '\r', '\0']), "{text:?}");
    }
    site.start_afresh();
}

/// A note that is accepted from a team's ref is within the limits, and names nothing outside the work tree.
pub fn records(_: &Site, bytes: &[u8]) {
    let texts = hookctl_daemon::fuzzing::read_synced_record(bytes, crate::seeds::RECORD_ID);
    assert!(texts.iter().take(1).all(|message| message.replace(MARK, "").len() <= limits::MESSAGE_BYTES));
    assert!(texts.iter().skip(1).all(|path| !path.starts_with('/') && !path.split('/').any(|part| part == "..")));
}

/// The bytes are lines for the shim, and an operation for the daemon. No tool's answer is too long.
pub fn wire(site: &Site, bytes: &[u8]) {
    let mut lines = bytes;
    while Envelope::read(&mut lines).is_some() {}
    match serde_json::from_slice(bytes) {
        // These would reach outside the scratch folder, fill it, or end the repository's service.
        Err(_) | Ok(Op::Import { .. } | Op::Export { .. } | Op::Uninstall { .. }) => {}
        Ok(op @ Op::Tool { .. }) => {
            assert!(site.run(op, Format::Text).unwrap_or_default().len() <= limits::ANSWER_BYTES)
        }
        Ok(op) => drop(site.run(op, Format::Color)),
    }
}
