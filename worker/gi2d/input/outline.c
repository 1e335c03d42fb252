/* The outline of the solids' union: sides are cut where they meet, and covered parts dropped. So no
 * element is half buried, and distances inside overlapping shapes come out right. */
#include "worker/gi2d/input/draft.h"

#include <stdatomic.h>

enum {
    BATCH_SIDES = 1024,
    /* A shape with more is searched through the tree. */
    FEW_SIDES = 64
};

/* Shapes that all overlap take time that grows with the cube of their number. */
#define MOST_WORK 400000000

/* In pixels. Both grow with the distance from the image. */
#define EDGE_LENGTH 128
#define ELEMENT_LENGTH 4
#define ELEMENT_GROWTH (1 / 16.0f)
/* Past this many, elements grow. */
#define USUAL_ELEMENTS 300000
#define MOST_EDGES 4000000

typedef struct {
    double x, y;
} exact2;

struct boxed_shape {
    struct rect bounds;
    uint32_t index;
};

struct batch {
    ARRAY(struct edge) edges;
    ARRAY(double) cuts;
    uint64_t work;
};

struct outliner {
    const struct draft *draft;
    struct side *sides;
    struct boxed_shape *solids;
    struct bvh side_bvh, solid_bvh;
    struct rect image;
    struct batch *batches;
    _Atomic uint64_t work;
};

static struct rect side_bounds(const void *item)
{
    return rect_between(((const struct side *)item)->a, ((const struct side *)item)->b);
}

static struct rect edge_bounds(const void *item)
{
    return rect_between(((const struct edge *)item)->a, ((const struct edge *)item)->b);
}

static struct rect shape_bounds(const void *item)
{
    return ((const struct boxed_shape *)item)->bounds;
}

/* `along` is a share of the side, and `out` a multiple of its length to its right. */
static exact2 point_of(const struct side *side, double along, double out)
{
    double x = (double)side->b.x - side->a.x, y = (double)side->b.y - side->a.y;
    return (exact2){side->a.x + x * along + y * out, side->a.y + y * along - x * out};
}

/* The reverse: x is `along` and y `out`. */
static exact2 place_of(const struct side *side, vec2 point)
{
    double x = (double)side->b.x - side->a.x, y = (double)side->b.y - side->a.y;
    double dx = (double)point.x - side->a.x, dy = (double)point.y - side->a.y;
    return (exact2){(dx * x + dy * y) / (x * x + y * y), (dx * y - dy * x) / (x * x + y * y)};
}

static vec2 rounded(exact2 point)
{
    return (vec2){(float)point.x, (float)point.y};
}

static bool passes_left_of(const struct side *side, exact2 point)
{
    vec2 a = side->a, b = side->b;
    return (a.y > point.y) != (b.y > point.y) &&
           a.x + ((double)b.x - a.x) * (point.y - a.y) / ((double)b.y - a.y) < point.x;
}

static bool contains(const struct outliner *outliner, uint32_t index, exact2 point,
                     struct batch *batch)
{
    const struct shape *shape = &outliner->draft->shapes.items[index];
    bool inside = false;
    if (shape->side_count <= FEW_SIDES) {
        for (uint32_t i = 0; i < shape->side_count; i++)
            inside ^= passes_left_of(&outliner->draft->sides.items[shape->first_side + i], point);
        batch->work += shape->side_count;
        return inside;
    }
    struct rect row = rect_between((vec2){shape->bounds.min.x, (float)point.y}, rounded(point));
    struct bvh_walk walk;
    bvh_start(&walk, outliner->side_bvh, row.min);
    for (const struct bvh_node *leaf; (leaf = bvh_next_in(&walk, row)); batch->work += leaf->count)
        for (uint32_t i = leaf->first; i < leaf->first + leaf->count; i++)
            inside ^=
                outliner->sides[i].shape == index && passes_left_of(&outliner->sides[i], point);
    return inside;
}

/* Whether another solid lies outside the piece, or has the same face and is the later of the two.
 */
static bool is_covered(const struct outliner *outliner, uint32_t own, exact2 outside, exact2 inside,
                       struct batch *batch)
{
    bool clear = outliner->draft->shapes.items[own].substance == SUBSTANCE_CLEAR;
    struct rect area = rect_between(rounded(outside), rounded(inside));
    struct bvh_walk walk;
    bvh_start(&walk, outliner->solid_bvh, area.min);
    for (const struct bvh_node *leaf; (leaf = bvh_next_in(&walk, area)); batch->work++) {
        for (uint32_t i = leaf->first; i < leaf->first + leaf->count; i++) {
            uint32_t other = outliner->solids[i].index;
            if (other != own && rects_meet(outliner->solids[i].bounds, area) &&
                (contains(outliner, other, outside, batch) ||
                 ((clear || other > own) && contains(outliner, other, inside, batch))))
                return true;
        }
    }
    return false;
}

