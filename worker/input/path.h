/* Paths as text, written on any system. Nothing here touches a disk. The caller frees results. */
#pragma once

#include <stdbool.h>

/* Whether it starts with a slash, a backslash, a drive letter or "file:". */
bool path_is_absolute(const char *path);

/* Forward slashes, and no "file:", empty part or ".". Any ".." that is left leads the path. */
char *path_clean(const char *path);

/* Whether it is absolute, or starts by leaving its folder. */
bool path_is_foreign(const char *path);

/* The clean path of `reference` as written in the file at the clean path `from`. */
char *path_beside(const char *from, const char *reference);

/* Undoes percent escapes. A "%" that starts none stays. */
char *path_unescape(const char *path);

/* Equal for paths that differ only in letter case, Unicode normalisation or the kind of space. */
char *path_fold(const char *path);

/* Whether it ends, in any letter case, with one of a list such as {".zip", ".tar", NULL}. */
bool path_has_extension(const char *path, const char *const extensions[]);
