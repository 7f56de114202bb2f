-- Tells one repository from another at the same path. One whose path was taken has its marker in place of a path.
ALTER TABLE folders ADD COLUMN marker TEXT;
CREATE INDEX folders_by_marker ON folders (org, owner, marker) WHERE marker IS NOT NULL;

ALTER TABLE memories ADD COLUMN by_agent INTEGER NOT NULL DEFAULT 0;
-- NULL for what format 1 saved.
ALTER TABLE memories ADD COLUMN allows_secret INTEGER;
UPDATE memories SET by_agent = 1 WHERE (org, id) IN (
    SELECT revisions.org, memory FROM revisions JOIN changes ON changes.seq = change
    WHERE action IN ('remember', 'consolidate', 'edit') GROUP BY revisions.org, memory
    HAVING min(surface) = 'mcp' AND max(surface) = 'mcp'
);

-- The changes that an agent has made to what a user wrote, until that user has been told.
CREATE TABLE notices (
    org INTEGER NOT NULL,
    owner TEXT NOT NULL,
    memory TEXT NOT NULL,
    change TEXT NOT NULL,
    PRIMARY KEY (org, owner, memory)
) STRICT, WITHOUT ROWID;

-- src/upgrade.rs fills these in, from the keys that format 1 kept in `metadata`.
ALTER TABLE memories ADD COLUMN provenance TEXT;
-- Copies of what is looked up in the provenance: the command of an error that has a fix, the insight applied, and the
-- model that worded it.
ALTER TABLE memories ADD COLUMN fixed_command TEXT;
ALTER TABLE memories ADD COLUMN insight TEXT;
ALTER TABLE memories ADD COLUMN distilled_by TEXT;
DROP INDEX memories_fixed;
CREATE INDEX memories_fixed ON memories (org, scope, state, seq) WHERE kind = 'error' AND fixed_command IS NOT NULL;
CREATE INDEX memories_from_insights ON memories (org) WHERE insight IS NOT NULL;
CREATE INDEX memories_distilled ON memories (org, scope, state, seq) WHERE distilled_by IS NOT NULL;
-- Format 1 also indexed the words of a user's own `fix`. These shelves are analysed again when they are next used.
UPDATE shelves SET analyser = 0 WHERE id IN (SELECT shelf FROM memories WHERE kind <> 'error' AND metadata LIKE '%"fix":%');

-- It names the kinds that are no evidence, so that a new kind needs no migration.
DROP INDEX memories_as_evidence;
CREATE INDEX memories_as_evidence ON memories (org, scope, at)
    WHERE state = 'live' AND (kind NOT IN ('fact', 'preference', 'procedure', 'turn', 'scratch') OR outcome = 'failed');

-- The memories that each delivery carried. src/upgrade.rs fills it in.
CREATE TABLE delivery_items (
    org INTEGER NOT NULL,
    delivery INTEGER NOT NULL REFERENCES deliveries (seq) ON DELETE CASCADE,
    memory TEXT NOT NULL,
    PRIMARY KEY (delivery, memory)
) STRICT, WITHOUT ROWID;

-- What a user's sync folder is known to have of each memory and value, and which of its files have been read.
CREATE TABLE sync_marks (
    org INTEGER NOT NULL,
    owner TEXT NOT NULL,
    key TEXT NOT NULL,
    is_erased INTEGER NOT NULL,
    rival TEXT,
    body TEXT NOT NULL,
    PRIMARY KEY (org, owner, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX sync_marks_of_rivals ON sync_marks (org, owner, rival) WHERE rival IS NOT NULL;
-- A trail is now also the record of a session's work, which outlasts the session.
DROP INDEX trails_by_activity;
CREATE INDEX trails_by_activity ON trails (org, owner, scope, active_at);
CREATE INDEX memories_as_prompts ON memories (org, scope, owner, at) WHERE kind = 'turn' AND role = 'user';
CREATE INDEX memories_labelled ON memories (org, scope, state, seq) WHERE name IS NOT NULL OR tags IS NOT NULL;
ALTER TABLE trails ADD COLUMN handle TEXT;
CREATE INDEX trails_by_handle ON trails (org, owner, handle);
-- Whether it has turns that the distil job has yet to read. The body says how far that has come.
ALTER TABLE trails ADD COLUMN unread INTEGER NOT NULL DEFAULT 1;
CREATE INDEX trails_unread ON trails (org, owner, active_at) WHERE unread = 1;

ALTER TABLE memories ADD COLUMN paths TEXT;
CREATE INDEX memories_tied_to_files ON memories (org, scope, state) WHERE paths IS NOT NULL OR cites IS NOT NULL;

ALTER TABLE memories ADD COLUMN expires_at INTEGER;
-- The saved memories that a turn may state in an outdated form.
CREATE INDEX memories_revised ON memories (org, scope, updated_at)
    WHERE kind NOT IN ('turn', 'error', 'correction', 'scratch')
    AND (state <> 'live' OR version > 1 OR expires_at IS NOT NULL);

-- A pair is now any two memories on one subject, and only some wait for a person.
ALTER TABLE review_pairs ADD COLUMN closeness REAL NOT NULL DEFAULT 1;
ALTER TABLE review_pairs ADD COLUMN is_queued INTEGER NOT NULL DEFAULT 1;
CREATE INDEX review_pairs_queued ON review_pairs (org, scope, id) WHERE is_queued = 1;
CREATE INDEX review_pairs_by_first ON review_pairs (org, first);
CREATE INDEX review_pairs_by_second ON review_pairs (org, second);

-- What a search may find that was not captured from a session, and is not sent in any case.
CREATE INDEX memories_to_find ON memories (org, scope, state) WHERE load <> 'always' AND kind <> 'turn'
    AND (kind NOT IN ('error', 'correction') OR source_key IS NULL OR session IS NULL);
