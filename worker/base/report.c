#include "worker/base/report.h"

#include "common/memory.h"
#include "common/text.h"

#include <stdarg.h>
#include <string.h>

enum {
    MOST_NAMES = 5
};

static void add_once(json_t **list, char *text)
{
    text_repair(text);
    if (!*list)
        *list = json_array();
    for (size_t i = 0; i < json_array_size(*list); i++)
        if (strcmp(json_string_value(json_array_get(*list, i)), text) == 0)
            return;
    json_array_append_new(*list, json_string(text));
}

void report_warn(struct report *report, const char *format, ...)
{
    char text[1024] = "There were more warnings than these.";
    if (json_array_size(report->warnings) < REPORT_MAX_WARNINGS) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(text, sizeof text, format, arguments);
        va_end(arguments);
    }
    add_once(&report->warnings, text);
}

void report_missing(struct report *report, const char *path)
{
    if (json_array_size(report->missing_files) >= REPORT_MAX_MISSING)
        return;
    char *text = mem_format("%.1024s", path);
    add_once(&report->missing_files, text);
    free(text);
}

void report_clear(struct report *report)
{
    json_decref(report->warnings);
    json_decref(report->missing_files);
    *report = (struct report){0};
}

void names_add(struct names *names, const char *name, const char *remark)
{
    char *end = names->text + names->listed_length;
    size_t room = sizeof names->text - names->listed_length;
    if (++names->count > MOST_NAMES) {
        snprintf(end, room, " and %zu more", names->count - MOST_NAMES);
        return;
    }
    snprintf(end, room, "%s\"%.60s\"%s%.40s%s", names->count > 1 ? ", " : "", name,
             remark ? " (" : "", remark ? remark : "", remark ? ")" : "");
    names->listed_length += strlen(end);
}
