-- What PostgreSQL has beyond the step of the same name in ../sqlite, which is translated and run first.

-- Format 1 kept an HNSW graph for each large shelf, as a copy of its vectors.
DO $$
DECLARE large BIGINT;
BEGIN
    FOR large IN SELECT DISTINCT shelf FROM graph_blocks LOOP
        EXECUTE 'DROP TABLE IF EXISTS graph_' || large;
    END LOOP;
END $$;
DROP TABLE graph_blocks;
