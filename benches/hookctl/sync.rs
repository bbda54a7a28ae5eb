//! What a sync costs beside plain git, on the same remote.

use std::sync::atomic::Ordering::Relaxed;

use serde_json::json;

use crate::{
    fixture::{HOOKCTL, Repo, Team},
    measure::{self, git, median, program},
    storm, table,
    text::source,
};

const TURNS: usize = 15;
/// Of the file that each new note cites. A note carries two hashes for every line.
const LINES: usize = 1000;

fn fill(repo: &Repo, notes: usize) {
    let (mut random, head) = (fastrand::Rng::with_seed(1), repo.head());
    let entry = |n: usize| {
        json!({
            "id": format!("{:032x}", random.u128(..)), "type": "decision", "agent": "user", "author": "Dev 0",
            "message": format!("Decision {n}: keep topic{} apart from topic{}, or retries pile up", n % 997, n % 89),
            "created_at": "2026-06-01T12:00:00Z", "commit": head, "branch": "main",
            "files": [{"path": format!("src/file{}.rs", n % 200), "lines": [n % 50 + 1, n % 50 + 5]}],
        })
        .to_string()
    };
    let entries = (0..notes).map(entry).collect::<Vec<_>>().join(",\n");
    repo.write("../export.json", format!(r#"{{"format":"hookctl-export","version":1,"entries":[{entries}]}}"#));
    program(repo, HOOKCTL, &["import", "../export.json"]);
}

fn sync(repo: &Repo) -> f64 {
    program(repo, HOOKCTL, &["sync", "--yes"])
}

pub fn run(notes: usize) {
    let team = Team::new(&[]).over_http().with(2, &[]);
    let (one, two, host) = (team.member(0), team.member(1), team.host.as_ref().unwrap());
    fill(&one, notes);
    let first = [("First sync, sending all", &one), ("First sync, receiving all", &two)];
    let first = first.map(|(name, repo)| (name, sync(repo), measure::peak_memory(repo.world)));
    let mut sizes = Vec::new();
    for (transport, url) in
        [("HTTP", host.url("origin.git")), ("file", format!("file://{}", team.origin().path.display()))]
    {
        [&one, &two].iter().for_each(|repo| drop(repo.git(&["remote", "set-url", "origin", &url])));
        sync(&one);
        table::start_comparison(&format!("{notes} shared notes, over {transport}"));
        let listing = median(0..TURNS * 2, |_| git(&one, &["ls-remote", "origin"]));
        table::compare("Nothing new, beside `git ls-remote`", listing, median(0..TURNS * 2, |_| sync(&one)));
        let pair = median(0..TURNS, |turn| {
            one.commit("Change", &[("small.txt", &format!("{transport} {turn}\n"))]);
            git(&one, &["fetch", "-q"]) + git(&one, &["push", "-q"])
        });
        let mut note = |repo: &Repo, label: String| {
            repo.write("cited.rs", source(&label, LINES));
            repo.note(&format!("A new note, {label}"), &["--files", "cited.rs:10-20"]);
            let before = host.received_bytes.load(Relaxed);
            let time = sync(repo);
            sizes.push(host.received_bytes.load(Relaxed) - before);
            time
        };
        table::compare(
            "One new note, beside a fetch and a push",
            pair,
            median(0..TURNS, |turn| note(&one, format!("{transport}_a{turn}"))),
        );
        let raced = median(0..TURNS, |turn| note([&two, &one][turn % 2], format!("{transport}_b{turn}")));
        table::compare("The same, after a teammate's", pair, raced);
    }
    table::start("Sizes", &["Work", "Figure", "Daemon's peak"]);
    first.into_iter().for_each(|(name, time, peak)| table::row(name, &[table::time(time), peak]));
    let most = format!("{:.1} KB", sizes.into_iter().max().unwrap_or(0) as f64 / 1e3);
    table::row(&format!("Most sent for a note on a file of {LINES} lines"), &[most, measure::peak_memory(one.world)]);
}

pub fn storm(steps: usize, seed: u64) {
    let log = storm::run(10, steps, seed);
    table::start(&format!("Ten clones, {steps} steps each: all agree, and nothing is lost"), &["Figure", "Value"]);
    for (name, value) in [
        ("Notes kept", log.kept.len()),
        ("Notes erased", log.erased.len()),
        ("Syncs", log.syncs),
        ("Of those, failed while the host was away", log.failed_syncs),
        ("Further syncs that were killed, or their daemon", log.kills),
    ] {
        table::row(name, &[value.to_string()]);
    }
}
