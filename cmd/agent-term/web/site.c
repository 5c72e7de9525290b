#include "web/site.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/mem.h"
#include "service/client.h"

enum { API, PAGE, LAST_PORT = 65535, MOST_LINES = 1000000, MOST_TERMINALS = 2000 };

enum { LOG_ERROR, LOG_WARN, LOG_INFO, LOG_DEBUG };

static void log_at(const struct service *s, int level, const char *subject, const char *news) {
    static const char *const names[] = { SITE_LOG_LEVELS };
    if (!s->server || level > s->log_level)
        return;
    auto_mem char *line =
        mem_format("%s %s: %s %s", clock_stamp(clock_wall_ms()).text, names[level], subject, news);
    client_log(s->server, line);
}

static void log_reply(void *context, int status, const char *request) {
    char code[16];
    snprintf(code, sizeof code, "%d", status);
    log_at(context,
           status >= 500   ? LOG_ERROR
           : status >= 400 ? LOG_WARN
                           : LOG_DEBUG,
           request, code);
}

static void log_change(void *context, struct terminal *t, enum change change) {
    if (change == CHANGE_CREATED || change == CHANGE_REMOVED)
        log_at(context, LOG_INFO, t->id.text, t->removed ? "removed" : "created");
    if (change == CHANGE_EXIT && terminal_finished(t) && !t->removed)
        log_at(context, LOG_INFO, t->id.text, "exited");
}

static struct observer logger = { log_change };

void site_close(struct service *s) {
    observer_leave(&s->observers, &logger);
    http_unlisten(s->loop, s->ports[API]);
    http_unlisten(s->loop, s->ports[PAGE]);
    live_close_all();
    s->ports[API] = s->ports[PAGE] = 0;
    s->server = NULL;
    s->limits = DEFAULT_LIMITS;
    s->token = id_token();
    *s->friend = '\0';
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

static int read_friend(const struct request *r, struct error *err) {
    auto_mem char *origin = NULL;
    if (request_text(r, "cors-origin", &origin, err) < 0)
        return -1;
    struct span whole = span_of(origin);
    whole.len -= span_ends(whole, "/");
    const char *name = origin ? strstr(origin, "://") : NULL;
    if (origin && (!name || name + 3 + strcspn(name + 3, "/*, ") != origin + whole.len ||
                   whole.len >= sizeof r->service->friend))
        return fail(err, ERR_INPUT,
                    "--cors-origin and $CORS_ORIGIN take one origin, such as "
                    "http://localhost:5173, and not '%s'",
                    origin);
    snprintf(r->service->friend, sizeof r->service->friend, "%.*s", SPAN_ARG(whole));
    return 0;
}

static int serve(struct request *r, struct buf *data, struct error *err) {
    struct service *s = r->service;
    struct limits limits = DEFAULT_LIMITS;
    auto_mem char *host = NULL;
    struct http_site site = {
        .marked = true,
        .token = s->token.text,
        .describe = rest_describe,
        .context = s,
        .friend = s->friend,
        .log = log_reply,
    };
    if (s->server)
        return fail(err, ERR_BUSY, "'agent-term serve' is running already, on ports %d and %d",
                    s->ports[API], s->ports[PAGE]);
    if (request_text(r, "host", &host, err) < 0 ||
        request_bool(r, "allowRemote", &site.allow_remote, err) < 0 ||
        request_count(r, "max-terminals", 1, MOST_TERMINALS, &limits.terminals, err) < 0 ||
        request_count(r, "buffer-lines", 1, MOST_LINES, &limits.lines, err) < 0 ||
        request_count(r, "idle-timeout", 0, (int64_t)1 << 40, &limits.idle_ms, err) < 0 ||
        request_count(r, "log-level", LOG_ERROR, LOG_DEBUG, &s->log_level, err) < 0 ||
        read_friend(r, err) < 0)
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
    logger.context = s;
    observer_join(&s->observers, &logger);
    emit_int(data, "port", s->ports[API]);
    emit_int(data, "uiPort", s->ports[PAGE]);
    emit_str(data, "token", s->token.text);
    return 0;
}

const struct operation op_serve = { "serve", serve };
