#include "browser.h"

#include <sha2.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/mem.h"
#include "cli/cli.h"
#include "http/access.h"
#include "io/lines.h"
#include "oauth/oauth.h"
#include "proc/proc.h"
#include "text/encode.h"

#define CALLBACK "/auth/callback"

enum { PATIENCE_MINUTES = 10 };

struct wait {
    struct browser *browser;
    struct lines pasted;
    struct http_watch input;
    struct error *err;
};

/* Takes the fields if they answer this attempt: any page may send the browser to our port. */
static bool accept_return(struct browser *b, jv fields) {
    if (jv_is_valid(b->returned) ||
        !access_token_matches(b->state.text, json_str(fields, "state")) ||
        !(json_str(fields, "code") || json_str(fields, "error")))
        return false;
    b->returned = jv_copy(fields);
    http_stop(b->http);
    return true;
}

static void on_callback(struct http_call *c) {
    static const char *const names[] = { "code",      "state", "iss",
                                         "client_id", "error", "error_description" };
    auto_jv jv fields = jv_object();
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (http_query(c, names[i]))
            json_set(&fields, names[i], json_of_text(span_of(http_query(c, names[i]))));
    if (http_param(c, "state"))
        json_set(&fields, "state", json_of_text(span_of(http_param(c, "state"))));
    bool ours = accept_return(http_context(c), fields);
    http_reply(c, ours ? 200 : 400, "text/plain; charset=utf-8",
               span_of(ours ? "You can close this page and go back to the terminal.\n"
                            : "This is not the sign-in that the terminal is waiting for.\n"));
}

/* A server that has no state parameter gets the state as a part of the path. */
static const struct http_route routes[] = {
    { "GET", CALLBACK, on_callback, .open = true },
    { "GET", CALLBACK "/:state", on_callback, .open = true },
    { 0 },
};

int browser_open(struct browser *b, int port, int spare_ports, struct error *err) {
    b->http = http_new();
    port = http_listen(b->http,
                       &(struct http_site){ .port = port,
                                            .spare_ports = spare_ports,
                                            .marked = true,
                                            .routes = routes,
                                            .context = b },
                       err);
    if (port < 0)
        return -1;
    b->redirect = mem_format("http://127.0.0.1:%d" CALLBACK, port);
    b->verifier = mem_format("%s%s", id_token().text, id_token().text);
    b->state = id_token();
    return 0;
}

static void on_paste(void *context) {
    struct wait *w = context;
    struct browser *b = w->browser;
    bool over = lines_fill(&w->pasted, &(struct error){ 0 }) < 0 || w->pasted.ended;
    for (struct span line; lines_next(&w->pasted, &line);) {
        auto_mem char *url = span_dup(span_trim(line));
        auto_jv jv fields = oauth_query(url);
        const char *path = strstr(url, CALLBACK "/");
        path = path ? path + strlen(CALLBACK "/") : NULL;
        if (path)
            json_set(&fields, "state", json_of_text((struct span){ path, strcspn(path, "?") }));
        if (*url && !accept_return(b, fields) && !jv_is_valid(b->returned))
            cli_tell("That is not this sign-in's answer. Paste the whole address, which starts "
                     "with %s: ",
                     b->redirect);
    }
    if (over)
        http_watch(b->http, &w->input, 0);
    if (over && isatty(STDIN_FILENO)) {
        error_set(w->err, ERR_CANCELLED, "the sign-in was cancelled, and nothing has changed");
        http_stop(b->http);
    }
}

static void on_timeout(void *context) {
    struct wait *w = context;
    error_set(w->err, ERR_TIMEOUT, "the browser did not come back in %d minutes; try again",
              PATIENCE_MINUTES);
    http_stop(w->browser->http);
}

/* The address is printed too, so a browser that does not start is no failure. */
static void launch(const char *url) {
    const char *program = getenv("BROWSER");
    if (!span_of(program).len)
        program = getenv("DISPLAY") || getenv("WAYLAND_DISPLAY") ? "xdg-open" : NULL;
    struct proc_spec spec = { (char *[]){ (char *)program, (char *)url, NULL },
                              .in = { PROC_NULL },
                              .out = { PROC_NULL },
                              .errors = { PROC_NULL },
                              .group = PROC_OWN_SESSION,
                              .death_signal = PROC_OUTLIVES };
    struct proc *p = program ? proc_start(&spec, &(struct error){ 0 }) : NULL;
    if (p)
        proc_abandon(p);
}

static jv challenge_of(const char *verifier) {
    SHA2_CTX sha;
    uint8_t hash[SHA256_DIGEST_LENGTH];
    SHA256Init(&sha);
    SHA256Update(&sha, (const uint8_t *)verifier, strlen(verifier));
    SHA256Final(hash, &sha);
    auto_buf struct buf text = { 0 };
    base64_encode(&text, (struct span){ (const char *)hash, sizeof hash });
    for (char *c = text.data; (c = strpbrk(c, "+/"));)
        *c = *c == '+' ? '-' : '_';
    return json_of_text((struct span){ text.data, strcspn(text.data, "=") });
}

int browser_authorize(struct browser *b, const char *url, jv fields, struct error *err) {
    if (oauth_check_url(url, true, err) < 0)
        return -1;
    auto_jv jv query = jv_copy(fields);
    json_set(&query, "code_challenge", challenge_of(b->verifier));
    json_set(&query, "code_challenge_method", jv_string("S256"));
    auto_buf struct buf address = { 0 };
    buf_printf(&address, "%s%c", url, strchr(url, '?') ? '&' : '?');
    oauth_form(&address, query);
    cli_tell("Sign in at:\n\n%s\n\nA browser on another machine ends at a page that does not "
             "load.\nPaste that page's address here: ",
             buf_str(&address));
    launch(buf_str(&address));

    struct wait w = { b, { .fd = STDIN_FILENO }, { STDIN_FILENO, on_paste, &w }, err };
    struct http_timer timer = { on_timeout, &w };
    struct stat input;
    if (isatty(STDIN_FILENO) || (fstat(STDIN_FILENO, &input) == 0 && S_ISFIFO(input.st_mode)))
        http_watch(b->http, &w.input, POLLIN);
    http_timer(b->http, &timer, clock_ms() + (int64_t)PATIENCE_MINUTES * 60000);
    http_run(b->http);
    http_timer(b->http, &timer, CLOCK_NEVER);
    http_watch(b->http, &w.input, 0);
    lines_free(&w.pasted);
    cli_tell("\n");
    if (!jv_is_valid(b->returned))
        return -1;
    const char *why = json_str(b->returned, "error_description"),
               *code = json_str(b->returned, "error");
    why = span_of(why).len ? why : code;
    return code ? fail(err, ERR_AUTH,
                       "the sign-in was refused (%.*s); try again, and allow the access",
                       (int)strcspn(why, "\r\n"), why)
                : 0;
}

void browser_free(struct browser *b) {
    http_free(b->http);
    free(b->redirect);
    free(b->verifier);
    jv_free(b->returned);
}
