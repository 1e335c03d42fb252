#include "client/stamp.h"

#include "client/download.h"
#include "common/file.h"
#include "common/protocol.h"

#include <unistd.h>

#define STAMP_FILE ".bakefarm-stamp.json"
#define MAX_STAMP_BYTES (64 << 20)

json_t *stamp_read(const char *folder)
{
    char *path = file_under(folder, STAMP_FILE);
    struct error ignored;
    json_t *stamp = file_read_json(path, MAX_STAMP_BYTES, ERROR_BAD_INPUT, &ignored);
    free(path);
    const json_t *results = json_object_get(stamp, "results");
    bool valid = json_is_array(results);
    for (size_t i = 0; valid && i < json_array_size(results); i++)
        valid = artifact_name_is_valid(field_text(json_array_get(results, i), "name"));
    if (valid)
        return stamp;
    json_decref(stamp);
    return NULL;
}

/* Each of these gives a reason to bake again, or NULL. */

static char *compare_inputs(const json_t *then, const json_t *now)
{
    for (size_t i = 0; i < json_array_size(then) || i < json_array_size(now); i++) {
        const json_t *old = json_array_get(then, i), *new = json_array_get(now, i);
        if (json_equal(old, new))
            continue;
        if (json_array_size(then) != json_array_size(now))
            return json_array_size(then) < json_array_size(now)
                       ? mem_format("%s is new", field_text(new, "name"))
                       : mem_format("%s is gone", field_text(old, "name"));
        return mem_format("%s has changed", field_text(new, "name"));
    }
    return NULL;
}

static char *compare_results(const json_t *results, const char *folder)
{
    char *reason = NULL;
    for (size_t i = 0; !reason && i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        char *path = file_under(folder, field_text(result, "name"));
        if (!download_is_at(result, path))
            reason = mem_format("%s %s", path, access(path, F_OK) ? "is missing" : "was edited");
        free(path);
    }
    return reason;
}

static char *compare(const json_t *stamp, const json_t *now, const char *version,
                     const char *folder)
{
    if (!field_is(stamp, "version", version))
        return mem_format("the baker is now %s", version);
    if (!json_equal(json_object_get(stamp, "settings"), json_object_get(now, "settings")))
        return mem_format("its settings have changed");
    char *reason = compare_inputs(json_object_get(stamp, "inputs"), json_object_get(now, "inputs"));
    return reason ? reason : compare_results(json_object_get(stamp, "results"), folder);
}

bool stamp_judge(const json_t *stamp, const struct arguments *level, const char *version,
                 struct session *session, char **reason, struct error *error)
{
    *reason = NULL;
    struct submission *submission = submission_new(level, error);
    if (!submission)
        return false;
    /* Looking for the files again notices one that has turned up, or that a name means another. */
    submission_find(submission, json_object_get(stamp, "references"));
    bool judged = !stamp || submission_hash(submission, session, error);
    if (!stamp) {
        *reason = mem_format("it has not been built");
    } else if (judged) {
        json_t *now = submission_describe(submission);
        *reason = compare(stamp, now, version, level->output);
        json_decref(now);
    }
    submission_free(submission);
    return judged;
}

bool stamp_write(const char *folder, const struct submission *submission, const char *version,
                 const json_t *job, struct error *error)
{
    json_t *stamp = submission_describe(submission);
    json_object_set_new(stamp, "version", json_string(version));
    json_object_set(stamp, "results", json_object_get(job, "artifacts"));
    json_object_set(stamp, "warnings", json_object_get(job, "warnings"));
    char *text = json_dumps(stamp, JSON_INDENT(1)), *path = file_under(folder, STAMP_FILE);
    bool written = spool_save(path, text, strlen(text), error);
    free(path);
    free(text);
    json_decref(stamp);
    return written;
}

void stamp_remove_leftovers(const json_t *stamp, const char *folder, const json_t *job,
                            const json_t *inputs)
{
    /* By identity, as a disk may take names that differ in letter case for one. */
    json_t *spared = json_object(), *paths = download_paths(job, folder), *entry;
    size_t i;
    json_array_foreach (paths, i, entry)
        json_object_set_new(spared, file_identity(json_string_value(entry)).text, json_true());
    json_array_foreach (json_object_get(stamp, "results"), i, entry) {
        char *path = file_under(folder, field_text(entry, "name"));
        struct file_identity identity = file_identity(path);
        if (!json_object_get(spared, identity.text) && !json_object_get(inputs, identity.text) &&
            download_is_at(entry, path))
            unlink(path);
        free(path);
    }
    json_decref(paths);
    json_decref(spared);
}
