//! The limits that users can meet. Each refusal names its limit.

use crate::{Error, Result};

pub const MESSAGE_BYTES: usize = 64 * 1024;
pub const FILES: usize = 500;
pub const TAGS: usize = 50;
/// A tag, an agent's name, a path or a revision.
pub const NAME_BYTES: usize = 4 * 1024;
pub const QUERY_BYTES: usize = 4 * 1024;
/// The text that `locate` takes, which may be a whole bug report.
pub const TASK_BYTES: usize = 1024 * 1024;
pub const IMPORT_BYTES: u64 = 256 * 1024 * 1024;
/// A team's ref, as git packs it.
pub const REF_BYTES: u64 = 256 * 1024 * 1024;
/// One note or run on that ref.
pub const RECORD_BYTES: usize = 2 * 1024 * 1024;
pub const ANSWER_BYTES: usize = 20_000;
/// One line from an MCP client. The largest valid call, a full task with its line ends and quotes escaped, fits.
pub const MCP_LINE_BYTES: usize = 2 * TASK_BYTES;
/// One line from the command line program, which may carry a run with its view of the work tree.
pub const LINE_BYTES: usize = 32 * 1024 * 1024;

pub fn check_size(what: &str, text: &str, limit: usize) -> Result<()> {
    if text.len() <= limit {
        return Ok(());
    }
    let limit = if limit < 1 << 20 { format!("{} KB", limit >> 10) } else { format!("{} MB", limit >> 20) };
    Err(Error::invalid(format!("the {what} is {} bytes, over the limit of {limit}", text.len()))
        .hint("Shorten it and try again."))
}

pub fn check_count(what: &str, count: usize, limit: usize) -> Result<()> {
    if count <= limit {
        return Ok(());
    }
    Err(Error::invalid(format!("{count} {what} are over the limit of {limit} on one entry"))
        .hint("Name fewer, or split the entry."))
}
