#include "client/locate.h"

#include "common/game_hash.h"
#include "common/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fts.h>
#include <jansson.h>
#include <string.h>
#include <sys/stat.h>
#include <unicase.h>
#include <uninorm.h>
#include <unistd.h>
#include <unistr.h>

/* A scene saved in a home folder should not set off a search of the whole disk. */
#define MAX_INDEXED_ENTRIES 200000

struct locator {
    char *root;    /* real, and ending in a slash */
    json_t *index; /* arrays of names, by folded base name; made on first use */
};

struct locator *locator_new(const char *root, struct error *error)
{
    char *real = realpath(root, NULL);
    if (!real) {
        error_format(error, ERROR_NOT_FOUND, "cannot use the folder %s: %s", root, strerror(errno));
        return NULL;
    }
    struct locator *locator = mem_alloc(1, sizeof *locator);
    locator->root = mem_format("%s/", strcmp(real, "/") == 0 ? "" : real);
    free(real);
    return locator;
}

void locator_free(struct locator *locator)
{
    if (!locator)
        return;
    json_decref(locator->index);
    free(locator->root);
    free(locator);
}

char *locator_path(const struct locator *locator, const char *name)
{
    return mem_format("%s%s", locator->root, name);
}

static const char *under_root(const struct locator *locator, const char *path)
{
    size_t length = strlen(locator->root);
    return path && strncmp(path, locator->root, length) == 0 ? path + length : NULL;
}

char *locator_name_of(const struct locator *locator, const char *path)
{
    const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path;
    char *folder = mem_format("%.*s.", (int)(base - path), path), *real = realpath(folder, NULL);
    char *whole = real ? mem_format("%s/%s", strcmp(real, "/") == 0 ? "" : real, base) : NULL;
    const char *name = under_root(locator, whole);
    char *copy = name ? mem_format("%s", name) : NULL;
    free(whole);
    free(real);
    free(folder);
    return copy;
}

/* True for a plain file that is still under the root when links are followed. */
static bool is_sendable(const struct locator *locator, const char *name)
{
    char *path = locator_path(locator, name), *real = realpath(path, NULL);
    struct stat status;
    bool sendable = under_root(locator, real) && stat(real, &status) == 0 &&
                    S_ISREG(status.st_mode) && !u8_check((const uint8_t *)name, strlen(name));
    free(real);
    free(path);
    return sendable;
}

/* Equal for names that differ only in letter case or in how accents are composed. */
static char *fold(const char *name)
{
    size_t length;
    char *folded = (char *)u8_casefold((const uint8_t *)name, strlen(name) + 1, NULL, UNINORM_NFC,
                                       NULL, &length);
    return folded ? folded : mem_format("%s", name);
}

static bool is_alike(const char *name, const char *folded)
{
    char *other = fold(name);
    bool alike = strcmp(other, folded) == 0;
    free(other);
    return alike;
}

/* Of `folder`, which is "" or ends in a slash: the entry `wanted`, or the only one like it. */
static char *find_entry(const struct locator *locator, const char *folder, const char *wanted)
{
    char *path = mem_format("%s%s%s", locator->root, folder, wanted);
    bool exact = lstat(path, &(struct stat){0}) == 0;
    path[strlen(path) - strlen(wanted)] = '\0';
    DIR *listing = exact ? NULL : opendir(path);
    free(path);
    if (!listing)
        return exact ? mem_format("%s%s/", folder, wanted) : NULL;
    char *folded = fold(wanted), *found = NULL;
    int count = 0;
    for (struct dirent *entry; (entry = readdir(listing));)
        if (is_alike(entry->d_name, folded) && count++ == 0)
            found = mem_format("%s%s/", folder, entry->d_name);
    closedir(listing);
    free(folded);
    if (count == 1)
        return found;
    free(found);
    return NULL;
}

/* `folder` without its last part, or NULL if it is the root. */
static char *find_parent(const char *folder)
{
    if (!*folder)
        return NULL;
    const char *slash = memrchr(folder, '/', strlen(folder) - 1);
    return mem_format("%.*s", slash ? (int)(slash + 1 - folder) : 0, folder);
}

