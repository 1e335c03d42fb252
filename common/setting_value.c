#include "common/setting_value.h"

#include "common/memory.h"

#include <ctype.h>
#include <math.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

enum {
    LONGEST_KEY = 64,
    LONGEST_NAME = 100,
    LONGEST_TEXT = 1024,
    LONGEST_LIST = 4096
};

/* Levenshtein's distance, ignoring case. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t length_a = strnlen(a, LONGEST_KEY), length_b = strnlen(b, LONGEST_KEY);
    size_t row[LONGEST_KEY + 1];
    for (size_t j = 0; j <= length_b; j++)
        row[j] = j;
    for (size_t i = 1; i <= length_a; i++) {
        size_t diagonal = row[0];
        row[0] = i;
        for (size_t j = 1; j <= length_b; j++) {
            size_t change =
                diagonal + (tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]));
            size_t gap = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = change < gap ? change : gap;
        }
    }
    return row[length_b];
}

const struct setting *setting_find(const struct setting *table, const char *key,
                                   struct error *error)
{
    for (const struct setting *row = table; row->key; row++)
        if (strcmp(row->key, key) == 0)
            return row;
    const char *nearest = "";
    size_t least = SIZE_MAX;
    for (const struct setting *row = table; row->key; row++) {
        /* People also leave out the group: "size" for "lightmap.size". */
        const char *dot = strchr(row->key, '.');
        size_t distance = edit_distance(key, dot && !strchr(key, '.') ? dot + 1 : row->key);
        if (distance < least) {
            least = distance;
            nearest = row->key;
        }
    }
    error_format(error, ERROR_BAD_SETTING, "unknown setting \"%.100s\"; did you mean \"%s\"?", key,
                 nearest);
    return NULL;
}

static void append(char **list, const char *word)
{
    char *longer = mem_format("%s%s%s", *list ? *list : "", *list ? ", " : "", word);
    free(*list);
    *list = longer;
}

char *setting_expectation(const struct setting *row)
{
    static const char *const phrases[] = {
        [SETTING_INTEGER] = "a whole number",
        [SETTING_NUMBER] = "a number",
        [SETTING_BOOLEAN] = "true or false",
        [SETTING_CHOICE] = "one of",
        [SETTING_CHOICES] = "one or more of",
        [SETTING_TEXT] = "a text",
        [SETTING_NAME] =
            "a file name with no folder, leading dot or character that Windows forbids",
        [SETTING_COLOR] = "[r, g, b], each",
        [SETTING_PAIR] = "two numbers, each",
        [SETTING_VECTOR] = "[x, y, z], each",
        [SETTING_POINTS] = "a list of up to 4096 [x, y, z], each",
        [SETTING_PATTERNS] = "a list of name patterns",
        [SETTING_RULES] = "a list of objects with the keys",
    };
    if (row->max > row->min)
        return mem_format("%s from %.10g to %.10g%s", phrases[row->type], row->min, row->max,
                          row->takes_auto ? ", or auto" : "");
    char *list = NULL;
    for (size_t i = 0; row->choices && row->choices[i]; i++)
        append(&list, row->choices[i]);
    for (const struct setting *field = row->fields; field && field->key; field++)
        append(&list, field->key);
    char *text = mem_format("%s%s%s", phrases[row->type], list ? " " : "", list ? list : "");
    free(list);
    return text;
}

static int choice_index(const struct setting *row, const json_t *value)
{
    for (int i = 0; json_is_string(value) && row->choices[i]; i++)
        if (strcasecmp(row->choices[i], json_string_value(value)) == 0)
            return i;
    return -1;
}

/* 0 if any item is not a choice. */
static int choice_bits(const struct setting *row, const json_t *list)
{
    int bits = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        int index = choice_index(row, json_array_get(list, i));
        if (index < 0)
            return 0;
        bits |= 1 << index;
    }
    return bits;
}

static size_t vector_length(const struct setting *row)
{
    return row->type == SETTING_PAIR ? 2 : 3;
}

static bool in_range(const struct setting *row, const json_t *value)
{
    double number = json_number_value(value);
    return json_is_number(value) && number >= row->min && number <= row->max;
}

static bool is_text(const json_t *value)
{
    return json_is_string(value) && json_string_length(value) <= LONGEST_TEXT;
}

