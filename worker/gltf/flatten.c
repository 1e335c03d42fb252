#include "worker/gltf/flatten.h"

#include "worker/scene/limits.h"

/* Vertices or triangles to a task. Tasks ignore the borders of meshes, so that one huge mesh and a
 * million tiny ones both spread over the threads. */
#define BLOCK_SIZE 16384
#define NO_INSTANCE UINT32_MAX

/* The attributes of a primitive that a bake reads. Any may be NULL. */
struct streams {
    const struct accessor *normals, *uv2, *albedo_uvs, *emission_uvs, *colors;
    struct influences influences;
};

/* What one task found. Instances are the first that had the fault. */
struct findings {
    struct box bounds;
    size_t flat_triangles;
    uint32_t flat_instance, distant_instance;
};

struct flattener {
    const struct model *model;
    const struct pose *poses;
    const struct instances *instances;
    const struct surfaces *surfaces;
    struct streams *streams;   /* by primitive */
    struct findings *findings; /* by block */
    /* These lie in the blobs. */
    vec3 *positions, *normals;
    vec2 *uv2, *albedo_uvs, *emission_uvs;
    struct rgba8 *colors;
    struct triangle *triangles;
    uint32_t *material_of_triangle;
    struct geometry geometry;
};

enum unit {
    VERTICES,
    TRIANGLES
};

/* Vertices or triangles that belong to one block, one instance and one primitive. */
struct run {
    uint32_t instance;
    const struct primitive *primitive;
    size_t first, count; /* within the primitive */
    size_t target;       /* the first one's number in the scene */
};

#define FIRST(item, unit) ((unit) == VERTICES ? (item).first_vertex : (item).first_triangle)
#define COUNT(item, unit) ((unit) == VERTICES ? (item).vertex_count : (item).triangle_count)

/* The instance and the primitive that hold the scene's vertex or triangle number `target`. */
static struct run find_run(const struct flattener *flattener, enum unit unit, size_t target)
{
    const struct model *model = flattener->model;
    const struct instance *instances = flattener->instances->items;
    size_t instance = 0, primitive = 0;
    for (size_t step = (size_t)1 << 31; step; step /= 2)
        if (instance + step < model->copy_count &&
            FIRST(instances[instance + step], unit) <= target)
            instance += step;
    const struct mesh *mesh = &model->meshes[instances[instance].mesh];
    const struct primitive *primitives = &model->primitives.items[mesh->first_primitive];
    size_t within = target - FIRST(instances[instance], unit);
    for (size_t step = (size_t)1 << 31; step; step /= 2)
        if (primitive + step < mesh->primitive_count &&
            FIRST(primitives[primitive + step], unit) <= within)
            primitive += step;
    return (struct run){.instance = instance,
                        .primitive = &primitives[primitive],
                        .first = within - FIRST(primitives[primitive], unit),
                        .target = target};
}

static void visit_block(const struct flattener *flattener, enum unit unit, size_t block,
                        void (*visit)(const struct flattener *, struct run, struct findings *))
{
    const struct model *model = flattener->model;
    const struct instance *instances = flattener->instances->items;
    size_t total = COUNT(*model, unit), start = block * BLOCK_SIZE;
    size_t end = total - start < BLOCK_SIZE ? total : start + BLOCK_SIZE;
    struct findings findings = flattener->findings[block];
    struct run run = find_run(flattener, unit, start);
    for (;;) {
        run.count = mini(COUNT(*run.primitive, unit) - run.first, end - run.target);
        visit(flattener, run, &findings);
        run.target += run.count;
        if (run.target == end)
            break;
        run.first = 0;
        run.primitive++;
        if (run.target ==
            FIRST(instances[run.instance], unit) + COUNT(instances[run.instance], unit))
            run.primitive =
                &model->primitives
                     .items[model->meshes[instances[++run.instance].mesh].first_primitive];
    }
    flattener->findings[block] = findings;
}

