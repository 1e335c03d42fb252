#include "server/plan.h"

#include "common/digest.h"
#include "common/field.h"
#include "server/limits.h"

/* Shares come from sums of floats. */
#define SHARE_TOLERANCE 1e-4
#define MAX_ACTIVITY_BYTES 200
#define MAX_FEATURES 16
#define MAX_NOTE_BYTES 4096
#define MAX_CHUNK_SECONDS 1e9

struct totals {
    json_t *stages; /* by name */
    int64_t chunks;
    double share;
};

static bool is_count(const json_t *value, int64_t max)
{
    return json_is_integer(value) && json_integer_value(value) >= 0 &&
           json_integer_value(value) <= max;
}

static bool is_absent_or_count(const json_t *object, const char *key, int64_t max)
{
    return !json_object_get(object, key) || is_count(json_object_get(object, key), max);
}

static bool is_absent_or_texts(const json_t *object, const char *key, size_t max_count)
{
    json_t *array = json_object_get(object, key), *text;
    size_t i;
    json_array_foreach (array, i, text)
        if (!json_is_string(text) || json_string_length(text) > MAX_NOTE_BYTES)
            return false;
    return !array || (json_is_array(array) && json_array_size(array) <= max_count);
}

static bool are_ranges(const json_t *ranges, int64_t count, int64_t needed_chunks)
{
    size_t i;
    json_t *range;
    json_array_foreach (ranges, i, range) {
        const json_t *past = json_array_get(range, 1);
        if (json_array_size(range) != 2 || !is_count(past, needed_chunks) ||
            !is_count(json_array_get(range, 0), json_integer_value(past)))
            return false;
    }
    return json_is_array(ranges) && json_array_size(ranges) == (size_t)count;
}

static bool check_need(const json_t *need, int64_t chunks, const struct totals *totals,
                       struct error *error)
{
    const char *name = field_text(need, "stage");
    const json_t *needed = json_object_get(totals->stages, name);
    const json_t *ranges = json_object_get(need, "chunks");
    if (!needed)
        return error_set(error, ERROR_INTERNAL, "it needs \"%s\", which is no earlier stage", name);
    if (!is_absent_or_texts(need, "outputs", MAX_CHUNK_OUTPUTS))
        return error_set(error, ERROR_INTERNAL, "the outputs needed of %s must be names", name);
    if (ranges && !are_ranges(ranges, chunks, field_integer(needed, "chunks")))
        return error_set(error, ERROR_INTERNAL,
                         "each chunk must have one range within the chunks of %s", name);
    return true;
}

static bool check_stage(const json_t *stage, const struct totals *totals, struct error *error)
{
    const char *name = field_text(stage, "name");
    json_t *needs = json_object_get(stage, "needs"), *need;
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789._-"), i;
    if (length == 0 || length > MAX_STAGE_NAME || name[length])
        return error_set(error, ERROR_INTERNAL, "its name is not allowed");
    if (json_object_get(totals->stages, name))
        return error_set(error, ERROR_INTERNAL, "its name is taken");
    if (!*field_text(stage, "kind"))
        return error_set(error, ERROR_INTERNAL, "it has no kind");
    if (!*field_text(stage, "activity") ||
        strlen(field_text(stage, "activity")) > MAX_ACTIVITY_BYTES)
        return error_set(error, ERROR_INTERNAL, "its activity must be a short text");
    if (!is_count(json_object_get(stage, "chunks"), INT32_MAX) ||
        !is_absent_or_count(stage, "units", MAX_UNITS))
        return error_set(error, ERROR_INTERNAL, "its chunks and units must be counts");
    if (!is_absent_or_count(stage, "memory", INT64_MAX) ||
        !is_absent_or_texts(stage, "features", MAX_FEATURES))
        return error_set(error, ERROR_INTERNAL, "its memory must be a count, its features names");
    if (field_number(stage, "share") < 0)
        return error_set(error, ERROR_INTERNAL, "its share is negative");
    if (needs && (!json_is_array(needs) || json_array_size(needs) > MAX_JOB_STAGES))
        return error_set(error, ERROR_INTERNAL, "its needs must be a list of stages");
    json_array_foreach (needs, i, need)
        if (!check_need(need, field_integer(stage, "chunks"), totals, error))
            return false;
    return true;
}

static bool add_to_totals(struct totals *totals, json_t *stage, struct error *error)
{
    json_object_set(totals->stages, field_text(stage, "name"), stage);
    totals->chunks += field_integer(stage, "chunks");
    totals->share += field_number(stage, "share");
    if (json_object_size(totals->stages) > MAX_JOB_STAGES || totals->chunks > MAX_JOB_CHUNKS)
        return error_set(error, ERROR_TOO_LARGE, "a job has at most %d stages and %d chunks",
                         MAX_JOB_STAGES, MAX_JOB_CHUNKS);
    if (totals->share > 1 + SHARE_TOLERANCE)
        return error_set(error, ERROR_INTERNAL, "the shares add up to more than 1");
    return true;
}

bool plan_check(const json_t *plan, const json_t *stages, struct error *error)
{
    struct totals totals = {.stages = json_object()};
    bool valid = json_is_array(plan) || error_set(error, ERROR_INTERNAL, "the plan is no array");
    for (size_t i = 0; valid && i < json_array_size(stages); i++)
        valid = add_to_totals(&totals, json_array_get(stages, i), error);
    for (size_t i = 0; valid && i < json_array_size(plan); i++) {
        json_t *stage = json_array_get(plan, i);
        valid = (check_stage(stage, &totals, error) && add_to_totals(&totals, stage, error)) ||
                error_context(error, "planned stage \"%s\"", field_text(stage, "name"));
    }
    json_decref(totals.stages);
    return valid;
}

static bool is_output(const json_t *output)
{
    size_t name_length = strlen(field_text(output, "name"));
    return name_length > 0 && name_length <= MAX_NAME_BYTES &&
           digest_is_valid(field_text(output, "sha256")) &&
           is_count(json_object_get(output, "size"), MAX_BLOB_BYTES);
}

bool result_check(const json_t *result, struct error *error)
{
    json_t *outputs = json_object_get(result, "outputs"), *output;
    double seconds = field_number(result, "seconds");
    if (!is_absent_or_texts(result, "warnings", MAX_JOB_MISSING_FILES) ||
        !is_absent_or_texts(result, "missing_files", MAX_JOB_MISSING_FILES))
        return error_set(error, ERROR_BAD_REQUEST, "warnings and missing_files must list texts");
    if (!is_absent_or_count(result, "units", MAX_UNITS) || seconds < 0 ||
        seconds > MAX_CHUNK_SECONDS)
        return error_set(error, ERROR_BAD_REQUEST, "units or seconds is out of range");
    if (json_object_get(result, "error"))
        return !outputs || error_set(error, ERROR_BAD_REQUEST, "a failed chunk has no outputs");
    if (!json_is_array(outputs) || json_array_size(outputs) > MAX_CHUNK_OUTPUTS)
        return error_set(error, ERROR_BAD_REQUEST, "outputs must list at most %d blobs",
                         MAX_CHUNK_OUTPUTS);
    size_t i;
    json_array_foreach (outputs, i, output)
        if (!is_output(output))
            return error_set(error, ERROR_BAD_REQUEST,
                             "outputs[%zu] must have a name, a sha256 and a size", i);
    return true;
}
