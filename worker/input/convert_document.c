#include "worker/input/converter.h"

#include <math.h>

static json_t *member(json_t *object, const char *key, json_t *(*make)(void))
{
    if (!json_object_get(object, key))
        json_object_set_new_nocheck(object, key, make());
    return json_object_get(object, key);
}

json_t *document_start(json_t *roots)
{
    return json_pack("{s{ss ss} si s[{so}]}", "asset", "version", "2.0", "generator", "bakefarm",
                     "scene", 0, "scenes", "nodes", roots);
}

json_t *document_finish(struct converter *converter, bool ok, struct buffer *binary)
{
    if (!ok) {
        json_decref(converter->document);
        free(converter->binary.items);
        return NULL;
    }
    if (converter->binary.count)
        document_append(converter->document, "buffers",
                        json_pack("{sI}", "byteLength", (json_int_t)converter->binary.count));
    *binary = (struct buffer){converter->binary.items, converter->binary.count};
    return converter->document;
}

int document_append(json_t *object, const char *key, json_t *value)
{
    json_t *array = member(object, key, json_array);
    json_array_append_new(array, value);
    return (int)json_array_size(array) - 1;
}

int document_add_view(struct converter *converter, struct bytes bytes, size_t stride, int target)
{
    size_t offset = converter->binary.count, padded = (bytes.size + 3) / 4 * 4;
    ARRAY_RESERVE(converter->binary, offset + padded);
    memcpy(converter->binary.items + offset, bytes.data, bytes.size);
    memset(converter->binary.items + offset + bytes.size, 0, padded - bytes.size);
    converter->binary.count += padded;
    json_t *view = json_pack("{si sI sI}", "buffer", 0, "byteOffset", (json_int_t)offset,
                             "byteLength", (json_int_t)bytes.size);
    if (stride)
        json_object_set_new(view, "byteStride", json_integer((json_int_t)stride));
    if (target)
        json_object_set_new(view, "target", json_integer(target));
    return document_append(converter->document, "bufferViews", view);
}

json_t *document_extension(struct converter *converter, json_t *owner, const char *name)
{
    json_t *used = member(converter->document, "extensionsUsed", json_array);
    size_t i = 0;
    while (i < json_array_size(used) &&
           strcmp(json_string_value(json_array_get(used, i)), name) != 0)
        i++;
    if (i == json_array_size(used))
        json_array_append_new(used, json_string(name));
    return member(member(owner, "extensions", json_object), name, json_object);
}

json_t *document_numbers(const float *numbers, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_real(isfinite(numbers[i]) ? numbers[i] : 0));
    return array;
}
