#include "common/text.h"
#include "worker/formats/image_write.h"
#include "worker/formats/srgb.h"
#include "worker/formats/writer.h"
#include "worker/league/importer.h"
#include "worker/scene/gl.h"

/* The baker shrinks textures to these sides anyway. */
enum {
    COLOR_SIDE = 256,
    MASK_SIDE = 1024
};

json_t *import_text(struct bytes text)
{
    char *copy = bytes_to_text(text);
    json_t *string = text_to_json(copy);
    free(copy);
    return string;
}

static bool uses_alpha(const struct game_material *material)
{
    return material->blended || material->alpha_cutoff > 0;
}

/* The game tints by an overlay blend of encoded colours. Packs the pixels as `channels` bytes. */
static void apply_tint(struct bitmap *bitmap, const float tint[3], size_t channels)
{
    uint8_t tinted[4][256];
    for (int channel = 0; channel < 4; channel++) {
        float t = channel < 3 ? tint[channel] : 0.5f;
        for (int byte = 0; byte < 256; byte++)
            tinted[channel][byte] =
                (uint8_t)lroundf(byte < 128 ? 2 * byte * t : 255 - 2 * (255 - byte) * (1 - t));
    }
    for (size_t i = 0; i < bitmap->width * bitmap->height; i++)
        for (size_t channel = 0; channel < channels; channel++)
            bitmap->pixels[channels * i + channel] =
                tinted[channel][bitmap->pixels[4 * i + channel]];
}

/* A new number of a glTF image; null if the texture is lost, and NULL on failure. */
static json_t *add_image(struct importer *importer, const struct game_material *material,
                         const char *name)
{
    struct converter *out = &importer->out;
    struct bitmap bitmap;
    if (!assets_load(&importer->assets, material->diffuse,
                     uses_alpha(material) ? MASK_SIDE : COLOR_SIDE, &bitmap, out->report,
                     out->error)) {
        names_add(&importer->lost_textures, basename(name), out->error->message);
        return out->error->code == ERROR_TOO_LARGE ? NULL : json_null();
    }
    int channels = uses_alpha(material) ? 4 : 3;
    apply_tint(&bitmap, material->tint, channels);
    struct buffer png = image_write_png(bitmap.pixels, channels, bitmap.width, bitmap.height);
    free(bitmap.pixels);
    if (!png.data) {
        error_format(out->error, ERROR_INTERNAL, "%s could not be encoded", name);
        return NULL;
    }
    json_t *image = json_pack("{so ss si}", "name", text_to_json(name), "mimeType", "image/png",
                              "bufferView", document_add_view(out, buffer_bytes(png), 0, 0));
    free(png.data);
    return json_integer(document_append(out->document, "images", image));
}

/* The same, borrowed, and made once for all materials that look alike. */
static json_t *image_of(struct importer *importer, const struct game_material *material)
{
    if (!material->diffuse.path.size && !material->diffuse.hash)
        return json_null();
    char *name = asset_name(material->diffuse);
    char *key = mem_format("%a %a %a %d %s", material->tint[0], material->tint[1],
                           material->tint[2], uses_alpha(material), name);
    json_t *image = json_object_get(importer->out.image_of, key);
    if (!image && (image = add_image(importer, material, name)))
        json_object_set_new_nocheck(importer->out.image_of, key, image);
    free(key);
    free(name);
    return image;
}

static json_t *textured_color(struct converter *out, const struct game_material *material,
                              json_t *image)
{
    json_t *sampler =
        json_pack("{si si}", "wrapS", material->clamped[0] ? GL_CLAMP_TO_EDGE : GL_REPEAT, "wrapT",
                  material->clamped[1] ? GL_CLAMP_TO_EDGE : GL_REPEAT);
    json_t *texture = json_pack("{sO si}", "source", image, "sampler",
                                document_append(out->document, "samplers", sampler));
    return json_pack("{si s{si}}", "metallicFactor", 0, "baseColorTexture", "index",
                     document_append(out->document, "textures", texture));
}

/* The tint of a middle grey is the tint itself. */
static json_t *plain_color(const struct game_material *material)
{
    return json_pack("{si s[fffi]}", "metallicFactor", 0, "baseColorFactor",
                     srgb_to_linear(material->tint[0]), srgb_to_linear(material->tint[1]),
                     srgb_to_linear(material->tint[2]), 1);
}

/* A new number of a glTF material, or NULL. */
static json_t *add_material(struct importer *importer, const struct mapgeo_mesh *mesh,
                            struct bytes name)
{
    const struct bin_value *object = bin_object(&importer->map.bin, bin_hash(name));
    struct game_material material = material_read(object);
    if (mesh->paint.texture.size) /* whose alpha is no opacity */
        material = (struct game_material){.diffuse = {.path = mesh->paint.texture},
                                          .tint = {0.5f, 0.5f, 0.5f}};
    json_t *image = image_of(importer, &material);
    if (!image)
        return NULL;
    bool textured = json_is_integer(image);
    json_t *json = json_pack("{so so sb}", "name", import_text(name), "pbrMetallicRoughness",
                             textured ? textured_color(&importer->out, &material, image)
                                      : plain_color(&material),
                             "doubleSided", material.two_sided || mesh->two_sided);
    if (textured && material.alpha_cutoff > 0 && !material.blended)
        json_object_update_new(
            json, json_pack("{ss sf}", "alphaMode", "MASK", "alphaCutoff", material.alpha_cutoff));
    if (textured && material.blended)
        json_object_set_new(json, "alphaMode", json_string("BLEND"));
    /* Water and glows are not walls. */
    if (!textured && material.blended)
        json_object_set_new(json, "extras", json_pack("{sb}", "shadows", false));
    if (!object && importer->map.bin_file)
        names_add(&importer->unknown_materials, json_string_value(json_object_get(json, "name")),
                  NULL);
    return json_integer(document_append(importer->out.document, "materials", json));
}

bool import_material(struct importer *importer, const struct mapgeo_mesh *mesh, struct bytes name,
                     json_t *primitive)
{
    writer key = {0};
    write_integer(&key, mesh->two_sided, 1);
    write_counted(&key, name, 4);
    write_bytes(&key, mesh->paint.texture);
    json_t *known = importer->out.material_of;
    json_t *material = json_object_getn(known, (char *)key.items, key.count);
    if (!material && (material = add_material(importer, mesh, name)))
        json_object_setn_new_nocheck(known, (char *)key.items, key.count, material);
    free(key.items);
    return json_object_set(primitive, "material", material) == 0;
}
