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
