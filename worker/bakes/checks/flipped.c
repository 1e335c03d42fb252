/* Flipped faces on small solids, such as a chair's leg within a large mesh: the front is shut in,
 * and the back looks out on the scene.
 *
 * The bake cannot simply light that side. A solid that is inside out is also a dark room of
 * one-sided walls, and would be filled with the light outside it. */
#include "worker/bakes/checks/parts.h"

enum {
    MOST_POINTS = 8192,
    POINTS_A_TRIANGLE = 16,
    THOROUGH = 8,     /* times as many points, for a job that only checks */
    LEAST_POINTS = 2, /* one may be a hairline where faces cross */
    GROUP = 256,
    RAYS = 16
};

/* In metres. A face this near to another in front of it is not in a room. */
#define SHUT_IN 0.4f

struct point {
    uint32_t triangle;
    bool flipped;
};

struct search {
    const struct loaded *loaded;
    ARRAY(struct point) points;
};

/* The root of the area, so that small things get points too. */
static double weight_of(const struct geometry *geometry, size_t triangle)
{
    return sqrtf(geometry_area(geometry, triangle));
}

static void spread_points(struct search *search, size_t count)
{
    const struct geometry *geometry = &search->loaded->geometry;
    double total = 0, passed = 0;
    for (size_t i = 0; i < geometry->triangle_count; i++)
        total += weight_of(geometry, i);
    for (uint32_t i = 0; i < geometry->triangle_count; i++)
        for (passed += weight_of(geometry, i);
             ((double)search->points.count + 0.5) * total <= passed * (double)count;)
            ARRAY_PUSH(search->points, (struct point){.triangle = i});
}

static struct site site_of(const struct search *search, size_t index)
{
    struct facet facet =
        facet_load(&search->loaded->geometry, search->points.items[index].triangle);
    vec2 at = random_pair(random_mix((uint32_t)index, 0));
    return facet_site(&facet, at.x + at.y > 1 ? (vec2){1 - at.x, 1 - at.y} : at);
}

static vec3 direction_of(const struct site *site, uint32_t ray)
{
    return v3_normalize(v3_madd(site->face, spread_direction(ray, RAYS, 0), 0.99f));
}

static bool is_shut_in(const struct tracer *tracer, const struct site *site,
                       const struct instance *instance)
{
    for (uint32_t ray = 0, free_rays = 0; ray < RAYS; ray++) {
        vec3 direction = direction_of(site, ray);
        struct hit hit = trace_one(tracer, site->position, direction, INFINITY);
        bool is_own = hit.triangle - instance->first_triangle < instance->triangle_count;
        free_rays += !is_own || (hit.distance > SHUT_IN && hit_is_front(hit, direction));
        if (free_rays > RAYS / 8)
            return false;
    }
    return true;
}

/* The void around a level does not count: it is mostly backs, with a few fronts. */
static bool looks_out(const struct tracer *tracer, const struct site *site)
{
    uint32_t far_fronts = 0, far_backs = 0, open = 0;
    for (uint32_t ray = 0; ray < RAYS; ray++) {
        vec3 direction = direction_of(site, ray);
        struct hit hit = trace_one(tracer, site->position, direction, INFINITY);
        far_fronts += hit_is_front(hit, direction) && hit.distance > SHUT_IN;
        far_backs += hit_is_back(hit, direction) && hit.distance > SHUT_IN;
        open += hit.triangle == NO_TRIANGLE;
    }
    return far_fronts >= RAYS / 4 && far_fronts + open >= RAYS / 2 && far_backs <= 1;
}

static bool is_flipped(const struct search *search, size_t index)
{
    const struct geometry *geometry = &search->loaded->geometry;
    const struct tracer *tracer = search->loaded->world->tracer;
    const struct instance *instance =
        &geometry->instances[geometry_instance_of(geometry, search->points.items[index].triangle)];
    const struct surfaces *surfaces = &search->loaded->world->surfaces;
    if (!instance_is_checked(instance) ||
        material_is_sheer(surface_material(surfaces, search->points.items[index].triangle)))
        return false;
    struct site front = site_of(search, index), back = site_flipped(front);
    /* One ray clears the faces of sound solids. */
    return !hit_is_back(trace_one(tracer, back.position, back.face, INFINITY), back.face) &&
           is_shut_in(tracer, &front, instance) && looks_out(tracer, &back);
}

static void examine(void *context, size_t group, int thread)
{
    (void)thread;
    struct search *search = context;
    struct span span = span_group((struct span){0, search->points.count}, GROUP, group);
    for (size_t i = span.first; i < span.first + span.count; i++)
        search->points.items[i].flipped = is_flipped(search, i);
}

struct suspect {
    struct site site;
    struct point *point;
};

static int west_to_east(const void *left, const void *right)
{
    const struct suspect *a = left, *b = right;
    return floats_ascending(&a->site.position.x, &b->site.position.x);
}

static bool lies_against(const vec3 corners[3], const struct site *site)
{
    vec3 cross = v3_cross(v3_sub(corners[1], corners[0]), v3_sub(corners[2], corners[0]));
    if (!(v3_dot(v3_normalize(cross), site->face) < -0.999f) ||
        fabsf(v3_dot(v3_normalize(cross), v3_sub(site->position, corners[0]))) >
            4 * site->clearance)
        return false;
    for (int k = 0; k < 3; k++) {
        vec3 edge = v3_sub(corners[(k + 1) % 3], corners[k]);
        if (v3_dot(v3_cross(edge, v3_sub(site->position, corners[k])), cross) < 0)
            return false;
    }
    return true;
}

