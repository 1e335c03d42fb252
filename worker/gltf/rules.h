/* Control over nodes, lights and materials, from glTF extras and from the settings' rules. */
#pragma once

#include "common/settings_table.h"
#include "worker/base/report.h"
#include "worker/base/vec.h"

#include <stdint.h>

/* One setting that lists rules or bare patterns. */
struct rules {
    const struct setting *setting;
    const json_t *list;
    size_t count;
    char **patterns; /* with their case folded */
    bool *matched;
    struct report *report;
};

/* What has been said about one object, for each field of a rule. {0} is nothing. A later rule
 * outranks an earlier one, and any rule outranks extras. */
#define MAX_RULE_FIELDS 8
struct controls {
    const json_t *values[MAX_RULE_FIELDS];
    uint32_t ranks[MAX_RULE_FIELDS];
};

/* `key` names the setting whose value is `list`. */
struct rules rules_open(const char *key, const json_t *list, struct report *report);

/* If `warn`, warns of each rule that never matched. */
void rules_close(struct rules *rules, bool warn);

/* Adds the rules that match `name`, which may be empty, and says whether any did. */
bool rules_match(struct rules *rules, const char *name, struct controls *controls);

/* The number of the first rule that matches `name`, or the number of rules if none does. */
size_t rules_first_match(struct rules *rules, const char *name);

/* Adds a glTF object's extras, over any that came before. With `only`, just that key. */
void rules_add_extras(const struct rules *rules, const json_t *object, const char *only,
                      struct controls *controls);

/* The value of a field, or NULL. */
const json_t *rules_value(const struct rules *rules, const struct controls *controls,
                          const char *key);
bool rules_flag(const struct rules *rules, const struct controls *controls, const char *key,
                bool fallback);
float rules_number(const struct rules *rules, const struct controls *controls, const char *key,
                   float fallback);
/* Leaves `color` and is false if the field is not set. */
bool rules_color(const struct rules *rules, const struct controls *controls, const char *key,
                 vec3 *color);
