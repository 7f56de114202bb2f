-- Every key starts with the organisation. Times are microseconds since 1970, UTC.
-- PostgreSQL runs this too, as src/postgres/dialect.rs translates it.

CREATE TABLE organisations (
    org INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
) STRICT;

CREATE TABLE users (
    org INTEGER NOT NULL,
    id TEXT NOT NULL,
    PRIMARY KEY (org, id)
) STRICT, WITHOUT ROWID;

INSERT INTO organisations VALUES (1, 'local');
INSERT INTO users VALUES (1, 'local');

-- The digest of each secret that is accepted. A browser's link or cookie has the id of the token that it came from.
CREATE TABLE tokens (
    org INTEGER NOT NULL,
    digest TEXT NOT NULL,
    purpose TEXT NOT NULL,
    id TEXT NOT NULL,
    name TEXT NOT NULL,
    owner TEXT NOT NULL,
    role TEXT NOT NULL,
    ends_at INTEGER,
    body TEXT NOT NULL,
    PRIMARY KEY (org, digest)
) STRICT, WITHOUT ROWID;
CREATE INDEX tokens_by_id ON tokens (org, id);
CREATE INDEX tokens_by_owner ON tokens (org, owner);

-- A day's idempotency keys.
CREATE TABLE replies (
    org INTEGER NOT NULL,
    key TEXT NOT NULL,
    request TEXT NOT NULL,
    run TEXT NOT NULL,
    at INTEGER NOT NULL,
    answer TEXT,
    PRIMARY KEY (org, key)
) STRICT;
CREATE INDEX replies_by_time ON replies (org, at);

