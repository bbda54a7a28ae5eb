//! Prepares repositories for measuring.

use std::{fs, thread, time::Duration};

use crate::{
    fixture::{HOOKCTL, Repo, World},
    measure,
};

/// A clone that borrows the source's objects.
pub fn clone<'a>(world: &'a World, source: &str) -> Repo<'a> {
    let source = fs::canonicalize(source).expect("CLONE exists");
    let args = ["clone", "-q", "--shared", "--single-branch", "--no-tags", source.to_str().unwrap(), "clone"];
    measure::git(&world.at(""), &args);
    world.at("clone")
}

/// Git reads every file that is as young as its index. Outwait that, so that no baseline pays for it.
pub fn settle(repo: &Repo) {
    thread::sleep(Duration::from_millis(1100));
    measure::git(repo, &["status"]);
}

/// Gives the time that it took.
pub fn install(repo: &Repo) -> f64 {
    measure::program(repo, HOOKCTL, &["install", "--no-hooks"])
}

/// HEAD's text files that aren't empty, in an order that is random but the same on every run.
pub fn shuffled_files(repo: &Repo) -> Vec<String> {
    let listed = repo.git(&["grep", "-I", "-l", "-z", "-e", "."]);
    let mut files: Vec<_> = listed.split_terminator('\0').map(str::to_owned).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut files);
    files
}
