#pragma once

#include "common/memory.h"

/* Blocks that are freed together. {0} is empty. */
typedef ARRAY(void *) block_list;

/* Takes a block from malloc, and returns it. */
static inline void *blocks_keep(block_list *blocks, void *block)
{
    ARRAY_PUSH(*blocks, block);
    return block;
}

static inline void blocks_free(block_list *blocks)
{
    for (size_t i = 0; i < blocks->count; i++)
        free(blocks->items[i]);
    free(blocks->items);
}
