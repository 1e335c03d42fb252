#include "worker/gltf/lamps.h"

#include "common/text.h"
#include "worker/gltf/rules.h"
#include "worker/gltf/tree.h"
#include "worker/input/lighting.h"
#include "worker/league/daylight.h"
#include "worker/scene/limits.h"

#include <string.h>

#define BRIGHTEST_LAMP 1e15f
#define LUMENS_PER_WATT 683

struct reader {
    struct fixtures fixtures;
    const struct settings *settings;
    struct report *report;
    struct rules rules;
    ARRAY(struct light) lights;
    json_t *nodes;
    struct light suspect; /* the brightest that looks like Blender's Standard export */
};

/* Applies what extras and rules say, and keeps the light if it still shines. */
static bool add_light(struct reader *reader, struct light light, const struct controls *controls)
{
    const struct rules *rules = &reader->rules;
    const char *bake = json_string_value(rules_value(rules, controls, "bake"));
    if (bake)
        light.indirect_only = strcmp(bake, "indirect") == 0;
    light.intensity = v3_scale(light.intensity, rules_number(rules, controls, "scale", 1));
    light.intensity = v3_min(light.intensity, v3_splat(BRIGHTEST_LAMP));
    if (light.type == LIGHT_SUN && rules_value(rules, controls, "angle"))
        light.radius = rules_number(rules, controls, "angle", 0) * (PI / 360);
    if (light.type == LIGHT_POINT || light.type == LIGHT_SPOT)
        light.radius = rules_number(rules, controls, "radius", light.radius);
    if ((bake && strcmp(bake, "none") == 0) || v3_largest(light.intensity) <= 0)
        return false;
    ARRAY_PUSH(reader->lights, light);
    return true;
}

/* Blender's Standard mode writes 683 lux to a unit of sun strength, and 683 / 4 pi candela to a
 * watt. Tools further down a pipeline replace the generator's name, but keep the round wattage. */
static bool looks_like_blender(const struct reader *reader, const struct light *light,
                               double intensity)
{
    double strength = intensity / LUMENS_PER_WATT * (light->type == LIGHT_SUN ? 1 : 4 * M_PI);
    if (strength < (light->type == LIGHT_SUN ? 0.1 : 1) || !isfinite(strength))
        return false;
    if (strstr(field_text(reader->fixtures.json, "generator"), "Blender") && intensity > 200)
        return true;
    double digits = strength / pow(10, floor(log10(strength)) - 1);
    return fabs(digits - round(digits)) < 1e-5 * digits;
}

static bool read_shape(const struct reader *reader, const json_t *json, struct light *light,
                       struct error *error)
{
    const char *type = field_text(json, "type");
    if (strcmp(type, "directional") == 0) {
        light->type = LIGHT_SUN;
        return true;
    }
    double range = field_number(json, "range") * tree_conversion(reader->settings).scale;
    if (range > 0)
        light->range = maxf(range, FLT_MIN);
    if (strcmp(type, "spot") == 0) {
        const json_t *cone = json_object_get(json, "spot");
        double outer = fmin(fabs(field_number_or(cone, "outerConeAngle", M_PI / 4)), M_PI / 2);
        light->type = LIGHT_SPOT;
        light->cos_outer = cos(outer);
        light->cos_inner = cos(fmin(fabs(field_number(cone, "innerConeAngle")), outer));
        return true;
    }
    return strcmp(type, "point") == 0 ||
           error_set(error, ERROR_BAD_INPUT, "its light has the unknown type \"%s\"", type);
}

static bool place_light(const json_t *node, struct light *light, struct error *error)
{
    double direction[3] = {0}, position[3] = {0};
    field_numbers(node, "direction", direction, 3);
    if (light->type != LIGHT_SUN && !field_numbers(node, "position", position, 3))
        return error_set(error, ERROR_BAD_INPUT, "its light is over %g m away", LIMIT_METERS);
    light->direction = (vec3){direction[0], direction[1], direction[2]};
    light->position = (vec3){position[0], position[1], position[2]};
    return true;
}

