#include "transfer/transfer.h"

#include <curl/curl.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "base/version.h"
#include "io/waits.h"
#include "json/json.h"

/* How long after a reply's last event its HTTP framing may take to end. Past that, a new
 * connection is cheaper than the wait. */
#define LINGER_MS 50
/* A refusal's status says most of it, so a body that is slow or endless is not waited for. */
#define REFUSAL_MS 3000
#define REFUSAL_SIZE (256 * KIB)

struct transfer {
    CURLM *multi;
    CURL *easy;
    struct curl_slist *headers;
    char detail[CURL_ERROR_SIZE];
    const char *unread_bundle; /* libcurl's file of certificates, while we do without it */
    const char *url_setting;
    jv answer_headers; /* by their names in lower case */
    bool running;
    CURLcode result;
    int64_t active_at; /* when a byte last moved */

    /* Of the request under way. request is NULL once its receiver has had enough. */
    const struct transfer_request *request;
    struct transfer_answer *answer;
    struct error *err;
    struct buf whole_body; /* only for signing */
    size_t part, sent;     /* how far the body has gone: the part, and the bytes of it */
    int64_t refusal_ends;
    bool failed;
};

static size_t on_upload(char *room, size_t size, size_t count, void *context) {
    struct transfer *h = context;
    if (!h->request)
        return CURL_READFUNC_ABORT;
    size_t filled = 0;
    while (h->part < h->request->body_count && filled < size * count) {
        struct span rest = span_skip(h->request->body[h->part], h->sent);
        struct span some = span_head(rest, size * count - filled);
        if (some.len)
            memcpy(room + filled, some.ptr, some.len);
        filled += some.len;
        h->sent = some.len < rest.len ? h->sent + some.len : 0;
        h->part += some.len == rest.len;
    }
    h->active_at = clock_ms();
    return filled;
}

/* libcurl starts over when a kept connection turns out to be dead. */
static int on_seek(void *context, curl_off_t offset, int origin) {
    struct transfer *h = context;
    h->part = h->sent = 0;
    return origin == SEEK_SET && offset == 0 ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_CANTSEEK;
}

static bool is_refusal(const struct transfer_answer *answer) {
    return answer->status >= 300;
}

static int take(struct transfer *h, struct span got) {
    struct buf *body = &h->answer->body;
    if (is_refusal(h->answer)) {
        buf_add(body, span_head(got, REFUSAL_SIZE - body->len));
        return body->len == REFUSAL_SIZE;
    }
    if (h->request->receive)
        return h->request->receive(h->request->context, got, h->err);
    if (body->len + got.len > LIMIT_RECORD)
        return fail(h->err, ERR_TOO_BIG, "the answer is past the limit of %zu MiB",
                    LIMIT_RECORD / MIB);
    buf_add(body, got);
    return 0;
}

static size_t on_body(char *bytes, size_t size, size_t count, void *context) {
    struct transfer *h = context;
    struct span got = { bytes, size * count };
    if (!h->request)
        return got.len;
    int verdict = take(h, got);
    h->active_at = clock_ms();
    h->failed = verdict < 0;
    if (verdict)
        h->request = NULL;
    return h->failed ? 0 : got.len;
}

static size_t on_header(char *bytes, size_t size, size_t count, void *context) {
    struct transfer *h = context;
    struct span rest = { bytes, size * count }, field;
    if (!h->request || !span_split(&rest, ':', &field))
        return size * count;
    curl_easy_getinfo(h->easy, CURLINFO_RESPONSE_CODE, &h->answer->status);
    auto_mem char *name = span_dup_lower(field), *value = span_dup(span_trim(rest));
    json_set(&h->answer_headers, name, jv_string(value));
    h->active_at = clock_ms();
    if (is_refusal(h->answer))
        h->refusal_ends = h->active_at + REFUSAL_MS;
    return size * count;
}

static void set_bundle(CURL *easy, const char *path) {
    curl_easy_setopt(easy, CURLOPT_CAINFO, path);
    curl_easy_setopt(easy, CURLOPT_PROXY_CAINFO, path);
}

/* A libcurl that was built for another distribution, as the tarball's is, looks in the wrong place.
 * NULL if it does not. */
static const char *misplaced_bundle(void) {
    static const char *const usual[] = { "/etc/ssl/certs/ca-certificates.crt",
                                         "/etc/pki/tls/certs/ca-bundle.crt",
                                         "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem" };
    const char *built_in = curl_version_info(CURLVERSION_NOW)->cainfo;
    for (size_t i = 0; built_in && i < COUNT_OF(usual) && access(built_in, F_OK) < 0; i++)
        if (access(usual[i], R_OK) == 0)
            return usual[i];
    return NULL;
}

