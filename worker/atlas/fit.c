/* Chooses the density and the number of pages, and packs the tiles. */
#include "worker/atlas/plan.h"

/* Pages are added when tiles of the smallest size would take more than this share of them. */
#define MOST_CROWDED 0.8

/* The density stops rising once this share of the surface is in tiles too long for the page. A tile
 * counts as no longer than THIN times its width, so a wire or a kerb is squeezed instead. */
#define MOST_SQUEEZED 0.1
#define THIN 16

/* A net is packed for its smallest copy, unless gaps would then take this share of the others. */
#define NET_GUTTERS 0.3f

/* The search ends when the page is this full, or has packed about this many tiles in all. */
#define FULL 0.99
#define SEARCH_TILES 20000

struct fitting {
    struct plan *plan;
    float density;
    double *net_cells; /* per net, as last estimated */
};

static int texels(float length, int least, int most)
{
    return (int)clampf(length + 0.5f, least, most);
}

static struct piece piece_of(const struct tile *tile, float density, int side)
{
    struct shape shape = {texels(tile->size.x * density, tile->least, side),
                          texels(tile->size.y * density, tile->least, side), tile->outline,
                          tile->edge_count};
    /* So small a shape claims its whole box anyway. */
    if (shape.width == 1 || shape.height == 1 || shape.width * shape.height <= 6)
        shape.outline = NULL;
    return (struct piece){.shape = shape, .may_turn = tile->may_turn};
}

/* About how many cells a tile's footprint has. */
static double cells_of(const struct tile *tile, const struct shape *shape, int gap)
{
    double spared = (1 - tile->fill) * (shape->width - 1) * (shape->height - 1);
    return (shape->width + gap) * (shape->height + gap) - spared;
}

static double estimate_net(const struct plan *plan, const struct net *net, float density)
{
    double cells = 0;
    for (size_t i = 0; i < net->tiles.count; i++) {
        struct piece piece = piece_of(&net->tiles.items[i], density, plan->side);
        cells += cells_of(&net->tiles.items[i], &piece.shape, plan_net_gap(plan));
    }
    return cells / EXPECTED_FILL;
}

static float net_scale(const struct plan *plan, const struct net *net, float density)
{
    float roomy = plan_net_gap(plan) * net->girth / (NET_GUTTERS * net->area * density);
    return maxf(minf(roomy, net->mean_scale / 2), net->least_scale);
}

/* How much larger than its net a copy is. */
static float copy_scale(const struct net *net, const struct tile *tile)
{
    return maxf(tile->size.x / net->scale, 1);
}

/* About how many cells all tiles take. It never falls as the density rises. */
static double estimate(struct fitting *fitting, float density)
{
    struct plan *plan = fitting->plan;
    for (size_t n = 0; n < plan->nets.count; n++) {
        struct net *net = &plan->nets.items[n];
        net->scale = net_scale(plan, net, density);
        fitting->net_cells[n] = estimate_net(plan, net, density * net->scale);
    }
    double cells = 0;
    for (size_t i = 0; i < plan->tiles.count; i++) {
        const struct tile *tile = &plan->tiles.items[i];
        if (tile->net == NONE) {
            struct piece piece = piece_of(tile, density, plan->side);
            cells += cells_of(tile, &piece.shape, plan->gap);
        } else {
            double scale = copy_scale(&plan->nets.items[tile->net], tile);
            cells += fmin(fitting->net_cells[tile->net] * scale * scale, plan_page_cells(plan));
        }
    }
    return cells;
}

/* The highest density between two others that is estimated to take no more than `cells`. */
static float solve(struct fitting *fitting, double cells, float low, float high)
{
    for (int step = 0; step < 24 && high - low > 0.001f * high; step++) {
        float middle = (low + high) / 2;
        *(estimate(fitting, middle) <= cells ? &low : &high) = middle;
    }
    return low;
}

/* Packs a net's pieces into a strip, and returns the cells of the rectangle that they take. */
static double pack_net_at(const struct plan *plan, struct net *net, int width)
{
    int gap = plan_net_gap(plan);
    net->height = pack_pieces(net->pieces, net->tiles.count, (struct strip){width, 0, gap});
    net->width = 0;
    for (size_t i = 0; i < net->tiles.count; i++) {
        const struct piece *piece = &net->pieces[i];
        net->width = maxi(net->width,
                          piece->x + (piece->turns & 1 ? piece->shape.height : piece->shape.width));
    }
    return net->height > plan->side ? INFINITY : (double)(net->width + gap) * (net->height + gap);
}

