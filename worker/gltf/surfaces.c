#include "worker/gltf/surfaces.h"

#include "worker/gltf/rules.h"

#define BRIGHTEST_EMISSION 1e12f

/* A material while it waits for its textures. The `_order` fields index textures.orders. */
struct draft {
    bool is_used, is_tinted;
    float least_vertex_alpha;
    struct controls controls;
    float transmission;
    uint32_t albedo_order, emission_order, tint_order, transmission_order;
};

struct reader {
    struct surfaces *surfaces;
    struct rules rules;
};

static struct mapping read_mapping(const json_t *info)
{
    const json_t *transform = field_extension(info, "KHR_texture_transform");
    double offset[2] = {0, 0}, scale[2] = {1, 1}, angle = field_number(transform, "rotation");
    field_numbers(transform, "offset", offset, 2);
    field_numbers(transform, "scale", scale, 2);
    return (struct mapping){
        .set = field_size(transform, "texCoord", field_size(info, "texCoord", 0)),
        .u_axis = {scale[0] * cos(angle), -scale[0] * sin(angle)},
        .v_axis = {scale[1] * sin(angle), scale[1] * cos(angle)},
        .offset = {offset[0], offset[1]},
    };
}

/* Reads the base colour's factor and alpha, and returns its "textureInfo". */
static const json_t *read_base_color(const json_t *json, struct material *material)
{
    const json_t *glossy = field_extension(json, "KHR_materials_pbrSpecularGlossiness");
    const json_t *holder = glossy ? glossy : json_object_get(json, "pbrMetallicRoughness");
    double color[4] = {1, 1, 1, 1};
    const char *key = glossy ? "diffuseFactor" : "baseColorFactor";
    /* Files written by hand often leave alpha out. */
    field_numbers(holder, key, color, json_array_size(json_object_get(holder, key)) > 3 ? 4 : 3);
    material->albedo = field_color(color, 1, 1);

    const char *mode = field_text(json, "alphaMode");
    material->alpha_mode = strcmp(mode, "MASK") == 0    ? ALPHA_MASK
                           : strcmp(mode, "BLEND") == 0 ? ALPHA_BLEND
                                                        : ALPHA_OPAQUE;
    material->alpha = material->alpha_mode == ALPHA_OPAQUE ? 1 : clampf(color[3], 0, 1);
    material->alpha_cutoff = clampf(field_number_or(json, "alphaCutoff", 0.5), 0, 2);
    return json_object_get(holder, glossy ? "diffuseTexture" : "baseColorTexture");
}

static void read_albedo(struct reader *reader, const json_t *json, struct draft *draft,
                        struct surface *surface, struct material *material)
{
    struct textures *textures = &reader->surfaces->textures;
    const json_t *info = read_base_color(json, material);
    surface->albedo_mapping = read_mapping(info);
    surface->has_plain_albedo =
        rules_color(&reader->rules, &draft->controls, "albedo", &material->albedo);
    const json_t *color_info = surface->has_plain_albedo ? NULL : info;

    struct texture_form form = {color_info ? USE_COLOR : USE_ALPHA_ONLY, material->alpha_mode, 0,
                                WRAP_REPEAT, WRAP_REPEAT};
    if (material->alpha_mode == ALPHA_MASK)
        form.cutoff = ceilf(clampf(255 * material->alpha_cutoff / material->alpha, 0, 256));
    draft->albedo_order =
        textures_order(textures, material->alpha_mode == ALPHA_OPAQUE ? color_info : info, form);

    const json_t *glass = field_extension(json, "KHR_materials_transmission");
    draft->transmission = clampf(field_number(glass, "transmissionFactor"), 0, 1);
    draft->tint_order = draft->transmission_order = NO_TEXTURE;
    if (draft->transmission > 0) {
        draft->tint_order =
            textures_order(textures, color_info, (struct texture_form){.use = USE_MEAN_COLOR});
        draft->transmission_order =
            textures_order(textures, json_object_get(glass, "transmissionTexture"),
                           (struct texture_form){.use = USE_MEAN_RED});
    }
}

static void read_emission(struct reader *reader, const json_t *json, struct draft *draft,
                          struct surface *surface, struct material *material)
{
    draft->emission_order = NO_TEXTURE;
    /* An unlit material's emission is only there for viewers that lack the extension. */
    if (rules_color(&reader->rules, &draft->controls, "emission", &material->emission) ||
        field_extension(json, "KHR_materials_unlit"))
        return;
    double color[3] = {0};
    field_numbers(json, "emissiveFactor", color, 3);
    double strength = field_number_or(field_extension(json, "KHR_materials_emissive_strength"),
                                      "emissiveStrength", 1);
    material->emission = field_color(color, strength, BRIGHTEST_EMISSION);
    const json_t *info = json_object_get(json, "emissiveTexture");
    surface->emission_mapping = read_mapping(info);
    if (v3_largest(material->emission) > 0)
        draft->emission_order = textures_order(&reader->surfaces->textures, info,
                                               (struct texture_form){.use = USE_COLOR});
}

