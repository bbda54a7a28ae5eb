//! One repository of the soak: what its clients do there, and what has been acknowledged.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::{
    fixture::{Mcp, Repo, World, answers::assert_agrees_with_git},
    text::pytest,
    worker::Worker,
};

const REQUESTS_OF_A_CONVERSATION: usize = 4;
/// Where it stays one size, its files and branches are put back after this many steps.
const STEPS_TO_REWIND: usize = 12;

pub struct Site<'a> {
    worker: Worker<'a>,
    /// Another worktree, with a test of its own.
    second: Repo<'a>,
    /// A clone with another home and daemon, which shares its memory.
    teammate: Option<Repo<'a>>,
    /// The commit that it is put back to.
    start: Option<String>,
    steps: usize,
    pub notes: Vec<String>,
    pub requests: Vec<String>,
    pub failed_runs: u64,
    pub syncs: usize,
}

impl<'a> Site<'a> {
    pub fn new(world: &'a World, number: usize, team: Option<&'a World>, stays_one_size: bool) -> Self {
        let name = format!("repo{number}");
        let repo = world.repo(&name);
        repo.ctl(&["install"]).ok();
        let second = repo.worktree(&format!("second{number}"));
        second.commit("Add a test", &[("test_shop.py", "def test_apart(): pass\n"), ("rate.py", "")]);
        let worker = Worker::new(repo.clone(), number as u64);
        let teammate = team.map(|team| {
            let origin = world.path(&format!("origin{number}.git"));
            repo.git(&["clone", "-q", "--bare", ".", &origin]);
            repo.git(&["remote", "add", "origin", &origin]);
            team.at("").git(&["clone", "-q", &origin, &name]);
            team.at(&name).install();
            team.at(&name)
        });
        let (start, notes, requests) = (stays_one_size.then(|| repo.head()), Vec::new(), Vec::new());
        Self { worker, second, teammate, start, steps: 0, notes, requests, failed_runs: 0, syncs: 0 }
    }

    pub fn step(&mut self, mcp: &mut Mcp, random: &mut Rng, may_be_killed: bool) {
        self.steps += 1;
        self.rewind();
        let (action, file, repo) = (self.worker.act(), self.worker.file(&["--cached"]), &self.worker.repo);
        assert_agrees_with_git(repo, mcp, file.clone(), &format!("{action} in {}", repo.path.display()));
        let (note, files) = (format!("Note {}", random.u64(..)), Vec::from_iter(file.as_deref()));
        match random.usize(..12) {
            0 => {
                mcp.call("remember", json!({"message": note, "files": files}));
                self.notes.push(note);
            }
            1 => {
                repo.ctl(&[&["capture", "decision", "--message", &note, "--files"], &files[..]].concat()).ok();
                self.notes.push(note);
            }
            2 | 3 => {
                let fails = random.bool();
                let log = pytest(&[("test_sum", if fails { "FAILED" } else { "PASSED" })]);
                repo.ctl_with_input(&["run", "--", "cat"], log).ok();
                self.failed_runs += u64::from(fails);
            }
            4 => drop(mcp.call("recall_context", json!({"file": file}))),
            5 => drop(mcp.call("search_memory", json!({"query": "step note"}))),
            6 => drop(mcp.call("locate", json!({"task": "lookup first"}))),
            7 => drop(mcp.call("test_failures", json!({}))),
            8 | 9 => self.talk(format!("Request {}", random.u64(..)), file),
            10 => self.test_apart(mcp, random.bool()),
            _ => self.sync(note, may_be_killed),
        }
    }

    fn rewind(&self) {
        if let Some(start) = self.start.as_ref().filter(|_| self.steps.is_multiple_of(STEPS_TO_REWIND)) {
            let repo = &self.worker.repo;
            repo.git(&["reset", "-q", "--hard"]);
            repo.git(&["checkout", "-qfB", "main", start]);
            repo.git(&["branch", "-f", "side", "HEAD~"]);
            repo.git(&["clean", "-qfdx"]);
        }
    }

    /// One turn, as Claude Code's hooks report it.
    fn talk(&mut self, request: String, file: Option<String>) {
        let (repo, session) = (&self.worker.repo, self.requests.len() / REQUESTS_OF_A_CONVERSATION);
        let edit = json!({"file_path": file.unwrap_or("README.md".into()), "old_string": "", "new_string": request});
        for mut event in [
            json!({"hook_event_name": "SessionStart", "source": "resume"}),
            json!({"hook_event_name": "UserPromptSubmit", "prompt": request}),
            json!({"hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": edit, "tool_response": {}}),
            json!({"hook_event_name": "Stop", "last_assistant_message": format!("Done with {request}")}),
        ] {
            (event["session_id"], event["cwd"]) = (json!(format!("talk{session}")), json!(repo.path));
            repo.ctl_with_input(&["agent-hook", "claude-code"], event.to_string()).ok();
        }
        self.requests.push(request);
    }

    /// The second worktree's test is failing or fixed there, and never the first's concern.
    fn test_apart(&self, mcp: &mut Mcp, fails: bool) {
        self.second.write("rate.py", format!("rate = {}\n", self.steps));
        let log = pytest(&[("test_apart", if fails { "FAILED" } else { "PASSED" })]);
        let capture = ["capture", "test", "--command", "pytest -v test_shop.py::test_apart"];
        self.second.ctl_with_input(&capture, log).ok();
        let asked = mcp.repo.replace(self.second.path.clone());
        let there = mcp.call("test_failures", json!({}));
        mcp.repo = asked;
        assert_eq!(there.contains("test_apart"), fails, "{there}");
        let here = mcp.call("test_failures", json!({}));
        assert!(!here.contains("test_apart"), "{here}");
    }

    /// A sync that a kill cuts short may fail. The next makes up for it.
    fn sync(&mut self, note: String, may_be_killed: bool) {
        let Some(teammate) = &self.teammate else { return };
        teammate.note(&note, &[]);
        self.notes.push(note);
        teammate.ctl(&["sync", "--yes"]).ok();
        let ours = self.worker.repo.ctl(&["sync", "--yes"]);
        if ours.code == Some(0) || !may_be_killed {
            ours.ok();
            self.syncs += 1;
        }
    }

    pub fn is_whole(&self) -> bool {
        let (repo, sorted) = (&self.worker.repo, |mut texts: Vec<String>| (texts.sort(), texts).1);
        for clone in self.teammate.iter().flat_map(|teammate| [teammate, repo, teammate]) {
            clone.ctl(&["sync", "--yes"]).ok();
        }
        let has_notes = |clone: &Repo| {
            sorted(clone.search(&["--type", "decision", "--limit", "100000"])) == sorted(self.notes.clone())
        };
        let list = |args: &[&str]| repo.json(args)[args[0]].as_array().cloned().unwrap_or_default();
        let requests = |talk: &Value| serde_json::from_value::<Vec<String>>(talk["requests"].clone()).unwrap();
        let talks = list(&["conversations", "--limit", "100000"]);
        let failure = list(&["failures", "--all"]).into_iter().find(|it| it["name"] == "test_sum");
        self.teammate.iter().chain([repo]).all(has_notes)
            && sorted(talks.iter().flat_map(requests).collect()) == sorted(self.requests.clone())
            && failure.and_then(|it| it["count"].as_u64()).unwrap_or(0) == self.failed_runs
    }
}
