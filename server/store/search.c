/* A search is one pass over an index that holds all that it asks about, so no mix of filters costs
 * more than that pass. A job's labels are there as JSON with sorted keys, which a pattern matches.
 */
#include "server/store/search.h"

#include "common/buffer.h"

#include <string.h>
#include <unicase.h>

#define LABELS_FORMAT (JSON_COMPACT | JSON_SORT_KEYS)

/* Letter case and the form of accents do not matter. The caller frees it. */
static char *fold(const char *text)
{
    size_t size;
    return text ? (char *)u8_casefold((const uint8_t *)text, strlen(text) + 1, NULL, UNINORM_NFC,
                                      NULL, &size)
                : NULL;
}

/* {"a":"1","b":"2"} becomes *"a":"1"*"b":"2"*. A quote within a value is escaped, so a pair cannot
 * match inside another. The caller frees it. */
static char *glob_of(const json_t *labels)
{
    if (!json_object_size(labels))
        return NULL;
    char *text = json_dumps(labels, LABELS_FORMAT);
    struct buffer glob = {0};
    bool quoted = false, escaped = false;
    for (const char *at = text; *at; at++) {
        if (!quoted && strchr("{,}", *at))
            buffer_add(&glob, "*", 1);
        else
            buffer_print(&glob, strchr("*?[", *at) ? "[%c]" : "%c", *at);
        quoted ^= *at == '"' && !escaped;
        escaped = *at == '\\' && !escaped;
    }
    buffer_add(&glob, "", 1);
    free(text);
    return glob.bytes.items;
}

json_t *store_search_jobs(struct db *db, const struct job_filter *filter, int64_t before,
                          int64_t limit)
{
    char *name = fold(filter->name), *glob = glob_of(filter->labels);
    json_t *numbers = db_column(
        db,
        "SELECT number FROM jobs INDEXED BY jobs_by_project WHERE project = ?1 AND number < ?2"
        " AND (?3 IS NULL OR instr(?3, state)) AND (?4 IS NULL OR instr(folded_name, ?4))"
        " AND (?5 IS NULL OR labels GLOB +?5) ORDER BY number DESC LIMIT ?6",
        INT(filter->project), INT(before), TEXT(filter->states), TEXT(name), TEXT(glob),
        INT(limit));
    free(glob);
    free(name);
    return numbers;
}

void store_index_job(struct db *db, int64_t job, const char *name, const json_t *labels)
{
    char *folded = fold(name), *text = json_dumps(labels, LABELS_FORMAT);
    db_run(db, "UPDATE jobs SET folded_name = ?, labels = ? WHERE number = ?", TEXT(folded),
           TEXT(text), INT(job));
    free(text);
    free(folded);
}
