#include "service/request.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/version.h"
#include "output/sequence.h"
#include "service/client.h"
#include "service/terminal.h"
#include "term/client.h"

enum { LONGEST_STRING = 4096 };

void request_run(struct request *r, const struct operation *op) {
    auto_buf struct buf data = { 0 };
    struct error err = { 0 };
    emit_object(&data, NULL);
    int result = op->run(r, &data, &err);
    emit_object_end(&data);
    if (result <= 0)
        r->answer(r, buf_span(&data), result < 0 ? &err : NULL);
}

/* A scalar as text, which the caller owns; NULL if it is absent. */
static char *spelled(const struct request *r, const char *key) {
    struct span value = raw_get(r->params, key);
    return raw_kind(value) <= RAW_NULL     ? NULL
           : raw_kind(value) == RAW_STRING ? raw_dup(value)
                                           : span_dup(value);
}

int request_count(const struct request *r, const char *key, int64_t least, int64_t most,
                  int64_t *out, struct error *err) {
    auto_mem char *text = spelled(r, key);
    if (!text)
        return 0;
    char *end;
    errno = 0;
    int64_t value = strtoll(text, &end, 10);
    if (end == text || *end || errno || value < least || value > most)
        return fail(err, ERR_INPUT, "%s must be a whole number from %" PRId64 " to %" PRId64, key,
                    least, most);
    *out = value;
    return 0;
}

int request_bool(const struct request *r, const char *key, bool *out, struct error *err) {
    auto_mem char *text = spelled(r, key);
    if (!text)
        return 0;
    bool yes = !strcasecmp(text, "true") || !strcmp(text, "1");
    if (!yes && strcasecmp(text, "false") != 0 && strcmp(text, "0") != 0)
        return fail(err, ERR_INPUT, "%s must be true or false", key);
    *out = yes;
    return 0;
}

int request_text(const struct request *r, const char *key, char **out, struct error *err) {
    struct span value = raw_get(r->params, key);
    auto_buf struct buf text = { 0 };
    if (raw_kind(value) <= RAW_NULL)
        return 0;
    if (raw_kind(value) == RAW_NUMBER)
        buf_add(&text, value);
    raw_text(&text, value);
    if (text.len == 0 || text.len > LONGEST_STRING || strlen(text.data) != text.len)
        return fail(err, ERR_INPUT, "%s must be a string of 1 to %d bytes, with no NUL", key,
                    LONGEST_STRING);
    *out = buf_take(&text);
    return 0;
}

/* userId, which is left NULL only over the socket. */
static int request_user(const struct request *r, char **out, struct error *err) {
    if (request_text(r, "userId", out, err) < 0)
        return -1;
    return *out || r->client ? 0 : fail(err, ERR_INPUT, "userId is required");
}

struct terminal *request_terminal(const struct request *r, struct error *err) {
    auto_mem char *user = NULL, *word = NULL;
    if (request_user(r, &user, err) < 0 || request_text(r, "terminalId", &word, err) < 0)
        return NULL;
    if (!word)
        return fail_null(err, ERR_INPUT, "terminalId is required");
    struct terminal *found[2] = { 0 }; /* by a whole word, and by a prefix */
    int counts[2] = { 0 };
    for (struct terminal *t = r->service->terminals; t; t = t->next) {
        if (t->removed || (user && strcmp(user, t->user) != 0))
            continue;
        bool whole = !strcasecmp(word, t->id.text) || span_is(span_of(t->name), word);
        if (whole || (r->client && !user && span_starts(span_of(t->id.text), word))) {
            found[!whole] = t;
            counts[!whole]++;
        }
    }
    int best = counts[0] == 0;
    if (counts[best] > 1)
        return fail_null(err, ERR_INPUT, "'%s' fits %d terminals; give more of the id", word,
                         counts[best]);
    return found[best] ? found[best]
                       : fail_null(err, ERR_NOT_FOUND, "there is no terminal '%s'", word);
}

/* New terminals: those whose shell we start, and those whose shell a session started. */

enum { LEAST_SIDE = 2 };

static int size_parse(const struct request *r, struct size *size, struct error *err) {
    int64_t cols = size->cols, rows = size->rows;
    if (request_count(r, "cols", LEAST_SIDE, TERM_MOST_COLS, &cols, err) < 0 ||
        request_count(r, "rows", LEAST_SIDE, TERM_MOST_ROWS, &rows, err) < 0)
        return -1;
    if (!cols || !rows)
        return fail(err, ERR_INPUT, "cols and rows are both required");
    *size = (struct size){ (int)cols, (int)rows };
    return 0;
}

static void drop_draft(struct terminal **t) {
    if (*t)
        terminal_discard(*t);
}

#define auto_draft __attribute__((cleanup(drop_draft)))

static int check_room(const struct service *s, const struct terminal *wanted, struct error *err) {
    int64_t count = 0;
    for (const struct terminal *t = s->terminals; t; t = t->next) {
        count += !t->removed;
        if (!t->removed && wanted->name && span_is(span_of(t->name), wanted->name) &&
            strcmp(t->user, wanted->user) == 0)
            return fail(err, ERR_INPUT, "there is a terminal called '%s' already", wanted->name);
    }
    if (s->stopping)
        return fail(err, ERR_IO, "the terminal service is stopping");
    if (count >= s->limits.terminals)
        return fail(err, ERR_LIMIT, "there are %d terminals, which is the limit; end one first",
                    (int)count);
    return 0;
}

