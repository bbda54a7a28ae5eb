//! Where the three programs are, by paths that will still lead to them after an upgrade or a cleared cache.

mod links;
mod shims;
mod tenure;

use std::{
    env::consts::EXE_SUFFIX,
    ffi::OsStr,
    path::{Path, PathBuf},
};

pub use tenure::Tenure;

use crate::Environment;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Programs {
    pub hookctl: PathBuf,
    pub daemon: PathBuf,
    pub shim: PathBuf,
}

/// The running installation.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Installation {
    /// These paths may be written into hooks and settings.
    Lasting(Programs),
    /// No lasting path leads to this folder, so what is set up needs a copy of it.
    Fleeting(PathBuf),
}

impl Programs {
    pub fn within(folder: &Path) -> Self {
        let named = |name| folder.join(format!("{name}{EXE_SUFFIX}"));
        Self { hookctl: named("hookctl"), daemon: named("hookctld"), shim: named("hookctl-mcp") }
    }

    pub fn all(&self) -> [&Path; 3] {
        [&self.hookctl, &self.daemon, &self.shim]
    }

    /// The folder of `hookctl`.
    pub fn folder(&self) -> &Path {
        self.hookctl.parent().unwrap_or(&self.hookctl)
    }
}

impl Installation {
    pub fn locate(current_exe: &Path, argv0: Option<&OsStr>, environment: &Environment) -> Self {
        let real = current_exe.canonicalize().unwrap_or_else(|_| current_exe.to_owned());
        let home = real.parent().unwrap_or(&real);
        let started_as: Vec<_> = argv0.map(Path::new).into_iter().chain([current_exe]).collect();
        let linked = || {
            Some(links::follow(home, &started_as, environment))
                .filter(|programs| programs.all().iter().all(|path| path.parent() != Some(home)))
        };
        let lasting = match Tenure::of(home, environment) {
            Tenure::Lasting => linked().or_else(|| Some(Programs::within(home))),
            Tenure::Versioned => linked().or_else(|| shims::find(home, environment)),
            Tenure::Cache => None,
        };
        lasting.map_or_else(|| Self::Fleeting(home.to_owned()), Self::Lasting)
    }

    /// Paths that work now, whether or not they will last.
    pub fn present(self) -> Programs {
        match self {
            Self::Lasting(programs) => programs,
            Self::Fleeting(folder) => Programs::within(&folder),
        }
    }
}
