//! The first answer after a change: what is worked out without git must be what git says.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
};

use serde_json::json;

use crate::{
    fixture::{
        Mcp, Repo, World,
        answers::{assert_agrees_with_git, git_status, our_log, our_status},
        eventually,
    },
    text::{assert_has, source},
};

/// Each change is followed at once by a comparison, the `index` lines of the patch included.
fn agrees_after_each(repo: &Repo, changes: &[&dyn Fn()]) {
    let mcp = &mut repo.mcp();
    our_status(mcp);
    for (number, change) in changes.iter().enumerate() {
        change();
        assert_agrees_with_git(repo, mcp, None, &format!("change {number}"));
        let (ours, gits) = (mcp.call("git_diff", json!({})), repo.git_lines(&["diff", "HEAD"]));
        assert!(gits.iter().all(|line| ours.contains(line)), "change {number}:\n{ours}\n{gits:#?}");
    }
}

#[test]
fn saved_files_with_and_without_attributes() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.git(&["config", "--global", "filter.upper.clean", "tr a-z A-Z"]);
    let long = format!("fn {} b() {{\n{}}}\n", "a".repeat(76), source(" line", 9).replace("let", " let"));
    let python = "class Cart:\n    def total(self):\n".to_owned() + &"        step()\n".repeat(9);
    let attributes = "*.up filter=upper\n*.id ident\n*.txt text\n*.py diff=python\n";
    let files =
        [("a.up", "ABC\n"), ("a.id", "$Id$\n"), ("a.txt", "a\nb\n"), ("a.py", &python), (".gitattributes", attributes)];
    repo.commit("Add", &files);
    repo.commit("Add", &[("src/long.rs", &long), ("src/a b.rs", "a\n"), ("skipped", "a\n"), ("assumed", "a\n")]);
    repo.git(&["update-index", "--skip-worktree", "skipped"]);
    repo.git(&["update-index", "--assume-unchanged", "assumed"]);
    agrees_after_each(
        &repo,
        &[
            &|| repo.write("a.up", "abc\n"),
            &|| repo.write("a.up", "abd\n"),
            &|| repo.write("a.id", "$Id: 1 $\n"),
            &|| repo.write("a.txt", "a\r\nb\r\nc\r\n"),
            &|| repo.write("a.py", python.clone() + "        last()\n"),
            &|| repo.write("src/long.rs", long.replace("_8 ", "_eight ")),
            &|| repo.write("src/long.rs", long.trim_end()),
            &|| repo.write("src/long.rs", ""),
            &|| repo.write("src/long.rs", &long),
            &|| repo.write("src/a b.rs", "b\n"),
            &|| ["skipped", "assumed"].iter().for_each(|name| repo.write(name, "edited\n")),
            &|| repo.write("README.md", "# Edited\n"),
            &|| fs::set_permissions(repo.path.join("README.md"), fs::Permissions::from_mode(0o755)).unwrap(),
            &|| drop(repo.git(&["add", "README.md"])),
            &|| repo.write("README.md", "# Read me\n"),
            &|| repo.write(".git/info/attributes", "README.md filter=upper\n"),
            &|| repo.write("README.md", "# lower\n"),
            &|| fs::remove_file(repo.path.join("src/long.rs")).unwrap(),
            &|| symlink("a b.rs", repo.path.join("src/long.rs")).unwrap(),
        ],
    );
}

#[test]
fn files_that_come_and_go() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.commit("Add", &[("src/a.rs", "a\n"), ("gone.rs", "a\n"), (".gitignore", "*.o\n!keep.o\n")]);
    repo.git(&["rm", "-q", "gone.rs"]);
    fs::create_dir_all(repo.path.join("src/empty/inner")).unwrap();
    world.init("shop/nested");
    let remove = |name: &str| fs::remove_file(repo.path.join(name)).unwrap();
    let mcp = &mut repo.mcp();
    let changes: [&dyn Fn(); _] = [
        &|| (),
        &|| {
            ["src/new.rs", "src/b.o", "src/keep.o", ":odd.o", ":(top)odd", "gone.rs"]
                .iter()
                .for_each(|it| repo.write(it, "x\n"))
        },
        &|| repo.write("src/empty/inner/c.o", "x\n"),
        &|| repo.write("src/empty/inner/c.rs", "x\n"),
        &|| repo.write("src/empty/d.rs", "x\n"),
        &|| remove("src/empty/d.rs"),
        &|| remove("src/empty/inner/c.rs"),
        &|| ["src/new.rs", "src/b.o"].into_iter().for_each(remove),
        &|| repo.write("nested/inside.rs", "x\n"),
        &|| drop(repo.git(&["config", "status.showUntrackedFiles", "all"])),
        &|| repo.write("src/empty/inner/c.rs", "x\n"),
        &|| remove("src/empty/inner/c.rs"),
    ];
    for (number, change) in changes.iter().enumerate() {
        change();
        assert_eq!(our_status(mcp), git_status(&repo), "change {number}");
    }
}

