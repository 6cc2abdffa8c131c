#include "oracle/match/unit.h"

#include "base/text.h"

/* Codes that are also English words (ALL, TOP, CUP) are left out. Other spellings are in lower
 * case, between spaces, and match in any case. */
static const struct {
    char code[4];
    const char *spellings;
} units[] = {
    { "PLN", " pln zł zl złoty złote złotych złotys zloty zlote zlotych zlotys " },
    { "EUR", " eur € euro euros " },
    { "USD", " usd $ dollar dollars dolarów " },
    { "GBP", " gbp £ funtów pound pounds sterling " },
    { "CHF", " chf franków franc francs " },
    { "JPY", " jpy ¥ yen " },
    { "CNY", " cny rmb yuan " },
    { "CZK", " czk kč koruna koruny korun " },
    { "HUF", " huf forint forints " },
    { "INR", " inr ₹ rupee rupees " },
    { "KRW", " krw ₩ " },
    { "RUB", " ₽ rouble roubles ruble rubles " },
    { "UAH", " uah ₴ hryvnia " },
    { "SEK", " sek kr krona kronor " },
    { "TRY", " ₺ lira " },
    { "ILS", " ils ₪ shekel shekels " },
    { "MXN", " mxn peso pesos " },
    { "BTC", " btc ₿ bitcoin " },
    { "¢", " ¢ cent cents gr groszy " },
    { "%", " % percent " },
    { "NOK", " nok krone kroner " },
    { "DKK", " dkk " },
    { "AUD", " aud " },
    { "CAD", " cad " },
    { "NZD", " nzd " },
    { "BRL", " brl " },
    { "THB", " thb ฿ " },
    { "VND", " vnd ₫ " },
    { "NGN", " ngn ₦ " },
    { "PHP", " ₱ " },
};

/* Known only by their codes, in capitals. */
static const char other_codes[][4] = {
    "AED", "ARS", "BDT", "BGN", "BYN", "CLP", "COP", "EGP", "HKD", "HRK", "IDR", "ISK", "KES",
    "KWD", "KZT", "MDL", "MYR", "PKR", "QAR", "RON", "RSD", "SAR", "SGD", "TWD", "ZAR",
};

#define KEY_SIZE 24

/* Writes " word " in lower case. Fails if it is longer than any that is listed. */
static bool make_key(char key[KEY_SIZE], const char *word, size_t size)
{
    if (size == 0 || size + 3 > KEY_SIZE)
        return false;
    key[0] = key[size + 1] = ' ';
    key[size + 2] = '\0';
    memcpy(key + 1, word, size);
    for (const char *at = key + 1; at <= key + size;) {
        char *letter = key + (at - key);
        const uint32_t c = char_fold(utf8_next(&at));

        if (c < 0x80) {
            letter[0] = (char)c;
        } else if (c < 0x800 && at - letter == 2) {
            letter[0] = (char)(0xC0 | c >> 6);
            letter[1] = (char)(0x80 | (c & 0x3F));
        }
    }
    return true;
}

const char *unit_named(const char *word, size_t size)
{
    char key[KEY_SIZE];

    if (!make_key(key, word, size))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if ((size == 3 && memcmp(word, units[i].code, 3) == 0) || strstr(units[i].spellings, key))
            return units[i].code;
    }
    for (size_t i = 0; size == 3 && i < COUNT_OF(other_codes); i++) {
        if (memcmp(word, other_codes[i], 3) == 0)
            return other_codes[i];
    }
    return NULL;
}

int scale_named(const char *word, size_t size)
{
    char key[KEY_SIZE];

    if (!make_key(key, word, size))
        return 0;
    if (strstr(" k thousand thousands tys tysięcy ", key))
        return 3;
    if (strstr(" m mn mln mio million millions milion miliona milionów ", key))
        return 6;
    return strstr(" bn mld billion billions ", key) ? 9 : 0;
}

bool is_country(const char *word, size_t size)
{
    char key[KEY_SIZE];

    return make_key(key, word, size) &&
           strstr(" us u.s. american canadian australian singapore british swiss polish czech "
                  "swedish danish norwegian hungarian japanese chinese indian mexican ",
                  key);
}
