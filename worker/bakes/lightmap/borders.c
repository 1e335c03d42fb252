#include "worker/bakes/lightmap/borders.h"

#include "worker/bakes/lightmap/seams.h"
#include "worker/bakes/loaded.h"
#include "worker/base/bundle.h"
#include "worker/task/plan.h"

/* The table of edges, at its emptiest. */
#define SEAM_TRIANGLE_BYTES 83.0

/* The borders of all pages in one list, by page and then by place. So the texel to the right of
 * a tap's left one is the next in the list too. */
struct borders {
    size_t count;
    const uint32_t *starts; /* of each page's, and then `count` */
    const uint32_t *places; /* in the page */
};

/* A border's texel in a blob, which is a bundle of a struct texel_header and these. */
struct border_texel {
    half rgb[3];
    uint16_t rank;
};

void borders_plan(json_t *plan, const struct atlas *atlas, const struct geometry *geometry,
                  json_t *texel_chunks)
{
    double triangles = (double)geometry->triangle_count;
    double texels = (double)atlas->page_count * atlas->size * atlas->size;
    json_t *stage = plan_add(plan, &(struct stage){.name = "seams",
                                                   .activity = "Finding the seams between pages",
                                                   .cost = 2 * triangles,
                                                   .memory = SEAM_TRIANGLE_BYTES * triangles});
    need_scene(stage);
    plan_need(stage, "atlas", "atlas");
    stage = plan_add(plan, &(struct stage){.name = "borders",
                                           .chunks = atlas->page_count,
                                           .activity = "Reading the border of page",
                                           .units = atlas->page_count,
                                           .cost = 0.1 * texels});
    plan_param(stage, "size", atlas->size);
    plan_need(stage, "seams", "borders");
    json_object_set(plan_need(stage, "texels", NULL), "chunks", texel_chunks);
    stage = plan_add(plan, &(struct stage){.name = "stitch", .activity = "Stitching the pages"});
    plan_need(stage, "seams", "borders stitches");
    plan_need(stage, "borders", NULL);
}

void borders_need(json_t *stage)
{
    plan_need(stage, "seams", "borders");
    plan_need(stage, "stitch", NULL);
}

/* Keys order texels as the list does. */
typedef ARRAY(uint64_t) key_list;

static uint64_t key_of(uint32_t page, uint32_t place)
{
    return (uint64_t)page << 32 | place;
}

