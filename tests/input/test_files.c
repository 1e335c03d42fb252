#include "tests/input/job.h"
#include "worker/input/archive.h"
#include "worker/input/path.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <zlib.h>

static const char *find(struct job *job, const char *reference)
{
    const struct file *file =
        files_find(job->files, files_scene(job->files), reference, &job->report, &job->error);
    return file ? file->name : "nothing";
}

static const struct {
    const char *scene, *reference, *meant, *other;
} found[] = {
    {"a.gltf", "wall.png", "wall.png", "old/wall.png"},
    {"a.gltf", "./tex//wall.png", "tex/wall.png", "wall.png"},
    {"a.gltf", "Tex\\WALL.PNG", "tex/wall.png", "wall.png"},
    {"a.gltf", "Wall.png", "Wall.png", "wall.png"},
    {"a.gltf", "red%20wall.png", "red wall.png", "red%20wall.png"},
    {"a.gltf", "50%25.png", "50%25.png", "50.png"},
    {"a.gltf", "100%.png", "100%.png", "100.png"},
    {"a.gltf", "B%C3%84r.bin", "ba\xcc\x88r.bin", "bar.bin"},
    {"a.obj", "red wall.png", "red\xc2\xa0wall.png", "redwall.png"},
    {"a.gltf", "tex/wall.png", "wall.png", "old/wall.png"},
    {"a.gltf", "tex/wall.png", "tex\\wall.png", "wall.png"},
    {"a.gltf", "tex/wall.png", "level/tex/wall.png", "latex/wall.png"},
    {"a.gltf", "C:\\Users\\me\\tex\\wall.png", "level/tex/wall.png", "old/wall.png"},
    {"a.gltf", "file:///home/me/wall.png", "tex/wall.png", "drywall.png"},
    {"a.gltf", "../../../wall.png", "wall.png", "old/wall.png"},
    {"one/a.gltf", "wall.png", "one/wall.png", "wall.png"},
    {"one/a.gltf", "../two/wall.png", "two/wall.png", "one/wall.png"},
    {"one/a.gltf", "tex/wall.png", "one/wall.png", "two/wall.png"},
};

START_TEST(references_resolve_as_people_have_them)
{
    struct job job = JOB("{}", text_file(found[_i].scene, ""), text_file(found[_i].other, "other"),
                         text_file(found[_i].meant, "meant"));
    ck_assert_str_eq(find(&job, found[_i].reference), found[_i].meant);
    ck_assert(!job.report.missing_files && !job.report.warnings);
    job_close(&job);
}

static const struct {
    const char *reference, *reported;
} missing[] = {
    {"lamp/scene.bin", "lamp/scene.bin"},         {"Tex\\red%20wall.png", "Tex/red wall.png"},
    {"../../assets/x.png", "../../assets/x.png"}, {"../x.png", "../x.png"},
    {"/etc/hostname", "/etc/hostname"},           {"C:\\me\\x.png", "C:/me/x.png"},
    {"lightmap_0.png", "lightmap_0.png"},
};

START_TEST(a_missing_file_is_reported_from_the_scenes_folder)
{
    struct job job = JOB("{}", text_file("level/a.gltf", ""), text_file("level/tree/scene.bin", ""),
                         {.role = "lightmap", .name = "lightmap_0.png"});
    ck_assert_str_eq(find(&job, missing[_i].reference), "nothing");
    ck_assert_int_eq(job.error.code, ERROR_NOT_FOUND);
    ck_assert_str_eq(json_string_value(json_array_get(job.report.missing_files, 0)),
                     missing[_i].reported);
    job_close(&job);
}

START_TEST(a_file_from_another_folder_costs_a_warning)
{
    struct job job = JOB("{}", text_file("source/a.obj", ""), text_file("textures/wall.png", ""));
    ck_assert_str_eq(find(&job, "wall.png"), "textures/wall.png");
    ck_assert(any_holds(job.report.warnings, "textures/wall.png"));
    job_close(&job);
}

