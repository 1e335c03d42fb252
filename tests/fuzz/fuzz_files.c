/* The same bytes as an archive, as names, as MTL, OBJ and PLY text, and as a Radiance image. */
#include "tests/fuzz/fuzz.h"
#include "worker/formats/cursor.h"
#include "worker/formats/image_read_float.h"
#include "worker/input/collada.h"
#include "worker/input/converter.h"
#include "worker/input/lines.h"

#define MAX_NAMES 8

static const char obj[] =
    "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl m\nf 1/1 2/1 3/1\n";
/* One white pixel. */
static const uint8_t tga[] = {[2] = 2, [12] = 1, [14] = 1, [16] = 24, [18] = 255, 255, 255};

static void read_as_archive(struct bytes input, const struct settings *settings)
{
    struct error error;
    files_free(files_new(&(struct file){"scene", "a.zip", input}, 1, settings, &error));
}

/* Each line names a file, and is then a reference from each file. */
static void read_as_names(struct bytes input, const struct settings *settings)
{
    struct file uploads[MAX_NAMES];
    char *names[MAX_NAMES];
    size_t count = 0;
    for (struct bytes line; count < MAX_NAMES && lines_next(&input, &line); count++) {
        names[count] = bytes_to_text(line);
        uploads[count] = (struct file){count ? "file" : "scene", names[count], line};
    }
    struct error error;
    struct report report = {0};
    struct files *files = files_new(uploads, (count + 1) / 2, settings, &error);
    for (size_t i = 0; files && i < count; i++) {
        files_find(files, NULL, names[i], &report, &error);
        files_find(files, &uploads[i / 2], names[i], &report, &error);
    }
    report_clear(&report);
    files_free(files);
    while (count)
        free(names[--count]);
}

/* Assimp sees only the fixed OBJ, and only now and then: it clears 16 MB for each. */
static void read_as_text(struct bytes input, const struct settings *settings)
{
    const struct file uploads[] = {{"scene", "a.obj", {(const uint8_t *)obj, sizeof obj - 1}},
                                   {"file", "a.mtl", input},
                                   {"file", "a.tga", {tga, sizeof tga}}};
    struct error error;
    struct report report = {0};
    struct files *files = files_new(uploads, COUNT_OF(uploads), settings, &error);
    struct buffer binary = {0}, tidied[3] = {0};
    if (input.size % 64 == 0)
        json_decref(convert_to_gltf(files, settings, &binary, &report, &error));
    struct converter converter = {.files = files, .report = &report, .error = &error};
    tidy_obj(&converter, input, &tidied[0]);
    tidy_ply(&converter, input, &tidied[1]);
    tidy_obj(&converter, uploads[0].bytes, &tidied[2]);
    collada_check(input, converter.error);
    free(converter.plain.data);
    mtl_free(&converter.mtl);
    for (size_t i = 0; i < COUNT_OF(tidied); i++)
        free(tidied[i].data);
    free(binary.data);
    report_clear(&report);
    files_free(files);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct settings settings;
    json_t *resolved = fuzz_settings("{}", &settings);
    struct bytes input = {data, size};
    read_as_archive(input, &settings);
    read_as_names(input, &settings);
    read_as_text(input, &settings);
    struct error error;
    int width, height;
    free(image_read_hdr(input, &width, &height, &error));
    json_decref(resolved);
    return 0;
}
