/* OBJ, FBX, Collada and PLY, checked in the scene that the importer makes of them. */
#include "tests/input/view.h"
#include "worker/input/collada.h"
#include "worker/input/convert.h"

#define TRIANGLE "v 0 0 0\nv 1 0 0\nv 0 0 -1\nvt 0 0\nvt 1 0\nvt 0 0.25\n"
#define FACE "f 1/1 2/2 3/3\n"

static const struct material *material_of(const struct view *view, size_t triangle)
{
    return &view->materials.items[view->materials.of_triangle[triangle]];
}

static const struct light *light_of_type(const struct view *view, enum light_type type)
{
    for (size_t i = 0; i < view->lights.count; i++)
        if (view->lights.items[i].type == type)
            return &view->lights.items[i];
    ck_abort_msg("no light of type %d", type);
}

static const char *const floors[] = {"floor.fbx", "floor.dae"};

START_TEST(units_axes_instances_and_lights_arrive)
{
    struct buffer file = read_fixture(floors[_i]);
    struct view view = view_open(JOB("{}", buffer_file(floors[_i], file)));
    assert_vec3(view.geometry.bounds.min, 0, 0, -2);
    assert_vec3(view.geometry.bounds.max, 7, 0, 0);
    assert_vec3(geometry_cross(&view.geometry, 0), 0, 4, 0);
    ck_assert(view.geometry.instance_count == 2 && view.geometry.mesh_count == 1);
    ck_assert_uint_eq(view.geometry.vertex_count, 8);
    ck_assert_uint_eq(view.lights.count, 2);
    const struct light *bulb = light_of_type(&view, LIGHT_POINT);
    assert_vec3(bulb->position, 1, 2, -1);
    assert_vec3(bulb->intensity, 4, 2, 1);
    const struct light *spot = light_of_type(&view, LIGHT_SPOT);
    assert_vec3(spot->direction, 0, -1, 0);
    assert_near(spot->cos_outer, cos(40 * M_PI / 180));
    view_close(&view);
    free(file.data);
}

START_TEST(settings_replace_what_the_file_says)
{
    struct buffer file = read_fixture(floors[_i]);
    struct view view = view_open(JOB("{'scene.scale': 0.1}", buffer_file(floors[_i], file)));
    assert_vec3(box_size(view.geometry.bounds), 70, 0, 20);
    view_close(&view);
    view = view_open(JOB("{'scene.up': 'y'}", buffer_file(floors[_i], file)));
    assert_vec3(box_size(view.geometry.bounds), 7, 2, 0);
    view_close(&view);
    view = view_open(JOB("{'scene.up': 'z'}", buffer_file(floors[_i], file)));
    assert_vec3(box_size(view.geometry.bounds), 7, 0, 2);
    view_close(&view);
    free(file.data);
}

START_TEST(lamps_keep_their_reach_in_the_units_of_league)
{
    struct buffer file = read_fixture("floor.dae");
    struct view view =
        view_open(JOB("{'target': 'league', 'scene.scale': 100}", buffer_file("a.dae", file)));
    assert_vec3(light_of_type(&view, LIGHT_POINT)->intensity, 4e4, 2e4, 1e4);
    view_close(&view);
    free(file.data);
}

START_TEST(blenders_watts_become_candela)
{
    struct buffer file = read_fixture("floor.fbx");
    memcpy(memmem(file.data, file.size, "a text editor", 13), (char[13]){"Blender (4.0)"}, 13);
    struct view view = view_open(JOB("{}", buffer_file("floor.fbx", file)));
    assert_near(light_of_type(&view, LIGHT_POINT)->intensity.x, 4 / (4 * M_PI));
    view_close(&view);
    free(file.data);
}

