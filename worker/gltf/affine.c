#include "worker/gltf/affine.h"

struct affine affine_from_parts(const double translation[3], const double rotation[4],
                                const double scale[3])
{
    double x = rotation[0], y = rotation[1], z = rotation[2], w = rotation[3];
    double squared = x * x + y * y + z * z + w * w, s = squared > 0 ? 2 / squared : 0;
    struct affine affine = {{
        {1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w), translation[0]},
        {s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w), translation[1]},
        {s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y), translation[2]},
    }};
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            affine.m[row][column] *= scale[column];
    return affine;
}

struct affine affine_from_columns(const double matrix[16])
{
    struct affine affine;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            affine.m[row][column] = matrix[4 * column + row];
    return affine;
}

struct affine affine_multiply(const struct affine *outer, const struct affine *inner)
{
    struct affine product;
    for (int row = 0; row < 3; row++) {
        const double *m = outer->m[row];
        for (int column = 0; column < 4; column++)
            product.m[row][column] = m[0] * inner->m[0][column] + m[1] * inner->m[1][column] +
                                     m[2] * inner->m[2][column];
        product.m[row][3] += m[3];
    }
    return product;
}

static double cofactor(const struct affine *affine, int row, int column)
{
    const double *a = affine->m[(row + 1) % 3], *b = affine->m[(row + 2) % 3];
    int next = (column + 1) % 3, last = (column + 2) % 3;
    return a[next] * b[last] - a[last] * b[next];
}

bool affine_mirrors(const struct affine *affine)
{
    double determinant = 0;
    for (int column = 0; column < 3; column++)
        determinant += affine->m[0][column] * cofactor(affine, 0, column);
    return determinant < 0;
}

struct affine affine_for_normals(const struct affine *affine)
{
    struct affine result = {0};
    double sum = DBL_MIN;
    for (int i = 0; i < 9; i++) {
        result.m[i / 3][i % 3] = cofactor(affine, i / 3, i % 3);
        sum += fabs(result.m[i / 3][i % 3]);
    }
    double factor = (affine_mirrors(affine) ? -1 : 1) / sum;
    for (int i = 0; i < 9; i++)
        result.m[i / 3][i % 3] *= factor;
    return result;
}

struct affine affine_relative_to(const struct affine *affine, const double origin[3])
{
    struct affine result = *affine;
    for (int row = 0; row < 3; row++)
        result.m[row][3] -= origin[row];
    return result;
}
