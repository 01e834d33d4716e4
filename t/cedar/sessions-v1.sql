-- sessions.db at version 1, with a session under the key of scripted.bats. Never edit it.
PRAGMA application_id = 1097618277;
PRAGMA user_version = 1;
CREATE TABLE session (id TEXT PRIMARY KEY, key BLOB NOT NULL, expires_at INTEGER NOT NULL, method TEXT NOT NULL, user TEXT NOT NULL, user_expires_at INTEGER NOT NULL, token TEXT, token_mark BLOB NOT NULL) WITHOUT ROWID;
INSERT INTO session VALUES ('old', X'000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f', 9999999999, 'TOKEN', 'condor@cm', 9999999999, 'eyJhbGciOiAiSFMyNTYiLCAia2lkIjogIlBPT0wifQ.eyJpc3MiOiAiY20iLCAic3ViIjogImNvbmRvckBjbSIsICJqdGkiOiAiMSJ9', X'fe0b6b0443979c0fc0cdd9ee6de9ee7281fd90c060087ee3fac5745c3247ddd3');
