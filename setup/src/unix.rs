//! Everything that a port to Windows would have to replace.

use std::{
    fs::{self, Metadata, Permissions},
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::Path,
};

pub fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0)
}

pub fn has_other_names(file: &Metadata) -> bool {
    file.nlink() > 1
}

pub fn permissions(mode: u32) -> Permissions {
    Permissions::from_mode(mode)
}

/// Keeps a replaced file with its owner under `sudo`. Anyone else may not give files away, and needn't.
pub fn copy_owner(from: &Metadata, to: &fs::File) {
    let _ = std::os::unix::fs::fchown(to, Some(from.uid()), Some(from.gid()));
}

pub fn path_from_bytes(bytes: &[u8]) -> &Path {
    Path::new(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes))
}

pub const IS_MACOS: bool = cfg!(target_os = "macos");

pub fn user_id() -> u32 {
    rustix::process::getuid().as_raw()
}
