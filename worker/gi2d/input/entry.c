#include "worker/gi2d/input/entry.h"

#include "worker/formats/srgb.h"

#include <stdarg.h>
#include <string.h>

void entry_fail(const struct entry *entry, enum error_code code, const char *format, ...)
{
    if (entry->reading->failed)
        return;
    char text[sizeof entry->reading->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    error_format(entry->reading->error, code, "%s: %s", entry->place, text);
    entry->reading->failed = true;
}

static struct entry checked(struct entry entry)
{
    if (entry.json && !json_is_object(entry.json))
        entry_fail(&entry, ERROR_BAD_INPUT, "must be a JSON object");
    return entry;
}

struct entry entry_root(struct reading *reading, const json_t *json, const char *file_name)
{
    struct entry entry = {.reading = reading, .json = json};
    snprintf(entry.place, sizeof entry.place, "%.120s", file_name);
    return checked(entry);
}

const json_t *entry_field(const struct entry *entry, const char *key)
{
    const json_t *value = json_object_get(entry->json, key);
    return json_is_null(value) || entry->reading->failed ? NULL : value;
}

struct entry entry_member(const struct entry *parent, const char *key)
{
    struct entry entry = {.reading = parent->reading, .json = entry_field(parent, key)};
    snprintf(entry.place, sizeof entry.place, "%.240s: %.20s", parent->place, key);
    return checked(entry);
}

size_t entry_count(const struct entry *parent, const char *key)
{
    const json_t *array = entry_field(parent, key);
    if (array && !json_is_array(array))
        entry_fail(parent, ERROR_BAD_INPUT, "%s must be an array", key);
    return json_array_size(array);
}

struct entry entry_item(const struct entry *parent, const char *key, size_t index)
{
    struct entry entry = {.reading = parent->reading,
                          .json = json_array_get(entry_field(parent, key), index)};
    const char *name = json_string_value(json_object_get(entry.json, "name"));
    snprintf(entry.place, sizeof entry.place,
             name && *name ? "%.200s: %.20s[%zu] \"%.60s\"" : "%.200s: %.20s[%zu]", parent->place,
             key, index, name);
    return checked(entry);
}

static bool lists(const char *keys, const char *key)
{
    for (size_t length; *keys; keys += length + strspn(keys + length, ", ")) {
        length = strcspn(keys, ",");
        if (strncmp(keys, key, length) == 0 && !key[length])
            return true;
    }
    return false;
}

void entry_allow(const struct entry *entry, const char *keys)
{
    json_t *object = (json_t *)entry->json; /* jansson's iterators take no const */
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        if (!lists(keys, key) && !lists("name, comment", key))
            entry_fail(entry, ERROR_BAD_INPUT, "unknown field \"%.60s\"; the fields here are %s",
                       key, keys);
    }
}

static bool is_within(const json_t *value, double least, double most)
{
    return json_is_number(value) && json_number_value(value) >= least &&
           json_number_value(value) <= most;
}

static const char *demand(const json_t *value)
{
    return value ? "must be" : "is missing; it must be";
}

double entry_number(const struct entry *entry, const char *key, double least, double most,
                    double otherwise)
{
    const json_t *value = entry_field(entry, key);
    if (is_within(value, least, most))
        return json_number_value(value);
    if (value || isnan(otherwise))
        entry_fail(entry, ERROR_BAD_INPUT, "%s %s a number from %g to %g", key, demand(value),
                   least, most);
    return isnan(otherwise) ? least : otherwise;
}

bool entry_copy_numbers(const json_t *array, size_t count, double least, double most,
                        double *numbers)
{
    bool sound = json_array_size(array) == count;
    for (size_t i = 0; i < count; i++)
        sound &= is_within(json_array_get(array, i), least, most);
    for (size_t i = 0; i < count; i++)
        numbers[i] = sound ? json_number_value(json_array_get(array, i)) : least;
    return sound;
}

void entry_numbers(const struct entry *entry, const char *key, size_t count, double least,
                   double most, double *numbers)
{
    const json_t *value = entry_field(entry, key);
    if (!entry_copy_numbers(value, count, least, most, numbers))
        entry_fail(entry, ERROR_BAD_INPUT, "%s %s an array of %zu numbers from %g to %g", key,
                   demand(value), count, least, most);
}

float entry_decode(const struct reading *reading, unsigned byte)
{
    return reading->raw_colors ? (float)byte / 255 : srgb_to_linear((float)byte / 255);
}

vec3 entry_color(const struct entry *entry, const char *key, double most, vec3 otherwise)
{
    const json_t *value = entry_field(entry, key);
    const char *text = json_string_value(value);
    double rgb[3];
    if (is_within(value, 0, most))
        return v3_splat((float)json_number_value(value));
    if (entry_copy_numbers(value, 3, 0, most, rgb))
        return (vec3){(float)rgb[0], (float)rgb[1], (float)rgb[2]};
    if (text && *text == '#' && strspn(text + 1, "0123456789abcdefABCDEF") == 6 && !text[7]) {
        unsigned code = (unsigned)strtoul(text + 1, NULL, 16);
        return (vec3){entry_decode(entry->reading, code >> 16),
                      entry_decode(entry->reading, code >> 8 & 255),
                      entry_decode(entry->reading, code & 255)};
    }
    if (value)
        entry_fail(entry, ERROR_BAD_INPUT,
                   "%s must be [r, g, b] or one number, from 0 to %g, or \"#rrggbb\"", key, most);
    return otherwise;
}

bool entry_flag(const struct entry *entry, const char *key, bool otherwise)
{
    const json_t *value = entry_field(entry, key);
    if (value && !json_is_boolean(value))
        entry_fail(entry, ERROR_BAD_INPUT, "%s must be true or false", key);
    return json_is_boolean(value) ? json_is_true(value) : otherwise;
}

const char *entry_text(const struct entry *entry, const char *key, const char *otherwise)
{
    const json_t *value = entry_field(entry, key);
    if (json_is_string(value))
        return json_string_value(value);
    if (value || !otherwise)
        entry_fail(entry, ERROR_BAD_INPUT, "%s %s text", key, demand(value));
    return otherwise ? otherwise : "";
}
