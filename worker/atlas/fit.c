/* Chooses the density and the number of pages, and packs the tiles. */
#include "worker/atlas/plan.h"

/* Pages are added when tiles of the smallest size would take more than this share of them. */
#define MOST_CROWDED 0.8

/* The density stops rising once this share of the surface is in tiles too long for the page. A tile
 * counts as no longer than THIN times its width, so a wire or a kerb is squeezed instead. */
#define MOST_SQUEEZED 0.1
#define THIN 16

/* The search for the density stops when the pages are this full. It packs a few more times while
 * that is cheap, which is until it has handled about this many tiles and edges. */
#define FULL 0.99
#define FULL_ENOUGH 0.93
#define SEARCH_WORK 30000

enum {
    MOST_TRIES = 8
};

/* About how many cells all tiles take. */
static double estimate(struct plan *plan, float density)
{
    for (size_t n = 0; n < plan->nets.count; n++)
        net_estimate(plan, &plan->nets.items[n], density);
    double cells = 0;
    for (size_t i = 0; i < plan->tiles.count; i++) {
        const struct tile *tile = &plan->tiles.items[i];
        if (tile->net == NONE) {
            struct piece piece = tile_piece(tile, density, plan->side);
            cells += tile_cells(tile, &piece.shape, plan->gap);
        } else {
            const struct net *net = &plan->nets.items[tile->net];
            double scale = net_copy_scale(net, tile);
            cells += fmin(net->cells * scale * scale, plan_page_cells(plan));
        }
    }
    return cells;
}

/* The highest density between two others that is estimated to take no more than `cells`. */
static float solve(struct plan *plan, double cells, float low, float high)
{
    for (int step = 0; step < 24 && high - low > 0.001f * high; step++) {
        float middle = (low + high) / 2;
        *(estimate(plan, middle) <= cells ? &low : &high) = middle;
    }
    return low;
}

static void pack_net(void *context, size_t index, int thread)
{
    (void)thread;
    struct plan *plan = context;
    net_pack(plan, &plan->nets.items[index], plan->density);
}

static void set_density(struct plan *plan, float density)
{
    plan->density = density;
    pool_for(plan->draft->pool, plan->nets.count, pack_net, plan);
}

/* Returns the pages used, with a fraction for the last. */
static double pack_tiles(struct plan *plan, float density)
{
    set_density(plan, density);
    for (size_t i = 0; i < plan->tiles.count; i++) {
        struct tile tile = plan->tiles.items[i];
        if (tile.net == NONE) {
            plan->pieces[i] = tile_piece(&tile, density, plan->side);
        } else {
            const struct net *net = &plan->nets.items[tile.net];
            float scale =
                minf(net_copy_scale(net, &tile), (float)plan->side / maxi(net->width, net->height));
            tile.size = (vec2){net->width, net->height};
            plan->pieces[i] = tile_piece(&tile, scale, plan->side);
        }
    }
    struct strip strip = {plan->side, plan->side, plan->gap};
    return (double)pack_pieces(plan->pieces, plan->tiles.count, strip) / plan->side;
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
        vec2 size = tile_size(plan, &plan->tiles.items[i]);
        keys[i] = sets_key_falling(counted_length(size));
        left += MOST_SQUEEZED * size.x * size.y * plan->tiles.items[i].fill;
    }
    uint32_t *order = sets_order(keys, count);
    vec2 size = {0};
    for (size_t i = 0; i < count && left >= 0; i++) {
        size = tile_size(plan, &plan->tiles.items[order[i]]);
        left -= (double)size.x * size.y * plan->tiles.items[order[i]].fill;
    }
    free(order);
    free(keys);
    return plan->side / maxf(counted_length(size), 1e-20f);
}

/* How often the pages can be packed at little cost. */
static int cheap_tries(const struct plan *plan)
{
    size_t work = 1;
    for (size_t i = 0; i < plan->tiles.count; i++)
        work += 1 + (plan->tiles.items[i].outline ? plan->tiles.items[i].edge_count : 0);
    for (size_t n = 0; n < plan->nets.count; n++)
        for (size_t i = 0; i < plan->nets.items[n].tiles.count; i++)
            work += 1 + plan->nets.items[n].tiles.items[i].edge_count;
    return mini(SEARCH_WORK / work, MOST_TRIES);
}

/* What the packings so far have shown. */
struct search {
    float low, high;    /* densities: `low` fits unless it is 0, and none above `high` is tried */
    double share;       /* of the pages that `low` takes */
    struct piece *best; /* the packing at `low` */
    int tries, cheap_tries;
};

static bool is_over(const struct search *search)
{
    if (search->share >= FULL || search->high - search->low < 0.01f * search->high)
        return true;
    if (search->share >= FULL_ENOUGH)
        return search->tries >= search->cheap_tries;
    return search->tries >= maxi(search->cheap_tries, MOST_TRIES / 2);
}

/* `capacity` is the cells that the pages would hold if packed like the last time. */
static float next_density(struct plan *plan, const struct search *search, double capacity)
{
    /* Aim a little short of full, and ever shorter while nothing fits. */
    double caution = search->best ? 0.005 : 0.005 * (1 << mini(search->tries, 7));
    float density = solve(plan, capacity * (1 - caution), search->low, search->high);
    if (!search->best)
        return density;
    /* Where a few large tiles make the length jump, the estimate is no guide. */
    float middle = minf((search->low + search->high) / 2, 1.01 * search->low / sqrt(search->share));
    return density < 1.004f * search->low || density > 0.996f * search->high ? middle : density;
}

/* Packs at the highest density that it finds to fit. Fails if even the lowest does not. */
static bool fill_pages(struct plan *plan, double pages, double least_cells)
{
    struct search search = {.high = highest_density(plan), .cheap_tries = cheap_tries(plan)};
    double room = pages * plan_page_cells(plan);
    float density = estimate(plan, search.high) <= room
                        ? search.high
                        : solve(plan, EXPECTED_FILL * room, 0, search.high);
    for (;;) {
        double cells = estimate(plan, density), share = pack_tiles(plan, density) / pages;
        search.tries++;
        if (share <= 1) {
            search.low = density;
            search.share = share;
            free(search.best);
            search.best = mem_copy(plan->pieces, plan->tiles.count, sizeof *search.best);
        } else {
            search.high = density;
        }
        if (search.best ? is_over(&search) : cells <= least_cells)
            break;
        density = next_density(plan, &search, cells / share);
    }
    if (!search.best)
        return false;
    free(plan->pieces);
    plan->pieces = search.best;
    if (plan->density != search.low)
        set_density(plan, search.low);
    return true;
}

bool fit_pages(struct plan *plan, struct error *error)
{
    float density = plan_set_density(plan);
    double least = estimate(plan, density), least_pages = least / plan_page_cells(plan);
    if (density)
        return plan_check_pages(plan, EXPECTED_FILL * least_pages, error) &&
               plan_check_pages(plan, pack_tiles(plan, density), error);
    for (int pages = fmin(ceil(least_pages / MOST_CROWDED), plan->tiles.count);; pages++) {
        if (!plan_check_pages(plan, pages, error))
            return false;
        if (fill_pages(plan, pages, least))
            return true;
    }
}
