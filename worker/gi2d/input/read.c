#include "worker/gi2d/input/read.h"

#include "common/text.h"
#include "worker/gi2d/input/draft.h"
#include "worker/gi2d/input/tiled.h"

#define LAYER_FIELDS "occluders, lights, skylights, skylight_masks, masks, floor"

/* Of all layers together. */
#define MOST_BYTES ((size_t)3 << 30)

/* The ratio of a pixel's sides, and the least side in the scene's units. */
#define MOST_STRETCH 1000
#define LEAST_PIXEL 1e-9

static void read_size(const struct entry *root, const struct settings *settings,
                      const double extent[2], double size[2])
{
    size[0] = ceil(extent[0]);
    size[1] = ceil(extent[1]);
    if (entry_field(root, "size"))
        entry_numbers(root, "size", 2, 1, FLAT_MOST_SIDE, size);
    if (size[0] != floor(size[0]) || size[1] != floor(size[1]))
        entry_fail(root, ERROR_BAD_INPUT, "size must be whole numbers of pixels");
    for (int i = 0; i < 2 && !isnan(settings->gi2d.size[0]); i++)
        size[i] = roundf(settings->gi2d.size[i]);
    if (fmax(size[0], size[1]) > FLAT_MOST_SIDE)
        entry_fail(root, ERROR_TOO_LARGE,
                   "a pixel for each unit would make %.0f x %.0f, and a side is limited to %d; set "
                   "gi2d.size",
                   size[0], size[1], FLAT_MOST_SIDE);
}

/* Fills in what all layers' drafts start from. */
static void read_view(const struct entry *root, struct flat_scene *scene, struct draft *draft)
{
    const struct settings *settings = draft->settings;
    double *bounds = scene->bounds, size[2];
    entry_numbers(root, "bounds", 4, -ENTRY_FARTHEST, ENTRY_FARTHEST, bounds);
    double extent[2] = {bounds[2] - bounds[0], bounds[3] - bounds[1]};
    if (!(extent[0] > 0 && extent[1] > 0))
        entry_fail(root, ERROR_BAD_INPUT,
                   "bounds must be [left, bottom, right, top], with an area");
    read_size(root, settings, extent, size);
    double pixel[2] = {extent[0] / size[0], extent[1] / size[1]}, unit = fmin(pixel[0], pixel[1]);
    if (unit < LEAST_PIXEL || fmax(pixel[0], pixel[1]) > MOST_STRETCH * unit)
        entry_fail(root, ERROR_BAD_INPUT,
                   "bounds and size give pixels of %g x %g units, which is "
                   "too thin",
                   pixel[0], pixel[1]);
    scene->rotation = entry_number(root, "rotation", -1e6, 1e6, 0);
    if (root->reading->failed)
        return;
    draft->center[0] = (bounds[0] + bounds[2]) / 2;
    draft->center[1] = (bounds[1] + bounds[3]) / 2;
    draft->turn = scene->rotation * M_PI / 180;
    struct plane_heading *heading = &draft->heading;
    heading->unit = (float)unit;
    heading->pixels = raster_centered((int)size[0], (int)size[1],
                                      (vec2){(float)(pixel[0] / unit), (float)(pixel[1] / unit)});
    heading->floor = v3_splat(1);
    if (!isnan(settings->sky.color[0]))
        heading->sky = v3_scale(v3_from(settings->sky.color), settings->sky.intensity);
    for (unsigned byte = 0; byte < COUNT_OF(heading->decoded); byte++)
        heading->decoded[byte] = entry_decode(root->reading, byte);
}

static void read_contents(struct draft *draft, const struct entry *entry)
{
    draft->heading.floor = entry_color(entry, "floor", 1, draft->heading.floor);
    masks_read(draft, entry);
    shapes_read(draft, entry);
    sources_read(draft, entry);
}

static void finish_layer(struct draft *draft, const struct entry *entry, bool alone,
                         struct flat_layer *layer)
{
    layer->lights = draft->sources.count;
    for (size_t i = 0; i < draft->shapes.count; i++)
        layer->occluders +=
            draft->shapes.items[i].substance != SUBSTANCE_SHADE && !draft->shapes.items[i].painted;
    sources_settle(draft);
    if (!draft->sources.count && !draft->heading.gathered &&
        !(v3_largest(draft->heading.sky) > 0)) {
        report_warn(draft->report, "%s has no light of any kind, so it %s.", entry->place,
                    alone ? "gets a white skylight" : "is black");
        draft->heading.sky = v3_splat(alone);
    }
    struct plane plane = draft_plane(draft);
    layer->plane = plane_write(&plane);
}

/* A layer has what the scene gives all of them, and then its own. */
static void read_layer(struct draft draft, const struct entry *root, size_t index,
                       struct pool *pool, struct flat_layer *layer)
{
    bool layered = entry_count(root, "layers") > 0;
    struct entry entry = layered ? entry_item(root, "layers", index) : *root;
    layer->name = mem_format("%s", layered ? entry_text(&entry, "name", "") : "");
    read_contents(&draft, root);
    if (layered) {
        entry_allow(&entry, LAYER_FIELDS);
        read_contents(&draft, &entry);
    }
    if (!root->reading->failed)
        outline_build(&draft, &entry, pool);
    if (!root->reading->failed)
        finish_layer(&draft, &entry, entry_count(root, "layers") < 2, layer);
    draft_clear(&draft);
}

static void read_scene(const struct entry *root, struct draft *blank, struct pool *pool,
                       struct flat_scene *scene)
{
    entry_allow(root, "bounds, size, rotation, layers, " LAYER_FIELDS);
    read_view(root, scene, blank);
    size_t count = entry_count(root, "layers"), bytes = 0;
    if (count > FLAT_MOST_LAYERS)
        entry_fail(root, ERROR_TOO_LARGE, "layers are limited to %d", FLAT_MOST_LAYERS);
    for (size_t i = 0; (i < count || i == 0) && !root->reading->failed; i++) {
        read_layer(*blank, root, i, pool, &scene->layers[scene->layer_count++]);
        bytes += scene->layers[i].plane.size;
        if (bytes > MOST_BYTES)
            entry_fail(root, ERROR_TOO_LARGE,
                       "the layers' masks and outlines are limited to %zu "
                       "GiB in all",
                       MOST_BYTES >> 30);
    }
}

bool flat_scene_read(const struct files *files, const struct settings *settings, struct pool *pool,
                     struct flat_scene *scene, struct report *report, struct error *error)
{
    *scene = (struct flat_scene){0};
    const struct file *file = files_scene(files);
    json_t *json =
        text_parse_json(file->bytes.data, file->bytes.size, file->name, ERROR_BAD_INPUT, error);
    if (!json)
        return false;
    struct reading reading = {.error = error, .raw_colors = settings->target == TARGET_BEVY};
    struct entry root = entry_root(&reading, json, file->name);
    if (json_object_get(json, "asset"))
        entry_fail(&root, ERROR_BAD_INPUT,
                   "this looks like glTF, whose name must end in .gltf; a "
                   ".json file is read as a 2D scene");
    json_t *converted = tiled_is_map(json) ? tiled_convert(&root, files, report) : NULL;
    root.json = converted ? converted : json;
    read_scene(&root, &(struct draft){.files = files, .settings = settings, .report = report}, pool,
               scene);
    json_decref(converted);
    json_decref(json);
    return !reading.failed;
}

void flat_scene_clear(struct flat_scene *scene)
{
    for (size_t i = 0; i < scene->layer_count; i++) {
        free(scene->layers[i].plane.data);
        free(scene->layers[i].name);
    }
}
