-- One table for each kind of record, with a column for each field, as in SQLite. The first format that
-- PostgreSQL holds is the second. Times are microseconds since 1970, UTC.

-- Text that is ordered by its bytes, whatever the collation of the database.
CREATE DOMAIN utf8 AS text COLLATE "C";

CREATE TABLE hitherto_format (number integer PRIMARY KEY);
INSERT INTO hitherto_format VALUES (0);

CREATE TABLE graph (
    id utf8 PRIMARY KEY, project utf8 NOT NULL, name utf8 NOT NULL,
    embedder utf8 NOT NULL, epoch utf8 NOT NULL, revision bigint NOT NULL,
    UNIQUE (project, name)
);

CREATE TABLE episode (
    graph utf8, id utf8, kind utf8, content utf8, at bigint, recorded_at bigint, sequence bigint,
    utc_offset bigint, role utf8, speaker utf8, thread utf8, origin utf8, metadata utf8, valid_to bigint,
    superseded_at bigint,
    PRIMARY KEY (graph, id)
);

CREATE TABLE thread (
    graph utf8, id utf8, recorded_at bigint, updated_at bigint, metadata utf8,
    PRIMARY KEY (graph, id)
);

CREATE TABLE chunk (
    graph utf8, id utf8, episode utf8, "position" bigint, text utf8, kind utf8, at bigint,
    recorded_at bigint, sequence bigint, utc_offset bigint, role utf8, speaker utf8, thread utf8,
    valid_to bigint, superseded_at bigint,
    PRIMARY KEY (graph, id)
);

CREATE TABLE claim (
    graph utf8, id utf8, episode utf8, "position" bigint, subject utf8, subject_id utf8, relation utf8,
    object utf8, object_id utf8, text utf8, quote utf8, said_at bigint, valid_from bigint,
    recorded_at bigint, valid_to bigint, withdrawn_at bigint, cardinality utf8, ends bigint,
    "current" bigint, cue utf8, in_reply bigint, link_of utf8, "precision" utf8, utc_offset bigint,
    speaker utf8, extractor utf8, attributes utf8, source_valid_to bigint, source_superseded_at bigint,
    verdict utf8, tentative bigint, planned bigint, mentions utf8, last_period utf8,
    PRIMARY KEY (graph, id)
);

CREATE TABLE fact (
    graph utf8, id utf8, subject utf8, subject_id utf8, relation utf8, object utf8, object_id utf8,
    text utf8, valid_from bigint, recorded_at bigint, claims utf8, episodes utf8, valid_to bigint,
    superseded_at bigint, ended_by utf8, cardinality utf8, "precision" utf8, utc_offset bigint,
    attributes utf8, planned bigint, mentions utf8, doubted_by utf8, doubted_from bigint,
    end_precision utf8, end_inclusive bigint, end_offset bigint, unlisted bigint,
    PRIMARY KEY (graph, id)
);

CREATE TABLE mention (
    graph utf8, id utf8, episode utf8, entity utf8, name utf8, at bigint, recorded_at bigint, type utf8,
    "key" utf8, aliases utf8, attributes utf8,
    PRIMARY KEY (graph, id)
);

CREATE TABLE entity (
    graph utf8, id utf8, name utf8, named_by utf8, at bigint, recorded_at bigint, type utf8, "key" utf8,
    aliases utf8, attributes utf8,
    PRIMARY KEY (graph, id)
);

CREATE TABLE alias (
    graph utf8, id utf8, name_id utf8, entity utf8,
    PRIMARY KEY (graph, id)
);

CREATE TABLE decision (
    graph utf8, id utf8, kind utf8, subject utf8, target utf8, recorded_at bigint, undone_at bigint,
    relation utf8, episodes utf8, extractors utf8, claims utf8,
    PRIMARY KEY (graph, id)
);

CREATE TABLE reliance (
    graph utf8, id utf8, source utf8, episode utf8, claim utf8,
    PRIMARY KEY (graph, id)
);

CREATE TABLE digest (
    graph utf8, id utf8, kind utf8, subject utf8, sentences utf8, began bigint, at bigint,
    recorded_at bigint, "first" bigint, "last" bigint, prose utf8, worded bigint,
    PRIMARY KEY (graph, id)
);

CREATE TABLE citation (
    graph utf8, id utf8, source utf8, digest utf8,
    PRIMARY KEY (graph, id)
);

CREATE TABLE vector (
    graph utf8, id utf8, embedder utf8, scope utf8, owner utf8, data bytea,
    PRIMARY KEY (graph, id)
);

CREATE TABLE job (
    graph utf8, id utf8, sequence bigint, state utf8, tried bigint, attempts bigint, error utf8,
    reading bigint, extractor utf8, read_at bigint, relink bigint,
    PRIMARY KEY (graph, id)
);

CREATE TABLE lease (
    graph utf8, id utf8, owner utf8, until bigint,
    PRIMARY KEY (graph, id)
);

CREATE TABLE note (
    graph utf8, id utf8, value utf8,
    PRIMARY KEY (graph, id)
);

CREATE TABLE change (
    graph utf8, id utf8, revision bigint, touched utf8,
    PRIMARY KEY (graph, id)
);

CREATE TABLE chore (
    graph utf8, id utf8, kind utf8, subject utf8, revision bigint, "first" bigint, "last" bigint,
    PRIMARY KEY (graph, id)
);

CREATE TABLE support (
    graph utf8, id utf8, fact utf8,
    PRIMARY KEY (graph, id)
);

