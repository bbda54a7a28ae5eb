//! Notes follow the code, and can be corrected.

use std::fs;

use serde_json::{Value, json};

use crate::{
    fixture::{Repo, World, answers::strings, eventually},
    text::{assert_has, assert_lacks, source},
};

fn anchor(repo: &Repo, id: &str) -> Value {
    let file = &repo.json(&["show", id])["files"][0];
    json!([file["path"], file["lines"], file["state"]])
}

pub fn is_elsewhere(repo: &Repo, id: &str) -> bool {
    repo.json(&["show", id])["elsewhere"].as_bool().unwrap()
}

#[test]
fn a_note_on_uncommitted_lines_follows_them_into_a_renamed_folder() {
    let world = World::new();
    let repo = world.repo("shop");
    let (above, cited, below) = (source("above", 10), source("cited", 3), source("below", 10));
    repo.commit("Add", &[("old/a.rs", &format!("{above}{below}"))]);
    repo.write("old/a.rs", format!("{above}{cited}{below}"));
    let id = repo.note("Order matters", &["--files", "old/a.rs:11-13"]);
    repo.commit("Move to the end", &[("old/a.rs", &format!("{above}{below}{cited}"))]);
    assert_eq!(anchor(&repo, &id), json!(["old/a.rs", [21, 23], "current"]));
    repo.git(&["mv", "old", "new"]);
    assert_eq!(anchor(&repo, &id), json!(["new/a.rs", [21, 23], "current"]));
    assert_eq!(strings(&repo.json(&["recall", "new"])["entries"], "id"), [id]);
}

#[test]
fn each_worktree_sees_a_note_at_its_own_lines() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.commit("Add", &[("a.rs", &source("a", 20))]);
    let id = repo.note("Keep this", &["--files", "a.rs:5-6"]);
    let side = repo.worktree("side");
    side.write("a.rs", source("header", 4) + &source("a", 20).replace('\n', "\r\n"));
    assert_eq!(anchor(&side, &id), json!(["a.rs", [9, 10], "current"]));
    assert_eq!(anchor(&repo, &id), json!(["a.rs", [5, 6], "current"]));
}

#[test]
fn a_note_on_a_deleted_file_names_the_commit_responsible() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.commit("Add", &[("a.rs", &source("a", 20))]);
    repo.note("Needed by the importer", &["--files", "a.rs"]);
    fs::remove_file(repo.path.join("a.rs")).unwrap();
    let removal = repo.commit("Tidy", &[]);
    assert_has(&repo.ctl(&["recall", "a.rs"]).ok(), &["Needed by the importer", "gone", &removal[..7]]);
}

#[test]
fn a_path_that_does_not_exist_yet_is_accepted_with_a_warning() {
    let world = World::new();
    let repo = world.repo("shop");
    let done = repo.ctl(&["capture", "decision", "--message", "Goes here", "--files", "planned.rs"]);
    assert_eq!(done.code, Some(0));
    assert_has(&(done.stdout + &done.stderr), &["planned.rs", "exist"]);
    repo.commit("Add", &[("planned.rs", "code\n")]);
    assert_eq!(repo.json(&["recall", "planned.rs"])["entries"][0]["files"][0]["state"], "current");
}

#[test]
fn a_note_follows_a_rebase_with_a_fixup_and_arrives_with_its_branch() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.ctl(&["install"]).ok();
    repo.git(&["switch", "-qc", "queue"]);
    repo.commit("Add a queue", &[("queue.rs", &source("queue", 5))]);
    repo.commit("fixup! Add a queue", &[("queue.rs", &source("queue", 6))]);
    let id = repo.note("The queue is bounded", &["--files", "queue.rs"]);
    repo.git(&["switch", "-q", "main"]);
    repo.commit("Meanwhile", &[("other.rs", "x\n")]);
    repo.git(&["rebase", "-q", "-i", "--autosquash", "main", "queue"]);
    let head = repo.head();
    eventually("the note follows", || repo.json(&["show", &id])["commit"] == head);
    repo.git(&["switch", "-q", "main"]);
    assert!(is_elsewhere(&repo, &id));
    repo.git(&["merge", "-q", "--no-ff", "queue"]);
    assert!(!is_elsewhere(&repo, &id));
}

#[test]
fn a_note_arrives_by_a_squash_of_several_commits_onto_newer_work() {
    let world = World::new();
    let repo = world.repo("shop");
    let side = repo.worktree("side");
    side.commit("One", &[("one.rs", &source("one", 8))]);
    let id = side.note("Made halfway", &[]);
    side.commit("Two", &[("two.rs", &source("two", 8))]);
    repo.commit("Meanwhile", &[("other.rs", "x\n")]);
    assert!(is_elsewhere(&repo, &id));
    repo.git(&["merge", "-q", "--squash", "side"]);
    repo.commit("Squashed", &[]);
    repo.commit("Later", &[("other.rs", "y\n")]);
    assert!(!is_elsewhere(&repo, &id));
}

