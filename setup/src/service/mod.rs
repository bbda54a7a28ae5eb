//! Starts the daemon at login, through systemd or launchd.

mod control;
mod unit;

use std::{fmt, fs, path::PathBuf, str::FromStr};

use hookctl_wire::{Error, Result};
pub use unit::render;

use self::control::Control;
use crate::{Environment, Programs, Templates, files, unix};

const UNIT: &str = "hookctl.service";
const LABEL: &str = "dev.hookctl.daemon";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Manager {
    Systemd,
    Launchd,
}

impl Manager {
    /// The one that this platform has.
    pub const NATIVE: Self = if unix::IS_MACOS { Self::Launchd } else { Self::Systemd };

    /// Where the unit is once installed.
    pub fn file(self, environment: &Environment) -> PathBuf {
        match self {
            Self::Systemd => environment.config_home().join("systemd/user").join(UNIT),
            Self::Launchd => environment.home().join(format!("Library/LaunchAgents/{LABEL}.plist")),
        }
    }
}

impl fmt::Display for Manager {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Systemd => "systemd",
            Self::Launchd => "launchd",
        })
    }
}

impl FromStr for Manager {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        [Self::Systemd, Self::Launchd].into_iter().find(|manager| manager.to_string() == name).ok_or_else(|| {
            Error::invalid(format!("no service manager is called {name:?}")).hint("Choose systemd or launchd.")
        })
    }
}

/// Writes the unit, enables it and starts it, and returns its path. A failure leaves the file as it was.
///
/// Stop a daemon that was started on demand first: while it holds the lock, the service's own exits at once.
pub fn install(
    manager: Manager,
    programs: &Programs,
    templates: &Templates,
    environment: &Environment,
) -> Result<PathBuf> {
    let text = render(manager, programs, templates, environment)?;
    let control = Control::reach(manager, environment)?;
    let file = manager.file(environment);
    let before = fs::read_to_string(&file).ok();
    files::write(&file, &text, 0o644)?;
    if let Err(error) = control.start(&file) {
        match before {
            Some(before) => files::write(&file, &before, 0o644)?,
            None => {
                // It may have been enabled before it failed to start; the first error is the one to report.
                let _ = control.stop();
                files::remove(&file)?;
            }
        }
        control.reload();
        return Err(error);
    }
    Ok(file)
}

/// Stops the service and removes its unit, whose path it returns; `None` if there was none.
pub fn uninstall(manager: Manager, environment: &Environment) -> Result<Option<PathBuf>> {
    let file = manager.file(environment);
    if !files::is_taken(&file) {
        return Ok(None);
    }
    let control = Control::reach(manager, environment).ok();
    control.iter().try_for_each(Control::stop)?;
    files::remove(&file)?;
    // With no manager to ask, the link that `systemctl enable` made is ours to remove.
    let link = file.with_file_name("default.target.wants").join(UNIT);
    if link.is_symlink() {
        files::remove(&link)?;
    }
    control.iter().for_each(Control::reload);
    Ok(Some(file))
}
