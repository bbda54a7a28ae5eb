//! Installing, uninstalling, and which folders share a memory.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::{Value, json};

use crate::{
    fixture::{
        HOOKCTL, World,
        answers::{git_status, our_log, our_status, short, strings},
        eventually, finish,
    },
    text::assert_has,
};

#[test]
fn uninstall_restores_hooks_and_keeps_memory_unless_purged() {
    let world = World::new();
    let repo = world.init("shop");
    repo.commit("Begin", &[]);
    repo.write(".git/hooks/post-merge", "#!/usr/bin/env perl\nexit 0;");
    fs::set_permissions(repo.path.join(".git/hooks/post-merge"), fs::Permissions::from_mode(0o750)).unwrap();
    let before = repo.contents(".git");

    repo.ctl(&["init"]).ok();
    assert_ne!(repo.contents(".git"), before);
    repo.note("Ship by zeppelin", &[]);
    repo.ctl(&["uninstall"]).ok();
    assert!(repo.contents(".git") == before, "the git folder is not as it was");
    assert_eq!(world.status()["repos"], json!([]));
    assert_has(&repo.ctl(&["search", "zeppelin"]).refused(), &["hookctl install"]);

    repo.install();
    assert_eq!(repo.search(&["zeppelin"]), ["Ship by zeppelin"]);
    repo.ctl(&["uninstall", "--purge"]).ok();
    repo.install();
    assert_eq!(repo.entries(), 0);
    assert!(world.files_holding("zeppelin").is_empty());
}

#[test]
fn a_hook_credits_the_agent_and_starts_the_daemon() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.ctl(&["install"]).ok();
    world.stop_daemon();
    let done =
        finish(repo.command("git").args(["commit", "-q", "--allow-empty", "-m", "Tune"]).env("GEMINI_CLI", "1"), b"");
    assert_eq!((done.code, done.stdout + &done.stderr), (Some(0), String::new()));
    eventually("the commit is credited", || repo.search(&["--agent", "gemini"]) == ["Tune"]);
}

#[test]
fn a_repository_without_a_commit_works_and_keeps_its_notes_after_the_first() {
    let world = World::new();
    let repo = world.init("empty");
    repo.install();
    repo.write("plan.txt", "first\n");
    let mcp = &mut repo.mcp();
    assert_eq!(our_status(mcp), git_status(&repo));
    assert!(our_log(mcp, json!({})).is_empty());
    assert_has(&mcp.call("git_diff", json!({})), &["+first"]);
    let id = repo.note("Start small", &["--files", "plan.txt"]);

    let head = repo.commit("Begin", &[]);
    assert_eq!(our_log(mcp, json!({})), [short(&head)]);
    let entries = &repo.json(&["recall", "plan.txt"])["entries"];
    assert_eq!((&entries[0]["id"], &entries[0]["elsewhere"]), (&json!(id), &json!(false)));
}

#[test]
fn a_namesake_in_the_old_place_does_not_inherit_from_a_moved_repository() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.note("Belongs to the first", &[]);
    fs::rename(&repo.path, world.root.join("archive")).unwrap();
    let namesake = world.init("shop");
    namesake.commit("Another beginning", &[]);
    namesake.install();
    assert_eq!(namesake.entries(), 0);
    assert_eq!(world.at("archive").search(&["belongs"]), ["Belongs to the first"]);
}

#[test]
fn a_fresh_clone_adopts_only_from_a_vanished_clone_of_the_same_origin() {
    let world = World::new();
    world.init("origin").commit("Begin", &[("a.txt", "a\n")]);
    let clone = |from: &str, name| {
        world.at("").git(&["clone", "-q", &world.path(from), name]);
        world.at(name).install();
        world.at(name)
    };
    let first = clone("origin", "first");
    first.note("Outlives its clone", &[]);
    assert_eq!(clone("origin", "sibling").entries(), 0);
    fs::remove_dir_all(&first.path).unwrap();
    assert_eq!(clone("sibling", "fork").entries(), 0);
    assert_eq!(clone("origin", "fresh").search(&["outlives"]), ["Outlives its clone"]);
}

#[test]
fn worktrees_and_subfolders_share_a_memory_and_give_paths_from_the_root() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.commit("Add", &[("src/deep/a.rs", "a\n")]);
    let side = repo.worktree("side");
    let id = world.at("side/src").note("Seen everywhere", &["--files", "deep/../deep/a.rs"]);
    let recalled = world.at("").json(&["recall", &world.path("shop/src"), "--repo", &world.path("shop")]);
    assert_eq!(strings(&recalled["entries"], "id"), [id]);
    assert_eq!(recalled["entries"][0]["files"][0]["path"], "src/deep/a.rs");
    assert_eq!(world.status()["repos"].as_array().unwrap().len(), 1);
    assert_has(side.mcp().call("git_status", json!({})).trim_end().lines().last().unwrap(), &[&world.path("side")]);
}

#[test]
fn a_machine_without_git_is_told_so() {
    let world = World::new();
    let repo = world.init("shop");
    let complaint = finish(repo.command(HOOKCTL).arg("install").env("PATH", &world.home), b"").refused();
    assert_has(&complaint, &["git"]);
    assert_eq!(world.status()["repos"], json!([]));
}

#[test]
fn doctor_finds_lifecycle_hooks_that_lead_nowhere() {
    let world = World::new();
    let repo = world.repo("shop");
    let faults = || {
        let done = repo.ctl(&["doctor", "--json"]);
        let report: Value = serde_json::from_str(&done.stdout).unwrap();
        let faults = report["checks"].as_array().unwrap().iter().filter(|check| check["status"] == "fault");
        let text: String = faults.map(|check| format!("{} {}\n", check["detail"], check["remedy"])).collect();
        assert_eq!(done.code, Some(i32::from(!text.is_empty())), "{text}");
        text
    };
    repo.ctl(&["connect", "claude-code"]).ok();
    assert_eq!(faults(), "");
    let (file, gone) = (world.home.join(".claude/settings.json"), world.path("gone/hookctl"));
    let good = fs::read_to_string(&file).unwrap();
    let ours =
        |program: &str, home: &str| format!("test -x '{program}' || exit 0; {home}'{program}' agent-hook claude-code");
    let with_hook = |command: String| {
        let mut settings: Value = serde_json::from_str(&good).unwrap();
        settings["hooks"]["PostToolUse"][0]["hooks"][0]["command"] = command.into();
        fs::write(&file, settings.to_string()).unwrap();
        faults()
    };

    assert_has(&with_hook(format!("mytool && {gone} agent-hook claude-code")), &[&gone, "correct or remove"]);
    assert_eq!(with_hook("$HOME/bin/hookctl agent-hook claude-code".into()), "");
    assert_has(&with_hook(ours(HOOKCTL, "HOOKCTL_HOME='/other' ")), &["memory in /other", "connect claude-code"]);
    let fault = with_hook(ours(&gone, ""));
    assert_has(&fault, &[file.to_str().unwrap(), &gone, "can't be run", "`hookctl connect claude-code`"]);
    repo.ctl(&["disconnect", "claude-code", "--no-hooks"]).ok();
    assert_eq!(faults(), fault);
    repo.ctl(&["connect", "claude-code"]).ok();
    assert_eq!(faults(), "");
}
