#include "worker/task/system_calls.h"

#include "common/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <unistd.h>

/* libseccomp skips those that a processor lacks. */
static const int harmless[] = {
    /* Threads */
    SCMP_SYS(futex),
    SCMP_SYS(sched_yield),
    SCMP_SYS(sched_getaffinity),
    SCMP_SYS(set_robust_list),
    SCMP_SYS(rseq),
    SCMP_SYS(gettid),
    SCMP_SYS(getpid),
    SCMP_SYS(exit),
    SCMP_SYS(exit_group),
    /* Memory */
    SCMP_SYS(mmap),
    SCMP_SYS(munmap),
    SCMP_SYS(mremap),
    SCMP_SYS(mprotect),
    SCMP_SYS(madvise),
    SCMP_SYS(brk),
    /* Files */
    SCMP_SYS(read),
    SCMP_SYS(pread64),
    SCMP_SYS(write),
    SCMP_SYS(writev),
    SCMP_SYS(lseek),
    SCMP_SYS(close),
    SCMP_SYS(fstat),
    SCMP_SYS(newfstatat),
    /* Signals and time */
    SCMP_SYS(rt_sigaction),
    SCMP_SYS(rt_sigprocmask),
    SCMP_SYS(rt_sigreturn),
    SCMP_SYS(sigaltstack),
    SCMP_SYS(restart_syscall),
    SCMP_SYS(clock_gettime),
    SCMP_SYS(gettimeofday),
    SCMP_SYS(clock_nanosleep),
    SCMP_SYS(nanosleep),
    /* Questions about the machine */
    SCMP_SYS(getrandom),
    SCMP_SYS(sysinfo),
    SCMP_SYS(getrlimit),
    SCMP_SYS(arch_prctl),
#ifdef __SANITIZE_ADDRESS__
    /* The sanitizers try an address by writing it to a pipe. */
    SCMP_SYS(pipe),
    SCMP_SYS(pipe2),
    SCMP_SYS(readlink),
    SCMP_SYS(readlinkat),
#endif
};

/* Allowed if the argument's bits under the mask have the value. */
struct condition {
    int call;
    unsigned argument;
    scmp_datum_t mask, value;
};

bool system_calls_restrict(void)
{
    const scmp_datum_t all = UINT64_MAX, changes = O_ACCMODE | O_TRUNC, new = O_CREAT | O_EXCL;
    const struct condition conditions[] = {
        /* Inputs are hard links to the cache's files, so only a new file may be written. */
        {SCMP_SYS(openat), 2, changes, O_RDONLY},
        {SCMP_SYS(openat), 2, new, new},
        {SCMP_SYS(open), 1, changes, O_RDONLY},
        {SCMP_SYS(fcntl), 1, all, F_GETFL},
        {SCMP_SYS(clone), 0, CLONE_THREAD, CLONE_THREAD},
        {SCMP_SYS(tgkill), 0, all, (scmp_datum_t)getpid()},
        {SCMP_SYS(prlimit64), 2, all, 0},
    };
    /* With this error, the C library falls back from newer calls such as clone3. */
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    bool ok = filter;
    for (size_t i = 0; ok && i < COUNT_OF(harmless); i++)
        ok = seccomp_rule_add(filter, SCMP_ACT_ALLOW, harmless[i], 0) == 0;
    for (const struct condition *at = conditions; ok && at < conditions + COUNT_OF(conditions);
         at++)
        ok = seccomp_rule_add(filter, SCMP_ACT_ALLOW, at->call, 1,
                              SCMP_CMP(at->argument, SCMP_CMP_MASKED_EQ, at->mask, at->value)) == 0;
    /* Without this, older kernels turn off a kind of speculation, which slows tracing. */
    seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1);
    ok = ok && seccomp_load(filter) == 0;
    seccomp_release(filter);
    return ok;
}
