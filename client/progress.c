#include "client/progress.h"

#include "common/clock.h"
#include "common/field.h"
#include "common/memory.h"
#include "common/text.h"

#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define BAR_CELLS 24
#define ERASE_LINE "\r\033[K"
/* Within one activity, a log gets a line this often. */
#define LOG_SECONDS 5

static bool is_terminal(void)
{
    const char *kind = getenv("TERM");
    return isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0);
}

static char *describe_time_left(const json_t *state)
{
    long seconds = lround(field_number(state, "eta_seconds"));
    if (seconds < 1)
        return mem_format("%s", "");
    if (seconds < 60)
        return mem_format(", %ld s left", seconds);
    if (seconds < 3600)
        return mem_format(", %ld min %ld s left", seconds / 60, seconds % 60);
    return mem_format(", %ld h %ld min left", seconds / 3600, seconds / 60 % 60);
}

static void draw_bar(double fraction, const char *text)
{
    char bar[BAR_CELLS + 1] = "";
    for (int i = 0; i < BAR_CELLS; i++)
        bar[i] = i + 1 <= fraction * BAR_CELLS ? '#' : '-';
    /* A line that wrapped could not be erased. */
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    char *line = mem_format("[%s] %s", bar, text);
    fprintf(stderr, ERASE_LINE "%.*s", (window.ws_col ? window.ws_col : 80) - 1, line);
    free(line);
}

/* The messages of one activity differ only from their first digit on. */
static bool is_same_activity(const char *first, const char *second)
{
    size_t length = strcspn(first, "0123456789");
    return length == strcspn(second, "0123456789") && strncmp(first, second, length) == 0;
}

void progress_show(struct progress *progress, const char *name, const json_t *job)
{
    const json_t *state = json_object_get(job, "progress");
    const char *message = field_text(state, "message");
    double fraction = field_number(state, "fraction");
    char *left = describe_time_left(state);
    char *text = mem_format("%3.0f%% %s%s%s%s", floor(100 * fraction), name ? name : "",
                            name ? ": " : "", message, left);
    text_repair(text);
    if (is_terminal()) {
        draw_bar(fraction, text);
        progress->bar_is_shown = true;
    } else if (!is_same_activity(message, progress->last_message) ||
               (strcmp(message, progress->last_message) != 0 &&
                clock_steady() > progress->last_time + LOG_SECONDS)) {
        fprintf(stderr, "%s\n", text);
        snprintf(progress->last_message, sizeof progress->last_message, "%s", message);
        progress->last_time = clock_steady();
    }
    free(text);
    free(left);
}

void progress_clear(struct progress *progress)
{
    if (progress->bar_is_shown)
        fputs(ERASE_LINE, stderr);
    *progress = (struct progress){0};
}

void progress_print_warnings(const json_t *job, FILE *stream)
{
    size_t i;
    json_t *warning;
    json_array_foreach (json_object_get(job, "warnings"), i, warning) {
        char *line =
            mem_format("warning: %s", json_is_string(warning) ? json_string_value(warning) : "");
        text_repair(line);
        fprintf(stream, "%s\n", line);
        free(line);
    }
}
