/* One setting's value: reading it from text, checking it and describing it. */
#pragma once

#include "common/error.h"
#include "common/settings_table.h"

#include <jansson.h>

/* The row of `table` with this key. The error names the nearest key that there is. */
const struct setting *setting_find(const struct setting *table, const char *key,
                                   struct error *error);

/* Each returns a new reference to the value in its one canonical form. */
json_t *setting_check(const struct setting *row, const json_t *value, struct error *error);
json_t *setting_parse(const struct setting *row, const char *text, struct error *error);
json_t *setting_default(const struct setting *row);

/* Writes a canonical value into the field that the row's type calls for. */
void setting_store(const struct setting *row, const json_t *value, void *field);

/* What the row accepts, such as "a whole number from 0 to 64", for the caller to free. */
char *setting_expectation(const struct setting *row);

/* Such as "1; 150 for league". */
void setting_print_defaults(const struct setting *row, FILE *stream);
