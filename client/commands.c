#include "client/commands.h"

#include "client/admin.h"
#include "client/bake.h"
#include "client/build.h"
#include "client/check.h"
#include "client/diff.h"
#include "client/inspect/inspect.h"
#include "client/jobs.h"
#include "client/project.h"
#include "common/protocol.h"

#include <limits.h>

#define AT(member) OPTION_AT(struct arguments, member)
#define DOES(...) (&(const struct action){__VA_ARGS__})
#define PLAIN(function) "server", DOES(.run = (function))
#define SUBMITTING "server output set label priority strict require-server timeout json"
#define ONE_SCENE SUBMITTING " settings lights lightmap root name"

static const struct option_row options[] = {
    {"server", "URL", "The farm. With none, bake, check and build start a private one", AT(server)},
    {"require-server", NULL, "Fail rather than start a private farm", AT(require_server)},
    {"output", "DIR", "Where the results go", AT(output), .letter = 'o'},
    {"set", "KEY=VALUE", "One setting. It overrides those in files", AT(sets),
     .takes_setting = true},
    {"settings", "JOB.json", "Settings as a JSON object", AT(settings), .once = true},
    {"lights", "FILE", "Lights to add to the scene's, or to replace them", AT(lights)},
    {"lightmap", "FILE", "An earlier bake, once for each page", AT(lightmaps)},
    {"root", "DIR", "Look under DIR for the files that the scene names (the scene's folder)",
     AT(root)},
    {"name", "NAME", "What the farm calls the job (the scene's file name)", AT(name)},
    {"priority", "N", "From -100 to 100; higher goes first in its project (0)", AT(priority),
     -MAX_PRIORITY, MAX_PRIORITY},
    {"label", "KEY=VALUE", "Labels a new job, filters jobs, or picks the ID `latest`", AT(labels)},
    {"file", "FILE", "The project file (" PROJECT_FILE ")", AT(project_file), .letter = 'f',
     .once = true},
    {"check", NULL, "Say which levels are stale, and bake nothing", AT(check)},
    {"force", NULL, "Bake levels that are up to date too", AT(force)},
    {"strict", NULL, "Fail on warnings; for diff, on any change in a file that is no image",
     AT(strict)},
    {"timeout", "SECONDS", "Cancel the command's jobs and fail after so long (0, for never)",
     AT(timeout_seconds), 0, INT_MAX},
    {"tolerance", "PERCENT", "The error up to which diff passes an image (2)",
     AT(tolerance_percent), 0, 1000},
    {"json", NULL, "Print the outcome as JSON; for inspect, the whole file", AT(json)},
    {"search", "TEXT", "List only jobs with this in their name", AT(search)},
    {"state", "STATE,...", "List only jobs in these states", AT(state)},
    {"project", "NAME", "The project of a token, if not your own", AT(project)},
    {0},
};

