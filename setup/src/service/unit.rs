//! The text of the systemd unit and the launchd property list.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use hookctl_wire::{Home, Result, lifecycle};

use super::{LABEL, Manager};
use crate::{Environment, Programs, Templates, Tenure, shell, templates::fill, unix};

const FROM_THE_MANAGER: [&str; 3] = ["HOME", "USER", "LOGNAME"];

/// Neither manager supplies the shell's variables, so the unit carries those that a daemon started on demand gets.
pub fn render(
    manager: Manager,
    programs: &Programs,
    templates: &Templates,
    environment: &Environment,
) -> Result<String> {
    let daemon = shell::text(&programs.daemon)?;
    let names = lifecycle::INHERITED.iter().filter(|name| !FROM_THE_MANAGER.contains(name));
    let carried = names.map(|&name| (name, carried(name, environment)));
    let mut lines = Vec::new();
    for (name, value) in carried.chain([(Home::VARIABLE, environment.state_home())]) {
        let Some(value) = value.as_deref().map(shell::text).transpose()? else { continue };
        lines.push(match manager {
            Manager::Systemd => format!("Environment={}", systemd_word(&format!("{name}={value}"))),
            Manager::Launchd => format!("    <key>{name}</key>\n    <string>{}</string>", xml(value)),
        });
    }
    let (template, daemon) = match manager {
        Manager::Systemd => (templates.systemd, systemd_command(daemon)),
        Manager::Launchd => (templates.launchd, xml(daemon)),
    };
    Ok(fill(template, &[("@DAEMON@", &daemon), ("@ENVIRONMENT@", &lines.join("\n")), ("@LABEL@", LABEL)]))
}

/// A config file's path is made absolute, since the daemon starts in another folder.
fn carried(name: &str, environment: &Environment) -> Option<PathBuf> {
    match name {
        "GIT_CONFIG_GLOBAL" | "GIT_CONFIG_SYSTEM" => environment.path(name),
        "PATH" => lasting_path(environment),
        _ => environment.variable(name).map(PathBuf::from),
    }
}

/// `npx` and version managers put folders on `PATH` that will go. The daemon needs it only for git and git's filters.
fn lasting_path(environment: &Environment) -> Option<PathBuf> {
    let has_git = |folder: &Path| {
        fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .any(|it| it.file_name().to_string_lossy().starts_with("git"))
    };
    let folders = environment.search_path().filter(|folder| match Tenure::of(folder, environment) {
        Tenure::Lasting => true,
        Tenure::Versioned => has_git(folder),
        Tenure::Cache => unix::is_executable(&folder.join("git")),
    });
    env::join_paths(folders).ok().filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// systemd refuses quotes and backslashes in a program's path however they are escaped, and treats `$` there unevenly.
/// It accepts them all in an argument, so such a path goes through the shell.
fn systemd_command(program: &str) -> String {
    if program.contains(['"', '\'', '\\', '$', '*', '?', '[']) {
        format!("/bin/sh -c 'exec \"$$0\"' {}", systemd_word(program).replace('$', "$$"))
    } else {
        systemd_word(program)
    }
}

fn systemd_word(word: &str) -> String {
    format!("\"{}\"", word.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%"))
}

fn xml(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
