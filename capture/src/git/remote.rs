//! The only git commands that use the network. Unlike all others they run as the user's own would: with their
//! environment, credential helpers, ssh and URL rewrites.

use std::{
    cell::OnceCell,
    env,
    ffi::OsString,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
    time::Duration,
};

use hookctl_wire::{
    Error, Result, platform,
    sync::{Destination, Survey},
};

use super::{Cancel, Git, Running, command::INHERITED, fields, text};
use crate::redact::redact;

/// The parts of a repository's config that say how a remote is reached.
const NETWORK: [&str; 10] = [
    "core.askpass",
    "core.gitproxy",
    "core.sshcommand",
    "credential.",
    "http.",
    "protocol.",
    "remote.",
    "ssh.",
    "transfer.",
    "url.",
];
/// Those of a remote that are about its branches.
const NOT_OURS: [&str; 7] = [".fetch", ".push", ".mirror", ".prune", ".prunetags", ".promisor", ".partialclonefilter"];
/// No hook runs, no process stays behind, and what arrives stays packed.
const IN_MIRROR: [&str; 6] = [
    "core.hooksPath=/dev/null",
    "hook.reference-transaction.enabled=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "fetch.unpackLimit=1",
    "fetch.writeCommitGraph=false",
];

/// Who could answer a prompt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attendance {
    Terminal,
    /// A script or an agent asked. Whatever it has set up to give credentials may do so.
    Script,
    Nobody,
}

pub struct Remote<'a> {
    root: &'a Path,
    mirror: PathBuf,
    destination: &'a Destination,
    source: &'a str,
    attendance: Attendance,
    borrowed: OnceCell<Vec<(OsString, OsString)>>,
}

impl<'a> Remote<'a> {
    /// `root` is the user's work tree, and `mirror` the bare repository that is fetched into and pushed from.
    pub fn new(
        root: &'a Path,
        mirror: PathBuf,
        Survey { destination, source, .. }: &'a Survey,
        attendance: Attendance,
    ) -> Self {
        Self { root, mirror, destination, source, attendance, borrowed: OnceCell::new() }
    }

    /// `None` if the remote has no such ref.
    pub fn tip(&self) -> Result<Option<String>> {
        let reference = &self.destination.reference;
        let listing = self.run(self.git().args(["ls-remote", "--", self.source, reference]))?;
        let is_ours = |line: &str| Some(line.strip_suffix(reference.as_str())?.strip_suffix('\t')?.to_owned());
        Ok(text(&listing).lines().find_map(is_ours))
    }

    /// Leaves the tip in the mirror's `FETCH_HEAD`. No ref is written, so a killed fetch leaves none locked.
    pub fn fetch(&self, only_tip: bool) -> Result<()> {
        let mut git = self.in_mirror()?;
        git.args(["fetch", "--quiet", "--no-tags", "--no-prune", "--no-recurse-submodules", "--refmap="]);
        git.args(only_tip.then_some("--depth=1")).args(["--", self.source, &self.destination.reference]);
        self.run(&mut git).map(drop)
    }

