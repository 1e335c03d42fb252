/* What a map's names, classes and custom properties mean to a bake. */
#include "common/memory.h"
#include "worker/gi2d/input/tiled_parts.h"

#include <ctype.h>
#include <string.h>

/* Whether a word of `text` starts with `stem`. A capital after a small letter starts a word too. */
static bool has_word(const char *text, const char *stem)
{
    for (const char *at = text; (at = strcasestr(at, stem)); at++)
        if (at == text || !isalpha((unsigned char)at[-1]) ||
            (isupper((unsigned char)at[0]) && islower((unsigned char)at[-1])))
            return true;
    return false;
}

enum role tiled_role_of(const char *text)
{
    static const struct {
        const char *stem;
        enum role role;
    } stems[] = {
        {"skylight", ROLE_SHADE}, {"roof", ROLE_SHADE},     {"light", ROLE_LIGHT},
        {"lamp", ROLE_LIGHT},     {"torch", ROLE_LIGHT},    {"decor", ROLE_NONE},
        {"wall", ROLE_OCCLUDER},  {"occlu", ROLE_OCCLUDER}, {"colli", ROLE_OCCLUDER},
        {"solid", ROLE_OCCLUDER}, {"block", ROLE_OCCLUDER}, {"obstacle", ROLE_OCCLUDER},
        {"floor", ROLE_NONE},     {"ground", ROLE_NONE},    {"background", ROLE_NONE},
        {"trigger", ROLE_NONE},   {"spawn", ROLE_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(stems); i++)
        if (has_word(text, stems[i].stem))
            return stems[i].role;
    return ROLE_UNKNOWN;
}

const char *tiled_class_of(const struct entry *entry)
{
    /* A layer's "type" says what kind of layer it is. */
    bool layer = entry_field(entry, "layers") || entry_field(entry, "objects") ||
                 entry_field(entry, "data") || entry_field(entry, "chunks");
    return entry_text(entry, "class", layer ? "" : entry_text(entry, "type", ""));
}

/* Tiled writes colours as "#aarrggbb", and has no type for a list of numbers. */
static json_t *value_of(const json_t *value)
{
    const char *text = json_string_value(value);
    if (!text)
        return json_deep_copy(value);
    if (*text == '#' && strlen(text) == 9)
        return json_sprintf("#%s", text + 3);
    char *list = mem_format(*text == '[' || !strchr(text, ',') ? "%s" : "[%s]", text);
    json_t *parsed = json_loads(list, JSON_DECODE_ANY, NULL);
    free(list);
    return parsed ? parsed : *text ? json_string(text) : json_null();
}

static void add_property(json_t *properties, const char *name, const json_t *value)
{
    char *key = mem_format("%s", name);
    for (char *at = key; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    json_object_set_new(properties, key, value_of(value));
    free(key);
}

void tiled_add_properties(json_t *properties, const struct entry *entry)
{
    /* Before version 1.2 they were an object. */
    json_t *old = (json_t *)entry_field(entry, "properties");
    for (void *at = json_object_iter(old); at; at = json_object_iter_next(old, at))
        add_property(properties, json_object_iter_key(at), json_object_iter_value(at));
    for (size_t i = 0; !json_is_object(old) && i < entry_count(entry, "properties"); i++) {
        struct entry property = entry_item(entry, "properties", i);
        add_property(properties, entry_text(&property, "name", NULL),
                     entry_field(&property, "value"));
    }
}

/* An entry's own properties say most, then its class, then its name. */
static enum role own_role(const struct entry *entry, const json_t *properties)
{
    struct entry stated = *entry;
    stated.json = properties;
    if (entry_flag(&stated, "light", false) || entry_field(&stated, "falloff"))
        return ROLE_LIGHT;
    if (entry_field(&stated, "occluder"))
        return entry_flag(&stated, "occluder", false) ? ROLE_OCCLUDER : ROLE_NONE;
    if (entry_field(&stated, "albedo") || entry_field(&stated, "transmission") ||
        entry_field(&stated, "emission"))
        return ROLE_OCCLUDER;
    enum role role = tiled_role_of(tiled_class_of(entry));
    return role ? role : tiled_role_of(entry_text(entry, "name", ""));
}

struct heritage tiled_inherit(const struct heritage *parent, const struct entry *entry)
{
    struct heritage heritage = *parent;
    heritage.offset[0] += entry_number(entry, "offsetx", -TILED_FARTHEST, TILED_FARTHEST, 0);
    heritage.offset[1] += entry_number(entry, "offsety", -TILED_FARTHEST, TILED_FARTHEST, 0);
    heritage.hidden |= !entry_flag(entry, "visible", true);
    heritage.properties = json_object();
    tiled_add_properties(heritage.properties, entry);
    enum role role = own_role(entry, heritage.properties);
    heritage.role = role ? role : parent->role;
    json_t *own = heritage.properties;
    heritage.properties = json_object();
    /* Only these are handed down, so that a layer's other properties cost its objects nothing. */
    tiled_copy(heritage.properties, parent->properties,
               TILED_MATERIAL " " TILED_LIGHT " thickness");
    json_object_update_new(heritage.properties, own);
    return heritage;
}

void tiled_copy(json_t *into, const json_t *properties, const char *keys)
{
    for (size_t length; *keys; keys += length + (keys[length] == ' ')) {
        length = strcspn(keys, " ");
        json_t *value = json_object_getn(properties, keys, length);
        if (value)
            json_object_setn(into, keys, length, value);
    }
}
