/* A certificate's SHA-256, by which a fleet file can name the one to trust. */
#pragma once

#include <openssl/sha.h>
#include <openssl/x509.h>
#include <stdbool.h>

struct fingerprint {
    char hex[2 * SHA256_DIGEST_LENGTH + 1];
};

bool fingerprint_take(const X509 *certificate, struct fingerprint *fingerprint);

/* `given` may be in either case, with colons or spaces between its digits. */
bool fingerprint_matches(const struct fingerprint *fingerprint, const char *given);
