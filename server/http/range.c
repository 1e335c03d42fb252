#include "server/http/range.h"

#include <strings.h>

/* Reads the digits at `*text`, or gives -1 if there are none. */
static int64_t take_count(const char **text)
{
    size_t length = strspn(*text, "0123456789");
    int64_t count = length ? strtoll(*text, NULL, 10) : -1;
    *text += length;
    return count;
}

/* False for anything but one range of bytes, which HTTP lets a server answer with the whole. */
static bool parse(const char *header, int64_t size, int64_t *first, int64_t *last)
{
    static const char unit[] = "bytes=";
    if (!header || strncasecmp(header, unit, strlen(unit)) != 0)
        return false;
    const char *at = header + strlen(unit);
    int64_t from = take_count(&at);
    if (*at++ != '-')
        return false;
    int64_t to = take_count(&at);
    if (*at || (to < 0 ? from < 0 : to < from))
        return false;
    /* "-N" is the last N bytes. */
    *first = from >= 0 ? from : size - (to < size ? to : size);
    *last = from < 0 || to < 0 || to >= size ? size - 1 : to;
    return true;
}

static void add_content_range(struct request *request, char *text)
{
    MHD_add_response_header(request->response, MHD_HTTP_HEADER_CONTENT_RANGE, text);
    free(text);
}

bool range_choose(struct request *request, const char *sha256, int64_t size, struct range *range)
{
    *range = (struct range){.status = MHD_HTTP_OK, .count = size, .size = size};
    snprintf(range->tag, sizeof range->tag, "\"%s\"", sha256);
    const char *held = request_header(request, MHD_HTTP_HEADER_IF_NONE_MATCH);
    if (held && (strstr(held, range->tag) || strcmp(held, "*") == 0)) {
        range->status = MHD_HTTP_NOT_MODIFIED;
        return true;
    }
    const char *begun = request_header(request, MHD_HTTP_HEADER_IF_RANGE);
    int64_t first, last;
    if ((begun && strcmp(begun, range->tag) != 0) ||
        !parse(request_header(request, MHD_HTTP_HEADER_RANGE), size, &first, &last))
        return true;
    if (first >= size) {
        error_format(&request->error, ERROR_BAD_RANGE, "Range starts past the file's %lld bytes",
                     (long long)size);
        request_respond_error(request);
        add_content_range(request, mem_format("bytes */%lld", (long long)size));
        return false;
    }
    range->status = MHD_HTTP_PARTIAL_CONTENT;
    range->first = first;
    range->count = last - first + 1;
    return true;
}

bool range_respond(struct request *request, const struct range *range, const char *content_type,
                   struct MHD_Response *response)
{
    request_respond(request, range->status, content_type, response);
    MHD_add_response_header(response, MHD_HTTP_HEADER_ETAG, range->tag);
    MHD_add_response_header(response, MHD_HTTP_HEADER_ACCEPT_RANGES, "bytes");
    /* A browser may keep it, but must show its token again before each use. */
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "private, no-cache");
    if (range->status == MHD_HTTP_PARTIAL_CONTENT)
        add_content_range(request, mem_format("bytes %lld-%lld/%lld", (long long)range->first,
                                              (long long)(range->first + range->count - 1),
                                              (long long)range->size));
    return true;
}
