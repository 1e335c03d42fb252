#include "common/folder.h"
#include "common/machine.h"
#include "common/memory.h"
#include "tests/support/suite.h"

#include <stdio.h>
#include <string.h>

static const struct {
    int cores; /* 0 for all */
    int64_t memory;
    const char *files[12]; /* paths and their texts in turn */
} machines[] = {
    {0, 0, {NULL}},
    {0,
     0,
     {"proc/self/cgroup", "0::/\n", "sys/fs/cgroup/cpu.max", "max 100000\n",
      "sys/fs/cgroup/memory.max", "max\n"}},
    {1,
     50000000,
     {"proc/self/cgroup", "0::/\n", "sys/fs/cgroup/cpu.max", "25000 100000\n",
      "sys/fs/cgroup/memory.max", "50000000\n"}},
    {1,
     70000000,
     {"proc/self/cgroup", "0::/pod/box\n", "sys/fs/cgroup/pod/cpu.max", "50000 50000\n",
      "sys/fs/cgroup/pod/box/cpu.max", "800000 100000\n", "sys/fs/cgroup/pod/box/memory.max",
      "70000000\n", "sys/fs/cgroup/other/memory.max", "1000\n"}},
    {1,
     90000000,
     {"proc/self/cgroup", "4:memory:/docker/a\n2:cpu,cpuacct:/docker/a\n0::/\n",
      "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n",
      "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n",
      "sys/fs/cgroup/memory/memory.limit_in_bytes", "90000000\n"}},
    {0,
     0,
     {"proc/self/cgroup", "4:memory:/\n1:cpu:/\n", "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n",
      "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n",
      "sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n"}},
};

static void write_file(const char *root, const char *name, const char *text)
{
    struct error error;
    char *path = mem_format("%s/%s", root, name), *slash = strrchr(path, '/');
    *slash = '\0';
    ck_assert(folder_make(path, 0700, &error));
    *slash = '/';
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
    free(path);
}

START_TEST(control_groups_bound_cores_and_memory)
{
    struct error error;
    struct temp_folder *root = temp_folder_new(NULL, &error);
    int all_cores = machine_cores(root->path);
    int64_t all_memory = machine_memory(root->path);
    ck_assert(all_cores >= 1 && all_memory > 100000000);
    for (const char *const *file = machines[_i].files; *file; file += 2)
        write_file(root->path, file[0], file[1]);
    ck_assert_int_eq(machine_cores(root->path),
                     machines[_i].cores ? machines[_i].cores : all_cores);
    ck_assert_int_eq(machine_memory(root->path),
                     machines[_i].memory ? machines[_i].memory : all_memory);
    temp_folder_free(root);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, control_groups_bound_cores_and_memory, 0, COUNT_OF(machines));
}