static int keys_ascending(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Of the texels that the crossings read, sorted and without repeats. */
static key_list list_keys(const crossing_list *crossings)
{
    key_list keys = {0};
    for (size_t i = 0; i < crossings->count; i++) {
        const struct crossing *crossing = &crossings->items[i];
        for (int side = 0; side < 2; side++)
            for (uint32_t k = 0; k < 4; k++)
                ARRAY_PUSH(keys, key_of(crossing->pages[side],
                                        crossing->stitch.sides[side].rows[k / 2] + k % 2));
    }
    if (keys.count)
        qsort(keys.items, keys.count, sizeof *keys.items, keys_ascending);
    size_t kept = 0;
    for (size_t i = 0; i < keys.count; i++)
        if (!kept || keys.items[i] != keys.items[kept - 1])
            keys.items[kept++] = keys.items[i];
    keys.count = kept;
    return keys;
}

static struct buffer pack_borders(const key_list *keys, size_t page_count)
{
    struct buffer blob = {0};
    uint32_t *starts = bundle_add(&blob, NULL, page_count + 1, sizeof *starts);
    for (size_t i = 0; i < keys->count; i++)
        starts[(keys->items[i] >> 32) + 1]++;
    for (size_t page = 0; page < page_count; page++)
        starts[page + 1] += starts[page];
    uint32_t *places = bundle_add(&blob, NULL, keys->count, sizeof *places);
    for (size_t i = 0; i < keys->count; i++)
        places[i] = (uint32_t)keys->items[i];
    return blob;
}

/* The crossing as a stitch that reads the list of borders. */
static struct stitch stitch_in_list(const struct crossing *crossing, const key_list *keys)
{
    struct stitch stitch = crossing->stitch;
    for (int k = 0; k < 4; k++) {
        uint32_t *row = &stitch.sides[k / 2].rows[k % 2];
        uint64_t key = key_of(crossing->pages[k / 2], *row);
        const uint64_t *found = bsearch(&key, keys->items, keys->count, sizeof key, keys_ascending);
        *row = (uint32_t)(found - keys->items);
    }
    return stitch;
}

static struct buffer pack_stitches(const crossing_list *crossings, const key_list *keys)
{
    struct buffer blob = {0};
    struct stitch *stitches = bundle_add(&blob, NULL, crossings->count, sizeof *stitches);
    for (size_t i = 0; i < crossings->count; i++)
        stitches[i] = stitch_in_list(&crossings->items[i], keys);
    return blob;
}

bool borders_run_seams(struct task *task, struct error *error)
{
    struct atlas atlas;
    if (!load_world(task, error) || !atlas_view(task_input(task, "atlas", "atlas"), &atlas, error))
        return false;
    crossing_list crossings = seams_find_crossings(task->loaded->world, &atlas);
    key_list keys = list_keys(&crossings);
    task_emit(task, "borders", pack_borders(&keys, atlas.page_count));
    task_emit(task, "stitches", pack_stitches(&crossings, &keys));
    free(keys.items);
    free(crossings.items);
    return true;
}

static bool view_borders(const struct task *task, struct borders *borders, struct error *error)
{
    struct bundle_reader reader = {.rest = task_input(task, "seams", "borders")};
    size_t start_count;
    borders->starts = bundle_next(&reader, sizeof *borders->starts, &start_count);
    borders->places = bundle_next(&reader, sizeof *borders->places, &borders->count);
    return (!reader.broken && start_count > task->chunks) || task_bad_input("seams", error);
}

/* The texels of a page at `places`, or with NULL its first `count`. */
static struct buffer pack_texels(const struct page *page, const uint32_t *places, size_t count)
{
    struct buffer blob = {0};
    bundle_add(&blob, &(struct texel_header){page->scale}, 1, sizeof(struct texel_header));
    struct border_texel *texels = bundle_add(&blob, NULL, count, sizeof *texels);
    for (size_t i = 0; i < count; i++) {
        size_t at = places ? places[i] : i;
        texels[i] = (struct border_texel){
            {page->planes[0][at], page->planes[1][at], page->planes[2][at]}, page->ranks[at]};
    }
    return blob;
}

struct border_values {
    float scale;
    const struct border_texel *texels;
    size_t count;
};

/* A blob that is absent or damaged has none. */
static struct border_values view_texels(struct bytes blob)
{
    struct bundle_reader reader = {.rest = blob};
    const struct texel_header *header = bundle_exactly(&reader, sizeof *header, 1);
    struct border_values values = {.scale = header ? header->scale : 0};
    values.texels = bundle_next(&reader, sizeof *values.texels, &values.count);
    return reader.broken ? (struct border_values){0} : values;
}

static void put_texel(struct page *page, size_t at, const struct border_values *values,
                      size_t index)
{
    const struct border_texel *texel = &values->texels[index];
    page_set(page, at, v3_scale(halves_to_vec3(texel->rgb), values->scale / page->scale));
    page->ranks[at] = (uint8_t)texel->rank;
}

bool borders_run_copy(struct task *task, struct error *error)
{
    struct borders borders;
    if (!view_borders(task, &borders, error))
        return false;
    size_t first = borders.starts[task->chunk], count = borders.starts[task->chunk + 1] - first;
    bool ok = true;
    for (enum image image = 0; ok && count && image < IMAGE_COUNT; image++) {
        if (!task_next_input(task, "texels", image_name(image), NULL))
            continue;
        struct page page;
        ok = page_compose(&page, task_param(task, "size"), task, image);
        task_emit(task, image_name(image), pack_texels(&page, borders.places + first, count));
        page_clear(&page);
    }
    task_advance(task, 1);
    return ok || task_bad_input("texels", error);
}

/* Joins the pages' borders in `strip`, a page that serves as a list of `count` texels. */
static bool join_borders(const struct task *task, enum image image, struct page *strip,
                         size_t count)
{
    const struct task_input *input = NULL;
    strip->scale = 0;
    while ((input = task_next_input(task, "borders", image_name(image), input)))
        strip->scale = maxf(strip->scale, view_texels(input->bytes).scale);
    size_t at = 0;
    while ((input = task_next_input(task, "borders", image_name(image), input))) {
        struct border_values values = view_texels(input->bytes);
        if (values.count > count - at)
            return false;
        for (size_t i = 0; i < values.count; i++)
            put_texel(strip, at++, &values, i);
    }
    return at == count;
}

bool borders_run_stitch(struct task *task, struct error *error)
{
    struct borders borders;
    if (!view_borders(task, &borders, error))
        return false;
    struct bundle_reader reader = {.rest = task_input(task, "seams", "stitches")};
    size_t count;
    const struct stitch *stitches = bundle_next(&reader, sizeof *stitches, &count);
    if (reader.broken)
        return task_bad_input("seams", error);
    struct page strip = page_new((size_t)sqrt((double)borders.count) + 1);
    bool ok = true;
    for (enum image image = 0; ok && image < IMAGE_COUNT; image++) {
        if (!task_next_input(task, "borders", image_name(image), NULL))
            continue;
        ok = join_borders(task, image, &strip, borders.count);
        stitches_close_tightly(&strip, stitches, count);
        task_emit(task, image_name(image), pack_texels(&strip, NULL, borders.count));
    }
    page_clear(&strip);
    return ok || task_bad_input("borders", error);
}

bool borders_apply(const struct task *task, enum image image, struct page *page, bool **pinned,
                   struct error *error)
{
    *pinned = NULL;
    struct bytes blob = task_input(task, "stitch", image_name(image));
    struct borders borders;
    if (!blob.data)
        return true;
    if (!view_borders(task, &borders, error))
        return false;
    struct border_values values = view_texels(blob);
    if (!values.texels || values.count != borders.count)
        return task_bad_input("stitch", error);
    *pinned = mem_alloc(page->size * page->size, sizeof **pinned);
    for (size_t i = borders.starts[task->chunk]; i < borders.starts[task->chunk + 1]; i++) {
        put_texel(page, borders.places[i], &values, i);
        (*pinned)[borders.places[i]] = true;
    }
    return true;
}
