//! `conversations import`. Events are stored together with how far their transcript has been read, so an import that
//! is interrupted goes on from there.

use std::{
    collections::HashSet,
    fs, io, mem,
    path::{Path, PathBuf},
};

use hookctl_capture::{
    EntryId,
    conversation::{Cleaner, name},
    digest,
    snapshot::Position,
};
use hookctl_ranking::words::Analyzer;
use hookctl_transcripts::{Event, Format, Header, Project, Timed, Transcript, opencode};
use hookctl_wire::{
    Error, Result,
    op::{ClientFolders, ImportMode},
    platform,
};

use super::{
    projects::{Projects, Site},
    recording::{Effect, Update},
};
use crate::{
    answer::ImportedConversations,
    memory::conversation::{Source, id},
    store::{Bookmark, OpencodeDb},
    tree::Tree,
};

/// How much is gathered for one write: enough to make its flush cheap, and little enough not to keep a hook waiting.
const BATCH_BYTES: usize = 512 * 1024;
const GLANCED: usize = 100;
const PROBLEMS: usize = 20;

struct Import<'a> {
    tree: &'a Tree<'a>,
    projects: Projects<'a>,
    cleaner: Cleaner<'a>,
    analyzer: Analyzer,
    /// Only count the conversations that aren't here yet.
    dry_run: bool,
    progress: &'a dyn Fn(u64),
    updates: Vec<Update>,
    bookmarks: Vec<Bookmark>,
    gathered: usize,
    begun: HashSet<EntryId>,
    continued: HashSet<EntryId>,
    read: u64,
    problems: Vec<String>,
}

/// One transcript that is being read.
struct Reading {
    agent: &'static str,
    session: String,
    branch: Option<String>,
    site: Site,
    /// Only the last is kept, so only that one is worth cleaning.
    reply: Option<Timed>,
}

/// A transcript that can't be read is reported, and keeps no other from being read.
pub fn import(
    tree: &Tree,
    folders: &ClientFolders,
    mode: ImportMode,
    progress: &dyn Fn(u64),
) -> Result<ImportedConversations> {
    let dry_run = mode != ImportMode::Store;
    let mut import = Import {
        tree,
        projects: Projects::new(tree),
        cleaner: Cleaner::new(tree.look.layout()),
        analyzer: Analyzer::new(),
        dry_run,
        progress,
        updates: Vec::new(),
        bookmarks: Vec::new(),
        gathered: 0,
        begun: HashSet::new(),
        continued: HashSet::new(),
        read: 0,
        problems: Vec::new(),
    };
    let ClientFolders { claude_code, codex, gemini, opencode } = folders;
    for (format, folder) in [(Format::ClaudeCode, claude_code), (Format::Codex, codex), (Format::Gemini, gemini)] {
        let (mut files, faults) = format.find(folder);
        if mode == ImportMode::Glance {
            let compressed: Vec<_> = files.extract_if(.., |file| file.extension() == Some("zst".as_ref())).collect();
            files.extend(compressed.into_iter().rev().take(GLANCED));
        }
        faults.into_iter().for_each(|(folder, error)| import.report(&Error::file("read", &folder, error)));
        files.iter().try_for_each(|file| import.file(format, file))?;
    }
    import.or_report(databases(opencode)).unwrap_or_default().iter().try_for_each(|file| import.database(file))?;
    import.write()?;
    let Import { begun, continued, read, problems, .. } = import;
    Ok(ImportedConversations {
        imported: begun.len(),
        updated: continued.difference(&begun).count(),
        read,
        problems,
        dry_run,
    })
}

/// Each of opencode's release channels has its own.
fn databases(folder: &Path) -> Result<Vec<PathBuf>> {
    let files = match fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        listed => listed.map_err(|error| Error::file("read", folder, error))?,
    };
    let is_database = |name: &str| name.starts_with("opencode") && name.ends_with(".db");
    Ok(files.iter().filter(|file| file.file_name().to_str().is_some_and(is_database)).map(|file| file.path()).collect())
}

