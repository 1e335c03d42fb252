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

_Static_assert(sizeof(struct ray_packet) >= sizeof(struct RTCRayHit8) &&
                   offsetof(struct ray_packet, far) == offsetof(struct RTCRay8, tfar) &&
                   offsetof(struct ray_packet, geometry) == offsetof(struct RTCRayHit8, hit.geomID),
               "a packet is handed to Embree as it is");

struct tracer {
    RTCDevice device;
    RTCScene scene;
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

#ifdef HAVE_EMBREE4
static void run_packet(const int *valid, struct query *query, struct ray_packet *packet)
{
    rtcInitRayQueryContext(&query->embree);
    if (query->weights) {
        struct RTCOccludedArguments how;
        rtcInitOccludedArguments(&how);
        how.context = &query->embree;
        how.flags = RTC_RAY_QUERY_FLAG_COHERENT;
        rtcOccluded8(valid, query->tracer->scene, (struct RTCRay8 *)packet, &how);
    } else {
        struct RTCIntersectArguments how;
        rtcInitIntersectArguments(&how);
        how.context = &query->embree;
        how.flags = RTC_RAY_QUERY_FLAG_COHERENT;
        rtcIntersect8(valid, query->tracer->scene, (struct RTCRayHit8 *)packet, &how);
    }
}
#else
static void run_packet(const int *valid, struct query *query, struct ray_packet *packet)
{
    rtcInitIntersectContext(&query->embree);
    query->embree.flags = RTC_INTERSECT_CONTEXT_FLAG_COHERENT;
    if (query->weights)
        rtcOccluded8(valid, query->tracer->scene, &query->embree, (struct RTCRay8 *)packet);
    else
        rtcIntersect8(valid, query->tracer->scene, &query->embree, (struct RTCRayHit8 *)packet);
}
#endif

static void trace_packet(const struct tracer *tracer, struct ray_packet *packet, size_t count,
                         vec3 *weights)
{
    _Alignas(32) int valid[LANES];
    /* Idle lanes repeat the first, so that nothing left from an earlier batch steers this one. */
    for (size_t lane = count; lane < LANES; lane++) {
        lane_set(packet->origin, lane, lane_get(packet->origin, 0));
        lane_set(packet->direction, lane, lane_get(packet->direction, 0));
        packet->near[lane] = packet->near[0];
        packet->far[lane] = packet->far[0];
    }
    int used = count < LANES ? (int)count : LANES;
    for (int lane = 0; lane < LANES; lane++) {
        valid[lane] = lane < used ? -1 : 0;
        packet->time[lane] = 0;
        packet->mask[lane] = UINT32_MAX;
        packet->id[lane] = (uint32_t)lane;
        packet->flags[lane] = 0;
        packet->triangle[lane] = packet->geometry[lane] = RTC_INVALID_GEOMETRY_ID;
    }
    struct query query = {.tracer = tracer, .weights = weights};
    run_packet(valid, &query, packet);
}

void trace_nearest(const struct tracer *tracer, struct rays *rays)
{
    for (size_t i = 0; i < rays->count; i += LANES)
        trace_packet(tracer, &rays->packets[i / LANES], rays->count - i, NULL);
}

void trace_shadow(const struct tracer *tracer, struct rays *rays)
{
    for (size_t i = 0; i < rays->count; i += LANES)
        trace_packet(tracer, &rays->packets[i / LANES], rays->count - i, &rays->weight[i]);
    for (size_t i = 0; i < rays->count; i++)
        if (rays->packets[i / LANES].far[i % LANES] < 0)
            rays->weight[i] = v3_splat(0);
}

struct hit trace_one(const struct tracer *tracer, vec3 origin, vec3 direction, float far)
{
    struct ray_packet packet = {.far = {far}};
    lane_set(packet.origin, 0, origin);
    lane_set(packet.direction, 0, direction);
    trace_packet(tracer, &packet, 1, NULL);
    return (struct hit){packet.triangle[0], packet.far[0], lane_get(packet.face, 0)};
}

void *rays_alloc(size_t count, size_t size)
{
    void *block = aligned_alloc(_Alignof(struct rays), count * size);
    if (!block)
        abort();
    return memset(block, 0, count * size);
}
