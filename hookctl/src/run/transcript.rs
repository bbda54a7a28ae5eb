//! Joins stdout and stderr into one log, a whole line at a time, so that neither cuts into a line of the other.

use hookctl_runners::Reader;

use super::relay::Chunk;

/// An unfinished line is held back only up to here, which keeps memory constant.
const HELD_BYTES: usize = 64 * 1024;

pub fn read(chunks: impl IntoIterator<Item = Chunk>) -> Reader {
    let mut reader = Reader::new();
    interleave(chunks, |bytes| reader.feed(bytes));
    reader
}

fn interleave(chunks: impl IntoIterator<Item = Chunk>, mut feed: impl FnMut(&[u8])) {
    let mut unfinished = [Vec::new(), Vec::new()];
    for (stream, bytes) in chunks {
        let held = &mut unfinished[stream];
        let end = match bytes.iter().rposition(|&byte| byte == b'\n') {
            Some(last) => last + 1,
            None if held.len() + bytes.len() > HELD_BYTES => bytes.len(),
            None => 0,
        };
        if end > 0 {
            feed(held);
            feed(&bytes[..end]);
            held.clear();
        }
        held.extend_from_slice(&bytes[end..]);
    }
    for held in unfinished.iter().filter(|held| !held.is_empty()) {
        feed(held);
        feed(b"\n");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_of_two_streams_stay_whole() {
        let chunks = [(0, "one\ntest a ... "), (1, "warning\nlast"), (0, "ok\nend")];
        let mut log = Vec::new();
        interleave(chunks.map(|(stream, text)| (stream, text.into())), |bytes| log.extend_from_slice(bytes));
        assert_eq!(log, b"one\nwarning\ntest a ... ok\nend\nlast\n");
    }
}
