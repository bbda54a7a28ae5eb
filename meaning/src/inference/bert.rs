//! BERT's encoder, for one text at a time.
//!
//! A tensor library would take longer to compile than the whole daemon, for the one operation that is costly here.

use std::{f32::consts::FRAC_1_SQRT_2, iter::repeat};

use super::{
    Attempt,
    matrix::Matrix,
    settings::{Pooling, Settings},
    weights::Weights,
};

const WORDS: &str = "embeddings.word_embeddings.weight";
const POSITIONS: &str = "embeddings.position_embeddings.weight";

pub struct Bert {
    settings: Settings,
    weights: Weights,
    /// What is added to the word at each position.
    positions: Matrix,
    norm: Norm,
    layers: Vec<Layer>,
}

impl Bert {
    pub fn load(weights: Weights, settings: Settings) -> Attempt<Self> {
        let first_segment = weights.rows("embeddings.token_type_embeddings.weight", &[0], settings.width)?;
        let mut positions = weights.rows(POSITIONS, &Vec::from_iter(0..settings.max_tokens as u32), settings.width)?;
        positions.add(first_segment.rows().cycle());
        Ok(Self {
            positions,
            norm: Norm::load(&weights, "embeddings.LayerNorm", &settings)?,
            layers: (0..settings.layers)
                .map(|index| Layer::load(&weights, index, &settings))
                .collect::<Attempt<_>>()?,
            settings,
            weights,
        })
    }

    /// One vector for all of `tokens`.
    pub fn sentence(&self, tokens: &[u32]) -> Attempt<Vec<f32>> {
        if !(1..=self.positions.height()).contains(&tokens.len()) {
            return Err(format!("its tokenizer gives {} tokens, which it can't read", tokens.len()).into());
        }
        let mut states = self.weights.rows(WORDS, tokens, self.settings.width)?;
        states.add(self.positions.rows());
        self.norm.apply(&mut states);
        for layer in &self.layers {
            layer.forward(&mut states, self.settings.heads);
        }
        let pooled = match self.settings.pooling {
            Pooling::Mean => tokens.len(),
            Pooling::FirstToken => 1,
        };
        let mean = |column: usize| states.rows().take(pooled).map(|row| row[column]).sum::<f32>() / pooled as f32;
        Ok((0..states.width()).map(mean).collect())
    }
}

struct Layer {
    query: Dense,
    key: Dense,
    value: Dense,
    merge: Dense,
    attention_norm: Norm,
    expand: Dense,
    contract: Dense,
    output_norm: Norm,
}

impl Layer {
    fn load(weights: &Weights, index: usize, settings: &Settings) -> Attempt<Self> {
        let (name, width) = (|part| format!("encoder.layer.{index}.{part}"), settings.width);
        let square = |part| Dense::load(weights, &name(part), width, width);
        let inner = weights.height(&name("intermediate.dense.weight"))?;
        Ok(Self {
            query: square("attention.self.query")?,
            key: square("attention.self.key")?,
            value: square("attention.self.value")?,
            merge: square("attention.output.dense")?,
            attention_norm: Norm::load(weights, &name("attention.output.LayerNorm"), settings)?,
            expand: Dense::load(weights, &name("intermediate.dense"), width, inner)?,
            contract: Dense::load(weights, &name("output.dense"), inner, width)?,
            output_norm: Norm::load(weights, &name("output.LayerNorm"), settings)?,
        })
    }

    fn forward(&self, states: &mut Matrix, heads: usize) {
        let attended = self.attend(states, heads);
        states.add(attended.rows());
        self.attention_norm.apply(states);
        let mut expanded = self.expand.project(states);
        expanded.rows_mut().flatten().for_each(|value| *value = gelu(*value));
        states.add(self.contract.project(&expanded).rows());
        self.output_norm.apply(states);
    }

    fn attend(&self, states: &Matrix, heads: usize) -> Matrix {
        let [mut queries, keys, values] = [&self.query, &self.key, &self.value].map(|part| part.project(states));
        let width = states.width() / heads;
        for first in (0..states.width()).step_by(width) {
            let mut shares = queries.columns(first, width).times(keys.columns(first, width).transposed());
            shares.rows_mut().for_each(|scores| softmax(scores, (width as f32).sqrt().recip()));
            // A head has no more use for its queries, so its result takes their place.
            let mixed = shares.view().times(values.columns(first, width));
            queries.rows_mut().zip(mixed.rows()).for_each(|(row, mixed)| row[first..][..width].copy_from_slice(mixed));
        }
        self.merge.project(&queries)
    }
}

struct Dense {
    /// A row for each input, unlike in the file: a short text then multiplies in half the time.
    weight: Matrix,
    bias: Vec<f32>,
}

impl Dense {
    fn load(weights: &Weights, name: &str, inputs: usize, outputs: usize) -> Attempt<Self> {
        Ok(Self {
            weight: Matrix::new(inputs, weights.tensor(&format!("{name}.weight"), &[outputs, inputs])?).transposed(),
            bias: weights.tensor(&format!("{name}.bias"), &[outputs])?,
        })
    }

    fn project(&self, states: &Matrix) -> Matrix {
        let mut projected = states.view().times(self.weight.view());
        projected.add(repeat(&self.bias[..]));
        projected
    }
}

struct Norm {
    weight: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl Norm {
    fn load(weights: &Weights, name: &str, settings: &Settings) -> Attempt<Self> {
        let part = |part| weights.tensor(&format!("{name}.{part}"), &[settings.width]);
        Ok(Self { weight: part("weight")?, bias: part("bias")?, epsilon: settings.epsilon as f32 })
    }

    fn apply(&self, states: &mut Matrix) {
        for row in states.rows_mut() {
            let mean = row.iter().sum::<f32>() / row.len() as f32;
            let variance = row.iter().map(|value| (value - mean).powi(2)).sum::<f32>() / row.len() as f32;
            let scale = (variance + self.epsilon).sqrt().recip();
            for (value, (weight, bias)) in row.iter_mut().zip(self.weight.iter().zip(&self.bias)) {
                *value = (*value - mean) * scale * weight + bias;
            }
        }
    }
}

fn gelu(value: f32) -> f32 {
    0.5 * value * (1.0 + libm::erff(value * FRAC_1_SQRT_2))
}

fn softmax(scores: &mut [f32], scale: f32) {
    let most = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    scores.iter_mut().for_each(|score| *score = ((*score - most) * scale).exp());
    let total: f32 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= total);
}
