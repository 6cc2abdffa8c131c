#include "tests/unit/unit.h"

#include "base/limits.h"
#include "oracle/oracle.h"
#include "plan/outage.h"
#include "plan/reader.h"

#define START "{\"uri\": \"vm://a/b/command/start\", \"payload\": {\"vm\": \"x\"}}"
#define LIST "{\"uri\": \"vm://a/b/query/list\"}"
#define BOTH "[" START ", " LIST "]"
#define BOTH_READ "vm://a/b/command/start {\"vm\":\"x\"}; vm://a/b/query/list {}; "

static struct plan read_text(const char *text)
{
    struct plan plan = { 0 };
    struct error err;

    assert_true(plan_read_text(scratch, text, strlen(text), &plan, &err));
    return plan;
}

/* Its steps, or else the code of its error. */
static const char *steps_in(const char *text)
{
    const struct plan plan = read_text(text);
    const char *steps = plan.error ? plan.error : "";

    for (size_t i = 0; i < plan.count; i++)
        steps = arena_printf(scratch, "%s%s %s; ", steps, plan.steps[i].uri,
                             json_to_text(scratch, plan.steps[i].payload));
    return steps;
}

TEST(every_form_of_a_plan_gives_the_same_steps)
{
    static const char *const forms[] = {
        BOTH,
        "{\"steps\": " BOTH "}",
        "Here you go:\r\n```json\r\n[" START ", // first\r\n" LIST ",]\r\n```\r\nDone.",
        "```\n" BOTH,
        "1. " START "\n2. " LIST "\n",
        "<tool_call>" START "</tool_call> and <tool_call>" LIST "</tool_call>",
        "- vm://a/b/command/start: {vm: x}\n- vm://a/b/query/list\n",
        "[[\"vm://a/b/command/start\", {\"vm\": \"x\"}], [\"vm://a/b/query/list\", null]]",
        "{\"role\": \"assistant\", \"content\": \"[]\", \"tool_calls\": ["
        "{\"function\": {\"name\": \"vm://a/b/command/start\", \"arguments\": \"{\\\"vm\\\": "
        "\\\"x\\\"}\"}},"
        "{\"function\": {\"name\": \"vm://a/b/query/list\", \"arguments\": \"\"}}]}",
    };

    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_string_equal(steps_in(forms[i]), BOTH_READ);
}

TEST(reasoning_is_never_run)
{
    assert_string_equal(steps_in("<think>\n" BOTH "\n</think>"), PLAN_ABSENT);
    assert_string_equal(steps_in(BOTH "\n<THINKING>\n[" LIST "," LIST "]\n</THINKING>"), BOTH_READ);
    assert_string_equal(steps_in("[" LIST "," LIST "]\n</think>\n" BOTH), BOTH_READ);
}

TEST(the_last_plan_counts_unless_it_is_an_afterthought_or_an_example)
{
    assert_string_equal(steps_in("[" LIST "]\nNo, better:\n" BOTH), BOTH_READ);
    assert_string_equal(steps_in(BOTH "\nI could also send [" LIST "," LIST "] later."), BOTH_READ);
    assert_int_equal(read_text("[" START "," START "," START "]\nTo check:\n[" LIST "]").count, 3);
}

TEST(text_inside_a_string_is_not_altered)
{
    const struct plan plan =
        read_text("[{\"uri\": \"a://b\", \"payload\": {\"t\": \"<think> // ``` ,]\"}}]");

    assert_string_equal(json_get_text(plan.steps[0].payload, "t"), "<think> // ``` ,]");
}

TEST(a_reply_without_a_whole_plan_gives_its_reason_and_no_step)
{
    assert_string_equal(steps_in("[]"), "");
    assert_string_equal(steps_in(" \n"), PLAN_EMPTY);
    assert_string_equal(steps_in("I cannot [really] do that."), PLAN_ABSENT);
    assert_string_equal(steps_in("[" START ", {\"payload\": {}}]"), PLAN_MALFORMED);
    assert_string_equal(steps_in("[{\"uri\": \"a://b\", \"uri\": \"a://c\"}]"), PLAN_MALFORMED);
    assert_string_equal(steps_in("<think>" BOTH), PLAN_CUT_OFF);
    assert_string_equal(steps_in("{\"choices\": [{\"finish_reason\": \"length\", \"message\": "
                                 "{\"role\": \"assistant\", \"content\": \"[]\"}}]}"),
                        PLAN_CUT_OFF);
}

TEST(no_part_of_a_list_that_was_cut_is_run)
{
    for (size_t size = 1; size < strlen(BOTH); size++) {
        const struct plan plan = read_text(arena_strndup(scratch, BOTH, size));

        assert_non_null(plan.error);
        assert_int_equal(plan.count, 0);
    }
}

TEST(dependencies_come_first_and_a_cycle_is_an_error)
{
    assert_string_equal(steps_in("steps:\n- {uri: 'a://2', depends_on: [one]}\n"
                                 "- {uri: 'a://1', id: one}\n- {uri: 'a://3'}"),
                        "a://1 {}; a://2 {}; a://3 {}; ");
    assert_string_equal(steps_in("steps:\n- {uri: 'a://1', id: a, depends_on: [b]}\n"
                                 "- {uri: 'a://2', id: b, depends_on: [a]}"),
                        PLAN_MALFORMED);
    assert_holds(read_text("steps:\n- {uri: 'a://1', depends_on: [lost]}").why, "lost");
}

TEST(a_reply_over_a_limit_is_refused_and_not_judged)
{
    const char *lead = "[{\"uri\": \"a://b\", \"payload\": {\"x\": ";
    char brackets[2][2 * LIMIT_DEPTH + 1] = { 0 };
    struct plan plan = { 0 };
    struct error err;

    memset(brackets[0], '[', sizeof brackets[0] - 1);
    memset(brackets[1], ']', sizeof brackets[1] - 1);

    const char *text = arena_printf(scratch, "%s%s%s}}]", lead, brackets[0], brackets[1]);
    assert_false(plan_read_text(scratch, text, strlen(text), &plan, &err));
    assert_holds(err.message, "limit");
}

static bool is_outage(const char *text)
{
    const struct plan plan = read_text(text);

    return reply_outage(scratch, json_string(scratch, text), &plan) != NULL;
}

TEST(an_error_of_the_api_is_told_from_a_model_that_gives_up)
{
    assert_true(is_outage("Error code: 429 - slow down"));
    assert_true(is_outage("\n  INTERNAL SERVER ERROR\r\n"));
    assert_true(is_outage("litellm.RateLimitError: no"));
    assert_true(is_outage("<html>\n<title>502 Bad Gateway</title>"));
    assert_true(is_outage("{\"error\": {\"type\": \"overloaded_error\"}}"));
    assert_false(is_outage("{\"error\": \"I cannot do that\"}"));
    assert_false(is_outage("The VM said: internal server error"));
    assert_false(is_outage(BOTH));
}

TESTS(CASE(every_form_of_a_plan_gives_the_same_steps), CASE(reasoning_is_never_run),
      CASE(the_last_plan_counts_unless_it_is_an_afterthought_or_an_example),
      CASE(text_inside_a_string_is_not_altered),
      CASE(a_reply_without_a_whole_plan_gives_its_reason_and_no_step),
      CASE(no_part_of_a_list_that_was_cut_is_run),
      CASE(dependencies_come_first_and_a_cycle_is_an_error),
      CASE(a_reply_over_a_limit_is_refused_and_not_judged),
      CASE(an_error_of_the_api_is_told_from_a_model_that_gives_up))
