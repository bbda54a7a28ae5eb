//! A machine that is short of something: disk, permission, watches, or room for events.

use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use rustix::{
    process::{Pid, Resource, Rlimit, Signal, getrlimit, prlimit},
    thread::{CapabilitySet, remove_capability_from_bounding_set},
};
use serde_json::json;

use crate::{
    fixture::{
        World,
        answers::{assert_agrees_with_git, git_status, our_status},
        eventually, signal,
    },
    text::assert_has,
};

/// Makes permissions hold for the programs that this test's thread starts, even under root.
fn heed_permissions() {
    if rustix::process::geteuid().is_root() {
        remove_capability_from_bounding_set(CapabilitySet::DAC_OVERRIDE).unwrap();
        remove_capability_from_bounding_set(CapabilitySet::DAC_READ_SEARCH).unwrap();
    }
}

fn chmod(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

/// A limit on file size fails writes as a full disk does, and needs no privilege.
#[test]
fn with_a_full_disk_git_still_answers_and_notes_wait_or_are_refused() {
    let world = World::new();
    let repo = world.repo("shop");
    let mut daemon = world.start_daemon_after(&["sh"], "trap '' XFSZ");
    repo.note("Before the disk filled", &[]);
    let usual = getrlimit(Resource::Fsize);
    let limit = |current| prlimit(Pid::from_raw(daemon.id() as i32), Resource::Fsize, Rlimit { current, ..usual });
    limit(Some(0)).unwrap();

    let mcp = &mut repo.mcp();
    assert_has(&mcp.refused("remember", json!({"message": "Refused"})), &["free space"]);
    let done = repo.ctl(&["capture", "decision", "--message", "While it was full"]);
    assert_has(&(done.stdout + &done.stderr).to_lowercase(), &["queued"]);
    repo.commit("Unindexed", &[("a.rs", "a\n")]);
    assert_agrees_with_git(&repo, mcp, Some("a.rs".into()), "a full disk");
    assert_eq!(repo.search(&["--type", "decision"]), ["Before the disk filled"]);

    limit(usual.current).unwrap();
    eventually("the queued note is stored", || repo.entries() == 2);
    assert_eq!(repo.search(&["--type", "decision"]), ["While it was full", "Before the disk filled"]);
    assert_eq!(repo.search(&["unindexed"]), ["Unindexed"]);
    world.stop_daemon();
    assert!(daemon.wait().unwrap().success());
}

#[test]
fn a_daemon_that_starts_unable_to_write_still_recalls() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.note("Before the disk filled", &["--files", "README.md"]);
    let mut daemon = world.start_daemon_after(&["sh"], "trap '' XFSZ; ulimit -f 0");
    for arguments in [&["recall"][..], &["recall", "README.md"], &["search", "disk"]] {
        assert_has(&repo.ctl(arguments).ok(), &["Before the disk filled"]);
    }
    world.stop_daemon();
    assert!(daemon.wait().unwrap().success());
}

/// With room for a small file, but not for the store's log to grow.
#[test]
fn a_note_that_the_store_has_no_room_for_is_queued_and_stored_once() {
    let world = World::new();
    let repo = world.repo("shop");
    let mut daemon = world.start_daemon_after(&["sh"], "trap '' XFSZ");
    repo.note("Before the disk filled", &[]);
    let usual = getrlimit(Resource::Fsize);
    let limit = |current| prlimit(Pid::from_raw(daemon.id() as i32), Resource::Fsize, Rlimit { current, ..usual });
    limit(Some(4096)).unwrap();
    let mcp = &mut repo.mcp();
    assert_has(&mcp.call("remember", json!({"message": "While it was full"})), &["Queued", "free space"]);
    assert_has(&mcp.call("recall_context", json!({})), &["Before the disk filled"]);

    limit(usual.current).unwrap();
    eventually("the spool drains", || world.queued().is_empty());
    assert_eq!(repo.search(&["--type", "decision"]), ["While it was full", "Before the disk filled"]);
    world.stop_daemon();
    daemon.wait().unwrap();
}

