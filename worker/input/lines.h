/* Text files line by line, whatever ends the lines. Results point into the text. */
#pragma once

#include "worker/base/bytes.h"

#include <stdbool.h>

/* The text after its byte order mark, if it has one. */
struct bytes lines_start(struct bytes file);

/* Takes the next line that is not blank off `text`, without the space around it. */
bool lines_next(struct bytes *text, struct bytes *line);

/* Takes the first word off `line`, and the space after it, if it is `word` in any letter case. */
bool lines_take(struct bytes *line, const char *word);

/* Takes the first word off `line` likewise if it is a finite number. */
bool lines_take_number(struct bytes *line, float *number);

/* Takes the first word off `line`, whatever it is. */
void lines_skip(struct bytes *line);

/* A copy that ends with a NUL, for the caller to free. */
char *lines_copy(struct bytes line);
