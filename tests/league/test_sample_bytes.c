/* Maps that MapgeoAddon wrote keep their bytes. */
#include "tests/input/job.h"
#include "tests/league/round_trip.h"
#include "tests/support/suite.h"

#include <glob.h>

START_TEST(each_keeps_its_bytes)
{
    char *pattern = suite_scene_path("scenes/league/*.mapgeo");
    glob_t found;
    ck_assert_int_eq(glob(pattern, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct error error;
        struct buffer file = read_path(found.gl_pathv[i]);
        struct buffer again = round_trip(buffer_bytes(file), &error);
        ck_assert_msg(is_same_file(again, buffer_bytes(file)), "%s: %s", found.gl_pathv[i],
                      again.data ? "other bytes" : error.message);
        free(again.data);
        free(file.data);
    }
    globfree(&found);
    free(pattern);
}
END_TEST

void add_tests(TCase *tests)
{
    free(suite_scene_path(""));
    tcase_add_test(tests, each_keeps_its_bytes);
}
