#include "image/ocr/fixed_font.h"

#include <limits.h>

#define CELL_WIDTH 6
#define CELL_HEIGHT 13

/* The characters from the space on, as xterm draws them: two hex digits for each row of pixels.
 * The font is in the public domain. */
static const char *const glyphs[] = {
    "00000000000000000000000000", "00000808080808080800080000", "00001414140000000000000000",
    "00000014143e143e1414000000", "0000081e28281c0a0a3c080000", "0000122a14040810142a240000",
    "000000102828102826241a0000", "00000808080000000000000000", "00040808101010101008080400",
    "00100808040404040408081000", "0000082a1c2a08000000000000", "0000000008083e080800000000",
    "0000000000000000000c081000", "0000000000003e000000000000", "000000000000000000081c0800",
    "00000202040408101020200000", "00000814222222222214080000", "000008182808080808083e0000",
    "00001c222202040810203e0000", "00003e0204081c0202221c0000", "000004040c1414243e04040000",
    "00003e20202c320202221c0000", "00001c2220203c2222221c0000", "00003e02040408081010100000",
    "00001c2222221c2222221c0000", "00001c2222221e0202221c0000", "00000000081c080000081c0800",
    "00000000081c0800000c081000", "00000204081020100804020000", "00000000003e00003e00000000",
    "00002010080402040810200000", "00001c22220204080800080000", "00001c2222262a2a2c201e0000",
    "000008142222223e2222220000", "00003c1212121c1212123c0000", "00001c222020202020221c0000",
    "00003c121212121212123c0000", "00003e2020203c2020203e0000", "00003e2020203c202020200000",
    "00001c222020202622221c0000", "0000222222223e222222220000", "00001c080808080808081c0000",
    "00000e04040404040424180000", "00002222242830282422220000", "000020202020202020203e0000",
    "00002222362a2a222222220000", "00002232322a2a262622220000", "00001c222222222222221c0000",
    "00003c2222223c202020200000", "00001c2222222222222a1c0200", "00003c2222223c282422220000",
    "00001c2220201c0202221c0000", "00003e08080808080808080000", "000022222222222222221c0000",
    "00002222222214141408080000", "0000222222222a2a2a2a140000", "00002222141408141422220000",
    "00002222141408080808080000", "00003e020404081010203e0000", "001c1010101010101010101c00",
    "00002020101008040402020000", "001c0404040404040404041c00", "00000814220000000000000000",
    "00000000000000000000003e00", "00080400000000000000000000", "00000000001c021e22261a0000",
    "00002020203c222222223c0000", "00000000001c222020221c0000", "00000202021e222222221e0000",
    "00000000001c223e20221c0000", "00000c1210103c101010100000", "00000000001c2222221e02221c",
    "00002020202c32222222220000", "000000080018080808081c0000", "00000004000c04040404242418",
    "00002020202428302824220000", "000018080808080808081c0000", "0000000000342a2a2a2a220000",
    "00000000002c32222222220000", "00000000001c222222221c0000", "00000000003c2222223c202020",
    "00000000001e2222221e020202", "00000000002c32202020200000", "00000000001c221804221c0000",
    "00000010103c101010120c0000", "000000000022222222261a0000", "00000000002222221414080000",
    "000000000022222a2a2a140000", "00000000002214080814220000", "0000000000222222261a02221c",
    "00000000003e040810203e0000", "00060808080830080808080600", "00000808080808080808080000",
    "00300808080806080808083000", "0000122a240000000000000000",
};

/* What a cursor may hide of a letter: some columns of each row, and all of the last rows. */
struct cover {
    unsigned columns;
    int rows;
};

#define FULL_ROW 0x3f

/* Nothing; a hollow box; a bar; an underline. */
static const struct cover covers[] = { { 0, 0 }, { 0x21, 1 }, { 0x30, 0 }, { 0, 2 } };

static unsigned glyph_row(const char *glyph, int y)
{
    const char *digits = glyph + (size_t)y * 2;

    return (unsigned)(digits[0] - '0') << 4 |
           (unsigned)(digits[1] >= 'a' ? digits[1] - 'a' + 10 : digits[1] - '0');
}

/* How many of the glyph's pixels are hidden, or INT_MAX if the cell shows something else. */
static int hidden_pixels(const unsigned *cell, const char *glyph, struct cover cover)
{
    int count = 0;

    for (int y = 0; y < CELL_HEIGHT; y++) {
        const unsigned hidden = y < CELL_HEIGHT - cover.rows ? cover.columns : FULL_ROW;
        const unsigned row = glyph_row(glyph, y);

        if ((cell[y] ^ row) & ~hidden)
            return INT_MAX;
        count += __builtin_popcount(row & hidden);
    }
    return count;
}

/* Gives 0 if the cell holds no character. Where a cover leaves a choice, as between n and h, the
 * one of which more shows is taken. */
static char read_cell(const struct strip *strip, int left, int top, struct cover cover)
{
    unsigned cell[CELL_HEIGHT] = { 0 };
    int fewest = INT_MAX;
    char found = 0;

    for (int y = 0; y < CELL_HEIGHT; y++) {
        for (int x = 0; x < CELL_WIDTH; x++)
            cell[y] = cell[y] << 1 | strip_is_inked(strip, left + x, top + y);
    }
    for (size_t i = 0; i < COUNT_OF(glyphs) && fewest > 0; i++) {
        const int hidden = hidden_pixels(cell, glyphs[i], cover);

        if (hidden < fewest) {
            fewest = hidden;
            found = (char)(' ' + i);
        }
    }
    return found;
}

/* One cell may be under the cover. A run of spaces becomes one, as it does in what Tesseract reads.
 */
static bool read_cells(const struct strip *strip, int left, int top, struct cover cover, char *text)
{
    for (char last = ' '; left < strip->width - STRIP_BORDER; left += CELL_WIDTH) {
        char c = read_cell(strip, left, top, covers[0]);

        if (!c) {
            c = read_cell(strip, left, top, cover);
            cover = covers[0];
        }
        if (!c)
            return false;
        if (c != ' ' || last != ' ')
            *text++ = c;
        last = c;
    }
    *text = '\0';
    return true;
}

const char *fixed_font_read(struct arena *arena, const struct strip *strip)
{
    char *text = arena_take(arena, (size_t)strip->width / CELL_WIDTH + 3);

    for (size_t i = 0; i < COUNT_OF(covers); i++) {
        for (int top = strip->height - STRIP_BORDER - CELL_HEIGHT; top <= STRIP_BORDER; top++) {
            for (int left = STRIP_BORDER; left > STRIP_BORDER - CELL_WIDTH; left--) {
                if (read_cells(strip, left, top, covers[i], text))
                    return text_trim(arena, text);
            }
        }
    }
    return NULL;
}
