#include "worker/league/daylight.h"

#include "worker/league/map.h"

#define SUN_NAME "MapSun"

/* Shares of the brightest light that can be stored. A sky that fills open ground past the first
 * would hide lamps, bounces and most occlusion, so it is dimmed to the second. */
#define FULLEST_SKY 0.9f
#define DIMMED_SKY (2 / 3.0f)

#define SAME_DIRECTION 0.996f /* within 5 degrees */
#define BRIGHTEST_COLOR 100

static const struct daylight summoners_rift = {.towards_sun = {-0.25f, 0.75f, -0.05f},
                                               .sun_color = {1, 1, 1},
                                               .sky = {{1, 1, 1}, {1, 1, 1}, {1, 1, 1}},
                                               .color_scale = 0.6f,
                                               .bounds = {NAN, NAN}};

static float read_number(const struct bin_value *parent, const char *name, float value)
{
    bin_floats(bin_field(parent, name), &value, 1);
    return clampf(value, 0, BRIGHTEST_COLOR);
}

static vec3 read_vector(const struct bin_value *parent, const char *name, vec3 fallback)
{
    float values[3] = {fallback.x, fallback.y, fallback.z};
    bin_floats(bin_field(parent, name), values, 3);
    return v3_from(values);
}

static vec3 read_color(const struct bin_value *parent, const char *name, vec3 fallback, float scale)
{
    vec3 color = v3_max(read_vector(parent, name, fallback), v3_splat(0));
    return v3_min(v3_scale(color, scale), v3_splat(BRIGHTEST_COLOR));
}

/* A field that has its class's default is left out of the file. */
static struct daylight read_properties(const struct map *map)
{
    const struct bin_value *sun = map_component(map, "MapSunProperties");
    float sky_scale = read_number(sun, "skyLightScale", 0.2f);
    struct daylight daylight = {
        .has_bin = true,
        .towards_sun = read_vector(sun, "sunDirection", (vec3){0, 0.707f, 0.707f}),
        .sun_color =
            read_color(sun, "sunColor", v3_splat(1), read_number(sun, "SunIntensityScale", 1)),
        .sky = {read_color(sun, "groundColor", v3_splat(0.1f), sky_scale),
                read_color(sun, "horizonColor", v3_splat(0.4f), sky_scale),
                read_color(sun, "skyLightColor", (vec3){0.705f, 0.88f, 1}, sky_scale)},
        .color_scale = maxf(read_number(sun, "lightMapColorScale", 1), 0.01f),
        .bounds = {14820, 14881}};
    bin_floats(bin_field(map_container(map), "boundsMax"), daylight.bounds, 2);
    return daylight;
}

struct daylight daylight_read(const struct map *map)
{
    struct daylight daylight = map_container(map) ? read_properties(map) : summoners_rift;
    daylight.is_mapgeo = map->mapgeo_file != NULL;
    if (!daylight.is_mapgeo && !daylight.has_bin)
        daylight.color_scale = 1;
    return daylight;
}

static vec3 v3_power(vec3 color, float power)
{
    return (vec3){powf(color.x, power), powf(color.y, power), powf(color.z, power)};
}

static void take_settings(struct daylight *daylight, const struct settings *settings)
{
    if (!isnan(settings->league.sun_direction[0]))
        daylight->towards_sun = v3_from(settings->league.sun_direction);
    if (!isnan(settings->league.sun_color[0]))
        daylight->sun_color = v3_from(settings->league.sun_color);
    if (!isnan(settings->league.color_scale))
        daylight->color_scale = settings->league.color_scale;
    daylight->towards_sun = v3_normalize(daylight->towards_sun);
    if (!(v3_length(daylight->towards_sun) > 0.5f)) { /* the game would add no sun */
        daylight->towards_sun = (vec3){0, 1, 0};
        daylight->sun_color = v3_splat(0);
    }
    bool is_exposed = settings->target == TARGET_LEAGUE && !isnan(settings->exposure);
    daylight->exposure = is_exposed ? settings->exposure : 1;
}

/* Between the way to the sun in the game's axes and the way that its light travels in glTF's. */
static vec3 turned(vec3 direction)
{
    return (vec3){0 - direction.x, 0 - direction.y, direction.z};
}

