/* A lattice that fills a box, with a point in the middle of each cell. */
#pragma once

#include "worker/bakes/lattice/lattice.h"

struct lattice_box {
    struct lattice lattice; /* first, so that a struct that starts with a box can be its context */
    vec3 first, spacing;
};

/* `density` points along the longest side, and about as far apart along the others. A side with no
 * length gets one layer above it. The caller sets the context, and what else sampling needs. */
struct lattice_box lattice_box_of(struct box box, int density, enum response response);
