#include "worker/gi2d/input/draft.h"

#include <string.h>

#define MATERIAL_FIELDS "albedo, transmission, emission, intensity"
#define USUAL_ALBEDO 0.5f

/* In pixels: how far a circle's sides bow in from its corners. */
#define CIRCLE_SAG 0.04
#define CIRCLE_LEAST_SIDES 24
#define CIRCLE_MOST_SIDES 8192

struct shape shapes_read_material(const struct draft *draft, const struct entry *entry)
{
    vec3 through = entry_color(entry, "transmission", 1, v3_splat(0));
    float intensity = (float)entry_number(entry, "intensity", 0, ENTRY_BRIGHTEST, 1);
    struct shape shape = {
        .color = entry_color(entry, "albedo", 1, v3_splat(USUAL_ALBEDO)),
        .emission =
            v3_scale(entry_color(entry, "emission", ENTRY_BRIGHTEST, v3_splat(0)), intensity),
        .tint = {sqrtf(through.x), sqrtf(through.y), sqrtf(through.z)},
        .substance = v3_largest(through) > 0 ? SUBSTANCE_CLEAR : SUBSTANCE_SOLID,
        .own_color = entry_field(entry, "albedo") != NULL};
    /* In bevy-magic-light-2d nothing bounces off an occluder. */
    if (shape.own_color || draft->settings->target != TARGET_BEVY)
        shape.albedo = shape.color;
    return shape;
}

static void add_loop(struct draft *draft, const struct entry *entry, const vec2 *points,
                     size_t count)
{
    for (size_t i = 0; i < count; i++)
        draft_add_side(draft, entry, points[i], points[(i + 1) % count]);
}

/* "center" and "rotation". */
struct placement {
    double center[2], cosine, sine;
};

static struct placement read_placement(const struct entry *entry, bool needs_center)
{
    double turn = entry_number(entry, "rotation", -1e6, 1e6, 0) * M_PI / 180;
    struct placement placement = {.cosine = cos(turn), .sine = sin(turn)};
    if (needs_center || entry_field(entry, "center"))
        entry_numbers(entry, "center", 2, -ENTRY_FARTHEST, ENTRY_FARTHEST, placement.center);
    return placement;
}

static vec2 placed(const struct draft *draft, const struct entry *entry, const struct placement *at,
                   double x, double y)
{
    return draft_point(draft, entry, at->center[0] + x * at->cosine - y * at->sine,
                       at->center[1] + x * at->sine + y * at->cosine);
}

/* The least half size, in the scene's units, that keeps a shape's two faces apart. */
static double least_half(const struct draft *draft, const struct entry *entry,
                         const struct placement *at)
{
    float skin = plane_skin(&draft->heading.pixels, placed(draft, entry, at, 0, 0));
    return PLANE_LIFT * skin * draft->heading.unit / 2;
}

static void read_box(struct draft *draft, const struct entry *entry, struct shape shape)
{
    struct placement at = read_placement(entry, true);
    double half[2], least = least_half(draft, entry, &at);
    entry_numbers(entry, "half_size", 2, 0, ENTRY_FARTHEST, half);
    double x = fmax(half[0], least), y = fmax(half[1], least);
    vec2 corners[] = {placed(draft, entry, &at, -x, -y), placed(draft, entry, &at, x, -y),
                      placed(draft, entry, &at, x, y), placed(draft, entry, &at, -x, y)};
    draft_start_shape(draft, shape, (struct form){.convex = true});
    add_loop(draft, entry, corners, COUNT_OF(corners));
}

static void read_circle(struct draft *draft, const struct entry *entry, struct shape shape)
{
    struct placement at = read_placement(entry, true);
    double radius = fmax(entry_number(entry, "radius", 0, ENTRY_FARTHEST, REQUIRED),
                         PLANE_LIFT * least_half(draft, entry, &at));
    double unit = draft->heading.unit, wanted = M_PI * sqrt(radius / unit / (2 * CIRCLE_SAG));
    /* A multiple of four keeps the circle's symmetry. */
    size_t count = 4 * (size_t)ceil(fmin(fmax(wanted, CIRCLE_LEAST_SIDES), CIRCLE_MOST_SIDES) / 4);
    /* With the circle's perimeter, the polygon meets as many rays as the circle would. */
    double half_step = M_PI / (double)count, outer = radius * half_step / sin(half_step);
    vec2 *corners = mem_alloc(count, sizeof *corners);
    for (size_t i = 0; i < count; i++) {
        double angle = half_step * (double)(2 * i + 1);
        corners[i] = placed(draft, entry, &at, outer * cos(angle), outer * sin(angle));
    }
    if (!entry->reading->failed) {
        draft_start_shape(draft, shape,
                          (struct form){.convex = true,
                                        .center = placed(draft, entry, &at, 0, 0),
                                        .radius = (float)(radius / unit),
                                        .inside = (float)(outer * cos(half_step) / unit)});
        add_loop(draft, entry, corners, count);
    }
    free(corners);
}