/* Returns whether it fits a page. A few pieces pack far better at some widths than at others. */
static bool pack_net_best(const struct plan *plan, struct net *net, float density)
{
    static const float FACTORS[] = {1, 1.3f, 0.8f, 1.15f};
    int longest = 0;
    for (size_t i = 0; i < net->tiles.count; i++) {
        net->pieces[i] = piece_of(&net->tiles.items[i], density, plan->side);
        longest = maxi(longest, maxi(net->pieces[i].shape.width, net->pieces[i].shape.height));
    }
    float square = sqrt(estimate_net(plan, net, density));
    double least = INFINITY;
    int best = plan->side, width = 0;
    for (size_t f = 0; f < (net->tiles.count < 100 ? COUNT_OF(FACTORS) : 1); f++) {
        int next = texels(square * FACTORS[f], longest, plan->side);
        double cells = next == width ? INFINITY : pack_net_at(plan, net, width = next);
        if (cells < least) {
            least = cells;
            best = width;
        }
    }
    return isfinite(best == width ? least : pack_net_at(plan, net, best));
}

static void pack_net(void *context, size_t index, int thread)
{
    (void)thread;
    struct fitting *fitting = context;
    const struct plan *plan = fitting->plan;
    struct net *net = &plan->nets.items[index];
    net->scale = net_scale(plan, net, fitting->density);
    if (fitting->density * net->scale * sqrtf(net->area) > plan->side)
        net->scale = plan->side / sqrtf(net->area) / fitting->density;
    while (!pack_net_best(plan, net, fitting->density * net->scale))
        net->scale *= clampf(sqrtf((float)plan->side / net->height), 0.5f, 0.95f);
}

/* Returns the pages used, with a fraction for the last. */
static double pack_tiles(struct fitting *fitting, float density)
{
    struct plan *plan = fitting->plan;
    fitting->density = density;
    pool_for(plan->draft->pool, plan->nets.count, pack_net, fitting);
    for (size_t i = 0; i < plan->tiles.count; i++) {
        struct tile tile = plan->tiles.items[i];
        if (tile.net == NONE) {
            plan->pieces[i] = piece_of(&tile, density, plan->side);
        } else {
            const struct net *net = &plan->nets.items[tile.net];
            float scale =
                minf(copy_scale(net, &tile), (float)plan->side / maxi(net->width, net->height));
            tile.size = (vec2){net->width, net->height};
            plan->pieces[i] = piece_of(&tile, scale, plan->side);
        }
    }
    struct strip strip = {plan->side, plan->side, plan->gap};
    return (double)pack_pieces(plan->pieces, plan->tiles.count, strip) / plan->side;
}

/* The tile's box in metres. That of a net's copy is taken as square. */
static vec2 size_of(const struct plan *plan, const struct tile *tile)
{
    return tile->net == NONE ? tile->size
                             : v2_scale(tile->size, sqrtf(plan->nets.items[tile->net].area));
}

static float counted_length(vec2 size)
{
    return minf(maxf(size.x, size.y), THIN * minf(size.x, size.y));
}

static float highest_density(const struct plan *plan)
{
    size_t count = plan->tiles.count;
    uint32_t *keys = mem_alloc(count, sizeof *keys);
    double left = 0;
    for (size_t i = 0; i < count; i++) {
        vec2 size = size_of(plan, &plan->tiles.items[i]);
        keys[i] = sets_key_falling(counted_length(size));
        left += MOST_SQUEEZED * size.x * size.y * plan->tiles.items[i].fill;
    }
    uint32_t *order = sets_order(keys, count);
    vec2 size = {0};
    for (size_t i = 0; i < count && left >= 0; i++) {
        size = size_of(plan, &plan->tiles.items[order[i]]);
        left -= (double)size.x * size.y * plan->tiles.items[order[i]].fill;
    }
    free(order);
    free(keys);
    return plan->side / maxf(counted_length(size), 1e-20f);
}

/* Packs at the highest density that it finds to fit. Fails if even the lowest does not. */
static bool fill_pages(struct fitting *fitting, double pages, double least_cells)
{
    struct plan *plan = fitting->plan;
    size_t count = plan->tiles.count, work = count;
    for (size_t n = 0; n < plan->nets.count; n++)
        work += plan->nets.items[n].tiles.count;
    int tries = clampi(SEARCH_TILES / work, 2, 8);
    struct piece *best = NULL;
    float low = 0, high = highest_density(plan);
    double best_share = 0, wanted = EXPECTED_FILL * pages * plan_page_cells(plan);
    float density = estimate(fitting, high) <= pages * plan_page_cells(plan)
                        ? high
                        : solve(fitting, wanted, low, high);
    for (int try = 1;; try++) {
        double share = pack_tiles(fitting, density) / pages, cells = estimate(fitting, density);
        if (share <= 1) {
            low = density;
            best_share = share;
            free(best);
            best = mem_copy(plan->pieces, count, sizeof *best);
        } else {
            high = density;
        }
        if (best ? (share <= 1 && share >= FULL) || try >= tries || high - low < 0.01f * high
                 : cells <= least_cells)
            break;
        /* Aim a little short of full, and ever shorter while nothing fits. */
        wanted = cells / share * (1 - 0.005 * (best ? 1 : 1 << mini(try - 1, 7)));
        density = solve(fitting, wanted, low, high);
        if (best && (density < 1.004f * low || try > 3))
            density = minf((low + high) / 2, low / sqrt(best_share) * 1.01);
    }
    if (!best)
        return false;
    free(plan->pieces);
    plan->pieces = best;
    if (fitting->density != low) {
        fitting->density = low;
        pool_for(plan->draft->pool, plan->nets.count, pack_net, fitting);
    }
    return true;
}

