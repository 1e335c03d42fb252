#include "worker/gltf/container.h"

#include "common/text.h"
#include "worker/gltf/document.h"
#include "worker/scene/limits.h"

#include <fnmatch.h>
#include <string.h>

/* Those that we read, then those that make no difference to a bake. */
static const char *const accepted_extensions[] = {
    "KHR_draco_mesh_compression",
    "EXT_meshopt_compression",
    "KHR_meshopt_compression",
    "KHR_mesh_quantization",
    "EXT_mesh_gpu_instancing",
    "KHR_lights_punctual",
    "KHR_node_visibility",
    "KHR_texture_transform",
    "KHR_texture_basisu",
    "EXT_texture_webp",
    "EXT_texture_avif",
    "MSFT_texture_dds",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_transmission",
    "KHR_materials_unlit",

    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_variants",
    "KHR_materials_volume*",
    "EXT_materials_bump",
    "KHR_animation_pointer",
    "KHR_audio*",
    "KHR_implicit_shapes",
    "KHR_interactivity",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "KHR_physics_rigid_bodies",
    "KHR_xmp*",
    "EXT_instance_features",
    "EXT_mesh_features",
    "EXT_structural_metadata",
    "GODOT_single_root",
    "MOZ_lightmap",
    "MSFT_lod",
    "OMI_physics_*",
};

static bool is_accepted(const char *extension)
{
    for (size_t i = 0; i < COUNT_OF(accepted_extensions); i++)
        if (fnmatch(accepted_extensions[i], extension, 0) == 0)
            return true;
    return false;
}

static bool check_root(const json_t *root, struct error *error)
{
    const json_t *asset = json_object_get(root, "asset");
    if (!json_is_object(asset))
        return error_set(error, ERROR_BAD_INPUT, "not a glTF file: it has no \"asset\"");
    const char *version = field_text_or(asset, "version", "2.0");
    if (version[0] != '2')
        return error_set(error, ERROR_BAD_INPUT, "glTF %s is not supported: export glTF 2.0",
                         version);
    const json_t *required = json_object_get(root, "extensionsRequired");
    for (size_t i = 0; i < json_array_size(required); i++) {
        const char *name = json_string_value(json_array_get(required, i));
        if (name && !is_accepted(name))
            return error_set(error, ERROR_BAD_INPUT,
                             "it requires the extension %s, which is not supported", name);
    }
    return true;
}

/* The index of the quote that ends the string which starts at `at`, or one past the text. */
static size_t string_end(struct bytes text, size_t at)
{
    for (at++; at < text.size && text.data[at] != '"'; at++)
        at += text.data[at] == '\\';
    return at;
}

/* Parsed JSON takes up to a hundred times the room of its text, so count before parsing. */
static bool check_json_size(struct bytes text, struct error *error)
{
    static const char key[] = "\"nodes\"";
    size_t objects = 0, values = 0, nodes = 0, depth = 0;
    bool in_nodes = false;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (byte == '"' && depth == 1)
            in_nodes = text.size - i >= strlen(key) && memcmp(text.data + i, key, strlen(key)) == 0;
        if (byte == '"')
            i = string_end(text, i);
        objects += byte == '{';
        nodes += byte == '{' && in_nodes && depth == 2;
        values += byte == ',' || byte == '[';
        depth += (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
    }
    return limit_check(nodes, LIMIT_NODES, "nodes", error) &&
           limit_check(objects, LIMIT_JSON_OBJECTS, "JSON objects", error) &&
           limit_check(values, LIMIT_JSON_VALUES, "JSON values", error);
}

static uint32_t word_at(struct bytes bytes, size_t offset)
{
    uint32_t word = 0;
    if (offset + sizeof word <= bytes.size)
        memcpy(&word, bytes.data + offset, sizeof word);
    return word;
}

static bool split_glb(struct bytes file, struct bytes *text, struct bytes *binary,
                      struct error *error)
{
    size_t size = word_at(file, 8);
    if (file.size < 20 || size > file.size)
        return error_set(error, ERROR_BAD_INPUT, "the file is cut off after %zu bytes", file.size);
    if (word_at(file, 4) != 2)
        return error_set(error, ERROR_BAD_INPUT, "GLB version %u is not supported: export glTF 2.0",
                         word_at(file, 4));
    *text = (struct bytes){0};
    for (size_t at = 12; at + 8 <= size;) {
        struct bytes chunk = {file.data + at + 8, word_at(file, at)};
        if (chunk.size > file.size - at - 8)
            return error_set(error, ERROR_BAD_INPUT, "the file is cut off in the chunk at byte %zu",
                             at);
        if (word_at(file, at + 4) == GLB_JSON_CHUNK && !text->data)
            *text = chunk;
        if (word_at(file, at + 4) == GLB_BINARY_CHUNK && !binary->data)
            *binary = chunk;
        at += 8 + chunk.size;
    }
    /* Some exporters pad with zeros instead of spaces. */
    while (text->size && text->data[text->size - 1] == 0)
        text->size--;
    return true;
}

json_t *container_read(const struct file *file, struct bytes *binary, struct error *error)
{
    struct bytes text = file->bytes;
    bool is_glb = word_at(text, 0) == GLB_MAGIC;
    *binary = (struct bytes){0};
    if ((is_glb && !split_glb(file->bytes, &text, binary, error)) || !check_json_size(text, error))
        return NULL;
    json_t *root = text_parse_json(text.data, text.size,
                                   is_glb ? "its JSON chunk" : "not a glTF or GLB file: it",
                                   ERROR_BAD_INPUT, error);
    if (root && check_root(root, error))
        return root;
    json_decref(root);
    return NULL;
}
