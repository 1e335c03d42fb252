/* What every Check program shares. The program defines add_tests; main() is here. */
#pragma once

#include <check.h>

void add_tests(TCase *tests);

/* The path of a third-party file such as "scenes/levels/zdm2/zdm2.glb", for the caller to free.
 * Without BAKEFARM_SCENES the whole program reports a skip, so call it first from add_tests, in a
 * program that holds only tests of such files. */
char *suite_scene_path(const char *relative);
