/* Text files line by line, whatever ends the lines. Results point into the text. */
#pragma once

#include "worker/base/bytes.h"

#include <stdbool.h>

/* Whether it starts as UTF-8 text would, and neither UTF-16 nor a binary format does. */
bool lines_are_text(struct bytes file);

/* The text after its byte order mark, if it has one. */
struct bytes lines_start(struct bytes file);

/* Takes the next line that is not blank off `text`, without the space around it. */
bool lines_next(struct bytes *text, struct bytes *line);

/* The text with a plain space for each of Unicode's others, such as the non-breaking one, and
 * without those of no width. The result may lie in `store`, which starts as {0}, serves again and
 * again, and is the caller's to free. */
struct bytes lines_plain(struct bytes text, struct buffer *store);

/* lines_next with plain spaces. The line lasts until the next use of `store`. */
bool lines_next_plain(struct bytes *text, struct bytes *line, struct buffer *store);

/* Takes the first word off `line`, and the space after it, if it is `word` in any letter case. */
bool lines_take(struct bytes *line, const char *word);

/* Takes the first word off `line` likewise if it is a finite number. */
bool lines_take_number(struct bytes *line, float *number);

/* Takes the first word off `line`, whatever it is. */
void lines_skip(struct bytes *line);
