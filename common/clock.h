/* Time in seconds. */
#pragma once

#include <time.h>

static inline double clock_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* For deadlines and durations. It starts anew when the machine does. */
static inline double clock_steady(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

/* Since 1970, for what is stored. */
static inline double clock_wall(void)
{
    return clock_read(CLOCK_REALTIME);
}
