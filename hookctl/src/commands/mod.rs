//! Sends each command to the code that carries it out.

mod capture;
mod connect;
mod conversations;
mod daemon;
mod export;
pub mod install;
mod locate;
mod model;
mod service;
mod setup;
pub mod status;
mod ui;

use std::{ffi::OsString, process::ExitCode};

use hookctl_setup::Templates;
use hookctl_wire::{
    Home, Result,
    message::Format,
    op::{Amendment, Op, Recall},
};
use serde_json::{Value, json};

use crate::{
    args::{self, Cli, Command, Ids},
    console,
    context::{self, Context},
    doctor, hooks, run,
};

pub fn dispatch(Cli { repo, json, command }: Cli, templates: Templates) -> Result<ExitCode> {
    let here = || Context::new(repo.as_deref(), json);
    let anywhere = || here().or_else(|_| Context::anywhere(json));
    let relay = |op| here()?.relay(op);
    match command {
        Command::Run { quiet, agent, command } => return Ok(run::run(here().ok(), &command, agent, quiet)),
        Command::Tested { command } => return tested(&here()?, &command),
        Command::Doctor => return doctor::run(&anywhere()?),
        Command::Setup { yes } => setup::run(&here()?, &templates, yes),
        Command::Install { no_hooks, no_wait } => install::install(&here()?, &templates, !no_hooks, !no_wait),
        Command::Uninstall { purge } => install::uninstall(&here()?, purge),
        Command::Connect(options) => connect::connect(&anywhere()?, &options),
        Command::Disconnect(options) => connect::disconnect(&anywhere()?, &options),
        Command::Status => status::run(&Context::anywhere(json)?),
        Command::Capture(options) => capture::run(&here()?, options),
        Command::Recall { path, depth, agent } => {
            relay(Op::Recall(Recall { file: path, depth, agent, ..Recall::default() }))
        }
        Command::Why { place, depth } => relay(Op::Why { place, depth }),
        Command::Conversations { limit, action } => conversations::run(&here()?, limit, action),
        Command::Search(filter) => relay(Op::Search(filter.into())),
        Command::Failures { test, all } => relay(Op::Failures { test, all }),
        Command::Resolve { id, message } => relay(Op::Resolve { id, message }),
        Command::Related { path, limit } => relay(Op::Related { file: path, limit }),
        Command::Locate { text, limit } => locate::run(&here()?, &text, limit),
        Command::Ui { no_open, port } => ui::run(&anywhere()?, port.unwrap_or(0), !no_open),
        Command::Show { id } => relay(Op::Show { id }),
        Command::Forget(Ids { ids }) => relay(Op::Amend { action: Amendment::Erase, ids }),
        Command::Restore(Ids { ids }) => relay(Op::Amend { action: Amendment::Restore, ids }),
        Command::Pin(Ids { ids }) => relay(Op::Amend { action: Amendment::Pin, ids }),
        Command::Unpin(Ids { ids }) => relay(Op::Amend { action: Amendment::Unpin, ids }),
        Command::Sync(options) => crate::sync::run(&here()?, &options),
        Command::Stats => relay(Op::Stats),
        Command::Export { format, output, filter } => export::run(&here()?, format, output.as_deref(), filter.into()),
        Command::Import { file, filter } => relay(Op::Import { file: Home::absolute(&file)?, filter: filter.into() }),
        Command::Prune { older_than, dry_run } => relay(Op::Prune { older_than, dry_run }),
        Command::Model(action) => model::run(&Context::anywhere(json)?, action),
        Command::Daemon(action) => daemon::run(&Context::anywhere(json)?, action),
        Command::Service { action, manager } => service::run(&Context::anywhere(json)?, &templates, action, manager),
        Command::Serve => hookctl_shim::serve(repo.clone()),
        Command::Call { tool, arguments } => call(&here()?, tool, arguments.unwrap_or_default().into()),
        Command::AgentHook { client } => {
            hooks::agent_hook(&client, &templates);
            Ok(())
        }
        Command::Completions { shell } => console::verbatim(&args::completions(shell)),
    }?;
    Ok(ExitCode::SUCCESS)
}

fn tested(context: &Context, words: &[OsString]) -> Result<ExitCode> {
    // One word may be a whole command line in quotes.
    let command = match words {
        [] => None,
        [line] if line.to_string_lossy().contains(' ') => Some(line.to_string_lossy().into_owned()),
        words => Some(run::command_line(words)),
    };
    let output = context.call(Op::Tested { command }, context.format())?;
    context::present(&output).map(|()| if output.is_no { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn call(context: &Context, name: String, arguments: Value) -> Result<()> {
    let output = context.call(Op::Tool { name, arguments, agent: context::agent(None) }, Format::Text)?;
    output.remarks.iter().for_each(|remark| console::remark(remark));
    if context.json { console::json(&json!({"text": output.text})) } else { console::untrusted(&output.text) }
}
