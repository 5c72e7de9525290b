/* The shell is started here, so that it has the session's own sandbox and dies with it. agent-term
 * is handed the other end of its pseudo-terminal, where the user can reach it too. */
#include "base/mem.h"
#include "call/tool.h"
#include "confine/plan/policy.h"
#include "io/waits.h"
#include "output/clip.h"
#include "term/client.h"
#include "term/shell.h"
#include "trust/digest.h"

enum { COLS = 160, ROWS = 40, HEAD_LINES = 100, TAIL_LINES = 400 };
enum {
    DEFAULT_SECONDS = 120, /* for a pattern */
    BRIEF_SECONDS = 30,    /* with neither that nor a timeout; and then QUIET_MS ends it too */
    QUIET_MS = 3000,
    LONGEST_SECONDS = 1 << 30,
    MOST_TERMINALS = 32,
};

struct terminal_args {
    const char *name, *command, *keys, *wait;
    int64_t timeout;
    bool kill;
    struct span allow_read, allow_write, allow_host; /* settled by confine/permit.c before we run */
    bool allow_ssh, allow_git_hooks;
};

static const struct field fields[] = {
    { "name", FIELD_STRING, offsetof(struct terminal_args, name), OPTIONAL },
    { "command", FIELD_STRING, offsetof(struct terminal_args, command), OPTIONAL },
    { "keys", FIELD_STRING, offsetof(struct terminal_args, keys), OPTIONAL },
    { "wait", FIELD_STRING, offsetof(struct terminal_args, wait), OPTIONAL },
    { "timeout", FIELD_COUNT, offsetof(struct terminal_args, timeout), OPTIONAL },
    { "kill", FIELD_BOOL, offsetof(struct terminal_args, kill), OPTIONAL },
    { "allow_write", FIELD_STRINGS, offsetof(struct terminal_args, allow_write), OPTIONAL },
    { "allow_host", FIELD_STRINGS, offsetof(struct terminal_args, allow_host), OPTIONAL },
    { "allow_ssh", FIELD_BOOL, offsetof(struct terminal_args, allow_ssh), OPTIONAL },
    { "allow_read", FIELD_STRINGS, offsetof(struct terminal_args, allow_read), OPTIONAL },
    { "allow_git_hooks", FIELD_BOOL, offsetof(struct terminal_args, allow_git_hooks), OPTIONAL },
    { 0 },
};

/* These last as long as the runner. A terminal is removed when its tie is closed. */
static struct confine *sandbox;
static struct link *ties[MOST_TERMINALS];

struct visit {
    struct call *call;
    const char *name;
    char *user; /* every request carries it, so only this session's terminals are found */
    char *policy;
    struct link *link;
};

static void visit_free(struct visit *v) {
    free(v->user);
    free(v->policy);
    link_free(v->link);
}

static struct digest digest_of_grants(const struct policy *policy) {
    auto_buf struct buf text = { 0 };
    for (const struct rule *r = policy->rules; r && r < policy->rules + policy->count; r++)
        emit_str(&text, NULL,
                 r->access == ACCESS_WRITE || strcmp(r->why, "allow_read") == 0 ? r->path : NULL);
    emit_jv(&text, NULL, policy->hosts);
    emit_bool(&text, NULL, policy->ssh);
    emit_bool(&text, NULL, policy->git_hooks);
    return digest_of(buf_span(&text));
}

/* "SETTINGS GRANTS": digests of what confines a shell that the call starts. The caller owns it. */
static char *policy_words(const struct call *call) {
    static const char *const keys[] = { "sandbox",          "allow_write", "allow_host",
                                        "allow_ssh",        "allow_read",  "allow_git_hooks",
                                        "allow_registries", "allow_gpg" };
    auto_jv jv values = jv_array();
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        jv value = json_get(call->setup->settings, keys[i]);
        values = jv_array_append(values, jv_is_valid(value) ? value : jv_null());
    }
    if (permission_mode_of(call->setup->settings) == MODE_PLAN)
        json_push(&values, jv_string("plan"));
    auto_jv jv text = jv_dump_string(jv_copy(values), 0);
    return mem_format("%s %s", digest_of(json_span(text)).hex,
                      digest_of_grants(confine_policy(call->confine)).hex);
}

static struct buf *begin(const struct visit *v, struct link *l, const char *type) {
    emit_record(&l->out.data, type);
    emit_str(&l->out.data, "userId", v->user);
    emit_str(&l->out.data, "terminalId", v->name);
    return &l->out.data;
}

static int ask(const struct visit *v, struct link *l, struct span *data, struct error *err) {
    emit_end(&l->out.data);
    return term_await(l, v->call->cancel_fd, data, err);
}

static int ask_simply(const struct visit *v, const char *type, struct span *data,
                      struct error *err) {
    begin(v, v->link, type);
    return ask(v, v->link, data, err);
}