static void list_node(struct reader *reader, const json_t *node, const struct controls *controls,
                      double intensity)
{
    const char *bake = json_string_value(rules_value(&reader->rules, controls, "bake"));
    double scale =
        (double)reader->settings->lights.scale * rules_number(&reader->rules, controls, "scale", 1);
    json_array_append_new(reader->nodes,
                          json_pack("{sO ss sf sf}", "node", json_object_get(node, "index"), "bake",
                                    bake ? bake : "full", "scale", scale, "intensity",
                                    fmin(intensity * scale, BRIGHTEST_LAMP)));
}

/* Under League, scene.scale leads to the game's units and not to metres, so a lamp must reach as
 * much farther. */
static double unit_factor(const struct settings *settings, const struct light *light)
{
    double scale = tree_conversion(settings).scale;
    return settings->target == TARGET_LEAGUE && light->type != LIGHT_SUN ? scale * scale : 1;
}

/* `controls` holds what the node's name and its ancestors say. */
static bool read_lamp(struct reader *reader, const json_t *node, struct controls controls,
                      struct error *error)
{
    size_t number = field_size(field_extension(node, LIGHTS_EXTENSION), "light", BAD_SIZE);
    const json_t *json = json_array_get(json_object_get(reader->fixtures.json, "lights"), number);
    if (!json)
        return error_set(error, ERROR_BAD_INPUT, "the index of its light is out of range");
    struct light light = {.type = LIGHT_POINT, .range = INFINITY};
    if (!read_shape(reader, json, &light, error) || !place_light(node, &light, error))
        return false;
    struct label name = field_label(*field_text(node, "name") ? node : json, "light", number);
    memcpy(light.name, name.text, strnlen(name.text, sizeof light.name - 1));
    text_repair(light.name);

    double color[3] = {1, 1, 1}, intensity = field_number_or(json, "intensity", 1);
    field_numbers(json, "color", color, 3);
    double factor = reader->settings->lights.scale * unit_factor(reader->settings, &light);
    light.intensity = field_color(color, intensity * factor, BRIGHTEST_LAMP);
    rules_add_extras(&reader->rules, json, NULL, &controls);
    rules_add_extras(&reader->rules, node, NULL, &controls);
    rules_match(&reader->rules, field_text(json, "name"), &controls);
    list_node(reader, node, &controls, intensity);
    if (add_light(reader, light, &controls) && !rules_value(&reader->rules, &controls, "scale") &&
        looks_like_blender(reader, &light, intensity) &&
        v3_largest(light.intensity) > v3_largest(reader->suspect.intensity))
        reader->suspect = light;
    return limit_check(reader->lights.count, LIMIT_LIGHTS, "lights", error);
}

static bool read_scene_lamps(struct reader *reader, struct error *error)
{
    const json_t *nodes = json_object_get(reader->fixtures.json, "nodes");
    struct controls *controls = mem_alloc(json_array_size(nodes), sizeof *controls);
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        size_t parent = field_size(node, "parent", BAD_SIZE);
        if (parent < i)
            controls[i] = controls[parent];
        /* A group's "scale" or "radius" is more likely the game's than meant for its lights. */
        rules_add_extras(&reader->rules, node, "bake", &controls[i]);
        rules_match(&reader->rules, field_text(node, "name"), &controls[i]);
        if (field_extension(node, LIGHTS_EXTENSION) && !read_lamp(reader, node, controls[i], error))
            ok = error_context(error, "%s: node \"%s\"", reader->fixtures.file_name,
                               field_label(node, "node", field_size(node, "index", 0)).text);
    }
    free(controls);
    return ok;
}

static void add_named_light(struct reader *reader, struct light light)
{
    struct controls controls = {0};
    rules_match(&reader->rules, light.name, &controls);
    add_light(reader, light, &controls);
}

