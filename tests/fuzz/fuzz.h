/* What the libFuzzer programs share. */
#pragma once

#include "common/settings.h"

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Resolves settings given as JSON text, or aborts. The caller releases the result, which must
 * outlive `settings`. */
json_t *fuzz_settings(const char *text, struct settings *settings);

/* Aborts, which libFuzzer reports, unless the promise holds. */
static inline void fuzz_expect(bool promise)
{
    if (!promise)
        __builtin_trap();
}
