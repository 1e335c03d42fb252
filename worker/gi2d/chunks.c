/* The chunks of a layer's stages. */
#include "common/field.h"
#include "worker/bakes/preview/thumbnail.h"
#include "worker/formats/image_write.h"
#include "worker/gi2d/gi2d.h"
#include "worker/gi2d/tiling.h"

struct inputs {
    struct plane plane;
    struct walls walls;
    struct tiling tiling;
};

static bool view_plane(const struct task *task, struct plane *plane, struct error *error)
{
    struct layer_name name = tiling_name("plane", task_param(task, "layer"));
    return plane_view(task_input(task, NULL, name.text), plane) ||
           task_bad_input("gi2d-scene", error);
}

static bool view_inputs(const struct task *task, struct inputs *inputs, struct error *error)
{
    if (!view_plane(task, &inputs->plane, error))
        return false;
    inputs->tiling = tiling_of(&inputs->plane, &task->settings);
    return walls_view(task_input(task, NULL, "walls"), &inputs->plane, &task->settings,
                      &inputs->walls) ||
           task_bad_input("walls", error);
}

bool gi2d_run_walls(struct task *task, struct error *error)
{
    struct plane plane;
    if (!view_plane(task, &plane, error))
        return false;
    task_emit(task, "walls", walls_bake(&plane, &task->settings, task->pool));
    return true;
}

static struct probe_rows new_rows(const struct tiling *tiling, struct span rows)
{
    return (struct probe_rows){
        tiling->grid, (int)rows.first, (int)rows.count,
        mem_alloc(rows.count * (size_t)tiling->grid.width, sizeof(struct flat_probe))};
}

bool gi2d_run_probes(struct task *task, struct error *error)
{
    struct inputs inputs;
    if (!view_inputs(task, &inputs, error))
        return false;
    struct probe_rows rows =
        new_rows(&inputs.tiling, tiling_probe_chunk(&inputs.tiling, task->chunk));
    probe_rows_gather(&rows, &inputs.walls.gathering, &task->settings, task->pool);
    size_t count = (size_t)rows.count * (size_t)rows.grid.width;
    task_emit(task, "probes", (struct buffer){(uint8_t *)rows.probes, count * sizeof *rows.probes});
    task_advance(task, count);
    return true;
}

/* Copies the rows from the chunks that hold them. */
static bool fetch_probes(const struct task *task, const struct tiling *tiling,
                         const struct probe_rows *rows, struct error *error)
{
    size_t row_size = (size_t)tiling->grid.width * sizeof *rows->probes;
    struct span chunks = tiling_band_chunks(tiling, task->chunk);
    const struct task_input *input = NULL;
    for (size_t chunk = chunks.first; chunk < chunks.first + chunks.count; chunk++) {
        struct span held = tiling_probe_chunk(tiling, chunk);
        input = task_next_input(task, NULL, "probes", input);
        if (!input || input->bytes.size != held.count * row_size)
            return task_bad_input("probes", error);
        int first = maxi((int)held.first, rows->first);
        int end = mini((int)(held.first + held.count), rows->first + rows->count);
        memcpy((uint8_t *)rows->probes + (size_t)(first - rows->first) * row_size,
               input->bytes.data + ((size_t)first - held.first) * row_size,
               (size_t)(end - first) * row_size);
    }
    return true;
}

static void bake_band(struct task *task, const struct inputs *inputs,
                      const struct probe_rows *probes)
{
    struct span rows = tiling_band(&inputs->tiling, task->chunk);
    struct buffer images[FLAT_IMAGES];
    band_bake(&(struct band){.walls = &inputs->walls,
                             .probes = probes,
                             .settings = &task->settings,
                             .first_row = (int)rows.first,
                             .rows = (int)rows.count,
                             .exposure = (float)field_number(task->params, "exposure"),
                             .scale = (float)field_number(task->params, "scale")},
              task->pool, images);
    for (int image = 0; image < FLAT_IMAGES; image++)
        if (images[image].data)
            task_emit(task, tiling_image_key(image), images[image]);
    task_advance(task, rows.count * (size_t)inputs->tiling.pixels.width);
}

bool gi2d_run_pixels(struct task *task, struct error *error)
{
    struct inputs inputs;
    if (!view_inputs(task, &inputs, error))
        return false;
    if (!walls_need_probes(&inputs.plane, &task->settings)) {
        bake_band(task, &inputs, NULL);
        return true;
    }
    struct probe_rows rows =
        new_rows(&inputs.tiling, tiling_band_probes(&inputs.tiling, task->chunk));
    bool ok = fetch_probes(task, &inputs.tiling, &rows, error);
    if (ok)
        bake_band(task, &inputs, &rows);
    free(rows.probes);
    return ok;
}

struct encoding {
    struct task *task;
    size_t width, height;
    struct buffer files[FLAT_IMAGES];
};

/* Returns the bands as one image, or NULL if they do not add up to it. */
static uint8_t *join_bands(const struct encoding *encoding, enum flat_image image)
{
    size_t planes = image == FLAT_EXR ? 3 : 1, filled = 0;
    size_t plane_size = encoding->width * encoding->height * flat_pixel_size(image) / planes;
    uint8_t *whole = mem_resize(NULL, planes, plane_size);
    for (const struct task_input *band = NULL;
         (band = task_next_input(encoding->task, NULL, tiling_image_key(image), band));) {
        size_t size = band->bytes.size / planes;
        for (size_t plane = 0; plane < planes && filled + size <= plane_size; plane++)
            memcpy(whole + plane * plane_size + filled, band->bytes.data + plane * size, size);
        filled += size;
    }
    if (filled == plane_size)
        return whole;
    free(whole);
    return NULL;
}

static bool is_asked_for(const struct task *task, enum flat_image image)
{
    return task_next_input(task, NULL, tiling_image_key(image), NULL);
}

static void encode_image(void *context, size_t image, int thread)
{
    (void)thread;
    struct encoding *encoding = context;
    struct task *task = encoding->task;
    size_t width = encoding->width, height = encoding->height;
    void *pixels = is_asked_for(task, image) ? join_bands(encoding, image) : NULL;
    if (!pixels)
        return;
    if (image == FLAT_EXR) {
        half *red = pixels;
        encoding->files[image] =
            image_write_exr((half *[]){red, red + width * height, red + 2 * width * height},
                            (float)field_number(task->params, "scale"), width, height);
    } else {
        encoding->files[image] = image == FLAT_DISTANCE
                                     ? image_write_grey_exr(pixels, width, height)
                                     : image_write_png(pixels, 3, width, height);
    }
    if (task->settings.live_preview && task_param(task, "layer") == 0 &&
        image == (task->settings.gi2d.preview ? FLAT_PREVIEW : FLAT_PNG))
        thumbnail_emit(task, pixels, width, height);
    free(pixels);
}

bool gi2d_run_images(struct task *task, struct error *error)
{
    struct encoding encoding = {
        .task = task, .width = task_param(task, "width"), .height = task_param(task, "height")};
    pool_for(task->pool, FLAT_IMAGES, encode_image, &encoding);
    bool ok = true;
    for (int image = 0; image < FLAT_IMAGES; image++) {
        if (!is_asked_for(task, image))
            continue;
        char *name = tiling_artifact_name(&task->settings, task_param(task, "layer"), image);
        task_emit_artifact(task, name, encoding.files[image]);
        if (!encoding.files[image].data)
            ok = error_set(error, ERROR_INTERNAL, "cannot encode %s", name);
        free(name);
    }
    return ok;
}
