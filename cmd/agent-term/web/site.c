#include "web/site.h"

#include "base/mem.h"
#include "service/client.h"

enum { API, PAGE, LAST_PORT = 65535, MOST_LINES = 1000000, MOST_TERMINALS = 2000 };

void site_close(struct service *s) {
    http_unlisten(s->loop, s->ports[API]);
    http_unlisten(s->loop, s->ports[PAGE]);
    live_close_all();
    s->ports[API] = s->ports[PAGE] = 0;
    s->server = NULL;
    s->limits = DEFAULT_LIMITS;
    s->token = id_token();
    jv_free(take_jv(&s->settings));
    jv_free(take_jv(&s->environment));
}

static int open_port(struct request *r, int which, struct http_site site, struct error *err) {
    int64_t port = 0;
    if (request_count(r, which == API ? "port" : "uiPort", 0, LAST_PORT, &port, err) < 0)
        return -1;
    site.port = (int)port;
    site.routes = which == API ? rest_routes : page_routes;
    return r->service->ports[which] = http_listen(r->service->loop, &site, err);
}

static int serve(struct request *r, struct buf *data, struct error *err) {
    struct service *s = r->service;
    struct limits limits = DEFAULT_LIMITS;
    auto_mem char *host = NULL;
    struct http_site site = {
        .marked = true, .token = s->token.text, .describe = rest_describe, .context = s
    };
    if (s->server)
        return fail(err, ERR_BUSY, "'agent-term serve' is running already, on ports %d and %d",
                    s->ports[API], s->ports[PAGE]);
    if (request_text(r, "host", &host, err) < 0 ||
        request_bool(r, "allowRemote", &site.allow_remote, err) < 0 ||
        request_count(r, "max-terminals", 1, MOST_TERMINALS, &limits.terminals, err) < 0 ||
        request_count(r, "buffer-lines", 1, MOST_LINES, &limits.lines, err) < 0 ||
        request_count(r, "idle-timeout", 0, (int64_t)1 << 40, &limits.idle_ms, err) < 0)
        return -1;
    site.host = host;
    s->token = id_token();
    s->settings = json_of_raw(raw_get(r->params, "settings"));
    s->environment = json_of_raw(raw_get(r->params, "env"));
    bool sound = json_is(s->settings, JV_KIND_OBJECT) && json_is(s->environment, JV_KIND_OBJECT);
    if (!sound || open_port(r, API, site, err) < 0 || open_port(r, PAGE, site, err) < 0) {
        site_close(s);
        return sound ? -1 : fail(err, ERR_INPUT, "settings and env must be objects");
    }
    s->server = r->client;
    s->limits = limits;
    emit_int(data, "port", s->ports[API]);
    emit_int(data, "uiPort", s->ports[PAGE]);
    emit_str(data, "token", s->token.text);
    return 0;
}

const struct operation op_serve = { "serve", serve };
