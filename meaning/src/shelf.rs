//! The models folder: one model's files in a subfolder, and a manifest that names it.
//!
//! Renaming the manifest into place is the only step that changes which model is installed.

use std::{
    collections::BTreeMap,
    fmt::Display,
    fs::{self, File, TryLockError},
    io::{self, BufRead, BufReader, ErrorKind, Write},
    path::{Path, PathBuf},
};

use hookctl_wire::{Error, Result};
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::{download::hex, inference::FILES};

const MANIFEST: &str = "installed.json";
const LOCK: &str = "install.lock";
const FOLDER_PREFIX: &str = "model-";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Installed {
    pub name: String,
    /// Follows from the model's files. Vectors made under different fingerprints can't be compared.
    pub fingerprint: String,
    pub dimensions: usize,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    model: Installed,
    folder: String,
    /// A CRC is enough to notice decay, and quick enough to check at every load.
    checksums: BTreeMap<String, u32>,
}

/// The installed model, if any. This reads one small file, and doesn't check the model itself.
pub fn installed(models_dir: &Path) -> Result<Option<Installed>> {
    Ok(manifest(models_dir)?.map(|manifest| manifest.model))
}

/// Deletes the model, damaged or not, and says whether there was one.
pub fn remove(models_dir: &Path) -> Result<bool> {
    if !models_dir.exists() {
        return Ok(false);
    }
    let _lock = lock(models_dir)?;
    let path = models_dir.join(MANIFEST);
    let removed = match fs::remove_file(&path) {
        Ok(()) => true,
        Err(error) if error.kind() == ErrorKind::NotFound => false,
        Err(error) => return Err(Error::file("remove", &path, error)),
    };
    sweep(models_dir, None).map_err(|error| Error::file("empty", models_dir, error))?;
    Ok(removed)
}

/// The installed model and its folder, once its files are known to be as they were installed.
pub fn verified(models_dir: &Path) -> Result<(Installed, PathBuf)> {
    let Some(manifest) = manifest(models_dir)? else {
        return Err(Error::invalid("no model is installed").hint("Run `hookctl model install`."));
    };
    let folder = models_dir.join(&manifest.folder);
    let found = checksums(&folder).map_err(damaged)?;
    match FILES.iter().find(|file| found.get(file.name) != manifest.checksums.get(file.name)) {
        Some(file) => Err(damaged(format_args!("{} is missing or has changed since it was installed", file.name))),
        None => Ok((manifest.model, folder)),
    }
}

/// Not of `Kind::Damaged`, which is about databases.
pub fn damaged(cause: impl Display) -> Error {
    Error::invalid(format!("the installed model is damaged: {cause}"))
        .hint("Run `hookctl model install` to replace it, or `hookctl model remove`.")
}

/// A folder for the next model, deleted on drop unless it was committed.
pub struct Staging<'a> {
    models_dir: &'a Path,
    folder: TempDir,
    _lock: Lock,
}

