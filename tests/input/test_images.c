#include "tests/input/job.h"
#include "worker/base/vec.h"
#include "worker/formats/image_read.h"

#include <webp/encode.h>

static const uint8_t corners[] = {255, 0, 0, 255, 0, 188, 0, 128, 0, 0, 255, 255, 9, 9, 9, 255};

static struct buffer make_webp(void)
{
    uint8_t *data;
    size_t size = WebPEncodeLosslessRGBA(corners, 2, 2, 8, &data);
    struct buffer copy = {mem_copy(data, size, 1), size};
    WebPFree(data);
    return copy;
}

/* Takes the file. */
static vec3 *read_linear(struct buffer file, int wanted_width, int wanted_height)
{
    struct error error;
    int width, height;
    float *pixels = image_read_linear(buffer_bytes(file), "image", &width, &height, &error);
    ck_assert_msg(pixels, "%s", error.message);
    ck_assert(width == wanted_width && height == wanted_height);
    free(file.data);
    return (vec3 *)pixels;
}

START_TEST(eight_bit_images_keep_their_bytes_and_decode_from_srgb)
{
    struct buffer file = _i == 0   ? make_png(2, 2, 4, corners)
                         : _i == 1 ? make_tga(2, 2, 4, corners)
                                   : make_webp();
    struct error error;
    int width, height;
    uint8_t *rgba = image_read_rgba8(buffer_bytes(file), "image", &width, &height, &error);
    ck_assert_mem_eq(rgba, corners, sizeof corners);
    vec3 *linear = read_linear(file, 2, 2);
    assert_vec3(linear[1], 0, 0.50289, 0);
    free(linear);
    free(rgba);
}

START_TEST(exr_files_of_every_kind_are_read)
{
    vec3 *pixels = read_linear(read_fixture("dwab.exr"), 32, 16);
    ck_assert_float_lt(v3_length(v3_sub(pixels[100], (vec3){0.25f, 1, 4})), 0.05f);
    free(pixels);
    pixels = read_linear(read_fixture("extremes.exr"), 4, 2);
    assert_vec3(pixels[7], 250000, 0, 65504);
    free(pixels);
    pixels = read_linear(read_fixture("grey.exr"), 4, 2);
    assert_vec3(pixels[7], 3, 3, 3);
    free(pixels);
    pixels = read_linear(read_fixture("window.exr"), 4, 2);
    for (int i = 0; i < 8; i++)
        assert_vec3(pixels[i], i == 2 || i == 3, i == 2 || i == 3 ? 2 : 0, 0);
    free(pixels);
}

/* Rows of 8 pixels or more are run-length encoded. */
static struct buffer make_steps(int width)
{
    vec3 pixels[2 * 40];
    for (int i = 0; i < 2 * width; i++)
        pixels[i] = (vec3){65536, 1024 * i, i < 20 ? 0 : 4096};
    return make_hdr(width, 2, &pixels[0].x);
}

START_TEST(radiance_files_are_read_flat_or_encoded)
{
    int width = _i ? 40 : 4;
    vec3 *pixels = read_linear(make_steps(width), width, 2);
    for (int i = 0; i < 2 * width; i++)
        assert_vec3(pixels[i], 65536, 1024 * i, i < 20 ? 0 : 4096);
    free(pixels);
}

static enum error_code refusal(struct bytes file)
{
    struct error error;
    int width, height;
    ck_assert(!image_read_linear(file, "sky.img", &width, &height, &error));
    assert_holds(error.message, "sky.img");
    return error.code;
}

START_TEST(a_file_cut_anywhere_is_refused)
{
    struct buffer file = _i == 0   ? make_steps(40)
                         : _i == 1 ? read_fixture("dwab.exr")
                                   : make_webp();
    for (size_t size = 0; size + 4 < file.size; size++)
        ck_assert_int_eq(refusal((struct bytes){file.data, size}), ERROR_BAD_INPUT);
    free(file.data);
}

START_TEST(too_many_pixels_are_refused_by_the_header)
{
    ck_assert_int_eq(refusal(text_file("", "#?RADIANCE\n\n-Y 90000 +X 90000\n").bytes),
                     ERROR_TOO_LARGE);

    struct buffer exr = read_fixture("grey.exr");
    uint8_t *window = memmem(exr.data, exr.size, "dataWindow", 10);
    memcpy(window + sizeof "dataWindow" + sizeof "box2i" + 4, (int32_t[]){0, 0, 1 << 29, 1 << 29},
           16);
    ck_assert_int_eq(refusal(buffer_bytes(exr)), ERROR_TOO_LARGE);
    free(exr.data);

    struct buffer tga = make_tga(2, 2, 4, corners);
    memset(tga.data + 12, 0x7f, 4);
    struct error error;
    int width, height;
    ck_assert(!image_read_rgba8(buffer_bytes(tga), "wall.tga", &width, &height, &error));
    ck_assert_int_eq(error.code, ERROR_TOO_LARGE);
    free(tga.data);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, eight_bit_images_keep_their_bytes_and_decode_from_srgb, 0, 3);
    tcase_add_test(tests, exr_files_of_every_kind_are_read);
    tcase_add_loop_test(tests, radiance_files_are_read_flat_or_encoded, 0, 2);
    tcase_add_loop_test(tests, a_file_cut_anywhere_is_refused, 0, 3);
    tcase_add_test(tests, too_many_pixels_are_refused_by_the_header);
}
