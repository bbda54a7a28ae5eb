//! Typed questions to git. The git program answers most; `objects` and `odb` hold the only use of git2.

pub mod blame;
pub mod log;
pub mod objects;
pub mod odb;
pub mod patch;
pub mod plumbing;
pub mod quote;
pub mod refs;
pub mod stamps;
pub mod status;
mod untracked;

use std::io::BufRead;

use hookctl_wire::Result;

/// Enough for a repository of millions of objects.
pub fn short(hash: &str) -> &str {
    hookctl_wire::text::head(hash, 10)
}

/// The next field of `-z` output, or `None` at the end. What exceeds a megabyte is dropped.
fn next_field(output: &mut impl BufRead) -> Result<Option<Vec<u8>>> {
    let mut field = Vec::new();
    if std::io::Read::take(&mut *output, 1 << 20).read_until(0, &mut field)? == 0 {
        return Ok(None);
    }
    if field.pop_if(|last| *last == 0).is_none() {
        output.skip_until(0)?;
    }
    Ok(Some(field))
}

/// A field that must be there.
fn field(output: &mut impl BufRead) -> Result<Vec<u8>> {
    next_field(output)?.ok_or_else(|| hookctl_wire::Error::failed("git's output ended in the middle of a record"))
}
