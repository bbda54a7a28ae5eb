//! Starting and stopping the daemon.
//!
//! Two locks: the daemon holds one for its life, and clients take the other in turn while they start it.

use std::{
    env,
    fs::{self, File, TryLockError},
    io::Read,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};

use crate::{
    Error, Home, Kind, Result, VERSION,
    client::{Absence, Connection, PATIENCE},
    kept,
    message::{Call, Format},
    op::Op,
    platform,
};

/// Has the daemon recompute every answer about a work tree, as it must on macOS.
pub const NO_WATCH: &str = "HOOKCTL_NO_WATCH";

/// All that the daemon inherits: enough to find git, its user-wide settings and the time zone.
pub const INHERITED: &[&str] = &[
    "HOME",
    "PATH",
    "USER",
    "LOGNAME",
    "TZ",
    "XDG_CONFIG_HOME",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
    NO_WATCH,
];

const START_TIME: Duration = Duration::from_secs(15);

/// What the daemon writes into its lock file.
#[derive(Debug, Serialize, Deserialize)]
pub struct Holder {
    pub pid: u32,
    pub host: String,
    pub version: String,
    /// Recognises this machine when its name has changed, as a laptop's does with the network.
    #[serde(default)]
    pub machine: Option<String>,
}

impl Holder {
    pub fn this_process() -> Self {
        let (host, machine) = (platform::host_name(), platform::machine());
        Self { pid: std::process::id(), host, version: VERSION.into(), machine }
    }

    pub fn recorded(home: &Home) -> Option<Self> {
        serde_json::from_slice(&fs::read(home.daemon_lock()).ok()?).ok()
    }

    /// The daemon that is alive now. The record alone proves nothing, since process ids are reused.
    pub fn current(home: &Home) -> Option<Self> {
        is_locked(home).then(|| Self::recorded(home)).flatten()
    }

    pub fn refuse_if_foreign(&self, home: &Home) -> Result<()> {
        if self.host == platform::host_name() || (self.machine.is_some() && self.machine == platform::machine()) {
            return Ok(());
        }
        let message = format!("{} is in use by a daemon on the host {}", home.path().display(), self.host);
        Err(Error::new(Kind::Unreachable, message).hint("Set HOOKCTL_HOME to a folder on this host's own disk."))
    }
}

fn is_locked(home: &Home) -> bool {
    File::open(home.daemon_lock()).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

pub fn open_lock(path: &Path) -> Result<File> {
    File::options()
        .create(true)
        .truncate(false)
        .write(true)
        .open(path)
        .map_err(|error| Error::file("open", path, error))
}

/// Polls until `condition` holds, and tells whether it did in time.
pub fn wait_until(limit: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + limit;
    while !condition() {
        if Instant::now() > deadline {
            return false;
        }
        thread::sleep(Duration::from_millis(3));
    }
    true
}

pub(crate) fn wait_for_turn(home: &Home) -> Result<File> {
    let unreachable = |error| Error { kind: Kind::Unreachable, ..error };
    home.create().map_err(unreachable)?;
    let lock = open_lock(&home.start_lock()).map_err(unreachable)?;
    if wait_until(START_TIME, || lock.try_lock().is_ok()) { Ok(lock) } else { Err(Absence::Silent.into()) }
}

/// The named program of this installation: beside our own executable, whatever `PATH` says.
pub fn sibling(name: &str) -> Result<PathBuf> {
    let ours = env::current_exe()?;
    let beside = fs::canonicalize(&ours).unwrap_or(ours).with_file_name(name);
    // An upgrade or a cleared cache may have removed the folder that we were started from. The name we were started by
    // may still lead on, and so does the state folder's copy.
    let by_name = env::args_os().next().map(PathBuf::from).filter(|path| path.is_absolute());
    let copy = Home::from_env().ok().map(|home| home.programs().join(name));
    let others = by_name.map(|path| path.with_file_name(name)).into_iter().chain(copy);
    Ok([beside.clone()].into_iter().chain(others).find(|path| path.exists()).unwrap_or(beside))
}

/// Starts the daemon and returns once it listens, or with its own account of why it can't.
pub(crate) fn spawn(home: &Home) -> Result<()> {
    let program = sibling("hookctld")?;
    // The first command after an upgrade comes through here. If the copy stays outdated, `doctor` says so.
    if let Some(folder) = env::current_exe()?.canonicalize().ok().as_deref().and_then(Path::parent) {
        let _ = kept::refresh(home, folder);
    }
    platform::hide_descriptors_from_children();
    let mut starter = Command::new(&program)
        .arg("--detach")
        .current_dir("/")
        .env_clear()
        .envs(INHERITED.iter().filter_map(|name| Some((name, env::var_os(name)?))))
        .env(Home::VARIABLE, home.path())
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(|error| {
            Error::new(Kind::Unreachable, format!("can't start {}: {error}", program.display()))
                .hint("Reinstall hookctl: its three programs belong in one folder.")
        })?;
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut complaint = String::new();
        let _ = starter.stderr.take().map(|mut pipe| pipe.read_to_string(&mut complaint));
        let _ = starter.wait();
        sender.send(complaint)
    });
    match receiver.recv_timeout(START_TIME) {
        Ok(complaint) if complaint.is_empty() => Ok(()),
        Ok(complaint) => Err(Error::new(Kind::Unreachable, format!("the daemon can't start: {}", complaint.trim()))),
        Err(_) => Err(Absence::Silent.into()),
    }
}

/// Returns once the daemon has exited, killing one that doesn't answer. Tells whether there was one.
pub fn stop(home: &Home) -> Result<bool> {
    let holder = Holder::current(home);
    let asked = match Connection::existing(home, None, PATIENCE / 2) {
        Ok(connection) => {
            let call = Call { repo: "/".into(), cwd: "/".into(), format: Format::Text, op: Op::Stop };
            connection.call(&call, drop).is_ok()
        }
        Err(denied @ Absence::Denied(_)) => return Err(denied.into()),
        Err(_) => false,
    };
    let Some(holder) = holder else { return Ok(asked) };
    // Another client may start a new daemon at once, so wait for this one in particular.
    let has_left = || Holder::current(home).is_none_or(|now| now.pid != holder.pid);
    if asked && wait_until(PATIENCE * 2, has_left) {
        return Ok(true);
    }
    holder.refuse_if_foreign(home)?;
    if !has_left() {
        platform::kill(holder.pid);
    }
    if wait_until(PATIENCE, has_left) {
        return Ok(true);
    }
    Err(Error::failed(format!("the daemon (pid {}) doesn't exit", holder.pid)).hint("It may be stuck on a disk."))
}