/* 1 if the piece around `along` stays, -1 if it stays but runs the wrong way, 0 if it goes. */
static int judge(const struct outliner *outliner, const struct side *side, double along,
                 double skin, struct batch *batch)
{
    bool backwards = outliner->draft->forms.items[side->shape].tangled &&
                     contains(outliner, side->shape, point_of(side, along, skin / 4), batch);
    if (backwards && contains(outliner, side->shape, point_of(side, along, -skin / 4), batch))
        return 0;
    int sign = backwards ? -1 : 1;
    /* Unequal offsets, so that rounding cannot make each of two faces yield to the other. */
    return is_covered(outliner, side->shape, point_of(side, along, sign * skin),
                      point_of(side, along, -sign * skin / 4), batch)
               ? 0
               : sign;
}

static void cut_at(struct batch *batch, double along)
{
    if (along > 0 && along < 1)
        ARRAY_PUSH(batch->cuts, along);
}

static void cut_by(const struct side *side, const struct side *other, double skin,
                   struct batch *batch)
{
    exact2 a = place_of(side, other->a), b = place_of(side, other->b);
    if (fabs(a.y) <= skin)
        cut_at(batch, a.x);
    if (fabs(b.y) <= skin)
        cut_at(batch, b.x);
    if ((a.y > 0) != (b.y > 0))
        cut_at(batch, a.x + (b.x - a.x) * a.y / (a.y - b.y));
}

static int doubles_ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The last cut is the side's end. */
static void find_cuts(const struct outliner *outliner, const struct side *side, double skin,
                      struct batch *batch)
{
    const struct draft *draft = outliner->draft;
    struct rect area =
        rect_widen(side_bounds(side), (float)skin * v2_length(v2_sub(side->b, side->a)));
    batch->cuts.count = 0;
    struct bvh_walk walk;
    bvh_start(&walk, outliner->side_bvh, area.min);
    for (const struct bvh_node *leaf; (leaf = bvh_next_in(&walk, area));
         batch->work += leaf->count) {
        for (uint32_t i = leaf->first; i < leaf->first + leaf->count; i++) {
            const struct side *other = &outliner->sides[i];
            bool matters = other->shape == side->shape
                               ? draft->forms.items[side->shape].tangled
                               : draft->shapes.items[other->shape].substance == SUBSTANCE_SOLID;
            if (matters && rects_meet(side_bounds(other), area))
                cut_by(side, other, skin, batch);
        }
    }
    ARRAY_PUSH(batch->cuts, 1);
    qsort(batch->cuts.items, batch->cuts.count, sizeof(double), doubles_ascending);
}

static float distance_from_image(const struct outliner *outliner, const struct edge *edge)
{
    return sqrtf(rects_distance_squared(edge_bounds(edge), outliner->image));
}

static void add_edge(const struct outliner *outliner, const struct side *side, double from,
                     double to, struct batch *batch)
{
    struct edge edge = {.a = rounded(point_of(side, from, 0)),
                        .b = rounded(point_of(side, to, 0)),
                        .shape = side->shape};
    vec2 along = v2_sub(edge.b, edge.a), normal = outward_normal(side->a, side->b);
    if (v2_length(along) > EDGE_LENGTH + distance_from_image(outliner, &edge)) {
        add_edge(outliner, side, from, (from + to) / 2, batch);
        add_edge(outliner, side, (from + to) / 2, to, batch);
        return;
    }
    normal = v2_scale(normal, to > from ? 1 : -1);
    /* Solid edges overlap, so that no ray slips between. Clear ones step back, so that a ray can
     * tell apart those of two shapes that touch. */
    bool solid = outliner->draft->shapes.items[side->shape].substance == SUBSTANCE_SOLID;
    vec2 shift = solid ? (vec2){-normal.y, normal.x} : v2_scale(normal, -1);
    float skin = plane_skin(&outliner->draft->heading.pixels, edge.a);
    edge.a = v2_madd(edge.a, shift, solid ? -skin : skin);
    edge.b = v2_madd(edge.b, shift, skin);
    if (v2_length(v2_sub(edge.b, edge.a)) > 0)
        ARRAY_PUSH(batch->edges, edge);
    batch->work += MOST_WORK / MOST_EDGES;
}

static bool has_time(struct outliner *outliner, struct batch *batch)
{
    if (batch->work > BATCH_SIDES * FEW_SIDES) {
        outliner->work += batch->work;
        batch->work = 0;
    }
    return outliner->work <= MOST_WORK;
}