/* Exposes the scene so that its sun is as bright as the game's. */
static void adopt_sun(struct daylight *daylight, const struct settings *settings, struct light *sun,
                      struct report *report)
{
    sun->indirect_only = true;
    float wanted = PI * powf(v3_largest(daylight->sun_color), GAME_GAMMA);
    if (isnan(settings->exposure) && wanted > 0)
        daylight->exposure = clampf(wanted / v3_largest(sun->intensity), 1e-9f, 1e9f);
    vec3 towards = turned(sun->direction);
    if (!daylight->has_bin && isnan(settings->league.sun_color[0]))
        daylight->sun_color =
            v3_power(v3_scale(sun->intensity, daylight->exposure / PI), 1 / GAME_GAMMA);
    if (!daylight->has_bin && isnan(settings->league.sun_direction[0]))
        daylight->towards_sun = towards;
    if (v3_dot(towards, daylight->towards_sun) < SAME_DIRECTION)
        report_warn(report,
                    "The sun \"%s\" does not shine as the game's does, so its shadows will not "
                    "match those of units. Turn it, or set sunDirection to (%.3f, %.3f, %.3f).",
                    sun->name, towards.x, towards.y, towards.z);
}

static void give_sky(struct daylight *daylight, struct settings *settings)
{
    float *const colors[3] = {settings->sky.ground, settings->sky.horizon, settings->sky.zenith};
    if (*settings->sky.image || !isnan(settings->sky.color[0]) || !isnan(colors[0][0]) ||
        !isnan(colors[1][0]) || !isnan(colors[2][0]))
        return;
    vec3 on_ground = v3_lerp(v3_power(daylight->sky[1], GAME_GAMMA),
                             v3_power(daylight->sky[2], GAME_GAMMA), 2 / 3.0f);
    float filled = powf(v3_largest(on_ground), 1 / GAME_GAMMA) / daylight->color_scale;
    bool is_dimmed = settings->target == TARGET_LEAGUE && filled > FULLEST_SKY;
    daylight->sky_factor = is_dimmed ? DIMMED_SKY / filled : 1;
    /* An even sky is quicker to gather than a gradient. */
    bool is_even = v3_length(v3_sub(daylight->sky[0], daylight->sky[1])) +
                       v3_length(v3_sub(daylight->sky[1], daylight->sky[2])) ==
                   0;
    for (int i = 0; i < 3; i++) {
        float *setting = is_even ? settings->sky.color : colors[i];
        vec3 color = v3_power(v3_scale(daylight->sky[i], daylight->sky_factor), GAME_GAMMA);
        for (int channel = 0; channel < 3; channel++)
            setting[channel] = v3_axis(color, channel) / daylight->exposure;
    }
}

static size_t drop_exported_sun(struct light *lights, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (lights[i].type != LIGHT_SUN ||
            !bytes_start_with(bytes_of_text(lights[i].name), SUN_NAME))
            lights[kept++] = lights[i];
    return kept;
}

bool daylight_apply(struct daylight *daylight, struct settings *settings, struct light *lights,
                    size_t *count, struct light *sun, struct report *report)
{
    take_settings(daylight, settings);
    struct light *own = NULL;
    if (daylight->is_mapgeo)
        *count = drop_exported_sun(lights, *count);
    else
        own = (struct light *)lights_sun(&(struct lights){.count = *count, .items = lights});
    if (own)
        adopt_sun(daylight, settings, own, report);
    if (!own || daylight->has_bin)
        give_sky(daylight, settings);
    if (!own && !daylight->has_bin && !daylight->is_mapgeo)
        report_warn(report,
                    "The scene has no sun, but the game adds one, so it is baked under that "
                    "of Summoner's Rift. Send the map's materials.bin for its own.");
    *sun = (struct light){
        .type = LIGHT_SUN,
        .indirect_only = settings->target == TARGET_LEAGUE,
        .direction = turned(daylight->towards_sun),
        .intensity = v3_scale(v3_power(daylight->sun_color, GAME_GAMMA), PI / daylight->exposure),
        .range = INFINITY,
        .name = SUN_NAME};
    return !own;
}
