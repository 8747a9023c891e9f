/* The catalogue's tables, which docs/storage.md describes. To change them, add a step. */
#include "store/parts.h"

static const char *const steps[] = {
    "CREATE TABLE identity (id TEXT NOT NULL);"
    "INSERT INTO identity VALUES (lower(hex(randomblob(4))));"

    "CREATE TABLE datasets ("
    "  name TEXT PRIMARY KEY, owner TEXT NOT NULL, sha256 TEXT NOT NULL, key TEXT NOT NULL, type INTEGER NOT NULL,"
    "  sequences INTEGER NOT NULL, letters INTEGER NOT NULL, created INTEGER NOT NULL,"
    "  warnings BLOB, warning_count INTEGER NOT NULL);"

    "CREATE TABLE cached_sets (key TEXT PRIMARY KEY, used INTEGER NOT NULL);"

    "CREATE TABLE jobs ("
    "  number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, owner TEXT NOT NULL, kind TEXT NOT NULL,"
    "  state TEXT NOT NULL, created INTEGER NOT NULL, started INTEGER, finished INTEGER,"
    "  formats INTEGER NOT NULL, warnings TEXT NOT NULL, idempotency_key TEXT, fingerprint TEXT,"
    "  error_code TEXT, error_message TEXT, error_pointer TEXT,"
    "  crashes INTEGER NOT NULL DEFAULT 0, runs_alone INTEGER NOT NULL DEFAULT 0);"
    "CREATE INDEX jobs_by_owner ON jobs (owner, created, id);"
    "CREATE INDEX jobs_by_end ON jobs (finished);"
    "CREATE UNIQUE INDEX jobs_by_idempotency_key ON jobs (owner, idempotency_key) WHERE idempotency_key IS NOT NULL;"

    "CREATE TABLE job_inputs ("
    "  job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE, field TEXT NOT NULL, key TEXT NOT NULL,"
    "  PRIMARY KEY (job, field)) WITHOUT ROWID;"

    "CREATE TABLE job_documents ("
    "  job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE, name TEXT NOT NULL, size INTEGER NOT NULL,"
    "  crc32 INTEGER NOT NULL, file TEXT UNIQUE, content BLOB, PRIMARY KEY (job, name));",

    "ALTER TABLE datasets ADD readers TEXT NOT NULL DEFAULT '';"
    "ALTER TABLE datasets ADD readers_changed INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE datasets ADD bytes INTEGER NOT NULL DEFAULT 0;"
    "UPDATE datasets SET readers = iif(owner = '', 'all', ''), bytes = letters;"

    /* A job of version 1 that runs, or runs again, keeps the defaults that it was accepted under. */
    "ALTER TABLE jobs ADD request TEXT;"
    "ALTER TABLE jobs ADD defaults TEXT NOT NULL DEFAULT '{}';"
    "UPDATE jobs SET defaults = json_object('preset', 'blast', 'top', 10, 'hits_per_target', 1,"
    "  'composition', json('false')) WHERE kind = 'search';"
    "UPDATE jobs SET defaults = json_object('preset', 'blast', 'strand', 'forward') WHERE kind = 'align';"
    "ALTER TABLE job_documents ADD warnings TEXT;"
    "UPDATE job_documents SET warnings = (SELECT warnings FROM jobs WHERE number = job) WHERE name != 'request';",

    "ALTER TABLE datasets ADD circular_sequences INTEGER NOT NULL DEFAULT 0;",
};

const struct migrations store_migrations = { steps, COUNT_OF(steps) };
