/* Whether to trust the server's certificate. */
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "drivers/rdp/rdp.h"
#include "drivers/remote/dial.h"
#include "drivers/remote/fingerprint.h"

/* NULL if an authority that this machine trusts gave the certificate to `name`. */
static const char *find_flaw(X509 *certificate, BIO *rest, const char *name)
{
    STACK_OF(X509) *chain = sk_X509_new_null();
    X509_STORE *store = X509_STORE_new();
    X509_STORE_CTX *check = X509_STORE_CTX_new();
    const char *flaw = "it cannot be checked";

    if (!chain || !store || !check)
        out_of_memory();
    for (X509 *link = NULL; (link = PEM_read_bio_X509(rest, NULL, NULL, NULL));) {
        if (!sk_X509_push(chain, link))
            out_of_memory();
    }
    if (*name && X509_STORE_set_default_paths(store) &&
        X509_STORE_CTX_init(check, store, certificate, chain) &&
        X509_STORE_CTX_set_default(check, "ssl_server")) {
        X509_VERIFY_PARAM *wanted = X509_STORE_CTX_get0_param(check);

        if (X509_VERIFY_PARAM_set1_ip_asc(wanted, name) ||
            X509_VERIFY_PARAM_set1_host(wanted, name, 0))
            flaw = X509_verify_cert(check) == 1
                       ? NULL
                       : X509_verify_cert_error_string(X509_STORE_CTX_get_error(check));
    }
    X509_STORE_CTX_free(check);
    X509_STORE_free(store);
    sk_X509_pop_free(chain, X509_free);
    return flaw;
}

static bool judge(struct arena *arena, const struct client *client, X509 *certificate, BIO *rest,
                  struct error *err)
{
    const char *given = json_get_text(client->request, "fingerprint");
    struct fingerprint seen;

    if (!fingerprint_take(certificate, &seen))
        out_of_memory();
    if (*given)
        return fingerprint_matches(&seen, given) ||
               bad_surroundings(err,
                                "the server's certificate has the SHA-256 fingerprint %s, not "
                                "the one given; if it was replaced on purpose, change "
                                "`fingerprint`",
                                seen.hex);
    if (host_is_loopback(client->host) || json_is_true(json_get(client->request, "insecure")))
        return true;

    struct address address;
    if (!address_parse(arena, json_get_text(client->request, "url"), &address, err))
        return false;

    const char *flaw = find_flaw(certificate, rest, address.host);
    return !flaw || bad_surroundings(err,
                                     "the server's certificate is not trusted (%s); if it is "
                                     "the right one, give the machine `fingerprint: %s`, or "
                                     "accept any with --insecure",
                                     flaw, seen.hex);
}

bool certificate_check(const struct client *client, const void *pem, size_t size, struct error *err)
{
    struct arena arena = { 0 };
    BIO *text = size <= INT32_MAX ? BIO_new_mem_buf(pem, (int)size) : NULL;
    X509 *certificate = text ? PEM_read_bio_X509(text, NULL, NULL, NULL) : NULL;
    const bool ok = certificate ? judge(&arena, client, certificate, text, err)
                                : bad_surroundings(err, "the server's certificate cannot be read");

    /* TLS would take what was left there for a failure of its own. */
    ERR_clear_error();
    X509_free(certificate);
    BIO_free(text);
    arena_release(&arena);
    return ok;
}
