#include "worker/input/archive.h"

#include "worker/input/path.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <string.h>

typedef bool visit_fn(struct archive *reader, struct archive_entry *entry,
                      struct unpacked *unpacked, struct error *error);

bool archive_handles(const struct file *file)
{
    static const char *const extensions[] = {".zip",    ".tar",     ".tgz",     ".tar.gz",
                                             ".tar.xz", ".tar.bz2", ".tar.zst", NULL};
    return path_has_extension(file->name, extensions);
}

static bool damaged(struct archive *reader, struct error *error)
{
    const char *reason = archive_error_string(reader);
    return error_set(error, ERROR_BAD_INPUT, "not a readable zip or tar: %s",
                     reason ? reason : "an entry is not of its stated size");
}

static bool check_ratio(uint64_t bytes, uint64_t packed_bytes, struct error *error)
{
    return bytes <= ARCHIVE_FREE_BYTES + ARCHIVE_MAX_RATIO * packed_bytes ||
           error_set(error, ERROR_TOO_LARGE, "unpacks to more than the limit of %d times its size",
                     ARCHIVE_MAX_RATIO);
}

/* A compressed tar is inflated on the way to its next entry. The ratio holds for the part that has
 * been read too, so that a bomb is refused at its start. */
static bool skip_content(struct archive *reader, struct error *error)
{
    while (archive_filter_count(reader) > 1) {
        const void *block;
        size_t size;
        la_int64_t offset;
        int status = archive_read_data_block(reader, &block, &size, &offset);
        if (status != ARCHIVE_OK)
            return status == ARCHIVE_EOF || damaged(reader, error);
        if (!check_ratio((uint64_t)archive_filter_bytes(reader, 0),
                         (uint64_t)archive_filter_bytes(reader, -1), error))
            return false;
    }
    return true;
}

static bool count_entry(struct archive *reader, struct archive_entry *entry,
                        struct unpacked *unpacked, struct error *error)
{
    const char *name = archive_entry_pathname(entry);
    if (!name)
        return damaged(reader, error);
    if (strlen(name) > FILES_MAX_PATH)
        return error_set(error, ERROR_TOO_LARGE, "holds a name of over %d bytes", FILES_MAX_PATH);
    if (archive_entry_is_encrypted(entry))
        return error_set(error, ERROR_BAD_INPUT, "is encrypted: pack it without a password");
    if (++unpacked->entries > ARCHIVE_MAX_ENTRIES)
        return error_set(error, ERROR_TOO_LARGE, "is past the limit of %d entries",
                         ARCHIVE_MAX_ENTRIES);
    uint64_t size = (uint64_t)archive_entry_size(entry);
    if (size > ARCHIVE_MAX_BYTES - unpacked->bytes)
        return error_set(error, ERROR_TOO_LARGE, "unpacks to more than the limit of %d GiB",
                         (int)(ARCHIVE_MAX_BYTES >> 30));
    unpacked->bytes += size;
    return check_ratio(unpacked->bytes, unpacked->packed_bytes, error) &&
           skip_content(reader, error);
}

static bool is_resource_fork(const char *name)
{
    return strncmp(name, "__MACOSX/", 9) == 0 || strstr(name, "/__MACOSX/") ||
           strncmp(basename(name), "._", 2) == 0;
}

static bool store_entry(struct archive *reader, struct archive_entry *entry,
                        struct unpacked *unpacked, struct error *error)
{
    struct member member = {.name = path_clean(archive_entry_pathname(entry))};
    if (archive_entry_filetype(entry) != AE_IFREG || is_resource_fork(member.name)) {
        free(member.name);
        return true;
    }
    /* Asking for one byte more makes libarchive reach the checksum, and shows a false size. */
    size_t size = (size_t)archive_entry_size(entry);
    member.content = (struct buffer){mem_resize(NULL, size + 1, 1), size};
    ARRAY_PUSH(unpacked->members, member);
    return archive_read_data(reader, member.content.data, size + 1) == (la_ssize_t)size ||
           damaged(reader, error);
}

static bool visit_entries(struct bytes bytes, visit_fn *visit, struct unpacked *unpacked,
                          struct error *error)
{
    struct archive *reader = archive_read_new();
    /* Named one by one, because libarchive runs outside programs for some other filters. */
    archive_read_support_filter_gzip(reader);
    archive_read_support_filter_bzip2(reader);
    archive_read_support_filter_xz(reader);
    archive_read_support_filter_zstd(reader);
    archive_read_support_format_zip_seekable(reader);
    archive_read_support_format_tar(reader);
    bool ok = archive_read_open_memory(reader, bytes.data, bytes.size) == ARCHIVE_OK ||
              damaged(reader, error);
    while (ok) {
        struct archive_entry *entry;
        int status = archive_read_next_header(reader, &entry);
        if (status == ARCHIVE_EOF)
            break;
        ok = status == ARCHIVE_OK || status == ARCHIVE_WARN ? visit(reader, entry, unpacked, error)
                                                            : damaged(reader, error);
    }
    archive_read_free(reader);
    return ok;
}

bool archive_unpack(const struct file *file, struct unpacked *unpacked, struct error *error)
{
    /* libarchive gives names in the thread's character set. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!utf8)
        return error_set(error, ERROR_INTERNAL, "the worker lacks the locale C.UTF-8");
    locale_t before = uselocale(utf8);
    unpacked->packed_bytes += file->bytes.size;
    bool ok = visit_entries(file->bytes, count_entry, unpacked, error) &&
              visit_entries(file->bytes, store_entry, unpacked, error);
    uselocale(before);
    freelocale(utf8);
    return ok || error_context(error, "%s", file->name);
}

void unpacked_free(struct unpacked *unpacked)
{
    for (size_t i = 0; i < unpacked->members.count; i++) {
        free(unpacked->members.items[i].name);
        free(unpacked->members.items[i].content.data);
    }
    free(unpacked->members.items);
    *unpacked = (struct unpacked){0};
}
