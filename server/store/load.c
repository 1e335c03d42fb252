#include "server/store/load.h"

#include "common/field.h"
#include "common/memory.h"
#include "server/store/matching.h"

json_t *store_view_load(struct db *db)
{
    /* Every unfinished job has an open stage, so these counts never read the jobs of the past. */
    return db_row(db,
                  "SELECT (SELECT count(DISTINCT job) FROM queue) - running AS jobs_queued,"
                  " running AS jobs_running,"
                  " (SELECT coalesce(sum(ready), 0) FROM queue AS q WHERE" IS_RUNNABLE
                  ") AS chunks_queued,"
                  " (SELECT count(*) FROM leases) AS chunks_running,"
                  " (SELECT count(*) FROM workers WHERE NOT lost) AS workers,"
                  " (SELECT sum(busy) FROM projects) AS workers_busy,"
                  " (SELECT count(set_aside_at) FROM workers WHERE NOT lost) AS workers_set_aside,"
                  " chunks_done AS chunks_done_total, chunks_failed AS chunks_failed_total,"
                  " chunks_lost AS chunks_lost_total, chunks_doubled AS chunks_doubled_total,"
                  " baker_seconds AS baker_seconds_total, disk_full"
                  " FROM totals, (SELECT count(*) AS running FROM jobs WHERE state = 'running')");
}

bool store_note_disk(struct db *db, bool full)
{
    return db_run(db, "UPDATE totals SET disk_full = ?1 WHERE disk_full != ?1", INT(full));
}

struct roster {
    json_t *workers, *places; /* an array, and each id's index in it */
};

static json_t *place_of(struct roster *roster, const json_t *group)
{
    const char *id = field_text(group, "id");
    if (!json_object_get(roster->places, id)) {
        json_object_set_new(roster->places, id,
                            json_integer((json_int_t)json_array_size(roster->workers)));
        json_array_append_new(roster->workers,
                              json_pack("{ss ss}", "id", id, "name", field_text(group, "name")));
    }
    return json_object_get(roster->places, id);
}

/* A row for each worker and state, since one for each chunk would hold the lock far longer. */
static json_t *list_groups(struct db *db, int64_t stage)
{
    return db_rows(db,
                   "SELECT id, name, 'd' AS state, json_group_array(chunk) AS chunks FROM finishers"
                   " WHERE stage = ?1 GROUP BY id"
                   " UNION ALL SELECT id, name, 'r', json_group_array(chunk) FROM leases"
                   " JOIN workers ON number = worker WHERE stage = ?1 GROUP BY id",
                   INT(stage));
}

static void map_stage(struct db *db, json_t *stage, struct roster *roster)
{
    size_t count = (size_t)field_integer(stage, "chunks"), i, j;
    char *states = memset(mem_alloc(count + 1, 1), *field_text(stage, "states"), count);
    json_t *workers = json_array(), *groups = list_groups(db, field_integer(stage, "id"));
    for (i = 0; i < count; i++)
        json_array_append_new(workers, json_null());
    json_t *group, *chunk;
    json_array_foreach (groups, i, group) {
        db_parse_member(group, "chunks");
        json_array_foreach (json_object_get(group, "chunks"), j, chunk) {
            size_t index = (size_t)json_integer_value(chunk);
            states[index] = (char)(states[index] == 'r' ? 't' : *field_text(group, "state"));
            json_array_set(workers, index, place_of(roster, group));
        }
    }
    json_object_del(stage, "id");
    db_parse_member(stage, "needs");
    json_object_set_new(stage, "states", json_string(states));
    json_object_set_new(stage, "workers", workers);
    json_decref(groups);
    free(states);
}

json_t *store_view_chunks(struct db *db, int64_t job)
{
    json_t *stages = db_rows(
        db,
        "SELECT id, name, activity, state, (SELECT json_group_array(DISTINCT n.name) FROM needs"
        "  JOIN stages AS n ON n.id = needed WHERE stage = s.id AND n.name != 'upload') AS needs,"
        " chunks, chunks_done, CASE WHEN state = 'done' THEN 'd'"
        "  WHEN id IN (SELECT stage FROM queue WHERE job = ?1) THEN 'q' ELSE 'w' END AS states"
        " FROM stages AS s WHERE job = ?1 AND name != 'upload' ORDER BY rank",
        INT(job));
    struct roster roster = {json_array(), json_object()};
    for (size_t i = 0; i < json_array_size(stages); i++)
        map_stage(db, json_array_get(stages, i), &roster);
    json_decref(roster.places);
    return json_pack("{so so}", "workers", roster.workers, "stages", stages);
}
