#include "tests/unit/image/repaint.h"
#include "tests/unit/unit.h"

#include "image/damage.h"
#include "image/png.h"

static void assert_box(struct box box, struct box expected)
{
    assert_memory_equal(&box, &expected, sizeof box);
}

static struct picture noise(unsigned width, unsigned height, uint64_t seed)
{
    struct picture picture = { 0 };

    picture_resize(&picture, width, height);
    for (size_t i = 0; i < picture.pixels.size; i++)
        picture.pixels.data[i] = (char)pick(&seed, 256);
    return picture;
}

static uint8_t channel(const struct picture *picture, size_t x, size_t y, size_t c)
{
    return (uint8_t)picture->pixels.data[(y * picture->width + x) * PICTURE_CHANNELS + c];
}

/* One pixel changes in each of `count` cells, spread over a block of cells at the top left. */
static bool cells_are_large(unsigned width, unsigned height, struct box block, unsigned count)
{
    struct repaint repaint = { 0 };

    repaint_begin(&repaint, width, height);
    repaint_mark(&repaint, (struct box){ (block.x + block.width - 1) * 64,
                                         (block.y + block.height - 1) * 64, 1, 1 });
    for (unsigned i = 0; i + 1 < count; i++)
        repaint_mark(&repaint, (struct box){ (block.x + i % block.width) * 64,
                                             (block.y + i / block.width) * 64, 1, 1 });

    const bool large = repaint_is_large(&repaint);
    repaint_release(&repaint);
    return large;
}

TEST(a_repaint_is_large_from_fifteen_percent)
{
    assert_true(cells_are_large(640, 640, (struct box){ 0, 0, 5, 3 }, 15));
    assert_false(cells_are_large(640, 640, (struct box){ 0, 0, 7, 2 }, 14));
    /* Three cells are a fifth of fifteen, so their box counts. */
    assert_true(cells_are_large(640, 640, (struct box){ 0, 0, 5, 3 }, 3));
    assert_false(cells_are_large(640, 640, (struct box){ 0, 0, 4, 4 }, 3));
    /* Too sparse for their box, but enough by themselves. */
    assert_true(cells_are_large(640, 640, (struct box){ 0, 0, 10, 10 }, 15));
    assert_false(cells_are_large(640, 640, (struct box){ 0, 0, 10, 10 }, 14));
    /* The cells of the last row are one pixel high. */
    assert_false(cells_are_large(640, 577, (struct box){ 0, 8, 10, 2 }, 20));
}

TEST(a_comparison_finds_the_tight_box)
{
    struct picture before = noise(200, 150, 1);
    struct picture after = { 0 };
    struct repaint repaint = { 0 };
    uint64_t seed = 2;

    for (int trial = 0; trial < 200; trial++) {
        const size_t left = pick(&seed, 140);
        const size_t top = pick(&seed, 90);
        struct damage damage = { 0 };
        struct box expected = { 0 };

        picture_crop(&before, (struct box){ 0, 0, 999, 999 }, &after);
        for (size_t i = 0; i < 4; i++) {
            const struct box dot = { (unsigned)(left + pick(&seed, 60)),
                                     (unsigned)(top + pick(&seed, 60)), 1, 1 };
            const size_t at = ((size_t)dot.y * 200 + dot.x) * PICTURE_CHANNELS + pick(&seed, 3);

            after.pixels.data[at] = (char)~before.pixels.data[at];
            expected = box_around(expected, dot);
        }
        repaint_begin(&repaint, 200, 150);
        repaint_compare(&repaint, &before, &after, (struct box){ (unsigned)left, 0, 999, 999 });
        damage_take(&damage, &repaint);
        assert_int_equal(damage.count, 1);
        assert_box(damage.boxes[0], expected);
    }
    repaint_begin(&repaint, 200, 150);
    repaint_compare(&repaint, &before, &before, (struct box){ 0, 0, 200, 150 });
    assert_false(repaint_is_large(&repaint));
    repaint_release(&repaint);
    picture_release(&before);
    picture_release(&after);
}

TEST(damage_loses_no_pixel_when_it_is_full)
{
    struct damage damage = { 0 };

    for (unsigned i = 0; i < 400; i++)
        damage_add(&damage, (struct box){ i % 20 * 90, i / 20 * 50, 3, 3 });
    assert_in_range(damage.count, 2, DAMAGE_BOXES);
    for (unsigned i = 0; i < 400; i++) {
        const struct box dot = { i % 20 * 90, i / 20 * 50, 3, 3 };
        size_t holders = 0;

        for (size_t k = 0; k < damage.count; k++)
            holders += box_area(box_around(damage.boxes[k], dot)) == box_area(damage.boxes[k]);
        assert_int_equal(holders, 1);
    }
}

