//! Runs a BERT sentence model on the CPU.

mod bert;
mod matrix;
mod settings;
mod weights;

use std::{
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
};

use hookctl_wire::Result;
pub use settings::Settings;
use tokenizers::{Tokenizer, TruncationParams};

use self::{bert::Bert, weights::Weights};
use crate::shelf::{self, Installed};

/// Only the caller knows whether this means a bad choice of model or a damaged one.
type Attempt<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const CONFIG: &str = "config.json";
const MODULES: &str = "modules.json";
const POOLING: &str = "1_Pooling/config.json";
const SENTENCE_CONFIG: &str = "sentence_bert_config.json";
pub const TOKENIZER: &str = "tokenizer.json";
const WEIGHTS: &str = "model.safetensors";

pub struct ModelFile {
    pub name: &'static str,
    pub required: bool,
}

/// What a model consists of, the settings first.
pub const FILES: [ModelFile; 6] = [
    ModelFile { name: CONFIG, required: true },
    ModelFile { name: MODULES, required: false },
    ModelFile { name: POOLING, required: false },
    ModelFile { name: SENTENCE_CONFIG, required: false },
    ModelFile { name: TOKENIZER, required: true },
    ModelFile { name: WEIGHTS, required: true },
];

/// More than fills any model's window, and fits a pipe's buffer even when escaped.
const MAX_TEXT_BYTES: usize = 8 << 10;

pub fn readable_part(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_TEXT_BYTES)]
}

/// The installed model, in this process's memory.
pub struct Model {
    network: Network,
    installed: Installed,
}

impl Model {
    /// Checks every file against its checksum first, since damaged weights would give plausible numbers.
    pub fn load(models_dir: &Path) -> Result<Self> {
        let (installed, folder) = shelf::verified(models_dir)?;
        Ok(Self { network: Network::load(&folder).map_err(shelf::damaged)?, installed })
    }

    pub fn installed(&self) -> &Installed {
        &self.installed
    }

    /// A vector of unit length for as much of `text` as the model reads: 256 tokens, for the default.
    pub fn embed(&self, text: &str) -> Result<Vec<f32>> {
        self.network.embed(text).map_err(shelf::damaged)
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Model").field(&self.installed).finish()
    }
}

/// A model read from any folder, installed or not.
pub struct Network {
    tokenizer: Tokenizer,
    bert: Bert,
}

impl Network {
    pub fn load(folder: &Path) -> Attempt<Self> {
        contained(|| {
            let settings = Settings::read(folder)?;
            let tokenizer = tokenizer(folder, &settings).map_err(|error| format!("{TOKENIZER}: {error}"))?;
            let bert = Weights::open(&folder.join(WEIGHTS))
                .and_then(|weights| Bert::load(weights, settings))
                .map_err(|error| format!("{WEIGHTS}: {error}"))?;
            Ok(Self { tokenizer, bert })
        })
    }

    pub fn embed(&self, text: &str) -> Attempt<Vec<f32>> {
        contained(|| {
            let encoding = self.tokenizer.encode_fast(readable_part(text), true)?;
            let mut vector = self.bert.sentence(encoding.get_ids())?;
            let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt();
            if !length.is_normal() {
                return Err("its weights give no usable vector".into());
            }
            vector.iter_mut().for_each(|x| *x /= length);
            Ok(vector)
        })
    }
}

fn tokenizer(folder: &Path, settings: &Settings) -> Attempt<Tokenizer> {
    let mut tokenizer = Tokenizer::from_file(folder.join(TOKENIZER))?;
    // One text at a time needs no padding, and so no attention mask.
    tokenizer.with_padding(None);
    tokenizer.with_truncation(Some(TruncationParams { max_length: settings.max_tokens, ..Default::default() }))?;
    Ok(tokenizer)
}

/// The libraries underneath panic on some malformed files.
fn contained<T>(work: impl FnOnce() -> Attempt<T>) -> Attempt<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("its files are malformed".into()))
}