#[test]
fn a_read_only_state_folder_is_named_and_stops_no_commit_or_command() {
    heed_permissions();
    let world = World::new();
    let repo = world.repo("shop");
    repo.ctl(&["install"]).ok();
    repo.note("Written while it could be", &[]);
    world.stop_daemon();
    chmod(&world.state, 0o500);

    let state = world.state.to_str().unwrap();
    assert_has(&repo.ctl(&["capture", "decision", "--message", "Nowhere"]).refused(), &["nothing was stored", state]);
    assert_eq!(repo.ctl(&["run", "--", "echo", "unharmed"]).ok(), "unharmed\n");
    let commit = repo.try_git(&["commit", "-q", "--allow-empty", "-m", "Unhindered"]);
    assert_eq!((commit.code, commit.stdout + &commit.stderr), (Some(0), String::new()));
    repo.ctl(&["status"]).ok();
    let doctor = repo.ctl(&["doctor"]);
    assert_eq!(doctor.code, Some(1));
    assert_has(&doctor.stdout, &[state]);

    chmod(&world.state, 0o700);
    assert_eq!(repo.search(&["--type", "decision"]), ["Written while it could be"]);
}

#[test]
fn a_denied_socket_is_no_dead_daemon() {
    heed_permissions();
    let world = World::new();
    let repo = world.repo("shop");
    let (pid, socket) = (world.daemon(), world.state.join("daemon.sock"));
    chmod(&socket, 0);
    assert_has(&repo.ctl(&["search"]).refused(), &["sandbox"]);
    assert_has(&repo.ctl(&["daemon", "restart"]).refused(), &["sandbox"]);
    repo.ctl(&["capture", "decision", "--message", "From inside"]).ok();
    chmod(&socket, 0o700);
    assert_eq!(repo.search(&["inside"]), ["From inside"]);
    assert_eq!(world.daemon(), pid);
}

/// As macOS keeps an app out of `~/Documents`: the folder can be seen, and nothing in it opened.
#[test]
fn a_denied_repository_is_named_as_such_and_keeps_its_memory() {
    heed_permissions();
    let world = World::new();
    world.repo("home");
    let repo = world.repo("home/Documents/shop");
    repo.note("Kept through the denial", &[]);
    world.at("").git(&["clone", "-q", repo.path.to_str().unwrap(), "twin"]);
    world.at("twin").git(&["remote", "remove", "origin"]);
    let mcp = &mut repo.mcp();
    for denied in [repo.path.join(".git/HEAD"), repo.path.clone(), world.home.join("Documents")] {
        chmod(&denied, 0);
        let refusal = mcp.refused("git_log", json!({"repo": repo.path}));
        let doctor = world.at("").ctl(&["doctor"]);
        let adopted = world.at("twin").json(&["install", "--no-hooks"])["adopted"].take();
        world.at("twin").ctl(&["uninstall", "--purge"]).ok();
        chmod(&denied, 0o700);
        assert_has(&refusal, &["access to", "shop is denied", "daemon restart"]);
        assert_eq!((doctor.code, adopted), (Some(1), json!(null)));
        assert_has(&doctor.stdout, &["shop is denied"]);
    }
    assert_eq!(repo.search(&["denial"]), ["Kept through the denial"]);
}

#[test]
fn where_nothing_can_be_watched_no_watcher_is_opened() {
    let world = World::new();
    let repo = world.repo("shop");
    let mut daemon = world.start_daemon_after(&["sh"], "export HOOKCTL_NO_WATCH=1");
    // A watcher begins with its marker here, and would complain of that instead.
    fs::remove_dir_all(world.state.join("scratch")).unwrap();
    let mcp = &mut repo.mcp();
    for name in ["README.md", "new.txt"] {
        repo.write(name, "edited\n");
        assert_eq!(our_status(mcp), git_status(&repo));
    }
    assert_eq!(world.status()["repos"][0]["watcher"], "recomputing: HOOKCTL_NO_WATCH is set");
    world.stop_daemon();
    daemon.wait().unwrap();
}