impl<'a> Staging<'a> {
    pub fn new(models_dir: &'a Path) -> Result<Self> {
        let failed = |error| Error::file("write in", models_dir, error);
        create_private(models_dir).map_err(failed)?;
        let lock = lock(models_dir)?;
        // An interrupted install may have left half a model behind.
        if let Ok(current) = manifest(models_dir) {
            sweep(models_dir, current.as_ref().map(|manifest| manifest.folder.as_str())).map_err(failed)?;
        }
        let folder = tempfile::Builder::new().prefix(FOLDER_PREFIX).tempdir_in(models_dir).map_err(failed)?;
        create_private(folder.path()).map_err(failed)?;
        Ok(Self { models_dir, folder, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Stores a file, showing each chunk to `seen`. `unreadable` explains a failure of `source`.
    pub fn add(
        &self,
        name: &str,
        source: impl io::Read,
        unreadable: impl Fn(io::Error) -> Error,
        mut seen: impl FnMut(&[u8]),
    ) -> Result<()> {
        let path = self.path().join(name);
        let failed = |error| Error::file("write", &path, error);
        create_private(path.parent().unwrap_or(self.path())).map_err(failed)?;
        // Temporary files are owner-only, as all state must be.
        let mut file = tempfile::NamedTempFile::new_in(self.path()).map_err(failed)?;
        let mut source = BufReader::with_capacity(1 << 18, source);
        loop {
            let chunk = match source.fill_buf() {
                Ok([]) => break,
                Ok(chunk) => chunk,
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) => return Err(unreadable(error)),
            };
            file.write_all(chunk).map_err(failed)?;
            seen(chunk);
            let len = chunk.len();
            source.consume(len);
        }
        file.as_file().sync_all().map_err(failed)?;
        file.persist(&path).map_err(|error| failed(error.error))?;
        Ok(())
    }

    /// Makes this the installed model, and deletes the one before it.
    pub fn commit(mut self, name: String, dimensions: usize) -> Result<Installed> {
        let failed = |error| Error::file("write in", self.models_dir, error);
        let checksums = checksums(self.path()).map_err(failed)?;
        let fingerprint = hex(&digest(&SHA256, &serde_json::to_vec(&checksums)?).as_ref()[..8]);
        let folder = self.path().file_name().unwrap_or_default().to_string_lossy().into_owned();
        let manifest = Manifest { model: Installed { name, fingerprint, dimensions }, folder, checksums };
        self.add(MANIFEST, serde_json::to_vec(&manifest)?.as_slice(), failed, |_| ())?;
        sync_folder(self.path());
        fs::rename(self.path().join(MANIFEST), self.models_dir.join(MANIFEST)).map_err(failed)?;
        self.folder.disable_cleanup(true);
        sync_folder(self.models_dir);
        // The install has succeeded whatever happens here, and the next one sweeps again.
        let _ = sweep(self.models_dir, Some(&manifest.folder));
        Ok(manifest.model)
    }
}

fn manifest(models_dir: &Path) -> Result<Option<Manifest>> {
    let path = models_dir.join(MANIFEST);
    match fs::read(&path) {
        Ok(bytes) => serde_json::from_slice(&bytes).map_err(|error| damaged(format_args!("{MANIFEST}: {error}"))),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::file("read", &path, error)),
    }
}

fn checksums(folder: &Path) -> io::Result<BTreeMap<String, u32>> {
    let mut checksums = BTreeMap::new();
    for file in FILES.iter().filter(|file| folder.join(file.name).exists()) {
        let mut reader = BufReader::with_capacity(1 << 18, File::open(folder.join(file.name))?);
        let mut crc = crc32fast::Hasher::new();
        while let len @ 1.. = reader.fill_buf()?.len() {
            crc.update(reader.buffer());
            reader.consume(len);
        }
        checksums.insert(file.name.to_owned(), crc.finalize());
    }
    Ok(checksums)
}

struct Lock(File);

impl Drop for Lock {
    /// Closing isn't enough: a child that another thread is starting holds a copy of the descriptor.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

fn lock(models_dir: &Path) -> Result<Lock> {
    let path = models_dir.join(LOCK);
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.create(true).append(true).open(&path).map_err(|error| Error::file("open", &path, error))?;
    match file.try_lock() {
        Ok(()) => Ok(Lock(file)),
        Err(TryLockError::WouldBlock) => {
            Err(Error::failed("a model is being installed").hint("Wait for that to finish, then try again."))
        }
        Err(TryLockError::Error(error)) => Err(Error::file("lock", &path, error)),
    }
}

fn sweep(models_dir: &Path, keep: Option<&str>) -> io::Result<()> {
    for entry in fs::read_dir(models_dir)? {
        let entry = entry?;
        let stale =
            entry.file_name().to_str().is_some_and(|name| name.starts_with(FOLDER_PREFIX) && Some(name) != keep);
        if stale && entry.file_type()?.is_dir() {
            fs::remove_dir_all(entry.path())?;
        }
    }
    Ok(())
}

fn create_private(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    #[cfg(unix)]
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}

/// Not every file system can, and a model lost to a power cut is noticed when it is loaded.
fn sync_folder(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
}