START_TEST(mtl_gives_colour_emission_and_opacity)
{
    struct view view = view_open(JOB(
        "{}",
        text_file("a.obj", "mtllib one.mtl my two.mtl\n" TRIANGLE "o Big hall\n" FACE
                           "usemtl lamp shade\n" FACE "usemtl veil\n" FACE "usemtl solid\n" FACE),
        text_file("one.mtl", "newmtl lamp shade\nKd 0.5\nKe 17 12 4 # warm\n"),
        text_file("my two.mtl", "newmtl veil\nKd 0.1 0.2 0.3\nTr 0.75\nnewmtl solid\nd 1\nTr 1")));
    ck_assert_str_eq(view.geometry.names + view.geometry.instances[0].name, "Big hall");
    assert_vec3(material_of(&view, 0)->albedo, 0.6, 0.6, 0.6);
    assert_vec3(material_of(&view, 0)->emission, 0, 0, 0);
    assert_vec3(material_of(&view, 1)->albedo, 0.5, 0.5, 0.5);
    assert_vec3(material_of(&view, 1)->emission, 17, 12, 4);
    ck_assert_int_eq(material_of(&view, 2)->alpha_mode, ALPHA_BLEND);
    assert_near(material_of(&view, 2)->alpha, 0.25);
    ck_assert_int_eq(material_of(&view, 3)->alpha_mode, ALPHA_OPAQUE);
    ck_assert(!view.job.report.warnings);
    view_close(&view);
}

START_TEST(a_texture_takes_its_opacity_map_and_lies_upright)
{
    struct buffer color = make_tga(1, 2, 3, (uint8_t[]){200, 0, 0, 0, 200, 0});
    struct buffer mask = make_png(2, 2, 1, (uint8_t[]){255, 10, 255, 20});
    struct view view = view_open(
        JOB("{}", text_file("a.obj", "mtllib art\\a.mtl\n" TRIANGLE "usemtl leaf\n" FACE),
            text_file("art/a.mtl", "newmtl leaf\nKd 0 0 0\nmap_Kd -bm 1 -s 2 2 1 Grön 1.tga\n"
                                   "map_d C:\\me\\mask.png\n"),
            buffer_file("art/grön 1.tga", color), buffer_file("mask.png", mask)));
    const struct material *leaf = material_of(&view, 0);
    assert_vec3(leaf->albedo, 1, 1, 1);
    ck_assert_int_eq(leaf->alpha_mode, ALPHA_BLEND);
    const struct rgba8 *pixels =
        view.materials.pixels + view.materials.textures[leaf->albedo_texture].first_pixel;
    ck_assert_mem_eq(pixels, ((uint8_t[]){200, 0, 0, 255, 200, 0, 0, 10, 0, 200, 0, 255}), 12);
    const uint32_t *corners = view.geometry.triangles[0].corners;
    assert_near(view.materials.albedo_uvs[corners[0]].y, 1);
    assert_near(view.materials.albedo_uvs[corners[1]].x, 2);
    assert_near(view.materials.albedo_uvs[corners[2]].y, 0.5);
    view_close(&view);
    free(color.data);
    free(mask.data);
}

START_TEST(missing_files_are_named_and_asked_for)
{
    struct view view = view_open(
        JOB("{}", text_file("a.obj", "mtllib art/a.mtl lost.mtl\n" TRIANGLE "usemtl wall\n" FACE),
            text_file("art/a.mtl", "newmtl wall\nKd 0.2 0.3 0.4\nmap_Kd tex\\grön.png\n")));
    assert_vec3(material_of(&view, 0)->albedo, 0.2, 0.3, 0.4);
    const struct report *report = &view.job.report;
    ck_assert(any_holds(report->warnings, "lost.mtl") && any_holds(report->warnings, "grön.png"));
    ck_assert(any_holds(report->missing_files, "lost.mtl"));
    ck_assert(any_holds(report->missing_files, "art/tex/grön.png"));
    view_close(&view);
}

