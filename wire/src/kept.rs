//! The state folder's own copy of the three programs, for installations whose folder won't last.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader},
    path::{Path, PathBuf},
};

use semver::Version;

use crate::{Error, Home, Result, VERSION, lifecycle, platform, write_atomically};

/// The daemon comes first: while the copy is being replaced, an old client gets on with a new daemon, but not the reverse.
pub const PROGRAMS: [&str; 3] = ["hookctld", "hookctl-mcp", "hookctl"];
/// Holds the copy's version, and is written last.
const MARKER: &str = "hookctl.version";

/// Whether `folder` is such a copy, of whichever state folder.
pub fn is_copy(folder: &Path) -> bool {
    folder.join(MARKER).exists()
}

/// Copies this version's programs from `source`, unless a newer version's are there whole. Gives their folder.
pub fn keep(home: &Home, source: &Path) -> Result<PathBuf> {
    let folder = home.programs();
    home.create()?;
    platform::create_private_dir(&folder).map_err(|error| Error::file("create", &folder, error))?;
    let lock = lifecycle::open_lock(&folder.join(".lock"))?;
    lock.lock().map_err(|error| Error::file("lock", &folder, error))?;
    let is_whole = PROGRAMS.iter().all(|name| platform::can_run(&folder.join(name)));
    if is_whole && version(&folder) > ours() {
        return Ok(folder);
    }
    if let Some(name) = PROGRAMS.iter().find(|name| !source.join(name).is_file()) {
        return Err(Error::failed(format!("{name} is missing from {}", source.display()))
            .hint("Reinstall hookctl: its three programs belong in one folder."));
    }
    for name in PROGRAMS {
        let (from, to) = (source.join(name), folder.join(name));
        if !(platform::can_run(&to) && are_equal(&from, &to).unwrap_or(false)) {
            replace(&from, &to).map_err(|error| Error::file("copy hookctl to", &to, error))?;
        }
        if !platform::can_run(&to) {
            return Err(Error::failed(format!("programs can't be run from {}", folder.display()))
                .hint("Set HOOKCTL_HOME to a folder on a disk that isn't mounted `noexec`."));
        }
    }
    if version(&folder) != ours() {
        write_atomically(&folder.join(MARKER), format!("{VERSION}\n").as_bytes())?;
    }
    Ok(folder)
}

/// Brings an older copy up to this version, whose daemon may leave stores that the older one can't open.
pub fn refresh(home: &Home, source: &Path) -> Result<()> {
    let folder = home.programs();
    if is_copy(&folder) && version(&folder) < ours() { keep(home, source).map(drop) } else { Ok(()) }
}

/// Whether that is an older version than ours, or none at all.
pub fn is_outdated(version: &str) -> bool {
    version.parse().ok() < ours()
}

fn ours() -> Option<Version> {
    VERSION.parse().ok()
}

fn version(folder: &Path) -> Option<Version> {
    fs::read_to_string(folder.join(MARKER)).ok()?.trim().parse().ok()
}

/// By a new file, since the old one may be running: Linux refuses to write to it, and macOS kills it.
fn replace(from: &Path, to: &Path) -> io::Result<()> {
    let new = to.with_file_name(".new");
    let write = || {
        let mut file = platform::create_program(&new)?;
        io::copy(&mut File::open(from)?, &mut file)?;
        file.sync_all()
    };
    let _ = fs::remove_file(&new);
    write().and_then(|()| fs::rename(&new, to)).inspect_err(|_| drop(fs::remove_file(&new)))
}

fn are_equal(one: &Path, other: &Path) -> io::Result<bool> {
    let open = |path| File::open(path).map(|file| BufReader::with_capacity(1 << 16, file));
    let (mut one, mut other) = (open(one)?, open(other)?);
    loop {
        let (left, right) = (one.fill_buf()?, other.fill_buf()?);
        let length = left.len().min(right.len());
        if length == 0 || left[..length] != right[..length] {
            return Ok(left.is_empty() && right.is_empty());
        }
        one.consume(length);
        other.consume(length);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Site {
        home: Home,
        source: tempfile::TempDir,
    }

    impl Site {
        fn new() -> Self {
            let source = tempfile::tempdir().unwrap();
            Self { home: Home::at(source.path().join("state")), source }
        }

        fn offer(&self, content: &str) -> &Path {
            PROGRAMS.iter().for_each(|name| fs::write(self.source.path().join(name), content).unwrap());
            self.source.path()
        }

        fn mark(&self, version: &str) {
            fs::write(self.home.programs().join(MARKER), version).unwrap();
        }

        fn held(&self) -> [String; 3] {
            PROGRAMS.map(|name| fs::read_to_string(self.home.programs().join(name)).unwrap_or_default())
        }
    }

    #[test]
    fn another_build_replaces_the_copy_and_the_same_one_leaves_it() {
        let site = Site::new();
        let identity = |content| platform::identity(&keep(&site.home, site.offer(content)).unwrap().join("hookctl"));
        let first = identity("build");
        assert_eq!(identity("build"), first);
        for content in ["built", "built again", "b"] {
            identity(content);
            assert_eq!(site.held(), [content; 3]);
        }
    }

    #[test]
    fn a_newer_copy_stays_for_as_long_as_it_is_whole() {
        let site = Site::new();
        let folder = keep(&site.home, site.offer("newer")).unwrap();
        site.mark("999.0.0");
        keep(&site.home, site.offer("ours")).unwrap();
        assert_eq!(site.held(), ["newer"; 3]);
        fs::remove_file(folder.join("hookctld")).unwrap();
        keep(&site.home, site.source.path()).unwrap();
        assert_eq!((site.held(), version(&folder)), (["ours"; 3].map(String::from), ours()));
    }

    #[test]
    fn refreshing_only_replaces_an_older_copy() {
        let site = Site::new();
        refresh(&site.home, site.offer("first")).unwrap();
        assert!(!site.home.path().exists());
        keep(&site.home, site.source.path()).unwrap();
        refresh(&site.home, site.offer("second")).unwrap();
        assert_eq!(site.held(), ["first"; 3]);
        site.mark("0.1.0");
        refresh(&site.home, site.source.path()).unwrap();
        assert_eq!(site.held(), ["second"; 3]);
    }

    #[test]
    fn an_incomplete_installation_is_not_copied_in_part() {
        let site = Site::new();
        keep(&site.home, site.offer("whole")).unwrap();
        fs::remove_file(site.offer("part").join("hookctl-mcp")).unwrap();
        assert!(keep(&site.home, site.source.path()).unwrap_err().message.starts_with("hookctl-mcp is missing"));
        assert_eq!(site.held(), ["whole"; 3]);
    }
}
