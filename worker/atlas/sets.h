/* Grouping and ordering things by number. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define NONE UINT32_MAX

/* `keys` has `count` rows of `width` words. Returns for each row the number of the first equal
 * row, for the caller to free. That is also a forest for sets_root and sets_join. */
uint32_t *sets_of_equal(const uint32_t *keys, size_t count, size_t width);

/* The lowest member of the set that holds `member`. */
static inline uint32_t sets_root(uint32_t *parents, uint32_t member)
{
    while (parents[member] != member)
        member = parents[member] = parents[parents[member]];
    return member;
}

static inline void sets_join(uint32_t *parents, uint32_t a, uint32_t b)
{
    a = sets_root(parents, a);
    b = sets_root(parents, b);
    parents[a > b ? a : b] = a > b ? b : a;
}

/* The numbers below `count` by rising key, and rising among equal keys. For the caller to free. */
uint32_t *sets_order(const uint32_t *keys, size_t count);

/* A key that puts large values first, and takes those within about 1 % as equal. */
static inline uint32_t sets_key_falling(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return ~(bits + 0x8000) >> 16;
}
