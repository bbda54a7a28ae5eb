//! Which line of work a note belongs to, as branches are merged, rebased, renamed, deleted and made again.

use crate::{
    fixture::{Repo, World, eventually},
    notes::is_elsewhere,
    text::source,
};

/// Leaves the repository on `main`. Nobody has asked about the note since its branch got its commit.
fn note_before_first_commit(repo: &Repo, branch: &str) -> String {
    repo.git(&["switch", "-qc", branch]);
    let id = repo.note(&format!("Planned on {branch}"), &[]);
    repo.commit("Work", &[(&format!("{branch}.rs"), &source(branch, 5))]);
    repo.git(&["switch", "-q", "main"]);
    id
}

#[test]
fn a_note_from_before_the_first_commit_shares_the_fate_of_its_branch() {
    let world = World::new();
    let repo = world.repo("shop");
    let [dropped, renamed, merged] = ["dropped", "renamed", "merged"].map(|name| note_before_first_commit(&repo, name));
    repo.git(&["branch", "-m", "renamed", "better"]);
    repo.git(&["merge", "-q", "merged"]);
    repo.git(&["branch", "-qD", "dropped", "merged"]);
    assert_eq!([&dropped, &renamed, &merged].map(|id| is_elsewhere(&repo, id)), [true, true, false]);
    repo.git(&["switch", "-q", "better"]);
    assert!(!is_elsewhere(&repo, &renamed));
}

#[test]
fn a_successor_from_an_abandoned_worktree_replaces_nothing() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.ctl(&["install"]).ok();
    let old = repo.note("Retry twice", &[]);
    let side = repo.worktree("side");
    side.note("Retry five times", &["--supersedes", &old]);
    let commit = side.commit("Retry more", &[("retry.rs", "five\n")]);
    let is_store = |path: &std::path::PathBuf| path.to_string_lossy().contains("memory.db");
    eventually("the hook is heard", || world.files_holding(&commit).iter().any(is_store));
    repo.git(&["worktree", "remove", side.path.to_str().unwrap()]);
    repo.git(&["branch", "-qD", "side"]);
    assert_eq!(repo.search(&["retry", "--type", "decision"]), ["Retry twice", "Retry five times"]);
}

#[test]
fn a_note_made_in_a_stopped_rebase_stays_with_the_branch() {
    let world = World::new();
    let repo = world.repo("shop");
    let side = repo.worktree("side");
    side.commit("Ours", &[("rate.rs", "ours\n")]);
    repo.commit("Theirs", &[("rate.rs", "theirs\n")]);
    assert_eq!(side.try_git(&["rebase", "main"]).code, Some(1));
    let id = side.note("Both rates apply", &[]);
    assert_eq!([&side, &repo].map(|tree| is_elsewhere(tree, &id)), [false, true]);
    side.write("rate.rs", "both\n");
    side.git(&["add", "-A"]);
    side.git(&["-c", "core.editor=true", "rebase", "--continue"]);
    assert_eq!([&side, &repo].map(|tree| is_elsewhere(tree, &id)), [false, true]);
    repo.git(&["merge", "-q", "side"]);
    assert!(!is_elsewhere(&repo, &id));
}

#[test]
fn a_second_round_on_a_merged_branch_arrives_by_itself() {
    let world = World::new();
    let repo = world.repo("shop");
    let side = repo.worktree("side");
    side.commit("One", &[("one.rs", &source("one", 5))]);
    let first = side.note("Of the first round", &[]);
    repo.git(&["merge", "-q", "--no-ff", "side"]);
    let second = side.note("Of the second round", &[]);
    side.commit("Two", &[("two.rs", &source("two", 5))]);
    assert_eq!([&first, &second].map(|id| is_elsewhere(&repo, id)), [false, true]);
    repo.git(&["merge", "-q", "--no-ff", "side"]);
    assert!(!is_elsewhere(&repo, &second));
}

#[test]
fn a_name_used_again_is_another_branch_but_a_reset_one_is_not() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.git(&["switch", "-qc", "fix"]);
    repo.commit("First try", &[("try.rs", &source("first", 5))]);
    let id = repo.note("Of the first try", &[]);
    repo.git(&["reset", "-q", "--soft", "main"]);
    assert!(!is_elsewhere(&repo, &id));
    repo.git(&["switch", "-qf", "main"]);
    repo.git(&["branch", "-qD", "fix"]);
    repo.git(&["switch", "-qc", "fix"]);
    assert!(is_elsewhere(&repo, &id));
}

#[test]
fn a_squash_of_binary_and_empty_files_brings_their_notes() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.commit("Add a logo", &[("our logo.png", "\0old")]);
    for (branch, file, content) in [("logo", "our logo.png", "\0new"), ("marker", "py.typed", "")] {
        let side = repo.worktree(branch);
        side.commit("Change", &[(file, content)]);
        let id = side.note(&format!("About {branch}"), &[]);
        repo.commit("Meanwhile", &[("other.rs", branch)]);
        assert!(is_elsewhere(&repo, &id));
        repo.git(&["merge", "-q", "--squash", branch]);
        repo.commit("Squashed", &[]);
        assert!(!is_elsewhere(&repo, &id), "{branch}");
    }
}

#[test]
fn a_note_waits_for_its_branchs_own_commit_while_that_is_brought_up_to_date() {
    let world = World::new();
    let repo = world.repo("shop");
    for (branch, is_asked_meanwhile) in [("asked", true), ("unasked", false)] {
        let side = repo.worktree(branch);
        let id = side.note(&format!("Planned on {branch}"), &[]);
        repo.commit("Meanwhile", &[("other.rs", branch)]);
        side.git(&["rebase", "-q", "main"]);
        assert!(!(is_asked_meanwhile && is_elsewhere(&side, &id)));
        side.commit("Work", &[("work.rs", &source(branch, 5))]);
        assert!(is_elsewhere(&repo, &id), "{branch}");
        repo.git(&["merge", "-q", branch]);
        assert!(!is_elsewhere(&repo, &id), "{branch}");
    }
}

#[test]
fn work_that_arrives_a_little_at_a_time_lands_with_its_last_part() {
    let world = World::new();
    let repo = world.repo("shop");
    let (side, files) = (repo.worktree("side"), ["a.rs", "b.rs", "c.rs", "d.rs"]);
    files.iter().for_each(|file| side.write(file, source(file, 10)));
    side.commit("Work", &[]);
    let id = side.note("Of all four", &[]);
    for file in files {
        repo.commit("Meanwhile", &[("other.rs", file)]);
        assert!(is_elsewhere(&repo, &id), "{file}");
        repo.commit("Take a part", &[(file, &source(file, 10))]);
    }
    assert!(!is_elsewhere(&repo, &id));
}