static const struct streams *streams_of(const struct flattener *flattener, struct run run)
{
    return &flattener->streams[run.primitive - flattener->model->primitives.items];
}

static void place_vertices(const struct flattener *flattener, struct run run,
                           struct findings *findings)
{
    const struct streams *streams = streams_of(flattener, run);
    uint32_t user_index = flattener->instances->users[run.instance];
    const struct user *user = &flattener->model->users.items[user_index];
    const struct pose *pose = &flattener->poses[user_index];
    const double *origin = flattener->instances->origin;
    const struct affine rigid =
        model_transform(flattener->model, user, run.instance - user->first_copy);
    struct affine world = affine_relative_to(&rigid, origin),
                  for_normals = affine_for_normals(&world);

    for (size_t i = 0; i < run.count; i++) {
        uint32_t element = run.primitive->elements[run.first + i];
        vec3 position = accessor_vec3(run.primitive->positions, element);
        vec3 normal = accessor_vec3(streams->normals, element);
        if (pose->morph_count)
            pose_morph(pose, run.primitive, element, &position, &normal);
        if (pose->joints) {
            struct affine blend;
            bool is_skinned = pose_skin(pose, &streams->influences, element, &blend);
            world = affine_relative_to(is_skinned ? &blend : &rigid, origin);
            for_normals = affine_for_normals(&world);
        }
        position = affine_apply(&world, position);
        if (!(v3_mean(v3_abs(position)) <= LIMIT_METERS / 3) &&
            findings->distant_instance == NO_INSTANCE)
            findings->distant_instance = run.instance;
        flattener->positions[run.target + i] = position;
        if (streams->normals) {
            normal = affine_apply(&for_normals, normal);
            if (isfinite(v3_dot(normal, normal)))
                flattener->normals[run.target + i] = v3_normalize(normal);
        }
    }
}

static void map_uvs(struct run run, const struct accessor *source, const struct mapping *mapping,
                    vec2 *uvs)
{
    for (size_t i = 0; i < run.count; i++) {
        float stored[2] = {0};
        accessor_read(source, run.primitive->elements[run.first + i], stored, 2);
        vec2 uv = {stored[0], stored[1]};
        if (mapping)
            uv = v2_add(mapping->offset,
                        v2_add(v2_scale(mapping->u_axis, uv.x), v2_scale(mapping->v_axis, uv.y)));
        if (isfinite(uv.x + uv.y))
            uvs[run.target + i] = uv;
    }
}

static void color_vertices(const struct flattener *flattener, struct run run, bool only_alpha)
{
    const struct accessor *source = streams_of(flattener, run)->colors;
    struct rgba8 *colors = flattener->colors + run.target;
    memset(colors, 255, run.count * sizeof *colors);
    for (size_t i = 0; source && i < run.count; i++) {
        float color[4] = {1, 1, 1, 1};
        accessor_read(source, run.primitive->elements[run.first + i], color, 4);
        if (only_alpha)
            color[0] = color[1] = color[2] = 1;
        colors[i] = srgb_tables_encode(&flattener->surfaces->textures.srgb, color);
    }
}

static void write_vertices(const struct flattener *flattener, struct run run,
                           struct findings *findings)
{
    const struct streams *streams = streams_of(flattener, run);
    const struct surface *surface = &flattener->surfaces->items[run.primitive->material];
    const struct material *material = &flattener->surfaces->materials.items[surface->number];
    place_vertices(flattener, run, findings);
    if (flattener->instances->items[run.instance].flags & INSTANCE_HAS_UV2)
        map_uvs(run, streams->uv2, NULL, flattener->uv2);
    if (material->albedo_texture != NO_TEXTURE)
        map_uvs(run, streams->albedo_uvs, &surface->albedo_mapping, flattener->albedo_uvs);
    if (material->emission_texture != NO_TEXTURE)
        map_uvs(run, streams->emission_uvs, &surface->emission_mapping, flattener->emission_uvs);
    if (flattener->colors)
        color_vertices(flattener, run, surface->has_plain_albedo);
}

