#pragma once

#include <stdbool.h>

/* Leaves this thread, and those that it starts, only the system calls of baking. Others fail with
 * ENOSYS, so none makes a socket or a process, signals another, or changes a file that exists. */
bool system_calls_restrict(void);