/* Whether it turns one way all along, and only once around. */
static bool is_convex(const vec2 *corners, size_t count)
{
    double sum = 0, total = 0;
    for (size_t i = 0; i < count; i++) {
        vec2 in = v2_sub(corners[(i + 1) % count], corners[i]);
        vec2 out = v2_sub(corners[(i + 2) % count], corners[(i + 1) % count]);
        double turn = atan2f(v2_cross(in, out), v2_dot(in, out));
        sum += turn;
        total += fabs(turn);
    }
    return fabs(fabs(sum) - 2 * M_PI) < 1e-3 && total < 2 * M_PI + 1e-3;
}

static void read_polygon(struct draft *draft, const struct entry *entry, struct shape shape)
{
    struct placement at = read_placement(entry, false);
    size_t count = entry_count(entry, "points");
    if (count < 3)
        entry_fail(entry, ERROR_BAD_INPUT, "points must hold at least 3 points");
    vec2 *corners = mem_alloc(count, sizeof *corners);
    for (size_t i = 0; i < count && !entry->reading->failed; i++) {
        double point[2];
        if (!entry_copy_numbers(json_array_get(entry_field(entry, "points"), i), 2, -ENTRY_FARTHEST,
                                ENTRY_FARTHEST, point))
            entry_fail(entry, ERROR_BAD_INPUT, "points[%zu] must be [x, y]", i);
        corners[i] = placed(draft, entry, &at, point[0], point[1]);
    }
    draft_start_shape(draft, shape,
                      (struct form){.tangled = true, .convex = is_convex(corners, count)});
    add_loop(draft, entry, corners, count);
    free(corners);
}

static void read_tiles(struct draft *draft, const struct entry *entry, struct shape shape)
{
    const json_t *rows = entry_field(entry, "tiles");
    size_t height = entry_count(entry, "tiles"),
           width = json_string_length(json_array_get(rows, 0));
    if (!width)
        entry_fail(entry, ERROR_BAD_INPUT, "tiles must be rows of text, such as \"#..#\"");
    for (size_t y = 0; y < height; y++)
        if (json_string_length(json_array_get(rows, y)) != width)
            entry_fail(entry, ERROR_BAD_INPUT, "tiles[%zu] must be text as long as the first row",
                       y);
    if ((double)width * (double)height > DRAFT_MOST_CELLS)
        entry_fail(entry, ERROR_TOO_LARGE, "tiles are limited to %d", DRAFT_MOST_CELLS);
    struct cells cells = {.width = (int)width, .height = (int)height};
    draft_read_bounds(draft, entry, &cells);
    if (entry->reading->failed)
        return;
    bool *filled = mem_alloc(width * height, sizeof *filled);
    for (size_t y = 0; y < height; y++) {
        const char *row = json_string_value(json_array_get(rows, y));
        if (strspn(row, "#. ") != width)
            entry_fail(entry, ERROR_BAD_INPUT, "tiles[%zu] may hold only \"#\", \".\" and spaces",
                       y);
        for (size_t x = 0; x < width; x++)
            filled[y * width + x] = row[x] == '#';
    }
    draft_start_shape(draft, shape, (struct form){0});
    draft_outline_cells(draft, entry, &cells, filled);
    free(filled);
}

static const struct {
    const char *mark; /* the field that tells the kind */
    void (*read)(struct draft *, const struct entry *, struct shape);
    const char *fields, *occluder_fields;
} kinds[] = {
#define KIND(mark, read, fields)                                            \
    {                                                                       \
        mark, read, mark ", " fields, mark ", " fields ", " MATERIAL_FIELDS \
    }
    KIND("radius", read_circle, "center"),
    KIND("points", read_polygon, "center, rotation"),
    KIND("tiles", read_tiles, "bounds"),
    KIND("half_size", read_box, "center, rotation"),
#undef KIND
};

static void read_list(struct draft *draft, const struct entry *layer, const char *key,
                      bool occluders)
{
    for (size_t i = 0; i < entry_count(layer, key); i++) {
        struct entry entry = entry_item(layer, key, i);
        size_t kind = 0;
        while (kind < COUNT_OF(kinds) - 1 && !entry_field(&entry, kinds[kind].mark))
            kind++;
        entry_allow(&entry, occluders ? kinds[kind].occluder_fields : kinds[kind].fields);
        kinds[kind].read(draft, &entry,
                         occluders
                             ? shapes_read_material(draft, &entry)
                             : (struct shape){.substance = SUBSTANCE_SHADE, .own_color = true});
    }
}

void shapes_read(struct draft *draft, const struct entry *layer)
{
    read_list(draft, layer, "occluders", true);
    read_list(draft, layer, "skylight_masks", false);
}