/* Follows `path` down from the root. */
static char *walk(const struct locator *locator, const char *path)
{
    char *parts = mem_format("%s", path), *rest = parts, *name = mem_format("%s", "");
    for (char *part; name && (part = strsep(&rest, "/"));) {
        if (!*part || strcmp(part, ".") == 0)
            continue;
        char *next = strcmp(part, "..") == 0 ? find_parent(name) : find_entry(locator, name, part);
        free(name);
        name = next;
    }
    free(parts);
    if (name && *name)
        name[strlen(name) - 1] = '\0';
    if (name && is_sendable(locator, name))
        return name;
    free(name);
    return NULL;
}

static void add_to_index(json_t *index, const char *name, const char *base)
{
    char *folded = fold(base);
    if (!json_object_get(index, folded))
        json_object_set_new(index, folded, json_array());
    json_array_append_new(json_object_get(index, folded), json_string(name));
    free(folded);
}

static void index_file(json_t *index, const char *name, const char *base)
{
    add_to_index(index, name, base);
    /* League's materials name a texture by the hash of its path. */
    for (const char *at = name; (at = strcasestr(at, "assets/")); at++)
        if (at == name || at[-1] == '/')
            add_to_index(index, name, game_hashed_name(game_hash(at)).text);
}

static json_t *make_index(const struct locator *locator)
{
    json_t *index = json_object();
    char *start = mem_format("%s.", locator->root);
    FTS *tree = fts_open((char *[]){start, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    size_t count = 0;
    for (FTSENT *entry; tree && (entry = fts_read(tree));) {
        if (++count > MAX_INDEXED_ENTRIES) {
            /* A part of the tree cannot show that a name is the only one. */
            json_object_clear(index);
            break;
        }
        if (entry->fts_level == FTS_ROOTLEVEL)
            continue;
        if (entry->fts_name[0] == '.')
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP)
            index_file(index, entry->fts_path + strlen(start) + 1, entry->fts_name);
    }
    if (tree)
        fts_close(tree);
    free(start);
    return index;
}

/* How many last parts a name shares with the folded path. */
static int count_shared_parts(const char *name, const char *path)
{
    char *folded = fold(name), *first = mem_format("/%s", folded),
         *second = mem_format("/%s", path);
    int count = 0;
    for (size_t i = strlen(first), j = strlen(second); i && j && first[--i] == second[--j];)
        count += first[i] == '/';
    free(second);
    free(first);
    free(folded);
    return count;
}

static char *search(struct locator *locator, const char *path)
{
    if (!locator->index)
        locator->index = make_index(locator);
    char *folded = fold(path), *slash = strrchr(folded, '/');
    const char *best = NULL;
    int most = 0;
    size_t i;
    json_t *entry;
    json_array_foreach (json_object_get(locator->index, slash ? slash + 1 : folded), i, entry) {
        const char *name = json_string_value(entry);
        int shared = is_sendable(locator, name) ? 1 + count_shared_parts(name, folded) : -1;
        if (shared >= most) {
            best = shared > most ? name : NULL;
            most = shared;
        }
    }
    free(folded);
    return best ? mem_format("%s", best) : NULL;
}

char *locator_find(struct locator *locator, const char *scene, const char *reference)
{
    char *written = mem_format("%s", reference);
    for (char *at = written; (at = strchr(at, '\\'));)
        *at = '/';
    char *name = NULL;
    if (written[0] != '/') {
        char *path = mem_format("%s/../%s", scene, written);
        name = walk(locator, path);
        free(path);
    } else if (under_root(locator, written)) {
        name = walk(locator, under_root(locator, written));
    }
    if (!name)
        name = search(locator, written);
    free(written);
    return name;
}

char *locate_alike(const char *path)
{
    char *here = access(path, F_OK) == 0 ? NULL : getcwd(NULL, 0);
    char *whole = here ? mem_format("%s/%s", *path == '/' ? "" : here, path) : NULL;
    char *name = whole ? walk(&(struct locator){.root = "/"}, whole) : NULL;
    char *found = mem_format("%s%s", name ? "/" : "", name ? name : path);
    free(name);
    free(whole);
    free(here);
    return found;
}
