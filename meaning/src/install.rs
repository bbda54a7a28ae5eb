//! Brings a model in, tries it, and only then lets it replace the one before.

use std::{env, fs::File, path::Path};

use hookctl_wire::{Error, Result};

use crate::{
    download::Repository,
    inference::{FILES, Network, Settings, TOKENIZER},
    shelf::{Installed, Staging},
};

pub const DEFAULT_MODEL: &str = "all-MiniLM-L6-v2";
const MULTILINGUAL_MODEL: &str = "paraphrase-multilingual-MiniLM-L12-v2";
const DEFAULT_OWNER: &str = "sentence-transformers";
const DEFAULT_ENDPOINT: &str = "https://huggingface.co";

/// Told a file's name, the bytes of it done so far, and its size where that is known.
pub type Progress<'a> = &'a mut dyn FnMut(&str, u64, Option<u64>);

/// Installs a model. If this fails, the model that was installed still is.
///
/// `source` is a folder, a Hugging Face id, the name of a sentence-transformers model, `multilingual`, or empty for
/// [`DEFAULT_MODEL`]. Downloads follow `HF_ENDPOINT` and the proxy variables, so call this in the user's process.
pub fn install(source: &str, models_dir: &Path, progress: Progress<'_>) -> Result<Installed> {
    let endpoint = env::var("HF_ENDPOINT").ok().filter(|endpoint| !endpoint.is_empty());
    install_from(endpoint.as_deref().unwrap_or(DEFAULT_ENDPOINT), source, models_dir, progress)
}

/// [`install`], with the hub's address given.
pub fn install_from(endpoint: &str, source: &str, models_dir: &Path, progress: Progress<'_>) -> Result<Installed> {
    let (name, origin) = Origin::find(endpoint, source)?;
    if let Some(file) = FILES.iter().find(|file| file.required && !origin.has(file.name)) {
        return Err(unusable(&name, &format!("it has no {}", file.name)));
    }
    let staging = Staging::new(models_dir)?;
    for file in FILES.iter().filter(|file| origin.has(file.name)) {
        if file.name == TOKENIZER {
            // The settings are in by now: refuse the wrong kind of model before fetching its bulk.
            Settings::read(staging.path()).map_err(|cause| unusable(&name, &cause.to_string()))?;
        }
        origin.fetch(file.name, &staging, progress)?;
    }
    let trial = Network::load(staging.path()).and_then(|network| network.embed("The build fails on a clean checkout."));
    let dimensions = trial.map_err(|cause| unusable(&name, &cause.to_string()))?.len();
    staging.commit(name, dimensions)
}

enum Origin<'a> {
    Folder(&'a Path),
    Hub(Repository),
}

impl<'a> Origin<'a> {
    /// Where `source` is, with the name to show for it.
    fn find(endpoint: &str, source: &'a str) -> Result<(String, Self)> {
        let path = Path::new(source);
        if path.is_dir() {
            let real = path.canonicalize().map_err(|error| Error::file("read", path, error))?;
            return Ok((real.file_name().unwrap_or_default().to_string_lossy().into_owned(), Self::Folder(path)));
        }
        let source = match source {
            "" => DEFAULT_MODEL,
            "multilingual" => MULTILINGUAL_MODEL,
            other => other,
        };
        let (owner, name) = source.split_once('/').unwrap_or((DEFAULT_OWNER, source));
        if !is_hub_name(owner) || !is_hub_name(name) {
            return Err(Error::invalid(format!("{source} is neither a folder nor a model's name"))
                .hint("Give a folder that holds a model, or a Hugging Face id such as OWNER/NAME."));
        }
        let id = format!("{owner}/{name}");
        let repository = Repository::list(endpoint, &id)?;
        Ok((if owner == DEFAULT_OWNER { name.to_owned() } else { id }, Self::Hub(repository)))
    }

    fn has(&self, name: &str) -> bool {
        match self {
            Self::Folder(folder) => folder.join(name).is_file(),
            Self::Hub(repository) => repository.has(name),
        }
    }

    fn fetch(&self, name: &str, staging: &Staging<'_>, progress: Progress<'_>) -> Result<()> {
        let path = match self {
            Self::Folder(folder) => folder.join(name),
            Self::Hub(repository) => return repository.download(name, staging, progress),
        };
        let unreadable = |error| Error::file("read", &path, error);
        let file = File::open(&path).map_err(unreadable)?;
        let (mut done, size) = (0, file.metadata().ok().map(|metadata| metadata.len()));
        staging.add(name, file, unreadable, |chunk| {
            done += chunk.len() as u64;
            progress(name, done, size);
        })
    }
}

fn is_hub_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

fn unusable(name: &str, cause: &str) -> Error {
    Error::invalid(format!("can't use {name} as a model: {cause}")).hint(
        "Choose a BERT sentence model with config.json, tokenizer.json and model.safetensors, \
         or run `hookctl model install` for the default.",
    )
}
