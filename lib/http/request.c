/* What a client asked for, and whether it may. */
#include "base/limits.h"
#include "base/mem.h"
#include "http/access.h"
#include "http/server.h"
#include "json/check.h"
#include "json/raw.h"

/* Takes text. */
static void pairs_add(struct pairs *p, char *text) {
    p->texts = mem_grow(p->texts, p->count, sizeof *p->texts);
    p->texts[p->count++] = text;
}

static const char *pairs_get(const struct pairs *p, const char *name) {
    size_t len = strlen(name);
    for (size_t i = 0; i < p->count; i++) {
        const char *text = p->texts[i];
        if (!strncmp(text, name, len) && (text[len] == '=' || !text[len]))
            return text + len + (text[len] == '=');
    }
    return NULL;
}

static void pairs_free(struct pairs *p) {
    while (p->count)
        free(p->texts[--p->count]);
    free(take_mem(&p->texts));
}

void request_free(struct http_call *c) {
    pairs_free(&c->params);
    pairs_free(&c->query);
    pairs_free(&c->headers);
    buf_free(&c->body);
}

void *http_context(const struct http_call *c) {
    return c->site->context;
}

const char *http_param(const struct http_call *c, const char *name) {
    return pairs_get(&c->params, name);
}

const char *http_query(const struct http_call *c, const char *name) {
    return pairs_get(&c->query, name);
}

struct span http_body(const struct http_call *c) {
    return buf_span(&c->body);
}

/* NULL if the request has none. libwebsockets keeps the headers that it knows apart. */
static char *copy_header(struct lws *wsi, const char *name) {
    auto_mem char *label = mem_format("%s:", name);
    int label_len = (int)strlen(label);
    enum lws_token_indexes known = 0;
    for (; known < WSI_TOKEN_COUNT; known++) {
        const char *text = (const char *)lws.token_to_string(known);
        if (text && !strcmp(text, label))
            break;
    }
    bool custom = known == WSI_TOKEN_COUNT;
    int len =
        custom ? lws.hdr_custom_length(wsi, label, label_len) : lws.hdr_total_length(wsi, known);
    if (len <= 0)
        return NULL;
    int room = 2 * len + 2;
    char *value = mem_new((size_t)room);
    if (custom)
        lws.hdr_custom_copy(wsi, value, room, label, label_len);
    else
        lws.hdr_copy(wsi, value, room, known);
    return value;
}

const char *http_header(const struct http_call *c, const char *name) {
    if (!pairs_get(&c->headers, name)) {
        auto_mem char *value = copy_header(c->wsi, name);
        if (value)
            pairs_add((struct pairs *)&c->headers, mem_format("%s=%s", name, value));
    }
    return pairs_get(&c->headers, name);
}

bool http_object(struct http_call *c, struct span *object) {
    struct span text = span_trim(http_body(c)).len ? http_body(c) : span_of("{}");
    auto_buf struct buf mended = { 0 };
    struct error err;
    if (check_json(&text, &mended, &err) < 0) {
        http_fail(c, 400, "the request's body is not JSON: %s", err.message);
        return false;
    }
    if (raw_kind(text) != RAW_OBJECT) {
        http_fail(c, 400, "the request's body must be a JSON object");
        return false;
    }
    if (mended.len) {
        buf_free(&c->body);
        c->body = mended;
        mended = (struct buf){ 0 };
    }
    *object = text;
    return true;
}

static bool path_matches(const char *pattern, const char *path, struct pairs *params) {
    struct span wanted = span_of(pattern + 1), rest = span_of(path + 1), name, segment;
    pairs_free(params);
    while (span_split(&wanted, '/', &name)) {
        if (span_starts(name, "*")) {
            segment = rest;
            rest.len = 0;
        } else if (!span_split(&rest, '/', &segment)) {
            return false;
        }
        if (segment.len && (span_starts(name, "*") || span_starts(name, ":")))
            pairs_add(params,
                      mem_format("%.*s=%.*s", SPAN_ARG(span_skip(name, 1)), SPAN_ARG(segment)));
        else if (!span_equal(name, segment))
            return false;
    }
    return rest.len == 0;
}

