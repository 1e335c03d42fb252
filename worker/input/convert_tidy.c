/* OBJ and PLY files written again in the one form that Assimp reads without fail. */
#include "worker/input/converter.h"

#include "worker/formats/cursor.h"
#include "worker/input/lines.h"

static void append_line(struct buffer *out, struct bytes line)
{
    memcpy(out->data + out->size, line.data, line.size);
    out->size += line.size;
    out->data[out->size++] = '\n';
}

/* Assimp skips indented lines, fails on a comment after a face, cuts an object's name at its first
 * space (but not a group's), and gives faces that have no material the next one named. */
bool tidy_obj(struct converter *converter, struct bytes text, struct buffer *out)
{
    if (!lines_are_text(text))
        return error_set(converter->error, ERROR_BAD_INPUT, "not UTF-8 text");
    static const char first[] = "usemtl " OBJ_NO_MATERIAL;
    *out = (struct buffer){mem_resize(NULL, sizeof first + text.size + 1, 1), 0};
    append_line(out, (struct bytes){(const uint8_t *)first, strlen(first)});
    for (struct bytes line; lines_next_plain(&text, &line, &converter->plain);) {
        bool numeric = line.data[0] == 'v' || line.data[0] == 'f';
        const uint8_t *comment = numeric ? memchr(line.data, '#', line.size) : NULL;
        if (comment)
            line.size = (size_t)(comment - line.data);
        if (!numeric && lines_take(&line, "mtllib")) {
            if (!mtl_read(&converter->mtl, converter->files, line, converter->report,
                          converter->error))
                return false;
        } else {
            uint8_t *start = out->data + out->size;
            append_line(out, line);
            if (!numeric && lines_take(&line, "o"))
                *start = 'g';
        }
    }
    return true;
}

/* Copies the header up to its last line, and adds up the elements that it promises. */
static bool copy_ply_header(struct converter *converter, struct bytes *text, struct buffer *out,
                            bool *ascii, double *elements)
{
    for (struct bytes line; lines_next_plain(text, &line, &converter->plain);) {
        struct bytes rest = line;
        if (lines_take(&rest, "end_header"))
            return true;
        append_line(out, line);
        if (lines_take(&rest, "format")) {
            *ascii = lines_take(&rest, "ascii");
        } else if (lines_take(&rest, "element")) {
            lines_skip(&rest);
            char *count = bytes_to_text(rest);
            *elements += (double)strtoull(count, NULL, 10);
            free(count);
        }
    }
    return false;
}

/* Assimp allocates what a header promises and reads on past the file's end. It also drops the
 * first byte of binary data if that is a line feed, so the header is given one to spare. */
bool tidy_ply(struct converter *converter, struct bytes text, struct buffer *out)
{
    static const char end[] = "end_header\r";
    *out = (struct buffer){mem_resize(NULL, text.size + 1 + sizeof end, 1), 0};
    bool ascii = false;
    double promised = 0;
    size_t room = 0;
    bool ended = copy_ply_header(converter, &text, out, &ascii, &promised);
    append_line(out, (struct bytes){(const uint8_t *)end, strlen(end) - ascii});
    if (ascii) {
        for (struct bytes line; lines_next_plain(&text, &line, &converter->plain); room++)
            append_line(out, line);
    } else if (text.size) {
        size_t skip = text.size > 1 && memcmp(text.data, "\r\n", 2) == 0 ? 2 : 1;
        room = text.size - skip;
        memcpy(out->data + out->size, text.data + skip, room);
        out->size += room;
    }
    return (ended && promised <= (double)room) ||
           error_set(converter->error, ERROR_BAD_INPUT, "not a PLY file, or one that is cut short");
}
