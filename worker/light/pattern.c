#include "worker/light/pattern.h"

/* Each further bit of x and y picks a quarter of the square that the lower bits picked, in an
 * order that is random for every square. */
static uint32_t offset_of(uint32_t x, uint32_t y)
{
    uint32_t path = 1, u = 0, v = 0;
    for (int bit = 0; bit < PATTERN_BITS; bit++) {
        uint32_t quarter = (x >> bit & 1) | (y >> bit & 1) << 1, order = random_hash(path);
        path = path << 2 | quarter;
        quarter = (quarter ? (quarter + (order >> 8)) % 3 + 1 : 0) ^ (order & 3);
        u = u << 1 | (quarter & 1);
        v = v << 1 | quarter >> 1;
    }
    uint32_t rest = 0xffffU >> PATTERN_BITS;
    return (u << 16 | v) << (16 - PATTERN_BITS) | (random_hash(path) & (rest << 16 | rest));
}

void pattern_init(struct pattern *pattern)
{
    for (uint32_t y = 0; y < PATTERN_SIDE; y++)
        for (uint32_t x = 0; x < PATTERN_SIDE; x++)
            pattern->offsets[pattern_place(x, y)] = offset_of(x, y);
}

struct stratum pattern_stratum(uint32_t index, uint32_t count, float aspect, uint32_t seed)
{
    /* Bands along x, each as wide as the number of strata that it holds. */
    uint64_t bands = (uint64_t)maxf(sqrtf((float)count / aspect) + 0.5f, 1);
    uint64_t band = ((index + 1) * bands - 1) / count;
    uint32_t first = (uint32_t)(band * count / bands);
    float held = (float)((uint32_t)((band + 1) * count / bands) - first);
    uint32_t key = random_mix(seed / 2, index);
    return (struct stratum){.corner = {(float)first / (float)count, (float)(index - first) / held},
                            .size = {held / (float)count, 1 / held},
                            .shuffle = key,
                            .scramble = random_hash(key) ^ (seed % 2 ? UINT32_MAX : 0)};
}
