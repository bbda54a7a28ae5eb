//! Messages, state folder and socket that hookctl's three programs share.

mod error;

pub use error::{Error, Kind, Result};
