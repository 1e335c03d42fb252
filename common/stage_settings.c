#include "common/stage_settings.h"

#include "common/memory.h"
#include "common/setting_value.h"
#include "common/settings.h"

#include <string.h>

/* Keys are spelled out, so that a new member of a group counts until someone has looked at it.
 * "outputs=NAME" is that one member of the list. tests/farm/test_reuse.py tries each one. */
#define LIGHT                                                                                \
    "sky.color", "sky.image", "sky.rotation", "sky.intensity", "sky.ground", "sky.horizon",  \
        "sky.zenith", "lights.scale", "lights.mode", "rules.lights", "league.sun_direction", \
        "league.sun_color", "league.color_scale"
#define TRACING "quality", "bounces", "seed"
#define LAYOUT                                                                          \
    "lightmap.size", "lightmap.margin", "lightmap.unwrap", "lightmap.texels_per_meter", \
        "lightmap.per_mesh", "lightmap.whole_meshes"
#define TEXELS                                                                                     \
    "lightmap.samples", "lightmap.denoise", "lightmap.split", "lightmap.direction", "ao.distance", \
        "shadowmask.lights"
#define MERGE_CURVE "merge.ratio", "merge.gamma", "merge.normalize", "merge.multiplier"
#define MERGE "outputs=merged", MERGE_CURVE
#define LIGHTMAP "outputs=lightmap", "outputs=ao", "outputs=shadowmask", LAYOUT, TEXELS, MERGE
#define PROBES "outputs=probes", "probes.density", "probes.samples", "probes.tolerance"
#define VOLUME                                                                     \
    "outputs=volume", "volume.grid", "volume.density", "volume.min", "volume.max", \
        "volume.points", "volume.samples", "volume.direct", "volume.dering"
#define SHADOWS "outputs=shadowmap", "shadowmap.lights", "shadowmap.size"
#define GRID_HEADER "lightgrid.light_scale", "lightgrid.fullbright"
#define GRID                                                                                  \
    "outputs=lightgrid", "lightgrid.width", "lightgrid.height", "lightgrid.bounds",           \
        "lightgrid.sample_height", "lightgrid.placement", "lightgrid.ground_level",           \
        "lightgrid.base", "lightgrid.region_min", "lightgrid.region_max", "lightgrid.layout", \
        GRID_HEADER
#define AIR PROBES, VOLUME, SHADOWS, GRID
#define FILES "output_name", "exposure"

/* Only stages that plan read the previews' settings. */
#define UNREAD(...) ((const char *const[]){"preview", "live_preview", __VA_ARGS__, NULL})

static const struct {
    const char *kind;
    const char *const *unread;
} kinds[] = {
    {"import", UNREAD("check_only", LIGHT, TRACING, LIGHTMAP, AIR, FILES)},
    {"atlas", UNREAD("check_only", "outputs", LIGHT, TRACING, TEXELS, MERGE, AIR, FILES)},
    {"survey", UNREAD("target", "output_name", LIGHTMAP, AIR)},
    {"bounce", UNREAD("target", LIGHTMAP, AIR, FILES)},
    {"texels", UNREAD("target", MERGE, AIR, FILES)},
    {"seams", UNREAD("target", TEXELS, MERGE, AIR, FILES)},
    {"borders", UNREAD("target", MERGE, AIR, FILES)},
    {"stitch", UNREAD("target", MERGE, AIR, FILES)},
    {"pages", UNREAD(MERGE_CURVE, AIR)},
    {"merge", UNREAD(AIR)},
    {"export", UNREAD(TRACING, TEXELS, MERGE, AIR)},
    {"probes", UNREAD("output_name", LIGHTMAP, VOLUME, SHADOWS, GRID)},
    {"probe-file", UNREAD(LIGHTMAP, VOLUME, SHADOWS, GRID)},
    {"volume", UNREAD("output_name", LIGHTMAP, PROBES, SHADOWS, GRID)},
    {"volume-file", UNREAD(LIGHTMAP, PROBES, SHADOWS, GRID)},
    {"shadow-maps", UNREAD(LIGHTMAP, PROBES, VOLUME, GRID)},
    {"ground", UNREAD(LIGHTMAP, PROBES, VOLUME, SHADOWS, GRID_HEADER, FILES)},
    {"cells", UNREAD(LIGHTMAP, PROBES, VOLUME, SHADOWS, GRID_HEADER, FILES)},
    {"grid-file", UNREAD(LIGHTMAP, PROBES, VOLUME, SHADOWS)},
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
