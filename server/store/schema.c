#include "server/store/schema.h"

#include "common/memory.h"

/* A released script never changes: add another. Times are seconds since 1970. */
static const char *const upgrades[] = {
    /* `bytes` counts the project's holdings and uploads. A NULL limit is none. `busy` counts
     * its workers, and `used` their seconds for each of its shares. */
    "CREATE TABLE projects ("
    "  id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, bytes INTEGER NOT NULL DEFAULT 0,"
    "  max_bytes INTEGER, max_queued INTEGER DEFAULT 10000, keep_days REAL, keep_jobs INTEGER,"
    "  share INTEGER NOT NULL DEFAULT 1, busy INTEGER NOT NULL DEFAULT 0,"
    "  used REAL NOT NULL DEFAULT 0)"
    "  STRICT;"
    "INSERT INTO projects (id, name) VALUES (1, 'default');"

    "CREATE TABLE tokens ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT, project INTEGER NOT NULL REFERENCES projects,"
    "  name TEXT NOT NULL, role TEXT NOT NULL, sha256 TEXT NOT NULL UNIQUE,"
    "  created_at REAL NOT NULL, built_in INTEGER NOT NULL DEFAULT 0,"
    "  UNIQUE (project, name)) STRICT;"

    /* `revision` counts the changes that an event stream shows. The time left is judged from the
     * progress since `planned_at`, when the last plan came. A job that `mends` another makes
     * its damaged results again. */
    "CREATE TABLE jobs ("
    "  number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE,"
    "  project INTEGER NOT NULL REFERENCES projects, name TEXT NOT NULL, settings TEXT NOT NULL,"
    "  folded_name TEXT NOT NULL DEFAULT '', submitter TEXT NOT NULL DEFAULT '',"
    "  labels TEXT NOT NULL DEFAULT '{}',"
    "  given TEXT NOT NULL DEFAULT '{}', idempotency_key TEXT, form_sha256 TEXT,"
    "  state TEXT NOT NULL DEFAULT 'queued', revision INTEGER NOT NULL DEFAULT 1,"
    "  fraction REAL NOT NULL DEFAULT 0, message TEXT NOT NULL,"
    "  priority INTEGER NOT NULL DEFAULT 0, paused INTEGER NOT NULL DEFAULT 0,"
    "  remakes INTEGER NOT NULL DEFAULT 0, error_code TEXT, error_message TEXT,"
    "  created_at REAL NOT NULL, started_at REAL, ended_at REAL,"
    "  planned_at REAL, planned_fraction REAL, mends INTEGER REFERENCES jobs ON DELETE CASCADE)"
    "  STRICT;"
    "CREATE UNIQUE INDEX jobs_mending ON jobs (mends) WHERE mends IS NOT NULL;"
    /* A search reads the first of these alone, never the jobs' long rows. */
    "CREATE INDEX jobs_by_project ON jobs (project, number, state, folded_name, labels);"
    "CREATE INDEX jobs_by_end ON jobs (project, ended_at);"
    "CREATE UNIQUE INDEX jobs_by_key ON jobs (project, idempotency_key)"
    "  WHERE idempotency_key IS NOT NULL;"
    "CREATE INDEX jobs_running ON jobs (number) WHERE state = 'running';"

    "CREATE TABLE log ("
    "  line INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE, time REAL NOT NULL,"
    "  text TEXT NOT NULL) STRICT;"
    "CREATE INDEX log_by_job ON log (job);"

    /* A stage is 'waiting', 'open' or 'done'. `rank` is its place in the tree of plans, which
     * unlike `id` does not depend on timing. `ended_order` counts a job's stages as they finish. */
    "CREATE TABLE stages ("
    "  id INTEGER PRIMARY KEY, job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,"
    "  name TEXT NOT NULL, rank TEXT NOT NULL, kind TEXT NOT NULL, params TEXT NOT NULL,"
    "  chunks INTEGER NOT NULL, share REAL NOT NULL, activity TEXT NOT NULL,"
    "  units INTEGER NOT NULL, state TEXT NOT NULL DEFAULT 'waiting',"
    "  memory INTEGER NOT NULL DEFAULT 0, features TEXT NOT NULL DEFAULT '[]',"
    "  key TEXT, reused INTEGER NOT NULL DEFAULT 0,"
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

    /* Only the unfinished chunks of open stages. One is `ready` while it has no lease. */
    "CREATE TABLE chunks ("
    "  stage INTEGER REFERENCES stages ON DELETE CASCADE, chunk INTEGER, job INTEGER NOT NULL,"
    "  ready INTEGER NOT NULL DEFAULT 1, failures INTEGER NOT NULL DEFAULT 0,"
    "  losses INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (stage, chunk)) STRICT, WITHOUT ROWID;"
    "CREATE INDEX chunks_ready ON chunks (stage, chunk) WHERE ready;"
    "CREATE TABLE finishers ("
    "  stage INTEGER REFERENCES stages ON DELETE CASCADE, chunk INTEGER, id TEXT NOT NULL,"
    "  name TEXT NOT NULL, PRIMARY KEY (stage, chunk)) STRICT, WITHOUT ROWID;"

    /* The stages that have such chunks, with all that the scheduler asks of them. Triggers keep
     * these rows and the other counts, so that no choice has to count chunks, leases or workers.
     * `units` is the progress of the chunks under way. */
    "CREATE TABLE queue ("
    "  stage INTEGER PRIMARY KEY, job INTEGER NOT NULL, project INTEGER NOT NULL,"
    "  priority INTEGER NOT NULL, paused INTEGER NOT NULL, memory INTEGER NOT NULL,"
    "  features TEXT NOT NULL, scene TEXT, ready INTEGER NOT NULL,"
    "  units INTEGER NOT NULL DEFAULT 0) STRICT;"
    "CREATE INDEX queue_in_order ON queue (project, priority DESC, job, stage)"
    "  WHERE ready > 0 AND NOT paused;"
    "CREATE INDEX queue_by_job ON queue (job, stage);"
    "CREATE TRIGGER stage_queued AFTER INSERT ON chunks WHEN new.chunk = 0 BEGIN"
    "  INSERT INTO queue (stage, job, project, priority, paused, memory, features, ready, scene)"
    "  SELECT s.id, job, project, priority, paused, memory, features, chunks, (SELECT sha256"
    "   FROM outputs WHERE job = new.job AND role = 'upload' AND name GLOB 'scene/*')"
    "  FROM stages AS s JOIN jobs ON number = job WHERE s.id = new.stage; END;"
    "CREATE TRIGGER chunk_changed AFTER UPDATE OF ready ON chunks BEGIN"
    "  UPDATE queue SET ready = ready + new.ready - old.ready WHERE stage = new.stage; END;"
    "CREATE TRIGGER stage_emptied AFTER DELETE ON chunks"
    "  WHEN NOT EXISTS (SELECT 1 FROM chunks WHERE stage = old.stage) BEGIN"
    "  DELETE FROM queue WHERE stage = old.stage; END;"
    "CREATE TRIGGER job_steered AFTER UPDATE OF priority, paused ON jobs BEGIN"
    "  UPDATE queue SET priority = new.priority, paused = new.paused WHERE job = new.number; END;"

    /* One row. `workers` counts those that are available. */
    "CREATE TABLE totals ("
    "  workers INTEGER, chunks_done INTEGER, chunks_failed INTEGER, chunks_lost INTEGER,"
    "  chunks_doubled INTEGER, baker_seconds REAL, disk_full INTEGER) STRICT;"
    "INSERT INTO totals VALUES (0, 0, 0, 0, 0, 0, 0);"
    "CREATE TRIGGER waiting_changed AFTER UPDATE OF workers, disk_full ON totals"
    "  WHEN (old.workers = 0) != (new.workers = 0) OR old.disk_full != new.disk_full BEGIN"
    "  UPDATE jobs SET revision = revision + 1 WHERE state = 'running'; END;"

    /* `seen` is on the steady clock, and is reset when the server starts. `job`, `project` and
     * `scene` are those of its last lease. It `spent` so long on recent chunks, where their stages'
     * means `expected` so long. Since its last success it has failed `streak` chunks, and others
     * have finished `strikes` of them. */
    "CREATE TABLE workers ("
    "  number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, name TEXT NOT NULL,"
    "  local INTEGER NOT NULL, threads INTEGER NOT NULL, memory INTEGER NOT NULL,"
    "  features TEXT NOT NULL, joined_at REAL NOT NULL, seen REAL NOT NULL,"
    "  leaving INTEGER NOT NULL, lost INTEGER NOT NULL DEFAULT 0,"
    "  drained INTEGER NOT NULL DEFAULT 0, set_aside_at REAL, reason TEXT, reason_project INTEGER,"
    "  held INTEGER NOT NULL DEFAULT 0, job INTEGER NOT NULL DEFAULT 0, project INTEGER,"
    "  scene TEXT, expected REAL NOT NULL DEFAULT 0, spent REAL NOT NULL DEFAULT 0,"
    "  chunks_done INTEGER NOT NULL DEFAULT 0, chunks_failed INTEGER NOT NULL DEFAULT 0,"
    "  streak INTEGER NOT NULL DEFAULT 0, strikes INTEGER NOT NULL DEFAULT 0,"
    "  available INTEGER AS (NOT (leaving OR lost OR drained) AND set_aside_at IS NULL),"
    "  speed REAL AS ((expected + 0.05) / (spent + 0.05))) STRICT;"
    "CREATE INDEX workers_idle ON workers (held) WHERE available AND held = 0;"
    "CREATE INDEX workers_by_job ON workers (job);"
    "CREATE TRIGGER worker_added AFTER INSERT ON workers BEGIN"
    "  UPDATE totals SET workers = workers + new.available; END;"
    "CREATE TRIGGER worker_changed AFTER UPDATE OF leaving, lost, drained, set_aside_at ON workers"
    "  BEGIN UPDATE totals SET workers = workers + new.available - old.available; END;"
    "CREATE TRIGGER worker_deleted AFTER DELETE ON workers BEGIN"
    "  UPDATE totals SET workers = workers - old.available; END;"
    "CREATE TRIGGER worker_busied AFTER UPDATE OF held ON workers"
    "  WHEN old.held = 0 OR new.held = 0 BEGIN"
    "  UPDATE projects SET busy = busy + new.held - old.held WHERE id = new.project; END;"
    "CREATE TABLE failures ("
    "  stage INTEGER, chunk INTEGER, worker INTEGER REFERENCES workers ON DELETE CASCADE,"
    "  message TEXT NOT NULL, PRIMARY KEY (stage, chunk, worker),"
    "  FOREIGN KEY (stage, chunk) REFERENCES chunks ON DELETE CASCADE) STRICT, WITHOUT ROWID;"
    "CREATE INDEX failures_by_worker ON failures (worker);"

    /* The workers for which there may be news. */
    "CREATE TABLE stirred (worker INTEGER PRIMARY KEY) STRICT;"
    "CREATE TRIGGER job_ended AFTER UPDATE OF ended_at ON jobs BEGIN"
    "  INSERT INTO stirred SELECT number FROM workers WHERE job = old.number"
    "  ON CONFLICT DO NOTHING; END;"
    "CREATE TRIGGER job_gone AFTER DELETE ON jobs BEGIN"
    "  INSERT INTO stirred SELECT number FROM workers WHERE job = old.number"
    "  ON CONFLICT DO NOTHING; END;"

    /* A lease has not started while it waits behind its worker's other one. */
    "CREATE TABLE leases ("
    "  token TEXT PRIMARY KEY, worker INTEGER NOT NULL REFERENCES workers,"
    "  job INTEGER NOT NULL, stage INTEGER NOT NULL, chunk INTEGER NOT NULL, started_at REAL,"
    "  recalled INTEGER NOT NULL DEFAULT 0, units INTEGER NOT NULL DEFAULT 0,"
    "  FOREIGN KEY (stage, chunk) REFERENCES chunks ON DELETE CASCADE) STRICT, WITHOUT ROWID;"
    "CREATE INDEX leases_by_worker ON leases (worker);"
    "CREATE INDEX leases_by_chunk ON leases (stage, chunk);"
    "CREATE TRIGGER lease_added AFTER INSERT ON leases BEGIN"
    "  UPDATE chunks SET ready = 0 WHERE stage = new.stage AND chunk = new.chunk;"
    "  UPDATE workers SET held = held + 1 WHERE number = new.worker; END;"
    "CREATE TRIGGER lease_progressed AFTER UPDATE OF units ON leases BEGIN"
    "  UPDATE queue SET units = units + new.units - old.units WHERE stage = new.stage; END;"
    "CREATE TRIGGER lease_recalled AFTER UPDATE OF recalled ON leases BEGIN"
    "  INSERT INTO stirred VALUES (new.worker) ON CONFLICT DO NOTHING; END;"
    "CREATE TRIGGER lease_ended AFTER DELETE ON leases BEGIN"
    "  UPDATE chunks SET ready = 1 WHERE stage = old.stage AND chunk = old.chunk AND NOT EXISTS"
    "   (SELECT 1 FROM leases WHERE stage = old.stage AND chunk = old.chunk);"
    "  UPDATE queue SET units = units - old.units WHERE stage = old.stage AND old.units;"
    "  UPDATE workers SET held = held - 1 WHERE number = old.worker;"
    "  UPDATE leases SET started_at = (julianday() - julianday(0, 'unixepoch')) * 86400"
    "   WHERE worker = old.worker AND started_at IS NULL;"
    "  INSERT INTO stirred VALUES (old.worker) ON CONFLICT DO NOTHING; END;"

    /* These rows are the owners of blobs. A blob is reached only through a job that has a row for
     * it, never by its hash alone, and its file goes when the last row has. */
    "CREATE TABLE outputs ("
    "  stage INTEGER REFERENCES stages ON DELETE CASCADE, chunk INTEGER, position INTEGER,"
    "  job INTEGER NOT NULL, name TEXT NOT NULL, sha256 TEXT NOT NULL, size INTEGER NOT NULL,"
    "  role TEXT NOT NULL"
    "   CHECK (role = 'upload' OR role = 'intermediate' OR role = 'preview' OR role = 'artifact'),"
    "  PRIMARY KEY (stage, chunk, position)) STRICT, WITHOUT ROWID;"
    "CREATE INDEX outputs_by_blob ON outputs (sha256, job);"
    "CREATE INDEX outputs_by_job ON outputs (job, role, name);"
    /* The ended jobs that still have intermediates. */
    "CREATE TABLE untidy (job INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE) STRICT;"
    "CREATE TABLE collection_pauses (id INTEGER PRIMARY KEY) STRICT;"
    "CREATE TABLE released_blobs (sha256 TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;"
    "CREATE TRIGGER output_deleted AFTER DELETE ON outputs BEGIN"
    "  INSERT INTO released_blobs VALUES (old.sha256) ON CONFLICT DO NOTHING; END;"

    /* The cache of reuse.h. `used` orders the entries by their last use. */
    "CREATE TABLE cache (bytes INTEGER, max_bytes INTEGER, baker TEXT, boot TEXT) STRICT;"
    "INSERT INTO cache VALUES (0, 0, '', '');"
    "CREATE TABLE cached ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE,"
    "  used INTEGER NOT NULL DEFAULT 0,"
    "  bytes INTEGER NOT NULL, plan TEXT NOT NULL, reports TEXT NOT NULL) STRICT;"
    "CREATE INDEX cached_by_use ON cached (used);"
    "CREATE TRIGGER cached_added AFTER INSERT ON cached BEGIN"
    "  UPDATE cache SET bytes = bytes + new.bytes; END;"
    /* The entries that have gone, but whose outputs have not yet. */
    "CREATE TABLE uncached (entry INTEGER PRIMARY KEY) STRICT;"
    "CREATE TRIGGER cached_deleted AFTER DELETE ON cached BEGIN"
    "  INSERT INTO uncached VALUES (old.id);"
    "  UPDATE cache SET bytes = bytes - old.bytes; END;"
    "CREATE TABLE cached_outputs ("
    "  entry INTEGER, chunk INTEGER, position INTEGER,"
    "  name TEXT NOT NULL, sha256 TEXT NOT NULL, size INTEGER NOT NULL, role TEXT NOT NULL,"
    "  PRIMARY KEY (entry, chunk, position)) STRICT, WITHOUT ROWID;"
    "CREATE INDEX cached_outputs_by_blob ON cached_outputs (sha256);"
    "CREATE TRIGGER cached_output_deleted AFTER DELETE ON cached_outputs BEGIN"
    "  INSERT INTO released_blobs VALUES (old.sha256) ON CONFLICT DO NOTHING; END;"
    "CREATE TABLE cached_uses ("
    "  entry INTEGER REFERENCES cached ON DELETE CASCADE,"
    "  job INTEGER REFERENCES jobs ON DELETE CASCADE,"
    "  PRIMARY KEY (entry, job)) STRICT, WITHOUT ROWID;"
    "CREATE INDEX cached_uses_by_job ON cached_uses (job);"
    "CREATE TRIGGER cached_use_deleted AFTER DELETE ON cached_uses BEGIN"
    "  DELETE FROM cached WHERE id = old.entry"
    "  AND NOT EXISTS (SELECT 1 FROM cached_uses WHERE entry = old.entry); END;"
    /* Chunks' warnings and missing files, until their stage goes into the cache. */
    "CREATE TABLE reports ("
    "  stage INTEGER NOT NULL REFERENCES stages ON DELETE CASCADE, report TEXT NOT NULL) STRICT;"
    "CREATE INDEX reports_by_stage ON reports (stage);"

    /* Files sent ahead of a job. `state` is that of the hash after `received` bytes, and NULL once
     * the file is a blob. */
    "CREATE TABLE uploads ("
    "  sha256 TEXT, project INTEGER REFERENCES projects, size INTEGER NOT NULL,"
    "  received INTEGER NOT NULL, state TEXT, touched_at REAL NOT NULL,"
    "  PRIMARY KEY (sha256, project)) STRICT, WITHOUT ROWID;"
    "CREATE TRIGGER upload_added AFTER INSERT ON uploads BEGIN"
    "  UPDATE projects SET bytes = bytes + new.size WHERE id = new.project; END;"
    "CREATE TRIGGER upload_deleted AFTER DELETE ON uploads BEGIN"
    "  UPDATE projects SET bytes = bytes - old.size WHERE id = old.project;"
    "  INSERT INTO released_blobs VALUES (old.sha256) ON CONFLICT DO NOTHING; END;"
    "CREATE VIEW blob_owners AS SELECT sha256 FROM outputs"
    "  UNION ALL SELECT sha256 FROM cached_outputs"
    "  UNION ALL SELECT sha256 FROM uploads WHERE state IS NULL;"

    /* The uploads and artifacts of a project's jobs, each counted once. A job's outputs go before
     * it does, while they still lead to its project. */
    "CREATE TABLE holdings ("
    "  project INTEGER, sha256 TEXT, size INTEGER NOT NULL, uses INTEGER NOT NULL,"
    "  PRIMARY KEY (project, sha256)) STRICT, WITHOUT ROWID;"
    "CREATE TRIGGER output_held AFTER INSERT ON outputs WHEN new.role != 'intermediate' BEGIN"
    "  INSERT INTO holdings SELECT project, new.sha256, new.size, 1 FROM jobs"
    "  WHERE number = new.job ON CONFLICT DO UPDATE SET uses = uses + 1; END;"
    "CREATE TRIGGER output_let_go AFTER DELETE ON outputs WHEN old.role != 'intermediate' BEGIN"
    "  UPDATE holdings SET uses = uses - 1"
    "  WHERE project = (SELECT project FROM jobs WHERE number = old.job) AND sha256 = old.sha256;"
    "  END;"
    "CREATE TRIGGER job_deleted BEFORE DELETE ON jobs BEGIN"
    "  DELETE FROM outputs WHERE job = old.number; END;"
    "CREATE TRIGGER holding_added AFTER INSERT ON holdings BEGIN"
    "  UPDATE projects SET bytes = bytes + new.size WHERE id = new.project; END;"
    "CREATE TRIGGER holding_unused AFTER UPDATE ON holdings WHEN new.uses = 0 BEGIN"
    "  UPDATE projects SET bytes = bytes - old.size WHERE id = old.project;"
    "  DELETE FROM holdings WHERE project = old.project AND sha256 = old.sha256; END;"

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
