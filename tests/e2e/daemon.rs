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
fn a_new_host_name_is_no_other_host() {
    let world = World::new();
    let repo = world.repo("shop");
    let lock = world.state.join("daemon.lock");
    let crash_and_record = |fields: &[&str]| {
        world.end_daemon(Signal::KILL);
        let mut holder: serde_json::Value = serde_json::from_slice(&fs::read(&lock).unwrap()).unwrap();
        fields.iter().for_each(|field| holder[*field] = "elsewhere".into());
        fs::write(&lock, holder.to_string()).unwrap();
        repo.ctl(&["stats"])
    };
    crash_and_record(&["host"]).ok();
    // As after a reboot.
    crash_and_record(&["machine"]).ok();
    assert_has(&crash_and_record(&["host", "machine"]).refused(), &["on the host elsewhere", "HOOKCTL_HOME"]);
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

#[test]
fn a_client_that_sends_without_end_is_cut_off() {
    let world = World::new();
    let repo = world.repo("shop");
    let pid = world.daemon();
    for opening in ["", "{\"version\":\"0.1.0\"}\n"] {
        let mut stream = UnixStream::connect(world.state.join("daemon.sock")).unwrap();
        stream.write_all(opening.as_bytes()).unwrap();
        let megabyte = vec![b'x'; 1 << 20];
        assert!((0..40).any(|_| stream.write_all(&megabyte).is_err()), "40 MB were taken after {opening:?}");
    }
    let mcp = &mut repo.mcp();
    assert_has(&mcp.refused("remember", json!({"message": "x".repeat(3 << 20)})), &["limit"]);
    mcp.call("remember", json!({"message": "Still listening"}));
    assert_eq!((world.daemon(), repo.entries()), (pid, 1));
}

#[test]
fn a_client_that_never_reads_holds_up_no_other() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.write("long.txt", "line\n".repeat(9000));
    let mut stalled = repo.mcp();
    for id in 100..400 {
        let params = json!({"name": "git_diff", "arguments": {}});
        stalled.send(&json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}).to_string());
    }
    assert_has(&repo.mcp().call("git_status", json!({})), &["?? long.txt"]);
    assert_has(&repo.ctl(&["call", "git_status"]).ok(), &["?? long.txt"]);
    // If its shim has answers still to get, that starts another.
    let pid = world.daemon();
    world.stop_daemon();
    assert_ne!(world.daemon(), pid);
}

/// A filter of the person's own, which does run, keeps git busy and tells its process id. A call with a member that
/// hookctl doesn't know takes the long way, through rmcp's loop.
#[test]
fn git_ends_when_its_request_is_cancelled_its_client_vanishes_or_the_daemon_stops() {
    let world = World::new();
    let repo = world.repo("shop");
    let told = world.root.join("pid");
    repo.git(&["config", "--global", "filter.slow.clean", &format!("echo $$ > '{}'; exec sleep 600", told.display())]);
    repo.write(".git/info/attributes", "README.md filter=slow\n");
    repo.write("README.md", "# Read it\n");
    let (plain, unusual) = (json!({"name": "git_diff"}), json!({"name": "git_diff", "colour": "red"}));
    let ends = [(&plain, "cancel"), (&unusual, "cancel"), (&plain, "vanish"), (&plain, "stop"), (&unusual, "stop")];
    for (params, end) in ends {
        let mut mcp = repo.mcp();
        mcp.send(&json!({"jsonrpc": "2.0", "id": 70, "method": "tools/call", "params": params}).to_string());
        let filter = || fs::read_to_string(&told).ok()?.trim().parse().ok();
        eventually("the filter runs", || filter().is_some_and(is_alive));
        let filter = filter().unwrap();
        assert_has(&mcp.call("git_log", json!({})), &["Begin shop"]);
        match end {
            "cancel" => mcp.send(r#"{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":70}}"#),
            _ => mcp.server.kill().unwrap(),
        }
        if end == "stop" {
            world.stop_daemon();
        }
        eventually("the filter ends", || !is_alive(filter));
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only a watched work tree has answers to cache")]
fn answers_about_a_past_state_leave_the_cache() {
    let world = World::new();
    let repo = world.repo("shop");
    let mut daemon = world.start_daemon_after(&["sh"], "unset HOOKCTL_NO_WATCH");
    let (mcp, cached) = (&mut repo.mcp(), || world.status()["daemon"]["cached_bytes"].as_u64().unwrap());
    let mut edit_and_diff = |round: usize| {
        repo.write("README.md", format!("Round {round}\n").repeat(1000));
        mcp.call("git_diff", json!({}));
    };
    edit_and_diff(0);
    let one_answer = cached();
    assert!(one_answer > 8000, "{one_answer}");
    (1..10).for_each(edit_and_diff);
    eventually("only the last diff is held", || cached() <= one_answer);
    world.stop_daemon();
    daemon.wait().unwrap();
}
