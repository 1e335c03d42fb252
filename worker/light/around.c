#include "worker/light/around.h"

void around_begin(struct around *around, enum response response, size_t sites)
{
    around->sites = sites;
    around->values = response_values(response);
    memset(around->sums, 0, sites * sizeof around->sums[0]);
}

void around_add(struct around *around, const struct rays *rays, const vec3 *radiance)
{
    for (size_t i = 0; i < rays->count; i++) {
        around_sum *sums = around->sums[rays->owner[i]];
        around_sum light = {radiance[i].x, radiance[i].y, radiance[i].z, 1};
        for (int axis = 0; axis < 3; axis++) {
            float along = rays->direction[axis][i];
            sums[2 * axis + (along < 0)] += light * fabsf(along);
        }
        if (around->values == CUBE_SIDES)
            continue;
        float basis[HARMONICS];
        harmonics_basis(rays_direction(rays, i), basis);
#pragma GCC unroll 9
        for (int k = 0; k < HARMONICS; k++)
            sums[CUBE_SIDES + k] += light * basis[k];
    }
}

static void add_sum(vec3 *value, around_sum sum, float scale)
{
    *value = v3_madd(*value, (vec3){sum[0], sum[1], sum[2]}, scale);
}

void around_finish(const struct around *around, vec3 *values)
{
    for (size_t site = 0; site < around->sites; site++, values += around->values) {
        const around_sum *sums = around->sums[site], *harmonics = sums + CUBE_SIDES;
        for (int side = 0; side < CUBE_SIDES; side++)
            if (sums[side][3] > 0)
                add_sum(&values[side], sums[side], 1 / sums[side][3]);
        if (around->values == CUBE_SIDES)
            continue;
        around_sum mean = harmonics[0] / harmonics[0][3];
        float solid_angle = 4 * PI * HARMONIC_0 / harmonics[0][3];
        add_sum(&values[CUBE_SIDES], harmonics[0], solid_angle);
        for (int k = 1; k < HARMONICS; k++)
            add_sum(&values[CUBE_SIDES + k], harmonics[k] - mean * harmonics[k][3], solid_angle);
    }
}
