//! A long history and a wide tree, each with a daemon of its own.

use serde_json::json;

use crate::{
    fixture::{
        World,
        answers::{git_log, git_status, our_log, our_status, short},
    },
    generate::{self, RARITIES, rare_author, rare_file, rare_word},
    measure::{self, git, median, once, tool},
    scratch, table,
};

pub fn run(commits: usize, files: usize) {
    if commits > 0 {
        history(commits);
    }
    if files > 0 {
        wide_tree(files);
    }
}

fn history(commits: usize) {
    let world = World::new();
    let repo = world.init("long");
    let took = once(|| generate::history(&repo, commits));
    table::start_comparison(&format!("{commits} commits, generated in {}", table::time(took)));
    table::compare(
        "First index (git log -z --raw -M)",
        git(&repo, &["log", "-z", "--raw", "-M"]),
        scratch::install(&repo),
    );
    let after_index = measure::daemon_memory(&world);

    let mcp = &mut repo.mcp();
    let newest = median(0..15, |_| git(&repo, &["log", "-20"]));
    table::compare("log -20", newest, median(0..51, |_| tool(mcp, "git_log", json!({}))));

    // Each question is asked once, so no cache of answers helps. Git walks the whole history for each.
    let (ours, theirs) = (0..RARITIES, 0..if commits > 200_000 { 1 } else { 3 });
    let rare = median(theirs.clone(), |n| git(&repo, &["log", "-20", "--", &rare_file(n)]));
    let first_ask = median(ours.clone(), |n| tool(mcp, "git_log", json!({"path": rare_file(n)})));
    table::compare("Log of a rare file, first ask", rare, first_ask);
    table::compare(
        "Log by author, first ask",
        median(theirs.clone(), |n| git(&repo, &["log", "-20", "-i", "--author", &rare_author(n)])),
        median(ours.clone(), |n| tool(mcp, "git_log", json!({"author": rare_author(n)}))),
    );
    table::compare(
        "Log by text, first ask",
        median(theirs, |n| git(&repo, &["log", "-20", "-i", "--grep", rare_word(n)])),
        median(ours.clone(), |n| tool(mcp, "git_log", json!({"grep": rare_word(n)}))),
    );
    let recall = median(ours, |n| tool(mcp, "recall_context", json!({"file": rare_file(n)})));
    table::compare("Recall of a rare file (git's log of it)", rare, recall);

    let after_commit = median(0..9, |n| {
        let head = repo.commit("One more", &[("new.txt", &n.to_string())]);
        once(|| assert_eq!(our_log(mcp, json!({}))[0], short(&head)))
    });
    table::compare("log -20, just after a commit", newest, after_commit);
    let busy = generate::file(0);
    assert_eq!(
        our_log(mcp, json!({"path": busy})),
        git_log(&repo, &["-20", "--full-history", "--no-merges", "--", &busy])
    );

    table::row("Daemon's private memory after indexing", &["", &after_index, ""]);
    table::row("Daemon's private memory at the end", &["", &measure::daemon_memory(&world), ""]);
    table::row("State on disk", &["", &measure::state_size(&world), ""]);
}

fn wide_tree(files: usize) {
    let world = World::new();
    let repo = world.init("wide");
    let took = once(|| generate::wide_tree(&repo, files));
    scratch::settle(&repo);
    table::start_comparison(&format!("{files} files, generated in {}", table::time(took)));
    let baseline = median(0..7, |_| git(&repo, &["status", "--short", "--branch"]));
    scratch::install(&repo);

    let mcp = &mut repo.mcp();
    table::compare("Status, first ask", baseline, tool(mcp, "git_status", json!({})));
    table::compare("Status, repeated", baseline, median(0..21, |_| tool(mcp, "git_status", json!({}))));
    let after_edit = median(0..11, |n| {
        repo.write(generate::file(n * 7919 % files), format!("edit {n}\n"));
        tool(mcp, "git_status", json!({}))
    });
    table::compare("Status, after one edit", baseline, after_edit);
    assert_eq!(our_status(mcp), git_status(&repo));

    table::row("Daemon's private memory", &["", &measure::daemon_memory(&world), ""]);
    table::row("Watcher", &["", world.status()["repos"][0]["watcher"].as_str().unwrap_or("unknown"), ""]);
}
