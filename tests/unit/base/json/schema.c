#include "tests/unit/unit.h"

#include "base/file.h"
#include "base/json/parse.h"
#include "base/json/schema.h"
#include "base/pattern.h"

/* From Debian's json-schema-test-suite. */
#define SUITE "/usr/share/json-schema-test-suite/tests/draft7"

static const struct json *read_json(const char *path)
{
    struct error err;
    const char *text = file_read_text(scratch, path, &err);

    assert_non_null(text);

    const struct json *value = json_parse(scratch, text, strlen(text), JSON_STRICT, &err);
    assert_non_null(value);
    return value;
}

static size_t run_suite_file(const char *path)
{
    size_t count = 0;

    JSON_EACH (group, read_json(path)) {
        const struct json *schema = json_get(group.value, "schema");

        /* A reference to another document is never followed, and one with siblings follows
         * 2020-12, which applies them too. */
        if (strstr(json_to_text(scratch, schema), "http://") ||
            strstr(json_get_text(group.value, "description"), "overrides any sibling"))
            continue;
        JSON_EACH (it, json_get(group.value, "tests")) {
            const bool valid = !schema_violation(scratch, schema, json_get(it.value, "data"));

            if (valid != json_is_true(json_get(it.value, "valid")))
                fail_msg("%s: %s", path, json_get_text(it.value, "description"));
            count++;
        }
    }
    return count;
}

TEST(the_json_schema_test_suite_passes)
{
    struct texts paths = { 0 };
    struct error err;
    size_t count = 0;

    assert_true(file_find(scratch, SUITE, (const char *const[]){ ".json", NULL }, &paths, &err));
    for (size_t i = 0; i < paths.count; i++) {
        if (!strstr(paths.items[i], "/optional/"))
            count += run_suite_file(paths.items[i]);
    }
    assert_true(count > 350);
}

TEST(a_violation_names_the_field)
{
    static const char *const cases[][3] = {
        { "{properties: {a: {items: {properties: {b: {type: string}}}}}}", "{a: [{b: x}, {b: 1}]}",
          "\"a[1].b\" must be of type string, but is 1" },
        { "{required: [vm]}", "{}", "lacks the required field \"vm\"" },
        { "{properties: {session: {}}, additionalProperties: false}", "{sesion: 1}",
          "unknown field \"sesion\"; did you mean \"session\"?" },
        { "{prefixItems: [{const: 1}], items: false}", "[1, 2]", "\"[1]\" is not allowed" },
        { "{pattern: '^(?:\\d+?|[\\w\\-]{2})\\.\\S$'}", "'a.b'", "must match" },
        { "{$ref: '#'}", "1", "loop" },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *violation =
            schema_violation(scratch, value_of(cases[i][0]), value_of(cases[i][1]));

        assert_holds(violation ? violation : "", cases[i][2]);
    }
    assert_null(schema_violation(scratch, value_of(cases[4][0]), value_of("a-.b")));
    assert_null(schema_violation(scratch, value_of("{pattern: '^(?!x)'}"), value_of("y")));
    assert_non_null(schema_violation(scratch, value_of("{pattern: '^(?!x)'}"), value_of("x")));
    assert_non_null(schema_violation(scratch, value_of("{pattern: '^a$'}"), value_of("\"a\\n\"")));
    assert_null(schema_violation(scratch, value_of("{pattern: '^\\u00e9$'}"), value_of("é")));
}

TEST(patterns_and_globs_count_characters_and_not_bytes)
{
    static const struct {
        const char *pattern, *glob, *match, *miss;
    } cases[] = {
        { "^.{3}$", "???", "żó😀", "żó" },           { "^[żź]le$", "[żź]le", "źle", "śle" },
        { "^[α-ω][^ó]$", "[α-ω][!ó]", "λò", "Λò" }, { "^[α-ω][^ó]$", "[α-ω][!ó]", "ωô", "ωó" },
        { "^ż{2}.", "żż?*", "żżó", "żóó" },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(pattern_search(cases[i].pattern, cases[i].match), PATTERN_FOUND);
        assert_int_equal(pattern_search(cases[i].pattern, cases[i].miss), PATTERN_ABSENT);
        assert_true(text_matches_glob(cases[i].match, cases[i].glob));
        assert_false(text_matches_glob(cases[i].miss, cases[i].glob));
    }
}

TESTS(CASE(the_json_schema_test_suite_passes), CASE(a_violation_names_the_field),
      CASE(patterns_and_globs_count_characters_and_not_bytes))
