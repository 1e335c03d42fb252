#include "tests/support/suite.h"

#include "common/memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    AUTOMAKE_SKIP = 77,
    TIMEOUT_SECONDS = 300
};

char *suite_scene_path(const char *relative)
{
    const char *root = getenv("BAKEFARM_SCENES");
    if (!root || !*root) {
        puts("skipped: BAKEFARM_SCENES is not set");
        exit(AUTOMAKE_SKIP);
    }
    return mem_format("%s/%s", root, relative);
}

int main(void)
{
    Suite *suite = suite_create(program_invocation_short_name);
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    add_tests(tests);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
