#include "worker/gi2d/light/shine.h"

#include "worker/gi2d/rays.h"

#define EACH_POINT(i) for (int(i) = 0; (i) < GROUP_POINTS; (i)++)

/* Rounds in which shadows may eat into a source from its two ends. */
#define NARROWINGS 2

/* How each point sees the source: from `start` to `start + span`, counterclockwise. */
struct aim {
    float start_x[GROUP_POINTS], start_y[GROUP_POINTS];
    float span_x[GROUP_POINTS], span_y[GROUP_POINTS];
    float strength[GROUP_POINTS]; /* a factor on its power */
};

INLINED vec2 start_of(const struct aim *aim, int i)
{
    return (vec2){aim->start_x[i], aim->start_y[i]};
}

INLINED vec2 span_of(const struct aim *aim, int i)
{
    return (vec2){aim->span_x[i], aim->span_y[i]};
}

INLINED vec2 towards(vec2 target, const struct group *group, int i)
{
    return (vec2){target.x - group->x[i], target.y - group->y[i]};
}

INLINED void aim_across(struct aim *aim, int i, vec2 middle, float slope)
{
    aim->start_x[i] = middle.x + middle.y * slope;
    aim->start_y[i] = middle.y - middle.x * slope;
    aim->span_x[i] = -2 * middle.y * slope;
    aim->span_y[i] = 2 * middle.x * slope;
}

INLINED void aim_at_lamp(struct source lamp, const struct group *group, struct aim *restrict aim)
{
    EACH_POINT (i) {
        vec2 way = towards(lamp.a, group, i);
        float falloff = lamp.falloff[0] / (lamp.falloff[1] + lamp.falloff[2] * v2_dot(way, way));
        aim->strength[i] = clampf(falloff, 0, FALLOFF_MOST);
        aim->start_x[i] = way.x;
        aim->start_y[i] = way.y;
    }
    if (lamp.cone_scale > 0) {
        EACH_POINT (i) {
            float cosine = -v2_dot(v2_normalize(start_of(aim, i)), lamp.axis);
            float cone = clampf(cosine * lamp.cone_scale + lamp.cone_offset, 0, 1);
            aim->strength[i] *= cone * cone;
        }
    }
    if (lamp.radius > 0) {
        EACH_POINT (i) {
            vec2 way = start_of(aim, i);
            aim_across(aim, i, way, lamp.radius / maxf(v2_length(way), 1e-6f));
        }
    }
}

/* At the chord between its tangents. Points within it see none. */
INLINED void aim_at_disc(struct source disc, const struct group *group, struct aim *restrict aim)
{
    EACH_POINT (i) {
        vec2 way = towards(disc.a, group, i);
        float squared = v2_dot(way, way), tangent = squared - disc.radius * disc.radius;
        aim->strength[i] = tangent > 0 ? 1 : 0;
        tangent = maxf(tangent, 1e-12f);
        aim_across(aim, i, v2_scale(way, tangent / maxf(squared, 1e-12f)),
                   disc.radius / sqrtf(tangent));
    }
}

INLINED void aim_at_line(struct source line, const struct group *group, struct aim *restrict aim)
{
    vec2 along = v2_sub(line.b, line.a);
    float behind = line.kind == SOURCE_LINE;
    EACH_POINT (i) {
        vec2 a = towards(line.a, group, i), b = towards(line.b, group, i);
        bool left = v2_cross(a, along) > 0;
        aim->start_x[i] = left ? a.x : b.x;
        aim->start_y[i] = left ? a.y : b.y;
        aim->span_x[i] = left ? along.x : -along.x;
        aim->span_y[i] = left ? along.y : -along.y;
        aim->strength[i] = left ? behind : 1;
    }
}

/* An edge casts no shadow on points that are on its line, to within rounding. If they are on its
 * dark side, the solid's other edges do. This is the least cross product that counts. */
INLINED float least_offset(const struct plane *plane, const struct blocker *edge)
{
    return 0.5f * plane_skin(&plane->heading->pixels, edge->a) *
           v2_length(v2_sub(edge->b, edge->a));
}

INLINED void add_light(float light[restrict 3][GROUP_POINTS], const float *restrict amounts,
                       vec3 power)
{
    EACH_POINT (i) {
        light[0][i] += amounts[i] * power.x;
        light[1][i] += amounts[i] * power.y;
        light[2][i] += amounts[i] * power.z;
    }
}

INLINED vec2 normal_of(const struct group *group, int i)
{
    return (vec2){group->faces->x[i], group->faces->y[i]};
}

/* Multiplies by `tint` where the edge is in the way of a point source. */
INLINED void dim(const struct plane *plane, const struct blocker *blocker,
                 const struct group *group, const struct aim *aim, float tint,
                 float *restrict amounts)
{
    vec2 first = blocker->a, along = v2_sub(blocker->b, first);
    float least = least_offset(plane, blocker);
    EACH_POINT (i) {
        vec2 a = towards(first, group, i), way = start_of(aim, i);
        bool blocks = rays_meets(a, along, way, least);
        amounts[i] *= blocks ? tint : 1;
    }
}

