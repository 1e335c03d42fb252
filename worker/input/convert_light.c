#include "worker/input/converter.h"

#include "common/text.h"
#include "worker/base/vec.h"

#define EXTENSION "KHR_lights_punctual"
#define MAX_INTENSITY 1e12f

/* FBX's area lights reach us with no type and no size. */
static bool is_area(const struct aiLight *light)
{
    return light->mType == aiLightSource_AREA || light->mType == aiLightSource_UNDEFINED;
}

/* Candela, or lux for a sun, to one unit of Assimp's colour. These formats have no unit of light,
 * but Blender is known to write watts. */
static float unit_of(const struct converter *converter, const struct aiLight *light)
{
    bool watts = light->mType != aiLightSource_DIRECTIONAL &&
                 strstr(source_text(converter, "SourceAsset_Generator"), "Blender");
    return !watts ? 1 : is_area(light) ? 1 / PI : 1 / (4 * PI);
}

/* Assimp's angles span the whole cone. Collada gives only the cone's edge, which Assimp puts in the
 * inner angle, guessing an outer one. */
static json_t *make_cone(const struct converter *converter, const struct aiLight *light)
{
    double outer = light->mAngleOuterCone / 2, inner = light->mAngleInnerCone / 2;
    if (converter->format == SOURCE_COLLADA) {
        outer = inner;
        inner = 0.85 * outer;
    }
    if (is_area(light)) {
        outer = M_PI / 2;
        inner = 0.25 * M_PI; /* about the power of a surface that fades with the cosine */
    }
    outer = fmin(fmax(outer, 1e-3), 1.5707963);
    return json_pack("{sf sf}", "innerConeAngle", fmin(fmax(inner, 0), 0.999 * outer),
                     "outerConeAngle", outer);
}

static json_t *make_light(const struct converter *converter, const struct aiLight *light)
{
    struct aiColor3D given = light->mColorDiffuse;
    vec3 color = {clampf(given.r, 0, MAX_INTENSITY), clampf(given.g, 0, MAX_INTENSITY),
                  clampf(given.b, 0, MAX_INTENSITY)};
    double peak = maxf(v3_largest(color), FLT_MIN);
    bool spot = light->mType == aiLightSource_SPOT || is_area(light);
    const char *type = spot                                  ? "spot"
                       : light->mType == aiLightSource_POINT ? "point"
                                                             : "directional";
    return json_pack("{so ss s[fff] sf so*}", "name", text_to_json(light->mName.data), "type", type,
                     "color", color.x / peak, color.y / peak, color.z / peak, "intensity",
                     peak * unit_of(converter, light), "spot",
                     spot ? make_cone(converter, light) : NULL);
}

/* glTF's lights shine along -Z, so each gets a node of its own that turns it. */
static void add_light(struct converter *converter, const struct aiLight *light, json_t *parent)
{
    vec3 back =
        v3_normalize((vec3){-light->mDirection.x, -light->mDirection.y, -light->mDirection.z});
    if (!(v3_length(back) > 0.5f))
        back = (vec3){0, 0, 1};
    vec3 x, y;
    v3_basis(back, &x, &y);
    struct aiVector3D at = light->mPosition;
    float matrix[16] = {x.x,    x.y,    x.z,    0, y.x,  y.y,  y.z,  0,
                        back.x, back.y, back.z, 0, at.x, at.y, at.z, 1};
    json_t *node = json_pack("{so so}", "name", text_to_json(light->mName.data), "matrix",
                             document_numbers(matrix, COUNT_OF(matrix)));
    int index = document_append(document_extension(converter, converter->document, EXTENSION),
                                "lights", make_light(converter, light));
    json_object_set_new(document_extension(converter, node, EXTENSION), "light",
                        json_integer(index));
    document_append(parent, "children",
                    json_integer(document_append(converter->document, "nodes", node)));
}

void convert_lights(struct converter *converter)
{
    json_t *seen = json_object();
    for (unsigned i = 0; i < converter->scene->mNumLights; i++) {
        const struct aiLight *light = converter->scene->mLights[i];
        const char *name = light->mName.data;
        if (light->mType == aiLightSource_AMBIENT) {
            report_warn(converter->report,
                        "The ambient light \"%s\" is left out. Set sky.color for light from all "
                        "around.",
                        name);
            continue;
        }
        if (is_area(light))
            report_warn(converter->report,
                        "The area light \"%s\" is baked as a wide spot, because its size is not "
                        "read. A lights file can give a rectangle or a disc.",
                        name);
        /* Assimp ties lights to nodes by name. Copies of a node have a light each, in order. */
        const json_t *owners = json_object_get(converter->nodes_called, name);
        size_t turn = (size_t)json_integer_value(json_object_get(seen, name));
        json_object_set_new_nocheck(seen, name, json_integer((json_int_t)turn + 1));
        size_t owner =
            owners ? json_integer_value(json_array_get(owners, turn % json_array_size(owners))) : 0;
        add_light(converter, light,
                  json_array_get(json_object_get(converter->document, "nodes"), owner));
    }
    json_decref(seen);
}
