#include "server/form.h"

#include "common/protocol.h"
#include "common/settings.h"
#include "common/text.h"
#include "server/labels.h"
#include "server/limits.h"

static bool is_key(const struct form *form, const char *key)
{
    return strcmp(form->key, key) == 0;
}

static bool is_role(const char *text)
{
    return strcmp(text, "scene") == 0 || strcmp(text, "file") == 0 || strcmp(text, "lights") == 0 ||
           strcmp(text, "lightmap") == 0;
}

/* The role of the current part's file, or NULL if it is a plain field. */
static const char *upload_role(const struct form *form)
{
    if (is_role(form->key))
        return form->key;
    return (is_key(form, "sky") || is_key(form, "sky.image")) && form->file_name ? "sky" : NULL;
}

static bool check_name(const char *key, const char *name, struct error *error)
{
    if (strlen(name) > MAX_NAME_BYTES)
        return error_set(error, ERROR_BAD_REQUEST, "%s: the name is over %d bytes", key,
                         MAX_NAME_BYTES);
    return text_is_clean(name) ||
           error_set(error, ERROR_BAD_REQUEST,
                     "%s: the name \"%s\" is not UTF-8, or holds a control character", key, name);
}

static bool add_file(struct form *form, const char *role, const char *file_name, const char *sha256,
                     struct error *error)
{
    bool is_scene = strcmp(role, "scene") == 0;
    if (is_scene && form->has_scene)
        return error_set(error, ERROR_BAD_REQUEST,
                         "scene is given twice: send the scene's other files as file");
    if (json_object_size(form->hashes) == MAX_FORM_PARTS)
        return error_set(error, ERROR_TOO_LARGE, "the form has over %d files: send them in one zip",
                         MAX_FORM_PARTS);
    form->has_scene |= is_scene;
    char *name = mem_format("%s/%s", role, file_name);
    bool fits = !json_object_get(form->hashes, name) || field_is(form->hashes, name, sha256) ||
                error_set(error, ERROR_BAD_REQUEST,
                          "%s: two different files are named %s; send them with their folders, "
                          "as in curl's ;filename=",
                          form->key, file_name);
    json_object_set_new(form->hashes, name, json_string(sha256));
    free(name);
    return fits;
}

static bool end_file(struct form *form, struct error *error)
{
    /* That is how a browser sends a file input that was left empty. */
    if (!*form->file_name && form->spool->size == 0)
        return true;
    if (!*form->file_name)
        return error_set(error, ERROR_BAD_REQUEST,
                         "%s must be a file with a name, as from curl -F %s=@FILE", form->key,
                         form->key);
    if (strcmp(upload_role(form), "sky") == 0 &&
        !settings_set_text(form->keys, "sky.image", form->file_name, error))
        return false;
    if (!spool_close(form->spool, error) ||
        !add_file(form, upload_role(form), form->file_name, form->spool->digest.hex, error))
        return false;
    ARRAY_PUSH(form->files.list, (struct arrival){form->spool, true});
    form->spool = NULL;
    return true;
}

static bool add_stored_file(struct form *form, const json_t *file, struct error *error)
{
    const char *role = field_text(file, "role"), *name = field_text(file, "name");
    if ((!is_role(role) && strcmp(role, "sky") != 0) || !*name ||
        !digest_is_valid(field_text(file, "sha256")))
        return error_set(error, ERROR_BAD_REQUEST,
                         "stored: each file needs a name, a sha256, and a role of scene, file, "
                         "sky, lights or lightmap");
    return check_name("stored", name, error) &&
           add_file(form, role, name, field_text(file, "sha256"), error);
}

static bool add_stored(struct form *form, const char *text, size_t size, struct error *error)
{
    json_t *files = text_parse_json(text, size, "stored", ERROR_BAD_REQUEST, error);
    bool added = files && (json_is_array(files) || add_stored_file(form, files, error));
    for (size_t i = 0; added && i < json_array_size(files); i++)
        added = add_stored_file(form, json_array_get(files, i), error);
    json_decref(files);
    return added;
}

static bool add_settings(struct form *form, const char *text, size_t size, struct error *error)
{
    if (!form->given)
        form->given = json_object();
    json_t *more = text_parse_json(text, size, "settings", ERROR_BAD_SETTING, error);
    bool merged = more && settings_merge(form->given, more, error);
    json_decref(more);
    return merged;
}

