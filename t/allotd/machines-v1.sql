-- machines.db at version 1. Never edit it.
PRAGMA application_id = 1097616739;
PRAGMA user_version = 1;
CREATE TABLE machines (name TEXT PRIMARY KEY COLLATE NOCASE, is_startd INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO machines VALUES ('wn1', 0);
