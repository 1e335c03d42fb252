#include "common/settings.h"

#include "common/memory.h"
#include "common/setting_value.h"

#include <string.h>

/* Keys are "name" or "group.name". */
static const json_t *get(const json_t *root, const char *key)
{
    const char *dot = strchr(key, '.');
    return dot ? json_object_get(json_object_getn(root, key, (size_t)(dot - key)), dot + 1)
               : json_object_get(root, key);
}

/* Takes `value`. A NULL one, from a failed check, gives false. */
static bool put(json_t *root, const char *key, json_t *value)
{
    const char *dot = strchr(key, '.');
    if (!value || !dot)
        return json_object_set_new(root, key, value) == 0;
    size_t length = (size_t)(dot - key);
    if (!json_is_object(json_object_getn(root, key, length)))
        json_object_setn_new(root, key, length, json_object());
    return json_object_set_new(json_object_getn(root, key, length), dot + 1, value) == 0;
}

bool settings_set_text(json_t *given, const char *key, const char *text, struct error *error)
{
    const struct setting *row = setting_find(settings_table, key, error);
    return row && put(given, key, setting_parse(row, text, error));
}

static bool set_value(json_t *given, const char *key, const json_t *value, struct error *error)
{
    const struct setting *row = setting_find(settings_table, key, error);
    return row && put(given, key, setting_check(row, value, error));
}

static bool merge_group(json_t *given, const char *group, json_t *members, struct error *error)
{
    for (void *at = json_object_iter(members); at; at = json_object_iter_next(members, at)) {
        char *key = mem_format("%s.%s", group, json_object_iter_key(at));
        bool ok = set_value(given, key, json_object_iter_value(at), error);
        free(key);
        if (!ok)
            return false;
    }
    return true;
}

static bool is_group(const char *name)
{
    size_t length = strlen(name);
    for (const struct setting *row = settings_table; row->key; row++)
        if (strncmp(row->key, name, length) == 0 && row->key[length] == '.')
            return true;
    return false;
}

bool settings_merge(json_t *given, const json_t *more, struct error *error)
{
    if (!json_is_object(more))
        return error_set(error, ERROR_BAD_SETTING, "settings must be a JSON object");
    json_t *members = (json_t *)more; /* jansson's iterators take no const */
    for (void *at = json_object_iter(members); at; at = json_object_iter_next(members, at)) {
        const char *key = json_object_iter_key(at);
        json_t *value = json_object_iter_value(at);
        bool nested = json_is_object(value) && (json_object_size(value) || is_group(key));
        if (!(nested ? merge_group(given, key, value, error) : set_value(given, key, value, error)))
            return false;
    }
    return true;
}

/* A new reference, or NULL if the target leaves the row's default alone. */
static json_t *target_default(const struct setting *row, int target)
{
    struct error unused;
    return row->by_target[target] ? setting_parse(row, row->by_target[target], &unused) : NULL;
}

/* `chosen` holds checked values. */
static json_t *fill_in_defaults(const json_t *chosen)
{
    const char *name = json_string_value(get(chosen, "target"));
    int target = TARGET_COUNT - 1;
    while (target > TARGET_GENERIC && !(name && strcmp(name, target_names[target]) == 0))
        target--;
    json_t *resolved = json_object();
    for (const struct setting *row = settings_table; row->key; row++) {
        json_t *value = json_deep_copy(get(chosen, row->key));
        value = value ? value : target_default(row, target);
        put(resolved, row->key, value ? value : setting_default(row));
    }
    return resolved;
}

json_t *settings_resolve(const json_t *given, struct error *error)
{
    json_t *chosen = json_object();
    bool ok = !given || settings_merge(chosen, given, error);
    json_t *resolved = fill_in_defaults(chosen);
    json_decref(chosen);
    if (ok)
        return resolved;
    json_decref(resolved);
    return NULL;
}

/* What each engine gets by default, besides its lightmap. */
static const int for_moving_objects[TARGET_COUNT] = {
    [TARGET_THREEJS] = OUTPUT_VOLUME,
    [TARGET_GODOT] = OUTPUT_PROBES,
    [TARGET_BEVY] = OUTPUT_VOLUME,
};

bool settings_load(const json_t *resolved, struct settings *settings, struct error *error)
{
    *settings = (struct settings){0};
    for (const struct setting *row = settings_table; row->key; row++) {
        const json_t *value = get(resolved, row->key);
        if (!value)
            return error_set(error, ERROR_BAD_SETTING, "the job's settings lack %s", row->key);
        json_t *checked = setting_check(row, value, error);
        if (!checked)
            return false;
        json_decref(checked);
        setting_store(row, value, (char *)settings + row->offset);
    }
    settings->auto_outputs = !settings->outputs;
    if (settings->auto_outputs)
        settings->outputs = OUTPUT_LIGHTMAP | for_moving_objects[settings->target];
    if (settings->outputs & OUTPUT_MERGED)
        settings->outputs |= OUTPUT_LIGHTMAP | OUTPUT_AO;
    if (settings->outputs & OUTPUT_SHADOWMASK || settings->preview)
        settings->outputs |= OUTPUT_LIGHTMAP;
    return true;
}

json_t *settings_describe(void)
{
    static const char *const type_names[] = {
        [SETTING_INTEGER] = "integer", [SETTING_NUMBER] = "number",
        [SETTING_BOOLEAN] = "boolean", [SETTING_CHOICE] = "choice",
        [SETTING_CHOICES] = "choices", [SETTING_TEXT] = "text",
        [SETTING_NAME] = "text",       [SETTING_COLOR] = "color",
        [SETTING_PAIR] = "pair",       [SETTING_PATTERNS] = "patterns",
        [SETTING_RULES] = "rules",     [SETTING_VECTOR] = "vector",
        [SETTING_POINTS] = "points",
    };
    json_t *table = json_array();
    for (const struct setting *row = settings_table; row->key; row++) {
        json_t *entry = json_pack("{ss ss so ss}", "key", row->key, "type", type_names[row->type],
                                  "default", setting_default(row), "help", row->help);
        if (row->choices) {
            json_t *choices = json_array();
            for (size_t i = 0; row->choices[i]; i++)
                json_array_append_new(choices, json_string(row->choices[i]));
            json_object_set_new(entry, "choices", choices);
        }
        if (row->takes_auto)
            json_object_set_new(entry, "auto", json_true());
        if (row->max > row->min)
            json_object_update_new(entry, json_pack("{sf sf}", "min", row->min, "max", row->max));
        json_t *by_target = json_object();
        for (int target = 0; target < TARGET_COUNT; target++)
            json_object_set_new(by_target, target_names[target], target_default(row, target));
        if (json_object_size(by_target))
            json_object_set(entry, "target_defaults", by_target);
        json_decref(by_target);
        json_array_append_new(table, entry);
    }
    return table;
}
