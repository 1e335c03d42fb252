#include "worker/gi2d/light/spread.h"

#include "worker/base/random.h"
#include "worker/gi2d/light/near.h"

enum {
    CORNERS = 4
};

/* Keeps a corner in play for a pixel that sees no nearer one. */
#define LEAST_WEIGHT 1e-6f

struct spreading {
    const struct probe_rows *rows;
    const vec3 *light;
    const struct gathering *gathering;
    const struct canvas *canvas;
    struct guide even;
    vec2 first;      /* the canvas's first point, in the grid's columns and rows */
    float per_pixel; /* cells */
    vec3 *result;
};

/* A probe of a cell's own, for pixels that see none of its corners. */
struct extra {
    vec2 point;
    vec3 light;
};

struct cell {
    int column, row;
    int left, right, top, bottom; /* its pixels */
    const struct flat_probe *probes[CORNERS];
    vec3 light[CORNERS];
    edge_list edges;
    ARRAY(struct extra) extras;
};

/* Open pixels of a cell that has edges near it. */
struct batch {
    struct near_points points;
    size_t at[NEAR_BATCH];
    float weights[CORNERS][NEAR_BATCH];
};

/* The first pixel in or after a cell. The last cell takes all that are left. */
static int first_pixel(const struct spreading *spreading, float first, int cell, int probes,
                       int pixels)
{
    float place = ((float)cell - first) / spreading->per_pixel;
    return cell == 0            ? 0
           : cell >= probes - 1 ? pixels
                                : clampi((int)ceilf(place - 0.25f), 0, pixels);
}

/* From 0 to 1 across the cell. */
static vec2 place_in(const struct spreading *spreading, const struct cell *cell, int x, int y)
{
    return (vec2){
        clampf(spreading->first.x - (float)cell->column + (float)x * spreading->per_pixel, 0, 1),
        clampf(spreading->first.y - (float)cell->row + (float)y * spreading->per_pixel, 0, 1)};
}

static void blend_freely(const struct spreading *spreading, const struct cell *cell)
{
    for (int y = cell->top; y < cell->bottom; y++) {
        float down = place_in(spreading, cell, cell->left, y).y;
        vec3 left = v3_lerp(cell->light[0], cell->light[2], down);
        vec3 right = v3_lerp(cell->light[1], cell->light[3], down);
        vec3 *row = spreading->result + canvas_index(spreading->canvas, 0, y);
        for (int x = cell->left; x < cell->right; x++)
            row[x] = v3_lerp(left, right, place_in(spreading, cell, x, y).x);
    }
}

static vec3 light_of_orphan(const struct spreading *spreading, struct cell *cell, vec2 point)
{
    vec3 sum = v3_splat(0);
    float total = 0;
    for (size_t i = 0; i < cell->extras.count; i++) {
        const struct extra *extra = &cell->extras.items[i];
        if (rays_parted(&cell->edges, point, extra->point))
            continue;
        float weight = 1 / (1 + v2_length(v2_sub(point, extra->point)));
        sum = v3_madd(sum, extra->light, weight);
        total += weight;
    }
    if (total > 0)
        return v3_scale(sum, 1 / total);
    const struct gathering *gathering = spreading->gathering;
    struct extra extra = {.point = rays_stand_clear(gathering->plane, point)};
    uint32_t hash = random_mix(gathering->seed, random_of_vec3((vec3){point.x, point.y, 0}));
    struct estimates found = gather_at(gathering, &spreading->even, extra.point, random_unit(hash));
    extra.light = estimates_mean(&found);
    ARRAY_PUSH(cell->extras, extra);
    return extra.light;
}

static vec3 far_light(const struct spreading *spreading, struct cell *cell,
                      const struct batch *batch, int i)
{
    vec3 sum = v3_splat(0);
    float total = 0;
    for (int corner = 0; corner < CORNERS; corner++) {
        sum = v3_madd(sum, cell->light[corner], batch->weights[corner][i]);
        total += batch->weights[corner][i];
    }
    return total > 0
               ? v3_scale(sum, 1 / total)
               : light_of_orphan(spreading, cell, (vec2){batch->points.x[i], batch->points.y[i]});
}