#[test]
fn files_whose_place_in_the_index_is_not_plain() {
    let world = World::new();
    let repo = world.repo("shop");
    let paged = "int main()\x0c\n".to_owned() + &" step();\n".repeat(9);
    repo.commit("Add", &[("assumed", "a\n"), ("mode", "a\n"), ("paged.c", &paged), ("f", "a\n"), ("far/y", "a\n")]);
    let (git, remove) = (|args: &[&str]| drop(repo.git(args)), |name| fs::remove_file(repo.path.join(name)).unwrap());
    agrees_after_each(
        &repo,
        &[
            &|| repo.write("paged.c", paged.clone() + " last();\n"),
            &|| repo.write("assumed", "staged\n"),
            &|| git(&["add", "assumed"]),
            &|| git(&["update-index", "--assume-unchanged", "assumed"]),
            &|| repo.write("assumed", "hidden\n"),
            &|| git(&["config", "core.fileMode", "off"]),
            &|| git(&["update-index", "--chmod=+x", "mode"]),
            &|| repo.write("mode", "b\n"),
            &|| repo.write("intended", "a\n"),
            &|| git(&["add", "-N", "intended"]),
            &|| remove("intended"),
            &|| repo.write("intended", "b\n"),
            &|| git(&["add", "intended"]),
            &|| git(&["sparse-checkout", "set", "near"]),
            &|| repo.write("far/y", "b\n"),
            &|| remove("far/y"),
        ],
    );
    let mcp = &mut repo.mcp();
    remove("f");
    fs::create_dir(repo.path.join("f")).unwrap();
    our_status(mcp);
    repo.write("f/inside", "a\n");
    assert_eq!(our_status(mcp), git_status(&repo));
    assert_has(&mcp.call("git_diff", json!({})), &["? f/inside +1"]);
}

#[test]
fn a_log_ends_where_a_shallow_fetch_cut_it() {
    let world = World::new();
    let upstream = world.repo("upstream");
    world.at("").git(&["clone", "-q", &format!("file://{}", upstream.path.display()), "shop"]);
    let repo = world.at("shop");
    repo.install();
    let (mcp, tip) = (&mut repo.mcp(), upstream.commit("Later", &[("a.txt", "a\n")]));
    repo.git(&["fetch", "-q", "--depth=1"]);
    our_log(mcp, json!({}));
    assert_eq!(our_log(mcp, json!({"ref": "origin/main"})), [&tip[..7]]);
}

#[test]
fn a_request_does_not_wait_for_work_that_is_outdated() {
    let world = World::new();
    let (repo, started) = (world.repo("shop"), world.root.join("started"));
    repo.commit("Add", &[("large.bin", "a\n")]);
    repo.write(".git/info/attributes", "large.bin filter=slow\n");
    let filter = format!("read line; test $line != b || {{ touch {}; sleep 600; }}; echo $line", started.display());
    repo.git(&["config", "--global", "filter.slow.clean", &filter]);
    let mcp = &mut repo.mcp();
    our_status(mcp);
    if is_watching(&world) {
        repo.write("large.bin", "b\n");
        eventually("the filter is at work", || started.exists());
    }
    fs::remove_file(repo.path.join("large.bin")).unwrap();
    assert_eq!(our_status(mcp), ["## main", " D large.bin"]);
}

