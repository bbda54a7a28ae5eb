-- A migration is never edited once released; a change is a new file. Times are microseconds since 1970.

CREATE TABLE entries (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    type TEXT NOT NULL,
    created INTEGER NOT NULL,
    agent TEXT NOT NULL,
    commit_hash TEXT,
    branch TEXT,
    pinned INTEGER NOT NULL,
    hidden INTEGER NOT NULL,
    digest TEXT NOT NULL, -- equal for the same note, or the same outcome of the same run
    series TEXT, -- for a run that nobody commented on: its folder and command. Only these are ever capped
    repeats INTEGER NOT NULL,
    tags TEXT NOT NULL, -- JSON
    message TEXT NOT NULL,
    detail TEXT -- JSON: a run's results or a diff's patch
);
CREATE INDEX entries_by_digest ON entries (digest);
CREATE INDEX entries_by_time ON entries (created);
CREATE INDEX entries_by_type ON entries (type, created);
CREATE INDEX entries_by_commit ON entries (commit_hash);
CREATE INDEX entries_by_series ON entries (series, created) WHERE series IS NOT NULL;
CREATE INDEX entries_pinned ON entries (created) WHERE pinned;

CREATE VIRTUAL TABLE entry_terms USING fts5 (terms, tokenize = 'ascii');

CREATE TABLE successions (old TEXT NOT NULL, new TEXT NOT NULL, PRIMARY KEY (old, new)) WITHOUT ROWID;
CREATE INDEX successions_by_new ON successions (new);

-- A file's line hashes, shared by the entries that saw the same content.
CREATE TABLE prints (id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, lines BLOB NOT NULL);

-- is_note and created repeat the entry's, so that the newest notes on a path come straight from an index.
CREATE TABLE anchors (
    entry INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
    position INTEGER NOT NULL,
    path TEXT NOT NULL,
    first INTEGER,
    last INTEGER,
    print INTEGER REFERENCES prints,
    is_note INTEGER NOT NULL,
    created INTEGER NOT NULL,
    PRIMARY KEY (entry, position)
) WITHOUT ROWID;
CREATE INDEX anchors_by_path ON anchors (path, is_note, created);
CREATE INDEX anchors_by_time ON anchors (is_note, created, path);
CREATE INDEX anchors_by_print ON anchors (print);

CREATE TABLE vectors (entry INTEGER PRIMARY KEY REFERENCES entries ON DELETE CASCADE, model TEXT NOT NULL, vector BLOB NOT NULL);

CREATE TABLE failures (id TEXT PRIMARY KEY, name TEXT, file TEXT, state TEXT NOT NULL, last_seen INTEGER NOT NULL, record TEXT NOT NULL);
CREATE INDEX failures_by_name ON failures (name);
CREATE INDEX failures_by_state ON failures (state, last_seen);

-- The last whole run of each command with each set of failures: where `last_pass` comes from.
CREATE TABLE baselines (key TEXT PRIMARY KEY, at INTEGER NOT NULL, record TEXT NOT NULL);
CREATE INDEX baselines_by_time ON baselines (at);

-- Work trees that failures and baselines refer to, and the redacted texts of their uncommitted files.
CREATE TABLE snapshots (digest TEXT PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE texts (digest TEXT PRIMARY KEY, text TEXT NOT NULL);

-- Who made a commit, as its hook heard.
CREATE TABLE credits (hash TEXT PRIMARY KEY, agent TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE rewrites (old TEXT PRIMARY KEY, new TEXT NOT NULL) WITHOUT ROWID;
-- The work of `hash` arrived with `landed`, by squash or rebase. This outlasts git's collection of `hash`.
CREATE TABLE landings (hash TEXT NOT NULL, landed TEXT NOT NULL, PRIMARY KEY (hash, landed)) WITHOUT ROWID;

-- Captures already stored, and what became of each, so that one that arrives again changes nothing.
CREATE TABLE receipts (n INTEGER PRIMARY KEY, capture TEXT NOT NULL UNIQUE, entry TEXT NOT NULL);
-- Ids and digests that were erased, which an import must not bring back.
CREATE TABLE tombstones (id TEXT PRIMARY KEY) WITHOUT ROWID;
