//! A request's blocking work, on a thread of its own.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    time::Instant,
};

use hookctl_capture::git::Cancel;
use hookctl_wire::{Error, Result};
use parking_lot::RwLock;
use tokio::task::JoinHandle;

/// Dropping it cancels the work, and with it any git child. A panic fails only this request.
pub struct Work<T> {
    task: JoinHandle<Result<T>>,
    cancel: Cancel,
}

impl<T: Send + 'static> Work<T> {
    pub fn start(act: impl FnOnce(Cancel) -> Result<T> + Send + 'static) -> Self {
        let cancel = Cancel::default();
        let heeded = cancel.clone();
        Self { task: tokio::task::spawn_blocking(move || contained(|| act(heeded))), cancel }
    }

    pub async fn result(&mut self) -> Result<T> {
        (&mut self.task).await.unwrap_or_else(|_| Err(bug()))
    }
}

/// Shared by all work, on whichever thread.
static UNDER_WAY: RwLock<()> = RwLock::new(());

pub fn wait_for_all(deadline: Instant) {
    drop(UNDER_WAY.try_write_until(deadline));
}

/// Does the work on this thread.
pub fn contained<T>(act: impl FnOnce() -> Result<T>) -> Result<T> {
    let _under_way = UNDER_WAY.read();
    catch_unwind(AssertUnwindSafe(act)).unwrap_or_else(|_| Err(bug()))
}

fn bug() -> Error {
    Error::failed("hookctl hit a bug in this request").hint("`hookctl daemon logs` shows where.")
}

impl<T> Drop for Work<T> {
    fn drop(&mut self) {
        self.cancel.set();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_fails_only_its_own_request() {
        let failed = Work::<()>::start(|_| panic!("on purpose")).result().await;
        assert_eq!(failed.unwrap_err().message, "hookctl hit a bug in this request");
        assert_eq!(contained::<()>(|| panic!("on purpose")), Err(bug()));
        assert_eq!(Work::start(|_| Ok(7)).result().await, Ok(7));
    }
}
