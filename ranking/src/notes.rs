//! One score for an entry or a commit message, from its words and, with a model, its meaning.

/// A note that shares no term with the query is a result only from this cosine up.
pub const FLOOR: f32 = 0.2;

const KEYWORDS: f32 = 0.1;
const CLOSENESS: f32 = 0.2;

/// The score to sort by, or `None` if this isn't a result.
pub fn blend(cosine: Option<f32>, bm25_over_max: f32, closeness: f32) -> Option<f32> {
    let cosine = cosine.unwrap_or(0.0);
    (bm25_over_max > 0.0 || cosine >= FLOOR).then_some(cosine + KEYWORDS * bm25_over_max + CLOSENESS * closeness)
}
