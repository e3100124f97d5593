-- Schema version 1. A change requires a new SCHEMA_VERSION in store.py, and a migration.

CREATE TABLE feeds (
    id INTEGER PRIMARY KEY,
    source TEXT NOT NULL UNIQUE,  -- URL or absolute path
    etag TEXT,
    last_modified TEXT,
    content_hash TEXT,
    polled_at REAL,  -- Unix time
    error TEXT  -- of the latest poll
) STRICT;

-- The feeds' items, and the durable work queue: an entry with a due_at has yet to be downloaded or scored.
CREATE TABLE entries (
    id INTEGER PRIMARY KEY,
    feed_id INTEGER NOT NULL REFERENCES feeds,
    key TEXT NOT NULL,
    fingerprint TEXT NOT NULL,  -- hash of payload
    has_shared_link INTEGER NOT NULL,  -- another entry of the same document has its link
    requires_download INTEGER NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('pending', 'stored', 'failed')),
    changed_at REAL NOT NULL,  -- Unix time
    due_at REAL,
    failure_count INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    scorer_key TEXT,  -- the options of the latest attempt
    version_id INTEGER REFERENCES versions,  -- the version that this entry last delivered
    payload TEXT,  -- FeedEntry as JSON, until it is no longer needed
    UNIQUE (feed_id, key)
) STRICT;
CREATE INDEX due_entries ON entries (feed_id, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX failed_entries ON entries (feed_id) WHERE state = 'failed';

-- Only the short columns that queries filter and sort by, so that a full scan is fast.
CREATE TABLE versions (
    id INTEGER PRIMARY KEY,
    article_id INTEGER NOT NULL,  -- the id of the article's first version
    is_current INTEGER NOT NULL,
    outlet TEXT NOT NULL,
    date TEXT NOT NULL,  -- YYYY-MM-DD
    lang TEXT NOT NULL,
    is_checked INTEGER NOT NULL,
    is_flagged INTEGER NOT NULL,
    priority REAL NOT NULL,
    decision TEXT  -- copy of the latest row in decisions
) STRICT;
CREATE INDEX versions_by_priority ON versions (priority, id, is_current, decision, lang, date, outlet);
CREATE INDEX versions_by_article ON versions (article_id);
CREATE INDEX versions_by_outlet ON versions (outlet, article_id, is_checked, is_flagged, decision, lang, date);

CREATE TABLE contents (
    id INTEGER PRIMARY KEY REFERENCES versions,
    entry_key TEXT NOT NULL,
    link_key TEXT NOT NULL,
    url TEXT,
    stored_at TEXT NOT NULL,
    headline TEXT NOT NULL,
    body_hash TEXT NOT NULL,
    result TEXT NOT NULL,  -- CheckResult as JSON
    body TEXT NOT NULL
) STRICT;
CREATE INDEX contents_by_link ON contents (link_key);

-- AUTOINCREMENT: an undo names a decision by its id, so an id is never reused.
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    version_id INTEGER NOT NULL REFERENCES versions,
    decision TEXT NOT NULL CHECK (decision IN ('misleading', 'fine')),
    note TEXT NOT NULL,
    decided_at TEXT NOT NULL
) STRICT;
CREATE INDEX decisions_by_version ON decisions (version_id);