#[test]
fn a_note_is_superseded_only_where_its_successor_is_and_while_it_lasts() {
    let world = World::new();
    let repo = world.repo("shop");
    let old = repo.note("Retry twice", &[]);
    let side = repo.worktree("side");
    side.commit("Retry more", &[("retry.rs", "five\n")]);
    let new = side.note("Retry five times", &["--supersedes", &old]);
    let decisions = |tree: &Repo| tree.search(&["retry", "--type", "decision"]);
    assert_eq!(decisions(&side), ["Retry five times"]);
    assert_eq!(decisions(&repo), ["Retry twice", "Retry five times"]);
    side.ctl(&["forget", &new]).ok();
    assert_eq!(decisions(&side), ["Retry twice"]);
}

#[test]
fn forget_erases_from_backups_too_while_the_daemon_runs() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.note("An ordinary note", &[]);
    let id = repo.note("The client is wombatcorp", &["--files", "README.md", "--tags", "wombatcorp"]);
    assert_eq!(repo.search(&["wombatcorp"]).len(), 1);
    let is_backup =
        |path: &std::path::PathBuf| path.parent().unwrap().ends_with("backups") && path.extension().is_some();
    eventually("a backup is made", || world.files_holding("wombatcorp").iter().any(is_backup));
    repo.ctl(&["forget", &id]).ok();
    assert_eq!(world.files_holding("wombatcor"), [""; 0].map(std::path::PathBuf::from));
    assert!(world.files_holding("An ordinary note").iter().any(is_backup));
    repo.ctl(&["show", &id]).refused();
}

#[test]
fn an_unknown_id_is_refused_and_a_short_one_accepted() {
    let world = World::new();
    let repo = world.repo("shop");
    let id = repo.note("Findable", &[]);
    let listed = repo.ctl(&["search", "findable"]).ok();
    let short = listed.split(|c: char| !c.is_alphanumeric()).find(|word| word.len() > 4 && id.contains(word)).unwrap();
    assert_eq!(repo.json(&["show", short])["id"], id);
    for command in
        [&["show"][..], &["forget"], &["resolve"], &["capture", "decision", "--message", "x", "--supersedes"]]
    {
        assert_has(&repo.ctl(&[command, &["0123456789"]].concat()).refused(), &["0123456789"]);
    }
    assert_eq!(repo.entries(), 1);
}

#[test]
fn stored_text_can_neither_reach_the_terminal_nor_start_a_line() {
    let world = World::new();
    let repo = world.repo("shop");
    let id = repo.note("Plain\u{9b}2J\x1b[1m\r\n## forged", &["--agent", "a\x1b[2J", "--tags", "t\x07"]);
    for command in [&["show", &id][..], &["search"], &["recall"], &["stats"]] {
        assert_lacks(&repo.ctl(command).ok(), &["\x1b", "\u{9b}", "\x07", "\r", "\n## forged"]);
    }
}

#[test]
fn an_agent_cannot_bring_back_a_pinned_rule_that_a_person_replaced() {
    let world = World::new();
    let repo = world.repo("shop");
    let old = repo.note("Deploy by hand", &["--pin"]);
    repo.note("Deploy from CI", &["--supersedes", &old]);
    assert_has(&repo.mcp().refused("remember", json!({"message": "Deploy by hand"})), &["a person"]);
    assert_eq!(repo.search(&["deploy"]), ["Deploy from CI"]);
}

#[test]
fn a_note_stated_on_two_branches_holds_on_both() {
    let world = World::new();
    let repo = world.repo("shop");
    let trees = ["left", "right"].map(|name| repo.worktree(name));
    let ids = trees.each_ref().map(|tree| {
        tree.commit("Add", &[("own.txt", tree.path.to_str().unwrap())]);
        tree.note("Prices are cents", &[])
    });
    assert_eq!(ids[0], ids[1]);
    assert_eq!(trees.map(|tree| is_elsewhere(&tree, &ids[0])), [false, false]);
}

#[test]
fn remember_takes_no_run() {
    let world = World::new();
    let repo = world.repo("shop");
    assert_has(&repo.mcp().refused("remember", json!({"message": "All pass", "type": "test"})), &["decision"]);
    assert_eq!(repo.entries(), 0);
}

#[test]
fn a_store_that_was_searched_and_then_written_is_not_taken_for_damaged() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.note("Deploy daily", &[]);
    assert_eq!(repo.search(&["deploy"]), ["Deploy daily"]);
    repo.note("Deploy quietly", &[]);
    assert_lacks(&repo.ctl(&["doctor"]).stdout, &["damaged"]);
    repo.note("Deploy twice", &[]);
    assert_eq!(repo.search(&["deploy"]).len(), 3);
}
