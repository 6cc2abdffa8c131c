#include "tests/unit/unit.h"

#include "base/encoding.h"

#define TEXT "a\xC5\xBC\xF0\x9F\x98\x80\n"
#define BYTES(literal) literal, sizeof(literal) - 1

static const char *decoded_in_parts(const char *file, size_t file_size, size_t part)
{
    struct decoder decoder = { 0 };
    struct buffer text = { 0 };
    struct error err;

    for (size_t at = 0; at <= file_size; at += part) {
        const char *bytes = file + at;
        size_t size = at + part > file_size ? file_size - at : part;

        assert_true(decoder_next(&decoder, &bytes, &size, at + part > file_size, &err));
        buffer_add(&text, bytes, size);
    }
    decoder_release(&decoder);
    return buffer_finish(&text, scratch);
}

TEST(a_file_decodes_alike_wherever_it_is_split)
{
    static const struct {
        const char *bytes;
        size_t size;
    } files[] = {
        { BYTES(TEXT) },
        { BYTES(UTF8_BOM TEXT) },
        { BYTES("\xFF\xFE"
                "a\0\x7C\x01\x3D\xD8\x00\xDE\n\0") },
        { BYTES("\xFE\xFF\0a\x01\x7C\xD8\x3D\xDE\x00\0\n") },
        { BYTES("\xFF\xFE\0\0a\0\0\0\x7C\x01\0\0\x00\xF6\x01\0\n\0\0\0") },
        { BYTES("\0\0\xFE\xFF\0\0\0a\0\0\x01\x7C\0\x01\xF6\x00\0\0\0\n") },
    };

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        for (size_t part = 1; part <= files[i].size + 1; part++)
            assert_string_equal(decoded_in_parts(files[i].bytes, files[i].size, part), TEXT);
    }
}

TEST(a_file_may_be_shorter_than_a_mark)
{
    assert_string_equal(decoded_in_parts(BYTES(""), 1), "");
    assert_string_equal(decoded_in_parts(BYTES("[]"), 1), "[]");
    assert_string_equal(decoded_in_parts(BYTES("\xFF\xFE"), 1), "");
    assert_string_equal(decoded_in_parts(BYTES(UTF8_BOM), 1), "");
}

static void assert_no_text(const char *bytes, size_t size, unsigned line, const char *cause)
{
    struct buffer text = { 0 };
    struct error err;

    buffer_add(&text, bytes, size);
    assert_false(encoding_normalise(&text, &err));
    buffer_release(&text);
    assert_int_equal(err.status, STATUS_BAD_INPUT);
    assert_int_equal(err.line, line);
    assert_holds(err.message, cause);
}

TEST(what_is_no_text_is_refused_at_its_line)
{
    assert_no_text(BYTES("a\n\ncaf\xE9"), 3, "byte 0xE9");
    assert_no_text(BYTES("line\n\xC0\x80"), 2, "byte 0xC0");
    assert_no_text(BYTES("line\n\0"), 2, "byte 0x00");
    assert_no_text(BYTES("a\0\n\0"), 1, "UTF-16 with no byte order mark");
    assert_no_text(BYTES("\xFF\xFE\n\0x"), 2, "says UTF-16LE");
    assert_no_text(BYTES("\xFE\xFF\0\n\xDC\x00\0\n"), 2, "says UTF-16BE");
    assert_no_text(BYTES("\0\0\xFE\xFF\0\x11\0\0"), 1, "says UTF-32BE");
}

TESTS(CASE(a_file_decodes_alike_wherever_it_is_split), CASE(a_file_may_be_shorter_than_a_mark),
      CASE(what_is_no_text_is_refused_at_its_line))
