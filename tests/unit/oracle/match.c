#include "tests/unit/unit.h"

#include "oracle/match/address.h"
#include "oracle/match/amount.h"
#include "oracle/match/phrase.h"
#include "oracle/match/time.h"

/* `yes` and `no` are texts with "|" between them. */
static void expect(bool (*holds)(const char *, const char *), const char *wanted, const char *yes,
                   const char *no)
{
    for (int truth = 0; truth <= 1; truth++) {
        const struct texts texts = text_split(scratch, truth ? yes : no, '|');

        for (size_t i = 0; i < texts.count; i++) {
            if (holds(texts.items[i], wanted) != truth)
                fail_msg("\"%s\" should %shold %s", texts.items[i], truth ? "" : "not ", wanted);
        }
    }
}

static bool holds_number(const char *text, const char *wanted)
{
    struct amount amount;

    assert_true(amount_parse(wanted, false, &amount));
    return holds_amount(text, &amount);
}

TEST(a_number_is_held_by_value)
{
    expect(holds_number, "1 480 000 PLN",
           "1 480 000|1,480,000|1.480.000|1480000.00|1\u00a0480\u00a0000|1\u202f480\u202f000 zł|"
           "1'480'000|PLN 1,480,000.00|1.480.000,00 ZŁ|Q3 1 480 000|Q3;1480000|Q3,1480000|"
           "Q3,2026,1480000|Q3,1480000,2026|Q3,1480000,12%|Q3 2026,1480000|Q3:1480000|It is 1 480 "
           "000.|(1480000)|1480000PLN|PLN1480000|1.48 million|1,48 mln zł|"
           "revenue - 1 480 000|2026 1 480 000|1 480 000 12%|**1 480 000**|1 480 000,-",
           "11 480 000|1 480 000,50|-1 480 000|\u22121480000|1 480 000 000|148 000|1 480|14800000|"
           "1 480 000 EUR|$1,480,000|€ 1.480.000|1480000 euros|1480000 (USD)|EUR: 1480000|"
           "PLN -1480000|-PLN 1480000|minus 1480000|1480000%|1480000k|1 480 000 million|"
           "A1480000|1480000x|0.1480000|1,480,000,5|1480000/2||1 480\n000");
    expect(holds_number, "199,00 PLN",
           "199|199.00|199,0|7/2026 199,00|7/26 199,00|199,00 123-456-78-90|199 123-456-78-90|"
           "123-456-78-90 199|7/2026,199.00|199.00,7/2026|42.00,199.00|45 EUR 199 PLN|10:30 199|"
           "PLN 199 EUR 45|No.199|199,00\nEUR",
           "1990|19.90|199.000|199,001|.199|1 199|199/2026|FV-199|10.199.0.1|$199|199$|199.00 eur|"
           "199.00\tEUR|199:30|199.00.1|$199 PLN");
    expect(holds_number, "12%", "12%|12 %|12 percent", "12|12 PLN|112%");
    expect(holds_number, "-5", "-5|-5.0 EUR", "5|1-5");
    expect(holds_number, "0", "0|0,00|-0", "10|0.1");
    expect(holds_number, "0.125", "0.125|0,1250", "125");
}

TEST(markup_and_countries_do_not_hide_a_currency)
{
    expect(holds_number, "199 PLN",
           "**199** PLN|199 Polish zloty|199,- zł|199 (EUR 45)|199 PLN (45 EUR)|45 EUR (199 PLN)|"
           "199, EUR 45|199 Swiss guests|**Total:** 199|\"199\",\"PLN\"|199 (**EUR 45**)",
           "**199** EUR|199 **EUR**|EUR **199**|**EUR:** 199|199 [EUR]|\"199\",\"EUR\"|EUR=199|"
           "199 US dollars|199 U.S. dollars|199 US$|199US$|199 Swiss francs|199,- EUR|199.- CHF|"
           "199 kroner|`199` USD");
    expect(holds_number, "1 480 000 PLN", "1.48 million Polish zloty", "1.48 million US dollars");
}

