#include "worker/gi2d/input/draft.h"

void draft_clear(struct draft *draft)
{
    for (size_t i = 0; i < draft->source_places.count; i++)
        free(draft->source_places.items[i]);
    free(draft->source_places.items);
    free(draft->shapes.items);
    free(draft->forms.items);
    free(draft->sides.items);
    free(draft->sources.items);
    free(draft->solid.items);
    free(draft->clear.items);
    free((void *)draft->solid_bvh.nodes);
    free((void *)draft->clear_bvh.nodes);
    for (int kind = 0; kind < MASK_COUNT; kind++)
        free(draft->masks[kind]);
}

struct plane draft_plane(const struct draft *draft)
{
    return (struct plane){.heading = &draft->heading,
                          .shapes = draft->shapes.items,
                          .shape_count = draft->shapes.count,
                          .sides = draft->sides.items,
                          .side_count = draft->sides.count,
                          .sources = draft->sources.items,
                          .source_count = draft->sources.count,
                          .solid = {draft->solid.items, draft->solid.count, draft->solid_bvh},
                          .clear = {draft->clear.items, draft->clear.count, draft->clear_bvh},
                          .masks = {draft->masks[MASK_ALBEDO], draft->masks[MASK_EMISSION]}};
}

vec2 draft_direction(const struct draft *draft, double x, double y)
{
    double cosine = cos(draft->turn), sine = sin(draft->turn);
    return (vec2){(float)(x * cosine + y * sine), (float)(y * cosine - x * sine)};
}

vec2 draft_point(const struct draft *draft, const struct entry *entry, double x, double y)
{
    x = (x - draft->center[0]) / draft->heading.unit;
    y = (y - draft->center[1]) / draft->heading.unit;
    if (fabs(x) <= DRAFT_FARTHEST && fabs(y) <= DRAFT_FARTHEST)
        return draft_direction(draft, x, y);
    entry_fail(entry, ERROR_BAD_INPUT, "it reaches more than %g pixels from the image",
               DRAFT_FARTHEST);
    return (vec2){0, 0};
}

vec2 draft_read_point(const struct draft *draft, const struct entry *entry, const char *key)
{
    double point[2];
    entry_numbers(entry, key, 2, -ENTRY_FARTHEST, ENTRY_FARTHEST, point);
    return draft_point(draft, entry, point[0], point[1]);
}

void draft_start_shape(struct draft *draft, struct shape shape, struct form form)
{
    shape.bounds = rect_empty();
    shape.first_side = (uint32_t)draft->sides.count;
    ARRAY_PUSH(draft->shapes, shape);
    ARRAY_PUSH(draft->forms, form);
}

void draft_add_side(struct draft *draft, const struct entry *entry, vec2 a, vec2 b)
{
    if (draft->sides.count == DRAFT_MOST_SIDES)
        entry_fail(entry, ERROR_TOO_LARGE, "a layer's outlines are limited to %d sides in all",
                   DRAFT_MOST_SIDES);
    if (entry->reading->failed || (a.x == b.x && a.y == b.y))
        return;
    struct shape *shape = &draft->shapes.items[draft->shapes.count - 1];
    shape->bounds = rect_join(shape->bounds, rect_between(a, b));
    shape->side_count++;
    ARRAY_PUSH(draft->sides, (struct side){a, b, (uint32_t)draft->shapes.count - 1});
}

void draft_read_bounds(const struct draft *draft, const struct entry *entry, struct cells *cells)
{
    double bounds[4];
    entry_numbers(entry, "bounds", 4, -ENTRY_FARTHEST, ENTRY_FARTHEST, bounds);
    cells->corner = draft_point(draft, entry, bounds[0], bounds[3]);
    cells->across = v2_sub(draft_point(draft, entry, bounds[2], bounds[3]), cells->corner);
    cells->down = v2_sub(draft_point(draft, entry, bounds[0], bounds[1]), cells->corner);
    if (bounds[0] >= bounds[2] || bounds[1] >= bounds[3] ||
        minf(v2_length(cells->across), v2_length(cells->down)) < 1e-3f)
        entry_fail(entry, ERROR_BAD_INPUT,
                   "bounds must be [left, bottom, right, top], with an area");
}

/* A straight piece of outline that is still growing. */
struct stretch {
    int start;
    int sign; /* 1 or -1 by which side is filled, or 0 where there is no outline */
};

static vec2 corner_of(const struct cells *cells, int x, int y)
{
    double across = (double)x / cells->width, down = (double)y / cells->height;
    return (vec2){(float)(cells->corner.x + cells->across.x * across + cells->down.x * down),
                  (float)(cells->corner.y + cells->across.y * across + cells->down.y * down)};
}

static void end_stretch(struct draft *draft, const struct entry *entry, int sign, vec2 from,
                        vec2 to)
{
    if (sign)
        draft_add_side(draft, entry, sign > 0 ? from : to, sign > 0 ? to : from);
}

static int is_filled(const struct cells *cells, const bool *filled, int x, int y)
{
    return x >= 0 && y >= 0 && x < cells->width && y < cells->height &&
           filled[(size_t)y * (size_t)cells->width + (size_t)x];
}

void draft_outline_cells(struct draft *draft, const struct entry *entry, const struct cells *cells,
                         const bool *filled)
{
    struct stretch *columns = mem_alloc((size_t)cells->width + 1, sizeof *columns);
    for (int y = 0; y <= cells->height && !entry->reading->failed; y++) {
        struct stretch row = {0};
        for (int x = 0; x <= cells->width; x++) {
            int here = is_filled(cells, filled, x, y);
            int rightwards = is_filled(cells, filled, x, y - 1) - here;
            int downwards = here - is_filled(cells, filled, x - 1, y);
            if (rightwards != row.sign) {
                end_stretch(draft, entry, row.sign, corner_of(cells, row.start, y),
                            corner_of(cells, x, y));
                row = (struct stretch){x, rightwards};
            }
            if (downwards != columns[x].sign) {
                end_stretch(draft, entry, columns[x].sign, corner_of(cells, x, columns[x].start),
                            corner_of(cells, x, y));
                columns[x] = (struct stretch){y, downwards};
            }
        }
    }
    free(columns);
}
