#include "tests/scene/fixture.h"
#include "tests/scene/validator.h"

START_TEST(our_own_scenes_export_without_errors)
{
    static const char *const settings[] = {
        "{'lightmap.size':64}",
        "{'lightmap.size':64,'lightmap.unwrap':'always','scene.scale':0.25,'scene.up':'z'}",
        "{'lightmap.size':64,'lightmap.texels_per_meter':30}",
    };
    char *draco = draco_scene(), *meshopt = meshopt_scene();
    const char *scenes[] = {rich_scene, draco, meshopt, ""};
    struct buffer png = make_wall_png();
    struct batch batch = batch_start();
    for (size_t i = 0; i < COUNT_OF(scenes); i++)
        for (size_t variant = 0; variant < COUNT_OF(settings); variant++) {
            struct scene scene =
                scene_with(scenes[i], settings[variant], FILES(buffer_file("wall.png", png)));
            ck_assert_msg(scene_bake(&scene), "%s", scene.job.error.message);
            batch_add(&batch, scene.glb, NULL);
            scene_close(&scene);
        }
    batch_finish(&batch);
    free(png.data);
    free(meshopt);
    free(draco);
}
END_TEST

void add_tests(TCase *tests)
{
    validator_require();
    tcase_add_test(tests, our_own_scenes_export_without_errors);
}