INLINED void shine_hard(const struct plane *plane, vec3 power, const struct blocker *blockers,
                        size_t count, const struct aim *aim, struct group *restrict group)
{
    float unblocked[GROUP_POINTS];
    bool tinted = false;
    EACH_POINT (i)
        unblocked[i] = aim->strength[i];
    for (size_t k = 0; k < count; k++) {
        if (blockers[k].tint)
            tinted = true;
        else
            dim(plane, &blockers[k], group, aim, 0, unblocked);
    }
    for (int channel = 0; channel < 3; channel++) {
        float amounts[GROUP_POINTS];
        EACH_POINT (i)
            amounts[i] = unblocked[i] * v3_axis(power, channel);
        for (size_t k = 0; tinted && k < count; k++)
            if (blockers[k].tint)
                dim(plane, &blockers[k], group, aim, v3_axis(*blockers[k].tint, channel), amounts);
        EACH_POINT (i)
            group->light[channel][i] += amounts[i];
        for (int i = 0; group->faces && i < GROUP_POINTS; i++)
            group->faces->light[channel][i] +=
                amounts[i] * maxf(v2_dot(v2_normalize(start_of(aim, i)), normal_of(group, i)), 0);
    }
}

/* A point q is depth * (start + place * span), so the source lies at a depth of 1. */
INLINED void cast_shadow(const struct plane *plane, const struct blocker *blocker,
                         const struct group *group, const struct aim *aim,
                         struct shadow *restrict shadow)
{
    vec2 first = blocker->a, along = v2_sub(blocker->b, first);
    float least = least_offset(plane, blocker);
    EACH_POINT (i) {
        vec2 start = start_of(aim, i), span = span_of(aim, i), a = towards(first, group, i);
        float whole = v2_cross(start, span);
        float depth = v2_cross(a, span), deepening = v2_cross(along, span);
        float aside = v2_cross(start, a), sidling = v2_cross(start, along);
        float depths[2] = {clampf(depth, 0, whole), clampf(depth + deepening, 0, whole)};
        float inverse = 1 / deepening;
        float from = depths[0] == depth ? 0 : (depths[0] - depth) * inverse;
        float to = depths[1] == depth + deepening ? 1 : (depths[1] - depth) * inverse;
        /* At a depth of 0 only the side matters, which rounding would lose from the sums. */
        float offset = v2_cross(a, along), beside = (offset > 0) == (deepening > 0) ? -1e9f : 1e9f;
        float one = depths[0] > 0 ? (aside + sidling * from) / depths[0] : beside;
        float other = depths[1] > 0 ? (aside + sidling * to) / depths[1] : beside;
        float nearest = minf(depths[0], depths[1]), farthest = maxf(depths[0], depths[1]);
        bool casts = (farthest > 0) & (nearest < whole) & (fabsf(offset) > least);
        shadow->low[i] = casts ? minf(one, other) : 2;
        shadow->high[i] = casts ? maxf(one, other) : 2;
    }
}

/* The light from a stretch of a source, per unit of its power. */
INLINED float stretch_light(bool lamp, const struct aim *aim, int i, float low, float high)
{
    vec2 start = start_of(aim, i), span = span_of(aim, i);
    float length = maxf(high - low, 0);
    if (lamp)
        return aim->strength[i] * length;
    float cosine = v2_dot(v2_madd(start, span, low), v2_madd(start, span, high));
    return aim->strength[i] * angle_of(cosine, length * fabsf(v2_cross(start, span))) / (2 * PI);
}

/* The mean cosine between that stretch and a normal. */
static float stretch_cosine(const struct aim *aim, int i, float low, float high, vec2 normal)
{
    vec2 first = v2_normalize(v2_madd(start_of(aim, i), span_of(aim, i), low));
    vec2 last = v2_normalize(v2_madd(start_of(aim, i), span_of(aim, i), high));
    float angle = angle_of(v2_dot(first, last), fabsf(v2_cross(first, last)));
    return clampf(angle > 0.01f ? v2_cross(normal, v2_sub(last, first)) / angle
                                : v2_dot(normal, v2_lerp(first, last, 0.5f)),
                  0, 1);
}

static void add_point(float light[3][GROUP_POINTS], int i, vec3 color, float amount)
{
    group_set_light(light, i, v3_madd(group_light(light, i), color, amount));
}

static void add_stretch(const struct source *source, const struct aim *aim, int i, struct gap gap,
                        struct group *group)
{
    vec3 color = v3_mul(source->power, gap.tint);
    float amount = stretch_light(source->kind == SOURCE_LAMP, aim, i, gap.low, gap.high);
    add_point(group->light, i, color, amount);
    if (group->faces)
        add_point(group->faces->light, i, color,
                  amount * stretch_cosine(aim, i, gap.low, gap.high, normal_of(group, i)));
}

