/* Each format's entry becomes a `struct entry`, and that a light. docs/lights.md gives the keys. */
#include "worker/input/lighting.h"

#include "common/memory.h"
#include "common/text.h"
#include "worker/scene/limits.h"

#include <string.h>

#define MAX_NUMBER 1e12
#define DEGREE (M_PI / 180)
#define BLENDER_SUN_ANGLE (0.526 * DEGREE)

enum bake {
    BAKE_FULL,
    BAKE_INDIRECT,
    BAKE_NONE
};

/* A light in glTF's axes, with lengths in the file's units and angles in radians. */
struct entry {
    const char *name;
    int type, bake, fade;
    double position[3], direction[3], up[3], color[3], size[2];
    double intensity, range, radius, inner_angle, outer_angle, sun_angle;
};

/* Reads the keys of one object. After a fault it reads no more. */
struct reader {
    json_t *unread;
    struct error *error;
    bool failed;
};

static void refuse(struct reader *reader, const char *key, const char *fault)
{
    if (!reader->failed)
        error_format(reader->error, ERROR_BAD_INPUT, "\"%s\" %s", key, fault);
    reader->failed = true;
}

static void require(struct reader *reader, const char *key)
{
    if (!json_object_get(reader->unread, key))
        refuse(reader, key, "is missing");
}

/* One number, or an array of `count`. Without the key, `out` stays as it is. */
static void read_numbers(struct reader *reader, const char *key, size_t count, double low,
                         double high, double *out)
{
    const json_t *value = json_object_get(reader->unread, key);
    for (size_t i = 0; value && i < count; i++) {
        const json_t *number = count == 1                        ? value
                               : json_array_size(value) == count ? json_array_get(value, i)
                                                                 : NULL;
        out[i] = json_number_value(number);
        if (!json_is_number(number) || out[i] < low || out[i] > high) {
            char fault[80];
            snprintf(fault, sizeof fault, "must be %zu number%s from %g to %g", count,
                     count == 1 ? "" : "s", low, high);
            refuse(reader, key, fault);
        }
    }
    json_object_del(reader->unread, key);
}

static void read_amount(struct reader *reader, const char *key, double *out)
{
    read_numbers(reader, key, 1, 0, MAX_NUMBER, out);
}

static void read_vector(struct reader *reader, const char *key, double out[3])
{
    read_numbers(reader, key, 3, -MAX_NUMBER, MAX_NUMBER, out);
}

static void read_degrees(struct reader *reader, const char *key, double most, double *radians)
{
    double degrees = *radians / DEGREE;
    read_numbers(reader, key, 1, 0, most, &degrees);
    *radians = degrees * DEGREE;
}

/* The text belongs to the document, of whose object `unread` is a shallow copy. */
static void read_text(struct reader *reader, const char *key, const char **out)
{
    const json_t *value = json_object_get(reader->unread, key);
    if (json_is_string(value))
        *out = json_string_value(value);
    else if (value)
        refuse(reader, key, "must be text");
    json_object_del(reader->unread, key);
}

/* The position of the key's value among `choices`; 0 without the key. */
static int read_choice(struct reader *reader, const char *key, const char *const choices[])
{
    const char *text = choices[0];
    read_text(reader, key, &text);
    char fault[80] = "must be one of", *end = fault + strlen(fault);
    for (int i = 0; choices[i]; i++) {
        if (strcmp(text, choices[i]) == 0)
            return i;
        end = stpcpy(stpcpy(end, i ? ", " : " "), choices[i]);
    }
    refuse(reader, key, fault);
    return 0;
}

static void read_own(struct reader *reader, struct entry *entry)
{
    /* In the orders of enum light_type, enum bake and enum light_fade. */
    static const char *const types[] = {"point", "spot", "sun", "rectangle", "disc", NULL};
    static const char *const bakes[] = {"full", "indirect", "none", NULL};
    static const char *const fades[] = {"square", "smooth", "smooth_cosine", NULL};
    require(reader, "type");
    int type = entry->type = read_choice(reader, "type", types);
    entry->bake = read_choice(reader, "bake", bakes);
    read_amount(reader, "intensity", &entry->intensity);
    if (type != LIGHT_POINT)
        read_vector(reader, "direction", entry->direction);
    if (type == LIGHT_SUN) {
        read_degrees(reader, "angle", 180, &entry->sun_angle);
    } else {
        read_vector(reader, "position", entry->position);
        read_amount(reader, "range", &entry->range);
    }
    if (type == LIGHT_RECTANGLE) {
        read_numbers(reader, "size", 2, 1 / MAX_NUMBER, MAX_NUMBER, entry->size);
        read_vector(reader, "up", entry->up);
    } else if (type == LIGHT_DISC) {
        entry->radius = 0.5;
        read_numbers(reader, "radius", 1, 1 / MAX_NUMBER, MAX_NUMBER, &entry->radius);
    } else if (type != LIGHT_SUN) {
        read_amount(reader, "radius", &entry->radius);
    }
    if (type == LIGHT_SPOT) {
        entry->fade = read_choice(reader, "fade", fades);
        read_degrees(reader, "outer_angle", 90, &entry->outer_angle);
        read_degrees(reader, "inner_angle", 90, &entry->inner_angle);
        if (entry->inner_angle > entry->outer_angle)
            refuse(reader, "inner_angle", "must not exceed \"outer_angle\"");
    }
    const char *unknown = json_object_iter_key(json_object_iter(reader->unread));
    if (unknown)
        refuse(reader, unknown, "is not a key of this type of light");
}

