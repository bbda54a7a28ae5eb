mod support;

use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
};

use hookctl_setup::hooks::{self, Report, State};
use support::*;

/// Writes one line a call, in one piece: arguments, `HOOKCTL_HOME`, input.
const RECORDER: &str = "#!/bin/sh\nline=\"$*|$HOOKCTL_HOME|$(cat)\"\necho \"$line\" >>\"$HOME/heard\"\necho noise\n";

struct Repo {
    home: PathBuf,
    root: PathBuf,
    bin: PathBuf,
}

/// The version that git claims decides between hook files and config hooks, whichever git is installed.
fn with_git(version: &str, test: impl FnOnce(&Repo)) {
    in_scratch_home(|home| {
        let real = run(Command::new("sh").args(["-c", "command -v git"]));
        let claim = format!("case \"$*\" in *\\ version) echo git version {version}; exit ;; esac");
        write_program(&home.join("bin/git"), &format!("#!/bin/sh\n{claim}\nexec '{}' \"$@\"\n", real.trim()));
        let repo = Repo { home: home.into(), root: home.join("My Repo's 项目"), bin: home.join(AWKWARD) };
        write_program(&repo.bin.join("hookctl"), RECORDER);
        fs::create_dir(&repo.root).unwrap();
        repo.git(&["init", "-q"]);
        repo.commit();
        test(&repo);
    });
}

fn with_repo(test: impl FnOnce(&Repo)) {
    with_git("2.47.0", test);
}

impl Repo {
    fn git(&self, args: &[&str]) -> String {
        run(Command::new("git").current_dir(&self.root).args(args))
    }

    fn commit(&self) -> String {
        self.git(&["commit", "-q", "--allow-empty", "-m", "Work"])
    }

    /// Returns what git gives post-rewrite as input.
    fn amend(&self) -> String {
        let old = self.git(&["rev-parse", "HEAD"]);
        assert_eq!(self.git(&["commit", "-q", "--allow-empty", "--amend", "-m", "Reworded"]), "");
        format!("{} {}", old.trim(), self.git(&["rev-parse", "HEAD"]))
    }

    fn hook(&self, name: &str) -> PathBuf {
        self.root.join(".git/hooks").join(name)
    }

    fn install(&self) -> Report {
        hooks::install(&self.root, &programs_in(&self.bin), &templates(), None).unwrap()
    }

    fn inspect(&self) -> Report {
        hooks::inspect(&self.root).unwrap()
    }

    fn hears(&self, call: &str) {
        eventually(call, || read(&self.home.join("heard")).contains(&format!("git-hook {call}")));
    }

    /// Installs twice, runs the test, and checks that uninstalling leaves no trace.
    fn round_trip(&self, test: impl FnOnce()) {
        let state = || {
            let mut all = snapshot(&self.root);
            let git = self.root.join(".git");
            let is_ours = |path: &Path| path.to_str().unwrap().contains("hook") || path.ends_with("config");
            all.retain(|path, _| path.strip_prefix(&git).ok().is_none_or(is_ours));
            all
        };
        let before = state();
        assert_eq!(self.install().state, State::Installed);
        let once = state();
        self.install();
        assert_eq!(state(), once);
        test();
        assert_eq!(hooks::uninstall(&self.root).unwrap().state, State::Missing);
        assert_eq!(state(), before);
    }
}

#[test]
fn commits_merges_and_rewrites_are_heard_in_silence() {
    with_repo(|repo| {
        repo.round_trip(|| {
            repo.git(&["checkout", "-q", "-b", "side"]);
            assert_eq!(repo.commit(), "");
            repo.hears("post-commit||\n");
            repo.hears(&format!("post-rewrite amend||{}", repo.amend()));
            repo.git(&["checkout", "-q", "-"]);
            repo.git(&["merge", "-q", "side"]);
            repo.hears("post-merge 0||\n");
        });
    });
}

#[test]
fn a_missing_hooks_folder_comes_and_goes() {
    with_repo(|repo| {
        fs::remove_dir_all(repo.hook("")).unwrap();
        repo.round_trip(|| assert!(repo.hook("post-commit").exists()));
    });
}

#[test]
fn the_state_folder_is_a_default() {
    with_repo(|repo| {
        hooks::install(&repo.root, &programs_in(&repo.bin), &templates(), Some(&repo.bin)).unwrap();
        repo.commit();
        repo.hears(&format!("post-commit|{}|", repo.bin.display()));
        run(Command::new(repo.hook("post-commit")).env("HOOKCTL_HOME", "/other"));
        repo.hears("post-commit|/other|");
    });
}

