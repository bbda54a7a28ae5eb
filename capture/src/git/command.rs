//! Builds git commands that only read, whatever the repository's or the person's settings say.

use std::{
    ffi::{OsStr, OsString},
    fs::File,
    io,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
    time::Duration,
};

use hookctl_wire::{Error, Result, platform};

use super::{Cancel, Running};

const DEADLINE: Duration = Duration::from_secs(120);

/// Settings that would run a program, write the index, or change the shape of git's output.
const OVERRIDES: &[&str] = &[
    // Old versions would take `false` for a program.
    "core.fsmonitor=",
    "core.quotePath=false",
    "color.ui=false",
    "color.status=false",
    "color.diff=false",
    "diff.autoRefreshIndex=false",
    "diff.suppressBlankEmpty=false",
    "i18n.logOutputEncoding=UTF-8",
    "log.showSignature=false",
    "log.showRoot=true",
    "log.follow=false",
    "log.mailmap=true",
    "status.relativePaths=false",
    "status.aheadBehind=true",
    "protocol.allow=never",
];

/// What a git hook inherits about its own repository, and what would change how arguments are read.
pub(super) const INHERITED: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_CONFIG_COUNT",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DIFF_OPTS",
    "GIT_DIR",
    "GIT_EXTERNAL_DIFF",
    "GIT_GLOB_PATHSPECS",
    "GIT_GRAFT_FILE",
    "GIT_ICASE_PATHSPECS",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// Git, as run in one folder.
#[derive(Debug, Clone)]
pub struct Git {
    dir: PathBuf,
    settings: Vec<(OsString, OsString)>,
    cancel: Cancel,
    deadline: Duration,
}

impl Git {
    pub fn at(dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into(), settings: Vec::new(), cancel: Cancel::default(), deadline: DEADLINE }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Overrides one setting. With `--config-env` a key may hold any character, and it reaches submodules.
    #[must_use]
    pub fn with(mut self, key: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.settings.push((key.into(), value.into()));
        self
    }

    /// The same settings in another folder, such as a submodule.
    #[must_use]
    pub fn within(&self, dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into(), ..self.clone() }
    }

    #[must_use]
    pub fn cancelled_by(self, cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), ..self }
    }

    #[must_use]
    pub fn with_deadline(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// A command with no input. Paths that a user supplied go through [`literal`](super::literal) first.
    pub fn command<A: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = A>) -> Command {
        let mut command = Command::new("git");
        command.arg("-C").arg(&self.dir).args(["--no-optional-locks", "--no-pager"]);
        for setting in OVERRIDES {
            command.args(["-c", setting]);
        }
        for name in INHERITED {
            command.env_remove(name);
        }
        for (n, (key, value)) in self.settings.iter().enumerate() {
            let variable = format!("HOOKCTL_GIT_SETTING_{n}");
            command.arg(OsString::from_iter(["--config-env=".as_ref(), &**key, format!("={variable}").as_ref()]));
            command.env(variable, value);
        }
        // English messages, UTF-8 for case-insensitive matching, and no transport even where the config allows one.
        command.envs([
            ("LC_ALL", platform::UTF8_LOCALE),
            ("LANGUAGE", "en"),
            ("GIT_NO_LAZY_FETCH", "1"),
            ("GIT_ALLOW_PROTOCOL", ""),
            ("GIT_TERMINAL_PROMPT", "0"),
            ("GIT_FLUSH", "0"),
            // One ref to a missing object must not hide the others.
            ("GIT_REF_PARANOIA", "0"),
        ]);
        command.args(args).stdin(Stdio::null());
        command
    }

    /// Starts git, to read its output as it comes.
    pub fn start<A: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = A>) -> Result<Running> {
        self.feed(args, Vec::new())
    }

    /// Starts git with `input` on its stdin.
    pub fn feed<A: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = A>, input: Vec<u8>) -> Result<Running> {
        Running::spawn(self.command(args), input, self.cancel.clone(), self.deadline).map_err(Self::not_started)
    }

    /// Starts git with the rest of a file on its stdin.
    pub fn feed_file<A: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = A>, input: File) -> Result<Running> {
        let mut command = self.command(args);
        command.stdin(input);
        Running::spawn(command, Vec::new(), self.cancel.clone(), self.deadline).map_err(Self::not_started)
    }

    /// Runs git to its end, whatever its exit status.
    pub fn attempt<A: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = A>) -> Result<Output> {
        self.start(args)?.collect()
    }

    /// What git printed, or its complaint as the error.
    pub fn output<A: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = A>) -> Result<Vec<u8>> {
        self.start(args)?.output()
    }

    /// What git printed, without the last line end; `None` where it answered with a failing exit status.
    pub fn answer<A: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = A>) -> Result<Option<String>> {
        let output = self.attempt(args)?;
        Ok(output.status.success().then(|| super::text(output.stdout.trim_ascii_end())))
    }

    pub fn not_started(error: io::Error) -> Error {
        match error.kind() {
            io::ErrorKind::NotFound => Error::failed("git was not found on PATH")
                .hint("Install git 2.31 or newer; if the daemon is running, follow with `hookctl daemon restart`."),
            _ => Error::failed(format!("git could not be started: {error}")),
        }
    }

    pub fn complaint(stderr: &[u8]) -> Error {
        let text = String::from_utf8_lossy(stderr);
        let said = text.trim();
        let error = Error::failed(format!("git: {}", said.strip_prefix("fatal: ").unwrap_or(said)));
        // Each version of git has its own words for it.
        if ["lazy fetching", "promisor", "' not allowed", "Cannot read blob", "unable to read"]
            .iter()
            .any(|words| said.contains(words))
        {
            return error.hint(
                "An object is missing, as in a partial clone, and hookctl never fetches. Run the same query with git once.",
            );
        }
        if said.contains("Operation not permitted") { error.hint(platform::DENIAL_REMEDY) } else { error }
    }
}
