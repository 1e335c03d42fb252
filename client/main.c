#include "client/commands.h"
#include "client/session.h"
#include "common/text.h"

#include <err.h>

#define DEFAULT_TOLERANCE_PERCENT 2

static const struct action *parse(int count, char **words, struct arguments *arguments)
{
    struct invocation invocation = options_parse(&bakefarm_program, count, words, arguments);
    const struct command_row *command = invocation.command;
    const struct action *action = command->action;
    arguments->operands = invocation.operands;
    arguments->operand_count = invocation.operand_count;
    if (arguments->output ? !*arguments->output : action->needs_output)
        options_refuse("usage: bakefarm %s %s", command->name, command->usage);
    if (arguments->check && arguments->force)
        options_refuse("give either --check or --force");
    return action;
}

static bool act(const struct action *action, struct session *session,
                const struct arguments *arguments, struct outcome *outcome, struct error *error)
{
    if (session && action->farm != FARM_IF_NEEDED && !session_join(session, error))
        return false;
    return action->run ? action->run(session, arguments, error)
                       : action->report(session, arguments, outcome, error);
}

static void print_report(json_t *report, int status, const struct error *error)
{
    json_object_set_new(report, "status", json_integer(status));
    json_object_set_new(report, "error", status ? error_to_json(error) : json_null());
    json_dumpf(report, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    putchar('\n');
}

int main(int count, char **words)
{
    struct arguments arguments = {.tolerance_percent = DEFAULT_TOLERANCE_PERCENT};
    const struct action *action = parse(count, words, &arguments);
    struct session *session =
        action->farm == FARM_NONE
            ? NULL
            : session_new(arguments.server, action->farm != FARM_NAMED && !arguments.require_server,
                          arguments.timeout_seconds);
    struct outcome outcome = {json_object(), EXIT_FAILURE};
    struct error error;
    int status = EXIT_SUCCESS;
    if (!act(action, session, &arguments, &outcome, &error)) {
        fflush(stdout);
        warnx("%s", error.message);
        status = !session || !session->interrupted ? outcome.status
                 : session->timed_out              ? EXIT_TIMED_OUT
                                                   : EXIT_INTERRUPTED;
    }
    if (arguments.json && action->report)
        print_report(outcome.report, status, &error);
    session_free(session);
    json_decref(outcome.report);
    free(arguments.sets.items);
    free(arguments.lights.items);
    free(arguments.lightmaps.items);
    free(arguments.labels.items);
    return status;
}
