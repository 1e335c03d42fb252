#include "worker/light/lamp.h"

#include "worker/base/random.h"

/* A ball, or the sun, looks like a disc that faces the receiver. */
static struct arrival sample_ball(const struct light *lamp, vec3 position, vec2 random)
{
    struct arrival arrival = lamp_from_center(lamp, position);
    if (lamp->radius == 0)
        return arrival;
    bool sun = lamp->type == LIGHT_SUN;
    float sine = sun ? sinf(lamp->radius) : minf(lamp->radius / arrival.distance, 1);
    vec2 offset = v2_scale(disc_point(random), sine);
    float cosine = sqrtf(maxf(1 - v2_dot(offset, offset), 1e-6f));
    vec3 tangent, bitangent;
    v3_basis(arrival.direction, &tangent, &bitangent);
    arrival.direction = v3_madd(v3_madd(v3_scale(arrival.direction, cosine), tangent, offset.x),
                                bitangent, offset.y);
    /* The projected disc is sampled evenly, so this keeps a facing surface's light exact. */
    arrival.irradiance = v3_scale(arrival.irradiance, 1 / cosine);
    arrival.distance *= cosine;
    return arrival;
}

/* An even direction within the triangle of unit vectors a, b, c (Arvo 1995). */
static vec3 sample_spherical_triangle(vec3 a, vec3 b, vec3 c, vec2 random, float *solid_angle)
{
    *solid_angle = 2 * atan2f(fabsf(v3_dot(a, v3_cross(b, c))),
                              1 + v3_dot(a, b) + v3_dot(b, c) + v3_dot(a, c));
    vec3 towards_b = v3_normalize(v3_madd(b, a, -v3_dot(a, b)));
    vec3 towards_c = v3_normalize(v3_madd(c, a, -v3_dot(a, c)));
    float cos_alpha = clampf(v3_dot(towards_b, towards_c), -1, 1), alpha = acosf(cos_alpha);
    float sin_alpha = sinf(alpha), part = random.x * *solid_angle - alpha;
    float s = sinf(part), t = cosf(part), u = t - cos_alpha, v = s + sin_alpha * v3_dot(a, b);
    float q = clampf(((v * t - u * s) * cos_alpha - v) / ((v * s + u * t) * sin_alpha), -1, 1);
    vec3 corner = v3_madd(v3_scale(a, q), towards_c, sqrtf(1 - q * q));
    float z = clampf(1 - random.y * (1 - v3_dot(corner, b)), -1, 1);
    vec3 across = v3_normalize(v3_madd(corner, b, -v3_dot(corner, b)));
    return v3_madd(v3_scale(b, z), across, sqrtf(1 - z * z));
}

/* Close to a panel, 1 / d^2 has no bound, so pick by solid angle there. */
static struct arrival sample_close_panel(const struct light *lamp, vec3 position, vec2 random)
{
    vec3 center = v3_sub(lamp->position, position), diagonal = v3_add(lamp->half_u, lamp->half_v);
    float side = random.x < 0.5f ? 1 : -1, solid_angle;
    vec3 corner = v3_madd(center, v3_sub(lamp->half_u, lamp->half_v), side);
    random.x = 2 * random.x - (random.x < 0.5f ? 0.0f : 1.0f);
    struct arrival arrival = {0};
    arrival.direction =
        sample_spherical_triangle(v3_normalize(v3_add(center, diagonal)), v3_normalize(corner),
                                  v3_normalize(v3_sub(center, diagonal)), random, &solid_angle);
    arrival.distance = v3_dot(center, lamp->direction) / v3_dot(arrival.direction, lamp->direction);
    if (!(arrival.distance > 0 && arrival.distance < INFINITY))
        return arrival;
    float area = 4 * v3_length(v3_cross(lamp->half_u, lamp->half_v));
    if (lamp->type == LIGHT_DISC) {
        vec3 offset = v3_sub(v3_scale(arrival.direction, arrival.distance), center);
        vec2 on_disc = {v3_dot(offset, lamp->half_u) / v3_dot(lamp->half_u, lamp->half_u),
                        v3_dot(offset, lamp->half_v) / v3_dot(lamp->half_v, lamp->half_v)};
        solid_angle *= (float)(v2_dot(on_disc, on_disc) <= 1);
        area *= PI / 4;
    }
    float window = lamp_window(lamp, arrival.distance * arrival.distance);
    arrival.irradiance = v3_scale(lamp->intensity, 2 * solid_angle * window / area);
    return arrival;
}

struct arrival lamp_sample(const struct light *lamp, vec3 position, vec2 random)
{
    if (!lamp_is_area(lamp))
        return sample_ball(lamp, position, random);
    vec3 from = v3_sub(position, lamp->position);
    if (v3_dot(from, lamp->direction) <= 0)
        return (struct arrival){0};
    float reach = v3_dot(lamp->half_u, lamp->half_u) + v3_dot(lamp->half_v, lamp->half_v);
    if (v3_dot(from, from) < 4 * reach)
        return sample_close_panel(lamp, position, random);
    vec2 offset =
        lamp->type == LIGHT_DISC ? disc_point(random) : (vec2){2 * random.x - 1, 2 * random.y - 1};
    /* Moving the receiver one way is moving the lamp the other. */
    return lamp_from_center(
        lamp, v3_madd(v3_madd(position, lamp->half_u, -offset.x), lamp->half_v, -offset.y));
}
