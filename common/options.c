#include "common/options.h"

#include "common/completion.h"
#include "common/manual.h"
#include "common/version.h"

#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define MAX_OPTIONS 64
#define SIZE_REFUSAL "%s takes a size such as 500M or 8G, not '%s'"

struct standard {
    bool help, version;
    const char *generate;
};

const struct option_row standard_options[] = {
    {"help", NULL, "Print the help", OPTION_AT(struct standard, help), .letter = 'h'},
    {"version", NULL, "Print the version", OPTION_AT(struct standard, version)},
    {"generate", "WHAT", "Print the manual page (man), or completion for bash, zsh or fish",
     OPTION_AT(struct standard, generate)},
    {0},
};

/* The options as getopt wants them. Its code for one is its letter, or its index past all those. */
struct parser {
    struct entry {
        const struct option_row *row;
        void *field;
        bool given;
    } entries[MAX_OPTIONS];
    struct option known[MAX_OPTIONS + 1];
    char letters[2 * MAX_OPTIONS + 1];
    int count;
};

void options_refuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (format)
        vwarnx(format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try '%s --help'.\n", program_invocation_short_name);
    exit(EXIT_USAGE);
}

int64_t options_size(const char *option, const char *text)
{
    static const char units[] = "KMGT";
    char *end;
    double number = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    double bytes = unit ? ldexp(number, 10 * (int)(unit - units + 1)) : number;
    if (end == text || (unit ? end[1] : *end) || !(bytes >= 0 && bytes < 0x1p62))
        options_refuse(SIZE_REFUSAL, option, text);
    return (int64_t)bytes;
}

static double read_number(const struct option_row *row, const char *text)
{
    char *end;
    bool whole = row->type == OPTION_INTEGER;
    double value = whole ? (double)strtol(text, &end, 10) : strtod(text, &end);
    if (end == text || *end || !(value >= row->min && value <= row->max))
        options_refuse("--%s takes a %snumber from %d to %d, not '%s'", row->name,
                       whole ? "whole " : "", row->min, row->max, text);
    return value;
}

static int64_t read_size(const struct option_row *row, const char *text)
{
    char option[64];
    snprintf(option, sizeof option, "--%s", row->name);
    int64_t size = options_size(option, text);
    if (size < row->min)
        options_refuse(SIZE_REFUSAL, option, text);
    return size;
}

static void store(struct entry *entry, const char *text)
{
    const struct option_row *row = entry->row;
    if (row->once && entry->given)
        options_refuse("--%s is given twice", row->name);
    if (row->value && strchr(row->value, '=') && !strchr(text, '='))
        options_refuse("--%s takes %s, not '%s'", row->name, row->value, text);
    entry->given = true;
    switch (row->type) {
    case OPTION_FLAG:
        *(bool *)entry->field = true;
        break;
    case OPTION_TEXT:
        *(const char **)entry->field = text;
        break;
    case OPTION_TEXTS:
        ARRAY_PUSH(*(text_list *)entry->field, text);
        break;
    case OPTION_INTEGER:
        *(int *)entry->field = (int)read_number(row, text);
        break;
    case OPTION_SIZE:
        *(int64_t *)entry->field = read_size(row, text);
        break;
    case OPTION_NUMBER:
        *(double *)entry->field = read_number(row, text);
        break;
    }
}

static void add_options(struct parser *parser, const struct option_row *rows, void *values)
{
    for (const struct option_row *row = rows; row->name && parser->count < MAX_OPTIONS; row++) {
        int index = parser->count++;
        parser->entries[index] = (struct entry){row, .field = (char *)values + row->offset};
        parser->known[index] =
            (struct option){row->name, row->value ? required_argument : no_argument, NULL,
                            row->letter ? row->letter : UCHAR_MAX + 1 + index};
        if (row->letter)
            sprintf(strchr(parser->letters, '\0'), row->value ? "%c:" : "%c", row->letter);
    }
}

static void read_options(struct parser *parser, int count, char **words)
{
    for (int code; (code = getopt_long(count, words, parser->letters, parser->known, NULL)) >= 0;) {
        int index = 0;
        while (index < parser->count && parser->known[index].val != code)
            index++;
        if (index == parser->count)
            options_refuse(NULL);
        store(&parser->entries[index], optarg);
    }
}

static bool starts_with_word(const char *name, const char *word)
{
    size_t length = strcspn(name, " ");
    return word && strlen(word) == length && strncmp(name, word, length) == 0;
}

/* The one that the first words name, or NULL. */
static const struct command_row *find_command(const struct program *program, char **words)
{
    for (const struct command_row *row = program->commands; row && row->name; row++) {
        const char *space = strchr(row->name, ' ');
        if (starts_with_word(row->name, words[0]) &&
            (!space || starts_with_word(space + 1, words[1])))
            return row;
    }
    return NULL;
}

static _Noreturn void refuse_command(const struct program *program, char **words)
{
    if (!words[0])
        options_refuse("name a command");
    for (const struct command_row *row = program->commands; row->name; row++)
        if (starts_with_word(row->name, words[0]) && words[1])
            options_refuse("there is no command '%s %s'", words[0], words[1]);
    options_refuse("there is no command '%s'", words[0]);
}

bool command_takes(const struct command_row *command, const struct option_row *option)
{
    if (!command)
        return true;
    for (const char *at = command->options; *at; at += strspn(at, " ")) {
        if (starts_with_word(at, option->name))
            return true;
        at += strcspn(at, " ");
    }
    return false;
}

static void check_usage(const struct program *program, const struct parser *parser,
                        const struct invocation *invocation)
{
    const struct command_row *command = invocation->command;
    for (const struct entry *entry = parser->entries; entry < parser->entries + parser->count;
         entry++)
        if (entry->given && !command_takes(command, entry->row))
            options_refuse("%s takes no --%s; usage: %s %s %s", command->name, entry->row->name,
                           program->name, command->name, command->usage);
    if (invocation->operand_count < command->min_operands ||
        invocation->operand_count > command->max_operands)
        options_refuse("usage: %s %s %s", program->name, command->name, command->usage);
}

static void obey(const struct program *program, const struct command_row *command,
                 const struct standard *standard)
{
    if (standard->help)
        manual_print_help(program, command);
    else if (standard->version)
        printf("%s %s\n", program->name, baker_version);
    else if (!standard->generate)
        return;
    else if (strcmp(standard->generate, "man") == 0)
        manual_print_page(program);
    else if (!completion_print(program, standard->generate))
        options_refuse("--generate takes man, bash, zsh or fish, not '%s'", standard->generate);
    exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

struct invocation options_parse(const struct program *program, int count, char **words,
                                void *values)
{
    struct standard standard = {0};
    struct parser parser = {0};
    add_options(&parser, program->options, values);
    add_options(&parser, standard_options, &standard);
    const struct command_row *first = count > 2 ? find_command(program, words + 1) : NULL;
    if (!first || !first->takes_numbers || words[2][0] == '-')
        read_options(&parser, count, words);

    struct invocation invocation = {find_command(program, words + optind),
                                    .operands = words + optind};
    obey(program, invocation.command, &standard);
    if (!program->commands && optind < count)
        options_refuse("unexpected argument '%s'", words[optind]);
    if (!program->commands)
        return invocation;
    if (!invocation.command)
        refuse_command(program, invocation.operands);
    invocation.operands += strchr(invocation.command->name, ' ') ? 2 : 1;
    invocation.operand_count = (int)(words + count - invocation.operands);
    check_usage(program, &parser, &invocation);
    return invocation;
}
