/* Finds the file that a path means, in time that grows with the logarithm of their number. */
#pragma once

#include "common/memory.h"
#include "worker/input/files.h"

/* {0} is empty. Add every file, sort once, then match. The files are borrowed. */
struct catalog {
    ARRAY(struct name) sorted;
};

struct match {
    const struct file *file;  /* NULL if there is none */
    const struct file *rival; /* a file with other content that matches as well, or NULL */
    bool shortened;           /* the path's first folders had to be left out */
    bool elsewhere;           /* the file is in a folder that the path does not mention */
};

void catalog_add(struct catalog *catalog, const struct file *file);
void catalog_sort(struct catalog *catalog);
void catalog_free(struct catalog *catalog);

/* `from` is the clean path of the file in which `reference` is written. */
struct match catalog_match(const struct catalog *catalog, const char *from, const char *reference);
