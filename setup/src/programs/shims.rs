//! A version manager's shims, where they can stand for the programs.

use std::{
    io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Duration,
};

use hookctl_wire::{VERSION, lifecycle};

use super::Programs;
use crate::{Environment, unix};

const PATIENCE: Duration = Duration::from_secs(3);
/// All that a service, or an editor started from the desktop, may have.
const BARE_PATH: &str = "/usr/bin:/bin";

/// The shims that lead to the programs in `folder`, if they do so from anywhere.
pub fn find(folder: &Path, environment: &Environment) -> Option<Programs> {
    let shims = Programs::within(&shim_folder(folder)?);
    (shims.all().into_iter().all(unix::is_executable) && answers(&shims.hookctl, environment)).then_some(shims)
}

/// asdf and mise keep `shims` beside `installs/TOOL/VERSION`. The tool must be hookctl itself: the shim of something
/// that was installed into a Python fails in any project that chooses another Python.
fn shim_folder(folder: &Path) -> Option<PathBuf> {
    let is_ours = |tool: &&Path| tool.file_name().is_some_and(|name| name.to_string_lossy().contains("hookctl"));
    let installs = folder.ancestors().filter(is_ours).filter_map(Path::parent).find(|it| it.ends_with("installs"))?;
    Some(installs.with_file_name("shims"))
}

/// A shim may need its manager on `PATH`, or a version that only this project chooses.
fn answers(shim: &Path, environment: &Environment) -> bool {
    let mut command = Command::new(shim);
    command.arg("--version").current_dir("/").env_clear().env("HOME", environment.home()).env("PATH", BARE_PATH);
    // Away from its variables, mise might take hookctl for missing and download it.
    command.env("MISE_OFFLINE", "1");
    let Ok(mut child) = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn() else {
        return false;
    };
    if !lifecycle::wait_until(PATIENCE, || !matches!(child.try_wait(), Ok(None))) {
        let _ = child.kill().and_then(|()| child.wait());
        return false;
    }
    let said = child.stdout.take().and_then(|stdout| io::read_to_string(stdout).ok());
    said.is_some_and(|said| said.split_whitespace().last() == Some(VERSION))
}
