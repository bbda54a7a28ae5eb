//! Recognises the command lines that test, build or lint.

mod programs;
mod shell;
mod wrappers;

use serde::{Deserialize, Serialize};

use shell::{Join, Simple};

#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Purpose {
    Test,
    Build,
    Lint,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invocation {
    /// An id as in `Report::tools`. `None` for wrappers such as `make` and `npm test`.
    pub tool: Option<&'static str>,
    pub purpose: Purpose,
    /// No argument narrows what is run. In doubt, false.
    pub whole_suite: bool,
    /// A flag stops the run at its first failure. Some runners' output doesn't show that it did.
    pub stops_early: bool,
    /// The runner's words, without variables, `hookctl run`, `timeout`, redirections and pipes.
    /// Several runners on one line are joined with `&&`.
    pub normalized: String,
    /// Where a leading `cd` goes.
    pub cd: Option<String>,
    pub via_hookctl: bool,
    /// The output is piped or redirected, so lines may be missing and the exit status may not be the runner's.
    pub output_filtered: bool,
    /// Another command follows, as in `pytest; echo done` or `pytest || true`, and may set the exit status.
    pub status_masked: bool,
}

/// Describes a shell command line if it runs a test, build or lint command.
pub fn classify(command_line: &str) -> Option<Invocation> {
    classify_within(command_line, 0)
}

fn classify_within(command_line: &str, depth: u8) -> Option<Invocation> {
    let commands = shell::split(command_line).filter(|_| depth < 4)?;
    let mut cd: Option<String> = None;
    let mut found: Option<Invocation> = None;
    for (index, command) in commands.iter().enumerate() {
        if let [program, .., folder] = &command.words[..]
            && matches!(&**program, "cd" | "pushd")
        {
            cd = Some(within(cd.as_deref(), folder));
        } else if let Some(mut next) = simple(command, depth) {
            let rest = &commands[index..];
            let pipeline = rest.iter().take_while(|command| command.then == Join::Pipe).count();
            next.output_filtered |= pipeline > 0 || command.redirected;
            next.status_masked |=
                rest.len() > pipeline + 1 || rest.last().is_some_and(|last| last.then == Join::Background);
            next.cd = next.cd.map(|inner| within(cd.as_deref(), &inner)).or_else(|| cd.clone());
            found = Some(match found {
                Some(first) => combine(first, next, commands[index - 1].then),
                None => next,
            });
        }
    }
    found
}

fn simple(command: &Simple, depth: u8) -> Option<Invocation> {
    let (words, via_hookctl) = wrappers::without_prefixes(&command.words);
    let mut invocation = match wrappers::script(words) {
        Some(script) => classify_within(script, depth + 1)?,
        None => {
            let mut invocation = programs::recognise(wrappers::without_launchers(words))?;
            invocation.normalized = words.iter().map(|word| shell::quote(word)).collect::<Vec<_>>().join(" ");
            invocation
        }
    };
    invocation.via_hookctl |= via_hookctl;
    Some(invocation)
}

/// Tests speak for the whole line where it has any.
fn combine(first: Invocation, next: Invocation, join: Join) -> Invocation {
    let same_folder = first.cd == next.cd;
    let step = next.cd.as_deref().filter(|_| !same_folder).map(|cd| format!("cd {} && ", shell::quote(cd)));
    let main = if first.purpose == Purpose::Test && next.purpose != Purpose::Test { &first } else { &next };
    let rivals = first.purpose == next.purpose && first.tool != next.tool;
    Invocation {
        tool: main.tool.filter(|_| !rivals),
        purpose: main.purpose,
        whole_suite: first.whole_suite && next.whole_suite && same_folder,
        stops_early: first.stops_early || next.stops_early,
        normalized: format!("{} && {}{}", first.normalized, step.unwrap_or_default(), next.normalized),
        via_hookctl: first.via_hookctl && next.via_hookctl,
        output_filtered: first.output_filtered || next.output_filtered,
        status_masked: next.status_masked || join != Join::And,
        cd: first.cd,
    }
}

fn within(folder: Option<&str>, next: &str) -> String {
    match folder {
        Some(folder) if !next.starts_with(['/', '~']) => format!("{}/{next}", folder.trim_end_matches('/')),
        _ => next.to_owned(),
    }
}
