#include "worker/bakes/lattice/box.h"

static vec3 position_in_box(const void *context, size_t point)
{
    const struct lattice_box *box = context;
    const struct lattice *lattice = &box->lattice;
    vec3 place = {(float)lattice_place(lattice, point, 0), (float)lattice_place(lattice, point, 1),
                  (float)lattice_place(lattice, point, 2)};
    /* Walls are often built exactly through probes. Just beside one is on one side. */
    return v3_add(box->first,
                  v3_mul(v3_add(place, (vec3){0.0013f, 0.0017f, 0.0011f}), box->spacing));
}

struct lattice_box lattice_box_of(struct box box, int density, enum response response)
{
    vec3 size = box_size(box);
    float step = v3_largest(size) / (float)density, first[3], spacing[3];
    struct lattice lattice = {.response = response, .position = position_in_box, .step = step};
    for (int axis = 0; axis < 3; axis++) {
        float length = v3_axis(size, axis) > step / 100 ? v3_axis(size, axis) : step;
        lattice.counts[axis] = maxi((int)(length / step + 0.01f), 1);
        spacing[axis] = length / (float)lattice.counts[axis];
        first[axis] = v3_axis(box.min, axis) + spacing[axis] / 2;
    }
    return (struct lattice_box){lattice, v3_from(first), v3_from(spacing)};
}
