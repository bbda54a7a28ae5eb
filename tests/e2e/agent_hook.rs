//! What agents' lifecycle hooks get and leave.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::{
    fixture::{Repo, World, eventually, finish, signal},
    text::{assert_has, pytest},
};

/// The context that the hook adds to the conversation.
#[track_caller]
fn send(repo: &Repo, conversation: &str, mut event: Value) -> String {
    event["session_id"] = json!(conversation);
    event["cwd"] = json!(repo.path);
    let done = repo.ctl_with_input(&["agent-hook", "claude-code"], event.to_string());
    assert_eq!((done.code, done.stderr.as_str()), (Some(0), ""));
    if done.stdout.is_empty() {
        return done.stdout;
    }
    let reply: Value = serde_json::from_str(&done.stdout).unwrap();
    reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap().to_owned()
}

fn start(source: &str) -> Value {
    json!({"hook_event_name": "SessionStart", "source": source})
}

fn edit(file: &str) -> Value {
    json!({"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {"file_path": file}})
}

fn shell(call: &str, command: &str) -> Value {
    shell_printing(call, command, &pytest(&[("test_sum", "FAILED")]))
}

fn shell_printing(call: &str, command: &str, output: &str) -> Value {
    json!({
        "hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_use_id": call, "tool_input": {"command": command},
        "tool_response": {"stdout": output, "stderr": ""},
    })
}

#[test]
fn a_reminder_is_short_and_comes_once_a_conversation_until_compaction() {
    let world = World::new();
    let repo = world.repo("shop");
    (0..6).for_each(|number| {
        drop(repo.note(&format!("Rule {number} {}", "at length ".repeat(90)), &["--files", "README.md"]))
    });
    let reminder = send(&repo, "one", edit("README.md"));
    assert_has(&reminder, &["Rule"]);
    assert!(reminder.len() < 1000, "{} bytes", reminder.len());
    assert_eq!(send(&repo, "one", edit("./README.md")), "");
    assert_eq!(send(&repo, "two", edit("README.md")), reminder);
    assert_has(&send(&repo, "one", start("compact")), &["main"]);
    assert_eq!(send(&repo, "one", edit("README.md")), reminder);
}

#[test]
fn a_reminder_comes_again_only_once_the_conversation_has_lost_it() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.note("Keep it short", &["--files", "README.md"]);
    for (source, is_due) in
        [("startup", true), ("resume", false), ("clear", true), ("resume", false), ("compact", true)]
    {
        assert_has(&send(&repo, "one", start(source)), &["main"]);
        assert_eq!(send(&repo, "one", edit("README.md")).contains("Keep it short"), is_due, "after {source}");
    }
}

#[test]
fn only_test_commands_are_captured_and_each_once() {
    let world = World::new();
    let repo = world.repo("shop");
    send(&repo, "one", shell("call1", "cat old.log"));
    send(&repo, "one", shell("call2", "hookctl run -- pytest"));
    send(&repo, "one", shell("call3", "pytest | tail"));
    send(&repo, "one", shell("call3", "pytest | tail"));
    eventually("the run is stored", || repo.entries() > 0);
    assert_eq!(repo.json(&["failures"])["failures"][0]["count"], 1);
    assert_eq!(repo.json(&["stats"])["by_agent"]["claude-code"], 1);
}

/// Each failure's name, state and count.
fn failures(repo: &Repo) -> Vec<String> {
    let listed = repo.json(&["failures", "--all"]);
    let describe = |it: &Value| format!("{} {} {}", it["name"], it["state"], it["count"]).replace('"', "");
    let mut failures: Vec<_> = listed["failures"].as_array().unwrap().iter().map(describe).collect();
    failures.sort();
    failures
}

#[test]
fn a_line_that_is_partly_run_through_hookctl_counts_each_part_once() {
    for first in ["sh smoke", "sh ./run_tests.sh"] {
        let world = World::new();
        let repo = world.repo("shop");
        let log = pytest(&[("test_a", "FAILED")]);
        let script = format!("cat <<E\n{log}E\nexit 1\n");
        repo.commit("Add", &[("smoke", &script), ("run_tests.sh", &script), ("test_shop.py", "pass\n")]);
        let run_first = || repo.ctl(&[vec!["run", "--"], first.split(' ').collect()].concat()).stdout;

        let stopped = shell_printing("call1", &format!("hookctl run -- {first} && pytest b"), &run_first());
        send(&repo, "one", stopped);
        let both = run_first() + &pytest(&[("test_a", "PASSED"), ("test_b", "FAILED")]);
        send(&repo, "one", shell_printing("call2", &format!("hookctl run -- {first}; pytest b"), &both));
        eventually("the second part is stored", || failures(&repo).len() == 2);
        assert_eq!(failures(&repo), ["test_a open 2", "test_b open 1"], "{first}");
        assert_eq!(repo.json(&["stats"])["by_agent"]["claude-code"], 1);
    }
}

#[test]
fn a_script_with_unread_output_is_an_echo_only_of_the_run_that_printed_it() {
    let world = World::new();
    let repo = world.repo("shop");
    for (step, output) in ["Checking\nall is well\n", "something else\n"].into_iter().enumerate() {
        repo.ctl(&["run", "--", "echo", "all is well"]).ok();
        send(&repo, "one", shell_printing(&format!("call{step}"), &format!("./run_tests.sh {step}"), output));
    }
    eventually("the second script is stored", || repo.search(&["something"]).len() == 1);
    assert_eq!(repo.entries(), 2);
}

#[test]
fn a_script_is_captured_but_fixes_only_its_own_failures_by_silence() {
    let world = World::new();
    let repo = world.repo("shop");
    let quiet_pass =
        "===== test session starts =====\ncollected 1 item\n\ntest_shop.py . [100%]\n\n===== 1 passed in 0.04s =====\n";
    for (step, (command, output, state)) in [
        ("./run_tests.sh", &*pytest(&[("test_sum", "FAILED")]), "test_sum open 1"),
        ("hatch test", quiet_pass, "test_sum open 1"),
        ("bash scripts/test.sh", quiet_pass, "test_sum open 1"),
        ("./run_tests.sh", quiet_pass, "test_sum fixed 1"),
    ]
    .into_iter()
    .enumerate()
    {
        send(&repo, "one", shell_printing(&format!("call{step}"), command, output));
        eventually("the run is stored", || repo.entries() == step as u64 + 1);
        assert_eq!(failures(&repo), [state], "{command}");
    }
}

#[test]
fn an_unregistered_repository_gets_silence_and_no_daemon() {
    let world = World::new();
    let repo = world.init("stranger");
    for event in [start("startup"), edit("README.md"), shell("call", "pytest")] {
        assert_eq!(send(&repo, "one", event), "");
    }
    assert_eq!(world.daemon(), None);
    assert!(world.files_holding("test_sum").is_empty());
}

#[test]
fn a_frozen_daemon_gets_silence_and_the_run_later() {
    let world = World::new();
    let repo = world.repo("shop");
    let pid = world.daemon().unwrap();
    signal(pid, Signal::STOP);
    assert_eq!(send(&repo, "one", start("startup")), "");
    assert_eq!(send(&repo, "one", shell("call", "pytest")), "");
    signal(pid, Signal::CONT);
    eventually("the run is stored", || repo.entries() == 1);
    assert_eq!(repo.json(&["failures"])["failures"][0]["count"], 1);
}

#[test]
fn git_hooks_that_a_manager_displaced_are_back_after_a_conversation_starts() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.ctl(&["install"]).ok();
    repo.write(".husky/_/.gitignore", "*\n");
    repo.git(&["config", "core.hooksPath", ".husky/_"]);
    send(&repo, "one", start("startup"));
    finish(repo.command("git").args(["commit", "-q", "--allow-empty", "-m", "Tune"]).env("GEMINI_CLI", "1"), b"").ok();
    eventually("the commit is credited", || repo.search(&["--agent", "gemini"]) == ["Tune"]);
}
