//! What is set up outlasts the folder that an installer ran the programs from.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use crate::{
    fixture::{Done, Era, Mcp, Repo, World, eventually, finish, program},
    text::assert_has,
};

const NAMES: [&str; 3] = ["hookctl", "hookctld", "hookctl-mcp"];
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// With `cp`: a file that this process writes can't be run while another test's child still holds it open.
fn unpack(world: &World, folder: &str) -> PathBuf {
    let folder = world.home.join(folder);
    fs::create_dir_all(&folder).unwrap();
    finish(world.command("cp").args(NAMES.map(program)).arg(&folder), b"").ok();
    folder
}

fn script(world: &World, path: &Path, code: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let _ = fs::remove_file(path);
    finish(world.command("tee").arg(path), format!("#!/bin/sh\n{code}\n").as_bytes()).ok();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// Runs the `hookctl` in `folder`, with that folder first on `PATH`.
fn run(repo: &Repo, folder: &Path, args: &[&str]) -> Done {
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    finish(repo.command(folder.join("hookctl")).args(args).env("PATH", path), b"")
}

/// Gives the text of all that names a program.
fn set_up(repo: &Repo, folder: &Path) -> String {
    repo.commit("Begin", &[]);
    for args in [&["install"][..], &["connect", "claude-code"], &["connect", "opencode"]] {
        run(repo, folder, args).ok();
    }
    let units = ["systemd", "launchd"].map(|manager| run(repo, folder, &["service", "print", manager]).ok());
    let files = [".claude.json", ".claude/settings.json", ".config/opencode/plugins/hookctl.js"];
    let files = files.map(|name| fs::read_to_string(repo.world.home.join(name)).unwrap());
    let hook = [".git/hooks/post-commit", ".git/config"].map(|name| fs::read_to_string(repo.path.join(name)));
    repo.world.stop_daemon();
    units.concat() + &files.concat() + &hook.map(Result::unwrap_or_default).concat()
}

/// Gives the folder of the programs that the agent's settings name.
fn assert_works(repo: &Repo) -> PathBuf {
    let settings: Value = serde_json::from_slice(&fs::read(repo.world.home.join(".claude.json")).unwrap()).unwrap();
    let server = PathBuf::from(settings["mcpServers"]["hookctl"]["command"].as_str().unwrap());
    assert_has(&Mcp::connect(&mut repo.command(&server), Era::Handshake).call("git_log", json!({})), &["Begin"]);
    finish(repo.command("git").args(["commit", "--allow-empty", "-m", "Tune"]).env("GEMINI_CLI", "1"), b"").ok();
    eventually("the commit is credited", || repo.search(&["--agent", "gemini"]) == ["Tune"]);
    let folder = server.parent().unwrap();
    run(repo, folder, &["doctor"]).ok();
    folder.to_owned()
}

#[test]
fn a_cache_or_a_languages_version_may_be_deleted() {
    for folder in [".npm/_npx/01ab/node_modules/hookctl-linux-x64/bin", ".pyenv/versions/3.12.1/bin"] {
        let world = World::new();
        let (repo, folder) = (world.init("shop"), unpack(&world, folder));
        let written = set_up(&repo, &folder);
        assert!(!written.contains(folder.to_str().unwrap()), "{written}");
        fs::remove_dir_all(&folder).unwrap();
        assert_eq!(assert_works(&repo), world.state.join("bin"));
    }
}

#[test]
fn links_and_shims_follow_an_upgrade() {
    for (versions, front) in [("brew/Cellar/hookctl", "brew/bin"), ("asdf/installs/hookctl", "asdf/shims")] {
        let world = World::new();
        let (repo, front) = (world.init("shop"), world.home.join(front));
        let install = |version: &str| {
            let folder = unpack(&world, &format!("{versions}/{version}/bin"));
            let _ = fs::remove_dir_all(&front);
            fs::create_dir(&front).unwrap();
            for (target, name) in NAMES.map(|name| (folder.join(name), front.join(name))) {
                match front.ends_with("shims") {
                    true => script(&world, &name, &format!("exec '{}' \"$@\"", target.display())),
                    false => symlink(target, name).unwrap(),
                }
            }
            folder
        };
        let old = install("1.0");
        assert!(!set_up(&repo, &front).contains(old.to_str().unwrap()));
        install("2.0");
        fs::remove_dir_all(old).unwrap();
        assert_eq!(assert_works(&repo), front);
        assert!(!world.state.join("bin").exists());
    }
}

#[test]
fn a_server_outlives_the_cache_that_it_was_started_from() {
    let world = World::new();
    let (repo, cache) = (world.init("shop"), unpack(&world, ".cache/uv/archive-v0/x/bin"));
    set_up(&repo, &cache);
    let mcp = &mut Mcp::connect(&mut repo.command(cache.join("hookctl-mcp")), Era::Handshake);
    fs::remove_dir_all(&cache).unwrap();
    world.stop_daemon();
    assert_has(&mcp.call("git_log", json!({})), &["Begin"]);
}

#[test]
fn the_first_daemon_of_a_newer_version_renews_the_copy_and_doctor_finds_a_bad_one() {
    let world = World::new();
    let (repo, cache) = (world.init("shop"), unpack(&world, ".cache/uv/archive-v0/x/bin"));
    set_up(&repo, &cache);
    let copy = world.state.join("bin");
    let age = || script(&world, &copy.join("hookctl-mcp"), "echo hookctl-mcp 0.0.1");
    age();
    fs::write(copy.join("hookctl.version"), "0.0.1").unwrap();
    run(&repo, &cache, &["stats"]).ok();
    assert_has(&finish(world.command(copy.join("hookctl-mcp")).arg("--version"), b"").ok(), &[VERSION]);

    age();
    let doctor = repo.ctl(&["doctor"]);
    assert_eq!(doctor.code, Some(1));
    assert_has(&doctor.stdout, &["bin/hookctl-mcp says", "`hookctl setup`"]);
    repo.ctl(&["setup"]).ok();
    repo.ctl(&["doctor"]).ok();
}

#[test]
fn setup_tells_of_an_older_hookctl_on_path() {
    let world = World::new();
    let (repo, cache) = (world.repo("shop"), unpack(&world, ".cache/uv/archive-v0/x/bin"));
    let older = world.home.join(".cargo/bin");
    script(&world, &older.join("hookctl"), "echo hookctl 0.1.0");
    let path = format!("{}:{}:{}", cache.display(), older.display(), std::env::var("PATH").unwrap());
    let said = finish(repo.command(cache.join("hookctl")).arg("setup").env("PATH", path), b"").ok();
    assert_has(&said, &[".cargo/bin/hookctl, is still 0.1.0", ".hookctl/bin before it"]);
}

#[test]
fn looking_and_leaving_copy_nothing_and_doctor_names_a_path_that_will_go() {
    let world = World::new();
    let (repo, cache) = (world.repo("shop"), unpack(&world, ".cache/pipx/01ab/bin"));
    let settings = json!({"mcpServers": {"hookctl": {"command": cache.join("hookctl-mcp")}}});
    repo.write(world.home.join(".cursor/mcp.json"), settings.to_string());
    assert_has(&run(&repo, &cache, &["doctor"]).ok(), &["a cleared cache may remove", "`hookctl connect cursor`"]);
    for args in [&["status"][..], &["disconnect", "cursor"], &["service", "uninstall"], &["uninstall"]] {
        run(&repo, &cache, args).ok();
    }
    assert!(!world.state.join("bin").exists());
}
