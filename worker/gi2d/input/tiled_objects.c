#include "common/memory.h"
#include "common/text.h"
#include "worker/gi2d/input/tiled_parts.h"

#include <string.h>

#define ELLIPSE_SIDES 64
/* In tiles: where a light without a falloff is half as bright. */
#define HALF_BRIGHT 2

/* An object's own coordinates start at its top left, and have Y down. */
struct object {
    const struct tiled *tiled;
    struct entry entry;
    struct heritage heritage;
    double origin[2], size[2];
    double turn; /* counterclockwise, in degrees */
};

static json_t *point_of(const struct object *object, double x, double y)
{
    double cosine = cos(object->turn * M_PI / 180), sine = sin(object->turn * M_PI / 180);
    return json_pack("[ff]", object->origin[0] + x * cosine + y * sine,
                     object->origin[1] + x * sine - y * cosine);
}

/* A tile hangs from its bottom left. */
static json_t *center_of(const struct object *object)
{
    double down = entry_field(&object->entry, "gid") ? -0.5 : 0.5;
    return point_of(object, object->size[0] / 2, object->size[1] * down);
}

static void read_vertex(const struct object *object, const char *key, size_t index, double at[2])
{
    struct entry vertex = entry_item(&object->entry, key, index);
    at[0] = entry_number(&vertex, "x", -TILED_FARTHEST, TILED_FARTHEST, REQUIRED);
    at[1] = entry_number(&vertex, "y", -TILED_FARTHEST, TILED_FARTHEST, REQUIRED);
}

/* Takes `fields`. Its name leads a message back to the object. */
static void add(const struct object *object, json_t *list, json_t *fields, const char *properties)
{
    const struct entry *entry = &object->entry;
    const char *name = entry_text(entry, "name", "");
    json_object_set_new(fields, "name",
                        json_sprintf("object %.0f%s%s", entry_number(entry, "id", 0, 1e18, 0),
                                     *name ? ", " : "", name));
    tiled_copy(fields, object->heritage.properties, properties);
    json_array_append_new(list, fields);
}

static json_t *polygon_of(const struct object *object)
{
    json_t *points = json_array();
    for (size_t i = 0; i < entry_count(&object->entry, "polygon"); i++) {
        double at[2];
        read_vertex(object, "polygon", i, at);
        json_array_append_new(points, point_of(object, at[0], at[1]));
    }
    return json_pack("{so}", "points", points);
}

static json_t *ellipse_of(const struct object *object)
{
    if (object->size[0] == object->size[1])
        return json_pack("{so sf}", "center", center_of(object), "radius", object->size[0] / 2);
    json_t *points = json_array();
    for (int i = 0; i < ELLIPSE_SIDES; i++) {
        double angle = 2 * M_PI * i / ELLIPSE_SIDES;
        json_array_append_new(points, point_of(object, object->size[0] * (1 + cos(angle)) / 2,
                                               object->size[1] * (1 + sin(angle)) / 2));
    }
    return json_pack("{so}", "points", points);
}

static json_t *box_of(json_t *center, double width, double height, double turn)
{
    return json_pack("{so s[ff] sf}", "center", center, "half_size", width / 2, height / 2,
                     "rotation", turn);
}

/* Each segment of a polyline is a thin wall or a line light. */
static void add_segments(const struct object *object, json_t *list, const char *properties)
{
    struct entry stated = object->entry;
    stated.json = object->heritage.properties;
    double thickness = entry_number(&stated, "thickness", 0, TILED_FARTHEST, 1);
    for (size_t i = 1; i < entry_count(&object->entry, "polyline"); i++) {
        double a[2], b[2];
        read_vertex(object, "polyline", i - 1, a);
        read_vertex(object, "polyline", i, b);
        double length = hypot(b[0] - a[0], b[1] - a[1]);
        double turn = object->turn - atan2(b[1] - a[1], b[0] - a[0]) * 180 / M_PI;
        if (length > 0)
            add(object, list,
                list == object->tiled->lights
                    ? json_pack("{ss so so}", "type", "line", "from", point_of(object, a[0], a[1]),
                                "to", point_of(object, b[0], b[1]))
                    : box_of(point_of(object, (a[0] + b[0]) / 2, (a[1] + b[1]) / 2),
                             length + thickness, thickness, turn),
                properties);
    }
}

static void add_shape(const struct object *object, json_t *list, const char *properties)
{
    const struct entry *entry = &object->entry;
    if (entry_field(entry, "polyline"))
        add_segments(object, list, properties);
    else if (entry_field(entry, "polygon"))
        add(object, list, polygon_of(object), properties);
    else if (entry_flag(entry, "ellipse", false))
        add(object, list, ellipse_of(object), properties);
    else
        add(object, list, box_of(center_of(object), object->size[0], object->size[1], object->turn),
            properties);
}

static bool is_of_type(const struct object *object, const char *type)
{
    const char *stated = json_string_value(json_object_get(object->heritage.properties, "type"));
    return stated && strcasecmp(stated, type) == 0;
}

