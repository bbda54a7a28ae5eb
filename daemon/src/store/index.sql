-- Everything here can be rebuilt from git. To change it, raise the version in index.rs.

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

-- Ids count up from 0 without gaps, and a commit's parents always have lower ones.
CREATE TABLE commits (
    id INTEGER PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE,
    parents BLOB NOT NULL, -- ids, four bytes each
    committed INTEGER NOT NULL,
    author INTEGER NOT NULL,
    files INTEGER NOT NULL,
    chore INTEGER NOT NULL,
    agent TEXT -- from its trailers
);
CREATE INDEX commits_by_agent ON commits (agent) WHERE agent IS NOT NULL;

-- Apart from commits, so that loading the graph reads little.
CREATE TABLE messages (
    id INTEGER PRIMARY KEY,
    altered INTEGER NOT NULL, -- redacted or cut, so git has to be asked for the real text
    date TEXT NOT NULL,
    subject TEXT NOT NULL,
    message TEXT NOT NULL
);
CREATE VIRTUAL TABLE message_terms USING fts5 (subject, body, content = '', tokenize = 'ascii');

CREATE TABLE authors (id INTEGER PRIMARY KEY, ident TEXT NOT NULL UNIQUE);
CREATE TABLE paths (id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE);

-- A rename is a change to both of its paths.
CREATE TABLE changes (commit_id INTEGER NOT NULL, path INTEGER NOT NULL, PRIMARY KEY (commit_id, path)) WITHOUT ROWID;
CREATE INDEX changes_by_path ON changes (path, commit_id);

CREATE TABLE renames (old INTEGER NOT NULL, new INTEGER NOT NULL, commit_id INTEGER NOT NULL);
CREATE INDEX renames_by_old ON renames (old);
CREATE INDEX renames_by_new ON renames (new);

-- One version of one file, for `locate`. Only the terms of its redacted text are kept.
CREATE TABLE documents (id INTEGER PRIMARY KEY, path TEXT NOT NULL, version TEXT NOT NULL, bytes INTEGER NOT NULL, UNIQUE (path, version));
CREATE VIRTUAL TABLE content_terms USING fts5 (terms, content = '', contentless_delete = 1, tokenize = 'ascii');
CREATE VIRTUAL TABLE path_terms USING fts5 (terms, content = '', contentless_delete = 1, tokenize = 'ascii');
