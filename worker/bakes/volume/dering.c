#include "worker/bakes/volume/dering.h"

enum {
    NEWTON_STEPS = 8
};

/* Of the mean: room for rounding, here and in a shader. */
#define MARGIN 1e-3f

/* Irradiance / pi at the unit normal n is, over its mean, 1 + linear . n + n . quadratic n. The
 * matrix is kept diagonal, so `linear` is in the frame of its eigenvectors. */
struct lobes {
    float linear[3], quadratic[3];
};

/* One of Jacobi's rotations, which zeroes m[p][q]. */
static void rotate(float m[3][3], float linear[3], int p, int q)
{
    if (fabsf(m[p][q]) < 1e-6f)
        return;
    float ratio = (m[q][q] - m[p][p]) / (2 * m[p][q]);
    float t = copysignf(1, ratio) / (fabsf(ratio) + sqrtf(ratio * ratio + 1));
    float c = 1 / sqrtf(t * t + 1), s = t * c;
    int r = 3 - p - q;
    float rp = m[r][p], rq = m[r][q], lp = linear[p], lq = linear[q];
    m[p][p] -= t * m[p][q];
    m[q][q] += t * m[p][q];
    m[p][q] = m[q][p] = 0;
    m[r][p] = m[p][r] = c * rp - s * rq;
    m[r][q] = m[q][r] = s * rp + c * rq;
    linear[p] = c * lp - s * lq;
    linear[q] = s * lp + c * lq;
}

/* `c` is scaled to a mean of 1. The cosine lobe weighs the bands by 1, 2 / 3 and 1 / 4. */
static struct lobes lobes_of(const float c[HARMONICS])
{
    const float one = 0.48860251f * 2 / 3, cross = 1.09254843f / 8, zonal = 0.31539157f / 4;
    struct lobes lobes = {.linear = {one * c[3], one * c[1], one * c[2]}};
    float m[3][3] = {{cross * c[8] - zonal * c[6], cross * c[4], cross * c[7]},
                     {cross * c[4], -cross * c[8] - zonal * c[6], cross * c[5]},
                     {cross * c[7], cross * c[5], 2 * zonal * c[6]}};
    for (int i = 0; i < 9; i++)
        rotate(m, lobes.linear, i % 3, (i + 1) % 3);
    for (int i = 0; i < 3; i++)
        lobes.quadratic[i] = m[i][i];
    return lobes;
}

/* A bound from below on the least value over all normals of the two terms. Any multiplier
 * under the least eigenvalue gives one (Lagrange's dual), and the best gives the value itself. */
static float least_of(const struct lobes *lobes)
{
    float pulls[3], multiplier = INFINITY;
    const float *bends = lobes->quadratic;
    for (int i = 0; i < 3; i++) {
        pulls[i] = fabsf(lobes->linear[i]) / 2;
        multiplier = minf(multiplier, bends[i] - maxf(pulls[i], 1e-4f));
    }
    for (int step = 0;; step++) {
        float squared = 0, slope = 0, value = multiplier;
        for (int i = 0; i < 3; i++) {
            float inverse = 1 / (bends[i] - multiplier), part = pulls[i] * inverse;
            value -= pulls[i] * part;
            squared += part * part;
            slope += part * part * inverse;
        }
        if (step == NEWTON_STEPS || squared < 1.002f)
            return value;
        multiplier -= (sqrtf(squared) - 1) * squared / slope;
    }
}

/* The largest factor on the upper bands that one channel allows. */
static float allowed_by(const vec3 radiance[HARMONICS], int channel)
{
    float mean = v3_axis(radiance[0], channel) * HARMONIC_0, scaled[HARMONICS];
    if (!(mean > FLT_MIN))
        return 1;
    for (int i = 0; i < HARMONICS; i++)
        scaled[i] = v3_axis(radiance[i], channel) / mean;
    struct lobes lobes = lobes_of(scaled);
    return (1 - MARGIN) / maxf(-least_of(&lobes), 1 - MARGIN);
}

/* Scaling both bands alike keeps far more of a light's peak than a window that favours the first.
 */
void dering(vec3 radiance[HARMONICS])
{
    /* One factor for all channels, so that colours stay. */
    float factor =
        minf(allowed_by(radiance, 0), minf(allowed_by(radiance, 1), allowed_by(radiance, 2)));
    vec3 lit = {radiance[0].x > 0, radiance[0].y > 0, radiance[0].z > 0};
    for (int i = 1; i < HARMONICS; i++)
        radiance[i] = v3_mul(radiance[i], v3_scale(lit, factor));
}
