#include "transfer/tls.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <stdint.h>

/* The loader prefers a program's own functions, so these stand in for the libraries'. */
int OPENSSL_init_ssl(uint64_t options, const void *settings);
int libssh2_init(int flags);
int _gnutls_global_init_skip(void); /* NOLINT(*-reserved-identifier,cert-dcl*) */

static bool starting;

/* libcurl's call is passed over: OpenSSL starts itself, and reads its config, on first use. */
int OPENSSL_init_ssl(uint64_t options, const void *settings) {
    if (starting)
        return 1;
    int (*real)(uint64_t, const void *) = dlsym(RTLD_NEXT, "OPENSSL_init_ssl");
    return real(options, settings);
}

/* This would start OpenSSL too, and we speak no SSH. */
int libssh2_init(int flags) {
    (void)flags;
    return 0;
}

/* What GNUTLS_SKIP_GLOBAL_INIT expands to. A libcurl that uses GnuTLS starts it by a call. */
int _gnutls_global_init_skip(void) { /* NOLINT(*-reserved-identifier,cert-dcl*) */
    return 1;
}

bool tls_start_curl(void) {
    starting = true;
    CURLcode failure = curl_global_init(CURL_GLOBAL_DEFAULT);
    starting = false;
    return !failure;
}
