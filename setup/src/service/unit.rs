//! The text of the systemd unit and the launchd property list.

use std::path::PathBuf;

use hookctl_wire::Result;

use super::{LABEL, Manager};
use crate::{Environment, Programs, Templates, shell, templates::fill};

/// Neither manager supplies the shell's variables, so the unit carries `PATH`, to find git, and `HOOKCTL_HOME`.
pub fn render(
    manager: Manager,
    programs: &Programs,
    templates: &Templates,
    environment: &Environment,
) -> Result<String> {
    let daemon = shell::text(&programs.daemon)?;
    let carried =
        [("PATH", environment.variable("PATH").map(PathBuf::from)), ("HOOKCTL_HOME", environment.state_home())];
    let mut lines = Vec::new();
    for (name, value) in &carried {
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
