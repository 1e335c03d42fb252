#include "common/game_hash.h"

#include "common/memory.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

uint64_t game_hash(const char *path)
{
    char *plain = mem_format("%s", path);
    for (char *at = plain; *at; at++)
        *at = (char)(*at == '\\' ? '/' : tolower((unsigned char)*at));
    uint64_t hash = XXH64(plain, strlen(plain), 0);
    free(plain);
    return hash;
}

struct hashed_name game_hashed_name(uint64_t hash)
{
    struct hashed_name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64 ".tex", hash);
    return name;
}
