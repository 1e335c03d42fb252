#include "client/inspect/inspect.h"

#include "client/inspect/kind.h"
#include "common/file.h"
#include "common/spool.h"
#include "common/text.h"
#include "worker/formats/image_write.h"
#include "worker/formats/probe_file.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

#define LARGEST_FILE (1 << 29)

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

/* Replaces JSON by the file that it describes. */
static const struct kind *convert_json(const char *path, struct buffer *content,
                                       struct error *error)
{
    json_t *json = text_parse_json(content->data, content->size, path, ERROR_BAD_INPUT, error);
    if (!json)
        return NULL;
    const char *format = json_string_value(json_object_get(json, "format"));
    const struct kind *kind =
        format && strcmp(format, grid_kind.name) == 0 ? &grid_kind : &probe_kind;
    free(content->data);
    *content = (struct buffer){0};
    bool ok = (format && strcmp(format, kind->name) == 0) ||
              error_set(error, ERROR_BAD_INPUT, "\"format\" must be %s or %s", probe_kind.name,
                        grid_kind.name);
    ok = (ok && kind->from_json(json, content, error)) || error_context(error, "%s", path);
    json_decref(json);
    return ok ? kind : NULL;
}

/* The caller frees the content, even after a failure. */
static const struct kind *load(const char *path, struct buffer *content, struct error *error)
{
    content->data = file_read(path, LARGEST_FILE, &content->size, error);
    if (!content->data)
        return NULL;
    if (has_extension(path, ".json") || (content->size && content->data[0] == '{'))
        return convert_json(path, content, error);
    return probe_file_is(buffer_bytes(*content)) || has_extension(path, probe_kind.extension)
               ? &probe_kind
               : &grid_kind;
}

static bool draw_png(const struct kind *kind, struct bytes bytes, struct buffer *png,
                     struct error *error)
{
    struct picture picture;
    if (!kind->draw(bytes, &picture, error))
        return false;
    *png = image_write_png(picture.pixels, 3, picture.width, picture.height);
    free(picture.pixels);
    return png->data || error_set(error, ERROR_INTERNAL, "its picture could not be encoded");
}

static bool print_to_memory(bool (*print)(struct bytes, FILE *, struct error *), struct bytes bytes,
                            struct buffer *text, struct error *error)
{
    FILE *out = open_memstream((char **)&text->data, &text->size);
    if (!out)
        return error_set(error, ERROR_INTERNAL, "out of memory");
    bool ok = print(bytes, out, error);
    return (fclose(out) == 0 || error_set(error, ERROR_INTERNAL, "out of memory")) && ok;
}

static bool inspect(const struct kind *kind, struct bytes bytes, const struct arguments *arguments,
                    struct error *error)
{
    const char *input = arguments->operands[0], *output = arguments->output;
    bool png = output && has_extension(output, ".png"),
         json = output && has_extension(output, ".json");
    if (output && !png && !json && !has_extension(output, kind->extension))
        return error_set(error, ERROR_BAD_REQUEST, "%s: the name must end in .png, .json or %s",
                         output, kind->extension);
    struct buffer text = {0}, made = {0};
    /* The summary also checks the bytes, before any file is written. */
    bool ok = (print_to_memory(arguments->json ? kind->print_json : kind->summarize, bytes, &text,
                               error) &&
               (!png || draw_png(kind, bytes, &made, error)) &&
               (!json || print_to_memory(kind->print_json, bytes, &made, error))) ||
              error_context(error, "%s", input);
    struct bytes saved = made.data ? buffer_bytes(made) : bytes;
    ok = ok && (!output || spool_save(output, saved.data, saved.size, error));
    if (ok && (fwrite(text.data, 1, text.size, stdout) != text.size || fflush(stdout) != 0))
        ok = error_set(error, ERROR_IO, "cannot write the output: %s", strerror(errno));
    free(text.data);
    free(made.data);
    return ok;
}

bool command_inspect(struct session *session, const struct arguments *arguments,
                     struct error *error)
{
    (void)session;
    struct buffer content;
    const struct kind *kind = load(arguments->operands[0], &content, error);
    bool ok = kind && inspect(kind, buffer_bytes(content), arguments, error);
    free(content.data);
    return ok;
}

bool command_sample(struct session *session, const struct arguments *arguments, struct error *error)
{
    (void)session;
    float point[3];
    for (int axis = 0; axis < 3; axis++) {
        char *text = arguments->operands[1 + axis], *end;
        point[axis] = strtof(text, &end);
        if (end == text || *end || !isfinite(point[axis]))
            return error_set(error, ERROR_BAD_REQUEST, "%c must be a number, not '%s'", "XYZ"[axis],
                             text);
    }
    struct buffer content;
    const struct kind *kind = load(arguments->operands[0], &content, error);
    json_t *result = kind ? kind->sample(buffer_bytes(content), v3_from(point), error) : NULL;
    free(content.data);
    if (!result)
        return kind && error_context(error, "%s", arguments->operands[0]);
    json_dumpf(result, stdout, JSON_REAL_PRECISION(6));
    putchar('\n');
    json_decref(result);
    return true;
}