    /// Moves the ref only if it is still at `from`.
    pub fn push(&self, commit: &str, from: Option<&str>) -> Result<()> {
        let Destination { remote, reference, .. } = self.destination;
        let mut git = self.in_mirror()?;
        git.args(["push", "--quiet", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"]);
        git.arg(format!("--force-with-lease={reference}:{}", from.unwrap_or_default()));
        self.run(git.arg(remote).arg(format!("{commit}:{reference}"))).map(drop)
    }

    fn git(&self) -> Command {
        let mut git = Command::new("git");
        git.current_dir(self.root).env("LANGUAGE", "en").stdin(Stdio::null());
        INHERITED.iter().filter(|name| !name.starts_with("GIT_CONFIG_")).for_each(|name| _ = git.env_remove(name));
        // Left to itself, ssh would wait at a terminal that nobody is looking at.
        let no_ssh_prompt = [("SSH_ASKPASS", "false"), ("SSH_ASKPASS_REQUIRE", "force")];
        match self.attendance {
            Attendance::Terminal => {}
            Attendance::Script => {
                git.env("GIT_TERMINAL_PROMPT", "0");
                git.envs(no_ssh_prompt.into_iter().filter(|_| env::var_os("SSH_ASKPASS").is_none()));
            }
            Attendance::Nobody => {
                git.envs([("GIT_TERMINAL_PROMPT", "0"), ("GIT_ASKPASS", ""), ("GCM_INTERACTIVE", "never")]);
                git.envs([("GIT_HTTP_LOW_SPEED_LIMIT", "1"), ("GIT_HTTP_LOW_SPEED_TIME", "30")]).envs(no_ssh_prompt);
                git.args(["-c", "credential.interactive=false"]);
            }
        }
        git
    }

    fn in_mirror(&self) -> Result<Command> {
        let mut git = self.git();
        git.arg("--git-dir").arg(&self.mirror);
        let borrowed = match self.borrowed.get() {
            Some(borrowed) => borrowed,
            None => {
                let own = self.run(self.git().args(["config", "--list", "-z"]))?;
                let seen = self.run(self.git().arg("--git-dir").arg(&self.mirror).args(["config", "--list", "-z"]))?;
                self.borrowed.get_or_init(|| missing_settings(&own, &seen))
            }
        };
        // A value may be a token, and so stays off the command line.
        for (n, (key, value)) in borrowed.iter().enumerate() {
            let variable = format!("HOOKCTL_GIT_SETTING_{n}");
            git.arg(OsString::from_iter(["--config-env=".as_ref(), &**key, format!("={variable}").as_ref()]));
            git.env(variable, value);
        }
        git.args(IN_MIRROR.iter().flat_map(|setting| ["-c", setting]));
        Ok(git)
    }

    fn run(&self, git: &mut Command) -> Result<Vec<u8>> {
        let Output { status, stdout, stderr } = match self.attendance {
            // It must share our process group to prompt, and the person can interrupt it.
            Attendance::Terminal => git.output().map_err(Git::not_started)?,
            unattended => {
                let minutes = if unattended == Attendance::Nobody { 2 } else { 10 };
                let git = std::mem::replace(git, Command::new("git"));
                let running = Running::spawn(git, Vec::new(), Cancel::default(), Duration::from_secs(minutes * 60));
                let output = running.map_err(Git::not_started)?.collect();
                output.map_err(|_| Error::failed(format!("git was stopped after {minutes} minutes")))?
            }
        };
        let said = text(&stderr);
        let said = Vec::from_iter(said.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with("hint:")));
        if status.success() { Ok(stdout) } else { Err(Error::failed(redact(&said.join("\n")))) }
    }
}

/// The network settings that the user's repository has and the mirror lacks: its own, and those that are included
/// for its folder or its remote. One that git sees already must not come twice, as a second `Authorization` would.
fn missing_settings(own: &[u8], seen: &[u8]) -> Vec<(OsString, OsString)> {
    let mut seen = Vec::from_iter(fields(seen));
    let is_missing = |setting: &&[u8]| seen.iter().position(|it| it == setting).map(|at| seen.remove(at)).is_none();
    let for_network = |setting: &[u8]| {
        let mut parts = setting.splitn(2, |&byte| byte == b'\n');
        let (key, value) = (parts.next()?, parts.next().unwrap_or(b"true"));
        let is_wanted = NETWORK.iter().any(|start| key.starts_with(start.as_bytes()))
            && !NOT_OURS.iter().any(|end| key.ends_with(end.as_bytes()));
        is_wanted.then(|| (platform::os_string(key), platform::os_string(value)))
    };
    fields(own).filter(is_missing).filter_map(for_network).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mirror_borrows_only_what_it_lacks_of_the_way_to_the_remote() {
        let global = "user.name\nA\0http.extraheader\nX: 1\0";
        let own = format!(
            "{global}core.sshcommand\nssh -i work\0core.hookspath\n.husky\0remote.origin.url\nme:app\0\
             remote.origin.fetch\n+refs/*:refs/*\0remote.origin.mirror\0credential.helper\n\0http.sslverify\0"
        );
        let missing = missing_settings(own.as_bytes(), format!("{global}core.bare\ntrue\0").as_bytes());
        let wanted = [
            ("core.sshcommand", "ssh -i work"),
            ("remote.origin.url", "me:app"),
            ("credential.helper", ""),
            ("http.sslverify", "true"),
        ];
        assert_eq!(missing, wanted.map(|(key, value)| (key.into(), value.into())));
    }
}
