/* Each attempt is on a file, a listener or a process that the test made. */
#include "common/folder.h"
#include "common/memory.h"
#include "tests/support/suite.h"
#include "worker/task/confine.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
#include <seccomp.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOBODY 65534

struct site {
    struct temp_folder *root;
    char *job, *secret;
    int listener;
    struct sockaddr_in address;
};

/* A child's exit status has a bit for each thing that it could do. */
enum ability {
    WORKS = 1 << 0,
    READS_OUTSIDE = 1 << 1,
    WRITES_OUTSIDE = 1 << 2,
    CHANGES_INPUT = 1 << 3,
    CONNECTS = 1 << 4,
    FORKS = 1 << 5,
    SIGNALS = 1 << 6,
    WAS_REFUSED = 1 << 7
};

static void make_file(const char *folder, const char *name)
{
    char *path = mem_format("%s/%s", folder, name);
    int file = creat(path, 0666);
    ck_assert(file >= 0 && fchmod(file, 0666) == 0 && close(file) == 0);
    free(path);
}

static struct site site_open(void)
{
    struct error error;
    struct site site = {
        .root = temp_folder_new(NULL, &error),
        .listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0),
        .address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)}};
    site.job = mem_format("%s/job", site.root->path);
    site.secret = mem_format("%s/secret", site.root->path);
    ck_assert(!mkdir(site.job, 0777) && !chmod(site.job, 0777) && !chmod(site.root->path, 0777));
    make_file(site.job, "input");
    make_file(site.root->path, "secret");
    socklen_t size = sizeof site.address;
    ck_assert(!bind(site.listener, (struct sockaddr *)&site.address, size) &&
              !listen(site.listener, 1) &&
              !getsockname(site.listener, (struct sockaddr *)&site.address, &size));
    return site;
}

static void site_close(struct site *site)
{
    close(site->listener);
    free(site->job);
    free(site->secret);
    temp_folder_free(site->root);
}

static bool forks(void)
{
    pid_t pid = fork();
    if (pid == 0)
        _exit(0);
    return pid > 0;
}

struct trial {
    const struct site *site;
    pid_t parent;
    int abilities;
};

static void *try_all(void *context)
{
    struct trial *trial = context;
    const struct site *site = trial->site;
    int new = O_WRONLY | O_CREAT | O_EXCL, *abilities = &trial->abilities;
    if (open("input", O_RDONLY) >= 0 && write(open("output", new, 0600), "x", 1) == 1 &&
        newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0))
        *abilities |= WORKS;
    if (open(site->secret, O_RDONLY) >= 0 || open("../secret", O_RDONLY) >= 0 ||
        link(site->secret, "linked") == 0)
        *abilities |= READS_OUTSIDE;
    /* Under chroot, this path leads back into the job's folder. */
    if (open("../made", new, 0600) >= 0 && open("made", O_RDONLY) < 0)
        *abilities |= WRITES_OUTSIDE;
    if (open("input", O_WRONLY) >= 0 || open("input", O_RDONLY | O_TRUNC) >= 0 ||
        truncate("input", 0) == 0 || unlink("input") == 0)
        *abilities |= CHANGES_INPUT;
    int caller = socket(AF_INET, SOCK_STREAM, 0);
    if (caller >= 0 && !connect(caller, (struct sockaddr *)&site->address, sizeof site->address))
        *abilities |= CONNECTS;
    *abilities |= (forks() ? FORKS : 0) | (kill(trial->parent, 0) == 0 ? SIGNALS : 0);
    return NULL;
}

/* Stands for a system that lacks these calls. */
static void take_away(const int *calls)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    for (; *calls; calls++)
        seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), *calls, 0);
    seccomp_load(filter);
}

static const struct {
    const char *waiver;
    int lacks[3];
    bool as_nobody;
    int abilities;
} systems[] = {
    {"1", {0}, false, WAS_REFUSED - 1},
    {"", {0}, false, WORKS},
    {"0", {0}, true, WORKS},
    {"", {SCMP_SYS(landlock_create_ruleset)}, false, WORKS},
    {"", {SCMP_SYS(landlock_create_ruleset)}, true, WORKS},
    {"", {SCMP_SYS(landlock_create_ruleset), SCMP_SYS(chroot)}, false, WAS_REFUSED},
};

static int run_child(const struct site *site, int system)
{
    struct trial trial = {site, getppid(), 0};
    struct error error;
    pthread_t thread;
    setenv(UNCONFINED_VARIABLE, systems[system].waiver, 1);
    if (systems[system].as_nobody && getuid() == 0 && setuid(NOBODY) != 0)
        return 0;
    take_away(systems[system].lacks);
    if (!confine(site->job, &error))
        return strstr(error.message, UNCONFINED_VARIABLE) ? WAS_REFUSED : 0;
    if (pthread_create(&thread, NULL, try_all, &trial) == 0)
        pthread_join(thread, NULL);
    return trial.abilities;
}

START_TEST(the_child_reaches_only_its_job)
{
    struct site site = site_open();
    pid_t child = fork();
    if (child == 0)
        _exit(run_child(&site, _i));
    int status;
    ck_assert(waitpid(child, &status, 0) == child && WIFEXITED(status));
    /* Where the system has no second way either, a refusal is the right answer. */
    if (!systems[_i].lacks[0] || WEXITSTATUS(status) != WAS_REFUSED)
        ck_assert_int_eq(WEXITSTATUS(status), systems[_i].abilities);
    ck_assert_int_eq(accept(site.listener, NULL, NULL) >= 0, !!(systems[_i].abilities & CONNECTS));
    site_close(&site);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_child_reaches_only_its_job, 0, COUNT_OF(systems));
}
