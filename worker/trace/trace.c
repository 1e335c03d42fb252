#include "worker/trace/trace.h"

#include "common/memory.h"

#include <string.h>

#ifdef HAVE_EMBREE4
#include <embree4/rtcore.h>
typedef struct RTCRayQueryContext embree_context;
#else
#include <embree3/rtcore.h>
typedef struct RTCIntersectContext embree_context;
#endif

struct tracer {
    RTCDevice device;
    RTCScene scene;
    const struct geometry *geometry;
    struct trace_rules rules;
};

/* One packet's query, as the filter sees it. */
struct query {
    embree_context embree;
    const struct tracer *tracer;
    vec3 *weights; /* per lane; NULL when looking for the nearest hit */
    float last_distance[LANES];
};

static bool passes(struct query *query, unsigned lane, uint32_t triangle, vec2 at, float distance)
{
    const struct trace_rules *rules = &query->tracer->rules;
    vec3 share = rules->passing(rules->context, triangle, at);
    if (share.x == 1 && share.y == 1 && share.z == 1)
        return true;
    if (!query->weights || v3_largest(share) == 0)
        return false;
    /* A ray through an edge meets both of its triangles, but only one pane. */
    if (fabsf(distance - query->last_distance[lane]) > distance * 1e-5f)
        query->weights[lane] = v3_mul(query->weights[lane], share);
    query->last_distance[lane] = distance;
    return true;
}

/* A call's rays and hits are packets of any width: an array for each member of the structs. */
#define MEMBER(type, packet, record, member) \
    ((const type *)(packet) + offsetof(struct record, member) / sizeof(type) * call->N)

static void filter_sheer(const struct RTCFilterFunctionNArguments *call)
{
    const float *u = MEMBER(float, call->hit, RTCHit, u), *v = MEMBER(float, call->hit, RTCHit, v);
    const float *distances = MEMBER(float, call->ray, RTCRay, tfar);
    const unsigned *triangles = MEMBER(unsigned, call->hit, RTCHit, primID);
    const unsigned *lanes = MEMBER(unsigned, call->ray, RTCRay, id);
    for (unsigned i = 0; i < call->N; i++)
        if (call->valid[i] && passes((struct query *)call->context, lanes[i], triangles[i],
                                     (vec2){u[i], v[i]}, distances[i]))
            call->valid[i] = 0;
}

/* Each class lists every triangle, so that Embree's numbers are ours. It skips those whose
 * vertices are out of range. */
