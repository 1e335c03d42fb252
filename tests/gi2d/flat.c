#include "tests/gi2d/flat.h"

#include "worker/formats/image_read.h"

#include <stdarg.h>
#include <string.h>
#include <tinyexr.h>

static char *text_of(const char *format, va_list arguments)
{
    char *text;
    ck_assert_int_ge(vasprintf(&text, format, arguments), 0);
    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';
    return text;
}

char *flat_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_of(format, arguments);
    va_end(arguments);
    return text;
}

static const json_t *view_field(const struct flat *flat, const char *key)
{
    return json_object_get(json_object_get(flat->manifest, "gi2d"), key);
}

struct flat flat_run(const struct run_options *options, const char *settings)
{
    char *text = flat_text("{%s}", settings);
    json_t *given = json_loads(text, 0, NULL);
    ck_assert_msg(given, "%s", text);
    struct flat flat = {.run = run_job(given, options)};
    json_decref(given);
    free(text);
    if (!flat.run.ok)
        return flat;
    struct bytes manifest = run_artifact(&flat.run, "manifest.json");
    flat.manifest = json_loadb((const char *)manifest.data, manifest.size, 0, NULL);
    const json_t *name = json_object_get(json_array_get(view_field(&flat, "layers"), 0), "exr");
    if (name)
        flat_open(&flat, json_string_value(name));
    return flat;
}

struct flat flat_try(const char *settings, const char *scene, const char *name, struct bytes file)
{
    char *text = flat_text("{%s}", scene);
    struct task_input uploads[] = {
        {"upload", "scene/level.json", {(const uint8_t *)text, strlen(text)}},
        {"upload", name, file}};
    struct flat flat =
        flat_run(&(struct run_options){.uploads = uploads, .upload_count = name ? 2 : 1}, settings);
    free(text);
    return flat;
}

struct flat flat_bake(const char *settings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *scene = text_of(format, arguments);
    va_end(arguments);
    struct flat flat = flat_try(settings, scene, NULL, (struct bytes){0});
    ck_assert_msg(flat.run.ok, "%s", flat.run.error.message);
    free(scene);
    return flat;
}

void flat_free(struct flat *flat)
{
    run_clear(&flat->run);
    json_decref(flat->manifest);
    free(flat->pixels);
}

void flat_open(struct flat *flat, const char *name)
{
    struct bytes file = run_artifact(&flat->run, name);
    free(flat->pixels);
    if (strstr(name, ".exr")) {
        ck_assert_int_eq(LoadEXRFromMemory(&flat->pixels, &flat->width, &flat->height, file.data,
                                           file.size, NULL),
                         0);
        return;
    }
    struct error error;
    uint8_t *bytes = image_read_rgba8(file, name, &flat->width, &flat->height, &error);
    ck_assert_ptr_nonnull(bytes);
    size_t count = 4 * (size_t)flat->width * (size_t)flat->height;
    flat->pixels = mem_alloc(count, sizeof *flat->pixels);
    for (size_t i = 0; i < count; i++)
        flat->pixels[i] = bytes[i];
    free(bytes);
}

vec3 flat_pixel(const struct flat *flat, int column, int row)
{
    if (column < 0 || row < 0 || column >= flat->width || row >= flat->height)
        ck_abort_msg("no pixel at %d, %d", column, row);
    return v3_from(flat->pixels + 4 * ((size_t)row * (size_t)flat->width + (size_t)column));
}

static double bound(const struct flat *flat, size_t index)
{
    return json_number_value(json_array_get(view_field(flat, "bounds"), index));
}

vec2 flat_center(const struct flat *flat, int column, int row)
{
    return (vec2){bound(flat, 0) + (bound(flat, 2) - bound(flat, 0)) * (column + 0.5) / flat->width,
                  bound(flat, 3) - (bound(flat, 3) - bound(flat, 1)) * (row + 0.5) / flat->height};
}

vec3 flat_at(const struct flat *flat, float x, float y)
{
    return flat_pixel(
        flat, (int)((x - bound(flat, 0)) / (bound(flat, 2) - bound(flat, 0)) * flat->width),
        (int)((bound(flat, 3) - y) / (bound(flat, 3) - bound(flat, 1)) * flat->height));
}

double flat_error(const struct flat *a, const struct flat *b)
{
    ck_assert(a->width == b->width && a->height == b->height);
    size_t count = 4 * (size_t)a->width * (size_t)a->height;
    double mean = 0, error = 0;
    for (size_t i = 0; i < count; i++)
        mean += i % 4 < 3 ? b->pixels[i] / (0.75 * (double)count) : 0;
    for (size_t i = 0; i < count; i++)
        error += i % 4 < 3 ? fabsf(a->pixels[i] - b->pixels[i]) / (b->pixels[i] + mean / 10) : 0;
    return error / (0.75 * (double)count);
}

bool flat_warns(const struct flat *flat, const char *text)
{
    char *all = json_dumps(json_object_get(flat->manifest, "warnings"), 0);
    bool found = strstr(all, text);
    free(all);
    return found;
}
