#include "tests/scene/fixture.h"

#define TEXTURED "'images':[{'uri':'a.png'}],'textures':[{'source':0}],"
#define BASE_TEXTURE "'pbrMetallicRoughness':{'baseColorTexture':{'index':0}}"
#define COLORS(data) ",'COLOR_0':{'type':'VEC4','data':[" data "]}"
#define MATERIAL_ON(attributes, material) \
    "'materials':[{'name':'Pane'," material "}]," MESH(QUAD_WITH(attributes, ",'material':0"))
#define MATERIAL(material) MATERIAL_ON(",'TEXCOORD_0':" UNIT_UVS, material)

/* Imports with a.png, whose pixels come from `paint`. */
static struct scene painted(const char *members, const char *settings, int width, int height,
                            struct rgba8 (*paint)(int, int))
{
    struct rgba8 *pixels = mem_alloc((size_t)width * height, sizeof *pixels);
    for (int i = 0; i < width * height; i++)
        pixels[i] = paint(i % width, i / width);
    struct buffer png = make_png(width, height, 4, (uint8_t *)pixels);
    struct scene scene = scene_with(members, settings, FILES(buffer_file("a.png", png)));
    free(png.data);
    free(pixels);
    return scene;
}

static struct rgba8 chequer(int x, int y)
{
    uint8_t value = (x + y) % 2 * 255;
    return (struct rgba8){value, value, 188, 255};
}

static struct rgba8 palette(int x, int y)
{
    return (struct rgba8){x, x / 256, y, 255};
}

/* Thin green bars on unseen black. */
static struct rgba8 fence(int x, int y)
{
    (void)y;
    return x % 4 ? (struct rgba8){0, 0, 0, 0} : (struct rgba8){0, 200, 0, 255};
}

static struct rgba8 black(int x, int y)
{
    (void)x, (void)y;
    return (struct rgba8){0, 0, 0, 255};
}

START_TEST(factors_are_read)
{
    struct scene scene = scene_of(MATERIAL(
        "'pbrMetallicRoughness':{'baseColorFactor':[0.2,1.5,-1,0.3]},'emissiveFactor':[1,0.5,0],"
        "'doubleSided':true,'extensions':{'KHR_materials_emissive_strength':{'emissiveStrength':25}"
        "}"));
    const struct material *material = scene.materials.items;
    assert_vec3(material->albedo, 0.2, 1, 0);
    assert_vec3(material->emission, 25, 12.5, 0);
    ck_assert(material->alpha == 1 && material->double_sided && material->casts_shadows);
    ck_assert(!scene.materials.albedo_uvs && !scene.materials.colors);
    ck_assert_str_eq(scene.materials.names + material->name, "Pane");
    ck_assert_ptr_null(scene.job.report.warnings);
    scene_close(&scene);
}
END_TEST

START_TEST(specular_glossiness_gives_its_diffuse)
{
    struct scene scene = painted(
        TEXTURED MATERIAL("'extensions':{'KHR_materials_pbrSpecularGlossiness':"
                          "{'diffuseFactor':[0.1,0.2,0.3,1],'diffuseTexture':{'index':0}}}"),
        "{}", 2, 2, chequer);
    assert_vec3(scene.materials.items->albedo, 0.1, 0.2, 0.3);
    ck_assert_uint_eq(scene.materials.items->albedo_texture, 0);
    scene_close(&scene);
}
END_TEST

START_TEST(vertex_colors_become_srgb)
{
    struct scene scene = scene_of(
        MATERIAL_ON(COLORS("0.5029,0,1,0.5, 1,1,1,1, 1,1,1,1, 1,1,1,1"), "'alphaMode':'BLEND'"));
    ck_assert_mem_eq(scene.materials.colors, ((uint8_t[]){188, 0, 255, 128, 255, 255, 255, 255}),
                     8);
    ck_assert(scene.materials.items->vertex_colored);
    ck_assert_uint_eq(scene.materials.items->alpha_mode, ALPHA_BLEND);
    scene_close(&scene);
}
END_TEST

