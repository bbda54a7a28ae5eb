//! A bare repository in the state folder that holds the team's ref, so that the user's own never shows it.
//!
//! It is a cache. Whatever goes wrong with it, it is discarded and fetched again.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use hookctl_wire::{Error, Result, platform};

/// Written without git, whose lock on it would outlast a kill.
const TIP: &str = "refs/heads/memory";

pub struct Mirror(PathBuf);

impl Mirror {
    /// `folder` is the repository's, in the state folder.
    pub fn of(folder: &Path) -> Self {
        Self(folder.join("team.git"))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn exists(&self) -> bool {
        self.0.join("HEAD").exists()
    }

    /// By hand, so that no template or default of the user's shapes it.
    pub fn create(&self, object_format: &str) -> Result<()> {
        let config = format!(
            "[core]\nrepositoryformatversion = 1\nbare = true\ncompression = 6\n[extensions]\nobjectformat = {object_format}\n"
        );
        let create = || {
            ["objects/pack", "refs/heads"].iter().try_for_each(|it| platform::create_private_dir(&self.0.join(it)))?;
            fs::write(self.0.join("config"), config)?;
            fs::write(self.0.join("HEAD"), format!("ref: {TIP}\n"))
        };
        if self.exists() { Ok(()) } else { create().map_err(|error| Error::file("create", &self.0, error)) }
    }

    fn hash_in(&self, file: &str) -> Option<String> {
        let hash = fs::read_to_string(self.0.join(file)).ok()?.split_whitespace().next()?.to_owned();
        Some(hash).filter(|hash| [40, 64].contains(&hash.len()))
    }

    pub fn tip(&self) -> Option<String> {
        self.hash_in(TIP)
    }

    pub fn fetched(&self) -> Option<String> {
        self.hash_in("FETCH_HEAD")
    }

    pub fn set_tip(&self, commit: &str) -> Result<()> {
        fs::write(self.0.join(TIP), format!("{commit}\n")).map_err(|error| Error::file("write in", &self.0, error))
    }

    /// The size of each pack.
    pub fn packs(&self) -> Vec<u64> {
        let files = fs::read_dir(self.0.join("objects/pack")).into_iter().flatten().flatten();
        let packs = files.filter(|file| file.path().extension().is_some_and(|it| it == "pack"));
        packs.filter_map(|pack| Some(pack.metadata().ok()?.len())).collect()
    }

    /// `HEAD` goes first, so that half a mirror counts as none.
    pub fn discard(&self) -> Result<()> {
        let _ = fs::remove_file(self.0.join(TIP)).and(fs::remove_file(self.0.join("HEAD")));
        match fs::remove_dir_all(&self.0) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::file("remove", &self.0, error)),
            _ => Ok(()),
        }
    }
}
