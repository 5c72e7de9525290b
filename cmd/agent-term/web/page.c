/* The page. Its files hold no secret: all that it shows comes over the WebSocket. */
#include "base/embed.h"
#include "web/site.h"

EMBED(page_html, "cmd/agent-term/web/page.html");
EMBED(page_css, "cmd/agent-term/web/page.css");
EMBED(page_js, "cmd/agent-term/web/page.js");

static void on_html(struct http_call *c) {
    http_page(c, "page.html", span_of(page_html));
}

static void on_css(struct http_call *c) {
    http_page(c, "page.css", span_of(page_css));
}

static void on_js(struct http_call *c) {
    http_page(c, "page.js", span_of(page_js));
}

/* A WebSocket that is refused does not say why, so the page asks here whether its token is good. */
static void on_token(struct http_call *c) {
    http_json(c, 200, span_of("{\"success\":true}"));
}

const struct http_route page_routes[] = {
    { "GET", "/", on_html, .open = true },
    { "GET", "/terminal/:id", on_html, .open = true },
    { "GET", "/page.css", on_css, .open = true },
    { "GET", "/page.js", on_js, .open = true },
    { "GET", "/token", on_token },
    { "WS", "/ws", live_open },
    { 0 },
};
