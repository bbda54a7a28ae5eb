//! A file's fingerprint: one hash a line, blind to white space. It lets a note find its lines again without keeping
//! their text, and without git objects, which an amend and a garbage collection take away.

use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};

use crate::{
    paths::{self, Content},
    redact::redact,
};

/// Larger files get an empty print, so only their existence is followed.
pub const FILE_BYTES: u64 = 4 * 1024 * 1024;

/// The hash of a line with nothing but white space.
pub const BLANK: u32 = 0;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Print(pub Vec<u32>);

impl Print {
    /// Hashes redacted text: a short hash of a line with a weak password in it could be reversed.
    pub fn of(bytes: &[u8]) -> Self {
        if paths::is_binary(bytes) {
            return Self::default();
        }
        let text = String::from_utf8_lossy(bytes);
        let mut squeezed = Vec::new();
        let hash = |line: &str| {
            squeezed.clear();
            squeezed.extend(line.bytes().filter(|byte| !byte.is_ascii_whitespace()));
            if squeezed.is_empty() { BLANK } else { (xxhash_rust::xxh3::xxh3_64(&squeezed) as u32).max(1) }
        };
        Self(redact(text.trim_start_matches('\u{feff}')).lines().map(hash).collect())
    }

    /// `None` where nothing is at that path.
    pub fn read(root: &Path, path: &str) -> Option<Self> {
        match paths::read(root, path, FILE_BYTES) {
            Content::Missing => None,
            Content::Unread => Some(Self::default()),
            Content::Bytes(bytes) => Some(Self::of(&bytes)),
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(|line| line.to_be_bytes()).collect()
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self(bytes.as_chunks().0.iter().map(|line| u32::from_be_bytes(*line)).collect())
    }
}

impl Serialize for Print {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&hex::encode(self.to_bytes()))
    }
}

impl<'de> Deserialize<'de> for Print {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        hex::decode(String::deserialize(deserializer)?).map(|bytes| Self::from_bytes(&bytes)).map_err(D::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn indentation_line_ends_and_a_bom_leave_the_print_alone() {
        let clean = Print::of(b"def f(a, b):\n\n    return a\n");
        assert_eq!(Print::of("\u{feff}def f(a,b):\r\n  \r\n\treturn a".as_bytes()), clean);
        assert_eq!(clean.0[1], BLANK);
        assert_ne!(Print::of(b"def f(a, b):\n\n    return b\n"), clean);
    }
}
