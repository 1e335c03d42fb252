/* League of Legends names its files by hashes of their paths. */
#pragma once

#include <stdint.h>

/* Of a path in any letter case, with either kind of slash. */
uint64_t game_hash(const char *path);

/* What a texture is called when only its hash is known: "0123456789abcdef.tex". */
struct hashed_name {
    char text[sizeof "0123456789abcdef.tex"];
};
struct hashed_name game_hashed_name(uint64_t hash);
