/* A map's sun and sky. The game's colours multiply gamma-encoded texels, so the light that looks
 * the same in a bake is their power of 2.2. */
#pragma once

#include "common/settings.h"
#include "worker/base/report.h"
#include "worker/scene/scene.h"

#define GAME_GAMMA 2.2f

struct map;

/* What the map's files say, in the game's axes and colours. It travels as a blob. */
struct daylight {
    uint32_t is_mapgeo, has_bin;
    vec3 towards_sun, sun_color;
    vec3 sky[3];       /* ground, horizon and zenith */
    float color_scale; /* the brightest light that a lightmap holds */
    float bounds[2];   /* the map's far corner; NAN if it is not known */

    /* Left by daylight_apply. */
    float exposure, sky_factor;
};

/* Summoner's Rift's, unless the map has a materials.bin. */
struct daylight daylight_read(const struct map *map);

/* Decides which sun is the game's: that of a scene other than a .mapgeo, if it has one, or else the
 * map's. Then it is true, and `*sun` is for the caller to add. Also drops the copy of that sun
 * which MapgeoAddon exports, and fills in `settings->sky` where the map's sky applies. */
bool daylight_apply(struct daylight *daylight, struct settings *settings, struct light *lights,
                    size_t *count, struct light *sun, struct report *report);
