//! The one place that builds and runs a git command, and the readers of git's state that clients and daemon share.

mod child;
mod command;
mod layout;
mod remote;
mod settings;

use std::ffi::{OsStr, OsString};

pub use child::{Cancel, Running};
pub use command::Git;
pub use layout::Layout;
pub use remote::{Attendance, Remote};
pub use settings::{Guard, Settings};

/// A pathspec for exactly this file or folder: never a glob, never magic.
pub fn literal(path: impl AsRef<OsStr>) -> OsString {
    let mut pathspec = OsString::from(":(literal)");
    pathspec.push(path);
    pathspec
}

/// The fields of `-z` output.
pub fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|field| !field.is_empty())
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