static void set_from_blender(double out[3], double x, double y, double z)
{
    out[0] = x;
    out[1] = z;
    out[2] = -y;
}

/* As in Cycles: a lamp's watts spread over the sphere, an area lamp's by the cosine over one side,
 * and a sun's strength is its irradiance. */
static double blender_intensity(int type, double power)
{
    return type == LIGHT_SUN ? power : power / (type == LIGHT_RECTANGLE ? M_PI : 4 * M_PI);
}

/* MapgeoAddon's "Export Lights JSON". */
static void read_addon_light(struct reader *reader, struct entry *entry)
{
    static const char *const types[] = {"POINT", "SPOT", "SUN", "AREA", NULL};
    double at[3] = {0}, euler[3] = {0}, power = 100, cone = M_PI / 4, blend = 0.15;
    entry->type = read_choice(reader, "type", types);
    read_vector(reader, "location", at);
    read_vector(reader, "rotation", euler);
    read_amount(reader, "power", &power);
    read_amount(reader, "radius", &entry->radius);
    read_amount(reader, "cutoff_distance", &entry->range);
    read_numbers(reader, "spot_size", 1, 0, 3.1416, &cone);
    read_numbers(reader, "spot_blend", 1, 0, 1, &blend);
    set_from_blender(entry->position, at[0], at[1], at[2]);
    /* The local -Z and +Y under Rz(c) Ry(b) Rx(a). */
    double sa = sin(euler[0]), ca = cos(euler[0]), sb = sin(euler[1]), cb = cos(euler[1]);
    double sc = sin(euler[2]), cc = cos(euler[2]);
    set_from_blender(entry->direction, -ca * sb * cc - sa * sc, sa * cc - ca * sb * sc, -ca * cb);
    set_from_blender(entry->up, sa * sb * cc - ca * sc, sa * sb * sc + ca * cc, sa * cb);
    entry->intensity = blender_intensity(entry->type, power);
    entry->outer_angle = cone / 2;
    entry->inner_angle = entry->outer_angle * (1 - blend);
    entry->sun_angle = BLENDER_SUN_ANGLE;
}

/* MapgeoAddon's "Export Point Lights". */
static void read_addon_point(struct reader *reader, struct entry *entry)
{
    double at[3] = {0}, lift = 0, power = 500;
    read_text(reader, "mesh", &entry->name);
    read_text(reader, "mesh_name", &entry->name);
    require(reader, "position");
    read_vector(reader, "position", at);
    read_numbers(reader, "offset_z", 1, -MAX_NUMBER, MAX_NUMBER, &lift);
    read_amount(reader, "intensity", &power);
    read_amount(reader, "radius", &entry->radius);
    set_from_blender(entry->position, at[0], at[1], at[2] + lift);
    entry->intensity = blender_intensity(LIGHT_POINT, power);
}

static vec3 narrow(const double v[3])
{
    return (vec3){v[0], v[1], v[2]};
}

/* `versioned` is a mark of the add-on's files. Without it, a stray "location" is a mistake to
 * refuse, not a switch to Blender's axes. */
