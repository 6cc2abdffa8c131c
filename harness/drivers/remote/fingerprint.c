#include "drivers/remote/fingerprint.h"

#include <ctype.h>
#include <stdio.h>

bool fingerprint_take(const X509 *certificate, struct fingerprint *fingerprint)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];

    if (!X509_digest(certificate, EVP_sha256(), digest, NULL))
        return false;
    for (size_t i = 0; i < sizeof digest; i++)
        snprintf(fingerprint->hex + 2 * i, 3, "%02x", digest[i]);
    return true;
}

bool fingerprint_matches(const struct fingerprint *fingerprint, const char *given)
{
    const char *digit = fingerprint->hex;

    for (; *given; given++) {
        if (*given != ':' && *given != ' ' && tolower((unsigned char)*given) != *digit++)
            return false;
    }
    return *digit == '\0';
}
