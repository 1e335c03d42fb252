#include "common/process.h"

#include "common/memory.h"

#include <err.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

static char *find_beside(const char *name, struct error *error)
{
    char folder[PATH_MAX] = "";
    if (readlink("/proc/self/exe", folder, sizeof folder - 1) < 0) {
        error_format(error, ERROR_IO, "cannot read /proc/self/exe: %s", strerror(errno));
        return NULL;
    }
    char *path = mem_format("%.*s/%s", (int)(strrchr(folder, '/') - folder), folder, name);
    if (access(path, X_OK) == 0)
        return path;
    error_format(error, ERROR_IO, "cannot run %s: %s", path, strerror(errno));
    free(path);
    return NULL;
}

/* Runs between fork and exec, so it only makes system calls. */
static _Noreturn void become(const char *path, const struct process_options *options, pid_t parent)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, options->death_signal);
    if (options->input)
        dup2(options->input, STDIN_FILENO);
    if (options->output)
        dup2(options->output, STDOUT_FILENO);
    /* libcurl's sockets would outlast the exec. */
    closefrom(STDERR_FILENO + 1);
    if (getppid() == parent)
        execve(path, (char *const *)options->arguments,
               options->environment ? options->environment : environ);
    _exit(127);
}

pid_t process_start(const struct process_options *options, struct error *error)
{
    char *path = find_beside(options->arguments[0], error);
    if (!path)
        return -1;
    /* Neither posix_spawn nor libuv can tie a child's life to its parent's. */
    pid_t parent = getpid(), pid = fork();
    if (pid == 0)
        become(path, options, parent);
    if (pid < 0)
        error_format(error, ERROR_IO, "cannot start %s: %s", path, strerror(errno));
    free(path);
    return pid;
}

int process_wait(pid_t pid)
{
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

char *process_describe_end(int status)
{
    if (WIFEXITED(status))
        return mem_format("exited with status %d", WEXITSTATUS(status));
    return mem_format("was ended by signal %d (%s)", WTERMSIG(status), strsignal(WTERMSIG(status)));
}

int process_watch_stop_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    /* Under nohup it is ignored, and blocking it would undo that. */
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN)
        sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    int watch = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (watch < 0)
        err(EXIT_FAILURE, "cannot watch for signals");
    return watch;
}

int process_take_signal(int watch)
{
    struct signalfd_siginfo caught;
    return read(watch, &caught, sizeof caught) == sizeof caught ? (int)caught.ssi_signo : 0;
}
