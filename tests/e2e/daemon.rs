//! Starting and stopping.

use std::{
    fs,
    io::Write,
    net::Shutdown,
    os::unix::{fs::PermissionsExt, net::UnixStream},
    thread,
};

use rustix::process::Signal;
use serde_json::json;

use crate::{
    fixture::{HOOKCTL, World, eventually, finish, is_alive, program, signal},
    text::assert_has,
};

#[test]
fn status_starts_and_creates_nothing() {
    let world = World::new();
    assert_eq!(world.status()["daemon"]["running"], false);
    assert!(world.state_files().is_empty());
}

#[test]
fn racing_starts_agree_on_one_daemon_and_a_second_leaves_it_alone() {
    let world = World::new();
    let start = || {
        world.at("").ctl(&["daemon", "start"]).ok();
        world.daemon().unwrap()
    };
    let pids = thread::scope(|scope| [(); 6].map(|()| scope.spawn(start)).map(|racer| racer.join().unwrap()));
    assert_eq!(pids, [pids[0]; 6]);
    finish(&mut world.command(program("hookctld")), b"").ok();
    assert_eq!(world.daemon(), Some(pids[0]));
}

#[test]
fn a_foreground_daemon_stops_cleanly_on_sigterm() {
    let world = World::new();
    let mut daemon = world.command(program("hookctld")).stderr(std::process::Stdio::null()).spawn().unwrap();
    eventually("it answers", || world.daemon() == Some(daemon.id()));
    let repo = world.repo("shop");
    repo.note("Written before the signal", &[]);
    world.end_daemon(Signal::TERM);
    assert_eq!(daemon.wait().unwrap().code(), Some(0));
    assert_eq!(repo.entries(), 1);
}

#[test]
fn a_daemon_whose_socket_is_deleted_exits_and_is_replaced() {
    let world = World::new();
    let repo = world.repo("shop");
    let first = world.daemon().unwrap();
    fs::remove_file(world.state.join("daemon.sock")).unwrap();
    eventually("the daemon exits", || !is_alive(first));
    assert_eq!(repo.entries(), 0);
    assert_ne!(world.daemon().unwrap(), first);
}

#[test]
fn restart_replaces_a_frozen_daemon() {
    let world = World::new();
    let repo = world.repo("shop");
    let frozen = world.daemon().unwrap();
    signal(frozen, Signal::STOP);
    repo.ctl(&["daemon", "restart"]).ok();
    eventually("the frozen daemon is gone", || !is_alive(frozen));
    assert_eq!(repo.entries(), 0);
}

#[test]
fn garbage_on_the_socket_harms_no_other_client() {
    let world = World::new();
    let repo = world.repo("shop");
    let pid = world.daemon();
    let connect = || UnixStream::connect(world.state.join("daemon.sock")).unwrap();
    let _silent = connect();
    for garbage in [&b"\xff\xfe\0\n"[..], b"{}\n", b"{\"unfinished", b"GET / HTTP/1.1\r\n\r\n", &[b'['; 100_000]] {
        let mut stream = connect();
        // The daemon may hang up before it has read everything.
        let _ = stream.write_all(garbage).and_then(|()| stream.shutdown(Shutdown::Write));
    }
    repo.note("Still listening", &[]);
    assert_eq!(world.daemon(), pid);
}

#[test]
fn a_daemon_started_from_a_git_hook_forgets_that_repository() {
    let world = World::new();
    let (first, second) = (world.repo("first"), world.repo("second"));
    world.stop_daemon();
    finish(first.command(HOOKCTL).args(["daemon", "start"]).env("GIT_DIR", first.path.join(".git")), b"").ok();
    assert_has(&second.mcp().call("git_show", json!({"ref": "HEAD"})), &["Begin second"]);
}

#[test]
fn hookctl_home_holds_all_state_for_its_owner_alone() {
    let world = World::new();
    let repo = world.init("shop");
    let state = world.root.join("elsewhere");
    let ctl = |args: &[&str]| finish(repo.command(HOOKCTL).args(args).env("HOOKCTL_HOME", &state), b"");
    let (installed, stopped) = (ctl(&["install", "--no-hooks"]), ctl(&["daemon", "stop"]));
    installed.ok();
    stopped.ok();
    assert!(!world.state.exists());
    assert_eq!(state.metadata().unwrap().permissions().mode() & 0o077, 0);
}
