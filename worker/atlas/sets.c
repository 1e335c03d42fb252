#include "worker/atlas/sets.h"

#include "common/memory.h"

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

uint32_t *sets_order(const uint32_t *keys, size_t count)
{
    uint32_t *order = mem_alloc(count, sizeof *order), *spare = mem_alloc(count, sizeof *spare);
    uint32_t differing = 0;
    for (size_t i = 0; i < count; i++) {
        order[i] = i;
        differing |= keys[i] ^ keys[0];
    }
    for (int shift = 0; shift < 32; shift += 8) {
        if (!(differing >> shift & 255))
            continue;
        uint32_t next[257] = {0};
        for (size_t i = 0; i < count; i++)
            next[(keys[i] >> shift & 255) + 1]++;
        for (int digit = 1; digit < 256; digit++)
            next[digit] += next[digit - 1];
        for (size_t i = 0; i < count; i++)
            spare[next[keys[order[i]] >> shift & 255]++] = order[i];
        uint32_t *sorted = spare;
        spare = order;
        order = sorted;
    }
    free(spare);
    return order;
}
