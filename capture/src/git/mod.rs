//! The one place that builds a git command line, and the readers of git's output that clients and daemon share.

mod command;

pub use command::Git;