static void write_triangles(const struct flattener *flattener, struct run run,
                            struct findings *findings)
{
    const struct instance *instance = &flattener->instances->items[run.instance];
    uint32_t base = instance->first_vertex + run.primitive->first_vertex;
    uint32_t material = flattener->surfaces->items[run.primitive->material].number;
    int second = instance->flags & INSTANCE_MIRRORED ? 2 : 1;
    struct box bounds = findings->bounds;
    for (size_t i = 0; i < run.count; i++) {
        const uint32_t *from = run.primitive->triangles[run.first + i].corners;
        struct triangle triangle = {{base + from[0], base + from[second], base + from[3 - second]}};
        flattener->triangles[run.target + i] = triangle;
        flattener->material_of_triangle[run.target + i] = material;
        if (geometry_area(&flattener->geometry, run.target + i) > 0) {
            for (int corner = 0; corner < 3; corner++)
                bounds = box_grow(bounds, flattener->positions[triangle.corners[corner]]);
        } else if (findings->flat_triangles++ == 0) {
            findings->flat_instance = run.instance;
        }
    }
    findings->bounds = bounds;
}

static void vertex_task(void *flattener, size_t block, int thread)
{
    (void)thread;
    visit_block(flattener, VERTICES, block, write_vertices);
}

static void triangle_task(void *flattener, size_t block, int thread)
{
    (void)thread;
    visit_block(flattener, TRIANGLES, block, write_triangles);
}

static struct streams *find_streams(const struct model *model, const struct surfaces *surfaces)
{
    struct streams *streams = mem_alloc(model->primitives.count, sizeof *streams);
    for (size_t i = 0; i < model->primitives.count; i++) {
        const struct primitive *primitive = &model->primitives.items[i];
        const struct surface *surface = &surfaces->items[primitive->material];
        streams[i] = (struct streams){
            .normals = primitive_attribute(primitive, "NORMAL"),
            .uv2 = primitive_attribute(primitive, "TEXCOORD_1"),
            .albedo_uvs = primitive_set(primitive, "TEXCOORD", surface->albedo_mapping.set),
            .emission_uvs = primitive_set(primitive, "TEXCOORD", surface->emission_mapping.set),
            .colors = primitive->is_tinted ? primitive_attribute(primitive, "COLOR_0") : NULL,
        };
        if (primitive_attribute(primitive, "JOINTS_0"))
            streams[i].influences = pose_influences(primitive);
    }
    return streams;
}

static bool start_geometry(struct flattener *flattener, struct buffer *blob, struct error *error)
{
    const struct model *model = flattener->model;
    const struct instances *instances = flattener->instances;
    struct geometry *geometry = &flattener->geometry;
    *geometry = (struct geometry){.vertex_count = model->vertex_count,
                                  .triangle_count = model->triangle_count,
                                  .instance_count = model->copy_count,
                                  .mesh_count = model->mesh_count,
                                  .uv2 = instances->has_uv2 ? SCENE_BLANK : NULL,
                                  .instances = instances->items,
                                  .names = instances->names.items};
    memcpy(geometry->origin, instances->origin, sizeof geometry->origin);
    *blob = geometry_pack(geometry);
    if (!geometry_view(buffer_bytes(*blob), geometry, error))
        return false;
    flattener->positions = (vec3 *)geometry->positions;
    flattener->normals = (vec3 *)geometry->normals;
    flattener->uv2 = (vec2 *)geometry->uv2;
    flattener->triangles = (struct triangle *)geometry->triangles;
    return true;
}

