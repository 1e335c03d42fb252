#include "common/text.h"
#include "worker/input/converter.h"
#include "worker/scene/gl.h"

#include <assimp/material.h>

#define MAX_EMISSION 1e12f

static struct slot read_slot(const struct aiMaterial *material, enum aiTextureType type)
{
    struct aiString name = {0};
    struct aiUVTransform transform = {.mScaling = {1, 1}};
    enum aiTextureMapMode modes[3] = {0};
    struct slot slot = {0};
    aiGetMaterialTexture(material, type, 0, &name, NULL, &slot.uv_set, NULL, NULL, modes, NULL);
    aiGetMaterialUVTransform(material, AI_MATKEY_UVTRANSFORM(type, 0), &transform);
    slot.name = name.length ? mem_format("%s", name.data) : NULL;
    for (int i = 0; i < 2; i++) {
        slot.wrap[i] = modes[i] == aiTextureMapMode_Wrap     ? WRAP_REPEAT
                       : modes[i] == aiTextureMapMode_Mirror ? WRAP_MIRROR
                                                             : WRAP_CLAMP;
        slot.scale[i] = i ? transform.mScaling.y : transform.mScaling.x;
        slot.shift[i] = i ? transform.mTranslation.y : transform.mTranslation.x;
    }
    return slot;
}

/* In these formats, unlike OBJ, a texture takes the colour's place. */
static struct surface read_surface(const struct aiMaterial *material, const struct file *from)
{
    struct surface surface = surface_default(from);
    struct aiColor4D color;
    int two_sided = 0;
    if (aiGetMaterialColor(material, AI_MATKEY_COLOR_DIFFUSE, &color) == aiReturn_SUCCESS)
        surface.color = (vec3){color.r, color.g, color.b};
    if (aiGetMaterialColor(material, AI_MATKEY_COLOR_EMISSIVE, &color) == aiReturn_SUCCESS)
        surface.emission = (vec3){color.r, color.g, color.b};
    aiGetMaterialFloatArray(material, AI_MATKEY_OPACITY, &surface.opacity, NULL);
    aiGetMaterialIntegerArray(material, AI_MATKEY_TWOSIDED, &two_sided, NULL);
    surface.two_sided = two_sided;
    bool diffuse = aiGetMaterialTextureCount(material, aiTextureType_DIFFUSE);
    surface.slots[SLOT_COLOR] =
        read_slot(material, diffuse ? aiTextureType_DIFFUSE : aiTextureType_BASE_COLOR);
    surface.slots[SLOT_OPACITY] = read_slot(material, aiTextureType_OPACITY);
    surface.slots[SLOT_EMISSION] = read_slot(material, aiTextureType_EMISSIVE);
    surface.has_color = !surface.slots[SLOT_COLOR].name;
    /* Assimp's stand-in for an untextured material is not a colour that the file states. */
    surface.has_color &= surface.color.x != SURFACE_GREY || surface.color.y != SURFACE_GREY ||
                         surface.color.z != SURFACE_GREY;
    return surface;
}

static vec3 clamp_color(vec3 color, float most)
{
    return v3_min(v3_max(color, v3_splat(0)), v3_splat(most));
}

static json_t *add_texture(struct converter *converter, const struct slot *slot,
                           const struct aiMesh *mesh, int image)
{
    json_t *texture = json_pack("{si}", "source", image);
    if (slot->wrap[0] != WRAP_REPEAT || slot->wrap[1] != WRAP_REPEAT) {
        json_t *sampler =
            json_pack("{si si}", "wrapS", gl_wrap(slot->wrap[0]), "wrapT", gl_wrap(slot->wrap[1]));
        json_object_set_new(
            texture, "sampler",
            json_integer(document_append(converter->document, "samplers", sampler)));
    }
    json_t *info =
        json_pack("{si si}", "index", document_append(converter->document, "textures", texture),
                  "texCoord", slot->uv_set < source_uv_sets(mesh) ? (int)slot->uv_set : 0);
    const float *scale = slot->scale, *shift = slot->shift;
    if (scale[0] != 1 || scale[1] != 1 || shift[0] != 0 || shift[1] != 0)
        json_object_update_new(
            document_extension(converter, info, "KHR_texture_transform"),
            json_pack("{so so}", "scale", document_numbers(scale, 2), "offset",
                      document_numbers((float[]){shift[0], 1 - scale[1] - shift[1]}, 2)));
    return info;
}

