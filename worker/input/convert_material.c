#include "worker/input/converter.h"

#include "worker/base/vec.h"

#include <assimp/material.h>

/* Assimp's diffuse colour for an OBJ material that states none. */
#define UNSTATED_GREY 0.6f
#define MAX_EMISSION 1e12f

enum {
    GL_REPEAT = 10497,
    GL_CLAMP_TO_EDGE = 33071,
    GL_MIRRORED_REPEAT = 33648
};

/* A texture as one material uses it. */
struct slot {
    struct aiString name; /* empty if there is none */
    unsigned uv_set;
    enum aiTextureMapMode wrap[3];
    struct aiUVTransform transform;
};

static struct slot read_slot(const struct aiMaterial *material, const struct aiMesh *mesh,
                             enum aiTextureType type)
{
    struct slot slot = {.transform.mScaling = {1, 1}};
    aiGetMaterialTexture(material, type, 0, &slot.name, NULL, &slot.uv_set, NULL, NULL, slot.wrap,
                         NULL);
    aiGetMaterialUVTransform(material, AI_MATKEY_UVTRANSFORM(type, 0), &slot.transform);
    if (slot.uv_set >= source_uv_sets(mesh))
        slot.uv_set = 0;
    if (!mesh->mTextureCoords[0])
        slot.name = (struct aiString){0};
    return slot;
}

static vec3 read_color(const struct aiMaterial *material, const char *key, unsigned type,
                       unsigned index, float most)
{
    struct aiColor4D color = {0};
    aiGetMaterialColor(material, key, type, index, &color);
    return (vec3){clampf(color.r, 0, most), clampf(color.g, 0, most), clampf(color.b, 0, most)};
}

static int gl_wrap(enum aiTextureMapMode mode)
{
    return mode == aiTextureMapMode_Wrap     ? GL_REPEAT
           : mode == aiTextureMapMode_Mirror ? GL_MIRRORED_REPEAT
                                             : GL_CLAMP_TO_EDGE;
}

static json_t *add_texture(struct converter *converter, const struct slot *slot, int image)
{
    json_t *texture = json_pack("{si}", "source", image);
    if (slot->wrap[0] != aiTextureMapMode_Wrap || slot->wrap[1] != aiTextureMapMode_Wrap) {
        json_t *sampler =
            json_pack("{si si}", "wrapS", gl_wrap(slot->wrap[0]), "wrapT", gl_wrap(slot->wrap[1]));
        json_object_set_new(
            texture, "sampler",
            json_integer(document_append(converter->document, "samplers", sampler)));
    }
    json_t *info =
        json_pack("{si si}", "index", document_append(converter->document, "textures", texture),
                  "texCoord", (int)slot->uv_set);
    struct aiVector2D scale = slot->transform.mScaling, shift = slot->transform.mTranslation;
    if (scale.x != 1 || scale.y != 1 || shift.x != 0 || shift.y != 0)
        json_object_update_new(
            document_extension(converter, info, "KHR_texture_transform"),
            json_pack("{so so}", "scale", document_numbers((float[]){scale.x, scale.y}, 2),
                      "offset", document_numbers((float[]){shift.x, 1 - scale.y - shift.y}, 2)));
    return info;
}

/* The colour that goes with a texture or with vertex colours. In FBX and Collada a texture takes
 * the colour's place. In OBJ the two multiply, but exporters leave the colour out or write black.
 */
static vec3 base_color(const struct converter *converter, const struct aiMaterial *source,
                       const struct aiMesh *mesh, bool named_texture, bool has_texture)
{
    vec3 color = read_color(source, AI_MATKEY_COLOR_DIFFUSE, 1);
    bool grey = color.x == UNSTATED_GREY && color.y == UNSTATED_GREY && color.z == UNSTATED_GREY;
    bool black = v3_largest(color) == 0;
    if (has_texture ? grey || black || converter->format != SOURCE_OBJ : grey && mesh->mColors[0])
        return v3_splat(1);
    return named_texture && black ? v3_splat(UNSTATED_GREY) : color;
}

