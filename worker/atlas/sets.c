#include "worker/atlas/sets.h"

#include "common/memory.h"

#include <string.h>

uint32_t *sets_of_equal(const uint32_t *keys, size_t count, size_t width)
{
    int bits = 1;
    while ((size_t)1 << bits < 2 * count)
        bits++;
    size_t mask = ((size_t)1 << bits) - 1;
    uint32_t *table = mem_alloc(mask + 1, sizeof *table); /* a row's number plus 1 */
    uint32_t *first = mem_alloc(count, sizeof *first);
    for (size_t row = 0; row < count; row++) {
        const uint32_t *key = keys + row * width;
        uint64_t hash = 0;
        for (size_t k = 0; k < width; k++)
            hash = (hash ^ hash >> 29 ^ key[k]) * 0x9e3779b97f4a7c15u;
        size_t slot = hash >> (64 - bits);
        while (table[slot] &&
               memcmp(keys + (table[slot] - 1) * width, key, width * sizeof *key) != 0)
            slot = (slot + 1) & mask;
        if (!table[slot])
            table[slot] = row + 1;
        first[row] = table[slot] - 1;
    }
    free(table);
    return first;
}
