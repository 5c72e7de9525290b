#include "client/transport.h"

#include <signal.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/mem.h"
#include "confine/plan/environment.h"
#include "io/file.h"
#include "io/paths.h"
#include "oauth/login.h"
#include "os/files.h"
#include "text/text.h"
#include "transfer/sse.h"
#include "unconfined/unconfined.h"

enum { LAST_WORDS = 600, EXIT_GRACE_MS = 250 };

struct child {
    struct link *link;
    struct proc *watchdog;
    struct buf said; /* the end of its stderr, and of lines on stdout that were no messages */
    bool complains;  /* the last wait found text on its stderr */
};

/* Launchers look in their folder first, so by default it is one that no tool can write. */
static char *folder_of(const struct entry *e) {
    return e->cwd ? mem_strdup(e->cwd) : paths_in(PLACE_STATE, "mcp");
}

int child_check_pins(const struct entry *e, const struct setup *setup, struct error *err) {
    auto_mem char *folder = folder_of(e);
    return unconfined_check(&(struct unconfined){ setup, e->argv, folder }, err);
}

static struct link *spawn(const struct entry *e, const struct setup *setup, struct error *err) {
    auto_mem char *folder = folder_of(e);
    if (!e->cwd && file_make_folder(folder, 0700, err) < 0)
        return NULL;
    if (access(folder, X_OK) < 0)
        return fail_null(err, ERR_CONFIG, "cannot start in '%s': %m; check 'cwd'", folder);
    auto_jv jv given = jv_copy(e->env);
    if (!json_str(given, "AGENT_API_KEY"))
        json_set(&given, "AGENT_API_KEY", jv_null());
    json_set(&given, "AGENT_CWD", jv_string(setup->project));
    auto_environment char **env =
        unconfined_environment(&(struct unconfined){ setup, e->argv, folder }, given, err);
    auto_mem char *program = env ? unconfined_find(env, json_str_at(e->argv, 0), err) : NULL;
    if (!program)
        return NULL;
    auto_mem const char **argv = mem_new((json_length(e->argv) + 1) * sizeof *argv);
    for (size_t i = 0; i < json_length(e->argv); i++)
        argv[i] = i ? json_str_at(e->argv, i) : program;
    return link_spawn((struct proc_spec){ .argv = (char *const *)argv,
                                          .env = env,
                                          .cwd = folder,
                                          .errors = { PROC_PIPE },
                                          .group = PROC_OWN_SESSION },
                      err);
}

/* A death signal would reach only a launcher such as npx, and not the server that it has started.
 * The watchdog's input ends when we do. */
static int kill_when_orphaned(void *context) {
    char byte;
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    os_close_others(NULL, 0);
    if (read(STDIN_FILENO, &byte, 1) == 0)
        kill(-*(pid_t *)context, SIGKILL);
    return 0;
}

struct child *child_start(const struct entry *e, const struct setup *setup, struct error *err) {
    auto_link struct link *link = spawn(e, setup, err);
    if (!link && err->kind == ERR_NOT_FOUND && strchr(json_str_at(e->argv, 0), ' '))
        error_set(err, ERR_CONFIG, "%s; 'command' is only the program, and the rest goes in 'args'",
                  err->message);
    if (!link)
        return NULL;
    struct proc *watchdog = proc_start(&(struct proc_spec){ .body = kill_when_orphaned,
                                                            .context = &link->proc->pid,
                                                            .in = { PROC_PIPE },
                                                            .death_signal = PROC_OUTLIVES },
                                       err);
    if (!watchdog)
        return NULL;
    struct child *c = mem_new(sizeof *c);
    *c = (struct child){ take_mem(&link), watchdog };
    return c;
}

void child_send(struct child *c, struct span line) {
    buf_add(&c->link->out.data, line);
    link_send(c->link);
}

void child_watch(struct child *c, struct waits *w) {
    link_watch(c->link, w);
    waits_add(w, c->link->proc->errors, POLLIN, &c->complains);
}

static void remember(struct child *c, struct span text) {
    buf_add(&c->said, utf8_tail(text, LAST_WORDS));
    buf_drop(&c->said, c->said.len - utf8_tail(buf_span(&c->said), LAST_WORDS).len);
}

static void read_errors(struct child *c) {
    char bytes[64 * KIB];
    ssize_t got = read(c->link->proc->errors, bytes, sizeof bytes);
    if (got > 0)
        remember(c, (struct span){ bytes, (size_t)got });
    else if (got == 0)
        drop_fd(&c->link->proc->errors);
}

static int explain_end(struct child *c, struct error *err) {
    struct proc *p = c->link->proc;
    bool ended = proc_ends_within(p, EXIT_GRACE_MS);
    if (p->errors >= 0)
        read_errors(c);
    proc_signal(p, SIGKILL);
    int status = proc_wait(p);
    struct span said = span_trim(buf_span(&c->said));
    auto_mem char *how =
        ended ? mem_format("ended with status %d", status) : mem_strdup("closed its output");
    return fail(err, ERR_STAGE, "it %s%s%.*s", how, said.len ? ", saying: " : "", SPAN_ARG(said));
}

