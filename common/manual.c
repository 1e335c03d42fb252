#include "common/manual.h"

#include "common/setting_value.h"

#include <ctype.h>
#include <string.h>

#define LINE_COLUMNS 80
#define TERM_COLUMNS 27

/* --help and the manual page differ only in these. */
struct style {
    void (*heading)(const char *title);
    void (*entry)(const char *term, const char *text);
};

/* The line has `indent` columns already, and further ones get as many. */
static void print_wrapped(const char *text, int indent)
{
    for (int column = indent; *text; text += strspn(text, " ")) {
        int length = (int)strcspn(text, " ");
        if (column > indent && column + length >= LINE_COLUMNS)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length;
    }
    putchar('\n');
}

static void print_plain_heading(const char *title)
{
    printf("\n%s:\n", title);
}

static void print_plain_entry(const char *term, const char *text)
{
    int width = printf("  %s", term);
    if (width + 2 > TERM_COLUMNS)
        width = printf("\n") - 1;
    printf("%*s", TERM_COLUMNS - width, "");
    print_wrapped(text, TERM_COLUMNS);
}

static void print_roff_line(const char *text)
{
    /* It keeps a dot or a quote from starting a request. */
    fputs("\\&", stdout);
    for (; *text; text++)
        if (*text == '-' || *text == '\\')
            fputs(*text == '-' ? "\\-" : "\\e", stdout);
        else
            putchar(*text);
    putchar('\n');
}

static void print_roff_heading(const char *title)
{
    fputs(".SH ", stdout);
    for (; *title; title++)
        putchar(toupper((unsigned char)*title));
    putchar('\n');
}

static void print_roff_entry(const char *term, const char *text)
{
    puts(".TP\n.B");
    print_roff_line(term);
    print_roff_line(text);
}

static void list_commands(const struct style *style, const struct command_row *rows)
{
    style->heading("Commands");
    for (const struct command_row *row = rows; row->name; row++) {
        char *term = mem_format("%s%s%s", row->name, *row->usage ? " " : "", row->usage);
        style->entry(term, row->summary);
        free(term);
    }
}

static void list_options(const struct style *style, const struct option_row *rows,
                         const struct command_row *command)
{
    for (const struct option_row *row = rows; row->name; row++) {
        char *term =
            mem_format("%s--%s%s%s", row->letter ? (char[]){'-', row->letter, ',', ' ', 0} : "",
                       row->name, row->value ? " " : "", row->value ? row->value : "");
        if (command_takes(command, row))
            style->entry(term, row->help);
        free(term);
    }
}

static void list_terms(const struct style *style, const char *title, const struct term *terms)
{
    if (terms)
        style->heading(title);
    for (const struct term *term = terms; term && term->name; term++)
        style->entry(term->name, term->help);
}

static void list_settings(const struct style *style)
{
    style->heading("Settings of a job");
    for (const struct setting *row = settings_table; row->key; row++) {
        char *expected = setting_expectation(row), *text = NULL;
        size_t size;
        FILE *stream = open_memstream(&text, &size);
        if (!stream)
            abort();
        fprintf(stream, "%s Takes %s (default: ", row->help, expected);
        setting_print_defaults(row, stream);
        fputs(").", stream);
        fclose(stream);
        style->entry(row->key, text);
        free(text);
        free(expected);
    }
}

static void list_all(const struct style *style, const struct program *program,
                     const struct command_row *command)
{
    if (program->commands && !command)
        list_commands(style, program->commands);
    style->heading("Options");
    list_options(style, program->options, command);
    list_options(style, standard_options, NULL);
    list_terms(style, "Environment", program->variables);
    list_terms(style, "Exit status", program->statuses);
    bool has_settings = program->lists_settings && !command;
    for (const struct option_row *row = program->options; row->name; row++)
        has_settings |= row->takes_setting && command_takes(command, row);
    if (has_settings)
        list_settings(style);
}

void manual_print_help(const struct program *program, const struct command_row *command)
{
    if (command)
        printf("Usage: %s %s %s\n\n", program->name, command->name, command->usage);
    else
        printf("Usage: %s %s\n\n", program->name, program->usage);
    print_wrapped(command ? command->summary : program->description, 0);
    list_all(&(struct style){print_plain_heading, print_plain_entry}, program, command);
}

void manual_print_page(const struct program *program)
{
    static const char *const family[] = {"bakefarm", "bakefarm\\-server", "bakefarm\\-worker"};
    fputs(".\\\" -*- coding: UTF-8 -*-\n.TH ", stdout);
    for (const char *at = program->name; *at; at++)
        putchar(toupper((unsigned char)*at));
    printf(" 1 \"\" \"" PACKAGE_STRING "\"\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n.SH SYNOPSIS\n.B %s\n",
           program->name, program->summary, program->name);
    print_roff_line(program->usage);
    print_roff_heading("Description");
    print_roff_line(program->description);
    list_all(&(struct style){print_roff_heading, print_roff_entry}, program, NULL);
    print_roff_heading("See also");
    for (size_t i = 0; i < COUNT_OF(family); i++)
        printf(".BR %s (1)%s\n", family[i], i + 1 < COUNT_OF(family) ? "," : "");
}
