//! A BERT small enough to write in a test, with random weights.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use hookctl_meaning::{Installed, install};
use hookctl_wire::Result;
use serde_json::{Map, Value, json};
use tempfile::TempDir;

pub const WIDTH: usize = 8;
const POSITIONS: usize = 16;
const VOCABULARY: [&str; 8] = ["[UNK]", "[CLS]", "[SEP]", "the", "build", "fails", "cache", "works"];

/// The shape and values of each tensor, by name.
pub type Weights = HashMap<String, (Vec<usize>, Vec<f32>)>;

/// A model's folder, and an empty place to install it.
pub struct Tiny {
    pub source: PathBuf,
    pub models: PathBuf,
    _root: TempDir,
}

impl Tiny {
    pub fn new(seed: u64) -> Self {
        let root = TempDir::new().unwrap();
        let tiny = Self { source: root.path().join("tiny"), models: root.path().join("models"), _root: root };
        tiny.write("config.json", &config());
        tiny.write("tokenizer.json", &tokenizer());
        tiny.save(&weights(seed));
        tiny
    }

    pub fn installed(seed: u64) -> Self {
        let tiny = Self::new(seed);
        tiny.install_in(&tiny.models).unwrap();
        tiny
    }

    pub fn install_in(&self, models: &Path) -> Result<Installed> {
        install(self.source.to_str().unwrap(), models, &mut |_, _, _| ())
    }

    pub fn write(&self, name: &str, content: &impl ToString) {
        let path = self.source.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content.to_string()).unwrap();
    }

    pub fn save(&self, weights: &Weights) {
        self.save_as(weights, "F32", f32::to_le_bytes);
    }

    pub fn save_as<const N: usize>(&self, weights: &Weights, dtype: &str, encode: fn(f32) -> [u8; N]) {
        let (mut header, mut data) = (Map::new(), Vec::new());
        for (name, (shape, values)) in weights {
            let start = data.len();
            data.extend(values.iter().copied().flat_map(encode));
            header.insert(name.clone(), json!({"dtype": dtype, "shape": shape, "data_offsets": [start, data.len()]}));
        }
        let header = serde_json::to_vec(&header).unwrap();
        let file = [&(header.len() as u64).to_le_bytes()[..], &header, &data].concat();
        fs::write(self.source.join("model.safetensors"), file).unwrap();
    }

    /// The subfolders of the models folder.
    pub fn folders(&self) -> Vec<PathBuf> {
        fs::read_dir(&self.models).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect()
    }
}

pub fn config() -> Value {
    json!({
        "model_type": "bert", "hidden_size": WIDTH, "num_attention_heads": 2, "num_hidden_layers": 2,
        "max_position_embeddings": POSITIONS,
    })
}

fn tokenizer() -> Value {
    let vocab: Map<_, _> = VOCABULARY.iter().enumerate().map(|(id, word)| (word.to_string(), id.into())).collect();
    json!({
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {
            "type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100, "vocab": vocab,
        },
    })
}

pub fn weights(seed: u64) -> Weights {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut weights = HashMap::new();
    let mut add = |name: &str, shape: &[usize], biased: bool| {
        for (suffix, shape) in [("weight", shape), ("bias", &shape[..1])].into_iter().take(1 + usize::from(biased)) {
            let values: Vec<_> = (0..shape.iter().product()).map(|_| 2.0 * rng.f32() - 1.0).collect();
            weights.insert(format!("{name}.{suffix}"), (shape.to_vec(), values));
        }
    };
    add("embeddings.word_embeddings", &[VOCABULARY.len(), WIDTH], false);
    add("embeddings.position_embeddings", &[POSITIONS, WIDTH], false);
    add("embeddings.token_type_embeddings", &[2, WIDTH], false);
    add("embeddings.LayerNorm", &[WIDTH], true);
    for layer in 0..2 {
        let mut add = |part: &str, shape: &[usize]| add(&format!("encoder.layer.{layer}.{part}"), shape, true);
        for part in ["self.query", "self.key", "self.value", "output.dense"] {
            add(&format!("attention.{part}"), &[WIDTH, WIDTH]);
        }
        add("attention.output.LayerNorm", &[WIDTH]);
        add("intermediate.dense", &[2 * WIDTH, WIDTH]);
        add("output.dense", &[WIDTH, 2 * WIDTH]);
        add("output.LayerNorm", &[WIDTH]);
    }
    weights
}
