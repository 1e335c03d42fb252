#include "worker/gltf/writer.h"

#include "worker/gltf/draco.h"
#include "worker/gltf/meshopt.h"
#include "worker/gltf/usage.h"
#include "worker/scene/gl.h"
#include "worker/scene/limits.h"

void writer_init(struct writer *writer, struct document *document)
{
    *writer = (struct writer){.document = document,
                              .accessor_was_used = usage_of_accessors(document->root),
                              .view_was_used = usage_of_views(document->root)};
}

static void release(struct addition *additions, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        json_decref(additions[i].json);
        json_decref(additions[i].reference);
    }
    free(additions);
}

void writer_free(struct writer *writer)
{
    release(writer->accessors.items, writer->accessors.count);
    release(writer->views.items, writer->views.count);
    free(writer->accessor_was_used);
    free(writer->view_was_used);
}

static json_t *add_view(struct writer *writer, json_t *json, struct bytes data)
{
    json_t *reference = json_integer(-1);
    ARRAY_PUSH(writer->views, (struct addition){json, reference, data});
    return reference;
}

json_t *writer_add_view(struct writer *writer, struct bytes data)
{
    return add_view(writer, json_object(), data);
}

static void set_bounds(json_t *json, const struct accessor *accessor)
{
    json_t *lows = json_array(), *highs = json_array();
    for (int component = 0; component < accessor->components; component++) {
        double low = FLT_MAX, high = -FLT_MAX;
        for (size_t i = 0; i < accessor->count; i++) {
            double value = accessor_raw(accessor, i, component);
            low = value < low && isfinite(value) ? value : low;
            high = value > high && isfinite(value) ? value : high;
        }
        bool is_real = accessor->type == COMPONENT_FLOAT;
        json_array_append_new(lows, is_real ? json_real(low) : json_integer(low));
        json_array_append_new(highs, is_real ? json_real(high) : json_integer(high));
    }
    json_object_set_new(json, "min", lows);
    json_object_set_new(json, "max", highs);
}

json_t *writer_add_accessor(struct writer *writer, const struct accessor *accessor, bool is_index,
                            bool bounded)
{
    json_t *view = is_index ? json_pack("{si}", "target", GL_ELEMENT_ARRAY_BUFFER)
                            : json_pack("{si si}", "target", GL_ARRAY_BUFFER, "byteStride",
                                        (int)accessor->stride);
    json_t *json = accessor->json ? json_copy((json_t *)accessor->json)
                                  : json_pack("{si ss}", "componentType", accessor->type, "type",
                                              is_index ? "SCALAR" : "VEC2");
    json_object_del(json, "byteOffset");
    json_object_del(json, "sparse");
    json_object_set(
        json, "bufferView",
        add_view(writer, view, (struct bytes){accessor->data, accessor->count * accessor->stride}));
    json_object_set_new(json, "count", json_integer(accessor->count));
    if (bounded || json_object_get(json, "min") || json_object_get(json, "max"))
        set_bounds(json, accessor);
    json_t *reference = json_integer(-1);
    ARRAY_PUSH(writer->accessors, (struct addition){json, reference, {0}});
    return reference;
}

/* Puts the additions in place of the items that fell out of use, and then at the end. Any such
 * item that is left over becomes a copy of the stand-in. `data`, unless NULL, follows the items. */
static void settle(json_t *items, const bool *was_used, const bool *is_used,
                   const struct addition *additions, size_t count, struct addition stand_in,
                   struct bytes *data)
{
    size_t old_count = json_array_size(items), next = 0;
    for (size_t i = 0; i < old_count || next < count; i++) {
        if (i < old_count && (is_used[i] || !was_used[i]))
            continue;
        struct addition addition = next < count ? additions[next++] : stand_in;
        if (i < old_count)
            json_array_set_new(items, i, json_copy(addition.json));
        else
            json_array_append(items, addition.json);
        json_integer_set(addition.reference, i);
        if (data)
            data[i] = addition.data;
    }
    json_decref(stand_in.json);
}

/* Returns the bytes of each buffer view, for the caller to free. */
static struct bytes *settle_all(struct writer *writer)
{
    static const uint8_t nothing[4];
    const struct document *document = writer->document;
    json_t *root = document->root;
    bool *is_used = usage_of_accessors(root);
    json_t *accessor =
        json_pack("{si si ss}", "componentType", COMPONENT_U8, "count", 1, "type", "SCALAR");
    settle(field_ensure_array(root, "accessors"), writer->accessor_was_used, is_used,
           writer->accessors.items, writer->accessors.count, (struct addition){.json = accessor},
           NULL);
    free(is_used);

