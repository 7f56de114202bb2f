-- What PostgreSQL has beyond the step of the same name in ../sqlite, which is translated and run first.

SELECT setval(pg_get_serial_sequence('organisations', 'org'), max(org)) FROM organisations;

-- Rows that most saves rewrite. Room on their page spares the indexes.
ALTER TABLE shelves SET (fillfactor = 70);
ALTER TABLE postings SET (fillfactor = 85);

-- These hardly compress, and are read on every search.
ALTER TABLE vectors ALTER packed SET STORAGE EXTERNAL;
ALTER TABLE sketches ALTER sketch SET STORAGE EXTERNAL;

-- The blocks of a large shelf that are in its table `graph_<shelf>`, which exists if there is a row here.
CREATE TABLE graph_blocks (
    org BIGINT NOT NULL,
    shelf BIGINT NOT NULL,
    block BIGINT NOT NULL,
    -- That of the block's sketch when it went in. Once they differ, the graph may lack some of the block.
    generation BIGINT NOT NULL,
    width BIGINT NOT NULL,
    PRIMARY KEY (org, shelf, block)
);
