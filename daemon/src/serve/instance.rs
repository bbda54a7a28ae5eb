//! Being the one daemon of a state folder.

use std::{
    fs::{self, File},
    io::Write,
    time::{Duration, SystemTime},
};

use hookctl_wire::{
    Error, Home, Result,
    client::Connection,
    lifecycle::{self, Holder},
};

/// A daemon whose socket is gone notices within a second, and then lets go of the lock.
const HANDOVER: Duration = Duration::from_secs(5);
/// Locks don't reach across some network file systems, so the holder also touches the file now and then.
pub const HEARTBEAT: Duration = Duration::from_secs(30);

pub struct Instance(File);

impl Instance {
    /// `None` if another daemon is serving.
    pub fn claim(home: &Home) -> Result<Option<Self>> {
        let path = home.daemon_lock();
        let mut lock = lifecycle::open_lock(&path)?;
        let is_fresh = lock.metadata()?.modified()?.elapsed().is_ok_and(|age| age < HEARTBEAT * 3);
        Holder::recorded(home).filter(|_| is_fresh).map_or(Ok(()), |holder| holder.refuse_if_foreign(home))?;
        let mut is_served = false;
        let is_settled = lifecycle::wait_until(HANDOVER, || {
            lock.try_lock().is_ok() || {
                is_served = Connection::existing(home, None, Duration::from_secs(1)).is_ok();
                is_served
            }
        });
        if is_served {
            return Ok(None);
        }
        if !is_settled {
            Holder::recorded(home).map_or(Ok(()), |holder| holder.refuse_if_foreign(home))?;
            return Err(
                Error::failed("another daemon holds the lock but doesn't answer").hint("Run `hookctl daemon restart`.")
            );
        }
        let holder = serde_json::to_vec(&Holder::this_process())?;
        // Writing over the old record needs no new block on most disks. A daemon that can't sign still answers, but the
        // old record must go: `stop` would take its process id for ours.
        let length = lock.write_all(&holder).map_or(0, |()| holder.len() as u64);
        lock.set_len(length).map_err(|error| Error::file("write", &path, error))?;
        let _ = fs::remove_file(home.socket());
        // The folder itself stays, since a full disk may not give it back.
        for left in fs::read_dir(home.scratch()).into_iter().flatten().flatten() {
            let _ = fs::remove_dir_all(left.path()).or_else(|_| fs::remove_file(left.path()));
        }
        fs::create_dir_all(home.scratch()).map_err(|error| Error::file("create", &home.scratch(), error))?;
        Ok(Some(Self(lock)))
    }

    pub fn touch(&self) {
        let _ = self.0.set_modified(SystemTime::now());
    }

    /// Lets another host start at once. The lock itself goes when the process does, which is what `stop` waits for.
    pub fn retire(self) {
        let _ = self.0.set_modified(SystemTime::UNIX_EPOCH);
        std::mem::forget(self.0);
    }
}