static void trim_side(struct outliner *outliner, const struct side *side, struct batch *batch)
{
    /* As a share of its length. */
    vec2 innermost = v2_lerp(side->a, side->b, v2_nearest_share(side->a, side->b, (vec2){0, 0}));
    double skin = plane_skin(&outliner->draft->heading.pixels, innermost) /
                  hypot((double)side->b.x - side->a.x, (double)side->b.y - side->a.y);
    find_cuts(outliner, side, skin, batch);
    double start = 0, last = 0;
    int running = 0;
    for (size_t i = 0; i <= batch->cuts.count && has_time(outliner, batch); i++) {
        double cut = i < batch->cuts.count ? batch->cuts.items[i] : 1;
        if (cut < 1 ? cut - last < skin / 4 : cut == last && i < batch->cuts.count)
            continue;
        int sign = cut > last ? judge(outliner, side, (last + cut) / 2, skin, batch) : 0;
        if (sign != running && running)
            add_edge(outliner, side, running > 0 ? start : last, running > 0 ? last : start, batch);
        start = sign == running ? start : last;
        running = sign;
        last = cut;
    }
}

static void trim_batch(void *context, size_t index, int thread)
{
    (void)thread;
    struct outliner *outliner = context;
    struct batch *batch = &outliner->batches[index];
    const struct draft *draft = outliner->draft;
    for (size_t i = index * BATCH_SIDES; i < (index + 1) * BATCH_SIDES && i < draft->sides.count;
         i++)
        if (draft->shapes.items[outliner->sides[i].shape].substance != SUBSTANCE_SHADE &&
            has_time(outliner, batch))
            trim_side(outliner, &outliner->sides[i], batch);
    outliner->work += batch->work;
    free(batch->cuts.items);
}

/* With a spacing of at least `least`. Returns how many elements there are after these. */
static uint32_t number_elements(const struct outliner *outliner, struct edge *edges, size_t count,
                                float least, uint32_t first)
{
    for (size_t i = 0; i < count; i++) {
        float spacing = least + distance_from_image(outliner, &edges[i]) * ELEMENT_GROWTH;
        edges[i].first_element = first;
        edges[i].element_count =
            (uint32_t)maxf(v2_length(v2_sub(edges[i].b, edges[i].a)) / spacing + 0.5f, 1);
        first += edges[i].element_count;
    }
    return first;
}

static uint32_t number_all(const struct outliner *outliner, struct draft *draft, float least)
{
    return number_elements(
        outliner, draft->clear.items, draft->clear.count, least,
        number_elements(outliner, draft->solid.items, draft->solid.count, least, 0));
}

static void collect(struct draft *draft, struct batch *batches, size_t count)
{
    for (struct batch *batch = batches; batch < batches + count; batch++) {
        for (size_t i = 0; i < batch->edges.count; i++) {
            if (draft->shapes.items[batch->edges.items[i].shape].substance == SUBSTANCE_SOLID)
                ARRAY_PUSH(draft->solid, batch->edges.items[i]);
            else
                ARRAY_PUSH(draft->clear, batch->edges.items[i]);
        }
        free(batch->edges.items);
    }
}

void outline_build(struct draft *draft, const struct entry *layer, struct pool *pool)
{
    size_t side_count = draft->sides.count, solid_count = 0;
    size_t batch_count = (side_count + BATCH_SIDES - 1) / BATCH_SIDES;
    vec2 half = v2_scale(raster_extent(&draft->heading.pixels), 0.5f);
    struct outliner outliner = {.draft = draft,
                                .sides =
                                    mem_copy(draft->sides.items, side_count, sizeof(struct side)),
                                .solids = mem_alloc(draft->shapes.count, sizeof *outliner.solids),
                                .image = {v2_scale(half, -1), half},
                                .batches = mem_alloc(batch_count, sizeof *outliner.batches)};
    for (uint32_t i = 0; i < draft->shapes.count; i++)
        if (draft->shapes.items[i].substance == SUBSTANCE_SOLID &&
            draft->shapes.items[i].side_count)
            outliner.solids[solid_count++] = (struct boxed_shape){draft->shapes.items[i].bounds, i};
    outliner.side_bvh = bvh_build(outliner.sides, side_count, sizeof(struct side), side_bounds);
    outliner.solid_bvh =
        bvh_build(outliner.solids, solid_count, sizeof *outliner.solids, shape_bounds);
    pool_for(pool, batch_count, trim_batch, &outliner);
    collect(draft, outliner.batches, batch_count);
    if (outliner.work > MOST_WORK) {
        entry_fail(layer, ERROR_TOO_LARGE, "the occluders cross and overlap too often; merge them");
    } else {
        draft->solid_bvh =
            bvh_build(draft->solid.items, draft->solid.count, sizeof(struct edge), edge_bounds);
        draft->clear_bvh =
            bvh_build(draft->clear.items, draft->clear.count, sizeof(struct edge), edge_bounds);
        float crowding = (float)number_all(&outliner, draft, ELEMENT_LENGTH) / USUAL_ELEMENTS;
        draft->heading.element_count =
            number_all(&outliner, draft, ELEMENT_LENGTH * maxf(crowding, 1));
    }
    free(outliner.batches);
    free(outliner.sides);
    free(outliner.solids);
    free((void *)outliner.side_bvh.nodes);
    free((void *)outliner.solid_bvh.nodes);
}