bool transfer_set_trust(void *easy) {
    /* The curl command reads these itself; the library does not. */
    const char *bundle = getenv("CURL_CA_BUNDLE"), *folder = getenv("SSL_CERT_DIR");
    bundle = bundle && *bundle ? bundle : getenv("SSL_CERT_FILE");
    bundle = bundle && *bundle ? bundle : misplaced_bundle();
    if (folder && *folder) {
        curl_easy_setopt(easy, CURLOPT_CAPATH, folder);
        curl_easy_setopt(easy, CURLOPT_PROXY_CAPATH, folder);
    }
    if (bundle)
        set_bundle(easy, bundle);
    return bundle;
}

static void choose_trust(struct transfer *h) {
    if (transfer_set_trust(h->easy))
        return;
#if CURL_AT_LEAST_VERSION(7, 84, 0)
    /* libcurl trusts both the system's folder and its bundle. Parsing the bundle takes longer
     * than all the rest of our start, so it waits until the folder has not sufficed. */
    const char *folder;
    if (curl_easy_getinfo(h->easy, CURLINFO_CAPATH, &folder) == CURLE_OK && folder &&
        curl_easy_getinfo(h->easy, CURLINFO_CAINFO, &h->unread_bundle) == CURLE_OK)
        set_bundle(h->easy, NULL);
#endif
}

