/* What this process may use of its machine, which in a container or a batch job is not all of it.
 * `root` is put before the paths of /proc and /sys; only tests pass anything but "". */
#pragma once

#include <stdint.h>

/* The cores that it may run on, or its control groups' CPU quota rounded up, whichever is less. */
int machine_cores(const char *root);

/* In bytes: the least of the machine's memory, its control groups' limits and its own. */
int64_t machine_memory(const char *root);
