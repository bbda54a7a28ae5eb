//! A work tree's state, cached for exactly as long as it is true.
//!
//! A request takes a [`Look`], which passes the watcher's barrier. Each part of the state is then computed when first
//! asked for, under a lock of its own, so a log never waits for a status.

mod activity;
pub mod attributes;
mod events;
mod refresh;
mod staged;
mod watch;
mod watcher;

use std::{
    collections::BTreeSet,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use hookctl_capture::{
    git::{Cancel, Git, Guard, Layout, Settings, fields, text},
    snapshot::Position,
};
use hookctl_wire::{Result, op::RepoHealth, platform};
use parking_lot::Mutex;

pub use self::activity::{Activity, Bell};
use self::{
    attributes::Attributes,
    staged::{Entry, Staged},
    watch::Watch,
    watcher::{Reach, Trouble},
};
use crate::{
    cache::{Cache, Key, Memo, Version},
    git::{
        self,
        refs::Refs,
        status::{Status, folders_above},
    },
};

/// Files at the root that change answers about history, even before the work tree is watched.
const ROOT_FILES: [&str; 3] = [".mailmap", ".gitattributes", ".git-blame-ignore-revs"];

pub struct Worktree {
    pub layout: Layout,
    pub activity: Arc<Activity>,
    watch: Mutex<Watch>,
    head: Memo<Position>,
    settings: Memo<Settings>,
    refs: Memo<Refs>,
    mailmap: Memo<Option<Key>>,
    index: Memo<(Guard, Staged)>,
    attributes: Cache<Attributes>,
    in_progress: Memo<Vec<String>>,
    /// With the epoch that it was read in; absent unless every change since will be heard.
    files: Mutex<Option<(u64, Files)>>,
}

#[derive(Clone)]
pub struct Files {
    pub status: Arc<Status>,
    /// Differs whenever any file, the index or a setting may.
    pub version: Version,
    /// Differs whenever the set of untracked files may.
    pub listing: Version,
}

impl Worktree {
    pub fn new(layout: Layout, scratch: PathBuf, bell: Arc<Bell>) -> Self {
        let activity = Arc::new(Activity::new(bell));
        let mut watch = Watch::new(layout.clone(), scratch, Arc::clone(&activity));
        watch.also_stamp(ROOT_FILES.map(|name| layout.root.join(name)));
        // These may be links to files elsewhere.
        watch.also_stamp(["info/exclude", "info/attributes"].map(|name| layout.common_dir.join(name)));
        Self {
            layout,
            activity,
            watch: Mutex::new(watch),
            head: Memo::default(),
            settings: Memo::default(),
            refs: Memo::default(),
            mailmap: Memo::default(),
            index: Memo::default(),
            attributes: Cache::new(64 << 10),
            in_progress: Memo::default(),
            files: Mutex::new(None),
        }
    }

    pub fn look(self: Arc<Self>, cancel: &Cancel) -> Look {
        let mut watch = self.watch.lock();
        let ((epoch, version), settings_epoch) = (watch.pulse(), watch.settings_epoch);
        drop(watch);
        Look {
            git: Git::at(&self.layout.root).cancelled_by(cancel),
            cancel: cancel.clone(),
            tree: self,
            epoch,
            settings_epoch,
            version,
        }
    }

    /// It has no watcher, so every look is a new version.
    pub fn is_recomputed(&self) -> bool {
        self.watch.lock().is_troubled()
    }

    pub fn report_watcher(&self, health: &mut RepoHealth) {
        self.watch.lock().report(health);
    }
}

/// A work tree no earlier than the moment of one request.
pub struct Look {
    tree: Arc<Worktree>,
    epoch: u64,
    /// Rises less often: not with a commit.
    pub settings_epoch: u64,
    /// Part of the cache key of any answer that depends on refs, the index or settings.
    pub version: Version,
    pub cancel: Cancel,
    /// For history. Whatever reads the work tree's files takes a [`Guard`] instead.
    pub git: Git,
}

impl Look {
    pub fn layout(&self) -> &Layout {
        &self.tree.layout
    }

    pub fn worktree(&self) -> &Arc<Worktree> {
        &self.tree
    }

    pub fn root(&self) -> &Path {
        &self.tree.layout.root
    }

    /// For answers that depend on `.gitattributes` files. Until every folder is watched, nothing tells that those are
    /// the same as before, so this gives a version that matches no other.
    pub fn unwatched_attributes(&self) -> Option<Version> {
        let is_covered = self.tree.watch.lock().attempt(|watcher| Ok(watcher.events().new_folders.is_empty()));
        (is_covered != Some(true)).then(Version::fresh)
    }

    pub fn head(&self) -> Result<Arc<Position>> {
        self.tree.head.get(self.epoch, || git::objects::head(self.layout(), &self.git))
    }

    /// HEAD as entries record it: during a rebase, with the branch that is being rebased.
    pub fn position(&self) -> Result<Position> {
        let head = self.head()?;
        Ok(Position {
            commit: head.commit.clone(),
            branch: head.branch.clone().or_else(|| self.layout().branch_being_rebased()),
        })
    }

    pub fn settings(&self) -> Result<Arc<Settings>> {
        self.tree.settings.get(self.settings_epoch, || {
            let settings = Settings::read(&self.git)?;
            let mut watch = self.tree.watch.lock();
            watch.also_stamp(settings.outside_files());
            if let Some(setting) = settings.diversion(self.layout()) {
                watch.attempt(|_| Err::<(), _>(Trouble::new(format!("{setting} names another folder"))));
            }
            Ok(settings)
        })
    }

    pub fn refs(&self) -> Result<Arc<Refs>> {
        self.tree.refs.renewed(self.epoch, |last| {
            let patched =
                last.and_then(|(epoch, refs)| match &self.tree.watch.lock().branches_moved_since(*epoch)?[..] {
                    [] => Some(Arc::clone(refs)),
                    moved => refs.with_moved(self.layout(), moved).map(Arc::new),
                });
            patched.map_or_else(|| Refs::read(self.layout(), &self.git).map(Arc::new), Ok)
        })
    }

    /// A digest of the mailmaps in force, if there are any.
    pub fn mailmap(&self) -> Result<Arc<Option<Key>>> {
        self.tree.mailmap.get(self.epoch, || {
            let settings = self.settings()?;
            let files = [Some(self.root().join(".mailmap")), settings.path("mailmap.file")];
            let mut maps: Vec<_> = files
                .into_iter()
                .flatten()
                .filter(|file| file.is_file())
                .filter_map(|file| fs::read(file).ok())
                .collect();
            if let Some(blob) = settings.get("mailmap.blob") {
                maps.push(self.git.attempt(["rev-parse", "--verify", "--end-of-options", &blob])?.stdout);
            }
            Ok((!maps.is_empty()).then(|| Key::of(maps)))
        })
    }

    /// A path as the file system spells it. Answers show the bytes of a name that isn't UTF-8 as U+FFFD, and such a
    /// path must work when it comes back.
    pub fn spelling(&self, path: &str) -> Result<OsString> {
        if path.contains(char::REPLACEMENT_CHARACTER) {
            let listing = self.git.output(["ls-files", "--cached", "--others", "--exclude-standard", "-z"])?;
            let names = fields(&listing)
                .flat_map(|name| folders_above(name).map(|folder| &folder[..folder.len() - 1]).chain([name]));
            if let Some(name) = names.into_iter().find(|name| text(name) == path) {
                return Ok(platform::os_string(name));
            }
        }
        Ok(path.into())
    }

    pub fn in_progress(&self) -> Result<Arc<Vec<String>>> {
        self.tree.in_progress.get(self.epoch, || git::status::in_progress(self.layout(), &self.git))
    }

    fn index(&self) -> Result<Arc<(Guard, Staged)>> {
        self.tree.index.get(self.epoch, || {
            let (guard, mut staged) = (Guard::new(self.git.clone(), &*self.settings()?), Staged::default());
            let guard = guard.with_submodules_listing(&mut |line| staged.add(line))?;
            self.tree.watch.lock().also_stamp(guard.outside_files.clone());
            Ok((guard, staged.finished()))
        })
    }

    /// Whether it is a regular file that git compares with the work tree.
    pub fn is_compared(&self, path: &[u8]) -> Result<bool> {
        Ok(matches!(self.index()?.1.get(path), Some(Entry::File(_))))
    }

    pub fn guard(&self) -> Result<Guard> {
        let guard = &self.index()?.0;
        Ok(Guard { git: guard.git.clone().cancelled_by(&self.cancel), ..guard.clone() })
    }

    fn lists_all_untracked(&self) -> Result<bool> {
        Ok(self.settings()?.get("status.showuntrackedfiles").is_some_and(|mode| mode == "all"))
    }

    pub fn files(&self) -> Result<Files> {
        let mut cached = self.tree.files.try_lock().unwrap_or_else(|| {
            self.tree.activity.end_outdated_work();
            self.tree.files.lock()
        });
        // Taken out, so that after an error the next request starts afresh.
        let known = cached.take().filter(|(epoch, _)| *epoch >= self.epoch);
        let edits = self.tree.watch.lock().attempt(|watcher| {
            let mut events = watcher.events();
            let edits = std::mem::take(&mut events.edits);
            Ok((!std::mem::take(&mut events.beyond_edits)).then_some(edits))
        });
        let refreshed = match known.zip(edits.flatten()) {
            Some((known, edits)) if edits.is_empty() => Some(known),
            Some(((epoch, files), edits)) => refresh::apply(self, files, &edits)?.map(|files| (epoch, files)),
            None => None,
        };
        if let Some((_, files)) = &refreshed {
            let files = files.clone();
            *cached = refreshed;
            return Ok(files);
        }
        let (mut status, mut watched) = self.read_and_watch()?;
        if watched == Some(false) {
            (status, watched) = self.read_and_watch()?;
        }
        let files = Files { status: Arc::new(status), version: Version::fresh(), listing: Version::fresh() };
        *cached = (watched == Some(true)).then(|| (self.epoch, files.clone()));
        Ok(files)
    }

    /// A whole status, and whether every folder was already watched when it began; `None` without a watcher.
    fn read_and_watch(&self) -> Result<(Status, Option<bool>)> {
        let guard = self.guard()?;
        let all = self.lists_all_untracked()?;
        let new = self.tree.watch.lock().attempt(|watcher| {
            let mut events = watcher.events();
            (events.edits, events.beyond_edits) = Default::default();
            Ok(events.new_folders.clone())
        });
        let mut status =
            Status::read(&guard.git, ["--branch", "--ignored=matching", if all { "-uall" } else { "-unormal" }])?;
        let Some(new) = new else { return Ok((status, None)) };

        let absolute = |root: &Path, folders: BTreeSet<Vec<u8>>| {
            Vec::from_iter(folders.iter().map(|it| root.join(platform::os_string(it))))
        };
        let mut ignored = BTreeSet::from_iter(absolute(self.root(), std::mem::take(&mut status.ignored_folders)));
        for submodule in &guard.submodules {
            let inner = Status::read(
                &guard.git.within(&submodule.root),
                ["--ignored=matching", "-unormal", "--ignore-submodules=all"],
            );
            ignored.extend(absolute(&submodule.root, inner.unwrap_or_default().ignored_folders));
        }
        let reach = |folder: &Path| {
            let relative =
                [platform::bytes(folder.strip_prefix(self.root()).unwrap_or(folder).as_os_str()), b"/"].concat();
            if folder.ends_with(".git") || folder.ancestors().any(|above| ignored.contains(above)) {
                Reach::Nothing
            } else if status.is_untracked(&relative) && Layout::at(folder).is_some() {
                Reach::Itself
            } else {
                Reach::Everything
            }
        };
        let was_watched = self.tree.watch.lock().attempt(|watcher| {
            let mut added = false;
            for submodule in &guard.submodules {
                added |= watcher.add_repository(submodule)?;
            }
            ignored.iter().for_each(|folder| watcher.release(folder));
            watcher.events().new_folders.retain(|folder| !new.contains(folder));
            Ok(!(watcher.cover(new, reach)? | added))
        });
        Ok((status, was_watched))
    }
}
