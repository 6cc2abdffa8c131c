/* deskproof-print: draws the text on its stdin as a page, and writes that to stdout as a PGM. */
#include <ft2build.h>
#include <stdio.h>
#include <unistd.h>
#include FT_FREETYPE_H

#include "base/file.h"
#include "base/limits.h"

#define FONT "DejaVuSerif.ttf"
#define FONT_PIXELS 40
#define LINE_PIXELS 64
#define MARGIN 48
#define WIDEST 16000
#define MOST_LINES 200

/* With no pixels, drawing only measures. */
struct page {
    int width, height;
    uint8_t *pixels;
};

static FT_Face open_font(struct arena *arena, FT_Library library)
{
    static const char *const folders[] = { "truetype/dejavu", "dejavu", "dejavu-serif-fonts",
                                           "TTF" };
    FT_Face face = NULL;

    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        const char *path = arena_printf(arena, "/usr/share/fonts/%s/" FONT, folders[i]);

        if (FT_New_Face(library, path, 0, &face) == 0)
            return FT_Set_Pixel_Sizes(face, 0, FONT_PIXELS) == 0 ? face : NULL;
    }
    return NULL;
}

static void draw_glyph(struct page *page, const FT_Bitmap *glyph, int left, int top)
{
    for (int y = top < 0 ? -top : 0; y < (int)glyph->rows && top + y < page->height; y++) {
        for (int x = left < 0 ? -left : 0; x < (int)glyph->width && left + x < page->width; x++) {
            uint8_t *pixel = &page->pixels[(top + y) * page->width + left + x];
            const uint8_t shade = (uint8_t)(255 - glyph->buffer[y * glyph->pitch + x]);

            *pixel = shade < *pixel ? shade : *pixel;
        }
    }
}

/* Returns where the line ends. */
static int draw_line(struct page *page, FT_Face face, const char *line, int baseline)
{
    int x = MARGIN;

    while (*line && x <= WIDEST) {
        const uint32_t c = utf8_next(&line);

        if (FT_Load_Char(face, char_is_space(c) ? ' ' : c, FT_LOAD_RENDER) != 0)
            continue;
        if (page->pixels)
            draw_glyph(page, &face->glyph->bitmap, x + face->glyph->bitmap_left,
                       baseline - face->glyph->bitmap_top);
        x += (int)(face->glyph->advance.x / 64);
    }
    return x;
}

static bool print(struct arena *arena, FT_Face face, struct texts lines, struct error *err)
{
    struct page page = { 0 };

    for (size_t i = 0; i < lines.count && i < MOST_LINES; i++) {
        const int width = draw_line(&page, face, lines.items[i], 0) + MARGIN;

        page.width = width > page.width ? width : page.width;
    }
    if (lines.count > MOST_LINES || page.width > WIDEST)
        return bad_input(err, "its text is over the limit of %d lines of about 600 characters",
                         MOST_LINES);
    page.height = (int)lines.count * LINE_PIXELS + 2 * MARGIN;

    const size_t size = (size_t)page.width * (size_t)page.height;
    page.pixels = memset(arena_take(arena, size), 255, size);
    for (size_t i = 0; i < lines.count; i++)
        draw_line(&page, face, lines.items[i], MARGIN + FONT_PIXELS + (int)i * LINE_PIXELS);

    const char *header = arena_printf(arena, "P5\n%d %d\n255\n", page.width, page.height);
    return (file_write_all(STDOUT_FILENO, header, strlen(header)) &&
            file_write_all(STDOUT_FILENO, page.pixels, size)) ||
           bad_surroundings(err, "cannot write the page");
}

int main(void)
{
    struct arena arena = { 0 };
    struct buffer text = { 0 };
    struct error err = { 0 };
    FT_Library library = NULL;
    FT_Face face = FT_Init_FreeType(&library) == 0 ? open_font(&arena, library) : NULL;
    const bool ok = file_read("-", LIMIT_TEXT_BYTES, &text, &err) &&
                    (face || bad_surroundings(&err, "the font " FONT
                                                    " is missing; install fonts-dejavu-core")) &&
                    print(&arena, face, text_split(&arena, buffer_text(&text), '\n'), &err);

    if (!ok)
        fputs(err.message, stderr);
    FT_Done_FreeType(library);
    buffer_release(&text);
    arena_release(&arena);
    return ok ? STATUS_PASSED : (int)err.status;
}
