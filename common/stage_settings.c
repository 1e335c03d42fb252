#include "common/stage_settings.h"

#include "common/memory.h"
#include "common/setting_value.h"
#include "common/settings.h"

#include <string.h>

/* Keys are spelled out, so that a new member of a group counts until someone has looked at it.
 * "outputs=NAME" is that one member of the list. tests/farm/test_reuse.py tries every setting. */
#define LIGHT                                                                               \
    "sky.color", "sky.image", "sky.rotation", "sky.intensity", "sky.ground", "sky.horizon", \
        "sky.zenith", "lights.scale", "lights.mode", "rules.lights"
#define TRACING "quality", "bounces", "seed"
#define LAYOUT "lightmap.size", "lightmap.margin", "lightmap.unwrap", "lightmap.texels_per_meter"
#define TEXELS \
    "lightmap.samples", "lightmap.denoise", "lightmap.split", "lightmap.direction", "ao.distance"
#define MERGE "merge.ratio", "merge.gamma", "merge.normalize", "merge.multiplier"
#define PROBES "outputs=probes", "probes.density", "probes.samples"
#define GRID_HEADER "lightgrid.light_scale", "lightgrid.fullbright"
#define GRID                                                                        \
    "outputs=lightgrid", "lightgrid.width", "lightgrid.height", "lightgrid.bounds", \
        "lightgrid.sample_height", "lightgrid.ground_level", GRID_HEADER
#define LIGHTMAP "outputs=lightmap", "outputs=ao", "outputs=merged", LAYOUT, TEXELS, MERGE
#define FILES "output_name", "exposure"

#define UNREAD(...) ((const char *const[]){__VA_ARGS__, NULL})

static const struct {
    const char *kind;
    const char *const *unread;
} kinds[] = {
    {"import", UNREAD("check_only", LIGHT, TRACING, LIGHTMAP, PROBES, GRID, FILES)},
    {"atlas", UNREAD("check_only", "outputs", LIGHT, TRACING, TEXELS, MERGE, PROBES, GRID, FILES)},
    {"survey", UNREAD("output_name", LIGHTMAP, PROBES, GRID)},
    {"bounce", UNREAD(LIGHTMAP, PROBES, GRID, FILES)},
    {"texels", UNREAD("output_name", MERGE, PROBES, GRID)},
    {"pages", UNREAD(MERGE, PROBES, GRID)},
    {"merge", UNREAD(PROBES, GRID)},
    {"export", UNREAD(TRACING, TEXELS, MERGE, PROBES, GRID)},
    {"probes", UNREAD("output_name", LIGHTMAP, GRID)},
    {"probe-file", UNREAD(LIGHTMAP, GRID)},
    {"ground", UNREAD(LIGHTMAP, PROBES, GRID_HEADER, FILES)},
    {"cells", UNREAD(LIGHTMAP, PROBES, GRID_HEADER, FILES)},
    {"grid-file", UNREAD(LIGHTMAP, PROBES)},
};

static void remove_member(json_t *list, const char *text)
{
    for (size_t i = json_array_size(list); i--;)
        if (strcmp(json_string_value(json_array_get(list, i)), text) == 0)
            json_array_remove(list, i);
}

static void remove_setting(json_t *settings, const char *key)
{
    size_t length = strcspn(key, ".=");
    json_t *holder = json_object_getn(settings, key, length);
    if (key[length] == '.')
        json_object_del(holder, key + length + 1);
    else if (key[length] == '=')
        remove_member(holder, key + length + 1);
    else
        json_object_del(settings, key);
}

/* Lists the outputs as a stage sees them, with what "auto" and other settings imply. */
static bool spell_out_outputs(json_t *resolved)
{
    struct settings settings;
    struct error unused;
    if (!settings_load(resolved, &settings, &unused))
        return false;
    const char *const *names = setting_find(settings_table, "outputs", &unused)->choices;
    json_t *list = json_array();
    for (int i = 0; names[i]; i++)
        if (settings.outputs & 1 << i)
            json_array_append_new(list, json_string(names[i]));
    return json_object_set_new(resolved, "outputs", list) == 0;
}

json_t *stage_settings(const char *kind, const json_t *resolved)
{
    json_t *read = json_deep_copy(resolved);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(kinds[i].kind, kind) == 0 && spell_out_outputs(read))
            for (const char *const *key = kinds[i].unread; *key; key++)
                remove_setting(read, *key);
    remove_setting(read, "reuse");
    return read;
}
