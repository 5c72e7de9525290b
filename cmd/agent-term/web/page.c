/* The page's port. Its files hold no secret: all that it shows comes over the WebSocket.
 *
 * Whoever listens on a port can read what the pages of that port have stored. So a tab never stores
 * the token. It trades that for a pass, which is good on this port alone and only for as long as we
 * hold the port without a break. That is why we hold it while tabs wait for `serve` to return. */
#include "base/clock.h"
#include "base/embed.h"
#include "base/mem.h"
#include "web/site.h"

EMBED(page_html, "cmd/agent-term/web/page/page.html");
EMBED(page_css, "cmd/agent-term/web/page/page.css");
EMBED(page_js, "cmd/agent-term/web/page/page.js");
EMBED(connection_js, "cmd/agent-term/web/page/connection.js");
EMBED(find_js, "cmd/agent-term/web/page/find.js");
EMBED(input_js, "cmd/agent-term/web/page/input.js");
EMBED(rows_js, "cmd/agent-term/web/page/rows.js");
EMBED(view_js, "cmd/agent-term/web/page/view.js");
EMBED(dom_js, "cmd/agent-term/web/page/dom.js");

static const struct {
    const char *name, *text;
} files[] = {
    { "page.css", page_css }, { "page.js", page_js },   { "connection.js", connection_js },
    { "find.js", find_js },   { "input.js", input_js }, { "rows.js", rows_js },
    { "view.js", view_js },   { "dom.js", dom_js },
};

enum { RELOAD_MS = 10000 };

static struct {
    struct id pass;
    char *host;
    bool remote;
    int64_t until; /* when the last tab to leave should have come back */
    struct http_timer timer;
} held;

static void on_html(struct http_call *c) {
    http_page(c, "page.html", span_of(page_html));
}

static void on_file(struct http_call *c) {
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (strcmp(files[i].name, http_param(c, "name")) == 0) {
            http_page(c, files[i].name, span_of(files[i].text));
            return;
        }
    http_fail(c, 404, "the page has no such file");
}

/* Also gives what a new terminal starts with. While `serve` is stopped it gives nothing, so that a
 * tab can still tell a refusal from a server that has gone. */
static void on_pass(struct http_call *c) {
    const struct service *s = http_context(c);
    auto_buf struct buf body = { 0 };
    emit_object(&body, NULL);
    if (s->server) {
        emit_str(&body, "pass", held.pass.text);
        emit_str(&body, "cwd", json_str(s->owner, "cwd"));
        emit_str(&body, "home", json_str(s->environment, "HOME"));
        emit_str(&body, "userId", json_str(s->owner, "userId"));
    }
    emit_object_end(&body);
    http_json(c, 200, buf_span(&body));
}

static const struct http_route routes[] = {
    { "GET", "/", on_html, .open = true },
    { "GET", "/terminal/:id", on_html, .open = true },
    { "GET", "/page/:name", on_file, .open = true },
    { "GET", "/pass", on_pass },
    { "WS", "/ws", subscriber_open },
    { 0 },
};

static void release(struct service *s) {
    http_unlisten(s->loop, s->page_port);
    s->page_port = 0;
    held.pass = id_token();
    free(take_mem(&held.host));
}

void page_close(struct service *s) {
    if (s->server || subscribers_exist() || clock_ms() < held.until)
        return;
    release(s);
    service_tidy(s);
}

static void on_timer(void *service) {
    page_close(service);
}

void page_expect_tab(struct service *s) {
    held.until = clock_ms() + RELOAD_MS;
    held.timer.fire = on_timer;
    held.timer.context = s;
    http_timer(s->loop, &held.timer, held.until);
}

int page_open(struct service *s, struct http_site site, struct error *err) {
    if (s->page_port && (!site.port || site.port == s->page_port) &&
        span_equal(span_of(site.host), span_of(held.host)) && site.allow_remote == held.remote)
        return 0;
    release(s);
    subscribers_resume();
    held.host = site.host ? mem_strdup(site.host) : NULL;
    held.remote = site.allow_remote;
    site.host = held.host;
    site.routes = routes;
    site.second_token = held.pass.text;
    int port = http_listen(s->loop, &site, err);
    s->page_port = port < 0 ? 0 : port;
    return port;
}