/// The limit is lowered in a user namespace, which some systems forbid.
#[test]
fn past_the_watch_limit_answers_stay_true_and_other_repositories_watched() {
    let world = World::new();
    if !world.command("unshare").args(["-Ur", "true"]).status().is_ok_and(|status| status.success()) {
        #[expect(clippy::print_stderr, reason = "the test harness shows only what the print macros wrote")]
        return eprintln!("skipped: this system allows no user namespaces");
    }
    let (wide, small) = (world.repo("wide"), world.repo("small"));
    (0..60).for_each(|number| wide.write(format!("d{number}/a.rs"), "a\n"));
    wide.commit("Widen", &[]);
    let limit = "unset HOOKCTL_NO_WATCH; echo 40 > /proc/sys/user/max_inotify_watches";
    let mut daemon = world.start_daemon_after(&["unshare", "-Ur", "sh"], limit);
    let mcp = &mut wide.mcp();
    for number in [0, 30, 59] {
        wide.write(format!("d{number}/a.rs"), "edited\n");
        assert_eq!(our_status(mcp), git_status(&wide));
    }
    assert_eq!(our_status(&mut small.mcp()), git_status(&small));
    let repos = &world.status()["repos"];
    assert_has(repos[0]["watcher"].as_str().unwrap(), &["recomputing", "max_user_watches"]);
    assert_eq!(repos[1]["watcher"], "watching");
    world.stop_daemon();
    daemon.wait().unwrap();

    let limit = "unset HOOKCTL_NO_WATCH; echo 0 > /proc/sys/user/max_inotify_instances";
    let mut daemon = world.start_daemon_after(&["unshare", "-Ur", "sh"], limit);
    assert_eq!(our_status(&mut small.mcp()), git_status(&small));
    assert_has(&small.ctl(&["doctor"]).stdout, &["sysctl", "max_user_instances=512"]);
    world.stop_daemon();
    daemon.wait().unwrap();
}

#[test]
fn a_flood_of_events_ends_the_watches_until_the_next_request() {
    let world = World::new();
    let repo = world.repo("shop");
    let mut daemon = world.start_daemon_after(&["sh"], "unset HOOKCTL_NO_WATCH");
    let (mcp, descriptors) = (&mut repo.mcp(), format!("/proc/{}/fd", daemon.id()));
    let is_watching = || {
        let mut open = fs::read_dir(&descriptors).unwrap().filter_map(|it| fs::read_link(it.ok()?.path()).ok());
        open.any(|it| it.to_string_lossy().contains("inotify"))
    };
    our_status(mcp);
    assert!(is_watching());
    let locks = [".git/a.lock", ".git/b.lock"].map(|name| fs::File::create(repo.path.join(name)).unwrap());
    eventually("the watches end", || {
        locks.iter().cycle().take(10_000).for_each(|lock| lock.set_len(0).unwrap());
        !is_watching()
    });
    repo.write("README.md", "edited\n");
    assert_eq!(our_status(mcp), ["## main", " M README.md"]);
    assert!(is_watching());
    world.stop_daemon();
    daemon.wait().unwrap();
}

#[test]
fn an_edit_lost_in_an_overflow_is_in_the_next_answer() {
    let world = World::new();
    let repo = world.repo("shop");
    let mut daemon = world.start_daemon_after(&["sh"], "unset HOOKCTL_NO_WATCH");
    let mcp = &mut repo.mcp();
    our_status(mcp);
    let room: usize = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap().trim().parse().unwrap();
    let pid = world.daemon().unwrap();
    signal(pid, Signal::STOP);
    // Git's lock files change no answer, so only the overflow can tell of the edit. Equal events in a row would merge.
    let locks = [".git/a.lock", ".git/b.lock"].map(|name| fs::File::create(repo.path.join(name)).unwrap());
    locks.iter().cycle().take(room * 2).for_each(|lock| lock.set_len(0).unwrap());
    repo.write("README.md", "edited\n");
    signal(pid, Signal::CONT);
    assert_eq!(our_status(mcp), ["## main", " M README.md"]);
    let status = &world.status()["repos"][0];
    assert_eq!((&status["overflows"], &status["watcher"]), (&json!(1), &json!("watching")));
    world.stop_daemon();
    daemon.wait().unwrap();
}
