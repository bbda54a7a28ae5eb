//! Tells a secret from the words, code and placeholders that stand in the same places.

use super::MARK;

/// Letters and digits together, other than in the name of an algorithm or an encoding.
pub fn is_mixed(value: &[u8]) -> bool {
    const JARGON: &str = "aes128 aes256 argon2 argon2id base32 base64 ed25519 es256 hs256 md5 oauth2 pbkdf2 rs256 \
                          sha1 sha256 sha512 utf8 uuid4 x509";
    let is_known =
        |part: &[u8]| is_words(part) || JARGON.split(' ').any(|word| part.eq_ignore_ascii_case(word.as_bytes()));
    value.iter().any(u8::is_ascii_digit)
        && value.iter().any(u8::is_ascii_alphabetic)
        && !value.split(|byte| b"-_.)".contains(byte)).all(is_known)
}

/// `$NAME`, `<name>`, `{{name}}`, `%s`, `%NAME%`, `****`, and our own mark. A password may merely start that way.
pub fn is_placeholder(value: &[u8]) -> bool {
    let has_no_digit = || !value.iter().any(u8::is_ascii_digit);
    match value {
        [b'$', b'{' | b'(', ..] | [b'{', b'{', ..] | [b'<', .., b'>'] | [b'{', .., b'}'] | [b'%', .., b'%'] => true,
        [b'$', name @ ..] => {
            name.first().is_some_and(u8::is_ascii_uppercase)
                && (has_no_digit() || !name.iter().any(u8::is_ascii_lowercase))
        }
        [b'<' | b'{' | b'%' | b'*' | b'[', ..] => has_no_digit() || value.starts_with(MARK.as_bytes()),
        _ => false,
    }
}

/// Prose or an identifier: no digit, and no more capitals than camelCase has.
pub fn is_words(value: &[u8]) -> bool {
    let capitals = value.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    let is_constant = value.contains(&b'_') && !value.iter().any(u8::is_ascii_lowercase);
    (capitals * 4 <= value.len() || is_constant)
        && value.iter().all(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii() || b" _-./".contains(byte))
}

/// Long, and unlike any name, path or phrase. A hash is random too.
pub fn is_random(value: &[u8]) -> bool {
    let runs = |is_in: fn(&u8) -> bool| value.split(move |byte| !is_in(byte)).filter(|run| !run.is_empty());
    let has_core = runs(u8::is_ascii_alphanumeric).any(|run| run.len() >= 12 && !is_words(run) && !is_number(run));
    let numbers = runs(u8::is_ascii_digit).count();
    let in_words: usize = runs(u8::is_ascii_lowercase).map(<[u8]>::len).filter(|&length| length >= 3).sum();
    let has_both_cases = value.iter().any(u8::is_ascii_lowercase) && value.iter().any(u8::is_ascii_uppercase);
    value.len() >= 16
        && has_core
        && if has_both_cases { numbers >= 3 || in_words * 2 < value.len() } else { numbers >= 2 }
}

/// Digits alone, or words run together to more than the length of one.
pub fn is_plain_password(value: &[u8]) -> bool {
    is_number(value) || (value.len() >= 16 && value.iter().all(u8::is_ascii_lowercase))
}

/// Or a UUID.
pub fn is_hash(value: &[u8]) -> bool {
    value.iter().all(|byte| byte.is_ascii_hexdigit() || b"-.x".contains(byte))
}

fn is_number(value: &[u8]) -> bool {
    value.iter().all(u8::is_ascii_digit)
}
