//! Follows the folder that the shim serves when it moves. Only an open handle can: nobody tells the daemon.

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use hookctl_wire::{message::Session, platform};

pub struct Bearing {
    pub session: Session,
    /// The folder as it was first named, which a fresh clone may take once the one that we followed is deleted.
    named: Option<PathBuf>,
    held: Option<Held>,
}

/// The top of the work tree, since a checkout may remove any folder below it.
struct Held {
    handle: File,
    path: PathBuf,
    below: PathBuf,
}

impl Bearing {
    pub fn new(session: Session) -> Self {
        let named = session.pin.clone().or(session.cwd.clone());
        Self { held: named.as_deref().and_then(Held::around), named, session }
    }

    /// Brings the session up to date, and tells whether that changed it.
    pub fn refresh(&mut self) -> bool {
        let Some(folder) = self.session.pin.as_mut().or(self.session.cwd.as_mut()) else { return false };
        // This is far quicker than asking the handle for its path.
        if self.held.as_ref().is_some_and(|held| platform::is_named(&held.handle, &held.path)) {
            return false;
        }
        let now = match self.held.as_mut().and_then(|held| Some((platform::path_of(&held.handle)?, held))) {
            Some((path, held)) => {
                held.path = path;
                let inside = held.path.components().chain(held.below.components()).collect::<PathBuf>();
                if inside.is_dir() { inside } else { held.path.clone() }
            }
            None => {
                let mut places = [Some(&*folder), self.named.as_ref()].into_iter().flatten();
                let Some((place, held)) = places.find_map(|place| Some((place, Held::around(place)?))) else {
                    return false;
                };
                self.held = Some(held);
                place.clone()
            }
        };
        // A session travels as JSON, which can't hold every name.
        let has_moved = now != *folder && now.to_str().is_some();
        if has_moved {
            *folder = now;
        }
        has_moved
    }
}

impl Held {
    fn around(folder: &Path) -> Option<Self> {
        let real = folder.canonicalize().ok()?;
        let top = real.ancestors().find(|top| top.join(".git").exists())?;
        let handle = File::open(top).ok()?;
        Some(Self { path: platform::path_of(&handle)?, below: real.strip_prefix(top).ok()?.to_owned(), handle })
    }
}
