//! One score for an entry or a commit message, from its words and, with a model, its meaning.
//!
//! Take the best rows by `bm25` (one column, or subject and body weighted 3 and 1) and the best by cosine. Give every
//! row in either list both of its scores, and sort by [`blend`]. Fifty from each list are plenty for a page of results.

use crate::words::Query;

/// A note that shares no term with the query is a result only from this cosine up. It suits the MiniLM models.
pub const FLOOR: f32 = 0.2;

/// For the cube of closeness: having the whole query outranks any paraphrase, and having a stray word of it doesn't.
const CLOSE: f32 = 0.5;

/// The default model reads few characters of Chinese, Japanese or Korean, so there its cosine can't be left to decide.
const UNSPACED_KEYWORDS: f32 = 0.3;

/// The score to sort by, or `None` if this isn't a result.
///
/// `cosine` is `None` without a model, and for a note that isn't embedded yet; both kinds can share one list.
/// `bm25_over_max` is the row's `bm25` divided by the best row's, and 0 if no term matches. `closeness` is
/// [`Query::closeness`].
pub fn blend(query: &Query, cosine: Option<f32>, bm25_over_max: f32, closeness: f32) -> Option<f32> {
    let matched = bm25_over_max > 0.0 || closeness > 0.0;
    // About the cosine that notes with such words have.
    let meaning = cosine.unwrap_or(0.35 * bm25_over_max + 0.15 * closeness);
    let keywords = if query.is_unspaced() { UNSPACED_KEYWORDS * bm25_over_max } else { 0.0 };
    (matched || meaning >= FLOOR).then(|| meaning + keywords + CLOSE * closeness.powi(3))
}
