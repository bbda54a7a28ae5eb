//! A model's shape, from its JSON files. What we would compute wrongly is refused here.

use std::{fs, io::ErrorKind, path::Path};

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Attempt, CONFIG, MODULES, POOLING, SENTENCE_CONFIG};

/// Attention costs the square of this, and [`super::MAX_TEXT_BYTES`] assumes it.
const MAX_TOKENS: usize = 512;

/// Room for the marks that open and close a text, and some of the text.
const MIN_TOKENS: usize = 8;

#[derive(Debug, Clone, Copy)]
pub enum Pooling {
    Mean,
    FirstToken,
}

#[derive(Debug, Clone, Copy)]
pub struct Settings {
    pub width: usize,
    pub heads: usize,
    pub layers: usize,
    pub epsilon: f64,
    pub max_tokens: usize,
    pub pooling: Pooling,
}

impl Settings {
    pub fn read(folder: &Path) -> Attempt<Self> {
        let config: Value = json(folder, CONFIG)?;
        for (key, supported) in
            [("model_type", "bert"), ("hidden_act", "gelu"), ("position_embedding_type", "absolute")]
        {
            if let Some(found) = config[key].as_str().filter(|&found| found != supported) {
                return Err(format!("its {key} is {found}, and only {supported} is supported").into());
            }
        }
        for module in json::<Vec<Value>>(folder, MODULES)? {
            let kind = module["type"].as_str().and_then(|kind| kind.rsplit('.').next()).unwrap_or("nameless");
            if !["Transformer", "Pooling", "Normalize"].contains(&kind) {
                return Err(format!("its {kind} module isn't supported").into());
            }
        }
        let size = |key: &str| count(&config[key]).ok_or_else(|| format!("{CONFIG} has no usable {key}"));
        let window = count(&json::<Value>(folder, SENTENCE_CONFIG)?["max_seq_length"]).unwrap_or(MAX_TOKENS);
        let settings = Self {
            width: size("hidden_size")?,
            heads: size("num_attention_heads")?,
            layers: size("num_hidden_layers")?,
            epsilon: config["layer_norm_eps"].as_f64().unwrap_or(1e-12),
            max_tokens: size("max_position_embeddings")?.min(window).min(MAX_TOKENS),
            pooling: pooling(&json(folder, POOLING)?)?,
        };
        if !settings.width.is_multiple_of(settings.heads) || settings.max_tokens < MIN_TOKENS {
            return Err(format!("the sizes in {CONFIG} don't fit together").into());
        }
        Ok(settings)
    }
}

/// Older files set a flag for each mode, and newer ones name the mode.
fn pooling(config: &Value) -> Attempt<Pooling> {
    let flags = config.as_object().into_iter().flatten().filter(|(_, on)| on.as_bool() == Some(true));
    let flagged = flags.filter_map(|(key, _)| key.strip_prefix("pooling_mode_"));
    match flagged.chain(config["pooling_mode"].as_str()).collect::<Vec<_>>()[..] {
        [] | ["mean" | "mean_tokens"] => Ok(Pooling::Mean),
        ["cls" | "cls_token"] => Ok(Pooling::FirstToken),
        ref modes => Err(format!("its pooling by {} isn't supported", modes.join(" and ")).into()),
    }
}

fn count(value: &Value) -> Option<usize> {
    value.as_u64().and_then(|count| usize::try_from(count).ok()).filter(|&count| count > 0)
}

/// A missing file reads as an empty one.
fn json<T: DeserializeOwned + Default>(folder: &Path, name: &str) -> Attempt<T> {
    match fs::read(folder.join(name)) {
        Ok(bytes) => serde_json::from_slice(&bytes).map_err(|error| format!("{name}: {error}").into()),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(T::default()),
        Err(error) => Err(format!("{name}: {error}").into()),
    }
}
