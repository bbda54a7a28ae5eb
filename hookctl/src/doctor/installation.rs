//! Checks of what every repository depends on.

use std::{fs, io, path::Path, process::Command};

use hookctl_capture::git::Git;
use hookctl_setup::Programs;
use hookctl_wire::{Error, Home, Result, VERSION, client::Connection, kept, message::Welcome, write_atomically};

use super::probe::Probe;

const OLDEST_GIT: [u32; 2] = [2, 31];
const REINSTALL: &str = "Reinstall hookctl: its three programs belong in one folder, at one version.";

pub fn git() -> Result<String> {
    let said = Git::at("/").answer(["--version"])?.unwrap_or_default();
    let version = said.split_whitespace().nth(2).unwrap_or_default();
    let numbers: Vec<u32> = version.split('.').map_while(|part| part.parse().ok()).collect();
    if numbers[..] < OLDEST_GIT[..] {
        let [major, minor] = OLDEST_GIT;
        return Err(Error::failed(format!("this git is too old or broken: `git --version` says {said:?}"))
            .hint(format!("Install git {major}.{minor} or newer, then run `hookctl daemon restart`.")));
    }
    Ok(format!("version {version}"))
}

pub fn state_folder(home: &Home) -> Result<String> {
    home.create()?;
    let trial = home.path().join(format!("doctor-{}", std::process::id()));
    write_atomically(&trial, b"A full disk still has room for an empty file.")?;
    let _ = fs::remove_file(trial);
    Ok(format!("{} is private and writable", home.path().display()))
}

pub fn programs(programs: &Programs) -> Result<String> {
    for program in [&programs.daemon, &programs.shim] {
        let fault = |what: String| Error::failed(format!("{} {what}", program.display())).hint(REINSTALL);
        let said = version_of(program).map_err(|error| fault(format!("can't be run: {error}")))?;
        if said.split_whitespace().last() != Some(VERSION) {
            return Err(fault(format!("says {said:?}, but hookctl is {VERSION}")));
        }
    }
    Ok(format!("hookctl, hookctld and hookctl-mcp {VERSION} in {}", programs.folder().display()))
}

/// The copy that hooks and agents run where the installation's own folder won't last. It may be newer than we are.
pub fn copy(home: &Home) -> Option<Result<String>> {
    let folder = Some(home.programs()).filter(|folder| kept::is_copy(folder))?;
    let check = |program: &Path| {
        let fault = |what: String| {
            Error::failed(format!("{} {what}", program.display()))
                .hint("Run `hookctl setup` to copy the programs again.")
        };
        let said = version_of(program).map_err(|error| fault(format!("can't be run: {error}")))?;
        match said.split_whitespace().last().filter(|version| !kept::is_outdated(version)) {
            Some(version) => Ok(version.to_owned()),
            None => Err(fault(format!("says {said:?}, but hookctl is {VERSION}"))),
        }
    };
    let versions: Result<Vec<_>> = Programs::within(&folder).all().into_iter().map(check).collect();
    Some(versions.map(|versions| format!("{} in {}, for hooks and agents", versions[0], folder.display())))
}

pub fn version_of(program: &Path) -> io::Result<String> {
    Probe::start(Command::new(program).arg("--version"))?.receive()
}

pub fn daemon(home: &Home) -> Result<String> {
    let Welcome { version, pid } = Connection::open(home, None)?.daemon;
    let newer = if version == VERSION { "" } else { ", newer than this hookctl" };
    Ok(format!("answering (pid {pid}, version {version}{newer})"))
}

pub fn model(home: &Home) -> Result<String> {
    let model = hookctl_meaning::installed(&home.models())?;
    Ok(model.map_or_else(|| "none; `hookctl model install` adds search by meaning".into(), |model| model.name))
}
