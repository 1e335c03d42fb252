#include "worker/league/material.h"

#define UNLIT_MACRO "NO_BAKED_LIGHTING"
#define USUAL_ALPHA_CUTOFF 0.3f

enum {
    ADDRESS_CLAMP = 1
};

static const char *const plain_shader = "Shaders/StaticMesh/DefaultEnv_Flat";
static const char *const testing_shaders[] = {
    "Shaders/StaticMesh/DefaultEnv_Flat_AlphaTest",
    "Shaders/StaticMesh/DefaultEnv_Flat_AlphaTest_DoubleSided", "Shaders/StaticMesh/VertexDeform"};

typedef ARRAY(struct bin_value *) value_list;

static value_list passes_of(const struct bin_value *object)
{
    value_list passes = {0};
    struct bin_value *technique, *pass;
    for (size_t i = 0; (technique = bin_item(bin_field(object, "techniques"), i)); i++)
        for (size_t k = 0; (pass = bin_item(bin_field(technique, "passes"), k)); k++)
            ARRAY_PUSH(passes, pass);
    return passes;
}

static bool has_shader(const struct bin_value *pass, const char *shader)
{
    return bin_integer(bin_field(pass, "shader"), 0) == bin_name(shader);
}

static const struct bin_value *parameter(const struct bin_value *object, const char *name)
{
    const struct bin_value *list = bin_field(object, "paramValues"), *item;
    for (size_t i = 0; (item = bin_item(list, i)); i++)
        if (bin_text_is(bin_field(item, "name"), name))
            return item;
    return NULL;
}

static void read_diffuse(const struct bin_value *object, struct game_material *material)
{
    const struct bin_value *list = bin_field(object, "samplerValues"), *sampler;
    for (size_t i = 0; (sampler = bin_item(list, i)); i++) {
        /* Older files have the path where newer ones have the sampler's name. */
        bool is_old = bin_field(sampler, "samplerName");
        const struct bin_value *name = bin_field(sampler, is_old ? "samplerName" : "textureName");
        const struct bin_value *path = bin_field(sampler, is_old ? "textureName" : "texturePath");
        if (!bin_text_is(name, "DiffuseTexture") && !bin_text_is(name, "Diffuse_Texture"))
            continue;
        material->diffuse = (struct asset){bin_text(path), bin_integer(path, 0)};
        material->clamped[0] = bin_integer(bin_field(sampler, "addressU"), 0) == ADDRESS_CLAMP;
        material->clamped[1] = bin_integer(bin_field(sampler, "addressV"), 0) == ADDRESS_CLAMP;
        return;
    }
}

/* A value that is left out is zero. */
static void read_parameter(const struct bin_value *object, const char *name, float *values,
                           size_t count)
{
    const struct bin_value *item = parameter(object, name);
    if (item)
        memset(values, 0, count * sizeof *values);
    bin_floats(bin_field(item, "value"), values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = clampf(values[i], 0, 1);
}

struct game_material material_read(const struct bin_value *object)
{
    const struct bin_value *pass =
        bin_item(bin_field(bin_item(bin_field(object, "techniques"), 0), "passes"), 0);
    struct game_material material = {.tint = {0.5f, 0.5f, 0.5f},
                                     .blended = bin_integer(bin_field(pass, "blendEnable"), false),
                                     .two_sided =
                                         !bin_integer(bin_field(pass, "cullEnable"), true)};
    read_diffuse(object, &material);
    read_parameter(object, "TintColor", material.tint, 3);
    for (size_t i = 0; i < COUNT_OF(testing_shaders); i++)
        if (has_shader(pass, testing_shaders[i]))
            material.alpha_cutoff = USUAL_ALPHA_CUTOFF;
    if (!has_shader(pass, plain_shader))
        read_parameter(object, "AlphaTestValue", &material.alpha_cutoff, 1);
    return material;
}

/* The maps of macros: the material's own, and those of its passes. */
static value_list macros_of(const struct bin_value *object)
{
    value_list holders = passes_of(object), maps = {0};
    ARRAY_PUSH(holders, (struct bin_value *)object);
    for (size_t i = 0; i < holders.count; i++) {
        struct bin_value *map = bin_field(holders.items[i], "shaderMacros");
        if (map && map->type == BIN_MAP)
            ARRAY_PUSH(maps, map);
    }
    free(holders.items);
    return maps;
}

/* How many of its macros are switched on and called `name`; with NULL, called anything. */
static size_t count_macros(const struct bin_value *object, const char *name)
{
    value_list maps = macros_of(object);
    size_t count = 0;
    for (size_t i = 0; i < maps.count; i++)
        for (size_t k = 0; k < maps.items[i]->count; k += 2)
            count += (!name || bin_text_is(bin_item(maps.items[i], k), name)) &&
                     !bin_text_is(bin_item(maps.items[i], k + 1), "0");
    free(maps.items);
    return count;
}

bool material_is_unlit(const struct bin_value *object)
{
    return count_macros(object, UNLIT_MACRO) > 0;
}

const char *material_hindrance(const struct bin_value *object)
{
    value_list passes = passes_of(object);
    bool is_known = passes.count > 0;
    for (size_t i = 0; i < passes.count; i++)
        is_known &= has_shader(passes.items[i], plain_shader) ||
                    has_shader(passes.items[i], testing_shaders[0]);
    free(passes.items);
    if (!is_known)
        return "its shader is not known to have a lit form";
    if (count_macros(object, NULL) >
        count_macros(object, UNLIT_MACRO) + count_macros(object, "DISABLE_DEPTH_FOG"))
        return "its other macros are not known to have a lit form";
    return NULL;
}

void material_make_lit(struct bin_value *object)
{
    value_list maps = macros_of(object);
    for (size_t i = 0; i < maps.count; i++) {
        struct bin_value *map = maps.items[i];
        uint32_t kept = 0;
        for (uint32_t k = 0; k < map->count; k += 2) {
            if (bin_text_is(&map->items[k], UNLIT_MACRO))
                continue;
            map->items[kept++] = map->items[k];
            map->items[kept++] = map->items[k + 1];
        }
        map->count = kept;
    }
    free(maps.items);
}
