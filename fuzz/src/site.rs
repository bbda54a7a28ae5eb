//! A scratch repository with a daemon in this process.

use std::{fs, path::PathBuf, process::Command};

use hookctl_daemon::fuzzing::Daemon;
use hookctl_wire::{
    Home, Result,
    message::{Call, Format},
    op::Op,
};
use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Site {
    pub(crate) root: PathBuf,
    daemon: Daemon,
    _folder: TempDir,
}

impl Site {
    /// The repository is the one that the first release's fixtures were made in.
    pub fn create() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("shop");
        let home = Home::at(root.with_file_name("state"));
        fs::create_dir(&root).unwrap();
        home.create().unwrap();
        let site = Self { root, daemon: Daemon::new(home), _folder: folder };
        site.shell(&format!(
            "git init -q -b main && git fast-import --quiet <'{}' && git reset -q --hard && echo edit >>shop.py",
            released("history").display()
        ));
        site.start_afresh();
        site
    }

    pub(crate) fn shell(&self, script: &str) -> Vec<u8> {
        let output = Command::new("sh").args(["-c", script]).current_dir(&self.root).output().unwrap();
        assert!(output.status.success(), "{script}: {output:?}");
        output.stdout
    }

    pub(crate) fn start_afresh(&self) {
        let _ = self.run(Op::Uninstall { purge: true }, Format::Json);
        self.run(Op::Install { wait: true }, Format::Json).unwrap();
    }

    pub(crate) fn run(&self, op: Op, format: Format) -> Result<String> {
        self.daemon.answer(Call { repo: self.root.clone(), cwd: self.root.clone(), format, op }).map(|done| done.text)
    }

    pub(crate) fn ask(&self, op: Value, format: Format) -> Result<String> {
        self.run(serde_json::from_value(op).unwrap(), format)
    }

    pub(crate) fn import(&self, export: &[u8]) -> Result<String> {
        let file = self.root.with_file_name("export");
        fs::write(&file, export).unwrap();
        self.ask(json!({"import": {"file": file, "filter": {}}}), Format::Json)
    }
}

pub(crate) fn in_project(path: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "..", path].iter().collect()
}

pub(crate) fn released(name: &str) -> PathBuf {
    in_project("tests/e2e/released/0.1.0").join(name)
}
