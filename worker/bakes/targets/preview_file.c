/* Writes the flattened scene around the painted pages. */
#include "worker/bakes/job.h"
#include "worker/bakes/loaded.h"
#include "worker/bakes/survey.h"
#include "worker/bakes/targets/preview.h"
#include "worker/formats/image_write.h"
#include "worker/gltf/writer.h"
#include "worker/scene/gl.h"

/* The share of white that lights a mesh with no lightmap. */
#define EVEN_LIGHT 0.5f

enum {
    ALPHA_MODES = 3,
    GROUPS_A_PAGE = 2 * ALPHA_MODES
};

/* The triangles that share a material in the preview. The first groups are each page's, by alpha
 * mode and sides. Those of each material, for triangles with no lightmap, follow. */
typedef ARRAY(uint32_t) group;

struct previewer {
    const struct geometry *geometry;
    const struct materials *materials;
    struct atlas atlas;
    float exposure;
    struct document document;
    struct writer writer;
    json_t *primitives;
    uint32_t *places;       /* per vertex: its latest copy in a primitive */
    json_int_t *of_texture; /* per texture of the scene: its number in the preview, or 0 */
};

static enum alpha_mode shown_alpha(const struct material *material)
{
    return v3_largest(material->transmission) > 0 ? ALPHA_BLEND : material->alpha_mode;
}

static group *sort_triangles(const struct previewer *work, size_t count)
{
    group *groups = mem_alloc(count, sizeof *groups);
    for (uint32_t triangle = 0; triangle < work->geometry->triangle_count; triangle++) {
        uint32_t chart = work->atlas.chart_of_triangle[triangle];
        uint32_t index = work->materials->of_triangle[triangle];
        const struct material *material = &work->materials->items[index];
        size_t own = chart == NO_CHART ? work->atlas.page_count * GROUPS_A_PAGE + index
                                       : work->atlas.charts[chart].page * GROUPS_A_PAGE +
                                             2 * shown_alpha(material) + !!material->double_sided;
        if (geometry_area(work->geometry, triangle) > 0)
            ARRAY_PUSH(groups[own], triangle);
    }
    return groups;
}

/* Takes `item`, and returns its number. */
static json_int_t append(struct previewer *work, const char *array, json_t *item)
{
    json_t *items = field_ensure_array(work->document.root, array);
    json_array_append_new(items, item);
    return (json_int_t)json_array_size(items) - 1;
}

/* With no mip maps, which would mix the charts of a page. */
static json_int_t add_texture(struct previewer *work, struct bytes png, uint32_t wrap_u,
                              uint32_t wrap_v)
{
    json_t *image = json_pack("{ss sO}", "mimeType", "image/png", "bufferView",
                              writer_add_view(&work->writer, png));
    json_t *sampler = json_pack("{si si si si}", "magFilter", GL_LINEAR, "minFilter", GL_LINEAR,
                                "wrapS", gl_wrap(wrap_u), "wrapT", gl_wrap(wrap_v));
    return append(work, "textures",
                  json_pack("{sI sI}", "source", append(work, "images", image), "sampler",
                            append(work, "samplers", sampler)));
}

static json_t *albedo_texture(struct previewer *work, uint32_t index)
{
    if (index == NO_TEXTURE)
        return NULL;
    const struct texture *texture = &work->materials->textures[index];
    if (!work->of_texture[index]) {
        struct buffer png = image_write_png(&work->materials->pixels[texture->first_pixel].r, 4,
                                            texture->width, texture->height);
        if (!png.data)
            return NULL;
        document_take(&work->document, png.data);
        work->of_texture[index] =
            add_texture(work, buffer_bytes(png), texture->wrap_u, texture->wrap_v);
    }
    return json_pack("{sI}", "index", work->of_texture[index]);
}

static json_int_t add_material(struct previewer *work, uint32_t triangle)
{
    static const char *const modes[ALPHA_MODES] = {"OPAQUE", "MASK", "BLEND"};
    const struct material *source = &work->materials->items[work->materials->of_triangle[triangle]];
    uint32_t chart = work->atlas.chart_of_triangle[triangle];
    json_t *colors;
    if (chart == NO_CHART) {
        vec3 glow =
            v3_scale(source->emission, source->emission_texture == NO_TEXTURE ? work->exposure : 0);
        vec3 color = v3_min(v3_madd(glow, source->albedo, EVEN_LIGHT), v3_splat(1));
        float alpha = clampf(source->alpha * (1 - v3_mean(source->transmission)), 0, 1);
        colors = json_pack("{s[ffff] so*}", "baseColorFactor", color.x, color.y, color.z, alpha,
                           "baseColorTexture", albedo_texture(work, source->albedo_texture));
    } else {
        colors =
            json_pack("{s{si}}", "baseColorTexture", "index", (int)work->atlas.charts[chart].page);
    }
    /* For viewers that do not know the extension. */
    json_object_set_new(colors, "metallicFactor", json_integer(0));
    json_t *material = json_pack("{so ss sb s{s{}}}", "pbrMetallicRoughness", colors, "alphaMode",
                                 modes[shown_alpha(source)], "doubleSided", source->double_sided,
                                 "extensions", "KHR_materials_unlit");
    if (chart == NO_CHART && shown_alpha(source) == ALPHA_MASK)
        json_object_set_new(material, "alphaCutoff", json_real(source->alpha_cutoff));
    return append(work, "materials", material);
}

