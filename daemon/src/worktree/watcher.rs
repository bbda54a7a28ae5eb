//! One work tree's watches, and the barrier that proves them to have caught up.
//!
//! Each work tree has an inotify instance of its own, so that one's overflow costs the others nothing.

use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
    sync::Arc,
    thread,
    time::{Duration, Instant, SystemTime},
};

use hookctl_capture::git::Layout;
use hookctl_wire::{lifecycle, platform};
use notify::{Config, ErrorKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::{Condvar, Mutex, MutexGuard};
use tempfile::NamedTempFile;

use super::{Activity, events::Events};

const BARRIER_TIME: Duration = Duration::from_secs(1);
const BARRIER_SPIN: Duration = Duration::from_micros(300);
/// Events in a second. Hearing that many takes a twentieth of a core, and a build among tracked files makes far more.
const FLOOD: u32 = 7000;

/// Why a work tree can't be watched, for `status` to say.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Trouble {
    pub reason: String,
    /// Raising one of inotify's limits would mend it.
    pub is_limit: bool,
}

impl Trouble {
    pub fn new(reason: String) -> Self {
        Self { reason, is_limit: false }
    }
}

impl From<notify::Error> for Trouble {
    fn from(error: notify::Error) -> Self {
        let reason = match error.kind {
            ErrorKind::MaxFilesWatch => "the watch limit is reached; raise fs.inotify.max_user_watches".into(),
            _ => format!("the watcher failed ({error}); fs.inotify.max_user_instances may be too low"),
        };
        Self { reason, is_limit: true }
    }
}

impl From<std::io::Error> for Trouble {
    fn from(error: std::io::Error) -> Self {
        Self::new(format!("the watcher can't write its marker in the state folder: {error}"))
    }
}

/// How much of a folder matters to git.
#[derive(PartialEq, Eq)]
pub enum Reach {
    Everything,
    /// Another repository: only whether it stays one.
    Itself,
    Nothing,
}

pub struct Watcher {
    /// Its own thread ends it in a flood, which counts as an overflow.
    inner: Arc<Mutex<Option<RecommendedWatcher>>>,
    shared: Arc<(Mutex<Events>, Condvar)>,
    marker: NamedTempFile,
    /// Folders that were not entered, to be looked at again when ignore rules or the index change.
    passed_over: BTreeSet<PathBuf>,
}

impl Watcher {
    /// Watches git's own folders. The work tree follows with the first status, which tells what is ignored.
    pub fn start(layout: &Layout, scratch: &Path, activity: Arc<Activity>) -> Result<Self, Trouble> {
        // Before anything is opened: on macOS this would be an FSEvents stream that nothing can rely on.
        check_watchable(layout)?;
        let marker = NamedTempFile::new_in(scratch.canonicalize()?)?;
        let events = Events {
            root: layout.root.clone(),
            common_dir: layout.common_dir.clone(),
            marker: marker.path().to_owned(),
            new_folders: BTreeSet::from([layout.root.clone()]),
            beyond_edits: true,
            ..Events::default()
        };
        let shared = Arc::new((Mutex::new(events), Condvar::new()));
        let inner = Arc::new(Mutex::new(None));
        let (heard, own, mut second) = (Arc::clone(&shared), Arc::downgrade(&inner), (Instant::now(), 0));
        let mut is_flooded = false;
        let handler = move |event| {
            second = if second.0.elapsed().as_secs() == 0 { (second.0, second.1 + 1) } else { (Instant::now(), 0) };
            is_flooded |= second.1 > FLOOD;
            let mut events = heard.0.lock();
            if is_flooded {
                (events.lost, events.overflowed) = (true, true);
                // Whoever holds it is waiting for this thread. The next event tries again.
                drop(own.upgrade().and_then(|own| own.try_lock()?.take()));
                // Only a request sets it up again.
                activity.give_up();
            } else if events.record(event) {
                activity.hear(events.git_changed || events.lost);
            }
            drop(events);
            heard.1.notify_all();
        };
        let config = Config::default().with_follow_symlinks(false).with_event_kinds(EventKindMask::CORE);
        inner
            .lock()
            .insert(RecommendedWatcher::new(handler, config)?)
            .watch(marker.path(), RecursiveMode::NonRecursive)?;
        let mut watcher = Self { inner, shared, marker, passed_over: BTreeSet::new() };
        watcher.add_repository(layout)?;
        Ok(watcher)
    }

