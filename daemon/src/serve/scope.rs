//! Which repository a shim's call is about, and which it may reach.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use hookctl_capture::git::Layout;
use hookctl_wire::{Error, Home, Kind, Result, message::Session};
use parking_lot::Mutex;

use crate::repos::{Found, Repos};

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

    /// The shim's folder or, if that is gone, what has become of it; and the work tree that holds that.
    fn followed(&self, folder: &Path) -> (PathBuf, Result<Layout>) {
        let moved = || {
            let id = self.last_id.lock().clone()?;
            Some(self.repos.in_place().ok()?.into_iter().find(|record| record.id == id)?.path)
        };
        let first = || self.first_root.clone().filter(|root| Layout::at(root).is_some());
        let layout = Layout::find(folder);
        match layout.is_err().then(|| first().or_else(moved)).flatten() {
            Some(other) => (other.clone(), Layout::find(&other)),
            None => (folder.to_owned(), layout),
        }
    }

    /// The shim's folder and its repository. Looking is how a move gets known, and how a pinned one gets registered.
    fn own(&self) -> Option<(PathBuf, Result<Found>)> {
        let (folder, layout) = self.followed(self.session.pin.as_ref().or(self.session.cwd.as_ref())?);
        let find = |layout: Layout| {
            let repo = self.repos.find(&layout).or_else(|error| {
                let (repo, _) = self.session.pin.as_ref().ok_or(error).and_then(|_| self.repos.register(&layout))?;
                self.repos.index_soon(&repo, &layout, None);
                Ok::<_, Error>(repo)
            });
            *self.last_id.lock() = repo.as_ref().ok().filter(|_| layout.is_main()).map(|repo| repo.id.clone());
            Ok(Found { layout, repo: repo? })
        };
        Some((folder, layout.and_then(find)))
    }

    /// The registered repositories that are there.
    fn mains(&self) -> Result<Vec<Layout>> {
        Ok(self.repos.in_place()?.iter().filter_map(|record| Layout::at(&record.path)).collect())
    }

    /// The work tree that a call is about.
    pub fn choose(&self, asked: Option<&str>, roots: &[PathBuf]) -> Result<Found> {
        let (folder, mut own) = self.own().unzip();
        let pinned = own.take_if(|_| self.session.pin.is_some()).transpose()?;
        let base = pinned.as_ref().map(|it| &it.layout.root).or(folder.as_ref());
        let absolute = |path: &str| match path.starts_with('~') {
            true => Home::absolute(path.as_ref()),
            false => Ok(base.cloned().unwrap_or_default().join(path)),
        };
        let asked = asked.map(absolute).transpose()?;
        if let Some(pinned) = pinned {
            let Some(asked) = asked else { return Ok(pinned) };
            let Found { layout: own, repo } = pinned;
            let layout = Layout::find(&asked).ok().filter(|layout| layout.common_dir == own.common_dir);
            let refusal =
                || Error::invalid(format!("this server is pinned to {}", own.root.display())).hint("Leave `repo` out.");
            return Ok(Found { layout: layout.ok_or_else(refusal)?, repo });
        }
        let (own, others) = if asked.is_some() { (None, asked.as_slice()) } else { (own, roots) };
        let mut first = None;
        for candidate in own.into_iter().chain(others.iter().map(|path| self.repos.at(path))) {
            match candidate {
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
        let mains = match self.own() {
            Some((_, pinned)) if self.session.pin.is_some() => vec![pinned?.layout],
            _ => self.mains()?,
        };
        Ok(mains.iter().flat_map(Layout::worktrees).collect())
    }
}
