/* The form of blobs between stages: a row of arrays that the reader uses in place, unparsed.
 * Arrays have no names: they are read in the order in which they were added. Structs in them must
 * hold no pointers and no unset padding, so that equal work gives equal bytes. */
#pragma once

#include "worker/base/bytes.h"

#include <stdbool.h>

/* Appends an array to `bundle`, which starts as {0}. With NULL `items` it is zeroed. Returns where
 * it lies, until the next call. At least 16 readable bytes follow every array. */
void *bundle_add(struct buffer *bundle, const void *items, size_t count, size_t item_size);

struct bundle_reader {
    struct bytes rest;
    bool broken; /* set once an array was not there */
};

/* The next array and its length; NULL if it is empty or the bundle is broken. */
const void *bundle_next(struct bundle_reader *reader, size_t item_size, size_t *count);

/* The next array, which must have `count` items. */
const void *bundle_exactly(struct bundle_reader *reader, size_t item_size, size_t count);
