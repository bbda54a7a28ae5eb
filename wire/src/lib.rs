//! What hookctl's three programs share: the state folder, the messages on its socket, and how to reach the daemon.
//!
//! Nothing here knows SQLite or git, so the shim stays small.

pub mod client;
mod error;
mod home;
pub mod kept;
pub mod lifecycle;
pub mod limits;
pub mod message;
pub mod op;
pub mod platform;
pub mod sync;
pub mod text;
pub mod view;

pub use error::{Error, Kind, Result};
pub use home::{Home, write_atomically};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
