//! Picks the stretch of a text to show for a match.

use super::query::Hit;

const CUT: &str = "…";

/// How far a cut may move to fall between words.
const MAX_SHIFT: usize = 24;

/// Collapses white space and control characters, so that stored text can't forge lines of an answer.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// At most `max_bytes` of a longer `line`, around its best hits.
pub fn best(line: &str, hits: &[Hit], max_bytes: usize) -> String {
    let Some(room) = max_bytes.checked_sub(2 * CUT.len()) else { return String::new() };
    let (first, last) = densest(hits, room * 3 / 4);
    let lead = (room - last.saturating_sub(first)) / 3;
    let mut start = line.ceil_char_boundary(first.saturating_sub(lead).min(line.len() - room));
    if start > 0
        && let Some(space) = line[start..].find(' ').filter(|&space| space < MAX_SHIFT && start + space < first)
    {
        start += space + 1;
    }
    let mut end = line.floor_char_boundary(start + room);
    if end < line.len()
        && let Some(space) = line[start..end].rfind(' ').map(|space| start + space)
        && space > last
        && end - space < MAX_SHIFT
    {
        end = space;
    }
    let mark = |cut| if cut { CUT } else { "" };
    format!("{}{}{}", mark(start > 0), line[start..end].trim(), mark(end < line.len()))
}

/// The offsets of the first and last hit of the earliest stretch, at most `span` long, with the most distinct terms.
fn densest(hits: &[Hit], span: usize) -> (usize, usize) {
    let mut hits: Vec<_> = hits.iter().map(|hit| (hit.at, hit.term)).collect();
    hits.sort_unstable();
    let mut counts = vec![0_usize; hits.iter().map(|&(_, term)| term + 1).max().unwrap_or(0)];
    let (mut left, mut distinct, mut most, mut best) = (0, 0, 0, (0, 0));
    for &(at, term) in &hits {
        distinct += usize::from(counts[term] == 0);
        counts[term] += 1;
        while at - hits[left].0 > span {
            counts[hits[left].1] -= 1;
            distinct -= usize::from(counts[hits[left].1] == 0);
            left += 1;
        }
        if distinct > most {
            (most, best) = (distinct, (hits[left].0, at));
        }
    }
    best
}
