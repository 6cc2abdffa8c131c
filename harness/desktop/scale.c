/* picture_scale. Rows are averaged first and then columns, each time with weights in 256ths that
 * add up to one, and rounded to a byte. So every sum fits in 16 bits, and many are made at once. */
#include "desktop/picture.h"

#define SHIFT 8
#define ONE (1U << SHIFT)
#define LANES 16
/* A pixel is read as four lanes, so a row of sums has one to spare. */
#define PIXEL_LANES 4

typedef uint8_t byte_lanes __attribute__((vector_size(LANES)));
typedef uint16_t sum_lanes __attribute__((vector_size(LANES * sizeof(uint16_t))));

/* Pixel i of the result is made from `taps` of the source, from first[i] on. */
struct axis {
    size_t taps;
    size_t *first;
    uint16_t *weights;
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

static struct axis axis_of(struct arena *arena, size_t from, size_t to)
{
    struct axis axis = { .first = arena_alloc(arena, to * sizeof *axis.first) };

    for (size_t i = 0; i < to; i++) {
        const size_t taps = ((i + 1) * from + to - 1) / to - i * from / to;

        axis.taps = taps > axis.taps ? taps : axis.taps;
    }
    axis.weights = arena_alloc(arena, to * axis.taps * sizeof *axis.weights);
    for (size_t i = 0; i < to; i++) {
        const size_t first = i * from / to < from - axis.taps ? i * from / to : from - axis.taps;

        axis.first[i] = first;
        for (size_t k = 0; k < axis.taps; k++)
            axis.weights[i * axis.taps + k] = (uint16_t)(share_before(i, first + k + 1, from, to) -
                                                         share_before(i, first + k, from, to));
    }
    return axis;
}

static void mix_rows(uint16_t *out, const uint8_t *rows, size_t stride, const uint16_t *weights,
                     size_t taps)
{
    size_t at = 0;

    for (; at + LANES <= stride; at += LANES) {
        sum_lanes sum = { 0 };

        for (size_t k = 0; k < taps; k++) {
            byte_lanes bytes;

            memcpy(&bytes, rows + k * stride + at, sizeof bytes);
            sum += __builtin_convertvector(bytes, sum_lanes) * weights[k];
        }
        sum = (sum + ONE / 2) >> SHIFT;
        memcpy(out + at, &sum, sizeof sum);
    }
    for (; at < stride; at++) {
        unsigned sum = ONE / 2;

        for (size_t k = 0; k < taps; k++)
            sum += (unsigned)rows[k * stride + at] * weights[k];
        out[at] = (uint16_t)(sum >> SHIFT);
    }
}

static void mix_columns(uint8_t *out, const uint16_t *row, const struct axis *axis, size_t width)
{
    for (size_t x = 0; x < width; x++) {
        const uint16_t *pixels = row + axis->first[x] * PICTURE_CHANNELS;
        uint64_t sum = ONE / 2 * UINT64_C(0x0001000100010001);
        uint16_t lanes[PIXEL_LANES];

        for (size_t k = 0; k < axis->taps; k++) {
            uint64_t pixel;

            memcpy(&pixel, pixels + k * PICTURE_CHANNELS, sizeof pixel);
            sum += pixel * axis->weights[x * axis->taps + k];
        }
        memcpy(lanes, &sum, sizeof lanes);
        for (size_t c = 0; c < PICTURE_CHANNELS; c++)
            out[x * PICTURE_CHANNELS + c] = (uint8_t)(lanes[c] >> SHIFT);
    }
}

void picture_scale(const struct picture *from, unsigned width, unsigned height, struct picture *to)
{
    struct arena arena = { 0 };
    const struct axis across = axis_of(&arena, from->width, width);
    const struct axis down = axis_of(&arena, from->height, height);
    const size_t stride = (size_t)from->width * PICTURE_CHANNELS;
    uint16_t *row = arena_alloc(&arena, (stride + 1) * sizeof *row);

    picture_resize(to, width, height);
    for (size_t y = 0; y < height; y++) {
        mix_rows(row, (const uint8_t *)from->pixels.data + down.first[y] * stride, stride,
                 down.weights + y * down.taps, down.taps);
        mix_columns((uint8_t *)to->pixels.data + y * width * PICTURE_CHANNELS, row, &across, width);
    }
    arena_release(&arena);
}
