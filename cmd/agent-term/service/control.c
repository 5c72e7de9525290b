/* Listing terminals, typing into them, and ending them. */
#include <signal.h>
#include <strings.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/version.h"
#include "output/keys.h"
#include "service/guard.h"
#include "service/operations.h"

void describe_terminal(const struct terminal *t, struct buf *out) {
    emit_str(out, "id", t->id.text);
    emit_str(out, "terminalId", t->id.text);
    emit_str(out, "userId", t->user);
    emit_str(out, "name", t->name);
    emit_int(out, "pid", t->proc->pid);
    emit_str(out, "shell", t->shell);
    emit_str(out, "cwd", t->cwd);
    emit_str(out, "policy", t->policy);
    emit_int(out, "cols", t->size.cols);
    emit_int(out, "rows", t->size.rows);
    emit_str(out, "created", clock_stamp(t->created).text);
    emit_str(out, "lastActivity", clock_stamp(t->active).text);
    emit_str(out, "status", terminal_alive(t) ? "active" : "terminated");
    emit_str(out, "lastCommand", t->command);
    if (!terminal_alive(t))
        emit_int(out, "exitCode", t->proc->status);
}

static int list(struct request *r, struct buf *data, struct error *err) {
    auto_mem char *user = NULL;
    if (request_user(r, &user, err) < 0)
        return -1;
    int64_t count = 0;
    emit_array(data, "terminals");
    for (const struct terminal *t = r->service->terminals; t; t = t->next) {
        if (t->removed || (user && strcmp(user, t->user) != 0))
            continue;
        emit_object(data, NULL);
        describe_terminal(t, data);
        emit_object_end(data);
        count++;
    }
    emit_array_end(data);
    emit_int(data, "count", count);
    return 0;
}

static int show(struct request *r, struct buf *data, struct error *err) {
    const struct terminal *t = request_terminal(r, err);
    if (t)
        describe_terminal(t, data);
    return t ? 0 : -1;
}

static bool wants_newline(struct span text) {
    return !keys_hold_control(text) && !span_ends(text, "\n") && !span_ends(text, "\r");
}

static int input(struct request *r, struct buf *data, struct error *err) {
    (void)data;
    auto_buf struct buf bytes = { 0 };
    auto_mem char *keys = NULL;
    struct terminal *t = request_terminal(r, err);
    if (!t || request_text(r, "keys", &keys, err) < 0)
        return -1;
    raw_text(&bytes, raw_get(r->params, "input"));
    bool newline = !keys && wants_newline(buf_span(&bytes));
    if (bytes.len == 0 && !keys)
        return fail(err, ERR_INPUT, "input is required, and must be a string that is not empty");
    if (request_bool(r, "appendNewline", &newline, err) < 0)
        return -1;
    size_t length = bytes.len;
    if (newline)
        buf_putc(&bytes, '\r'); /* what Enter sends: a program in raw mode tells it from LF */
    int characters = keys_encode(&bytes, span_of(keys), &t->modes, err);
    if (characters < 0)
        return -1;
    struct typing typing = { span_head(buf_span(&bytes), length), characters, buf_span(&bytes) };
    return raw_true(raw_get(r->params, "guarded")) ? guard_type(t, &typing, err)
                                                   : terminal_type(t, typing.bytes, err);
}

static int resize(struct request *r, struct buf *data, struct error *err) {
    (void)data;
    struct size size = { 0 };
    struct terminal *t = request_terminal(r, err);
    return !t || size_parse(r, &size, err) < 0 ? -1 : terminal_resize(t, size, err);
}

static int signal_named(const char *name) {
    char *end;
    long given = strtol(name, &end, 10);
    const char *bare = strncasecmp(name, "SIG", 3) == 0 ? name + 3 : name;
    for (int number = 1; number < SIGRTMIN && sigabbrev_np(number); number++)
        if (strcasecmp(bare, sigabbrev_np(number)) == 0 || (!*end && given == number))
            return number;
    return 0;
}

static int end(struct request *r, struct buf *data, struct error *err) {
    (void)data;
    auto_mem char *name = NULL;
    struct terminal *t = request_terminal(r, err);
    if (!t || request_text(r, "signal", &name, err) < 0)
        return -1;
    int number = name ? signal_named(name) : SIGTERM;
    if (!number)
        return fail(err, ERR_INPUT, "'%s' is not a signal; try SIGTERM, SIGINT or SIGKILL", name);
    service_remove(t, number);
    return 0;
}

static int health(struct request *r, struct buf *data, struct error *err) {
    (void)err;
    int64_t active = 0;
    for (const struct terminal *t = r->service->terminals; t; t = t->next)
        active += !t->removed && terminal_alive(t);
    emit_str(data, "status", "healthy");
    emit_int(data, "activeTerminals", active);
    emit_int(data, "uptime", (clock_ms() - r->service->started) / 1000);
    emit_str(data, "version", AGENT_VERSION);
    emit_int(data, "pid", getpid());
    return 0;
}

const struct operation op_list = { "list", list };
const struct operation op_show = { "show", show };
const struct operation op_input = { "input", input, "Input sent", "WRITE_FAILED" };
const struct operation op_resize = { "resize", resize, "Terminal resized" };
const struct operation op_kill = { "kill", end, "Terminal ended", "KILL_FAILED" };
const struct operation op_health = { "health", health };
