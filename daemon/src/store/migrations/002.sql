-- Work that wasn't committed yet belongs to its branch's next commit: `next`, once that has been seen. This outlasts
-- the branch. The owner is an entry's id or a snapshot's digest.
CREATE TABLE sequels (owner TEXT PRIMARY KEY, commit_hash TEXT NOT NULL, branch TEXT NOT NULL, next TEXT) WITHOUT ROWID;
CREATE INDEX sequels_awaited ON sequels (commit_hash, branch) WHERE next IS NULL;
