#include "worker/bakes/shadowmap/view.h"

enum {
    USUAL_SIZE = 1024,
    USUAL_CUBE_SIZE = 256,
    BORDER = 2 /* texels around what a map must hold, for a filter's reach */
};

/* A spot's half angle of 80 degrees. Past it, one face would spend all its texels on the rim. */
#define WIDEST_SPOT_COSINE 0.17f
/* The farthest of 3 x 3 texels is 1.5 away along both axes. */
#define BIAS_TEXELS 2.2f

static enum projection projection_of(const struct light *light)
{
    if (light->type == LIGHT_SUN)
        return PROJECTION_ORTHOGRAPHIC;
    return light->type == LIGHT_SPOT && light->cos_outer > WIDEST_SPOT_COSINE
               ? PROJECTION_PERSPECTIVE
               : PROJECTION_CUBE;
}

int view_face_count(const struct light *light)
{
    return projection_of(light) == PROJECTION_CUBE ? 6 : 1;
}

int view_size(const struct light *light, int size)
{
    return size ? size : projection_of(light) == PROJECTION_CUBE ? USUAL_CUBE_SIZE : USUAL_SIZE;
}

static void look_along(struct view *view, vec3 forward)
{
    vec3 up = fabsf(forward.y) < 0.999f ? (vec3){0, 1, 0} : (vec3){0, 0, -1};
    view->forward = forward;
    view->right = v3_normalize(v3_cross(forward, up));
    view->down = v3_cross(forward, view->right);
}

/* OpenGL's table of a cube map's faces: the major axis, and where s and t grow. */
static void look_at_face(struct view *view, int face)
{
    static const vec3 faces[6][3] = {
        {{1, 0, 0}, {0, 0, -1}, {0, -1, 0}}, {{-1, 0, 0}, {0, 0, 1}, {0, -1, 0}},
        {{0, 1, 0}, {1, 0, 0}, {0, 0, 1}},   {{0, -1, 0}, {1, 0, 0}, {0, 0, -1}},
        {{0, 0, 1}, {1, 0, 0}, {0, -1, 0}},  {{0, 0, -1}, {-1, 0, 0}, {0, -1, 0}}};
    view->forward = faces[face][0];
    view->right = faces[face][1];
    view->down = faces[face][2];
}

static float border_factor(const struct view *view)
{
    return (float)view->size / (float)(view->size - 2 * BORDER);
}

static void fit_to_scene(struct view *view, const struct geometry *geometry)
{
    struct box seen = box_empty();
    for (size_t i = 0; i < geometry->vertex_count; i++) {
        /* Vertices that no triangle with an area uses may lie anywhere. */
        vec3 at =
            v3_min(v3_max(geometry->positions[i], geometry->bounds.min), geometry->bounds.max);
        seen = box_grow(seen, (vec3){v3_dot(at, view->right), v3_dot(at, view->down),
                                     v3_dot(at, view->forward)});
    }
    float spare = v3_largest(box_size(seen)) / 256;
    vec3 size = v3_max(box_size(seen), v3_splat(spare)), middle = v3_lerp(seen.min, seen.max, 0.5f);
    view->half_size = v2_scale((vec2){size.x, size.y}, border_factor(view) / 2);
    view->eye = v3_madd(v3_madd(v3_scale(view->right, middle.x), view->down, middle.y),
                        view->forward, seen.min.z - spare);
    view->far = size.z + 2 * spare;
}

static void reach_over_scene(struct view *view, const struct light *light, struct box bounds)
{
    view->eye = light->position;
    vec3 farthest =
        v3_max(v3_abs(v3_sub(bounds.min, view->eye)), v3_abs(v3_sub(bounds.max, view->eye)));
    view->far = v3_length(farthest) * 1.01f;
    view->far = clampf(light->range, view->far * 1e-6f, view->far);
    /* A lamp that sits on a surface must not be shadowed by it. */
    view->near = minf(maxf(view->far, v3_largest(v3_abs(view->eye))) * 0x1p-14f, view->far / 2);
}

struct view view_of(const struct light *light, int face, int size, const struct geometry *geometry)
{
    struct view view = {
        .projection = projection_of(light), .size = view_size(light, size), .half_size = {1, 1}};
    if (view.projection == PROJECTION_CUBE)
        look_at_face(&view, face);
    else
        look_along(&view, light->direction);
    if (view.projection == PROJECTION_ORTHOGRAPHIC)
        fit_to_scene(&view, geometry);
    else
        reach_over_scene(&view, light, geometry->bounds);
    if (view.projection == PROJECTION_PERSPECTIVE)
        view.half_size = v2_scale(view.half_size, maxf(tanf(acosf(light->cos_outer)), 1e-3f) *
                                                      border_factor(&view));
    return view;
}

void view_ray(const struct view *view, int column, int row, vec3 *origin, vec3 *direction)
{
    float x = (float)(2 * column + 1 - view->size) / (float)view->size * view->half_size.x;
    float y = (float)(2 * row + 1 - view->size) / (float)view->size * view->half_size.y;
    vec3 aside = v3_madd(v3_scale(view->right, x), view->down, y);
    bool parallel = view->projection == PROJECTION_ORTHOGRAPHIC;
    *origin = parallel ? v3_add(view->eye, aside) : view->eye;
    *direction = parallel ? view->forward : v3_add(view->forward, aside);
}

void view_matrix(const struct view *view, const struct geometry *geometry, double matrix[16])
{
    bool parallel = view->projection == PROJECTION_ORTHOGRAPHIC;
    float range = view->far - view->near;
    vec3 w = parallel ? v3_splat(0) : view->forward;
    const vec3 rows[4] = {v3_madd(v3_scale(w, 0.5f), view->right, 0.5f / view->half_size.x),
                          v3_madd(v3_scale(w, 0.5f), view->down, 0.5f / view->half_size.y),
                          v3_scale(view->forward, 1 / range), w};
    const double at_eye[4] = {parallel / 2.0, parallel / 2.0, -view->near / range, parallel};
    for (int row = 0; row < 4; row++) {
        matrix[12 + row] = at_eye[row];
        for (int axis = 0; axis < 3; axis++) {
            matrix[4 * axis + row] = v3_axis(rows[row], axis);
            matrix[12 + row] -=
                matrix[4 * axis + row] * (geometry->origin[axis] + v3_axis(view->eye, axis));
        }
    }
}

float view_bias(const struct view *view)
{
    float texel = 2 * maxf(view->half_size.x, view->half_size.y) / (float)view->size;
    return BIAS_TEXELS * texel / (view->far - view->near);
}
