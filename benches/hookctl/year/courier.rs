//! Makes captures with the code that the command line and the hooks use, and leaves them in the spool.

use hookctl_capture::{
    WorktreeId, blob, conversation, digest,
    git::Layout,
    order,
    outcome::Outcome,
    prepare::{Input, prepare},
    record::{Body, Capture, Draft, EntryKind},
    registry::Registry,
    snapshot::{Dirty, Position, Snapshot},
    spool,
};
use hookctl_runners::Reader;
use hookctl_transcripts::Event;
use hookctl_wire::Home;
use jiff::Timestamp;

use crate::fixture::Repo;

const AGENT: &str = "claude-code";

pub struct Courier {
    home: Home,
    layout: Layout,
    repo: String,
}

impl Courier {
    pub fn new(worktree: &Repo) -> Self {
        let (home, layout) = (Home::at(&worktree.world.state), Layout::find(&worktree.path).unwrap());
        let repo = Registry::load(&home).unwrap().id_of(&layout).unwrap().to_owned();
        Self { home, layout, repo }
    }

    /// `edited` is an uncommitted file and its text. The work tree isn't looked at.
    pub fn run(&self, at: Timestamp, position: Position, edited: Option<(String, String)>, command: &str, log: &str) {
        let dirty = edited.map(|(path, text)| Dirty {
            path: path.into(),
            untracked: false,
            executable: false,
            link: false,
            digest: Some(digest(&text)),
            blob: Some(blob::object_id("blob", text.as_bytes(), position.commit.as_ref())),
            text: Some(text),
        });
        let worktree = self.layout.worktree_name();
        let snapshot = Snapshot { worktree, dirty: Vec::from_iter(dirty), ..Snapshot::clean(position) };
        let mut output = Reader::new();
        output.feed(log.as_bytes());
        let outcome = Outcome {
            output: Some(output),
            command: Some(command.into()),
            exit_code: Some(log.contains("FAILED").into()),
            snapshot: Some(snapshot),
            ..Outcome::default()
        };
        let mut capture = self.prepare(Input { outcome: Some(outcome), ..Input::new(EntryKind::Test, AGENT.into()) });
        if let Body::Entry(draft) = &mut capture.body
            && let Draft { run: Some(run), snapshot: Some(snapshot), .. } = &mut **draft
        {
            let worktree = WorktreeId::of(&self.repo, &snapshot.worktree);
            run.order = Some(order::next(&self.home.repo(&self.repo), worktree, snapshot).unwrap());
        }
        self.send(at, capture);
    }

    pub fn note(&self, at: Timestamp, message: String, place: String) {
        let input =
            Input { message: Some(message), files: vec![place], ..Input::new(EntryKind::Decision, AGENT.into()) };
        self.send(at, self.prepare(input));
    }

    pub fn talk(&self, at: Timestamp, session: &str, events: Vec<Event>) {
        let capture = conversation::capture(&self.home, &self.layout, &self.layout.root, AGENT, session, None, events);
        self.send(at, capture.unwrap());
    }

    fn prepare(&self, input: Input) -> Capture {
        prepare(&self.layout, &self.layout.root, input).unwrap().capture
    }

    fn send(&self, at: Timestamp, capture: Capture) {
        spool::add_in_haste(&self.home, &Capture { at, repo: Some(self.repo.clone()), ..capture }).unwrap();
    }
}
