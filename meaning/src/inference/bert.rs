//! BERT's encoder, for one text at a time.
//!
//! candle-transformers has one too, but every user would have to compile its hundred other models.

use candle_core::{Result, Tensor};

use super::{
    Attempt,
    settings::{Pooling, Settings},
    weights::Weights,
};

const WORDS: &str = "embeddings.word_embeddings.weight";

pub struct Bert {
    settings: Settings,
    weights: Weights,
    /// What is added to the word at each position.
    positions: Tensor,
    norm: Affine,
    layers: Vec<Layer>,
}

impl Bert {
    pub fn load(weights: Weights, settings: Settings) -> Attempt<Self> {
        let first_segment = weights.rows("embeddings.token_type_embeddings.weight", &[0])?;
        Ok(Self {
            positions: weights.tensor("embeddings.position_embeddings.weight")?.broadcast_add(&first_segment)?,
            norm: Affine::load(&weights, "embeddings.LayerNorm")?,
            layers: (0..settings.layers).map(|index| Layer::load(&weights, index)).collect::<Attempt<_>>()?,
            settings,
            weights,
        })
    }

    /// One vector for all of `tokens`.
    pub fn sentence(&self, tokens: &[u32]) -> Attempt<Vec<f32>> {
        let input = (self.weights.rows(WORDS, tokens)? + self.positions.narrow(0, 0, tokens.len())?)?;
        let mut states = self.norm.normalize(&input, self.settings.epsilon)?;
        for layer in &self.layers {
            states = layer.forward(&states, &self.settings)?;
        }
        let pooled = match self.settings.pooling {
            Pooling::Mean => states.mean(0)?,
            Pooling::FirstToken => states.get(0)?,
        };
        Ok(pooled.to_vec1()?)
    }
}

struct Layer {
    query: Affine,
    key: Affine,
    value: Affine,
    merge: Affine,
    attention_norm: Affine,
    expand: Affine,
    contract: Affine,
    output_norm: Affine,
}

impl Layer {
    fn load(weights: &Weights, index: usize) -> Attempt<Self> {
        let part = |name| Affine::load(weights, &format!("encoder.layer.{index}.{name}"));
        Ok(Self {
            query: part("attention.self.query")?,
            key: part("attention.self.key")?,
            value: part("attention.self.value")?,
            merge: part("attention.output.dense")?,
            attention_norm: part("attention.output.LayerNorm")?,
            expand: part("intermediate.dense")?,
            contract: part("output.dense")?,
            output_norm: part("output.LayerNorm")?,
        })
    }

    fn forward(&self, states: &Tensor, settings: &Settings) -> Result<Tensor> {
        let states = self.attention_norm.normalize(&(self.attend(states, settings)? + states)?, settings.epsilon)?;
        let fed = self.contract.project(&self.expand.project(&states)?.gelu_erf()?)?;
        self.output_norm.normalize(&(fed + states)?, settings.epsilon)
    }

    fn attend(&self, states: &Tensor, &Settings { width, heads, .. }: &Settings) -> Result<Tensor> {
        let (tokens, head_width) = (states.dim(0)?, width / heads);
        let by_head =
            |part: &Affine| part.project(states)?.reshape((tokens, heads, head_width))?.transpose(0, 1)?.contiguous();
        let scores = (by_head(&self.query)?.matmul(&by_head(&self.key)?.t()?)? / (head_width as f64).sqrt())?;
        let scores = scores.broadcast_sub(&scores.max_keepdim(2)?)?.exp()?;
        let mixed = scores.matmul(&by_head(&self.value)?)?.broadcast_div(&scores.sum_keepdim(2)?)?;
        self.merge.project(&mixed.transpose(0, 1)?.reshape((tokens, width))?)
    }
}

/// The weight and bias of a dense layer or of a layer norm.
struct Affine {
    weight: Tensor,
    bias: Tensor,
}

impl Affine {
    fn load(weights: &Weights, name: &str) -> Attempt<Self> {
        Ok(Self { weight: weights.tensor(&format!("{name}.weight"))?, bias: weights.tensor(&format!("{name}.bias"))? })
    }

    fn project(&self, states: &Tensor) -> Result<Tensor> {
        states.matmul(&self.weight.t()?)?.broadcast_add(&self.bias)
    }

    fn normalize(&self, states: &Tensor, epsilon: f64) -> Result<Tensor> {
        let centred = states.broadcast_sub(&states.mean_keepdim(1)?)?;
        let deviation = (centred.sqr()?.mean_keepdim(1)? + epsilon)?.sqrt()?;
        centred.broadcast_div(&deviation)?.broadcast_mul(&self.weight)?.broadcast_add(&self.bias)
    }
}