START_TEST(textures_follow_their_set_transform_and_sampler)
{
    struct scene scene = painted(
        "'images':[{'uri':'a.png'}],'textures':[{'source':0,'sampler':0}],"
        "'samplers':[{'wrapS':33071,'wrapT':33648}]," MATERIAL_ON(
            ",'TEXCOORD_2':" UNIT_UVS ",'TEXCOORD_1':{'type':'VEC2','data':[7,8, 0,0, 0,0, 0,0]}",
            "'emissiveFactor':[1,1,1],'emissiveTexture':{'index':0,'texCoord':1},"
            "'pbrMetallicRoughness':{'baseColorTexture':{'index':0,'extensions':"
            "{'KHR_texture_transform':{'texCoord':2,'offset':[10,20],'scale':[2,3],"
            "'rotation':1.57079633}}}}"),
        "{}", 2, 2, chequer);
    const struct materials *materials = &scene.materials;
    ck_assert_uint_eq(materials->texture_count, 1);
    ck_assert(materials->textures->wrap_u == WRAP_CLAMP &&
              materials->textures->wrap_v == WRAP_MIRROR);
    assert_near(materials->albedo_uvs[2].x, 13);
    assert_near(materials->albedo_uvs[2].y, 18);
    assert_near(materials->emission_uvs[0].y, 8);
    scene_close(&scene);
}
END_TEST

START_TEST(large_textures_shrink_in_linear_light)
{
    struct scene scene = painted(TEXTURED MATERIAL(BASE_TEXTURE), "{}", 512, 512, chequer);
    ck_assert(scene.materials.textures->width == 256 && scene.materials.textures->height == 256);
    ck_assert_mem_eq(&scene.materials.pixels[999], ((uint8_t[]){188, 188, 188, 255}), 4);
    scene_close(&scene);
}
END_TEST

START_TEST(palettes_stay_exact)
{
    struct scene scene = painted(TEXTURED MATERIAL(BASE_TEXTURE), "{}", 1024, 2, palette);
    for (int i = 0; i < 2048; i++) {
        struct rgba8 wanted = palette(i % 1024, i / 1024);
        ck_assert_mem_eq(&scene.materials.pixels[i], &wanted, 4);
    }
    scene_close(&scene);
}
END_TEST

START_TEST(shrinking_keeps_coverage_and_the_color_of_what_shows)
{
    struct scene scene = painted(_i ? TEXTURED MATERIAL("'alphaMode':'MASK'," BASE_TEXTURE)
                                    : TEXTURED MATERIAL("'alphaMode':'BLEND'," BASE_TEXTURE),
                                 "{}", 4096, 260, fence);
    ck_assert_uint_eq(scene.materials.textures->width, 1024);
    double covered = 0;
    for (int i = 0; i < 1024; i++) {
        struct rgba8 pixel = scene.materials.pixels[i];
        covered += _i ? pixel.a >= 128 : pixel.a / 255.0;
        ck_assert_uint_eq(pixel.g, 200);
    }
    ck_assert_double_eq_tol(covered / 1024, 0.25, 0.002);
    scene_close(&scene);
}
END_TEST

static const struct {
    const char *members;
    struct rgba8 (*paint)(int, int);
    enum alpha_mode mode;
} alphas[] = {
    {TEXTURED MATERIAL("'alphaMode':'BLEND'," BASE_TEXTURE), chequer, ALPHA_OPAQUE},
    {TEXTURED MATERIAL("'alphaMode':'MASK'," BASE_TEXTURE), chequer, ALPHA_OPAQUE},
    {TEXTURED MATERIAL("'alphaMode':'MASK'," BASE_TEXTURE), fence, ALPHA_MASK},
    {TEXTURED MATERIAL("'alphaMode':'MASK','alphaCutoff':0," BASE_TEXTURE), fence, ALPHA_OPAQUE},
    {TEXTURED MATERIAL(BASE_TEXTURE), fence, ALPHA_OPAQUE},
    {MATERIAL("'alphaMode':'BLEND','pbrMetallicRoughness':{'baseColorFactor':[1,1,1,0.9]}"), black,
     ALPHA_BLEND},
    {MATERIAL("'alphaMode':'MASK','pbrMetallicRoughness':{'baseColorFactor':[1,1,1,0.9]}"), black,
     ALPHA_OPAQUE},
    {MATERIAL_ON(COLORS("1,1,1,1, 1,1,1,0.4, 1,1,1,1, 1,1,1,1"), "'alphaMode':'MASK'"), black,
     ALPHA_MASK},
};

START_TEST(alpha_that_hides_nothing_is_dropped)
{
    struct scene scene = painted(alphas[_i].members, "{}", 4, 4, alphas[_i].paint);
    ck_assert_uint_eq(scene.materials.items->alpha_mode, alphas[_i].mode);
    scene_close(&scene);
}
END_TEST

