//! Git answers on bad input and in unusual repositories.

use std::{fs, os::unix::fs::symlink};

use serde_json::json;

use crate::{
    fixture::{
        World,
        answers::{git_blame, git_log, git_status, our_blame, our_log, our_status, short},
        finish,
    },
    text::{assert_has, assert_lacks, source},
};

#[test]
fn a_bad_value_is_refused_by_name() {
    let world = World::new();
    let mcp = &mut world.repo("shop").mcp();
    for (tool, arguments, named) in [
        ("git_log", json!({"ref": "mian"}), "mian"),
        ("git_log", json!({"ref": "main..nowhere"}), "nowhere"),
        ("git_log", json!({"since": "the other day"}), "the other day"),
        ("git_log", json!({"until": "2026-13-45"}), "2026-13-45"),
        ("git_log", json!({"path": "../home"}), "../home"),
        ("git_log", json!({"start": 1, "end": 2}), "path"),
        ("git_diff", json!({"target": "--stat"}), "--stat"),
        ("git_diff_refs", json!({"base": "main", "head": "HEAD~9"}), "HEAD~9"),
        ("git_show", json!({"ref": "HEAD:absent.txt"}), "absent.txt"),
        ("git_blame", json!({"file": "absent.txt"}), "absent.txt"),
        ("git_blame", json!({"file": "README.md", "start": 70}), "70"),
        ("git_status", json!({"page": 8}), "8"),
    ] {
        assert_has(&mcp.refused(tool, arguments), &[named]);
    }
}

#[test]
fn dates_and_ranges_select_what_git_selects() {
    let world = World::new();
    let repo = world.init("shop");
    for month in 1..=6 {
        let date = format!("2020-0{month}-15T12:00:00Z");
        let mut commit = repo.command("git");
        commit.args(["commit", "--allow-empty", "-m", &format!("Month {month} (a.b)")]);
        finish(commit.env("GIT_AUTHOR_DATE", &date).env("GIT_COMMITTER_DATE", &date), b"").ok();
    }
    repo.git(&["tag", "-a", "-m", "Release", "v1", "HEAD~3"]);
    repo.install();
    let (mcp, all) = (&mut repo.mcp(), git_log(&repo, &[]));
    assert_eq!(our_log(mcp, json!({"since": "2020-03-01", "until": "2020-05-15T13:00:00+02:00"})), all[2..4]);
    assert_eq!(our_log(mcp, json!({"ref": "v1..main"})), all[..3]);
    assert_eq!(our_log(mcp, json!({"ref": "v1", "author": "ADA t"})), all[3..]);
    assert_eq!(our_log(mcp, json!({"grep": "6 (A.B"})), all[..1]);
    for nothing in [json!({"since": "2 weeks ago"}), json!({"since": "30d"}), json!({"grep": "Month ."})] {
        assert_eq!(our_log(mcp, nothing), [""; 0]);
    }
}

#[test]
fn one_huge_line_is_paged_without_losing_a_character() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.commit("Add", &[("wide.txt", &"界🦀x".repeat(12_000))]);
    let mcp = &mut repo.mcp();
    for (tool, arguments) in [
        ("git_show", json!({"ref": "HEAD:wide.txt"})),
        ("git_diff", json!({"target": "HEAD~"})),
        ("git_blame", json!({"file": "wide.txt"})),
    ] {
        let whole = mcp.pages(tool, arguments).concat();
        assert_eq!(['界', '🦀', '\u{fffd}'].map(|c| whole.matches(c).count()), [12_000, 12_000, 0], "{tool}");
    }
}

#[test]
fn odd_names_are_taken_literally() {
    let world = World::new();
    let repo = world.repo("shop");
    let names =
        ["--all", "*.rs", "a.rs", "[a].rs", ":(top)x", "two words", "tab\there", "new\nline", "q\"uote", "żółć"];
    let commits = names.map(|name| repo.commit("Add", &[(name, &format!("{name:?}\n"))]));
    let mcp = &mut repo.mcp();
    for (name, commit) in names.iter().zip(&commits) {
        assert_eq!(our_log(mcp, json!({"path": name})), [short(commit)], "{name}");
        assert_eq!(our_blame(mcp, name), [short(commit)], "{name}");
        repo.write(name, "edited\n");
        assert_eq!(our_status(mcp), git_status(&repo), "{name}");
        assert_eq!(mcp.call("git_diff", json!({"path": name})).matches("+edited").count(), 1, "{name}");
    }
}

