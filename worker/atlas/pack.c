/* Each row of cells is a list of its free stretches, so the work depends on the number of pieces
 * and their heights, and hardly on the page's area. */
#include "worker/atlas/pack.h"

#include "worker/atlas/sets.h"

#include <limits.h>

enum {
    SIZE_CLASSES = 56,
    ROWS_PER_STRIDE = 4,
    NOWHERE = INT_MAX / 2
};

struct stretch {
    uint16_t begin, end;
};

struct row {
    size_t first; /* in packer.stretches */
    uint16_t count, capacity;
    uint16_t widest; /* of its stretches */
};

struct place {
    int x, y;
};

struct packer {
    int width, gap;
    int period; /* rows from one page to the next; the last of them is never free */
    ARRAY(struct row) rows;
    ARRAY(struct stretch) stretches;
    struct footprint footprints[2];
    /* Where the search for a piece of about this size last ended. There is rarely room before. */
    struct place cursors[2][SIZE_CLASSES][SIZE_CLASSES];
};

/* Sizes fall into 1 << `bits` classes for each doubling. */
static int size_class(int size, int bits)
{
    int shift = maxi(31 - bits - __builtin_clz(size), 0);
    return (shift << bits) + (size >> shift);
}

/* Searches for rectangles are cheap, so they can start afresh more often. */
static struct place *cursor_for(struct packer *packer, const struct footprint *footprint)
{
    bool is_box = !footprint->spans.count;
    return &packer->cursors[is_box][size_class(footprint->width, 1 + is_box)]
                           [size_class(footprint->height, 1 + is_box)];
}

static void reserve_row(struct packer *packer, struct row *row, int capacity)
{
    size_t first = packer->stretches.count;
    ARRAY_RESERVE(packer->stretches, first + capacity);
    struct stretch *stretches = packer->stretches.items;
    memcpy(stretches + first, stretches + row->first, row->count * sizeof *stretches);
    packer->stretches.count += capacity;
    row->first = first;
    row->capacity = capacity;
}

static void extend(struct packer *packer, int row_count)
{
    for (int y = packer->rows.count; y < row_count; y++) {
        struct row row = {0};
        reserve_row(packer, &row, 4);
        if ((y + 1) % packer->period) {
            packer->stretches.items[row.first] = (struct stretch){0, packer->width};
            row.count = 1;
            row.widest = packer->width;
        }
        ARRAY_PUSH(packer->rows, row);
    }
}

/* The number of the first stretch that reaches `end`. */
static inline int find_stretch(const struct stretch *stretches, int count, int end)
{
    int low = 0;
    for (; count > 1; count -= count / 2)
        low += stretches[low + count / 2 - 1].end < end ? count / 2 : 0;
    return low + (count && stretches[low].end < end);
}

/* The first place from `x` on where a row has `width` free cells, or NOWHERE. */
static inline int next_room(struct packer *packer, int y, int x, int width)
{
    struct row *row = &packer->rows.items[y];
    if (row->widest < width)
        return NOWHERE;
    const struct stretch *stretches = packer->stretches.items + row->first;
    int first = find_stretch(stretches, row->count, x + width);
    for (int i = first; i < row->count; i++)
        if (stretches[i].end - stretches[i].begin >= width)
            return maxi(x, stretches[i].begin);
    return NOWHERE;
}

/* Slides the footprint right until its core is free. If it never is, `*skip` becomes the number of
 * rows to go down before it could be: the rows that stopped it must not all be under it again. */
static int slide_core(struct packer *packer, const struct footprint *footprint, struct place at,
                      int *skip)
{
    int height = footprint->core.height, last_x = packer->width - footprint->width;
    int highest = at.x > 0 ? 0 : height - 1;
    for (int row = height - 1; row >= 0; row--) {
        int x = next_room(packer, at.y + footprint->core.y + row, at.x + footprint->core.x,
                          footprint->core.width) -
                footprint->core.x;
        if (x == at.x)
            continue;
        highest = mini(highest, row);
        if (x > last_x) {
            *skip = highest + 1;
            return NOWHERE;
        }
        at.x = x;
        row = height;
    }
    return at.x;
}

/* Slides it on until all its spans are free. They are tried in a scattered order, since
 * neighbouring rows mostly give the same answer. */
static int slide_spans(struct packer *packer, const struct footprint *footprint, struct place at)
{
    int count = footprint->spans.count, last_x = packer->width - footprint->width;
    int stride = count ? 1000003 % count : 0; /* a prime, so that every span has its turn */
    for (int i = 0, passed = 0; passed < count; i += stride - (i + stride >= count ? count : 0)) {
        struct span span = footprint->spans.items[i];
        int x = next_room(packer, at.y + span.row, at.x + span.begin, span.end - span.begin) -
                span.begin;
        if (x > last_x)
            return NOWHERE;
        passed = x == at.x ? passed + 1 : 1;
        at.x = x;
    }
    return at.x;
}

/* Tries one row of places, and returns the first x that is free, or NOWHERE and `*skip`. */
static int try_row(struct packer *packer, const struct footprint *footprint, struct place at,
                   int *skip)
{
    int rows_left = packer->period - 1 - at.y % packer->period;
    if (footprint->height > rows_left) {
        *skip = rows_left + 1;
        return NOWHERE;
    }
    extend(packer, at.y + footprint->height);
    at.x = slide_core(packer, footprint, at, skip);
    return at.x == NOWHERE ? NOWHERE : slide_spans(packer, footprint, at);
}