static bool read_entry(json_t *object, bool versioned, struct entry *entry, struct error *error)
{
    *entry = (struct entry){.name = "",
                            .direction = {0, -1, 0},
                            .up = {0, 1, 0},
                            .color = {1, 1, 1},
                            .size = {1, 1},
                            .intensity = 1,
                            .outer_angle = M_PI / 4};
    if (!json_is_object(object))
        return error_set(error, ERROR_BAD_INPUT, "must be an object");
    struct reader reader = {.unread = json_copy(object), .error = error};
    read_text(&reader, "name", &entry->name);
    read_numbers(&reader, "color", 3, 0, MAX_NUMBER, entry->color);
    if (versioned && json_object_get(object, "location"))
        read_addon_light(&reader, entry);
    else if (json_object_get(object, "mesh_name") || json_object_get(object, "mesh"))
        read_addon_point(&reader, entry);
    else
        read_own(&reader, entry);
    if (v3_length(v3_normalize(narrow(entry->direction))) == 0)
        refuse(&reader, "direction", "must not be zero");
    json_decref(reader.unread);
    return !reader.failed;
}

static void set_half_axes(struct light *light, vec3 up, float half_width, float half_height)
{
    vec3 across = v3_cross(light->direction, v3_normalize(up));
    if (v3_length(across) < 1e-4f) /* facing straight up or down: the width lies along X */
        across = v3_cross(light->direction,
                          fabsf(light->direction.z) < 0.9f ? (vec3){0, 0, -1} : (vec3){0, 1, 0});
    across = v3_normalize(across);
    light->half_u = v3_scale(across, half_width);
    light->half_v = v3_scale(v3_cross(across, light->direction), half_height);
}

static struct light make_light(const struct entry *entry, double scale, const double origin[3])
{
    struct light light = {
        .type = entry->type,
        .indirect_only = entry->bake == BAKE_INDIRECT,
        .direction = v3_normalize(narrow(entry->direction)),
        .intensity = v3_scale(narrow(entry->color), entry->intensity),
        .range = INFINITY,
    };
    snprintf(light.name, sizeof light.name, "%s", entry->name);
    text_repair(light.name);
    if (entry->type == LIGHT_SUN) {
        light.radius = entry->sun_angle / 2;
        return light;
    }
    const double *at = entry->position;
    light.position =
        (vec3){at[0] * scale - origin[0], at[1] * scale - origin[1], at[2] * scale - origin[2]};
    if (entry->range > 0)
        light.range = entry->range * scale;
    if (entry->type == LIGHT_RECTANGLE)
        set_half_axes(&light, narrow(entry->up), entry->size[0] * scale / 2,
                      entry->size[1] * scale / 2);
    else if (entry->type == LIGHT_DISC)
        set_half_axes(&light, narrow(entry->up), entry->radius * scale, entry->radius * scale);
    else
        light.radius = entry->radius * scale;
    if (entry->type == LIGHT_SPOT) {
        light.fade = entry->fade;
        light.cos_inner = cos(entry->inner_angle);
        light.cos_outer = cos(entry->outer_angle);
    }
    return light;
}

static bool check_document(json_t *root, struct error *error)
{
    const json_t *list = json_object_get(root, "lights"), *value;
    if (!json_is_array(list))
        return error_set(error, ERROR_BAD_INPUT, "must be an object with a \"lights\" array");
    if (!limit_check(json_array_size(list), LIMIT_LIGHTS, "lights", error))
        return false;
    const char *key;
    json_object_foreach (root, key, value)
        if (value != list && strcmp(key, "version") != 0 && strcmp(key, "note") != 0)
            return error_set(error, ERROR_BAD_INPUT, "\"%s\" is not a key of a lights file", key);
    return true;
}

bool lighting_read_lights(const struct file *file, const struct settings *settings,
                          const double origin[3], struct light **lights, size_t *count,
                          struct report *report, struct error *error)
{
    *lights = NULL;
    *count = 0;
    json_t *root =
        text_parse_json(file->bytes.data, file->bytes.size, file->name, ERROR_BAD_INPUT, error);
    if (!root)
        return false;
    const json_t *list = json_object_get(root, "lights");
    double scale = isnan(settings->scene.scale) ? 1 : settings->scene.scale;
    ARRAY(struct light) found = {0};
    bool ok = check_document(root, error);
    for (size_t i = 0; ok && i < json_array_size(list); i++) {
        struct entry entry;
        ok = read_entry(json_array_get(list, i), json_object_get(root, "version"), &entry, error);
        if (!ok)
            error_format_context(error, "lights[%zu]%s%s", i, *entry.name ? " " : "", entry.name);
        else if (entry.bake != BAKE_NONE)
            ARRAY_PUSH(found, make_light(&entry, scale, origin));
    }
    if (ok && !json_array_size(list))
        report_warn(report, "%s lists no lights.", file->name);
    json_decref(root);
    if (!ok) {
        free(found.items);
        return error_context(error, "%s", file->name);
    }
    *lights = found.items;
    *count = found.count;
    return true;
}
