#include "worker/atlas/footprint.h"

#include <string.h>

#define PAD (FOOTPRINT_INSET / 2)

/* An edge in texels, and the rows whose cells it claims. */
struct stroke {
    vec2 top, bottom;
    int winding, first_row, last_row;
};

static struct stroke stroke_new(const struct shape *shape, size_t edge, int turns, int gap)
{
    vec2 from = shape_point(shape, turns, shape->outline[edge].from);
    vec2 to = shape_point(shape, turns, shape->outline[edge].to);
    struct stroke stroke = from.y < to.y
                               ? (struct stroke){.top = from, .bottom = to, .winding = 1}
                               : (struct stroke){.top = to, .bottom = from, .winding = -1};
    stroke.first_row = (int)(stroke.top.y - PAD);
    stroke.last_row = (int)(stroke.bottom.y + PAD) + gap;
    return stroke;
}

/* The part of an edge in the band that is smeared onto a row. Its winding counts if it crosses the
 * middle of the band. */
static struct crossing cross_row(const struct stroke *stroke, int row, int gap)
{
    vec2 span = v2_sub(stroke->bottom, stroke->top);
    float a = stroke->top.x, b = stroke->bottom.x;
    float above = row - gap - PAD - stroke->top.y, below = row + 1 + PAD - stroke->top.y;
    if (above > 0 && above < span.y)
        a = stroke->top.x + span.x * (above / span.y);
    if (below > 0 && below < span.y)
        b = stroke->top.x + span.x * (below / span.y);
    float middle = row + (1 - gap) / 2.0f;
    bool crosses = stroke->top.y <= middle && middle < stroke->bottom.y;
    return (struct crossing){minf(a, b), maxf(a, b), crosses ? stroke->winding : 0};
}

/* Lists the crossings row by row, each row from left to right. */
static void find_crossings(struct footprint *footprint, const struct shape *shape, int turns,
                           int gap)
{
    ARRAY_RESERVE(footprint->row_ends, footprint->height + 1);
    int *next = memset(footprint->row_ends.items, 0, (footprint->height + 1) * sizeof *next);
    for (size_t edge = 0; edge < shape->edge_count; edge++) {
        struct stroke stroke = stroke_new(shape, edge, turns, gap);
        next[stroke.first_row]++;
        next[stroke.last_row + 1]--;
    }
    int total = 0;
    for (int row = 0, count = 0; row < footprint->height; row++) {
        count += next[row];
        next[row] = total;
        total += count;
    }
    ARRAY_RESERVE(footprint->crossings, total);
    for (size_t edge = 0; edge < shape->edge_count; edge++) {
        struct stroke stroke = stroke_new(shape, edge, turns, gap);
        for (int row = stroke.first_row; row <= stroke.last_row; row++)
            footprint->crossings.items[next[row]++] = cross_row(&stroke, row, gap);
    }
}

static int compare_crossings(const void *left, const void *right)
{
    const struct crossing *a = left, *b = right;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

/* Most rows have a handful, for which qsort would take several times as long. */
static void sort_crossings(struct crossing *crossings, int count)
{
    if (count > 48)
        qsort(crossings, count, sizeof *crossings, compare_crossings);
    for (int i = 1; i < count; i++) {
        struct crossing moved = crossings[i];
        int at = i;
        for (; at > 0 && crossings[at - 1].begin > moved.begin; at--)
            crossings[at] = crossings[at - 1];
        crossings[at] = moved;
    }
}

/* Between two crossings there is no edge, so the winding tells whether that stretch is inside. */
static struct span fill_row(struct footprint *footprint, int row, int gap)
{
    int first = row ? footprint->row_ends.items[row - 1] : 0;
    int count = footprint->row_ends.items[row] - first;
    struct crossing *crossings = footprint->crossings.items + first;
    sort_crossings(crossings, count);
    struct span widest = {row, 0, 0};
    for (int i = 0; i < count;) {
        struct span span = {row, (int)(crossings[i].begin - PAD), 0};
        int winding = 0;
        do {
            span.end = maxi(span.end, (int)(crossings[i].end + PAD) + 1 + gap);
            winding += crossings[i++].winding;
        } while (i < count && (winding || (int)(crossings[i].begin - PAD) <= span.end + gap));
        ARRAY_PUSH(footprint->spans, span);
        if (span.end - span.begin > widest.end - widest.begin)
            widest = span;
    }
    return widest;
}

static int overlap(struct span a, struct span b)
{
    return mini(a.end, b.end) - maxi(a.begin, b.begin);
}

/* Grows a rectangle from the widest row, always towards the side that narrows it less. */
static void find_core(struct footprint *footprint)
{
    const struct span *rows = footprint->widest.items;
    struct span span = rows[0];
    for (int row = 1; row < footprint->height; row++)
        if (rows[row].end - rows[row].begin > span.end - span.begin)
            span = rows[row];
    int best = 0;
    for (int top = span.row, bottom = span.row + 1; span.end > span.begin;) {
        if ((span.end - span.begin) * (bottom - top) > best) {
            best = (span.end - span.begin) * (bottom - top);
            footprint->core.x = span.begin;
            footprint->core.y = top;
            footprint->core.width = span.end - span.begin;
            footprint->core.height = bottom - top;
        }
        int above = top > 0 ? overlap(span, rows[top - 1]) : 0;
        int below = bottom < footprint->height ? overlap(span, rows[bottom]) : 0;
        if (above <= 0 && below <= 0)
            break;
        struct span next = above > below ? rows[--top] : rows[bottom++];
        span = (struct span){0, maxi(span.begin, next.begin), mini(span.end, next.end)};
    }
}

void footprint_draw(struct footprint *footprint, const struct shape *shape, int turns, int gap)
{
    footprint->core.x = footprint->core.y = 0;
    footprint->core.width = footprint->width = (turns & 1 ? shape->height : shape->width) + gap;
    footprint->core.height = footprint->height = (turns & 1 ? shape->width : shape->height) + gap;
    footprint->spans.count = footprint->widest.count = 0;
    if (!shape->outline)
        return;
    find_crossings(footprint, shape, turns, gap);
    for (int row = 0; row < footprint->height; row++) {
        struct span widest = fill_row(footprint, row, gap);
        ARRAY_PUSH(footprint->widest, widest);
    }
    find_core(footprint);
    if (footprint->core.width == footprint->width && footprint->core.height == footprint->height)
        footprint->spans.count = 0;
}

void footprint_turn_over(struct footprint *footprint)
{
    for (size_t i = 0; i < footprint->spans.count; i++) {
        struct span *span = &footprint->spans.items[i];
        *span = (struct span){footprint->height - 1 - span->row, footprint->width - span->end,
                              footprint->width - span->begin};
    }
    footprint->core.x = footprint->width - footprint->core.x - footprint->core.width;
    footprint->core.y = footprint->height - footprint->core.y - footprint->core.height;
}

void footprint_free(struct footprint *footprint)
{
    free(footprint->spans.items);
    free(footprint->crossings.items);
    free(footprint->row_ends.items);
    free(footprint->widest.items);
}
