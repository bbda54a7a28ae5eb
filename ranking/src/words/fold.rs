//! One spelling for letters that people don't tell apart when they search.

use unicode_normalization::UnicodeNormalization;

/// Drops accents and compatibility forms (full width, ligatures). Case stays, because identifiers split on it.
pub fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    // Composing again restores Hangul syllables and voiced kana, whose marks carry meaning.
    for c in text.nfkd().filter(|&c| !is_decoration(c)).nfc() {
        match c {
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'Æ' => folded.push_str("Ae"),
            'œ' => folded.push_str("oe"),
            'Œ' => folded.push_str("Oe"),
            'ø' => folded.push('o'),
            'Ø' => folded.push('O'),
            'ł' => folded.push('l'),
            'Ł' => folded.push('L'),
            'đ' => folded.push('d'),
            'Đ' => folded.push('D'),
            'ı' => folded.push('i'),
            'ς' => folded.push('σ'),
            _ => folded.push(c),
        }
    }
    folded
}

/// Accents and variation selectors.
fn is_decoration(c: char) -> bool {
    matches!(c, '\u{300}'..='\u{36f}' | '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}')
}
