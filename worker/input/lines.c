#include "worker/input/lines.h"

#include "common/memory.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <unictype.h>
#include <unistr.h>

enum {
    NO_BREAK_SPACE = 0xa0,
    ZERO_WIDTH_SPACE = 0x200b,
    BYTE_ORDER_MARK = 0xfeff
};

static void advance(struct bytes *text, size_t count)
{
    for (; text->size && (count || isspace(*text->data)); count -= count > 0) {
        text->data++;
        text->size--;
    }
}

static size_t word_size(struct bytes line)
{
    size_t size = 0;
    while (size < line.size && !isspace(line.data[size]))
        size++;
    return size;
}

bool lines_are_text(struct bytes file)
{
    return !file.size || !memchr(file.data, 0, file.size < 64 ? file.size : 64);
}

struct bytes lines_start(struct bytes file)
{
    bool marked = bytes_start_with(file, "\xef\xbb\xbf");
    return marked ? (struct bytes){file.data + 3, file.size - 3} : file;
}

bool lines_next(struct bytes *text, struct bytes *line)
{
    advance(text, 0);
    size_t size = 0;
    while (size < text->size && text->data[size] != '\n' && text->data[size] != '\r')
        size++;
    if (!size)
        return false;
    *line = (struct bytes){text->data, size};
    *text = (struct bytes){text->data + size, text->size - size};
    while (isspace(line->data[line->size - 1]))
        line->size--;
    return true;
}

struct bytes lines_plain(struct bytes text, struct buffer *store)
{
    uint8_t bits = 0;
    for (size_t i = 0; i < text.size; i++)
        bits |= text.data[i];
    if (bits < 0x80)
        return text;
    *store = (struct buffer){mem_resize(store->data, text.size, 1), 0};
    for (size_t at = 0, size; at < text.size; at += size) {
        ucs4_t letter;
        int decoded = u8_mbtoucr(&letter, text.data + at, text.size - at);
        size = decoded > 0 ? (size_t)decoded : 1;
        /* Windows' own encodings have the non-breaking space as one byte. */
        if (decoded > 0 ? uc_is_general_category(letter, UC_SPACE_SEPARATOR)
                        : text.data[at] == NO_BREAK_SPACE) {
            store->data[store->size++] = ' ';
        } else if (letter != ZERO_WIDTH_SPACE && letter != BYTE_ORDER_MARK) {
            memcpy(store->data + store->size, text.data + at, size);
            store->size += size;
        }
    }
    return buffer_bytes(*store);
}

bool lines_next_plain(struct bytes *text, struct bytes *line, struct buffer *store)
{
    for (struct bytes written; lines_next(text, &written);) {
        struct bytes plain = lines_plain(written, store);
        if (plain.data == written.data) {
            *line = written;
            return true;
        }
        if (lines_next(&plain, line))
            return true;
    }
    return false;
}

bool lines_take(struct bytes *line, const char *word)
{
    size_t size = word_size(*line);
    if (size != strlen(word) || strncasecmp((const char *)line->data, word, size) != 0)
        return false;
    advance(line, size);
    return true;
}

bool lines_take_number(struct bytes *line, float *number)
{
    char word[64] = "", *end;
    size_t size = word_size(*line);
    if (!size || size >= sizeof word)
        return false;
    float value = strtof(memcpy(word, line->data, size), &end);
    if (end != word + size || !isfinite(value))
        return false;
    *number = value;
    advance(line, size);
    return true;
}

void lines_skip(struct bytes *line)
{
    advance(line, word_size(*line));
}
