#include "worker/bakes/shadowmap/shadowmap.h"

#include "worker/bakes/chosen.h"
#include "worker/bakes/job.h"
#include "worker/bakes/loaded.h"
#include "worker/bakes/shadowmap/view.h"
#include "worker/formats/image_write.h"
#include "worker/task/plan.h"

/* At the peak of encoding a face. */
#define TEXEL_BYTES 20.0

enum {
    MOST_TEXELS = 1 << 29,
    MOST_PANES = 32,
    /* A batch is a tile, and a packet of its rays a block of 4 x 2. */
    TILE = 16
};

enum {
    PNG,
    EXR,
    FORMATS
};

static const char *const extensions[FORMATS] = {[PNG] = ".png", [EXR] = ".exr"};

static struct chosen choose(const struct lights *lights, const struct settings *settings,
                            struct report *report)
{
    return chosen_lights(lights, "shadowmap.lights", settings->shadowmap.lights, CHOSEN_MOST,
                         report);
}

/* For the caller to free. */
static char *file_name(const struct settings *settings, const struct view *view, size_t map,
                       int face, int format)
{
    static const char *const faces[] = {"_px", "_nx", "_py", "_ny", "_pz", "_nz"};
    char usual[40];
    snprintf(usual, sizeof usual, "shadow_%zu%s", map,
             view->projection == PROJECTION_CUBE ? faces[face] : "");
    return job_part_name(settings, usual, extensions[format]);
}

static json_t *describe_face(const struct task *task, const struct view *view, size_t map, int face)
{
    double matrix[16];
    view_matrix(view, &task->loaded->geometry, matrix);
    json_t *numbers = json_array(), *entry = json_pack("{so}", "matrix", numbers);
    for (size_t i = 0; i < COUNT_OF(matrix); i++)
        json_array_append_new(numbers, json_real(matrix[i]));
    for (int format = 0; format < FORMATS; format++) {
        char *name = file_name(&task->settings, view, map, face, format);
        json_object_set_new(entry, extensions[format] + 1, json_string(name));
        free(name);
    }
    return entry;
}

static json_t *describe_map(const struct task *task, const struct light *light, size_t map)
{
    static const char *const projections[] = {"orthographic", "perspective", "cube"};
    const struct geometry *geometry = &task->loaded->geometry;
    json_t *entry = chosen_describe(light, geometry), *faces = json_array();
    for (int face = 0; face < view_face_count(light); face++) {
        struct view view = view_of(light, face, task->settings.shadowmap.size, geometry);
        if (face == 0)
            json_object_update_new(entry, json_pack("{ss si sf sf sf so}", "projection",
                                                    projections[view.projection], "size", view.size,
                                                    "near", view.near, "far", view.far, "bias",
                                                    view_bias(&view), "faces", faces));
        json_array_append_new(faces, describe_face(task, &view, map, face));
    }
    return entry;
}

bool shadowmap_plan(struct task *task, const struct lights *lights, struct error *error)
{
    struct chosen chosen = choose(lights, &task->settings, &task->report);
    size_t faces = 0, texels = 0, largest = 0;
    json_t *maps = json_array();
    for (size_t i = 0; i < chosen.count; i++) {
        size_t size = (size_t)view_size(chosen.lights[i], task->settings.shadowmap.size);
        faces += (size_t)view_face_count(chosen.lights[i]);
        texels += (size_t)view_face_count(chosen.lights[i]) * size * size;
        largest = size > largest ? size : largest;
        json_array_append_new(maps, describe_map(task, chosen.lights[i], i));
    }
    task_note(task, json_pack("{s{so}}", "shadowmap", "lights", maps));
    if (texels > MOST_TEXELS)
        return error_set(
            error, ERROR_BAD_SETTING,
            "shadowmap.size and shadowmap.lights give %zu texels in %zu maps; the limit is %d",
            texels, faces, MOST_TEXELS);
    if (faces)
        need_scene(plan_add(task->plan,
                            &(struct stage){.name = "shadow-maps",
                                            .chunks = faces,
                                            .activity = "Baking shadow texel",
                                            .units = texels,
                                            .cost = (double)texels,
                                            .memory = TEXEL_BYTES * (double)(largest * largest)}));
    return true;
}

struct face {
    struct task *task;
    struct view view;
    float *depths;
    struct buffer files[FORMATS];
};

