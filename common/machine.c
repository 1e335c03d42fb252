#include "common/machine.h"

#include "common/memory.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* A number of a file's first line. "max", -1 and a missing file are no limit. */
static double read_number(const char *folder, const char *name, int index)
{
    char *path = mem_format("%s/%s", folder, name), line[100], *rest = line;
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return INFINITY;
    double number = 0;
    if (fgets(line, sizeof line, file))
        for (int i = 0; i <= index; i++)
            number = strtod(rest, &rest);
    fclose(file);
    return number > 0 ? number : INFINITY;
}

/* Each reads one group's files of both versions. A missing quota gives NAN, which fmin skips. */
static double cores_of(const char *group)
{
    return fmin(read_number(group, "cpu.max", 0) / read_number(group, "cpu.max", 1),
                read_number(group, "cpu.cfs_quota_us", 0) /
                    read_number(group, "cpu.cfs_period_us", 0));
}

static double memory_of(const char *group)
{
    return fmin(read_number(group, "memory.max", 0),
                read_number(group, "memory.limit_in_bytes", 0));
}

/* A group is bound by all above it. A container may see only its own, as the topmost. */
static double least_upwards(const char *root, const char *controllers, char *path,
                            double (*limit_of)(const char *))
{
    double least = INFINITY;
    for (char *end = path + strcspn(path, "\n"); end; end = strrchr(path, '/')) {
        *end = '\0';
        char *group = mem_format("%s/sys/fs/cgroup/%s%s", root, controllers, path);
        least = fmin(least, limit_of(group));
        free(group);
    }
    return least;
}

static double least_of_groups(const char *root, double (*limit_of)(const char *))
{
    char *list = mem_format("%s/proc/self/cgroup", root), *line = NULL;
    FILE *file = fopen(list, "re");
    free(list);
    if (!file)
        return INFINITY;
    double least = INFINITY;
    /* Lines read NUMBER:CONTROLLERS:PATH. */
    for (size_t room = 0; getline(&line, &room, file) > 0;) {
        char *path = line;
        strsep(&path, ":");
        const char *controllers = strsep(&path, ":");
        if (path && (!*controllers || strstr(controllers, "cpu") || strstr(controllers, "memory")))
            least = fmin(least, least_upwards(root, controllers, path, limit_of));
    }
    free(line);
    fclose(file);
    return least;
}

int machine_cores(const char *root)
{
    cpu_set_t allowed;
    double cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                       ? CPU_COUNT(&allowed)
                       : (double)sysconf(_SC_NPROCESSORS_ONLN);
    return (int)fmin(cores, ceil(least_of_groups(root, cores_of)));
}

int64_t machine_memory(const char *root)
{
    struct rlimit space, data;
    getrlimit(RLIMIT_AS, &space);
    getrlimit(RLIMIT_DATA, &data);
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return (int64_t)fmin(fmin(bytes, least_of_groups(root, memory_of)),
                         fmin((double)space.rlim_cur, (double)data.rlim_cur));
}
