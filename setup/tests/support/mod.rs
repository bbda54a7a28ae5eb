//! A scratch home, real git, and stand-ins for hookctl's programs.
#![allow(dead_code, reason = "each test binary uses its own part")]

use std::{
    collections::BTreeMap,
    env, fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::{Command, Output},
    thread,
    time::{Duration, Instant},
};

use hookctl_setup::{Programs, Templates};

/// A folder name that breaks careless quoting in shell, JSON, TOML, YAML, XML and unit files.
pub const AWKWARD: &str = "it's \"my\" $HOME 100% <&> `x` #: 项目 @HOOK@";

pub fn templates() -> Templates {
    let read = |name| &*fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name)).unwrap().leak();
    Templates {
        git_hook: read("hooks/hook.sh"),
        earlier_hook: read("hooks/earlier.sh"),
        systemd: read("systemd/hookctl.service"),
        launchd: read("launchd/hookctl.plist"),
    }
}

pub fn programs_in(folder: &Path) -> Programs {
    Programs::within(folder)
}

/// Runs the calling test again in a process of its own, with a scratch home whose `bin` leads `PATH`. Git inherits the
/// process's environment, which threads can't safely change; and a script can't be run while another thread's child
/// still holds it open for writing.
pub fn in_scratch_home(test: impl FnOnce(&Path)) {
    if let Some(home) = env::var_os("SCRATCH_HOME") {
        return test(Path::new(&home));
    }
    let scratch = tempfile::tempdir().unwrap();
    let home = scratch.path().canonicalize().unwrap();
    write(&home.join(".gitconfig"), "[user]\nname = Dev\nemail = dev@example.com\n[maintenance]\nauto = false\n");
    let path = format!("{}/bin:{}", home.display(), env::var("PATH").unwrap());
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap()])
        .env_clear()
        .envs([("SCRATCH_HOME", &home), ("HOME", &home)])
        .envs([("PATH", &*path), ("GIT_CONFIG_NOSYSTEM", "1")])
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(said.contains("1 passed"), "{said}");
}

pub fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

pub fn write_program(path: &Path, text: &str) {
    write(path, text);
    set_mode(path, 0o755);
}

pub fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

/// Empty if the file isn't there.
pub fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_default()
}

/// Everything that a successful command printed, on either stream.
pub fn run(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let said = String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned();
    assert!(status.success(), "{command:?}: {said}");
    said
}

pub fn eventually(what: &str, condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !condition() {
        assert!(Instant::now() < deadline, "timed out: {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// Each path under a folder, with its mode and its content or target.
pub fn snapshot(folder: &Path) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
    let mut all = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let file = path.symlink_metadata().unwrap();
        let content = match path.read_link() {
            Ok(target) => target.into_os_string().into_encoded_bytes(),
            Err(_) => fs::read(&path).unwrap_or_default(),
        };
        if file.is_dir() {
            all.extend(snapshot(&path));
        }
        all.insert(path, (file.permissions().mode(), content));
    }
    all
}
