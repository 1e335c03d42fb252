#include "worker/gi2d/light/shaft.h"

#include <string.h>

/* A wide source is looked at from points about this far apart. Light that all views miss would have
 * to pass two slits in a row, each narrower than that. */
#define VIEW_SPACING 16
#define AREA_VIEWS 3

struct spot {
    double u, v;
};

INLINED double lesser(double a, double b)
{
    return a < b ? a : b;
}

INLINED double greater(double a, double b)
{
    return a > b ? a : b;
}

INLINED struct spot spot_of(const struct shaft *shaft, vec2 point)
{
    double x = point.x - shaft->center[0], y = point.y - shaft->center[1];
    return (struct spot){x * shaft->axis[0] + y * shaft->axis[1],
                         y * shaft->axis[0] - x * shaft->axis[1]};
}

/* How far a rectangle reaches from its centre along a direction. */
INLINED double reach_of(struct rect rect, double x, double y)
{
    return (fabs(x) * rect_size(rect).x + fabs(y) * rect_size(rect).y) / 2;
}

static void add_views(struct shaft *shaft, bool from_source, double half_width, int count)
{
    for (int i = 0; i < count; i++) {
        struct shaft_view *view = &shaft->views[shaft->view_count++];
        view->from_source = from_source;
        view->across = count > 1 ? half_width * (2.0 * i / (count - 1) - 1) : 0;
        gaps_open(&view->gaps, 0, 1);
    }
}

/* All that is past `limit` in the direction (u, v) is outside the shaft. */
static void set_fence(struct shaft *shaft, int index, double u, double v, double limit)
{
    double x = u * shaft->axis[0] - v * shaft->axis[1], y = u * shaft->axis[1] + v * shaft->axis[0];
    double at = x * shaft->center[0] + y * shaft->center[1];
    shaft->fence_x[index] = (float)x;
    shaft->fence_y[index] = (float)y;
    shaft->fence_at[index] = (float)(limit + at);
}

static void start_views(struct shaft *shaft, bool wide)
{
    shaft->view_count = 0;
    if (shaft->near_u < shaft->far_u && wide) {
        double count = 2 + 2 * shaft->far_width / VIEW_SPACING;
        add_views(shaft, true, shaft->far_width, (int)lesser(count, SHAFT_MOST_VIEWS - AREA_VIEWS));
        add_views(shaft, false, shaft->near_width, AREA_VIEWS);
    } else if (shaft->near_u < shaft->far_u) {
        add_views(shaft, true, 0, 1);
    }
    shaft->open_views = shaft->view_count;
}

void shaft_start(struct shaft *shaft, const struct source *source, struct rect area)
{
    shaft->source = source;
    shaft->area = area;
    shaft->center[0] = rect_center(area).x;
    shaft->center[1] = rect_center(area).y;
    double x = ((double)source->a.x + source->b.x) / 2 - shaft->center[0];
    double y = ((double)source->a.y + source->b.y) / 2 - shaft->center[1];
    double distance = sqrt(x * x + y * y);
    x = shaft->axis[0] = distance > 0 ? x / distance : 1;
    y = shaft->axis[1] = distance > 0 ? y / distance : 0;

    /* Half the depth and width of each end. The shaft is the hull of these two boxes. */
    vec2 along = v2_scale(v2_sub(source->b, source->a), 0.5f);
    struct spot near = {reach_of(area, x, y), reach_of(area, y, x)};
    struct spot far = {fabs(along.x * x + along.y * y) + source->radius,
                       fabs(along.y * x - along.x * y) + source->radius};
    /* It is within width + widening * U of its axis. */
    double side = near.v > far.v ? 1 : -1, run = distance + side * (far.u - near.u);
    double widest = greater(near.v, far.v), widening = run > 0 ? (far.v - near.v) / run : 0;
    double width = run > 0 ? near.v - widening * side * near.u : widest;
    set_fence(shaft, 0, -1, 0, greater(near.u, far.u - distance));
    set_fence(shaft, 1, 1, 0, greater(near.u, distance + far.u));
    set_fence(shaft, 2, -widening, 1, width);
    set_fence(shaft, 3, -widening, -1, width);
    shaft->near_u = near.u;
    shaft->far_u = distance - far.u;
    shaft->near_width = lesser(width + widening * shaft->near_u, widest);
    shaft->far_width = lesser(width + widening * shaft->far_u, widest);
    start_views(shaft, far.v > 0);
}

void shaft_clear(struct shaft *shaft)
{
    for (int i = 0; i < SHAFT_MOST_VIEWS; i++)
        free(shaft->views[i].gaps.items);
}

typedef int32_t verdicts __attribute__((vector_size(16)));

static bool any_of(verdicts each)
{
    uint64_t halves[2];
    memcpy(halves, &each, sizeof halves);
    return halves[0] | halves[1];
}