START_TEST(two_textures_with_one_bare_upload_fail_the_import)
{
    struct buffer png = make_png(1, 1, 1, (uint8_t[]){9});
    struct job job =
        JOB("{}",
            _i ? text_file("a.gltf", "{\"asset\": {}, \"images\": [{\"uri\": \"wood/d.png\"}, "
                                     "{\"uri\": \"stone/d.png\"}]}")
               : text_file("a.obj", "mtllib a.mtl\n" TRIANGLE "usemtl w\n" FACE "usemtl s\n" FACE),
            text_file("a.mtl", "newmtl w\nmap_Kd wood/d.png\nnewmtl s\nmap_Kd stone/d.png\n"),
            buffer_file("d.png", png));
    struct pool *pool = pool_new(1);
    struct imported imported;
    ck_assert(!scene_read(job.files, &job.settings, pool, &imported, &job.report, &job.error));
    assert_holds(job.error.message, "stone/d.png, but the one upload d.png could as well be wood/");
    pool_free(pool);
    job_close(&job);
    free(png.data);
}

static void assert_same_bytes(struct buffer a, struct buffer b)
{
    ck_assert_uint_eq(a.size, b.size);
    ck_assert_mem_eq(a.data, b.data, a.size);
}

START_TEST(an_obj_as_people_save_it_equals_a_clean_one)
{
    struct view clean =
        view_open(JOB("{}", text_file("a.obj", "mtllib a.mtl\n" TRIANGLE "usemtl m\n" FACE),
                      text_file("a.mtl", "newmtl m\nKd 0.1 0.2 0.3\nKe 2 2 2\n")));
    struct view saved = view_open(
        JOB("{}",
            text_file("Scène 1.OBJ",
                      "\xef\xbb\xbfmtllib scène 1.mtl \r\nv 0 0 0\r\n  v 1 0 0 # east\r\n"
                      "\tv 0 0 -1\r\n\r\nvt 0 0\rvt 1 0\rvt 0 0.25\r\nusemtl m \r\n"
                      " f 1/1 2/2 3/3 # floor"),
            text_file("Sce\xcc\x80ne 1.MTL", "\xef\xbb\xbfnewmtl m\r\n\tkd .1 .2 .3 \r\nKe 2")));
    assert_same_bytes(clean.blobs.geometry, saved.blobs.geometry);
    assert_same_bytes(clean.blobs.materials, saved.blobs.materials);
    view_close(&clean);
    view_close(&saved);
}

#define PLY_VERTICES "element vertex 3\nproperty float x\nproperty float y\nproperty float z\n"
#define PLY_FACES "element face 1\nproperty list uchar uchar vertex_indices\nend_header\n"

START_TEST(ply_colours_are_the_albedo)
{
    struct view view = view_open(JOB(
        "{}", text_file("a.ply", "ply\r\nformat ascii 1.0\r\n" PLY_VERTICES "property uchar red\n"
                                 "property uchar green\nproperty uchar blue\n" PLY_FACES
                                 "0 0 0 188 0 9\n1 0 0 188 0 9\r\n0 1 0 188 0 9\n3 0 1 2")));
    assert_vec3(material_of(&view, 0)->albedo, 1, 1, 1);
    ck_assert_mem_eq(&view.materials.colors[2], ((uint8_t[]){188, 0, 9}), 3);
    view_close(&view);
}

/* A copy with `space` for each space, for the caller to free. */
static struct file respaced(const char *name, const char *text, const char *space)
{
    char *copy = mem_alloc(strlen(text) + 1, strlen(space)), *end = copy;
    for (; *text; text++)
        end = stpcpy(end, *text == ' ' ? space : (char[]){*text, 0});
    return text_file(name, copy);
}

