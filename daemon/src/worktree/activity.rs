//! When a work tree last changed, for whoever works ahead of its next request.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use hookctl_capture::git::Cancel;
use parking_lot::{Condvar, Mutex};

/// Shared by all work trees.
#[derive(Default)]
pub struct Bell(Mutex<bool>, Condvar);

impl Bell {
    pub fn ring(&self) {
        *self.0.lock() = true;
        self.1.notify_one();
    }

    pub fn wait(&self, limit: Duration) {
        let mut has_rung = self.0.lock();
        self.1.wait_while_for(&mut has_rung, |has_rung| !*has_rung, limit);
        *has_rung = false;
    }
}

pub struct Activity {
    bell: Arc<Bell>,
    /// The last change that nobody has worked on, and the work that is under way.
    state: Mutex<(Option<Instant>, Cancel)>,
}

impl Activity {
    pub fn new(bell: Arc<Bell>) -> Self {
        Self { bell, state: Mutex::default() }
    }

    /// Only the first of a run of changes rings. One that `outdates` all work under way ends that, so that no request
    /// has to wait for it.
    pub fn hear(&self, outdates: bool) {
        let mut state = self.state.lock();
        if outdates {
            state.1.set();
        }
        if state.0.replace(Instant::now()).is_none() {
            self.bell.ring();
        }
    }

    /// Ends the work under way, and leaves no change to work on.
    pub fn give_up(&self) {
        let (change, work) = &mut *self.state.lock();
        *change = None;
        work.set();
    }

    /// For a request that would wait on it. Work that no change has outdated is what the request needs too.
    pub fn end_outdated_work(&self) {
        let (change, work) = &*self.state.lock();
        change.inspect(|_| work.set());
    }

    pub fn last_change(&self) -> Option<Instant> {
        self.state.lock().0
    }

    /// Takes on all changes so far.
    pub fn begin_work(&self) -> Cancel {
        let mut state = self.state.lock();
        *state = Default::default();
        state.1.clone()
    }
}