/* The service hangs up on the tie of a terminal that has gone. */
static struct link **free_tie(void) {
    for (struct link **tie = ties; tie < ties + MOST_TERMINALS; tie++) {
        if (*tie && waits_one((*tie)->in.fd, POLLIN, 0))
            link_free(take_mem(tie));
        if (!*tie)
            return tie;
    }
    return NULL;
}

static int start(const struct visit *v, struct span *item, struct error *err) {
    struct link **tie = free_tie();
    if (!tie)
        return fail(err, ERR_BUSY, "there are %d terminals; kill one first", MOST_TERMINALS);
    auto_jv jv environment = shell_environment();
    struct shell_spec spec = { "bash", v->call->setup->cwd, environment, COLS, ROWS, true };
    auto_fd int master = -1;
    auto_proc struct proc *shell = shell_start(sandbox, &spec, &master, err);
    auto_link struct link *l =
        shell ? term_connect(true, (int[]){ master, shell->exit_fd }, err) : NULL;
    if (!l)
        return -1;
    struct buf *out = begin(v, l, "adopt");
    emit_str(out, "name", v->name);
    emit_str(out, "shell", spec.program);
    emit_str(out, "cwd", spec.cwd);
    emit_str(out, "policy", v->policy);
    emit_int(out, "cols", COLS);
    emit_int(out, "rows", ROWS);
    emit_int(out, "pid", shell->pid);
    if (ask(v, l, item, err) < 0)
        return -1;
    proc_abandon(take_mem(&shell));
    *tie = take_mem(&l);
    tool_remark(v->call, "started terminal %s; the user can join it with: agent-term attach %.8s",
                v->name, raw_inside(raw_get(*item, "id")).ptr);
    return 0;
}

static int no_such_terminal(const struct visit *v, struct error *err) {
    auto_buf struct buf names = { 0 };
    struct span data = { 0 };
    if (v->link && ask_simply(v, "list", &data, err) < 0)
        return -1;
    for (struct raw_walk w = raw_walk(raw_get(data, "terminals")); raw_next(&w);)
        buf_printf(&names, " %.*s", SPAN_ARG(raw_inside(raw_get(w.value, "name"))));
    return fail(err, ERR_NOT_FOUND, "there is no terminal '%s'; give a command to start it%s%s",
                v->name, names.len ? ", or name one of:" : "", buf_str(&names));
}

/* Finds the terminal or, for a command, starts one in place of none or of one that has ended. */
static int reach_terminal(struct visit *v, bool starts, struct span *item, struct error *err) {
    v->link = term_connect(starts, NULL, err);
    bool found = v->link && ask_simply(v, "show", item, err) == 0;
    if (!found && (err->kind != ERR_NOT_FOUND || (starts && !v->link)))
        return -1;
    if (!starts || (found && !raw_get(*item, "exitCode").ptr))
        return found ? 0 : no_such_terminal(v, err);
    return found && ask_simply(v, "kill", item, err) < 0 ? -1 : start(v, item, err);
}

static bool lists_any(struct span raw) {
    struct raw_walk w = raw_walk(raw);
    return raw_inside(raw).len || raw_next(&w);
}

/* Whatever would fail the call comes before the typing, which cannot be taken back. */
static int check_typing(const struct visit *v, struct span item, const struct terminal_args *args,
                        struct error *err) {
    struct span policy = raw_inside(raw_get(item, "policy")), now = span_of(v->policy);
    size_t settings = strcspn(v->policy, " ");
    bool asks = lists_any(args->allow_write) || lists_any(args->allow_host) || args->allow_ssh ||
                lists_any(args->allow_read) || args->allow_git_hooks;
    if (!span_equal(span_head(policy, settings), span_head(now, settings)))
        return fail(err, ERR_POLICY,
                    "the sandbox has changed since terminal '%s' started, so it takes no more "
                    "input; kill it, or use another name",
                    v->name);
    if (asks && !span_equal(policy, now))
        return fail(err, ERR_POLICY,
                    "terminal '%s' keeps the grants that it started with; to have others, kill it "
                    "or use another name",
                    v->name);
    if (!args->wait || !*args->wait)
        return 0;
    struct buf *out = begin(v, v->link, "wait");
    emit_str(out, "pattern", args->wait);
    emit_int(out, "timeout", 1);
    emit_int(out, "maxLines", 1);
    return ask(v, v->link, &(struct span){ 0 }, err);
}

static int type(const struct visit *v, const char *command, const char *keys, struct error *err) {
    struct buf *out = begin(v, v->link, "input");
    emit_str(out, "input", command);
    emit_str(out, "keys", keys);
    emit_bool(out, "guarded", true);
    return ask(v, v->link, &(struct span){ 0 }, err);
}

