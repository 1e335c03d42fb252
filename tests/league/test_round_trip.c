/* League's files keep their bytes, and are refused when they are cut off. */
#include "tests/input/job.h"
#include "tests/league/round_trip.h"
#include "tests/support/suite.h"
#include "worker/formats/writer.h"
#include "worker/league/texture.h"

static struct buffer seed(const char *name)
{
    char *path = mem_format("%s/tests/fuzz/seeds/league/%s", getenv("BAKEFARM_SOURCE"), name);
    struct buffer file = read_path(path);
    free(path);
    return file;
}

static const char *const whole_files[] = {"yard_5.mapgeo", "yard_11.mapgeo", "yard_14.mapgeo",
                                          "every_type.bin"};

START_TEST(only_a_whole_file_is_read_and_it_keeps_its_bytes)
{
    struct error error;
    struct buffer file = seed(whole_files[_i]), again = round_trip(buffer_bytes(file), &error);
    ck_assert_msg(is_same_file(again, buffer_bytes(file)), "%s", again.data ? "" : error.message);
    size_t refused = 0;
    for (size_t size = 0; size < file.size; size++)
        refused += !round_trip((struct bytes){file.data, size}, &error).data &&
                   strstr(error.message, "cut off");
    ck_assert_uint_eq(refused, file.size);
    free(again.data);
    free(file.data);
}
END_TEST

START_TEST(the_bin_does_hold_every_type)
{
    struct error error;
    struct buffer file = seed("every_type.bin");
    struct bin bin;
    ck_assert(bin_read(&bin, buffer_bytes(file), &error));
    const struct bin_value *object = bin_object(&bin, bin_name("ALL"));
    bool met[256] = {0};
    for (uint32_t i = 0; i < object->count; i++)
        met[object->items[i].type] = true;
    for (int type = 0; type < 256; type++)
        ck_assert_int_eq(met[type], type <= BIN_FILE || (type >= BIN_LIST && type <= BIN_FLAG));
    bin_free(&bin);
    free(file.data);
}
END_TEST

/* One object whose one field is `count` options, each within the last, and then `rest`. */
static void expect_refusal(size_t count, struct bytes rest, const char *words)
{
    writer file = {0};
    write_bytes(&file,
                (struct bytes){(const uint8_t *)"PROP\1\0\0\0\1\0\0\0kindsizepath\1\0name", 30});
    for (size_t i = 0; i < count; i++)
        write_integer(&file, i ? 1 << 8 | BIN_OPTION : BIN_OPTION, i ? 2 : 1);
    write_bytes(&file, rest);
    struct error error;
    ck_assert_ptr_null(round_trip((struct bytes){file.items, file.count}, &error).data);
    ck_assert_msg(strstr(error.message, words), "%s", error.message);
    free(file.items);
}

START_TEST(a_small_bin_cannot_ask_for_much)
{
    expect_refusal(100000, (struct bytes){0}, "limit of 64 levels");
    /* A list of four thousand million values that have no bytes. */
    expect_refusal(0, (struct bytes){(const uint8_t *)"\x80\0\4\0\0\0\xff\xff\xff\xff", 10},
                   "limit of 10000000 values");
}
END_TEST

START_TEST(a_texture_that_is_cut_off_is_refused)
{
    struct error error;
    struct bitmap bitmap;
    struct buffer file = seed(_i ? "mips.tex" : "seven.dds");
    for (size_t size = 0; size < file.size; size++)
        ck_assert(!texture_read((struct bytes){file.data, size}, 2, &bitmap, &error));
    ck_assert(texture_read(buffer_bytes(file), 2, &bitmap, &error));
    ck_assert_uint_eq(bitmap.width, _i ? 2 : 7);
    free(bitmap.pixels);
    free(file.data);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, only_a_whole_file_is_read_and_it_keeps_its_bytes, 0,
                        COUNT_OF(whole_files));
    tcase_add_test(tests, the_bin_does_hold_every_type);
    tcase_add_test(tests, a_small_bin_cannot_ask_for_much);
    tcase_add_loop_test(tests, a_texture_that_is_cut_off_is_refused, 0, 2);
}