START_TEST(equal_names_are_ambiguous_unless_their_contents_agree)
{
    struct job job =
        JOB("{}", text_file("a.gltf", ""), text_file("scene.bin", "lamp"),
            text_file("scene.bin", "tree"), text_file("x.png", "same"), text_file("x.png", "same"));
    ck_assert_str_eq(find(&job, "lamp/scene.bin"), "nothing");
    ck_assert_int_eq(job.error.code, ERROR_BAD_INPUT);
    ck_assert_str_eq(find(&job, "lamp/x.png"), "x.png");
    job_close(&job);
}

static const struct {
    const char *first, *second;
    bool ambiguous;
} pairs[] = {
    {"wood/diffuse.png", "stone/diffuse.png", true},
    {"diffuse.png", "stone/diffuse.png", true},
    {"wood/diffuse.png", "diffuse.png", true},
    {"C:/art/wood/diffuse.png", "C:/art/stone/diffuse.png", true},
    {"wood/diffuse.png", "./Wood\\Diffuse.png", false},
    {"wood/diffuse.png", "C:\\art\\wood\\diffuse.png", false},
    {"../wood/diffuse.png", "diffuse.png", false},
};

START_TEST(one_bare_upload_is_not_the_file_of_two_folders)
{
    struct job job = JOB("{}", text_file("a.gltf", ""), text_file("diffuse.png", "wood"));
    ck_assert_str_eq(find(&job, pairs[_i].first), "diffuse.png");
    ck_assert_str_eq(find(&job, pairs[_i].second), pairs[_i].ambiguous ? "nothing" : "diffuse.png");
    if (pairs[_i].ambiguous) {
        ck_assert_int_eq(job.error.code, ERROR_BAD_INPUT);
        assert_holds(job.error.message, pairs[_i].first);
        assert_holds(job.error.message, pairs[_i].second);
        ck_assert_uint_eq(json_array_size(job.report.missing_files), 2);
    }
    job_close(&job);
}

START_TEST(thousands_of_files_of_one_name_are_told_apart)
{
    enum {
        COUNT = 20000
    };
    struct file *uploads = mem_alloc(COUNT + 2, sizeof *uploads);
    char(*names)[32] = mem_alloc(COUNT, sizeof *names);
    uploads[0] = text_file("a.gltf", "");
    for (int i = 0; i < COUNT; i++) {
        snprintf(names[i], sizeof *names, "props/%d/color.png", i);
        uploads[i + 1] = text_file(names[i], names[i]);
    }
    struct job job = job_open("{}", uploads);
    int right = 0;
    for (int i = 0; i < COUNT; i++) {
        char reference[64];
        snprintf(reference, sizeof reference, "D:\\work\\%d\\Color.PNG", i);
        right += strcmp(find(&job, reference), names[i]) == 0;
    }
    ck_assert_int_eq(right, COUNT);
    job_close(&job);
    free(names);
    free(uploads);
}

START_TEST(cleaning_a_clean_path_changes_nothing)
{
    static const char *const parts[] = {"a", "b.c", ".", "..", "/", "/", "\\"};
    unsigned seed = 1;
    for (int round = 0; round < 2000; round++) {
        char path[64] = "", *end = path;
        for (int i = rand_r(&seed) % 12; i > 0; i--)
            end = stpcpy(end, parts[rand_r(&seed) % COUNT_OF(parts)]);
        char *once = path_clean(path), *twice = path_clean(once);
        ck_assert_str_eq(once, twice);
        ck_assert(!strstr(once, "//") && !strstr(once, "/./") && !strchr(once, '\\'));
        free(once);
        free(twice);
    }
}