TEST(a_crop_takes_the_largest_and_what_else_fits)
{
    struct damage damage = { 0 };

    assert_int_equal(damage_crop(&damage, 1920, 1080).box.width, 0);
    damage_add(&damage, (struct box){ 300, 200, 5, 5 });
    damage_add(&damage, (struct box){ 1900, 1060, 20, 20 });
    damage_add(&damage, (struct box){ 10, 100, 100, 50 });

    struct damage_crop crop = damage_crop(&damage, 1920, 1080);
    assert_box(crop.box, (struct box){ 0, 36, 369, 233 });
    assert_int_equal(crop.remaining, 1);
    assert_box(damage_crop(&damage, 1920, 1080).box, (struct box){ 1836, 996, 84, 84 });

    damage_add(&damage, (struct box){ 100, 100, 832, 412 });
    assert_false(damage_crop(&damage, 1920, 1080).whole);
    damage_add(&damage, (struct box){ 100, 100, 833, 412 });
    damage_add(&damage, (struct box){ 1900, 1060, 20, 20 });
    crop = damage_crop(&damage, 1920, 1080);
    assert_true(crop.whole);
    assert_box(crop.box, (struct box){ 0, 0, 1920, 1080 });
    assert_int_equal(crop.remaining + damage.count, 0);
}

static double overlap(size_t pixel, size_t i, double ratio)
{
    const double start = (double)i * ratio > (double)pixel ? (double)i * ratio : (double)pixel;
    const double end = (double)(i + 1) * ratio;
    const double size = (end < (double)pixel + 1 ? end : (double)pixel + 1) - start;

    return size > 0 ? size / ratio : 0;
}

TEST(scaling_is_the_mean_of_the_area)
{
    static const unsigned sizes[][2] = { { 1, 1 }, { 9, 5 }, { 28, 17 }, { 37, 23 }, { 50, 31 } };
    struct picture from = noise(37, 23, 3);
    struct picture to = { 0 };

    for (size_t s = 0; s < COUNT_OF(sizes); s++) {
        picture_scale(&from, sizes[s][0], sizes[s][1], &to);
        for (size_t i = 0; i < (size_t)to.width * to.height; i++) {
            double mean = 0;

            for (size_t y = 0; y < 23; y++) {
                for (size_t x = 0; x < 37; x++)
                    mean += channel(&from, x, y, i % 3) *
                            overlap(x, i % to.width, 37.0 / to.width) *
                            overlap(y, i / to.width, 23.0 / to.height);
            }
            assert_float_equal(channel(&to, i % to.width, i / to.width, i % 3), mean, 2);
        }
    }
    picture_release(&from);
    picture_release(&to);
}

TEST(a_scaled_picture_keeps_the_hash_that_traces_hold)
{
    struct picture from = noise(192, 108, 4);
    struct picture to = { 0 };

    picture_scale(&from, 146, 82, &to);
    assert_string_equal(json_get_text(picture_to_json(scratch, &to), "hash"),
                        "4b74987da0794ffd9d44e53b7a181fef");
    picture_release(&from);
    picture_release(&to);
}

TEST(libpng_reads_back_the_same_pixels)
{
    static const unsigned sizes[][2] = { { 1, 1 }, { 37, 23 }, { 700, 400 }, { 50000, 2 } };
    struct picture read = { 0 };
    struct buffer png = { 0 };

    for (size_t s = 0; s < COUNT_OF(sizes); s++) {
        struct picture picture = noise(sizes[s][0], sizes[s][1], s);

        picture_fill(&picture, (struct box){ 10, 10, 999, 200 }, 0x336699);
        png_from_picture(&png, &picture);
        assert_true(png_to_picture(&png, picture.width, picture.height, &read));
        assert_memory_equal(read.pixels.data, picture.pixels.data, picture.pixels.size);
        picture_release(&picture);
    }
    picture_release(&read);
    buffer_release(&png);
}

TESTS(CASE(libpng_reads_back_the_same_pixels), CASE(a_repaint_is_large_from_fifteen_percent),
      CASE(a_comparison_finds_the_tight_box), CASE(damage_loses_no_pixel_when_it_is_full),
      CASE(a_crop_takes_the_largest_and_what_else_fits), CASE(scaling_is_the_mean_of_the_area),
      CASE(a_scaled_picture_keeps_the_hash_that_traces_hold))
