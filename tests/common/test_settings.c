#include "common/memory.h"
#include "common/setting_value.h"
#include "common/settings.h"
#include "tests/support/suite.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *key, *text, *json;
} spellings[] = {
    {"outputs", "Probes, lightmap", "{\"outputs\": [\"lightmap\", \"probes\"]}"},
    {"quality", "FINAL", "{\"quality\": \"final\"}"},
    {"lightmap.size", "512.0", "{\"lightmap\": {\"size\": 512}}"},
    {"sky.color", "0.5, 0.25,1", "{\"sky.color\": [0.5, 0.25, 1]}"},
    {"sky.color", "2", "{\"sky\": {\"color\": [2, 2, 2]}}"},
    {"output_name", "12", "{\"output_name\": \"12\"}"},
    {"volume.min", "-1, 2,3", "{\"volume.min\": [-1, 2, 3]}"},
    {"volume.points", "[[1, 2, 3]]", "{\"volume\": {\"points\": [[1, 2, 3.0]]}}"},
    {"lightgrid.light_scale", "auto", "{\"lightgrid.light_scale\": \"AUTO\"}"},
    {"exposure", "Auto", "{\"exposure\": null}"},
    {"lightmap.only", "Wall*,Floor", "{\"lightmap.only\": [\"Wall*\", \"Floor\"]}"},
};

START_TEST(text_and_json_reach_the_same_settings)
{
    struct error error;
    json_t *typed = json_object(), *written = json_loads(spellings[_i].json, 0, NULL);
    ck_assert_msg(settings_set_text(typed, spellings[_i].key, spellings[_i].text, &error), "%s",
                  error.message);
    json_t *first = settings_resolve(typed, &error), *second = settings_resolve(written, &error);
    ck_assert(json_equal(first, second));
    json_decref(typed);
    json_decref(written);
    json_decref(first);
    json_decref(second);
}
END_TEST

static const struct {
    const char *key, *text, *message;
} mistakes[] = {
    {"lightmap.sise", "64", "did you mean \"lightmap.size\""},
    {"size", "64", "did you mean \"lightmap.size\""},
    {"bounces", "65", "bounces must be a whole number from 0 to 64, not 65"},
    {"bounces", "1.5", "whole number"},
    {"quality", "best", "one of draft, standard, final"},
    {"outputs", "", "outputs must be"},
    {"sky.color", "1,2", "[r, g, b]"},
    {"sky.color", "[1,2,3,4]", "[r, g, b]"},
    {"sky.color", "1,nan,3", "[r, g, b]"},
    {"volume.points", "[1, 2, 3]", "a list of up to 4096 [x, y, z]"},
    {"volume.points", "[[1, 2]]", "volume.points must be"},
    {"lightgrid.bounds", "[0.5, 10]", "lightgrid.bounds must be"},
    {"output_name", "../up", "output_name must be"},
    {"output_name", "\xff", "not valid UTF-8"},
    {"rules.nodes", "[{\"lightmap\": false}]", "rules.nodes[0]: "},
    {"rules.lights", "[{\"match\": \"*\", \"bakes\": \"none\"}]", "did you mean \"bake\""},
};

START_TEST(a_mistake_is_named)
{
    struct error error;
    json_t *given = json_object();
    ck_assert(!settings_set_text(given, mistakes[_i].key, mistakes[_i].text, &error));
    ck_assert_int_eq(error.code, ERROR_BAD_SETTING);
    ck_assert_msg(strstr(error.message, mistakes[_i].message), "%s", error.message);
    json_decref(given);
}
END_TEST

START_TEST(defaults_load_as_values)
{
    struct error error;
    struct settings settings;
    json_t *resolved = settings_resolve(NULL, &error);
    ck_assert(settings_load(resolved, &settings, &error));
    ck_assert_int_eq(settings.outputs, OUTPUT_LIGHTMAP);
    ck_assert_int_eq(settings.quality, QUALITY_STANDARD);
    ck_assert_int_eq(settings.bounces, 4);
    ck_assert_int_eq(settings.lightmap.size, 2048);
    ck_assert_int_eq(settings.lightmap.samples, 0);
    ck_assert(isnan(settings.exposure) && isnan(settings.lightgrid.bounds[1]));
    ck_assert_str_eq(settings.output_name, "");
    json_decref(resolved);
}
END_TEST

static const struct {
    const char *given;
    float height;
} heights[] = {
    {"{\"target\": \"unity\"}", 1},
    {"{\"target\": \"League\"}", 150},
    {"{\"lightgrid.sample_height\": 1, \"target\": \"league\"}", 1},
};

START_TEST(a_target_changes_only_defaults)
{
    struct error error;
    struct settings settings;
    json_t *given = json_loads(heights[_i].given, 0, NULL);
    json_t *resolved = settings_resolve(given, &error);
    ck_assert(settings_load(resolved, &settings, &error));
    ck_assert_float_eq(settings.lightgrid.sample_height, heights[_i].height);
    json_decref(given);
    json_decref(resolved);
}
END_TEST

#define HEADING "| Key | Default | Accepts | Meaning |\n"

static void print_table(FILE *stream)
{
    fputs(HEADING "|---|---|---|---|\n", stream);
    for (const struct setting *row = settings_table; row->key; row++) {
        char *expected = setting_expectation(row);
        fprintf(stream, "| `%s` | ", row->key);
        setting_print_defaults(row, stream);
        fprintf(stream, " | %s | %s |\n", expected, row->help);
        free(expected);
    }
}

/* The table is the end of the page. */
START_TEST(the_manual_has_the_current_table)
{
    char *path = mem_format("%s/docs/settings.md", getenv("BAKEFARM_SOURCE")), *page = NULL, *table;
    size_t room = 0, size;
    FILE *file = fopen(path, getenv("BAKEFARM_REWRITE") ? "r+" : "r"),
         *memory = open_memstream(&table, &size);
    ck_assert_msg(file && getdelim(&page, &room, '\0', file) > 0, "cannot read %s", path);
    print_table(memory);
    fclose(memory);
    const char *old = strstr(page, HEADING);
    ck_assert_ptr_nonnull(old);
    if (getenv("BAKEFARM_REWRITE")) {
        file = freopen(path, "w", file);
        fprintf(file, "%.*s%s", (int)(old - page), page, table);
    } else {
        ck_assert_msg(strcmp(old, table) == 0,
                      "docs/settings.md is out of date: run make settings-doc");
    }
    fclose(file);
    free(path);
    free(page);
    free(table);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, text_and_json_reach_the_same_settings, 0, COUNT_OF(spellings));
    tcase_add_loop_test(tests, a_mistake_is_named, 0, COUNT_OF(mistakes));
    tcase_add_test(tests, defaults_load_as_values);
    tcase_add_loop_test(tests, a_target_changes_only_defaults, 0, COUNT_OF(heights));
    tcase_add_test(tests, the_manual_has_the_current_table);
}