-- An index's condition on the graph is always true. It lets a query name its index: see indexes.py.
CREATE INDEX episode_by_thread ON episode (graph, thread, sequence) WHERE graph <> 'episode_by_thread';
CREATE INDEX episode_by_time ON episode (graph, at) WHERE graph <> 'episode_by_time';
CREATE INDEX chunk_by_episode ON chunk (graph, episode) WHERE graph <> 'chunk_by_episode';
CREATE INDEX claim_by_episode ON claim (graph, episode) WHERE graph <> 'claim_by_episode';
CREATE INDEX claim_by_slot ON claim (graph, subject_id, left(relation, 200), object_id, valid_from, said_at)
    WHERE graph <> 'claim_by_slot';
CREATE INDEX claim_by_start ON claim (graph, subject_id, left(relation, 200), valid_from, said_at)
    WHERE graph <> 'claim_by_start';
CREATE INDEX claim_by_ending ON claim (graph, subject_id, left(relation, 200), ends, said_at, valid_from)
    WHERE graph <> 'claim_by_ending';
CREATE INDEX claim_by_expiry ON claim
    (graph, subject_id, left(relation, 200), source_superseded_at NULLS FIRST)
    WHERE graph <> 'claim_by_expiry' AND source_superseded_at IS NOT NULL;
CREATE INDEX claim_by_object ON claim (graph, object_id) WHERE graph <> 'claim_by_object';
CREATE INDEX claim_by_time ON claim (graph, said_at) WHERE graph <> 'claim_by_time';
CREATE INDEX fact_by_slot ON fact
    (graph, subject_id, left(relation, 200), object_id, cardinality, valid_to NULLS FIRST, valid_from)
    WHERE graph <> 'fact_by_slot';
CREATE INDEX fact_by_span ON fact
    (graph, subject_id, left(relation, 200), cardinality, valid_to NULLS FIRST, valid_from)
    WHERE graph <> 'fact_by_span';
CREATE INDEX fact_by_object ON fact (graph, object_id, valid_to NULLS FIRST) WHERE graph <> 'fact_by_object';
CREATE INDEX fact_by_recency ON fact (graph, subject_id, cardinality, valid_from)
    WHERE graph <> 'fact_by_recency';
CREATE INDEX fact_by_end ON fact (graph, valid_to NULLS FIRST)
    WHERE graph <> 'fact_by_end' AND valid_to IS NOT NULL;
CREATE INDEX fact_by_doubt ON fact (graph, doubted_from NULLS FIRST)
    WHERE graph <> 'fact_by_doubt' AND doubted_from IS NOT NULL;
CREATE INDEX mention_by_episode ON mention (graph, episode) WHERE graph <> 'mention_by_episode';
CREATE INDEX mention_by_entity ON mention (graph, entity, at) WHERE graph <> 'mention_by_entity';
CREATE INDEX alias_by_name ON alias (graph, name_id) WHERE graph <> 'alias_by_name';
CREATE INDEX alias_by_entity ON alias (graph, entity) WHERE graph <> 'alias_by_entity';
CREATE INDEX reliance_by_source ON reliance (graph, source) WHERE graph <> 'reliance_by_source';
CREATE INDEX reliance_by_episode ON reliance (graph, episode) WHERE graph <> 'reliance_by_episode';
CREATE INDEX digest_by_subject ON digest (graph, kind, subject, "last") WHERE graph <> 'digest_by_subject';
CREATE INDEX digest_by_time ON digest (graph, kind, at) WHERE graph <> 'digest_by_time';
CREATE INDEX citation_by_source ON citation (graph, source) WHERE graph <> 'citation_by_source';
CREATE INDEX chore_by_kind ON chore (graph, kind) WHERE graph <> 'chore_by_kind';
CREATE INDEX vector_by_owner ON vector (graph, owner) WHERE graph <> 'vector_by_owner';
CREATE INDEX vector_by_scope ON vector (graph, embedder, scope) WHERE graph <> 'vector_by_scope';
CREATE INDEX job_by_sequence ON job (graph, sequence) WHERE graph <> 'job_by_sequence';
CREATE INDEX change_by_revision ON change (graph, revision) WHERE graph <> 'change_by_revision';
CREATE INDEX support_by_fact ON support (graph, fact) WHERE graph <> 'support_by_fact';
CREATE INDEX job_by_state ON job (state, graph, sequence) WHERE graph <> 'job_by_state';

-- The planner is to take every graph for the largest, since a plan for a small one can be ruinous there.
-- Its statistics keep samples of values, which would outlive a deletion, so what users wrote gets none.
DO $$
DECLARE
    found record;
BEGIN
    FOR found IN
        SELECT attrelid::regclass AS owner, attname AS name FROM pg_attribute JOIN pg_class ON oid = attrelid
        WHERE relkind = 'r' AND atttypid = 'utf8'::regtype
    LOOP
        IF found.name = 'graph' THEN
            EXECUTE format('ALTER TABLE %s ALTER graph SET (n_distinct = 1)', found.owner);
        ELSIF found.name = ANY (ARRAY[
            'content', 'metadata', 'text', 'quote', 'cue', 'subject', 'object', 'target', 'speaker', 'origin',
            'name', 'key', 'type', 'aliases', 'attributes', 'sentences', 'prose', 'value', 'error'
        ]) THEN
            EXECUTE format('ALTER TABLE %s ALTER %I SET STATISTICS 0', found.owner, found.name);
        END IF;
    END LOOP;
END $$;