    pub fn events(&self) -> MutexGuard<'_, Events> {
        self.shared.0.lock()
    }

    /// Events arrive in order, so hearing of the marker proves that every earlier change has been recorded.
    pub fn touch_marker(&mut self) {
        self.events().has_heard_marker = false;
        if self.marker.as_file().set_modified(SystemTime::now()).is_err() {
            self.events().lost = true;
        }
    }

    /// False if it isn't heard, or events have been lost.
    pub fn wait_for_marker(&mut self) -> bool {
        // The marker is usually heard sooner than a sleeping thread can be woken.
        let started = Instant::now();
        while !self.events().has_heard_marker && started.elapsed() < BARRIER_SPIN {
            thread::yield_now();
        }
        let mut events = self.events();
        self.shared.1.wait_while_for(&mut events, |events| !events.has_heard_marker && !events.lost, BARRIER_TIME);
        events.has_heard_marker && !events.lost
    }

    /// Tells whether the repository is new to this watcher.
    pub fn add_repository(&mut self, layout: &Layout) -> Result<bool, Trouble> {
        if self.events().git_dirs.contains(&layout.git_dir) {
            return Ok(false);
        }
        check_watchable(layout)?;
        self.events().git_dirs.extend([layout.git_dir.clone(), layout.common_dir.clone()]);
        self.watch_git_folders().map(|()| true)
    }

    pub fn watch_git_folders(&mut self) -> Result<(), Trouble> {
        let git_dirs = self.events().git_dirs.clone();
        for git_dir in git_dirs {
            self.watch(&git_dir)?;
            let mut folders = ["refs", "reftable", "info", "sequencer"].map(|name| git_dir.join(name)).to_vec();
            while let Some(folder) = folders.pop() {
                if self.watch(&folder)? {
                    folders.extend(subfolders(&folder));
                }
            }
        }
        Ok(())
    }

    /// Watches the `new` folders and all that matters below them. Tells whether any watch was added, in which case a
    /// change there may have gone unheard since the caller last looked.
    pub fn cover(&mut self, new: BTreeSet<PathBuf>, reach: impl Fn(&Path) -> Reach) -> Result<bool, Trouble> {
        let mut folders: Vec<_> =
            self.passed_over.extract_if(.., |folder| reach(folder) == Reach::Everything).collect();
        folders.extend(new);
        let mut added = false;
        while let Some(folder) = folders.pop() {
            let reach = reach(&folder);
            if reach != Reach::Nothing {
                if !platform::has_ordered_events(&folder) && folder.exists() {
                    return Err(Trouble::new(format!(
                        "the file system at {} doesn't report every change",
                        folder.display()
                    )));
                }
                // First watch and then list, so that whatever appears in between is found one way or the other.
                self.events().folders.insert(folder.clone());
                if !self.watch(&folder)? {
                    self.events().folders.remove(&folder);
                    // One that is merely unreadable may be opened up later.
                    self.passed_over.extend(folder.exists().then_some(folder));
                    continue;
                }
                added = true;
            }
            if reach == Reach::Everything {
                // A marker that is heard twice could pass for the next one.
                let is_ours = |inner: &Path| self.marker.path().parent() == Some(inner);
                folders.extend(subfolders(&folder).filter(|inner| !inner.ends_with(".git") && !is_ours(inner)));
            } else {
                self.passed_over.insert(folder);
            }
        }
        Ok(added)
    }

    /// Gives back the watches in and below a folder that has become ignored.
    pub fn release(&mut self, folder: &Path) {
        let below: Vec<_> = self
            .events()
            .folders
            .range(folder.to_owned()..)
            .take_while(|path| path.starts_with(folder))
            .cloned()
            .collect();
        for path in below {
            let _ = self.inner.lock().as_mut().map(|inner| inner.unwatch(&path));
            self.events().folders.remove(&path);
            self.passed_over.insert(folder.to_owned());
        }
    }

    /// False for a folder that has gone or that git couldn't read either.
    fn watch(&mut self, folder: &Path) -> Result<bool, Trouble> {
        // After a flood, the next barrier fails whatever is said here.
        match self.inner.lock().as_mut().map_or(Ok(()), |inner| inner.watch(folder, RecursiveMode::NonRecursive)) {
            Ok(()) => Ok(true),
            Err(error) if matches!(error.kind, ErrorKind::PathNotFound) || fs::read_dir(folder).is_err() => Ok(false),
            Err(error) => Err(error.into()),
        }
    }
}

fn check_watchable(layout: &Layout) -> Result<(), Trouble> {
    if env::var_os(lifecycle::NO_WATCH).is_some_and(|value| !value.is_empty()) {
        return Err(Trouble::new(format!("{} is set", lifecycle::NO_WATCH)));
    }
    match [&layout.root, &layout.common_dir].into_iter().all(|folder| platform::has_ordered_events(folder)) {
        true => Ok(()),
        false => Err(Trouble::new("this file system doesn't report every change in order".into())),
    }
}

fn subfolders(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|entry| entry.path())
}