static bool start_materials(struct flattener *flattener, struct buffer *blob, struct error *error)
{
    const struct surfaces *surfaces = flattener->surfaces;
    struct materials materials = {.count = surfaces->materials.count,
                                  .texture_count = surfaces->textures.packed.count,
                                  .items = surfaces->materials.items,
                                  .textures = surfaces->textures.packed.items,
                                  .names = surfaces->names.items};
    for (size_t i = 0; i < materials.count; i++) {
        if (materials.items[i].albedo_texture != NO_TEXTURE)
            materials.albedo_uvs = SCENE_BLANK;
        if (materials.items[i].emission_texture != NO_TEXTURE)
            materials.emission_uvs = SCENE_BLANK;
        if (materials.items[i].vertex_colored)
            materials.colors = SCENE_BLANK;
    }
    *blob = materials_pack(&materials, &flattener->geometry, surfaces->textures.pixel_count);
    if (!materials_view(buffer_bytes(*blob), &materials, error))
        return false;
    textures_copy_pixels(&surfaces->textures, (struct rgba8 *)materials.pixels);
    flattener->material_of_triangle = (uint32_t *)materials.of_triangle;
    flattener->albedo_uvs = (vec2 *)materials.albedo_uvs;
    flattener->emission_uvs = (vec2 *)materials.emission_uvs;
    flattener->colors = (struct rgba8 *)materials.colors;
    return true;
}

static struct findings run_tasks(struct flattener *flattener, struct pool *pool)
{
    size_t vertex_blocks = (flattener->model->vertex_count + BLOCK_SIZE - 1) / BLOCK_SIZE;
    size_t triangle_blocks = (flattener->model->triangle_count + BLOCK_SIZE - 1) / BLOCK_SIZE;
    size_t blocks = maxi(vertex_blocks, triangle_blocks);
    struct findings all = {box_empty(), 0, NO_INSTANCE, NO_INSTANCE};
    flattener->streams = find_streams(flattener->model, flattener->surfaces);
    flattener->findings = mem_alloc(blocks, sizeof all);
    for (size_t i = 0; i < blocks; i++)
        flattener->findings[i] = all;
    pool_for(pool, vertex_blocks, vertex_task, flattener);
    pool_for(pool, triangle_blocks, triangle_task, flattener);

    for (size_t i = 0; i < blocks; i++) {
        const struct findings *found = &flattener->findings[i];
        all.bounds.min = v3_min(all.bounds.min, found->bounds.min);
        all.bounds.max = v3_max(all.bounds.max, found->bounds.max);
        all.flat_triangles += found->flat_triangles;
        if (all.flat_instance == NO_INSTANCE)
            all.flat_instance = found->flat_instance;
        if (all.distant_instance == NO_INSTANCE)
            all.distant_instance = found->distant_instance;
    }
    free(flattener->findings);
    free(flattener->streams);
    return all;
}

bool flatten(const struct model *model, const struct pose *poses, const struct instances *instances,
             const struct surfaces *surfaces, struct pool *pool, struct imported *imported,
             struct report *report, struct error *error)
{
    struct flattener flattener = {
        .model = model, .poses = poses, .instances = instances, .surfaces = surfaces};
    if (!start_geometry(&flattener, &imported->geometry, error) ||
        !start_materials(&flattener, &imported->materials, error))
        return false;
    struct findings found = run_tasks(&flattener, pool);
    const char *names = instances->names.items;
    if (found.distant_instance != NO_INSTANCE)
        return error_set(error, ERROR_BAD_INPUT,
                         "\"%s\" has a vertex that is not a number, or is over %g m away",
                         names + instances->items[found.distant_instance].name, LIMIT_METERS);
    if (found.flat_triangles == model->triangle_count)
        return error_set(error, ERROR_BAD_INPUT, "nothing can be baked: no triangle has any area");
    if (found.flat_triangles)
        report_warn(report,
                    "Triangles with no area take no part in the bake: %zu of %zu, the first in "
                    "\"%s\".",
                    found.flat_triangles, model->triangle_count,
                    names + instances->items[found.flat_instance].name);
    geometry_set_bounds(imported->geometry, found.bounds);
    return true;
}
