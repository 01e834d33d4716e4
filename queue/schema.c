/* schema.c - the queue's file. Ads are stored as the lines of ad_print_exact(). */
#include "queue/internal.h"

static const char *const migrations[] = {
    /* A cluster stays for as long as one of its jobs is in the queue or the history. */
    "CREATE TABLE cluster (id INTEGER PRIMARY KEY AUTOINCREMENT, ad TEXT NOT NULL);"

    /* Here and in the history, `ad` holds what the job does not inherit from its cluster. */
    "CREATE TABLE job (cluster INTEGER, proc INTEGER, ad TEXT NOT NULL,"
    "    PRIMARY KEY (cluster, proc)) WITHOUT ROWID;"

    "CREATE TABLE claim (cluster INTEGER, proc INTEGER, name TEXT NOT NULL, node TEXT NOT NULL,"
    "    slot TEXT NOT NULL, submitter TEXT NOT NULL, limits TEXT, weight REAL NOT NULL,"
    "    cores REAL NOT NULL, has_started INTEGER NOT NULL,"
    "    PRIMARY KEY (cluster, proc)) WITHOUT ROWID;"

    "CREATE TABLE history (id INTEGER PRIMARY KEY, cluster INTEGER NOT NULL,"
    "    proc INTEGER NOT NULL, ended INTEGER NOT NULL, ad TEXT NOT NULL);"
    "CREATE UNIQUE INDEX history_of_job ON history (cluster, proc);"

    /* The spool. A cluster's input has proc -1. `kind` is an enum file_kind. */
    "CREATE TABLE file (id INTEGER PRIMARY KEY, cluster INTEGER NOT NULL, proc INTEGER NOT NULL,"
    "    name TEXT NOT NULL, kind INTEGER NOT NULL, mode INTEGER NOT NULL, size INTEGER NOT NULL,"
    "    UNIQUE (cluster, proc, name, kind));"
    "CREATE TABLE chunk (file INTEGER NOT NULL REFERENCES file ON DELETE CASCADE,"
    "    start INTEGER NOT NULL, bytes BLOB NOT NULL, UNIQUE (file, start));"

    /* Events that are not yet in a job's Log. Without an account, they wait to be fetched. */
    "CREATE TABLE log_entry (id INTEGER PRIMARY KEY AUTOINCREMENT, cluster INTEGER NOT NULL,"
    "    proc INTEGER NOT NULL, account TEXT, path TEXT NOT NULL, event TEXT NOT NULL);"
    "CREATE INDEX log_entry_of_job ON log_entry (cluster, proc);"
    "CREATE INDEX log_entry_due ON log_entry (id) WHERE account IS NOT NULL;",

    /* lease_s is NULL in claims from before. */
    "ALTER TABLE claim ADD COLUMN lease_s INTEGER;"
    "ALTER TABLE cluster ADD COLUMN checksum INTEGER;"
    "ALTER TABLE job ADD COLUMN checksum INTEGER;"
    "ALTER TABLE claim ADD COLUMN checksum INTEGER;"
    "ALTER TABLE history ADD COLUMN checksum INTEGER;"
    "ALTER TABLE file ADD COLUMN checksum INTEGER;"
    "ALTER TABLE chunk ADD COLUMN checksum INTEGER;"
    "ALTER TABLE log_entry ADD COLUMN checksum INTEGER;",

    /* Where a file's bytes are in the spool's folder. spool_migration.c empties `chunk`. */
    "CREATE TABLE piece (file INTEGER NOT NULL REFERENCES file ON DELETE CASCADE,"
    "    start INTEGER NOT NULL, pack TEXT NOT NULL, position INTEGER NOT NULL,"
    "    length INTEGER NOT NULL, digest INTEGER NOT NULL, checksum INTEGER,"
    "    PRIMARY KEY (file, start)) WITHOUT ROWID;"
    "CREATE INDEX piece_in_pack ON piece (pack);"

    /* The submits of the last days that might be sent again. */
    "CREATE TABLE submit_token (owner TEXT, token TEXT, cluster INTEGER NOT NULL,"
    "    submitted INTEGER NOT NULL, checksum INTEGER, PRIMARY KEY (owner, token)) WITHOUT "
    "ROWID;" JOURNAL_MIGRATION("cluster"),
};

const struct store_schema queue_schema = {
    .name = "job queue",
    .application_id = 0x416c5175, /* "AlQu" */
    .migrations = migrations,
    .version = ARRAY_SIZE(migrations),
};
