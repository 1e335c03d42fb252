/* Names are sorted from their last byte to their first, so that all those that end alike, such as
 * every ".../textures/wall.png", stand together. */
#include "worker/input/catalog.h"

#include "worker/input/path.h"

#include <string.h>

/* More files than this that match one path equally well are not compared: it is ambiguous. */
#define MAX_COMPARED 64

struct name {
    const struct file *file;
    char *path; /* clean */
    char *key;  /* the path folded, after a slash so that an ending is made of whole parts */
};

static char *make_key(const char *path)
{
    char *folded = path_fold(path + (*path == '/'));
    char *key = mem_format("/%s", folded);
    free(folded);
    return key;
}

/* Orders `key` against `ending` from the back. They are equal if the key ends so, unless `whole`
 * asks for all of it. */
static int compare_ending(const char *key, const char *ending, bool whole)
{
    size_t k = strlen(key), e = strlen(ending);
    for (; k && e; k--, e--)
        if (key[k - 1] != ending[e - 1])
            return (unsigned char)key[k - 1] - (unsigned char)ending[e - 1];
    return e ? -1 : whole && k;
}

static int compare_names(const void *left, const void *right)
{
    const struct name *a = left, *b = right;
    int order = compare_ending(a->key, b->key, true);
    return order ? order : strcmp(a->file->name, b->file->name);
}

void catalog_add(struct catalog *catalog, const struct file *file)
{
    char *path = path_clean(file->name);
    ARRAY_PUSH(catalog->sorted, (struct name){file, path, make_key(path)});
}

void catalog_sort(struct catalog *catalog)
{
    if (catalog->sorted.count)
        qsort(catalog->sorted.items, catalog->sorted.count, sizeof(struct name), compare_names);
}

void catalog_free(struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->sorted.count; i++) {
        free(catalog->sorted.items[i].path);
        free(catalog->sorted.items[i].key);
    }
    free(catalog->sorted.items);
    *catalog = (struct catalog){0};
}

/* The first name that compares with `ending` as `least` or more. */
static size_t bisect(const struct catalog *catalog, const char *ending, bool whole, int least)
{
    size_t low = 0, high = catalog->sorted.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_ending(catalog->sorted.items[middle].key, ending, whole) < least)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_candidate(struct match *match, const struct file *file)
{
    if (!match->file)
        match->file = file;
    else if (file->bytes.size != match->file->bytes.size ||
             (file->bytes.size &&
              memcmp(file->bytes.data, match->file->bytes.data, file->bytes.size) != 0))
        match->rival = file;
}

/* The files whose path is `path`, or ends with it. The very same spelling wins. */
static struct match match_path(const struct catalog *catalog, const char *path, bool whole)
{
    char *key = make_key(path);
    size_t first = bisect(catalog, key, whole, 0), end = bisect(catalog, key, whole, 1);
    free(key);
    const struct name *items = catalog->sorted.items;
    if (end - first > MAX_COMPARED)
        return (struct match){.file = items[first].file, .rival = items[end - 1].file};
    struct match exact = {0}, any = {0};
    for (size_t i = first; i < end; i++) {
        add_candidate(&any, items[i].file);
        if (compare_ending(items[i].path, path, whole) == 0)
            add_candidate(&exact, items[i].file);
    }
    return exact.file ? exact : any;
}

struct match catalog_match(const struct catalog *catalog, const char *from, const char *reference)
{
    char *clean = path_clean(reference);
    /* Such a path tells of the author's disk, so its folders need not be ours. Any other is
     * believed: "lamp/scene.bin" never means "tree/scene.bin". */
    bool foreign = path_is_foreign(reference);
    struct match match = {0};
    for (const char *tail = clean; tail && !match.file;) {
        char *beside = path_beside(from, tail);
        match = match_path(catalog, beside, true);
        free(beside);
        if (!match.file)
            match = match_path(catalog, tail, true);
        const char *slash = strchr(tail, '/');
        if (!match.file && (foreign || tail == clean)) {
            match = match_path(catalog, tail, false);
            match.elsewhere = match.file && !slash;
        }
        match.shortened = tail != clean;
        tail = slash ? slash + 1 : NULL;
    }
    free(clean);
    return match;
}
