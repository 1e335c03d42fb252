#include "worker/input/lines.h"

#include "common/memory.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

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

struct bytes lines_start(struct bytes file)
{
    bool marked = file.size >= 3 && memcmp(file.data, "\xef\xbb\xbf", 3) == 0;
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

char *lines_copy(struct bytes line)
{
    return mem_format("%.*s", (int)line.size, line.size ? (const char *)line.data : "");
}
