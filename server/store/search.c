#include "server/store/search.h"

#include "common/field.h"

#include <stdlib.h>
#include <unicase.h>

/* A label with this many jobs counts as common. */
#define COMMON_LABEL_JOBS 1000

#define FILTERED " AND (?4 IS NULL OR instr(?4, state)) AND (?5 IS NULL OR instr(folded_name, ?5))"

/* Letter case and the form of accents do not matter. The caller frees it. */
static char *fold(const char *text)
{
    size_t size;
    return text ? (char *)u8_casefold((const uint8_t *)text, strlen(text) + 1, NULL, UNINORM_NFC,
                                      NULL, &size)
                : NULL;
}

/* Walks the jobs of the rarest label, so that branch=main beside a commit costs nothing. */
static json_t *search_by_label(struct db *db, const struct job_filter *filter, const char *name,
                               int64_t before, int64_t limit)
{
    json_t *rarest = db_row(db,
                            "SELECT key, value FROM json_each(?2) AS w ORDER BY (SELECT count(*)"
                            " FROM (SELECT 1 FROM labels WHERE project = ?1 AND key = w.key"
                            "  AND value = w.value LIMIT ?3)) LIMIT 1",
                            INT(filter->project), JSON(filter->labels), INT(COMMON_LABEL_JOBS));
    json_t *numbers = db_column(
        db,
        "SELECT job FROM labels AS l CROSS JOIN jobs AS j INDEXED BY jobs_by_project"
        " ON j.project = ?1 AND number = job"
        " WHERE l.project = ?1 AND key = ?6 AND value = ?7 AND job < ?2" FILTERED
        " AND (?9 = 1 OR NOT EXISTS (SELECT 1 FROM json_each(?8) AS w WHERE w.value IS NOT"
        "  (SELECT value FROM labels WHERE job = number AND key = w.key)))"
        " ORDER BY job DESC LIMIT ?3",
        INT(filter->project), INT(before), INT(limit), TEXT(filter->states), TEXT(name),
        TEXT(field_text(rarest, "key")), TEXT(field_text(rarest, "value")), JSON(filter->labels),
        INT(json_object_size(filter->labels)));
    json_decref(rarest);
    return numbers;
}

json_t *store_search_jobs(struct db *db, const struct job_filter *filter, int64_t before,
                          int64_t limit)
{
    char *name = fold(filter->name);
    json_t *numbers = json_object_size(filter->labels)
                          ? search_by_label(db, filter, name, before, limit)
                          : db_column(db,
                                      "SELECT number FROM jobs INDEXED BY jobs_by_project"
                                      " WHERE project = ?1 AND number < ?2" FILTERED
                                      " ORDER BY number DESC LIMIT ?3",
                                      INT(filter->project), INT(before), INT(limit),
                                      TEXT(filter->states), TEXT(name));
    free(name);
    return numbers;
}

void store_index_job(struct db *db, int64_t job, const char *name, json_t *labels)
{
    char *folded = fold(name);
    db_run(db, "UPDATE jobs SET folded_name = ? WHERE number = ?", TEXT(folded), INT(job));
    free(folded);
    const char *key;
    json_t *value;
    json_object_foreach (labels, key, value)
        db_run(db,
               "INSERT INTO labels (job, key, value, project)"
               " SELECT number, ?, ?, project FROM jobs WHERE number = ?",
               TEXT(key), TEXT(json_string_value(value)), INT(job));
}
