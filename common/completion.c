#include "common/completion.h"

#include "common/settings_table.h"

#include <string.h>

static int first_word(const struct command_row *row)
{
    return (int)strcspn(row->name, " ");
}

/* Commands that share their first word stand together. */
static bool starts_group(const struct program *program, const struct command_row *row)
{
    return row == program->commands ||
           strncmp(row->name, row[-1].name, (size_t)first_word(row) + 1) != 0;
}

static void print_setting_keys(void)
{
    for (const struct setting *row = settings_table; row->key; row++)
        printf(" %s=", row->key);
}

static void print_option_names(const struct program *program, const struct command_row *command)
{
    fputs("options='", stdout);
    for (const struct option_row *row = program->options; row->name; row++)
        if (command_takes(command, row))
            printf("--%s ", row->name);
    for (const struct option_row *row = standard_options; row->name; row++)
        printf("--%s ", row->name);
    puts("' ;;");
}

static void print_command_cases(const struct program *program)
{
    for (const struct command_row *row = program->commands; row->name; row++) {
        printf("    '%s '*) ", row->name);
        print_option_names(program, row);
        if (!row->name[first_word(row)] || !starts_group(program, row))
            continue;
        printf("    '%.*s ') offers='", first_word(row), row->name);
        for (const struct command_row *at = row;
             at->name && (at == row || !starts_group(program, at)); at++)
            fputs(at->name + first_word(at), stdout);
        puts("' ;;");
    }
    fputs("    ' ') offers='", stdout);
    for (const struct command_row *row = program->commands; row->name; row++)
        if (starts_group(program, row))
            printf("%.*s ", first_word(row), row->name);
    fputs("' ", stdout);
    print_option_names(program, &(struct command_row){.options = ""});
}

/* What bash and zsh share: from $before, $previous and $word, it sets $offers, or leaves that empty
 * where a file's name is wanted. */
static void print_choice(const struct program *program)
{
    puts("    local offers='' options=''\n    case \"$before \" in");
    if (program->commands)
        print_command_cases(program);
    fputs("    *) ", stdout);
    print_option_names(program, NULL);
    puts("    esac\n    case $word in -*) offers=$options ;; esac\n    case $previous in");
    for (const struct option_row *row = program->options; row->name; row++)
        if (row->takes_setting) {
            printf("    --%s) offers='", row->name);
            print_setting_keys();
            puts("' ;;");
        }
    puts("    --generate) offers='man bash zsh fish' ;;\n    esac");
}

static void print_bash(const struct program *program)
{
    printf("_%s() {\n    local before=${COMP_WORDS[*]:1:COMP_CWORD-1} word=$2 previous=$3\n",
           program->name);
    print_choice(program);
    printf("    [[ $offers != *= ]] || compopt -o nospace 2>/dev/null\n"
           "    mapfile -t COMPREPLY < <(compgen -W \"$offers\" -- \"$word\")\n"
           "}\ncomplete -o default -F _%s %s\n",
           program->name, program->name);
}

static void print_zsh(const struct program *program)
{
    printf("#compdef %s\n    local before=\"${words[2,CURRENT-1]}\" word=${words[CURRENT]} "
           "previous=${words[CURRENT-1]}\n",
           program->name);
    print_choice(program);
    puts("    case $offers in\n    '') _files ;;\n    *=) compadd -S '' -- ${=offers} ;;\n"
         "    *) compadd -- ${=offers} ;;\n    esac");
}

static void end_fish_line(const char *help)
{
    fputs(" -d '", stdout);
    for (; *help; help++)
        printf(strchr("'\\", *help) ? "\\%c" : "%c", *help);
    puts("'");
}

static void print_fish_options(const struct program *program, const struct option_row *rows,
                               const struct command_row *commands)
{
    for (const struct option_row *row = rows; row->name; row++) {
        printf("complete -c %s -l %s%s", program->name, row->name, row->value ? " -r" : "");
        if (row->letter)
            printf(" -s %c", row->letter);
        if (commands) {
            fputs(" -n '__fish_seen_subcommand_from", stdout);
            for (const struct command_row *command = commands; command->name; command++)
                if (command_takes(command, row))
                    printf(" %.*s", first_word(command), command->name);
            putchar('\'');
        }
        if (row->takes_setting) {
            fputs(" -f -a '", stdout);
            print_setting_keys();
            putchar('\'');
        }
        end_fish_line(row->help);
    }
}

static void print_fish(const struct program *program)
{
    for (const struct command_row *row = program->commands; row && row->name; row++) {
        int length = first_word(row);
        if (starts_group(program, row)) {
            printf("complete -c %s -f -n __fish_use_subcommand -a %.*s", program->name, length,
                   row->name);
            end_fish_line(row->name[length] ? "" : row->summary);
        }
        if (row->name[length]) {
            printf("complete -c %s -f -n 'contains -- %.*s (commandline -opc)[-1]' -a%s",
                   program->name, length, row->name, row->name + length);
            end_fish_line(row->summary);
        }
    }
    print_fish_options(program, program->options, program->commands);
    print_fish_options(program, standard_options, NULL);
}

bool completion_print(const struct program *program, const char *shell)
{
    void (*print)(const struct program *) = strcmp(shell, "bash") == 0   ? print_bash
                                            : strcmp(shell, "zsh") == 0  ? print_zsh
                                            : strcmp(shell, "fish") == 0 ? print_fish
                                                                         : NULL;
    if (print)
        print(program);
    return print;
}