static void start_material(struct reader *reader, const json_t *json, size_t index,
                           struct draft *draft)
{
    struct surfaces *surfaces = reader->surfaces;
    struct surface *surface = &surfaces->items[index];
    rules_add_extras(&reader->rules, json, NULL, &draft->controls);
    rules_match(&reader->rules, field_text(json, "name"), &draft->controls);
    struct material material = {
        .name = surfaces->names.count,
        .double_sided = field_is_true(json, "doubleSided"),
        .casts_shadows = rules_flag(&reader->rules, &draft->controls, "shadows", true),
        .vertex_colored = draft->is_tinted,
        .transmission_is_chosen = !!rules_value(&reader->rules, &draft->controls, "transmission"),
    };
    read_albedo(reader, json, draft, surface, &material);
    read_emission(reader, json, draft, surface, &material);
    surface->number = surfaces->materials.count;
    ARRAY_PUSH(surfaces->materials, material);

    struct label name = json ? field_label(json, "material", index) : field_label_of("default");
    for (size_t i = 0; i <= strlen(name.text); i++)
        ARRAY_PUSH(surfaces->names, name.text[i]);
}

static struct texture_order result_of(const struct textures *textures, uint32_t order)
{
    return order != NO_TEXTURE ? textures->orders.items[order]
                               : (struct texture_order){
                                     .number = NO_TEXTURE, .mean = v3_splat(1), .least_alpha = 255};
}

static void apply_transmission(const struct reader *reader, const struct draft *draft,
                               struct material *material)
{
    const struct textures *textures = &reader->surfaces->textures;
    if (rules_color(&reader->rules, &draft->controls, "transmission", &material->transmission)) {
        vec3 left = v3_sub(v3_splat(1), material->transmission);
        material->albedo = rules_value(&reader->rules, &draft->controls, "albedo")
                               ? v3_min(material->albedo, left)
                               : v3_mul(material->albedo, left);
        return;
    }
    float share = draft->transmission * result_of(textures, draft->transmission_order).mean.x;
    vec3 tint = v3_mul(material->albedo, result_of(textures, draft->tint_order).mean);
    material->transmission = v3_scale(tint, share);
    material->albedo = v3_scale(material->albedo, 1 - share);
}

static bool is_black(struct picture picture)
{
    for (size_t i = 0; i < (size_t)picture.width * picture.height; i++)
        if (picture.pixels[i].r || picture.pixels[i].g || picture.pixels[i].b)
            return false;
    return picture.pixels != NULL;
}

static void finish_material(const struct reader *reader, const struct draft *draft,
                            struct material *material)
{
    struct surfaces *surfaces = reader->surfaces;
    struct texture_order albedo = result_of(&surfaces->textures, draft->albedo_order);
    material->albedo_texture = albedo.number;
    apply_transmission(reader, draft, material);

    /* Exporters mark many opaque materials otherwise, and alpha tests slow every ray. */
    float least_alpha = material->alpha * draft->least_vertex_alpha * (albedo.least_alpha / 255.0f);
    if (least_alpha >= (material->alpha_mode == ALPHA_MASK ? material->alpha_cutoff : 0.999f)) {
        material->alpha_mode = ALPHA_OPAQUE;
        material->alpha = 1;
    }

    struct texture_order emission = result_of(&surfaces->textures, draft->emission_order);
    if (is_black(emission.picture)) {
        material->emission = v3_splat(0);
        emission.number = NO_TEXTURE;
    }
    material->emission_texture = emission.number;
    surfaces->brightest_emission =
        maxf(surfaces->brightest_emission, v3_largest(material->emission));
}

bool surfaces_read(struct surfaces *surfaces, const struct model *model,
                   const struct settings *settings, struct pool *pool, struct report *report,
                   struct error *error)
{
    const json_t *list = json_object_get(model->document.root, "materials");
    size_t count = json_array_size(list) + 1;
    *surfaces = (struct surfaces){.items = mem_alloc(count, sizeof *surfaces->items)};
    textures_init(&surfaces->textures, &model->document, report);

    struct draft *drafts = mem_alloc(count, sizeof *drafts);
    for (size_t i = 0; i < model->primitives.count; i++) {
        const struct primitive *primitive = &model->primitives.items[i];
        struct draft *draft = &drafts[primitive->material];
        draft->least_vertex_alpha =
            minf(draft->is_used ? draft->least_vertex_alpha : 1, primitive->least_alpha);
        draft->is_tinted |= primitive->is_tinted;
        draft->is_used = true;
    }
    struct reader reader = {surfaces,
                            rules_open("rules.materials", settings->rules.materials, report)};
    for (size_t i = 0; i < count; i++)
        if (drafts[i].is_used)
            start_material(&reader, json_array_get(list, i), i, &drafts[i]);
    bool ok = textures_decode(&surfaces->textures, pool, error);
    for (size_t i = 0; ok && i < count; i++)
        if (drafts[i].is_used)
            finish_material(&reader, &drafts[i],
                            &surfaces->materials.items[surfaces->items[i].number]);
    rules_close(&reader.rules, true);
    free(drafts);
    return ok;
}

void surfaces_free(struct surfaces *surfaces)
{
    textures_free(&surfaces->textures);
    free(surfaces->names.items);
    free(surfaces->materials.items);
    free(surfaces->items);
}