#[test]
fn a_stuck_program_holds_up_neither_the_hook_nor_its_pipes() {
    with_repo(|repo| {
        let gate = repo.home.join("gate");
        run(Command::new("mkfifo").arg(&gate));
        write_program(&repo.bin.join("hookctl"), "#!/bin/sh\ncat \"$HOME/gate\"\n");
        write_program(&repo.hook("post-rewrite"), "#!/bin/sh\nwait\n");
        repo.install();
        let call = "seq 100000 | \"$0\" rebase 3>&1";
        assert_eq!(run(Command::new("sh").args(["-c", call]).arg(repo.hook("post-rewrite"))), "");
        fs::write(gate, "").unwrap();
    });
}

#[test]
fn a_deleted_program_is_silent_noticed_and_repaired() {
    with_repo(|repo| {
        repo.install();
        fs::rename(&repo.bin, repo.home.join("new")).unwrap();
        repo.amend();
        assert!(repo.inspect().reason.unwrap().contains("is gone"));
        let report = hooks::install(&repo.root, &programs_in(&repo.home.join("new")), &templates(), None).unwrap();
        assert_eq!(report.state, State::Installed);
        repo.commit();
        repo.hears("post-commit");
    });
}

#[test]
fn earlier_hooks_keep_their_name_neighbours_arguments_input_and_status() {
    let shell = "#!/bin/sh -eu\nd=$(dirname \"$0\")\n\
                 { basename \"$0\"; cat \"$d/data\"; echo \"$1\"; cat; } >\"$d/../ran\"\n[ \"$1\" = amend ] || exit 7";
    let perl = "#!/usr/bin/env perl\nuse File::Basename; $d = dirname $0; open D, \"$d/data\"; open R, \">$d/../ran\";\n\
                print R basename($0), \"\\n\", <D>, \"$ARGV[0]\\n\", <STDIN>; exit($ARGV[0] eq 'amend' ? 0 : 7);\n";
    with_repo(|repo| {
        let hook = repo.hook("post-rewrite");
        write(&repo.hook("data"), "neighbour\n");
        let bash = &*shell.replace("/bin/sh -eu", "/usr/bin/env bash");
        for (script, is_link) in [(shell, false), (bash, false), (perl, false), (shell, true)] {
            if is_link {
                write_program(&repo.root.join("dispatch"), script);
                symlink("../../dispatch", &hook).unwrap();
            } else {
                write_program(&hook, script);
                set_mode(&hook, 0o710);
            }
            repo.round_trip(|| {
                let input = repo.amend();
                assert_eq!(read(&repo.root.join(".git/ran")), format!("post-rewrite\nneighbour\namend\n{input}"));
                repo.hears(&format!("post-rewrite amend||{input}"));
                assert_eq!(Command::new(&hook).arg("rebase").output().unwrap().status.code(), Some(7));
            });
            fs::remove_file(&hook).unwrap();
            repo.commit();
        }
    });
}

#[test]
fn a_binary_hook_runs_and_a_switched_off_one_does_not() {
    with_repo(|repo| {
        symlink("/bin/echo", repo.hook("post-merge")).unwrap();
        write(&repo.hook("post-commit"), "#!/bin/sh\necho off\n");
        symlink("nowhere", repo.hook("post-rewrite")).unwrap();
        repo.round_trip(|| {
            repo.amend();
            repo.hears("post-commit");
            assert_eq!(run(Command::new(repo.hook("post-merge")).arg("1")), "1\n");
        });
    });
}

#[test]
fn hooks_that_link_to_one_of_ours_keep_their_own_names() {
    with_repo(|repo| {
        for script in ["#!/bin/sh\nbasename \"$0\"\n", "#!/usr/bin/env perl\nprint $0 =~ s|.*/||r, \"\\n\";\n"] {
            write_program(&repo.hook("post-commit"), script);
            for name in ["post-merge", "post-checkout"] {
                let _ = symlink("post-commit", repo.hook(name));
            }
            repo.round_trip(|| {
                for name in ["post-checkout", "post-merge", "post-commit"] {
                    assert_eq!(run(&mut Command::new(repo.hook(name))), format!("{name}\n"));
                }
            });
        }
    });
}

#[test]
fn lines_added_to_our_file_run_and_outlast_us() {
    with_repo(|repo| {
        repo.install();
        let hook = repo.hook("post-commit");
        write(&hook, &(read(&hook) + "echo mine\n"));
        repo.install();
        assert_eq!(repo.commit(), "mine\n");
        hooks::uninstall(&repo.root).unwrap();
        assert_eq!(read(&hook), "#!/bin/sh\necho mine\n");
    });
}

#[test]
fn a_block_without_its_end_is_refused() {
    with_repo(|repo| {
        repo.install();
        let hook = repo.hook("post-commit");
        let edited = read(&hook).replace("# <<< hookctl\n", "echo mine\n");
        write(&hook, &edited);
        assert!(hooks::uninstall(&repo.root).unwrap_err().message.contains("post-commit"));
        assert_eq!(read(&hook), edited);
    });
}

