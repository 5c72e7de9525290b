/* What a client asked for, and whether it may. */
#include <strings.h>

#include "base/limits.h"
#include "base/mem.h"
#include "http/access.h"
#include "http/private.h"
#include "json/raw.h"

/* The cookies of every other program on localhost come too. */
#define MOST_HEAD (32 * KIB)

static void add_field(struct http_call *c, enum field_kind kind, struct span name,
                      struct span value) {
    buf_printf(&c->fields, "%c%.*s%c%.*s%c", kind, SPAN_ARG(name), 0, SPAN_ARG(value), 0);
}

static const char *find_field(const struct http_call *c, enum field_kind kind, const char *name) {
    for (const char *at = buf_str(&c->fields); *at;) {
        const char *value = at + strlen(at) + 1;
        if (*at == (char)kind && !(kind == FIELD_HEADER ? strcasecmp : strcmp)(at + 1, name))
            return value;
        at = value + strlen(value) + 1;
    }
    return NULL;
}

static enum MHD_Result copy_field(void *context, enum MHD_ValueKind kind, const char *name,
                                  const char *value) {
    if (kind == MHD_HEADER_KIND)
        add_field(context, FIELD_HEADER, span_of(name), span_trim(span_of(value)));
    else
        add_field(context, FIELD_QUERY, span_of(name), span_of(value));
    return MHD_YES;
}

void *http_context(const struct http_call *c) {
    return c->listener->site.context;
}

const char *http_param(const struct http_call *c, const char *name) {
    return find_field(c, FIELD_PARAM, name);
}

const char *http_query(const struct http_call *c, const char *name) {
    return find_field(c, FIELD_QUERY, name);
}

struct span http_body(const struct http_call *c) {
    return buf_span(&c->body);
}

const char *http_header(const struct http_call *c, const char *name) {
    return find_field(c, FIELD_HEADER, name);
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

static bool path_matches(const char *pattern, const char *path, struct http_call *c) {
    struct span wanted = span_of(pattern + 1), rest = span_of(path + 1), name, segment;
    while (span_split(&wanted, '/', &name)) {
        if (span_starts(name, "*")) {
            segment = rest;
            rest.len = 0;
        } else if (!span_split(&rest, '/', &segment)) {
            return false;
        }
        if (segment.len && (span_starts(name, "*") || span_starts(name, ":")))
            add_field(c, FIELD_PARAM, span_skip(name, 1), segment);
        else if (!span_equal(name, segment))
            return false;
    }
    return rest.len == 0;
}

/* Stores in *other a method that the path does take. */
static const struct http_route *find_route(struct http_call *c, const char *method,
                                           const char *path, const char **other) {
    size_t without_params = c->fields.len;
    for (const struct http_route *r = c->listener->site.routes; r->method; r++) {
        buf_resize(&c->fields, without_params);
        if (!path_matches(r->path, path, c))
            continue;
        if (!strcmp(r->method, method))
            return r;
        *other = *other ? *other : r->method;
    }
    buf_resize(&c->fields, without_params);
    return NULL;
}

/* Appends the target's path without its empty and "." segments. */
static int read_path(const char *target, struct buf *path, struct error *err) {
    const char *scheme_end = strstr(target, "://");
    if (*target != '/' && !scheme_end)
        return refuse(400, err, "the request's address is not a path");
    struct span rest = span_of(*target == '/' ? target : strchr(scheme_end + 3, '/')), piece;
    while (span_split(&rest, '/', &piece)) {
        if (span_is(piece, ".."))
            return refuse(403, err, "a path may not hold '..'");
        if (piece.len && !span_is(piece, "."))
            buf_printf(path, "/%.*s", SPAN_ARG(piece));
    }
    buf_puts(path, path->len ? "" : "/");
    return 0;
}

static bool has_token(const struct http_call *c) {
    const char *bearer = http_header(c, "authorization"), *own = c->listener->site.token_header;
    const char *given[] = { bearer && !strncasecmp(bearer, "Bearer ", 7) ? bearer + 7 : NULL,
                            own ? http_header(c, own) : NULL, http_query(c, "token"),
                            http_query(c, "api_token") };
    for (size_t i = 0; i < COUNT_OF(given); i++)
        if (access_token_matches(c->listener->site.token, given[i]) ||
            access_token_matches(c->listener->site.second_token, given[i]))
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
        /* Not Sec-Fetch-Mode: Node's fetch sends that one alone, and a browser never does. */
        .from_browser = http_header(c, "sec-fetch-site") || http_header(c, "sec-fetch-dest") ||
                        http_header(c, "sec-fetch-user"),
        .has_token = has_token(c),
        .open = c->route && c->route->open,
        .remote = c->listener->site.allow_remote,
    };
    r.same_user = !r.has_token && !r.open && access_same_user(c->watch.fd);
    return access_check(&r, err);
}

static bool asks_for_websocket(const struct http_call *c) {
    const char *protocol = http_header(c, "upgrade");
    return protocol && !strcasecmp(protocol, "websocket") && http_header(c, "sec-websocket-key");
}

int request_admit(struct http_call *c, const char *method, const char *target, struct error *err) {
    const struct http_site *site = &c->listener->site;
    if (MHD_get_connection_info(c->connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)
            ->header_size > MOST_HEAD)
        return refuse(431, err, "the request's headers are over the limit of %zu KiB",
                      MOST_HEAD / KIB);
    if (c->bad_escape)
        return refuse(400, err, "the address has a bad %% escape; write a %% itself as %%25");
    auto_buf struct buf text = { 0 };
    int status = read_path(target, &text, err);
    if (status)
        return status;
    MHD_get_connection_values(c->connection, MHD_HEADER_KIND | MHD_GET_ARGUMENT_KIND, copy_field,
                              c);
    const char *path = buf_str(&text), *other = NULL;
    if (!strcmp(method, "GET") && asks_for_websocket(c))
        c->route = find_route(c, "WS", path, &other);
    if (!c->route && strcmp(method, "WS") != 0)
        c->route = find_route(c, strcmp(method, "HEAD") ? method : "GET", path, &other);
    const char *origin = http_header(c, "origin");
    bool from_friend = origin && *origin && site->friend && !strcasecmp(origin, site->friend);
    if (from_friend)
        http_set_header(c, "Access-Control-Allow-Origin", origin);
    if (from_friend && !strcmp(method, preflight.method))
        c->route = &preflight;
    if (site->log)
        c->summary = mem_format("%s %s", method, path);
    if (check_access(c, from_friend, err) < 0)
        return 403;
    if (!c->route && other)
        return refuse(405, err, "%s does not take %s; try %s", path, method,
                      strcmp(other, "WS") ? other : "a WebSocket");
    return c->route ? 0 : refuse(404, err, "there is no route %s", path);
}