static bool read_lights_file(struct reader *reader, const struct file *file, struct error *error)
{
    struct light *lights;
    size_t count;
    if (!lighting_read_lights(file, reader->settings, reader->fixtures.origin, &lights, &count,
                              reader->report, error))
        return false;
    float meter = settings_meter(reader->settings);
    for (size_t i = 0; i < count; i++) {
        if (lights[i].type != LIGHT_SUN)
            lights[i].intensity = v3_scale(lights[i].intensity, meter * meter);
        add_named_light(reader, lights[i]);
    }
    free(lights);
    return limit_check(reader->lights.count, LIMIT_LIGHTS, "lights", error) ||
           error_context(error, "%s", file->name);
}

static bool read_all_lamps(struct reader *reader, const struct files *files, struct error *error)
{
    bool is_replaced =
        reader->settings->lights.mode == LIGHTS_REPLACE && files_with_role(files, "lights", 0);
    if (!is_replaced && !read_scene_lamps(reader, error))
        return false;
    const struct file *file;
    for (size_t i = 0; (file = files_with_role(files, "lights", i)); i++)
        if (!read_lights_file(reader, file, error))
            return false;
    return true;
}

static float mean_radiance(const struct sky *sky)
{
    size_t count = sky->pixels ? (size_t)sky->width * sky->height : 0;
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += v3_largest(sky->pixels[i]);
    return v3_largest(sky->color) * (count ? sum / count : 1);
}

/* `glow` is the radiance of the sky or the brightest emitter, whichever is more. */
static void check_balance(const struct reader *reader, float glow, struct sky *sky)
{
    if (!reader->lights.count && glow == 0) {
        *sky = (struct sky){.color = v3_splat(1)};
        report_warn(reader->report,
                    "The scene has no light of any kind, so it is baked under a white sky. Set "
                    "sky.color or sky.image, or export its lights: Blender leaves them out unless "
                    "Punctual Lights is ticked.");
    }
    /* Emitters or a sky that are themselves that strong are in the same units as the lamps. */
    float suspect = v3_largest(reader->suspect.intensity);
    if (suspect > 0 && glow > 0 && glow < LUMENS_PER_WATT && reader->settings->lights.scale == 1)
        report_warn(reader->report,
                    "The light \"%s\" has %g %s, as from Blender's Standard lighting mode, which "
                    "makes lamps 683 times too strong against emissive materials and the sky. For "
                    "Blender's own balance, set lights.scale=0.001464.",
                    reader->suspect.name, suspect,
                    reader->suspect.type == LIGHT_SUN ? "lux" : "candela");
}

bool lamps_read(struct bytes fixtures, const struct files *files, const struct settings *settings,
                struct daylight *daylight, struct buffer *blob, json_t *nodes,
                struct report *report, struct error *error)
{
    struct reader reader = {.settings = settings, .report = report, .nodes = nodes};
    if (!fixtures_read(fixtures, &reader.fixtures, error))
        return false;
    reader.rules = rules_open("rules.lights", settings->rules.lights, report);
    struct sky sky;
    struct light sun;
    struct settings with_sky = *settings;
    bool ok = read_all_lamps(&reader, files, error);
    if (ok && daylight &&
        daylight_apply(daylight, &with_sky, reader.lights.items, &reader.lights.count, &sun,
                       report))
        add_named_light(&reader, sun);
    ok = ok && lighting_read_sky(files, &with_sky, &sky, report, error);
    if (ok) {
        struct lights lights = {reader.lights.count, reader.lights.items, sky};
        /* An uploaded lightmap is light enough, and has its balance already. */
        if (!files_with_role(files, "lightmap", 0))
            check_balance(&reader, maxf(reader.fixtures.emission, mean_radiance(&sky)),
                          &lights.sky);
        *blob = lights_pack(&lights);
        free((void *)sky.pixels);
    }
    rules_close(&reader.rules, ok);
    free(reader.lights.items);
    json_decref(reader.fixtures.json);
    return ok;
}