static bool is_file_name(const json_t *value)
{
    const char *name = json_string_value(value);
    if (!name || name[0] == '.' || strlen(name) > LONGEST_NAME || strpbrk(name, "/\\<>:\"|?*"))
        return false;
    while (*name && !iscntrl((unsigned char)*name))
        name++;
    return !*name;
}

/* Splits "a, b" or "[a, b]" at its commas. Items that are JSON numbers become numbers. */
static json_t *split(const char *text, bool numbers)
{
    json_t *list = json_array();
    while (*(text += strspn(text, numbers ? "[], " : ", "))) {
        size_t length = strcspn(text, numbers ? "]," : ","), trimmed = length;
        while (text[trimmed - 1] == ' ')
            trimmed--;
        json_t *item = numbers ? json_loadb(text, trimmed, JSON_DECODE_ANY, NULL)
                               : json_stringn(text, trimmed);
        json_array_append_new(list, item ? item : json_null());
        text += length;
    }
    return list;
}

static json_t *canonical_vector(const struct setting *row, const json_t *value)
{
    json_t *vector = json_array();
    for (size_t i = 0; i < vector_length(row); i++) {
        /* One number stands for all. */
        const json_t *item = json_is_array(value) ? json_array_get(value, i) : value;
        if (!in_range(row, item) || json_array_size(value) > vector_length(row)) {
            json_decref(vector);
            return NULL;
        }
        json_array_append_new(vector, json_real(json_number_value(item)));
    }
    return vector;
}

static json_t *canonical_points(const struct setting *row, const json_t *list)
{
    json_t *points =
        json_is_array(list) && json_array_size(list) <= LONGEST_LIST ? json_array() : NULL;
    for (size_t i = 0; points && i < json_array_size(list); i++) {
        const json_t *point = json_array_get(list, i);
        if (!json_is_array(point) || json_array_append_new(points, canonical_vector(row, point))) {
            json_decref(points);
            return NULL;
        }
    }
    return points;
}

static json_t *canonical_list(const struct setting *row, const json_t *list)
{
    if (!json_is_array(list) || json_array_size(list) > LONGEST_LIST)
        return NULL;
    if (row->type == SETTING_PATTERNS) {
        for (size_t i = 0; i < json_array_size(list); i++)
            if (!is_text(json_array_get(list, i)))
                return NULL;
        return json_deep_copy(list);
    }
    int bits = choice_bits(row, list);
    json_t *chosen = bits ? json_array() : NULL;
    for (int i = 0; bits >> i; i++)
        if (bits >> i & 1)
            json_array_append_new(chosen, json_string(row->choices[i]));
    return chosen;
}

/* NULL if the value does not fit the row. */
static json_t *canonical(const struct setting *row, const json_t *value)
{
    double number = json_number_value(value);
    switch (row->type) {
    case SETTING_INTEGER:
        return in_range(row, value) && number == floor(number) ? json_integer((json_int_t)number)
                                                               : NULL;
    case SETTING_NUMBER:
        return in_range(row, value) ? json_real(number) : NULL;
    case SETTING_BOOLEAN:
        return json_is_boolean(value) ? json_deep_copy(value) : NULL;
    case SETTING_CHOICE: {
        int index = choice_index(row, value);
        return index < 0 ? NULL : json_string(row->choices[index]);
    }
    case SETTING_TEXT:
        return is_text(value) ? json_deep_copy(value) : NULL;
    case SETTING_NAME:
        return is_file_name(value) ? json_deep_copy(value) : NULL;
    case SETTING_COLOR:
    case SETTING_PAIR:
    case SETTING_VECTOR:
        return canonical_vector(row, value);
    case SETTING_POINTS:
        return canonical_points(row, value);
    case SETTING_CHOICES:
    case SETTING_PATTERNS: {
        json_t *items = json_is_string(value) ? split(json_string_value(value), false) : NULL;
        json_t *list = canonical_list(row, items ? items : value);
        json_decref(items);
        return list;
    }
    case SETTING_RULES:
        break;
    }
    return NULL;
}

static json_t *refuse(const struct setting *row, const json_t *value, struct error *error)
{
    char *expected = setting_expectation(row);
    char *got = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
    error_format(error, ERROR_BAD_SETTING, "%s must be %s, not %.100s", row->key, expected,
                 got ? got : "that");
    free(expected);
    free(got);
    return NULL;
}

