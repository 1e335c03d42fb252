/* A program's command line, as tables. They drive parsing, --help, the manual page and the shells'
 * completion. The functions may end the process, so they come before any work. */
#pragma once

#include "common/memory.h"

#include <stdbool.h>
#include <stdint.h>

#define EXIT_USAGE 2

typedef ARRAY(const char *) text_list;

enum option_type {
    OPTION_FLAG,
    OPTION_TEXT,
    OPTION_TEXTS, /* it may be repeated */
    OPTION_INTEGER,
    OPTION_SIZE,
    OPTION_NUMBER,
};

/* Where an option's value goes. The member's type says how it is read. */
// clang-format off
#define OPTION_AT(holder, member)                                                           \
    .offset = offsetof(holder, member),                                                     \
    .type = _Generic(((holder *)0)->member,                                            \
                     bool: OPTION_FLAG, const char *: OPTION_TEXT, text_list: OPTION_TEXTS, \
                     int: OPTION_INTEGER, int64_t: OPTION_SIZE, double: OPTION_NUMBER)
// clang-format on

/* Each table ends with a row that has no name. */
struct option_row {
    const char *name;
    const char *value; /* such as DIR; NULL for a flag. If it has an equals sign, values need one */
    const char *help;
    size_t offset;
    enum option_type type;
    int min, max; /* of a number; a size has only the first */
    char letter;
    bool once;          /* giving it twice is a mistake */
    bool takes_setting; /* the shell offers the settings' keys */
};

struct command_row {
    const char *name; /* one word or two */
    const char *usage, *summary;
    const char *options; /* the names of those that it takes, between spaces */
    const void *action;  /* the program's own */
    int min_operands, max_operands;
    bool takes_numbers; /* which may be negative, and then look like options */
};

struct term {
    const char *name, *help;
};

struct program {
    const char *name, *usage;
    const char *summary; /* a phrase */
    const char *description;
    const struct option_row *options;
    const struct command_row *commands; /* this and the next two may be NULL */
    const struct term *variables, *statuses;
    bool lists_settings;
};

struct invocation {
    const struct command_row *command; /* NULL if the program has none */
    char **operands;
    int operand_count;
};

/* Writes each option that is given into `values`, which holds the defaults. Texts are borrowed from
 * `words`. It exits on a mistake, and after --help, --version and --generate. */
struct invocation options_parse(const struct program *program, int count, char **words,
                                void *values);

/* Says what is wrong, unless `format` is NULL because getopt has, and points to --help. */
_Noreturn void options_refuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A number of bytes, such as 500M or 1.5G. The units K, M, G and T are powers of 1024. */
int64_t options_size(const char *option, const char *text);

/* What every program takes. */
extern const struct option_row standard_options[];

/* With no command, any option is taken. */
bool command_takes(const struct command_row *command, const struct option_row *option);
