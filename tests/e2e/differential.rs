//! Random work in a repository, with our answers compared to git's after every step.
//!
//! `HOOKCTL_TEST_SEEDS=100 cargo test --test e2e differential` searches further.

use std::env;

use crate::{
    fixture::{Repo, World, answers::assert_agrees_with_git},
    text::source,
    worker::Worker,
};

fn work_and_compare(repo: Repo, seed: u64, steps: usize) {
    repo.install();
    let mcp = &mut repo.mcp();
    let mut worker = Worker::new(repo.clone(), seed);
    let mut story = format!("seed {seed}:");
    for _ in 0..steps {
        story += &format!(" {},", worker.act());
        assert_agrees_with_git(&repo, mcp, worker.file(&["--cached"]), &story);
    }
}

#[test]
fn answers_equal_gits_after_every_step() {
    let seeds = env::var("HOOKCTL_TEST_SEEDS").map_or(2, |count| count.parse().unwrap());
    (0..seeds).for_each(|seed| work_and_compare(World::new().repo("shop"), seed, 70));
}

/// Git before 2.45 ignores the variable, and so tries SHA-256 alone.
#[test]
fn with_sha256_and_reftable() {
    let world = World::new();
    let mut init = world.command("git");
    init.args(["init", "-q", "--object-format=sha256", "shop"]).env("GIT_DEFAULT_REF_FORMAT", "reftable");
    assert!(init.status().unwrap().success());
    work_and_compare(world.at("shop"), 100, 30);
}

#[test]
fn in_a_linked_worktree_with_a_split_index() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.git(&["config", "core.splitIndex", "true"]);
    repo.git(&["switch", "-q", "--detach"]);
    repo.git(&["worktree", "add", "-q", &world.path("linked"), "main"]);
    work_and_compare(world.at("linked"), 101, 30);
}

#[test]
fn in_a_shallow_partial_and_sparse_clone() {
    let world = World::new();
    let origin = world.init("origin");
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    for number in 1..5 {
        origin.commit("Grow", &[("top.txt", &source("top", number)), ("far/away.txt", &source("far", number))]);
    }
    let url = format!("file://{}", world.path("origin"));
    world.at("").git(&["clone", "-q", "--depth=3", "--filter=blob:none", "--sparse", &url, "shop"]);
    let repo = world.at("shop");
    repo.git(&["sparse-checkout", "set", "--no-cone", "/*", "!/far/"]);
    work_and_compare(repo, 102, 30);
}
