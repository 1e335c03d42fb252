#include "worker/gi2d/light/probes.h"

#include "worker/light/pattern.h"

#define FILTER_LEVELS 3
/* In pixels: how far in front of a wall a probe is put. */
#define STANDOFF 0.25f
/* In cells: how far it may be moved for that. */
#define FARTHEST_MOVE 1.0f
/* With fewer rays, the guide's own would not pay. */
#define LEAST_GUIDED_RAYS 32

struct raster probe_grid(const struct raster *pixels, int probe_size)
{
    return raster_centered(maxi((pixels->width + probe_size - 2) / probe_size, 1) + 1,
                           maxi((pixels->height + probe_size - 2) / probe_size, 1) + 1,
                           v2_scale(pixels->step, (float)probe_size));
}

struct job {
    const struct probe_rows *rows;
    const struct gathering *gathering;
    const struct settings *settings;
    struct pattern pattern;
    struct flat_probe *next_row; /* the one below the last, which is only placed */
};

static struct flat_probe *row_of(const struct job *job, size_t row)
{
    return (int)row < job->rows->count ? job->rows->probes + row * (size_t)job->rows->grid.width
                                       : job->next_row;
}

/* A probe in a wall would leave the pixels beside that wall with none near them. */
static void place(const struct plane *plane, vec2 point, float reach, struct flat_probe *probe)
{
    vec2 nearest;
    bool buried = rays_buried(plane, point);
    float lift = PLANE_LIFT * plane_skin(&plane->heading->pixels, point);
    const struct edge *edge =
        rays_nearest(&plane->solid, point, buried ? maxf(reach, lift) : lift, &nearest);
    if (edge) {
        point = rays_stand_off(edge, nearest, STANDOFF);
        buried = rays_nearest(&plane->solid, point, lift, &nearest) || rays_buried(plane, point);
    }
    probe->point = point;
    probe->placed = !buried;
}

static void place_row(void *context, size_t row, int thread)
{
    (void)thread;
    const struct job *job = context;
    const struct raster *grid = &job->rows->grid;
    float reach = FARTHEST_MOVE * (float)(job->settings->gi2d.probe_size - 1);
    for (int x = 0; x < grid->width; x++)
        place(job->gathering->plane, raster_point(grid, x, job->rows->first + (int)row), reach,
              &row_of(job, row)[x]);
}

static bool sees(const struct plane *plane, const struct flat_probe *probe,
                 const struct flat_probe *other, edge_list *edges)
{
    if (!other->placed)
        return false;
    rays_edges_in(plane, rect_between(probe->point, other->point), edges);
    return !rays_parted(edges, probe->point, other->point);
}

static void link_probe(const struct job *job, int x, int row, edge_list *edges)
{
    const struct plane *plane = job->gathering->plane;
    struct flat_probe *probe = &row_of(job, (size_t)row)[x];
    probe->sees_right = x + 1 < job->rows->grid.width && sees(plane, probe, probe + 1, edges);
    probe->sees_below = sees(plane, probe, &row_of(job, (size_t)row + 1)[x], edges);
}

/* Interleaves the bits of the pattern's point, so that any 2^k x 2^k probes have one offset in each
 * of 4^k equal parts. */
static float offset_of(const struct job *job, int x, int y)
{
    uint32_t shuffle = random_hash(job->gathering->seed) % (PATTERN_SIDE * PATTERN_SIDE);
    uint32_t pair = job->pattern.offsets[pattern_place((uint32_t)x, (uint32_t)y) ^ shuffle],
             bits = 0;
    for (int bit = 15; bit >= 0; bit--)
        bits = bits << 2 | (pair >> (16 + bit) & 1) << 1 | (pair >> bit & 1);
    return random_unit(bits);
}

static void gather_square(void *context, size_t index, int thread)
{
    (void)thread;
    const struct job *job = context;
    const struct probe_rows *rows = job->rows;
    const int side = PROBES_GUIDED_SIDE, columns = (rows->grid.width + side - 1) / side;
    int left = (int)index % columns * side, top = (int)index / columns * side;
    vec2 points[PROBES_GUIDED_SIDE * PROBES_GUIDED_SIDE];
    int xs[COUNT_OF(points)] = {0}, ys[COUNT_OF(points)] = {0};
    size_t count = 0;
    for (int y = top; y < mini(top + side, rows->count); y++) {
        for (int x = left; x < mini(left + side, rows->grid.width); x++) {
            xs[count] = x;
            ys[count] = y;
            points[count] = row_of(job, (size_t)y)[x].point;
            count += row_of(job, (size_t)y)[x].placed;
        }
    }
    struct guide guide;
    bool guided = job->settings->gi2d.guide && job->gathering->rays >= LEAST_GUIDED_RAYS;
    uint32_t seed =
        random_mix(random_mix(job->gathering->seed, (uint32_t)left), (uint32_t)(rows->first + top));
    gather_guide(job->gathering, points, guided ? count : 0, seed, &guide);
    edge_list edges = {0};
    for (size_t i = 0; i < count; i++) {
        struct flat_probe *probe = &row_of(job, (size_t)ys[i])[xs[i]];
        probe->light = gather_at(job->gathering, &guide, points[i],
                                 offset_of(job, xs[i], rows->first + ys[i]));
        link_probe(job, xs[i], ys[i], &edges);
    }
    free(edges.items);
}

void probe_rows_gather(const struct probe_rows *rows, const struct gathering *gathering,
                       const struct settings *settings, struct pool *pool)
{
    struct job job = {.rows = rows,
                      .gathering = gathering,
                      .settings = settings,
                      .next_row = mem_alloc((size_t)rows->grid.width, sizeof *job.next_row)};
    pattern_init(&job.pattern);
    pool_for(pool, (size_t)rows->count + 1, place_row, &job);
    const int side = PROBES_GUIDED_SIDE;
    int squares = (rows->grid.width + side - 1) / side * ((rows->count + side - 1) / side);
    pool_for(pool, (size_t)squares, gather_square, &job);
    free(job.next_row);
}

static void filter_rows(const struct probe_rows *rows, size_t count, vec3 *light)
{
    uint32_t width = (uint32_t)rows->grid.width;
    struct estimates *values = mem_resize(NULL, count, sizeof *values);
    struct link *across = mem_resize(NULL, 2 * count, sizeof *across), *down = across + count;
    const struct flat_probe *probes = rows->probes;
    for (uint32_t i = 0; i < count; i++) {
        values[i] = probes[i].light;
        across[i] = (struct link){i - (i && probes[i - 1].sees_right), i + probes[i].sees_right};
        down[i] = (struct link){i >= width && probes[i - width].sees_below ? i - width : i,
                                i + width < count && probes[i].sees_below ? i + width : i};
    }
    filter_run(&(struct filter_input){.count = count,
                                      .axes = 2,
                                      .links = {across, down},
                                      .values = values,
                                      .levels = FILTER_LEVELS},
               light, NULL);
    for (size_t i = 0; i < count; i++)
        light[i] = v3_max(light[i], v3_splat(0));
    free(across);
    free(values);
}

vec3 *probe_rows_filter(const struct probe_rows *rows, const struct settings *settings)
{
    size_t count = (size_t)rows->count * (size_t)rows->grid.width;
    vec3 *light = mem_resize(NULL, count, sizeof *light);
    if (settings->gi2d.denoise == DENOISE_FILTER)
        filter_rows(rows, count, light);
    else
        for (size_t i = 0; i < count; i++)
            light[i] = estimates_mean(&rows->probes[i].light);
    return light;
}
