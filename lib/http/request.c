/* What a client asked for, and whether it may. */
#include <http_parser.h>

#include "base/mem.h"
#include "http/access.h"
#include "http/server.h"
#include "text/encode.h"
#include "json/raw.h"

void pairs_add(struct pairs *p, char *text) {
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
    free(take_mem(&c->parser));
    free(take_mem(&c->summary));
    buf_free(&c->target);
    buf_free(&c->header);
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

const char *http_header(const struct http_call *c, const char *name) {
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
    for (const struct http_route *r = c->site->routes; r->method; r++) {
        if (!path_matches(r->path, path, &c->params))
            continue;
        if (!strcmp(r->method, method))
            return r;
        *other = *other ? *other : r->method;
    }
    return NULL;
}

/* NULL for a bad escape. The caller owns the result. */
static char *unescape(struct span text, bool in_query) {
    auto_buf struct buf out = { 0 };
    auto_mem char *copy = span_dup(text);
    for (char *plus = copy; in_query && (plus = strchr(plus, '+'));)
        *plus = ' ';
    return percent_decode(&out, span_of(copy)) ? buf_take(&out) : NULL;
}

static struct span part_of(struct span target, const struct http_parser_url *url, int field) {
    return span_head(span_skip(target, url->field_data[field].off), url->field_data[field].len);
}

/* Reads the query, and appends the path without its empty and "." segments. */
static int read_target(struct http_call *c, struct buf *path, struct error *err) {
    static const char bad_escape[] = "the address has a bad % escape; write a % itself as %25";
    struct span target = buf_span(&c->target), piece;
    struct http_parser_url url = { 0 };
    if (http_parser_parse_url(target.ptr, target.len, false, &url) != 0)
        return refuse(400, err, "the request's address is not a path");
    for (struct span rest = part_of(target, &url, UF_QUERY); span_split(&rest, '&', &piece);) {
        char *pair = unescape(piece, true);
        if (!pair)
            return refuse(400, err, "%s", bad_escape);
        pairs_add(&c->query, pair);
    }
    auto_mem char *decoded = unescape(part_of(target, &url, UF_PATH), false);
    if (!decoded)
        return refuse(400, err, "%s", bad_escape);
    for (struct span rest = span_of(decoded); span_split(&rest, '/', &piece);) {
        if (span_is(piece, ".."))
            return refuse(403, err, "a path may not hold '..'");
        if (piece.len && !span_is(piece, "."))
            buf_printf(path, "/%.*s", SPAN_ARG(piece));
    }
    buf_puts(path, path->len ? "" : "/");
    return 0;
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

static void answer_preflight(struct http_call *c) {
    http_set_header(c, "Access-Control-Allow-Methods", "GET, POST, PUT, DELETE");
    http_set_header(c, "Access-Control-Allow-Headers", "Authorization, Content-Type");
    http_reply(c, 200, "text/plain", span_of(""));
}

/* A browser asks this with no token. */
static const struct http_route preflight = { "OPTIONS", .handle = answer_preflight, .open = true };

static int check_access(const struct http_call *c, bool from_friend, struct error *err) {
    struct access_request r = {
        .host = http_header(c, "host"),
        .origin = http_header(c, "origin"),
        .from_friend = from_friend,
        .from_browser = http_header(c, "sec-fetch-site") || http_header(c, "sec-fetch-mode") ||
                        http_header(c, "sec-fetch-dest") || http_header(c, "sec-fetch-user"),
        .has_token = has_token(c),
        .open = c->route && c->route->open,
        .remote = c->site->allow_remote,
    };
    r.same_user = !r.has_token && !r.open && access_same_user(c->socket);
    return access_check(&r, err);
}

static bool asks_for_websocket(const struct http_call *c) {
    const char *protocol = http_header(c, "upgrade");
    return protocol && !strcasecmp(protocol, "websocket") && http_header(c, "sec-websocket-key");
}

int request_admit(struct http_call *c, const char *method, bool upgrade, struct error *err) {
    auto_buf struct buf text = { 0 };
    int status = read_target(c, &text, err);
    if (status)
        return status;
    const char *path = buf_str(&text), *other = NULL;
    if (upgrade && asks_for_websocket(c))
        c->route = find_route(c, "WS", path, &other);
    c->upgrading = c->route;
    if (!c->route)
        c->route = find_route(c, method, path, &other);
    const char *origin = http_header(c, "origin");
    bool from_friend = origin && *origin && c->site->friend && !strcasecmp(origin, c->site->friend);
    if (from_friend)
        http_set_header(c, "Access-Control-Allow-Origin", origin);
    if (from_friend && !strcmp(method, preflight.method))
        c->route = &preflight;
    if (c->site->log)
        c->summary = mem_format("%s %s", method, path);
    if (check_access(c, from_friend, err) < 0)
        return 403;
    if (!c->route && other)
        return refuse(405, err, "%s does not take %s; try %s", path, method,
                      strcmp(other, "WS") ? other : "a WebSocket");
    return c->route ? 0 : refuse(404, err, "there is no route %s", path);
}