static bool check_rule(const struct setting *row, json_t *rule, struct error *error)
{
    if (!json_object_get(rule, "match"))
        return error_set(error, ERROR_BAD_SETTING, "a rule is an object with the key \"match\"");
    for (void *at = json_object_iter(rule); at; at = json_object_iter_next(rule, at)) {
        const struct setting *field = setting_find(row->fields, json_object_iter_key(at), error);
        if (!field)
            return false;
        json_t *checked = canonical(field, json_object_iter_value(at));
        if (!checked)
            return refuse(field, json_object_iter_value(at), error) != NULL;
        json_object_iter_set_new(rule, at, checked);
    }
    return true;
}

static json_t *check_rules(const struct setting *row, const json_t *value, struct error *error)
{
    if (!json_is_array(value) || json_array_size(value) > LONGEST_LIST)
        return refuse(row, value, error);
    json_t *rules = json_deep_copy(value);
    for (size_t i = 0; i < json_array_size(rules); i++) {
        if (!check_rule(row, json_array_get(rules, i), error)) {
            error_format_context(error, "%s[%zu]", row->key, i);
            json_decref(rules);
            return NULL;
        }
    }
    return rules;
}

static bool is_auto(const char *text)
{
    return text && strcasecmp(text, "auto") == 0;
}

json_t *setting_check(const struct setting *row, const json_t *value, struct error *error)
{
    if (!row->initial && json_is_null(value))
        return json_null();
    if ((row->takes_auto || is_auto(row->initial)) &&
        (json_is_null(value) || is_auto(json_string_value(value))))
        return json_string("auto");
    if (row->type == SETTING_RULES)
        return check_rules(row, value, error);
    json_t *checked = canonical(row, value);
    return checked ? checked : refuse(row, value, error);
}

json_t *setting_parse(const struct setting *row, const char *text, struct error *error)
{
    json_t *value = NULL;
    if (row->type != SETTING_TEXT && row->type != SETTING_NAME)
        value = json_loads(text, JSON_DECODE_ANY, NULL);
    if (row->type == SETTING_PATTERNS && !json_is_array(value)) {
        json_decref(value);
        value = NULL;
    }
    if (!value &&
        (row->type == SETTING_COLOR || row->type == SETTING_PAIR || row->type == SETTING_VECTOR) &&
        strchr(text, ','))
        value = split(text, true);
    if (!value && !(value = json_string(text))) {
        error_format(error, ERROR_BAD_SETTING, "%s is not valid UTF-8", row->key);
        return NULL;
    }
    json_t *checked = setting_check(row, value, error);
    json_decref(value);
    return checked;
}

json_t *setting_default(const struct setting *row)
{
    struct error unused;
    return row->initial ? setting_parse(row, row->initial, &unused) : json_null();
}

static float number_or_nan(const json_t *value)
{
    return json_is_number(value) ? (float)json_number_value(value) : NAN;
}

void setting_store(const struct setting *row, const json_t *value, void *field)
{
    switch (row->type) {
    case SETTING_INTEGER:
        *(int *)field = (int)json_number_value(value);
        break;
    case SETTING_NUMBER:
        *(float *)field = number_or_nan(value);
        break;
    case SETTING_BOOLEAN:
        *(bool *)field = json_is_true(value);
        break;
    case SETTING_CHOICE:
        *(int *)field = choice_index(row, value);
        break;
    case SETTING_CHOICES:
        *(int *)field = choice_bits(row, value);
        break;
    case SETTING_TEXT:
    case SETTING_NAME:
        *(const char **)field = json_is_string(value) ? json_string_value(value) : "";
        break;
    case SETTING_COLOR:
    case SETTING_PAIR:
    case SETTING_VECTOR:
        for (size_t i = 0; i < vector_length(row); i++)
            ((float *)field)[i] = number_or_nan(json_array_get(value, i));
        break;
    case SETTING_POINTS:
    case SETTING_PATTERNS:
    case SETTING_RULES:
        *(const json_t **)field = value;
        break;
    }
}

void setting_print_defaults(const struct setting *row, FILE *stream)
{
    fputs(row->initial ? row->initial : "none", stream);
    for (int target = 0; target < TARGET_COUNT; target++)
        if (row->by_target[target])
            fprintf(stream, "; %s for %s", row->by_target[target], target_names[target]);
}
