/* What the tests of input share: uploads made from text, and settings made from JSON. */
#pragma once

#include "common/memory.h"
#include "tests/support/suite.h"
#include "worker/input/files.h"

#include <math.h>
#include <string.h>

struct job {
    json_t *resolved;
    struct settings settings;
    struct report report;
    struct error error;
    struct files *files; /* NULL if they were refused */
};

/* The uploads' roles may be left out: the first is the scene and the others are files. They end at
 * one without a name. `settings` is JSON in which ' stands for ". */
struct job job_open(const char *settings, const struct file *uploads);
#define JOB(settings, ...) job_open(settings, (struct file[]){__VA_ARGS__, {0}})
void job_close(struct job *job);

struct file text_file(const char *name, const char *text);
struct file buffer_file(const char *name, struct buffer buffer);

/* A copy with " for each ', for the caller to free. */
char *requote(const char *text);

struct buffer read_path(const char *path);
/* A file of tests/input/data. */
struct buffer read_fixture(const char *name);

/* 8-bit images with 1 to 4 channels. */
struct buffer make_png(int width, int height, int channels, const uint8_t *pixels);
struct buffer make_tga(int width, int height, int channels, const uint8_t *pixels);
struct buffer make_hdr(int width, int height, const float *rgb);

/* Whether one of the array's strings holds `part`. */
bool any_holds(const json_t *strings, const char *part);

#define assert_holds(text, part) \
    ck_assert_msg(strstr(text, part), "\"%s\" lacks \"%s\"", text, part)
#define assert_near(value, wanted) \
    ck_assert_double_eq_tol(value, wanted, 1e-4 * (1 + fabs(1.0 * (wanted))))
#define assert_vec3(vector, wanted_x, wanted_y, wanted_z) \
    do {                                                  \
        vec3 got = (vector);                              \
        assert_near(got.x, wanted_x);                     \
        assert_near(got.y, wanted_y);                     \
        assert_near(got.z, wanted_z);                     \
    } while (0)
