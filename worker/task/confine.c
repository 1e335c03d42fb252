#include "worker/task/confine.h"

#include "common/memory.h"
#include "worker/task/system_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/landlock.h>
#include <locale.h>
#include <sched.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Every right of Landlock's first version. Later ones are for calls that the filter refuses. */
#define ALL_RIGHTS ((LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1)

/* A path that is not there needs no rule. */
static void allow(int rules, const char *path, uint64_t rights)
{
    struct landlock_path_beneath_attr rule = {rights, open(path, O_PATH | O_CLOEXEC)};
    if (rule.parent_fd < 0)
        return;
    syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
    close(rule.parent_fd);
}

/* What the C library, Embree, TBB and the denoiser load, or ask of the machine, on first use. */
static void allow_libraries(int rules)
{
    static const char *const paths[] = {"/etc/ld.so.cache",
                                        "/lib",
                                        "/lib64",
                                        "/usr/lib",
                                        "/usr/lib64",
                                        "/usr/local/lib",
                                        "/proc/meminfo",
                                        "/sys/devices/system/cpu",
                                        "/sys/kernel/mm/transparent_hugepage"};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        allow(rules, paths[i], LANDLOCK_ACCESS_FS_READ_FILE);
#ifdef OIDN_LIBRARY
    char library[] = OIDN_LIBRARY;
    allow(rules, dirname(library), LANDLOCK_ACCESS_FS_READ_FILE);
#endif
#ifdef __SANITIZE_ADDRESS__
    /* For the names in a report. */
    allow(rules, "/proc/self", LANDLOCK_ACCESS_FS_READ_FILE);
    allow(rules, "/proc/self/exe", LANDLOCK_ACCESS_FS_READ_FILE);
#endif
}

static bool hide_files_by_landlock(void)
{
    struct landlock_ruleset_attr handled = {.handled_access_fs = ALL_RIGHTS};
    int rules = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (rules < 0)
        return false;
    allow(rules, ".",
          LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE |
              LANDLOCK_ACCESS_FS_MAKE_REG);
    allow_libraries(rules);
    bool hidden = syscall(SYS_landlock_restrict_self, rules, 0) == 0;
    close(rules);
    return hidden;
}

/* A user namespace lends the right to whoever is not root. The filter then bars the ways out. */
static bool hide_files_by_chroot(void)
{
    /* Archives are read in this locale, and the C library keeps its data while one is open. */
    (void)!newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    return chroot(".") == 0 || (unshare(CLONE_NEWUSER) == 0 && chroot(".") == 0);
}

static bool refuse(const char *lack, struct error *error)
{
    return error_set(error, ERROR_UNAVAILABLE,
                     "this worker cannot confine its baker, since its system allows no %s. To "
                     "bake without that protection, set " UNCONFINED_VARIABLE "=1 for it",
                     lack);
}

bool confine(const char *folder, struct error *error)
{
    if (chdir(folder) != 0)
        return error_set(error, ERROR_IO, "cannot enter %s: %s", folder, strerror(errno));
    const char *waiver = getenv(UNCONFINED_VARIABLE);
    if (waiver && strcmp(waiver, "1") == 0)
        return true;
    /* A core file would hold the scene. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (!hide_files_by_landlock() && !hide_files_by_chroot())
        return refuse("Landlock, chroot or user namespace", error);
    return system_calls_restrict() || refuse("seccomp filter", error);
}
