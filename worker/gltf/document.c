#include "worker/gltf/document.h"

#include "worker/gltf/container.h"
#include "worker/gltf/meshopt.h"
#include "worker/input/convert.h"
#include "worker/league/import.h"
#include "worker/league/map.h"
#include "worker/scene/limits.h"

#include <nettle/base64.h>
#include <string.h>
#include <strings.h>

/* What opening needs besides the document. */
struct opening {
    struct document *document;
    const struct files *files;
    struct report *report;
    struct bytes binary;
    struct bytes *buffers;
    size_t buffer_count;
};

void *document_take(struct document *document, void *block)
{
    ARRAY_PUSH(document->blocks, block);
    return block;
}

void *document_allocate(struct document *document, size_t count, size_t size, struct error *error)
{
    document->allocated += count * size;
    if (!limit_check(document->allocated, LIMIT_UNPACKED_BYTES, "bytes of unpacked data", error))
        return NULL;
    return document_take(document, mem_alloc(count, size));
}

json_t *document_item(const struct document *document, const char *array, const json_t *reference,
                      struct error *error)
{
    size_t index = field_as_size(reference);
    json_t *item = json_array_get(json_object_get(document->root, array), index);
    if (json_is_object(item))
        return item;
    if (index == BAD_SIZE)
        error_format(error, ERROR_BAD_INPUT, "an index into \"%s\" is missing or invalid", array);
    else
        error_format(error, ERROR_BAD_INPUT, "index out of range: %s[%zu] does not exist", array,
                     index);
    return NULL;
}

static bool is_data_uri(const char *uri)
{
    return strncasecmp(uri, "data:", 5) == 0;
}

static bool read_data_uri(struct document *document, const char *uri, struct bytes *bytes,
                          struct error *error)
{
    static const char marker[] = ";base64,";
    const char *text = strstr(uri, marker);
    if (text) {
        text += strlen(marker);
        size_t length = strlen(text), size = BASE64_DECODE_LENGTH(length);
        uint8_t *data = document_take(document, mem_alloc(size, 1));
        struct base64_decode_ctx decoder;
        base64_decode_init(&decoder);
        if (base64_decode_update(&decoder, &size, data, length, text)) {
            *bytes = (struct bytes){data, size};
            return true;
        }
    }
    return error_set(error, ERROR_BAD_INPUT, "its data URI is not valid base64");
}

static bool read_uri(const struct opening *opening, const char *uri, struct bytes *bytes,
                     struct error *error)
{
    if (is_data_uri(uri))
        return read_data_uri(opening->document, uri, bytes, error);
    const struct file *file =
        files_find(opening->files, files_scene(opening->files), uri, opening->report, error);
    if (file)
        *bytes = file->bytes;
    return file != NULL;
}

static bool read_buffer(const struct opening *opening, const json_t *buffer, size_t index,
                        struct error *error)
{
    if (json_is_true(json_object_get(meshopt_extension(buffer), "fallback")))
        return true;
    const char *uri = field_text_or(buffer, "uri", NULL);
    struct bytes *bytes = &opening->buffers[index];
    if (!uri && index == 0)
        *bytes = opening->binary;
    if (uri && !read_uri(opening, uri, bytes, error))
        return error_context(error, "buffer %zu", index);
    size_t size = field_size(buffer, "byteLength", 0);
    if ((uri || bytes->data) && bytes->size < size)
        return error_set(error, ERROR_BAD_INPUT,
                         "buffer %zu (%s) is cut off: it has %zu of %zu bytes", index,
                         uri && !is_data_uri(uri) ? uri : "embedded", bytes->size, size);
    return true;
}

/* Goes on after a failure, so that the report lists every missing file. */
static bool read_buffers(struct opening *opening, struct error *error)
{
    const json_t *buffers = json_object_get(opening->document->root, "buffers");
    opening->buffer_count = json_array_size(buffers);
    opening->buffers = mem_alloc(opening->buffer_count, sizeof *opening->buffers);
    bool ok = true;
    struct error later;
    for (size_t i = 0; i < opening->buffer_count; i++)
        ok &= read_buffer(opening, json_array_get(buffers, i), i, ok ? error : &later);
    if (!ok)
        error->code = ERROR_BAD_INPUT;
    return ok;
}

