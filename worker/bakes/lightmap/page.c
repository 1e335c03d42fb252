#include "worker/bakes/lightmap/page.h"

#include "common/memory.h"
#include "worker/base/bundle.h"

/* Light a hundredth as bright as this still has most of a half's digits. */
#define DIMMEST_TYPICAL 2e-3f

float page_scale(float largest, float typical)
{
    float fitted = ldexpf(1, ilogbf(maxf(largest, FLT_MIN * HALF_MAX)) - 14);
    return largest > HALF_MAX || typical < DIMMEST_TYPICAL ? fitted : 1;
}

static void put(struct page *page, uint8_t *weights, size_t at, const struct stored_texel *texel,
                float factor)
{
    if (texel->rank < page->ranks[at])
        return;
    vec3 value = v3_scale(halves_to_vec3(texel->rgb), factor);
    int weight = texel->weight;
    if (texel->rank == page->ranks[at] && weight < UINT8_MAX) {
        weight += weights[at];
        value = v3_lerp(page_get(page, at), value, (float)texel->weight / (float)weight);
    }
    page_set(page, at, value);
    page->ranks[at] = texel->rank;
    if (texel->weight < UINT8_MAX)
        weights[at] = (uint8_t)mini(weight, UINT8_MAX);
}

static bool put_blob(struct page *page, uint8_t *weights, struct bytes blob)
{
    struct bundle_reader reader = {.rest = blob};
    size_t run_count, left;
    const struct texel_header *header = bundle_exactly(&reader, sizeof *header, 1);
    const struct texel_run *runs = bundle_next(&reader, sizeof *runs, &run_count);
    const struct stored_texel *texel = bundle_next(&reader, sizeof *texel, &left);
    for (size_t i = 0; i < run_count; i++) {
        struct texel_run run = runs[i];
        if (run.count > left || (size_t)run.x + run.count > page->size || run.y >= page->size)
            return false;
        for (size_t x = run.x; x < (size_t)run.x + run.count; x++)
            put(page, weights, run.y * page->size + x, texel++, header->scale / page->scale);
        left -= run.count;
    }
    return !reader.broken;
}

struct page page_new(size_t size)
{
    struct page page = {.size = size, .scale = 1, .ranks = mem_alloc(size * size, 1)};
    for (int i = 0; i < 3; i++)
        page.planes[i] = mem_alloc(size * size, sizeof(half));
    return page;
}

bool page_compose(struct page *page, size_t size, const struct task *task, enum image image)
{
    *page = page_new(size);
    const struct task_input *first = task_next_input(task, "texels", image_name(image), NULL);
    for (const struct task_input *input = first; input;
         input = task_next_input(task, "texels", image_name(image), input)) {
        const struct texel_header *header =
            bundle_exactly(&(struct bundle_reader){.rest = input->bytes}, sizeof *header, 1);
        if (!header)
            return false;
        page->scale = input == first ? header->scale : maxf(page->scale, header->scale);
    }
    uint8_t *weights = mem_alloc(size * size, 1);
    bool ok = true;
    for (const struct task_input *input = first; ok && input;
         input = task_next_input(task, "texels", image_name(image), input))
        ok = put_blob(page, weights, input->bytes);
    free(weights);
    return ok;
}

void page_clear(struct page *page)
{
    for (int i = 0; i < 3; i++)
        free(page->planes[i]);
    free(page->ranks);
}

/* An empty texel copies a neighbour, so that no value is a mix of two charts. */
struct copy {
    uint32_t from;
    uint16_t x, y;
};

typedef ARRAY(struct copy) copy_list;

static void spread_from(const struct page *page, int x, int y, copy_list *copies)
{
    static const int steps[4][2] = {{-1, 0}, {1, 0}, {0, -1}, {0, 1}};
    int size = (int)page->size;
    for (int i = 0; i < 4; i++) {
        int to_x = clampi(x + steps[i][0], 0, size - 1),
            to_y = clampi(y + steps[i][1], 0, size - 1);
        if (!page->ranks[to_y * size + to_x])
            ARRAY_PUSH(*copies,
                       (struct copy){(uint32_t)(y * size + x), (uint16_t)to_x, (uint16_t)to_y});
    }
}

void page_fill_gutters(struct page *page, int rings)
{
    copy_list ring = {0}, next = {0};
    int size = (int)page->size;
    const uint8_t *rank = page->ranks;
    for (int y = 0; y < size; y++)
        for (int x = 0; x < size; x++, rank++)
            if (*rank &&
                (y == 0 || y == size - 1 || !rank[-1] || !rank[1] || !rank[-size] || !rank[size]))
                spread_from(page, x, y, &next);
    for (; rings > 0; rings--) {
        copy_list spare = ring;
        ring = next;
        next = spare;
        next.count = 0;
        for (size_t i = 0; i < ring.count; i++) {
            struct copy copy = ring.items[i];
            int to = copy.y * size + copy.x;
            if (page->ranks[to])
                continue;
            for (int plane = 0; plane < 3; plane++)
                page->planes[plane][to] = page->planes[plane][copy.from];
            page->ranks[to] = 1;
            if (rings > 1)
                spread_from(page, copy.x, copy.y, &next);
        }
    }
    free(ring.items);
    free(next.items);
}
