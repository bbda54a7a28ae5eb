//! `hookctl setup`.

use std::{
    env,
    fs::{self, File},
    io::Write,
    os::unix::fs::symlink,
    process::{Command, Stdio},
};

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use serde_json::{Value, json};

use crate::{
    fixture::{HOOKCTL, Repo, Transcript, World, eventually, finish},
    text::assert_has,
};

/// Claude Code has been used here, Codex is on `PATH`, and Cursor has left its folder.
fn with_agents(world: &World) -> Repo<'_> {
    let repo = world.init("shop");
    repo.commit("Begin", &[("a.txt", "a\n")]);
    Transcript::new(&repo, "session").asked("Count the first item");
    fs::create_dir(world.home.join(".cursor")).unwrap();
    // The agents on the real `PATH` must not be found.
    let bin = world.root.join("bin");
    fs::create_dir(&bin).unwrap();
    let git = env::split_paths(&env::var_os("PATH").unwrap()).map(|it| it.join("git")).find(|it| it.exists());
    symlink(git.unwrap(), bin.join("git")).unwrap();
    symlink("/bin/sh", bin.join("codex")).unwrap();
    repo
}

fn setup(repo: &Repo, flags: &[&str]) -> Command {
    let mut command = repo.command(HOOKCTL);
    command.arg("setup").args(flags).env("PATH", repo.world.root.join("bin"));
    command
}

fn states(report: &str) -> Vec<String> {
    let report: Value = serde_json::from_str(report).unwrap();
    let word = |agent: &Value, key: &str| agent[key].as_str().unwrap().to_owned();
    report["agents"].as_array().unwrap().iter().map(|it| word(it, "name") + " " + &word(it, "state")).collect()
}

fn conversations(repo: &Repo) -> usize {
    repo.json(&["conversations"])["conversations"].as_array().unwrap().len()
}

#[test]
fn with_yes_it_connects_what_is_here_and_imports_and_then_has_nothing_to_do() {
    let world = World::new();
    let repo = with_agents(&world);
    let done = finish(&mut setup(&repo, &["--yes"]), b"");
    assert_has(&done.stderr, &["recorded", "conversations off"]);
    assert_has(
        &done.ok(),
        &["1 commit indexed", "Found claude-code, codex, cursor\n", "/hooks", "Restart", "to your PATH"],
    );
    assert_eq!(conversations(&repo), 1);
    assert!(!world.home.join(".gemini").exists());
    assert_has(&repo.ctl(&["doctor"]).ok(), &["claude-code, in", "codex, in", "cursor, in"]);

    let before = world.at("home").contents(".claude");
    let again = finish(&mut setup(&repo, &["--json"]), b"").ok();
    assert_eq!(states(&again), ["claude-code unchanged", "codex unchanged", "cursor unchanged"]);
    assert!(world.at("home").contents(".claude") == before);
}

#[test]
fn without_a_terminal_it_installs_and_takes_no_input_for_consent() {
    let world = World::new();
    let repo = with_agents(&world);
    let said = finish(&mut setup(&repo, &[]), b"y\ny\ny\ny\n").ok();
    assert_has(&said, &["hookctl connect codex", "hookctl conversations import", "hookctl setup --yes"]);
    assert_eq!((world.status()["repos"][0]["hooks"].take(), conversations(&repo)), (json!(true), 0));
    assert!(!world.home.join(".claude.json").exists() && !world.home.join(".codex").exists());
}

#[test]
fn at_a_terminal_each_answer_counts() {
    let world = World::new();
    let repo = with_agents(&world);
    let mut keyboard = File::from(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
    grantpt(&keyboard).and_then(|()| unlockpt(&keyboard)).unwrap();
    let name = ptsname(&keyboard, Vec::new()).unwrap();
    let terminal = || File::options().read(true).write(true).open(name.to_str().unwrap()).unwrap();
    let mut command = setup(&repo, &["--json"]);
    let mut child = command.stdin(terminal()).stderr(terminal()).stdout(Stdio::piped()).spawn().unwrap();
    let mut screen = keyboard.try_clone().unwrap();
    std::thread::spawn(move || std::io::copy(&mut screen, &mut std::io::sink()));
    // Enter, something unclear and then no, yes, and the end of the input.
    keyboard.write_all(b"\nwhat?\nN\nyes\n\x04").unwrap();
    eventually("setup ends", || child.try_wait().unwrap().is_some());
    let report = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(states(&report), ["claude-code connected", "codex skipped", "cursor connected"]);
    assert_eq!((world.home.join(".codex").exists(), conversations(&repo)), (false, 0));
}

#[test]
fn broken_settings_stop_only_their_own_agent() {
    let world = World::new();
    let repo = with_agents(&world);
    repo.write(world.home.join(".claude.json"), "{\"mcpServers\": ");
    let done = finish(&mut setup(&repo, &["--yes", "--json"]), b"");
    assert_eq!(states(&done.stdout), ["claude-code failed", "codex connected", "cursor connected"]);
    assert_has(&done.refused(), &[".claude.json", "claude-code couldn't be connected"]);
    assert_eq!(conversations(&repo), 1);
}

#[test]
fn an_agent_that_names_other_programs_is_connected_again() {
    let world = World::new();
    let repo = with_agents(&world);
    finish(&mut setup(&repo, &["--yes"]), b"").ok();
    let file = world.home.join(".cursor/hooks.json");
    let current = fs::read_to_string(&file).unwrap();
    fs::write(&file, current.replace(HOOKCTL, "/old/hookctl")).unwrap();
    assert_eq!(states(&finish(&mut setup(&repo, &["--yes", "--json"]), b"").ok())[2], "cursor connected");
    assert_eq!(fs::read_to_string(&file).unwrap(), current);
}

#[test]
fn outside_a_repository_nothing_is_changed() {
    let world = World::new();
    with_agents(&world);
    assert_has(&finish(&mut setup(&world.at(""), &["--yes"]), b"").refused(), &["not inside a git work tree"]);
    assert!(!world.state.exists() && !world.home.join(".claude.json").exists());
}
