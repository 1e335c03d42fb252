#include "worker/gltf/draco.h"

#include <draco/compression/decode.h>

struct draco_mesh : draco::Mesh {
};

draco_mesh *draco_decode(bytes data, size_t *vertex_count, size_t *triangle_count)
{
    try {
        draco::DecoderBuffer buffer;
        buffer.Init(reinterpret_cast<const char *>(data.data), data.size);
        auto mesh = std::make_unique<draco_mesh>();
        if (!draco::Decoder().DecodeBufferToGeometry(&buffer, mesh.get()).ok())
            return nullptr;
        *vertex_count = mesh->num_points();
        *triangle_count = mesh->num_faces();
        return mesh.release();
    } catch (const std::exception &) {
        return nullptr;
    }
}

void draco_free(draco_mesh *mesh)
{
    delete mesh;
}

void draco_read_indices(const draco_mesh *mesh, uint32_t *indices)
{
    for (draco::FaceIndex face(0); face < mesh->num_faces(); ++face)
        for (const draco::PointIndex &corner : mesh->face(face))
            *indices++ = corner.value();
}

template <typename Component>
static bool convert(const draco_mesh *mesh, const draco::PointAttribute *attribute, int components,
                    void *values)
{
    auto *next = static_cast<Component *>(values);
    for (draco::PointIndex point(0); point < mesh->num_points(); ++point, next += components) {
        draco::AttributeValueIndex value = attribute->mapped_index(point);
        if (value.value() >= attribute->size() || !attribute->ConvertValue(value, components, next))
            return false;
    }
    return true;
}

bool draco_read_attribute(const draco_mesh *mesh, size_t id, int component_type, int components,
                          void *values)
{
    const draco::PointAttribute *attribute =
        id <= UINT32_MAX ? mesh->GetAttributeByUniqueId(id) : nullptr;
    if (!attribute ||
        (!attribute->is_mapping_identity() && attribute->indices_map_size() < mesh->num_points()))
        return false;
    /* In the order of glTF's numbers, from 5120. */
    static constexpr decltype(&convert<float>) converters[] = {
        convert<int8_t>,  convert<uint8_t>,  convert<int16_t>, convert<uint16_t>,
        convert<int32_t>, convert<uint32_t>, convert<float>};
    return converters[component_type - 5120](mesh, attribute, components, values);
}
