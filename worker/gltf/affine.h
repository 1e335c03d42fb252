/* Transforms, in doubles: a scene far from the origin must not lose detail on the way in. */
#pragma once

#include "worker/base/vec.h"

/* Three rows; the last column is the translation. */
struct affine {
    double m[3][4];
};

/* Scales, then turns by a quaternion (x, y, z, w) of any length, then moves. */
struct affine affine_from_parts(const double translation[3], const double rotation[4],
                                const double scale[3]);
struct affine affine_from_columns(const double matrix[16]);

/* `inner` first, then `outer`. */
struct affine affine_multiply(const struct affine *outer, const struct affine *inner);

bool affine_mirrors(const struct affine *affine);

/* The transform for normals: the inverse transpose, times whatever brings it near unit size. It
 * exists even where `affine` flattens space into a plane. */
struct affine affine_for_normals(const struct affine *affine);

/* The same transform into a space whose origin is at `origin`. */
struct affine affine_relative_to(const struct affine *affine, const double origin[3]);

static inline double affine_row(const struct affine *affine, int row, vec3 point)
{
    const double *m = affine->m[row];
    return m[0] * point.x + m[1] * point.y + m[2] * point.z + m[3];
}

static inline vec3 affine_apply(const struct affine *affine, vec3 point)
{
    return (vec3){affine_row(affine, 0, point), affine_row(affine, 1, point),
                  affine_row(affine, 2, point)};
}