START_TEST(any_kind_of_space_parts_words)
{
    static const char *const spaces[] = {"\xc2\xa0", "\xa0", "\xe3\x80\x80", "\xe2\x80\x8b "};
    static const char mtl[] = "newmtl m\n Kd 0.1 0.2 0.3 \nKe 2 3 4\nd 0.5\n";
    const char *name = _i % 2 ? "a.ply" : "a.obj";
    const char *scene = _i % 2 ? "ply\nformat ascii 1.0\n" PLY_VERTICES PLY_FACES
                                 "0 0 0\n \n1 0 2\n0 3 0\n3 0 1 2\n"
                               : "mtllib a b.mtl\n" TRIANGLE "o big hall\n usemtl m \n" FACE;
    struct file files[] = {respaced(name, scene, spaces[_i / 2]),
                           respaced("a b.mtl", mtl, spaces[_i / 2])};
    struct view clean = view_open(JOB("{}", text_file(name, scene), text_file("a b.mtl", mtl)));
    struct view saved = view_open(JOB("{}", files[0], files[1]));
    assert_same_bytes(clean.blobs.geometry, saved.blobs.geometry);
    assert_same_bytes(clean.blobs.materials, saved.blobs.materials);
    ck_assert_uint_eq(json_array_size(saved.job.report.warnings),
                      json_array_size(clean.job.report.warnings));
    view_close(&clean);
    view_close(&saved);
    for (int i = 0; i < 2; i++)
        free((void *)files[i].bytes.data);
}

START_TEST(a_binary_ply_may_start_with_a_line_feed)
{
    static const char header[] = "ply\nformat binary_little_endian 1.0\n" PLY_VERTICES PLY_FACES;
    float positions[9] = {1, 0, 0, 2, 0, 0, 1, 3, 0};
    memset(positions, '\n', 1);
    uint8_t file[sizeof header + sizeof positions + 3];
    memcpy(mempcpy(stpcpy((char *)file, header), positions, sizeof positions),
           (uint8_t[]){3, 0, 1, 2}, 4);
    struct view view =
        view_open(JOB("{}", buffer_file("a.ply", (struct buffer){file, sizeof file})));
    assert_vec3(box_size(view.geometry.bounds), 1, 3, 0);
    view_close(&view);
}

#define COLLADA(library, scene)                                                \
    "<COLLADA version='1.4.1'><library_nodes>" library "</library_nodes>"      \
    "<library_visual_scenes><visual_scene id='Scene'>" scene "</visual_scene>" \
    "</library_visual_scenes><scene><instance_visual_scene url='#Scene'/></scene></COLLADA>"

START_TEST(a_collada_node_may_be_named_as_what_it_instances)
{
    static const char xml[] =
        COLLADA("<node id='Chair'><!-- <instance_node url='#Chair'/> --></node>",
                "<node name='Chair'><instance_node url='#Chair'/></node>");
    struct error error;
    ck_assert_msg(collada_check(text_file("a.dae", xml).bytes, &error), "%s", error.message);
}

START_TEST(collada_instances_that_multiply_are_refused)
{
    char library[4096], *end = library;
    for (int i = 0; i < 40; i++)
        end += sprintf(end,
                       "<node id='%d'><instance_node url='#%d'/><instance_node url='#%d'/></node>",
                       i, i + 1, i + 1);
    char *xml = mem_format(COLLADA("%s", "<node><instance_node url='#0'/></node>"), library);
    struct error error;
    ck_assert(!collada_check(text_file("a.dae", xml).bytes, &error));
    assert_holds(error.message, "1000000 nodes");
    free(xml);
}