static void add_class(struct tracer *tracer, const struct geometry *geometry,
                      enum trace_class class)
{
    const uint8_t *classes = tracer->rules.classes;
    if (!memchr(classes, (int)class, geometry->triangle_count))
        return;
    RTCGeometry mesh = rtcNewGeometry(tracer->device, RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetSharedGeometryBuffer(mesh, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3,
                               geometry->positions, 0, sizeof(vec3), geometry->vertex_count);
    struct triangle *triangles =
        rtcSetNewGeometryBuffer(mesh, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, sizeof *triangles,
                                geometry->triangle_count);
    const struct triangle skipped = {{UINT32_MAX, UINT32_MAX, UINT32_MAX}};
    for (size_t i = 0; triangles && i < geometry->triangle_count; i++)
        triangles[i] = classes[i] == class ? geometry->triangles[i] : skipped;
    if (class == TRACE_SHEER) {
        rtcSetGeometryIntersectFilterFunction(mesh, filter_sheer);
        rtcSetGeometryOccludedFilterFunction(mesh, filter_sheer);
    }
    rtcCommitGeometry(mesh);
    rtcAttachGeometry(tracer->scene, mesh);
    rtcReleaseGeometry(mesh);
}

struct tracer *tracer_new(const struct geometry *geometry, const struct trace_rules *rules,
                          struct error *error)
{
    struct tracer *tracer = mem_alloc(1, sizeof *tracer);
    tracer->geometry = geometry;
    tracer->rules = *rules;
    /* A threaded build orders triangles by timing, and that order breaks ties between hits. */
    tracer->device = rtcNewDevice("threads=1");
    if (tracer->device) {
        tracer->scene = rtcNewScene(tracer->device);
        /* Without this, light slips between triangles that share an edge. */
        rtcSetSceneFlags(tracer->scene, RTC_SCENE_FLAG_ROBUST);
        add_class(tracer, geometry, TRACE_OPAQUE);
        add_class(tracer, geometry, TRACE_SHEER);
        rtcCommitScene(tracer->scene);
    }
    enum RTCError fault = rtcGetDeviceError(tracer->device);
    if (!tracer->device || fault != RTC_ERROR_NONE) {
        error_format(error, ERROR_INTERNAL, "Embree could not take %zu triangles: %s",
                     geometry->triangle_count,
                     fault == RTC_ERROR_OUT_OF_MEMORY ? "out of memory" : "it cannot run here");
        tracer_free(tracer);
        return NULL;
    }
    return tracer;
}

void tracer_free(struct tracer *tracer)
{
    if (!tracer)
        return;
    if (tracer->scene)
        rtcReleaseScene(tracer->scene);
    if (tracer->device)
        rtcReleaseDevice(tracer->device);
    free(tracer);
}

/* Embree 3 and 4 differ in how a query's options are passed. */
#ifdef HAVE_EMBREE4
#define ASK(verb, width, query, coherent, ray, ...)                                     \
    do {                                                                                \
        struct RTC##verb##Arguments how;                                                \
        rtcInit##verb##Arguments(&how);                                                 \
        rtcInitRayQueryContext(how.context = &(query)->embree);                         \
        how.flags = (coherent) ? RTC_RAY_QUERY_FLAG_COHERENT : RTC_RAY_QUERY_FLAG_NONE; \
        rtc##verb##width(__VA_ARGS__, ray, &how);                                       \
    } while (0)
#else
#define ASK(verb, width, query, coherent, ray, ...)                      \
    do {                                                                 \
        rtcInitIntersectContext(&(query)->embree);                       \
        if (coherent)                                                    \
            (query)->embree.flags = RTC_INTERSECT_CONTEXT_FLAG_COHERENT; \
        rtc##verb##width(__VA_ARGS__, &(query)->embree, ray);            \
    } while (0)
#endif

typedef float lanes __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int32_t lane_mask __attribute__((vector_size(4 * LANES), aligned(4), may_alias));

/* Idle lanes repeat the first, so that nothing left from an earlier batch steers this one. */
INLINED void load_lanes(float *to, const float *from, const lane_mask *valid)
{
    lane_mask first = (lane_mask)((lanes){0} + from[0]);
    *(lane_mask *)to = (*(const lane_mask *)from & *valid) | (first & ~*valid);
}

INLINED void load_packet(struct RTCRay8 *packet, int *valid, const struct rays *rays, size_t first)
{
    const lane_mask numbers = {0, 1, 2, 3, 4, 5, 6, 7};
    lane_mask used = numbers < (int32_t)(rays->count - first);
    *(lane_mask *)valid = used;
    load_lanes(packet->org_x, &rays->origin[0][first], &used);
    load_lanes(packet->org_y, &rays->origin[1][first], &used);
    load_lanes(packet->org_z, &rays->origin[2][first], &used);
    load_lanes(packet->dir_x, &rays->direction[0][first], &used);
    load_lanes(packet->dir_y, &rays->direction[1][first], &used);
    load_lanes(packet->dir_z, &rays->direction[2][first], &used);
    load_lanes(packet->tnear, &rays->near[first], &used);
    load_lanes(packet->tfar, &rays->far[first], &used);
    *(lanes *)packet->time = (lanes){0};
    *(lane_mask *)packet->mask = (lane_mask){0} - 1;
    *(lane_mask *)packet->id = numbers;
    *(lane_mask *)packet->flags = (lane_mask){0};
}

WIDE_KERNEL void trace_nearest(const struct tracer *tracer, struct rays *rays)
{
    struct query query = {.tracer = tracer};
    for (size_t i = 0; i < rays->count; i += LANES) {
        struct RTCRayHit8 packet;
        _Alignas(32) int valid[LANES];
        load_packet(&packet.ray, valid, rays, i);
        *(lane_mask *)packet.hit.primID = *(lane_mask *)packet.hit.geomID = (lane_mask){0} - 1;
        *(lanes *)packet.hit.Ng_x = *(lanes *)packet.hit.Ng_y = *(lanes *)packet.hit.Ng_z =
            (lanes){0};
        ASK(Intersect, 8, &query, !rays->scattered, &packet, valid, tracer->scene);
        *(lanes *)&rays->far[i] = *(lanes *)packet.ray.tfar;
        *(lanes *)&rays->face[0][i] = *(lanes *)packet.hit.Ng_x;
        *(lanes *)&rays->face[1][i] = *(lanes *)packet.hit.Ng_y;
        *(lanes *)&rays->face[2][i] = *(lanes *)packet.hit.Ng_z;
        *(lanes *)&rays->u[i] = *(lanes *)packet.hit.u;
        *(lanes *)&rays->v[i] = *(lanes *)packet.hit.v;
        *(lane_mask *)&rays->triangle[i] = *(lane_mask *)packet.hit.primID;
    }
}

WIDE_KERNEL void trace_shadow(const struct tracer *tracer, struct rays *rays)
{
    for (size_t i = 0; i < rays->count; i += LANES) {
        struct query query = {.tracer = tracer, .weights = &rays->weight[i]};
        struct RTCRay8 packet;
        _Alignas(32) int valid[LANES];
        load_packet(&packet, valid, rays, i);
        ASK(Occluded, 8, &query, !rays->scattered, &packet, valid, tracer->scene);
        for (size_t lane = 0; lane < LANES; lane++)
            if (packet.tfar[lane] < 0)
                rays->weight[i + lane] = v3_splat(0);
    }
}

struct hit trace_one(const struct tracer *tracer, vec3 origin, vec3 direction, float far)
{
    struct query query = {.tracer = tracer};
    struct RTCRayHit one = {.ray = {.org_x = origin.x,
                                    .org_y = origin.y,
                                    .org_z = origin.z,
                                    .dir_x = direction.x,
                                    .dir_y = direction.y,
                                    .dir_z = direction.z,
                                    .tfar = far,
                                    .mask = UINT32_MAX},
                            .hit = {.primID = NO_TRIANGLE, .geomID = RTC_INVALID_GEOMETRY_ID}};
    ASK(Intersect, 1, &query, false, &one, tracer->scene);
    return (struct hit){one.hit.primID,
                        one.ray.tfar,
                        {one.hit.Ng_x, one.hit.Ng_y, one.hit.Ng_z},
                        {one.hit.u, one.hit.v}};
}

struct search {
    const struct geometry *geometry;
    const struct slab *slab;
    int patience; /* triangles that are still worth looking at */
};

static bool may_enter(const struct geometry *geometry, uint32_t triangle, const struct slab *slab)
{
    float lowest = INFINITY, highest = -INFINITY;
    vec3 from;
    for (int i = 0; i < 3; i++) {
        from = v3_sub(geometry->positions[geometry->triangles[triangle].corners[i]], slab->center);
        lowest = minf(lowest, v3_dot(from, slab->up));
        highest = maxf(highest, v3_dot(from, slab->up));
    }
    return highest >= slab->low && lowest <= slab->high &&
           fabsf(v3_dot(from, v3_normalize(geometry_cross(geometry, triangle)))) <= slab->radius;
}

static bool search_triangle(struct RTCPointQueryFunctionArguments *call)
{
    struct search *search = call->userPtr;
    if (search->patience && !may_enter(search->geometry, call->primID, search->slab) &&
        --search->patience)
        return false;
    search->patience = 0;
    call->query->radius = 0;
    return true;
}

bool trace_is_clear(const struct tracer *tracer, const struct slab *slab)
{
    struct search search = {tracer->geometry, slab, 64};
    struct RTCPointQuery query = {slab->center.x, slab->center.y, slab->center.z, 0, slab->radius};
    struct RTCPointQueryContext context;
    rtcInitPointQueryContext(&context);
    rtcPointQuery(tracer->scene, &query, &context, search_triangle, &search);
    return search.patience > 0;
}