/// macOS refuses such names.
#[cfg(target_os = "linux")]
#[test]
fn names_and_content_that_are_not_utf8_are_shown() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

    let world = World::new();
    let repo = world.repo("shop");
    let name = OsStr::from_bytes(b"caf\xe9.txt");
    repo.write(name, b"cr\xe8me\n");
    let head = repo.commit("Latin-1", &[]);
    let mcp = &mut repo.mcp();
    assert_eq!(our_log(mcp, json!({}))[0], short(&head));
    assert_eq!(our_status(mcp).len(), 1);
    repo.write(name, b"br\xfbl\xe9e\n");
    assert_has(&our_status(mcp)[1], &[" M ", "caf"]);
    assert_has(&mcp.call("git_diff", json!({})), &["\n-cr", "\n+br"]);
}

#[test]
fn a_persons_git_settings_change_no_answer() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.commit("Add", &[("src/a.rs", &source("a", 30))]);
    repo.write("src/a.rs", source("a", 30).replace("a_15", "b_15"));
    let ask = || {
        world.stop_daemon();
        let mut mcp = repo.mcp();
        [
            ("git_status", json!({})),
            ("git_log", json!({"contains": "a_15"})),
            ("git_diff", json!({})),
            ("git_show", json!({"ref": "HEAD"})),
            ("git_branch", json!({})),
            ("git_blame", json!({"file": "src/a.rs", "end": 5})),
        ]
        .map(|(tool, arguments)| mcp.call(tool, arguments))
    };
    let before = ask();
    for setting in [
        "color.ui=always",
        "core.pager=false",
        "diff.noprefix=true",
        "diff.context=9",
        "diff.external=false",
        "log.date=relative",
        "log.showSignature=true",
        "format.pretty=oneline",
        "blame.showEmail=true",
        "i18n.logOutputEncoding=UTF-16",
        "column.ui=always",
    ] {
        let (key, value) = setting.split_once('=').unwrap();
        repo.git(&["config", "--global", key, value]);
    }
    assert_eq!(ask(), before);
}

#[test]
fn answering_writes_nothing_and_runs_no_program_of_the_repository() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.commit("Add", &[(".gitattributes", "*.txt filter=mark diff=mark\n"), ("a.txt", "one\n")]);
    let trap = format!("touch {}; cat", world.path("ran"));
    for key in ["filter.mark.clean", "diff.mark.textconv", "diff.mark.command", "core.fsmonitor"] {
        repo.git(&["config", key, &trap]);
    }
    repo.write("a.txt", "two\n");
    repo.write("README.md", "# Read me\n");
    let (before, mcp) = (repo.contents(""), &mut repo.mcp());
    assert_has(&mcp.call("git_diff", json!({})), &["+two", "filter"]);
    mcp.call("git_blame", json!({"file": "a.txt"}));
    mcp.call("recall_context", json!({}));
    mcp.call("locate", json!({"task": "two"}));
    repo.ctl(&["capture", "git-diff"]).ok();
    repo.ctl(&["run", "--", "true"]).ok();
    assert!(!world.root.join("ran").exists());
    assert!(repo.contents("") == before, "the repository was written to");
}

#[test]
fn a_link_never_shows_a_file_outside() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.write("../outside/key.txt", "not for agents\n");
    symlink("../outside", repo.path.join("folder")).unwrap();
    symlink("../outside/key.txt", repo.path.join("file")).unwrap();
    let mcp = &mut repo.mcp();
    for path in ["file", "folder/key.txt", "."] {
        for (tool, arguments) in [("git_diff", json!({"path": path})), ("git_blame", json!({"file": path}))] {
            let (Ok(text) | Err(text)) = mcp.attempt(tool, &arguments);
            assert_lacks(&text, &["not for agents"]);
        }
    }
}

#[test]
fn status_names_the_operation_in_progress() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.git(&["switch", "-qc", "side"]);
    repo.commit("Theirs", &[("README.md", "theirs\n")]);
    repo.git(&["switch", "-q", "main"]);
    repo.commit("Ours", &[("README.md", "ours\n")]);
    let mcp = &mut repo.mcp();
    for operation in ["merge", "rebase", "cherry-pick"] {
        assert_eq!(repo.try_git(&[operation, "side"]).code, Some(1));
        assert_eq!(our_status(mcp), git_status(&repo));
        assert_has(&mcp.call("git_status", json!({})).to_lowercase(), &[operation]);
        assert_has(&mcp.call("git_diff", json!({})), &["+<<<<<<<"]);
        repo.git(&[operation, "--abort"]);
        assert_lacks(&mcp.call("git_status", json!({})).to_lowercase(), &[operation]);
    }
    repo.git(&["bisect", "start"]);
    assert_has(&mcp.call("git_status", json!({})).to_lowercase(), &["bisect"]);
}

#[test]
fn lock_files_and_binaries_are_listed_but_left_out_until_named() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.commit("Update", &[("Cargo.lock", "pinned\n"), ("logo.png", "\0\x01"), ("main.rs", "code\n")]);
    let mcp = &mut repo.mcp();
    let patch = mcp.call("git_show", json!({"ref": "HEAD"}));
    assert_has(&patch, &["Cargo.lock", "logo.png", "+code"]);
    assert_lacks(&patch, &["+pinned"]);
    assert_has(&mcp.call("git_show", json!({"ref": "HEAD", "path": "Cargo.lock"})), &["+pinned"]);
}

