#include "tests/unit/unit.h"

#include "model/outage.h"

static struct outage outage_at(unsigned status, const char *headers, const char *body)
{
    const struct json *json = value_of(body);
    const struct http_response response = { status, value_of(headers),
                                            json_to_text(scratch, json) };

    assert_true(answer_is_error(&response, json));
    return outage_of(scratch, &response, json);
}

TEST(an_outage_is_told_by_what_another_try_could_do)
{
    static const struct {
        enum outage_kind kind;
        unsigned status;
        const char *headers, *body;
    } cases[] = {
        { OUTAGE_PASSING, 0, "{}", "refused" },
        { OUTAGE_PASSING, 503, "{}", "busy" },
        { OUTAGE_PASSING, 429, "{}", "{error: {message: too many tokens}}" },
        { OUTAGE_PASSING, 400, "{x-should-retry: 'true'}", "{}" },
        { OUTAGE_PASSING, 200, "{}", "{choices: [{finish_reason: abort}]}" },
        { OUTAGE_THIS_RUN, 500, "{x-should-retry: 'false'}", "{}" },
        { OUTAGE_THIS_RUN, 403, "{}", "{error: {metadata: {reasons: [flagged]}}}" },
        { OUTAGE_THIS_RUN, 413, "{}", "{error: {message: token limit per minute}}" },
        { OUTAGE_OVERFLOW, 400, "{}", "{error: {message: INPUT IS TOO LONG}}" },
        { OUTAGE_OVERFLOW, 500, "{}", "{error: {code: context_length_exceeded}}" },
        { OUTAGE_ALL_RUNS, 403, "{}", "{}" },
        { OUTAGE_ALL_RUNS, 302, "{}", "{}" },
        { OUTAGE_ALL_RUNS, 429, "{}", "{error: {code: insufficient_quota}}" },
        { OUTAGE_ALL_RUNS, 200, "{}", "{error: {code: 401}}" },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (outage_at(cases[i].status, cases[i].headers, cases[i].body).kind != cases[i].kind)
            fail_msg("HTTP %u %s is of another kind", cases[i].status, cases[i].body);
    }
}

TEST(the_wait_is_read_in_each_form)
{
    assert_true(outage_at(429, "{}", "{}").wait_ms < 0);
    assert_true(outage_at(429, "{retry-after: soon}", "{}").wait_ms < 0);
    assert_int_equal(outage_at(429, "{retry-after: '1.5'}", "{}").wait_ms, 1500);
    assert_int_equal(outage_at(429, "{retry-after: '9', retry-after-ms: '20'}", "{}").wait_ms, 20);
    assert_int_equal(outage_at(429, "{}", "{error: {details: [{retryDelay: 2.5s}]}}").wait_ms,
                     2500);
    assert_true(outage_at(429, "{retry-after: 'Fri, 01 Jan 1999 00:00:00 GMT'}", "{}").wait_ms ==
                0);
    assert_true(outage_at(429, "{retry-after: 'Fri, 01 Jan 2500 00:00:00 GMT'}", "{}").wait_ms >
                1e9);
}

TEST(the_servers_own_words_and_parameter_are_kept)
{
    const struct outage outage =
        outage_at(400, "{}", "{error: {message: ' Not so. ', param: seed}}");

    assert_string_equal(outage.message, "the model's server answered HTTP 400: Not so.");
    assert_string_equal(outage.parameter, "seed");
}

TESTS(CASE(an_outage_is_told_by_what_another_try_could_do), CASE(the_wait_is_read_in_each_form),
      CASE(the_servers_own_words_and_parameter_are_kept))
