/* Text that comes from users' files. */
#pragma once

#include "common/error.h"

#include <jansson.h>

/* Replaces each byte that is not part of valid UTF-8, and each control character, with '?', so
 * that the text is safe in JSON, logs and terminals. */
void text_repair(char *text);

/* Whether text_repair would leave it as it is. */
bool text_is_clean(const char *text);

/* A new string, repaired. */
json_t *text_to_json(const char *text);

/* A new {"code", "message"}. */
json_t *error_to_json(const struct error *error);

/* Parses a JSON file, with or without a byte order mark. On failure the error has `code` and
 * gives `name`, line and column. */
json_t *text_parse_json(const void *data, size_t size, const char *name, enum error_code code,
                        struct error *error);
