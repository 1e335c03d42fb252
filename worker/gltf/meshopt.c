#include "worker/gltf/meshopt.h"

#include <meshoptimizer.h>
#include <string.h>

json_t *meshopt_extension(const json_t *object)
{
    json_t *extension = field_extension(object, MESHOPT_EXT);
    return extension ? extension : field_extension(object, MESHOPT_KHR);
}

/* The library asserts on sizes that the extension forbids, so each call is guarded. */
static bool decode(const char *mode, void *data, size_t count, size_t stride, struct bytes packed)
{
    bool is_index = stride == 2 || stride == 4;
    if (strcmp(mode, "ATTRIBUTES") == 0 && stride % 4 == 0)
        return meshopt_decodeVertexBuffer(data, count, stride, packed.data, packed.size) == 0;
    if (strcmp(mode, "TRIANGLES") == 0 && is_index && count % 3 == 0)
        return meshopt_decodeIndexBuffer(data, count, stride, packed.data, packed.size) == 0;
    if (strcmp(mode, "INDICES") == 0 && is_index)
        return meshopt_decodeIndexSequence(data, count, stride, packed.data, packed.size) == 0;
    return false;
}

static bool unfilter(const char *filter, void *data, size_t count, size_t stride)
{
    if (strcmp(filter, "OCTAHEDRAL") == 0 && (stride == 4 || stride == 8))
        meshopt_decodeFilterOct(data, count, stride);
    else if (strcmp(filter, "QUATERNION") == 0 && stride == 8)
        meshopt_decodeFilterQuat(data, count, stride);
    else if (strcmp(filter, "EXPONENTIAL") == 0 && stride % 4 == 0)
        meshopt_decodeFilterExp(data, count, stride);
    else
        return strcmp(filter, "NONE") == 0;
    return true;
}

bool meshopt_unpack(struct document *document, struct view *view, struct error *error)
{
    size_t count = field_size(view->meshopt, "count", 0);
    size_t stride = field_size(view->meshopt, "byteStride", 0);
    if (count == 0 || stride == 0 || stride > 256)
        return error_set(error, ERROR_BAD_INPUT, "its meshopt count or byteStride is invalid");
    uint8_t *data = document_allocate(document, count, stride, error);
    if (!data)
        return false;
    if (!decode(field_text(view->meshopt, "mode"), data, count, stride, view->stored) ||
        !unfilter(field_text_or(view->meshopt, "filter", "NONE"), data, count, stride))
        return error_set(error, ERROR_BAD_INPUT,
                         "its meshopt data is damaged, or newer than " MESHOPT_EXT);
    view->plain = (struct bytes){data, count * stride};
    return true;
}
