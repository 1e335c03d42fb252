#include "worker/gi2d/input/draft.h"
#include "worker/gi2d/rays.h"

#include <string.h>

#define LIGHT_FIELDS ", type, color, intensity"
#define LAMP_FIELDS "position, falloff, radius"
/* From bevy-magic-light-2d. A bake has no use for them. */
#define FLICKER_FIELDS ", jitter_intensity, jitter_translation"

/* A sun is a lamp this many times as far away as the layer is large. */
#define SUN_DISTANCE 1e5f

/* Emissive shapes past these are left to the gather rays, whose cost does not grow with them. */
#define MOST_AIMED_SIDES 16
#define MOST_AIMED_SOURCES 2048

static float read_length(const struct draft *draft, const struct entry *entry, const char *key,
                         double otherwise)
{
    double unit = draft->heading.unit;
    return (float)(entry_number(entry, key, 0, DRAFT_FARTHEST * unit, otherwise) / unit);
}

static vec2 read_direction(const struct draft *draft, const struct entry *entry)
{
    double way[2];
    entry_numbers(entry, "direction", 2, -ENTRY_FARTHEST, ENTRY_FARTHEST, way);
    double length = hypot(way[0], way[1]);
    if (length > 0)
        return draft_direction(draft, way[0] / length, way[1] / length);
    entry_fail(entry, ERROR_BAD_INPUT, "direction must not be [0, 0]");
    return (vec2){1, 0};
}

static void read_omni(const struct draft *draft, const struct entry *entry, struct source *lamp)
{
    double falloff[3], unit = draft->heading.unit;
    lamp->a = lamp->b = draft_read_point(draft, entry, "position");
    lamp->radius = read_length(draft, entry, "radius", 0);
    entry_numbers(entry, "falloff", 3, 0, ENTRY_FARTHEST, falloff);
    if (!(falloff[1] + falloff[2] > 0))
        entry_fail(entry, ERROR_BAD_INPUT,
                   "falloff [a, b, c] gives a / (b + c * d^2), so b or c "
                   "must be above 0");
    lamp->falloff[0] = (float)falloff[0];
    lamp->falloff[1] = (float)falloff[1];
    lamp->falloff[2] = (float)(falloff[2] * unit * unit);
}

static void read_spot(const struct draft *draft, const struct entry *entry, struct source *lamp)
{
    read_omni(draft, entry, lamp);
    lamp->axis = read_direction(draft, entry);
    double outer = entry_number(entry, "outer_angle", 0, 180, 45);
    double inner = entry_number(entry, "inner_angle", 0, outer, 0);
    double low = cos(outer * M_PI / 180), scale = 1 / fmax(cos(inner * M_PI / 180) - low, 1e-4);
    lamp->cone_scale = (float)scale;
    lamp->cone_offset = (float)(-low * scale);
}

/* Until it is settled, a sun has an axis and no cone, and its radius is for a distance of 1. */
static void read_sun(const struct draft *draft, const struct entry *entry, struct source *sun)
{
    sun->axis = read_direction(draft, entry);
    sun->radius = (float)tan(entry_number(entry, "angle", 0, 90, 0) * M_PI / 360);
    sun->falloff[0] = sun->falloff[1] = 1;
}

static bool is_sun(const struct source *source)
{
    return v2_dot(source->axis, source->axis) > 0 && source->cone_scale == 0;
}

static void read_line(const struct draft *draft, const struct entry *entry, struct source *line)
{
    line->kind = SOURCE_LINE;
    line->a = draft_read_point(draft, entry, "from");
    line->b = draft_read_point(draft, entry, "to");
    if (line->a.x == line->b.x && line->a.y == line->b.y)
        entry_fail(entry, ERROR_BAD_INPUT, "from and to must differ");
}

static void read_disc(const struct draft *draft, const struct entry *entry, struct source *disc)
{
    disc->kind = SOURCE_DISC;
    disc->a = disc->b = draft_read_point(draft, entry, "position");
    disc->radius = read_length(draft, entry, "radius", REQUIRED);
    if (!(disc->radius > 0))
        entry_fail(entry, ERROR_BAD_INPUT, "radius must be above 0");
}

static const struct {
    const char *type;
    void (*read)(const struct draft *, const struct entry *, struct source *);
    const char *fields;
} types[] = {
    {"omni", read_omni, LAMP_FIELDS LIGHT_FIELDS FLICKER_FIELDS},
    {"spot", read_spot, LAMP_FIELDS ", direction, inner_angle, outer_angle" LIGHT_FIELDS},
    {"directional", read_sun, "direction, angle" LIGHT_FIELDS},
    {"line", read_line, "from, to" LIGHT_FIELDS},
    {"disc", read_disc, "position, radius" LIGHT_FIELDS},
};

static vec3 read_power(const struct entry *entry)
{
    return v3_scale(entry_color(entry, "color", ENTRY_BRIGHTEST, v3_splat(1)),
                    (float)entry_number(entry, "intensity", 0, ENTRY_BRIGHTEST, 1));
}