static int follow(const struct visit *v, const struct terminal_args *args, bool typed,
                  struct span *data, struct error *err) {
    const char *pattern = args->wait && *args->wait ? args->wait : NULL;
    int64_t seconds = args->timeout ? tool_seconds(args->timeout, v->call->whole) : DEFAULT_SECONDS;
    bool patient = pattern || args->timeout, only_looks = !patient && !typed;
    struct buf *out = begin(v, v->link, "wait");
    emit_str(out, "pattern", pattern);
    seconds = seconds < LONGEST_SECONDS ? seconds : LONGEST_SECONDS;
    emit_int(out, "timeout", only_looks ? 1 : (patient ? seconds : BRIEF_SECONDS) * 1000);
    emit_int(out, "quiet", patient ? 0 : QUIET_MS);
    emit_bool(out, "untilInput", typed && !pattern);
    emit_bool(out, "resume", true);
    emit_bool(out, "clean", true);
    emit_str(out, "mode", "head-tail");
    emit_int(out, "headLines", HEAD_LINES);
    emit_int(out, "tailLines", TAIL_LINES);
    return ask(v, v->link, data, err);
}

static int report(struct call *call, pid_t shell, struct span data, struct error *err) {
    auto_buf struct buf text = { 0 }, masked = { 0 }, shown = { 0 };
    auto_clip struct clip clip = { .room = call->room };
    struct span reason = raw_get(data, "reason"), state = raw_get(data, "status");
    int status = (int)raw_int(raw_get(data, "exitCode"), -1);
    if (raw_true(raw_get(data, "hasMore")))
        buf_puts(&text, "... [earlier lines are no longer held] ...\n");
    raw_text(&text, raw_get(data, "output"));
    if (span_ends(buf_span(&text), "\n$") || span_is(buf_span(&text), "$"))
        buf_resize(&text, text.len - 1); /* the prompt comes again with the next command */
    else if (text.len)
        buf_putc(&text, '\n');
    clip_add(&clip, masks_hide(call->masks, buf_span(&text), &masked));
    clip_render(&clip, &shown);
    if (tool_print(call, buf_span(&shown), err) < 0)
        return -1;
    confine_denials(sandbox, &(struct proc){ .pid = shell }, buf_span(&shown), &call->content);
    if (raw_is(reason, "killed"))
        return fail(err, ERR_NOT_FOUND, "the user has killed the terminal");
    if (raw_is(reason, "exit"))
        tool_remark(call, "the shell has ended");
    if (status < 0)
        emit_bool(&call->details, "running", true);
    if (status < 0)
        tool_remark(call, raw_true(raw_get(state, "fullScreen"))
                              ? "a full-screen program is running"
                          : raw_is(reason, "input") ? "waiting for input"
                                                    : "still running");
    else
        emit_int(&call->details, "exit_code", status);
    if (status == 0)
        tool_remark(call, "exit code 0");
    return status > 0 ? fail(err, ERR_INPUT, "[exit code %d]", status) : 0;
}

static int run(struct call *call, const void *input, struct error *err) {
    const struct terminal_args *args = input;
    const char *command = args->command && *args->command ? args->command : NULL;
    const char *keys = args->keys && *args->keys ? args->keys : NULL;
    const char *session = call->setup->session_id;
    __attribute__((cleanup(
        visit_free))) struct visit v = { call, args->name && *args->name ? args->name : "main",
                                         session ? mem_format(TERM_SESSION_USER "%s", session)
                                                 : mem_format(TERM_SESSION_USER "%d", getppid()),
                                         policy_words(call) };
    struct span data;
    /* A copy, since refusals to the original are reported to the stage and not to us. */
    sandbox = sandbox ? sandbox : confine_new_like(call->confine);
    if (args->kill && (command || keys))
        return fail(err, ERR_INPUT, "kill takes no command or keys; make two calls");
    if (reach_terminal(&v, command != NULL, &data, err) < 0)
        return -1;
    emit_raw(&call->details, "terminal", raw_get(data, "id"));
    pid_t shell = (pid_t)raw_int(raw_get(data, "pid"), 0);
    if (args->kill) {
        tool_remark(call, "killed terminal %s", v.name);
        return ask_simply(&v, "kill", &data, err);
    }
    if ((command || keys) &&
        (check_typing(&v, data, args, err) < 0 || type(&v, command, keys, err) < 0))
        return -1;
    if (follow(&v, args, command || keys, &data, err) < 0)
        return -1;
    auto_buf struct buf news = { 0 };
    confine_git_news(sandbox, jv_invalid(), &news);
    if (news.len)
        emit_text(&call->details, "news", buf_span(&news));
    return report(call, shell, data, err);
}

const struct tool tool_terminal = {
    .name = "terminal",
    .summary = "Lasting tty shell for servers, REPLs, prompts. Types command, then keys (C-c Esc) "
               "or Enter. Gives new output at exit, prompt, quiet, wait (regex) or timeout (s).",
    .fields = fields,
    .args_size = sizeof(struct terminal_args),
    .run = run,
    .reach = REACH_ANY,
    .unconfined = true,
    .lasting = true,
};