static bool read_view(const struct opening *opening, const json_t *json, struct view *view,
                      struct error *error)
{
    view->meshopt = meshopt_extension(json);
    const json_t *range = view->meshopt ? view->meshopt : json;
    size_t index = field_size(range, "buffer", BAD_SIZE);
    if (index >= opening->buffer_count || !opening->buffers[index].data)
        return error_set(error, ERROR_BAD_INPUT, "its buffer is missing");
    struct bytes buffer = opening->buffers[index];
    size_t offset = field_size(range, "byteOffset", 0);
    size_t size = field_size(range, "byteLength", BAD_SIZE);
    if (offset + size > buffer.size)
        return error_set(error, ERROR_BAD_INPUT, "it reaches past the %zu bytes of buffer %zu",
                         buffer.size, index);
    view->stored = (struct bytes){buffer.data + offset, size};
    if (!view->meshopt)
        view->plain = view->stored;
    return true;
}

static bool read_views(const struct opening *opening, struct error *error)
{
    struct document *document = opening->document;
    const json_t *views = json_object_get(document->root, "bufferViews");
    document->view_count = json_array_size(views);
    document->views = mem_alloc(document->view_count, sizeof *document->views);
    for (size_t i = 0; i < document->view_count; i++)
        if (!read_view(opening, json_array_get(views, i), &document->views[i], error))
            return error_context(error, "buffer view %zu", i);
    return true;
}

bool document_view(struct document *document, const json_t *reference, struct bytes *bytes,
                   struct error *error)
{
    if (!document_item(document, "bufferViews", reference, error))
        return false;
    size_t index = field_as_size(reference);
    struct view *view = &document->views[index];
    if (!view->plain.data && !meshopt_unpack(document, view, error))
        return error_context(error, "buffer view %zu", index);
    *bytes = view->plain;
    return true;
}

/* Without `has_views`, images in buffer views are passed over. A missing image is only a warning,
 * but an ambiguous name may already have given another image the wrong file. */
static bool read_images(const struct opening *opening, bool has_views, struct error *failure)
{
    bool ok = true;
    struct document *document = opening->document;
    const json_t *images = json_object_get(document->root, "images");
    document->image_count = json_array_size(images);
    document->images = mem_alloc(document->image_count, sizeof *document->images);
    for (size_t i = 0; i < document->image_count; i++) {
        const json_t *json = json_array_get(images, i), *view = json_object_get(json, "bufferView");
        const char *uri = field_text_or(json, "uri", NULL);
        struct image *image = &document->images[i];
        image->label =
            uri && !is_data_uri(uri) ? field_label_of(uri) : field_label(json, "image", i);
        struct error error;
        if (uri ? read_uri(opening, uri, &image->bytes, &error)
                : !has_views || document_view(document, view, &image->bytes, &error))
            continue;
        if (uri && !is_data_uri(uri) && error.code != ERROR_NOT_FOUND) {
            *failure = error;
            ok = false;
        } else {
            report_warn(opening->report,
                        "The texture \"%s\" is missing, so its materials bake with their plain "
                        "colour: %s",
                        image->label.text, error.message);
        }
    }
    return ok;
}

bool document_is_converted(const struct file *file)
{
    return convert_handles(file) || map_is_mapgeo(file);
}

bool document_open(struct document *document, struct files *files, const struct settings *settings,
                   struct report *report, struct error *error)
{
    *document = (struct document){0};
    struct opening opening = {.document = document, .files = files, .report = report};
    if (document_is_converted(files_scene(files))) {
        struct buffer binary = {0};
        document->root = map_is_mapgeo(files_scene(files))
                             ? league_to_gltf(files, settings, &binary, report, error)
                             : convert_to_gltf(files, settings, &binary, report, error);
        if (document->root)
            opening.binary = (struct bytes){document_take(document, binary.data), binary.size};
    } else {
        document->root = container_read(files_scene(files), &opening.binary, error);
    }
    if (!document->root)
        return false;
    document->accessors = mem_alloc(json_array_size(json_object_get(document->root, "accessors")),
                                    sizeof *document->accessors);
    bool ok = read_buffers(&opening, error) && read_views(&opening, error);
    struct error later;
    ok = read_images(&opening, ok, ok ? error : &later) && ok;
    free(opening.buffers);
    return ok;
}

void document_close(struct document *document)
{
    for (size_t i = 0; i < document->blocks.count; i++)
        free(document->blocks.items[i]);
    free(document->blocks.items);
    free(document->accessors);
    free(document->images);
    free(document->views);
    json_decref(document->root);
}
