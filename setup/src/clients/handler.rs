//! The shell command of one lifecycle hook: writing it, and reading what it calls.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Client;
use crate::shell;

/// A handler that calls `hookctl agent-hook`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Handler {
    pub command: String,
    /// Exactly as `connect` writes it. Any other is the person's own, whatever it calls.
    pub is_ours: bool,
    /// `None` where only a shell could tell, as with `$HOME/bin/hookctl`.
    pub program: Option<PathBuf>,
    /// The `HOOKCTL_HOME` that the program is given.
    pub state_home: Option<PathBuf>,
}

pub fn command(client: Client, program: &str, state_home: Option<&str>) -> String {
    let program = shell::quote(program);
    let home = state_home.map(|home| format!("HOOKCTL_HOME={} ", shell::quote(home))).unwrap_or_default();
    // The test keeps the hook silent once hookctl is deleted.
    format!("test -x {program} || exit 0; {home}{program} agent-hook {client}")
}

impl Handler {
    pub fn read(client: Client, line: &str) -> Option<Self> {
        let words = shlex::split(line)?;
        let is_call = |pair: &[String]| pair[0].ends_with("hookctl") && pair[1] == "agent-hook";
        let (program, before) = words[..=words.windows(2).position(is_call)?].split_last()?;
        let state_home = before.last().and_then(|word| word.strip_prefix("HOOKCTL_HOME="));
        let is_ours = line == command(client, program, state_home);
        let is_literal =
            program == "hookctl" || (Path::new(program).is_absolute() && !program.contains(['$', '`', '&', ';', '|']));
        Some(Self {
            command: line.to_owned(),
            is_ours,
            program: (is_ours || is_literal).then(|| program.into()),
            state_home: state_home.map(PathBuf::from),
        })
    }
}