int child_serve(struct child *c, struct exchange *x, struct error *err) {
    if (c->complains)
        read_errors(c);
    if (link_serve(c->link, err) < 0)
        return fail(err, ERR_STAGE, "%s", err->message);
    for (struct span line; lines_next(&c->link->in, &line);) {
        if (exchange_take(x, line, &c->link->out.data))
            continue;
        remember(c, line);
        remember(c, span_of("\n"));
    }
    return c->link->in.ended && x->state == EXCHANGE_OPEN ? explain_end(c, err) : 0;
}

int child_ask(struct child *c, struct span line, struct exchange *x, struct error *err) {
    const struct transfer_watch *watch = x->waiter->watch;
    buf_add(&c->link->out.data, line);
    while (x->state == EXCHANGE_OPEN) {
        auto_waits struct waits w = { 0 };
        bool readable;
        int left = clock_timeout(x->deadline);
        child_watch(c, &w);
        waits_add(&w, watch ? *watch->fd : -1, POLLIN, &readable);
        waits_until(&w, c->link->in.ended ? 0 : x->deadline);
        waits_wait(&w);
        if (child_serve(c, x, err) < 0)
            return -1;
        if (x->state != EXCHANGE_OPEN)
            break;
        if (watch && watch->check(watch->context, readable, err) < 0)
            return -1;
        if (left == 0)
            return fail(err, ERR_TIMEOUT, "no answer came in time");
    }
    return 0;
}

void child_dismiss(struct child *c) {
    link_finish(c->link);
}

void child_free(struct child *c, int64_t deadline) {
    if (!c)
        return;
    struct proc *p = c->link->proc;
    if (p->status < 0 && !proc_ends_within(p, clock_timeout(deadline))) {
        proc_signal(p, SIGTERM);
        proc_ends_within(p, EXIT_GRACE_MS);
    }
    link_free(c->link);
    proc_free(c->watchdog);
    buf_free(&c->said);
    free(c);
}

enum { SEND_MS = 10000, PARTING_MS = 500 };

struct remote {
    const char *name;
    const struct entry *entry;
    struct transfer *main;
    struct transfer *side; /* for what is sent while main is receiving; or NULL */
    char *session;
    char *token; /* of the user's sign-in, or NULL */
};

/* A request whose answer is arriving. */
struct arrival {
    struct remote *remote;
    struct exchange *exchange;
    struct span headers;
    struct sse events;
    struct buf whole; /* a body that is not a stream */
};

struct remote *remote_new(const char *name, const struct entry *e) {
    struct remote *r = mem_new(sizeof *r);
    *r = (struct remote){ name, e, transfer_new("its url") };
    return r;
}

static bool has_own_token(const struct remote *r) {
    for (struct span rest = buf_span(&r->entry->headers), line; span_split(&rest, '\n', &line);)
        if (span_starts_folded(line, "authorization:"))
            return true;
    return false;
}

/* 1 if the token is now another. Not being signed in is no failure: the server may need none. */
static int find_token(struct remote *r, bool refused, struct error *err) {
    if (has_own_token(r))
        return 0;
    auto_mem char *login = login_name_of(r->entry->url), *earlier = take_mem(&r->token);
    r->token = login_token(login, r->entry->url, refused ? earlier : NULL, err);
    entry_mask(r->entry, "MCP_TOKEN", r->token);
    if (r->token || err->kind == ERR_NOT_FOUND)
        return r->token && !span_is(span_of(earlier), r->token);
    return err->kind == ERR_AUTH
               ? fail(err, ERR_AUTH, "%s; run 'agent-mcp login %s'", err->message, r->name)
               : -1;
}

static int post(struct remote *r, struct transfer *t, struct transfer_request request,
                struct transfer_answer *answer, struct error *err) {
    auto_buf struct buf headers = { 0 };
    buf_puts(&headers,
             "Content-Type: application/json\nAccept: application/json, text/event-stream\n");
    if (r->session)
        buf_printf(&headers, "Mcp-Session-Id: %s\n", r->session);
    if (r->token)
        buf_printf(&headers, "Authorization: Bearer %s\n", r->token);
    buf_add(&headers, request.headers);
    buf_add(&headers, buf_span(&r->entry->headers));
    request.url = r->entry->url;
    request.headers = buf_span(&headers);
    return transfer_send(t, &request, answer, err);
}

static void post_unanswered(struct remote *r, struct transfer *t, struct transfer_request request,
                            int64_t patience_ms) {
    struct transfer_answer answer = { 0 };
    int64_t deadline =
        clock_ms() + (patience_ms < r->entry->timeout_ms ? patience_ms : r->entry->timeout_ms);
    request.deadline = &deadline;
    post(r, t, request, &answer, &(struct error){ 0 });
    buf_free(&answer.body);
}

static void send_on(struct remote *r, struct transfer *t, struct span line, struct span headers) {
    bool parting = raw_is(raw_get(line, "method"), "notifications/cancelled");
    post_unanswered(r, t,
                    (struct transfer_request){ .headers = headers, .body = &line, .body_count = 1 },
                    parting ? PARTING_MS : SEND_MS);
}

