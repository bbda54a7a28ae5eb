//! The person's home and variables, as a value.

use std::{
    collections::HashMap,
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
};

use crate::{Tenure, unix};

#[derive(Debug, Clone)]
pub struct Environment {
    home: PathBuf,
    variables: HashMap<OsString, OsString>,
}

impl Environment {
    /// A program passes `std::env::vars_os()`.
    pub fn new<K: Into<OsString>, V: Into<OsString>>(
        home: impl Into<PathBuf>,
        variables: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        let variables = variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        Self { home: home.into(), variables }
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    /// An empty variable counts as unset.
    pub fn variable(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    /// `HOOKCTL_HOME`, which whatever we set up must carry along to reach the same daemon.
    pub fn state_home(&self) -> Option<PathBuf> {
        self.path("HOOKCTL_HOME")
    }

    /// Where `PATH` has this program, leaving out the caches that `npx` and `uvx` put there for the moment.
    pub fn lasting_program(&self, name: &str) -> Option<PathBuf> {
        let folders = self.search_path().filter(|folder| Tenure::of(folder, self) != Tenure::Cache);
        folders.map(|folder| folder.join(name)).find(|program| unix::is_executable(program))
    }

    /// The absolute folders of `PATH`.
    pub(crate) fn search_path(&self) -> impl Iterator<Item = PathBuf> {
        self.variable("PATH").into_iter().flat_map(std::env::split_paths).filter(|folder| folder.is_absolute())
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.variables.iter()
    }

    /// The XDG config folder, where other programs keep settings. hookctl's own state never depends on it.
    pub(crate) fn config_home(&self) -> PathBuf {
        let set = self.variable("XDG_CONFIG_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        set.unwrap_or_else(|| self.home.join(".config"))
    }

    /// A variable that names a path, made absolute because it will be used from other folders.
    pub(crate) fn path(&self, name: &str) -> Option<PathBuf> {
        let path = Path::new(self.variable(name)?);
        match path.strip_prefix("~") {
            Ok(rest) => Some(self.home.join(rest)),
            Err(_) => std::path::absolute(path).ok(),
        }
    }
}
