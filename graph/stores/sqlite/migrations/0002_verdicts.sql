-- Verdicts and their grade, plans, the further entities that a sentence names, the precision of an end, and
-- what long histories need.

-- One row, which secure_delete.py explains. A store that has held anything needs a sweep.
CREATE TABLE scrub (token BLOB, sweep_from INTEGER);
INSERT INTO scrub SELECT NULL, CASE WHEN EXISTS (SELECT 1 FROM graph) OR EXISTS (SELECT 1 FROM erasure) THEN 1 END;

ALTER TABLE claim ADD COLUMN verdict TEXT DEFAULT '';
ALTER TABLE claim ADD COLUMN tentative INTEGER DEFAULT 0;
ALTER TABLE claim ADD COLUMN in_reply INTEGER DEFAULT 0;
ALTER TABLE claim ADD COLUMN planned INTEGER DEFAULT 0;
ALTER TABLE claim ADD COLUMN mentions TEXT DEFAULT '[]';
ALTER TABLE claim ADD COLUMN last_period TEXT;

ALTER TABLE job ADD COLUMN relink INTEGER DEFAULT 0;

ALTER TABLE fact ADD COLUMN planned INTEGER DEFAULT 0;
ALTER TABLE fact ADD COLUMN mentions TEXT DEFAULT '[]';
ALTER TABLE fact ADD COLUMN doubted_by TEXT DEFAULT '[]';
ALTER TABLE fact ADD COLUMN doubted_from INTEGER;
CREATE INDEX fact_by_doubt ON fact (graph, doubted_from) WHERE doubted_from IS NOT NULL;
ALTER TABLE fact ADD COLUMN end_precision TEXT;
ALTER TABLE fact ADD COLUMN end_inclusive INTEGER DEFAULT 0;
ALTER TABLE fact ADD COLUMN end_offset INTEGER;
ALTER TABLE fact ADD COLUMN unlisted INTEGER DEFAULT 0;
UPDATE fact SET end_precision = coalesce((
    SELECT CASE
        WHEN claim.valid_to = fact.valid_to THEN 'moment'
        WHEN claim.valid_from = fact.valid_to THEN claim.precision
    END FROM claim WHERE claim.graph = fact.graph AND claim.id = fact.ended_by
), CASE WHEN valid_to = valid_from THEN precision ELSE 'moment' END), end_offset = (
    SELECT nullif(claim.utc_offset, fact.utc_offset) FROM claim
    WHERE claim.graph = fact.graph AND claim.id = fact.ended_by
) WHERE valid_to IS NOT NULL;

CREATE TABLE support (graph TEXT NOT NULL, id TEXT NOT NULL, fact TEXT, PRIMARY KEY (graph, id));
CREATE INDEX support_by_fact ON support (graph, fact);

-- So that one stretch of a slot's history is read without the rest.
DROP INDEX claim_by_slot;
CREATE INDEX claim_by_slot ON claim (graph, subject_id, relation, object_id, valid_from, said_at);
CREATE INDEX claim_by_start ON claim (graph, subject_id, relation, valid_from, said_at);
CREATE INDEX claim_by_ending ON claim (graph, subject_id, relation, ends, said_at, valid_from);
CREATE INDEX claim_by_expiry ON claim (graph, subject_id, relation, source_superseded_at)
    WHERE source_superseded_at IS NOT NULL;
DROP INDEX fact_by_slot;
CREATE INDEX fact_by_slot ON fact (graph, subject_id, relation, object_id, cardinality, valid_to, valid_from);
DROP INDEX fact_by_object;
CREATE INDEX fact_by_object ON fact (graph, object_id, valid_to);
CREATE INDEX fact_by_span ON fact (graph, subject_id, relation, cardinality, valid_to, valid_from);

-- So that an entity's latest mentions are read without sorting them all.
DROP INDEX mention_by_entity;
CREATE INDEX mention_by_entity ON mention (graph, entity, at);

INSERT INTO sqlite_stat1 VALUES
    ('fact', 'fact_by_doubt', '1000000 100000 10'), ('mention', 'mention_by_entity', '1000000 100000 10 1'),
    ('support', 'sqlite_autoindex_support_1', '1000000 100000 1'), ('support', 'support_by_fact', '1000000 100000 10'),
    ('claim', 'claim_by_slot', '1000000 100000 1000 100 10 2 1'),
    ('claim', 'claim_by_start', '1000000 100000 1000 100 2 1'),
    ('claim', 'claim_by_ending', '1000000 100000 1000 100 50 1 1'),
    ('claim', 'claim_by_expiry', '1000 100 2 1 1'),
    ('fact', 'fact_by_slot', '1000000 100000 1000 100 4 3 1 1'),
    ('fact', 'fact_by_object', '1000000 100000 10 5'),
    ('fact', 'fact_by_span', '1000000 100000 1000 100 50 2 1');
ANALYZE sqlite_master;
