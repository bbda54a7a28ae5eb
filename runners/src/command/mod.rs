//! Recognises the command lines that test, build or lint.

mod programs;
mod shell;
mod wrappers;

use serde::{Deserialize, Serialize};

pub use shell::quote;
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
    /// The runner's words, with the variables that may matter, and without `hookctl run`, `timeout`, redirections and pipes.
    /// Several runners on one line are joined with `&&`.
    pub normalized: String,
    /// Where a leading `cd` goes.
    pub cd: Option<String>,
    pub via_hookctl: bool,
    /// The output is piped or redirected, so lines may be missing and the exit status may not be the runner's.
    pub output_filtered: bool,
    /// Another command follows, as in `pytest; echo done` or `pytest || true`, and may set the exit status.
    pub status_masked: bool,
    /// A command such as `git stash` or `sed -i` comes before the runner, so it ran on another tree than the line began with.
    pub edits_before: bool,
    /// One comes after it, so it ran on another tree than the line left.
    pub edits_after: bool,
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
            next.edits_before |= commands[..index].iter().any(edits_files);
            next.edits_after |= rest[1..].iter().any(edits_files);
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
            let runner = wrappers::without_launchers(words);
            let (mut invocation, launchers) = (programs::recognise(runner)?, &words[..words.len() - runner.len()]);
            invocation.normalized = words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ");
            invocation.cd = wrappers::value_of("--directory", launchers).map(str::to_owned);
            invocation.whole_suite &=
                ["--project", "--package"].iter().all(|flag| wrappers::value_of(flag, launchers).is_none());
            invocation
        }
    };
    for variable in wrappers::telling_variables(&command.words[..command.words.len() - words.len()]).rev() {
        invocation.normalized.insert_str(0, &format!("{} ", quote(variable)));
        invocation.whole_suite = false;
    }
    invocation.via_hookctl |= via_hookctl;
    Some(invocation)
}

fn edits_files(command: &Simple) -> bool {
    const GIT: &str = "stash checkout switch reset restore apply merge rebase pull cherry-pick revert bisect";
    let Some((program, rest)) = wrappers::without_prefixes(&command.words).0.split_first() else { return false };
    match wrappers::program(program) {
        "git" => rest.iter().take(3).any(|word| GIT.split(' ').any(|edit| edit == word)),
        "sed" | "perl" => rest.iter().any(|word| word.starts_with("-i") || word.starts_with("-pi")),
        program => matches!(program, "mv" | "cp" | "patch"),
    }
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
        edits_before: next.edits_before,
        edits_after: first.edits_after,
        cd: first.cd,
    }
}

fn within(folder: Option<&str>, next: &str) -> String {
    match folder {
        Some(folder) if !next.starts_with(['/', '~']) => format!("{}/{next}", folder.trim_end_matches('/')),
        _ => next.to_owned(),
    }
}
