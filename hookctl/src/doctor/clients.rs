//! Checks that each connected client would start this installation, with this memory.

use std::path::Path;

use hookctl_capture::git::Layout;
use hookctl_setup::{
    Environment,
    clients::{self, Client, Inspection, Scope},
};
use hookctl_wire::{Error, Home, Result};

use super::findings::Findings;
use crate::context;

pub fn check(home: &Home, layout: Option<&Layout>, findings: &mut Findings) {
    let environment = match context::environment() {
        Ok(environment) => environment,
        Err(error) => return findings.fault("clients", error),
    };
    let mut found_any = false;
    for client in Client::ALL {
        let project = layout.filter(|_| client.has_project_scope()).map(|layout| Scope::Project(&layout.root));
        for scope in [Scope::User].into_iter().chain(project) {
            let verdict = match clients::inspect(client, scope, &environment) {
                Ok(found) if !found.connected => continue,
                inspected => inspected.and_then(|found| judge(client, scope, &found, home, &environment)),
            };
            findings.check("clients", verdict);
            found_any = true;
        }
    }
    if !found_any {
        findings.note("clients", "no agent is connected".into(), Some("Run `hookctl connect CLIENT`.".into()));
    }
}

fn judge(client: Client, scope: Scope, found: &Inspection, home: &Home, environment: &Environment) -> Result<String> {
    let connect = format!("`hookctl connect {client}{}`", if scope == Scope::User { "" } else { " --project" });
    let file = found.file.display();
    let fault = |what: String| Err(Error::failed(format!("{client}: {file} {what}")).hint(format!("Run {connect}.")));
    if let Some(program) = found.program.as_ref().filter(|_| !found.program_exists) {
        return fault(format!("names {}, which can't be run", program.display()));
    }
    let theirs = found.state_home.clone().unwrap_or_else(|| environment.home().join(".hookctl"));
    let real = |path: &Path| Home::absolute(path).ok().map(|path| path.canonicalize().unwrap_or(path));
    if real(&theirs) != real(home.path()) {
        return fault(format!("leads to the memory in {}, not {}", theirs.display(), home.path().display()));
    }
    Ok(match found.hooks {
        Some(false) => format!("{client}, in {file}, without working lifecycle hooks; {connect} adds them"),
        _ => format!("{client}, in {file}"),
    })
}
