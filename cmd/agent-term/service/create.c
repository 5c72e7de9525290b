/* New terminals: those whose shell we start, and those whose shell a session started. */
#include <sys/stat.h>

#include "base/mem.h"
#include "service/client.h"
#include "service/operations.h"
#include "term/client.h"

enum { LEAST_SIDE = 2 };

int size_parse(const struct request *r, struct size *size, struct error *err) {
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
    t->holder = s->server;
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
