#include "server/server.h"

#include <fcntl.h>

#include "base/limits.h"
#include "base/mem.h"
#include "io/fd.h"
#include "pages/panel.h"
#include "store/beneath.h"
#include "store/store.h"

/* Neither allows pop-ups or sending a form, which would carry data to any address. A frame's own
 * navigation is held by the policy of the page around it; a whole window's cannot be held. */
#define LOADS                                                                                      \
    "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; form-action 'none'; "           \
    "base-uri 'none'; webrtc 'block'; frame-ancestors 'self'"
#define IN_FRAME "sandbox allow-scripts allow-forms allow-downloads; " LOADS
#define ALONE "sandbox; " LOADS

/* Answers the call if it fails. sealed may be NULL. */
static bool read_served(struct http_call *c, const char *name, const char *path, struct buf *out,
                        bool *sealed) {
    auto_store struct store s = STORE_CLOSED;
    if (!server_open(c, &s, NULL))
        return false;
    struct error err;
    int parent = strcmp(name, "panels") == 0 ? s.folder : s.root;
    auto_fd int folder = beneath_open(parent, name, O_RDONLY | O_DIRECTORY, &err);
    auto_fd int fd = folder < 0 ? -1 : beneath_follow(folder, path, &err);
    drop_fd(&s.lock);
    if (fd >= 0 && fd_read_all(fd, LIMIT_EDITED_FILE, out, &err) == 0) {
        if (sealed)
            *sealed = seal_holds(&s, buf_span(out));
        return true;
    }
    http_fail(c,
              err.kind == ERR_POLICY      ? 403
              : err.kind == ERR_NOT_FOUND ? 404
                                          : 500,
              "%s", err.message);
    return false;
}

void files_shell(struct http_call *c) {
    const struct server *server = http_context(c);
    const char *name = http_param(c, "path") ? http_param(c, "path") : "index.html";
    auto_buf struct buf text = { 0 };
    if (server->custom_shell) {
        if (read_served(c, "shell", name, &text, NULL))
            http_page(c, name, buf_span(&text));
        return;
    }
    const struct shell_file *file = shell_files;
    while (file->name && strcmp(file->name, name) != 0)
        file++;
    if (file->name)
        http_page(c, name, span_of(file->text));
    else
        http_fail(c, 404, "the page has no file '%s'", name);
}

int files_check_shell(const struct store *s, struct error *err) {
    auto_buf struct buf page = { 0 };
    if (beneath_read(s->root, "shell/index.html", &page, err) < 0 ||
        beneath_read(s->root, "shell/app.js", &page, err) < 0 ||
        !strcasestr(buf_str(&page), "X-Agent-Web-Token"))
        return fail(err, ERR_INPUT,
                    "the page in '%s/shell' is missing or does not send X-Agent-Web-Token; "
                    "'agent-web init --shell-only' restores it",
                    s->path);
    return 0;
}

static void send_untrusted(struct http_call *c, const char *policy, struct span bytes) {
    http_set_header(c, "Content-Security-Policy", policy);
    /* These cover what the policy does not: WebRTC, and hints to resolve or connect early. */
    http_set_header(c, "Connection-Allowlist", "(response-origin)");
    http_set_header(c, "X-DNS-Prefetch-Control", "off");
    http_reply(c, 200, http_type(http_param(c, "path")), bytes);
}

/* An attribute that names /assets/ would be fetched with no key. */
static void lead_to_view(struct buf *out, struct span html, const char *key) {
    static const char start[] = "=\"/assets/";
    for (const char *at; (at = memmem(html.ptr, html.len, start, sizeof start - 1));) {
        buf_add(out, span_between(html.ptr, at));
        buf_printf(out, "=\"/view/%s/assets/", key);
        html = span_skip(html, (size_t)(at - html.ptr) + sizeof start - 1);
    }
    buf_add(out, html);
}

static void send_gate(struct http_call *c) {
    auto_buf struct buf html = { 0 };
    panel_gate(&html);
    http_set_header(c, "Content-Security-Policy", IN_FRAME);
    http_set_header(c, "Connection-Allowlist", "(\"*://*:*/view/*\")");
    http_reply(c, 200, http_type("gate.html"), buf_span(&html));
}

void files_view(struct http_call *c) {
    const char *folder = http_param(c, "folder"), *path = http_param(c, "path");
    if (!server_admits_view(c) ||
        (strcmp(folder, "panels") != 0 && strcmp(folder, "assets") != 0)) {
        http_fail(c, 403, "that is not a panel or an asset of this page");
        return;
    }
    auto_buf struct buf bytes = { 0 }, html = { 0 };
    struct span use = span_of(http_header(c, "sec-fetch-dest"));
    bool is_html = span_starts(span_of(http_type(path)), "text/html");
    bool gated = (use.ptr ? span_is(use, "iframe") : is_html) && !http_query(c, "run");
    bool sealed = false;
    if (!read_served(c, folder, path, &bytes, gated ? &sealed : NULL))
        return;
    /* A sandboxed frame is an origin of its own, even to its fonts and modules. */
    http_set_header(c, "Access-Control-Allow-Origin", "null");
    if (gated && !sealed) {
        send_gate(c);
        return;
    }
    if (is_html)
        lead_to_view(&html, buf_span(&bytes), http_param(c, "key"));
    if (is_html && http_query(c, "run"))
        panel_add_link_script(&html);
    send_untrusted(c, span_is(use, "document") ? ALONE : IN_FRAME,
                   buf_span(is_html ? &html : &bytes));
}

static void send_inert(struct http_call *c, const char *folder) {
    auto_buf struct buf bytes = { 0 };
    if (read_served(c, folder, http_param(c, "path"), &bytes, NULL))
        send_untrusted(c, ALONE, buf_span(&bytes));
}

void files_panel(struct http_call *c) {
    send_inert(c, "panels");
}

void files_asset(struct http_call *c) {
    send_inert(c, "assets");
}
