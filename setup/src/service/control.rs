//! Talks to `systemctl` and `launchctl`.

use std::{
    path::Path,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use hookctl_wire::{Error, Result};

use super::{LABEL, Manager, UNIT};
use crate::{Environment, shell, unix};

const ON_DEMAND: &str = "hookctl keeps working without a service: any client starts the daemon on demand.";

/// A user service manager that has answered.
pub struct Control<'a> {
    manager: Manager,
    environment: &'a Environment,
}

impl<'a> Control<'a> {
    pub fn reach(manager: Manager, environment: &'a Environment) -> Result<Self> {
        let control = Self { manager, environment };
        let answer = match manager {
            Manager::Systemd => control.run(&["show-environment"]),
            Manager::Launchd => control.run(&["print", &domain()]),
        };
        answer.map(|()| control).map_err(|error| {
            Error::failed(format!("there is no {manager} user service manager here ({})", error.message))
                .hint(ON_DEMAND)
        })
    }

    pub fn start(&self, file: &Path) -> Result<()> {
        match self.manager {
            Manager::Systemd => {
                self.run(&["daemon-reload"])?;
                self.run(&["enable", UNIT])?;
                self.run(&["restart", UNIT])
            }
            Manager::Launchd => {
                self.stop()?;
                self.run(&["enable", &target()])?;
                self.run(&["bootstrap", &domain(), shell::text(file)?])
            }
        }
    }

    pub fn stop(&self) -> Result<()> {
        let is_loaded = || self.run(&["print", &target()]).is_ok();
        match self.manager {
            Manager::Systemd => self.run(&["disable", "--now", UNIT]),
            Manager::Launchd if is_loaded() => {
                self.run(&["bootout", &target()])?;
                // `bootout` may return before the job has gone, and `bootstrap` fails until it has.
                let deadline = Instant::now() + Duration::from_secs(5);
                while is_loaded() && Instant::now() < deadline {
                    thread::sleep(Duration::from_millis(50));
                }
                Ok(())
            }
            Manager::Launchd => Ok(()),
        }
    }

    /// Makes systemd forget a removed unit. It would at the next login anyway, so a failure doesn't matter.
    pub fn reload(&self) {
        if self.manager == Manager::Systemd {
            let _ = self.run(&["daemon-reload"]);
        }
    }

    fn run(&self, args: &[&str]) -> Result<()> {
        let (program, scope) = match self.manager {
            Manager::Systemd => ("systemctl", Some("--user")),
            Manager::Launchd => ("launchctl", None),
        };
        let mut command = Command::new(program);
        command.env_clear().envs(self.environment.variables()).args(scope).args(args).stdin(Stdio::null());
        let cause = match command.output() {
            Ok(output) if output.status.success() => return Ok(()),
            Ok(output) if output.stderr.is_empty() => output.status.to_string(),
            Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
            Err(error) => error.to_string(),
        };
        Err(Error::failed(format!("`{program} {}` failed: {cause}", args.join(" ")))
            .hint(format!("Fix that and try again. {ON_DEMAND}")))
    }
}

fn domain() -> String {
    format!("gui/{}", unix::user_id())
}

fn target() -> String {
    format!("{}/{LABEL}", domain())
}
