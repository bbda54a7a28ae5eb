ALTER TABLE entries ADD COLUMN author TEXT; -- git's user.name where it was made
ALTER TABLE entries ADD COLUMN private INTEGER NOT NULL DEFAULT 0;
ALTER TABLE entries ADD COLUMN arrived INTEGER NOT NULL DEFAULT 0; -- by sync

-- What the team has been told, or has told us, of a note: JSON. It outlasts the note.
CREATE TABLE standings (id TEXT PRIMARY KEY, record TEXT NOT NULL) WITHOUT ROWID;
-- Our runs that have left, with their turn among the ref's. One that is too large to leave has turn 0.
CREATE TABLE sent_runs (id TEXT PRIMARY KEY, entry TEXT NOT NULL, turn INTEGER NOT NULL) WITHOUT ROWID;
-- Hashes of some lines that a teammate's commit added, by which its work is known after a squash: JSON.
CREATE TABLE traces (hash TEXT PRIMARY KEY, record TEXT NOT NULL) WITHOUT ROWID;

-- The team's ref as it was last merged. There is no tip before the first merge, or in the middle of one.
CREATE TABLE ref_tip (hash TEXT NOT NULL);
CREATE TABLE ref_files (path TEXT PRIMARY KEY, blob TEXT NOT NULL) WITHOUT ROWID;

-- Notes that may differ from the ref's copy, so that a sync looks at no others.
CREATE TABLE unsent (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE VIEW shareable AS SELECT id, commit_hash FROM entries WHERE +type IN ('decision', 'message') AND NOT private;
INSERT INTO unsent SELECT id FROM shareable;

-- A trigger takes its conflict clause from the statement that fires it, so these avoid conflicts themselves.
CREATE TRIGGER note_added AFTER INSERT ON entries BEGIN
    INSERT INTO unsent SELECT id FROM shareable WHERE id = new.id AND id NOT IN unsent;
END;
CREATE TRIGGER note_changed AFTER UPDATE ON entries BEGIN
    INSERT INTO unsent SELECT id FROM shareable WHERE id = new.id AND id NOT IN unsent;
END;
CREATE TRIGGER note_succeeds AFTER INSERT ON successions BEGIN
    INSERT INTO unsent SELECT id FROM shareable WHERE id = new.new AND id NOT IN unsent;
END;
CREATE TRIGGER note_gives_way AFTER DELETE ON successions BEGIN
    INSERT INTO unsent SELECT id FROM shareable WHERE id = old.new AND id NOT IN unsent;
END;
CREATE TRIGGER note_committed AFTER UPDATE ON sequels BEGIN
    INSERT INTO unsent SELECT id FROM shareable WHERE id = new.owner AND id NOT IN unsent;
END;
CREATE INDEX sequels_by_next ON sequels (next) WHERE next IS NOT NULL;
CREATE TRIGGER note_landed AFTER INSERT ON landings BEGIN
    INSERT INTO unsent SELECT id FROM shareable WHERE commit_hash = new.hash AND id NOT IN unsent;
    INSERT INTO unsent SELECT id FROM sequels CROSS JOIN shareable ON id = owner WHERE next = new.hash AND id NOT IN unsent;
END;
