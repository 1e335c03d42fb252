#include "client/bake.h"
#include "client/check.h"
#include "client/jobs.h"
#include "common/options.h"
#include "common/protocol.h"
#include "common/settings.h"

#include <err.h>
#include <getopt.h>
#include <limits.h>

#define EXIT_INTERRUPTED 130

static const struct command {
    const char *name, *usage, *summary;
    bool (*run)(struct session *, const struct arguments *, struct error *);
    int min_operands, max_operands;
    bool submits; /* takes a job's options, and starts a private farm if there is no other */
    bool writes;  /* needs -o, which is otherwise only for a command that submits */
} commands[] = {
    {"bake", "SCENE [FILE...] -o DIR", "Bake a scene, and fetch the results", command_bake, 1,
     INT_MAX, .submits = true, .writes = true},
    {"check", "SCENE [FILE...]", "Look for mistakes, and say what a bake would need", command_check,
     1, INT_MAX, .submits = true},
    {"jobs", "", "List a farm's jobs, newest first", command_jobs, .max_operands = 0},
    {"status", "ID", "Show a job", command_status, 1, .max_operands = 1},
    {"fetch", "ID -o DIR", "Fetch a job's results", command_fetch, 1, 1, .writes = true},
    {"cancel", "ID", "Stop a job", command_cancel, 1, .max_operands = 1},
    {"delete", "ID", "Remove a job and its results", command_delete, 1, .max_operands = 1},
};

static _Noreturn void print_help(void)
{
    puts("Usage: bakefarm COMMAND [OPTION...]\n");
    for (const struct command *command = commands; command < commands + COUNT_OF(commands);
         command++)
        printf("  %-6s %-23s %s\n", command->name, command->usage, command->summary);
    puts("\n"
         "  --server URL         The farm (" SERVER_VARIABLE "); its token comes from\n"
         "                       " TOKEN_VARIABLE ". With none, a job gets a private farm\n"
         "  -o, --output DIR     Where the results go\n"
         "  --help, --version\n"
         "\n"
         "Options of a job:\n"
         "  --set KEY=VALUE      One setting. It overrides --settings\n"
         "  --settings JOB.json  Settings as a JSON object\n"
         "  --lights FILE        Lights to add to the scene's, or to replace them\n"
         "  --lightmap FILE      An earlier bake, once for each page\n"
         "  --root DIR           Look under DIR for the files that the scene names\n"
         "                       (the scene's folder)\n"
         "  --name NAME          What the farm calls the job (the scene's file name)\n"
         "\n"
         "Settings:");
    settings_print_help(stdout);
    exit(EXIT_SUCCESS);
}

/* Returns whether the option is one that only a job takes. */
static bool take_option(int option, struct arguments *arguments)
{
    switch (option) {
    case 's':
        arguments->server = optarg;
        return false;
    case 'o':
        arguments->output = optarg;
        return false;
    case 'S':
        if (!strchr(optarg, '='))
            options_refuse("--set takes KEY=VALUE, not '%s'", optarg);
        ARRAY_PUSH(arguments->sets, optarg);
        return true;
    case 'j':
        if (arguments->settings)
            options_refuse("--settings is given twice");
        arguments->settings = optarg;
        return true;
    case 'l':
        ARRAY_PUSH(arguments->lights, optarg);
        return true;
    case 'm':
        ARRAY_PUSH(arguments->lightmaps, optarg);
        return true;
    case 'r':
        arguments->root = optarg;
        return true;
    case 'n':
        arguments->name = optarg;
        return true;
    case 'h':
        print_help();
    case 'V':
        options_print_version();
    default:
        options_refuse(NULL);
    }
}

static const struct command *find_command(const char *name)
{
    if (!name)
        options_refuse("name a command");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
    options_refuse("there is no command '%s'", name);
}

static const struct command *parse(int count, char **words, struct arguments *arguments)
{
    static const struct option known[] = {
        {"server", required_argument, NULL, 's'},
        {"output", required_argument, NULL, 'o'},
        {"set", required_argument, NULL, 'S'},
        {"settings", required_argument, NULL, 'j'},
        {"lights", required_argument, NULL, 'l'},
        {"lightmap", required_argument, NULL, 'm'},
        {"root", required_argument, NULL, 'r'},
        {"name", required_argument, NULL, 'n'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };
    bool has_job_options = false;
    for (int option; (option = getopt_long(count, words, "ho:", known, NULL)) != -1;)
        has_job_options |= take_option(option, arguments);
    const struct command *command = find_command(words[optind]);
    arguments->operands = words + optind + 1;
    arguments->operand_count = count - optind - 1;
    if (arguments->operand_count < command->min_operands ||
        arguments->operand_count > command->max_operands ||
        (arguments->output ? !*arguments->output || !(command->writes || command->submits)
                           : command->writes) ||
        (has_job_options && !command->submits))
        options_refuse("usage: bakefarm %s %s", command->name, command->usage);
    return command;
}

int main(int count, char **words)
{
    struct arguments arguments = {0};
    const struct command *command = parse(count, words, &arguments);
    struct error error;
    struct session *session = session_new(arguments.server, command->submits, &error);
    int status = EXIT_SUCCESS;
    if (!session || !command->run(session, &arguments, &error)) {
        warnx("%s", error.message);
        status = session && session->interrupted ? EXIT_INTERRUPTED : EXIT_FAILURE;
    }
    session_free(session);
    free(arguments.sets.items);
    free(arguments.lights.items);
    free(arguments.lightmaps.items);
    return status;
}