/* Stores in *other a method that the path does take. */
static const struct http_route *find_route(struct http_call *c, const char *method,
                                           const char *path, const char **other) {
    for (const struct http_route *r = c->site->routes; r->method && *path == '/'; r++) {
        if (!path_matches(r->path, path, &c->params))
            continue;
        if (!strcmp(r->method, method))
            return r;
        *other = *other ? *other : r->method;
    }
    return NULL;
}

static void read_query(struct http_call *c) {
    int room = lws.hdr_total_length(c->wsi, WSI_TOKEN_HTTP_URI_ARGS) + 2;
    auto_mem char *text = mem_new((size_t)room);
    for (int i = 0; lws.hdr_copy_fragment(c->wsi, text, room, WSI_TOKEN_HTTP_URI_ARGS, i) >= 0; i++)
        pairs_add(&c->query, mem_strdup(text));
}

static bool has_token(const struct http_call *c) {
    const char *bearer = http_header(c, "authorization"), *own = c->site->token_header;
    const char *given[] = { bearer && !strncasecmp(bearer, "Bearer ", 7) ? bearer + 7 : NULL,
                            own ? http_header(c, own) : NULL, http_query(c, "token"),
                            http_query(c, "api_token") };
    for (size_t i = 0; i < COUNT_OF(given); i++)
        if (access_token_matches(c->site->token, given[i]))
            return true;
    return false;
}

static int check_access(const struct http_call *c, struct error *err) {
    struct access_request r = {
        .host = http_header(c, "host"),
        .origin = http_header(c, "origin"),
        .from_browser = http_header(c, "sec-fetch-site") || http_header(c, "sec-fetch-mode") ||
                        http_header(c, "sec-fetch-dest") || http_header(c, "sec-fetch-user"),
        .has_token = has_token(c),
        .open = c->route && c->route->open,
        .remote = c->site->allow_remote,
    };
    r.same_user = !r.has_token && !r.open && access_same_user(c->hangup.fd);
    return access_check(&r, err);
}

#define refuse(status, err, ...) (error_set(err, ERR_INPUT, __VA_ARGS__), status)

static int read_length(struct http_call *c, struct error *err) {
    const char *length = http_header(c, "content-length");
    if (http_header(c, "transfer-encoding"))
        return refuse(411, err, "a body cannot come in chunks; send a Content-Length");
    if (length && length[strspn(length, "0123456789")])
        return refuse(400, err, "the Content-Length is not a number");
    c->unread = length ? strtoull(length, NULL, 10) : 0;
    if (c->unread > LIMIT_HTTP_BODY)
        return refuse(413, err, "the request's body is over the limit of %zu MiB",
                      LIMIT_HTTP_BODY / MIB);
    return 0;
}

int request_admit(struct http_call *c, bool upgrade, struct error *err) {
    static const char *const methods[] = {
        [LWSHUMETH_GET] = "GET",         [LWSHUMETH_POST] = "POST",
        [LWSHUMETH_OPTIONS] = "OPTIONS", [LWSHUMETH_PUT] = "PUT",
        [LWSHUMETH_PATCH] = "PATCH",     [LWSHUMETH_DELETE] = "DELETE",
        [LWSHUMETH_CONNECT] = "CONNECT", [LWSHUMETH_HEAD] = "GET",
    };
    char *path;
    int path_len, index = lws.http_get_uri_and_method(c->wsi, &path, &path_len);
    if (index < 0 || (size_t)index >= COUNT_OF(methods) || !path)
        return refuse(400, err, "the request has no method that we know");
    const char *method = upgrade && index == LWSHUMETH_GET ? "WS" : methods[index], *other = NULL;
    c->head_only = index == LWSHUMETH_HEAD;
    request_free(c);
    read_query(c);
    c->route = find_route(c, method, path, &other);

    int status = read_length(c, err);
    if (check_access(c, err) < 0)
        return 403;
    if (!c->route && other)
        return refuse(405, err, "%s does not take %s; try %s", path, method,
                      strcmp(other, "WS") ? other : "a WebSocket");
    if (!c->route)
        return refuse(404, err, "there is no route %s", path);
    return upgrade && strcmp(method, "WS") != 0 ? 400 : status;
}
