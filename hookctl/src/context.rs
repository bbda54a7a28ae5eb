//! Where a command runs, and how it asks the daemon.

use std::{
    env, io,
    path::{Path, PathBuf},
};

use hookctl_capture::{agent, git::Layout};
use hookctl_setup::{Environment, Installation, Programs};
use hookctl_wire::{
    Error, Home, Result,
    client::Connection,
    kept,
    message::{Call, Format, Output},
    op::Op,
};
use serde::{Serialize, de::DeserializeOwned};

use crate::{console, progress::Meter};

#[derive(Clone)]
pub struct Context {
    pub home: Home,
    /// Absolute; it need not exist.
    pub repo: PathBuf,
    pub cwd: PathBuf,
    pub json: bool,
}

impl Context {
    pub fn new(repo: Option<&Path>, json: bool) -> Result<Self> {
        let repo = repo.map(Home::absolute).transpose()?;
        let cwd = env::current_dir().and_then(|cwd| cwd.canonicalize()).or_else(|error| {
            repo.clone().ok_or_else(|| match error.kind() {
                io::ErrorKind::PermissionDenied => Error::denied(Path::new("the current folder"), error),
                _ => Error::invalid(format!("can't open the current folder: {error}"))
                    .hint("Change to a folder that exists, or name the repository with --repo."),
            })
        })?;
        Ok(Self { home: Home::from_env()?, repo: repo.unwrap_or_else(|| cwd.clone()), cwd, json })
    }

    /// For work that concerns no repository, and so succeeds even from a deleted folder.
    pub fn anywhere(json: bool) -> Result<Self> {
        Self::at(Path::new("/")).map(|context| Self { json, ..context })
    }

    pub fn at(folder: &Path) -> Result<Self> {
        Ok(Self { home: Home::from_env()?, repo: folder.to_owned(), cwd: folder.to_owned(), json: false })
    }

    pub fn layout(&self) -> Result<Layout> {
        Layout::find(&self.repo)
    }

    /// The form that the person asked for.
    pub fn format(&self) -> Format {
        match self.json {
            true => Format::Json,
            false if console::has_color() => Format::Color,
            false => Format::Text,
        }
    }

    pub fn request(&self, op: Op, format: Format) -> Call {
        Call { repo: self.repo.clone(), cwd: self.cwd.clone(), format, op }
    }

    /// Starts the daemon if need be, and shows its progress.
    pub fn call(&self, op: Op, format: Format) -> Result<Output> {
        let mut meter = Meter::new();
        let connection = Connection::open(&self.home, None)?;
        connection.call(&self.request(op, format), |step| {
            if step.done > 0 {
                meter.show(&format!("{}: {}", step.what, step.done));
            }
        })
    }

    /// Prints the daemon's own wording.
    pub fn relay(&self, op: Op) -> Result<()> {
        present(&self.call(op, self.format())?)
    }

    /// An answer as data, for us to word.
    pub fn fetch<T: DeserializeOwned>(&self, op: Op) -> Result<T> {
        let output = self.call(op, Format::Json)?;
        output.remarks.iter().for_each(|remark| console::remark(remark));
        Ok(serde_json::from_str(&output.text)?)
    }

    /// Prints whichever form was asked for.
    pub fn report(&self, data: &impl Serialize, text: impl AsRef<str>) -> Result<()> {
        if self.json { console::json(data) } else { console::say(text) }
    }
}

pub fn present(output: &Output) -> Result<()> {
    console::verbatim(&output.text)?;
    output.remarks.iter().for_each(|remark| console::remark(remark));
    Ok(())
}

pub fn detected_agent() -> Option<String> {
    agent::from_environment(|name| env::var(name).ok())
}

pub fn agent(named: Option<String>) -> String {
    named.filter(|name| !name.trim().is_empty()).or_else(detected_agent).unwrap_or_else(|| agent::USER.to_owned())
}

/// This installation's programs, for use at once.
pub fn programs() -> Result<Programs> {
    installation().map(Installation::present)
}

/// The programs by paths that hooks and settings may name, which may take a copy of them.
pub fn lasting_programs() -> Result<Programs> {
    let home = Home::from_env()?;
    match installation()? {
        Installation::Fleeting(folder) => kept::keep(&home, &folder).map(|copy| Programs::within(&copy)),
        Installation::Lasting(programs) => {
            // Other repositories' hooks may still name a copy from an earlier installation. `doctor` reports a bad one.
            if let Some(folder) =
                env::current_exe()?.canonicalize()?.parent().filter(|_| kept::is_copy(&home.programs()))
            {
                let _ = kept::keep(&home, folder);
            }
            Ok(programs)
        }
    }
}

fn installation() -> Result<Installation> {
    Ok(Installation::locate(&env::current_exe()?, env::args_os().next().as_deref(), &environment()?))
}

pub fn environment() -> Result<Environment> {
    Ok(Environment::new(Home::user_folder()?, env::vars_os()))
}
