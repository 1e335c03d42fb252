/* A job's settings. One table drives defaults, validation, --help, the API and the manual. */
#pragma once

#include "common/error.h"

#include <jansson.h>
#include <stdio.h>

enum output {
    OUTPUT_LIGHTMAP = 1 << 0,
    OUTPUT_AO = 1 << 1,
    OUTPUT_PROBES = 1 << 2,
    OUTPUT_LIGHTGRID = 1 << 3,
    OUTPUT_MERGED = 1 << 4, /* settings_load adds the lightmap and ao, which it is made of */
    OUTPUT_GI2D = 1 << 5,
    OUTPUT_VOLUME = 1 << 6,
    OUTPUT_SHADOWMAP = 1 << 7,
    OUTPUT_SHADOWMASK = 1 << 8, /* settings_load adds the lightmap, whose pages it shares */
};

enum quality {
    QUALITY_DRAFT,
    QUALITY_STANDARD,
    QUALITY_FINAL
};
enum target {
    TARGET_GENERIC,
    TARGET_THREEJS,
    TARGET_GODOT,
    TARGET_BEVY,
    TARGET_UNITY,
    TARGET_LEAGUE,
    TARGET_COUNT
};
enum unwrap {
    UNWRAP_AUTO,
    UNWRAP_ALWAYS,
    UNWRAP_NEVER
};
enum denoise {
    DENOISE_FILTER,
    DENOISE_NONE,
    DENOISE_OIDN
};
enum up_axis {
    UP_AUTO,
    UP_Y,
    UP_Z
};
enum lights_mode {
    LIGHTS_ADD,
    LIGHTS_REPLACE
};
enum grid_layout {
    GRID_CUBE,
    GRID_WIKI
};
enum grid_placement {
    GRID_ON_GROUND,
    GRID_ABSOLUTE
};

/* Resolved settings as C values. A number left at "auto" is NAN, a count 0, and a text "". Texts
 * and rules are borrowed from the JSON that settings_load read. */
struct settings {
    int outputs;       /* enum output bits */
    bool auto_outputs; /* none were asked for, and `outputs` is a 3D scene's default */
    int quality;
    int bounces;
    int seed;
    int target;
    bool preview;
    const char *output_name;
    float exposure;
    bool check_only;
    bool reuse;
    bool live_preview;
    struct {
        float scale; /* metres to a unit of the file, overriding what the file says */
        int up;
        const char *main; /* which file of an archive is the scene */
    } scene;
    struct {
        float color[3];
        const char *image;
        float rotation;  /* degrees about +Y */
        float intensity; /* multiplies the whole sky */
        float ground[3], horizon[3], zenith[3];
    } sky;
    struct {
        float scale; /* multiplies the scene file's own lamps and suns */
        int mode;    /* what an uploaded lights file does to them */
    } lights;
    /* Arrays of checked objects. Each has "match", a pattern for fnmatch, and some of:
     *   nodes: lightmap, shadows, lightgrid_occluder (booleans), density (number),
     *          lightgrid_ground, keep_uvs (booleans), visibility_layer (bits)
     *   lights: bake ("full", "indirect", "none"), scale, radius, angle (numbers; degrees)
     *   materials: albedo, emission, transmission ([r, g, b]), shadows (boolean) */
    struct {
        const json_t *nodes, *lights, *materials;
    } rules;
    struct {
        int size, margin, unwrap, denoise, samples;
        float texels_per_meter;
        bool split, direction, per_mesh, whole_meshes;
        const json_t *only; /* array of patterns: if not empty, no other node gets a lightmap */
    } lightmap;
    struct {
        float distance;
    } ao;
    struct {
        float ratio, gamma, multiplier;
        bool normalize;
    } merge;
    struct {
        int density, samples;
        float tolerance;
    } probes;
    struct {
        int width, height;
        float bounds[2];
        float sample_height, ground_level, light_scale, fullbright;
        int layout, placement;
        const json_t *ground; /* array of patterns: if not empty, no other node is ground */
        const char *base;
        float region_min[2], region_max[2];
    } lightgrid;
    struct {
        int probe_size, samples, denoise;
        float size[2], direct_weight, indirect_weight, floor_bounce, rim;
        bool guide, distance, preview;
    } gi2d;
    const char *game_path;
    struct {
        const char *map_path;
        float units_per_meter;
        int layer;
        float sun_direction[3], sun_color[3], color_scale;
    } league;
    struct {
        int density, samples;
        float min[3], max[3];
        bool grid, direct, dering;
        const json_t *points; /* array of [x, y, z] */
    } volume;
    struct {
        const json_t *lights; /* array of patterns */
        int size;
    } shadowmap;
    struct {
        const json_t *lights;
    } shadowmask;
    bool sun_visibility; /* not a setting: a target wants the sun's shadows on the pages */
    int uploaded_pages;  /* not a setting: the baker fills it in if the lightmap is uploaded */
};

/* A metre in the units that are baked: League's scenes stay in the game's. */
static inline float settings_meter(const struct settings *settings)
{
    return settings->target == TARGET_LEAGUE ? settings->league.units_per_meter : 1;
}

/* Sets one dotted key of `given`, a JSON object, from text as typed after `--set KEY=` or
 * `-F KEY=`. Fails on an unknown key or a bad value. */
bool settings_set_text(json_t *given, const char *key, const char *text, struct error *error);

/* Sets every key of `more`, whose keys may be nested, dotted or both, in `given`. */
bool settings_merge(json_t *given, const json_t *more, struct error *error);

/* Checks `given` and returns a new nested object that holds every setting. */
json_t *settings_resolve(const json_t *given, struct error *error);

/* Reads the result of settings_resolve, which must outlive `settings`. */
bool settings_load(const json_t *resolved, struct settings *settings, struct error *error);

/* The table as a new array of {key, type, default, help, choices?, min?, max?, auto?,
 * target_defaults?}. The last is an object: the default under each target that has its own. */
json_t *settings_describe(void);