static bool set_priority(struct form *form, const char *text, struct error *error)
{
    char *end;
    long priority = strtol(text, &end, 10);
    form->priority = (int)priority;
    return (end != text && !*end && priority >= -MAX_PRIORITY && priority <= MAX_PRIORITY) ||
           error_set(error, ERROR_BAD_REQUEST,
                     "priority must be a whole number from %d to %d, not \"%s\"", -MAX_PRIORITY,
                     MAX_PRIORITY, text);
}

static bool end_field(struct form *form, struct error *error)
{
    size_t size = buffer_size(&form->text);
    buffer_add(&form->text, "", 1);
    const char *text = form->text.bytes.items;
    if (is_key(form, "settings"))
        return add_settings(form, text, size, error);
    if (is_key(form, "stored"))
        return add_stored(form, text, size, error);
    if (strlen(text) != size)
        return error_set(error, ERROR_BAD_REQUEST,
                         "%s must be text: only scene, file, lights and lightmap take files",
                         form->key);
    if (is_key(form, "label"))
        return labels_add(form->labels, text, error);
    if (is_key(form, "priority"))
        return set_priority(form, text, error);
    if (!is_key(form, "name") && !is_key(form, "from_job"))
        return settings_set_text(form->keys, form->key, text, error);
    char **slot = is_key(form, "name") ? &form->name : &form->from_job;
    free(*slot);
    *slot = size ? mem_format("%s", text) : NULL;
    return check_name(form->key, text, error);
}

static void clear_part(struct form *form)
{
    free(form->key);
    free(form->file_name);
    spool_free(form->spool);
    form->key = form->file_name = NULL;
    form->spool = NULL;
    buffer_clear(&form->text);
}

bool form_end_part(struct form *form, struct error *error)
{
    bool ended = !form->key || (form->spool ? end_file(form, error) : end_field(form, error));
    clear_part(form);
    return ended;
}

/* Browsers and curl write a quote in a file's name as %22, and escape nothing else that we take. */
static char *unescape_name(const char *written)
{
    char *name = mem_format("%s", written);
    for (char *at = name; (at = strstr(at, "%22"));) {
        *at++ = '"';
        memmove(at, at + 2, strlen(at + 2) + 1);
    }
    return name;
}

void form_start(struct form *form, const struct farm *farm, int64_t max_bytes)
{
    *form = (struct form){.farm = farm,
                          .max_bytes = max_bytes,
                          .labels = json_object(),
                          .keys = json_object(),
                          .hashes = json_object()};
}

bool form_start_part(struct form *form, const char *key, const char *file_name, struct error *error)
{
    if (!form_end_part(form, error))
        return false;
    if (!key)
        return error_set(error, ERROR_BAD_REQUEST, "a part of the form has no quoted name");
    if (++form->field_count > MAX_FORM_PARTS)
        return error_set(error, ERROR_TOO_LARGE,
                         "the form has over %d parts: send the files in one zip", MAX_FORM_PARTS);
    form->key = mem_format("%s", key);
    form->file_name = file_name ? unescape_name(file_name) : NULL;
    if (!upload_role(form))
        return true;
    if (!form->file_name)
        form->file_name = mem_format("%s", is_key(form, "lights") ? "lights.json" : "");
    if (!check_name(key, form->file_name, error))
        return false;
    form->spool = blobs_new_spool(form->farm, true, error);
    return form->spool;
}

bool form_check_size(int64_t size, int64_t max_bytes, struct error *error)
{
    return size <= max_bytes ||
           error_set(error, ERROR_TOO_LARGE,
                     "the upload is over the server's limit of %.4g GiB (--max-upload)",
                     (double)max_bytes / (1 << 30));
}

bool form_add_bytes(struct form *form, const char *data, size_t size, struct error *error)
{
    form->total_bytes += (int64_t)size;
    if (!form_check_size(form->total_bytes, form->max_bytes, error))
        return false;
    if (form->spool)
        return spool_write(form->spool, data, size, error);
    int limit = is_key(form, "stored") ? MAX_STORED_BYTES : MAX_FIELD_BYTES;
    if (buffer_size(&form->text) + size > (size_t)limit)
        return error_set(error, ERROR_TOO_LARGE,
                         "%s is over %d bytes: only scene, file, lights and lightmap take files",
                         form->key, limit);
    buffer_add(&form->text, data, size);
    return true;
}

void form_clear(struct form *form)
{
    clear_part(form);
    free(form->name);
    free(form->from_job);
    json_decref(form->labels);
    json_decref(form->hashes);
    json_decref(form->given);
    json_decref(form->keys);
    arrivals_clear(&form->files);
    *form = (struct form){0};
}
