//! The operations that only the page needs. They put together what the others' rules say, and add none.

mod file;
mod notes;
pub mod pulse;
mod worktrees;

use hookctl_wire::{Error, Result, limits, view::View};

use super::Request;
use crate::{
    answer::{Answer, view},
    verdicts,
};

const STRIPS: usize = 2000;

pub fn answer(request: &Request, asked: &View) -> Result<Answer> {
    let tree = request.tree;
    match asked {
        View::Worktrees => Ok(worktrees::all(request).into()),
        View::Strips { test, limit, apart } => {
            limits::check_size("test's name", test.as_deref().unwrap_or_default(), limits::QUERY_BYTES)?;
            let is_asked = super::failures::is_named(test.as_deref());
            let strips = |all: &verdicts::Verdicts| all.strips(&all.cases(is_asked), STRIPS.min(*limit), *apart);
            Ok(view::View::Strips(verdicts::ask(tree, &request.daemon.verdicts, strips)?).into())
        }
        View::Notes(search) => notes::list(request, search).map(Into::into),
        View::Queue => notes::queue(tree).map(Into::into),
        View::Note { note, pinned, private } => notes::store(request, note, *pinned, *private),
        View::Source { path } => file::source(tree, path).map(Into::into),
        View::Origins { path } => file::origins(request, path),
        View::Paths { words } => file::paths(tree, words).map(Into::into),
        View::Pulse => Err(Error::invalid("this operation isn't about a repository")),
    }
}
