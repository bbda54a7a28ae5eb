//! One function for each operation, shared by the command line and MCP. They return data; `render` words it.

pub mod ahead;
mod amend;
mod auto_sync;
mod briefing;
mod capture;
pub mod chores;
mod conversations;
pub mod docs;
mod entries;
mod failures;
mod git_blame;
mod git_log;
mod git_patch;
mod git_show;
mod git_state;
mod overlap;
mod queue;
mod recall;
mod remind;
mod search;
mod setup;
mod sharing;
pub mod spool;
mod sync;
mod view;
mod why;

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use hookctl_capture::git::{Cancel, Layout};
use hookctl_wire::{
    Error, Home, Kind, Result,
    message::Progress,
    op::{Amendment, Op},
};
use parking_lot::Mutex;

use crate::{
    answer::Answer,
    cache::{Cache, Key, Upkeep, Version},
    finding::{locate, related},
    history::blame::Blamer,
    meaning::Meaning,
    page::{Page, Pager},
    repos::{Found, Repo, Repos},
    tree::{self, Tree},
    verdicts,
};

/// All that outlives a request.
pub struct Daemon {
    pub home: Home,
    pub repos: Arc<Repos>,
    meaning: Meaning,
    blamer: Blamer,
    pages: Cache<Arc<Page>>,
    trees: tree::Caches,
    verdicts: verdicts::Caches,
    additions: crate::conversations::Caches,
    /// The notes and failures that each conversation has been told of.
    reminded: Cache<()>,
    reminding: Mutex<()>,
    /// How often each conversation has started afresh.
    conversations: Cache<u32>,
    /// The versions of work trees whose status a pulse has failed to read.
    unreadable: Cache<()>,
    stuck: Mutex<spool::Stuck>,
    auto_syncs: Mutex<auto_sync::Schedule>,
    interests: Mutex<ahead::Interests>,
    last_request: Mutex<Instant>,
}

impl Daemon {
    pub fn new(home: Home) -> Self {
        Self {
            repos: Arc::new(Repos::new(home.clone())),
            meaning: Meaning::new(home.models()),
            blamer: Blamer::default(),
            pages: Cache::new(4 << 20),
            trees: tree::Caches::default(),
            verdicts: Cache::new(6 << 20),
            additions: Cache::new(2 << 20),
            reminded: Cache::new(1 << 20),
            reminding: Mutex::default(),
            conversations: Cache::new(200 << 10),
            unreadable: Cache::new(20 << 10),
            stuck: Mutex::default(),
            auto_syncs: Mutex::default(),
            interests: Mutex::default(),
            last_request: Mutex::new(Instant::now()),
            home,
        }
    }

    /// Those whose values can be worked out again.
    fn caches(&self) -> impl Iterator<Item = &dyn Upkeep> {
        let own: [&dyn Upkeep; _] = [&self.pages, &self.verdicts, &self.additions, &self.unreadable];
        own.into_iter().chain(self.trees.all()).chain(self.blamer.caches())
    }

    fn tree(&self, repo: &Arc<Repo>, layout: &Layout, cancel: &Cancel) -> Tree<'_> {
        Tree::new(&self.repos, &self.trees, Arc::clone(repo), layout, cancel)
    }

    fn has_been_quiet_for(&self, time: Duration) -> bool {
        self.last_request.lock().elapsed() >= time
    }
}

/// Who is asking, and from where.
#[derive(Clone)]
pub struct Caller {
    /// A path inside the repository.
    pub repo: PathBuf,
    /// The work tree that holds it, if that has just been looked for.
    pub found: Option<Found>,
    /// What relative paths start from; the root if `None`, or if it is outside the work tree.
    pub cwd: Option<PathBuf>,
    pub agent: String,
    pub page: usize,
    /// A program reads the answer, so a list leaves out nothing to be short.
    pub wants_json: bool,
    pub cancel: Cancel,
    pub progress: Arc<Mutex<Option<Progress>>>,
}

impl Caller {
    pub fn inside(found: Found) -> Self {
        let root = found.layout.root.clone();
        Self { found: Some(found), ..Self::at(root) }
    }

    pub fn at(repo: PathBuf) -> Self {
        Self {
            repo,
            found: None,
            cwd: None,
            agent: hookctl_capture::agent::USER.into(),
            page: 1,
            wants_json: false,
            cancel: Cancel::default(),
            progress: Arc::default(),
        }
    }
}

/// For the operations that need more than the asking tree.
struct Request<'a> {
    daemon: &'a Daemon,
    caller: &'a Caller,
    tree: &'a Tree<'a>,
}

impl Request<'_> {
    /// The page that the caller wants of the answer that `write` produces. `inputs` is all that determines the answer
    /// besides refs, the index, settings and, if their version is given, the work tree's files.
    fn paged(
        &self,
        inputs: impl std::hash::Hash,
        files: Option<&Version>,
        write: impl FnOnce(&mut Pager) -> Result<()>,
    ) -> Result<Arc<Page>> {
        let answer = Key::of((&self.tree.look.version, files, inputs));
        if let Some(page) = self.daemon.pages.get(Key::of((answer, self.caller.page))) {
            return Ok(page);
        }
        let mut pager = Pager::new(self.caller.page);
        write(&mut pager)?;
        let pages: Vec<_> = pager.finish()?.into_iter().map(Arc::new).collect();
        let version = files.unwrap_or(&self.tree.look.version);
        for page in pages.iter().rev() {
            let bytes = page.text.capacity()
                + page.spans.iter().map(|(path, _)| path.len() + 48).sum::<usize>()
                + page.commits.len() * 90;
            self.daemon.pages.put_for(Some(version), Key::of((answer, page.number)), Arc::clone(page), bytes);
        }
        Ok(Arc::clone(&pages[0]))
    }
}