/* Its place, size and rotation give what its properties do not. */
static void add_light(const struct object *object)
{
    const struct tiled *tiled = object->tiled;
    if (entry_field(&object->entry, "polyline")) {
        add_segments(object, tiled->lights, "color intensity");
        return;
    }
    double turn = object->turn * M_PI / 180, half_bright = HALF_BRIGHT * tiled->tile[0];
    bool sun = is_of_type(object, "directional"), spot = is_of_type(object, "spot");
    json_t *light = sun ? json_object() : json_pack("{so}", "position", center_of(object));
    if (sun || spot)
        json_object_set_new(light, "direction", json_pack("[ff]", cos(turn), sin(turn)));
    if (is_of_type(object, "disc"))
        json_object_set_new(light, "radius", json_real(object->size[0] / 2));
    else if (!sun)
        json_object_set_new(light, "falloff",
                            json_pack("[iif]", 1, 1, 1 / (half_bright * half_bright)));
    add(object, tiled->lights, light,
        sun                          ? "type color intensity direction angle"
        : is_of_type(object, "disc") ? "type color intensity radius"
        : spot ? "type color intensity falloff radius direction inner_angle outer_angle"
               : "type color intensity falloff radius");
}

static bool has_shape(const struct object *object)
{
    return entry_field(&object->entry, "polyline") || entry_field(&object->entry, "polygon") ||
           (object->size[0] + object->size[1] > 0 && !entry_field(&object->entry, "text"));
}

/* For an object that neither it nor its layers have given a role. */
static enum role guess_role(struct tiled *tiled, const struct object *object)
{
    const struct entry *entry = &object->entry;
    if (json_object_get(object->heritage.properties, "intensity"))
        return ROLE_LIGHT;
    if (!has_shape(object) || object->heritage.hidden || entry_field(entry, "gid"))
        return ROLE_NONE;
    if (!*tiled_class_of(entry))
        return ROLE_OCCLUDER;
    names_add(&tiled->skipped, entry_text(entry, "name", ""), tiled_class_of(entry));
    return ROLE_NONE;
}

/* The template's object, borrowed; NULL after a fault. */
static const json_t *find_template(struct tiled *tiled, const struct entry *entry, const char *name)
{
    if (!json_object_get(tiled->templates, name)) {
        struct error error;
        const struct file *file =
            files_find(tiled->files, files_scene(tiled->files), name, tiled->report, &error);
        json_t *template = file ? text_parse_json(file->bytes.data, file->bytes.size, file->name,
                                                  ERROR_BAD_INPUT, &error)
                                : NULL;
        if (!template)
            entry_fail(entry, error.code, "template: %s", error.message);
        json_object_set_new(tiled->templates, name, template);
    }
    const json_t *object = json_object_get(json_object_get(tiled->templates, name), "object");
    if (!json_is_object(object))
        entry_fail(entry, ERROR_BAD_INPUT, "template: %s holds no object", name);
    return json_is_object(object) ? object : NULL;
}

/* A new object: the template's fields, and then the instance's. Properties are joined. */
static json_t *with_template(struct tiled *tiled, const struct entry *entry)
{
    const char *name = entry_text(entry, "template", "");
    struct entry base = *entry;
    base.json = *name ? find_template(tiled, entry, name) : NULL;
    if (!base.json)
        return json_incref((json_t *)entry->json);
    json_t *merged = json_copy((json_t *)base.json), *properties = json_object();
    json_object_update(merged, (json_t *)entry->json);
    tiled_add_properties(properties, &base);
    tiled_add_properties(properties, entry);
    json_object_set_new(merged, "properties", properties);
    return merged;
}

static void read_object(struct tiled *tiled, const struct entry *entry,
                        const struct heritage *layer)
{
    struct object object = {
        .tiled = tiled, .entry = *entry, .heritage = tiled_inherit(layer, entry)};
    const double *offset = object.heritage.offset;
    object.origin[0] = offset[0] + entry_number(entry, "x", -TILED_FARTHEST, TILED_FARTHEST, 0);
    object.origin[1] =
        tiled->height - offset[1] - entry_number(entry, "y", -TILED_FARTHEST, TILED_FARTHEST, 0);
    object.size[0] = entry_number(entry, "width", 0, TILED_FARTHEST, 0);
    object.size[1] = entry_number(entry, "height", 0, TILED_FARTHEST, 0);
    object.turn = -entry_number(entry, "rotation", -1e5, 1e5, 0);
    enum role role = object.heritage.role ? object.heritage.role : guess_role(tiled, &object);
    if (role == ROLE_LIGHT && !object.heritage.hidden)
        add_light(&object);
    else if (role == ROLE_OCCLUDER && has_shape(&object))
        add_shape(&object, tiled->occluders, TILED_MATERIAL);
    else if (role == ROLE_SHADE && has_shape(&object))
        add_shape(&object, tiled->shades, "");
    json_decref(object.heritage.properties);
}

void tiled_read_objects(struct tiled *tiled, const struct entry *layer,
                        const struct heritage *heritage)
{
    for (size_t i = 0; i < entry_count(layer, "objects"); i++) {
        struct entry entry = entry_item(layer, "objects", i);
        json_t *merged = with_template(tiled, &entry);
        entry.json = merged;
        read_object(tiled, &entry, heritage);
        json_decref(merged);
    }
}
