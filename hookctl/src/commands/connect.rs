//! `hookctl connect` and `disconnect`.

use hookctl_setup::{
    Programs,
    clients::{self, Client, Options, Outcome, Scope},
};
use hookctl_wire::Result;

use crate::{
    args::Connect,
    console::{self, STRONG},
    context::{self, Context},
};

pub fn connect(context: &Context, args: &Connect) -> Result<()> {
    change(context, args, context::lasting_programs, clients::connect, "Connected")
}

pub fn disconnect(context: &Context, args: &Connect) -> Result<()> {
    change(context, args, context::programs, clients::disconnect, "Disconnected")
}

/// The command, with every client's name.
pub fn invitation() -> String {
    let [first, others @ ..] = Client::ALL.map(Client::name);
    format!("{STRONG}hookctl connect {first}{STRONG:#}\n(or {})", others.join(", "))
}

fn change(
    context: &Context,
    args: &Connect,
    programs: fn() -> Result<Programs>,
    edit: fn(Client, &Options) -> Result<Outcome>,
    done: &str,
) -> Result<()> {
    let layout = args.project.then(|| context.layout()).transpose()?;
    let options = Options {
        programs: &programs()?,
        environment: &context::environment()?,
        scope: layout.as_ref().map_or(Scope::User, |layout| Scope::Project(&layout.root)),
        print: args.print,
        no_hooks: args.no_hooks,
    };
    let outcome = edit(args.client, &options)?;
    if args.print && !context.json {
        // The names go to stderr, so that a single snippet can be redirected into a file.
        return outcome.files.iter().try_for_each(|file| {
            console::remark(&format!("In {}:", file.path.display()));
            console::untrusted(&file.snippet)
        });
    }
    let changed = outcome.files.iter().any(|file| file.changed);
    let mut lines = vec![match changed {
        true => format!("{done} {}.", args.client),
        false => format!("{} is already {}.", args.client, done.to_lowercase()),
    }];
    for file in &outcome.files {
        lines.push(format!("  {} {}", if file.changed { "changed  " } else { "unchanged" }, console::path(&file.path)));
    }
    if changed {
        lines.extend(outcome.notes.iter().map(|note| console::clean_lines(note)));
    }
    context.report(&outcome, lines.join("\n"))
}
