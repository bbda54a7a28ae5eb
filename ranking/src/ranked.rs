//! The answer of both file scorers.

use crate::File;

#[derive(Debug, Clone, PartialEq)]
pub struct Ranked {
    pub path: String,
    /// This file's share of the likelihood, from 0 to 1. The shares of all candidates add up to 1.
    pub score: f32,
    /// The reasons, on one line.
    pub why: String,
    /// Nothing but its place in the tree speaks for it. Worth showing when asked, but not unasked.
    pub guess: bool,
}

/// The best of `scores`, which pair an index into `files` with log odds. `explain` gives `why` and `guess`.
pub fn best(
    files: &[File<'_>],
    mut scores: Vec<(usize, f32)>,
    limit: usize,
    explain: impl Fn(usize) -> (Vec<String>, bool),
) -> Vec<Ranked> {
    let order =
        |a: &(usize, f32), b: &(usize, f32)| b.1.total_cmp(&a.1).then_with(|| files[a.0].path.cmp(files[b.0].path));
    let total: f64 = scores.iter().map(|&(_, score)| f64::from(score).exp()).sum();
    if limit < scores.len() {
        scores.select_nth_unstable_by(limit, order);
        scores.truncate(limit);
    }
    scores.sort_unstable_by(order);
    let ranked = |(index, score): (usize, f32)| {
        let (reasons, guess) = explain(index);
        let score = (f64::from(score).exp() / total) as f32;
        Ranked { path: files[index].path.to_owned(), score, why: reasons.join("; "), guess }
    };
    scores.into_iter().map(ranked).collect()
}

/// Evidence with diminishing returns, which start at `knee`.
pub fn damped(value: f32, knee: f32) -> f32 {
    (value / knee).ln_1p()
}
