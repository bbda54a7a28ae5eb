//! `hookctl setup`: from nothing to connected agents.

use std::path::PathBuf;

use hookctl_setup::{
    Environment, Programs, Templates,
    clients::{self, Client, Options, Outcome, Scope},
};
use hookctl_wire::{
    Error, Result, kept,
    text::{self, count},
};
use serde::Serialize;
use serde_json::{Value, json};

use super::{connect, conversations, install};
use crate::{
    console::{self, STRONG},
    context::{self, Context},
    doctor,
    question::Consent,
};

#[derive(Serialize)]
struct Agent {
    name: &'static str,
    state: State,
    files: Vec<PathBuf>,
    notes: Vec<String>,
    problem: Option<Error>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum State {
    Connected,
    /// It was connected to these programs before.
    Unchanged,
    Skipped,
    Failed,
}

/// One agent's broken settings stop no other step; they make the whole a failure at the end.
pub fn run(context: &Context, templates: &Templates, yes: bool) -> Result<()> {
    let say = |text: String| if context.json { Ok(()) } else { console::say(text) };
    // Outside a repository, nothing is copied or changed.
    context.layout()?;
    let (programs, environment) = (context::lasting_programs()?, context::environment()?);
    let installed = install::register(context, templates, true, true)?;
    say(format!("{}\n  programs {}", installed.summary(true), console::path(programs.folder())))?;

    let (consent, found) = (Consent::new(yes), clients::present(&environment));
    let options =
        Options { programs: &programs, environment: &environment, scope: Scope::User, print: false, no_hooks: false };
    say(introduction(&found))?;
    if consent.is_possible() && found.iter().any(|&client| client.has_hooks() && !clients::is_current(client, &options))
    {
        // It belongs with the questions, which are on stderr.
        console::remark(clients::RECORDED);
    }
    let mut agents = Vec::new();
    for client in found {
        let agent = offer(client, &options, consent);
        say(agent.describe())?;
        agents.push(agent);
    }

    let past = count(installed.conversations_to_import, "past conversation");
    let mut imported = Value::Null;
    if installed.conversations_to_import > 0 {
        say("\n".into())?;
        match consent.ask(&format!("Import {past} from the agents' transcripts?")) {
            true if context.json => imported = context.fetch(conversations::import()?)?,
            true => context.relay(conversations::import()?)?,
            false => say(format!("{past} not imported; `hookctl conversations import` does it."))?,
        }
    }
    let report = json!({"install": installed, "programs": programs.folder(), "agents": agents, "import": imported});
    let is_left = agents.iter().any(|it| it.state == State::Skipped) || installed.conversations_to_import > 0;
    context.report(&report, closing(&agents, is_left && !consent.is_possible(), &programs, &environment))?;
    match Vec::from_iter(agents.iter().filter(|agent| agent.state == State::Failed).map(|agent| agent.name))[..] {
        [] => Ok(()),
        ref failed => Err(Error::failed(format!("{} couldn't be connected", failed.join(" and ")))
            .hint("Mend what the warning names, then run `hookctl setup` again.")),
    }
}

fn offer(client: Client, options: &Options, consent: Consent) -> Agent {
    let agent = |state| Agent { name: client.name(), state, files: Vec::new(), notes: Vec::new(), problem: None };
    if clients::is_current(client, options) {
        return agent(State::Unchanged);
    }
    if !consent.ask(&format!("Connect {client}?")) {
        return agent(State::Skipped);
    }
    match clients::connect(client, options) {
        Ok(Outcome { files, mut notes }) => {
            // These two are said once for all agents.
            notes.retain(|note| ![clients::RECORDED, clients::RESTART].contains(&note.as_str()));
            let files = files.into_iter().filter(|file| file.changed).map(|file| file.path).collect();
            Agent { files, notes, ..agent(State::Connected) }
        }
        Err(error) => {
            console::warn(&error.to_string());
            Agent { problem: Some(error), ..agent(State::Failed) }
        }
    }
}

impl Agent {
    fn describe(&self) -> String {
        let name = self.name;
        let outcome = match self.state {
            State::Connected => {
                format!("connected in {}", Vec::from_iter(self.files.iter().map(|it| console::path(it))).join(", "))
            }
            State::Unchanged => "already connected".into(),
            State::Skipped => format!("left as it is; `hookctl connect {name}` connects it"),
            State::Failed => "not connected".into(),
        };
        let notes = self.notes.iter().map(|note| format!("\n{:17}{}", "", console::clean_lines(note)));
        format!("  {name:15}{outcome}{}", notes.collect::<String>())
    }
}

fn introduction(found: &[Client]) -> String {
    match found {
        [] => format!("\nFound no agent on this machine. Once you have one: {}", connect::invitation()),
        _ => format!("\nFound {STRONG}{}{STRONG:#}", Vec::from_iter(found.iter().map(|it| it.name())).join(", ")),
    }
}

fn closing(agents: &[Agent], went_unasked: bool, programs: &Programs, environment: &Environment) -> String {
    let mut lines = Vec::new();
    if went_unasked {
        lines.push(format!("There is no terminal to ask on. {STRONG}hookctl setup --yes{STRONG:#} does the rest."));
    }
    if agents.iter().any(|agent| agent.state == State::Connected) {
        lines.push("Restart your agents to load the change.".into());
    }
    lines.extend(path_advice(programs, environment));
    lines.iter().map(|line| format!("\n{line}")).collect()
}

/// After `npx` or `uvx`, the name `hookctl` leads nowhere, or to whatever was installed before.
fn path_advice(programs: &Programs, environment: &Environment) -> Option<String> {
    let folder = console::path(programs.folder());
    let Some(found) = environment.lasting_program("hookctl") else {
        return Some(format!("To run `hookctl` by its name, add {folder} to your PATH."));
    };
    let said = doctor::version_of(&found).ok()?;
    let version = said.split_whitespace().last().filter(|version| kept::is_outdated(version))?;
    let (found, version) = (console::path(&found), text::clean(version));
    Some(format!("The `hookctl` on your PATH, {found}, is still {version}. Upgrade it, or put {folder} before it."))
}