-- Small facts about the store itself.
CREATE TABLE flags (
    org INTEGER NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (org, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE projects (
    org INTEGER NOT NULL,
    id TEXT NOT NULL,
    name TEXT NOT NULL,
    folded_name TEXT NOT NULL,
    key TEXT,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (org, id),
    UNIQUE (org, folded_name),
    UNIQUE (org, key)
) STRICT, WITHOUT ROWID;

CREATE TABLE folders (
    org INTEGER NOT NULL,
    owner TEXT NOT NULL,
    path TEXT NOT NULL,
    project TEXT NOT NULL,
    remote TEXT,
    PRIMARY KEY (org, owner, path)
) STRICT, WITHOUT ROWID;
CREATE INDEX folders_by_project ON folders (org, project);

-- The project that a folder had before a link took its memories elsewhere.
CREATE TABLE earlier_ties (
    org INTEGER NOT NULL,
    owner TEXT NOT NULL,
    change TEXT NOT NULL,
    project TEXT NOT NULL,
    PRIMARY KEY (org, owner, change)
) STRICT, WITHOUT ROWID;

CREATE TABLE memories (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    org INTEGER NOT NULL,
    id TEXT NOT NULL,
    scope TEXT NOT NULL,
    owner TEXT NOT NULL,
    visibility TEXT NOT NULL,
    state TEXT NOT NULL,
    load TEXT NOT NULL,
    kind TEXT NOT NULL,
    name TEXT,
    block TEXT NOT NULL,
    pinned INTEGER NOT NULL,
    version INTEGER NOT NULL,
    superseded_by TEXT,
    outcome TEXT,
    session TEXT,
    role TEXT,
    author TEXT,
    source_ref TEXT,
    source_key TEXT,
    at INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    importance REAL NOT NULL,
    importance_at INTEGER NOT NULL,
    uses INTEGER NOT NULL,
    touched_at INTEGER NOT NULL,
    -- Its place in the search index.
    shelf INTEGER NOT NULL,
    slot INTEGER NOT NULL,
    -- Finds a repeat. Events have none, since their repeats are new evidence.
    content_key TEXT,
    -- JSON, or NULL when empty.
    tags TEXT,
    models TEXT,
    cites TEXT,
    overlays TEXT,
    metadata TEXT,
    description TEXT,
    -- Last, so that reading another column never walks a long text's pages.
    content TEXT NOT NULL,
    UNIQUE (org, id),
    UNIQUE (org, shelf, slot)
) STRICT;
-- The columns after `seq` let a list be filtered and counted without reading any row.
CREATE INDEX memories_by_state ON memories (org, scope, state, seq, load, kind, block, name, visibility, owner);
CREATE INDEX memories_standing ON memories (org, scope, state, seq) WHERE load <> 'search';
CREATE INDEX memories_citing ON memories (org, scope, state) WHERE cites IS NOT NULL;
CREATE INDEX memories_by_name ON memories (org, scope, name, state) WHERE name IS NOT NULL;
CREATE INDEX memories_by_block ON memories (org, scope, block, state) WHERE block <> 'general';
CREATE INDEX memories_by_content ON memories (org, scope, content_key, state) WHERE content_key IS NOT NULL;
CREATE INDEX memories_fixed ON memories (org, scope, state, seq) WHERE kind = 'error' AND metadata LIKE '%"fix":%';
CREATE INDEX memories_by_source ON memories (org, scope, source_key) WHERE source_key IS NOT NULL;
CREATE INDEX memories_by_session ON memories (org, scope, session, kind, seq) WHERE session IS NOT NULL;

-- What an erased memory leaves: digests that stop it being imported again.
CREATE TABLE erased (
    org INTEGER NOT NULL,
    scope TEXT NOT NULL,
    key TEXT NOT NULL,
    -- The owner of a private memory, else ''. With the mark of another's, a user could test a guess at its text.
    audience TEXT NOT NULL,
    PRIMARY KEY (org, scope, key, audience)
) STRICT, WITHOUT ROWID;

-- What must not come back with a backup: the id of each memory, project and user that was erased, and of each token
-- that was revoked. No row is ever removed. PostgreSQL has no backups of ours, and so no rows.
CREATE TABLE erasures (
    org INTEGER NOT NULL,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    -- An id can return, with an import. A copy of the store that has a lower count has missed an erasure.
    times INTEGER NOT NULL,
    PRIMARY KEY (org, kind, subject)
) STRICT, WITHOUT ROWID;

CREATE TABLE changes (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    org INTEGER NOT NULL,
    id TEXT NOT NULL,
    at INTEGER NOT NULL,
    action TEXT NOT NULL,
    actor TEXT NOT NULL,
    surface TEXT NOT NULL,
    session TEXT,
    undoes TEXT,
    undone_by TEXT,
    UNIQUE (org, id)
) STRICT;
CREATE INDEX changes_by_time ON changes (org, at);

-- A creation stores neither side: what it made is the next revision's `before`, or else the memory itself.
-- That keeps an unedited memory's text in one place.
CREATE TABLE revisions (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    org INTEGER NOT NULL,
    change INTEGER NOT NULL,
    memory TEXT NOT NULL,
    -- The memory's today, so that its history goes where it goes. What was once private stays so.
    scope TEXT NOT NULL,
    owner TEXT NOT NULL,
    visibility TEXT NOT NULL,
    before TEXT,
    after TEXT
) STRICT;
CREATE INDEX revisions_by_change ON revisions (org, change, seq);
CREATE INDEX revisions_by_memory ON revisions (org, memory, seq);
CREATE INDEX revisions_by_scope ON revisions (org, scope, change);

CREATE TABLE sessions (
    org INTEGER NOT NULL,
    owner TEXT NOT NULL,
    id TEXT NOT NULL,
    handle TEXT NOT NULL,
    scope TEXT NOT NULL,
    active_at INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (org, owner, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX sessions_by_handle ON sessions (org, owner, handle);
CREATE INDEX sessions_by_activity ON sessions (org, owner, active_at);

CREATE TABLE deliveries (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    org INTEGER NOT NULL,
    owner TEXT NOT NULL,
    session TEXT NOT NULL,
    id TEXT NOT NULL,
    epoch INTEGER NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (org, owner, session, id)
) STRICT;

CREATE TABLE uses (
    org INTEGER NOT NULL,
    owner TEXT NOT NULL,
    session TEXT NOT NULL,
    memory TEXT NOT NULL,
    at INTEGER NOT NULL,
    read INTEGER NOT NULL,
    PRIMARY KEY (org, owner, session, memory)
) STRICT, WITHOUT ROWID;

-- What capture remembers of a session between its events.
CREATE TABLE trails (
    org INTEGER NOT NULL,
    owner TEXT NOT NULL,
    session TEXT NOT NULL,
    scope TEXT NOT NULL,
    active_at INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (org, owner, session, scope)
) STRICT, WITHOUT ROWID;
CREATE INDEX trails_by_activity ON trails (org, owner, active_at);

-- How far each transcript has been imported. Like a trail, the body may quote the session's commands.
CREATE TABLE bookmarks (
    org INTEGER NOT NULL,
    owner TEXT NOT NULL,
    source TEXT NOT NULL,
    session TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (org, owner, source)
) STRICT, WITHOUT ROWID;
CREATE INDEX bookmarks_by_session ON bookmarks (org, session);

-- The projects (by id) and sessions (by handle) that a user has turned capture off for.
CREATE TABLE capture_off (
    org INTEGER NOT NULL,
    owner TEXT NOT NULL,
    subject TEXT NOT NULL,
    PRIMARY KEY (org, owner, subject)
) STRICT, WITHOUT ROWID;

-- The search index. All of it is derived from `memories`, and written in the same transaction.
-- Tables with blobs keep their rowid: without one, the blobs would fill the tree's inner pages and make it deep.

-- A scope's shared memories (audience ''), or one user's private ones there.
CREATE TABLE shelves (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    org INTEGER NOT NULL,
    scope TEXT NOT NULL,
    audience TEXT NOT NULL,
    slots INTEGER NOT NULL,
    -- Goes up with every write, so that a process can tell whether what it cached still holds.
    generation INTEGER NOT NULL,
    -- Changes when the shelf is restored or repaired. Generations of different epochs cannot be compared.
    epoch INTEGER NOT NULL,
    analyser INTEGER NOT NULL,
    vector_label TEXT NOT NULL,
    UNIQUE (org, scope, audience)
) STRICT;

CREATE TABLE shelf_authors (
    org INTEGER NOT NULL,
    shelf INTEGER NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (org, shelf, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE doc_blocks (
    org INTEGER NOT NULL,
    shelf INTEGER NOT NULL,
    block INTEGER NOT NULL,
    -- The shelf's, when this was written.
    generation INTEGER NOT NULL,
    docs BLOB NOT NULL,
    PRIMARY KEY (org, shelf, block)
) STRICT;
CREATE INDEX doc_blocks_by_generation ON doc_blocks (org, shelf, generation, block);

-- The segment comes before the term, so that new memories touch only the last segment's pages.
CREATE TABLE postings (
    org INTEGER NOT NULL,
    shelf INTEGER NOT NULL,
    segment INTEGER NOT NULL,
    term TEXT NOT NULL,
    list BLOB NOT NULL,
    PRIMARY KEY (org, shelf, segment, term)
) STRICT;

CREATE TABLE vectors (
    org INTEGER NOT NULL,
    shelf INTEGER NOT NULL,
    slot INTEGER NOT NULL,
    packed BLOB NOT NULL,
    PRIMARY KEY (org, shelf, slot)
) STRICT;

-- One bit a dimension for each full block of a shelf's vectors. A block with no row is compared in full.
CREATE TABLE sketches (
    org INTEGER NOT NULL,
    shelf INTEGER NOT NULL,
    block INTEGER NOT NULL,
    -- The shelf's, when this was written.
    generation INTEGER NOT NULL,
    sketch BLOB NOT NULL,
    PRIMARY KEY (org, shelf, block)
) STRICT;

CREATE TABLE unembedded (
    org INTEGER NOT NULL,
    shelf INTEGER NOT NULL,
    slot INTEGER NOT NULL,
    PRIMARY KEY (org, shelf, slot)
) STRICT, WITHOUT ROWID;

-- Background jobs. They run for one user at a time, since each sees different memories.

CREATE TABLE job_totals (
    org INTEGER NOT NULL,
    owner TEXT NOT NULL,
    job TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (org, owner, job)
) STRICT, WITHOUT ROWID;

CREATE TABLE job_runs (
    org INTEGER NOT NULL,
    owner TEXT NOT NULL,
    job TEXT NOT NULL,
    number INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (org, owner, job, number)
) STRICT, WITHOUT ROWID;

CREATE TABLE job_marks (
    org INTEGER NOT NULL,
    owner TEXT NOT NULL,
    job TEXT NOT NULL,
    scope TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (org, owner, job, scope)
) STRICT, WITHOUT ROWID;

-- When a job must look at a memory again although it has not changed, so that no run reads a whole scope.
CREATE TABLE job_reminders (
    org INTEGER NOT NULL,
    owner TEXT NOT NULL,
    job TEXT NOT NULL,
    scope TEXT NOT NULL,
    due_at INTEGER NOT NULL,
    memory TEXT NOT NULL,
    PRIMARY KEY (org, owner, job, scope, due_at, memory)
) STRICT, WITHOUT ROWID;

-- Memories that could be consolidated, were there more on their subject, which is a digest of two tags.
CREATE TABLE job_waiting (
    org INTEGER NOT NULL,
    owner TEXT NOT NULL,
    scope TEXT NOT NULL,
    subject TEXT NOT NULL,
    memory TEXT NOT NULL,
    PRIMARY KEY (org, owner, scope, subject, memory)
) STRICT, WITHOUT ROWID;

-- Digests of what must not be done again: a pair that a person kept, or a job's change that they might undo.
CREATE TABLE verdicts (
    org INTEGER NOT NULL,
    key TEXT NOT NULL,
    scope TEXT NOT NULL,
    PRIMARY KEY (org, key)
) STRICT, WITHOUT ROWID;

CREATE TABLE review_pairs (
    org INTEGER NOT NULL,
    scope TEXT NOT NULL,
    id TEXT NOT NULL,
    first TEXT NOT NULL,
    second TEXT NOT NULL,
    cosine REAL NOT NULL,
    PRIMARY KEY (org, scope, id)
) STRICT, WITHOUT ROWID;

-- An insight holds ids and numbers. Its words are made from its evidence when it is read.
CREATE TABLE insights (
    org INTEGER NOT NULL,
    id TEXT NOT NULL,
    scope TEXT NOT NULL,
    owner TEXT NOT NULL,
    visibility TEXT NOT NULL,
    status TEXT NOT NULL,
    announced INTEGER NOT NULL,
    confidence REAL NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (org, id)
) STRICT;
CREATE INDEX insights_by_scope ON insights (org, scope, status, announced, confidence);

-- The vectors of what events are grouped by, such as an error's masked line. The key names the model too.
CREATE TABLE gists (
    org INTEGER NOT NULL,
    owner TEXT NOT NULL,
    scope TEXT NOT NULL,
    key TEXT NOT NULL,
    packed BLOB NOT NULL,
    PRIMARY KEY (org, scope, owner, key)
) STRICT;

CREATE INDEX memories_as_evidence ON memories (org, scope, at)
    WHERE state = 'live' AND (kind IN ('error', 'decision', 'correction') OR outcome = 'failed');
CREATE INDEX memories_used ON memories (org, scope, uses) WHERE uses > 0;
CREATE INDEX uses_by_memory ON uses (org, memory, at);
