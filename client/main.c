#include "client/admin.h"
#include "client/bake.h"
#include "client/check.h"
#include "client/inspect/inspect.h"
#include "client/jobs.h"
#include "common/options.h"
#include "common/protocol.h"
#include "common/settings.h"

#include <err.h>
#include <getopt.h>
#include <limits.h>

#define EXIT_INTERRUPTED 130
#define USAGE_COLUMNS 29

#define JOB_OPTIONS "oSjlmrnLp"

static const struct command {
    const char *name, *usage, *summary;
    command_function *run;
    int min_operands, max_operands;
    bool submits;        /* starts a private farm if there is no other */
    bool writes;         /* needs -o */
    const char *options; /* the letters of those that it takes, beside --server and a needed -o */
    bool is_local;       /* needs no farm, and gets no session */
} commands[] = {
    {"bake", "SCENE [FILE...] -o DIR", "Bake a scene, and fetch the results", command_bake, 1,
     INT_MAX, .submits = true, .writes = true, .options = JOB_OPTIONS},
    {"check", "SCENE [FILE...]", "Look for mistakes, and say what a bake would need", command_check,
     1, INT_MAX, .submits = true, .options = JOB_OPTIONS},
    {"inspect", "FILE [--json] [-o FILE]", "Show, draw or convert a .probe or .dat file",
     command_inspect, 1, 1, .options = "oJ", .is_local = true},
    {"sample", "FILE X Y Z", "Show the light that a game takes from one", command_sample, 4, 4,
     .is_local = true},
    {"jobs", "", "List a farm's jobs, newest first", command_jobs, .options = "Lqt"},
    {"status", "ID", "Show a job", command_status, 1, 1, .options = "L"},
    {"log", "ID", "Show what has happened to a job", command_log, 1, 1, .options = "L"},
    {"fetch", "ID -o DIR", "Fetch a job's results", command_fetch, 1, 1, .writes = true,
     .options = "L"},
    {"pause", "ID", "Start no more of a job's chunks", command_pause, 1, .max_operands = 1},
    {"resume", "ID", "Go on with a paused job", command_resume, 1, .max_operands = 1},
    {"priority", "ID [--] N", "Change a job's priority", command_priority, 2, .max_operands = 2},
    {"retry", "ID", "Run a failed or cancelled job again", command_retry, 1, .max_operands = 1},
    {"cancel", "ID", "Stop a job", command_cancel, 1, .max_operands = 1},
    {"delete", "ID", "Remove a job and its results", command_delete, 1, .max_operands = 1},
    {"whoami", "", "Show the token's name, role and project", command_whoami, .max_operands = 0},
    {"token list", "", "List tokens", command_token_list, .max_operands = 0},
    {"token add", "NAME ROLE", "Make a viewer, submitter, admin or worker", command_token_add, 2, 2,
     .options = "P"},
    {"token revoke", "NAME", "Revoke a token", command_token_revoke, 1, 1, .options = "P"},
    {"project list", "", "List projects, with their use and limits", command_project_list,
     .max_operands = 0},
    {"project set", "NAME KEY=VALUE...", "Set a project's limits or retention", command_project_set,
     2, .max_operands = INT_MAX},
    {"worker list", "", "List the workers", command_worker_list, .max_operands = 0},
    {"worker drain", "ID", "Give a worker no more chunks", command_worker_drain, 1,
     .max_operands = 1},
    {"worker resume", "ID", "Give it chunks again", command_worker_resume, 1, .max_operands = 1},
    {"backup", "-o FILE", "Save the whole farm while it runs", command_backup, .writes = true},
};

static _Noreturn void print_help(void)
{
    puts("Usage: bakefarm COMMAND [OPTION...]\n");
    for (const struct command *command = commands; command < commands + COUNT_OF(commands);
         command++)
        printf("  %s %-*s %s\n", command->name, USAGE_COLUMNS - (int)strlen(command->name),
               command->usage, command->summary);
    puts("\n"
         "  --server URL         The farm (" SERVER_VARIABLE "); its token comes from\n"
         "                       " TOKEN_VARIABLE ". With none, a job gets a private farm\n"
         "                       With " CA_VARIABLE ", HTTPS trusts that file's authorities\n"
         "  -o, --output DIR     Where the results go\n"
         "  --label KEY=VALUE    Labels a new job, filters jobs, or picks the ID `latest`\n"
         "  --search TEXT        Lists only jobs with this in their name\n"
         "  --state STATE,...    Lists only jobs in these states\n"
         "  --project NAME       The project of a token, if not your own\n"
         "  --json               Makes inspect print the whole file\n"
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
         "  --priority N         From -100 to 100; higher goes first in its project (0)\n"
         "\n"
         "Settings:");
    settings_print_help(stdout);
    exit(EXIT_SUCCESS);
}

