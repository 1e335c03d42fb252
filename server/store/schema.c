#include "server/store/schema.h"

#include "common/memory.h"

/* A released script never changes: add another. Times are seconds since 1970. */
static const char *const upgrades[] = {
    "CREATE TABLE projects (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE) STRICT;"
    "INSERT INTO projects VALUES (1, 'default');"

    "CREATE TABLE tokens ("
    "  name TEXT PRIMARY KEY, project INTEGER NOT NULL REFERENCES projects,"
    "  role TEXT NOT NULL, sha256 TEXT NOT NULL) STRICT;"

    /* `revision` counts the changes that an event stream shows. The time left is judged from the
     * progress since `planned_at`, when the last plan came. */
    "CREATE TABLE jobs ("
    "  number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE,"
    "  project INTEGER NOT NULL REFERENCES projects, name TEXT NOT NULL, settings TEXT NOT NULL,"
    "  state TEXT NOT NULL DEFAULT 'queued', revision INTEGER NOT NULL DEFAULT 1,"
    "  fraction REAL NOT NULL DEFAULT 0, message TEXT NOT NULL,"
    "  priority INTEGER NOT NULL DEFAULT 0, paused INTEGER NOT NULL DEFAULT 0, waiting TEXT,"
    "  remakes INTEGER NOT NULL DEFAULT 0, error_code TEXT, error_message TEXT,"
    "  created_at REAL NOT NULL, started_at REAL, ended_at REAL,"
    "  planned_at REAL, planned_fraction REAL) STRICT;"
    "CREATE INDEX jobs_by_project ON jobs (project, number);"
    "CREATE INDEX jobs_running ON jobs (number) WHERE state = 'running';"

    /* A stage is 'waiting', 'open' or 'done'. `rank` is its place in the tree of plans, which
     * unlike `id` does not depend on timing. `ended_order` counts a job's stages as they finish. */
    "CREATE TABLE stages ("
    "  id INTEGER PRIMARY KEY, job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,"
    "  name TEXT NOT NULL, rank TEXT NOT NULL, kind TEXT NOT NULL, params TEXT NOT NULL,"
    "  chunks INTEGER NOT NULL, share REAL NOT NULL, activity TEXT NOT NULL,"
    "  units INTEGER NOT NULL, state TEXT NOT NULL DEFAULT 'waiting',"
    "  memory INTEGER NOT NULL DEFAULT 0, features TEXT NOT NULL DEFAULT '[]',"
    "  chunks_done INTEGER NOT NULL DEFAULT 0, units_done INTEGER NOT NULL DEFAULT 0,"
    "  units_shown INTEGER NOT NULL DEFAULT 0, baker_seconds REAL NOT NULL DEFAULT 0,"
    "  started_at REAL, ended_at REAL, ended_order INTEGER, ended_fraction REAL,"
    "  message TEXT AS (activity || iif(units, ' ' || units_shown || ' / ' || units, '')),"
    "  UNIQUE (job, name)) STRICT;"

    "CREATE TABLE needs ("
    "  stage INTEGER REFERENCES stages ON DELETE CASCADE, position INTEGER,"
    "  needed INTEGER NOT NULL, outputs TEXT,"
    "  PRIMARY KEY (stage, position)) STRICT, WITHOUT ROWID;"
    "CREATE TABLE need_ranges ("
    "  stage INTEGER REFERENCES stages ON DELETE CASCADE, position INTEGER, chunk INTEGER,"
    "  first INTEGER NOT NULL, past INTEGER NOT NULL,"
    "  PRIMARY KEY (stage, position, chunk)) STRICT, WITHOUT ROWID;"

    /* Only the unfinished chunks of open stages. */
    "CREATE TABLE chunks ("
    "  stage INTEGER REFERENCES stages ON DELETE CASCADE, chunk INTEGER, job INTEGER NOT NULL,"
    "  ready INTEGER NOT NULL DEFAULT 1, failures INTEGER NOT NULL DEFAULT 0,"
    "  PRIMARY KEY (stage, chunk)) STRICT, WITHOUT ROWID;"
    "CREATE INDEX chunks_ready ON chunks (job, stage, chunk) WHERE ready;"

    /* `seen` is on the steady clock, and is reset when the server starts. */
    "CREATE TABLE workers ("
    "  id TEXT PRIMARY KEY, name TEXT NOT NULL, local INTEGER NOT NULL, seen REAL NOT NULL)"
    "  STRICT, WITHOUT ROWID;"
    "CREATE TABLE leases ("
    "  token TEXT PRIMARY KEY, worker TEXT NOT NULL REFERENCES workers ON DELETE CASCADE,"
    "  job INTEGER NOT NULL, stage INTEGER NOT NULL, chunk INTEGER NOT NULL,"
    "  units INTEGER NOT NULL DEFAULT 0,"
    "  FOREIGN KEY (stage, chunk) REFERENCES chunks ON DELETE CASCADE) STRICT, WITHOUT ROWID;"
    "CREATE INDEX leases_by_worker ON leases (worker);"
    "CREATE INDEX leases_by_chunk ON leases (stage, chunk);"
    "CREATE TRIGGER lease_ended AFTER DELETE ON leases BEGIN"
    "  UPDATE chunks SET ready = 1 WHERE stage = old.stage AND chunk = old.chunk; END;"

    /* These rows are the owners of blobs. A blob is reached only through a job that has a row for
     * it, never by its hash alone, and its file goes when the last row has. */
    "CREATE TABLE outputs ("
    "  stage INTEGER REFERENCES stages ON DELETE CASCADE, chunk INTEGER, position INTEGER,"
    "  job INTEGER NOT NULL, name TEXT NOT NULL, sha256 TEXT NOT NULL, size INTEGER NOT NULL,"
    "  role TEXT NOT NULL CHECK (role IN ('upload', 'intermediate', 'artifact')),"
    "  PRIMARY KEY (stage, chunk, position)) STRICT, WITHOUT ROWID;"
    "CREATE INDEX outputs_by_blob ON outputs (sha256, job);"
    "CREATE INDEX outputs_by_job ON outputs (job, role, name);"
    "CREATE TABLE released_blobs (sha256 TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;"
    "CREATE TRIGGER output_deleted AFTER DELETE ON outputs BEGIN"
    "  INSERT INTO released_blobs VALUES (old.sha256) ON CONFLICT DO NOTHING; END;"

    /* Warnings and missing files. `rank` is the first place in the job that reported the text. */
    "CREATE TABLE notes ("
    "  job INTEGER REFERENCES jobs ON DELETE CASCADE, kind TEXT, text TEXT, rank TEXT NOT NULL,"
    "  PRIMARY KEY (job, kind, text)) STRICT, WITHOUT ROWID",
};

int schema_version(void)
{
    return COUNT_OF(upgrades);
}

const char *schema_upgrade(int from)
{
    return upgrades[from];
}
