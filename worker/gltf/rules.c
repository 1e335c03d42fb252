#include "worker/gltf/rules.h"

#include "common/memory.h"
#include "worker/gltf/field.h"
#include "worker/input/path.h"

#include <assert.h>
#include <fnmatch.h>
#include <string.h>

static const char *pattern_of(const json_t *rule)
{
    return json_is_string(rule) ? json_string_value(rule) : field_text(rule, "match");
}

struct rules rules_open(const char *key, const json_t *list, struct report *report)
{
    struct rules rules = {
        .setting = settings_table, .list = list, .count = json_array_size(list), .report = report};
    while (strcmp(rules.setting->key, key) != 0)
        rules.setting++;
    rules.patterns = mem_alloc(rules.count, sizeof *rules.patterns);
    rules.matched = mem_alloc(rules.count, sizeof *rules.matched);
    for (size_t i = 0; i < rules.count; i++)
        rules.patterns[i] = path_fold(pattern_of(json_array_get(list, i)));
    return rules;
}

void rules_close(struct rules *rules, bool warn)
{
    for (size_t i = 0; i < rules->count; i++) {
        if (warn && !rules->matched[i])
            report_warn(rules->report,
                        "%s: \"%s\" matches nothing. A pattern covers a whole name; * stands for "
                        "any text.",
                        rules->setting->key, pattern_of(json_array_get(rules->list, i)));
        free(rules->patterns[i]);
    }
    free(rules->patterns);
    free(rules->matched);
}

/* The field after "match" with this number, or NULL. */
static const struct setting *field_at(const struct rules *rules, size_t index)
{
    const struct setting *fields = rules->setting->fields;
    if (!fields || !fields[index + 1].key)
        return NULL;
    assert(index < MAX_RULE_FIELDS);
    return &fields[index + 1];
}

static void offer(struct controls *controls, size_t field, const json_t *value, uint32_t rank)
{
    if (value && rank >= controls->ranks[field]) {
        controls->values[field] = value;
        controls->ranks[field] = rank;
    }
}

static bool matches(struct rules *rules, size_t index, const char *folded)
{
    /* A name such as "Wall[2]" is not a pattern for itself, but people will paste it. */
    const char *pattern = rules->patterns[index];
    bool found = strcmp(pattern, folded) == 0 || fnmatch(pattern, folded, 0) == 0;
    rules->matched[index] |= found;
    return found;
}

size_t rules_first_match(struct rules *rules, const char *name)
{
    char *folded = path_fold(name);
    size_t first = rules->count;
    for (size_t i = rules->count; i-- > 0;)
        if (matches(rules, i, folded))
            first = i;
    free(folded);
    return first;
}

bool rules_match(struct rules *rules, const char *name, struct controls *controls)
{
    if (!rules->count)
        return false;
    char *folded = path_fold(name);
    bool any = false;
    for (size_t i = 0; i < rules->count; i++) {
        if (!matches(rules, i, folded))
            continue;
        any = true;
        const json_t *rule = json_array_get(rules->list, i);
        for (size_t field = 0; field_at(rules, field); field++)
            offer(controls, field, json_object_get(rule, field_at(rules, field)->key), i + 1);
    }
    free(folded);
    return any;
}

static bool is_in_range(const struct setting *field, const json_t *value)
{
    return json_is_number(value) && json_number_value(value) >= field->min &&
           json_number_value(value) <= field->max;
}

/* Looser than settings: Blender writes flags as numbers, and colours with alpha. */
static bool is_valid(const struct setting *field, const json_t *value)
{
    switch (field->type) {
    case SETTING_BOOLEAN:
        return json_is_boolean(value) || json_is_number(value);
    case SETTING_COLOR:
        return is_in_range(field, json_array_get(value, 0)) &&
               is_in_range(field, json_array_get(value, 1)) &&
               is_in_range(field, json_array_get(value, 2));
    case SETTING_CHOICE:
        for (size_t i = 0; json_is_string(value) && field->choices[i]; i++)
            if (strcmp(json_string_value(value), field->choices[i]) == 0)
                return true;
        return false;
    default:
        return is_in_range(field, value);
    }
}

void rules_add_extras(const struct rules *rules, const json_t *object, const char *only,
                      struct controls *controls)
{
    const json_t *extras = json_object_get(object, "extras");
    for (size_t i = 0; extras && field_at(rules, i); i++) {
        const struct setting *field = field_at(rules, i);
        const json_t *value = json_object_get(extras, field->key);
        if (!value || (only && strcmp(only, field->key) != 0))
            continue;
        if (is_valid(field, value))
            offer(controls, i, value, 0);
        else
            report_warn(rules->report,
                        "\"%s\" in the extras of \"%.100s\" is ignored: it is not a value that %s "
                        "takes.",
                        field->key, field_text(object, "name"), rules->setting->key);
    }
}

const json_t *rules_value(const struct rules *rules, const struct controls *controls,
                          const char *key)
{
    for (size_t i = 0; field_at(rules, i); i++)
        if (controls->values[i] && strcmp(field_at(rules, i)->key, key) == 0)
            return controls->values[i];
    return NULL;
}

bool rules_flag(const struct rules *rules, const struct controls *controls, const char *key,
                bool fallback)
{
    const json_t *value = rules_value(rules, controls, key);
    return value ? json_is_true(value) || json_number_value(value) != 0 : fallback;
}

float rules_number(const struct rules *rules, const struct controls *controls, const char *key,
                   float fallback)
{
    const json_t *value = rules_value(rules, controls, key);
    return value ? json_number_value(value) : fallback;
}

bool rules_color(const struct rules *rules, const struct controls *controls, const char *key,
                 vec3 *color)
{
    const json_t *value = rules_value(rules, controls, key);
    if (value)
        *color = (vec3){json_number_value(json_array_get(value, 0)),
                        json_number_value(json_array_get(value, 1)),
                        json_number_value(json_array_get(value, 2))};
    return value != NULL;
}