#[test]
fn the_log_of_commits_made_a_moment_ago() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.commit("Map", &[(".mailmap", "Mapped Name <ada@example.com>\nOther Name <new@example.com>\n")]);
    let mcp = &mut repo.mcp();
    let changes: [&[&str]; _] = [
        &["commit", "--allow-empty", "-m", "Plain", "--date", "2020-01-01T23:30:00-0800"],
        &["branch", "aside"],
        &["commit", "--allow-empty", "-m", "Folded\nsubject"],
        &["commit", "--allow-empty", "-m", "By another", "--author", "New <new@example.com>"],
        &["symbolic-ref", "refs/heads/alias", "refs/heads/main"],
        &["commit", "--allow-empty", "--amend", "-m", "Amended"],
        &["symbolic-ref", "--delete", "refs/heads/alias"],
        &["reset", "--soft", "aside"],
        &["commit", "--allow-empty", "-m", "Again"],
    ];
    for change in changes {
        mcp.call("git_log", json!({}));
        repo.git(change);
        let ours = mcp.call("git_log", json!({}));
        let gits = repo.git_lines(&["log", "--abbrev=10", "--format=%h|%aN|%as|%s|%D"]);
        assert_eq!(ours.lines().count(), gits.len());
        for (ours, gits) in ours.lines().zip(&gits) {
            let (line, names) = gits.rsplit_once('|').unwrap();
            let rest = ours.strip_prefix(line).unwrap_or_else(|| panic!("{ours} is not {gits}"));
            let sorted = |names: &str| std::collections::BTreeSet::from_iter(names.split(", ").map(str::to_owned));
            assert_eq!(sorted(rest.trim_matches([' ', '[', ']'])), sorted(names), "{change:?}");
        }
    }
}

/// Has the daemon's git write each of its command lines to a file, and gives a way to take what is there.
fn record_git(world: &World) -> impl Fn() -> String {
    let (bin, log) = (world.at("bin"), world.root.join("git.log"));
    bin.write(
        "git",
        format!("#!/bin/sh\nPATH=${{PATH#*:}} git \"$@\"\nstatus=$?\necho \"$@\" >>{}\nexit $status\n", log.display()),
    );
    fs::set_permissions(bin.path.join("git"), fs::Permissions::from_mode(0o755)).unwrap();
    let mut daemon = world.start_daemon_after(&["sh"], &format!("PATH={}:$PATH", bin.path.display()));
    std::thread::spawn(move || daemon.wait());
    move || fs::read_to_string(&log).unwrap_or_default()
}

fn is_watching(world: &World) -> bool {
    world.status()["repos"][0]["watcher"] == "watching"
}

#[test]
fn work_is_done_ahead_only_where_someone_has_asked() {
    let world = World::new();
    let (asked, unasked) = (world.repo("asked"), world.repo("unasked"));
    let recorded = record_git(&world);
    let statuses = |name: &str| {
        recorded().lines().filter(|it| it.contains(&format!("/{name} ")) && it.contains(" status ")).count()
    };
    let mcp: &mut Mcp = &mut asked.mcp();
    our_status(mcp);
    if !is_watching(&world) {
        return assert_eq!(our_status(mcp), git_status(&asked));
    }
    let before = statuses("asked");
    asked.write("README.md", "edited\n");
    assert_eq!((our_status(mcp), statuses("asked")), (git_status(&asked), before), "an edit takes no git");

    [&unasked, &asked].iter().for_each(|repo| drop(repo.commit("Work", &[("a.txt", "a\n")])));
    eventually("the status is read unasked", || statuses("asked") > before);
    assert_eq!((our_status(mcp), statuses("unasked")), (git_status(&asked), 0));
}

#[test]
fn a_rebase_starts_hookctl_once_and_a_commit_made_in_it_is_still_heard() {
    let world = World::new();
    let repo = world.repo("shop");
    (0..3).for_each(|number| drop(repo.commit("Step", &[("a.txt", &number.to_string())])));
    repo.ctl(&["install"]).ok();
    let (program, calls) = (world.root.join("program"), world.root.join("calls"));
    fs::write(&program, format!("#!/bin/sh\necho \"$2\" >>{}\n", calls.display())).unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    // The hooks are in files, or with a newer git in the config.
    for (file, text) in
        repo.contents(".git").into_iter().filter(|(file, _)| !file.starts_with(repo.path.join(".git/objects")))
    {
        if let Some(text) = String::from_utf8(text).ok().filter(|text| text.contains("hookctl_program=")) {
            fs::write(file, text.replace(crate::fixture::HOOKCTL, program.to_str().unwrap())).unwrap();
        }
    }
    repo.git(&[
        "rebase",
        "-q",
        "--force-rebase",
        "--exec",
        "test $(cat a.txt) != 1 || git commit -q --allow-empty -m Mine",
        "HEAD~3",
    ]);
    let heard = || fs::read_to_string(&calls).unwrap_or_default();
    eventually("the hooks have run", || heard().contains("post-rewrite") && heard().contains("post-commit"));
    assert_eq!(heard().lines().count(), 2);
}
