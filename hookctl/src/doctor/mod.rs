//! `hookctl doctor`: follows the chain from git to the agent, and goes on past a fault to find the rest.

mod clients;
mod findings;
mod installation;
mod probe;
mod repositories;
mod round_trip;

use std::process::ExitCode;

use hookctl_wire::Result;
use serde_json::json;

use self::findings::Findings;
pub use self::installation::version_of;
use crate::{
    context::{self, Context},
    delivery,
};

pub fn run(context: &Context) -> Result<ExitCode> {
    let (home, programs) = (&context.home, context::programs()?);
    let mut findings = Findings::default();
    findings.check("git", installation::git());
    findings.check("state", installation::state_folder(home));
    findings.check("programs", installation::programs(&programs));
    let has_daemon = findings.check("daemon", installation::daemon(home));
    // After the daemon, whose start brings the copy up to date.
    if let Some(copy) = installation::copy(home) {
        findings.check("copy", copy);
    }
    if has_daemon {
        repositories::stores_and_watchers(context, &mut findings);
    }
    let layout = context.layout().ok();
    repositories::hooks(context, &mut findings);
    findings.check("spool", repositories::spool(home, has_daemon));
    findings.check("model", installation::model(home));
    clients::check(home, layout.as_ref(), &mut findings);
    if has_daemon {
        let registered = layout.filter(|layout| delivery::is_registered(home, layout));
        findings.check("mcp", round_trip::check(&programs.shim, home, registered.as_ref()));
    }
    let is_well = findings.faults() == 0;
    context.report(&json!({"ok": is_well, "checks": findings}), findings.describe())?;
    Ok(if is_well { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