/* Most points see one stretch of a source, which `open` becomes. `broken` marks those on which
 * some shadow still falls. */
INLINED void narrow(const struct blocker *blockers, const struct shadow *shadows, size_t count,
                    struct shadow *restrict open, int32_t *restrict broken)
{
    for (int round = 0; round < NARROWINGS; round++) {
        for (size_t k = 0; k < count; k++) {
            const struct shadow *shadow = &shadows[k];
            if (blockers[k].tint)
                continue;
            EACH_POINT (i) {
                float low = open->low[i], high = open->high[i];
                float from = shadow->low[i], to = shadow->high[i];
                open->low[i] = from <= low ? maxf(to, low) : low;
                open->high[i] = to >= high ? minf(from, high) : high;
            }
        }
    }
    for (size_t k = 0; k < count; k++)
        EACH_POINT (i)
            broken[i] |=
                maxf(shadows[k].low[i], open->low[i]) < minf(shadows[k].high[i], open->high[i]);
}

INLINED void shine_soft(const struct plane *plane, const struct source *source,
                        const struct blocker *blockers, size_t count, const struct aim *aim,
                        struct group *restrict group, struct shine_scratch *scratch)
{
    ARRAY_RESERVE(scratch->shadows, count + 1);
    struct shadow *shadows = scratch->shadows.items, open;
    int32_t broken[GROUP_POINTS];
    float amounts[GROUP_POINTS];
    for (size_t k = 0; k < count; k++)
        cast_shadow(plane, &blockers[k], group, aim, &shadows[k]);
    EACH_POINT (i) {
        open.low[i] = 0;
        open.high[i] = 1;
        broken[i] = group->faces != NULL;
    }
    narrow(blockers, shadows, count, &open, broken);
    if (source->kind == SOURCE_LAMP)
        EACH_POINT (i)
            amounts[i] = stretch_light(true, aim, i, open.low[i], open.high[i]);
    else
        EACH_POINT (i)
            amounts[i] = stretch_light(false, aim, i, minf(open.low[i], 1), maxf(open.high[i], 0));
    int32_t any_broken = 0;
    EACH_POINT (i) {
        amounts[i] = (broken[i] | (open.low[i] >= open.high[i])) ? 0 : amounts[i];
        any_broken |= broken[i];
    }
    add_light(group->light, amounts, source->power);
    for (int i = 0; any_broken && i < GROUP_POINTS; i++) {
        if (!broken[i] || !(aim->strength[i] > 0))
            continue;
        gaps_open(&scratch->gaps, open.low[i], open.high[i]);
        for (size_t k = 0; k < count && scratch->gaps.count; k++)
            if (shadows[k].low[i] < open.high[i] && shadows[k].high[i] > open.low[i])
                gaps_cover(&scratch->gaps, shadows[k].low[i], shadows[k].high[i],
                           blockers[k].tint ? *blockers[k].tint : v3_splat(0));
        for (size_t k = 0; k < scratch->gaps.count; k++)
            add_stretch(source, aim, i, scratch->gaps.items[k], group);
    }
}

/* Within a disc its radiance comes from all around. */
static void shine_within(const struct source *disc, const struct aim *aim, struct group *group)
{
    EACH_POINT (i) {
        add_point(group->light, i, disc->power, 1 - aim->strength[i]);
        if (group->faces)
            add_point(group->faces->light, i, disc->power, (1 - aim->strength[i]) / PI);
    }
}

WIDE_KERNEL static void shine_on(const struct plane *plane, const struct source *source,
                                 const struct blocker *blockers, size_t count, struct group *group,
                                 struct shine_scratch *scratch)
{
    struct aim aim;
    if (source->kind == SOURCE_LAMP)
        aim_at_lamp(*source, group, &aim);
    else if (source->kind == SOURCE_DISC)
        aim_at_disc(*source, group, &aim);
    else
        aim_at_line(*source, group, &aim);
    if (source_is_point(source))
        shine_hard(plane, source->power, blockers, count, &aim, group);
    else
        shine_soft(plane, source, blockers, count, &aim, group, scratch);
    if (source->kind == SOURCE_DISC && source->shape == NO_SHAPE &&
        rects_meet(group->bounds, rect_widen((struct rect){source->a, source->a}, source->radius)))
        shine_within(source, &aim, group);
}

void shine(const struct plane *plane, const struct source *source, const struct blocker *blockers,
           size_t count, struct group *group, struct shine_scratch *scratch)
{
    shine_on(plane, source, blockers, count, group, scratch);
}

void shine_clear(struct shine_scratch *scratch)
{
    free(scratch->shadows.items);
    free(scratch->gaps.items);
}
