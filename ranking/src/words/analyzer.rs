//! Turns stored text into the terms that are indexed.

use std::borrow::Cow;

use foldhash::HashMap;
use rust_stemmers::{Algorithm, Stemmer};

use super::scan::Scanner;

/// Keeps the cache near 3 MB. It is emptied when full; the common words are back within a few texts.
const MAX_CACHED_STEMS: usize = 28_000;

/// Keep one for a batch of texts: remembering stems is what makes it fast.
#[derive(Default)]
pub struct Analyzer {
    scanner: Scanner,
    stems: HashMap<Box<str>, Box<str>>,
}

impl Analyzer {
    pub fn new() -> Self {
        Self::default()
    }

    /// The terms of `text`, in order, with a space between each two.
    pub fn terms(&mut self, text: &str) -> String {
        let mut terms = String::with_capacity(text.len());
        self.scanner.scan(text, |token| {
            if !inflects(token.text) {
                terms.push_str(token.text);
            } else if let Some(known) = self.stems.get(token.text) {
                terms.push_str(known);
            } else {
                if self.stems.len() == MAX_CACHED_STEMS {
                    self.stems.clear();
                }
                let stem = stem(token.text);
                terms.push_str(&stem);
                self.stems.insert(token.text.into(), stem.into());
            }
            terms.push(' ');
        });
        terms.pop();
        terms
    }
}

pub fn stem(word: &str) -> Cow<'_, str> {
    match word {
        // Programmers' short plurals, which the stemmer leaves alone.
        "apis" | "uris" | "cpus" | "gpus" | "clis" => word[..3].into(),
        "ids" => "id".into(),
        _ if inflects(word) => Stemmer::create(Algorithm::English).stem(word),
        _ => word.into(),
    }
}

fn inflects(word: &str) -> bool {
    word.len() > 2 && word.bytes().all(|b| b.is_ascii_lowercase())
}
