#include "tests/input/job.h"

#include <stb/stb_image_write.h>

char *requote(const char *text)
{
    char *copy = mem_format("%s", text);
    for (char *at = copy; (at = strchr(at, '\''));)
        *at = '"';
    return copy;
}

struct job job_open(const char *settings, const struct file *uploads)
{
    struct job job = {0};
    char *text = requote(settings);
    json_t *typed = json_loads(text, 0, NULL), *given = json_object();
    ck_assert_msg(settings_merge(given, typed, &job.error), "%s", job.error.message);
    job.resolved = settings_resolve(given, &job.error);
    ck_assert(job.resolved && settings_load(job.resolved, &job.settings, &job.error));
    json_decref(given);
    json_decref(typed);
    free(text);

    ARRAY(struct file) list = {0};
    for (; uploads->name; uploads++) {
        struct file file = *uploads;
        file.role = file.role ? file.role : list.count ? "file" : "scene";
        ARRAY_PUSH(list, file);
    }
    job.files = files_new(list.items, list.count, &job.settings, &job.error);
    free(list.items);
    return job;
}

void job_close(struct job *job)
{
    files_free(job->files);
    report_clear(&job->report);
    json_decref(job->resolved);
}

struct file text_file(const char *name, const char *text)
{
    return (struct file){.name = name, .bytes = {(const uint8_t *)text, strlen(text)}};
}

struct file buffer_file(const char *name, struct buffer buffer)
{
    return (struct file){.name = name, .bytes = buffer_bytes(buffer)};
}

static void append(void *context, void *data, int size)
{
    struct buffer *buffer = context;
    buffer->data = mem_resize(buffer->data, buffer->size + size, 1);
    memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
}

struct buffer read_path(const char *path)
{
    FILE *stream = fopen(path, "rb");
    ck_assert_msg(stream, "cannot open %s", path);
    struct buffer buffer = {0};
    char block[1 << 16];
    for (size_t size; (size = fread(block, 1, sizeof block, stream));)
        append(&buffer, block, (int)size);
    fclose(stream);
    return buffer;
}

struct buffer read_fixture(const char *name)
{
    char *path = mem_format("%s/tests/input/data/%s", getenv("BAKEFARM_SOURCE"), name);
    struct buffer buffer = read_path(path);
    free(path);
    return buffer;
}

struct buffer make_png(int width, int height, int channels, const uint8_t *pixels)
{
    struct buffer buffer = {0};
    ck_assert(stbi_write_png_to_func(append, &buffer, width, height, channels, pixels, 0));
    return buffer;
}

struct buffer make_tga(int width, int height, int channels, const uint8_t *pixels)
{
    struct buffer buffer = {0};
    ck_assert(stbi_write_tga_to_func(append, &buffer, width, height, channels, pixels));
    return buffer;
}

struct buffer make_hdr(int width, int height, const float *rgb)
{
    struct buffer buffer = {0};
    ck_assert(stbi_write_hdr_to_func(append, &buffer, width, height, 3, rgb));
    return buffer;
}

bool any_holds(const json_t *strings, const char *part)
{
    for (size_t i = 0; i < json_array_size(strings); i++)
        if (strstr(json_string_value(json_array_get(strings, i)), part))
            return true;
    return false;
}
