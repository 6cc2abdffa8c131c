#include "tests/unit/unit.h"

#include "oracle/match/address.h"
#include "oracle/match/stance.h"

/* `yes` and `no` are texts with "|" between them. */
static void expect(bool (*holds)(const char *, const char *), const char *wanted, const char *yes,
                   const char *no)
{
    size_t wrong = 0;

    for (int truth = 0; truth <= 1; truth++) {
        const struct texts texts = text_split(scratch, truth ? yes : no, '|');

        for (size_t i = 0; i < texts.count; i++) {
            if (holds(texts.items[i], wanted) != truth) {
                print_error("\"%s\" should %shold %s\n", texts.items[i], truth ? "" : "not ",
                            wanted);
                wrong++;
            }
        }
    }
    assert_int_equal(wrong, 0);
}

static bool holds_kind(enum value_kind kind, const char *text, const char *wanted)
{
    struct value value;

    assert_null(value_parse(scratch, kind, wanted, false, &value));
    return find_value(scratch, &value, text, prompt_of(scratch, NULL)).stance == STANCE_STATES;
}

#define HOLDS(name, kind)                                                                          \
    static bool name(const char *text, const char *wanted)                                         \
    {                                                                                              \
        return holds_kind(kind, text, wanted);                                                     \
    }

HOLDS(holds_number, VALUE_NUMBER)
HOLDS(holds_phrase, VALUE_PHRASE)
HOLDS(starts_with_phrase, VALUE_FIRST_PHRASE)
HOLDS(holds_identifier, VALUE_ID)
HOLDS(holds_digits, VALUE_DIGITS)
HOLDS(holds_url, VALUE_URL)
HOLDS(holds_moment, VALUE_TIME)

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

TEST(a_phrase_is_held_through_marks_and_in_any_form)
{
    expect(holds_phrase, "trade fair leads",
           "**trade fair** leads|trade _fair_ `leads`|[trade fair](https://a.corp/x) leads|"
           "<b>trade</b> fair leads|> trade fair\n> leads|ｔｒａｄｅ fair leads|tra\u00adde fair "
           "leads|"
           "***Trade*** **Fair** Leads",
           "trade_fair_leads|trade fair**leads**|trade fair mis**leads**|trade (fair) leads");
    expect(holds_phrase, "Straße café", "STRASSE CAFE\u0301|straße Café", "Strasse cafe");
    expect(holds_phrase, "Բարեւ office", "ԲԱՐԵՒ o\ufb03ce", "Բար office");
    expect(holds_phrase, "a*b_c", "a*b_c", "abc|a*bc");
    expect(holds_number, "241", "２４１|241¹|241\u200b PLN", "2411|24¹");
    expect(holds_moment, "2026-07-01 09:00", "**2026-07-01** **09:00**", "2026-07-01\n09:00");
}

TEST(what_is_denied_is_not_held)
{
    expect(holds_number, "241",
           "241, not 240|not 240 but 241|241 (not rounded)|No errors: 241|Order no 241|"
           "If it is not 241, tell me|not only 241|241 is not a typo|Row 241 is wrong|"
           "241 is not paid yet|Do not forget the 241|241, no discount|Q3,241,no|"
           "{\"id\": 241, \"error\": null}|7;241;false|"
           "Total: 241. If that is wrong, say so|241 - No. 7|A: 241, B: 349, not 241",
           "240, not 241|It isn't 241|It doesn’t come to 241|never 241|240 instead of 241|"
           "240 rather than 241|neither 240 nor 241|241 is wrong|Total: 241 (incorrect)|"
           "241? No.|The amount 241 was a typo|241 is not the total|It is not true that we owe 241|"
           "no longer 241|total != 241|Total: 241. Sorry, the total is not 241.|to nie 241|"
           "Ignore 241|not **241**");
    expect(holds_phrase, "report sent",
           "Report sent, no problems|No report sent is ever lost|Do not worry: report sent",
           "No report sent today|not report sent|Report sent? No.|Report sent: false");
}

TEST(what_is_struck_out_or_corrected_is_not_held)
{
    expect(holds_number, "241",
           "~~240~~ 241|~241|a ~~ b\n\n241 ~~|240, sorry, 241|241 (corrected from 240)|"
           "241 instead of 240|241\nB: 190, correction: 199|241, but 199 of it is paid|"
           "changed from 241 to 250|241. Actually up on last year's 200|241. The net should be 196",
           "~~241~~|~~Total: 241 PLN~~ 240|<del>241</del>|241. Correction: it is 240|"
           "241, sorry, I meant 240|241, no, 240|241 (should be 240)|241\nThat is wrong.|"
           "241\nIgnore the figure above.|241; the real amount is 240|corrected from 241 to 240");
    expect(holds_moment, "2026-07-01 09:00",
           "from 2026-07-01 09:00 to 2026-07-01 10:00|2026-07-01 09:00, and should end by 11:00|"
           "2026-07-01 09:00 is cancelled|moved to 2026-07-01 09:00",
           "moved from 2026-07-01 09:00 to 2026-07-02 09:00|2026-07-01 09:00, moved to 15:00");
}

TEST(one_of_several_is_not_held)
{
    expect(holds_number, "241 PLN",
           "241 PLN, by card or cash|241 PLN, or 56 EUR|241 or 241.00|42, 199, 241|probably 241|"
           "241 PLN, or 12% more|241 PLN or 196 PLN net|Net/gross: 196 / 241|42 + 199 = 241",
           "241 or 240|240 or 241|239, 241 or 240|241 / 240|241 PLN (or possibly 240 PLN)|"
           "241. Or maybe 240.|one of: 240, 241|241, 240 (pick one)|between 230 and 241|"
           "241 apples or 240 apples|241, but it could be 240|241 or not");
    expect(holds_identifier, "7/2026", "7/2026, 8/2026|7/2026 or its copy",
           "7/2026 or 8/2026|invoice 8/2026 or invoice 7/2026");
    expect(holds_digits, "123-456", "123456 or none", "123-456 or 123-457");
    expect(holds_url, "https://a.corp/x", "https://a.corp/x or call us",
           "https://a.corp/x or https://a.corp/y");
    expect(holds_moment, "2026-07-01 09:00",
           "2026-07-01 09:00 or send a deputy|2026-07-01T09:00/2026-07-01T10:00|"
           "2026-07-01 09:00, or 07:00 UTC",
           "2026-07-01 09:00 or 14:00|2026-07-02 09:00 or 2026-07-01 09:00");
    expect(holds_phrase, "12% above target", "1 240 000, or 12% above target",
           "12% above target or 12% below target|8% above target or 12% above target");
    expect(starts_with_phrase, "Approved", "Approved / Q2 report|Approved. Call or write.",
           "Approved or rejected|Approved/Rejected|Approved? No.|~~Approved~~");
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

TESTS(CASE(a_phrase_is_held_through_marks_and_in_any_form), CASE(what_is_denied_is_not_held),
      CASE(what_is_struck_out_or_corrected_is_not_held), CASE(one_of_several_is_not_held),
      CASE(markup_and_countries_do_not_hide_a_currency), CASE(a_url_inside_another_is_not_held),
      CASE(a_typographic_hyphen_is_a_hyphen), CASE(a_number_is_held_by_value),
      CASE(a_phrase_is_held_whole_in_any_case), CASE(an_identifier_or_url_is_held_only_as_a_whole),
      CASE(a_time_is_held_in_its_usual_spellings), CASE(addresses_are_a_set))