/* Takes `data`. One component means indices. */
static json_t *add_accessor(struct previewer *work, void *data, size_t count, int components)
{
    static const char *const types[] = {[1] = "SCALAR", [2] = "VEC2", [3] = "VEC3"};
    enum component_type type = components == 1 ? COMPONENT_U32 : COMPONENT_FLOAT;
    json_t *json = json_pack("{si ss}", "componentType", type, "type", types[components]);
    struct accessor accessor = {.json = json,
                                .data = document_take(&work->document, data),
                                .count = count,
                                .stride = 4 * (size_t)components,
                                .element_size = 4 * (size_t)components,
                                .type = type,
                                .components = components};
    json_t *reference =
        writer_add_accessor(&work->writer, &accessor, components == 1, components == 3);
    json_decref(json);
    return reference;
}

static vec2 corner_uv(const struct previewer *work, uint32_t triangle, int corner)
{
    if (work->atlas.chart_of_triangle[triangle] != NO_CHART)
        return work->atlas.uvs[triangle].corners[corner];
    const vec2 *uvs = work->materials->albedo_uvs;
    return uvs ? uvs[work->geometry->triangles[triangle].corners[corner]] : (vec2){0, 0};
}

static void add_primitive(struct previewer *work, group triangles)
{
    size_t corners = 3 * triangles.count;
    uint32_t *indices = mem_resize(NULL, corners, sizeof *indices), count = 0;
    uint32_t *sources = mem_resize(NULL, corners, sizeof *sources);
    vec3 *positions = mem_resize(NULL, corners, sizeof *positions);
    vec2 *uvs = mem_resize(NULL, corners, sizeof *uvs);
    for (size_t i = 0; i < corners; i++) {
        uint32_t vertex = work->geometry->triangles[triangles.items[i / 3]].corners[i % 3];
        uint32_t *place = &work->places[vertex];
        vec2 uv = corner_uv(work, triangles.items[i / 3], (int)(i % 3));
        if (*place >= count || sources[*place] != vertex || uvs[*place].x != uv.x ||
            uvs[*place].y != uv.y) {
            *place = count++;
            sources[*place] = vertex;
            positions[*place] = work->geometry->positions[vertex];
            uvs[*place] = uv;
        }
        indices[i] = *place;
    }
    free(sources);
    json_t *attributes = json_object();
    json_object_set(attributes, "POSITION", add_accessor(work, positions, count, 3));
    json_object_set(attributes, "TEXCOORD_0", add_accessor(work, uvs, count, 2));
    json_array_append_new(work->primitives,
                          json_pack("{so sO sI}", "attributes", attributes, "indices",
                                    add_accessor(work, indices, corners, 1), "material",
                                    add_material(work, triangles.items[0])));
}

static bool write_glb(struct previewer *work, const struct task *task, struct buffer *glb,
                      struct error *error)
{
    const double *origin = work->geometry->origin;
    work->primitives = json_array();
    work->document.root =
        json_pack("{s{ss ss} s[s] si s[{s[i]}] s[{si s[fff]}] s[{so}]}", "asset", "version", "2.0",
                  "generator", "bakefarm", "extensionsUsed", "KHR_materials_unlit", "scene", 0,
                  "scenes", "nodes", 0, "nodes", "mesh", 0, "translation", origin[0], origin[1],
                  origin[2], "meshes", "primitives", work->primitives);
    writer_init(&work->writer, &work->document);
    for (const struct task_input *page = NULL;
         (page = task_next_input(task, "preview-pages", "image", page));)
        add_texture(work, page->bytes, WRAP_CLAMP, WRAP_CLAMP);
    size_t count = work->atlas.page_count * GROUPS_A_PAGE + work->materials->count;
    group *groups = sort_triangles(work, count);
    for (size_t i = 0; i < count; i++) {
        if (groups[i].count)
            add_primitive(work, groups[i]);
        free(groups[i].items);
    }
    free(groups);
    bool ok = writer_finish(&work->writer, glb, error);
    writer_free(&work->writer);
    document_close(&work->document);
    return ok;
}

bool preview_run_file(struct task *task, struct error *error)
{
    struct survey survey;
    struct previewer work = {.geometry = &task->loaded->geometry,
                             .materials = &task->loaded->materials};
    if (!load_scene(task, error) || !survey_load(task, &survey, error) ||
        !atlas_view(task_input(task, "atlas", "atlas"), &work.atlas, error))
        return false;
    work.exposure = survey.exposure;
    work.places = mem_alloc(work.geometry->vertex_count, sizeof *work.places);
    work.of_texture = mem_alloc(work.materials->texture_count, sizeof *work.of_texture);
    struct buffer glb;
    bool ok = write_glb(&work, task, &glb, error);
    free(work.places);
    free(work.of_texture);
    if (!ok)
        return error_context(error, "the preview");
    char *name = job_artifact_name(&task->settings, "preview", "_preview", ".glb");
    task_emit_artifact(task, name, glb);
    task_note(task, json_pack("{s{ss}}", "preview", "file", name));
    free(name);
    return true;
}
