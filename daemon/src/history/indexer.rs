//! Catches the index up with git.

use std::{
    collections::HashSet,
    io::{BufRead, BufReader},
    sync::atomic::{AtomicU64, Ordering},
    time::Duration,
};

use hookctl_capture::git::Git;
use hookctl_ranking::words::Analyzer;
use hookctl_wire::Result;

use super::History;
use crate::{
    git::{
        log::{self, Commit},
        refs::Range,
    },
    worktree::Look,
};

/// A request indexes this many commits itself; more are left to the background, and git answers meanwhile.
const BRIEF_COMMITS: usize = 1000;
const BRIEF_WAIT: Duration = Duration::from_secs(3);
const LONG_DEADLINE: Duration = Duration::from_secs(6 * 3600);
const FIRST_BATCH_BYTES: usize = 1 << 20;
const LARGEST_BATCH_BYTES: usize = 8 << 20;
/// A batch rewrites pages all over the index, so batches grow with it: by this many bytes for each commit.
const BATCH_GROWTH: usize = 24;

#[derive(Clone, Copy)]
pub enum Effort<'a> {
    Brief,
    /// However long it takes, counting the commits that are stored.
    Whole(&'a AtomicU64),
}

impl History {
    /// The tip's id once its whole history is stored; `None` if that takes more than the effort allows.
    pub fn catch_up(&self, look: &Look, tip: &str, effort: Effort) -> Result<Option<u32>> {
        if let Some(id) = self.id(tip)? {
            return Ok(Some(id));
        }
        let _writing = match effort {
            Effort::Whole(_) => self.writer.lock(),
            Effort::Brief => {
                match (!self.is_busy.load(Ordering::Relaxed)).then(|| self.writer.try_lock_for(BRIEF_WAIT)).flatten() {
                    Some(writing) => writing,
                    None => return Ok(None),
                }
            }
        };
        if let Some(id) = self.id(tip)? {
            return Ok(Some(id));
        }
        match self.store_up_to(look, tip, look.settings()?.is_partial_clone(), effort) {
            // A repository that has lost a blob is, from there on, like a clone that never had it.
            Err(error) if error.message.contains("unable to read") => self.store_up_to(look, tip, true, effort),
            stored => stored,
        }
    }

    fn store_up_to(&self, look: &Look, tip: &str, is_partial: bool, effort: Effort) -> Result<Option<u32>> {
        match (self.missing(&look.git, tip, BRIEF_COMMITS)?, effort) {
            (Some(range), _) => self.store(&look.git, &range, is_partial, effort)?,
            (None, Effort::Brief) => return Ok(None),
            (None, Effort::Whole(_)) => {
                self.is_busy.store(true, Ordering::Relaxed);
                let git = look.git.clone().with_deadline(LONG_DEADLINE);
                let range = if self.graph().len() == 0 { Ok(None) } else { self.missing(&git, tip, usize::MAX) };
                let stored =
                    range.and_then(|range| self.store(&git, &range.unwrap_or(Range::of(tip)), is_partial, effort));
                self.is_busy.store(false, Ordering::Relaxed);
                stored?;
            }
        }
        self.id(tip)
    }

    /// Walks down from the tip until every path has met a stored commit, or gives up after `limit` new ones. The
    /// stored tips can't serve as the boundary: after an amend, git may have collected them.
    fn missing(&self, git: &Git, tip: &str, limit: usize) -> Result<Option<Range>> {
        let mut lines = BufReader::new(git.start(["rev-list", "--parents", tip, "--"])?).lines();
        let (mut open, mut boundary, mut count) = (HashSet::from([tip.to_owned()]), HashSet::new(), 0);
        while !open.is_empty()
            && let Some(line) = lines.next().transpose()?
        {
            let mut hashes = line.split(' ');
            if !hashes.next().is_some_and(|commit| open.remove(commit)) {
                continue;
            }
            count += 1;
            if count > limit {
                return Ok(None);
            }
            for parent in hashes {
                if self.id(parent)?.is_some() { &mut boundary } else { &mut open }.insert(parent.to_owned());
            }
        }
        Ok(Some(Range { not: boundary.into_iter().collect(), ..Range::of(tip) }))
    }

    fn store(&self, git: &Git, range: &Range, is_partial: bool, effort: Effort) -> Result<()> {
        // Git goes on with the next batch while one is written; a pipe alone holds too little for that.
        let (sender, batches) = std::sync::mpsc::sync_channel(0);
        std::thread::scope(|scope| {
            let reading = scope.spawn(move || {
                let send =
                    |batch| sender.send(batch).map_err(|_| hookctl_wire::Error::failed("indexing was abandoned"));
                let (mut batch, mut bytes, mut room) = (Vec::new(), 0, FIRST_BATCH_BYTES);
                log::history(git, range, is_partial, |commit| {
                    bytes += 500 + commit.message.len() + 100 * commit.changes.len();
                    batch.push(commit);
                    if bytes < room {
                        return Ok(());
                    }
                    bytes = 0;
                    room = (room + batch.len() * BATCH_GROWTH).min(LARGEST_BATCH_BYTES);
                    send(std::mem::take(&mut batch))
                })?;
                send(batch)
            });
            let mut analyzer = Analyzer::new();
            for batch in batches {
                self.store_batch(&batch, &mut analyzer)?;
                if let Effort::Whole(progress) = effort {
                    progress.store(self.graph().len().into(), Ordering::Relaxed);
                }
            }
            reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn store_batch(&self, batch: &[Commit], analyzer: &mut Analyzer) -> Result<()> {
        let first = self.graph().len();
        let nodes = self.db.write(|index| index.add(first, batch, analyzer))?;
        let mut graph = self.graph.write();
        nodes.into_iter().for_each(|node| graph.push(node));
        Ok(())
    }
}