static const struct command_row commands[] = {
    {"bake", "SCENE [FILE...] -o DIR", "Bake a scene, and fetch the results", ONE_SCENE,
     DOES(.report = command_bake, .farm = FARM_ANY, .needs_output = true), 1,
     .max_operands = INT_MAX},
    {"check", "SCENE [FILE...]", "Look for mistakes, and say what a bake would need", ONE_SCENE,
     DOES(.report = command_check, .farm = FARM_ANY), 1, .max_operands = INT_MAX},
    {"build", "[LEVEL...]", "Bake the stale levels of a project file",
     SUBMITTING " file check force", DOES(.report = command_build, .farm = FARM_IF_NEEDED),
     .max_operands = INT_MAX},
    {"diff", "A B [-o HEAT_MAP]", "Measure how two bakes, or two images, differ",
     "output tolerance strict json", DOES(.report = command_diff, .farm = FARM_NONE), 2,
     .max_operands = 2},
    {"inspect", "FILE [--json] [-o FILE]", "Show, draw or convert a .probe or .dat file",
     "output json", DOES(.run = command_inspect, .farm = FARM_NONE), 1, .max_operands = 1},
    {"sample", "FILE X Y Z", "Show the light that a game takes from one", "",
     DOES(.run = command_sample, .farm = FARM_NONE), 4, 4, .takes_numbers = true},
    {"jobs", "", "List a farm's jobs, newest first", "server label search state json",
     .action = DOES(.report = command_jobs)},
    {"status", "ID", "Show a job", "server label json", DOES(.report = command_status), 1,
     .max_operands = 1},
    {"log", "ID", "Show what has happened to a job", "server label", DOES(.run = command_log), 1,
     .max_operands = 1},
    {"fetch", "ID -o DIR", "Fetch a job's results", "server output label strict timeout json",
     DOES(.report = command_fetch, .needs_output = true), 1, .max_operands = 1},
    {"pause", "ID", "Start no more of a job's chunks", PLAIN(command_pause), 1, .max_operands = 1},
    {"resume", "ID", "Go on with a paused job", PLAIN(command_resume), 1, .max_operands = 1},
    {"priority", "ID [--] N", "Change a job's priority", PLAIN(command_priority), 2,
     .max_operands = 2},
    {"retry", "ID", "Run a failed or cancelled job again", PLAIN(command_retry), 1,
     .max_operands = 1},
    {"cancel", "ID", "Stop a job", PLAIN(command_cancel), 1, .max_operands = 1},
    {"delete", "ID", "Remove a job and its results", PLAIN(command_delete), 1, .max_operands = 1},
    {"whoami", "", "Show the token's name, role and project", PLAIN(command_whoami),
     .max_operands = 0},
    {"token list", "", "List tokens", PLAIN(command_token_list), .max_operands = 0},
    {"token add", "NAME ROLE", "Make a viewer, submitter, admin or worker", "server project",
     DOES(.run = command_token_add), 2, .max_operands = 2},
    {"token revoke", "NAME", "Revoke a token", "server project", DOES(.run = command_token_revoke),
     1, .max_operands = 1},
    {"project list", "", "List projects, with their use and limits", PLAIN(command_project_list),
     .max_operands = 0},
    {"project set", "NAME KEY=VALUE...", "Set a project's limits or retention",
     PLAIN(command_project_set), 2, .max_operands = INT_MAX},
    {"worker list", "", "List the workers", PLAIN(command_worker_list), .max_operands = 0},
    {"worker drain", "ID", "Give a worker no more chunks", PLAIN(command_worker_drain), 1,
     .max_operands = 1},
    {"worker resume", "ID", "Give it chunks again", PLAIN(command_worker_resume), 1,
     .max_operands = 1},
    {"backup", "-o FILE", "Save the whole farm while it runs", "server output",
     .action = DOES(.run = command_backup, .needs_output = true)},
    {0},
};

static const struct term variables[] = {
    {SERVER_VARIABLE, "The farm, unless --server names it"},
    {TOKEN_VARIABLE, "The token for it"},
    {CA_VARIABLE, "A file of the only authorities that HTTPS trusts"},
    {"TMPDIR", "Where a private farm keeps its files"},
    {0},
};

static const struct term statuses[] = {
    {"0", "Success"},
    {"1", "A job or the command failed"},
    {"2", "The command line is wrong"},
    {"3", "build --check found a stale level, or diff a difference"},
    {"4", "There were warnings, under --strict"},
    {"124", "The time of --timeout ran out"},
    {"130", "Ctrl-C, SIGTERM or SIGHUP stopped it"},
    {0},
};

const struct program bakefarm_program = {
    "bakefarm",
    "COMMAND [OPTION...]",
    "bake lightmaps and light probes, and manage a bake farm",
    "Bakes the lighting of game levels, on a farm or by itself. `bakefarm COMMAND --help` lists "
    "the options of one command.",
    options,
    commands,
    variables,
    statuses,
    .lists_settings = true,
};