static int describe(const struct request *r, struct terminal *t, struct error *err) {
    auto_mem char *cwd = NULL;
    struct stat info;
    t->size = (struct size){ 80, 24 };
    if (request_text(r, "userId", &t->user, err) < 0 || request_text(r, "cwd", &cwd, err) < 0 ||
        request_text(r, "name", &t->name, err) < 0 ||
        request_text(r, "shell", &t->shell, err) < 0 || size_parse(r, &t->size, err) < 0)
        return -1;
    if (!t->user || !cwd)
        return fail(err, ERR_INPUT, "%s is required", t->user ? "cwd" : "userId");
    if (t->name && !id_valid(t->name))
        return fail(err, ERR_INPUT, "a name is up to %d letters, digits, '.', '_' and '-'", ID_MAX);
    if (cwd[0] != '/' || !(t->cwd = realpath(cwd, NULL)) || stat(t->cwd, &info) < 0 ||
        !S_ISDIR(info.st_mode))
        return fail(err, ERR_INPUT, "cwd must be the absolute path of a folder, and '%s' is not",
                    cwd);
    t->shell = t->shell ? t->shell : mem_strdup("/bin/bash");
    return check_room(r->service, t, err);
}

static int add_variables(jv *all, struct span env, struct error *err) {
    if (raw_kind(env) > RAW_NULL && raw_kind(env) != RAW_OBJECT)
        return fail(err, ERR_INPUT, "env must be an object of strings");
    for (struct raw_walk w = raw_walk(env); raw_next(&w);) {
        auto_mem char *name = raw_dup(w.key), *value = raw_dup(w.value);
        if (!*name || strchr(name, '=') || !value)
            return fail(err, ERR_INPUT, "env must map names to strings, and '%s' does not", name);
        json_set(all, name, jv_string(value));
    }
    return 0;
}

/* Only the socket, which no tool can reach and no other user, may choose a policy. */
static jv settings_for(const struct request *r) {
    const struct service *s = r->service;
    if (!r->client)
        return jv_copy(s->settings);
    auto_jv jv own = json_of_raw(raw_get(r->params, s->server ? "flags" : "settings"));
    if (!json_is(own, JV_KIND_OBJECT))
        own = (jv_free(own), jv_object());
    return s->server ? settings_merge(s->settings, own) : take_jv(&own);
}

static int create(struct request *r, struct buf *data, struct error *err) {
    struct service *s = r->service;
    auto_draft struct terminal *t = mem_new(sizeof *t);
    auto_jv jv variables = r->client ? jv_object() : jv_copy(s->environment);
    auto_jv jv settings = settings_for(r);
    if (describe(r, t, err) < 0 || add_variables(&variables, raw_get(r->params, "env"), err) < 0)
        return -1;
    if (span_starts(span_of(t->user), TERM_SESSION_USER))
        return fail(err, ERR_INPUT,
                    "a userId that starts with '" TERM_SESSION_USER
                    "' is a model's; choose another");
    struct shell_spec spec = { t->shell, t->cwd, variables, t->size.cols, t->size.rows };
    int master;
    if (!(t->sandbox = sandbox_for(&s->sandboxes, t->cwd, settings, err)) ||
        !(t->proc = sandbox_start(t->sandbox, &spec, &master, err))) {
        service_tidy(s);
        err->kind = ERR_IO;
        return -1;
    }
    service_add(s, t, master);
    describe_terminal(take_mem(&t), data);
    return 0;
}

static int adopt(struct request *r, struct buf *data, struct error *err) {
    auto_draft struct terminal *t = mem_new(sizeof *t);
    int64_t pid = 0;
    int *shell = r->client->shell;
    if (describe(r, t, err) < 0 || request_count(r, "pid", 2, INT32_MAX, &pid, err) < 0 ||
        request_text(r, "policy", &t->policy, err) < 0)
        return -1;
    if (!pid || shell[1] < 0)
        return fail(err, ERR_INPUT, "adopt needs a pid, and a connection that brought a shell");
    t->proc = proc_adopt((pid_t)pid, take_fd(&shell[1]));
    t->holder = r->client;
    r->client->holds = true;
    service_add(r->service, t, take_fd(&shell[0]));
    describe_terminal(take_mem(&t), data);
    return 0;
}

const struct operation op_create = { "create", create, .failure = "CREATE_FAILED" };
const struct operation op_adopt = { "adopt", adopt };

/* Listing terminals, typing into them, and ending them. */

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

/* By its name, with or without SIG, or by its number; else 0. */
static int signal_named(const char *name) {
#define SIGNAL(bare)                                                                               \
    { #bare, SIG##bare }
    static const struct {
        const char *name;
        int number;
    } signals[] = {
        SIGNAL(HUP),    SIGNAL(INT),  SIGNAL(QUIT),  SIGNAL(ILL),  SIGNAL(TRAP), SIGNAL(ABRT),
        SIGNAL(BUS),    SIGNAL(FPE),  SIGNAL(KILL),  SIGNAL(USR1), SIGNAL(SEGV), SIGNAL(USR2),
        SIGNAL(PIPE),   SIGNAL(ALRM), SIGNAL(TERM),  SIGNAL(CHLD), SIGNAL(CONT), SIGNAL(STOP),
        SIGNAL(TSTP),   SIGNAL(TTIN), SIGNAL(TTOU),  SIGNAL(URG),  SIGNAL(XCPU), SIGNAL(XFSZ),
        SIGNAL(VTALRM), SIGNAL(PROF), SIGNAL(WINCH), SIGNAL(SYS),
    };
    char *end;
    long given = strtol(name, &end, 10);
    const char *bare = strncasecmp(name, "SIG", 3) == 0 ? name + 3 : name;
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (strcasecmp(bare, signals[i].name) == 0 || (!*end && given == signals[i].number))
            return signals[i].number;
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
