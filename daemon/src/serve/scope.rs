//! Which repository a shim's call is about, and which it may reach.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use hookctl_capture::git::Layout;
use hookctl_wire::{Error, Home, Kind, Result, message::Session};
use parking_lot::Mutex;

use crate::repos::Repos;

pub struct Scope {
    repos: Arc<Repos>,
    session: Session,
    /// The work tree that held the shim's folder at the start. A checkout may remove that folder.
    first_root: Option<PathBuf>,
    /// The id of the repository that the shim's folder was last in. The shim can't follow a move to another disk.
    last_id: Mutex<Option<String>>,
}

impl Scope {
    pub fn new(repos: Arc<Repos>, session: Session) -> Self {
        let first = session.pin.as_ref().or(session.cwd.as_ref()).and_then(|folder| Layout::find(folder).ok());
        let last_id = Mutex::new(first.as_ref().and_then(|layout| repos.id_of_main(layout)));
        Self { repos, session, first_root: first.map(|layout| layout.root), last_id }
    }

    /// The work tree that holds the shim's folder.
    fn at(&self, folder: &Path) -> Option<Layout> {
        Layout::find(folder).inspect(|layout| *self.last_id.lock() = self.repos.id_of_main(layout)).ok()
    }

    /// The shim's folder or, if that is gone, what has become of it.
    fn followed(&self, folder: &Path) -> PathBuf {
        let moved = || {
            let id = self.last_id.lock().clone()?;
            Some(self.repos.in_place().ok()?.into_iter().find(|record| record.id == id)?.path)
        };
        let first = || self.first_root.clone().filter(|root| Layout::at(root).is_some());
        self.at(folder).map(|_| folder.to_owned()).or_else(first).or_else(moved).unwrap_or_else(|| folder.to_owned())
    }

    fn cwd(&self) -> Option<PathBuf> {
        self.session.cwd.as_deref().map(|cwd| self.followed(cwd))
    }

    /// The registered repositories that are there. The shim's own is looked at first, which is how a move gets known.
    fn mains(&self) -> Result<Vec<Layout>> {
        if let Some(own) = self.cwd().and_then(|cwd| Layout::find(&cwd).ok())
            && let Err(error) = self.repos.find(&own)
            && error.kind != Kind::Unregistered
        {
            return Err(error);
        }
        Ok(self.repos.in_place()?.iter().filter_map(|record| Layout::at(&record.path)).collect())
    }

    /// The pinned repository, registered if it wasn't.
    fn pinned(&self) -> Result<Option<Layout>> {
        let Some(pin) = &self.session.pin else { return Ok(None) };
        let layout = Layout::find(&self.followed(pin))?;
        if self.repos.find(&layout).is_err() {
            self.repos.index_soon(&self.repos.register(&layout)?.0, &layout, None);
            *self.last_id.lock() = self.repos.id_of_main(&layout);
        }
        Ok(Some(layout))
    }

    /// The work tree that a call is about.
    pub fn choose(&self, asked: Option<&str>, roots: &[PathBuf]) -> Result<Layout> {
        let pinned = self.pinned()?;
        // Nearly every call is about the shim's own, and looking for that is a good part of a cached answer's time.
        if pinned.is_none()
            && asked.is_none()
            && let Some(own) = self.session.cwd.as_deref().and_then(|cwd| self.at(cwd))
            && self.repos.find(&own).is_ok()
        {
            return Ok(own);
        }
        let base = pinned.as_ref().map(|layout| layout.root.clone()).or_else(|| self.cwd());
        let asked = asked
            .map(|path| {
                if path.starts_with('~') {
                    Home::absolute(path.as_ref())
                } else {
                    Ok(base.clone().unwrap_or_default().join(path))
                }
            })
            .transpose()?;
        if let Some(pinned) = pinned {
            let Some(asked) = asked else { return Ok(pinned) };
            let layout = Layout::find(&asked).ok().filter(|layout| layout.common_dir == pinned.common_dir);
            let refusal = || {
                Error::invalid(format!("this server is pinned to {}", pinned.root.display())).hint("Leave `repo` out.")
            };
            return layout.ok_or_else(refusal);
        }
        let candidates: Vec<_> = asked.map_or_else(|| base.iter().chain(roots).cloned().collect(), |asked| vec![asked]);
        let mut first = None;
        for candidate in candidates {
            match Layout::find(&candidate).and_then(|layout| self.repos.find(&layout).map(|_| layout)) {
                Err(error) if error.kind == Kind::Unregistered => drop(first.get_or_insert(error)),
                found => return found,
            }
        }
        let offered: Vec<_> = self.mains()?.iter().map(|layout| layout.root.display().to_string()).collect();
        let known = match (offered.is_empty(), self.repos.registered()?.is_empty()) {
            (false, _) => format!("Or pass one of these as `repo`:\n{}", offered.join("\n")),
            (true, false) => "If a registered one has moved, pass its new path as `repo`.".into(),
            (true, true) => "None is registered yet.".into(),
        };
        let cause = first.map_or("no repository was named".into(), |error| error.message);
        Err(Error::new(Kind::Unregistered, cause)
            .hint(format!("Run `hookctl install` in a repository to register it. {known}")))
    }

    pub fn reachable(&self) -> Result<Vec<Layout>> {
        let mains = match self.pinned()? {
            Some(layout) => vec![layout],
            None => self.mains()?,
        };
        Ok(mains.iter().flat_map(Layout::worktrees).collect())
    }
}
