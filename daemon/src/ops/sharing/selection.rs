//! Which records are exported or imported.

use hookctl_capture::paths::is_within;
use hookctl_ranking::words::Query;
use hookctl_wire::{Result, op::Search};

use crate::{
    memory::{entry::Entry, failure::Failure},
    ops::{search, view::View},
    store::Filter,
};

/// `search`'s filters, applied to whole records.
pub struct Selection {
    pub filter: Filter,
    query: Option<Query>,
}

impl Selection {
    pub fn new(view: &View, search: &Search) -> Result<Self> {
        let query = search.query.as_deref().filter(|text| !text.trim().is_empty()).map(Query::new);
        Ok(Self { filter: Filter { with_hidden: true, ..search::filter(view, search)? }, query })
    }

    fn matches(&self, text: impl FnOnce() -> String) -> bool {
        self.query.as_ref().is_none_or(|query| query.closeness(&text()) > 0.0)
    }

    pub fn takes_entry(&self, entry: &Entry) -> bool {
        self.filter.accepts(entry) && self.matches(|| entry.searchable())
    }

    /// Failures have no agent or tags, and go with runs.
    pub fn takes_failure(&self, failure: &Failure) -> bool {
        let Filter { kind, agent, tags, paths, since, .. } = &self.filter;
        kind.is_none_or(|kind| kind.is_run())
            && agent.is_none()
            && tags.is_empty()
            && (paths.is_empty() || failure.paths().any(|file| paths.iter().any(|path| is_within(file, path))))
            && since.is_none_or(|since| failure.last_seen >= since)
            && self.matches(|| format!("{} {}", failure.name.as_deref().unwrap_or_default(), failure.message))
    }

    pub fn takes_credit(&self, agent: &str) -> bool {
        self.filter.kind.is_none_or(|kind| kind == hookctl_capture::record::EntryKind::GitCommit)
            && self.filter.accepts_agent(agent)
    }
}