impl Import<'_> {
    fn report(&mut self, error: &Error) {
        self.problems.extend((self.problems.len() < PROBLEMS).then(|| error.message.clone()));
    }

    fn or_report<T>(&mut self, attempt: Result<T>) -> Option<T> {
        attempt.inspect_err(|error| self.report(error)).ok()
    }

    /// `None` where there is nothing to read.
    fn begin(&mut self, agent: &'static str, header: &Header) -> Result<Option<Reading>> {
        let Some(site) = self.projects.site(&header.project)? else { return Ok(None) };
        let (session, branch) = (name(&header.session), header.branch.as_deref().map(name));
        let id = id(agent, &session);
        let (is_erased, is_known) =
            self.tree.repo.read(|memory| Ok((memory.is_erased(&id)?, memory.worktree_of(&id)?.is_some())))?;
        self.begun.extend((self.dry_run && !is_erased && !is_known && !header.is_subagent).then_some(id));
        Ok((!is_erased && !self.dry_run).then_some(Reading { agent, session, branch, site, reply: None }))
    }

    /// Where to go on from, or `None` if this version has been read to its end.
    fn position(&self, source: &str, version: &str) -> Result<Option<i64>> {
        self.tree.look.cancel.check()?;
        let known = self.tree.repo.read(|memory| memory.bookmark(source))?;
        Ok(known.map_or(Some(0), |known| (known.version != version).then_some(known.position)))
    }

    fn file(&mut self, format: Format, path: &Path) -> Result<()> {
        let unread = |error| Error::file("read", path, error);
        let version = path.metadata().and_then(|file| Ok(digest(format!("{} {:?}", file.len(), file.modified()?))));
        let Some(version) = self.or_report(version.map_err(unread)) else { return Ok(()) };
        let source = digest(platform::bytes(path.as_os_str()));
        let Some(position) = self.position(&source, &version)? else { return Ok(()) };
        let Some(header) = self.or_report(format.header(path).map_err(unread)).flatten() else { return Ok(()) };
        let Some(mut reading) = self.begin(format.agent(), &header)? else { return Ok(()) };
        let opened = Transcript::open(format, path, &header, position as u64);
        let Some(mut transcript) = self.or_report(opened.map_err(unread)) else { return Ok(()) };
        let bookmark = |version, transcript: &Transcript| Bookmark {
            source: source.clone(),
            version,
            position: transcript.offset() as i64,
        };
        loop {
            match self.or_report(transcript.read().map_err(unread)) {
                Some(Some(events)) => self.add(&mut reading, events),
                Some(None) => return self.end(&mut reading, bookmark(version, &transcript)),
                None => return self.end(&mut reading, bookmark(String::new(), &transcript)),
            }
            if self.gathered > BATCH_BYTES {
                self.add_reply(&mut reading);
                self.bookmarks.push(bookmark(String::new(), &transcript));
                self.write()?;
            }
        }
    }

    fn database(&mut self, path: &Path) -> Result<()> {
        let opened = OpencodeDb::open(path).and_then(|db| Ok((db.sessions()?, db)));
        let Some((sessions, db)) = self.or_report(opened) else { return Ok(()) };
        for session in sessions {
            let (is_subagent, project) = (session.id != session.root, Project::Folder(session.folder));
            if self.projects.site(&project)?.is_none() {
                continue;
            }
            let Some((rows, changed)) = self.or_report(db.extent(&session.id)) else { return Ok(()) };
            let (source, version) =
                (digest(format!("{}\0{}", path.display(), session.id)), format!("{rows} {changed}"));
            let Some(since) = self.position(&source, &version)?.filter(|_| rows > 0) else { continue };
            let header = Header { session: session.root, project, branch: None, is_subagent };
            let Some(mut reading) = self.begin(opencode::AGENT, &header)? else { continue };
            let mut stored = Ok(());
            let read = db.read(&session.id, since, |mut events| {
                events.retain(|(_, event)| !is_subagent || event.is_edit());
                self.add(&mut reading, events);
                stored = if self.gathered > BATCH_BYTES { self.write() } else { Ok(()) };
                stored.clone()
            });
            stored?;
            if self.or_report(read).is_some() {
                self.end(&mut reading, Bookmark { source, version, position: changed })?;
            }
        }
        Ok(())
    }

    fn add(&mut self, reading: &mut Reading, events: Vec<Timed>) {
        for timed in events {
            match timed {
                (_, Event::Reply(_)) => reading.reply = Some(timed),
                timed => self.gather(reading, timed),
            }
        }
    }

    fn add_reply(&mut self, reading: &mut Reading) {
        reading.reply.take().into_iter().for_each(|reply| self.gather(reading, reply));
    }

    fn gather(&mut self, reading: &Reading, (at, event): Timed) {
        let Some(event) = self.cleaner.clean(&reading.site.folder, event) else { return };
        self.gathered += match &event {
            Event::Request(text) | Event::Reply(text) => text.len() + 100,
            Event::Edit(written) => written.lines.len() * 24 + 100,
            _ => 1000,
        };
        match self.updates.last_mut().filter(|it| it.session == reading.session && it.agent == reading.agent) {
            Some(update) => update.events.push((at, event)),
            None => self.updates.push(Update {
                agent: reading.agent.to_owned(),
                author: self.tree.author(),
                session: reading.session.clone(),
                worktree: reading.site.worktree.clone(),
                position: Position { commit: None, branch: reading.branch.clone() },
                events: vec![(at, event)],
            }),
        }
    }

    fn end(&mut self, reading: &mut Reading, bookmark: Bookmark) -> Result<()> {
        self.add_reply(reading);
        self.bookmarks.push(bookmark);
        self.read += 1;
        (self.progress)(self.read);
        if self.gathered > BATCH_BYTES { self.write() } else { Ok(()) }
    }

    fn write(&mut self) -> Result<()> {
        let (updates, bookmarks) = (mem::take(&mut self.updates), mem::take(&mut self.bookmarks));
        self.gathered = 0;
        if updates.is_empty() && bookmarks.is_empty() {
            return Ok(());
        }
        self.tree.repo.write(|memory| {
            for update in &updates {
                let id = id(&update.agent, &update.session);
                match update.apply(memory, Source::Transcript, &mut self.analyzer)? {
                    Effect::Began => self.begun.insert(id),
                    Effect::Continued => self.continued.insert(id),
                    Effect::None => false,
                };
            }
            bookmarks.iter().try_for_each(|bookmark| memory.put_bookmark(bookmark))
        })?;
        self.tree.look.cancel.check()
    }
}