static void read_light(struct draft *draft, const struct entry *entry)
{
    const char *type = entry_text(entry, "type", "omni");
    size_t i = 0;
    while (i < COUNT_OF(types) && strcasecmp(types[i].type, type) != 0)
        i++;
    if (i == COUNT_OF(types)) {
        entry_fail(entry, ERROR_BAD_INPUT, "type must be omni, spot, directional, line or disc");
        return;
    }
    if (draft->sources.count == DRAFT_MOST_LIGHTS)
        entry_fail(entry, ERROR_TOO_LARGE, "a layer is limited to %d lights", DRAFT_MOST_LIGHTS);
    entry_allow(entry, types[i].fields);
    struct source source = {.kind = SOURCE_LAMP,
                            .shape = NO_SHAPE,
                            .power = v3_scale(read_power(entry), draft->settings->lights.scale)};
    types[i].read(draft, entry, &source);
    ARRAY_PUSH(draft->sources, source);
    ARRAY_PUSH(draft->source_places, mem_format("%s", entry->place));
}

void sources_read(struct draft *draft, const struct entry *layer)
{
    for (size_t i = 0; i < entry_count(layer, "lights"); i++) {
        struct entry entry = entry_item(layer, "lights", i);
        read_light(draft, &entry);
    }
    for (size_t i = 0; i < entry_count(layer, "skylights"); i++) {
        struct entry entry = entry_item(layer, "skylights", i);
        entry_allow(&entry, "color, intensity");
        draft->heading.sky =
            v3_madd(draft->heading.sky, read_power(&entry), draft->settings->sky.intensity);
    }
}

static void settle_sun(const struct plane *plane, struct source *sun)
{
    struct rect all = rect_between((vec2){0, 0}, raster_extent(&plane->heading->pixels));
    for (size_t i = 0; i < plane->shape_count; i++)
        all = rect_join(all, plane->shapes[i].bounds);
    float distance = SUN_DISTANCE * v2_length(rect_size(all));
    sun->a = sun->b = v2_scale(sun->axis, -distance);
    sun->radius *= distance;
}

static void settle_light(struct draft *draft, const struct plane *plane, size_t index)
{
    struct source *light = &draft->sources.items[index];
    light->a = rays_stand_clear(plane, light->a);
    light->b = rays_stand_clear(plane, light->b);
    if (light->kind != SOURCE_LAMP)
        return;
    /* A lamp that reached through the wall beside it would light the next room. */
    vec2 nearest;
    if (rays_nearest(&plane->solid, light->a, light->radius, &nearest))
        light->radius = v2_length(v2_sub(nearest, light->a)) * 0.99f;
    if (light->radius < 0.1f)
        light->radius = 0;
    if (rays_buried(plane, light->a)) {
        light->power = v3_splat(0);
        report_warn(draft->report, "%s is inside an occluder, so it lights nothing.",
                    draft->source_places.items[index]);
    }
}

/* A face lies just within its shape, so that pixels on the edge are in front of it. */
static void add_faces(struct draft *draft, const struct edges *edges)
{
    for (size_t i = 0; i < edges->count; i++) {
        const struct edge *edge = &edges->items[i];
        const struct shape *shape = &draft->shapes.items[edge->shape];
        if (!shape->aimed || draft->forms.items[edge->shape].radius > 0)
            continue;
        vec2 shift = v2_scale(outward_normal(edge->a, edge->b),
                              -plane_skin(&draft->heading.pixels, edge->a));
        ARRAY_PUSH(draft->sources, (struct source){.kind = SOURCE_FACE,
                                                   .shape = edge->shape,
                                                   .a = v2_add(edge->a, shift),
                                                   .b = v2_add(edge->b, shift),
                                                   .power = shape->emission});
    }
}

/* A convex shape cannot shadow itself, so it can be aimed at as a light is. */
static void aim_at_shapes(struct draft *draft, const struct plane *plane)
{
    size_t room = MOST_AIMED_SOURCES;
    for (uint32_t i = 0; i < draft->shapes.count; i++) {
        struct shape *shape = &draft->shapes.items[i];
        const struct form *form = &draft->forms.items[i];
        size_t cost = form->radius > 0 ? 1 : shape->side_count;
        bool emits = v3_largest(shape->emission) > 0;
        shape->aimed = emits && form->convex && cost <= MOST_AIMED_SIDES && cost <= room;
        room -= shape->aimed ? cost : 0;
        draft->heading.gathered |= shape->painted || (emits && !shape->aimed);
        if (shape->aimed && form->radius > 0)
            ARRAY_PUSH(
                draft->sources,
                (struct source){.kind = SOURCE_DISC,
                                .shape = i,
                                .a = form->center,
                                .b = form->center,
                                .radius = form->inside,
                                .power = v3_scale(shape->emission, form->radius / form->inside)});
    }
    add_faces(draft, &plane->solid);
    add_faces(draft, &plane->clear);
}

void sources_settle(struct draft *draft)
{
    struct plane plane = draft_plane(draft);
    for (size_t i = 0; i < draft->sources.count; i++) {
        if (is_sun(&draft->sources.items[i]))
            settle_sun(&plane, &draft->sources.items[i]);
        else
            settle_light(draft, &plane, i);
    }
    aim_at_shapes(draft, &plane);
}
