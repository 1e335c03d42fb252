#include "server/labels.h"

#include "common/field.h"
#include "common/memory.h"
#include "common/text.h"
#include "server/limits.h"

static bool check_label(const json_t *labels, const char *key, const char *value,
                        struct error *error)
{
    if (!id_is_valid(key))
        return error_set(error, ERROR_BAD_REQUEST, "a label's key must be " ID_RULE ", not \"%s\"",
                         key);
    if (strlen(value) > MAX_LABEL_BYTES || !text_is_clean(value))
        return error_set(error, ERROR_BAD_REQUEST,
                         "label %s must be up to %d bytes of UTF-8, with no control character", key,
                         MAX_LABEL_BYTES);
    if (json_object_get(labels, key))
        return field_is(labels, key, value) ||
               error_set(error, ERROR_BAD_REQUEST, "label %s is given two values", key);
    return json_object_size(labels) < MAX_JOB_LABELS ||
           error_set(error, ERROR_BAD_REQUEST, "a job has at most %d labels", MAX_JOB_LABELS);
}

bool labels_add(json_t *labels, const char *pair, struct error *error)
{
    const char *equals = strchr(pair, '=');
    if (!equals)
        return error_set(error, ERROR_BAD_REQUEST, "label must be KEY=VALUE, not \"%s\"", pair);
    char *key = mem_format("%.*s", (int)(equals - pair), pair);
    bool valid = check_label(labels, key, equals + 1, error);
    if (valid)
        json_object_set_new(labels, key, json_string(equals + 1));
    free(key);
    return valid;
}