/// The rest of an answer stands where one part can't be read, and says so. `part` ends with its verb.
fn unless_unreadable<T: Default>(part: &str, read: Result<T>, remarks: &mut Vec<String>) -> T {
    read.unwrap_or_else(|error| {
        remarks.push(format!("{part} left out: {}. Run `hookctl doctor`.", error.message));
        T::default()
    })
}

pub fn run(daemon: &Daemon, caller: &Caller, op: Op) -> Result<Answer> {
    // An open page never pauses, and chores wait for a pause.
    if matches!(op, Op::View(hookctl_wire::view::View::Pulse)) {
        return view::pulse::pulse(daemon, caller).map(Into::into);
    }
    *daemon.last_request.lock() = Instant::now();
    match op {
        Op::Status => setup::health(daemon, false),
        Op::Check => {
            spool::drain(daemon, None);
            setup::health(daemon, true)
        }
        Op::Drain => {
            spool::drain(daemon, None);
            Ok(Answer::Nothing {})
        }
        Op::Install { wait } => setup::install(daemon, caller, wait),
        Op::Uninstall { purge } => {
            daemon.repos.unregister(&caller.repo, purge).map(|changed| Answer::Uninstalled { changed })
        }
        op => {
            let Found { layout, repo } = caller.found.clone().map_or_else(|| daemon.repos.at(&caller.repo), Ok)?;
            spool::drain(daemon, Some(&repo.id));
            let attempt = || {
                let mut tree = daemon.tree(&repo, &layout, &caller.cancel);
                tree.cwd = caller.cwd.clone().filter(|cwd| cwd.starts_with(&layout.root)).unwrap_or(tree.cwd);
                // Neither a broken config nor a full disk may keep an answer back.
                if let Err(error) = daemon.repos.note_origin(&repo, &tree.look) {
                    tracing::warn!(repo = repo.id, "its origin wasn't noted: {}", error.message);
                }
                let request = Request { daemon, caller, tree: &tree };
                let answer = in_repository(&request, &op)?;
                ahead::note(daemon, &op, &tree);
                conversations::with_commits(&request, answer)
            };
            match attempt() {
                // The next look at a damaged index starts a new one.
                Err(error) if error.kind == Kind::Damaged && repo.has_damaged_index() => attempt(),
                answer => answer,
            }
        }
    }
}

fn in_repository(request: &Request, op: &Op) -> Result<Answer> {
    let tree = request.tree;
    match op {
        Op::GitStatus {} => git_state::status(request),
        Op::GitBranch { remote } => git_state::branches(request, *remote),
        Op::GitLog(log) => git_log::log(request, log),
        Op::GitDiff(diff) => git_patch::diff(request, diff),
        Op::GitDiffRefs(refs) => git_patch::diff_refs(request, refs),
        Op::GitShow(show) => git_show::show(request, show),
        Op::GitBlame(blame) => git_blame::blame(request, blame),
        Op::Nudge => Ok(capture::nudge(request)),
        Op::Snapshot => tree::content::snapshot(tree).map(Answer::Snapshot),
        Op::Capture(record) => capture::receive(request, record),
        Op::Remember(note) => capture::remember(request, note),
        Op::Recall(recall) => recall::recall(request, recall),
        Op::Remind { conversation, files, lines } => remind::remind(request, conversation, files, lines),
        Op::Brief { conversation, resumed } => briefing::start_conversation(request, conversation, *resumed),
        Op::Why { place, depth } => why::why(request, place, *depth),
        Op::Conversations { limit } => conversations::list(request, *limit),
        Op::ImportConversations { folders, mode } => conversations::import(request, folders, *mode),
        Op::RecordConversations { recording } => conversations::switch(request, *recording),
        Op::Search(search) => search::search(tree, &request.daemon.meaning, search),
        Op::Show { id } => entries::show(request, id),
        Op::Hide { id } => amend::hide(request, id),
        Op::Erase { id } => amend::amend(request, Amendment::Erase, std::slice::from_ref(id)),
        Op::Amend { action, ids } => amend::amend(request, *action, ids),
        Op::View(asked) => view::answer(request, asked),
        Op::Stats => entries::stats(request),
        Op::Prune { older_than, dry_run } => entries::prune(request, older_than, *dry_run),
        Op::Failures { test, all } => failures::list(request, test.as_deref(), *all),
        Op::Tested { command } => failures::tested(request, command.as_deref()),
        Op::Resolve { id, message } => failures::resolve(request, id, message.as_deref()),
        Op::Related { file, limit } => related::related(tree, file, *limit).map(Answer::Files),
        Op::Locate { task, limit } => locate::locate(tree, task, *limit).map(Answer::Files),
        Op::Export { format, filter } => sharing::export(request, *format, filter),
        Op::Sync(step) => sync::step(tree, step),
        Op::Import { file, filter } => sharing::import(tree, file, filter),
        Op::Stop | Op::Status | Op::Check | Op::Drain | Op::Install { .. } | Op::Uninstall { .. } | Op::Tool { .. } => {
            Err(Error::invalid("this operation isn't about a repository"))
        }
    }
}
