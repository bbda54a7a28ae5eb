//! The first answer after a change, and what it costs to work ahead of it.

use std::{cell::Cell, fs, os::unix::fs::PermissionsExt, thread, time::Duration};

use serde_json::json;

use crate::{
    fixture::{HOOKCTL, Mcp, Repo, World},
    generate,
    measure::{self, git, median, once, program, tool},
    scratch, table, vitals,
};

/// Less than any model takes to reply.
const PAUSE: Duration = Duration::from_millis(300);
const WIDE_FILES: usize = 50_000;
const BUILT_FILES: usize = 100_000;
const REPLAYED: usize = 200;

pub fn run(source: &str) {
    let world = World::new();
    let repo = scratch::clone(&world, source);
    scratch::settle(&repo);
    program(&repo, HOOKCTL, &["install"]);
    first_answers(&repo);
    wide_tree();
    table::start(
        "While a work tree that was just asked about changes",
        &["Work", "Takes", "The daemon's share of a core"],
    );
    build(&repo, "into an ignored folder", |n| format!("built/{}/{n}.o", n / 100));
    let folders = repo.git_lines(&["ls-tree", "-d", "--name-only", "HEAD"]);
    build(&repo, "among tracked ones", |n| format!("{}/{n}.o", folders[n % folders.len()]));
    rebase(&repo, "in the clone");
    rebase(&world.repo("small"), "in a repository of one file");
}

fn after(mcp: &mut Mcp, name: &str, baseline: f64, asked: &str, change: impl Fn()) {
    tool(mcp, asked, json!({}));
    for (when, pause) in [("at once", Duration::ZERO), ("after a pause", PAUSE)] {
        let ours = median(0..11, |_| {
            change();
            thread::sleep(pause);
            tool(mcp, asked, json!({}))
        });
        table::compare(&format!("{name}, {when}"), baseline, ours);
    }
}

fn counter() -> impl Fn() -> usize {
    let count = Cell::new(0);
    move || count.replace(count.get() + 1)
}

fn first_answers(repo: &Repo) {
    let (files, mcp, next) = (scratch::shuffled_files(repo), &mut repo.mcp(), counter());
    let baseline = |args: &[&str]| median(0..15, |_| git(repo, args));
    let append = |file: &str| {
        let mut text = fs::read(repo.path.join(file)).unwrap();
        text.extend(format!("edit {}\n", next()).bytes());
        repo.write(file, text);
    };
    table::start_comparison(&format!("The first answer at {:.12}", repo.head()));
    after(mcp, "Status, one file edited again", baseline(&["status", "-sb"]), "git_status", || append("README.md"));
    after(mcp, "Diff, the same", baseline(&["diff", "HEAD"]), "git_diff", || append("README.md"));
    after(mcp, "Status, another file each time", baseline(&["status", "-sb"]), "git_status", || append(&files[next()]));
    after(mcp, "Diff, the same", baseline(&["diff", "HEAD"]), "git_diff", || append(&files[next()]));
    after(mcp, "Log, after a commit", baseline(&["log", "-20"]), "git_log", || {
        repo.commit("Another", &[("unrelated.txt", &next().to_string())]);
    });
}

fn wide_tree() {
    let world = World::new();
    let (repo, next) = (world.init("wide"), counter());
    generate::wide_tree(&repo, WIDE_FILES);
    scratch::settle(&repo);
    let baseline = median(0..7, |_| git(&repo, &["status", "-sb"]));
    program(&repo, HOOKCTL, &["install"]);
    let mcp = &mut repo.mcp();
    table::start_comparison(&format!("Status of {WIDE_FILES} files"));
    after(mcp, "An edit", baseline, "git_status", || repo.write(generate::file(next()), "edited\n"));
    after(mcp, "A new file", baseline, "git_status", || repo.write(format!("d1/new{}.txt", next()), "new\n"));
    after(mcp, "A commit", baseline, "git_status", || {
        drop(repo.commit("More", &[("d2/more.txt", &next().to_string())]))
    });
}

/// Gives the time that `work` took, and the share of it that the daemon and its git processes used.
fn watched(repo: &Repo, work: impl FnOnce()) -> (f64, f64) {
    let mcp = &mut repo.mcp();
    ["git_status", "git_diff", "git_log"].iter().for_each(|name| _ = tool(mcp, name, json!({})));
    let pid = measure::daemon_pid(repo.world).unwrap();
    let before = vitals::processor_time(pid);
    let took = once(work);
    (took, 100.0 * (vitals::processor_time(pid) - before) / took)
}

fn build(repo: &Repo, place: &str, file: impl Fn(usize) -> String) {
    repo.write(".git/info/exclude", "*.o\nbuilt/\n");
    let (took, share) = watched(repo, || (0..BUILT_FILES).for_each(|n| repo.write(file(n), "object\n")));
    table::row(&format!("{BUILT_FILES} ignored files, {place}"), &[table::time(took), format!("{share:.1}%")]);
    repo.git(&["clean", "-qfdX"]);
}

fn rebase(repo: &Repo, place: &str) {
    for number in 0..REPLAYED {
        repo.write("replayed.txt", number.to_string());
        repo.git(&["add", "replayed.txt"]);
        repo.git(&["-c", "core.hooksPath=/dev/null", "commit", "-qm", "Replayed"]);
    }
    let replay = || _ = git(repo, &["rebase", "-q", "--force-rebase", &format!("HEAD~{REPLAYED}")]);
    let mut turns = Vec::new();
    for _ in 0..3 {
        program(repo, HOOKCTL, &["install"]);
        let (with_hooks, share) = watched(repo, replay);
        program(repo, HOOKCTL, &["uninstall"]);
        let (without, hook) = (once(replay), repo.path.join(".git/hooks/post-commit"));
        repo.write(&hook, "#!/bin/sh\n");
        fs::set_permissions(&hook, fs::Permissions::from_mode(0o755)).unwrap();
        turns.push([with_hooks, share, with_hooks / without, once(replay) / without]);
        fs::remove_file(hook).unwrap();
    }
    let [took, share, ratio, floor] = [0, 1, 2, 3].map(|figure| median(&turns, |turn| turn[figure]));
    let took = format!("{}, {ratio:.2} times as long as without hooks; an empty hook {floor:.2}", table::time(took));
    table::row(&format!("A rebase of {REPLAYED} commits {place}"), &[took, format!("{share:.1}%")]);
}
