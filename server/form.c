#include "server/form.h"

#include "common/field.h"
#include "common/settings.h"
#include "common/text.h"
#include "server/limits.h"

static bool is_key(const struct form *form, const char *key)
{
    return strcmp(form->key, key) == 0;
}

/* The role of the current part's file, or NULL if it is a plain field. */
static const char *upload_role(const struct form *form)
{
    if (is_key(form, "scene") || is_key(form, "file") || is_key(form, "lights") ||
        is_key(form, "lightmap"))
        return form->key;
    return is_key(form, "sky.image") && form->file_name ? "file" : NULL;
}

static bool check_name(const char *key, const char *name, struct error *error)
{
    char *repaired = mem_format("%s", name);
    text_repair(repaired);
    bool clean = strcmp(repaired, name) == 0;
    free(repaired);
    if (strlen(name) > MAX_NAME_BYTES)
        return error_set(error, ERROR_BAD_REQUEST, "%s: the name is over %d bytes", key,
                         MAX_NAME_BYTES);
    return clean ||
           error_set(error, ERROR_BAD_REQUEST,
                     "%s: the name \"%s\" is not UTF-8, or holds a control character", key, name);
}

static json_t *object_in(json_t **slot)
{
    if (!*slot)
        *slot = json_object();
    return *slot;
}

static bool add_upload(struct form *form, const char *role, struct error *error)
{
    char *name = mem_format("%s/%s", role, form->file_name);
    const char *sha256 = form->spool->digest.hex, *earlier = field_text(form->hashes, name);
    bool fits = !*earlier || strcmp(earlier, sha256) == 0 ||
                error_set(error, ERROR_BAD_REQUEST,
                          "%s: two different files are named %s; send them with their folders, "
                          "as in curl's ;filename=",
                          form->key, form->file_name);
    if (!*earlier) {
        if (!form->uploads)
            form->uploads = json_array();
        json_object_set_new(object_in(&form->hashes), name, json_string(sha256));
        json_array_append_new(form->uploads, json_pack("{ss ss sI}", "name", name, "sha256", sha256,
                                                       "size", (json_int_t)form->spool->size));
        ARRAY_PUSH(form->files.list, (struct arrival){form->spool, true});
        form->spool = NULL;
    }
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
    if (is_key(form, "scene") && form->scene_name)
        return error_set(error, ERROR_BAD_REQUEST,
                         "scene is given twice: send the scene's other files as file");
    if (is_key(form, "scene"))
        form->scene_name = mem_format("%s", form->file_name);
    if (is_key(form, "sky.image") &&
        !settings_set_text(object_in(&form->keys), form->key, form->file_name, error))
        return false;
    return spool_close(form->spool, error) && add_upload(form, upload_role(form), error);
}

static bool end_field(struct form *form, struct error *error)
{
    size_t size = buffer_size(&form->text);
    buffer_add(&form->text, "", 1);
    const char *text = form->text.bytes.items;
    if (is_key(form, "settings")) {
        json_t *more = text_parse_json(text, size, "settings", ERROR_BAD_SETTING, error);
        bool merged = more && settings_merge(object_in(&form->given), more, error);
        json_decref(more);
        return merged;
    }
    if (strlen(text) != size)
        return error_set(error, ERROR_BAD_REQUEST,
                         "%s must be text: only scene, file, lights and lightmap take files",
                         form->key);
    if (!is_key(form, "name"))
        return settings_set_text(object_in(&form->keys), form->key, text, error);
    free(form->name);
    form->name = size ? mem_format("%s", text) : NULL;
    return check_name("name", text, error);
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

static bool end_part(struct form *form, struct error *error)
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

bool form_start_part(struct form *form, const char *key, const char *file_name, struct error *error)
{
    if (!end_part(form, error))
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

bool form_check_size(int64_t size, struct error *error)
{
    return size <= MAX_UPLOAD_BYTES || error_set(error, ERROR_TOO_LARGE, "the form is over %d GiB",
                                                 (int)(MAX_UPLOAD_BYTES >> 30));
}

bool form_add_bytes(struct form *form, const char *data, size_t size, struct error *error)
{
    form->total_bytes += (int64_t)size;
    if (!form_check_size(form->total_bytes, error))
        return false;
    if (form->spool)
        return spool_write(form->spool, data, size, error);
    if (buffer_size(&form->text) + size > MAX_FIELD_BYTES)
        return error_set(error, ERROR_TOO_LARGE,
                         "%s is over %d bytes: only scene, file, lights and lightmap take files",
                         form->key, MAX_FIELD_BYTES);
    buffer_add(&form->text, data, size);
    return true;
}

bool form_finish(struct form *form, struct error *error)
{
    if (!end_part(form, error))
        return false;
    if (!form->scene_name)
        return error_set(error, ERROR_BAD_REQUEST,
                         "scene is missing: send it as with curl -F scene=@level.glb");
    if (!form->name)
        form->name = mem_format("%s", basename(form->scene_name));
    if (!settings_merge(object_in(&form->given), object_in(&form->keys), error))
        return false;
    form->settings = settings_resolve(form->given, error);
    return form->settings;
}

void form_clear(struct form *form)
{
    clear_part(form);
    free(form->name);
    free(form->scene_name);
    json_decref(form->settings);
    json_decref(form->uploads);
    json_decref(form->hashes);
    json_decref(form->given);
    json_decref(form->keys);
    arrivals_clear(&form->files);
    *form = (struct form){0};
}