/* Packs the files, which end at one without a name, and then `blanks` empty ones. */
static struct buffer pack(const char *name, const struct file *files, int blanks)
{
    size_t capacity = 1 << 24;
    struct buffer packed = {mem_alloc(capacity, 1), 0};
    setlocale(LC_CTYPE, "C.UTF-8");
    struct archive *writer = archive_write_new();
    ck_assert_int_eq(archive_write_set_format_filter_by_ext(writer, name), ARCHIVE_OK);
    archive_write_set_format_option(writer, "zip", "compression", "store");
    archive_write_set_bytes_in_last_block(writer, 1);
    archive_write_open_memory(writer, packed.data, capacity, &packed.size);
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    for (; files->name || blanks-- > 0; files += files->name != NULL) {
        archive_entry_set_pathname(entry, files->name ? files->name : "blank");
        archive_entry_set_size(entry, (la_int64_t)files->bytes.size);
        archive_write_header(writer, entry);
        archive_write_data(writer, files->bytes.data, files->bytes.size);
    }
    archive_entry_free(entry);
    ck_assert_int_eq(archive_write_free(writer), ARCHIVE_OK);
    setlocale(LC_CTYPE, "C");
    return packed;
}
#define PACK(name, ...) pack(name, (struct file[]){__VA_ARGS__, {0}}, 0)

START_TEST(an_archive_gives_its_shallowest_scene)
{
    const char *name = (const char *[]){"a.zip", "a.tar", "a.tar.gz", "a.tar.xz"}[_i];
    struct buffer packed =
        PACK(name, text_file("level/tree/tree.gltf", "tree"),
             text_file("__MACOSX/town.gltf", "fork"), text_file("._town.gltf", "fork"),
             text_file("level/Scène 灯.GLTF", "town"), text_file("./level/tex/grön.png", "green"));
    struct job job = JOB("{}", buffer_file(name, packed));
    ck_assert_msg(job.files, "%s", job.error.message);
    ck_assert_str_eq(files_scene(job.files)->name, "level/Scène 灯.GLTF");
    ck_assert_mem_eq(files_scene(job.files)->bytes.data, "town", 4);
    ck_assert_str_eq(find(&job, "tex/GRÖN.png"), "level/tex/grön.png");
    job_close(&job);
    free(packed.data);
}

START_TEST(scene_main_chooses_among_scenes)
{
    struct buffer zip = PACK("a.zip", text_file("x/day.obj", "d"), text_file("x/night.fbx", "n"));
    struct job job = JOB("{}", buffer_file("A.ZIP", zip));
    ck_assert(!job.files);
    assert_holds(job.error.message, "scene.main to one of: x/day.obj, x/night.fbx");
    job_close(&job);
    job = JOB("{'scene.main': 'night.fbx'}", buffer_file("a.zip", zip));
    ck_assert_str_eq(files_scene(job.files)->name, "x/night.fbx");
    job_close(&job);
    job = JOB("{'scene.main': 'dusk.fbx'}", buffer_file("a.zip", zip));
    ck_assert(!job.files);
    assert_holds(job.error.message, "holds no dusk.fbx");
    job_close(&job);
    free(zip.data);
}

static void assert_refused(const char *name, struct buffer packed, enum error_code code,
                           const char *cause)
{
    struct job job = JOB("{}", buffer_file(name, packed));
    ck_assert(!job.files);
    assert_holds(job.error.message, name);
    assert_holds(job.error.message, cause);
    ck_assert_int_eq(job.error.code, code);
    job_close(&job);
    free(packed.data);
}

START_TEST(a_damaged_archive_is_refused)
{
    assert_refused("a.zip", PACK("a.zip", text_file("notes.txt", "")), ERROR_BAD_INPUT, "holds no");
    struct buffer zip = PACK("a.zip", text_file("a.obj", "content"));
    *(uint8_t *)memmem(zip.data, zip.size, "content", 7) = 'C';
    assert_refused("a.zip", zip, ERROR_BAD_INPUT, "CRC");
    zip = PACK("a.zip", text_file("a.obj", "content"));
    zip.size /= 2;
    assert_refused("a.zip", zip, ERROR_BAD_INPUT, "not a readable zip or tar");
}

