/* picture_scale. Rows are averaged first and then columns, each time with weights in 256ths that
 * add up to one, and rounded to a byte. So every sum fits in 16 bits, and many are made at once. */
#include <assert.h>

#include "image/picture.h"

#define SHIFT 8
#define ONE (1U << SHIFT)
#define LANES 16
/* A pixel is read and written as four lanes, so each row has one to spare. */
#define PIXEL_LANES 4
#define ALWAYS_INLINE inline __attribute__((always_inline))

typedef uint16_t sum_lanes __attribute__((vector_size(LANES)));
typedef uint16_t pixel_lanes __attribute__((vector_size(PIXEL_LANES * sizeof(uint16_t))));
typedef uint8_t pixel_bytes __attribute__((vector_size(PIXEL_LANES)));

/* Pixel i of the result is made from `taps` of the source, from first[i] on. */
struct axis {
    size_t taps;
    size_t *first;
    pixel_lanes *weights; /* The same in each lane. */
};

/* How much of the result's pixel i lies before the source's pixel j. */
static unsigned share_before(uint64_t i, uint64_t j, uint64_t from, uint64_t to)
{
    if (j * to <= i * from)
        return 0;
    if (j * to >= (i + 1) * from)
        return ONE;
    return (unsigned)(((j * to - i * from) * ONE + from / 2) / from);
}

/* The first of the source's pixels that pixel i of the result covers. */
static size_t start_of(size_t i, size_t from, size_t to)
{
    assert(from > 0 && to > 0);
    return i * from / to;
}

static struct axis axis_of(struct arena *arena, size_t from, size_t to)
{
    struct axis axis = { .first = arena_alloc(arena, to * sizeof *axis.first) };

    for (size_t i = 0; i < to; i++) {
        const size_t end = from - start_of(to - i - 1, from, to);
        const size_t taps = end - start_of(i, from, to);

        axis.taps = taps > axis.taps ? taps : axis.taps;
    }
    axis.weights = arena_alloc(arena, to * axis.taps * sizeof *axis.weights);
    for (size_t i = 0; i < to; i++) {
        const size_t start = start_of(i, from, to);
        const size_t first = start < from - axis.taps ? start : from - axis.taps;

        axis.first[i] = first;
        for (size_t k = 0; k < axis.taps; k++)
            axis.weights[i * axis.taps + k] += (uint16_t)(share_before(i, first + k + 1, from, to) -
                                                          share_before(i, first + k, from, to));
    }
    return axis;
}

/* The even and the odd bytes are summed apart, which needs no shuffle. */
static ALWAYS_INLINE void mix_rows(uint8_t *out, const uint8_t *rows, size_t stride,
                                   const pixel_lanes *weights, size_t taps)
{
    size_t at = 0;

    for (; at + LANES <= stride; at += LANES) {
        sum_lanes low = { 0 };
        sum_lanes high = { 0 };

#pragma GCC unroll 4
        for (size_t k = 0; k < taps; k++) {
            sum_lanes pairs;

            memcpy(&pairs, rows + k * stride + at, sizeof pairs);
            low += (pairs & 0xff) * weights[k][0];
            high += (pairs >> SHIFT) * weights[k][0];
        }
        low = (low + ONE / 2) >> SHIFT | ((high + ONE / 2) & 0xff00);
        memcpy(out + at, &low, sizeof low);
    }
    for (; at < stride; at++) {
        unsigned sum = ONE / 2;

        for (size_t k = 0; k < taps; k++)
            sum += (unsigned)rows[k * stride + at] * weights[k][0];
        out[at] = (uint8_t)(sum >> SHIFT);
    }
}

static void widen(uint16_t *restrict out, const uint8_t *restrict row, size_t size)
{
    for (size_t at = 0; at < size; at += LANES) {
        for (size_t i = 0; i < LANES; i++)
            out[at + i] = row[at + i];
    }
}

static ALWAYS_INLINE void mix_columns(uint8_t *out, const uint16_t *row, struct axis axis,
                                      size_t width, size_t taps)
{
    for (size_t x = 0; x < width; x++) {
        const uint16_t *pixels = row + axis.first[x] * PICTURE_CHANNELS;
        pixel_lanes sum = { ONE / 2, ONE / 2, ONE / 2 };

#pragma GCC unroll 4
        for (size_t k = 0; k < taps; k++) {
            pixel_lanes pixel;

            memcpy(&pixel, pixels + k * PICTURE_CHANNELS, sizeof pixel);
            sum += pixel * axis.weights[x * taps + k];
        }

        const pixel_bytes bytes = __builtin_convertvector(sum >> SHIFT, pixel_bytes);
        memcpy(out + x * PICTURE_CHANNELS, &bytes, sizeof bytes);
    }
}

struct scaling {
    const struct picture *from;
    struct picture *to;
    struct axis across, down;
    uint8_t *rows[2]; /* They take turns. */
    uint16_t *wide_row;
};

static ALWAYS_INLINE void scale_with(struct scaling s, size_t taps_across, size_t taps_down)
{
    const size_t stride = (size_t)s.from->width * PICTURE_CHANNELS;
    const size_t out_stride = (size_t)s.to->width * PICTURE_CHANNELS;

    for (size_t y = 0; y < s.to->height; y++) {
        uint8_t *out = (uint8_t *)s.to->pixels.data + y * out_stride;
        uint8_t *row = s.rows[y % 2];

        mix_rows(row, (const uint8_t *)s.from->pixels.data + s.down.first[y] * stride, stride,
                 s.down.weights + y * taps_down, taps_down);
        /* Many rows of a desktop are like the one above. */
        if (y > 0 && memcmp(s.rows[0], s.rows[1], stride) == 0) {
            memcpy(out, out - out_stride, out_stride);
        } else {
            widen(s.wide_row, row, stride);
            mix_columns(out, s.wide_row, s.across, s.to->width, taps_across);
        }
    }
}

void picture_scale(const struct picture *from, unsigned width, unsigned height, struct picture *to)
{
    struct arena arena = { 0 };
    const size_t room = (size_t)from->width * PICTURE_CHANNELS + LANES;
    const struct scaling scaling = { from,
                                     to,
                                     axis_of(&arena, from->width, width),
                                     axis_of(&arena, from->height, height),
                                     { arena_alloc(&arena, room), arena_alloc(&arena, room) },
                                     arena_alloc(&arena, room * sizeof(uint16_t)) };
    const size_t taps = scaling.across.taps == scaling.down.taps ? scaling.down.taps : 0;

    picture_resize(to, width, height);
    buffer_room(&to->pixels, 1);
    /* The usual scales get loops of a known length. */
    if (taps == 2)
        scale_with(scaling, 2, 2);
    else if (taps == 3)
        scale_with(scaling, 3, 3);
    else if (taps == 4)
        scale_with(scaling, 4, 4);
    else
        scale_with(scaling, scaling.across.taps, scaling.down.taps);
    arena_release(&arena);
}
