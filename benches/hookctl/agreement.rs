//! Whether logs and blames of a real repository are git's own.

use std::{process::ExitCode, thread};

use serde_json::json;

use crate::{
    fixture::{
        World,
        answers::{git_blame, git_log, our_blame, our_log},
    },
    measure, scratch, table,
};

const LOGS: usize = 200;
const BLAMES: usize = 30;
const LOG_LENGTH: usize = 1000;

pub fn run(source: &str) -> ExitCode {
    let world = World::new();
    let repo = scratch::clone(&world, source);
    scratch::install(&repo);
    let (files, mcp) = (scratch::shuffled_files(&repo), &mut repo.mcp());
    table::start(&format!("Agreement with git at {:.12}", repo.head()), &["Answer", "Equal", "Share"]);

    let limit = format!("-{LOG_LENGTH}");
    let logs = compare(
        "git_log (git log --full-history --no-merges)",
        &files[..LOGS.min(files.len())],
        |file| git_log(&repo, &[&limit, "--full-history", "--no-merges", "--", file]),
        |file| our_log(mcp, json!({"path": file, "max_count": LOG_LENGTH})),
    );
    let blames = compare(
        "git_blame (git blame -w -M)",
        &files[files.len().saturating_sub(BLAMES)..],
        |file| git_blame(&repo, file),
        |file| our_blame(mcp, file),
    );
    table::row("Daemon's private memory", &[&measure::daemon_memory(&world), ""]);
    logs.iter().for_each(|file| table::line(&format!("The log differs: {file}")));
    blames.iter().for_each(|file| table::line(&format!("The blame differs: {file}")));
    if logs.is_empty() && blames.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Prints a row, and gives the files on which the two differ. Git, the slow side, gets two threads.
fn compare<'a>(
    name: &str,
    files: &'a [String],
    theirs: impl Fn(&str) -> Vec<String> + Sync,
    mut ours: impl FnMut(&str) -> Vec<String>,
) -> Vec<&'a String> {
    let ask = |files: &[String]| files.iter().map(|file| theirs(file)).collect::<Vec<_>>();
    let (first, second) = files.split_at(files.len() / 2);
    let expected = thread::scope(|scope| {
        let second = scope.spawn(|| ask(second));
        [ask(first), second.join().unwrap()].concat()
    });
    let differing: Vec<_> =
        files.iter().zip(expected).filter(|(file, git)| ours(file) != *git).map(|(file, _)| file).collect();
    table::row(name, &table::share(files.len() - differing.len(), files.len()));
    differing
}
