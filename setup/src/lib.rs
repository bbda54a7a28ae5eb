//! Installs hookctl into git hooks, MCP clients and service managers.
//!
//! Nothing here prints or reads the process environment: callers pass an [`Environment`] and render what comes back.

pub mod agent_events;
pub mod clients;
mod environment;
mod files;
pub mod hooks;
mod programs;
pub mod service;
mod shell;
mod templates;
mod unix;

pub use environment::Environment;
pub use programs::{Installation, Programs, Tenure};
pub use templates::Templates;