/* A map has no half shadow, so glass and veils count once they have stopped half of the light. */
static float distance_to_blocker(const struct world *world, const struct rays *rays, size_t i,
                                 float far)
{
    struct hit hit = rays_hit(rays, i);
    float passed = 0, light = 1;
    for (int pane = 0; hit.triangle != NO_TRIANGLE; pane++) {
        passed += hit.distance;
        if (pane == MOST_PANES ||
            !material_is_sheer(surface_material(&world->surfaces, hit.triangle)))
            return passed;
        light *= v3_mean(surface_passing(&world->surfaces, hit.triangle, hit.at));
        if (light <= 0.5f)
            return passed;
        passed += far * 0x1p-16f;
        hit =
            trace_one(world->tracer, v3_madd(rays_origin(rays, i), rays_direction(rays, i), passed),
                      rays_direction(rays, i), maxf(far - passed, 0));
    }
    return far;
}

static void trace_tile(const struct face *face, struct rays *rays, int left, int top)
{
    const struct view *view = &face->view;
    const struct world *world = face->task->loaded->world;
    rays->count = 0;
    for (int i = 0; i < TILE * TILE; i++) {
        int block = i / LANES, column = left + block % (TILE / 4) * 4 + i % 4,
            row = top + block / (TILE / 4) * 2 + i % LANES / 4;
        if (column >= view->size || row >= view->size)
            continue;
        vec3 origin, direction;
        view_ray(view, column, row, &origin, &direction);
        rays_push(rays, origin, direction, view->far, v3_splat(1),
                  (uint32_t)(row * view->size + column));
        rays->near[rays->count - 1] = view->near;
    }
    trace_nearest(world->tracer, rays);
    for (size_t i = 0; i < rays->count; i++)
        face->depths[rays->owner[i]] =
            clampf((distance_to_blocker(world, rays, i, view->far) - view->near) /
                       (view->far - view->near),
                   0, 1);
}

static void trace_band(void *context, size_t band, int thread)
{
    const struct face *face = context;
    struct rays *rays = &gatherer_shadows(gatherer_of(face->task->loaded->gatherers, thread))->rays;
    int size = face->view.size, top = (int)band * TILE;
    for (int left = 0; left < size; left += TILE)
        trace_tile(face, rays, left, top);
    task_advance(face->task, (uint64_t)size * (uint64_t)mini(TILE, size - top));
}

static void encode(void *context, size_t format, int thread)
{
    (void)thread;
    struct face *face = context;
    size_t size = (size_t)face->view.size;
    if (format == EXR) {
        face->files[EXR] = image_write_grey_exr(face->depths, size, size);
        return;
    }
    uint16_t *levels = mem_resize(NULL, size * size, sizeof *levels);
    /* Rounded away from the light, so that no surface shadows itself for want of bits. */
    for (size_t i = 0; i < size * size; i++)
        levels[i] = (uint16_t)(UINT16_MAX - (int)((1 - face->depths[i]) * UINT16_MAX));
    face->files[PNG] = image_write_grey16_png(levels, size, size);
    free(levels);
}

bool shadowmap_run(struct task *task, struct error *error)
{
    if (!load_world(task, error))
        return false;
    struct chosen chosen = choose(&task->loaded->lights, &task->settings, NULL);
    size_t map = 0;
    int number = (int)task->chunk;
    for (; map < chosen.count && number >= view_face_count(chosen.lights[map]); map++)
        number -= view_face_count(chosen.lights[map]);
    if (map == chosen.count)
        return task_bad_input("lights", error);
    struct face face = {.task = task,
                        .view = view_of(chosen.lights[map], number, task->settings.shadowmap.size,
                                        &task->loaded->geometry)};
    size_t size = (size_t)face.view.size;
    face.depths = mem_resize(NULL, size * size, sizeof *face.depths);
    pool_for(task->pool, span_groups((struct span){0, size}, TILE), trace_band, &face);
    pool_for(task->pool, FORMATS, encode, &face);
    free(face.depths);
    bool ok = true;
    for (int format = 0; format < FORMATS; format++) {
        char *name = file_name(&task->settings, &face.view, map, number, format);
        if (!face.files[format].data)
            ok = error_set(error, ERROR_INTERNAL, "%s could not be encoded", name);
        task_emit_artifact(task, name, face.files[format]);
        free(name);
    }
    return ok;
}