#[test]
fn blame_looks_through_ignored_commits_only_while_they_are_listed() {
    let world = World::new();
    let repo = world.repo("shop");
    let written = repo.commit("Write", &[("a.rs", &source("a", 3))]);
    let styled = repo.commit("Restyle", &[("a.rs", &source("a", 3).replace('"', "'"))]);
    let mcp = &mut repo.mcp();
    let windows = format!("\u{feff}{styled}\r\n");
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in [format!("# Style\n{styled}\n").into_bytes(), windows.into_bytes(), utf16] {
        repo.write(".git-blame-ignore-revs", content);
        assert_eq!(our_blame(mcp, "a.rs"), vec![short(&written); 3]);
    }
    fs::remove_file(repo.path.join(".git-blame-ignore-revs")).unwrap();
    assert_eq!(our_blame(mcp, "a.rs"), git_blame(&repo, "a.rs"));
}

#[test]
fn lines_are_blamed_where_the_whole_file_would_take_too_long() {
    let world = World::new();
    let repo = world.repo("shop");
    let written = repo.commit("Write", &[("a.txt", "one\ntwo\nthree\n")]);
    let edited = repo.commit("Edit", &[("a.txt", "one\ntwo\n3\n")]);
    let script = format!(
        "#!/bin/sh\ncase \"$*\" in *\" -L\"*|*\" ^\"*) ;; *\" blame \"*) echo >> '{}'; exec sleep 600;; esac\n\
         PATH=${{PATH#*:}} exec git \"$@\"\n",
        world.path("attempts")
    );
    world.at("slow").write("git", script);
    let setup = format!("chmod +x '{0}/git' && export PATH='{0}':\"$PATH\"", world.path("slow"));
    let mut daemon = world.start_daemon_after(&["sh"], &setup);

    let mcp = &mut repo.mcp();
    let mut blamed = |start: u32, end: u32| {
        let text = mcp.call("git_blame", json!({"file": "a.txt", "start": start, "end": end}));
        text.lines().map(|line| if line.contains('|') { short(line) } else { line.to_owned() }).collect::<Vec<_>>()
    };
    assert_eq!(blamed(2, 9), [&short(&written), "2: two", &short(&edited), "3: 3"]);
    repo.write("a.txt", "1\ntwo\n3\n");
    assert_eq!(blamed(1, 2), ["0000000", "1: 1", &short(&written), "2: two"]);
    assert_eq!(fs::read_to_string(world.path("attempts")).unwrap().lines().count(), 1);
    world.stop_daemon();
    daemon.wait().unwrap();
}

#[test]
fn blame_shows_the_lines_that_a_filter_or_an_encoding_gives_git() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.git(&["config", "--global", "filter.strip.clean", "grep -v OUTPUT"]);
    repo.write(".gitattributes", "*.nb filter=strip\n*.rc working-tree-encoding=UTF-16\n");
    repo.write("a.rc", "\u{feff}wide\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    repo.write("a.bin", "a\n\0\n");
    let first = repo.commit("First", &[("a.nb", "one\nOUTPUT\nOUTPUT\ntwo\n")]);
    let second = repo.commit("Second", &[("a.nb", "one\nOUTPUT\nOUTPUT\ntwo\nthree\n")]);
    let mcp = &mut repo.mcp();
    assert_eq!(our_blame(mcp, "a.nb"), [short(&first), short(&first), short(&second)]);
    assert_has(&mcp.call("git_blame", json!({"file": "a.nb"})), &["1: one\n2: two\n", "3: three"]);
    assert_has(&mcp.call("git_blame", json!({"file": "a.rc"})), &["1: wide"]);
    assert_has(&mcp.refused("git_blame", json!({"file": "a.bin"})), &["binary"]);
}

#[test]
fn contains_narrows_a_log_of_lines() {
    let world = World::new();
    let repo = world.repo("shop");
    let added = repo.commit("Add", &[("a.txt", "needle\nb\n")]);
    repo.commit("Edit", &[("a.txt", "needle\nc\n")]);
    let found = our_log(&mut repo.mcp(), json!({"path": "a.txt", "start": 1, "end": 2, "contains": "needle"}));
    assert_eq!(found, [&added[..7]]);
}

#[test]
fn a_broken_ref_hides_no_other() {
    let world = World::new();
    let repo = world.repo("shop");
    repo.write(".git/refs/heads/broken", "1".repeat(40) + "\n");
    let mcp = &mut repo.mcp();
    assert_has(&mcp.call("git_log", json!({})), &["Begin shop"]);
    assert_has(&mcp.call("git_branch", json!({})), &["main"]);
}
