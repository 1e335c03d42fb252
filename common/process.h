/* Starting the programs that are installed beside this one. */
#pragma once

#include "common/error.h"

#include <sys/types.h>

struct process_options {
    const char *const *arguments; /* the program's name first and NULL last */
    int input, output;            /* for its standard streams; 0 leaves it this process's */
    int death_signal;             /* what it gets when the calling thread ends, however it ends */
    char *const *environment;     /* NULL for this process's */
};

/* Returns the process id, or -1. The child is in a process group of its own, so that Ctrl-C reaches
 * only its parent, which then ends things in order. */
pid_t process_start(const struct process_options *options, struct error *error);

/* Waits for the child to end, and returns its status as waitpid gives it. */
int process_wait(pid_t pid);

/* "exited with status 1" or "was ended by signal 11 (Segmentation fault)". The caller frees it. */
char *process_describe_end(int status);

/* Blocks SIGINT, SIGTERM and SIGHUP, and returns a descriptor that is readable once one has come.
 * Also ignores SIGPIPE. Call it before any thread starts. */
int process_watch_stop_signals(void);

/* The next signal that has come to that descriptor, or 0. */
int process_take_signal(int watch);
