-- Tells one repository from another at the same path.
ALTER TABLE folders ADD COLUMN marker TEXT;
