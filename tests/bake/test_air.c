#include "tests/bake/air/air.h"

void add_tests(TCase *tests)
{
    add_grid_tests(tests);
    add_map_tests(tests);
    add_mask_tests(tests);
    add_probe_tests(tests);
    add_volume_tests(tests);
}
