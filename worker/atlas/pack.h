/* Packs shapes into a strip of fixed width, the highest first, each as near to the top as it fits.
 */
#pragma once

#include "worker/atlas/footprint.h"

struct piece {
    struct shape shape;
    bool may_turn;
    /* Results: the top left corner of its box, after that many quarter turns. */
    int page, x, y, turns;
};

struct strip {
    int width;       /* in texels; no piece is wider */
    int page_height; /* no piece is higher, and none lies across two pages; 0 for one endless page
                      */
    int gap;         /* between pieces, but not at the sides */
};

/* Returns the length used, in texels, with all pages but the last taken as full. */
long pack_pieces(struct piece *pieces, size_t count, struct strip strip);