void remote_send(struct remote *r, struct span line, struct span headers) {
    send_on(r, r->main, line, headers);
}

static bool take(struct arrival *a, struct span text) {
    struct remote *r = a->remote;
    auto_buf struct buf reply = { 0 };
    bool understood = exchange_take(a->exchange, text, &reply);
    if (reply.len && !r->side)
        r->side = transfer_new("its url");
    if (reply.len)
        send_on(r, r->side, buf_span(&reply), a->headers);
    return understood;
}

static int receive(void *context, struct span bytes, struct error *err) {
    struct arrival *a = context;
    struct remote *r = a->remote;
    const char *type = transfer_header(r->main, "content-type");
    const char *session = transfer_header(r->main, "mcp-session-id");
    if (session && !r->session && !strpbrk(session, "\r\n"))
        r->session = mem_strdup(session);
    if (type && strcasestr(type, "text/event-stream")) {
        sse_feed(&a->events, bytes);
        for (struct span data; sse_next(&a->events, &data);)
            take(a, data);
    } else {
        buf_add(&a->whole, bytes);
    }
    if (sse_held(&a->events) + a->whole.len > LIMIT_RECORD)
        return fail(err, ERR_TOO_BIG, "its answer is past the limit of %zu MiB",
                    LIMIT_RECORD / MIB);
    return a->exchange->state != EXCHANGE_OPEN;
}

static int explain_refusal(struct arrival *a, const struct transfer_answer *answer,
                           struct error *err) {
    auto_buf struct buf masked = { 0 };
    const struct masks *masks = a->remote->entry->masks;
    struct span body = span_trim(buf_span(&answer->body));
    body = utf8_head(masks ? masks_hide(masks, body, &masked) : body, 200);
    long status = answer->status;
    const char *challenge = transfer_header(a->remote->main, "www-authenticate");
    if (status == 403 && a->remote->token && challenge && strstr(challenge, "insufficient_scope"))
        return fail(err, ERR_AUTH,
                    "it wants more than the sign-in allows (%.200s); run 'agent-mcp login %s "
                    "--scope SCOPES'",
                    challenge, a->remote->name);
    if ((status == 401 || status == 403) && !has_own_token(a->remote))
        return fail(err, ERR_AUTH,
                    "it answered HTTP %ld; run 'agent-mcp login %s', or put a token that it "
                    "accepts in its 'headers'",
                    status, a->remote->name);
    if (status == 401 || status == 403)
        return fail(err, ERR_AUTH,
                    "it answered HTTP %ld; put a token that it accepts in its 'headers', as in "
                    "Authorization: Bearer ${TOKEN}",
                    status);
    if (status == 404 && a->remote->session) {
        free(take_mem(&a->remote->session));
        return fail(err, ERR_NOT_FOUND, "it has forgotten the session");
    }
    if (status / 100 == 3) {
        const char *place = transfer_header(a->remote->main, "location");
        return fail(err, ERR_CONFIG,
                    "it redirects to '%s', and its headers are not taken there; if that is right, "
                    "make it the 'url'",
                    place ? place : "");
    }
    if (take(a, buf_span(&answer->body)) && a->exchange->state == EXCHANGE_ERROR)
        return 0;
    return fail(err, ERR_PROVIDER, "it answered HTTP %ld%s%.*s", status, body.len ? ": " : "",
                SPAN_ARG(body));
}

int remote_ask(struct remote *r, struct span line, struct span headers, struct exchange *x,
               struct error *err) {
    struct arrival a = { r, x, headers };
    x->alone = true;
    struct transfer_answer answer = { 0 };
    struct transfer_request request = { .headers = headers,
                                        .body = &line,
                                        .body_count = 1,
                                        .deadline = &x->deadline,
                                        .receive = receive,
                                        .context = &a,
                                        .watch = x->waiter->watch };
    int result = find_token(r, false, err) < 0 ? -1 : post(r, r->main, request, &answer, err);
    if (result == 0 && answer.status == 401 && (result = find_token(r, true, err)) > 0) {
        buf_free(&answer.body);
        answer.status = 0;
        result = post(r, r->main, request, &answer, err);
    }
    if (result == 0 && answer.status / 100 != 2)
        result = explain_refusal(&a, &answer, err);
    else if (result == 0 && a.whole.len && !take(&a, buf_span(&a.whole)))
        result = fail(err, ERR_PROVIDER,
                      "its answer is not JSON-RPC; check that its 'url' is an MCP endpoint");
    else if (result == 0 && x->state == EXCHANGE_OPEN)
        result = fail(err, ERR_PROVIDER, "it ended its reply without an answer");
    buf_free(&answer.body);
    buf_free(&a.whole);
    sse_free(&a.events);
    return result;
}

void remote_free(struct remote *r, struct span headers) {
    if (!r)
        return;
    if (r->session)
        post_unanswered(r, r->main,
                        (struct transfer_request){ .headers = headers, .method = "DELETE" },
                        PARTING_MS);
    transfer_free(r->main);
    transfer_free(r->side);
    free(r->session);
    free(r->token);
    free(r);
}