static bool fit_automatically(struct fitting *fitting, struct error *error)
{
    struct plan *plan = fitting->plan;
    double least = estimate(fitting, 0);
    int pages = fmin(ceil(least / MOST_CROWDED / plan_page_cells(plan)), plan->tiles.count);
    for (;; pages++) {
        if (!plan_check_pages(plan, pages, error))
            return false;
        if (fill_pages(fitting, pages, least))
            return true;
    }
}

static void warn_of_squeezed(const struct plan *plan, float density)
{
    const struct geometry *geometry = plan->draft->geometry;
    struct names names = {0};
    uint32_t last = NONE;
    for (size_t i = 0; i < plan->tiles.count; i++) {
        const struct tile *tile = &plan->tiles.items[i];
        vec2 size = size_of(plan, tile);
        if (tile->instance != last && maxf(size.x, size.y) * density > 1.1f * plan->side)
            names_add(&names, geometry, &geometry->instances[last = tile->instance], NULL);
    }
    if (names.count)
        report_warn(plan->draft->report,
                    "Some surfaces get fewer texels per metre than lightmap.texels_per_meter asks "
                    "for, since a triangle, a mesh with its own TEXCOORD_1 or a copy of a shared "
                    "mesh must lie on one page: %s. Raise lightmap.size, or subdivide them.",
                    names.text);
}

static bool fit_at(struct fitting *fitting, float density, struct error *error)
{
    struct plan *plan = fitting->plan;
    if (!plan_check_pages(plan, EXPECTED_FILL * estimate(fitting, density) / plan_page_cells(plan),
                          error) ||
        !plan_check_pages(plan, pack_tiles(fitting, density), error))
        return false;
    warn_of_squeezed(plan, density);
    return true;
}

/* Large meshes are expected to take much room. It is a surprise when a small one does. */
static void warn_of_greedy(const struct plan *plan)
{
    const struct draft *draft = plan->draft;
    double *cells = mem_alloc(draft->geometry->mesh_count, sizeof *cells), all = 0, area = 0;
    for (size_t i = 0; i < plan->tiles.count; i++) {
        const struct tile *tile = &plan->tiles.items[i];
        double own = cells_of(tile, &plan->pieces[i].shape, plan->gap);
        cells[draft->geometry->instances[tile->instance].mesh] += tile->is_common ? 0 : own;
        all += own;
    }
    area = plan_area(plan);
    struct names names = {0};
    for (size_t m = 0; m < draft->meshes.count; m++) {
        const struct mesh *mesh = &draft->meshes.items[m];
        double share = cells[mesh->model->mesh] / fmax(all, plan_page_cells(plan)), deserved = 0;
        for (size_t i = 0; i < mesh->instance_count; i++)
            deserved +=
                draft->areas[mesh->instances[i]] * pow(plan->weights[mesh->instances[i]], 2) / area;
        if (share < 0.25 || share < 3 * deserved)
            continue;
        char remark[40];
        snprintf(remark, sizeof remark, "%.0f %% for %.2g %% of the surface", 100 * share,
                 100 * deserved);
        names_add(&names, draft->geometry, mesh->model, remark);
    }
    if (names.count)
        report_warn(draft->report,
                    "Much of the lightmap goes to the gaps around the charts of %s. A node rule "
                    "with \"lightmap\": false would leave more for the rest.",
                    names.text);
    free(cells);
}

bool fit_pages(struct plan *plan, struct error *error)
{
    struct fitting fitting = {plan, 0, mem_alloc(plan->nets.count, sizeof *fitting.net_cells)};
    bool fitted = plan_set_density(plan) ? fit_at(&fitting, plan_set_density(plan), error)
                                         : fit_automatically(&fitting, error);
    if (fitted)
        warn_of_greedy(plan);
    free(fitting.net_cells);
    return fitted;
}