static float read_opacity(struct converter *converter, const struct aiMaterial *source,
                          const char *name, bool named_texture)
{
    float opacity = 1;
    aiGetMaterialFloatArray(source, AI_MATKEY_OPACITY, &opacity, NULL);
    if (opacity > 0)
        return minf(opacity, 1);
    /* Exporters disagree on which end of the scale is clear, and few mean a surface to vanish. */
    if (!named_texture)
        report_warn(converter->report,
                    "Material \"%s\" is wholly transparent by its file, and is taken as opaque. "
                    "To let light through it, set its shadows to false in rules.materials.",
                    name);
    return 1;
}

static bool add_surface(struct converter *converter, const struct aiMaterial *source,
                        const struct aiMesh *mesh, const char *name, json_t *material)
{
    struct slot diffuse = read_slot(source, mesh, aiTextureType_DIFFUSE);
    struct slot alpha = read_slot(source, mesh, aiTextureType_OPACITY);
    if (!diffuse.name.length)
        diffuse = read_slot(source, mesh, aiTextureType_BASE_COLOR);
    float opacity = read_opacity(converter, source, name, alpha.name.length);
    int image;
    if (!convert_image(converter, source_of_material(converter, name), &diffuse.name, &alpha.name,
                       &image))
        return false;
    vec3 color =
        base_color(converter, source, mesh,
                   aiGetMaterialTextureCount(source, aiTextureType_DIFFUSE), diffuse.name.length);
    json_t *pbr = json_pack("{s[ffff] si}", "baseColorFactor", color.x, color.y, color.z, opacity,
                            "metallicFactor", 0);
    if (image >= 0)
        json_object_set_new(pbr, "baseColorTexture",
                            add_texture(converter, diffuse.name.length ? &diffuse : &alpha, image));
    json_object_set_new(material, "pbrMetallicRoughness", pbr);
    if (opacity < 1 || alpha.name.length)
        json_object_set_new(material, "alphaMode", json_string("BLEND"));
    return true;
}

static bool add_emission(struct converter *converter, const struct aiMaterial *source,
                         const struct aiMesh *mesh, const char *name, json_t *material)
{
    struct slot slot = read_slot(source, mesh, aiTextureType_EMISSIVE);
    vec3 color = read_color(source, AI_MATKEY_COLOR_EMISSIVE, MAX_EMISSION);
    int image;
    if (!convert_image(converter, source_of_material(converter, name), &slot.name,
                       &(struct aiString){0}, &image))
        return false;
    if (image >= 0) {
        json_object_set_new(material, "emissiveTexture", add_texture(converter, &slot, image));
        color = v3_largest(color) > 0 ? color : v3_splat(1);
    }
    double strength = maxf(v3_largest(color), 1);
    json_object_set_new(
        material, "emissiveFactor",
        json_pack("[fff]", color.x / strength, color.y / strength, color.z / strength));
    if (strength > 1)
        json_object_set_new(
            document_extension(converter, material, "KHR_materials_emissive_strength"),
            "emissiveStrength", json_real(strength));
    return true;
}

bool convert_material(struct converter *converter, const struct aiMesh *mesh, json_t *primitive)
{
    if (mesh->mMaterialIndex >= converter->scene->mNumMaterials)
        return true;
    /* glTF forbids a texture on a mesh that lacks its UV set, so such meshes get their own copy. */
    char key[64];
    snprintf(key, sizeof key, "%u %u %d", mesh->mMaterialIndex, source_uv_sets(mesh),
             mesh->mColors[0] != NULL);
    if (!json_object_get(converter->material_of, key)) {
        const struct aiMaterial *source = converter->scene->mMaterials[mesh->mMaterialIndex];
        struct aiString name = {0};
        int two_sided = 0;
        aiGetMaterialString(source, AI_MATKEY_NAME, &name);
        aiGetMaterialIntegerArray(source, AI_MATKEY_TWOSIDED, &two_sided, NULL);
        json_t *material =
            json_pack("{so sb}", "name", document_text(name.data), "doubleSided", two_sided);
        int index = document_append(converter->document, "materials", material);
        json_object_set_new(converter->material_of, key, json_integer(index));
        if (!add_surface(converter, source, mesh, name.data, material) ||
            !add_emission(converter, source, mesh, name.data, material))
            return false;
    }
    json_object_set(primitive, "material", json_object_get(converter->material_of, key));
    return true;
}
