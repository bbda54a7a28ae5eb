//! Which records are exported or imported.

use hookctl_capture::paths::is_within;
use hookctl_ranking::words::Query;
use hookctl_wire::op::Search;

use crate::{
    memory::{
        entry::Entry,
        run::{Failed, Run},
    },
    store::Filter,
};

/// `search`'s filters, applied to whole records. The default takes all.
#[derive(Default)]
pub struct Selection {
    pub filter: Filter,
    /// Of entries.
    pub limit: Option<usize>,
    query: Option<Query>,
}

impl Selection {
    pub fn new(filter: Filter, search: &Search) -> Self {
        let query = search.query.as_deref().filter(|text| !text.trim().is_empty()).map(Query::new);
        Self { filter: Filter { with_hidden: true, ..filter }, limit: search.limit, query }
    }

    fn matches(&self, text: impl FnOnce() -> String) -> bool {
        self.query.as_ref().is_none_or(|query| query.closeness(&text()) > 0.0)
    }

    /// Conversations neither leave this machine nor arrive from another.
    pub fn takes_entry(&self, entry: &Entry) -> bool {
        let is_conversation =
            entry.kind == hookctl_capture::record::EntryKind::Conversation || entry.conversation().is_some();
        !is_conversation && self.filter.accepts(entry) && self.matches(|| entry.searchable())
    }

    /// Runs and their failures have no agent, tags or state of this kind.
    pub fn takes_runs(&self) -> bool {
        self.filter.kind.is_none_or(|kind| kind.is_run())
            && self.filter.agent.is_none()
            && self.filter.tags.is_empty()
            && self.filter.state.is_none()
    }

    /// Whether it picks among failures, so that runs are wanted only for the sake of those.
    pub fn picks_failures(&self) -> bool {
        let Filter { paths, since, author, .. } = &self.filter;
        !self.takes_runs() || !paths.is_empty() || since.is_some() || author.is_some() || self.query.is_some()
    }

    pub fn takes_failure(&self, failed: &Failed, run: &Run) -> bool {
        let Filter { paths, since, .. } = &self.filter;
        let mut files = failed.file.iter().chain(&run.files);
        self.takes_runs()
            && self.filter.accepts_author(run.author.as_deref())
            && (paths.is_empty() || files.any(|file| paths.iter().any(|path| is_within(file, path))))
            && since.is_none_or(|since| run.at >= since)
            && self.matches(|| format!("{} {}", failed.name.as_deref().unwrap_or_default(), failed.message))
    }

    pub fn takes_credit(&self, agent: &str) -> bool {
        self.filter.kind.is_none_or(|kind| kind == hookctl_capture::record::EntryKind::GitCommit)
            && self.filter.state.is_none()
            && self.filter.accepts_agent(agent)
            && self.filter.accepts_author(None)
    }
}