static void blend_batch(const struct spreading *spreading, struct cell *cell, struct batch *batch)
{
    for (int corner = 0; corner < CORNERS; corner++)
        if (cell->probes[corner]->placed)
            near_hide(&cell->edges, cell->probes[corner]->point, &batch->points,
                      batch->weights[corner]);
    struct near_light near;
    near_sum(spreading->gathering, &cell->edges, &batch->points, &near);
    for (int i = 0; i < batch->points.count; i++) {
        vec3 light = {near.light[0][i], near.light[1][i], near.light[2][i]};
        /* An element that is partly hidden counts whole, so the shares can pass a full turn. */
        spreading->result[batch->at[i]] =
            near.share[i] > 1
                ? v3_scale(light, 1 / near.share[i])
                : v3_madd(light, far_light(spreading, cell, batch, i), 1 - near.share[i]);
    }
    batch->points.count = 0;
}

static void add_pixel(const struct spreading *spreading, const struct cell *cell, int x, int y,
                      struct batch *batch)
{
    int i = batch->points.count++;
    vec2 point = raster_point(&spreading->canvas->raster, x, y);
    vec2 place = place_in(spreading, cell, x, y);
    batch->at[i] = canvas_index(spreading->canvas, x, y);
    batch->points.bounds = rect_grow(i ? batch->points.bounds : rect_empty(), point);
    batch->points.x[i] = point.x;
    batch->points.y[i] = point.y;
    for (int corner = 0; corner < CORNERS; corner++) {
        float weight = (corner % 2 ? place.x : 1 - place.x) * (corner / 2 ? place.y : 1 - place.y);
        batch->weights[corner][i] = cell->probes[corner]->placed ? weight + LEAST_WEIGHT : 0;
    }
}

static void blend_among_edges(const struct spreading *spreading, struct cell *cell,
                              struct batch *batch)
{
    cell->extras.count = 0;
    for (int y = cell->top; y < cell->bottom; y++) {
        for (int x = cell->left; x < cell->right; x++) {
            if (!canvas_is_buried(spreading->canvas, canvas_index(spreading->canvas, x, y)))
                add_pixel(spreading, cell, x, y, batch);
            if (batch->points.count == NEAR_BATCH)
                blend_batch(spreading, cell, batch);
        }
    }
    if (batch->points.count)
        blend_batch(spreading, cell, batch);
}

static void spread_cell(const struct spreading *spreading, struct cell *cell, struct batch *batch)
{
    const struct probe_rows *rows = spreading->rows;
    struct rect area = rect_between(raster_point(&rows->grid, cell->column, cell->row),
                                    raster_point(&rows->grid, cell->column + 1, cell->row + 1));
    area = rect_widen(area, spreading->gathering->near);
    int placed = 0;
    for (int corner = 0; corner < CORNERS; corner++) {
        size_t at = (size_t)(cell->row + corner / 2 - rows->first) * (size_t)rows->grid.width +
                    (size_t)(cell->column + corner % 2);
        cell->probes[corner] = &rows->probes[at];
        cell->light[corner] = spreading->light[at];
        area = rect_grow(area, rows->probes[at].point);
        placed += rows->probes[at].placed;
    }
    rays_edges_in(spreading->gathering->plane, area, &cell->edges);
    if (placed == CORNERS && !cell->edges.count)
        blend_freely(spreading, cell);
    else
        blend_among_edges(spreading, cell, batch);
}

static void spread_row(void *context, size_t index, int thread)
{
    (void)thread;
    const struct spreading *spreading = context;
    const struct raster *grid = &spreading->rows->grid, *pixels = &spreading->canvas->raster;
    struct cell cell = {.row = spreading->rows->first + (int)index};
    struct batch batch = {0};
    vec2 first = spreading->first;
    cell.top = first_pixel(spreading, first.y, cell.row, grid->height, pixels->height);
    cell.bottom = first_pixel(spreading, first.y, cell.row + 1, grid->height, pixels->height);
    for (; cell.top < cell.bottom && cell.column < grid->width - 1; cell.column++) {
        cell.left = cell.right;
        cell.right = first_pixel(spreading, first.x, cell.column + 1, grid->width, pixels->width);
        spread_cell(spreading, &cell, &batch);
    }
    free(cell.edges.items);
    free(cell.extras.items);
}

vec3 *spread_probes(const struct probe_rows *rows, const vec3 *light,
                    const struct gathering *gathering, const struct canvas *canvas,
                    struct pool *pool)
{
    struct spreading spreading = {
        .rows = rows,
        .light = light,
        .gathering = gathering,
        .canvas = canvas,
        .first = raster_place(&rows->grid, canvas->raster.first),
        .per_pixel = canvas->raster.step.x / rows->grid.step.x,
        .result = mem_resize(NULL, raster_count(&canvas->raster), sizeof *spreading.result)};
    gather_guide(gathering, NULL, 0, 0, &spreading.even);
    pool_for(pool, (size_t)rows->count - 1, spread_row, &spreading);
    return spreading.result;
}
