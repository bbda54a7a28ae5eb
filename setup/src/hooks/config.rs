//! Hooks in the repository's config, which git runs from version 2.54.

use std::collections::HashMap;

use hookctl_capture::git::Git;
use hookctl_wire::Result;

use super::{
    HOOKS,
    report::{Fault, Verdict},
    script::{self, Scripts},
};

pub fn is_supported(git: &Git) -> Result<bool> {
    let said = git.output(["version"])?;
    let said = String::from_utf8_lossy(&said);
    let mut numbers = said.trim_start_matches("git version ").split('.').map(|part| part.trim().parse().unwrap_or(0));
    Ok((numbers.next(), numbers.next()) >= (Some(2u32), Some(54)))
}

pub fn install(git: &Git, scripts: &Scripts) -> Result<()> {
    let settings = Settings::read(git)?;
    for hook in HOOKS {
        for (key, value) in [("command", &*scripts.command(hook)), ("event", hook)] {
            if settings.get(hook, key) != Some(value) {
                change(git, &["--replace-all", &format!("{}.{key}", section(hook)), value])?;
            }
        }
    }
    Ok(())
}

pub fn uninstall(git: &Git) -> Result<()> {
    let local = Settings::read_from(git, &["--local"])?;
    for hook in HOOKS {
        if ["command", "event", "enabled"].iter().any(|key| local.get(hook, key).is_some()) {
            change(git, &["--remove-section", &section(hook)])?;
        }
    }
    Ok(())
}

/// Every `hook.*` setting.
pub struct Settings(HashMap<String, String>);

impl Settings {
    pub fn read(git: &Git) -> Result<Self> {
        Self::read_from(git, &[])
    }

    fn read_from(git: &Git, scope: &[&str]) -> Result<Self> {
        // Finding nothing is a failure to git, and an empty list to us.
        let found = git.attempt([&["config"], scope, &["-z", "--get-regexp", r"^hook\."]].concat())?.stdout;
        let found = String::from_utf8_lossy(&found);
        let pairs = found.split('\0').filter_map(|entry| entry.split_once('\n'));
        Ok(Self(pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()))
    }

    /// `None` if the config doesn't hold this hook.
    pub fn check(&self, hook: &str) -> Option<Verdict> {
        let command = self.get(hook, "command").filter(|_| self.get(hook, "event") == Some(hook))?;
        let is_off = |key: &String| {
            self.0.get(key).is_some_and(|value| matches!(&*value.to_lowercase(), "false" | "no" | "off" | "0" | ""))
        };
        Some(match [format!("{}.enabled", section(hook)), format!("hook.{hook}.enabled")].into_iter().find(is_off) {
            Some(key) => Err(Fault {
                reason: format!("switched off by {key}"),
                remedy: format!("Run `git config {key} true` in this repository."),
            }),
            None => script::check_program(command),
        })
    }

    fn get(&self, hook: &str, key: &str) -> Option<&str> {
        self.0.get(&format!("{}.{key}", section(hook))).map(String::as_str)
    }
}

fn section(hook: &str) -> String {
    format!("hook.hookctl-{hook}")
}

fn change(git: &Git, args: &[&str]) -> Result<()> {
    match git.output([&["config", "--local"], args].concat()) {
        Ok(_) => Ok(()),
        Err(error) => Err(error.hint("Check that the repository's config file can be written, then try again.")),
    }
}
