-- Tells one repository from another at the same path. One whose path was taken has its marker in place of a path.
ALTER TABLE folders ADD COLUMN marker TEXT;
CREATE INDEX folders_by_marker ON folders (org, owner, marker) WHERE marker IS NOT NULL;