static const char *const refused[][3] = {
    {"a.obj", TRIANGLE "f 1 2 9\n", "out of range"},
    {"a.obj", "v 0 0 0\nv 1 0 0\nv nan 1 0\nf 1 2 3\n", "finite"},
    {"a.fbx", "Objects: {", "not a readable .fbx"},
    {"a.dae", "<COLLADA", "not a readable .dae"},
    {"a.dae", COLLADA("", "<node id='Loop'><node><instance_node url='#Loop'/></node></node>"),
     "\"Loop\" holds an instance of itself"},
    {"a.dae",
     COLLADA("<node id='A'><instance_node url = \"#B\"/></node>"
             "<node name='>' id='B'><instance_node url='#A'></instance_node></node>",
             "<node><instance_node url='#A'/></node>"),
     "\"A\" holds an instance of itself"},
    {"a.dae", COLLADA("", "<node name='Up'><instance_node url='#Scene'/></node>"),
     "\"Scene\" holds an instance of itself"},
    {"a.ply", "ply\nformat ascii 1.0\n" PLY_VERTICES, "cut short"},
    {"a.ply", "ply\nformat ascii 1.0\nelement vertex 4000000000\nend_header\n", "cut short"},
    {"a.ply", "ply\nformat ascii 1.0\n" PLY_VERTICES PLY_FACES "0 0 0\n1 0 0\n0 1 0\n3 0 1 7\n",
     "lacks vertices"},
};

START_TEST(a_broken_file_is_refused_by_name)
{
    struct job job = JOB("{}", text_file(refused[_i][0], refused[_i][1]));
    struct buffer binary;
    ck_assert(!convert_to_gltf(job.files, &job.settings, &binary, &job.report, &job.error));
    ck_assert_int_eq(job.error.code, ERROR_BAD_INPUT);
    assert_holds(job.error.message, refused[_i][0]);
    assert_holds(job.error.message, refused[_i][2]);
    job_close(&job);
}

START_TEST(collada_is_read_as_deep_as_its_limit)
{
    struct buffer file = read_fixture("floor.dae");
    const uint8_t *at = memmem(file.data, file.size, "</visual_scene>", 15);
    int depth = _i ? 100000 : 990;
    uint8_t *deep = mem_alloc(file.size + 13 * (size_t)depth, 1);
    uint8_t *end = mempcpy(deep, file.data, at - file.data);
    for (int i = 0; i < 2 * depth; i++)
        end = i < depth ? mempcpy(end, "<node>", 6) : mempcpy(end, "</node>", 7);
    end = mempcpy(end, at, file.data + file.size - at);
    struct job job = JOB("{}", buffer_file("a.dae", (struct buffer){deep, end - deep}));
    struct buffer binary = {0};
    json_t *gltf = convert_to_gltf(job.files, &job.settings, &binary, &job.report, &job.error);
    ck_assert(_i ? !gltf && job.error.code == ERROR_TOO_LARGE : gltf != NULL);
    json_decref(gltf);
    job_close(&job);
    free(binary.data);
    free(deep);
    free(file.data);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, collada_is_read_as_deep_as_its_limit, 0, 2);
    tcase_add_loop_test(tests, units_axes_instances_and_lights_arrive, 0, COUNT_OF(floors));
    tcase_add_loop_test(tests, settings_replace_what_the_file_says, 0, COUNT_OF(floors));
    tcase_add_test(tests, lamps_keep_their_reach_in_the_units_of_league);
    tcase_add_test(tests, blenders_watts_become_candela);
    tcase_add_test(tests, mtl_gives_colour_emission_and_opacity);
    tcase_add_test(tests, a_texture_takes_its_opacity_map_and_lies_upright);
    tcase_add_test(tests, missing_files_are_named_and_asked_for);
    tcase_add_test(tests, an_obj_as_people_save_it_equals_a_clean_one);
    tcase_add_loop_test(tests, any_kind_of_space_parts_words, 0, 8);
    tcase_add_test(tests, a_collada_node_may_be_named_as_what_it_instances);
    tcase_add_test(tests, collada_instances_that_multiply_are_refused);
    tcase_add_loop_test(tests, two_textures_with_one_bare_upload_fail_the_import, 0, 2);
    tcase_add_test(tests, ply_colours_are_the_albedo);
    tcase_add_test(tests, a_binary_ply_may_start_with_a_line_feed);
    tcase_add_loop_test(tests, a_broken_file_is_refused_by_name, 0, COUNT_OF(refused));
}