/* The first free place in reading order, unless the footprint would end below `bottom` there. A
 * shape that is not a rectangle is tried only every few rows, and then pushed back up. */
static struct place find_place(struct packer *packer, const struct footprint *footprint, int bottom)
{
    struct place *cursor = cursor_for(packer, footprint);
    int stride = footprint->spans.count
                     ? 1 + mini(footprint->width, footprint->height) / ROWS_PER_STRIDE
                     : 1;
    struct place at = {mini(cursor->x, packer->width - footprint->width), cursor->y};
    for (int back = 0; at.y + footprint->height <= bottom;) {
        int skip = 1;
        at.x = try_row(packer, footprint, at, &skip);
        if (at.x == NOWHERE) {
            /* The first row of a page is never passed over, or the page might stay empty. */
            back = maxi(mini(stride, packer->period - at.y % packer->period) - skip, 0);
            at = (struct place){0, at.y + skip + back};
            continue;
        }
        for (; back > 0; back /= 2) {
            struct place higher = {0, at.y - (back + 1) / 2};
            higher.x = try_row(packer, footprint, higher, &skip);
            at = higher.x == NOWHERE ? at : higher;
        }
        return *cursor = at;
    }
    *cursor = at;
    return (struct place){NOWHERE, NOWHERE};
}

/* What is left on either side is dropped if nothing could use it. */
static void take_span(struct packer *packer, struct span span)
{
    struct row *row = &packer->rows.items[span.row];
    if (row->count == row->capacity)
        reserve_row(packer, row, 2 * row->capacity);
    struct stretch *stretches = packer->stretches.items + row->first;
    int i = find_stretch(stretches, row->count, span.end), count = 0;
    struct stretch rests[2];
    bool was_widest = stretches[i].end - stretches[i].begin == row->widest;
    if (span.begin - stretches[i].begin > packer->gap)
        rests[count++] = (struct stretch){stretches[i].begin, span.begin};
    if (stretches[i].end - span.end > packer->gap)
        rests[count++] = (struct stretch){span.end, stretches[i].end};
    if (count != 1)
        memmove(stretches + i + count, stretches + i + 1, (row->count - i - 1) * sizeof *rests);
    for (int k = 0; k < count; k++)
        stretches[i + k] = rests[k];
    row->count += count - 1;
    if (was_widest) {
        row->widest = 0;
        for (int k = 0; k < row->count; k++)
            row->widest = maxi(row->widest, stretches[k].end - stretches[k].begin);
    }
}

static void take(struct packer *packer, const struct footprint *footprint, struct place at)
{
    for (size_t i = 0; i < footprint->spans.count; i++) {
        struct span span = footprint->spans.items[i];
        take_span(packer, (struct span){at.y + span.row, at.x + span.begin, at.x + span.end});
    }
    for (int row = 0; row < footprint->height && !footprint->spans.count; row++)
        take_span(packer, (struct span){at.y + row, at.x, at.x + footprint->width});
}

/* Of the ways to turn a piece, takes the one that ends highest. Returns the row below it. */
static int place_piece(struct packer *packer, struct piece *piece)
{
    struct place best = {NOWHERE, NOWHERE};
    int bottom = NOWHERE;
    bool is_square = piece->shape.width == piece->shape.height;
    for (int quarter = 0; quarter < (piece->may_turn ? 2 : 1); quarter++) {
        struct footprint *footprint = &packer->footprints[quarter];
        if (quarter && is_square && !packer->footprints[0].spans.count)
            break;
        footprint_draw(footprint, &piece->shape, quarter, packer->gap);
        for (int turns = quarter; turns < 4 && footprint->width <= packer->width; turns += 2) {
            struct place at = find_place(packer, footprint, bottom);
            if (at.x != NOWHERE && (at.y + footprint->height < bottom || at.x < best.x)) {
                best = at;
                bottom = at.y + footprint->height;
                piece->turns = turns;
            }
            if (!footprint->spans.count || !piece->may_turn)
                break;
            footprint_turn_over(footprint);
        }
    }
    struct footprint *chosen = &packer->footprints[piece->turns & 1];
    if (piece->turns & 2)
        footprint_turn_over(chosen);
    take(packer, chosen, best);
    piece->page = best.y / packer->period;
    piece->x = best.x;
    piece->y = best.y % packer->period;
    return bottom;
}

long pack_pieces(struct piece *pieces, size_t count, struct strip strip)
{
    struct packer *packer = mem_alloc(1, sizeof *packer);
    packer->width = strip.width + strip.gap;
    packer->gap = strip.gap;
    packer->period = strip.page_height ? strip.page_height + strip.gap + 1 : NOWHERE;
    uint32_t *keys = mem_alloc(count, sizeof *keys);
    for (size_t i = 0; i < count; i++)
        keys[i] = ~((uint32_t)pieces[i].shape.height << 16 | pieces[i].shape.width);
    uint32_t *order = sets_order(keys, count);
    int bottom = 0;
    for (size_t i = 0; i < count; i++)
        bottom = maxi(bottom, place_piece(packer, &pieces[order[i]]));
    long length =
        (long)(bottom / packer->period) * strip.page_height + bottom % packer->period - strip.gap;
    footprint_free(&packer->footprints[0]);
    footprint_free(&packer->footprints[1]);
    free(packer->rows.items);
    free(packer->stretches.items);
    free(packer);
    free(order);
    free(keys);
    return length;
}