INLINED verdicts beyond(const struct shaft *shaft, vec2 point)
{
    return shaft->fence_x * point.x + shaft->fence_y * point.y > shaft->fence_at;
}

bool shaft_meets(const struct shaft *shaft, struct rect bounds)
{
    return !any_of(beyond(shaft, bounds.min) & beyond(shaft, bounds.max) &
                   beyond(shaft, (vec2){bounds.min.x, bounds.max.y}) &
                   beyond(shaft, (vec2){bounds.max.x, bounds.min.y}));
}

size_t shaft_sift(const struct shaft *shaft, const struct blocker *blockers, size_t count,
                  struct blocker *kept)
{
    size_t kept_count = 0;
    for (size_t i = 0; i < count; i++) {
        kept[kept_count] = blockers[i];
        kept_count += !any_of(beyond(shaft, blockers[i].a) & beyond(shaft, blockers[i].b));
    }
    return kept_count;
}

/* Whether both ends of the shaft are wholly on one side of the edge's line. */
static bool passes_by(const struct shaft *shaft, const struct blocker *edge)
{
    const struct source *source = shaft->source;
    double x = (double)edge->b.y - edge->a.y, y = (double)edge->a.x - edge->b.x;
    double line = x * edge->a.x + y * edge->a.y;
    double area = x * shaft->center[0] + y * shaft->center[1] - line, side = area > 0 ? 1 : -1;
    if (area * side <= reach_of(shaft->area, x, y))
        return false;
    double nearest = lesser((x * source->a.x + y * source->a.y - line) * side,
                            (x * source->b.x + y * source->b.y - line) * side);
    return nearest > 0 && nearest * nearest > (x * x + y * y) * source->radius * source->radius;
}

/* Moves `end` along its edge until U is within bounds, which some of the edge must be. */
INLINED struct spot clip(struct spot end, struct spot other, double least_u, double most_u)
{
    double u = lesser(greater(end.u, least_u), most_u);
    return u == end.u
               ? end
               : (struct spot){u, end.v + (other.v - end.v) * (u - end.u) / (other.u - end.u)};
}

/* Where `at` appears on the far end of a view, from 0 to 1. */
INLINED float project(const struct shaft *shaft, const struct shaft_view *view, struct spot at)
{
    double depth = view->from_source ? shaft->far_u - at.u : at.u - shaft->near_u;
    double v = view->across + (at.v - view->across) * (shaft->far_u - shaft->near_u) / depth;
    return (float)(v / (view->from_source ? shaft->near_width : shaft->far_width) * 0.5 + 0.5);
}

/* Keeps a view's depths above zero. */
#define CLEARANCE 1e-4

/* For a point source: whether the edges so far hide all that this one could. */
static bool is_hidden(const struct shaft *shaft, struct spot a, struct spot b)
{
    if (shaft->view_count != 1 || greater(a.u, b.u) > shaft->far_u - CLEARANCE)
        return false;
    float first = project(shaft, shaft->views, a), second = project(shaft, shaft->views, b);
    return !gaps_meet(&shaft->views->gaps, minf(first, second), maxf(first, second));
}

static void cover(struct shaft *shaft, struct spot a, struct spot b)
{
    double least_u = shaft->near_u + CLEARANCE, most_u = shaft->far_u - CLEARANCE;
    if (greater(a.u, b.u) < least_u || lesser(a.u, b.u) > most_u || least_u > most_u)
        return;
    struct spot ends[2] = {clip(a, b, least_u, most_u), clip(b, a, least_u, most_u)};
    for (struct shaft_view *view = shaft->views; view < shaft->views + shaft->view_count; view++) {
        if (!view->gaps.count)
            continue;
        float first = project(shaft, view, ends[0]), second = project(shaft, view, ends[1]);
        gaps_cover(&view->gaps, minf(first, second), maxf(first, second), v3_splat(0));
        shaft->open_views -= !view->gaps.count;
    }
}

bool shaft_take(struct shaft *shaft, const struct blocker *edge)
{
    struct spot a = spot_of(shaft, edge->a), b = spot_of(shaft, edge->b);
    if (passes_by(shaft, edge) || is_hidden(shaft, a, b))
        return false;
    if (!edge->tint)
        cover(shaft, a, b);
    return true;
}

void shaft_narrow(struct shaft *shaft)
{
    const gap_list *gaps = &shaft->views->gaps;
    if (shaft->view_count != 1 || !gaps->count)
        return;
    double slope = shaft->near_width / (shaft->far_u - shaft->near_u);
    double left = slope * (2 * gaps->items[gaps->count - 1].high - 1);
    double right = slope * (1 - 2 * gaps->items[0].low);
    set_fence(shaft, 2, left, 1, left * shaft->far_u);
    set_fence(shaft, 3, right, -1, right * shaft->far_u);
}