static const char *texture_name(const struct slot *slot, const struct aiMesh *mesh)
{
    return source_uv_sets(mesh) ? slot->name : NULL;
}

/* Beside a texture, some exporters write black for "unused". */
static vec3 base_color(const struct surface *surface, bool painted)
{
    vec3 color = clamp_color(surface->color, 1);
    bool unused = surface->slots[SLOT_COLOR].name && v3_largest(color) == 0;
    if (painted && (unused || !surface->has_color))
        return v3_splat(1);
    return unused ? v3_splat(SURFACE_GREY) : color;
}

/* Exporters disagree on which end of the scale is clear, and few mean a surface to vanish. */
static float opacity_of(const struct surface *surface, const char *name, struct report *report)
{
    if (surface->opacity > 0)
        return minf(surface->opacity, 1);
    if (!surface->slots[SLOT_OPACITY].name)
        report_warn(report,
                    "Material \"%s\" is wholly transparent by its file, and is taken as opaque. "
                    "To let light through it, set its shadows to false in rules.materials.",
                    name);
    return 1;
}

static bool add_color(struct converter *converter, const struct surface *surface,
                      const struct aiMesh *mesh, const char *name, json_t *material)
{
    const char *colors = texture_name(&surface->slots[SLOT_COLOR], mesh);
    const char *alphas = texture_name(&surface->slots[SLOT_OPACITY], mesh);
    int image;
    if (!convert_image(converter, surface->from, &colors, &alphas, &image))
        return false;
    vec3 color = base_color(surface, colors || mesh->mColors[0]);
    float opacity = opacity_of(surface, name, converter->report);
    json_t *pbr = json_pack("{s[ffff] si}", "baseColorFactor", color.x, color.y, color.z, opacity,
                            "metallicFactor", 0);
    const struct slot *slot = &surface->slots[colors ? SLOT_COLOR : SLOT_OPACITY];
    if (image >= 0)
        json_object_set_new(pbr, "baseColorTexture", add_texture(converter, slot, mesh, image));
    json_object_set_new(material, "pbrMetallicRoughness", pbr);
    if (opacity < 1 || alphas)
        json_object_set_new(material, "alphaMode", json_string("BLEND"));
    return true;
}

static bool add_emission(struct converter *converter, const struct surface *surface,
                         const struct aiMesh *mesh, json_t *material)
{
    const struct slot *slot = &surface->slots[SLOT_EMISSION];
    const char *colors = texture_name(slot, mesh), *alphas = NULL;
    vec3 color = clamp_color(surface->emission, MAX_EMISSION);
    int image;
    if (!convert_image(converter, surface->from, &colors, &alphas, &image))
        return false;
    if (image >= 0) {
        json_object_set_new(material, "emissiveTexture", add_texture(converter, slot, mesh, image));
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

static bool add_material(struct converter *converter, const struct aiMesh *mesh, const char *key)
{
    const struct aiMaterial *source = converter->scene->mMaterials[mesh->mMaterialIndex];
    struct aiString name = {0};
    aiGetMaterialString(source, AI_MATKEY_NAME, &name);
    struct surface own = read_surface(source, files_scene(converter->files));
    const struct surface *surface = mtl_find(&converter->mtl, name.data);
    if (!surface && converter->mtl.surfaces.count && strcmp(name.data, OBJ_NO_MATERIAL) != 0)
        report_warn(converter->report, "Material \"%s\" is in no MTL file, and is grey.",
                    name.data);
    surface = surface ? surface : &own;
    json_t *material =
        json_pack("{so sb}", "name", text_to_json(name.data), "doubleSided", surface->two_sided);
    json_object_set_new(converter->material_of, key,
                        json_integer(document_append(converter->document, "materials", material)));
    bool ok = add_color(converter, surface, mesh, name.data, material) &&
              add_emission(converter, surface, mesh, material);
    surface_free(&own);
    return ok;
}

bool convert_material(struct converter *converter, const struct aiMesh *mesh, json_t *primitive)
{
    if (mesh->mMaterialIndex >= converter->scene->mNumMaterials)
        return true;
    /* glTF forbids a texture on a mesh that lacks its UV set, so such meshes get their own copy. */
    char key[64];
    snprintf(key, sizeof key, "%u %u %d", mesh->mMaterialIndex, source_uv_sets(mesh),
             mesh->mColors[0] != NULL);
    if (!json_object_get(converter->material_of, key) && !add_material(converter, mesh, key))
        return false;
    json_object_set(primitive, "material", json_object_get(converter->material_of, key));
    return true;
}