    struct bytes *data = mem_alloc(document->view_count + writer->views.count, sizeof *data);
    for (size_t i = 0; i < document->view_count; i++)
        data[i] = document->views[i].stored;
    is_used = usage_of_views(root);
    settle(field_ensure_array(root, "bufferViews"), writer->view_was_used, is_used,
           writer->views.items, writer->views.count,
           (struct addition){.json = json_object(), .data = {nothing, sizeof nothing}}, data);
    free(is_used);
    return data;
}

static size_t padded(size_t size)
{
    return (size + 3) / 4 * 4;
}

static void set_range(json_t *json, int buffer, size_t *offset, size_t size)
{
    json_object_set_new(json, "buffer", json_integer(buffer));
    json_object_set_new(json, "byteOffset", json_integer(*offset));
    json_object_set_new(json, "byteLength", json_integer(size));
    *offset += padded(size);
}

/* Lays the views end to end in buffer 0, and returns its size. Views that are still compressed
 * unpack into buffer 1, which has no data. */
static size_t lay_out_buffers(json_t *root, const struct bytes *data)
{
    size_t size = 0, unpacked_size = 0, i;
    const char *extension = NULL;
    json_t *view;
    json_array_foreach (json_object_get(root, "bufferViews"), i, view) {
        json_t *packed = meshopt_extension(view);
        set_range(packed ? packed : view, 0, &size, data[i].size);
        if (packed) {
            set_range(view, 1, &unpacked_size, field_size(view, "byteLength", 0));
            extension = field_extension(view, MESHOPT_EXT) ? MESHOPT_EXT : MESHOPT_KHR;
        }
    }
    json_t *old = json_array_get(json_object_get(root, "buffers"), 0);
    json_t *buffer = json_is_object(old) ? json_copy(old) : json_object();
    json_object_del(buffer, "uri");
    json_object_del(buffer, "extensions");
    json_object_set_new(buffer, "byteLength", json_integer(size));
    json_t *buffers = json_pack("[o]", buffer);
    if (extension) {
        json_array_append_new(buffers,
                              json_pack("{sI s{s{sb}}}", "byteLength", (json_int_t)unpacked_size,
                                        "extensions", extension, "fallback", true));
        usage_require(root, extension);
    } else {
        usage_forget(root, MESHOPT_EXT);
        usage_forget(root, MESHOPT_KHR);
    }
    json_object_set_new(root, "buffers", buffers);
    return size;
}

static uint8_t *put(uint8_t *at, const void *data, size_t size, int padding)
{
    memcpy(at, data, size);
    memset(at + size, padding, padded(size) - size);
    return at + padded(size);
}

static bool assemble(const json_t *root, const struct bytes *data, size_t binary_size,
                     struct buffer *glb, struct error *error)
{
    char *text = json_dumps(root, JSON_COMPACT);
    if (!text)
        return error_set(error, ERROR_INTERNAL, "the document cannot be written as JSON");
    size_t length = strlen(text), size = 28 + padded(length) + binary_size;
    bool ok = limit_check(size, LIMIT_GLB_BYTES, "bytes in scene.glb", error);
    if (ok) {
        *glb = (struct buffer){mem_resize(NULL, size, 1), size};
        uint8_t *at =
            put(glb->data, (uint32_t[]){GLB_MAGIC, 2, size, padded(length), GLB_JSON_CHUNK}, 20, 0);
        at = put(at, text, length, ' ');
        at = put(at, (uint32_t[]){binary_size, GLB_BINARY_CHUNK}, 8, 0);
        for (size_t i = 0; i < json_array_size(json_object_get(root, "bufferViews")); i++)
            at = put(at, data[i].data, data[i].size, 0);
    }
    free(text);
    return ok;
}

bool writer_finish(struct writer *writer, struct buffer *glb, struct error *error)
{
    json_t *root = writer->document->root;
    if (!usage_has_draco(root))
        usage_forget(root, DRACO_EXTENSION);
    struct bytes *data = settle_all(writer);
    bool ok = assemble(root, data, lay_out_buffers(root, data), glb, error);
    free(data);
    return ok;
}
