//! Search by meaning. The model runs in a child process, which is the only sure way to get its memory back.

use std::{
    path::PathBuf,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use hookctl_meaning::Embedder;
use hookctl_wire::{Result, lifecycle};
use parking_lot::Mutex;

use crate::repos::Repo;

const IDLE: Duration = Duration::from_secs(120);
/// A model that failed to load isn't tried again at every search.
const RETRY_AFTER: Duration = Duration::from_secs(10);
const BATCH: usize = 8;

pub struct Meaning {
    models: PathBuf,
    /// The model's fingerprint, how loading it went, and when it was last used or tried.
    loaded: Mutex<Option<(String, Result<Embedder>, Instant)>>,
}

impl Meaning {
    pub fn new(models: PathBuf) -> Self {
        Self { models, loaded: Mutex::new(None) }
    }

    /// The fingerprint of the installed model.
    pub fn model(&self) -> Result<Option<String>> {
        Ok(hookctl_meaning::installed(&self.models)?.map(|model| model.fingerprint))
    }

    pub fn embed(&self, model: &str, text: &str) -> Result<Vec<f32>> {
        let mut loaded = self.loaded.lock();
        loaded.take_if(|(fingerprint, embedder, since)| {
            fingerprint != model || (embedder.is_err() && since.elapsed() > RETRY_AFTER)
        });
        let (_, embedder, used) = loaded.get_or_insert_with(|| (model.to_owned(), self.spawn(), Instant::now()));
        let embedder = embedder.as_mut().map_err(|error| error.clone())?;
        *used = Instant::now();
        embedder.embed(text).inspect_err(|_| *loaded = None)
    }

    fn spawn(&self) -> Result<Embedder> {
        let mut command = Command::new(lifecycle::sibling("hookctld")?);
        command.arg("--embed").arg(&self.models).stderr(Stdio::null());
        Embedder::spawn(command)
    }

    /// Embeds the entries that still lack a vector, for as long as `go_on` says. Tells whether that was all of them.
    pub fn catch_up(&self, model: &str, repo: &Repo, go_on: impl Fn() -> bool) -> Result<bool> {
        let store = repo.store()?;
        loop {
            let after =
                Some(repo.embedded.lock().clone()).filter(|(known, _)| known == model).map_or(0, |(_, last)| last);
            let batch = store.read(|memory| memory.unembedded(model, after, BATCH))?;
            let Some(&(last, _)) = batch.last() else { return Ok(true) };
            if !go_on() {
                return Ok(false);
            }
            let vectors = batch.iter().map(|(n, text)| Ok((*n, hookctl_meaning::quantize(&self.embed(model, text)?))));
            let vectors: Vec<_> = vectors.collect::<Result<_>>()?;
            store.write(|memory| vectors.iter().try_for_each(|(n, vector)| memory.put_vector(*n, model, vector)))?;
            *repo.embedded.lock() = (model.to_owned(), last);
        }
    }

    pub fn unload_if_idle(&self) {
        if let Some(mut loaded) = self.loaded.try_lock() {
            loaded.take_if(|(_, _, used)| used.elapsed() > IDLE);
        }
    }
}
