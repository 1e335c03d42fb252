#include "worker/gi2d/light/gaps.h"

#include <string.h>

void gaps_open(gap_list *gaps, float low, float high)
{
    gaps->count = 0;
    if (low < high)
        ARRAY_PUSH(*gaps, (struct gap){low, high, v3_splat(1)});
}

/* The first gap that ends after `place`. */
static size_t find(const gap_list *gaps, float place)
{
    size_t at = 0;
    while (at < gaps->count && gaps->items[at].high <= place)
        at++;
    return at;
}

bool gaps_meet(const gap_list *gaps, float low, float high)
{
    size_t at = find(gaps, low);
    return at < gaps->count && gaps->items[at].low < high;
}

/* Cuts the gap that holds `place`, if one does, and returns the first that lies after it. */
static size_t cut(gap_list *gaps, float place)
{
    size_t at = find(gaps, place);
    if (at == gaps->count || gaps->items[at].low >= place)
        return at;
    ARRAY_RESERVE(*gaps, gaps->count + 1);
    memmove(&gaps->items[at + 1], &gaps->items[at], (gaps->count++ - at) * sizeof *gaps->items);
    gaps->items[at].high = gaps->items[at + 1].low = place;
    return at + 1;
}

void gaps_cover(gap_list *gaps, float low, float high, vec3 tint)
{
    if (!(low < high) || !gaps_meet(gaps, low, high))
        return;
    size_t first = cut(gaps, low), end = cut(gaps, high);
    if (v3_largest(tint) > 0) {
        for (size_t i = first; i < end; i++)
            gaps->items[i].tint = v3_mul(gaps->items[i].tint, tint);
        return;
    }
    memmove(&gaps->items[first], &gaps->items[end], (gaps->count - end) * sizeof *gaps->items);
    gaps->count -= end - first;
}