static void take_option(int option, struct arguments *arguments)
{
    switch (option) {
    case 's':
        arguments->server = optarg;
        break;
    case 'o':
        arguments->output = optarg;
        break;
    case 'S':
        if (!strchr(optarg, '='))
            options_refuse("--set takes KEY=VALUE, not '%s'", optarg);
        ARRAY_PUSH(arguments->sets, optarg);
        break;
    case 'j':
        if (arguments->settings)
            options_refuse("--settings is given twice");
        arguments->settings = optarg;
        break;
    case 'l':
        ARRAY_PUSH(arguments->lights, optarg);
        break;
    case 'm':
        ARRAY_PUSH(arguments->lightmaps, optarg);
        break;
    case 'r':
        arguments->root = optarg;
        break;
    case 'n':
        arguments->name = optarg;
        break;
    case 'L':
        ARRAY_PUSH(arguments->labels, optarg);
        break;
    case 'p':
        options_integer("--priority", optarg, -MAX_PRIORITY, MAX_PRIORITY);
        arguments->priority = optarg;
        break;
    case 'q':
        arguments->search = optarg;
        break;
    case 't':
        arguments->state = optarg;
        break;
    case 'P':
        arguments->project = optarg;
        break;
    case 'J':
        arguments->json = true;
        break;
    case 'h':
        print_help();
    case 'V':
        options_print_version();
    default:
        options_refuse(NULL);
    }
}

/* A command's name is one word or two. It moves `*words` past them. */
static const struct command *find_command(char ***words)
{
    const char *first = (*words)[0], *second = first ? (*words)[1] : NULL;
    if (!first)
        options_refuse("name a command");
    bool is_group = false;
    for (const struct command *command = commands; command < commands + COUNT_OF(commands);
         command++) {
        size_t length = strcspn(command->name, " ");
        if (strlen(first) != length || strncmp(command->name, first, length) != 0)
            continue;
        is_group = command->name[length];
        if (!is_group || (second && strcmp(command->name + length + 1, second) == 0)) {
            *words += 1 + is_group;
            return command;
        }
    }
    options_refuse("there is no command '%s%s%s'", first, is_group && second ? " " : "",
                   is_group && second ? second : "");
}

static bool takes_options(const struct command *command, const bool given[UCHAR_MAX + 1])
{
    for (int letter = 1; letter <= UCHAR_MAX; letter++)
        if (given[letter] && letter != 's' && !(letter == 'o' && command->writes) &&
            !(command->options && strchr(command->options, letter)))
            return false;
    return true;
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
        {"label", required_argument, NULL, 'L'},
        {"priority", required_argument, NULL, 'p'},
        {"search", required_argument, NULL, 'q'},
        {"state", required_argument, NULL, 't'},
        {"project", required_argument, NULL, 'P'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {"json", no_argument, NULL, 'J'},
        {0},
    };
    bool given[UCHAR_MAX + 1] = {0};
    /* Its operands may be negative numbers, which look like options. */
    bool has_numbers = count > 2 && strcmp(words[1], "sample") == 0 && words[2][0] != '-';
    for (int option;
         (option = getopt_long(count, words, has_numbers ? "+" : "ho:", known, NULL)) != -1;) {
        take_option(option, arguments);
        given[option] = true;
    }
    arguments->operands = words + optind;
    const struct command *command = find_command(&arguments->operands);
    arguments->operand_count = (int)(words + count - arguments->operands);
    if (arguments->operand_count < command->min_operands ||
        arguments->operand_count > command->max_operands ||
        (arguments->output ? !*arguments->output : command->writes) ||
        !takes_options(command, given))
        options_refuse("usage: bakefarm %s %s", command->name, command->usage);
    return command;
}

int main(int count, char **words)
{
    struct arguments arguments = {0};
    const struct command *command = parse(count, words, &arguments);
    struct error error;
    struct session *session =
        command->is_local ? NULL : session_new(arguments.server, command->submits, &error);
    int status = EXIT_SUCCESS;
    if (!(session || command->is_local) || !command->run(session, &arguments, &error)) {
        warnx("%s", error.message);
        status = session && session->interrupted ? EXIT_INTERRUPTED : EXIT_FAILURE;
    }
    session_free(session);
    free(arguments.sets.items);
    free(arguments.lights.items);
    free(arguments.lightmaps.items);
    free(arguments.labels.items);
    return status;
}
