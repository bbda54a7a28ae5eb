//! Random work in a repository: edits, commits, merges, rebases and resets. The soak shares it.

use std::fs;

use fastrand::Rng;

use crate::{
    fixture::{Repo, finish},
    text::source,
};

const FOLDERS: [&str; 4] = ["src", "src/inner", "docs", "build"];
const BRANCHES: [&str; 2] = ["main", "side"];

pub struct Worker<'a> {
    pub repo: Repo<'a>,
    random: Rng,
    step: usize,
}

impl<'a> Worker<'a> {
    /// Gives the repository its first files and a second branch.
    pub fn new(repo: Repo<'a>, seed: u64) -> Self {
        for (number, folder) in FOLDERS.iter().enumerate() {
            repo.commit("Add", &[(&format!("{folder}/first{number}.rs"), &source(&format!("first{number}"), 20))]);
        }
        repo.git(&["branch", "side", "HEAD~"]);
        Self { repo, random: Rng::with_seed(seed), step: 0 }
    }

    /// Takes one step and names it. Git may refuse a step, which is a case like any other.
    pub fn act(&mut self) -> &'static str {
        self.step += 1;
        let (repo, step) = (&self.repo.clone(), self.step);
        let (folder, branch) = (self.pick(&FOLDERS), self.pick(&BRANCHES));
        let fresh = format!("{folder}/file{step}.rs");
        let file = self.file(&["--cached", "--others"]);
        match (self.random.usize(..22), file) {
            (0..=2, Some(file)) => {
                repo.write(&file, self.edited(&file));
                "edit"
            }
            (3, Some(file)) => {
                repo.write(".saving", self.edited(&file));
                fs::rename(repo.path.join(".saving"), repo.path.join(file)).unwrap();
                "atomic save"
            }
            (4, Some(file)) => {
                repo.write(&fresh, "");
                fs::rename(repo.path.join(file), repo.path.join(fresh)).unwrap();
                "rename"
            }
            (5, Some(file)) => {
                fs::remove_file(repo.path.join(file)).unwrap();
                "delete"
            }
            (6, Some(file)) => {
                let _ =
                    fs::rename(repo.path.join(file.split('/').next().unwrap()), repo.path.join(format!("moved{step}")));
                "rename a folder"
            }
            (7, _) => {
                repo.write(".gitignore", self.pick(&["build/\n", "inner/\n", "*[05].rs\n", "moved*\n", ""]));
                "ignore"
            }
            (8 | 9, Some(file)) => {
                self.git(&["add", "--", &file]);
                "stage"
            }
            (10..=12, Some(file)) => {
                repo.write(&file, self.edited(&file));
                self.commit(&[]);
                "commit"
            }
            (13, _) => {
                self.commit(&["--amend"]);
                "amend"
            }
            (14 | 15, _) => {
                self.commit(&[]);
                self.git(&["switch", if repo.git(&["branch", "--show-current"]) == "main" { "side" } else { "main" }]);
                "switch"
            }
            (16 | 17, _) => {
                self.commit(&[]);
                if !BRANCHES.iter().all(|branch| self.git(&["merge", "--no-ff", "-Xours", branch])) {
                    self.commit(&[]);
                }
                "merge"
            }
            (18, _) => {
                self.commit(&[]);
                if !self.git(&["rebase", "-Xtheirs", branch]) {
                    self.git(&["rebase", "--abort"]);
                }
                "rebase"
            }
            (19, _) => {
                let mode = self.pick(&["--soft", "--mixed", "--hard"]);
                self.git(&["reset", mode, "HEAD~"]);
                mode
            }
            _ => {
                repo.write(fresh, source(&format!("file{step}"), 12));
                "create"
            }
        }
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }

    /// A source file that exists, among those that `git ls-files` lists with these flags.
    pub fn file(&mut self, flags: &[&str]) -> Option<String> {
        let mut files = self.repo.git_lines(&[&["ls-files"], flags, &["*.rs"]].concat());
        files.retain(|file| self.repo.path.join(file).is_file());
        self.random.choice(files)
    }

    fn edited(&mut self, file: &str) -> String {
        let text = fs::read_to_string(self.repo.path.join(file)).unwrap();
        let mut lines: Vec<_> = text.lines().map(|line| format!("{line}\n")).collect();
        let at = self.random.usize(..lines.len());
        match self.random.usize(..4) {
            0 if lines.len() > 1 => drop(lines.remove(at)),
            1 => lines[at].insert_str(0, "    "),
            2 => lines.rotate_left(at),
            _ => lines.insert(at, source(&format!("step{}", self.step), 2)),
        }
        lines.concat()
    }

    fn commit(&mut self, flags: &[&str]) {
        self.git(&["add", "-A"]);
        self.git(&[&["commit", "-m", &format!("Step {}", self.step)], flags].concat());
    }

    /// The clock is the seed's, and sometimes stands still or runs backwards, as order in a log must survive.
    fn git(&mut self, args: &[&str]) -> bool {
        let date = format!("{} +0000", 1_700_000_000 + (self.step + self.random.usize(..6)) / 2 * 60);
        let mut git = self.repo.command("git");
        finish(git.args(args).env("GIT_AUTHOR_DATE", &date).env("GIT_COMMITTER_DATE", &date), b"").code == Some(0)
    }
}
