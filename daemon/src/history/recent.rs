//! Reads the few commits that were made a moment ago from their objects, so that a log needn't wait for the index.

use hookctl_capture::CommitId;
use hookctl_wire::Result;
use jiff::{Timestamp, tz::Offset};

use super::{History, name_in};
use crate::{
    git::{log::Summary, odb::Odb},
    worktree::Look,
};

const RECENT: usize = 20;

#[derive(Debug, PartialEq)]
struct Plain<'a> {
    parent: &'a str,
    ident: &'a str,
    date: String,
    subject: &'a str,
}

/// `None` for any commit that git wouldn't show just as it is written: a merge, another encoding, a folded subject.
fn read(object: &[u8]) -> Option<Plain<'_>> {
    let (header, message) = str::from_utf8(object).ok()?.split_once("\n\n")?;
    let fields = |name: &'static str| header.lines().filter_map(move |line| line.strip_prefix(name));
    let [parent] = Vec::from_iter(fields("parent "))[..] else { return None };
    let [author] = Vec::from_iter(fields("author "))[..] else { return None };
    let [zone, time, ident] = Vec::from_iter(author.rsplitn(3, ' '))[..] else { return None };
    let zone = zone.parse::<i32>().ok()?;
    let offset = Offset::from_seconds(zone / 100 * 3600 + zone % 100 * 60).ok()?;
    let date = Timestamp::from_second(time.parse().ok().filter(|time| *time >= 0)?).ok()?.display_with_offset(offset);
    let subject = message.split("\n\n").next()?.trim_end_matches('\n');
    let is_plain = fields("encoding ").next().is_none()
        && ident.ends_with('>')
        && ident.matches(['<', '>']).count() == 2
        && subject == subject.trim()
        && !subject.contains(char::is_control);
    is_plain.then(|| Plain { parent, ident, date: date.to_string(), subject })
}

impl History {
    /// The commits from `tip` down to one that is indexed, and that one's id. `None` unless they are few and plain.
    pub fn recent(&self, look: &Look, tip: &str) -> Result<Option<(Vec<Summary>, u32)>> {
        let (mut commits, mut next, mut odb) = (Vec::new(), CommitId::from(tip), None);
        while commits.len() <= RECENT && !look.refs()?.has_replacements {
            if let Some(id) = self.id(&next)? {
                return Ok(Some((commits, id)));
            }
            if look.refs()?.shallow.contains(&next) {
                break;
            }
            let odb = match &mut odb {
                Some(odb) => odb,
                none => none.insert(Odb::open(look.layout(), Some(&next))?),
            };
            let Some(object) = odb.commit_text(&next).ok().flatten() else { break };
            let Some(Plain { parent, ident, date, subject }) = read(&object) else { break };
            let author = match self.db.read(|index| index.author_id(ident))? {
                Some(id) => name_in(self.authors(look)?.ident(id)),
                None if look.mailmap()?.is_none() => name_in(ident),
                None => break,
            };
            commits.push(Summary { hash: next.into(), author, date, subject: subject.to_owned() });
            next = parent.into();
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_commit_is_read() {
        let commit =
            "tree t\nparent p\nauthor A B <a@b> 1700000000 -0330\ncommitter C <c> 1 +0000\n\nSubject\n\nBody\n";
        let plain =
            Plain { parent: "p", ident: "A B <a@b>", date: "2023-11-14T18:43:20-03:30".into(), subject: "Subject" };
        assert_eq!(read(commit.as_bytes()), Some(plain));
        for (usual, odd) in [
            ("parent p", "parent p\nparent q"),
            ("parent p\n", ""),
            ("+0000", "+0000\nencoding ISO-8859-1"),
            ("Subject", "Two\nlines"),
            ("Subject", "Subject \r"),
            ("Subject", "\nSubject"),
        ] {
            assert_eq!(read(commit.replace(usual, odd).as_bytes()), None, "{odd:?}");
        }
    }
}