#[test]
fn deleted_and_switched_off_hooks_are_named_and_repaired() {
    with_repo(|repo| {
        repo.install();
        fs::remove_file(repo.hook("post-commit")).unwrap();
        set_mode(&repo.hook("post-merge"), 0o644);
        let report = repo.inspect();
        assert_eq!(report.state, State::Partial);
        assert_eq!(report.reason.unwrap(), "post-commit: not installed; post-merge: the hook file isn't executable");
        assert!(report.remedy.unwrap().contains("hookctl install"));
        assert_eq!(repo.install().state, State::Installed);
    });
}

#[test]
fn shared_and_visible_folders_are_left_alone() {
    with_repo(|repo| {
        let is_skipped = |why: &str| {
            let before = snapshot(&repo.home);
            let report = repo.install();
            assert_eq!(report.state, State::Skipped);
            assert!(report.reason.as_ref().unwrap().contains(why), "{report:?}");
            assert_eq!(snapshot(&repo.home), before);
        };
        repo.git(&["config", "--global", "core.hooksPath", "~/hooks"]);
        is_skipped("every repository");
        repo.git(&["config", "--global", "--unset", "core.hooksPath"]);
        repo.git(&["config", "core.hooksPath", "/dev/null"]);
        is_skipped("isn't a folder");
        repo.git(&["config", "core.hooksPath", ".githooks"]);
        is_skipped("git status");
        write_program(&repo.root.join(".githooks/pre-push"), "#!/bin/sh\n");
        repo.git(&["add", "."]);
        is_skipped("tracked");
        repo.git(&["config", "--unset", "core.hooksPath"]);
        fs::remove_dir_all(repo.hook("")).unwrap();
        symlink("../.githooks", repo.root.join(".git/hooks")).unwrap();
        is_skipped("tracked");
    });
}

#[test]
fn an_ignored_folder_like_huskys_is_used_and_stays_out_of_sight() {
    with_repo(|repo| {
        write(&repo.root.join(".husky/_/.gitignore"), "*");
        write_program(&repo.root.join(".husky/_/post-commit"), "#!/usr/bin/env sh\necho theirs\nexit 0");
        write_program(&repo.root.join(".husky/_/post-merge"), "#!/usr/bin/env perl\n");
        repo.git(&["config", "core.hooksPath", ".husky/_"]);
        repo.round_trip(|| {
            assert_eq!(repo.commit(), "theirs\n");
            repo.hears("post-commit");
            assert_eq!(repo.git(&["status", "--porcelain"]), "");
        });
    });
}

#[test]
fn hooks_displaced_by_a_manager_are_found_again() {
    with_repo(|repo| {
        repo.install();
        let pre_commit = "#!/bin/sh\n# File generated by pre-commit\n\"$(dirname \"$0\")/post-commit.legacy\"\n";
        for (hook, suffix, theirs) in [("post-commit", "legacy", pre_commit), ("post-merge", "old", "#!/bin/sh\n")] {
            fs::rename(repo.hook(hook), repo.hook(&format!("{hook}.{suffix}"))).unwrap();
            write_program(&repo.hook(hook), theirs);
        }
        repo.commit();
        repo.hears("post-commit");
        assert_eq!(repo.inspect().reason.unwrap(), "post-merge: lefthook has written its own hook");
        assert_eq!(repo.install().state, State::Installed);
        hooks::uninstall(&repo.root).unwrap();
        assert_eq!(read(&repo.hook("post-commit")), pre_commit);
        assert!(!repo.hook("post-commit.legacy").exists() && !repo.hook("post-merge.old").exists());
    });
}

#[test]
fn a_linked_worktree_installs_for_all() {
    with_repo(|repo| {
        repo.git(&["worktree", "add", "-q", "../side"]);
        hooks::install(&repo.home.join("side"), &programs_in(&repo.bin), &templates(), None).unwrap();
        assert_eq!(repo.inspect().state, State::Installed);
    });
}

#[test]
fn a_new_git_gets_config_hooks_whatever_the_folder() {
    with_git("2.54.0", |repo| {
        repo.git(&["config", "core.hooksPath", ".githooks"]);
        repo.round_trip(|| {
            // As git runs it.
            let command = repo.git(&["config", "hook.hookctl-post-rewrite.command"]);
            let call = "echo a b | sh -c \"$0\" \"$0\" amend";
            assert_eq!(run(Command::new("sh").args(["-c", call, &format!("{} \"$@\"", command.trim())])), "");
            repo.hears("post-rewrite amend||a b\n");
            repo.git(&["config", "hook.hookctl-post-merge.enabled", "false"]);
            assert!(repo.inspect().remedy.unwrap().contains("hook.hookctl-post-merge.enabled true"));
        });
    });
}