struct transfer *transfer_new(const char *url_setting) {
    struct transfer *h = mem_new(sizeof *h);
    h->url_setting = url_setting;
    if (curl_global_init(CURL_GLOBAL_DEFAULT) || !(h->multi = curl_multi_init()) ||
        !(h->easy = curl_easy_init()))
        abort(); /* out of memory */
    CURL *e = h->easy;
    curl_easy_setopt(e, CURLOPT_USERAGENT, "agent/" AGENT_VERSION);
    curl_easy_setopt(e, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(e, CURLOPT_ERRORBUFFER, h->detail);
    curl_easy_setopt(e, CURLOPT_CONNECTTIMEOUT, 30L);
    curl_easy_setopt(e, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(e, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(e, CURLOPT_BUFFERSIZE, (long)(64 * KIB));
    curl_easy_setopt(e, CURLOPT_UPLOAD_BUFFERSIZE, (long)(256 * KIB));
    curl_easy_setopt(e, CURLOPT_READFUNCTION, on_upload);
    curl_easy_setopt(e, CURLOPT_READDATA, h);
    curl_easy_setopt(e, CURLOPT_SEEKFUNCTION, on_seek);
    curl_easy_setopt(e, CURLOPT_SEEKDATA, h);
    curl_easy_setopt(e, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(e, CURLOPT_WRITEDATA, h);
    curl_easy_setopt(e, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(e, CURLOPT_HEADERDATA, h);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    curl_easy_setopt(e, CURLOPT_QUICK_EXIT, 1L); /* or a cancel would wait for a stuck resolver */
#endif
    choose_trust(h);
    return h;
}

static void stop(struct transfer *h) {
    curl_multi_remove_handle(h->multi, h->easy);
    h->running = false;
    h->request = NULL;
}

static void advance(struct transfer *h) {
    int count;
    curl_multi_perform(h->multi, &count);
    CURLMsg *message = curl_multi_info_read(h->multi, &count);
    if (!message)
        return;
    h->result = message->data.result;
    if (!h->request || is_refusal(h->answer))
        h->result = CURLE_OK;
    stop(h);
}

/* Lets the last transfer reach its end, so that its connection can be used again. */
static void drain(struct transfer *h) {
    while (h->running) {
        advance(h);
        int left = clock_timeout(h->active_at + LINGER_MS);
        if (h->running && left == 0)
            stop(h);
        else if (h->running)
            curl_multi_poll(h->multi, NULL, 0, left, NULL);
    }
}

static void start(struct transfer *h, const struct transfer_request *request) {
    curl_slist_free_all(h->headers);
    /* Expect would cost a round trip. But libcurl would sign the line that takes it away. */
    h->headers = request->aws.scope ? NULL : curl_slist_append(NULL, "Expect:");
    struct span rest = request->headers;
    for (struct span line; span_split(&rest, '\n', &line);) {
        auto_mem char *header = span_dup(line);
        h->headers = curl_slist_append(h->headers, header);
    }
    size_t size = 0;
    for (size_t i = 0; i < request->body_count; i++)
        size += request->body[i].len;
    curl_easy_setopt(h->easy, CURLOPT_URL, request->url);
    curl_easy_setopt(h->easy, CURLOPT_HTTPHEADER, h->headers);
    /* libcurl can sign only a body that it is given in one piece. */
    buf_free(&h->whole_body);
    for (size_t i = 0; request->aws.scope && i < request->body_count; i++)
        buf_add(&h->whole_body, request->body[i]);
    curl_easy_setopt(h->easy, CURLOPT_POSTFIELDS, h->whole_body.data);
    curl_easy_setopt(h->easy, CURLOPT_AWS_SIGV4, request->aws.scope);
    curl_easy_setopt(h->easy, CURLOPT_HTTPAUTH,
                     request->aws.scope ? CURLAUTH_AWS_SIGV4 : CURLAUTH_BASIC);
    curl_easy_setopt(h->easy, CURLOPT_USERNAME, request->aws.id);
    curl_easy_setopt(h->easy, CURLOPT_PASSWORD, request->aws.secret);
    curl_easy_setopt(h->easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)size);
    curl_easy_setopt(h->easy, size ? CURLOPT_POST : CURLOPT_HTTPGET, 1L);
    curl_easy_setopt(h->easy, CURLOPT_CUSTOMREQUEST, request->method);
    jv_free(take_jv(&h->answer_headers));
    h->request = request;
    h->part = h->sent = 0;
    h->failed = false;
    h->result = CURLE_OK;
    h->active_at = clock_ms();
    h->running = true;
    curl_multi_add_handle(h->multi, h->easy);
}

static int explain(const struct transfer *h, struct error *err) {
    const char *why = h->detail[0] ? h->detail : curl_easy_strerror(h->result);
    long tunnel = 0;
    curl_easy_getinfo(h->easy, CURLINFO_HTTP_CONNECTCODE, &tunnel);
    if (tunnel >= 300)
        return fail(err, tunnel >= 500 ? ERR_NETWORK : ERR_PROVIDER,
                    "the proxy refused a tunnel with HTTP %ld; check https_proxy and no_proxy",
                    tunnel);
    switch (h->result) {
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return fail(err, ERR_PROVIDER,
                    "%s; add the issuer to the system's trust store, or name its certificate in "
                    "SSL_CERT_FILE",
                    why);
    case CURLE_COULDNT_CONNECT:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_SSL_CONNECT_ERROR:
        return fail(err, ERR_NETWORK, "%s; check %s and any proxy, and that the server is up", why,
                    h->url_setting);
    case CURLE_UNSUPPORTED_PROTOCOL:
        return fail(err, ERR_PROVIDER, "the answer is not HTTP (%s); check %s", why,
                    h->url_setting);
    default:
        return fail(err, ERR_NETWORK, "the connection broke: %s", why);
    }
}

static int check_watch(const struct transfer_watch *watch, bool readable, struct error *err) {
    return watch ? watch->check(watch->context, readable, err) : 0;
}

static int await(struct transfer *h, const struct transfer_request *request, struct error *err) {
    const struct transfer_watch *watch = request->watch;
    for (advance(h); h->request; advance(h)) {
        int left = request->idle_ms ? clock_timeout(h->active_at + request->idle_ms) : INT32_MAX;
        if (is_refusal(h->answer) && clock_timeout(h->refusal_ends) < left)
            left = clock_timeout(h->refusal_ends);
        if (left == 0 && is_refusal(h->answer)) {
            stop(h);
            return 0;
        }
        if (left == 0)
            return fail(err, ERR_TIMEOUT,
                        "the provider was silent for %g s; raise idle_timeout if it is just slow",
                        (double)request->idle_ms / 1000);
        int allowed = request->deadline ? clock_timeout(*request->deadline) : left;
        if (allowed == 0)
            return fail(err, ERR_TIMEOUT, "no answer came in time");
        left = allowed < left ? allowed : left;
        struct curl_waitfd extra = { watch ? *watch->fd : -1, CURL_WAIT_POLLIN, 0 };
        curl_multi_poll(h->multi, &extra, extra.fd >= 0, left, NULL);
        if (extra.revents && check_watch(watch, true, err) < 0)
            return -1;
    }
    if (h->failed)
        return -1;
    return h->result == CURLE_OK ? 0 : explain(h, err);
}

int transfer_send(struct transfer *h, const struct transfer_request *request,
                  struct transfer_answer *answer, struct error *err) {
    if (check_watch(request->watch, false, err) < 0)
        return -1;
    drain(h);
    h->answer = answer;
    h->err = err;
    start(h, request);
    if (await(h, request, err) == 0)
        return 0;
    stop(h);
    if (h->result != CURLE_PEER_FAILED_VERIFICATION || !h->unread_bundle)
        return -1;
    set_bundle(h->easy, h->unread_bundle);
    h->unread_bundle = NULL;
    return transfer_send(h, request, answer, err);
}

int transfer_pause(int64_t ms, const struct transfer_watch *watch, struct error *err) {
    for (int64_t deadline = clock_ms() + ms; clock_timeout(deadline) > 0;) {
        if (waits_one(watch ? *watch->fd : -1, POLLIN, clock_timeout(deadline)) &&
            check_watch(watch, true, err) < 0)
            return -1;
    }
    return 0;
}

const char *transfer_header(const struct transfer *h, const char *name) {
    return json_str(h->answer_headers, name);
}

void transfer_free(struct transfer *h) {
    if (!h)
        return;
    stop(h);
    curl_easy_cleanup(h->easy);
    curl_multi_cleanup(h->multi);
    curl_slist_free_all(h->headers);
    jv_free(h->answer_headers);
    buf_free(&h->whole_body);
    free(h);
}
