//! The page in a real browser. `ui/web/tests/bench.ts` does the measuring, with the programs that were built for this.

use std::{
    path::Path,
    process::{Command, ExitCode},
};

use crate::fixture::HOOKCTL;

pub fn run(few: usize, many: usize) -> ExitCode {
    let mut npm = Command::new("npm");
    npm.args(["run", "--silent", "bench"]).current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("ui/web"));
    npm.env("HOOKCTL_BIN", Path::new(HOOKCTL).parent().unwrap()).env("PAGE_BENCH", format!("{few} {many}"));
    let status = npm.status().expect("npm is installed");
    if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
