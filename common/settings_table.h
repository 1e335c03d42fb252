/* The rows behind settings.h. */
#pragma once

#include "common/settings.h"

#include <stdbool.h>
#include <stddef.h>

enum setting_type {
    SETTING_INTEGER,  /* int */
    SETTING_NUMBER,   /* float */
    SETTING_BOOLEAN,  /* bool */
    SETTING_CHOICE,   /* int: the index in `choices` */
    SETTING_CHOICES,  /* int: a bit for each of `choices` */
    SETTING_TEXT,     /* const char * */
    SETTING_NAME,     /* const char *, fit to start a file's name */
    SETTING_COLOR,    /* float[3] */
    SETTING_PAIR,     /* float[2] */
    SETTING_VECTOR,   /* float[3] */
    SETTING_POINTS,   /* const json_t *: an array of [x, y, z] */
    SETTING_PATTERNS, /* const json_t *: an array of texts */
    SETTING_RULES,    /* const json_t *: an array of objects whose keys are `fields` */
};

/* Tables end with a row that has no key. */
struct setting {
    const char *key;
    enum setting_type type;
    bool takes_auto; /* although its default is not "auto" */
    size_t offset;   /* in struct settings */
    /* The default, as it would be typed. With "auto" or NULL the setting may stay unset. */
    const char *initial;
    const char *by_target[TARGET_COUNT]; /* replaces `initial` under a target, unless NULL */
    double min, max;
    const char *const *choices; /* ends with NULL */
    const struct setting *fields;
    const char *help;
};

extern const struct setting settings_table[];
extern const char *const target_names[TARGET_COUNT + 1];