static struct buffer zip_claiming(uint32_t size)
{
    struct buffer zip = PACK("a.zip", text_file("a.obj", "small"));
    uint8_t *listing = memmem(zip.data, zip.size, "PK\1\2", 4);
    memcpy(zip.data + 22, &size, sizeof size);
    memcpy(listing + 24, &size, sizeof size);
    return zip;
}

START_TEST(an_archive_past_a_limit_is_refused)
{
    assert_refused("a.zip", zip_claiming(ARCHIVE_MAX_BYTES + 1), ERROR_TOO_LARGE, "2 GiB");
    assert_refused("a.zip", zip_claiming(2 * ARCHIVE_FREE_BYTES), ERROR_TOO_LARGE, "200 times");
    assert_refused("a.zip", pack("a.zip", &(struct file){0}, ARCHIVE_MAX_ENTRIES + 1),
                   ERROR_TOO_LARGE, "100000 entries");
}

/* The files of a gzip stream may follow each other. */
static uint8_t *add_gzip(uint8_t *end, const void *data, size_t size)
{
    z_stream stream = {.next_in = (Bytef *)data,
                       .avail_in = (uInt)size,
                       .next_out = end,
                       .avail_out = (uInt)size + 100};
    deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, 31, 8, Z_RLE);
    ck_assert_int_eq(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    return stream.next_out;
}

/* Its one entry is within the limits for a file of its size. It is cut short after half, which
 * only a reader that gets so far would find. */
START_TEST(a_compressed_tar_that_swells_is_refused_at_its_start)
{
    enum {
        PIECE = 1 << 20,
        PIECES = 2 * ARCHIVE_FREE_BYTES / PIECE
    };
    struct buffer tar = PACK("a.tar", text_file("a.obj", ""));
    snprintf((char *)tar.data + 124, 12, "%011o", 2 * PIECES * PIECE);
    memset(tar.data + 148, ' ', 8);
    unsigned sum = 0;
    for (int i = 0; i < 512; i++)
        sum += tar.data[i];
    snprintf((char *)tar.data + 148, 8, "%06o", sum);
    struct buffer bomb = {mem_alloc(8, PIECE), 8 * (size_t)PIECE};
    uint8_t *zeros = mem_alloc(PIECE, 1), *first = add_gzip(bomb.data, tar.data, 512);
    size_t size = (size_t)(add_gzip(first, zeros, PIECE) - first);
    for (size_t i = 1; i < PIECES; i++)
        memcpy(first + i * size, first, size);
    assert_refused("a.tar.gz", bomb, ERROR_TOO_LARGE, "200 times");
    free(zeros);
    free(tar.data);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, one_bare_upload_is_not_the_file_of_two_folders, 0, COUNT_OF(pairs));
    tcase_add_test(tests, a_compressed_tar_that_swells_is_refused_at_its_start);
    tcase_add_loop_test(tests, references_resolve_as_people_have_them, 0, COUNT_OF(found));
    tcase_add_loop_test(tests, a_missing_file_is_reported_from_the_scenes_folder, 0,
                        COUNT_OF(missing));
    tcase_add_test(tests, a_file_from_another_folder_costs_a_warning);
    tcase_add_test(tests, equal_names_are_ambiguous_unless_their_contents_agree);
    tcase_add_test(tests, thousands_of_files_of_one_name_are_told_apart);
    tcase_add_test(tests, cleaning_a_clean_path_changes_nothing);
    tcase_add_loop_test(tests, an_archive_gives_its_shallowest_scene, 0, 4);
    tcase_add_test(tests, scene_main_chooses_among_scenes);
    tcase_add_test(tests, a_damaged_archive_is_refused);
    tcase_add_test(tests, an_archive_past_a_limit_is_refused);
}
