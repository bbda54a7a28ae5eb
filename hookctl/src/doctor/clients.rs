//! Checks that each connected client's server and hooks would start this installation, with this memory.

use std::path::{Path, PathBuf};

use hookctl_capture::git::Layout;
use hookctl_setup::{
    Environment, Tenure,
    clients::{self, Client, Handler, Inspection, Scope},
};
use hookctl_wire::{Error, Home};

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
            match clients::inspect(client, scope, &environment) {
                Ok(found) if !found.connected && found.handlers.is_empty() => continue,
                Ok(found) => Connection { client, scope, found, home, environment: &environment }.judge(findings),
                Err(error) => findings.fault("clients", error),
            }
            found_any = true;
        }
    }
    if !found_any {
        findings.note("clients", "no agent is connected".into(), Some("Run `hookctl connect CLIENT`.".into()));
    }
}

struct Connection<'a> {
    client: Client,
    scope: Scope<'a>,
    found: Inspection,
    home: &'a Home,
    environment: &'a Environment,
}

impl Connection<'_> {
    fn judge(&self, findings: &mut Findings) {
        let Self { client, found, .. } = self;
        let faults: Vec<_> =
            self.server_fault().into_iter().chain(found.handlers.iter().filter_map(|it| self.hook_fault(it))).collect();
        if !faults.is_empty() {
            return faults.into_iter().for_each(|fault| findings.fault("clients", fault));
        }
        let (file, hooks_file) = (found.file.display(), found.hooks_file.display());
        match found.connected {
            true => findings.ok("clients", format!("{client}, in {file}")),
            false => findings.ok("clients", format!("{client}, lifecycle hooks only, in {hooks_file}")),
        }
        if let Some(program) = self.fleeting_program() {
            let detail = format!("{client} runs {}, which an upgrade or a cleared cache may remove", program.display());
            findings.note("clients", detail, Some(format!("Run {}.", self.connect())));
        }
        // No fault: `--no-hooks` is a fair choice, and an earlier version's hooks go on doing what they did.
        if found.hooks == Some(false) {
            let lack = match (&found.missing[..], found.handlers.is_empty()) {
                ([], true) => format!("the plugin {hooks_file} is missing, so conversations aren't recorded"),
                ([], false) => format!("the plugin {hooks_file} is not this version's"),
                (events, _) => format!(
                    "lifecycle hooks are missing from {hooks_file} ({}), so conversations aren't fully recorded",
                    events.join(", ")
                ),
            };
            findings.note("clients", format!("{client}: {lack}"), Some(format!("Run {}.", self.connect())));
        }
    }

    /// As an earlier version's `connect` may have written.
    fn fleeting_program(&self) -> Option<&Path> {
        let ours = self.found.handlers.iter().filter(|handler| handler.is_ours).map(|handler| &handler.program);
        let mut programs = [&self.found.program].into_iter().chain(ours).flatten().map(PathBuf::as_path);
        programs.find(|it| it.parent().is_some_and(|folder| Tenure::of(folder, self.environment) != Tenure::Lasting))
    }

    fn server_fault(&self) -> Option<Error> {
        let Self { client, found, .. } = self;
        let what =
            self.unrunnable(found.program.as_ref()?).or_else(|| self.other_memory(found.state_home.as_deref()))?;
        Some(
            Error::failed(format!("{client}: {} {what}", found.file.display()))
                .hint(format!("Run {}.", self.connect())),
        )
    }

    /// Our hooks are silent when their program is gone, so nothing else would ever tell.
    fn hook_fault(&self, handler: &Handler) -> Option<Error> {
        let unrunnable = handler.program.as_ref().and_then(|program| self.unrunnable(program));
        // A person's own command may get its `HOOKCTL_HOME` in ways that can't be seen here.
        let what =
            unrunnable.or_else(|| self.other_memory(handler.state_home.as_deref()).filter(|_| handler.is_ours))?;
        let remedy = match handler.is_ours {
            true => format!("Run {}.", self.connect()),
            false => format!("hookctl didn't write this hook, so correct or remove it there: {}", handler.command),
        };
        let file = self.found.hooks_file.display();
        Some(Error::failed(format!("{}: a lifecycle hook in {file} {what}", self.client)).hint(remedy))
    }

    fn unrunnable(&self, program: &Path) -> Option<String> {
        (!clients::is_runnable(program, self.environment))
            .then(|| format!("names {}, which can't be run", program.display()))
    }

    fn other_memory(&self, state_home: Option<&Path>) -> Option<String> {
        let theirs = state_home.map_or_else(|| self.environment.home().join(".hookctl"), Path::to_owned);
        let real = |path: &Path| Home::absolute(path).ok().map(|path| path.canonicalize().unwrap_or(path));
        (real(&theirs) != real(self.home.path()))
            .then(|| format!("leads to the memory in {}, not {}", theirs.display(), self.home.path().display()))
    }

    fn connect(&self) -> String {
        format!("`hookctl connect {}{}`", self.client, if self.scope == Scope::User { "" } else { " --project" })
    }
}
