//! The text of a hook: our marked blocks, and the script that they sit in.

use std::path::Path;

use hookctl_wire::Result;

use super::report::{Fault, Verdict};
use crate::{Programs, Templates, shell, templates::fill, unix};

const BEGIN: &str = "# >>> hookctl";
const END: &str = "# <<< hookctl\n";
/// How a file that we created starts; it goes away with us unless someone has added to it.
pub const HEADER: &str = "#!/bin/sh\n# Created by hookctl.\n";

/// Fills in the templates.
pub struct Scripts<'a> {
    templates: &'a Templates,
    program: String,
    home: String,
}

impl<'a> Scripts<'a> {
    pub fn new(programs: &Programs, templates: &'a Templates, state_home: Option<&Path>) -> Result<Self> {
        let program = shell::quote(shell::text(&programs.hookctl)?);
        let home = shell::quote(state_home.map_or(Ok(""), shell::text)?);
        Ok(Self { templates, program, home })
    }

    /// The block that tells hookctl. pre-commit calls a hook that it displaced by the second name.
    pub fn notify(&self, hook: &str) -> String {
        self.notify_as(hook, &format!("{hook} | {hook}.legacy"))
    }

    /// The same as a config value. Git appends the hook's arguments to it, which the closing `:` swallows.
    pub fn command(&self, hook: &str) -> String {
        let block = self.notify_as(hook, "*");
        let code = block.lines().map(str::trim).filter(|line| !line.starts_with('#'));
        code.chain([":"]).collect::<Vec<_>>().join("\n")
    }

    /// The block that runs a hook which was moved out of `folder`.
    pub fn run_earlier(&self, hook: &str, folder: &Path) -> Result<String> {
        let name = shell::text(Path::new(folder.file_name().unwrap_or_default()))?;
        Ok(fill(body(self.templates.earlier_hook), &[("@HOOK@", hook), ("'@FOLDER@'", &shell::quote(name))]))
    }

    fn notify_as(&self, hook: &str, names: &str) -> String {
        let values = [("'@PROGRAM@'", &*self.program), ("'@HOME@'", &self.home), ("@HOOK@", hook), ("@NAMES@", names)];
        fill(body(self.templates.git_hook), &values)
    }
}

/// A template has a `#!` line only so that it can be linted.
fn body(template: &str) -> &str {
    template.split_once('\n').map_or(template, |(_, body)| body)
}

pub fn is_ours(script: &str) -> bool {
    script.contains(&format!("\n{BEGIN}"))
}

pub fn runs_earlier(script: &str) -> bool {
    script.contains("\nhookctl_earlier=")
}

/// The script without our blocks; `None` if one has lost its end, so that we can't tell whose lines are whose.
pub fn strip(script: &str) -> Option<String> {
    let mut kept = String::new();
    let mut inside = false;
    for line in script.split_inclusive('\n') {
        match (inside, line.starts_with(BEGIN)) {
            (true, true) => return None,
            (true, false) => inside = line.trim_end() != END.trim_end(),
            (false, true) => inside = true,
            (false, false) => kept.push_str(line),
        }
    }
    (!inside).then_some(kept)
}

/// Puts blocks at the top, because the script may `exit` or `exec` anywhere below.
pub fn insert(script: &str, blocks: &str) -> String {
    let at = if script.starts_with(HEADER) { HEADER.len() } else { script.find('\n').map_or(0, |end| end + 1) };
    [&script[..at], blocks, &script[at..]].concat()
}

/// Whether a block of POSIX shell can go in this script without changing what it does.
pub fn takes_block(script: &str) -> bool {
    let Some((interpreter, code)) = script.strip_prefix("#!").and_then(|rest| rest.split_once('\n')) else {
        return false;
    };
    let mut words = interpreter.split([' ', '\t']).filter(|word| !word.is_empty());
    let program = words.by_ref().filter_map(|word| word.rsplit('/').next()).find(|name| *name != "env");
    let is_shell = matches!(program, Some("sh" | "ash" | "dash" | "bash" | "ksh" | "zsh"));
    let is_plain = words.all(|flag| matches!(flag, "-" | "-e" | "-u" | "-eu" | "-ue"));
    // A script that hands its own file to another program may be in that program's language too.
    let reads_itself = code.lines().any(|line| {
        let line = ["dirname", "basename"].iter().fold(line.replace("-- ", ""), |line, harmless| {
            line.replace(&format!("{harmless} \"$0\""), "").replace(&format!("{harmless} $0"), "")
        });
        line.contains("$0") || line.contains("${0}")
    });
    is_shell && is_plain && !reads_itself && !code.contains('\0')
}

/// Whether the program that our block names is still there.
pub fn check_program(script: &str) -> Verdict {
    let quoted = script.lines().find_map(|line| line.strip_prefix("hookctl_program="));
    match quoted.and_then(shlex::split).as_deref() {
        Some([program]) if unix::is_executable(Path::new(program)) => Ok(()),
        Some([program]) => Err(Fault::repairable(format!("the hook runs {program}, which is gone"))),
        _ => Err(Fault::repairable("hookctl's lines in the hook were edited")),
    }
}
