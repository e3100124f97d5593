-- A store of schema version 1. Never regenerate it: later versions must still open it.
PRAGMA application_id = 1768842087;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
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
INSERT INTO "contents" VALUES(1,'fire','/fire?','/fire','2027-01-07T03:34:29+00:00','Choir cancels spring concert in Tarnwick','5019a19dac3c783e2cd5cab9c72fa100','{"id":1,"lang":"en","model":"en","headline":"Choir cancels spring concert in Tarnwick","score":0.952071,"incongruent":true,"status":"ok","paragraphs":[{"text":"A fire at a grain warehouse in Tolland Ferry injured 5 workers on Monday night, the county fire service said.","score":0.006471},{"text":"The fire began in a drying room, and crews from three stations fought it until dawn.","score":0.008853},{"text":"The injured workers were taken to hospital, and the warehouse will stay closed for a month.","score":0.008612}],"findings":[{"kind":"unrelated_headline","score":0.951959,"message":"The headline seems to belong to another story. The story never gives “Tarnwick”, “cancels”, “Choir”, “spring” or “concert”.","paragraphs":[],"terms":["Tarnwick","cancels","Choir","spring","concert"],"sentence":null,"relation":null}],"checks":["off_topic_paragraph","unrelated_headline","unsupported_claim"],"notes":["Fast mode compares words, not meaning. It did not check for swapped actors, misattributed quotes, opposite outcomes or overstatement."],"threshold":0.870874,"near_miss":false,"false_alarm_rate":0.03}','A fire at a grain warehouse in Tolland Ferry injured 5 workers on Monday night, the county fire service said.

The fire began in a drying room, and crews from three stations fought it until dawn.

The injured workers were taken to hospital, and the warehouse will stay closed for a month.');
INSERT INTO "contents" VALUES(2,'rail','/rail?','/rail','2027-01-07T03:34:29+00:00','青嵐市首條輕軌通車','6c20358cc7f22426528388e8c4678d15','{"id":2,"lang":"zh","model":"zh","headline":"青嵐市首條輕軌通車","score":0.01012,"incongruent":false,"status":"ok","paragraphs":[{"text":"青嵐市首條輕軌週六正式通車，首日載客8萬人次。","score":0.001111},{"text":"這條輕軌全長14公里，共設18座車站。","score":0.104675}],"findings":[],"checks":["off_topic_paragraph","unrelated_headline","unsupported_claim"],"notes":["Fast mode compares words, not meaning. It did not check for swapped actors, misattributed quotes, opposite outcomes or overstatement."],"threshold":0.765411,"near_miss":false,"false_alarm_rate":0.03}','青嵐市首條輕軌週六正式通車，首日載客8萬人次。

這條輕軌全長14公里，共設18座車站。');
INSERT INTO "contents" VALUES(3,'fire','/fire?','/fire','2027-01-07T03:34:29+00:00','Warehouse fire injures 5','5019a19dac3c783e2cd5cab9c72fa100','{"id":3,"lang":"en","model":"en","headline":"Warehouse fire injures 5","score":0.029286,"incongruent":false,"status":"ok","paragraphs":[{"text":"A fire at a grain warehouse in Tolland Ferry injured 5 workers on Monday night, the county fire service said.","score":0.00409},{"text":"The fire began in a drying room, and crews from three stations fought it until dawn.","score":0.174699},{"text":"The injured workers were taken to hospital, and the warehouse will stay closed for a month.","score":0.006178}],"findings":[],"checks":["off_topic_paragraph","unrelated_headline","unsupported_claim"],"notes":["Fast mode compares words, not meaning. It did not check for swapped actors, misattributed quotes, opposite outcomes or overstatement."],"threshold":0.870874,"near_miss":false,"false_alarm_rate":0.03}','A fire at a grain warehouse in Tolland Ferry injured 5 workers on Monday night, the county fire service said.

The fire began in a drying room, and crews from three stations fought it until dawn.

The injured workers were taken to hospital, and the warehouse will stay closed for a month.');
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    version_id INTEGER NOT NULL REFERENCES versions,
    decision TEXT NOT NULL CHECK (decision IN ('misleading', 'fine')),
    note TEXT NOT NULL,
    decided_at TEXT NOT NULL
) STRICT;
INSERT INTO "decisions" VALUES(1,1,'misleading','Wrong story','2027-01-07T03:34:29+00:00');
INSERT INTO "decisions" VALUES(2,3,'fine','','2027-01-07T03:34:29+00:00');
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
INSERT INTO "entries" VALUES(1,1,'fire','2db23737901802aa9bfdaade151df533',0,0,'stored',1799292869.8415666,NULL,0,NULL,NULL,3,NULL);
INSERT INTO "entries" VALUES(2,1,'rail','18d1302015dfdac93a0cde0e5a2a3f7b',0,0,'stored',1799292866.7950699,NULL,0,NULL,NULL,2,NULL);
INSERT INTO "entries" VALUES(3,1,'ferry-fares','aa6d83f4b64b750768c5390df725d4cf',0,1,'failed',1799292866.7950699,1799296469.8113608,1,'/ferry-fares: The feed holds only a summary of this story, and its link was not downloaded.','0.1.0 None None',NULL,'{"id":"ferry-fares","link":"/ferry-fares","headline":"Ferry fares to double","body":null,"fallback_body":null,"date":null,"outlet":"Marlow Post"}');
CREATE TABLE feeds (
    id INTEGER PRIMARY KEY,
    source TEXT NOT NULL UNIQUE,  -- URL or absolute path
    etag TEXT,
    last_modified TEXT,
    content_hash TEXT,
    polled_at REAL,  -- Unix time
    error TEXT  -- of the latest poll
) STRICT;
INSERT INTO "feeds" VALUES(1,'/srv/feeds/marlow-post.xml',NULL,NULL,'a9eb1f520624b02f8da328c24695d39e79376820b444587eb5c8d0eab1d364f4',1799292869.0,NULL);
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
INSERT INTO "versions" VALUES(1,1,0,'Marlow Post','2026-03-02','en',1,1,4.952071,'misleading');
INSERT INTO "versions" VALUES(2,2,1,'Marlow Post','2026-03-02','zh',1,0,0.01012,NULL);
INSERT INTO "versions" VALUES(3,1,1,'Marlow Post','2026-03-02','en',1,0,0.029286,'fine');
CREATE INDEX due_entries ON entries (feed_id, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX failed_entries ON entries (feed_id) WHERE state = 'failed';
CREATE INDEX versions_by_priority ON versions (priority, id, is_current, decision, lang, date, outlet);
CREATE INDEX versions_by_article ON versions (article_id);
CREATE INDEX versions_by_outlet ON versions (outlet, article_id, is_checked, is_flagged, decision, lang, date);
CREATE INDEX contents_by_link ON contents (link_key);
CREATE INDEX decisions_by_version ON decisions (version_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('decisions',2);
COMMIT;
