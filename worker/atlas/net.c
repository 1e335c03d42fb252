/* Packs the islands of a shared mesh into the rectangle that each of its instances gets a copy of.
 */
#include "worker/atlas/plan.h"

/* A net is packed for its smallest copy, unless gaps would then take this share of the others. */
#define MOST_GUTTERS 0.3f

/* Several widths are tried for a net of few pieces, whose copies take this share of a page. */
#define WORTH_TRYING 0.01
enum {
    FEW_PIECES = 100
};

static float choose_scale(const struct plan *plan, const struct net *net, float density)
{
    float roomy = plan_net_gap(plan) * net->girth / (MOST_GUTTERS * net->area * density);
    return maxf(minf(roomy, net->mean_scale / 2), net->least_scale);
}

/* Sizes the pieces for the net's scale, and estimates its cells. Returns the longest side. */
static int size_pieces(const struct plan *plan, struct net *net, float density,
                       struct piece *pieces)
{
    int longest = 0;
    net->cells = 0;
    for (size_t i = 0; i < net->tiles.count; i++) {
        struct piece piece = tile_piece(&net->tiles.items[i], density * net->scale, plan->side);
        net->cells +=
            tile_cells(&net->tiles.items[i], &piece.shape, plan_net_gap(plan)) / EXPECTED_FILL;
        longest = maxi(longest, maxi(piece.shape.width, piece.shape.height));
        if (pieces)
            pieces[i] = piece;
    }
    return longest;
}

void net_estimate(const struct plan *plan, struct net *net, float density)
{
    net->scale = choose_scale(plan, net, density);
    size_pieces(plan, net, density, NULL);
}

/* The length of page that a typical copy uses up: what is left after the last that fits in a row
 * or column is partly lost. */
static double claim(const struct plan *plan, const struct net *net, int length)
{
    double whole = plan->side + plan->gap;
    double own = fmin(length * maxf(net->mean_scale / net->scale, 1) + plan->gap, whole);
    return sqrt(own * whole / floor(whole / own));
}

/* Packs the pieces into a strip, and returns the cost of the rectangle that they take. */
static double pack_at(const struct plan *plan, struct net *net, int width)
{
    struct strip strip = {.width = width, .gap = plan_net_gap(plan)};
    net->height = pack_pieces(net->pieces, net->tiles.count, strip);
    net->width = 0;
    for (size_t i = 0; i < net->tiles.count; i++) {
        const struct piece *piece = &net->pieces[i];
        net->width = maxi(net->width,
                          piece->x + (piece->turns & 1 ? piece->shape.height : piece->shape.width));
    }
    if (net->height > plan->side)
        return INFINITY;
    /* A long net is no bargain if its largest copy has to shrink to fit the page. */
    double excess =
        fmax(maxi(net->width, net->height) * net->most_scale / net->scale / plan->side, 1);
    return claim(plan, net, net->width) * claim(plan, net, net->height) * pow(excess, 8);
}

/* Returns whether the net fits a page. */
static bool pack_best(const struct plan *plan, struct net *net, float density)
{
    int longest = size_pieces(plan, net, density, net->pieces);
    float square = sqrt(net->cells), growth = maxf(net->mean_scale / net->scale, 1);
    /* The first two divide the page into whole columns. */
    float whole = plan->side + plan->gap, columns = ceilf(whole / (square * growth));
    float widths[] = {(whole / columns - plan->gap) / growth,
                      (whole / maxf(columns - 1, 1) - plan->gap) / growth, 1.3f * square,
                      0.8f * square};
    size_t count = net->tiles.count <= FEW_PIECES ? COUNT_OF(widths) : columns < 5 ? 2 : 1;
    if (net->cells * growth * growth * net->copy_count < WORTH_TRYING * plan_page_cells(plan))
        count = 1;

    double least = INFINITY;
    int best = plan->side, width = 0;
    for (size_t i = 0; i < count; i++) {
        int last = width;
        width = (int)clampf(widths[i], longest, plan->side);
        double cost = width == last ? INFINITY : pack_at(plan, net, width);
        if (cost < least) {
            least = cost;
            best = width;
        }
    }
    return isfinite(best == width ? least : pack_at(plan, net, best));
}

void net_pack(const struct plan *plan, struct net *net, float density)
{
    net->scale = minf(choose_scale(plan, net, density), plan->side / (density * sqrtf(net->area)));
    while (!pack_best(plan, net, density))
        net->scale *= clampf(sqrtf((float)plan->side / net->height), 0.5f, 0.95f);
}