/* `suspects` are in order from the west. */
static void clear_against(const vec3 corners[3], const struct suspect *suspects, size_t count,
                          float reach)
{
    vec3 low = v3_sub(v3_min(corners[0], v3_min(corners[1], corners[2])), v3_splat(reach));
    vec3 high = v3_add(v3_max(corners[0], v3_max(corners[1], corners[2])), v3_splat(reach));
    size_t first = 0;
    for (size_t end = count; first < end;) {
        size_t middle = (first + end) / 2;
        if (suspects[middle].site.position.x < low.x)
            first = middle + 1;
        else
            end = middle;
    }
    for (size_t i = first; i < count && suspects[i].site.position.x <= high.x; i++) {
        vec3 at = suspects[i].site.position;
        if (at.y >= low.y && at.y <= high.y && at.z >= low.z && at.z <= high.z &&
            lies_against(corners, &suspects[i].site))
            suspects[i].point->flipped = false;
    }
}

/* A face that is back to back with another is hidden by it. No ray can tell, since the two lie
 * in one plane. */
static void clear_backed_faces(struct search *search)
{
    const struct geometry *geometry = &search->loaded->geometry;
    ARRAY(struct suspect) suspects = {0};
    float reach = 0;
    for (size_t i = 0; i < search->points.count; i++) {
        if (!search->points.items[i].flipped)
            continue;
        struct site site = site_of(search, i);
        reach = maxf(reach, 4 * site.clearance);
        ARRAY_PUSH(suspects, (struct suspect){site, &search->points.items[i]});
    }
    if (!suspects.count)
        return;
    qsort(suspects.items, suspects.count, sizeof *suspects.items, west_to_east);
    for (size_t i = 0; i < geometry->triangle_count; i++) {
        vec3 corners[3];
        for (int k = 0; k < 3; k++)
            corners[k] = geometry->positions[geometry->triangles[i].corners[k]];
        clear_against(corners, suspects.items, suspects.count, reach);
    }
    free(suspects.items);
}

/* The flipped points of one material of one mesh. */
struct finding {
    const struct instance *instance;
    uint32_t material;
    size_t first_point, count;
};

typedef ARRAY(struct finding) finding_list;

static int most_points_first(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return a->first_point < b->first_point ? -1 : 1;
}

static finding_list gather_findings(const struct search *search, const bool *named_meshes)
{
    const struct geometry *geometry = &search->loaded->geometry;
    finding_list findings = {0};
    json_t *numbers = json_object();
    for (size_t i = 0; i < search->points.count; i++) {
        struct point point = search->points.items[i];
        if (!point.flipped)
            continue;
        struct finding found = {
            &geometry->instances[geometry_instance_of(geometry, point.triangle)],
            search->loaded->materials.of_triangle[point.triangle], i, 1};
        char key[32];
        snprintf(key, sizeof key, "%u %u", found.instance->mesh, found.material);
        const json_t *number = json_object_get(numbers, key);
        if (number && findings.items) {
            findings.items[json_integer_value(number)].count++;
        } else if (!named_meshes[found.instance->mesh]) {
            json_object_set_new(numbers, key, json_integer((json_int_t)findings.count));
            ARRAY_PUSH(findings, found);
        }
    }
    json_decref(numbers);
    if (findings.count)
        qsort(findings.items, findings.count, sizeof *findings.items, most_points_first);
    return findings;
}

static void add_name(struct names *names, const struct search *search, const struct finding *found)
{
    const struct geometry *geometry = &search->loaded->geometry;
    const struct materials *materials = &search->loaded->materials;
    vec3 place = geometry_in_world(geometry, site_of(search, found->first_point).position);
    char *remark = mem_format("at %.2f %.2f %.2f, in %s", place.x, place.y, place.z,
                              materials->names + materials->items[found->material].name);
    names_add(names, geometry->names + found->instance->name, remark);
    free(remark);
}

void check_flipped_parts(struct task *task, const bool *named_meshes)
{
    struct search search = {.loaded = task->loaded};
    size_t count = (size_t)fmin(MOST_POINTS,
                                POINTS_A_TRIANGLE * (double)task->loaded->geometry.triangle_count);
    spread_points(&search, task->settings.check_only ? THOROUGH * count : count);
    pool_for(task->pool, span_groups((struct span){0, search.points.count}, GROUP), examine,
             &search);
    clear_backed_faces(&search);
    finding_list findings = gather_findings(&search, named_meshes);
    struct names names = {0};
    for (size_t i = 0; i < findings.count && findings.items[i].count >= LEAST_POINTS; i++)
        add_name(&names, &search, &findings.items[i]);
    if (names.count)
        report_warn(&task->report,
                    "Some faces point into a solid and bake dark: %s. A lightmap holds the light "
                    "on the front, even for a double-sided material. Flip them, as Blender's "
                    "Recalculate Outside does.",
                    names.text);
    free(findings.items);
    free(search.points.items);
}