START_TEST(glass_passes_tinted_light)
{
    struct scene scene =
        painted(TEXTURED MATERIAL(
                    "'pbrMetallicRoughness':{'baseColorFactor':[1,0.5,0],"
                    "'baseColorTexture':{'index':0}},'extensions':{'KHR_materials_transmission':"
                    "{'transmissionFactor':0.8,'transmissionTexture':{'index':0}}}"),
                "{}", 2, 2, chequer);
    assert_vec3(scene.materials.items->transmission, 0.2, 0.1, 0);
    assert_vec3(scene.materials.items->albedo, 0.6, 0.3, 0);
    scene_close(&scene);
}
END_TEST

START_TEST(rules_replace_colors_but_keep_cut_outs)
{
    struct scene scene =
        painted(TEXTURED MATERIAL(
                    "'alphaMode':'MASK'," BASE_TEXTURE ",'emissiveFactor':[1,1,1],"
                    "'emissiveTexture':{'index':0},'extras':{'albedo':[0,0,0,1],'shadows':0}"),
                "{'rules.materials':[{'match':'pane','albedo':[0.1,0.5,0.5],'emission':[3,2,1],"
                "'transmission':[0.2,0.2,0.9]},{'match':'Wood','shadows':true}]}",
                4, 1, fence);
    const struct material *material = scene.materials.items;
    assert_vec3(material->albedo, 0.1, 0.5, 0.1);
    assert_vec3(material->emission, 3, 2, 1);
    assert_vec3(material->transmission, 0.2, 0.2, 0.9);
    ck_assert(!material->casts_shadows && material->emission_texture == NO_TEXTURE);
    ck_assert_mem_eq(scene.materials.pixels, ((uint8_t[]){255, 255, 255, 255, 255, 255, 255, 0}),
                     8);
    assert_warns(scene, "rules.materials: \"Wood\"");
    scene_close(&scene);
}
END_TEST

START_TEST(a_black_emissive_texture_is_no_light)
{
    struct scene scene =
        painted(TEXTURED MATERIAL("'emissiveFactor':[1,1,1],'emissiveTexture':{'index':0}"), "{}",
                2, 2, black);
    assert_vec3(scene.materials.items->emission, 0, 0, 0);
    assert_warns(scene, "no light of any kind");
    scene_close(&scene);
}
END_TEST

START_TEST(unusable_textures_are_named_and_fall_back)
{
    struct scene scene = scene_with(
        "'extensionsRequired':['KHR_texture_basisu'],"
        "'images':[{'uri':'red%20wall.png'},{'uri':'glow.ktx2'},{'uri':'bumps.png'}],"
        "'textures':[{'source':0},{'extensions':{'KHR_texture_basisu':{'source':1}}}]," MATERIAL(
            BASE_TEXTURE ",'emissiveFactor':[1,0,0],'emissiveTexture':{'index':1}"),
        "{}", FILES(text_file("glow.ktx2", "\xabKTX 20\xbb\r\n\x1a\n")));
    ck_assert_uint_eq(scene.materials.texture_count, 0);
    assert_vec3(scene.materials.items->albedo, 1, 1, 1);
    assert_vec3(scene.materials.items->emission, 1, 0, 0);
    assert_warns(scene, "red wall.png");
    assert_warns(scene, "glow.ktx2");
    assert_json(scene.job.report.missing_files, "1", "'bumps.png'");
    scene_close(&scene);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, shrinking_keeps_coverage_and_the_color_of_what_shows, 0, 2);
    tcase_add_loop_test(tests, alpha_that_hides_nothing_is_dropped, 0, COUNT_OF(alphas));
    tcase_add_test(tests, factors_are_read);
    tcase_add_test(tests, specular_glossiness_gives_its_diffuse);
    tcase_add_test(tests, vertex_colors_become_srgb);
    tcase_add_test(tests, textures_follow_their_set_transform_and_sampler);
    tcase_add_test(tests, large_textures_shrink_in_linear_light);
    tcase_add_test(tests, palettes_stay_exact);
    tcase_add_test(tests, glass_passes_tinted_light);
    tcase_add_test(tests, rules_replace_colors_but_keep_cut_outs);
    tcase_add_test(tests, a_black_emissive_texture_is_no_light);
    tcase_add_test(tests, unusable_textures_are_named_and_fall_back);
}