TEST(a_phrase_is_held_whole_in_any_case)
{
    expect(holds_phrase, "12% above target",
           "12% ABOVE Target.|(12%  above\ntarget)|12%\u00a0above target|_12% above target_",
           "112% above target|0.12% above target|-12% above target|12% above targets|12% above");
    expect(holds_phrase, "Zażółć", "ZAŻÓŁĆ!|„zażółć”", "zażółćą|Zazolc");
    expect(holds_phrase, "привет Ωμέγα", "ПРИВЕТ ΩΜΈΓΑ", "приветы Ωμέγα");
    expect(starts_with_phrase, "Approved", "approved.|\n APPROVED: yes|\ufeff**Approved**",
           "Not approved|Approvedly|Disapproved|");
}

TEST(an_identifier_or_url_is_held_only_as_a_whole)
{
    expect(holds_identifier, "7/2026", "no. 7/2026.|FV-7/2026|7/2026,199|(7/2026)",
           "17/2026|7/20261|1/7/2026|7/2026-B|7/2026/2|A7/2026|1.7/2026");
    expect(
        holds_url, "https://status.corp/health",
        "HTTPS://Status.Corp/health|see https://status.corp/health.|<https://status.corp/health/>",
        "https://status.corp/health-old|https://status.corp/health/x|https://status.corp/HEALTH|"
        "https://status.corp/health.json|https://status.corp/health?x|http://status.corp/health|"
        "https://evil.example/?u=https://status.corp/health");
    expect(holds_digits, "123-456-78-90", "1234567890|NIP 123-45-67-890.|PL123 456 78 90",
           "01234567890|123-456-78-901|123-456-78-90-1|123-456-78|9-123-456-78-90");
}

TEST(a_url_inside_another_is_not_held)
{
    expect(
        holds_url, "https://a.corp/x",
        "[https://b.corp](https://a.corp/x)|https://b.corp https://a.corp/x|URL:https://a.corp/x|"
        "<b>https://a.corp/x</b>",
        "https://b.corp/#https://a.corp/x|https://b.corp?https://a.corp/x|"
        "https://b.corp/a;https://a.corp/x|b.corp/?a&https://a.corp/x");
}

TEST(a_typographic_hyphen_is_a_hyphen)
{
    expect(holds_identifier, "FV-7", "FV\u20117", "FV\u20117\u2011B");
    expect(holds_identifier, "7/2026", "FV\u20117/2026", "7/2026\u2011B|1\u20107/2026");
    expect(holds_digits, "123-456", "123\u2011456", "123\u2011456\u20117");
}

static bool holds_moment(const char *text, const char *wanted)
{
    uint64_t time = 0;

    assert_true(time_parse(wanted, &time));
    return holds_time(text, time);
}

TEST(a_time_is_held_in_its_usual_spellings)
{
    expect(holds_moment, "2026-07-01 09:00",
           "2026-07-01T09:00|on 2026-07-01 09:00:00.|2026-07-01T09:00:00.000Z|2026-07-01 9:00 a.m.|"
           "2026-07-01 09:00-10:00|2026-07-01 09:00 at the office",
           "2026-07-01 09:00 PM|2026-07-01 09:00:30|2026-01-07 09:00|12026-07-01 09:00|"
           "2026-07-01 09:001|2026-07-01|2026-07-01 19:00");
    expect(holds_moment, "2026-07-01 00:30", "2026-07-01 12:30am|2026\u201107\u201101 00:30",
           "2026-07-01 12:30 pm");
}

static bool names_just(const char *text, const char *wanted)
{
    return same_addresses(scratch, text, wanted);
}

TEST(addresses_are_a_set)
{
    expect(names_just, "team@corp, boss@corp",
           "BOSS@corp;team@corp;|Team <team@corp>, \"Doe, Jo\" < boss@corp >, team@corp",
           "team@corp|team@corp, boss@corp, hr@corp|team@corp boss@corp||"
           "hr@corp <team@corp>, boss@corp|team@corp.example, boss@corp|"
           "\"Team\" hr@corp <team@corp>, boss@corp");
}

TESTS(CASE(markup_and_countries_do_not_hide_a_currency), CASE(a_url_inside_another_is_not_held),
      CASE(a_typographic_hyphen_is_a_hyphen), CASE(a_number_is_held_by_value),
      CASE(a_phrase_is_held_whole_in_any_case), CASE(an_identifier_or_url_is_held_only_as_a_whole),
      CASE(a_time_is_held_in_its_usual_spellings), CASE(addresses_are_a_set))
