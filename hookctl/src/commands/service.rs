//! `hookctl service`.

use std::process::{Command, Stdio};

use hookctl_setup::{
    Templates,
    service::{self, Manager},
};
use hookctl_wire::{Result, lifecycle};
use serde_json::json;

use crate::{
    args::ServiceAction,
    console,
    context::{self, Context},
};

pub fn run(context: &Context, templates: &Templates, action: ServiceAction, manager: Option<Manager>) -> Result<()> {
    let manager = manager.unwrap_or(Manager::NATIVE);
    let environment = context::environment()?;
    let file = manager.file(&environment);
    let mut data = json!({"manager": manager.to_string(), "file": file.to_string_lossy()});
    let text = match action {
        ServiceAction::Print => {
            let unit = service::render(manager, &context::lasting_programs()?, templates, &environment)?;
            data["unit"] = unit.as_str().into();
            unit
        }
        ServiceAction::Install => {
            let programs = context::lasting_programs()?;
            // A daemon started on demand holds the lock that the service's needs, but stays if nothing can replace it.
            if is_present(manager) {
                lifecycle::stop(&context.home)?;
            }
            service::install(manager, &programs, templates, &environment)?;
            data["changed"] = true.into();
            format!("The daemon now starts at login, through {}.", console::path(&file))
        }
        ServiceAction::Uninstall => {
            let removed = service::uninstall(manager, &environment)?.is_some();
            data["changed"] = removed.into();
            match removed {
                true => format!("Removed {}. The daemon starts on demand again.", console::path(&file)),
                false => format!("No {manager} service is installed."),
            }
        }
    };
    context.report(&data, text)
}

fn is_present(manager: Manager) -> bool {
    let domain = format!("gui/{}", rustix::process::getuid().as_raw());
    let (program, arguments) = match manager {
        Manager::Systemd => ("systemctl", ["--user", "show-environment"]),
        Manager::Launchd => ("launchctl", ["print", &domain]),
    };
    Command::new(program).args(arguments).stdin(Stdio::null()).output().is_ok_and(|output| output.status.success())
}
